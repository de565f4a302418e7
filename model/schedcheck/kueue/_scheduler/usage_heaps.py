"""Admission fair sharing: how far a ClusterQueue's heap may be out of order.

Kueue's heap compares by the usage of the moment, so it is no heap once that order has changed.
An admission does not sort it, and a sample mends one workload at a time (`RebuildLocalQueue`).
Where each workload sits is not kept, only who may therefore come out on top.
"""

from functools import reduce

from schedcheck.kueue._scheduler.cluster import Cluster
from schedcheck.kueue._scheduler.state import State, Step, UsageOrder
from schedcheck.kueue._scheduler.usage_order import rank
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet

# Up to here a binary heap is a root and its children, which one pop or one sample puts right.
_SHALLOW = 3


class Heaps:
    def __init__(self, cluster: Cluster) -> None:
        self.layout, self.mechanics = cluster.layout, cluster.mechanics
        self._queue_of = {n: q for q, each in self.layout.local_queues_of.items() for n in each}

    def after_move(
        self, old: UsageOrder, new: UsageOrder, local: int, queued: WorkloadSet
    ) -> UsageOrder:
        """Once a LocalQueue's usage has changed, and nothing was sorted."""
        layout = self.layout

        def side(order: UsageOrder, other: int) -> tuple[bool, bool]:
            a, b = (rank(layout, self.mechanics, order.levels, n) for n in (local, other))
            return a < b, a > b

        rivals = layout.local_queues_of[self._queue_of[local]]
        waiting = [each for each in rivals if layout.in_local_queue[each] & queued]
        if local in waiting and any(side(old, other) != side(new, other) for other in waiting):
            return new._replace(unsorted=new.unsorted | {local})
        return new

    def after_sample(
        self, old: UsageOrder, new: UsageOrder, local: int, queued: WorkloadSet
    ) -> UsageOrder:
        order, q = self.after_move(old, new, local, queued), self._queue_of[local]
        heap = queued & self.layout.in_queue[q]
        if len(heap) > _SHALLOW and self._is_unsorted(order, q):
            return self._with_misplaced(order, heap)
        return self.sorted_again(order, local)

    def sorted_again(self, order: UsageOrder, local: int) -> UsageOrder:
        """Samples that leave the order as it is do this in the end."""
        misplaced = order.misplaced - self.layout.in_local_queue[local]
        return order._replace(unsorted=order.unsorted - {local}, misplaced=misplaced)

    def after_step(self, order: UsageOrder, before: State, step: Step, after: State) -> UsageOrder:
        """Once workloads have been pushed or popped."""
        layout, misplaced = self.layout, NOBODY
        for q in layout.local_queues_of:
            old, new = before.queued & layout.in_queue[q], after.queued & layout.in_queue[q]
            if step.event == "cycle" and len(old) <= _SHALLOW:
                order = self._all_sorted(order, q)
            if self._is_unsorted(order, q):
                pops = step.verb == "cycle" or old - new
                misplaced |= new if pops and len(old) > _SHALLOW else new - old
            # A sticky head that loses its mark to another LocalQueue's stays where it is.
            unmarked = new & before.queues.preemptors - after.queues.preemptors
            if unmarked and layout.queues[q].queueing_strategy == "BestEffortFIFO":
                misplaced |= new if len(new) > _SHALLOW else unmarked
        order = self._with_misplaced(order, misplaced)
        for q, rivals in layout.local_queues_of.items():
            heap = after.queued & layout.in_queue[q]
            competing = sum(bool(layout.in_local_queue[each] & heap) for each in rivals)
            if len(heap) < 2 or (competing < 2 and not order.misplaced & heap):
                order = self._all_sorted(order, q)
        return order._replace(misplaced=order.misplaced & after.queued)

    def _all_sorted(self, order: UsageOrder, q: int) -> UsageOrder:
        return reduce(self.sorted_again, self.layout.local_queues_of[q], order)

    def _is_unsorted(self, order: UsageOrder, q: int) -> bool:
        return not order.unsorted.isdisjoint(self.layout.local_queues_of[q])

    def _with_misplaced(self, order: UsageOrder, workloads: WorkloadSet) -> UsageOrder:
        unsorted = order.unsorted | {self.layout.local_queue_of[w] for w in workloads}
        return order._replace(unsorted=unsorted, misplaced=order.misplaced | workloads)
