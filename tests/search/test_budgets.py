"""Every phase after exploration keeps to its budget, and claims no more than it has shown."""

import tracemalloc
from itertools import count

import pytest
import scipy.sparse.csgraph  # noqa: F401 - loading it must not count as the search's memory
from attrs import evolve, field, frozen

from benchmarks.scenarios import flat
from schedcheck._findings.examine import Examiner
from schedcheck._search import budget, cycles, escapes, goals, graph, meter
from schedcheck._search.budget import MEBIBYTE, OUT_OF_TIME, Budget
from schedcheck._search.bulk import cycles as bulk_cycles
from schedcheck._search.bulk import explore as bulk_explore
from schedcheck._search.bulk import pace
from schedcheck._search.cycles import Cycle, fair_components
from schedcheck._search.goals import BadCycle, BadState, Fault, find
from schedcheck._search.graph import explore
from schedcheck._search.system import Move
from schedcheck.kueue import RELEASES
from schedcheck.kueue._plugin import SCHEDULER
from schedcheck.plugin import Plan, Property
from tests.search.toys import Table

HIT, ON = Move("hit", fair=True), Move("on", fair=True)
LOOP = BadCycle(Fault("loop"), Cycle(takes=(lambda move: move == HIT,)), graded=True)
RELEASE = RELEASES["v0.19.2"]


@frozen
class Lasting(Budget):
    """Spent after so many `looks`."""

    looks: float = field(default=float("inf"), kw_only=True)
    taken: list = field(factory=list, kw_only=True)

    def spent(self, states=0, reserved=0):
        self.taken.append(states)
        return OUT_OF_TIME if len(self.taken) > self.looks else None


class Ring:
    initial = 0

    def __init__(self, size):
        self.size = size

    def moves(self, state):
        return [(HIT, (state + 1) % self.size)]


class Endless:
    """A loop at 0, and a road from there that has no end but for a place to rest beside it."""

    initial = 0

    def __init__(self, rest_at=None):
        self.rest_at = rest_at

    def moves(self, state):
        if state == "rest":
            return []
        onward = [(HIT, state + 1), *[(HIT, 0)] * (state == 0)]
        return onward + [(ON, "rest")] * (state == self.rest_at)


def streams(workloads):
    scenario = flat(workloads)
    recurring = [evolve(each, recurring=True) for each in scenario.workloads]
    return SCHEDULER.model(evolve(scenario, workloads=recurring), RELEASE)


@pytest.fixture
def watchful(monkeypatch):
    monkeypatch.setattr(goals, "FREE_EDGES", 0)
    monkeypatch.setattr(meter, "EDGES_PER_LOOK", 0)


@pytest.mark.parametrize("bulk_from", [0, 100])
def test_wherever_a_budget_ends_no_loop_is_misgraded_or_lost_unsaid(
    monkeypatch, watchful, bulk_from
):
    monkeypatch.setattr(cycles, "BULK_CYCLES_FROM", bulk_from)
    monkeypatch.setattr(escapes, "FIRST_STATES", 1)
    stuck = "s x! a", "a hit! b", "b back! a"
    leaves = "s y! c", "c hit! d", "d up! c", "d on! e", "e on! f", "f on! g", "g on! end"
    system = Table(*stuck, *leaves)
    whole, gaps = find(explore(system), [LOOP]), set()
    assert [each.fault.kind for each in whole] == ["inescapable", "escapable"]
    for looks in count():
        explored = explore(system)
        found = find(explored, [LOOP], Lasting(looks=looks))
        if not explored.gap:
            break
        gaps.add(explored.gap)
        assert found == whole[: len(found)]
        assert explored.was_cut_short
    assert found == whole
    assert gaps == {OUT_OF_TIME, f"a loop was found, but {OUT_OF_TIME} before it could be examined"}


def test_the_search_for_one_loop_stops_soon_after_the_budget():
    explored, seen = explore(Ring(12_000)), []
    goal = BadCycle(Fault("loop"), Cycle(takes=(lambda move: seen.append(move) is None,)))

    class SpentOnTheWay(Budget):
        def spent(self, states=0, reserved=0):
            return OUT_OF_TIME if len(seen) > 10 else None

    assert find(explored, [goal], SpentOnTheWay()) == []
    assert "a loop was found" in explored.gap
    assert len(seen) < 2 * meter.EDGES_PER_LOOK


@pytest.mark.parametrize(
    ("limit", "reason"),
    [
        (Lasting(looks=3), OUT_OF_TIME),
        (Budget(memory=1), "memory cap"),
        (Budget(states=10), "3,000 states"),
    ],
)
def test_a_loop_with_endless_ways_on_is_not_graded(monkeypatch, limit, reason):
    monkeypatch.setattr(escapes, "FEWEST_STATES", 3000)
    explored = explore(Endless(), Budget(10))
    explored.gap = None
    assert find(explored, [LOOP], limit) == []
    assert reason in explored.gap


def test_one_way_out_settles_it_however_many_others_there_are():
    (witness,) = find(explore(Endless(rest_at=2500), Budget(10)), [LOOP])
    assert witness.fault.kind == "escapable"


def test_a_small_graph_is_searched_for_loops_in_any_case():
    explored = explore(Ring(50))
    (witness,) = find(explored, [LOOP], Budget(deadline=1, memory=1))
    assert (witness.fault.kind, explored.gap) == ("inescapable", None)


@pytest.mark.parametrize("goal", [BadState(lambda state: []), LOOP])
def test_the_cap_on_memory_holds_after_exploration_too(goal):
    explored = explore(Ring(12_000))
    assert find(explored, [goal], Budget(memory=1)) == []
    assert "memory cap" in explored.gap


def test_a_plain_search_leaves_room_for_the_search_for_cycles(monkeypatch):
    monkeypatch.setattr(budget, "resident_bytes", lambda: 0)
    monkeypatch.setattr(graph, "BYTES_FOR_LIBRARIES", 0)
    explored = explore(Ring(50_000), Budget(memory=2))
    assert "memory cap" in explored.gap
    assert explored.room_for_cycles() == pytest.approx(2 * MEBIBYTE, rel=0.01)


@pytest.mark.parametrize("system", [lambda: streams(6), lambda: Ring(50_000)])
def test_that_room_is_enough_where_every_edge_is_on_a_cycle(monkeypatch, system):
    monkeypatch.setattr(graph, "BYTES_FOR_LIBRARIES", 0)
    monkeypatch.setattr(pace, "MOST_ROWS", 512)
    explored = explore(system())
    cycle = Cycle(visits=(lambda state: True,), takes=(lambda move: True,))
    tracemalloc.start()
    try:
        (component,) = fair_components(explored, cycle)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert list(component) == list(range(len(explored.states)))
    asked_for = bulk_cycles.FIRST_BYTES_PER_EDGE * len(explored.targets)
    assert peak <= asked_for + graph.BYTES_PER_STATE * len(explored.states)
    assert bulk_cycles.FIRST_BYTES_PER_EDGE < graph.BYTES_PER_EDGE


@pytest.mark.parametrize("bulk_from", [1, 10_000])
def test_asking_whether_a_verdict_is_vacuous_is_within_the_budget(monkeypatch, bulk_from):
    monkeypatch.setattr(graph, "BULK_FROM", bulk_from)
    monkeypatch.setattr(cycles, "BULK_CYCLES_FROM", 0)
    monkeypatch.setattr(pace, "MOST_ROWS", pace.FEWEST_ROWS)
    idle = Property("idle", "", lambda model: Plan(model, [], lambda *_: False, "nothing happens"))
    examiner = Examiner(flat(4), RELEASE)
    assert examiner.examine(idle).vacuous == "nothing happens"
    # The graph is there already.
    late = examiner.examine(idle, Lasting(looks=1))
    assert (late.gap, late.vacuous) == (OUT_OF_TIME, None)


def test_a_search_ends_before_the_numbers_of_edges_wrap_round(monkeypatch):
    monkeypatch.setattr(graph, "BULK_FROM", 1)
    monkeypatch.setattr(bulk_explore, "MOST_EDGES", 1000)
    assert explore(streams(5)).gap == "a graph cannot have more than 1,000 edges"
