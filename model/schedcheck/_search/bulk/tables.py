"""Functions applied to whole columns of values, and called only for arguments that are new."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from schedcheck._search.bulk.index import ABSENT, Numbers, RowIndex, first_places, grown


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
        self._index: RowIndex | None = None
        self._results: Numbers = np.empty(0, np.int32)

    def __call__(self, *columns: Column) -> Column:
        arguments = [column.values for column in columns]
        self._arguments = self._arguments or arguments
        assert self._arguments == arguments, "a table was given columns of other values"
        if len(columns) == 1:
            keys, size = columns[0].numbers, len(arguments[0].listed)
        else:
            self._index = self._index or RowIndex(len(columns))
            keys, size = self._index.numbers([each.numbers for each in columns]), self._index.size
        self._results = grown(self._results, size, ABSENT)
        results = self._results.take(keys)
        if len(unknown := np.flatnonzero(results == ABSENT)):
            rows = unknown[first_places(keys[unknown])]
            answers = map(self._function, *(column.at(rows).listed() for column in columns))
            self._results[keys[rows]] = self.values.column(answers).numbers
            results = self._results.take(keys)
        return Column(results, self.values)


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
    rows = np.repeat(np.arange(len(chosen)), lengths)
    return rows, np.arange(len(rows)) + (begins - (np.cumsum(lengths) - lengths)).take(rows)


class Frame:
    """Rows with named columns. `origins` says which row of the first frame each comes from."""

    def __init__(self, columns: Mapping[str, Column], origins: Numbers | None = None) -> None:
        self.columns = columns
        size = len(next(iter(columns.values())).numbers)
        self.origins = np.arange(size) if origins is None else origins

    def __len__(self) -> int:
        return len(self.origins)

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def numbers(self, names: Iterable[str]) -> list[Numbers]:
        return [self.columns[name].numbers for name in names]

    def at(self, rows: Numbers) -> "Frame":
        columns = {name: column.at(rows) for name, column in self.columns.items()}
        return Frame(columns, self.origins.take(rows))

    def where(self, condition: Column) -> "Frame":
        return self.at(np.flatnonzero(condition.truths()))

    def each(self, name: str, items: tuple[Numbers, Column]) -> "Frame":
        """A row for each of a `ListTable`'s items, which make the column of this name."""
        return self.at(items[0]).replace(**{name: items[1]})

    def replace(self, **columns: Column) -> "Frame":
        return Frame({**self.columns, **columns}, self.origins)

    def distinct(self, names: Iterable[str]) -> "Frame":
        """Without the rows that repeat an earlier one of the same origin in these columns."""
        if not (self.origins[1:] == self.origins[:-1]).any():
            return self
        columns = [self.origins, *self.numbers(names)]
        return self.at(RowIndex(len(columns)).add(columns)[1])


def merged(frames: Sequence[Frame], names: Iterable[str]) -> Frame:
    """These columns of all the frames, by origin, and otherwise in the order given."""
    origins = np.concatenate([frame.origins for frame in frames])
    # NumPy sorts short integers by radix, which is several times faster.
    order = np.argsort(origins.astype(np.min_scalar_type(origins.max(initial=0))), kind="stable")
    columns = {}
    for name in names:
        (values,) = {frame[name].values for frame in frames}
        columns[name] = Column(np.concatenate([f[name].numbers for f in frames]), values)
    return Frame(columns, origins).at(order)
