"""However a function reads two states, one call serves only rows that it would answer alike."""

import copy
from functools import cache
from itertools import product
from random import Random
from typing import NamedTuple

import pytest

from schedcheck._search.bulk.packing import Packing
from schedcheck._search.bulk.reads import Reader


class State(NamedTuple):
    x: int = 0
    y: int = 0
    fixed: int = 7

    @property
    def either(self):
        return self.x or self.y


def matched(a, b):
    match a, b:
        case State(x=0), (_, y, _):
            return y
        case _, State(x):
            return x


FUNCTIONS = {
    "fields": lambda a, b: a.x and b.y,
    "properties": lambda a, b: a.either and b.either,
    "equal": lambda a, b: a == b,
    "unequal, reversed": lambda a, b: b != a,
    "less": lambda a, b: a < b,
    "within tuples": lambda a, b: (a, 1) == (b, 1),
    "member": lambda a, b: b in [a],
    "joined": lambda a, b: sum(a + b),
    "joined to a tuple": lambda a, b: sum((1,) + b),  # noqa: RUF005
    "with a plain state": lambda a, b: State(1, 1) == b or (1, 1, 7) == a,  # noqa: SIM300
    "replaced": lambda a, b: a._replace(x=0) == b._replace(x=0),
    "unpacked": lambda a, b: max(*a[:2], *b),
    "as a mapping": lambda a, b: b._asdict()["y"],
    "as text": lambda a, b: f"{a} {b!r}",
    "copied": lambda a, b: copy.copy(b).y,
    "cached": cache(lambda a, b: a.x + b.y),
    "matched": matched,
    "returned": lambda a, b: b,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_row_gets_the_functions_own_answer(name):
    function, packing = FUNCTIONS[name], Packing(State(), ("x", "y"))
    states = [State(x, y) for x, y in product(range(3), repeat=2)]
    pairs = list(product(states, states))
    Random(0).shuffle(pairs)
    reader = Reader(packing, lambda _, a, b: function(a, b), 2)
    for some in (pairs[:10], pairs):
        before, after = zip(*some, strict=True)
        answers = reader((), packing.frame(before).selected(), packing.frame(after).selected())
        assert answers.listed() == [function(a, b) for a, b in some]
