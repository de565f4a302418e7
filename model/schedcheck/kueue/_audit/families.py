"""Which combinations of queues and requests an audit tries, and in which order."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import combinations, combinations_with_replacement, islice, product
from math import comb
from random import Random
from typing import NamedTuple

from attrs import evolve

from schedcheck.kueue._api.spec import ClusterQueue, Cohort
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.kueue._scenarios.placing import namespaces, placements
from schedcheck.kueue._scenarios.survey.menu import Menu, Offer
from schedcheck.kueue._scenarios.survey.trees import twins
from schedcheck.plugin import Family

# Beyond so many combinations in a family, some are drawn at random, since few can be searched.
MOST_LISTED, MOST_REQUIRED = 10_000, 100_000
_LOOPS = frozenset({"preemption-loop"})


class Ask(NamedTuple):
    """A workload but for its numbers. It is tied to `flavors`, if there are any.

    Each pod set has so many `pods`, unless `pods` is the resource whose amount is free.
    """

    queue: str
    resources: tuple[str, ...]
    pod_sets: int = 1
    flavors: tuple[str, ...] = ()
    pods: int = 1
    local_queue: str = ""
    namespace: str = "default"


Key = tuple[Ask, ...]

ONE_RESOURCE = "requesting one resource"
TWO_RESOURCES = "requesting two resources"
TWO_POD_SETS = "of which one has two pod sets"
TIED = "of which some are tied to flavors"
MIXED = "mixing resources, pod sets, flavors and numbers of pods"


def _form(key: Key) -> str:
    """The family that a case belongs to."""
    resources = len({each for ask in key for each in ask.resources})
    split = sum(each.pod_sets > 1 for each in key)
    features = {
        TWO_RESOURCES: resources > 1,
        TWO_POD_SETS: split > 0,
        TIED: any(each.flavors for each in key),
        MIXED: resources > 2 or split > 1 or any(each.pods > 1 for each in key),
    }
    used = [form for form, applies in features.items() if applies]
    return MIXED if len(used) > 1 else used[0] if used else ONE_RESOURCE


class Tree:
    """What can be asked of one cohort tree."""

    def __init__(self, menu: Menu, excluded: tuple[str, ...]) -> None:
        self.menu, self.twins = menu, twins(menu.tree)
        self.queues = {queue.name: queue for queue in menu.tree.queues}
        blank = [evolve(queue, name="", quotas=()) for queue in menu.tree.queues]
        # Queues with the same number differ only in their names and quotas.
        self.kinds = dict(zip(self.queues, map(blank.index, blank), strict=True))
        # By resource and queue. The first offer is the one with the most flavors.
        self.offers: dict[str, dict[str, list[Offer]]] = {}
        for resource, offers in menu.offers.items():
            for offer in () if resource != "pods" and resource.startswith(excluded) else offers:
                self.offers.setdefault(resource, {}).setdefault(offer.queue, []).append(offer)

    @cached_property
    def alike(self) -> list[list[str]]:
        """The resources in groups that are shared out in the same proportions, the finest first."""
        groups: dict[Hashable, list[str]] = {}
        for resource in sorted(self.offers, key=self._coarseness):
            groups.setdefault(self._proportions(resource), []).append(resource)
        return list(groups.values())

    def _coarseness(self, resource: str) -> Fraction:
        """CPU counts as the finest, since its examples read best."""
        reach = max(each[0].reach for each in self.offers[resource].values())
        return Fraction(resource != "cpu") / reach

    def _proportions(self, resource: str) -> Hashable:
        nodes: list[ClusterQueue | Cohort] = [*self.menu.tree.queues, *self.menu.tree.cohorts]
        quotas = [(n, q) for n, e in enumerate(nodes) for q in e.quotas if q.resource == resource]
        later = enumerate((each._get("quotas", ()) for each in self.menu.tree.then), len(nodes))
        quotas += [(n, q) for n, each in later for q in each if q.resource == resource]
        total = sum(quota.nominal for _, quota in quotas)
        flavors = list(dict.fromkeys(quota.flavor for _, quota in quotas))
        shares = tuple(
            (node, flavors.index(quota.flavor), amount and Fraction(amount) / total)
            for node, quota in quotas
            for amount in (quota.nominal, quota.borrowing_limit, quota.lending_limit)
        )
        choices = tuple(
            (offer.queue, *map(flavors.index, offer.flavors))
            for offers in self.offers[resource].values()
            for offer in offers
        )
        return resource == "pods", shares, choices

    # Each of these gives groups of asks. The members of a case come from one group.

    def one_resource(self) -> Iterator[list[Ask]]:
        for resource, *_ in self.alike:
            yield [Ask(queue, (resource,)) for queue in self.offers[resource]]

    def two_resources(self) -> Iterator[list[Ask]]:
        return map(self._asking_for, self._sets_of(2))

    def two_pod_sets(self) -> Iterator[list[Ask]]:
        """With one flavor, two pod sets act as their sum does."""
        for asks in self.one_resource():
            choosy = [each for each in asks if len(self._offers(each)[0].flavors) > 1]
            yield asks + [each._replace(pod_sets=2) for each in choosy]

    def tied(self) -> Iterator[list[Ask]]:
        for asks in self.one_resource():
            yield asks + [a._replace(flavors=o.flavors) for a in asks for o in self._offers(a)[1:]]

    def mixed(self) -> Iterator[list[Ask]]:
        for resources in (*self._sets_of(1), *self._sets_of(2), *self._sets_of(3)):
            yield [each for ask in self._asking_for(resources) for each in self._variants(ask)]

    def _sets_of(self, count: int) -> list[tuple[str, ...]]:
        """So many resources, no two of them alike, or else two that are."""
        # A free number of pods would multiply the other requests, which z3 is not asked to do.
        groups = [each for each in self.alike if each != ["pods"]]
        sets = list(islice(combinations((each[0] for each in groups), count), MOST_LISTED))
        return sets + [tuple(each[:2]) for each in groups if each[1:] and count == 2]

    def _asking_for(self, resources: tuple[str, ...]) -> list[Ask]:
        queues = dict.fromkeys(queue for each in resources for queue in self.offers[each])
        return [Ask(q, tuple(each for each in resources if q in self.offers[each])) for q in queues]

    def _variants(self, ask: Ask) -> Iterator[Ask]:
        first, *narrower = self._offers(ask)
        usable = [
            each.flavors
            for each in narrower
            if all(
                any(o.flavors == each.flavors for o in self.offers[r][ask.queue])
                for r in ask.resources
            )
        ]
        counted = self.offers.get("pods", {}).get(ask.queue, ())
        pods = sorted({1, *(int(n) for each in counted for n in (2, *each.nominals, each.reach))})
        pod_sets = (1, 2) if len(first.flavors) > 1 else (1,)
        for choice in product(pod_sets, ((), *usable), pods):
            yield Ask(ask.queue, ask.resources, *choice)

    def _offers(self, ask: Ask) -> list[Offer]:
        return self.offers[ask.resources[0]][ask.queue]

    def is_first_of_its_kind(self, key: Key) -> bool:
        """False if it differs from another only in the choice among identical queues."""
        queues = {each.queue for each in key}
        return all(queues.issuperset(self.twins[queue]) for queue in queues)

    def in_local_queues(self, key: Key) -> Iterator[Key]:
        """Each way to spread its workloads over LocalQueues that are edited, or go by usage."""
        wanted = [each.queue for each in key]
        if not (self.menu.tree.then or any(self.queues[each].local_queues for each in wanted)):
            yield key
            return
        for choice in product(placements(self.queues, wanted), namespaces(self.menu.tree, wanted)):
            places = zip(key, *choice, strict=True)
            yield tuple(sorted(a._replace(local_queue=n, namespace=ns) for a, n, ns in places))

    def promise(self, key: Key) -> tuple[bool, bool, int]:
        """Lower for workloads that meet in a flavor and may preempt, best across two queues."""
        flavors = {a.queue: {f for o in self._offers(a) for f in o.flavors} for a in key}
        queues = [self.queues[name] for name in flavors]
        reclaims = len(queues) > 1 and any(q.reclaim_within_cohort != "Never" for q in queues)
        preempts = reclaims or any(q.within_cluster_queue != "Never" for q in queues)
        apart = not set.intersection(*flavors.values())
        return apart, not preempts, abs(len(queues) - 2) + (len(queues) == 1)

    def settings(self, key: Key) -> Hashable:
        """What is left of a case without its queues' names and quotas."""
        queues = [each.queue for each in key]
        return tuple(sorted((self.kinds[a.queue], a[1:], queues.count(a.queue)) for a in key))


# For each family: where its asks come from, and its weight with one to four workloads.
_FORMS: dict[str, tuple[Callable[[Tree], Iterable[list[Ask]]], tuple[int, ...]]] = {
    ONE_RESOURCE: (Tree.one_resource, (1, 32, 48, 48)),
    TWO_RESOURCES: (Tree.two_resources, (1, 12, 8, 2)),
    TWO_POD_SETS: (Tree.two_pod_sets, (1, 8, 8, 2)),
    TIED: (Tree.tied, (1, 8, 4, 2)),
    MIXED: (Tree.mixed, (1, 8, 4, 2)),
}


def _keys(
    trees: Sequence[Tree], form: str, count: int, most: int, random: Random
) -> tuple[dict[Key, Tree], bool]:
    """Cases of `count` workloads with their trees, and whether those are all that there are."""
    groups = [
        (tree, [each for each in asks if len(tree.twins[each.queue]) < count])
        for tree in trees
        for asks in _FORMS[form][0](tree)
    ]
    sizes = [comb(len(asks) + count - 1, count) for _, asks in groups]
    share, whole = max(most // max(len(groups), 1), 4), True
    found: dict[Key, Tree] = {}
    for (tree, asks), size in zip(groups, sizes, strict=True):
        keys: Iterable[Key] = combinations_with_replacement(sorted(asks), count)
        if sum(sizes) > most and size > share:
            keys, whole = (_drawn(asks, count, random) for _ in range(share)), False
        found |= {
            each: tree
            for key in keys
            if _form(key) == form and tree.is_first_of_its_kind(key)
            for each in tree.in_local_queues(key)
        }
    return found, whole


def _drawn(asks: Sequence[Ask], count: int, random: Random) -> Key:
    """From a few asks at a time, or hardly any case would have two workloads in one queue."""
    few = random.sample(asks, min(random.randint(2, 4), len(asks)))
    return tuple(sorted(random.choices(few, k=count)))


def _family(trees: Sequence[Tree], form: str, count: int, *, required: bool) -> Family:
    random = Random(0)
    found, whole = _keys(trees, form, count, MOST_REQUIRED if required else MOST_LISTED, random)
    # Every mix of settings gets a turn before any gets a second.
    turns: Counter[Hashable] = Counter()
    places = {}
    for key in random.sample(list(found), len(found)):
        turns[settings := found[key].settings(key)] += 1
        apart, harmless, spread = found[key].promise(key)
        places[key] = apart, harmless, turns[settings], spread
    ordered = sorted(places, key=places.__getitem__)
    return Family(count, form, ordered, _FORMS[form][1][count - 1], whole, required)


def families(trees: Sequence[Tree], depth: int) -> list[Family]:
    """A workload need not be submitted, so a case covers the smaller ones within it too."""
    found = []
    for count, form in product(range(min(2, depth), depth + 1), _FORMS):
        required = form == ONE_RESOURCE and count <= max(depth - 1, 2)
        family = _family(trees, form, count, required=required)
        if count <= 2 or required:
            found.append(family)
        else:
            # Loops do the most harm, and looking for them alone takes a third of the work.
            others = frozenset(PROPERTIES) - _LOOPS
            found.append(evolve(family, properties=_LOOPS))
            if form != MIXED:
                found.append(evolve(family, properties=others, weight=-(-family.weight // 3)))
    return [each for each in found if each.keys]
