"""Finding victims under fair sharing in v0.10, which keeps the queues in a heap by share."""

from collections.abc import Collection

from schedcheck.kueue._api.spec import INITIAL_SHARE
from schedcheck.kueue._scheduler.attempt import (
    FAIR_SHARING,
    IN_QUEUE,
    WHILE_BORROWING,
    Attempt,
    Victims,
)
from schedcheck.kueue._scheduler.fair_sharing import flat_share
from schedcheck.kueue._scheduler.layout import Demand
from schedcheck.kueue._scheduler.preemption.classical import below_threshold
from schedcheck.kueue._scheduler.preemption.fair import RULES, Targets, by_queue, passes
from schedcheck.plugin import heap_push, heap_remove


def flat_fair_preemptions(
    attempt: Attempt, demand: Demand, short: Collection[int], *, threshold_bypass: bool
) -> Victims:
    """With `threshold_bypass`, `borrowWithinCohort` overrules the comparison of shares."""
    targets = Targets(attempt, demand)

    def richer(a: int, b: int) -> bool:
        return flat_share(targets.usage, a) > flat_share(targets.usage, b)

    def heap_of(queues: Collection[int]) -> tuple[int, ...]:
        heap: tuple[int, ...] = ()
        for queue in queues:
            heap = heap_push(heap, queue, richer)
        return heap

    first, *second = attempt.layout.scenario.fair_sharing
    waiting = by_queue(attempt.candidates(short))
    heap, spared = heap_of(waiting), []
    while heap:
        queue, heap = heap[0], heap_remove(heap, 0, richer)
        line, fits = waiting[queue], False
        if queue == attempt.queue:
            fits = targets.take(line.pop(0), IN_QUEUE, "own-queue")
        while line and queue != attempt.queue:
            shares = targets.shares(holder := line.pop(0))
            if passes(first, shares):
                fits = targets.take(holder, FAIR_SHARING, RULES[first], shares)
                break
            if threshold_bypass and below_threshold(attempt, holder):
                fits = targets.take(holder, WHILE_BORROWING, "threshold", shares)
                break
            targets.note(holder, None, shares)
            spared.append(holder)
        if fits:
            return targets.filled_back()
        if line and (queue == attempt.queue or targets.usage.borrows(queue, short)):
            heap = heap_push(heap, queue, richer)
    waiting = by_queue(spared if second else [])
    heap = heap_of(waiting)
    while heap:
        holder, heap = waiting[heap[0]][0], heap_remove(heap, 0, richer)
        shares = targets.shares(holder)
        if passes(INITIAL_SHARE, shares) and targets.take(
            holder, FAIR_SHARING, RULES[INITIAL_SHARE], shares
        ):
            return targets.filled_back()
    return []
