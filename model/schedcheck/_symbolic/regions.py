"""Covering all values of the parameters with batches of points."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import combinations
from math import prod

from schedcheck._symbolic.batch import Batch, Points
from schedcheck._symbolic.decisions import Tracker
from schedcheck._symbolic.effort import Effort
from schedcheck._symbolic.factor import Factor, masks_of
from schedcheck._symbolic.terms import Atom, Literal, Parameter, Point

# Random points to begin with. They bring up nearly every comparison in the first batch.
FIRST_ROWS, FIRST_COLUMNS, FIRST_VALUES = 32, 256, 8
# With no more points than this, a visit to a state costs more than the operations on its sets.
MOST_MIXED = 20_000


def _next_groups(rows: Sequence[Point], ordinals: Sequence[int]) -> list[list[Point]]:
    """The rows by which of their ordinals are equal.

    Those with all equal or none ask nearly every atom. So they alone go on until the columns are
    found, and the others then need few rounds.
    """
    groups: dict[tuple[bool, ...], list[Point]] = {}
    for row in rows:
        ties = tuple(row[a] == row[b] for a, b in combinations(ordinals, 2))
        groups.setdefault(ties, []).append(row)
    leading = [group for ties, group in groups.items() if all(ties) or not any(ties)]
    return leading or list(groups.values())


def box_size(parameters: Iterable[Parameter]) -> float:
    sizes = (float("inf") if p.highest is None else p.highest + 1 - p.lowest for p in parameters)
    return prod(sizes)


class Space:
    """All values of the parameters.

    With `enumerate_all`, those that are not ordinals are bounded and are gone through one by one,
    so their arithmetic need not be linear. `ascending` are pairs of ordinals whose other order is
    covered by symmetry.

    With `starts`, the search begins at those values. It covers no others with `enumerate_all`, and
    otherwise as many as `questions` to z3 allow.
    """

    def __init__(
        self,
        parameters: Sequence[Parameter],
        effort: Effort,
        *,
        enumerate_all: bool = False,
        ascending: Sequence[tuple[int, int]] = (),
        starts: Sequence[Point] = (),
        questions: int = 0,
    ) -> None:
        self.parameters, self.effort, size = parameters, effort, len(parameters)
        self._rows = Factor(parameters, effort, ordinal=True)
        self._columns = Factor(parameters, effort, ordinal=False, whole=enumerate_all)
        self._rows.begin(FIRST_ROWS, len(self._rows.free))
        if starts:
            self._columns.begin_at(starts, questions)
        else:
            self._columns.begin(FIRST_COLUMNS, FIRST_VALUES)
        self.tracker = Tracker(size, self._columns.free if enumerate_all else ())
        self.numbers = [self.tracker.arithmetic.parameter(place) for place in range(size)]
        self.enumerates, self.points_done = enumerate_all, 0
        # How often an atom has been worked out for a column.
        self.evaluations = 0
        self._ascending = [pair for pair in ascending if set(pair) <= self._rows.free.keys()]
        self._row_atoms = {self._order(a, b): None for a, b in self._ascending}
        # For each of the other atoms, the columns that asked it, with the first as the lowest bit.
        self._asking: dict[Atom, int] = {}

    @property
    def atoms(self) -> list[Atom]:
        return [*self._rows.atoms, *self._columns.atoms]

    @property
    def cut_short(self) -> bool:
        """Whether a search from `starts` left some values out."""
        return self._columns.cut_short

    @property
    def questions(self) -> int:
        """How many z3 has been asked."""
        return self._rows.questions + self._columns.questions

    @property
    def regions(self) -> int:
        """How many have been searched."""
        return len(self._searched_rows()) * len(self._columns.regions)

    @property
    def points(self) -> int:
        return len(self._searched_rows()) * len(self._columns.points)

    def _searched_rows(self) -> list[Point]:
        """One for each region that is known."""
        rows = self._rows.distinct() if self._rows.regions else self._rows.points
        return [row for row in rows if all(row[a] <= row[b] for a, b in self._ascending)]

    def is_of_rows(self, atom: Atom) -> bool:
        return atom.parameters <= self._rows.free.keys()

    def meets(self, literals: Iterable[Literal], columns: Container[Point]) -> bool:
        """After the `batches`: whether values with these literals lie in those columns' regions."""
        return self._columns.meets([e for e in literals if not self.is_of_rows(e[0])], columns)

    def close(self) -> None:
        self._rows.close()
        self._columns.close()

    def batches(
        self,
        capacity: Callable[[], int],
        *,
        finest: bool = False,
        by_ties: Callable[[], bool] = lambda: False,
    ) -> Iterator[Batch]:
        """Ends once, for any values at all, some point in a batch took the very same branches.

        With `finest`, some point also agrees with them on all `atoms`, asked there or not.
        `by_ties` says whether it pays to keep rows apart that differ in which ordinals are equal.
        """
        rows, columns = self._rows, self._columns
        # How many of the columns each row has been searched with.
        done = dict.fromkeys(self._searched_rows(), 0)
        while behind := [row for row in done if done[row] < len(columns.points)]:
            start = min(map(done.__getitem__, behind))
            wide = len(behind) * (len(columns.points) - start) > MOST_MIXED
            groups = _next_groups(behind, list(rows.free)) if wide and by_ties() else [behind]
            start = min(done[row] for group in groups for row in group)
            yield from self._round(groups, Points(columns.points[start:]), capacity)
            done |= {row: len(columns.points) for group in groups for row in group}
            known = -1
            while known < len(rows.points):
                known = len(rows.points)
                rows.refine(list(self._row_atoms)[len(rows.atoms) :], None)
            atoms = list(self._asking)
            digits = [f"{each:0{len(columns.points)}b}"[::-1] for each in self._asking.values()]
            asked = None if finest else masks_of(digits, len(columns.points))
            columns.refine(atoms[len(columns.atoms) :], asked)
            # A column's region is only good for the rows that it was searched with.
            kept = set(needed := self._searched_rows()) <= done.keys()
            done = {row: done[row] if kept else 0 for row in needed}
            self.points_done = sum(done.values())

    def _round(
        self, groups: Sequence[Sequence[Point]], columns: Points, capacity: Callable[[], int]
    ) -> Iterator[Batch]:
        """Each group of rows with the last `columns`, and then notes what they asked."""
        earlier = len(self._columns.points) - len(columns)
        for group in map(Points, groups):
            start = 0
            while start < len(columns):
                width = min(max(capacity() // len(group), 1), len(columns) - start)
                part = slice(start, start + width)
                batch = Batch(self.tracker, group, columns, part, set(self._rows.free))
                yield batch
                for atom, bits in batch.asked.items():
                    if self.is_of_rows(atom):
                        self._row_atoms[atom] = None
                    else:
                        asking = int(batch.by_column(bits)[::-1], 2) << earlier + start
                        self._asking[atom] = self._asking.get(atom, 0) | asking
                self.evaluations += len(batch.asked) * width
                self.points_done += len(group) * width
                start += width

    def _order(self, a: int, b: int) -> Atom:
        literal = self.tracker.arithmetic.at_most(self.numbers[a]._term, self.numbers[b]._term)
        assert isinstance(literal, tuple)
        return literal[0]
