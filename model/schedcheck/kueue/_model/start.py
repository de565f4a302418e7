"""The state in which a search starts: empty, but for the workloads that already hold quota."""

from collections.abc import Sequence
from itertools import groupby

from schedcheck.kueue._api.spec import Admission
from schedcheck.kueue._scheduler.layout import Flavors, Layout
from schedcheck.kueue._scheduler.state import Holding, Ranks, State, ranked_last
from schedcheck.plugin import InputError


def initial_state(
    layout: Layout, age_classes: Sequence[int], reservation_classes: Sequence[int]
) -> State:
    admissions = {w: each.admission for w, each in enumerate(layout.workloads) if each.admission}

    def ranks(times: dict[int, int], classes: Sequence[int]) -> Ranks:
        ranked: Ranks = ()
        for _, group in groupby(sorted(times, key=times.__getitem__), key=times.__getitem__):
            ranked = ranked_last(ranked, sum(1 << w for w in group), classes)
        return ranked

    evicting = reserved = 0
    for w, admission in admissions.items():
        stop_policy = layout.queues[layout.queue_of[w]].stop_policy
        waits = admission.status == "reserved"
        # Stopping a queue cancels its reservations; draining it evicts the rest as well.
        stopped = stop_policy == "HoldAndDrain" or (waits and stop_policy == "Hold")
        if admission.status == "evicting" or stopped:
            evicting |= 1 << w
        elif waits:
            reserved |= 1 << w
    flavors = ((w, _flavors(layout, w, admission)) for w, admission in admissions.items())
    holding = Holding(
        held=sum(1 << w for w in admissions),
        evicting=evicting,
        reserved=reserved,
        since=ranks({w: each.reserved for w, each in admissions.items()}, reservation_classes),
        flavors=tuple((w, chosen) for w, chosen in flavors if any(chosen)),
    )
    ages = ranks({w: each.created for w, each in admissions.items()}, age_classes)
    return State(ages=ages, holding=holding)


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
