"""Many points at once. A set of them is an integer with one bit for each."""

from collections.abc import Iterator, Sequence
from operator import add
from random import Random
from typing import Any

from schedcheck._symbolic.decisions import Branch, Decision, Leaf, Tracker
from schedcheck._symbolic.terms import Atom, Point

Bits = int
Parts = dict[Leaf, Bits]
Trail = tuple[tuple[Atom | Decision, Any], ...]


class Entangled(Exception):
    """An ordinal was compared with another kind of parameter, so they cannot be kept apart."""


class Batch:
    """Every combination of a row (the ordinals' values) and a column (the other parameters').

    Each is zero in the other's places. No atom reads both.
    """

    def __init__(
        self,
        tracker: Tracker,
        rows: Sequence[Point],
        columns: Sequence[Point],
        ordinals: set[int],
    ) -> None:
        self.tracker, self._rows, self._columns, self._ordinals = tracker, rows, columns, ordinals
        self.everything: Bits = (1 << len(rows) * len(columns)) - 1
        self.asked: dict[Atom, Bits] = {}
        self._truths: dict[Atom, Bits] = {}
        self._shared: dict[Decision, list[Any]] = {}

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
        if (bits := self._truths.get(atom)) is None:
            if atom.parameters <= self._ordinals:
                digits = "".join("01"[atom.holds(row)] for row in self._rows) * len(self._columns)
            elif atom.parameters & self._ordinals:
                raise Entangled
            else:
                runs = "0" * len(self._rows), "1" * len(self._rows)
                digits = "".join([runs[atom.holds(column)] for column in self._columns])
            bits = self._truths[atom] = int(digits, 2)
        return bits

    def columns_that_asked(self, atom: Atom) -> list[int]:
        height, width = len(self._rows), len(self._columns)
        digits = f"{self.asked[atom]:0{height * width}b}"
        return [n for n in range(width) if "1" in digits[n * height : (n + 1) * height]]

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
            self._run(decision, bits, ())
        stack: list[tuple[Any, Bits, Trail]] = [(decision.root, bits, ())]
        while stack:
            node, bits, trail = stack.pop()
            if type(node) is not Branch:
                parts[node] = parts[node] | bits if node in parts else bits
                continue
            question = node.question
            answers: list[tuple[Any, Bits]]
            if isinstance(question, Atom):
                true = bits & self.truth(question)
                self.asked[question] = self.asked.get(question, 0) | bits
                answers = [(True, true), (False, bits ^ true)]
            elif len(known := self._known(question, bits)) == 1:
                answers = [(leaf, bits) for leaf in known]
            else:
                answers = [(leaf, bits & part) for leaf, part in known.items()]
            for answer, part in answers:
                if part:
                    further = (*trail, (question, answer))
                    if answer not in node:
                        self._run(decision, part, further)
                    stack.append((node[answer], part, further))

    def _known(self, decision: Decision, bits: Bits) -> Parts:
        """A memoised decision's results, at these points and at those it was asked for before."""
        if (entry := self._shared.get(decision)) is None:
            entry = self._shared[decision] = [self.everything, {}]
        parts: Parts = entry[1]
        if fresh := bits & entry[0]:
            entry[0] ^= fresh
            self._descend(decision, fresh, parts)
        return parts

    def _run(self, decision: Decision, bits: Bits, trail: Trail) -> None:
        self.tracker.go_to(self.first(bits), trail)
        self.tracker.run(decision)
