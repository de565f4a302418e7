"""The bulk form of a system that has none of its own."""

from array import array
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import numpy as np

from schedcheck._search.bulk.frames import Frame
from schedcheck._search.bulk.index import RowIndex, extend, viewed
from schedcheck._search.bulk.tables import Column, spans
from schedcheck._search.system import System, covering_of


class StateByState:
    """Asks the system once for each state, however many monitors and goals follow its edges."""

    def __init__(self, packing: Any, system: System[Any, Any]) -> None:
        self.packing, self._system = packing, system
        self._index = RowIndex(len(packing.parts))
        # The successors of state `n` are those from `_starts[n]` to `_starts[n + 1]`.
        self._starts = array("i", [0])
        self._successors = {name: array("i") for name in packing.values}

    def moves(self, states: Frame) -> Iterator[Frame]:
        numbers = self._index.add(states.numbers(self.packing.parts))[0]
        self._ask_new()
        rows, places = spans(viewed(self._starts), numbers)
        columns = {
            name: Column(viewed(stored).take(places), self.packing.values[name])
            for name, stored in self._successors.items()
        }
        yield states.at(rows).replace(**columns)

    def _ask_new(self) -> None:
        packing, new = self.packing, self._index.columns(len(self._starts) - 1, self._index.size)
        pairs = zip(packing.parts, new, strict=True)
        states = Frame({part: Column(numbers, packing.values[part]) for part, numbers in pairs})
        lists = [self._system.moves(state) for state in packing.states(states)]
        moves = [pair for each in lists for pair in each]
        found = packing.frame([after for _, after in moves], [move for move, _ in moves])
        self._starts.extend([*accumulate(map(len, lists), initial=self._starts[-1])][1:])
        for name, stored in self._successors.items():
            extend(stored, found[name].numbers)

    def covering(self, states: Frame) -> Frame:
        wider = [*map(covering_of(self._system), self.packing.states(states))]
        rows = np.flatnonzero([each is not None for each in wider])
        found = self.packing.frame([each for each in wider if each is not None])
        return states.at(rows).replace(**found.columns)
