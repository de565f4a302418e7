"""Looking for a known finding among only some of a model's runs."""

from collections.abc import Callable
from typing import Any

from attrs import frozen

from schedcheck._findings.examine import Signature
from schedcheck._findings.replay import unmonitored
from schedcheck._search.budget import Budget
from schedcheck._search.goals import Witness, find
from schedcheck._search.graph import explore
from schedcheck.plugin import Model, Moves, Plan, Property
from schedcheck.plugin._property import signature_of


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
        if signature_of(checked, model, witness) == signature:
            return witness
    return None
