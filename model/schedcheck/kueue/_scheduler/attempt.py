"""One workload's attempt to get quota, and what all ways of finding victims share."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cmp_to_key
from typing import TYPE_CHECKING, NamedTuple

from attrs import define, field

from schedcheck.kueue._api import spec
from schedcheck.kueue._scheduler import usage_order
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.fair_sharing import Share
from schedcheck.kueue._scheduler.guards import require_strict_weak_order
from schedcheck.kueue._scheduler.layout import Demand, Layout
from schedcheck.kueue._scheduler.notes import Note, PutBack
from schedcheck.kueue._scheduler.quota_views import QuotaInfo
from schedcheck.kueue._scheduler.views import WorkloadInfo
from schedcheck.plugin import Amount, Ties

if TYPE_CHECKING:
    from schedcheck.kueue._scheduler.policy import Policy

IN_QUEUE = "InClusterQueue"
RECLAMATION = "InCohortReclamation"
FAIR_SHARING = "InCohortFairSharing"
WHILE_BORROWING = spec.WHILE_BORROWING


class Holder(NamedTuple):
    """A workload that holds quota."""

    workload: int
    queue: int
    demand: Demand
    info: WorkloadInfo


Victims = list[tuple[Holder, str]]
"""Each with Kueue's reason for its preemption."""


@define
class Attempt:
    layout: Layout
    policy: "Policy"
    workload: int
    queue: int
    info: WorkloadInfo
    usage: Usage
    holders: Mapping[int, Holder]
    ties: Ties
    notes: list[Note] | None = None
    # The latest FlavorResource and amount for which victims were tried without a tie, and those.
    last_trial: tuple[tuple[int, Amount], Victims] | None = field(default=None, init=False)

    @property
    def may_crash(self) -> bool:
        """Whether Kueue crashes if this attempt finds some victims, but too few."""
        alone = self.layout.parent[self.queue] is None
        return (
            alone
            and self.policy._mechanics.crashes_alone
            and bool(self.layout.scenario.fair_sharing)
        )

    def candidates(self, short: Collection[int]) -> list[Holder]:
        """Those that it may preempt for the FlavorResources that are `short`, best first.

        Kueue: `findCandidates`.
        """
        layout, queue = self.layout, self.queue
        # A policy's own rule on borrowing is asked later, and may accept one that does not borrow.
        anyone = not self.policy._is_standard("may_lose")
        found = [
            holder
            for holder in self.holders.values()
            if layout.root[holder.queue] == layout.root[queue]
            and layout.active[holder.queue]
            and any(fr in short for fr, _ in holder.demand)
            and self.policy.may_preempt(self.info, holder.info)
            and (holder.queue == queue or anyone or self.usage.borrows(holder.queue, short))
        ]
        return self.best_first(found)

    def share(self, usage: Usage, node: int) -> Share:
        share: Share = self.policy.share(QuotaInfo(self.info.snapshot, usage, node))
        return share

    def best_first(self, holders: Iterable[Holder]) -> list[Holder]:
        def less(a: WorkloadInfo, b: WorkloadInfo) -> bool:
            return self.policy.victim_order(a, b, self.info)

        def compare(a: Holder, b: Holder) -> int:
            return -1 if less(a.info, b.info) else 1

        # Sorting by name first leaves to the UID whatever the policy does not decide.
        named = sorted(holders, key=lambda h: h.info.name)
        if not self.policy._is_standard("victim_order"):
            require_strict_weak_order(self.policy, "victim_order", [h.info for h in named], less)
        if self.layout.local_queues:
            return usage_order.victims_in_order(self, named, less)
        return sorted(named, key=cmp_to_key(compare))

    def fill_back_workloads(
        self, victims: Victims, usage: Usage, fits: Callable[[Usage], bool]
    ) -> Victims:
        """The victims that are left after giving quota back to each that can be spared.

        `usage` is without the victims. The last one made the preemptor fit, so it stays.
        Kueue: `fillBackWorkloads`.
        """
        kept = [victims[-1]]
        for holder, reason in reversed(victims[:-1]):
            with_holder = usage.plus(holder.queue, holder.demand)
            if fits(with_holder):
                usage = with_holder
                if self.notes is not None:
                    self.notes.append(PutBack(holder.workload))
            else:
                kept.append((holder, reason))
        return kept
