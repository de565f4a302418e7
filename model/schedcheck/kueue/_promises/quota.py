"""When a workload fits, and when one that holds quota borrows."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.layout import Ask, Demand, Flavors, Layout
from schedcheck.kueue._scheduler.state import Holding
from schedcheck.kueue._scheduler.workload_set import WorkloadSet


class Held(NamedTuple):
    """The quota that one workload holds."""

    workload: int
    queue: int
    demand: Demand


def holders_of(layout: Layout, holding: Holding, among: WorkloadSet) -> list[Held]:
    return [
        Held(v, layout.queue_of[v], layout.demand(v, holding.flavors_of(v, len(layout.asks[v]))))
        for v in holding.held & among
    ]


def usage_of(layout: Layout, holders: Iterable[Held]) -> Usage:
    usage = Usage(layout)
    for each in holders:
        usage = usage.plus(each.queue, each.demand)
    return usage


def without(usage: Usage, holders: Iterable[Held]) -> Usage:
    for each in holders:
        usage = usage.minus(each.queue, each.demand)
    return usage


def asks_for_nothing(layout: Layout, w: int, ask: Ask) -> bool:
    pod_set = layout.workloads[w].pod_sets[ask.pod_set]
    return not pod_set.count or all(dict(pod_set.requests).get(r, 1) == 0 for r in ask.resources)


class Choice(NamedTuple):
    """A flavor for each of a workload's asks that needs one, and the quota that they take."""

    flavors: Flavors
    demand: Demand


def choices_with_room(usage: Usage, w: int) -> Iterator[Choice]:
    """Every choice of flavors that the workload may use, and that has room.

    A flavor is matched on its own labels, and a request of zero needs no quota.
    """
    layout = usage.layout
    asks = [ask for ask in layout.asks[w] if ask.options or not asks_for_nothing(layout, w, ask)]

    def extended(flavors: Flavors, demand: Demand) -> Iterator[Choice]:
        if len(flavors) == len(asks):
            if len(asks) < len(layout.asks[w]) or layout.placeable(w, flavors):
                yield Choice(flavors, demand)
            return
        for f, option in enumerate(asks[len(flavors)].options):
            if not option.matches:
                continue
            totals = dict(demand)
            for fr, amount in option.demand:
                totals[fr] = totals.get(fr, 0) + amount
            if usage.fits(layout.queue_of[w], more := tuple(totals.items())):
                yield from extended((*flavors, f), more)

    return extended((), ())


def fits(usage: Usage, w: int) -> bool:
    return next(choices_with_room(usage, w), None) is not None


def borrows(usage: Usage, holder: Held, queue: int, demand: Demand) -> bool:
    """Whether the holder borrows what a workload of another `queue` needs.

    That is so if, in a flavor and resource that both use, its queue is above nominal quota, and so
    is each of its cohorts below the one that the two share.
    """
    path, wanted = usage.layout.path, dict(demand)
    own_side = [node for node in path[holder.queue] if node not in path[queue]]
    return any(
        fr in wanted
        and all(usage.exceeds(node, fr) for node in own_side)
        and amount > 0
        and wanted[fr] > 0
        for fr, amount in holder.demand
    )
