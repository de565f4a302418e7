"""Whether a loop can be left."""

from collections.abc import Iterable, Sequence

from schedcheck._search.budget import Budget
from schedcheck._search.cycles import Cycle, fair_components
from schedcheck._search.graph import STATES_PER_BUDGET_CHECK, Graph, explore
from schedcheck._search.meter import Meter, Spent
from schedcheck._search.system import M, Restricted, S, System

# A way out is usually near, so the search begins small, and again with more states if it must.
FIRST_STATES, GROWTH = 1000, 8
# A small budget of states for the graph, as in a hunt, still leaves so many for this.
FEWEST_STATES = 50_000
_EDGES_PER_STATE = 8


def escapable(
    system: System[S, M], cycle: Cycle[S, M], states: Sequence[S], meter: Meter
) -> list[bool]:
    """For each state, whether a fair run `along` the cycle's moves stops taking its `takes`.

    That is false only once every such run has been followed, which may outlast the budget.
    """
    quiet: Cycle[S, M] = Cycle(along=lambda move: not any(test(move) for test in cycle.takes))
    limit = Budget(meter.budget.states and max(meter.budget.states, FEWEST_STATES))
    answers: dict[S, bool] = {}
    most = FIRST_STATES
    while unknown := [state for state in states if state not in answers]:
        graph = explore(
            Restricted(system, cycle.along),
            limit.capped(most + len(unknown)),
            lambda _: meter.count(STATES_PER_BUDGET_CHECK * _EDGES_PER_STATE),
            roots=unknown,
        )
        sources = _sources(graph, meter)
        escaping = _leading_to(_calm(graph, quiet, meter), sources, meter)
        unfinished = _leading_to(range(graph.expanded, len(graph.states)), sources, meter)
        for node, state in enumerate(unknown):
            if node in escaping or node not in unfinished:
                answers[state] = node in escaping
        if len(answers) < len(states) and (reason := limit.spent(len(graph.states))):
            raise Spent(reason)
        most *= GROWTH
    return [answers[state] for state in states]


def _calm(graph: Graph[S, M], quiet: Cycle[S, M], meter: Meter) -> list[int]:
    """The nodes at which a fair run may stop, or go round quietly."""
    calm = [node for component in fair_components(graph, quiet, meter) for node in component]
    for node in range(graph.expanded):
        meter.count(1)
        # Where the model stops following the scheduler, the loop is not shown to go on.
        if graph.at_rest(node) or node in graph.unexpanded:
            calm.append(node)
    return calm


def _sources(graph: Graph[S, M], meter: Meter) -> dict[int, list[int]]:
    """For each node that has any, the nodes with an edge to it."""
    sources: dict[int, list[int]] = {}
    for node in range(graph.expanded):
        meter.count(len(edges := graph.edges(node)))
        for edge in edges:
            sources.setdefault(graph.targets[edge], []).append(node)
    return sources


def _leading_to(ends: Iterable[int], sources: dict[int, list[int]], meter: Meter) -> set[int]:
    reached = set(ends)
    waiting = list(reached)
    while waiting:
        meter.count(1)
        fresh = set(sources.get(waiting.pop(), ())) - reached
        reached |= fresh
        waiting += fresh
    return reached
