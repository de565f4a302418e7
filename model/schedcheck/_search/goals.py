"""The forms that a violation can take, and the search for the shortest of each kind."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, Generic

from attrs import evolve, frozen

from schedcheck._base.errors import Unmodelled
from schedcheck._search.budget import UNLIMITED, Budget
from schedcheck._search.cycles import Cycle, escapable, fair_components, is_large, shortest_lasso
from schedcheck._search.graph import Answers, Graph
from schedcheck._search.system import M, S, Trace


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

    def finish(self, graph: Graph[S, M], budget: Budget) -> list[Witness[S, M]]:
        """All the witnesses. If time runs out, `graph.gap` says so."""
        end = len(graph.states) if isinstance(self.goal, BadState) else graph.expanded
        for found, more in self._answers(graph, end):
            self._keep(graph, found)
            if more and _out_of_time(graph, budget):
                break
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

    If time runs out, or a goal is in doubt, `graph.gap` says so.
    """
    witnesses: list[Witness[S, M]] = []
    for goal in goals:
        if isinstance(goal, BadCycle):
            witnesses += _cycles(graph, goal, budget)
        else:
            witnesses += (goal if isinstance(goal, Scan) else Scan(goal)).finish(graph, budget)
    return sorted(witnesses, key=lambda witness: len(witness.trace.moves))


def _out_of_time(graph: Graph[S, M], budget: Budget) -> bool:
    reason = budget.for_explored().spent()
    graph.gap = graph.gap or reason
    return reason is not None


def _cycles(graph: Graph[S, M], goal: BadCycle[S, M], budget: Budget) -> list[Witness[S, M]]:
    def out_of_time() -> bool:
        """A small graph is searched in any case, since that takes only a moment."""
        return is_large(graph) and _out_of_time(graph, budget)

    if out_of_time():
        return []
    if goal.doubt:
        if not graph.gap and any(fair_components(graph, goal.cycle)):
            graph.gap = goal.doubt
        return []
    components = list(fair_components(graph, goal.cycle))
    faults = [goal.fault] * len(components)
    if goal.graded and components:
        members = [graph.states[min(component)] for component in components]
        kinds = {True: "escapable", False: "inescapable"}
        faults = [
            evolve(goal.fault, kind=kinds[escapes])
            for escapes in escapable(graph.system, goal.cycle, members)
        ]
    best: dict[tuple[Fault, frozenset[Hashable]], Witness[S, M]] = {}
    for fault, component in zip(faults, components, strict=True):
        if best and _out_of_time(graph, budget):
            break
        moves = {graph.moves[edge] for edges in component.values() for edge in edges}
        key = fault, frozenset(move.effect() for move in moves)
        bound = len(best[key].trace.moves) if key in best else None
        if trace := shortest_lasso(graph, goal.cycle, component, bound, out_of_time):
            best[key] = Witness(fault, trace)
    return list(best.values())
