"""The state in which a search starts: empty, but for the workloads that already hold quota."""

from collections.abc import Sequence
from itertools import groupby

from schedcheck.kueue._api.spec import Admission
from schedcheck.kueue._scheduler.layout import Flavors, Layout
from schedcheck.kueue._scheduler.state import Holding, State
from schedcheck.kueue._scheduler.timestamps import Order, stamped
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, only, set_of
from schedcheck.plugin import InputError


def initial_state(
    layout: Layout,
    timestamp_classes: Sequence[WorkloadSet],
    reservation_classes: Sequence[WorkloadSet],
) -> State:
    admissions = {w: each.admission for w, each in enumerate(layout.workloads) if each.admission}

    def ranks(times: dict[int, int], classes: Sequence[WorkloadSet]) -> Order:
        ranked: Order = ()
        for _, group in groupby(sorted(times, key=times.__getitem__), key=times.__getitem__):
            ranked = stamped(ranked, set_of(group), classes)
        return ranked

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
        reserved_at=ranks(
            {w: each.reserved for w, each in admissions.items()}, reservation_classes
        ),
        flavors=tuple((w, chosen) for w, chosen in flavors if any(chosen)),
    )
    created = ranks({w: each.created for w, each in admissions.items()}, timestamp_classes)
    return State(timestamps=created, holding=holding)


def _flavors(layout: Layout, w: int, admission: Admission) -> Flavors:
    chosen = []
    for ask in layout.asks[w]:
        held = dict(admission.flavors[ask.pod_set])
        named = {held[resource] for resource in ask.resources if resource in held}
        offered = [option.flavor for option in ask.options]
        if len(named) != 1 or not named <= set(offered):
            workload = layout.workloads[w]
            raise InputError(
                f"Workload {workload.name}: status.admission does not give "
                f"{', '.join(ask.resources)} one flavor that ClusterQueue {workload.queue} offers"
            )
        chosen.append(offered.index(named.pop()))
    return tuple(chosen)
