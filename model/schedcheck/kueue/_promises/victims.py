"""What a cycle's victims are owed: only borrowers lose quota, and no more of them than needed."""

from collections.abc import Sequence
from typing import NamedTuple

from schedcheck.kueue._promises.quota import (
    borrows,
    choices_with_room,
    holders_of,
    usage_of,
    without,
)
from schedcheck.kueue._scheduler.layout import Flavors, Layout
from schedcheck.kueue._scheduler.state import Holding, Preemptor, Step
from schedcheck.kueue._scheduler.workload_set import union


class Wronged(NamedTuple):
    victim: int
    by: int


def within_quota(layout: Layout, after: Holding, step: Step) -> tuple[Wronged, ...]:
    """The victims of other queues that cannot be put in an order in which each still borrows.

    They are judged on the holders `after` the cycle, so that what it admitted counts too.
    """
    flavors = {each.workload: each.flavors for each in step.preemptors}
    across = [p for p in step.preemptions if layout.queue_of[p.victim] != layout.queue_of[p.by]]
    wronged = []
    for tree in dict.fromkeys(layout.tree_of[each.by] for each in across):
        by = {each.victim: each.by for each in across if each.by in tree}
        holders = holders_of(layout, after, tree)
        left = [each for each in holders if each.workload in by]
        # One that borrows even when all the others have gone can go last, and then harms nobody.
        while True:
            rest = usage_of(layout, (each for each in holders if each not in left))
            last = [
                each
                for each in left
                for w in [by[each.workload]]
                if borrows(
                    rest.plus(each.queue, each.demand),
                    each,
                    layout.queue_of[w],
                    layout.demand(w, flavors[w]),
                )
            ]
            if not last:
                break
            left = [each for each in left if each not in last]
        wronged += [Wronged(each.workload, by[each.workload]) for each in left]
    return tuple(wronged)


def spare_victims(
    layout: Layout, before: Holding, after: Holding, step: Step
) -> tuple[Wronged, ...]:
    """The victims without whose quota their preemptor would fit in its flavors all the same."""
    preemptors = {each.workload: each for each in step.preemptors}
    return tuple(
        Wronged(each.victim, each.by)
        for each in step.preemptions
        if _fits_without(layout, before, [preemptors[each.by]], each.victim)
        # The rest of the cycle may have needed the room that seemed to be spare at its start.
        and _fits_without(layout, after, _last(step.preemptors, each.by), each.victim)
    )


def _last(preemptors: Sequence[Preemptor], w: int) -> list[Preemptor]:
    return sorted(preemptors, key=lambda each: each.workload == w)


def _fits_without(
    layout: Layout, holding: Holding, preemptors: Sequence[Preemptor], spared: int
) -> bool:
    """Whether the last preemptor fits beside the others, once all targets but one have gone."""
    *others, last = preemptors
    gone = union(each.targets for each in preemptors)
    holders = holders_of(layout, holding, layout.tree_of[last.workload])
    usage = usage_of(layout, (h for h in holders if h.workload == spared or h.workload not in gone))
    for each in others:
        usage = usage.plus(
            layout.queue_of[each.workload], layout.demand(each.workload, each.flavors)
        )
    return usage.fits(layout.queue_of[last.workload], layout.demand(last.workload, last.flavors))


def room_being_made(layout: Layout, holding: Holding, w: int) -> Flavors | None:
    """Flavors that have no room for `w` now, and will once the evicting workloads have left.

    Flavors that already have room do not count: a queue may be set to preempt before it tries them.
    """
    holders = holders_of(layout, holding, layout.tree_of[w])
    usage = usage_of(layout, holders)
    later = without(usage, (each for each in holders if each.workload in holding.evicting))
    choices = choices_with_room(later, w)
    return next((c.flavors for c in choices if not usage.fits(layout.queue_of[w], c.demand)), None)
