"""Numbers that report every comparison, and refuse whatever would let their value out unseen."""

import operator
from collections.abc import Callable, Collection
from fractions import Fraction
from typing import Any

from schedcheck._symbolic.terms import (
    Atom,
    Linear,
    Literal,
    Operation,
    Term,
    canonical,
    divisors,
    parameters_of,
    product,
    proportion,
    quotient,
    rounds,
    value_of,
)


class Escape(BaseException):
    """A number was used in a way that cannot be tracked. `except Exception` does not stop it."""


class NotLinear(Escape):
    pass


class Arithmetic:
    """Makes the tracked numbers of one proof. `ask` answers their comparisons.

    Comparisons that involve only `enumerated` parameters need not be linear.
    """

    def __init__(self, size: int, enumerated: Collection[int], ask: Callable[[Atom], bool]) -> None:
        self.size, self.enumerated, self.ask = size, set(enumerated), ask
        # Kept as well as raised, because a user's code may swallow the exception.
        self.escape: Escape | None = None
        # Whether quotients were compared unrounded: with the same divisors, and with others.
        self.divided_alike = self.divided_unalike = False
        self._numbers: dict[Term, Tracked] = {}
        self._atoms: dict[tuple[Term, Term], Atom] = {}

    def parameter(self, index: int) -> "Tracked":
        return self.number(Linear(tuple(int(each == index) for each in range(self.size))))

    def constant(self, value: Any) -> "Tracked":
        return self.number(self.term(value))

    def number(self, term: Term) -> "Tracked":
        if term not in self._numbers:
            self._numbers[term] = Tracked(self, term, len(self._numbers))
        return self._numbers[term]

    def refused(self, escape: Escape) -> Escape:
        self.escape = self.escape or escape
        return escape

    def term(self, value: Any) -> Term:
        if type(value) is Tracked:
            return value._term
        if isinstance(value, int | Fraction):
            return Linear((0,) * self.size, value)
        if not isinstance(value, float):
            raise self.refused(Escape(f"a free number met a {type(value).__name__}"))
        return value

    def combine(self, symbol: str, left: Term, right: Term) -> "Tracked":
        if isinstance(left, Linear) and isinstance(right, Linear):
            if symbol in "+-":
                return self.number(left.plus(right, 1 if symbol == "+" else -1))
            if symbol == "*" and (linear := product(left, right)) is not None:
                return self.number(linear)
        return self.number(Operation(symbol, left, right))

    def at_most(self, left: Term, right: Term) -> "Literal | bool | Callable[[], bool]":
        if isinstance(left, Linear) and isinstance(right, Linear):
            form = left.plus(right, -1)
            if not any(form.coefficients):
                return form.constant <= 0
            total, bound, sign = canonical(form)
            return self._atom(total, bound), sign
        read = parameters_of(left) | parameters_of(right)
        if not read:
            return bool(value_of(left, ()) <= value_of(right, ()))
        if read <= self.enumerated:
            return self._atom(left, right), True
        return self._unrounded(left, right)

    def _atom(self, left: Term, right: Term) -> Atom:
        return self._atoms.setdefault((left, right), Atom(left, right))

    def _unrounded(self, left: Term, right: Term) -> Callable[[], bool]:
        """Two quotients compare linearly if they have a divisor in common."""
        a, b = quotient(left, self.size), quotient(right, self.size)
        if a is None or b is None:
            raise self.refused(NotLinear("a free number is rounded, or multiplied by another"))
        zero = [not any(top.coefficients) and not top.constant for top, _ in (a, b)]
        if zero[0]:
            a = a[0], b[1]
        elif zero[1]:
            b = b[0], a[1]
        elif divisors(left) == divisors(right):
            self.divided_alike = True
        else:
            self.divided_unalike = True
        if (factor := proportion(a[1], b[1])) is None:
            raise self.refused(NotLinear("quotients with different free divisors are compared"))
        gap, divisor = self.number(a[0].plus(b[0], -factor)), self.number(a[1])
        return lambda: gap <= 0 if divisor > 0 else gap >= 0


def _arithmetic_method(
    symbol: str, *, reflected: bool = False
) -> Callable[["Tracked", Any], "Tracked"]:
    operation, divides = (symbol, reflected), symbol in ("/", "//", "%")

    def operate(self: "Tracked", other: Any) -> "Tracked":
        if divides and (self if reflected else other) == 0:
            raise ZeroDivisionError("division by zero")
        kind = type(other)
        key = operation, kind, other._index if kind is Tracked else other
        try:
            return self._results[key]
        except (KeyError, TypeError):
            terms = self._term, self._arithmetic.term(other)
        result = self._arithmetic.combine(symbol, *(terms[::-1] if reflected else terms))
        self._results[key] = result
        return result

    return operate


def _comparison(*, reflected: bool, negated: bool) -> Callable[["Tracked", Any], bool]:
    def compare(self: "Tracked", other: Any) -> bool:
        kind, arithmetic = type(other), self._arithmetic
        key = reflected, kind, other._index if kind is Tracked else other
        try:
            test = self._tests[key]
        except (KeyError, TypeError):
            terms = self._term, arithmetic.term(other)
            test = self._tests[key] = arithmetic.at_most(*(terms[::-1] if reflected else terms))
        if type(test) is tuple:
            return (arithmetic.ask(test[0]) is test[1]) is not negated
        return (test if type(test) is bool else test()) is not negated

    return compare


def _conversion(function: Callable[..., Any], words: str) -> Callable[..., Any]:
    def convert(self: "Tracked", *args: Any) -> Any:
        if parameters_of(self._term):
            raise self._arithmetic.refused(Escape(f"a free number was {words}"))
        return function(value_of(self._term, ()), *args)

    return convert


class Tracked:
    """A term that acts as a number. Only a pinned one can be converted, hashed or printed."""

    __slots__ = ("_arithmetic", "_index", "_results", "_term", "_tests")

    def __init__(self, arithmetic: Arithmetic, term: Term, index: int) -> None:
        self._arithmetic, self._term, self._index = arithmetic, term, index
        self._results: dict[Any, Tracked] = {}
        self._tests: dict[Any, Any] = {}

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that `isinstance` answers as it would for the number itself."""
        return float if rounds(self._term) else int

    __add__, __radd__ = _arithmetic_method("+"), _arithmetic_method("+", reflected=True)
    __sub__, __rsub__ = _arithmetic_method("-"), _arithmetic_method("-", reflected=True)
    __mul__, __rmul__ = _arithmetic_method("*"), _arithmetic_method("*", reflected=True)
    __truediv__, __rtruediv__ = _arithmetic_method("/"), _arithmetic_method("/", reflected=True)
    __floordiv__, __rfloordiv__ = _arithmetic_method("//"), _arithmetic_method("//", reflected=True)
    __mod__, __rmod__ = _arithmetic_method("%"), _arithmetic_method("%", reflected=True)
    __le__ = _comparison(reflected=False, negated=False)
    __ge__ = _comparison(reflected=True, negated=False)
    __gt__ = _comparison(reflected=False, negated=True)
    __lt__ = _comparison(reflected=True, negated=True)

    def __eq__(self, other: Any) -> bool:
        if other is None or type(other) in (str, tuple):
            return False
        return bool(self <= other and self >= other)

    def __bool__(self) -> bool:
        return self != 0

    def __neg__(self) -> "Tracked":
        return self * -1

    def __pos__(self) -> "Tracked":
        return self

    def __abs__(self) -> "Tracked":
        return -self if self < 0 else self

    __hash__ = _conversion(hash, "hashed, as for a set, a dictionary or a state")
    __index__ = _conversion(operator.index, "used as an index or a count")
    __int__ = __trunc__ = _conversion(int, "converted with int()")
    __float__ = _conversion(float, "converted with float()")
    __round__ = _conversion(round, "rounded")
    __repr__ = _conversion(repr, "turned into text")
    __str__ = _conversion(str, "turned into text")
    __format__ = _conversion(format, "turned into text")
    __pow__ = _conversion(pow, "raised to a power")
    __rpow__ = _conversion(lambda exponent, base: base**exponent, "used as an exponent")
    __divmod__ = _conversion(divmod, "given to divmod()")
    __rdivmod__ = _conversion(lambda divisor, top: divmod(top, divisor), "given to divmod()")
    __and__ = __rand__ = _conversion(operator.and_, "used as bits")
    __or__ = __ror__ = _conversion(operator.or_, "used as bits")
    __xor__ = __rxor__ = _conversion(operator.xor, "used as bits")
    __invert__ = _conversion(operator.invert, "used as bits")
    __lshift__ = _conversion(operator.lshift, "used as bits")
    __rshift__ = _conversion(operator.rshift, "used as bits")
    __rlshift__ = _conversion(lambda count, bits: bits << count, "used as bits")
    __rrshift__ = _conversion(lambda count, bits: bits >> count, "used as bits")
    __reduce_ex__ = _conversion(lambda value, protocol: (type(value), (value,)), "copied")
    __getattr__ = _conversion(getattr, "asked for an attribute")
