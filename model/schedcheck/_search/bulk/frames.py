"""Columns side by side, as rows of states or of steps."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from schedcheck._search.bulk.index import Numbers, RowIndex
from schedcheck._search.bulk.tables import Column


class Frame:
    """Rows with named columns. `origins` says which row of the first frame each comes from."""

    def __init__(self, columns: Mapping[str, Column], origins: Numbers | None = None) -> None:
        self.columns = columns
        if origins is None:
            origins = np.arange(len(next(iter(columns.values())).numbers))
        self.origins = origins

    def __len__(self) -> int:
        return len(self.origins)

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def numbers(self, names: Iterable[str]) -> list[Numbers]:
        return [self.columns[name].numbers for name in names]

    def at(self, rows: Numbers) -> "Frame":
        columns = {name: column.at(rows) for name, column in self.columns.items()}
        return Frame(columns, self.origins.take(rows))

    def selected(self) -> "Selection":
        return Selection(self.columns, np.arange(len(self)))

    def where(self, condition: Column) -> "Frame":
        return self.at(np.flatnonzero(condition.truths()))

    def like(self, other: "Frame", names: Iterable[str]) -> "Frame":
        """The rows each of whose values in these columns is in some row of the other frame."""
        kept = np.ones(len(self), np.bool_)
        for name in names:
            occurs = np.zeros(len(self[name].values.listed), np.bool_)
            occurs[other[name].numbers] = True
            kept &= occurs.take(self[name].numbers)
        return self.at(np.flatnonzero(kept))

    def each(self, name: str, items: tuple[Numbers, Column]) -> "Frame":
        """A row for each of a `ListTable`'s items, which make the column of this name."""
        rows, column = items
        # The rows ascend, so as many as the frame has, with none repeated, are all of them.
        one_each = len(rows) == len(self) and (rows[1:] != rows[:-1]).all()
        return (self if one_each else self.at(rows)).replace(**{name: column})

    def replace(self, **columns: Column) -> "Frame":
        return Frame({**self.columns, **columns}, self.origins)

    def distinct(self, names: Iterable[str]) -> "Frame":
        """Without the rows that repeat an earlier one of the same origin in these columns."""
        if not (self.origins[1:] == self.origins[:-1]).any():
            return self
        columns = [self.origins, *self.numbers(names)]
        return self.at(RowIndex(len(columns)).add(columns)[1])


class Selection:
    """Some rows of these columns, left in place, as most of their values are never needed."""

    def __init__(self, columns: Mapping[str, Column], rows: Numbers) -> None:
        self._columns, self._rows = columns, rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, name: str) -> Column:
        return self._columns[name].at(self._rows)

    def at(self, rows: Numbers) -> "Selection":
        return Selection(self._columns, self._rows.take(rows))


def merged(frames: Sequence[Frame], names: Iterable[str]) -> Frame:
    """These columns of all the frames, by origin, and otherwise in the order given."""
    origins = np.concatenate([frame.origins for frame in frames])
    order = np.argsort(origins, kind="stable")
    columns = {}
    for name in names:
        (values,) = {frame[name].values for frame in frames}
        columns[name] = Column(np.concatenate([f[name].numbers for f in frames]), values)
    return Frame(columns, origins).at(order)
