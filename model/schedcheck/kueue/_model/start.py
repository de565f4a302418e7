"""The state in which a search starts: empty, but for the workloads that exist already."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from schedcheck.kueue._api.spec import WHILE_BORROWING, Admission
from schedcheck.kueue._scheduler.layout import WITHDRAWN, Flavors, Layout
from schedcheck.kueue._scheduler.state import Holding, Queues, State
from schedcheck.kueue._scheduler.timestamps import Order
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, only, set_of


def initial_state(
    layout: Layout,
    gates: frozenset[str],
    timestamp_classes: Sequence[WorkloadSet],
    reservation_classes: Sequence[WorkloadSet],
    ordered: Callable[[Mapping[int, Any], Sequence[WorkloadSet]], Order],
) -> State:
    admissions = {w: each.admission for w, each in enumerate(layout.workloads) if each.admission}

    evicting = reserved = NOBODY
    for w, admission in admissions.items():
        stop_policy = layout.settings(w).stop_policy
        waits = admission.status == "reserved"
        # Stopping a queue cancels its reservations; draining it evicts the rest as well.
        stopped = stop_policy == "HoldAndDrain" or (waits and stop_policy == "Hold")
        if admission.status == "evicting" or stopped:
            evicting |= only(w)
        elif waits:
            reserved |= only(w)
    flavors = ((w, _flavors(layout, w, admission)) for w, admission in admissions.items())
    holding = Holding(
        held=set_of(admissions),
        evicting=evicting,
        reserved=reserved,
        reserved_at=ordered(
            {w: each.reserved for w, each in admissions.items()}, reservation_classes
        ),
        flavors=tuple((w, chosen) for w, chosen in flavors if any(chosen)),
    )
    # As after a restart of Kueue, which forgets who was inadmissible.
    queued = set_of(w for w, each in enumerate(layout.workloads) if each.created is not None)
    timestamps = ordered(_times(layout, gates), timestamp_classes)
    return State(Queues(queued=queued), holding, timestamps)


def _times(layout: Layout, gates: frozenset[str]) -> dict[int, tuple[int, bool]]:
    """The times of creation and of eviction, numbered as `Times` does."""
    times = {}
    for w, each in enumerate(layout.workloads):
        if (created := each.admission.created if each.admission else each.created) is not None:
            times[w] = created, False
        if (eviction := each.eviction) and (
            eviction.reason != WHILE_BORROWING or "PrioritySortingWithinCohort" not in gates
        ):
            times[w + layout.times.workloads] = eviction.moment
    return times


def _flavors(layout: Layout, w: int, admission: Admission) -> Flavors:
    asked = {(ask.pod_set, resource) for ask in layout.asks[w] for resource in ask.resources}
    if any((p, r) not in asked for p, pairs in enumerate(admission.flavors) for r, _ in pairs):
        return WITHDRAWN
    chosen = []
    for ask in layout.asks[w]:
        held = dict(admission.flavors[ask.pod_set])
        named = {held[resource] for resource in ask.resources if resource in held}
        offered = [option.flavor for option in ask.options]
        if len(named) != 1 or not named <= set(offered):
            return WITHDRAWN
        chosen.append(offered.index(named.pop()))
    return tuple(chosen)
