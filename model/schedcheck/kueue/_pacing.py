"""Which orders of events someone with kubectl can bring about."""

from typing import Any

from attrs import frozen

from schedcheck._counterexample import Counterexample, confirmed
from schedcheck._replay import unmonitored
from schedcheck._scheduler import Property
from schedcheck.kueue._state import Step
from schedcheck.search._budget import Budget
from schedcheck.search._goals import find
from schedcheck.search._graph import explore
from schedcheck.search._system import System

STATES = 20_000
# What Kueue does by itself. A cycle starts at once; the other two take about a second.
OWN = ("cycle", "evicted", "requeue")


def due(moves: list[tuple[Step, Any]], state: Any) -> list[tuple[Step, Any]]:
    """The moves that Kueue takes next if it is left alone."""
    own = [(step, after) for step, after in moves if step.verb in OWN and after != state]
    return [pair for pair in own if pair[0].verb == "cycle"] or own


@frozen
class _Unhurried:
    """Every command waits until Kueue has nothing left to do."""

    system: System[Any, Step]

    @property
    def initial(self) -> Any:
        return self.system.initial

    def moves(self, state: Any) -> list[tuple[Step, Any]]:
        moves = self.system.moves(state)
        return due(moves, state) or moves

    def covering(self, state: Any) -> None:
        return None


def unhurried(found: Counterexample, checked: Property) -> Counterexample | None:
    """A run with the same finding in which no command has to beat Kueue, if there is one."""
    model = found._model
    plan = checked.plan(model)
    graph = explore(_Unhurried(plan.system), Budget(STATES))
    # Fairness is still judged by all that the whole system enables.
    graph.system, graph.gap = plan.system, "only unhurried runs were followed"
    for each in find(graph, plan.goals):
        witness = unmonitored(plan, each)
        if (witness.fault.kind, checked.cause(model, witness)) == (found.kind, found.cause):
            return confirmed(model, checked, witness)
    return None
