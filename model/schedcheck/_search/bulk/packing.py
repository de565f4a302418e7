"""States as rows of numbers, and what a system supplies to be searched that way."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import repeat
from operator import attrgetter
from typing import Any, Protocol

from schedcheck._search.bulk.frames import Frame, Selection
from schedcheck._search.bulk.tables import ListTable, Table, Values
from schedcheck._search.bulk.whole import StateByState
from schedcheck._search.system import System

MOVE = "move"


class Packing:
    """Numbers each of the `parts` of a named tuple. Its other fields stay as in `initial`.

    A system gets the tools for its `BulkSystem` from here, so that it need not import NumPy.
    """

    table, list_table = Table, ListTable

    def __init__(self, initial: Any, parts: Sequence[str]) -> None:
        self.initial, self.parts = initial, parts
        self.values = {name: Values() for name in (*parts, MOVE)}
        self._state = partial(tuple.__new__, type(initial))

    def state_by_state(self, system: System[Any, Any]) -> "BulkSystem":
        return StateByState(self, system)

    def frame(self, states: Sequence[Any], moves: Sequence[Any] | None = None) -> Frame:
        columns = {p: self.values[p].column(map(attrgetter(p), states)) for p in self.parts}
        if moves is not None:
            columns[MOVE] = self.values[MOVE].column(moves)
        return Frame(columns)

    def states(self, frame: Frame | Selection) -> list[Any]:
        fields = (
            frame[name].listed() if name in self.parts else repeat(value)
            for name, value in self.initial._asdict().items()
        )
        return [*map(self._state, zip(*fields, strict=False))]


class BulkSystem(Protocol):
    """A system's `moves` and `covering`, for a frame of states with a column for each part."""

    @property
    def packing(self) -> Packing: ...

    def moves(self, states: Frame) -> Iterable[Frame]:
        """The successors, each with its `move`. Those of one state come in the system's order."""

    def covering(self, states: Frame) -> Frame:
        """A row for each state that has a covering one."""
