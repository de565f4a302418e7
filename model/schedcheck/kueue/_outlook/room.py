"""Where a workload lacks room, and whose finish would make it."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from schedcheck.kueue._model.large.holders import Holders
from schedcheck.kueue._promises.quota import choices_with_room
from schedcheck.kueue._scheduler.attempt import Holder
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.layout import Demand
from schedcheck.plugin import Amount

# Pod sets multiply the choices of flavors. Any one of them makes a true explanation.
MOST_CHOICES = 64


class Lack(NamedTuple):
    """A request of `amount` would take `node` above its limit by `excess`."""

    excess: Amount
    node: int
    flavor_resource: int
    amount: Amount


def lacks(usage: Usage, queue: int, demand: Demand) -> Iterator[Lack]:
    """For each FlavorResource without room, the limit that it exceeds most."""
    for fr, amount in demand:
        if not usage.has_room(queue, fr, amount):
            yield max(
                Lack(usage.used[fr][node] + rest - ceiling, node, fr, amount)
                for node, rest in usage.climb(queue, fr, amount)
                if (ceiling := usage.ceiling(node, fr)) is not None
            )


def nearest_demand(usage: Usage, w: int) -> Demand:
    """Its request in the flavors that lack least, of those that fit the empty cluster."""
    queue = usage.layout.queue_of[w]
    choices = islice(choices_with_room(Usage(usage.layout), w), MOST_CHOICES)
    return min(
        (choice.demand for choice in choices),
        key=lambda demand: sum(each.excess / each.amount for each in lacks(usage, queue, demand)),
    )


def finishing(holders: Holders, queue: int, demand: Demand) -> list[int]:
    """A few holders that make room once all have finished. The largest are taken first."""
    usage, gone = holders.usage, {}
    lines: dict[tuple[int, int], Iterator[Holder]] = {}
    while lack := next(lacks(usage, queue, demand), None):
        _, node, fr, _ = lack
        for holder in lines.setdefault((node, fr), iter(_largest_first(holders, node, fr))):
            freed = usage.minus(holder.queue, holder.demand)
            # What a queue does not lend is of no use to another.
            if holder.workload not in gone and _load(freed, queue, lack) < _load(
                usage, queue, lack
            ):
                usage, gone[holder.workload] = freed, holder
                break
        else:
            return []
    for holder in list(gone.values())[:-1]:
        if (back := usage.plus(holder.queue, holder.demand)).fits(queue, demand):
            usage = back
            del gone[holder.workload]
    return list(gone)


def _load(usage: Usage, queue: int, lack: Lack) -> Amount:
    """What the node that lacks room would use with the request."""
    fr = lack.flavor_resource
    return usage.used[fr][lack.node] + dict(usage.climb(queue, fr, lack.amount))[lack.node]


def _largest_first(holders: Holders, node: int, fr: int) -> list[Holder]:
    key, layout = ("largest", node, fr), holders.usage.layout
    if key not in holders.lists:
        below = (q for q in range(len(layout.queues)) if node in layout.path[q])
        sized = [
            (-amount, holder.workload, holder)
            for q in below
            for holder in holders.of_queue(q).values()
            if (amount := dict(holder.demand).get(fr))
        ]
        holders.lists[key] = [holder for *_, holder in sorted(sized)]
    return holders.lists[key]
