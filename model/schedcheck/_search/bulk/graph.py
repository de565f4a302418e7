"""A graph whose states are rows of numbers, and which is asked about many of them at a time."""

from array import array
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from schedcheck._search.bulk.frames import Selection
from schedcheck._search.bulk.index import Numbers, first_places, viewed
from schedcheck._search.bulk.pace import batches
from schedcheck._search.bulk.packing import MOVE, Packing
from schedcheck._search.bulk.reads import Reader
from schedcheck._search.bulk.tables import Column, Values
from schedcheck._search.graph import Answers, Graph
from schedcheck._search.meter import Meter
from schedcheck._search.system import M, Monitored, S, System

MONITOR = "monitor"
"""The column for the memory of a `Monitored` system."""

_STATES_PER_UNPACKING = 2**12


class _Moves(Sequence[Any]):
    def __init__(self, values: Values) -> None:
        self.numbers, self.values = array("h"), values

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, edge: Any) -> Any:
        return self.values.listed[self.numbers[edge]]


class _States(Sequence[Any]):
    def __init__(self, packing: Packing, columns: dict[str, Column]) -> None:
        self._packing, self._columns = packing, columns
        self._size = len(columns[packing.parts[0]].numbers)
        self._lookups = [
            (name, column.values.listed, column.numbers.data) for name, column in columns.items()
        ]

    def __len__(self) -> int:
        return self._size

    def at(self, nodes: Numbers) -> Selection:
        return Selection(self._columns, nodes)

    def unpacked(self, nodes: Numbers) -> list[Any]:
        chosen = self.at(nodes)
        states = self._packing.states(chosen)
        if MONITOR in self._columns:
            return list(zip(states, chosen[MONITOR].listed(), strict=True))
        return states

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, len(self), _STATES_PER_UNPACKING):
            yield from self.unpacked(
                np.arange(start, min(start + _STATES_PER_UNPACKING, len(self)))
            )

    def __getitem__(self, node: Any) -> Any:
        if isinstance(node, slice):
            return self.unpacked(np.arange(*node.indices(len(self))))
        parts = {name: values[numbers[node]] for name, values, numbers in self._lookups}
        if MONITOR not in parts:
            return self._packing.initial._replace(**parts)
        memory = parts.pop(MONITOR)
        return self._packing.initial._replace(**parts), memory


class BulkGraph(Graph[S, M]):
    """The very graph that a plain search gives, in less memory."""

    states: _States
    moves: _Moves

    def __init__(self, system: System[S, M], packing: Packing) -> None:
        super().__init__(system)
        self._packing, self._monitored = packing, isinstance(system, Monitored)
        self.moves = _Moves(packing.values[MOVE])

    def set_states(self, columns: dict[str, Column]) -> None:
        self.states = _States(self._packing, columns)

    def steps(self, nodes: range | None = None) -> Iterator[tuple[int, S, M, S]]:
        begin, end = self._edges_of(range(self.expanded) if nodes is None else nodes)
        for start in range(begin, end, _STATES_PER_UNPACKING):
            stop = min(start + _STATES_PER_UNPACKING, end)
            edges, sources, moves, targets = self._edges(start, stop)
            before, after = self.states.unpacked(sources), self.states.unpacked(targets)
            yield from zip(edges.tolist(), before, moves.listed(), after, strict=True)

    def _edges_of(self, nodes: range) -> tuple[int, int]:
        return (self.first[nodes.start], self.first[nodes.stop]) if nodes else (0, 0)

    def _edges(self, start: int, stop: int) -> tuple[Numbers, Numbers, Column, Numbers]:
        """These edges, with their sources, moves and targets."""
        low, high = self.source(start), self.source(stop - 1) + 1
        counts = np.diff(viewed(self.first)[low : high + 1].clip(start, stop))
        moves = Column(viewed(self.moves.numbers)[start:stop], self.moves.values)
        sources = np.repeat(np.arange(low, high), counts)
        return np.arange(start, stop), sources, moves, viewed(self.targets)[start:stop]

    def obligations(self, node: int) -> set[str]:
        if node >= self.expanded or node in self.unexpanded:
            return super().obligations(node)
        return {move.event for edge in self.edges(node) if (move := self.moves[edge]).fair}

    def asker(self, ask: Callable[[S], Hashable]) -> Callable[[Numbers], Column]:
        """A function that gives the answers for any nodes."""
        if self._monitored:
            reader = Reader(self._packing, lambda given, state: ask((state, *given)), 1)  # type: ignore[arg-type]
        else:
            reader = Reader(self._packing, lambda _, state: ask(state), 1)

        def answers(nodes: Numbers) -> Column:
            chosen = self.states.at(nodes)
            return reader([chosen[MONITOR]] if self._monitored else [], chosen)

        return answers

    def ask_states(
        self, ask: Callable[[S], Hashable], nodes: range, *, at_rest: bool
    ) -> Iterator[Answers]:
        answers, end = self.asker(ask), min(nodes.stop, self.expanded) if at_rest else nodes.stop
        for start, stop in batches(nodes.start, lambda: end):
            asked = self._resting(start, stop) if at_rest else np.arange(start, stop)
            yield _firsts(answers(asked), asked), stop < end

    def _resting(self, start: int, stop: int) -> Numbers:
        busy = np.zeros(stop - start, np.bool_)
        if self.first[start] < self.first[stop]:
            _, sources, moves, _ = self._edges(self.first[start], self.first[stop])
            fair = np.array([move.fair for move in moves.values.listed]).take(moves.numbers)
            busy[sources[fair] - start] = True
        idle = (np.flatnonzero(~busy) + start).tolist()
        return np.array([node for node in idle if node not in self.unexpanded], np.intp)

    def ask_steps(self, ask: Callable[[S, M, S], Hashable], nodes: range) -> Iterator[Answers]:
        def asked(given: tuple[Any, ...], before: Any, after: Any) -> Hashable:
            if self._monitored:
                before, after = (before, given[1]), (after, given[2])
            return ask(before, given[0], after)

        reader = Reader(self._packing, asked, 2)
        begin, end = self._edges_of(nodes)
        for start, stop in batches(begin, lambda: end):
            edges, sources, moves, targets = self._edges(start, stop)
            before, after = self.states.at(sources), self.states.at(targets)
            memories = [before[MONITOR], after[MONITOR]] if self._monitored else []
            answers = reader([moves, *memories], before, after)
            yield _firsts(answers, edges), stop < end

    def _any_step(self, test: Callable[[S, M], bool], meter: Meter | None) -> bool:
        asked = self.ask_steps(
            lambda before, move, _: bool(test(before, move)), range(self.expanded)
        )
        for found, more in asked:
            if found:
                return True
            if meter and more:
                meter.look()
        return False


def _firsts(answers: Column, places: Numbers) -> list[tuple[Any, int]]:
    """Each true answer with the first place that gave it."""
    rows = np.flatnonzero(answers.truths())
    rows = rows[first_places(answers.numbers[rows])]
    return list(zip(answers.at(rows).listed(), places[rows].tolist(), strict=True))
