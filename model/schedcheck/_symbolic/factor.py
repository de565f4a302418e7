"""Finding points, over one kind of parameter, until every region has one."""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import partial, reduce
from operator import and_
from random import Random
from typing import TYPE_CHECKING

from schedcheck._symbolic.effort import Effort
from schedcheck._symbolic.grid import regions_in
from schedcheck._symbolic.terms import Atom, Literal, Parameter, Point, weight

if TYPE_CHECKING:
    from schedcheck._symbolic.solver import Solver

# Most regions have a point among the smallest values, where looking costs less than asking z3.
SMALL_POINTS, SMALL_VALUES = 2**17, 16
# Points that seem to lie in different regions may not, so only so many are tried at a time.
POINTS_PER_ROUND = 2048
# What z3 may spend on a question whose answer is optional. Shares of bytes can take minutes.
UNITS_IF_OPTIONAL = 5_000

Region = tuple[int, int]
"""A mask of atoms, by their place in `Factor.atoms`, and the mask of those of them that hold."""


class Factor:
    """A point's region is where the atoms that its search asked come out as they did for it.

    With `whole`, the parameters are bounded and all their values are gone through without z3.
    """

    def __init__(
        self, parameters: Sequence[Parameter], effort: Effort, *, ordinal: bool, whole: bool = False
    ) -> None:
        self.free = {n: each for n, each in enumerate(parameters) if each.ordinal == ordinal}
        self._size, self._effort, self._whole = len(parameters), effort, whole
        self._weight = partial(weight, parameters)
        self.atoms: list[Atom] = []
        self.points: list[Point] = []
        # With one of the points in each.
        self.regions: dict[Region, Point] = {}
        self._truths: list[int] = []
        # A small point for each way in which the atoms come out, and those outside the regions.
        self._small: dict[int, Point] = {}
        self._candidates: list[int] = []
        self._solver: Solver | None = None
        self._conflicts: dict[Region, list[Region]] = {}
        self.questions = 0
        # After `begin_at`: how many questions z3 may be asked, and whether more were needed.
        self._most_questions: int | None = None
        self.cut_short = False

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
        first = tuple(values[0] for values in box)
        self._add({first, *(tuple(map(random.choice, box)) for _ in range(count))})

    def begin_at(self, points: Iterable[Point], questions: int) -> None:
        """For values too fine for the smallest to be typical. Only z3 adds to these points."""
        self._most_questions, self.cut_short = questions, self._whole or not questions
        self._add(set(points))

    def _add(self, points: Iterable[Point]) -> None:
        ordered = sorted(points, key=self._weight)
        self.points += ordered
        self._truths += _truths(self.atoms, ordered)

    def refine(self, atoms: Sequence[Atom], asked: Sequence[int] | None) -> None:
        """Takes new atoms, and adds points outside the regions so far, if any are left.

        `asked` has each point's mask of atoms. Without it, every atom counts for every point.
        """
        if self.cut_short:
            return
        if atoms:
            pairs = zip(self._truths, _truths(atoms, self.points), strict=True)
            self._truths = [old | new << len(self.atoms) for old, new in pairs]
            self.atoms += atoms
            if self._most_questions is None:
                self._small = dict(regions_in(self._small_box(), self.atoms, self._effort))
        masks = asked or [(1 << len(self.atoms)) - 1] * len(self.points)
        before, found = self.regions, zip(masks, self._truths, self.points, strict=True)
        self.regions = {(mask, mask & truths): point for mask, truths, point in found}
        # A point that has asked more since then stands for less.
        if atoms or not before.keys() <= self.regions.keys():
            self._candidates = list(self._small)
        self._candidates = left = _outside(self._candidates, list(self.regions))
        if left:
            stride = 1 if asked is None else len(left) // POINTS_PER_ROUND + 1
            self._add(sorted(map(self._small.__getitem__, left), key=self._weight)[::stride])
        elif not self._whole:
            self._add(self._beyond((0, 0), self.regions))

    def distinct(self) -> list[Point]:
        """The first of the points that agree on every atom."""
        firsts: dict[int, Point] = {}
        for truths, point in zip(self._truths, self.points, strict=True):
            firsts.setdefault(truths, point)
        return list(firsts.values())

    def close(self) -> None:
        """z3's memory is large, and should not wait for the garbage collector."""
        self._solver = None

    def _small_box(self) -> list[range]:
        read = set().union(*(atom.parameters for atom in self.atoms))
        width = min(int(SMALL_POINTS ** (1 / len(read))), SMALL_VALUES)
        box = self._box(None if self._whole else width)
        return [values if place in read else values[:1] for place, values in enumerate(box)]

    def meets(self, literals: Iterable[Literal], points: Container[Point]) -> bool:
        """Whether values with these literals lie in the region of any of the points.

        The regions must cover all values, and some values must have the literals.
        """
        bits = [(1 << self.atoms.index(atom), truth) for atom, truth in literals]
        decided, truths = sum(bit for bit, _ in bits), sum(bit for bit, truth in bits if truth)
        others = [
            (mask, held)
            for (mask, held), point in self.regions.items()
            if point not in points and not mask & decided & (held ^ truths)
        ]
        return not others or next(self._beyond((decided, truths), others), None) is not None

    def _beyond(self, start: Region, known: Iterable[Region]) -> Iterator[Point]:
        """Divides `start` by one atom after another, until each part is in a region or empty."""
        parts: list[tuple[int, int, list[Region]]] = [(*start, sorted(known))]
        while parts and not self.cut_short:
            self._effort.tick()
            decided, truths, regions = parts.pop()
            if (bit := _divider(decided, regions)) is None:
                continue
            for side in (0, bit):
                part = decided | bit, truths | side
                within = [each for each in regions if not each[0] & (each[1] ^ side) & bit]
                if not within and (point := self._point_in(part, (bit, side))) is not None:
                    yield point
                    # It will probably ask what its neighbour asked, and dividing by that now
                    # saves rounds. Its search will show what it really asks.
                    mask = regions[0][0] | part[0]
                    held = sum(atom.holds(point) << n for n, atom in enumerate(self.atoms))
                    within = [(mask, mask & held)]
                if within:
                    parts.append((*part, within))

    def _point_in(self, part: Region, latest: Region) -> Point | None:
        decided, truths = part
        for mask, values in self._conflicts.get(latest, ()):
            if decided & mask == mask and truths & mask == values:
                return None
        answer = self._ask(decided, truths)
        if not isinstance(answer, int):
            return answer
        for bit in (1 << place for place in range(len(self.atoms)) if answer >> place & 1):
            self._conflicts.setdefault((bit, truths & bit), []).append((answer, truths & answer))
        return None

    def _ask(self, decided: int, truths: int) -> Point | int | None:
        """What z3 answers, or None if the search is cut short here."""
        from schedcheck._symbolic.solver import UNITS_PER_QUESTION, Solver, TooHard

        optional = self._most_questions is not None
        if self.cut_short or self.questions == self._most_questions:
            self.cut_short = True
            return None
        if self._solver is None:
            units = UNITS_IF_OPTIONAL if optional else UNITS_PER_QUESTION
            self._solver = Solver(self.free, self._size, self.atoms, units)
        self.questions += 1
        self._effort.step()
        try:
            return self._solver.solve(decided, truths)
        except TooHard:
            if not optional:
                raise
            self.cut_short = True
            return None


def _truths(atoms: Sequence[Atom], points: Sequence[Point]) -> list[int]:
    values = list(zip(*points, strict=True))
    return masks_of([atom.digits(values) for atom in atoms], len(points)) if points else []


def masks_of(digits: Sequence[str], points: int) -> list[int]:
    """From a digit for each point, atom by atom, to a mask of atoms for each point."""
    return [int("".join(each), 2) for each in zip("0" * points, *digits[::-1], strict=True)]


def _divider(decided: int, regions: Sequence[Region]) -> int | None:
    """An atom that is still open, if possible for all the regions. None if one has none left."""
    masks = [mask & ~decided for mask, _ in regions]
    if not all(masks):
        return None
    choice = reduce(and_, masks) or masks[0]
    return choice & -choice


def _outside(candidates: list[int], regions: list[Region]) -> list[int]:
    """The candidates, given by their truths, that lie in none of the regions."""
    left, parts = [], [(0, candidates, regions)]
    while parts:
        decided, candidates, regions = parts.pop()
        if len(regions) <= 1:
            left += [c for c in candidates if not regions or c & regions[0][0] != regions[0][1]]
        elif (bit := _divider(decided, regions)) is not None:
            for side in (0, bit):
                if some := [each for each in candidates if each & bit == side]:
                    within = [each for each in regions if not each[0] & (each[1] ^ side) & bit]
                    parts.append((decided | bit, some, within))
    return left
