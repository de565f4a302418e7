"""Taking a state from one configuration to the next, in which flavors have other numbers."""

from schedcheck.kueue._model.changing.course import NamedFlavors, Stage
from schedcheck.kueue._scheduler.layout import WITHDRAWN, Flavors, Layout
from schedcheck.kueue._scheduler.state import UNKNOWN_MESSAGE, Holding, LastAssignment


def named_flavors(layout: Layout, holding: Holding, w: int) -> NamedFlavors:
    flavors, workload = holding.flavors_of(w, len(layout.asks[w])), layout.workloads[w]
    if flavors == WITHDRAWN and workload.admission:
        return tuple(tuple(sorted(each)) for each in workload.admission.flavors)
    pairs: list[list[tuple[str, str]]] = [[] for _ in workload.pod_sets]
    for ask, option in zip(layout.asks[w], layout.options(w, flavors), strict=True):
        pairs[ask.pod_set] += [(resource, option.flavor) for resource in ask.resources]
    return tuple(tuple(sorted(each)) for each in pairs)


def numbered_flavors(layout: Layout, w: int, named: NamedFlavors) -> Flavors:
    """`WITHDRAWN` unless the workload could be given exactly these flavors."""
    left, chosen = [dict(each) for each in named], []
    for ask in layout.asks[w]:
        held = {left[ask.pod_set].pop(resource, None) for resource in ask.resources}
        chosen += [f for f, option in enumerate(ask.options) if held == {option.flavor}]
    return WITHDRAWN if any(left) or len(chosen) < len(layout.asks[w]) else tuple(chosen)


def carried_scan(last: LastAssignment, stage: Stage, old: Layout, new: Layout) -> LastAssignment:
    """Kueue keeps a place in the list of flavors for each resource, whatever the list now holds."""
    w, message = last.workload, last.message
    places = {
        (ask.pod_set, resource): place
        for ask, place in zip(old.asks[w], last.next_flavors, strict=False)
        for resource in ask.resources
    }
    starts = tuple(places.get((ask.pod_set, ask.resources[0]), 0) for ask in new.asks[w])
    if message and message.stage is None and message != UNKNOWN_MESSAGE:
        message = message._replace(stage=stage)
    return last._replace(next_flavors=starts if any(starts) else (), message=message)
