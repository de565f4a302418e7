"""The search of many states at a time, against the search of one at a time."""

import subprocess
import sys
from random import Random

import pytest
from attrs import evolve

from benchmarks.scenarios import flat
from properties import proposals
from schedcheck._search import budget as _budget
from schedcheck._search import cycles, graph
from schedcheck._search.budget import Budget
from schedcheck._search.bulk import pace, reads, tables
from schedcheck._search.bulk.graph import BulkGraph
from schedcheck._search.goals import BadCycle, find
from schedcheck.kueue import RELEASES, eventually, every_step, invariant
from schedcheck.kueue._plugin import SCHEDULER
from schedcheck.kueue._properties.built_in import PROPERTIES
from tests.kueue.test_reductions import drawn

OWN = (
    invariant("few", lambda cluster: sum(w.holds_quota for w in cluster.workloads) < 2),
    every_step("calm", lambda step: not step.preemptions),
    eventually("runs", lambda w: w.holds_quota),
)


def hunted(seed):
    """The hunt's scenarios have flavors, checks, topologies and streams."""
    random = Random(seed)
    policy = RELEASES[random.choice(["v0.19.2", "v0.19.2", "v0.17.8", "v0.14.1"])]
    name = list(PROPERTIES)[seed % len(PROPERTIES)]
    return SCHEDULER.draw(random, policy, name), policy


def searched(model, budget):
    shared, results = graph.explore(model, budget), []
    for checked in (*PROPERTIES.values(), *OWN):
        plan = checked.plan(model)
        each = shared if plan.system is model else graph.explore(plan.system, budget)
        results.append((find(each, plan.goals), each.any_step(plan.relevant), each.gap))
        if each is not shared or len(results) == 1:
            edges = list(each.steps()), each.first, each.found_by, each.unexpanded
            results.append((list(each.states), edges))
    return shared, results


def assert_same_in_bulk(monkeypatch, scenario, policy, *, reduced, states):
    budget = Budget(states)
    plain, expected = searched(SCHEDULER.model(scenario, policy, reduced=reduced), budget)
    monkeypatch.setattr(graph, "BULK_FROM", 1)
    monkeypatch.setattr(pace, "FEWEST_ROWS", 40)
    monkeypatch.setattr(reads, "MOST_NODES", 300)
    monkeypatch.setattr(tables, "MOST_GRID_BITS", 9)
    model = SCHEDULER.model(scenario, policy, reduced=reduced)
    bulk, results = searched(model, budget)
    assert isinstance(bulk, BulkGraph) == bool(model.packed()) or plain.gap
    for result, wanted in zip(results, expected, strict=True):
        assert result == wanted


@pytest.mark.parametrize("seed", range(12))
def test_bulk_search_gives_the_same_graphs_and_witnesses(monkeypatch, seed):
    assert_same_in_bulk(monkeypatch, *drawn(seed), reduced=seed % 4 > 0, states=600)


@pytest.mark.parametrize("seed", range(14))
def test_so_it_does_with_flavors_and_checks_and_when_the_states_run_out(monkeypatch, seed):
    assert_same_in_bulk(monkeypatch, *hunted(seed), reduced=seed % 4 > 0, states=300 + seed)


POLICIES = {
    **vars(proposals),
    "unbatched": RELEASES["v0.14.1"].derive("own", wakes=lambda w: w.could_proceed),
    "reprioritised": proposals.BASE.derive("own", effective_priority=lambda w: int(w.holds_quota)),
}


@pytest.mark.parametrize(
    "name",
    [
        *("yielding", "threshold_filter", "set_aside", "hold_quota", "ready_first", "settled"),
        *("unbatched", "reprioritised"),
    ],
)
def test_so_it_does_under_a_users_pieces(monkeypatch, name):
    policy = POLICIES[name]
    scenario = SCHEDULER.draw(Random(name), policy, "preemption-loop")
    assert_same_in_bulk(monkeypatch, scenario, policy, reduced=True, states=300)


def test_a_monitor_that_is_given_another_observer_uses_it_in_bulk(monkeypatch):
    def last_event(memory, before, move, after):
        return move.event

    model = SCHEDULER.model(flat(3), RELEASES["v0.19.2"])
    system = evolve(PROPERTIES["wasted-preemption"].plan(model).system, observe=last_event)
    expected = list(graph.explore(system).states)
    monkeypatch.setattr(graph, "BULK_FROM", 1)
    explored = graph.explore(system)
    assert isinstance(explored, BulkGraph)
    assert list(explored.states) == expected


@pytest.mark.parametrize("seed", range(14))
def test_pruning_a_plain_graph_in_bulk_keeps_every_witness(monkeypatch, seed):
    model = SCHEDULER.model(*hunted(100 + seed))
    goals = [
        goal for n in ("starvation", "preemption-loop") for goal in PROPERTIES[n].plan(model).goals
    ]
    expected = find(graph.explore(model, Budget(800)), goals)
    monkeypatch.setattr(cycles, "BULK_CYCLES_FROM", 0)
    assert find(graph.explore(model, Budget(800)), goals) == expected


def streams():
    scenario = flat(6)
    workloads = [evolve(each, recurring=True) for each in scenario.workloads]
    return SCHEDULER.model(evolve(scenario, workloads=workloads), RELEASES["v0.19.2"])


def test_a_cap_on_memory_leaves_room_for_the_search_for_cycles(monkeypatch):
    monkeypatch.setattr(_budget, "resident_bytes", lambda: 0)
    monkeypatch.setattr(graph, "BYTES_FOR_LIBRARIES", 0)
    explored = graph.explore(streams(), Budget(states=50_000, memory=3))
    assert isinstance(explored, BulkGraph)
    assert "memory cap" in explored.gap


def test_a_large_graph_is_not_searched_for_cycles_once_time_has_run_out():
    model = streams()
    goals = [g for g in PROPERTIES["starvation"].plan(model).goals if isinstance(g, BadCycle)]
    explored = graph.explore(model, Budget(5000))
    assert find(explored, goals)
    explored.gap = None
    assert find(explored, goals, Budget(deadline=1)) == []
    assert explored.gap == _budget.OUT_OF_TIME


def test_a_small_search_does_not_load_numpy():
    program = """
import sys, schedcheck, schedcheck._cli.main
from schedcheck.kueue import ClusterQueue, Scenario, Workload
scenario = Scenario([ClusterQueue("q", 2)], [Workload(name, "q") for name in "abc"])
assert schedcheck.check(scenario, "v0.19.2", "starvation").verdict == "holds"
assert "numpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
