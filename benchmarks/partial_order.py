"""The most that taking one event alone, as partial-order reduction does, could save."""

from schedcheck._search.graph import explore
from schedcheck._search.system import Restricted


def states_left(model):
    """Of all states, those reached if an event is taken alone wherever the whole graph allows it.

    That is where it has one outcome, and commutes with all that can happen before it. Whether a
    property sees the event is not asked, so a real reduction would save less.
    """
    graph = explore(Restricted(model, lambda move: True))
    moves = [
        {(graph.moves[edge], graph.targets[edge]) for edge in graph.edges(node)}
        for node in range(graph.expanded)
    ]
    alone = {
        (node, move): target
        for node, pairs in enumerate(moves)
        for move, target in pairs
        if target != node and sum(other.event == move.event for other, _ in pairs) == 1
    }

    def commutes(node, move, target):
        others = (pair for pair in moves[node] if pair[0] != move)
        return all((other, alone.get((to, move))) in moves[target] for other, to in others)

    while len(kept := {k: to for k, to in alone.items() if commutes(*k, to)}) < len(alone):
        alone = kept
    chosen = {node: target for (node, _), target in alone.items()}
    reached, seen = [0], {0}
    for node in reached:
        onward = {chosen[node]} if node in chosen else {target for _, target in moves[node]}
        reached += onward - seen
        seen |= onward
    return len(moves), len(reached)
