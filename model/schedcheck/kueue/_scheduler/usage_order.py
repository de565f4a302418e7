"""Admission fair sharing: what the order of LocalQueues by usage does to queues and victims."""

from collections.abc import Callable, Iterator, Sequence
from functools import cmp_to_key
from itertools import combinations
from math import inf
from typing import TYPE_CHECKING

from schedcheck.kueue._scheduler.layout import Layout
from schedcheck.kueue._scheduler.state import UsageOrder
from schedcheck.kueue._scheduler.views import WorkloadInfo
from schedcheck.kueue._scheduler.workload_set import WorkloadSet, only, union
from schedcheck.plugin import Unmodelled

if TYPE_CHECKING:
    from schedcheck.kueue._scheduler.attempt import Attempt, Holder
    from schedcheck.kueue._scheduler.cluster import Cluster
    from schedcheck.kueue._scheduler.policy import Mechanics

# Candidates that no order fits are tried in every order that a sort may leave, up to so many.
MOST_UNORDERED = 7


def rank(layout: Layout, mechanics: "Mechanics", levels: Sequence[int], local: int) -> float:
    """Stands for a LocalQueue's usage over its weight. Kueue: `CalculateUsage`."""
    if layout.local_queues[local].weight:
        return levels[local]
    return -inf if mechanics.idle_zero_weight_first and not levels[local] else inf


def least_used(
    cluster: "Cluster", order: UsageOrder | None, q: int, heap: WorkloadSet
) -> list[WorkloadSet]:
    """The workloads of a queue among which its head is chosen. Kueue: `queueOrderingFunc`.

    While the heap is not sorted again, any LocalQueue that can move may still be at its top.
    """
    layout, mechanics = cluster.layout, cluster.mechanics
    if q not in layout.local_queues_of or order is None:
        return [heap]
    members = layout.in_local_queue
    ranks = {
        local: rank(layout, mechanics, order.levels, local)
        for local in layout.local_queues_of[q]
        if members[local] & heap
    }
    lowest = min(ranks.values())
    choices = [heap & union(members[local] for local in ranks if ranks[local] == lowest)]
    if not order.unsorted.isdisjoint(layout.local_queues_of[q]):
        for local, place in ranks.items():
            mine = heap & members[local]
            # No comparison with a LocalQueue that is always last ever changes.
            moves = place < inf or mechanics.idle_zero_weight_first
            choices += [mine] * moves
            choices += map(only, mine & order.misplaced) if moves or place == lowest else ()
    return choices


def victims_in_order(
    attempt: "Attempt",
    holders: list["Holder"],
    otherwise: Callable[[WorkloadInfo, WorkloadInfo], bool],
) -> list["Holder"]:
    """Within a ClusterQueue, higher usage comes before priority. Kueue: `CandidatesOrdering`.

    Between ClusterQueues it does not, so three candidates may each come before the next.
    """
    layout, mechanics = attempt.layout, attempt.policy._mechanics
    order = attempt.info.snapshot._state.usage_order

    def less(a: "Holder", b: "Holder") -> bool:
        same_stage = (a.info.status == "evicting") == (b.info.status == "evicting")
        if order and a.queue == b.queue and a.queue in layout.local_queues_of and same_stage:
            pair = [layout.local_queue_of[each.workload] for each in (a, b)]
            mine, theirs = (rank(layout, mechanics, order.levels, each) for each in pair)
            # Kueue tells the two LocalQueues apart by name, whatever their namespaces.
            if mine != theirs and len({layout.local_queues[each]._key[1] for each in pair}) > 1:
                return mine > theirs
        if otherwise(a.info, b.info):
            return True
        return not otherwise(b.info, a.info) and a.info.name < b.info.name

    def compare(a: "Holder", b: "Holder") -> int:
        return -1 if less(a, b) else 1

    line = sorted(holders, key=cmp_to_key(compare))
    if all(less(a, b) for a, b in combinations(line, 2)):
        return line
    if len(line) > MOST_UNORDERED:
        raise Unmodelled(f"over {MOST_UNORDERED} candidates for preemption have no one order")

    def chains(chain: list["Holder"], left: list["Holder"]) -> Iterator[list["Holder"]]:
        if not left:
            yield chain
        for each in left:
            if not chain or less(chain[-1], each):
                yield from chains([*chain, each], [other for other in left if other is not each])

    return attempt.ties.pick(list(chains([], line)))
