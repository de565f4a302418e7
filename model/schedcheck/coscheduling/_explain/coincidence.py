"""Where a trace relies on the order of things that happen at one instant, or on rounding."""

from collections import Counter
from collections.abc import Iterable

from schedcheck.coscheduling._api.spec import Timers, milliseconds
from schedcheck.coscheduling._model.model import Model, Step
from schedcheck.coscheduling._scheduler.cycle import BACKOFF_ENDS, FLUSH_DUE, due, next_pod
from schedcheck.coscheduling._scheduler.policy import OUTSIDE_EVENTS
from schedcheck.coscheduling._scheduler.state import BACKOFF, State
from schedcheck.plugin import Trace, Unmodelled


def _timer(model: Model, timer: int) -> str:
    named = {BACKOFF_ENDS: "the end of a backoff", FLUSH_DUE: "the flush"}
    return named.get(timer) or f"the timeout of {model.scenario.groups[timer].name}"


def _diverges(model: Model, states: Iterable[State]) -> bool:
    """Whether this instant can end with pods in different places, or a different pod popped."""
    frontier = list(dict.fromkeys(states))
    seen, endings, popped = set(frontier), set[tuple[int, ...]](), set[int]()
    for state in frontier:
        try:
            after = [each for step, each in model.moves(state) if step.fair and not step.elapsed]
        except Unmodelled:
            after = []
        if not after:
            endings.add(state.places)
        if model.setting.attempt and (pod := next_pod(model.setting, state)) is not None:
            popped.add(pod)
        frontier += [each for each in dict.fromkeys(after) if each not in seen]
        seen.update(after)
    return len(endings) > 1 or len(popped) > 1


def coincidence(model: Model, before: State, step: Step, after: State) -> list[str]:
    """The things that fall at one instant in this step, if their order changes what follows."""
    setting = model.setting
    timers = [_timer(model, timer) for timer in due(setting, before)]
    busy = not setting.attempt and next_pod(setting, before) is not None
    if step.event in OUTSIDE_EVENTS:
        return ["the event", "an attempt"] if busy else []
    if step.timer:
        things = timers + ["an attempt"] * busy
        return things if len(things) > 1 and _diverges(model, [before]) else []
    if step.tried is None:
        return []
    things = []
    for fact in model.facts(before, step, after):
        match fact:
            case "race", racing:
                things += [_timer(model, timer) for timer in racing]
            case "expiring", group:
                name = model.scenario.groups[group].name
                things.append(f"the expiry of a cache entry for {name}")
    if not things:
        return []
    outcomes = [state for each, state in model.moves(before) if each == step]
    attempt = "the end of the attempt" if setting.attempt else "the attempt"
    return [*dict.fromkeys(things), attempt] if _diverges(model, outcomes) else []


def misordered_backoff(model: Model, trace: Trace[State, Step]) -> int | None:
    """The first step that takes a pod from backoffQ although another's backoff ends sooner."""
    timers = model.scenario.timers
    tries: Counter[int | None] = Counter()
    for number, (before, step, _) in enumerate(trace.steps(), start=1):
        if step.tried is not None and not before.active_q:
            left = {
                pod: _backoff(timers, tries[pod]) - before.ages[pod]
                for pod, place in enumerate(before.places)
                if place == BACKOFF
            }
            if left[step.tried] > min(left.values()):
                return number
        tries[step.tried] += 1
    return None


def _backoff(timers: Timers, failures: int) -> int:
    return milliseconds(min(timers.initial_backoff << failures >> 1, timers.max_backoff))


def stretched_backoff(model: Model, trace: Trace[State, Step]) -> int | None:
    """The first step before the loop in which a pod would have left backoffQ between two ticks."""
    timers = model.scenario.timers
    failures: Counter[int | None] = Counter()
    for number, (before, step, after) in enumerate(trace.steps()[: trace.loop_start], start=1):
        failures[step.tried] += 1
        for pod, place in enumerate(before.places):
            waited = step.tried is None and step.elapsed and place == BACKOFF
            if waited and _backoff(timers, failures[pod]) < after.ages[pod]:
                return number
    return None
