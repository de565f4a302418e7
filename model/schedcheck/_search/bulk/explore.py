"""Breadth-first exploration of thousands of states at a time."""

import gc
from collections.abc import Callable
from typing import Any, Generic

import numpy as np

from schedcheck._search.budget import Budget
from schedcheck._search.bulk.frames import Frame, Selection, merged
from schedcheck._search.bulk.graph import MONITOR, BulkGraph
from schedcheck._search.bulk.index import ABSENT, Numbers, RowIndex, extend, extended
from schedcheck._search.bulk.pace import batches
from schedcheck._search.bulk.packing import MOVE, BulkSystem, Packing
from schedcheck._search.bulk.reads import Reader
from schedcheck._search.bulk.tables import Column, Values
from schedcheck._search.graph import Graph, Progress
from schedcheck._search.system import InParts, M, Monitored, S, System

# Edges have 32-bit numbers, which NumPy would let wrap round. This is well below that limit.
MOST_EDGES = 2_000_000_000


Observe = Callable[[Selection, Frame], Column]
"""A monitor's next memories, given the states before some steps, and those steps."""


def _observer(system: Monitored[Any, Any], packing: Packing, memories: Values) -> Observe:
    observe = system.observe
    if not isinstance(observe, InParts):
        whole = Reader(packing, lambda of, old, new: observe(of[0], old, of[1], new), 2, memories)
        return lambda before, steps: whole([steps[MONITOR], steps[MOVE]], before, steps.selected())
    note, keep = observe.noted, observe.kept
    noted = Reader(packing, lambda given, before: note(before, *given), 1)
    kept = Reader(packing, lambda given, after: keep(given[0], given[1], after), 1, memories)
    return lambda before, steps: kept(
        [steps[MONITOR], noted([steps[MOVE]], before)], steps.selected()
    )


class Explorer(Generic[S, M]):
    """Gives the nodes and edges the same numbers as a search of one state at a time would.

    `bulk` is the form of `system`, or of the system that it monitors.
    """

    def __init__(self, system: System[S, M], bulk: BulkSystem) -> None:
        self._bulk, self._graph = bulk, BulkGraph(system, bulk.packing)
        start = bulk.packing.frame([bulk.packing.initial])
        self._observe: Observe | None = None
        if isinstance(system, Monitored):
            memories = Values()
            self._observe = _observer(system, bulk.packing, memories)
            start = start.replace(**{MONITOR: memories.column([system.memory])})
        self._values = {name: column.values for name, column in start.columns.items()}
        self._index = RowIndex(len(self._values))
        self._index.add(start.numbers(self._values))
        self._graph.found_by.append(-1)

    def run(self, budget: Budget, progress: Progress | None) -> Graph[S, M]:
        graph = self._graph
        for start, stop in batches(0, lambda: len(graph.found_by)):
            gc.collect(0)
            if progress:
                progress(len(graph.found_by))
            if reason := budget.spent(len(graph.found_by), graph.room_for_cycles()):
                graph.gap = reason
                break
            if len(graph.targets) > MOST_EDGES:
                graph.gap = f"a graph cannot have more than {MOST_EDGES:,} edges"
                break
            self._expand(Frame(self._columns(start, stop)), budget.states)
            if graph.expanded < stop:
                graph.gap = budget.spent(len(graph.found_by))
                break
        self._index.close()
        graph.set_states(self._columns(0, len(graph.found_by)))
        return graph

    def _columns(self, start: int, stop: int) -> dict[str, Column]:
        pairs = zip(self._values.items(), self._index.columns(start, stop), strict=True)
        return {name: Column(numbers, values) for (name, values), numbers in pairs}

    def _expand(self, states: Frame, most: int | None) -> None:
        """Adds the edges of the next nodes, but of none once there are more than `most` states."""
        graph, covered, count = self._graph, np.zeros(len(states), np.bool_), len(states)
        wider = self._bulk.covering(states)
        known = self._index.find(wider.numbers(self._values)) != ABSENT
        covered[wider.origins[known]] = True
        steps = self._steps(states, np.flatnonzero(~covered))
        if len(late := self._covered_meanwhile(wider.at(np.flatnonzero(~known)), steps, count)):
            covered[late] = True
            steps = steps.at(np.flatnonzero(~covered[steps.origins]))
        targets, new = self._index.add(steps.numbers(self._values))
        if most and self._index.size > most:
            count = int(steps.origins[new[most - len(graph.found_by)]]) + 1
            new = new[steps.origins[new] < count]
        ends = np.cumsum(np.bincount(steps.origins, minlength=count)[:count])
        graph.unexpanded.update((np.flatnonzero(covered[:count]) + graph.expanded).tolist())
        extend(graph.found_by, new + len(graph.targets))
        extend(graph.first, ends + len(graph.targets))
        extend(graph.targets, targets[: ends[-1]])
        graph.moves.numbers = extended(graph.moves.numbers, steps[MOVE].numbers[: ends[-1]])

    def _steps(self, states: Frame, rows: Numbers) -> Frame:
        steps = merged(list(self._bulk.moves(states.at(rows))), [*self._values, MOVE])
        if self._observe is None:
            return steps
        before = states.selected().at(steps.origins)
        return steps.replace(**{MONITOR: self._observe(before, steps)})

    def _covered_meanwhile(self, wider: Frame, steps: Frame, count: int) -> Numbers:
        """The rows whose covering state is found from an earlier row, which is not covered."""
        late: Numbers = np.empty(0, np.intp)
        if not len(wider):
            return late
        awaited = RowIndex(len(self._values))
        numbers = awaited.add(wider.numbers(self._values))[0]
        steps = steps.like(wider, self._values)
        reached = awaited.find(steps.numbers(self._values))
        sources, reached = steps.origins[reached != ABSENT], reached[reached != ABSENT]
        while True:
            taken = ~np.isin(sources, late)
            earliest = np.full(awaited.size, count)
            np.minimum.at(earliest, reached[taken], sources[taken])
            before, late = late, wider.origins[earliest[numbers] < wider.origins]
            if np.array_equal(before, late):
                return late
