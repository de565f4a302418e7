"""Arithmetic over parameters, and the comparisons that divide their values into regions."""

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial, reduce
from itertools import repeat
from math import gcd, lcm
from typing import Any, NamedTuple

from attrs import frozen

from schedcheck._base.quantity import Amount

Point = tuple[int, ...]
"""A value for each parameter."""


@frozen
class Parameter:
    """A whole number that is left free. An `ordinal` is expected to meet only other ordinals.

    Examples keep it near `plainest`, and go below that only if they must.
    """

    name: str
    lowest: int = 0
    highest: int | None = None
    ordinal: bool = False
    plainest: int = 0

    def cost(self, value: int) -> int:
        return value - self.plainest if value >= self.plainest else 16 * (self.plainest - value)


def weight(parameters: Sequence[Parameter], point: Point) -> tuple[int, Point]:
    """Orders points from the easiest to read."""
    return sum(map(Parameter.cost, parameters, point)), point


class Linear(NamedTuple):
    coefficients: tuple[Amount, ...]
    constant: Amount = 0

    def plus(self, other: "Linear", factor: Amount = 1) -> "Linear":
        pairs = zip(self.coefficients, other.coefficients, strict=True)
        return Linear(
            tuple(a + factor * b for a, b in pairs), self.constant + factor * other.constant
        )

    def times(self, factor: Amount) -> "Linear":
        return Linear(tuple(factor * each for each in self.coefficients), factor * self.constant)


class Operation(NamedTuple):
    """What is not linear. It is evaluated just as Python would, rounding included."""

    symbol: str
    left: "Term"
    right: "Term"


Term = Linear | Operation | float

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda top, bottom: float(top / bottom),
    "//": operator.floordiv,
    "%": operator.mod,
}


def apply(symbol: str, left: Any, right: Any) -> Any:
    """No run divides by zero without comparing the divisor first, so any result will do there."""
    try:
        return OPERATORS[symbol](left, right)
    except ZeroDivisionError:
        return 0


def value_of(term: Term, point: Point) -> Any:
    if isinstance(term, Linear):
        return sum(map(operator.mul, term.coefficients, point), term.constant)
    if isinstance(term, Operation):
        return apply(term.symbol, value_of(term.left, point), value_of(term.right, point))
    return term


def parameters_of(term: Term) -> set[int]:
    if isinstance(term, Linear):
        return {index for index, each in enumerate(term.coefficients) if each}
    if isinstance(term, Operation):
        return parameters_of(term.left) | parameters_of(term.right)
    return set()


def rounds(term: Term) -> bool:
    """Whether its value is a float."""
    if isinstance(term, Operation):
        return term.symbol == "/" or rounds(term.left) or rounds(term.right)
    return isinstance(term, float)


class Atom:
    """The comparison `left <= right`. There is one object for each."""

    __slots__ = ("left", "parameters", "right")

    def __init__(self, left: Term, right: Term) -> None:
        self.left, self.right = left, right
        self.parameters = parameters_of(left) | parameters_of(right)

    def holds(self, point: Point) -> bool:
        if type(self.right) is int:  # as `canonical` gives it
            return sum(map(operator.mul, self.left[0], point)) <= self.right
        return bool(value_of(self.left, point) <= value_of(self.right, point))

    def digits(self, values: Sequence[Sequence[int]]) -> str:
        """Whether it holds, as a 0 or 1 for each of many points. `values` has them by parameter."""
        if type(self.right) is not int:
            return "".join(["01"[self.holds(point)] for point in zip(*values, strict=True)])
        terms = [map(operator.mul, values[n], repeat(self.left[0][n])) for n in self.parameters]
        totals = reduce(partial(map, operator.add), terms)
        return bytes(map(operator.le, totals, repeat(self.right))).translate(_DIGITS).decode()


_DIGITS = bytes.maketrans(b"\0\1", b"01")

Literal = tuple[Atom, bool]


def canonical(form: Linear) -> tuple[Linear, int, bool]:
    """`form <= 0` over the integers as `sum <= bound`, or as its negation if the flag is False."""
    scale = lcm(*(each.denominator for each in form.coefficients))
    whole = [int(each * scale) for each in form.coefficients]
    divisor = gcd(*whole)
    bound = -form.constant * scale // divisor
    if next(each for each in whole if each) > 0:
        return Linear(tuple(each // divisor for each in whole)), bound, True
    return Linear(tuple(-each // divisor for each in whole)), -bound - 1, False


def quotient(term: Term, size: int) -> tuple[Linear, Linear] | None:
    """The term as one linear form over another, if it is one when nothing is rounded."""
    zeros = (0,) * size
    if isinstance(term, Linear):
        return term, Linear(zeros, 1)
    if not isinstance(term, Operation):
        finite = abs(term) < float("inf")
        return (Linear(zeros, Fraction(str(term))), Linear(zeros, 1)) if finite else None
    left, right = quotient(term.left, size), quotient(term.right, size)
    if term.symbol != "/" or left is None or right is None:
        return None
    top, bottom = product(left[0], right[1]), product(left[1], right[0])
    return None if top is None or bottom is None else (top, bottom)


def product(a: Linear, b: Linear) -> Linear | None:
    if not any(a.coefficients):
        return b.times(a.constant)
    return None if any(b.coefficients) else a.times(b.constant)


def proportion(a: Linear, b: Linear) -> Fraction | None:
    """`a / b`, if it is the same everywhere."""
    pairs = zip((*a.coefficients, a.constant), (*b.coefficients, b.constant), strict=True)
    factor = next((Fraction(x) / y for x, y in pairs if y), None)
    return factor if factor is not None and b.times(factor) == a else None


def divisors(term: Term) -> tuple[Term, ...]:
    return (*divisors(term.left), term.right) if isinstance(term, Operation) else ()


def spelled(term: Term, names: Sequence[str]) -> str:
    if isinstance(term, Operation):
        sides = [spelled(side, names) for side in (term.left, term.right)]
        if term.symbol in ("*", "/", "//") and sides[1] in ("1", "1.0") and "/" in sides[0]:
            return sides[0]
        return f" {term.symbol} ".join(f"({side})" if " " in side else side for side in sides)
    if not isinstance(term, Linear):
        return str(term)
    parts = [
        (factor, name if abs(factor) == 1 else f"{abs(factor)} * {name}")
        for factor, name in zip(term.coefficients, names, strict=True)
        if factor
    ]
    parts.sort(key=lambda part: part[0] < 0)
    if term.constant or not parts:
        parts.append((term.constant, str(abs(term.constant))))
    text = "".join(f" {'-' if factor < 0 else '+'} {word}" for factor, word in parts)
    return text[3:] if text[1] == "+" else f"-{text[3:]}"
