"""What a search may leave out without changing a verdict."""

from collections.abc import Iterable, Sequence
from enum import Flag, auto
from itertools import combinations

from schedcheck.kueue._scheduler.layout import Layout
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, only, set_of, union


class Reduction(Flag):
    """Each is sound only for standard pieces and the built-in properties."""

    NONE = 0
    # Forget the order of reservations that no preemptor compares, and between cohort trees.
    ORDERS = auto()
    # Forget the order of workloads that priority tells apart first. Reads the priorities.
    PRIORITIES = auto()
    # Submit identical workloads in one order only. Reads requests and priorities.
    SYMMETRY = auto()
    # Stop at a state that differs from a known one only in that some workloads are gone.
    COVERING = auto()
    # Like PRIORITIES, for the timestamps only and for free priorities, which it just compares.
    FREE_PRIORITIES = auto()
    ALL = ORDERS | PRIORITIES | SYMMETRY | COVERING


def timestamp_classes(
    layout: Layout, reductions: Reduction, gates: frozenset[str]
) -> list[WorkloadSet]:
    """The sets of workloads within which a decision may compare creation times."""
    classes = [layout.everyone]
    if Reduction.ORDERS in reductions:
        classes = list(layout.in_tree.values())
    if Reduction.PRIORITIES in reductions and "PrioritySortingWithinCohort" in gates:
        classes = _by_priority(layout, classes)
    return [layout.times.of(workloads) for workloads in classes if len(workloads) > 1]


def split_by_free_priority(layout: Layout, classes: Sequence[WorkloadSet]) -> list[WorkloadSet]:
    """Timestamp classes, split by priorities that can only be compared.

    A workload alone in its class keeps its place, so that more priorities share a state.
    """
    workloads = layout.workloads

    def equals(w: int, among: WorkloadSet) -> WorkloadSet:
        return set_of(v for v in among if workloads[v].priority == workloads[w].priority)

    groups = (each & layout.everyone for each in classes)
    return [*dict.fromkeys(layout.times.of(equals(w, each)) for each in groups for w in each)]


def reservation_classes(layout: Layout, reductions: Reduction) -> list[WorkloadSet]:
    """The sets of workloads within which a decision may compare reservation times."""
    classes = [layout.everyone]
    if Reduction.ORDERS in reductions:
        classes = []
        for q, queue in enumerate(layout.queues):
            if not (own := layout.in_queue[q]):
                continue
            if queue.within_cluster_queue != "Never":
                classes = _joined(classes, own)
            if queue.reclaim_within_cohort != "Never":
                classes = _joined(classes, layout.in_tree[layout.root[q]] - own)
    if Reduction.PRIORITIES in reductions:
        classes = _by_priority(layout, classes)
    return [workloads for workloads in classes if len(workloads) > 1]


def _joined(classes: list[WorkloadSet], workloads: WorkloadSet) -> list[WorkloadSet]:
    touched = union(each for each in classes if each & workloads)
    return [*(each for each in classes if not each & workloads), workloads | touched]


def _by_priority(layout: Layout, classes: Iterable[WorkloadSet]) -> list[WorkloadSet]:
    parts: dict[tuple[WorkloadSet, int], WorkloadSet] = {}
    for workloads in classes:
        for w in workloads:
            key = workloads, layout.workloads[w].priority
            parts[key] = parts.get(key, NOBODY) | only(w)
    return list(parts.values())


def earlier_twins(
    layout: Layout, reductions: Reduction, gates: frozenset[str]
) -> list[WorkloadSet]:
    """For each workload, the identical ones that may as well be submitted before it."""
    workloads = layout.workloads
    earlier = [NOBODY] * len(workloads)
    # Without this gate two twins can share a timestamp, and then their UIDs tell them apart.
    if Reduction.SYMMETRY not in reductions or "PrioritySortingWithinCohort" not in gates:
        return earlier
    fresh = [(w, each) for w, each in enumerate(workloads) if not (each.recurring or each.exists)]
    for (v, a), (w, b) in combinations(fresh, 2):
        if (a.queue, a.priority, a.pod_sets) != (b.queue, b.priority, b.pod_sets):
            continue
        if (a.after_eviction, a.local_queue) != (b.after_eviction, b.local_queue):
            continue
        low, high = sorted((a.name, b.name))
        # Ties with another queue's workload go by UID, so it must sort on one side of both.
        if not any(
            low < other.name < high and other.queue != a.queue and other.priority == a.priority
            for other in workloads
        ):
            earlier[w] |= only(v)
    return earlier
