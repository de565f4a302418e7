"""Which orders of events someone with kubectl can bring about."""

from typing import Any

from schedcheck._counterexample import Counterexample, confirmed
from schedcheck._narrowed import Moves, witness_among
from schedcheck._scheduler import Property
from schedcheck.search._budget import Budget

STATES = 20_000
# What Kueue does by itself. A cycle starts at once; the other two take about a second.
OWN = ("cycle", "evicted", "requeue")


def due(moves: Moves, state: Any) -> Moves:
    """The moves that Kueue takes next if it is left alone."""
    own = [(step, after) for step, after in moves if step.verb in OWN and after != state]
    return [pair for pair in own if pair[0].verb == "cycle"] or own


def unhurried(found: Counterexample, checked: Property) -> Counterexample | None:
    """A run with the same finding in which every command waits until Kueue is at rest."""
    model = found._model
    plan = checked.plan(model)

    def moves(state: Any) -> Moves:
        enabled = plan.system.moves(state)
        return due(enabled, state) or enabled

    signature = found.kind, found.cause
    witness = witness_among(moves, model, checked, plan, signature, Budget(STATES))
    return confirmed(model, checked, witness) if witness else None
