"""The forms in which users state properties of their own."""

from collections.abc import Callable
from typing import Any, TypeVar

from schedcheck.kueue._explain.kinds import BROKEN_STEP
from schedcheck.kueue._model.keys import visible
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.kueue._properties.changing import staged_plan
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.kueue._scheduler.views import Snapshot, StepInfo, WorkloadInfo
from schedcheck.kueue._scheduler.workload_set import set_of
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

T = TypeVar("T")


def _own(name: str, holds: Any, claim: str, plan: Callable[[KueueModel, Any], Plan]) -> Property:
    def staged(model: KueueModel, test: Any) -> Plan:
        return staged_plan(lambda each: plan(each, test), model)

    return own_property(
        name, holds, claim, staged, system="kueue", title="Kueue", built_in=PROPERTIES
    )


def invariant(name: str, holds: Callable[[Snapshot], bool], *, claim: str = "") -> Property:
    """The property that `holds` is true of the cluster in every reachable state.

    `claim` says so in one sentence, for reports. It defaults to the function's docstring.
    """

    def plan(model: KueueModel, test: Callable[[Snapshot], bool]) -> Plan:
        passes = _decided(model, test)
        goal: Goal[State, Step] = BadState(lambda s: () if passes(s) else (Fault("broken"),))
        return Plan(model, [goal], lambda state, step: True, "nothing ever happens")

    return _own(name, holds, claim, plan)


def every_step(name: str, holds: Callable[[StepInfo], bool], *, claim: str = "") -> Property:
    """The property that `holds` is true of every step that can be taken."""

    def plan(model: KueueModel, test: Callable[[StepInfo], bool]) -> Plan:
        def judged(before: State, step: Step, after: State) -> bool:
            changes = tuple(model.status_changes(before, step, after).values())
            old, new = (model.at(each).decisions.snapshot(each) for each in (before, after))
            return test(StepInfo(step.event, old, new, changes))

        passes = model.decisions.memo(judged)

        def faults(before: State, step: Step, after: State) -> list[Fault]:
            return [] if passes(visible(before), step, visible(after)) else [Fault(BROKEN_STEP)]

        return Plan(model, [BadStep(faults)], lambda state, step: True, "nothing ever happens")

    return _own(name, holds, claim, plan)


def eventually(name: str, holds: Callable[[WorkloadInfo], bool], *, claim: str = "") -> Property:
    """The property that `holds` never stays false of a workload for ever, on a fair run.

    A run that comes to rest counts. A workload that finishes or is deleted is let off.
    """

    def plan(model: KueueModel, test: Callable[[WorkloadInfo], bool]) -> Plan:
        names = [workload.name for workload in model.scenario.workloads]
        waiting = _decided(
            model, lambda cluster: set_of(w._index for w in cluster.workloads if not test(w))
        )

        def at_rest(state: State) -> list[Fault]:
            return [Fault("at rest", (names[w],)) for w in waiting(state)]

        def for_ever(w: int) -> Goal[State, Step]:
            cycle: Cycle[State, Step] = Cycle(lambda state: w in waiting(state))
            return BadCycle(Fault("for ever", (names[w],)), cycle)

        goals = [BadState(at_rest, at_rest=True), *map(for_ever, range(len(names)))]
        return Plan(
            model, goals, lambda state, _: bool(waiting(state)), "no workload ever waits for it"
        )

    return _own(name, holds, claim, plan)


def _decided(model: KueueModel, question: Callable[[Snapshot], T]) -> Callable[[State], T]:
    """A user's function may read numbers, so it runs as one of the model's decisions."""
    answer: Callable[[State], T] = model.decisions.memo(
        lambda s: question(model.decisions.snapshot(s))
    )
    return lambda state: answer(visible(state))
