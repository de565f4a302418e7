"""The points at which a property's goals are met in a guarded graph."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from typing import Any

from schedcheck._search.goals import BadCycle, BadState, BadStep, Fault, Goal
from schedcheck._symbolic.batch import Batch, Bits
from schedcheck._symbolic.cycles import Component
from schedcheck._symbolic.decisions import Decision, Leaf
from schedcheck._symbolic.graph import GuardedGraph, Reach

Hit = tuple[Fault, Hashable, Bits]
"""A fault, what tells this occurrence from others of it, and the points at which it occurs."""


class _Steps:
    """A function of transitions. Those for which it is false whatever the numbers are dropped."""

    def __init__(self, graph: GuardedGraph, function: Callable[[Any, Any, Any], Any]) -> None:
        self._graph, self._function, self._seen = graph, function, 0
        self._open: dict[int, list[tuple[int, Decision]]] = {}

    def is_ever_true(self, reach: Reach) -> bool:
        return any(leaf.value for leaf in self._try_new(reach)) or any(
            leaf.value for leaf, _, _ in self.results(reach)
        )

    def _try_new(self, reach: Reach) -> Iterator[Leaf]:
        """The result for each new edge, at one point at which it is taken."""
        graph, tracker = self._graph, reach.batch.tracker
        for node, place, point in graph.discoveries[self._seen :]:
            target, move = graph.edges[node][place]
            decision = Decision(self._function, graph.states[node], move, graph.states[target])
            reach.effort.tick()
            tracker.go_to(point)
            leaf = tracker.run(decision)
            if leaf.value or leaf.unmodelled or decision.root is not leaf:
                self._open.setdefault(node, []).append((place, decision))
            self._seen += 1
            yield leaf

    def results(self, reach: Reach) -> Iterator[tuple[Leaf, Any, Bits]]:
        graph = self._graph
        for _ in self._try_new(reach):
            pass
        for node, decisions in self._open.items():
            guards = reach.guards(node)
            for place, decision in decisions:
                for leaf, bits in reach.batch.split(decision, guards.get(place, 0)).items():
                    yield leaf, graph.edges[node][place][1], bits


class Watch:
    """One property's goals on one graph. `gap` is set if a goal met something unmodelled."""

    def __init__(
        self,
        graph: GuardedGraph,
        goals: Sequence[Goal[Any, Any]],
        relevant: Callable[[Any, Any], bool],
    ) -> None:
        self._graph, self._relevant = graph, relevant
        self.gap: str | None = None
        self.exercised = False
        self._relevance = _Steps(graph, lambda before, move, _: bool(relevant(before, move)))
        self._steps = [_Steps(graph, _listed(g.faults)) for g in goals if isinstance(g, BadStep)]
        self._states: list[tuple[bool, Any, dict[int, Decision]]] = [
            (g.at_rest, _listed(g.faults), {}) for g in goals if isinstance(g, BadState)
        ]
        self.cycles = [goal for goal in goals if isinstance(goal, BadCycle)]
        self._decisions: dict[tuple[Any, Any], Decision] = {}

    def _split(self, batch: Batch, test: Any, subject: Any, bits: Bits) -> list[tuple[Any, Bits]]:
        """The true results of a function of one state or move."""
        if (decision := self._decisions.get((test, subject))) is None:
            decision = self._decisions[test, subject] = Decision(test, subject)
        parts = batch.split(decision, bits)
        for leaf in parts:
            self.gap = self.gap or leaf.unmodelled
        return [(leaf.value, part) for leaf, part in parts.items() if leaf.value]

    def hits(self, reach: Reach) -> Iterator[Hit]:
        """Those of states and steps."""
        graph = self._graph
        self.exercised = self.exercised or self._relevance.is_ever_true(reach)
        for steps in self._steps:
            for leaf, move, bits in steps.results(reach):
                self.gap = self.gap or leaf.unmodelled
                yield from ((fault, move, bits) for fault in leaf.value or ())
        for at_rest, test, decisions in self._states:
            for node in graph.restful if at_rest else reach.nodes:
                if among := reach.at_rest(node) if at_rest else reach.reached(node):
                    if (decision := decisions.get(node)) is None:
                        decision = decisions[node] = Decision(test, graph.states[node])
                    for leaf, bits in reach.batch.split(decision, among).items():
                        self.gap = self.gap or leaf.unmodelled
                        if leaf.value:
                            yield from ((fault, None, bits) for fault in leaf.value)

    def may_cycle(self, batch: Batch, moves: Collection[Any]) -> bool:
        """False if these moves lack one that each of the cycles has to take."""
        return any(
            all(
                any(self._split(batch, test, move, batch.everything) for move in moves)
                for test in goal.cycle.takes
            )
            for goal in self.cycles
        )

    def cycle_hits(self, batch: Batch, component: Component) -> Iterator[Hit]:
        def where(test: Callable[[Any], Any], subject: Any, among: Bits) -> Bits:
            found = 0
            for _, bits in self._split(batch, test, subject, among):
                found = found | bits if found else bits
            return found

        for goal in self.cycles:
            for edge in component.fair_edges(goal.cycle, where):
                yield goal.fault, edge.move, edge.guard


def _listed(faults: Callable[..., Any]) -> Callable[..., tuple[Fault, ...]]:
    return lambda *args: tuple(faults(*args))
