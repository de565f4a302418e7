from hypothesis import settings

from schedcheck import hunt
from schedcheck._search.budget import Budget
from schedcheck._search.goals import BadState, Fault, find
from schedcheck._search.machine import around, walk
from schedcheck._search.system import Move, Trace
from tests.search.toys import Table

CHAIN = Table(*(f"{n} next! {n + 1}" for n in range(20)), "18 slip bad")
FALL = BadState(lambda state: [Fault("fell")] * (state == "bad"))


def walks(key, go_on=True):
    seen = []

    def arrive(case, trace):
        seen.append((case, trace))
        return go_on

    walk(
        lambda random: ((random.randrange(500), random.random()), CHAIN),
        arrive,
        examples=15,
        key=key,
    )
    return seen


def test_walks_are_runs_of_the_system_even_past_a_dead_end():
    seen = walks(1)
    assert len(seen) == 15
    assert len({case for case, _ in seen}) > 3
    assert any(trace.states[-1] == "20" for _, trace in seen)
    for _, trace in seen:
        assert all((move, after) in CHAIN.moves(before) for before, move, after in trace.steps())


def test_walks_depend_on_the_key_and_not_on_the_profile():
    before, usual = settings.get_current_profile_name(), walks(1)
    try:
        settings.load_profile("ci")
        assert walks(1) == usual != walks(2)
    finally:
        settings.load_profile(before)


def test_walking_stops_on_request():
    assert len(walks(1, go_on=False)) == 1


def test_the_exact_pass_sees_what_lies_beside_a_walk_beyond_the_reach_of_its_budget():
    trace = Trace(tuple(map(str, range(21))), (Move("next", fair=True),) * 20)
    [witness] = find(around(CHAIN, trace, Budget(5)), [FALL])
    assert [move.event for move in witness.trace.moves] == ["next"] * 18 + ["slip"]
    start_only = around(CHAIN, Trace(("0",)), Budget(5))
    assert (find(start_only, [FALL]), start_only.gap) == ([], "the budget of 5 states ran out")


def test_the_machine_walks_a_property_that_has_a_monitor():
    result = hunt("v0.14.0", "needless-preemption", examples=10, method="walk")
    assert result.details["scenarios"] == 10
    assert result.details["exercised"]["fair sharing"] > 0
