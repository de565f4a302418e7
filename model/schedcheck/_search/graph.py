"""Breadth-first exploration into a compact graph on integer nodes."""

import gc
from array import array
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from math import inf
from typing import Any, Generic

from schedcheck._base.collector import without_collector
from schedcheck._base.errors import Unmodelled
from schedcheck._search.budget import MEBIBYTE, UNLIMITED, Budget
from schedcheck._search.meter import Meter
from schedcheck._search.system import M, Monitored, S, System, Trace, covering_of

STATES_PER_BUDGET_CHECK = 128
PLACES_PER_BUDGET_CHECK = 2048
STATES_PER_LOOK = 16
# A smaller search ends in less time than NumPy takes to load and the tables to fill.
BULK_FROM = 4000
# Exploration leaves this much under a cap on memory for the search for cycles, which needs a
# little less, and a large graph leaves room for NumPy and SciPy themselves.
BYTES_PER_EDGE, BYTES_PER_STATE, BYTES_FOR_LIBRARIES = 64, 32, 32 * MEBIBYTE

ENOUGH = "the search ended at its first witness"

Progress = Callable[[int], object]
Until = Callable[["Graph[Any, Any]"], bool]
Answers = tuple[list[tuple[Any, int]], bool]
"""True answers, each with its node or edge, and whether more are to be asked. An answer that has
been given before may be left out."""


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
        self.moves: Sequence[M] = []
        self.found_by = array("i")
        self.unexpanded: set[int] = set()
        self.gap: str | None = None
        # Whether a budget has ended a search for violations in it.
        self.was_cut_short = False
        # What the search for cycles has worked out for all goals.
        self.cyclic: Any = None

    @property
    def expanded(self) -> int:
        return len(self.first) - 1

    def cut_short(self, reason: str) -> None:
        self.gap, self.was_cut_short = self.gap or reason, True

    def room_for_cycles(self) -> int:
        """The bytes to keep free while it grows."""
        states = len(self.found_by)
        libraries = BYTES_FOR_LIBRARIES * (states > BULK_FROM)
        return BYTES_PER_EDGE * len(self.targets) + BYTES_PER_STATE * states + libraries

    def edges(self, node: int) -> range:
        return range(self.first[node], self.first[node + 1]) if node < self.expanded else range(0)

    def steps(self, nodes: range | None = None) -> Iterator[tuple[int, S, M, S]]:
        """Every edge with its number, nearest the start first, or those of some expanded nodes."""
        states, first, moves, targets = self.states, self.first, self.moves, self.targets
        for node in range(self.expanded) if nodes is None else nodes:
            state = states[node]
            for edge in range(first[node], first[node + 1]):
                yield edge, state, moves[edge], states[targets[edge]]

    def ask_states(
        self, ask: Callable[[S], Hashable], nodes: range, *, at_rest: bool
    ) -> Iterator[Answers]:
        """Asks the states of these nodes, or those of them at rest, a few thousand at a time."""
        for some in _pieces(nodes, PLACES_PER_BUDGET_CHECK):
            asked = filter(self.at_rest, some) if at_rest else some
            yield [(a, n) for n in asked if (a := ask(self.states[n]))], some.stop < nodes.stop

    def ask_steps(self, ask: Callable[[S, M, S], Hashable], nodes: range) -> Iterator[Answers]:
        """The same for the edges of these expanded nodes."""
        for some in _pieces(nodes, PLACES_PER_BUDGET_CHECK // 2):
            steps = self.steps(some)
            found = [(a, edge) for edge, old, move, new in steps if (a := ask(old, move, new))]
            yield found, some.stop < nodes.stop

    def any_step(self, test: Callable[[S, M], bool], meter: Meter | None = None) -> bool:
        """Whether the test is true of some state with one of its moves, or is not modelled."""
        try:
            return self._any_step(test, meter)
        except Unmodelled:
            return True

    def _any_step(self, test: Callable[[S, M], bool], meter: Meter | None) -> bool:
        for some in _pieces(range(self.expanded), STATES_PER_BUDGET_CHECK):
            if meter and some.start:
                meter.look()
            if any(test(state, move) for _, state, move, _ in self.steps(some)):
                return True
        return False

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


def _pieces(nodes: range, size: int) -> Iterator[range]:
    return (nodes[start : start + size] for start in range(0, len(nodes), size))


def explore(
    system: System[S, M],
    budget: Budget = UNLIMITED,
    progress: Progress | None = None,
    roots: Iterable[S] | None = None,
    *,
    until: Until | None = None,
) -> Graph[S, M]:
    """Every state that `system` can reach, as far as the budget goes.

    `until` is shown a small graph now and then as it grows, and may end the search.

    A system may have a method `packed`, which gives None or a function from the class `Packing` to
    a `BulkSystem`. A large graph is then made that way, and is the same.
    """
    inner = system.system if isinstance(system, Monitored) else system
    pack = getattr(inner, "packed", lambda: None)()
    with without_collector():
        if not pack or roots is not None or (budget.states or inf) <= BULK_FROM:
            return _explore(system, budget, progress, roots, until)
        # A monitor's graph is no smaller than that of a system which has been packed before.
        most = 1 if getattr(inner, "is_packed", False) else BULK_FROM
        graph = _explore(system, budget.capped(most), progress, None, until)
        if graph.expanded == len(graph.states) or len(graph.states) <= most or graph.gap == ENOUGH:
            return graph
        from schedcheck._search.bulk.explore import Explorer
        from schedcheck._search.bulk.packing import Packing

        bulk = None
        with suppress(Unmodelled):
            bulk = Explorer(system, pack(Packing)).run(budget, progress)
        # Only the plain search goes on past a state that is not modelled.
        bulk = bulk or _explore(system, budget, progress, None, None)
    graph.gap = bulk.gap
    return bulk if bulk.expanded >= graph.expanded else graph


def _explore(
    system: System[S, M],
    budget: Budget,
    progress: Progress | None,
    roots: Iterable[S] | None,
    until: Until | None,
) -> Graph[S, M]:
    graph = Graph(system)
    index = {state: n for n, state in enumerate(dict.fromkeys(roots or [system.initial]))}
    graph.states = states = list(index)
    graph.found_by.extend([-1] * len(states))
    moves_of, covering, lookup = system.moves, covering_of(system), index.get
    targets, first, found_by = graph.targets, graph.first, graph.found_by
    moves: list[M] = []
    graph.moves = moves
    most = budget.states
    for node, state in enumerate(states):
        if node % STATES_PER_BUDGET_CHECK == 0 or (most and len(states) > most):
            if node >= STATES_PER_BUDGET_CHECK:
                gc.collect(0)
            if progress:
                progress(len(states))
            if reason := budget.spent(len(states), graph.room_for_cycles()):
                graph.gap = reason
                break
        if until and node % STATES_PER_LOOK == 0 and until(graph):
            graph.gap = ENOUGH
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
