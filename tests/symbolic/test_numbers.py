"""Tracked numbers and the regions that their comparisons make, with no scheduler."""

import copy
import math
from fractions import Fraction
from itertools import product

import pytest

from schedcheck._symbolic.decisions import Decision
from schedcheck._symbolic.effort import Effort, Unfinished
from schedcheck._symbolic.regions import Space
from schedcheck._symbolic.terms import Parameter
from schedcheck._symbolic.tracked import Escape, NotLinear


def results(function, parameters, by_ties=False, **options):
    """Every result that the function gives for any values, with one point that gives it."""
    space = Space(parameters, Effort(), **options)
    decision, found = Decision(function, *space.numbers), {}
    for batch in space.batches(lambda: 500, by_ties=lambda: by_ties):
        for leaf, bits in batch.split(decision, batch.everything).items():
            found.setdefault(leaf.value, batch.first(bits))
    for value, point in found.items():
        assert function(*point) == value
    return found


def free(count, highest=None):
    return [Parameter(f"x{n}", 0, highest) for n in range(count)]


@pytest.mark.parametrize("ordinal", [False, True])
def test_four_numbers_have_75_weak_orders(ordinal):
    def order(*xs):
        return tuple(sum(other < x for other in xs) for x in xs)

    assert len(results(order, [Parameter(n, ordinal=ordinal) for n in "abcd"])) == 75


def test_which_subsets_fit_gives_the_149_threshold_functions():
    # There are 150 monotone threshold functions of four variables; the empty set always fits.
    def fitting(quota, *xs):
        return tuple(sum(map(math.prod, zip(xs, on, strict=True))) <= quota for on in subsets)

    subsets = list(product((0, 1), repeat=4))
    assert len(results(fitting, free(5))) == 149


def test_a_single_point_far_from_any_sample_is_found():
    def needle(x, y):
        return x + y == 1_000_003 and x - 2 * y == 100_000 + 3

    assert results(needle, free(2))[True] == (700_003, 300_000)


@pytest.mark.parametrize("enumerate_all", [False, True])
def test_an_order_that_is_found_late_makes_the_regions_of_the_amounts_finer(enumerate_all):
    def late(priority, x, y):
        if x <= 3:
            return "small", y <= 20
        return ("rare", y <= 20) if priority == 100 else "common"

    parameters = [Parameter("priority", ordinal=True), *free(2, 50)]
    assert ("rare", False) in results(late, parameters, enumerate_all=enumerate_all)


@pytest.mark.parametrize("enumerate_all", [False, True])
def test_rows_that_are_searched_last_still_get_all_their_regions(enumerate_all, monkeypatch):
    def one_tie(a, b, c, x, y):
        if x <= 3:
            return "small", y <= 20, y <= 30
        return ("tie", y <= 20, y <= 30) if a == b < c else (a < b, a == b, b < c, a == c)

    parameters = [*(Parameter(name, ordinal=True) for name in "abc"), *free(2, 50)]
    together = results(one_tie, parameters, enumerate_all=enumerate_all)
    monkeypatch.setattr("schedcheck._symbolic.regions.MOST_MIXED", 0)
    apart = results(one_tie, parameters, by_ties=True, enumerate_all=enumerate_all)
    assert apart.keys() == together.keys() > {("tie", False, True), ("tie", False, False)}


def test_a_region_is_met_although_its_own_point_lacks_the_literals():
    def far(x, y):
        return (y <= 1000) if x <= 3 else None

    space = Space(free(2), Effort())
    decision, beyond = Decision(far, *space.numbers), set()
    for batch in space.batches(lambda: 500):
        parts = batch.split(decision, batch.everything).items()
        beyond.update(*(batch.columns(bits) for leaf, bits in parts if leaf.value is None))
    small_x, small_y = space.atoms
    assert all(y <= 1000 for _, y in beyond)
    assert space.meets([(small_y, False)], beyond)
    assert not space.meets([(small_y, False), (small_x, True)], beyond)


def test_only_whole_numbers_count():
    assert set(results(lambda x, y: 2 * x == 2 * y + 1 or 3 < 2 * x < 4, free(2))) == {False}


LINEAR = [
    lambda x, y, z: (abs(x - y) > z, max(x, y) == z, bool(x), -y >= z - 3, min(x, 2) != y),
    lambda x, y, z: (x + Fraction(1, 2) <= y, x * Fraction(2, 3) > z, z - x < Fraction(7, 2)),
    lambda x, y, z: z > 0 and ((x * 1000 / z / 2.0 < y * 1000 / z), (x - 2) / -z <= 0),
    lambda x, y, z: (sorted([x, y, z])[1] == 3, (x, y) < (y, z), isinstance(x, int), x == "x"),
]
NOT_LINEAR = [
    lambda x, y, z: (x * y > z, x * x == 4),
    lambda x, y, z: z > 0 and (x * 10 // z // 3 == y, x % z == 1),
    lambda x, y, z: (x / 10 + y / 10 == z / 10, x + y == z),
    lambda x, y, z: y > 0 < z and (x / y < y / z),
]


@pytest.mark.parametrize("function", LINEAR + NOT_LINEAR)
def test_a_range_gives_what_plain_numbers_give(function):
    expected = {function(*point) for point in product(range(20), repeat=3)}
    assert set(results(function, free(3, 19), enumerate_all=True)) == expected
    if function in LINEAR:
        assert set(results(function, free(3, 19))) == expected
    else:
        with pytest.raises(NotLinear):
            results(function, free(3))


def test_a_division_by_zero_is_followed():
    def share(x, y):
        try:
            return x / y > 1
        except ZeroDivisionError:
            return "undefined"

    assert len(results(share, free(2, 3), enumerate_all=True)) == 3


ESCAPES = [
    int,
    float,
    complex,
    hash,
    str,
    repr,
    round,
    range,
    math.floor,
    math.sqrt,
    copy.deepcopy,
    Fraction,
    lambda x: f"{x}",
    lambda x: "ab"[x],
    lambda x: [0] * x,
    lambda x: x in {1, 2},
    lambda x: x**2,
    lambda x: Fraction(1, 2) + x,
    lambda x: x & 1,
    lambda x: 1 << x,
    lambda x: divmod(x, 2),
    lambda x: x.bit_length(),
]


@pytest.mark.parametrize("leak", ESCAPES)
def test_an_escape_is_noticed_even_if_it_is_swallowed(leak):
    def swallowing(x):
        try:
            return bool(leak(x))
        except BaseException:
            return False

    with pytest.raises(Escape):
        results(swallowing, free(1))


def test_a_number_cannot_leave_as_a_result():
    with pytest.raises(Escape):
        results(lambda x: (x, 1), free(1))


def test_a_comparison_that_is_cached_behind_the_trackers_back_is_noticed():
    seen = {}

    def remembering(x, y):
        if "big" not in seen:
            seen["big"] = x > 3
        return seen["big"], y > 3

    with pytest.raises(Escape, match="remembers"):
        results(remembering, free(2))


def test_z3_running_out_is_not_taken_for_an_answer(monkeypatch):
    monkeypatch.setattr("schedcheck._symbolic.solver.UNITS_PER_QUESTION", 1)
    with pytest.raises(Unfinished, match="unknown"):
        results(lambda x, y: x + y == 1000 and x - y == 100, free(2))
