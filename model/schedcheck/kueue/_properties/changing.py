"""A property over a configuration that changes: each state is judged under the one in force."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from attrs import evolve

from schedcheck.kueue._model.changing.course import Stage
from schedcheck.kueue._model.changing.model import ChangingModel
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.plugin import (
    BadCycle,
    BadState,
    BadStep,
    Fault,
    Goal,
    Monitored,
    Plan,
    Property,
    Witness,
)

Planner = Callable[[KueueModel], Plan]


def through_changes(checked: Property) -> Property:
    """The same property, made to follow edits. Its own functions see one configuration each."""
    return evolve(
        checked,
        plan=partial(staged_plan, checked.plan),
        cause=partial(_at_the_end, checked.cause),
        traits=partial(_at_the_end, checked.traits),
    )


def _at_the_end(function: Any, model: KueueModel, witness: Witness[State, Step]) -> Any:
    return function(model.at(witness.trace.states[-1]), witness)


def staged_plan(planner: Planner, model: KueueModel) -> Plan:
    return _Staged(planner, model).plan() if isinstance(model, ChangingModel) else planner(model)


class _Staged:
    """A `node` is a state of the plan's system, which may have a memory beside the model's."""

    def __init__(self, planner: Planner, model: ChangingModel) -> None:
        self._model = model
        self._of = cache(lambda stage: planner(model.of(stage)))
        self._first = self._of(model.initial.course.stage)
        self._monitored = isinstance(self._first.system, Monitored)

    def _stage(self, node: Any) -> Stage:
        stage: Stage = (node[0] if self._monitored else node).course.stage
        return stage

    def _at(self, node: Any) -> Plan:
        return self._of(self._stage(node))

    def plan(self) -> Plan:
        def observe(memory: Any, before: State, step: Step, after: State) -> Any:
            monitor: Any = self._of(before.course.stage).system
            return monitor.observe(memory, before, step, after)

        system: Any = self._model
        if isinstance(first := self._first.system, Monitored):
            system = Monitored(self._model, first.memory, observe)
        stages = self._model.rollout.widest_stages()
        own = [goal for stage in stages for goal in self._of(stage).goals]
        rests = sorted({each.at_rest for each in own if isinstance(each, BadState)})
        goals: list[Goal[Any, Step]] = [
            *(BadState(partial(self._state_faults, each), each) for each in rests),
            *[BadStep(self._step_faults)] * any(isinstance(each, BadStep) for each in own),
            *self._cycles(),
        ]
        return Plan(
            system, goals, lambda node, step: self._at(node).relevant(node, step), self._first.idle
        )

    def _state_faults(self, at_rest: bool, node: Any) -> Iterator[Fault]:
        for goal in self._at(node).goals:
            if isinstance(goal, BadState) and goal.at_rest == at_rest:
                yield from goal.faults(node)

    def _step_faults(self, before: Any, step: Step, after: Any) -> Iterator[Fault]:
        for goal in self._at(before).goals:
            if isinstance(goal, BadStep):
                yield from goal.faults(before, step, after)

    def _cycles(self) -> Iterator[Goal[Any, Step]]:
        """No cycle holds an edit, so each set of edits has its own goals."""

        @cache
        def cycles_at(stage: Stage) -> dict[Fault, Any]:
            goals = self._of(stage).goals
            return {each.fault: each.cycle for each in goals if isinstance(each, BadCycle)}

        def within(made: frozenset[int], fault: Fault, node: Any) -> bool:
            stage = self._stage(node)
            cycle = stage.made == made and cycles_at(stage).get(fault)
            return bool(cycle and cycle.within(node))

        def visits(fault: Fault, n: int, node: Any) -> bool:
            cycle = cycles_at(self._stage(node)).get(fault)
            return bool(cycle and cycle.visits[n](node))

        for stage in self._model.rollout.widest_stages():
            for goal in (each for each in self._of(stage).goals if isinstance(each, BadCycle)):
                cycle = evolve(
                    goal.cycle,
                    within=partial(within, stage.made, goal.fault),
                    visits=tuple(
                        partial(visits, goal.fault, n) for n in range(len(goal.cycle.visits))
                    ),
                )
                yield evolve(goal, cycle=cycle)
