"""Breadth-first exploration into a compact graph on integer nodes."""

import gc
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic

from schedcheck._base.collector import without_collector
from schedcheck._base.errors import Unmodelled
from schedcheck._search.budget import UNLIMITED, Budget
from schedcheck._search.system import M, Packed, S, System, Trace, covering_of

STATES_PER_BUDGET_CHECK = 128

Progress = Callable[[int], object]


class Graph(Generic[S, M]):
    """Nodes are numbered in the order found, so a lower number is never deeper.

    Node `n` owns the edges `first[n]` to `first[n + 1]`. `gap` says why the graph is not the
    system's whole behaviour, if it is not. `unexpanded` nodes are covered or not modelled.
    """

    def __init__(self, system: System[S, M]) -> None:
        self.system = system
        self.states: Sequence[S] = []
        self.first = array("i", [0])
        self.targets = array("i")
        self.moves: list[M] = []
        self.found_by = array("i")
        self.unexpanded: set[int] = set()
        self.gap: str | None = None
        self.components: list[list[int]] | None = None

    @property
    def expanded(self) -> int:
        return len(self.first) - 1

    def edges(self, node: int) -> range:
        return range(self.first[node], self.first[node + 1]) if node < self.expanded else range(0)

    def steps(self) -> Iterator[tuple[int, S, M, S]]:
        """Every edge with its number, nearest the start first."""
        states, first, moves, targets = self.states, self.first, self.moves, self.targets
        for node in range(self.expanded):
            state = states[node]
            for edge in range(first[node], first[node + 1]):
                yield edge, state, moves[edge], states[targets[edge]]

    def source(self, edge: int) -> int:
        return bisect_right(self.first, edge) - 1

    def path_to(self, node: int) -> list[int]:
        """The edges of a shortest path from the start."""
        path = []
        while (edge := self.found_by[node]) >= 0:
            path.append(edge)
            node = self.source(edge)
        return path[::-1]

    def trace(self, edges: Sequence[int], loop_start: int | None = None) -> Trace[S, M]:
        states = (self.states[0], *(self.states[self.targets[edge]] for edge in edges))
        return Trace(states, tuple(self.moves[edge] for edge in edges), loop_start)

    def obligations(self, node: int) -> set[str]:
        """The fair events enabled at a node. The graph may lack some, so the system is asked."""
        return {move.event for move, _ in self.system.moves(self.states[node]) if move.fair}

    def at_rest(self, node: int) -> bool:
        """Whether a fair run may stop here."""
        if node >= self.expanded or node in self.unexpanded:
            return False
        if any(self.moves[edge].fair for edge in self.edges(node)):
            return False
        return self.gap is None or not self.obligations(node)


def explore(
    system: System[S, M],
    budget: Budget = UNLIMITED,
    progress: Progress | None = None,
    roots: Iterable[S] | None = None,
) -> Graph[S, M]:
    """Every state that `system` can reach, as far as the budget goes.

    A system may have a method `packed` that offers a `Packed` form of itself.
    """
    packed: Packed[S, M] | None = getattr(system, "packed", lambda: None)()
    with without_collector():
        if packed is None or roots is not None:
            return _explore(system, budget, progress, roots)
        graph: Graph[Any, M] = _explore(packed, budget, progress, None)
    packed.forget()
    graph.system, graph.states = system, _Unpacked(array("q", graph.states), packed.unpack)
    return graph


class _Unpacked(Sequence[S]):
    def __init__(self, codes: Sequence[int], unpack: Callable[[int], S]) -> None:
        self._codes, self._unpack = codes, unpack

    def __len__(self) -> int:
        return len(self._codes)

    def __iter__(self) -> Iterator[S]:
        return map(self._unpack, self._codes)

    def __getitem__(self, node: Any) -> Any:
        return self._unpack(self._codes[node])


def _explore(
    system: System[S, M], budget: Budget, progress: Progress | None, roots: Iterable[S] | None
) -> Graph[S, M]:
    graph = Graph(system)
    index = {state: n for n, state in enumerate(dict.fromkeys(roots or [system.initial]))}
    graph.states = states = list(index)
    graph.found_by.extend([-1] * len(states))
    moves_of, covering, lookup = system.moves, covering_of(system), index.get
    targets, moves, first, found_by = graph.targets, graph.moves, graph.first, graph.found_by
    most = budget.states
    for node, state in enumerate(states):
        if node % STATES_PER_BUDGET_CHECK == 0 or (most and len(states) > most):
            gc.collect(0)
            if progress:
                progress(len(states))
            if reason := budget.spent(len(states)):
                graph.gap = reason
                break
        wider = covering(state)
        try:
            # Whatever can go wrong from a covered state is found from the state that covers it.
            successors = moves_of(state) if wider is None or wider not in index else None
        except Unmodelled as unmodelled:
            graph.gap = graph.gap or str(unmodelled)
            successors = None
        if successors is None:
            graph.unexpanded.add(node)
            successors = []
        for move, after in successors:
            target = lookup(after)
            if target is None:
                target = index[after] = len(states)
                states.append(after)
                found_by.append(len(targets))
            targets.append(target)
            moves.append(move)
        first.append(len(targets))
    return graph


def graph_of(system: System[S, M], trace: Trace[S, M]) -> Graph[S, M]:
    """The part of the system's graph that one run passes through."""
    taken: dict[S, dict[tuple[M, S], None]] = {}
    for before, move, after in trace.steps():
        taken.setdefault(before, {})[move, after] = None

    class Taken:
        initial = trace.states[0]

        def moves(self, state: S) -> list[tuple[M, S]]:
            return list(taken.get(state, ()))

    graph = explore(Taken())
    graph.system, graph.gap = system, "only one run was followed"
    return graph
