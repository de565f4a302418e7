"""The standard pieces of a policy: who goes first, who may be preempted, who is requeued."""

from typing import Any

from schedcheck.kueue._scheduler.views import Entry, WorkloadInfo

Criteria = tuple[tuple[str, Any], ...]
"""Named sort keys, the weightiest first. Reports name the first that differs."""

HOLDS_QUOTA = ("reserved", "second-pass", "admitted", "evicting")


def priority_then_age(a: WorkloadInfo, b: WorkloadInfo) -> bool:
    """Kueue: `queueOrderingFunc`."""
    return a.priority > b.priority or (a.timestamp < b.timestamp and a.priority == b.priority)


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


def remember_nothing(memory: Any, change: Any) -> Any:
    return memory


STANDARD = {
    "queue_order": (priority_then_age, sticky_first),
    "offers": (everyone,),
    "head_order": (head_order, flat_head_order),
    "may_preempt": (may_preempt,),
    "victim_order": (victim_order,),
    "reserves_for": (for_nobody,),
    "requests_wake_up": (on_released_quota, on_released_quota_or_deletion),
    "wakes": (everyone,),
    "remember": (remember_nothing,),
}
"""The functions for which the model's keys, shortcuts and reductions are known to be sound.

Any other is taken to read all that it can see, whether it is in a release or in a proposal.
"""
