"""The forms that a violation can take, and the search for the shortest of each kind."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import count, islice
from typing import Any, Generic

from attrs import evolve, frozen

from schedcheck._base.errors import Unmodelled
from schedcheck._search.budget import UNLIMITED, Budget
from schedcheck._search.component import Component
from schedcheck._search.cycles import Cycle, fair_components, is_large, lassos
from schedcheck._search.escapes import escapable
from schedcheck._search.graph import Answers, Graph
from schedcheck._search.meter import Meter, Spent
from schedcheck._search.system import M, S, Trace

# So much of the search for loops in a small graph is done in any case, as it takes only a moment.
FREE_EDGES = 20_000
# Loops are graded in batches that grow by this factor, so that a budget spares the first ones.
BATCH_GROWTH = 8


@frozen
class Fault:
    """What is wrong: a `kind`, the names of those concerned, and the cause if it is at hand."""

    kind: str
    subjects: tuple[str, ...] = ()
    cause: str = ""


@frozen
class Witness(Generic[S, M]):
    """A fault, and a run that shows it."""

    fault: Fault
    trace: Trace[S, M]


@frozen
class BadState(Generic[S]):
    """A state has a fault. With `at_rest`, only states in which a fair run may stop count."""

    faults: Callable[[S], Iterable[Fault]]
    at_rest: bool = False


@frozen
class BadStep(Generic[S, M]):
    """A transition has a fault."""

    faults: Callable[[S, M, S], Iterable[Fault]]


@frozen
class BadCycle(Generic[S, M]):
    """A fair cycle of this form is a fault.

    With `graded`, the fault's kind becomes `escapable` or `inescapable`: whether some fair run
    of the cycle's moves leaves it and never again takes a move that the cycle has to take.

    With `doubt`, such a cycle is no fault, but leaves the verdict undecided for that reason.
    """

    fault: Fault
    cycle: Cycle[S, M]
    graded: bool = False
    doubt: str | None = None


Goal = BadState[S] | BadStep[S, M] | BadCycle[S, M]
"""A form of violation to search for."""


def ungraded(goals: Sequence[Goal[S, M]]) -> tuple[list[Goal[S, M]], set[Fault]]:
    """The goals without the grading of loops, and the faults of those that had it."""
    graded = {goal.fault for goal in goals if isinstance(goal, BadCycle) and goal.graded}
    return [evolve(g, graded=False) if isinstance(g, BadCycle) else g for g in goals], graded


class Scan(Generic[S, M]):
    """The first witness of each fault of one goal, in a graph that may still grow."""

    def __init__(self, goal: BadState[S] | BadStep[S, M]) -> None:
        self.goal = goal
        self.witnesses: dict[Fault, Witness[S, M]] = {}
        self._done, self._unmodelled = 0, ""

    def advance(self, graph: Graph[S, M]) -> list[Witness[S, M]]:
        """The new witnesses among the nodes that have been expanded."""
        known = len(self.witnesses)
        for found, _ in self._answers(graph, graph.expanded):
            self._keep(graph, found)
        return list(self.witnesses.values())[known:]

    def finish(self, graph: Graph[S, M], meter: Meter) -> list[Witness[S, M]]:
        """All the witnesses. If the budget runs out, `graph.gap` says so."""
        end = len(graph.states) if isinstance(self.goal, BadState) else graph.expanded
        try:
            for found, more in self._answers(graph, end):
                self._keep(graph, found)
                if more:
                    meter.look()
        except Spent as spent:
            graph.cut_short(str(spent))
        graph.gap = graph.gap or self._unmodelled or None
        return list(self.witnesses.values())

    def _answers(self, graph: Graph[S, M], end: int) -> Iterator[Answers]:
        nodes, self._done = range(self._done, end), end
        if isinstance(self.goal, BadState):
            return graph.ask_states(self._faults, nodes, at_rest=self.goal.at_rest)
        return graph.ask_steps(self._faults, nodes)

    def _faults(self, *of: Any) -> tuple[Fault, ...]:
        try:
            return tuple(self.goal.faults(*of))
        except Unmodelled as unmodelled:
            self._unmodelled = self._unmodelled or str(unmodelled)
            return ()

    def _keep(self, graph: Graph[S, M], found: list[tuple[tuple[Fault, ...], int]]) -> None:
        for faults, place in found:
            for fault in faults:
                if fault not in self.witnesses:
                    self.witnesses[fault] = Witness(fault, graph.trace(self._path(graph, place)))

    def _path(self, graph: Graph[S, M], place: int) -> list[int]:
        if isinstance(self.goal, BadState):
            return graph.path_to(place)
        return [*graph.path_to(graph.source(place)), place]


def find(
    graph: Graph[S, M], goals: Iterable[Goal[S, M] | Scan[S, M]], budget: Budget = UNLIMITED
) -> list[Witness[S, M]]:
    """The shortest witness of each fault, and of each different cycle, shortest first.

    If the budget runs out, or a goal is in doubt, `graph.gap` says so.
    """
    meter = Meter(budget, free=0 if is_large(graph) else FREE_EDGES)
    witnesses: list[Witness[S, M]] = []
    for goal in goals:
        if isinstance(goal, BadCycle):
            witnesses += _cycles(graph, goal, meter)
        else:
            witnesses += (goal if isinstance(goal, Scan) else Scan(goal)).finish(graph, meter)
    return sorted(witnesses, key=lambda witness: len(witness.trace.moves))


def _cycles(graph: Graph[S, M], goal: BadCycle[S, M], meter: Meter) -> list[Witness[S, M]]:
    cycle = _where_modelled(graph, goal.cycle)
    components = fair_components(graph, cycle, meter)
    best: dict[tuple[Fault, frozenset[Hashable]], Witness[S, M]] = {}
    batch: list[Component] = []
    try:
        if goal.doubt:
            if not graph.gap and next(components, None) is not None:
                graph.gap = goal.doubt
            return []
        sizes = (BATCH_GROWTH**n if goal.graded else 1 for n in count(1))
        while batch := list(islice(components, next(sizes))):
            for fault, component in zip(_faults(graph, goal, batch, meter), batch, strict=True):
                key = fault, frozenset(move.effect() for move in component.moves())
                bound = len(best[key].trace.moves) if key in best else None
                for trace in lassos(graph, cycle, component, bound, meter):
                    best[key] = Witness(fault, trace)
    except Spent as spent:
        if batch and not best and graph.gap in (None, str(spent)):
            graph.gap = f"a loop was found, but {spent} before it could be examined"
        graph.cut_short(str(spent))
    return list(best.values())


def _faults(
    graph: Graph[S, M], goal: BadCycle[S, M], components: list[Component], meter: Meter
) -> list[Fault]:
    if not goal.graded:
        return [goal.fault] * len(components)
    members = [graph.states[next(iter(component))] for component in components]
    return [
        evolve(goal.fault, kind="escapable" if escapes else "inescapable")
        for escapes in escapable(graph.system, goal.cycle, members, meter)
    ]


def _where_modelled(graph: Graph[S, M], cycle: Cycle[S, M]) -> Cycle[S, M]:
    """A state for which the model cannot answer a test fails it, and leaves a gap."""

    def guarded(test: Callable[[S], bool]) -> Callable[[S], bool]:
        def passes(state: S) -> bool:
            try:
                return test(state)
            except Unmodelled as unmodelled:
                graph.gap = graph.gap or str(unmodelled)
                return False

        return passes

    return evolve(cycle, within=guarded(cycle.within), visits=tuple(map(guarded, cycle.visits)))
