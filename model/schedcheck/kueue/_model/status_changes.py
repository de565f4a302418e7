"""How a step changes the workloads' statuses, as policies and recordings are told of it."""

from typing import Any

from attrs import evolve

from schedcheck.kueue._scheduler.layout import Layout
from schedcheck.kueue._scheduler.state import Holding, Queues, State, Step
from schedcheck.kueue._scheduler.views import Change


def changes_between(
    layout: Layout, queues: Queues, holding: Holding, step: Step, *parts_after: Any
) -> dict[int, Change]:
    """By workload. It takes only these parts of the two states, so that answers are shared."""
    before, after = State(queues, holding), State(*parts_after)
    workloads = layout.workloads
    ending = "finished" if step.verb == "finish" else "deleted"
    changes = {
        w: Change(workloads[w].name, old, new or ending)
        for w in before.moved_in(after)
        if (old := before.status(w)) != (new := after.status(w))
    }
    for w, reason, by in step.preemptions:
        lost = layout.flavor_names(w, before.holding.flavors_of(w, len(layout.asks[w])))
        changes[w] = evolve(changes[w], by=workloads[by].name, reason=reason, flavors=lost)
    return changes


def new_status(layout: Layout, w: int, change: Change, holding: Holding) -> str:
    """With the reason for an eviction, or else the flavors that the workload now holds."""
    status = change.after
    if status == "evicting":
        status += f" {change.reason} {change.by}" if change.by else " AdmissionCheck"
    elif w in holding.held:
        status += f" {layout.describe(w, holding.flavors_of(w, len(layout.asks[w])))}"
    return status
