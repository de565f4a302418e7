"""Functions applied to whole columns of values, and called only for arguments that are new."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from schedcheck._search.bulk.index import ABSENT, Numbers, RowIndex, grown

# A table of several arguments with more combinations keeps only those that it has met.
MOST_GRID_BITS = 20


class Values:
    """Numbers values in the order in which they are first met."""

    def __init__(self) -> None:
        self.listed: list[Any] = []
        self._numbers: dict[Hashable, int] = {}

    def number(self, value: Hashable) -> int:
        number = self._numbers.setdefault(value, len(self.listed))
        if number == len(self.listed):
            self.listed.append(value)
        return number

    def column(self, values: Iterable[Hashable]) -> "Column":
        return Column(np.array([*map(self.number, values)], np.int32), self)


class Column:
    """One value for each row, kept as its number among `values`."""

    __slots__ = ("numbers", "values")

    def __init__(self, numbers: Numbers, values: Values) -> None:
        self.numbers, self.values = numbers, values

    def at(self, rows: Numbers) -> "Column":
        return Column(self.numbers.take(rows), self.values)

    def listed(self) -> list[Any]:
        return [*map(self.values.listed.__getitem__, self.numbers.tolist())]

    def truths(self) -> Any:
        """An array that says of each row whether its value is true."""
        return np.array([*map(bool, self.values.listed)], np.bool_).take(self.numbers)


class Table:
    """A pure function of columns. Each of its arguments must always have the same `Values`.

    Its results are numbered `into` the values given, or else into its own.
    """

    def __init__(self, function: Callable[..., Hashable], into: Values | None = None) -> None:
        self._function, self.values = function, into or Values()
        self._arguments: list[Values] = []
        # While the arguments have few values, their numbers side by side are a result's place.
        self._bits: list[int] = []
        self._index: RowIndex | None = None
        self._results: Numbers = np.full(1, ABSENT, np.int32)

    def __call__(self, *columns: Column) -> Column:
        arguments = [column.values for column in columns]
        self._arguments = self._arguments or arguments
        assert self._arguments == arguments, "a table was given columns of other values"
        places = self._places([column.numbers for column in columns])
        results = self._results.take(places)
        if results.min(initial=0) < 0:
            unknown = np.flatnonzero(results < 0)
            asked = places.take(unknown)
            # Of the rows that ask for one place, one leaves its mark there.
            self._results[asked] = marks = ~unknown
            rows = unknown[self._results.take(asked) == marks]
            answers = map(self._function, *(column.at(rows).listed() for column in columns))
            self._results[places.take(rows)] = self.values.column(answers).numbers
            results[unknown] = self._results.take(asked)
        return Column(results, self.values)

    def _places(self, columns: Sequence[Numbers]) -> Numbers:
        if self._index is None:
            self._make_room([max(len(each.listed) - 1, 0).bit_length() for each in self._arguments])
        if self._index is not None:
            places = self._index.numbers(columns)
            self._results = grown(self._results, self._index.size, ABSENT)
            return places
        places = columns[0]
        for column, bits in zip(columns[1:], self._bits[1:], strict=True):
            if bits:
                places = np.left_shift(places, bits, dtype=np.int32)
                places |= column
        return places

    def _make_room(self, bits: list[int]) -> None:
        if bits == self._bits:
            return
        grid = self._results.reshape([1 << each for each in self._bits or [0] * len(bits)])
        if len(bits) == 1 or sum(bits) <= MOST_GRID_BITS:
            wider = np.full([1 << each for each in bits], ABSENT, np.int32)
            wider[tuple(map(slice, grid.shape))] = grid
            self._results, self._bits = wider.ravel(), bits
        else:
            self._index = RowIndex(len(bits))
            self._index.add(known := np.nonzero(grid >= 0))
            self._results = grid[known]


class ListTable:
    """A pure function of columns that gives any number of items, for `Frame.each`."""

    def __init__(self, function: Callable[..., Iterable[Hashable]]) -> None:
        self._values = values = Values()
        self._lists = Table(lambda *arguments: tuple(map(values.number, function(*arguments))))
        # The items of list `n` are those from `_starts[n]` to `_starts[n + 1]`.
        self._starts: Numbers = np.zeros(1, np.intp)
        self._items: Numbers = np.empty(0, np.int32)

    def __call__(self, *columns: Column) -> tuple[Numbers, Column]:
        """All the items in order, and for each the row that it comes from."""
        lists = self._lists(*columns)
        if new := lists.values.listed[len(self._starts) - 1 :]:
            ends = len(self._items) + np.cumsum([*map(len, new)])
            self._starts = np.concatenate([self._starts, ends])
            items = np.array([item for each in new for item in each], np.int32)
            self._items = np.concatenate([self._items, items])
        rows, places = spans(self._starts, lists.numbers)
        return rows, Column(self._items.take(places), self._values)


def spans(starts: Numbers, chosen: Numbers) -> tuple[Numbers, Numbers]:
    """The numbers from `starts[n]` up to `starts[n + 1]` for each chosen `n`, with its place."""
    begins = starts.take(chosen)
    lengths = starts.take(chosen + 1) - begins
    if (lengths == 1).all():
        return np.arange(len(chosen)), begins
    rows = np.repeat(np.arange(len(chosen)), lengths)
    return rows, np.arange(len(rows)) + (begins - (np.cumsum(lengths) - lengths)).take(rows)
