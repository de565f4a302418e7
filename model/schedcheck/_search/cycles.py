"""Weakly fair cycles: where they are, and the shortest run into one."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import Generic

from attrs import frozen

from schedcheck._search.component import Component, SmallComponent
from schedcheck._search.graph import Graph
from schedcheck._search.meter import Meter
from schedcheck._search.system import M, S, Trace

# Below this, loading NumPy and SciPy takes longer than they save.
BULK_CYCLES_FROM = 10_000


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


def fair_components(
    graph: Graph[S, M], cycle: Cycle[S, M], meter: Meter | None = None
) -> Iterator[Component]:
    """The components that hold a fair cycle of this form, nearest the start first.

    Under weak fairness a tour of the whole component is fair if any cycle in it is.
    """
    meter = meter or Meter()
    for component in (_in_bulk if is_large(graph) else _one_by_one)(graph, cycle, meter):
        if _is_fair(graph, component, meter):
            yield component


def is_large(graph: Graph[S, M]) -> bool:
    return len(graph.states) > BULK_CYCLES_FROM or not isinstance(graph.states, list)


def _in_bulk(graph: Graph[S, M], cycle: Cycle[S, M], meter: Meter) -> Iterator[Component]:
    meter.look()
    from schedcheck._search.bulk.cycles import CyclicEdges

    graph.cyclic = graph.cyclic or CyclicEdges(graph, meter)
    yield from graph.cyclic.components(cycle.within, cycle.along, cycle.visits, cycle.takes, meter)


def _one_by_one(graph: Graph[S, M], cycle: Cycle[S, M], meter: Meter) -> Iterator[Component]:
    states, moves, targets = graph.states, graph.moves, graph.targets
    found = []
    for nodes in _cyclic_parts(graph):
        meter.count(sum(len(graph.edges(node)) for node in nodes))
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
    for edges in sorted(found, key=min):
        meter.count(len(edges))
        if _takes_all(graph, cycle, edges) and all(
            any(test(states[node]) for node in edges) for test in cycle.visits
        ):
            yield SmallComponent(edges, moves)


def _takes_all(graph: Graph[S, M], cycle: Cycle[S, M], edges: Mapping[int, list[int]]) -> bool:
    moves = [graph.moves[edge] for each in edges.values() for edge in each]
    return bool(moves) and all(any(map(test, moves)) for test in cycle.takes)


def _is_fair(graph: Graph[S, M], component: Component, meter: Meter) -> bool:
    owed = None
    for node in component:
        meter.count(len(graph.edges(node)))
        if owed is None:
            owed = graph.obligations(node) - {move.event for move in component.moves()}
        else:
            owed &= graph.obligations(node)
        if not owed:
            return True
    return False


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


def lassos(
    graph: Graph[S, M], cycle: Cycle[S, M], component: Component, bound: int | None, meter: Meter
) -> Iterator[Trace[S, M]]:
    """Ever shorter runs, all under `bound`, that end by going round a fair cycle here.

    The last is the shortest there is.
    """
    enabled: dict[int, set[str]] = {}
    for start in component:
        stem = graph.path_to(start)
        if bound is not None and len(stem) + 1 >= bound:
            break
        longest = None if bound is None else bound - len(stem) - 1
        if loop := _shortest_loop(graph, cycle, component, start, longest, enabled, meter):
            bound = len(stem) + len(loop)
            yield graph.trace(stem + loop, len(stem))


def _shortest_loop(
    graph: Graph[S, M],
    cycle: Cycle[S, M],
    component: Component,
    start: int,
    longest: int | None,
    enabled: dict[int, set[str]],
    meter: Meter,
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
        meter.count(len(edges := component[node]))
        for edge in edges:
            place = graph.targets[edge], left & ~done(edge)
            if place == (start, 0):
                return [*path, edge]
            if place not in seen:
                seen.add(place)
                frontier.append((*place, (*path, edge)))
    return None
