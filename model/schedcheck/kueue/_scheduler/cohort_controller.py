"""The wake-up that nested cohorts add. Kueue: `CohortReconciler`.

When the status of a ClusterQueue changes, its cohorts below the root are reconciled. That outdates
every scan of the flavors in their tree, and asks for a requeue of the tree.

A reconcile that finds nothing to wake or to outdate is no event here. Once a run has passed a state
where that could happen, the reconcile may be over or may be yet to come. So it stays possible, but
is no longer owed.
"""

from schedcheck.kueue._scheduler.layout import Layout
from schedcheck.kueue._scheduler.state import Holding, LastAssignment, Queues, Step
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, set_of, union

OWED = Step("reconcile", fair=True, verb="reconcile")
POSSIBLE = Step("reconcile", verb="reconcile")

Counted = tuple[WorkloadSet, WorkloadSet, WorkloadSet]
"""Those that are pending, that hold quota, and that are admitted and not evicting."""


class CohortController:
    """No status counts the `uncounted`, which are in no queue."""

    def __init__(self, layout: Layout, uncounted: WorkloadSet = NOBODY) -> None:
        below = (each for q, each in enumerate(layout.in_queue) if len(layout.path[q]) > 2)
        # The workloads of the queues that have a cohort below the root.
        self.nested = union(below) - uncounted
        self._trees = [tree for tree in layout.in_tree.values() if tree & self.nested]

    def trees_of(self, workloads: WorkloadSet) -> WorkloadSet:
        """The workloads of their trees, leaving out the trees that have none in nested cohorts."""
        trees = NOBODY
        for tree in self._trees:
            if tree & workloads:
                trees |= tree
        return trees

    def counted(self, queues: Queues, holding: Holding) -> Counted:
        """What the statuses of the nested queues count. Kueue: `updateCqStatusIfChanged`."""
        nested = self.nested
        pending = queues.queued | queues.inadmissible
        return pending & nested, holding.held & nested, holding.admitted & nested

    def changed(self, before: Counted, after: Counted) -> WorkloadSet:
        """The trees in which such a status changes. It counts a victim until that has left."""
        if before == after:
            return NOBODY
        (pending, held, admitted), (now_pending, now_held, now_admitted) = before, after
        moved = (pending - now_pending) | (now_pending - pending) | (held - now_held)
        return self.trees_of(moved | (now_held - held) | (now_admitted - admitted))

    def affected(self, queues: Queues, scanning: WorkloadSet) -> WorkloadSet:
        """The trees in which a reconcile would find something to wake, to forget or to outdate."""
        return self.trees_of(queues.inadmissible | queues.no_fit_hash | scanning)

    def notified(self, queues: Queues, changed: WorkloadSet, scanning: WorkloadSet) -> Queues:
        """The queues after a step that `changed` these trees. Kueue: `NotifyClusterQueueUpdate`."""
        if not (changed or queues.reconcile_owed):
            return queues
        return queues._replace(
            reconcile_possible=queues.reconcile_possible | changed,
            reconcile_owed=(queues.reconcile_owed | changed) & self.affected(queues, scanning),
        )

    def due(self, queues: Queues, scanning: WorkloadSet) -> WorkloadSet:
        """The trees that the event would reconcile now."""
        return queues.reconcile_possible & self.affected(queues, scanning)


def scanning(last_assignments: tuple[LastAssignment, ...]) -> WorkloadSet:
    """Those whose scan of the flavors a reconcile would outdate."""
    return set_of(
        last.workload
        for last in last_assignments
        if (last.next_flavors if last.message else not last.outdated)
    )


def step_of(queues: Queues) -> Step:
    return OWED if queues.reconcile_owed else POSSIBLE


def reconciled(queues: Queues, trees: WorkloadSet) -> Queues:
    return queues._replace(
        reconcile_possible=queues.reconcile_possible - trees,
        reconcile_owed=queues.reconcile_owed - trees,
    )
