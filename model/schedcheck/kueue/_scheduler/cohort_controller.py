"""The wake-up that nested cohorts add. Kueue: `CohortReconciler`.

When the status of a ClusterQueue changes, its cohorts below the root are reconciled. That outdates
every scan of the flavors in their tree, and asks for a requeue of the tree.

From the change on, a reconcile is *possible*. It is also *owed*, but for two cases:

- One that would change nothing is no event here. Once a run has passed a state where that could
  happen, the reconcile may be over.
- A status is written a second after the change. If an evicted workload or its equal gets the
  quota back before then, there is nothing to write.
"""

from collections.abc import Callable
from typing import NamedTuple

from schedcheck.kueue._scheduler.layout import Layout
from schedcheck.kueue._scheduler.state import Holding, LastAssignment, Placed, Queues, Step
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, only, set_of, union
from schedcheck.plugin import Memo

_OWED = Step("reconcile", fair=True, verb="reconcile")
_POSSIBLE = Step("reconcile", verb="reconcile")


class Counted(NamedTuple):
    """What the statuses of the nested queues count. Kueue: `updateCqStatusIfChanged`."""

    pending: WorkloadSet
    held: WorkloadSet
    admitted: WorkloadSet
    flavors: tuple[Placed, ...]


class StatusChange(NamedTuple):
    """Those that a step `evicted` or `granted` quota, and any `others` that it recounts."""

    evicted: tuple[Placed, ...]
    granted: tuple[Placed, ...]
    others: WorkloadSet


class CohortController:
    """`memo` makes a decision of a function. No status counts the `unqueued`."""

    def __init__(self, layout: Layout, memo: Memo, unqueued: WorkloadSet = NOBODY) -> None:
        self._layout = layout
        below = (each for q, each in enumerate(layout.in_queue) if len(layout.path[q]) > 2)
        # The workloads of the queues that have a cohort below the root.
        self.nested = union(below) - unqueued
        self._trees = [tree for tree in layout.in_tree.values() if tree & self.nested]
        self._same_usage: Callable[[Placed, Placed], bool] = memo(self._compare_usage)

    def trees_of(self, workloads: WorkloadSet) -> WorkloadSet:
        """The workloads of their trees, leaving out the trees that have none in nested cohorts."""
        trees = NOBODY
        for tree in self._trees:
            if tree & workloads:
                trees |= tree
        return trees

    def counted(self, queues: Queues, holding: Holding) -> Counted:
        pending, nested = queues.queued | queues.inadmissible, self.nested
        return Counted(
            pending & nested, holding.held & nested, holding.admitted & nested, holding.flavors
        )

    def change(self, before: Counted, after: Counted) -> StatusChange | None:
        """A status counts a victim as before until it has left."""
        evicted, granted = before.held & after.pending, after.held - before.held
        old, new = before.pending | before.held, after.pending | after.held
        others = (old - new) | (new - old) | (after.admitted - before.admitted - granted)
        if not (evicted or granted or others):
            return None
        return StatusChange(self._placed(before, evicted), self._placed(after, granted), others)

    def notified(self, queues: Queues, change: StatusChange | None, scans: WorkloadSet) -> Queues:
        """The queues after a step with this change. Kueue: `NotifyClusterQueueUpdate`."""
        if change:
            lasting, vacated = self._lasting(change, queues.vacated)
            recounted = change.others | set_of(w for w, _ in (*change.evicted, *change.granted))
            queues = queues._replace(
                reconcile_possible=queues.reconcile_possible | self.trees_of(recounted),
                reconcile_owed=queues.reconcile_owed | self.trees_of(lasting),
                vacated=vacated,
            )
        if queues.reconcile_owed and (idle := queues.reconcile_owed - self.affected(queues, scans)):
            return queues._replace(reconcile_owed=queues.reconcile_owed - idle)
        return queues

    def affected(self, queues: Queues, scans: WorkloadSet) -> WorkloadSet:
        """The trees in which a reconcile would outdate a scan, or bring a requeue that matters."""
        set_aside = queues.inadmissible | queues.no_fit_hash
        return self.trees_of((set_aside - queues.requeue_due) | scans)

    def due(self, queues: Queues, scans: WorkloadSet) -> WorkloadSet:
        """The trees that the event would reconcile now."""
        return queues.reconcile_possible & self.affected(queues, scans)

    def _lasting(
        self, change: StatusChange, vacated: tuple[Placed, ...]
    ) -> tuple[WorkloadSet, tuple[Placed, ...]]:
        """Those whose change undoes no eviction, and the evictions that may still be undone."""
        lasting, left, in_queue_of = change.others, list(vacated), self._layout.in_queue_of
        for placed in change.granted:
            own = (each for each in left if each[0] in in_queue_of(placed[0]))
            if undone := next((e for e in own if e == placed or self._same_usage(e, placed)), None):
                left.remove(undone)
            else:
                lasting |= only(placed[0])
        changed = union(map(in_queue_of, lasting))
        kept = [each for each in left if each[0] not in changed]
        return lasting, tuple(sorted((*kept, *change.evicted)))

    def _compare_usage(self, one: Placed, other: Placed) -> bool:
        return dict(self._layout.demand(*one)) == dict(self._layout.demand(*other))

    def _placed(self, counted: Counted, workloads: WorkloadSet) -> tuple[Placed, ...]:
        holding, asks = Holding(flavors=counted.flavors), self._layout.asks
        return tuple((w, holding.flavors_of(w, len(asks[w]))) for w in workloads)


def scans_in(last_assignments: tuple[LastAssignment, ...]) -> WorkloadSet:
    """Those whose scan of the flavors a reconcile would outdate."""
    return set_of(
        last.workload
        for last in last_assignments
        if (last.next_flavors if last.message else not last.outdated)
    )


def step_of(queues: Queues) -> Step:
    return _OWED if queues.reconcile_owed else _POSSIBLE


def reconciled(queues: Queues, trees: WorkloadSet) -> Queues:
    return queues._replace(
        reconcile_possible=queues.reconcile_possible - trees,
        reconcile_owed=queues.reconcile_owed - trees,
    )
