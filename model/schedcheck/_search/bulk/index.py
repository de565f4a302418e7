"""A hash table that numbers whole arrays of rows in one call."""

from array import array
from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.signedinteger[Any]]
ABSENT = -1

_ROWS_PER_REHASH = 2**16
# A small table has more slots than it needs, so that its rows seldom collide.
_FEW_ROWS, _SPARSENESS = 2**16, 8


def viewed(stored: "array[int]") -> Numbers:
    """The same memory as NumPy's array. It cannot grow while that is in use."""
    numbers: Numbers = np.frombuffer(stored, stored.typecode)
    return numbers


def _is_short(numbers: Numbers) -> bool:
    return bool(numbers.max(initial=0) <= np.iinfo(np.int16).max)


def extend(stored: "array[int]", numbers: Numbers) -> None:
    stored.frombytes(numbers.astype(stored.typecode).tobytes())


def extended(stored: "array[int]", numbers: Numbers) -> "array[int]":
    """`extend` for an array of short integers, which becomes one of longer ones if it must."""
    if stored.typecode == "h" and not _is_short(numbers):
        stored = array("i", stored)
    extend(stored, numbers)
    return stored


def grown(numbers: Numbers, size: int, fill: int | None = None) -> Numbers:
    """The array, or a longer copy if it has fewer than `size` places."""
    if size <= len(numbers):
        return numbers
    longer = np.empty(max(size, len(numbers) * 3 // 2), numbers.dtype)
    longer[: len(numbers)] = numbers
    if fill is not None:
        longer[len(numbers) :] = fill
    return longer


def first_places(numbers: Numbers) -> Numbers:
    """Where each value first occurs, in ascending order."""
    return np.sort(np.unique(numbers, return_index=True)[1])


class RowIndex:
    """Numbers rows of `width` integers in the order in which they are first added.

    Rows are given and kept as one array for each column, of short integers while they fit.
    A row whose slot is taken tries the next.
    """

    def __init__(self, width: int) -> None:
        self.columns: list[Numbers] = [np.zeros(1, np.int16) for _ in range(width)]
        self.size = 0
        random = Random(0)
        self._factors = [np.uint64(random.getrandbits(64) | 1) for _ in range(width)]
        self._slots: Numbers = np.full(16, ABSENT, np.int32)

    def find(self, columns: Sequence[Numbers]) -> Numbers:
        """Each row's number, or `ABSENT`."""
        slots = self._home(columns)
        found = self._slots.take(slots)
        rows = np.flatnonzero(self._differ(found, columns) & (found != ABSENT))
        while len(rows):
            slots[rows] = onward = self._next(slots[rows])
            found[rows] = owners = self._slots.take(onward)
            differ = self._differ(owners, [column[rows] for column in columns])
            rows = rows[differ & (owners != ABSENT)]
        return found

    def numbers(self, columns: Sequence[Numbers]) -> Numbers:
        """The same as `add`, with less time and memory where few rows are new."""
        found = self.find(columns)
        if len(absent := np.flatnonzero(found == ABSENT)):
            found[absent] = self.add([column[absent] for column in columns])[0]
        return found

    def add(self, columns: Sequence[Numbers]) -> tuple[Numbers, Numbers]:
        """Each row's number, and the places of the rows that got a new one."""
        start, count = self.size, len(columns[0])
        self._make_room(start + count)
        # Every row is stored under a provisional number, with which it may claim a free slot.
        for place, column in enumerate(columns):
            if self.columns[place].dtype == np.int16 and not _is_short(column):
                self.columns[place] = self.columns[place].astype(np.int32)
            self.columns[place][start : start + count] = column
        provisional = np.arange(start, start + count, dtype=np.int32)
        slots = self._home(columns)
        found = self._claim(slots, provisional)
        rows = np.flatnonzero(self._differ(found, columns))
        while len(rows):
            slots[rows] = onward = self._next(slots[rows])
            found[rows] = owners = self._claim(onward, provisional[rows])
            rows = rows[self._differ(owners, [column[rows] for column in columns])]
        new = np.flatnonzero(found == provisional)
        if len(new):
            self.size += len(new)
            self._slots[slots[new]] = provisional[new] = np.arange(start, self.size)
            for stored, column in zip(self.columns, columns, strict=True):
                stored[start : self.size] = column[new]
            fresh = np.flatnonzero(found >= start)
            found[fresh] = provisional[found[fresh] - start]
        return found, new

    def _claim(self, slots: Numbers, numbers: Numbers) -> Numbers:
        """The owner of each slot, after the lowest of the numbers that ask has got a free one."""
        owners = self._slots.take(slots)
        free = np.flatnonzero(owners == ABSENT)
        if len(free):
            asked = slots[free]
            self._slots[asked] = numbers[free]
            np.minimum.at(self._slots, asked, numbers[free])
            owners[free] = self._slots.take(asked)
        return owners

    def _differ(self, numbers: Numbers, columns: Sequence[Numbers]) -> NDArray[np.bool_]:
        places, differ = numbers.astype(np.intp), np.zeros(len(numbers), np.bool_)
        for stored, column in zip(self.columns, columns, strict=True):
            differ |= stored.take(places) != column
        return differ

    def _home(self, columns: Sequence[Numbers]) -> Numbers:
        mixed = np.zeros(len(columns[0]), np.uint64)
        for column, factor in zip(columns, self._factors, strict=True):
            mixed += column.astype(np.uint64) * factor
        # Rows are runs of small numbers, which a sum alone would leave in clusters.
        mixed ^= mixed >> np.uint64(32)
        mixed *= self._factors[0]
        mixed >>= np.uint64(65 - len(self._slots).bit_length())
        return mixed.view(np.int64)

    def _next(self, slots: Numbers) -> Numbers:
        return (slots + 1) & (len(self._slots) - 1)

    def _make_room(self, size: int) -> None:
        for place, stored in enumerate(self.columns):
            self.columns[place] = grown(stored, size)
        size = max(size, min(_SPARSENESS * size, _FEW_ROWS))
        if 2 * size <= len(self._slots):
            return
        self._slots = np.full(2 ** (2 * size).bit_length(), ABSENT, np.int32)
        for start in range(0, self.size, _ROWS_PER_REHASH):
            end = min(start + _ROWS_PER_REHASH, self.size)
            numbers: Numbers = np.arange(start, end, dtype=np.int32)
            slots = self._home([stored[start:end] for stored in self.columns])
            while len(numbers):
                unplaced = self._claim(slots, numbers) != numbers
                numbers, slots = numbers[unplaced], self._next(slots[unplaced])
