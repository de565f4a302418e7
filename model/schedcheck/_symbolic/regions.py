"""Covering all values of the parameters with batches of points."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import prod

from schedcheck._symbolic.batch import Batch
from schedcheck._symbolic.decisions import Tracker
from schedcheck._symbolic.effort import Effort
from schedcheck._symbolic.factor import Factor
from schedcheck._symbolic.terms import Atom, Parameter, Point

# Random points to begin with. They bring up nearly every comparison in the first batch.
FIRST_ROWS, FIRST_COLUMNS, FIRST_VALUES = 32, 256, 8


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
        self.points_done = 0
        # How often an atom has been worked out for a column.
        self.evaluations = 0
        self._ascending = [pair for pair in ascending if set(pair) <= self._rows.free.keys()]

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

    def close(self) -> None:
        self._rows.close()
        self._columns.close()

    def batches(self, capacity: Callable[[], int], *, finest: bool = False) -> Iterator[Batch]:
        """Ends once, for any values at all, some point in a batch took the very same branches.

        With `finest`, some point also agrees with them on all `atoms`, asked there or not.
        """
        rows, columns, ordinals = self._rows, self._columns, set(self._rows.free)
        row_atoms = {self._order(a, b): None for a, b in self._ascending}
        places: dict[Atom, int] = {}
        asked: list[int] = []
        searched = self._searched_rows()
        while len(asked) < len(columns.points):
            height = len(searched)
            while some := columns.points[len(asked) : len(asked) + max(capacity() // height, 1)]:
                batch = Batch(self.tracker, searched, some, ordinals)
                yield batch
                self.evaluations += len(batch.asked) * len(some)
                masks = [0] * len(some)
                for atom in batch.asked:
                    if atom.parameters <= ordinals:
                        row_atoms[atom] = None
                        continue
                    bit = 1 << places.setdefault(atom, len(places))
                    for column in batch.columns_that_asked(atom):
                        masks[column] |= bit
                asked += masks
                self.points_done = len(asked) * height
            known = -1
            while known < len(rows.points):
                known = len(rows.points)
                rows.refine(list(row_atoms)[len(rows.atoms) :], None)
            columns.refine(list(places)[len(columns.atoms) :], None if finest else asked)
            # A column's region is only good for the rows that it was searched with.
            if not set(needed := self._searched_rows()) <= set(searched):
                asked, self.points_done = [], 0
            searched = needed

    def _order(self, a: int, b: int) -> Atom:
        literal = self.tracker.arithmetic.at_most(self.numbers[a]._term, self.numbers[b]._term)
        assert isinstance(literal, tuple)
        return literal[0]
