"""Finding a point for every region into which the comparisons divide the parameters' values."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from math import prod
from random import Random
from typing import TYPE_CHECKING

from schedcheck.symbolic._batch import Batch
from schedcheck.symbolic._decisions import Tracker
from schedcheck.symbolic._effort import Effort
from schedcheck.symbolic._grid import regions_in
from schedcheck.symbolic._terms import Atom, Parameter, Point, weight

if TYPE_CHECKING:
    from schedcheck.symbolic._solver import Solver

# Most regions have a point among the smallest values, where looking costs less than asking z3.
SMALL_POINTS, SMALL = 2**17, 16
# Random points to begin with. They bring up nearly every comparison in the first batch.
FIRST_ROWS, FIRST_COLUMNS = 32, 256


def box_size(parameters: Iterable[Parameter]) -> float:
    sizes = (float("inf") if p.highest is None else p.highest + 1 - p.lowest for p in parameters)
    return prod(sizes)


class _Factor:
    """Points over some of the parameters. After `refine`, each region of `atoms` has one."""

    def __init__(
        self, parameters: Sequence[Parameter], effort: Effort, *, ordinal: bool, whole: bool = False
    ) -> None:
        self.free = {n: each for n, each in enumerate(parameters) if each.ordinal == ordinal}
        self._size, self._effort, self._whole = len(parameters), effort, whole
        self._weight = partial(weight, parameters)
        self.atoms: list[Atom] = []
        self.points: list[Point] = []
        self._signatures: list[int] = []
        self._solver: Solver | None = None

    @property
    def regions(self) -> int:
        return len(set(self._signatures))

    def _box(self, width: int | None) -> list[range]:
        """For each parameter, `width` values as near to zero as it allows, or all its values."""
        box = [range(1)] * self._size
        for place, each in self.free.items():
            end = 2**62 if each.highest is None else each.highest + 1
            start = each.lowest if width is None else max(each.lowest, min(0, end - width))
            box[place] = range(start, end if width is None else min(end, start + width))
        return box

    def begin(self, count: int, width: int) -> None:
        random, box = Random(0), self._box(width)
        self.points = sorted(
            {tuple(map(random.choice, box)) for _ in range(count)}, key=self._weight
        )
        self._signatures = [0] * len(self.points)

    def refine(self, atoms: Sequence[Atom]) -> None:
        if not atoms:
            return
        settled, known = len(self.atoms), len(self.points)
        self.atoms += atoms
        self._signatures = [
            signature | _signature(atoms, point) << settled
            for signature, point in zip(self._signatures, self.points, strict=True)
        ]
        read = set().union(*(atom.parameters for atom in self.atoms))
        box = self._box(None if self._whole else min(int(SMALL_POINTS ** (1 / len(read))), SMALL))
        box = [values if place in read else values[:1] for place, values in enumerate(box)]
        seen = set(self._signatures)
        found = {s: p for s, p in regions_in(box, self.atoms, self._effort) if s not in seen}
        self._signatures += found
        self.points += found.values()
        if not self._whole:
            for place in range(settled, len(self.atoms)):
                self._complete(place)
        fresh = zip(self.points[known:], self._signatures[known:], strict=True)
        if ordered := sorted(fresh, key=lambda pair: self._weight(pair[0])):
            self.points[known:], self._signatures[known:] = zip(*ordered, strict=True)

    def _complete(self, place: int) -> None:
        """Given a point in each region of the earlier atoms, finds those across this one."""
        if self._solver is None:
            from schedcheck.symbolic._solver import Solver

            self._solver = Solver(self.free, self._size)
        self._solver.add(self.atoms[place])
        bit = 1 << place
        present = {signature & 2 * bit - 1 for signature in self._signatures}
        missing = sorted({signature ^ bit for signature in present} - present)
        while missing:
            self._effort.step()
            wanted = missing.pop()
            answer = self._solver.solve(wanted)
            if isinstance(answer, int):
                conflict = wanted & answer
                missing = [each for each in missing if each & answer != conflict]
            else:
                self.points.append(answer)
                self._signatures.append(_signature(self.atoms, answer))


def _signature(atoms: Sequence[Atom], point: Point) -> int:
    return sum(atom.holds(point) << place for place, atom in enumerate(atoms))


class Space:
    """All values of the parameters.

    With `enumerate_all`, those that are not ordinals are bounded and are gone through one by one,
    so their arithmetic need not be linear.
    """

    def __init__(
        self, parameters: Sequence[Parameter], effort: Effort, *, enumerate_all: bool = False
    ) -> None:
        self.parameters, self.effort, size = parameters, effort, len(parameters)
        self._rows = _Factor(parameters, effort, ordinal=True)
        self._columns = _Factor(parameters, effort, ordinal=False, whole=enumerate_all)
        self._rows.begin(FIRST_ROWS, len(self._rows.free))
        self._columns.begin(FIRST_COLUMNS, 7)
        self._ordinals = set(self._rows.free)
        self.tracker = Tracker(size, self._columns.free if enumerate_all else ())
        self.numbers = [self.tracker.arithmetic.parameter(place) for place in range(size)]
        self.points_done = 0

    @property
    def atoms(self) -> list[Atom]:
        return [*self._rows.atoms, *self._columns.atoms]

    @property
    def regions(self) -> int:
        """How many are known so far."""
        return self._rows.regions * self._columns.regions

    @property
    def points(self) -> int:
        return len(self._rows.points) * len(self._columns.points)

    def batches(self, capacity: Callable[[], int]) -> Iterator[Batch]:
        """Ends once each region of the atoms that the batches were asked has had a point in one.

        Then for any values at all, some point that was searched took the very same branches.
        """
        rows, columns, done = self._rows.points, self._columns.points, 0
        while done < len(columns):
            asked: dict[Atom, object] = {}
            while done < len(columns):
                some = columns[done : done + max(capacity() // len(rows), 1)]
                batch = Batch(self.tracker, rows[:], some, self._ordinals)
                yield batch
                asked |= dict.fromkeys(batch.truths)
                done += len(some)
                self.points_done = done * len(rows)
            known, height = set(self.atoms), len(rows)
            fresh = [atom for atom in asked if atom not in known]
            ordinal = [atom for atom in fresh if atom.parameters & self._ordinals]
            self._rows.refine(ordinal)
            self._columns.refine([atom for atom in fresh if atom not in ordinal])
            if len(rows) > height:
                done = 0
