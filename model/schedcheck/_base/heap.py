"""An array heap on tuples that places equal elements where Go's `container/heap` does.

`heapq` sifts differently, and the schedulers' behaviour on ties and on keys that change in
place depends on the exact array.
"""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def heap_push(heap: tuple[T, ...], item: T, less: Callable[[T, T], bool]) -> tuple[T, ...]:
    """The heap with one more element."""
    items = [*heap, item]
    _rise(items, len(heap), less)
    return tuple(items)


def heap_remove(heap: tuple[T, ...], index: int, less: Callable[[T, T], bool]) -> tuple[T, ...]:
    """The heap without the element at `index`; 0 pops the root."""
    *items, last = heap
    if index < len(items):
        items[index] = last
        if _sink(items, index, less) == index:
            _rise(items, index, less)
    return tuple(items)


def _rise(items: list[T], at: int, less: Callable[[T, T], bool]) -> None:
    while at and less(items[at], items[parent := (at - 1) // 2]):
        items[at], items[parent] = items[parent], items[at]
        at = parent


def _sink(items: list[T], at: int, less: Callable[[T, T], bool]) -> int:
    while (child := 2 * at + 1) < len(items):
        if child + 1 < len(items) and less(items[child + 1], items[child]):
            child += 1
        if not less(items[child], items[at]):
            break
        items[at], items[child] = items[child], items[at]
        at = child
    return at
