"""The standard pieces of a policy: who goes first, who may be preempted, who is requeued."""

from collections.abc import Callable
from itertools import product
from typing import Any

from attrs import frozen

from schedcheck.kueue._scheduler import fair_sharing
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.fair_sharing import Share
from schedcheck.kueue._scheduler.quota_views import FLAVOR_MODES, Candidate, FlavorFit, QuotaInfo
from schedcheck.kueue._scheduler.views import Entry, WorkloadInfo

Criteria = tuple[tuple[str, Any], ...]
"""Named sort keys, the weightiest first. Reports name the first that differs."""

HOLDS_QUOTA = ("reserved", "second-pass", "admitted", "evicting")


def base_priority(workload: WorkloadInfo) -> int:
    """Kueue: `EffectivePriority`, without a boost."""
    return workload.base_priority


@frozen
class DominantShare:
    """A share by one release's arithmetic. Kueue: `dominantResourceShare`."""

    arithmetic: Callable[[Usage, int], Share]

    def __call__(self, owner: QuotaInfo) -> Share:
        return self.arithmetic(owner._usage, owner._node)


@frozen
class FlavorOrder:
    """One release's ranking of flavors. Kueue: `isPreferred`."""

    weighs_borrowing: bool
    # It also counts which cohort a flavor borrows from.
    prefers_near_lenders: bool
    # Each value of `flavorFungibility.preference` has the other's meaning.
    swaps_preference: bool
    # A flavor without victims is last, even in a queue that prefers not to borrow.
    no_candidates_last: bool

    def __call__(self, a: FlavorFit, b: FlavorFit) -> bool:
        avoids_borrowing = self._avoids_borrowing(a.workload)
        return self._merit(a, avoids_borrowing) > self._merit(b, avoids_borrowing)

    def _merit(self, fit: FlavorFit, avoids_borrowing: bool) -> tuple[int, ...]:
        mode = FLAVOR_MODES.index(fit.mode)
        if not self.weighs_borrowing:
            return (mode,)
        level = fit.borrowing_level if self.prefers_near_lenders else fit.borrowing_level > 0
        if not avoids_borrowing:
            return mode, -level
        return self.no_candidates_last and fit.mode != "no-candidates", -level, mode

    def _avoids_borrowing(self, workload: WorkloadInfo) -> bool:
        """Whether its queue would rather preempt than borrow."""
        queue = workload.queue
        if stated := queue._stated_preference:
            return (stated == "PreemptionOverBorrowing") != self.swaps_preference
        return (
            queue.when_can_borrow == "TryNextFlavor"
            and "FlavorFungibilityImplicitPreferenceDefault" in workload.snapshot.gates
        )


def tries_next_flavor(found: FlavorFit) -> bool:
    """Kueue: `shouldTryNextFlavor`."""
    queue = found.workload.queue
    return (
        found.mode == "no-candidates"
        or (found.mode != "fit" and queue.when_can_preempt == "TryNextFlavor")
        or (found.borrowing_level > 0 and queue.when_can_borrow == "TryNextFlavor")
    )


def priority_then_age(a: WorkloadInfo, b: WorkloadInfo) -> bool:
    """Kueue: `queueOrderingFunc`."""
    return a.priority > b.priority or (a.priority == b.priority and a.timestamp < b.timestamp)


def sticky_first(a: WorkloadInfo, b: WorkloadInfo) -> bool:
    """Kueue: `queueOrderingFunc`, with a sticky workload."""
    if a.queue.queueing_strategy == "BestEffortFIFO" and a.preemptor != b.preemptor:
        return a.preemptor
    return priority_then_age(a, b)


def _last_resort(head: WorkloadInfo) -> Criteria:
    counts = "PrioritySortingWithinCohort" in head.snapshot.gates
    return ("priority", -head.priority if counts else 0), ("age", head.timestamp)


def head_criteria(entry: Entry) -> Criteria:
    """Kueue: `makeClassicalIterator`, and `entryComparer` under fair sharing."""
    head, gates = entry.workload, entry.workload.snapshot.gates
    preemptor = "preemptor", not ("PrioritizePreemptorWorkloads" in gates and head.preemptor)
    if entry.share is None:
        second_pass = "second pass", not head.holds_quota
        return second_pass, preemptor, ("borrowing", entry.borrowing_level), *_last_resort(head)
    borrows = "FairSharingPrioritizeNonBorrowing" in gates and entry.borrows
    return preemptor, ("borrowing", borrows), ("share", entry.share), *_last_resort(head)


def flat_head_criteria(entry: Entry) -> Criteria:
    """Kueue: `entryOrdering`, before cohorts could nest."""
    borrows = "borrowing", entry.borrowing_level > 0
    return borrows, ("share", entry.share), *_last_resort(entry.workload)


def head_order(a: Entry, b: Entry) -> bool:
    return head_criteria(a) < head_criteria(b)


def flat_head_order(a: Entry, b: Entry) -> bool:
    return flat_head_criteria(a) < flat_head_criteria(b)


def may_preempt(preemptor: WorkloadInfo, candidate: WorkloadInfo) -> bool:
    """Kueue: `SatisfiesPreemptionPolicy`."""
    queue = preemptor.queue
    own = candidate.queue.name == queue.name
    setting = queue.within_cluster_queue if own else queue.reclaim_within_cohort
    if setting == "LowerOrNewerEqualPriority":
        return priority_then_age(preemptor, candidate)
    return setting == "Any" or (setting != "Never" and preemptor.priority > candidate.priority)


def preempts_while_borrowing(workload: WorkloadInfo) -> bool:
    """Kueue: `canPreemptWhileBorrowing`."""
    queue = workload.queue
    return queue.borrow_within_cohort != "Never" or (
        workload.snapshot.fair_sharing and queue.reclaim_within_cohort != "Never"
    )


def if_it_borrows(candidate: Candidate) -> bool:
    return candidate.borrows


def if_justified(candidate: Candidate) -> bool:
    return candidate.justified


def victim_key(victim: WorkloadInfo, preemptor: WorkloadInfo) -> tuple[int, ...]:
    own = victim.queue.name == preemptor.queue.name
    return victim.status != "evicting", own, victim.priority, -victim.reserved_at


def victim_order(a: WorkloadInfo, b: WorkloadInfo, preemptor: WorkloadInfo) -> bool:
    """Kueue: `CandidatesOrdering`."""
    return victim_key(a, preemptor) < victim_key(b, preemptor)


def on_released_quota(before: str, after: str) -> bool:
    return before in HOLDS_QUOTA and after not in HOLDS_QUOTA


def on_released_quota_or_deletion(before: str, after: str) -> bool:
    return after == "deleted" or on_released_quota(before, after)


def everyone(workload: WorkloadInfo) -> bool:
    return True


def for_nobody(waiting: WorkloadInfo, head: WorkloadInfo) -> bool:
    return False


def no_timer(workload: WorkloadInfo) -> bool:
    return False


def remember_nothing(memory: Any, change: Any) -> Any:
    return memory


NEWEST_FLAVOR_ORDER = FlavorOrder(
    weighs_borrowing=True,
    prefers_near_lenders=True,
    swaps_preference=False,
    no_candidates_last=True,
)
PRECISE_SHARE = DominantShare(fair_sharing.precise_share)
WHOLE_SHARES = (
    DominantShare(fair_sharing.flat_share),
    DominantShare(fair_sharing.rounded_share),
    DominantShare(fair_sharing.positive_rounded_share),
)

STANDARD: dict[str, tuple[Callable[..., Any], ...]] = {
    "effective_priority": (base_priority,),
    "share": (*WHOLE_SHARES, PRECISE_SHARE),
    "flavor_order": tuple(FlavorOrder(*each) for each in product((False, True), repeat=4)),
    "tries_next_flavor": (tries_next_flavor,),
    "queue_order": (priority_then_age, sticky_first),
    "offers": (everyone,),
    "head_order": (head_order, flat_head_order),
    "may_preempt": (may_preempt,),
    "preempts_while_borrowing": (preempts_while_borrowing,),
    "may_lose": (if_it_borrows,),
    "may_evict": (if_justified,),
    "victim_order": (victim_order,),
    "reserves_for": (for_nobody,),
    "requests_wake_up": (on_released_quota, on_released_quota_or_deletion),
    "wakes": (everyone,),
    "timer": (no_timer,),
    "remember": (remember_nothing,),
}
"""The functions for which the model's keys, shortcuts and reductions are known to be sound.

Any other is taken to read all that it can see, whether it is in a release or in a proposal.
"""

TERMS = ("effective_priority", "share", "flavor_order", "tries_next_flavor")
"""The pieces that say what Kueue's words mean. "Could proceed" follows a proposal in these."""

VICTIMS = ("preempts_while_borrowing", "may_preempt", "may_lose", "may_evict", "victim_order")
"""The pieces that choose victims. "Could proceed" follows the release in these."""
