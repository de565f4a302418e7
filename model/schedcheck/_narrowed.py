"""Looking for a known finding among only some of a model's runs."""

from collections.abc import Callable
from typing import Any

from attrs import frozen

from schedcheck._examine import Signature
from schedcheck._replay import unmonitored
from schedcheck._scheduler import Model, Plan, Property
from schedcheck.search._budget import Budget
from schedcheck.search._goals import Witness, find
from schedcheck.search._graph import explore

Moves = list[tuple[Any, Any]]


@frozen
class _Narrowed:
    initial: Any
    moves: Callable[[Any], Moves]

    def covering(self, state: Any) -> None:
        return None


def witness_among(
    moves: Callable[[Any], Moves],
    model: Model,
    checked: Property,
    plan: Plan,
    signature: Signature,
    budget: Budget,
) -> Witness[Any, Any] | None:
    """`moves` gives some of the moves of `plan.system`."""
    graph = explore(_Narrowed(plan.system.initial, moves), budget)
    # Fairness is still judged by all that the whole system enables.
    graph.system, graph.gap = plan.system, "only some runs were followed"
    for each in find(graph, plan.goals, budget):
        witness = unmonitored(plan, each)
        if (witness.fault.kind, checked.cause(model, witness)) == signature:
            return witness
    return None
