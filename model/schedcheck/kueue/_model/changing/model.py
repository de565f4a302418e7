"""A scenario with edits or faults, as one transition system."""

from functools import cache
from typing import Any

from schedcheck.kueue._api.edits import updated, validate_edits
from schedcheck.kueue._api.spec import Scenario
from schedcheck.kueue._model.changing.controllers import Controllers
from schedcheck.kueue._model.changing.course import Course, Stage
from schedcheck.kueue._model.changing.rollout import Rollout
from schedcheck.kueue._model.changing.stage_model import StageModel
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.reductions import Reduction
from schedcheck.kueue._model.timed import uses_time
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.kueue._scheduler.workload_set import NOBODY, set_of
from schedcheck.plugin import InputError, Memo


class ChangingModel(KueueModel):
    """It has no `layout` or `decisions`, which differ from state to state. `at` gives those."""

    def __init__(
        self,
        scenario: Scenario,
        policy: Policy,
        reductions: Reduction = Reduction.ALL,
        memo: Memo | None = cache,
    ) -> None:
        self.scenario, self.policy, self.rollout = scenario, policy, Rollout(scenario)
        self.reductions, self._memo = _sound(reductions, scenario), memo
        self._stages: dict[Stage, StageModel] = {}
        held = set_of(w for w, each in enumerate(scenario.workloads) if each.admission)
        first = self.of(Stage(shut_out=self.rollout.barred(Stage()) - held))
        controllers = Controllers(first, first.initial._replace(course=Course(first.stage)))
        controllers.stop_holders()
        self.initial = controllers.settled()

    def __getattr__(self, name: str) -> Any:
        if name in ("layout", "decisions"):
            raise InputError(
                "a property that makes its own Plan from one configuration cannot be checked "
                "with --then or --faults; state it with invariant, every_step or eventually"
            )
        raise AttributeError(name)

    def of(self, stage: Stage) -> StageModel:
        if (model := self._stages.get(stage)) is None:
            model = self._stages[stage] = StageModel(
                self.rollout, stage, self.of, self.policy, self.reductions, self._memo
            )
        return model

    def at(self, state: State) -> StageModel:
        return self.of((state.course or self.initial.course).stage)

    def moves(self, state: State) -> list[tuple[Step, State]]:
        return self.of(state.course.stage).moves(state)

    def changes(self, before: State, move: Step, after: State) -> dict[str, str]:
        return self.at(before).changes(before, move, after)

    def covering(self, state: State) -> State | None:
        """A state can also do all that it could with fewer faults left."""
        if Reduction.COVERING not in self.reductions or not (state.gone or state.course.faults):
            return None
        return state._replace(gone=NOBODY, course=state.course._replace(faults=0))

    def packed(self) -> None:
        return None


def _sound(reductions: Reduction, scenario: Scenario) -> Reduction:
    """Those that hold under every configuration, and keep the same orders in each."""
    kinds = {each.kind for each in scenario.then}
    if kinds:
        reductions &= ~Reduction.ORDERS
    if "Workload" in kinds:
        reductions &= ~(Reduction.PRIORITIES | Reduction.SYMMETRY)
    return reductions & ~Reduction.SYMMETRY if "LocalQueue" in kinds else reductions


def require_modelled(scenario: Scenario, policy: Policy) -> None:
    """Raises `InputError` for edits or faults that are invalid, or not modelled for the release."""
    validate_edits(scenario)
    for each in (scenario, updated(scenario, scenario.then)):
        if use := uses_time(each, policy):
            upset = "changes of configuration" if scenario.then else "failed writes or restarts"
            raise InputError(f"{use} is not modelled together with {upset}")
        if use := policy._mechanics.unmodelled(policy._gated(each)):
            raise InputError(f"{use} is not modelled for Kueue {policy.release}")
