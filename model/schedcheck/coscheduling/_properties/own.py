"""The forms in which users state properties of their own."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from schedcheck.coscheduling._explain.causes import BROKEN, BROKEN_STEP
from schedcheck.coscheduling._model.model import Model, Step
from schedcheck.coscheduling._properties.built_in import PROPERTIES, passes_time, racing, repeats
from schedcheck.coscheduling._properties.views import PodInfo, Snapshot, StepInfo
from schedcheck.coscheduling._scheduler.state import State
from schedcheck.plugin import (
    BadCycle,
    BadState,
    BadStep,
    Cycle,
    Fault,
    Goal,
    Plan,
    Property,
    own_property,
)

_own = partial(own_property, system="coscheduling", title="coscheduling", built_in=PROPERTIES)


def invariant(name: str, holds: Callable[[Snapshot], bool], *, claim: str = "") -> Property:
    """The property that `holds` is true of the cluster in every reachable state.

    `claim` says so in one sentence, for reports. It defaults to the function's docstring.
    """

    def plan(model: Model, test: Callable[[Snapshot], bool]) -> Plan:
        def faults(state: State) -> list[Fault]:
            return [] if test(Snapshot(model.setting, state)) else [Fault(BROKEN)]

        return Plan(model, [BadState(faults)], lambda state, step: True, "nothing ever happens")

    return _own(name, holds, claim, plan)


def every_step(name: str, holds: Callable[[StepInfo], bool], *, claim: str = "") -> Property:
    """The property that `holds` is true of every step that can be taken."""

    def plan(model: Model, test: Callable[[StepInfo], bool]) -> Plan:
        def faults(old: State, step: Step, new: State) -> list[Fault]:
            before, after = Snapshot(model.setting, old), Snapshot(model.setting, new)
            popped = (
                () if step.tried is None else (p for p in before.pods if p._number == step.tried)
            )
            info = StepInfo(
                step.event, before, after, next(iter(popped), None), step.elapsed / 1000
            )
            return [] if test(info) else [Fault(BROKEN_STEP)]

        return Plan(model, [BadStep(faults)], lambda state, step: True, "nothing ever happens")

    return _own(name, holds, claim, plan)


def eventually(name: str, holds: Callable[[PodInfo], bool], *, claim: str = "") -> Property:
    """The property that `holds` never stays false of a pod for ever, while time passes."""

    def plan(model: Model, test: Callable[[PodInfo], bool]) -> Plan:
        @cache
        def waiting(state: State) -> tuple[str, ...]:
            return tuple(pod.name for pod in Snapshot(model.setting, state).pods if not test(pod))

        def at_rest(state: State) -> list[Fault]:
            return [Fault("at rest", (pod,)) for pod in waiting(state)]

        def for_ever(pod: str) -> Iterator[Goal[State, Step]]:
            def waits(state: State) -> bool:
                return pod in waiting(state)

            cycle: Cycle[State, Step] = Cycle(waits, along=repeats, takes=(passes_time,))
            yield BadCycle(Fault("for ever", (pod,)), cycle)
            yield from racing(model, pod, waits)

        loops = [goal for pod in model.scenario.pods for goal in for_ever(pod.name)]
        goals = [BadState(at_rest, at_rest=True), *loops]
        return Plan(model, goals, lambda state, _: bool(waiting(state)), "no pod ever waits for it")

    return _own(name, holds, claim, plan)
