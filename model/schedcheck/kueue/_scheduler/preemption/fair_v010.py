"""Finding victims under fair sharing in v0.10, which keeps the queues in a heap by share."""

from collections.abc import Collection

from schedcheck.kueue._api.spec import INITIAL_SHARE
from schedcheck.kueue._scheduler.attempt import (
    IN_QUEUE,
    WHILE_BORROWING,
    Attempt,
    Holder,
    Victims,
)
from schedcheck.kueue._scheduler.layout import Demand
from schedcheck.kueue._scheduler.preemption.classical import below_threshold
from schedcheck.kueue._scheduler.preemption.fair import Targets, by_queue, passes
from schedcheck.plugin import heap_push, heap_remove


class _FlatTargets(Targets):
    def borrows(self, queue: int) -> bool:
        return queue == self.attempt.queue or self.usage.borrows(queue, self.short)


def flat_fair_preemptions(
    attempt: Attempt, demand: Demand, short: Collection[int], *, threshold_bypass: bool
) -> Victims:
    """With `threshold_bypass`, `borrowWithinCohort` overrules the comparison of shares."""
    targets = _FlatTargets(attempt, demand, short)

    def richer(a: int, b: int) -> bool:
        return attempt.share(targets.usage, a) > attempt.share(targets.usage, b)

    def heap_of(queues: Collection[int]) -> tuple[int, ...]:
        heap: tuple[int, ...] = ()
        for queue in queues:
            heap = heap_push(heap, queue, richer)
        return heap

    def weigh(holder: Holder) -> bool:
        shares = targets.shares(holder)
        if not passes(first, shares) and threshold_bypass and below_threshold(attempt, holder):
            return targets.weigh(holder, WHILE_BORROWING, "threshold", shares)
        return targets.weigh_by(first, holder)

    first, *second = attempt.layout.scenario.fair_sharing
    waiting = by_queue(targets.candidates())
    heap, spared = heap_of(waiting), []
    while heap:
        queue, heap = heap[0], heap_remove(heap, 0, richer)
        line, taken = waiting[queue], False
        if queue == attempt.queue:
            taken = targets.weigh(line.pop(0), IN_QUEUE, "own-queue")
        else:
            while line and not (taken := weigh(holder := line.pop(0))):
                spared.append(holder)
        if taken and targets.fits:
            return targets.filled_back()
        waiting[queue] = targets.losers(queue, line)
        if waiting[queue]:
            heap = heap_push(heap, queue, richer)
    waiting = by_queue(spared if second else [])
    heap = heap_of(waiting)
    while heap:
        holder, heap = waiting[heap[0]][0], heap_remove(heap, 0, richer)
        if targets.weigh_by(INITIAL_SHARE, holder) and targets.fits:
            return targets.filled_back()
    return []
