"""Sharing a decision between states that differ only in timestamps which it never compared.

A user's piece may read any timestamp, so they are all in its key. Most decisions compare none.
"""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

from schedcheck.kueue._model.keys import LEFT_OUT
from schedcheck.kueue._model.memoised import MemoisedDecisions
from schedcheck.kueue._scheduler.state import State
from schedcheck.kueue._scheduler.timestamps import Order
from schedcheck.kueue._scheduler.workload_set import WorkloadSet

T = TypeVar("T")


class _WatchedOrder:
    """Stands for an order, and notes whether it was read. Only these methods tell anything of it.

    Hashing counts as reading, since a cache's answer may have come from comparing times.
    """

    __slots__ = ("_order", "was_read")

    def __init__(self, order: Order) -> None:
        self._order, self.was_read = order, False

    def _read(self) -> Order:
        self.was_read = True
        return self._order

    def __iter__(self) -> Iterator[WorkloadSet]:
        return iter(self._read())

    def __bool__(self) -> bool:
        return bool(self._read())

    def __hash__(self) -> int:
        return hash(self._read())

    def __eq__(self, other: object) -> bool:
        return self is other or self._read() == other


class SharingDecisions(MemoisedDecisions):
    """For ranks that are looked up only when compared. Not for symbolic numbers."""

    def _by_visible(self, decide: Callable[..., T]) -> Callable[..., T]:
        # By the rest of the key, and then by the order, or under None if that was not read.
        known: dict[Hashable, dict[Order | None, T]] = {}

        def decided(state: State, *more: Hashable) -> T:
            by_order = known.setdefault((state._replace(timestamps=LEFT_OUT), *more), {})
            if None in by_order:
                return by_order[None]
            # The order may be watched by a caller, so it is not hashed without need.
            if by_order and state.timestamps in by_order:
                return by_order[state.timestamps]
            order: Any = _WatchedOrder(state.timestamps)
            result = decide(state._replace(timestamps=order), *more)
            by_order[state.timestamps if order.was_read else None] = result
            return result

        return decided
