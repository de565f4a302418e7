"""A hash table that numbers whole arrays of rows in one call."""

from array import array
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.signedinteger[Any]]
ABSENT = -1

_ROWS_PER_REHASH = 2**16
# Rows that collide cost a pass each. A small table can afford still more slots a row.
_SLOTS_PER_ROW = 3
_FEW_SLOTS, _SPARSENESS = 2**17, 16
_BITS_PER_WORD = 63
# A slot and a row's number fit one word together.
_SLOT_BITS, _NUMBER_BITS = 32, 31
# 2**64 over the golden ratio, as in Fibonacci hashing.
_FACTOR, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


def viewed(stored: "array[int]") -> Numbers:
    """The same memory as NumPy's array. It cannot grow while that is in use."""
    numbers: Numbers = np.frombuffer(stored, stored.typecode)
    return numbers


def _is_short(numbers: Numbers) -> bool:
    return bool(numbers.max(initial=0) <= np.iinfo(np.int16).max)


def extend(stored: "array[int]", numbers: Numbers) -> None:
    stored.frombytes(np.ascontiguousarray(numbers, stored.typecode).view(np.uint8).data)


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


class _Fields:
    """Where in a few 64-bit words each column of a row lies."""

    def __init__(self, needed: Sequence[int]) -> None:
        words: list[list[int]] = [[]]
        for column, bits in enumerate(needed):
            if bits + sum(needed[each] for each in words[-1]) > _BITS_PER_WORD:
                words.append([])
            words[-1].append(column)
        self.words = len(words)
        self.places: list[tuple[int, int, int]] = []
        for word, columns in enumerate(words):
            # Bits to spare put off the day when every row has to be packed again.
            spare = _BITS_PER_WORD - sum(needed[each] for each in columns)
            shift = 0
            for column in columns:
                self.places.append((word, shift, bits := needed[column] + spare // len(columns)))
                shift += bits

    def hold(self, needed: Sequence[int]) -> bool:
        return all(bits <= room for bits, (_, _, room) in zip(needed, self.places, strict=True))

    def packed(self, columns: Sequence[Numbers]) -> list[Numbers]:
        words: list[Numbers] = [np.zeros(len(columns[0]), np.int64) for _ in range(self.words)]
        for column, (word, shift, bits) in zip(columns, self.places, strict=True):
            if bits:
                words[word] |= np.left_shift(column, shift, dtype=np.int64)
        return words

    def unpacked(self, words: Sequence[Numbers], needed: Sequence[int]) -> Iterator[Numbers]:
        for (word, shift, room), bits in zip(self.places, needed, strict=True):
            column: Any = np.empty(len(words[word]), np.int16 if bits < 16 else np.int32)
            np.right_shift(words[word], shift, out=column, casting="unsafe")
            column &= (1 << min(bits, room)) - 1
            yield column


class RowIndex:
    """Numbers rows of `width` integers from 0 up, in the order in which they are first added.

    Rows are given as one array for each column, and kept as few words. A row whose slot is taken
    tries the next.
    """

    def __init__(self, width: int) -> None:
        self.size = 0
        self._needed = [0] * width
        self._fields = _Fields(self._needed)
        self._words: list[Numbers] = [np.zeros(1, np.int64)]
        self._slots: Numbers = np.full(_slots_for(0), ABSENT, np.int32)

    def columns(self, start: int, stop: int) -> list[Numbers]:
        """The rows with these numbers, in short integers where they fit."""
        return [*self._fields.unpacked([word[start:stop] for word in self._words], self._needed)]

    def close(self) -> None:
        """Frees all that `columns` does not need."""
        del self._slots

    def find(self, columns: Sequence[Numbers]) -> Numbers:
        """Each row's number, or `ABSENT`."""
        return self._find(self._packed(columns))

    def numbers(self, columns: Sequence[Numbers]) -> Numbers:
        """The same as `add`, with less time and memory where few rows are new."""
        found = self._find(words := self._packed(columns))
        if len(absent := np.flatnonzero(found == ABSENT)):
            found[absent] = self._add([word[absent] for word in words])[0]
        return found

    def add(self, columns: Sequence[Numbers]) -> tuple[Numbers, Numbers]:
        """Each row's number, and the places of the rows that got a new one."""
        return self._add(self._packed(columns))

    def _packed(self, columns: Sequence[Numbers]) -> list[Numbers]:
        pairs = zip(self._needed, columns, strict=True)
        self._needed = [max(bits, int(each.max(initial=0)).bit_length()) for bits, each in pairs]
        if not self._fields.hold(self._needed):
            known = self.columns(0, max(self.size, 1))
            self._fields = _Fields(self._needed)
            self._words = self._fields.packed(known)
            self._rehash(self.size)
        return self._fields.packed(columns)

    def _find(self, words: Sequence[Numbers]) -> Numbers:
        slots = self._home(words)
        found = self._slots.take(slots)
        rows = np.flatnonzero(self._differ(found, words) & (found != ABSENT))
        slots = slots[rows]
        while len(rows):
            found[rows] = owners = self._slots.take(slots := self._next(slots))
            going = self._differ(owners, [word[rows] for word in words]) & (owners != ABSENT)
            rows, slots = rows[going], slots[going]
        return found

    def _add(self, words: Sequence[Numbers]) -> tuple[Numbers, Numbers]:
        start, count = self.size, len(words[0])
        self._words = [grown(stored, start + count) for stored in self._words]
        if _slots_for(start + count) > len(self._slots):
            self._rehash(start + count)
        # Every row is stored under a provisional number, with which it may claim a free slot.
        for stored, word in zip(self._words, words, strict=True):
            stored[start : start + count] = word
        provisional = np.arange(start, start + count, dtype=np.int32)
        slots = self._home(words)
        found = self._claim(slots, provisional)
        rows = np.flatnonzero(self._differ(found, words))
        onward, words_left = slots.take(rows), [word.take(rows) for word in words]
        while len(rows):
            slots[rows] = onward = self._next(onward)
            found[rows] = owners = self._claim(onward, provisional.take(rows))
            left = np.flatnonzero(self._differ(owners, words_left))
            rows, onward = rows.take(left), onward.take(left)
            words_left = [word.take(left) for word in words_left]
        new = np.flatnonzero(found == provisional)
        if len(new):
            self.size += len(new)
            self._slots[slots[new]] = provisional[new] = np.arange(start, self.size)
            for stored, word in zip(self._words, words, strict=True):
                stored[start : self.size] = word[new]
            fresh = np.flatnonzero(found >= start)
            found[fresh] = provisional[found[fresh] - start]
        return found, new

    def _claim(self, slots: Numbers, numbers: Numbers) -> Numbers:
        """The owner of each slot, after the lowest of the numbers that ask has got a free one."""
        owners = self._slots.take(slots)
        free = np.flatnonzero(owners == ABSENT)
        if len(free):
            asked, asking = slots[free], numbers[free]
            # Without its sign, `ABSENT` is the highest of numbers.
            np.minimum.at(self._slots.view(np.uint32), asked, asking.view(np.uint32))
            owners[free] = self._slots.take(asked)
        return owners

    def _differ(self, numbers: Numbers, words: Sequence[Numbers]) -> NDArray[np.bool_]:
        pairs = zip(self._words, words, strict=True)
        differ: NDArray[np.bool_] = reduce(or_, [old.take(numbers) != new for old, new in pairs])
        return differ

    def _home(self, words: Sequence[Numbers]) -> Numbers:
        mixed = words[0].view(np.uint64) * _FACTOR
        for word in words[1:]:
            mixed = (mixed ^ mixed >> _HALF ^ word.view(np.uint64)) * _FACTOR
        # Rows are runs of small numbers, which a product alone would leave in clusters.
        mixed ^= mixed >> _HALF
        mixed *= _FACTOR
        mixed >>= np.uint64(65 - len(self._slots).bit_length())
        return mixed.view(np.int64)

    def _next(self, slots: Numbers) -> Numbers:
        return (slots + 1) & (len(self._slots) - 1)

    def _rehash(self, rows: int) -> None:
        """Places every row again, in a table with room for so many."""
        # The old table goes first, so that the two are never in memory together.
        del self._slots
        self._slots = np.full(_slots_for(rows), ABSENT, np.int32)
        first_free, past_the_end = 0, []
        for homes, numbers in self._by_home():
            # Each goes to its home slot, or else just after the row before it.
            places = np.arange(len(homes))
            slots = np.maximum(np.maximum.accumulate(homes - places), first_free) + places
            first_free, fitting = slots[-1] + 1, np.searchsorted(slots, len(self._slots))
            self._slots[slots[:fitting]] = numbers[:fitting]
            past_the_end += numbers[fitting:].tolist()
        # Those go round to the first free slots, as `_next` would take them.
        slot = 0
        for number in past_the_end:
            while self._slots[slot] != ABSENT:
                slot += 1
            self._slots[slot] = number

    def _by_home(self) -> Iterator[tuple[Numbers, Numbers]]:
        """The home slots and numbers of all rows, by home slot, a part at a time to save memory."""
        both, starts = np.empty(self.size, np.int64), range(0, self.size, _ROWS_PER_REHASH)
        for start in starts:
            end = min(start + _ROWS_PER_REHASH, self.size)
            homes = self._home([stored[start:end] for stored in self._words])
            both[start:end] = homes << _NUMBER_BITS | np.arange(start, end)
        both.sort()
        for start in starts:
            part = both[start : start + _ROWS_PER_REHASH]
            yield part >> _NUMBER_BITS, part & (2**_NUMBER_BITS - 1)


def _slots_for(rows: int) -> int:
    """The size of a table for so many rows: a power of two, with a slot always free."""
    slots = max(_SLOTS_PER_ROW * rows, min(_SPARSENESS * rows, _FEW_SLOTS), 2)
    return 1 << min((slots - 1).bit_length(), _SLOT_BITS)
