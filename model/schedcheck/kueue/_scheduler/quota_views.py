"""Read-only views for the pieces that weigh quota: shares, flavors and the rules of preemption."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from attrs import frozen

from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.fair_sharing import Share
from schedcheck.kueue._scheduler.layout import Demand
from schedcheck.kueue._scheduler.views import Snapshot, WorkloadInfo
from schedcheck.plugin import Amount, NotApplicable, PolicyError


class QuotaInfo:
    """A ClusterQueue or cohort, with the usage that the scheduler imagines for it.

    Amounts are summed over flavors, unless one is named.
    """

    __slots__ = ("_node", "_snapshot", "_usage")

    def __init__(self, snapshot: Snapshot, usage: Usage, node: int) -> None:
        self._snapshot, self._usage, self._node = snapshot, usage, node

    def __repr__(self) -> str:
        return f"<{'cohort' if self.is_cohort else 'ClusterQueue'} {self.name}>"

    @property
    def snapshot(self) -> Snapshot:
        return self._snapshot

    @property
    def name(self) -> str:
        return self._usage.layout.nodes[self._node].name

    @property
    def is_cohort(self) -> bool:
        return self._node >= len(self._usage.layout.queues)

    @property
    def weight(self) -> int | Fraction:
        return self._usage.layout.nodes[self._node].weight

    @property
    def resources(self) -> tuple[str, ...]:
        """Those that have a quota somewhere, and that some workload asks for."""
        return tuple(self._usage.layout.flavor_resources_of)

    @property
    def share(self) -> Share:
        """By the policy's own `share`."""
        return self._snapshot._viewpoint.share(self)

    def usage(self, resource: str = "cpu", flavor: str | None = None) -> Amount:
        """A cohort counts what its members use beyond the quota that they do not lend."""
        return sum(self._usage.used[fr][self._node] for fr in self._named(resource, flavor))

    def nominal(self, resource: str = "cpu", flavor: str | None = None) -> Amount:
        """A cohort counts its own quota and what its members lend."""
        quota = self._usage.layout.subtree_quota
        return sum(quota[fr][self._node] for fr in self._named(resource, flavor))

    def borrowed(self, resource: str = "cpu", flavor: str | None = None) -> Amount:
        """What it uses above nominal quota. Room in one flavor does not make up for another."""
        usage, node = self._usage, self._node
        return sum(
            usage.used[fr][node] - usage.layout.subtree_quota[fr][node]
            for fr in self._named(resource, flavor)
            if usage.exceeds(node, fr)
        )

    def lendable(self, resource: str = "cpu", flavor: str | None = None) -> Amount:
        """What its parent cohort could give if nobody held quota."""
        layout, named = self._usage.layout, self._named(resource, flavor)
        if (parent := layout.parent[self._node]) is None:
            return 0
        return sum(Usage(layout).available(parent, fr) for fr in named)

    def without(self, *workloads: WorkloadInfo) -> "QuotaInfo":
        """The same once these holders of quota have gone. Do not name a victim that has."""
        usage, layout, holding = self._usage, self._usage.layout, self._snapshot._state.holding
        for w in dict.fromkeys(each._index for each in workloads if each.holds_quota):
            held = layout.demand(w, holding.flavors_of(w, len(layout.asks[w])))
            usage = usage.minus(layout.queue_of[w], held)
        return QuotaInfo(self._snapshot, usage, self._node)

    def _named(self, resource: str, flavor: str | None) -> list[int]:
        layout = self._usage.layout
        self._snapshot._viewpoint.require_resource(resource)
        if flavor is not None:
            known = {quota.flavor for node in layout.nodes for quota in node.quotas}
            if flavor not in known | {name for name, _ in layout.flavor_resources}:
                raise NotApplicable(
                    f"there is no flavor {flavor!r}, only {', '.join(sorted(known))}"
                )
        frs = layout.flavor_resources_of.get(resource, [])
        return [fr for fr in frs if flavor in (None, layout.flavor_resources[fr][0])]


FlavorMode = Literal["no-candidates", "preempt", "reclaim", "fit"]
FLAVOR_MODES: tuple[FlavorMode, ...] = ("no-candidates", "preempt", "reclaim", "fit")
"""From worst to best. A flavor that not even preemption could make room in is never ranked."""


class FlavorFit(NamedTuple):
    """How a workload could get a flavor, or one resource of it.

    `borrowing_level` is 0 within nominal quota, and otherwise the height of the lending cohort.
    """

    workload: WorkloadInfo
    flavor: str
    mode: FlavorMode
    borrowing_level: int


@frozen(eq=False, repr=False)
class Candidate:
    """A workload that passed `may_preempt`, at one point in the search for victims.

    `reason` is what Kueue would write into its Preempted condition. `victims` are those taken so
    far. `borrows` and `justified` are the answers of the release's own two rules.
    """

    workload: WorkloadInfo
    preemptor: WorkloadInfo
    reason: str
    victims: tuple[WorkloadInfo, ...]
    borrows: bool
    _justified: bool | None
    # With the preemptor admitted and the victims gone.
    _usage: Usage
    _held: Demand
    _wanted: Demand
    _short: Collection[int]

    def __repr__(self) -> str:
        return f"<candidate {self.workload.name} for {self.preemptor.name}>"

    @property
    def justified(self) -> bool:
        if self._justified is None:
            raise PolicyError("may_lose is asked before `justified` is known; read it in may_evict")
        return self._justified

    @property
    def needs(self) -> tuple[tuple[str, str], ...]:
        """The pairs of resource and flavor that the preemptor asks for."""
        return self._pairs(self._needed())

    @property
    def contested(self) -> tuple[tuple[str, str], ...]:
        """Those of `needs` that had no room, and of which the candidate holds some."""
        held = {fr for fr, amount in self._held if fr in self._short and amount > 0}
        return self._pairs([fr for fr in self._needed() if fr in held])

    @property
    def flavors(self) -> tuple[str, ...]:
        """The flavors that are contested."""
        return tuple(dict.fromkeys(flavor for _, flavor in self.contested))

    @property
    def preemptor_side(self) -> tuple[QuotaInfo, ...]:
        """The preemptor's queue, and its cohorts below the one that the two have in common."""
        return self._side(self.preemptor, self.workload)

    @property
    def side(self) -> tuple[QuotaInfo, ...]:
        """The same for the candidate. Both are empty within one queue."""
        return self._side(self.workload, self.preemptor)

    def _needed(self) -> list[int]:
        # Some releases search for victims without the `pods` that they are short of.
        amounts = dict.fromkeys(self._short, 1) | dict(self._wanted)
        return sorted(fr for fr, amount in amounts.items() if amount > 0)

    def _side(self, one: WorkloadInfo, other: WorkloadInfo) -> tuple[QuotaInfo, ...]:
        usage, layout = self._usage, self._usage.layout
        mine, theirs = (layout.path[layout.queue_of[w._index]] for w in (one, other))
        return tuple(QuotaInfo(one.snapshot, usage, node) for node in mine if node not in theirs)

    def _pairs(self, frs: Sequence[int]) -> tuple[tuple[str, str], ...]:
        named = (self._usage.layout.flavor_resources[fr] for fr in frs)
        return tuple((resource, flavor) for flavor, resource in named)
