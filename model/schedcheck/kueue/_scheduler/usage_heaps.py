"""Admission fair sharing: how far a ClusterQueue's heap may be out of order.

Kueue's heap compares by the usage of the moment, so it is no heap once that order has changed.
An admission does not sort it, and a sample mends one workload at a time (`RebuildLocalQueue`).
Where each workload sits is not kept, only who may therefore come out on top.
"""

from functools import reduce

from schedcheck.kueue._scheduler.cluster import Cluster
from schedcheck.kueue._scheduler.state import State, Step, UsageOrder
from schedcheck.kueue._scheduler.usage_order import rank
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, only, set_of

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
        if len(heap) <= _SHALLOW or not self._is_unsorted(order, q):
            return self.sorted_again(order, local)
        mine = heap & self.layout.in_local_queue[local]
        # The best of all rises to the top once it is mended, whatever it leaves below.
        if mine and all(self._rank(order, w) > self._rank(order, min(mine)) for w in heap - mine):
            return order
        return self._with_misplaced(order, heap if len(heap) > _SHALLOW + 1 else heap - mine)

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
                rising = (w for w in new - old if self._may_pass_the_top(order, w, old))
                misplaced |= new if pops and len(old) > _SHALLOW else set_of(rising)
            # A sticky head that loses its mark to another LocalQueue's stays above its equals.
            others = new - after.queues.preemptors
            for w in others & before.queues.preemptors:
                equals = (
                    v for v in others if v != w and self._rank(order, v) == self._rank(order, w)
                )
                if layout.queues[q].queueing_strategy == "BestEffortFIFO" and set_of(equals):
                    misplaced |= others if len(new) > _SHALLOW else only(w)
        order = self._with_misplaced(order, misplaced)
        for q, rivals in layout.local_queues_of.items():
            heap = after.queued & layout.in_queue[q]
            competing = sum(bool(layout.in_local_queue[each] & heap) for each in rivals)
            if len(heap) < 2 or (competing < 2 and not order.misplaced & heap):
                order = self._all_sorted(order, q)
        return order._replace(misplaced=order.misplaced & after.queued)

    def _may_pass_the_top(self, order: UsageOrder, w: int, heap: WorkloadSet) -> bool:
        """Whether a workload that is pushed may be better than one that is wrongly at the top."""
        others = heap - self.layout.local_peers(w)
        behind = any(self._rank(order, each) >= self._rank(order, w) for each in others)
        return behind or bool(heap & order.misplaced)

    def _rank(self, order: UsageOrder, w: int) -> float:
        return rank(self.layout, self.mechanics, order.levels, self.layout.local_queue_of[w])

    def _all_sorted(self, order: UsageOrder, q: int) -> UsageOrder:
        return reduce(self.sorted_again, self.layout.local_queues_of[q], order)

    def _is_unsorted(self, order: UsageOrder, q: int) -> bool:
        return not order.unsorted.isdisjoint(self.layout.local_queues_of[q])

    def _with_misplaced(self, order: UsageOrder, workloads: WorkloadSet) -> UsageOrder:
        unsorted = order.unsorted | {self.layout.local_queue_of[w] for w in workloads}
        return order._replace(unsorted=unsorted, misplaced=order.misplaced | workloads)
