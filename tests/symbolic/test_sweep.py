"""The guarded graph against plain search, on random systems whose edges depend on numbers."""

from functools import cache
from itertools import product
from random import Random

import pytest

from schedcheck._base.errors import Unmodelled
from schedcheck._search.cycles import Cycle
from schedcheck._search.goals import BadCycle, BadState, BadStep, Fault, find
from schedcheck._search.graph import explore
from schedcheck._search.system import Move
from schedcheck._symbolic.effort import Effort
from schedcheck._symbolic.regions import Space
from schedcheck._symbolic.sweep import Sweep
from schedcheck._symbolic.terms import Parameter
from schedcheck.plugin import Plan

MOVES = [Move("a", fair=True), Move("b", fair=True), Move("c"), Move("d")]
STATES = 6


class Toy:
    initial = 0

    def __init__(self, seed, values, memo):
        random = Random(seed)
        self.edges = [
            [
                (random.choice(MOVES), random.randrange(STATES), random.randrange(10**6))
                for _ in range(3)
            ]
            for _ in range(STATES)
        ]

        def passes(guard):
            factors = Random(guard).choices((-1, 0, 1), k=len(values) + 1)
            return sum(f * v for f, v in zip(factors, (*values, 1), strict=True)) >= 0

        self.passes = memo(passes)

    def moves(self, state):
        return [(move, to) for move, to, guard in self.edges[state] if self.passes(guard)]

    def covering(self, state):
        return None


def plan(toy):
    def is_c(move):
        return move.event == "c"

    goals = [
        BadState(lambda s: [Fault(f"state {s}")] * toy.passes(s)),
        BadState(lambda s: [Fault(f"rest {s}")], at_rest=True),
        BadStep(lambda s, move, to: [Fault(f"step {s} {to}")] * toy.passes(to)),
        BadCycle(Fault("any"), Cycle()),
        BadCycle(Fault("fair"), Cycle(along=lambda move: move.fair)),
        BadCycle(Fault("within"), Cycle(within=lambda s: s != 1 and toy.passes(s + 50))),
        BadCycle(Fault("both"), Cycle(visits=(lambda s: s == 2 or toy.passes(s),), takes=(is_c,))),
        *(BadCycle(Fault(f"only {n}"), Cycle(lambda s, n=n: s in (n, n + 1))) for n in range(5)),
    ]
    return Plan(toy, goals, lambda state, move: True, "")


def plain_faults(seed, point):
    made = plan(Toy(seed, point, cache))
    return {each.fault for each in find(explore(made.system), made.goals)}


def swept(build, parameters):
    sweep = Sweep(Space(parameters, Effort(), enumerate_all=True), build, 1)
    sweep.run()
    assert sweep.stop is None
    return sweep.findings[0]


@pytest.mark.parametrize("seed", range(30))
def test_exactly_the_faults_of_plain_search_are_found(seed, monkeypatch):
    # With the audit and the first points, the sweep could find faults without doing its job.
    monkeypatch.setattr(Sweep, "_audit", lambda self: None)
    monkeypatch.setattr("schedcheck._symbolic.regions.FIRST_COLUMNS", 1)
    monkeypatch.setattr("schedcheck._symbolic.sweep.MOST_POINTS", 7)
    parameters = [Parameter(name, 0, 2) for name in "xyz"]
    findings = swept(lambda values, memo: [plan(Toy(seed, values, memo))], parameters)
    expected = {point: plain_faults(seed, point) for point in product(range(3), repeat=3)}
    assert {fault for fault, _ in findings.suspects} == set().union(*expected.values())
    assert all(fault in expected[point] for (fault, _), point in findings.suspects.items())


@pytest.mark.parametrize(("highest", "gap"), [(99, None), (100, "too many")])
def test_what_is_unmodelled_is_a_gap_only_where_it_is_reached(highest, gap):
    class Fragile(Toy):
        def __init__(self, x):
            self.x = x

        def moves(self, state):
            if state:
                raise Unmodelled("too many")
            return [(MOVES[0], 1)] if self.x >= 100 else []

    def build(values, memo):
        return [Plan(Fragile(*values), [], lambda state, move: True, "")]

    assert swept(build, [Parameter("x", 0, highest)]).gap == gap
