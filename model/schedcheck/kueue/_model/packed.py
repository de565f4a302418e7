"""Kueue's states as single integers, for large searches.

A state is split into its timestamps and its *core*, which is all the rest. A step changes the
timestamps in a way that depends on nothing else, and only a cycle reads them, and then only a few.
So a few calls of the model fill tables that serve all the other states.
"""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar

from schedcheck.kueue._model.memoised import MemoisedDecisions
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.kueue._scheduler.timestamps import Order
from schedcheck.kueue._scheduler.workload_set import WorkloadSet

if TYPE_CHECKING:
    from schedcheck.kueue._model.model import KueueModel

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_BITS = 30
_ORDER = (1 << _BITS) - 1

_Edge = tuple[Step, int, dict[int, int]]
"""A step, the core that it leads to, and the timestamps after it for those before."""


class _Table(dict[K, V]):
    """A memo that costs no call once it has the answer."""

    def __init__(self, fill: Callable[[K], V]) -> None:
        self.fill = fill

    def __missing__(self, key: K) -> V:
        value = self[key] = self.fill(key)
        return value


def _numbering(values: list[Any], shift: int = 0) -> _Table[Any, int]:
    def number(value: Any) -> int:
        values.append(value)
        return len(values) - 1 << shift

    return _Table(number)


class PackedModel:
    def __init__(self, model: "KueueModel", decisions: MemoisedDecisions) -> None:
        self._model, self._decisions = model, decisions
        self._orders: list[Order] = []
        self._cores: list[State] = []
        self._order_of, self._core_of = _numbering(self._orders), _numbering(self._cores, _BITS)
        self._reading_of = _numbering([])
        self._orders_after = _Table(self._order_table)
        # For each core: what a cycle reads of each order. Many cores share one table.
        self._shared_readings: _Table[Hashable, dict[int, int]] = _Table(lambda key: {})
        self._readings: dict[int, dict[int, int]] = _Table(
            lambda core: self._shared_readings[decisions.timestamps_read_key(self._cores[core])]
        )
        self._known: dict[int, tuple[_Edge, ...]] = {}
        self._covers = _Table(self._covering_core)
        self.initial = self._core(model.initial) | self._order_of[model.initial.timestamps]

    def unpack(self, code: int) -> State:
        return self._cores[code >> _BITS]._replace(timestamps=self._orders[code & _ORDER])

    def forget(self) -> None:
        for table in (
            self._core_of,
            self._orders_after,
            self._shared_readings,
            self._readings,
            self._known,
            self._covers,
        ):
            table.clear()

    def moves(self, code: int) -> list[tuple[Step, int]]:
        order = code & _ORDER
        readings = self._readings[code >> _BITS]
        if (reading := readings.get(order)) is None:
            read = self._decisions.timestamps_read(self.unpack(code))
            reading = readings[order] = self._reading_of[read]
        if (edges := self._known.get(seen := code - order + reading)) is None:
            edges = self._known[seen] = self._edges(self.unpack(code))
        return [(step, core | orders[order]) for step, core, orders in edges]

    def covering(self, code: int) -> int | None:
        core = self._covers[code >> _BITS]
        return None if core is None else core | code & _ORDER

    def _core(self, state: State) -> int:
        return self._core_of[state._replace(timestamps=())]

    def _order_table(self, times: tuple[WorkloadSet, WorkloadSet]) -> dict[int, int]:
        after = self._model.timestamps_after
        return _Table(lambda order: self._order_of[after(self._orders[order], *times)])

    def _edges(self, state: State) -> tuple[_Edge, ...]:
        moves, orders = self._model.moves(state), self._orders_after
        return tuple(
            [(step, self._core(to), orders[step.unstamps, step.stamps]) for step, to in moves]
        )

    def _covering_core(self, number: int) -> int | None:
        wider = self._model.covering(self._cores[number])
        return None if wider is None else self._core(wider)
