"""Kueue's states as single integers, for large searches.

A state is split into its creation order and its *core*, which is all the rest. A step changes the
order in a way that depends on nothing else, and only a cycle reads it, through a small `view`. So
a few calls of the model fill tables that serve all the other states.
"""

from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from schedcheck.kueue._scheduler.state import Ranks, State, Step, new_state, unranked

if TYPE_CHECKING:
    from schedcheck.kueue._model.model import KueueModel

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_BITS = 30
_ORDER = (1 << _BITS) - 1
_AGES = State._fields.index("ages")

_Edge = tuple[Step, int, dict[int, int]]
"""A step, the core that it leads to, and the order after it for each order before."""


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
    def __init__(self, model: "KueueModel") -> None:
        self._model = model
        self._orders: list[Ranks] = []
        self._cores: list[State] = []
        self._order_of, self._core_of = _numbering(self._orders), _numbering(self._cores, _BITS)
        self._view_of = _numbering([])
        self._aged: _Table[tuple[int, int], dict[int, int]] = _Table(
            lambda masks: _Table(partial(self._order_after, *masks))
        )
        self._lenses: _Table[Hashable, dict[int, int]] = _Table(lambda lens: {})
        self._views: dict[int, dict[int, int]] = _Table(
            lambda core: self._lenses[model.lens(self._cores[core])]
        )
        self._known: dict[int, tuple[_Edge, ...]] = {}
        self._covers = _Table(self._cover)
        self.initial = self._core(model.initial) | self._order_of[model.initial.ages]

    def unpack(self, code: int) -> State:
        core = self._cores[code >> _BITS]
        return new_state((*core[:_AGES], self._orders[code & _ORDER], *core[_AGES + 1 :]))

    def forget(self) -> None:
        for table in (
            self._core_of,
            self._aged,
            self._lenses,
            self._views,
            self._known,
            self._covers,
        ):
            table.clear()

    def moves(self, code: int) -> list[tuple[Step, int]]:
        order = code & _ORDER
        views = self._views[code >> _BITS]
        if (view := views.get(order)) is None:
            view = views[order] = self._view_of[self._model.view(self.unpack(code))]
        if (edges := self._known.get(seen := code - order + view)) is None:
            edges = self._known[seen] = self._edges(self.unpack(code))
        return [(step, core | aged[order]) for step, core, aged in edges]

    def covering(self, code: int) -> int | None:
        core = self._covers[code >> _BITS]
        return None if core is None else core | code & _ORDER

    def _core(self, state: State) -> int:
        return self._core_of[new_state((*state[:_AGES], (), *state[_AGES + 1 :]))]

    def _order_after(self, unstamps: int, stamps: int, order: int) -> int:
        ages = unranked(self._orders[order], unstamps)
        return self._order_of[self._model.stamped(ages, stamps) if stamps else ages]

    def _edges(self, state: State) -> tuple[_Edge, ...]:
        moves, aged = self._model.moves(state), self._aged
        return tuple(
            [(step, self._core(to), aged[step.unstamps, step.stamps]) for step, to in moves]
        )

    def _cover(self, number: int) -> int | None:
        wider = self._model.covering(self._cores[number])
        return None if wider is None else self._core(wider)
