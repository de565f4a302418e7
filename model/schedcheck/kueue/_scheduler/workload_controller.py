"""What happens to a workload outside a cycle: Kueue's `WorkloadReconciler`, and its job."""

from collections.abc import Iterator

from schedcheck.kueue._scheduler import queue
from schedcheck.kueue._scheduler.layout import Layout
from schedcheck.kueue._scheduler.state import Holding, Queues, Step
from schedcheck.kueue._scheduler.workload_set import NOBODY, only

# The events that Kueue and its controllers owe: on a fair run, none is put off for ever.
INTERNAL = frozenset({"cycle", "evicted", "requeue", "check-ready"})


def step_of(layout: Layout, verb: str, w: int) -> Step:
    workload, times = layout.workloads[w], layout.times
    stamps = {"submit": only(w), "check-retry": times.of_eviction(only(w))}
    # Kueue evicts a Pod by deleting it, and its Workload goes with it.
    deleted = verb == "evicted" and workload.after_eviction != "requeued"
    if deleted and workload.after_eviction == "replaced":
        stamps[verb] = only(w)
    leaves = verb == "finish" or (deleted and verb not in stamps)
    return Step(
        f"{verb} {workload.name}",
        fair=verb in INTERNAL,
        once=verb == "delete" or ((verb == "submit" or leaves) and not workload.recurring),
        verb=verb,
        workload=w,
        stamps=stamps.get(verb, NOBODY),
        unstamps=times.of(only(w)) if deleted or verb in ("finish", "delete") else NOBODY,
    )


def holder_events(layout: Layout, holding: Holding, w: int) -> Iterator[tuple[str, Holding]]:
    """The events that are enabled for a workload with quota, each with the holders after it."""
    if w in holding.evicting:
        yield "evicted", holding.released(only(w))
    if w in holding.reserved:
        yield "check-ready", _checks_passed(layout, holding, w)
        if layout.scenario.retries:
            yield "check-retry", holding.evicted(only(w))
    elif w not in holding.second_pass:
        yield "finish", holding.released(only(w))
    if layout.scenario.deletion:
        yield "delete", holding.released(only(w))


def _checks_passed(layout: Layout, holding: Holding, w: int) -> Holding:
    """It is admitted, unless its topology waited for the checks. Kueue: `NeedsSecondPass`."""
    holding = holding._replace(reserved=holding.reserved - only(w))
    options = layout.options(w, holding.flavors_of(w, len(layout.asks[w])))
    if any(option.second_pass for option in options):
        return holding._replace(second_pass=holding.second_pass | only(w))
    return holding


def removes(step: Step) -> bool:
    """Whether the step's workload no longer exists after it."""
    return bool(step.unstamps) and not step.stamps


def ends(step: Step) -> bool:
    """Whether the step's workload never comes back."""
    return step.once and step.verb != "submit"


def update_queues(queues: Queues, step: Step, w: int) -> Queues:
    """What the queue manager is told of a workload's event. Kueue: `Create`, `Update`, `Delete`."""
    if step.verb in ("submit", "evicted") and not removes(step):
        return queue.push(queues, w)
    return queue.delete(queues, w) if ends(step) else queues
