"""The points at which a weakly fair cycle exists, by one fixed point for all of them."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from schedcheck._search.cycles import Cycle
from schedcheck._search.system import Move
from schedcheck._symbolic.batch import Bits
from schedcheck._symbolic.graph import Reach

Where = Callable[[Callable[[Any], Any], Any, Bits], Bits]
"""The points, among those given, at which a test of a state or of a move is true."""


class Edge(NamedTuple):
    source: int
    target: int
    move: Move
    guard: Bits


class Component:
    """Nodes that are strongly connected if all the edges of all points are taken together."""

    def __init__(self, reach: Reach, nodes: Sequence[int]) -> None:
        self._states, inside = reach.graph.states, set(nodes)
        self._edges: list[Edge] = []
        self._effort = reach.effort
        self._enabled: dict[str, dict[int, Bits]] = {}
        for node in nodes:
            for place, guard in reach.guards(node).items():
                target, move = reach.graph.edges[node][place]
                if target in inside and not move.once:
                    self._edges.append(Edge(node, target, move, guard))
                if move.fair:
                    enabled = self._enabled.setdefault(move.event, {})
                    enabled[node] = enabled.get(node, 0) | guard
        # Every goal starts from the few edges that are fair at all.
        self._edges = self.fair_edges(Cycle(), lambda test, subject, bits: bits)

    def fair_edges(self, cycle: Cycle[Any, Any], where: Where) -> list[Edge]:
        """What is left once the edges that cannot go on to do every duty are cut away.

        A point has a fair cycle of this form exactly if it is in some guard that is left.
        """
        states = self._states
        edges = _narrowed(self._edges, lambda e: where(cycle.along, e.move, e.guard))
        edges = _narrowed(edges, lambda e: where(cycle.within, states[e.source], e.guard))
        while edges:
            before = edges = _trimmed(edges)
            for duty in self._duties(cycle, where):
                self._effort.tick(len(edges))
                edges = _leading_to(edges, duty)
            if edges == before:
                break
        return edges

    def _duties(self, cycle: Cycle[Any, Any], where: Where) -> Iterator[Callable[[Edge], Bits]]:
        def taking(test: Callable[[Any], bool]) -> Callable[[Edge], Bits]:
            return lambda edge: where(test, edge.move, edge.guard)

        def visiting(test: Callable[[Any], bool]) -> Callable[[Edge], Bits]:
            return lambda edge: where(test, self._states[edge.source], edge.guard)

        def serving(event: str) -> Callable[[Edge], Bits]:
            def served(edge: Edge) -> Bits:
                owed = 0 if edge.move.event == event else self._enabled[event].get(edge.source, 0)
                return edge.guard ^ edge.guard & owed if owed else edge.guard

            return served

        yield from map(taking, cycle.takes)
        yield from map(visiting, cycle.visits)
        yield from map(serving, self._enabled)


def _narrowed(edges: list[Edge], guard_of: Callable[[Edge], Bits]) -> list[Edge]:
    return [
        edge if guard == edge.guard else Edge(edge.source, edge.target, edge.move, guard)
        for edge in edges
        if (guard := guard_of(edge))
    ]


def _trimmed(edges: list[Edge]) -> list[Edge]:
    """Without the ends. At most points, only loops of one edge are left of a component."""
    longer = _endless([edge for edge in edges if edge.source != edge.target])
    loops = [edge for edge in edges if edge.source == edge.target]
    return loops + _reversed(_endless(_reversed(longer)))


def _reversed(edges: list[Edge]) -> list[Edge]:
    return [Edge(target, source, move, guard) for source, target, move, guard in edges]


def _endless(edges: list[Edge]) -> list[Edge]:
    """The edges after which a path can go on for ever."""
    exits: dict[int, list[Edge]] = {}
    entries: dict[int, list[int]] = {}
    for edge in edges:
        exits.setdefault(edge.source, []).append(edge)
        entries.setdefault(edge.target, []).append(edge.source)
    able = {node: reduce(or_, (edge.guard for edge in each)) for node, each in exits.items()}
    stale = dict.fromkeys(exits)
    while stale:
        for node in sorted(stale, reverse=True):
            del stale[node]
            onward = (e.guard & bits for e in exits[node] if (bits := able.get(e.target)))
            if able[node] and (narrower := reduce(or_, onward, 0)) != able[node]:
                able[node] = narrower
                stale |= dict.fromkeys(entries.get(node, ()))
    return _narrowed(edges, lambda edge: edge.guard & able.get(edge.target, 0))


def _leading_to(edges: list[Edge], duty: Callable[[Edge], Bits]) -> list[Edge]:
    """The edges after which one that does the duty can still be taken."""
    able: dict[int, Bits] = {}
    entries: dict[int, list[Edge]] = {}
    for edge in edges:
        if edge.source != edge.target:
            entries.setdefault(edge.target, []).append(edge)
        if bits := duty(edge):
            able[edge.source] = able.get(edge.source, 0) | bits
    changed = dict.fromkeys(able)
    while changed:
        nodes, changed = changed, {}
        for node in nodes:
            for source, _, _, guard in entries.get(node, ()):
                known = able.get(source, 0)
                if (wider := known | guard & able[node]) != known:
                    able[source], changed[source] = wider, None
    return _narrowed(edges, lambda edge: edge.guard & able.get(edge.target, 0))
