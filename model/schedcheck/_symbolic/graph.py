"""One state graph for all parameter values, and the points at which each state is reached."""

from collections.abc import Hashable
from functools import cache
from heapq import heappop, heappush
from typing import Any

from schedcheck._search.system import Move, System, covering_of
from schedcheck._symbolic.batch import Batch, Bits
from schedcheck._symbolic.decisions import Decision, Tracker
from schedcheck._symbolic.effort import Effort, Unfinished
from schedcheck._symbolic.terms import Point

# A node's rank is its number below this bit, and above it the `once` moves that lead to it.
_LAYER = 1 << 32
# The rest of the time is for finding violations in what has been explored.
EXPLORING = 0.6


@cache
def places(mask: int) -> tuple[int, ...]:
    return tuple(place for place in range(mask.bit_length()) if mask >> place & 1)


class GuardedGraph:
    """`edges[n]` are all that node `n` has anywhere; `enabled[n]` decides which, as a mask."""

    def __init__(self, system: System[Any, Any], tracker: Tracker) -> None:
        self.system, self._tracker = system, tracker
        self.states: list[Hashable] = []
        self.index: dict[Hashable, int] = {}
        self.edges: list[list[tuple[int, Move]]] = []
        self.enabled: list[Decision] = []
        self.ranks: list[int] = []
        # Each edge as its node and its place there, with a point at which it is taken.
        self.discoveries: list[tuple[int, int, Point]] = []
        # The nodes that have no fair move at some point.
        self.restful: dict[int, None] = {}
        # The node that covers a node, and the nodes whose covering state has none yet.
        self.covers: dict[int, int] = {}
        self._covered: dict[Hashable, list[int]] = {}
        self._enabled = self._find_enabled
        self._add(system.initial, 0)

    def _add(self, state: Hashable, layer: int) -> int:
        node = self.index[state] = len(self.states)
        self.states.append(state)
        self.edges.append([])
        self.enabled.append(Decision(self._enabled, node))
        self.ranks.append(layer * _LAYER + node)
        self.covers |= dict.fromkeys(self._covered.pop(state, ()), node)
        if (wider := covering_of(self.system)(state)) in self.index:
            self.covers[node] = self.index[wider]
        elif wider is not None:
            self._covered.setdefault(wider, []).append(node)
        return node

    def close(self) -> None:
        """Ends its references to itself, so that it is freed without the collector."""
        self.enabled.clear()
        del self._enabled

    def _find_enabled(self, node: int) -> int:
        edges, lookup, mask, busy = self.edges[node], self.index.get, 0, False
        for move, after in self.system.moves(self.states[node]):
            if (target := lookup(after)) is None:
                target = self._add(after, self.ranks[node] // _LAYER + move.once)
            if (edge := (target, move)) in edges:
                mask |= 1 << edges.index(edge)
            else:
                mask |= 1 << len(edges)
                self.discoveries.append((node, len(edges), self._tracker.point))
                edges.append(edge)
            busy = busy or move.fair
        if not busy:
            self.restful[node] = None
        return mask


class Reach:
    """The graph explored for one batch. `stop` says why not to the end, and `gap` what it lacks."""

    def __init__(self, graph: GuardedGraph, batch: Batch, bits: Bits, effort: Effort) -> None:
        self.graph, self.batch, self.effort = graph, batch, effort
        self.gap: str | None = None
        self.stop: Unfinished | None = None
        self._everything = bits
        # For each node: the points that have not visited it, and those that are due to.
        self._unseen: dict[int, Bits] = {}
        self._waiting: dict[int, Bits] = {0: bits}
        try:
            self._explore()
        except Unfinished as stop:
            self.stop = stop

    def _explore(self) -> None:
        effort, share = self.effort, self.effort.budget.portion(EXPLORING)
        unseen, waiting, ranks = self._unseen, self._waiting, self.graph.ranks
        # In rounds, layer by layer, so that a state is visited for many points at once.
        ahead, behind = [0], []  # type: ignore[var-annotated]
        while ahead or behind:
            if behind and (not ahead or ahead[0] // _LAYER > behind[0] // _LAYER):
                while behind:
                    heappush(ahead, behind.pop())
            effort.step(share)
            rank = heappop(ahead)
            edges = self.graph.edges[node := rank % _LAYER]
            for mask, bits in self._visit(node):
                for place in places(mask):
                    if (target := edges[place][0]) in waiting:
                        waiting[target] |= bits
                    elif target not in unseen or (target != node and bits & unseen[target]):
                        waiting[target] = bits
                        heappush(ahead if ranks[target] > rank else behind, ranks[target])

    def _visit(self, node: int) -> list[tuple[int, Bits]]:
        """Masks of the node's edges, each with the points that are new here and take them."""
        graph, unseen, bits = self.graph, self._unseen, self._waiting.pop(node)
        if node in unseen:
            bits &= unseen[node]
        unseen[node] = unseen.get(node, self._everything) ^ bits
        if node in graph.covers and not (bits := self._uncovered(node, bits)):
            return []
        parts = self.batch.split(graph.enabled[node], bits)
        common = -1
        for leaf in parts:
            common &= leaf.value or 0
            self.gap = self.gap or leaf.unmodelled
        if len(parts) == 1:
            return [(common, bits)]
        return [(common, bits), *(((leaf.value or 0) ^ common, at) for leaf, at in parts.items())]

    def _uncovered(self, node: int, bits: Bits) -> Bits:
        cover = self.graph.covers.get(node)
        return bits & self._unseen[cover] if cover in self._unseen else bits

    @property
    def nodes(self) -> list[int]:
        """Those that some point has reached."""
        return sorted(self._unseen.keys() | self._waiting.keys())

    def _visited(self, node: int) -> Bits:
        self.effort.tick()
        return self._everything ^ self._unseen[node] if node in self._unseen else 0

    def reached(self, node: int) -> Bits:
        bits = self._visited(node)
        return bits | self._waiting[node] if node in self._waiting else bits

    def expanded(self, node: int) -> Bits:
        """The points at which the node's moves were followed, and no other state stands for it."""
        bits = self._visited(node)
        return bits and self._uncovered(node, bits)

    def guards(self, node: int) -> dict[int, Bits]:
        """The points at which each of the node's edges is taken, by its place."""
        guards: dict[int, Bits] = {}
        for leaf, part in self.batch.split(self.graph.enabled[node], self.expanded(node)).items():
            for place in places(leaf.value or 0):
                guards[place] = guards[place] | part if place in guards else part
        return guards

    def at_rest(self, node: int) -> Bits:
        edges, bits = self.graph.edges[node], 0
        for leaf, part in self.batch.split(self.graph.enabled[node], self.expanded(node)).items():
            if not (leaf.unmodelled or any(edges[each][1].fair for each in places(leaf.value))):
                bits |= part
        return bits
