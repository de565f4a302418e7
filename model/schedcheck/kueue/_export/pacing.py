"""Which orders of events someone with kubectl can bring about."""

from typing import Any

from schedcheck.plugin import Moves

# What Kueue does by itself. A cycle starts at once; the others take about a second.
OWN = ("cycle", "evicted", "requeue", "reconcile")


def due(moves: Moves, state: Any) -> Moves:
    """The moves that Kueue takes next if it is left alone."""
    own = [(step, after) for step, after in moves if step.verb in OWN and after != state]
    return [pair for pair in own if pair[0].verb == "cycle"] or own
