"""Pruning a large graph to the components that may hold a fair cycle of some form."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from schedcheck._search.bulk.graph import BulkGraph
from schedcheck._search.bulk.index import Numbers, viewed
from schedcheck._search.bulk.pace import MOST_ROWS
from schedcheck._search.bulk.tables import Column, Table, Values, spans
from schedcheck._search.graph import Graph

Test = Callable[[Any], bool]

# Cutting off loose ends stops once a round leaves more than this share of the edges.
_WORTH_PEELING = 0.97


class _Edges(NamedTuple):
    numbers: Numbers
    sources: Numbers
    targets: Numbers

    def where(self, kept: Any) -> "_Edges":
        return _Edges(self.numbers[kept], self.sources[kept], self.targets[kept])


class CyclicEdges:
    """The edges of a graph that lie on a cycle."""

    def __init__(self, graph: Graph[Any, Any]) -> None:
        self._graph, self._size = graph, len(graph.states)
        if isinstance(graph, BulkGraph):
            self._moves = Column(viewed(graph.moves.numbers), graph.moves.values)
        else:
            self._moves = Values().column(graph.moves)
        repeatable = np.array([not move.once for move in self._moves.values.listed], np.bool_)
        numbers = np.flatnonzero(repeatable[self._moves.numbers]).astype(np.int32)
        sources = np.repeat(np.arange(graph.expanded, dtype=np.int32), np.diff(viewed(graph.first)))
        edges = _Edges(numbers, sources[numbers], viewed(graph.targets)[numbers])
        self._edges = self._on_cycles(edges)[0]

    def components(
        self, within: Test, along: Test, visits: tuple[Test, ...], takes: tuple[Test, ...]
    ) -> Iterator[dict[int, list[int]]]:
        """Those with all that a `Cycle` asks, by their first node. They may yet be unfair."""
        edges = self._edges.where(self._of_moves(along, self._edges))
        if not len(edges.numbers) or not all(self._of_moves(t, edges).any() for t in takes):
            return
        inside = self._of_nodes(within, edges)
        edges, labels = self._on_cycles(edges.where(inside[edges.sources] & inside[edges.targets]))

        def having(edges: _Edges, wanted: Any) -> _Edges:
            """The components with one of the wanted edges."""
            kept = np.zeros(self._size, np.bool_)
            kept[labels[edges.sources[wanted]]] = True
            return edges.where(kept[labels[edges.sources]])

        for test in takes:
            edges = having(edges, self._of_moves(test, edges))
        edges = edges.where(~np.isin(labels[edges.sources], self._unfair(edges, labels)))
        for test in visits:
            edges = having(edges, self._of_nodes(test, edges)[edges.sources])
        components: dict[int, dict[int, list[int]]] = {}
        columns = labels[edges.sources].data, edges.sources.data, edges.numbers.data
        for label, node, edge in zip(*columns, strict=True):
            components.setdefault(label, {}).setdefault(node, []).append(edge)
        yield from components.values()

    def _of_moves(self, test: Test, edges: _Edges) -> Any:
        return Table(lambda move: bool(test(move)))(self._moves.at(edges.numbers)).truths()

    def _of_nodes(self, test: Test, edges: _Edges) -> Any:
        """For every node, whether it is a source of these edges and passes the test."""
        graph, passes = self._graph, np.zeros(self._size, np.bool_)
        nodes = self._sources(edges)
        if isinstance(graph, BulkGraph):
            ask = graph.asker(lambda state: bool(test(state)))
            for start in range(0, len(nodes), MOST_ROWS):
                some = nodes[start : start + MOST_ROWS]
                passes[some] = ask(some).truths()
        else:
            passes[nodes] = [bool(test(graph.states[node])) for node in nodes.tolist()]
        return passes

    def _sources(self, edges: _Edges) -> Numbers:
        return edges.sources[np.flatnonzero(np.diff(edges.sources, prepend=-1))]

    def _unfair(self, edges: _Edges, labels: Numbers) -> Numbers:
        """The components in which a fair event is enabled at every node, and never happens."""
        nodes, event_of = self._sources(edges), Table(lambda move: move.fair and move.event)
        rows, leaving = spans(viewed(self._graph.first), nodes)
        enabled, taken = event_of(self._moves.at(leaving)), event_of(self._moves.at(edges.numbers))
        unfair = np.zeros(self._size, np.bool_)
        for number, event in enumerate(event_of.values.listed):
            if event is not False:
                owed = np.zeros(len(nodes), np.bool_)
                owed[rows[enabled.numbers == number]] = True
                excused = np.zeros(self._size, np.bool_)
                excused[labels[nodes[~owed]]] = True
                excused[labels[edges.sources[taken.numbers == number]]] = True
                unfair |= ~excused
        return np.flatnonzero(unfair)

    def _on_cycles(self, edges: _Edges) -> tuple[_Edges, Numbers]:
        """The edges that stay in a strongly connected component, and each node's component."""
        core = self._peeled(edges.where(edges.sources != edges.targets))
        labels: Numbers = np.arange(self._size, dtype=np.int32)
        # Most graphs have no longer cycle, and SciPy takes a while to load.
        if len(core.numbers):
            from scipy.sparse import csr_array
            from scipy.sparse.csgraph import connected_components

            ones = np.ones(len(core.numbers), np.bool_)
            matrix = csr_array((ones, (core.sources, core.targets)), (self._size, self._size))
            labels = connected_components(matrix, connection="strong")[1]
        return edges.where(labels[edges.sources] == labels[edges.targets]), labels

    def _peeled(self, edges: _Edges) -> _Edges:
        """Without most of the edges that nothing leads to, or that lead nowhere."""
        while count := len(edges.numbers):
            entered, left = np.zeros((2, self._size), np.bool_)
            entered[edges.targets] = left[edges.sources] = True
            edges = edges.where(entered[edges.sources] & left[edges.targets])
            if len(edges.numbers) > _WORTH_PEELING * count:
                break
        return edges
