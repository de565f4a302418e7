"""Checking a cluster in which workloads already hold quota, or too many wait for one graph."""

from attrs import evolve

import schedcheck
from schedcheck.kueue import Scenario, Workload
from tests.operator.configs import NEWEST, manifests, running, sharing, team

INVERSION = "priority-inversion"


def test_admitted_workloads_are_the_start_and_the_configuration_is_kept():
    pending = [Workload(f"p{n}", "a", {"gpu": 40}, priority=n) for n in (1, 2)]
    scenario = Scenario([team("a", 30), team("b", 10)], [running("old", "a", 40), *pending])
    (found,) = schedcheck.check(scenario, NEWEST, INVERSION).counterexamples
    assert found.scenario.queues == scenario.queues
    assert set(found.scenario.workloads) <= set(scenario.workloads)


def test_a_dump_with_nothing_pending_is_searched_for_harmful_additions():
    scenario = evolve(sharing(), workloads=[running("job-1", "vision", 8)])
    result = schedcheck.check(scenario, NEWEST, INVERSION, states=3000)
    assert result.verdict == "violated"
    assert "beside the 1 that hold quota" in result.scope


def test_many_holders_leave_the_rest_undecided():
    holders = [running(f"r{n}", "a", 1, n) for n in range(30)]
    result = schedcheck.check(
        Scenario([team("a", 30)], holders), NEWEST, "quota-limits", states=500
    )
    assert result.verdict == "undecided"
    assert "too many workloads hold quota" in result.gap
    assert result.details["sampled"] > 0


def test_a_finding_that_needs_the_crowd_is_found_among_many_workloads():
    holders = [running(f"r{n}", "a", 10, n) for n in range(9)]
    pending = [Workload(f"p{n}", "a", {"gpu": 10}, priority=n) for n in range(20)]
    scenario = Scenario([team("a", 90)], holders + pending)
    result = schedcheck.check(scenario, NEWEST, INVERSION, states=1500)
    (found,) = result.counterexamples
    assert "too many workloads" in result.gap
    assert len(found.scenario.workloads) == 11


def test_independent_trees_are_searched_one_at_a_time():
    queues = [team(f"q{n}", 2, None) for n in range(5)]
    workloads = [Workload(f"{q.name}-{n}", q.name, {"gpu": n}) for q in queues for n in (1, 2)]
    result = schedcheck.check(Scenario(queues, workloads), NEWEST, "starvation", states=1000)
    assert result.verdict == "holds"
    assert any("cohort trees" in each for each in result.assumptions)


def test_a_dump_that_is_already_over_its_quota_is_reported(run):
    workloads = [running("old", "a", 3), Workload("new", "a", {"gpu": 1})]
    text = manifests(Scenario([team("a", 2)], workloads))
    done = run("check", "-", "--property", "quota-limits", stdin=text)
    assert done.exit_code == 1
    assert "quota-limits on v0.19.2: violated" in done.stdout
