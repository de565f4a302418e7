"""Plans on the coarse models, which have a violation wherever a built-in property has one."""

from collections.abc import Iterator, Sequence

from schedcheck.coscheduling._model.coarse import CoarseModel, CoarseState, coarse_models
from schedcheck.coscheduling._model.model import Model, Step
from schedcheck.coscheduling._scheduler.state import ABSENT, BOUND, UNSCHEDULABLE
from schedcheck.plugin import BadCycle, BadState, Cycle, Fault, Plan

_SUSPICION = Fault("possible")


def _waiting_for_ever(model: CoarseModel, twins: Sequence[int]) -> BadCycle[CoarseState, Step]:
    """Time passes for ever while one of these pods could be bound."""

    def could_bind(state: CoarseState) -> bool:
        return any(model.setting.could_bind(state.real, pod) for pod in twins)

    def stirs(state: CoarseState) -> bool:
        """In a real loop, no pod only grows older in the pool."""
        lots = [(state.real.places[pod], state.real.ages[pod]) for pod in twins]
        return any(
            not age if place == UNSCHEDULABLE else place not in (ABSENT, BOUND)
            for place, age in lots
        )

    cycle: Cycle[CoarseState, Step] = Cycle(
        could_bind, visits=(stirs,), takes=(lambda step: step.elapsed > 0,)
    )
    return BadCycle(_SUSPICION, cycle)


def coarse_starvation(model: Model, plan: Plan) -> Iterator[Plan]:
    for coarse in coarse_models(model):
        goals = [_waiting_for_ever(coarse, twins) for twins in coarse.twins]
        yield Plan(coarse, goals, lambda state, step: plan.relevant(state.real, step), plan.idle)


def coarse_queue_order(model: Model, plan: Plan) -> Iterator[Plan]:
    """A heap on a total order pops the least, unless two pods change their order while in it."""
    goal: BadState[CoarseState] = BadState(lambda state: [_SUSPICION] * state.jumbled)
    for coarse in coarse_models(model):
        if coarse.ordered:
            yield Plan(
                coarse, [goal], lambda state, step: plan.relevant(state.real, step), plan.idle
            )
