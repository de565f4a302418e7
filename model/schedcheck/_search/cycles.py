"""Weakly fair cycles: where they are, the shortest run into one, and whether it can be left."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Generic

from attrs import frozen

from schedcheck._search.graph import Graph, explore
from schedcheck._search.system import M, Restricted, S, System, Trace

# Below this, loading NumPy and SciPy takes longer than they save.
BULK_CYCLES_FROM = 10_000

Component = dict[int, list[int]]
"""A strongly connected set of nodes, each with the edges that stay inside it."""


def _always(_: object) -> bool:
    return True


@frozen
class Cycle(Generic[S, M]):
    """A cycle that stays `within` some states and goes only `along` some moves.

    It also passes a state for each of `visits` and a move for each of `takes`.
    """

    within: Callable[[S], bool] = _always
    along: Callable[[M], bool] = _always
    visits: tuple[Callable[[S], bool], ...] = ()
    takes: tuple[Callable[[M], bool], ...] = ()


def fair_components(graph: Graph[S, M], cycle: Cycle[S, M]) -> Iterator[Component]:
    """The components that hold a fair cycle of this form, nearest the start first.

    Under weak fairness a tour of the whole component is fair if any cycle in it is.
    """
    for component in _in_bulk(graph, cycle) if is_large(graph) else _one_by_one(graph, cycle):
        if _is_fair(graph, component):
            yield component


def is_large(graph: Graph[S, M]) -> bool:
    return len(graph.states) > BULK_CYCLES_FROM or not isinstance(graph.states, list)


def _in_bulk(graph: Graph[S, M], cycle: Cycle[S, M]) -> Iterator[Component]:
    from schedcheck._search.bulk.cycles import CyclicEdges

    graph.cyclic = graph.cyclic or CyclicEdges(graph)
    yield from graph.cyclic.components(cycle.within, cycle.along, cycle.visits, cycle.takes)


def _one_by_one(graph: Graph[S, M], cycle: Cycle[S, M]) -> Iterator[Component]:
    states, moves, targets = graph.states, graph.moves, graph.targets
    found = []
    for nodes in _cyclic_parts(graph):
        kept = {node for node in nodes if cycle.within(states[node])}
        edges = {
            node: [e for e in graph.edges(node) if targets[e] in kept and cycle.along(moves[e])]
            for node in sorted(kept)
        }
        if not _takes_all(graph, cycle, edges):
            continue
        for part in strongly_connected({n: [targets[e] for e in es] for n, es in edges.items()}):
            inside = set(part)
            found.append({n: [e for e in edges[n] if targets[e] in inside] for n in part})
    for component in sorted(found, key=min):
        if _takes_all(graph, cycle, component) and all(
            any(test(states[node]) for node in component) for test in cycle.visits
        ):
            yield component


def _takes_all(graph: Graph[S, M], cycle: Cycle[S, M], edges: Component) -> bool:
    moves = [graph.moves[edge] for each in edges.values() for edge in each]
    return bool(moves) and all(any(map(test, moves)) for test in cycle.takes)


def _is_fair(graph: Graph[S, M], component: Component) -> bool:
    nodes = iter(component)
    owed = graph.obligations(next(nodes))
    owed -= {graph.moves[edge].event for edges in component.values() for edge in edges}
    for node in nodes:
        if not owed:
            break
        owed &= graph.obligations(node)
    return not owed


def _cyclic_parts(graph: Graph[S, M]) -> list[list[int]]:
    if graph.cyclic is None:
        moves, targets, expanded = graph.moves, graph.targets, graph.expanded
        graph.cyclic = strongly_connected(
            {
                node: [
                    targets[edge]
                    for edge in graph.edges(node)
                    if not moves[edge].once and targets[edge] < expanded
                ]
                for node in range(expanded)
            }
        )
    parts: list[list[int]] = graph.cyclic
    return parts


def strongly_connected(successors: Mapping[int, list[int]]) -> list[list[int]]:
    """The components that hold a cycle. networkx gets only what peeling the ends leaves."""
    core = _peel(_reversed(_peel(successors)))
    parts = []
    if core:
        import networkx as nx

        digraph = nx.DiGraph([(node, target) for node, after in core.items() for target in after])
        components: Iterator[set[int]] = nx.strongly_connected_components(digraph)
        parts = [sorted(nodes) for nodes in components if len(nodes) > 1]
    placed = {node for part in parts for node in part}
    return parts + [[n] for n, after in successors.items() if n in after and n not in placed]


def _peel(successors: Mapping[int, list[int]]) -> dict[int, list[int]]:
    """The graph without self-loops, and without the nodes that no longer cycle leads to."""
    entries = dict.fromkeys(successors, 0)
    for node, after in successors.items():
        for target in after:
            if target != node:
                entries[target] += 1
    loose = [node for node, count in entries.items() if not count]
    for node in loose:
        for target in successors[node]:
            if target != node:
                entries[target] -= 1
                if not entries[target]:
                    loose.append(target)
    return {n: [t for t in successors[n] if t != n] for n, count in entries.items() if count}


def _reversed(successors: Mapping[int, list[int]]) -> dict[int, list[int]]:
    predecessors: dict[int, list[int]] = {node: [] for node in successors}
    for node, after in successors.items():
        for target in after:
            predecessors[target].append(node)
    return predecessors


def shortest_lasso(
    graph: Graph[S, M],
    cycle: Cycle[S, M],
    component: Component,
    bound: int | None = None,
    out_of_time: Callable[[], bool] = lambda: False,
) -> Trace[S, M] | None:
    """The shortest run that ends by going round a fair cycle here, if it is under `bound`.

    Once it is `out_of_time`, any such run will do.
    """
    best = None
    enabled: dict[int, set[str]] = {}
    for start in sorted(component):
        stem = graph.path_to(start)
        if bound is not None and (len(stem) + 1 >= bound or out_of_time()):
            break
        longest = None if bound is None else bound - len(stem) - 1
        if loop := _shortest_loop(graph, cycle, component, start, longest, enabled):
            best, bound = graph.trace(stem + loop, len(stem)), len(stem) + len(loop)
    return best


def _shortest_loop(
    graph: Graph[S, M],
    cycle: Cycle[S, M],
    component: Component,
    start: int,
    longest: int | None,
    enabled: dict[int, set[str]],
) -> list[int] | None:
    """Breadth-first search over (node, duties not yet done)."""

    def obligations(node: int) -> set[str]:
        if node not in enabled:
            enabled[node] = graph.obligations(node)
        return enabled[node]

    # An event that is not enabled at the start cannot stay enabled all the way round.
    owed = sorted(obligations(start))
    done_by: dict[int, int] = {}

    def done(edge: int) -> int:
        if edge not in done_by:
            move, target = graph.moves[edge], graph.targets[edge]
            duties = [event == move.event or event not in obligations(target) for event in owed]
            duties += [test(graph.states[target]) for test in cycle.visits]
            duties += [test(move) for test in cycle.takes]
            done_by[edge] = sum(1 << bit for bit, met in enumerate(duties) if met)
        return done_by[edge]

    everything = (1 << len(owed) + len(cycle.visits) + len(cycle.takes)) - 1
    frontier: deque[tuple[int, int, tuple[int, ...]]] = deque([(start, everything, ())])
    seen = set()
    while frontier:
        node, left, path = frontier.popleft()
        if longest is not None and len(path) >= longest:
            break
        for edge in component[node]:
            place = graph.targets[edge], left & ~done(edge)
            if place == (start, 0):
                return [*path, edge]
            if place not in seen:
                seen.add(place)
                frontier.append((*place, (*path, edge)))
    return None


def escapable(system: System[S, M], cycle: Cycle[S, M], states: Sequence[S]) -> list[bool]:
    """For each state, whether a fair run `along` the cycle's moves stops taking its `takes`."""
    graph = explore(Restricted(system, cycle.along), roots=states)
    quiet: Cycle[S, M] = Cycle(along=lambda move: not any(test(move) for test in cycle.takes))
    nodes = range(len(graph.states))
    # Where the model stops following the scheduler, the loop is not shown to go on.
    calm = [node for node in nodes if graph.at_rest(node) or node in graph.unexpanded]
    calm += [node for component in fair_components(graph, quiet) for node in component]
    predecessors = _reversed({n: [graph.targets[e] for e in graph.edges(n)] for n in nodes})
    reached = set(calm)
    for node in calm:
        fresh = set(predecessors[node]) - reached
        reached |= fresh
        calm += fresh
    return [node in reached for node in range(len(states))]
