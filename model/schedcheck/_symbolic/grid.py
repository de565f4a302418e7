"""One point from each region that meets a box of values, found by going through the box."""

import operator
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import product, repeat
from math import prod
from typing import Any

from schedcheck._symbolic.effort import Effort
from schedcheck._symbolic.terms import OPERATORS, Atom, Linear, Operation, Point, Term, apply

POINTS_PER_BLOCK = 2**16


def regions_in(
    box: Sequence[range], atoms: Sequence[Atom], effort: Effort
) -> Iterator[tuple[int, Point]]:
    """Each region's signature, whose bit `i` is the truth of `atoms[i]`, and its first point."""
    fixed = next(n for n in range(len(box) + 1) if prod(map(len, box[n:])) <= POINTS_PER_BLOCK)
    block = _Block(box[fixed:])
    seen: set[tuple[int, ...]] = set()
    for prefix in product(*box[:fixed]):
        effort.step(slow=True)
        truths = block.truths(atoms, prefix)
        # One byte for each point and eight atoms, so that a dictionary can sort the points out.
        planes = [
            sum(
                int.from_bytes(truth) << bit for bit, truth in enumerate(truths[start : start + 8])
            ).to_bytes(block.size, "little")
            for start in range(0, len(atoms), 8)
        ]
        firsts = dict(zip(zip(*planes, strict=True), reversed(range(block.size)), strict=True))
        for key, index in firsts.items():
            if key not in seen:
                seen.add(key)
                yield int.from_bytes(key, "little"), (*prefix, *block.point(index))


class _Block:
    """The last parameters' values, in the order of `itertools.product`."""

    def __init__(self, box: Sequence[range]) -> None:
        self._box, self.size = box, prod(map(len, box))
        self._at_most, self._sums = cache(self._find_at_most), cache(self._find_sums)

    def point(self, index: int) -> Point:
        values = []
        for each in reversed(self._box):
            index, place = divmod(index, len(each))
            values.append(each[place])
        return tuple(reversed(values))

    def truths(self, atoms: Sequence[Atom], prefix: Point) -> list[bytes]:
        def split(form: Linear) -> tuple[Any, tuple[Any, ...]]:
            start = sum(map(operator.mul, form.coefficients, prefix), form.constant)
            return start, form.coefficients[len(prefix) :]

        @cache
        def values(term: Term) -> Any:
            if isinstance(term, Linear):
                start, rest = split(term)
                return list(map(operator.add, self._sums(rest), repeat(start)))
            if not isinstance(term, Operation):
                return [term] * self.size
            left, right = values(term.left), values(term.right)
            try:
                return list(map(OPERATORS[term.symbol], left, right))
            except ZeroDivisionError:
                return list(map(partial(apply, term.symbol), left, right))

        def truth(atom: Atom) -> bytes:
            if isinstance(atom.left, Linear) and isinstance(atom.right, int):
                start, rest = split(atom.left)
                return self._at_most(rest, atom.right - start)
            return bytes(map(operator.le, values(atom.left), values(atom.right)))

        truths = list(map(truth, atoms))
        values.cache_clear()
        return truths

    def _find_at_most(self, coefficients: tuple[int, ...], bound: int) -> bytes:
        if not coefficients:
            return bytes([bound >= 0])
        factor, rest, values = coefficients[0], coefficients[1:], self._box[-len(coefficients)]
        return b"".join([self._at_most(rest, bound - factor * value) for value in values])

    def _find_sums(self, coefficients: tuple[Any, ...]) -> list[Any]:
        if not coefficients:
            return [0]
        factor, sums = coefficients[0], self._sums(coefficients[1:])
        return [factor * value + rest for value in self._box[-len(coefficients)] for rest in sums]
