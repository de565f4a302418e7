"""The workloads that wait: Kueue's queue manager, `pkg/cache/queue`."""

from collections.abc import Iterable, Sequence

from schedcheck.kueue._scheduler import usage_order
from schedcheck.kueue._scheduler.cluster import Cluster
from schedcheck.kueue._scheduler.state import UNKNOWN_MESSAGE, LastAssignment, Queues, State
from schedcheck.kueue._scheduler.views import Snapshot, WorkloadInfo
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, only, set_of


def heads(cluster: Cluster, state: State) -> tuple[WorkloadSet, ...]:
    """The heads of all active queues: one set for each way to break ties. Kueue: `Heads`."""
    layout, snapshot = cluster.layout, cluster.snapshot(state)
    choices: tuple[WorkloadSet, ...] = (NOBODY,)
    for q, in_queue in enumerate(layout.in_queue):
        if layout.active[q] and (heap := state.queued & in_queue):
            offered = [
                head
                for first in usage_order.least_used(cluster, state.usage_order, q, heap)
                for head in head_of(cluster, snapshot, first)
            ]
            choices = together(choices, offered)
    return choices


def together(some: Sequence[WorkloadSet], others: Sequence[WorkloadSet]) -> tuple[WorkloadSet, ...]:
    """Each choice of some queues' heads with each choice of other queues'."""
    return tuple(dict.fromkeys([one | other for one in some for other in others]))


def head_of(cluster: Cluster, snapshot: Snapshot, heap: Iterable[int]) -> list[WorkloadSet]:
    """What one queue offers to the cycle, for each way to break a tie."""
    policy = cluster.policy
    equals = cluster.first("queue_order", [WorkloadInfo(snapshot, w) for w in heap])
    # Kueue's heap leaves equals in any order. An order of the user's own leaves them to the UID.
    if cluster.mechanics.queues_by_uid or not policy._is_standard("queue_order"):
        equals = [min(equals, key=lambda info: info.name)]
    return [only(head._index) if policy.offers(head) else NOBODY for head in equals]


def push(queues: Queues, w: int) -> Queues:
    """A workload arrives, or returns after an eviction. Kueue: `PushOrUpdate`."""
    if w in queues.no_fit_hash:
        return queues._replace(
            inadmissible=queues.inadmissible | only(w), no_fit_hash=queues.no_fit_hash - only(w)
        )
    return queues._replace(queued=queues.queued | only(w))


def delete(queues: Queues, w: int) -> Queues:
    """A workload is gone for good."""
    return queues._replace(
        queued=queues.queued - only(w),
        inadmissible=queues.inadmissible - only(w),
        preemptors=queues.preemptors - only(w),
        no_fit_hash=queues.no_fit_hash - only(w),
        backing_off=queues.backing_off - only(w),
    )


def ask_for_requeue(queues: Queues, trees: WorkloadSet) -> Queues:
    """Where requeues are batched. Kueue: `notifyRetryInadmissible`."""
    return queues._replace(requeue_due=queues.requeue_due | trees)


def woken(cluster: Cluster, state: State, inadmissible: WorkloadSet) -> WorkloadSet:
    """Those that the policy lets a requeue return to their heaps."""
    snapshot = cluster.snapshot(state)
    return set_of(w for w in inadmissible if cluster.policy.wakes(WorkloadInfo(snapshot, w)))


def requeue(queues: Queues, trees: WorkloadSet, returning: WorkloadSet) -> Queues:
    """Inadmissible workloads return to their heaps. Kueue: `queueInadmissibleWorkloads`."""
    return queues._replace(
        queued=queues.queued | returning,
        inadmissible=queues.inadmissible - returning,
        no_fit_hash=queues.no_fit_hash - trees,
        requeue_due=queues.requeue_due - trees,
    )


def found_pending(cluster: Cluster, pending: WorkloadSet) -> tuple[LastAssignment, ...]:
    """Workloads that wait from the start keep their status messages, where those matter."""
    return tuple(
        LastAssignment(w, (), fresh=False, message=UNKNOWN_MESSAGE)
        for w in pending
        if not cluster.keeps_scans and cluster.may_resume(w)
    )


def outdate(
    last_assignments: Iterable[LastAssignment], workloads: WorkloadSet
) -> tuple[LastAssignment, ...]:
    """What is left once the holders in these workloads' queues have changed.

    Kueue: `lastAssignmentOutdated`.
    """
    left = []
    for last in last_assignments:
        if last.workload in workloads:
            last = last._replace(next_flavors=()) if last.message else last._replace(outdated=True)
        if last.fresh or not last.outdated:
            left.append(last)
    return tuple(left)
