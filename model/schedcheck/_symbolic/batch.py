"""Many points at once. A set of them is an integer with one bit for each."""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import compress
from operator import add, or_
from random import Random
from typing import Any

from schedcheck._symbolic.decisions import Branch, Decision, Leaf, Tracker
from schedcheck._symbolic.terms import Atom, Point

Bits = int
Parts = dict[Leaf, Bits]
Trail = tuple["Trail", Atom | Decision, Any] | None
"""The way into a decision's tree: that to the last question, the question, and its answer."""


class Entangled(Exception):
    """An ordinal was compared with another kind of parameter, so they cannot be kept apart."""


class Points(list[Point]):
    """Points that remember where each atom holds."""

    def __init__(self, points: Iterable[Point]) -> None:
        super().__init__(points)
        self._values = list(zip(*self, strict=True))
        self._digits: dict[Atom, str] = {}

    def digits(self, atom: Atom) -> str:
        if atom not in self._digits:
            self._digits[atom] = atom.digits(self._values)
        return self._digits[atom]


class Batch:
    """Every combination of a row (the ordinals' values) and a column (the other parameters').

    Each is zero in the other's places. No atom reads both. Of the `columns`, it has a `part`.
    """

    def __init__(
        self, tracker: Tracker, rows: Points, columns: Points, part: slice, ordinals: set[int]
    ) -> None:
        self.tracker, self._rows, self._ordinals = tracker, rows, ordinals
        self._all_columns, self._part, self._columns = columns, part, columns[part]
        self.everything: Bits = (1 << len(rows) * len(self._columns)) - 1
        self.asked: dict[Atom, Bits] = {}
        # For each question, the points that give each answer.
        self._answers: dict[Atom | Decision, dict[Any, Bits]] = {}
        # For each memoised decision, the points at which it has not been asked for.
        self._unasked: dict[Decision, Bits] = {}

    def first(self, bits: Bits) -> Point:
        # The points are laid out backwards, because the highest bit is the quickest to find.
        return self._point(self.everything.bit_length() - bits.bit_length())

    def points(self, bits: Bits) -> Iterator[Point]:
        """The first, and then the others in a seeded random order, since neighbours are alike."""
        yield self.first(bits)
        digits = f"{bits:0{self.everything.bit_length()}b}"
        _, *places = (place for place, digit in enumerate(digits) if digit == "1")
        Random(0).shuffle(places)
        yield from map(self._point, places)

    def _point(self, place: int) -> Point:
        column, row = divmod(place, len(self._rows))
        return tuple(map(add, self._columns[column], self._rows[row]))

    def truth(self, atom: Atom) -> Bits:
        if atom not in self._answers:
            if atom.parameters <= self._ordinals:
                digits = self._rows.digits(atom) * len(self._columns)
            elif atom.parameters & self._ordinals:
                raise Entangled
            else:
                height, digits = len(self._rows), self._all_columns.digits(atom)[self._part]
                digits = digits.replace("0", "0" * height).replace("1", "1" * height)
            true = int(digits, 2)
            self._answers[atom] = {True: true, False: self.everything ^ true}
        return self._answers[atom][True]

    def by_column(self, bits: Bits) -> str:
        """A digit for each column: 1 if it has any of these points."""
        height, width = len(self._rows), len(self._columns)
        digits = f"{bits:0{height * width}b}"
        return f"{reduce(or_, (int(digits[row::height], 2) for row in range(height))):0{width}b}"

    def columns(self, bits: Bits) -> Iterator[Point]:
        return compress(self._columns, map(int, self.by_column(bits)))

    def split(self, decision: Decision, bits: Bits) -> Parts:
        """The points by the decision's result. It is run only for paths not yet in its tree."""
        if type(decision.root) is Leaf:
            return {decision.root: bits} if bits else {}
        parts: Parts = {}
        if bits:
            self._descend(decision, bits, parts)
        return parts

    def where(self, decision: Decision, bits: Bits) -> Bits:
        """The points at which the decision's result is true."""
        found = 0
        for leaf, part in self.split(decision, bits).items():
            if leaf.value:
                found |= part
        return found

    def _descend(self, decision: Decision, bits: Bits, parts: Parts) -> None:
        if decision.root is None:
            self._run(decision, bits, None)
        if type(decision.root) is Leaf:
            parts[decision.root] = parts.get(decision.root, 0) | bits
            return
        answers, unasked, asked = self._answers, self._unasked, self.asked
        stack: list[tuple[Any, Bits, Trail]] = [(decision.root, bits, None)]
        while stack:
            node, bits, trail = stack.pop()
            question = node.question
            if question in unasked:
                if fresh := bits & unasked[question]:
                    unasked[question] ^= fresh
                    self._descend(question, fresh, answers[question])
            elif question in asked:
                asked[question] |= bits
            else:
                self._meet(question, bits)
            known = answers[question]
            untried = len(known)
            # The answers that the tree has are the likely ones, and an empty result is slow.
            for answer in node | known if untried > 1 else known:
                if answer not in known:
                    continue
                untried -= 1
                if not (part := bits & known[answer] if untried else bits):
                    continue
                if (child := node.get(answer)) is None:
                    self._run(decision, part, (trail, question, answer))
                    child = node[answer]
                if type(child) is Branch:
                    stack.append((child, part, (trail, question, answer)))
                else:
                    parts[child] = parts[child] | part if child in parts else part
                if part is bits or part == bits:
                    break
                bits ^= part

    def _meet(self, question: Atom | Decision, bits: Bits) -> None:
        if isinstance(question, Atom):
            self.truth(question)
            self.asked[question] = bits
        else:
            self._unasked[question] = self.everything ^ bits
            self._descend(question, bits, self._answers.setdefault(question, {}))

    def _run(self, decision: Decision, bits: Bits, trail: Trail) -> None:
        answers = []
        while trail:
            trail, question, answer = trail
            answers.append((question, answer))
        self.tracker.go_to(self.first(bits), answers)
        self.tracker.run(decision)
