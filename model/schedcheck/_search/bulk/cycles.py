"""Pruning a large graph to the components that may hold a fair cycle of some form."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from schedcheck._search.bulk.graph import BulkGraph
from schedcheck._search.bulk.index import Numbers, viewed
from schedcheck._search.bulk.pace import batches
from schedcheck._search.bulk.tables import Column, Values, spans
from schedcheck._search.component import Component
from schedcheck._search.graph import Graph
from schedcheck._search.meter import Meter

Test = Callable[[Any], bool]

# Cutting off loose ends stops once a round leaves more than this share of the edges.
_WORTH_PEELING = 0.97
# The most memory that finding the edges on cycles takes, and then picking one goal's from those.
FIRST_BYTES_PER_EDGE, GOAL_BYTES_PER_EDGE = 56, 44


class _Edges(NamedTuple):
    numbers: Numbers
    sources: Numbers
    targets: Numbers

    def where(self, kept: Any) -> "_Edges":
        return _Edges(self.numbers[kept], self.sources[kept], self.targets[kept])


class _Component:
    """A stretch of three arrays, which may be too long to be turned into Python's objects."""

    def __init__(self, columns: Sequence[Any], moves: Values, start: int, stop: int) -> None:
        self._sources, self._edges, self._moves = (column[start:stop] for column in columns)
        self._values = moves

    def __iter__(self) -> Iterator[int]:
        place = 0
        while place < len(self._sources):
            yield (node := self._sources[place])
            place = bisect_right(self._sources, node, place)

    def __getitem__(self, node: int) -> Sequence[int]:
        start = bisect_left(self._sources, node)
        edges: Sequence[int] = self._edges[start : bisect_right(self._sources, node, start)]
        return edges

    def moves(self) -> Iterable[Any]:
        return [self._values.listed[number] for number in dict.fromkeys(self._moves)]


class CyclicEdges:
    """The edges of a graph that lie on a cycle."""

    def __init__(self, graph: Graph[Any, Any], meter: Meter) -> None:
        self._graph, self._size = graph, len(graph.states)
        meter.look(FIRST_BYTES_PER_EDGE * len(graph.targets))
        if isinstance(graph, BulkGraph):
            self._moves = Column(viewed(graph.moves.numbers), graph.moves.values)
        else:
            self._moves = Values().column(graph.moves)
        repeatable = np.array([not move.once for move in self._moves.values.listed], np.bool_)
        numbers = np.flatnonzero(repeatable[self._moves.numbers]).astype(np.int32)
        sources = np.repeat(np.arange(graph.expanded, dtype=np.int32), np.diff(viewed(graph.first)))
        edges = _Edges(numbers, sources[numbers], viewed(graph.targets)[numbers])
        del sources
        self._edges = self._on_cycles(edges, meter)[0]

    def components(
        self,
        within: Test,
        along: Test,
        visits: tuple[Test, ...],
        takes: tuple[Test, ...],
        meter: Meter,
    ) -> Iterator[Component]:
        """Those with all that a `Cycle` asks, by their first node. They may yet be unfair."""
        meter.look(GOAL_BYTES_PER_EDGE * len(self._edges.numbers))
        edges = self._edges.where(self._of_moves(along, self._edges))
        if not len(edges.numbers) or not all(self._of_moves(t, edges).any() for t in takes):
            return iter(())
        inside = self._of_nodes(within, edges, meter)
        edges = edges.where(inside[edges.sources] & inside[edges.targets])
        edges, labels = self._on_cycles(edges, meter)

        def having(edges: _Edges, wanted: Any) -> _Edges:
            """The components with one of the wanted edges."""
            meter.look()
            kept = np.zeros(self._size, np.bool_)
            kept[labels[edges.sources[wanted]]] = True
            return edges.where(kept[labels[edges.sources]])

        for test in takes:
            edges = having(edges, self._of_moves(test, edges))
        edges = edges.where(self._may_be_fair(edges, labels, meter)[labels[edges.sources]])
        for test in visits:
            edges = having(edges, self._of_nodes(test, edges, meter)[edges.sources])
        return self._apart(edges, labels)

    def _apart(self, edges: _Edges, labels: Numbers) -> Iterator[Component]:
        nodes = self._sources(edges)
        first_nodes = np.full(self._size, self._size, np.int32)
        np.minimum.at(first_nodes, labels[nodes], nodes)
        keys = first_nodes[labels[edges.sources]]
        order = np.argsort(keys, kind="stable")
        numbers = edges.numbers[order]
        columns = edges.sources[order].data, numbers.data, self._moves.numbers[numbers].data
        bounds = np.append(_starts_of_runs(keys[order]), len(order)).data
        return (_Component(columns, self._moves.values, *each) for each in pairwise(bounds))

    def _of_moves(self, test: Test, edges: _Edges) -> Any:
        """For each edge, whether its move passes the test. No other move is tested."""
        numbers, moves = self._moves.numbers[edges.numbers], self._moves.values.listed
        passes = np.zeros(len(moves), np.bool_)
        passes[numbers] = True
        for number in np.flatnonzero(passes).tolist():
            passes[number] = bool(test(moves[number]))
        return passes[numbers]

    def _of_nodes(self, test: Test, edges: _Edges, meter: Meter) -> Any:
        """For every node, whether it is a source of these edges and passes the test."""
        graph, passes = self._graph, np.zeros(self._size, np.bool_)
        nodes = self._sources(edges)
        ask = graph.asker(lambda state: bool(test(state))) if isinstance(graph, BulkGraph) else None
        for start, stop in batches(0, lambda: len(nodes)):
            meter.look()
            some = nodes[start:stop]
            if ask:
                passes[some] = ask(some).truths()
            else:
                passes[some] = [bool(test(graph.states[node])) for node in some.tolist()]
        return passes

    def _sources(self, edges: _Edges) -> Numbers:
        return edges.sources[_starts_of_runs(edges.sources)]

    def _may_be_fair(self, edges: _Edges, labels: Numbers, meter: Meter) -> Any:
        """For each component, false if an event is owed at every node, and never happens.

        Any move of that event counts as its happening, even one that is not itself fair.
        """
        moves, nodes = self._moves.values.listed, self._sources(edges)
        numbered = Values()
        events = numbered.column(move.event for move in moves).numbers
        is_fair = np.array([bool(move.fair) for move in moves], np.bool_)
        owed = np.unique(events[is_fair])
        # A bit for each event: whether the node owes it.
        owes = np.empty((-(-len(owed) // 8), len(nodes)), np.uint8)
        for start, stop in batches(0, lambda: len(nodes)):
            meter.look()
            rows, leaving = spans(viewed(self._graph.first), nodes[start:stop])
            numbers = self._moves.numbers[leaving]
            fair, bits = is_fair[numbers], np.zeros((len(owed), stop - start), np.bool_)
            bits[np.searchsorted(owed, events[numbers[fair]]), rows[fair]] = True
            owes[:, start:stop] = np.packbits(bits, axis=0, bitorder="little")
        taken, may_be_fair = events[self._moves.numbers[edges.numbers]], np.ones(self._size, bool)
        for place, event in enumerate(owed.tolist()):
            meter.look()
            excused = np.zeros(self._size, np.bool_)
            excused[labels[nodes[owes[place // 8] & (1 << place % 8) == 0]]] = True
            excused[labels[edges.sources[taken == event]]] = True
            may_be_fair &= excused
        return may_be_fair

    def _on_cycles(self, edges: _Edges, meter: Meter) -> tuple[_Edges, Numbers]:
        """The edges that stay in a strongly connected component, and each node's component."""
        core = self._peeled(edges.where(edges.sources != edges.targets), meter)
        labels: Numbers = np.arange(self._size, dtype=np.int32)
        # Most graphs have no longer cycle, and SciPy takes a while to load.
        if len(core.numbers):
            from scipy.sparse import csr_array
            from scipy.sparse.csgraph import connected_components

            meter.look()
            ones = np.ones(len(core.numbers), np.bool_)
            matrix = csr_array((ones, (core.sources, core.targets)), (self._size, self._size))
            del core, ones
            labels = connected_components(matrix, connection="strong")[1]
            del matrix
        return edges.where(labels[edges.sources] == labels[edges.targets]), labels

    def _peeled(self, edges: _Edges, meter: Meter) -> _Edges:
        """Without most of the edges that nothing leads to, or that lead nowhere."""
        while count := len(edges.numbers):
            meter.look()
            entered, left = np.zeros((2, self._size), np.bool_)
            entered[edges.targets] = left[edges.sources] = True
            edges = edges.where(entered[edges.sources] & left[edges.targets])
            if len(edges.numbers) > _WORTH_PEELING * count:
                break
        return edges


def _starts_of_runs(numbers: Numbers) -> Numbers:
    """The places at which a number differs from the one before it."""
    differs = np.ones(len(numbers), np.bool_)
    differs[1:] = numbers[1:] != numbers[:-1]
    return np.flatnonzero(differs)
