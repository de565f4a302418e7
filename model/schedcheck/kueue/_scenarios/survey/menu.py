"""The workloads that one cohort tree can admit, in its own resources, flavors and priorities."""

from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from math import ceil

from attrs import evolve, frozen

from schedcheck.kueue._api.edits import updated
from schedcheck.kueue._api.overflow import most_of
from schedcheck.kueue._api.spec import (
    HOSTNAME,
    ClusterQueue,
    PodSet,
    ResourceFlavor,
    Scenario,
    Toleration,
    Workload,
    resource_groups,
)
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.reductions import Reduction
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.layout import Option
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.plugin import Amount, InputError, parse_quantity

MOST_RESOURCES = 3
# All the workloads of a generated scenario ask for fewer reaches than this.
MOST_REACHES = 10
_INT32 = 2**31


@frozen
class Offer:
    """What a queue has of one resource for pods like `template`, in the flavors they may use.

    `reach` is the most that one workload can get in an empty cluster, borrowing included.
    """

    queue: str
    resource: str
    template: PodSet
    flavors: tuple[str, ...]
    nominals: tuple[Amount, ...]
    reach: Amount
    unit: Amount
    pinned: bool = False

    def rounded(self, amount: Amount) -> Amount:
        return min(
            parse_quantity(Fraction(max(ceil(amount / self.unit), 1) * self.unit)), self.reach
        )

    def sizes(self, parts: int) -> list[Amount]:
        """The nominal quotas, and each multiple of one part of the reach."""
        steps = (self.rounded(Fraction(self.reach * n, parts)) for n in range(1, parts + 1))
        return sorted({*self.nominals, *steps})

    def pod_set(self, amount: Amount) -> PodSet:
        if self.resource == "pods":
            return evolve(self.template, count=min(int(amount), _INT32 - 1))
        return evolve(self.template, requests={self.resource: amount})


def is_open(queue: ClusterQueue) -> bool:
    return queue.stop_policy == "None" and queue.selects_namespaces


def _templates(flavors: list[ResourceFlavor]) -> Iterator[PodSet]:
    """Pods that tolerate every taint, that tolerate none, and that ask for each flavor."""

    def tolerating(chosen: list[ResourceFlavor]) -> PodSet:
        keys = dict.fromkeys(taint.key for flavor in chosen for taint in flavor.node_taints)
        return PodSet({}, tolerations=[Toleration(key, "Exists") for key in keys])

    yield tolerating(flavors)
    yield PodSet({})
    for flavor in flavors:
        topology = flavor.topology and HOSTNAME
        yield evolve(tolerating([flavor]), node_selector=flavor.node_labels, topology=topology)


class Menu:
    """If it is `reduced`, one choice stands for those that standard pieces cannot tell from it.

    `copies` are the trees that differ from `tree` only in their names.
    """

    def __init__(
        self,
        tree: Scenario,
        policy: Policy,
        *,
        reduced: bool = True,
        copies: Sequence[Scenario] = (),
    ) -> None:
        self.tree, self.reduced = tree, reduced
        # For each queue: its own name, and those of its counterparts in the copies.
        self.stands_for = {
            same[0].name: [queue.name for queue in same]
            for same in zip(*(each.queues for each in (tree, *copies)), strict=True)
        }
        # The model's own layout says which flavors each kind of pod may use.
        trials = [Workload(f"w{n}", *each) for n, each in enumerate(self._trials())]
        self._layout = KueueModel(evolve(tree, workloads=trials), policy, Reduction.NONE).layout
        self._units = {
            resource: self._unit(resource) for resource in self._layout.flavor_resources_of
        }
        self.offers: dict[str, list[Offer]] = {}
        known: dict[tuple[str, str], list[tuple[str, ...]]] = {}
        for offer in (each for w in range(len(trials)) for each in self._offers(w)):
            if offer.flavors not in (
                earlier := known.setdefault((offer.queue, offer.resource), [])
            ):
                self.offers.setdefault(offer.resource, []).append(
                    evolve(offer, pinned=bool(earlier))
                )
                earlier.append(offer.flavors)
        if tree.then:
            self._add(Menu(updated(tree, tree.then), policy, reduced=False))
        self.too_large: list[Offer] = []
        self._drop_what_overflows(MOST_REACHES * (1000 if policy._has_whole_shares(tree) else 1))
        self.resources = self._contended() if reduced else list(self.offers)
        self.priorities = cache(self._priorities)

    def _add(self, later: "Menu") -> None:
        """Also offers what the tree has once it has been edited."""
        self._units = later._units | self._units
        for new in (each for offers in later.offers.values() for each in offers):
            offers = self.offers.setdefault(new.resource, [])
            own = [n for n, old in enumerate(offers) if old.queue == new.queue]
            same = (
                n
                for n in own
                if (offers[n].template, offers[n].flavors) == (new.template, new.flavors)
            )
            if (n := next(same, None)) is None:
                offers.append(evolve(new, pinned=bool(own)))
                continue
            nominals = tuple(dict.fromkeys((*offers[n].nominals, *new.nominals)))
            offers[n] = evolve(offers[n], nominals=nominals, reach=max(offers[n].reach, new.reach))

    def _drop_what_overflows(self, factor: int) -> None:
        """A quota that stands for "unlimited" is too large to size workloads by."""
        for resource, offers in list(self.offers.items()):
            largest = max(offers, key=lambda offer: offer.reach)
            if largest.reach * factor > most_of(resource):
                self.too_large += self.offers.pop(resource)
                if not self.offers:
                    raise InputError(
                        f"ClusterQueue {largest.queue}: workloads that contend for so much "
                        f"{resource} would overflow Kueue's 64 bits, which is not modelled"
                    )

    def _trials(self) -> Iterator[tuple[str, PodSet]]:
        defined = {flavor.name: flavor for flavor in self.tree.flavors}
        for queue in filter(is_open, self.tree.queues):
            for resources, names in resource_groups(queue.quotas).items():
                requests = {resource: 1 for resource in resources if resource != "pods"}
                flavors = [defined.get(name) or ResourceFlavor(name) for name in names]
                for template in dict.fromkeys(_templates(flavors)):
                    yield queue.name, evolve(template, requests=requests)

    def _offers(self, w: int) -> Iterator[Offer]:
        layout, idle = self._layout, Usage(self._layout)
        q, template = layout.queue_of[w], evolve(layout.workloads[w].pod_sets[0], requests={})

        def usable(option: Option) -> bool:
            pods = [fr for fr, _ in option.demand if layout.flavor_resources[fr][1] == "pods"]
            return option.eligible and all(idle.available(q, fr) for fr in pods)

        asks = [
            (ask, [each.flavor for each in ask.options if usable(each)]) for ask in layout.asks[w]
        ]
        for ask, flavors in asks if all(flavors for _, flavors in asks) else ():
            for resource in ask.resources:
                frs = [layout.flavor_resource_index[flavor, resource] for flavor in flavors]
                if reach := max(idle.available(q, fr) for fr in frs):
                    nominals = tuple(filter(None, (layout.subtree_quota[fr][q] for fr in frs)))
                    name, unit = layout.queues[q].name, self._units[resource]
                    yield Offer(name, resource, template, tuple(flavors), nominals, reach, unit)

    def _unit(self, resource: str) -> Amount:
        """The roundest amount that is small beside every quota."""
        layout = self._layout
        amounts = [
            a
            for fr in layout.flavor_resources_of[resource]
            for a in layout.subtree_quota[fr]
            if a > 0
        ]
        least = min(amounts, default=1)
        if resource == "cpu":
            units: list[Amount] = [1, Fraction(1, 4), Fraction(1, 10), Fraction(1, 1000)]
            return next((unit for unit in units if least >= 2 * unit), units[-1])
        return next((unit for unit in (2**30, 2**20) if least >= 2 * unit), 1)

    def _contended(self) -> list[str]:
        """A few resources, no two of which are shared out alike. The scarcest goes first."""

        def shares(resource: str) -> Hashable:
            offers = self.offers[resource]
            return tuple(
                (each.queue, *(Fraction(a, offers[0].reach) for a in (each.reach, *each.nominals)))
                for each in offers
            )

        def steps(resource: str) -> Amount:
            return Fraction(
                max(each.reach for each in self.offers[resource]), self._units[resource]
            )

        chosen: dict[Hashable, str] = {}
        for resource in sorted(self.offers, key=steps):
            chosen.setdefault(shares(resource), resource)
        return list(chosen.values())[:MOST_RESOURCES]

    def levels(self, count: int) -> list[int]:
        """The priorities on offer. Without classes, `count` of them around each threshold."""
        if self.tree.priority_classes:
            installation = self.tree._installation
            classes = (*self.tree.priority_classes, *installation.pod_priorities)
            return sorted({installation.default_priority, *(value for _, value in classes)})
        anchors = self._thresholds() | {each.priority for each in self.tree.workloads}
        found = {anchor + step for anchor in anchors for step in range(-count, count + 1)}
        if not any(anchor < count for anchor in anchors):
            found |= set(range(count))
        return sorted(level for level in found if -_INT32 <= level < _INT32)

    def named_levels(self, count: int) -> list[int] | None:
        """The only priorities that sets of `count` cover, or None if they stand for all."""
        return self.levels(count) if self.tree.priority_classes or not self.reduced else None

    def _thresholds(self) -> set[int]:
        queues = (*self.tree.queues, *updated(self.tree, self.tree.then).queues)
        return {t for q in queues if (t := q.max_priority_threshold) is not None}

    def _priorities(self, count: int, most_levels: int) -> list[tuple[int, ...]]:
        """One assignment for each way to order `count` workloads, thresholds and holders.

        A user's function may read the values, so without reductions it is every assignment.
        """
        if not self.reduced:
            every = product(self.levels(count), repeat=count)
            return [each for each in every if len(set(each)) <= most_levels]
        marks = self._thresholds() | {each.priority for each in self.tree.workloads}
        bands: dict[Hashable, list[int]] = {}
        for level in sorted(self.levels(count), key=lambda level: (level < 0, abs(level))):
            bands.setdefault(tuple((level > m) - (level < m) for m in marks), []).append(level)
        band_of = {level: n for n, band in enumerate(bands.values()) for level in band[:count]}
        found: dict[Hashable, tuple[int, ...]] = {}
        for chosen in product(band_of, repeat=count):
            used = sorted(set(chosen))
            if len(used) <= most_levels:
                found.setdefault(tuple((used.index(p), band_of[p]) for p in chosen), chosen)
        return list(found.values())
