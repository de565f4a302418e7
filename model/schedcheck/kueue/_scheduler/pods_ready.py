"""waitForPodsReady: the timeout of an admitted workload, and its backoff.

Kueue: `reconcileNotReadyTimeout`, and the part of `Reconcile` that ends a backoff.
"""

from collections.abc import Iterator

from schedcheck.kueue._scheduler import queue, workload_controller
from schedcheck.kueue._scheduler.layout import Layout
from schedcheck.kueue._scheduler.state import Holding, Queues, State, Step, Timers
from schedcheck.kueue._scheduler.workload_set import NOBODY, only


def holder_events(
    layout: Layout, holding: Holding, timers: Timers
) -> Iterator[tuple[Step, Holding]]:
    """Slow pods may never be ready. The timer is then what Kueue owes."""
    scenario = layout.scenario
    settings = scenario.wait_for_pods_ready
    for w in timers.unready & holding.admitted:
        name = layout.workloads[w].name
        fair = not scenario.slow_pods
        yield Step(f"pods-ready {name}", fair, verb="pods-ready", workload=w), holding
        if not scenario.slow_pods:
            continue
        event = f"timeout {name}"
        if timers.timeouts.count(w) == settings.backoff_limit_count:
            times = layout.times.of(only(w))
            step = Step(event, True, once=True, verb="deactivate", workload=w, unstamps=times)
            yield step, holding.released(only(w))
        else:
            now = layout.times.of_eviction(only(w) if settings.timestamp == "Eviction" else NOBODY)
            yield (
                Step(event, True, verb="timeout", workload=w, stamps=now),
                holding.evicted(only(w)),
            )


def backoff_events(layout: Layout, state: State) -> Iterator[tuple[Step, State]]:
    for w in state.queues.backing_off:
        step = Step(
            f"backoff-ends {layout.workloads[w].name}", True, verb="backoff-ends", workload=w
        )
        queues = state.queues._replace(backing_off=state.queues.backing_off - only(w))
        yield step, state._replace(queues=queue.push(queues, w))


def backs_off(timers: Timers, step: Step) -> bool:
    """Whether the step's workload has released its quota, and does not queue again yet."""
    stays = step.verb == "evicted" and not step.unstamps
    return stays and step.workload is not None and step.workload in timers.timed_out


def backing_off(before: Queues, after: Queues, w: int) -> Queues:
    """The queues after its eviction, as they are if it is not pushed."""
    return before._replace(requeue_due=after.requeue_due, backing_off=before.backing_off | only(w))


def timers_after(layout: Layout, timers: Timers, step: Step, holding: Holding) -> Timers:
    """After an event of one workload, which leaves these holders."""
    assert step.workload is not None
    w, timeouts = step.workload, timers.timeouts
    unready, timed_out = timers.unready & holding.held, timers.timed_out & holding.held
    if step.verb == "pods-ready":
        unready -= only(w)
    elif step.verb == "timeout":
        timed_out |= only(w)
        if layout.scenario.wait_for_pods_ready.backoff_limit_count is not None:
            timeouts = tuple(sorted((*timeouts, w)))
    elif step.unstamps or workload_controller.ends(step):
        timeouts = tuple(each for each in timeouts if each != w)
    return timers._replace(unready=unready, timed_out=timed_out, timeouts=timeouts)
