"""A fix or a break is counted only for a scenario that was searched under both policies."""

import pytest

from schedcheck import check, compare
from schedcheck._analyses.compare.comparer import Comparer
from schedcheck._search.budget import Budget
from schedcheck.kueue import ClusterQueue, Scenario, Workload, invariant
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.kueue._scenarios.survey.tiers import Family
from tests.operator.configs import NEWEST, team

SAME = NEWEST.derive("same", offers=lambda head: True)


@pytest.fixture(autouse=True)
def no_samples(monkeypatch):
    monkeypatch.setattr("schedcheck._analyses.survey.MOST_SAMPLES", 0)


def test_a_policy_that_covers_less_in_the_budget_fixes_nothing():
    scenario, inversion = Scenario([team("a", 2, None), team("b", 3, None)]), "priority-inversion"
    verdicts = [check(scenario, each, inversion, states=2500).verdict for each in (NEWEST, SAME)]
    assert verdicts == ["violated", "holds"]
    comparison = compare(scenario, NEWEST, SAME, inversion, states=2500)
    assert (comparison.changes["fixes"], comparison.after.verdict) == (0, "violated")
    assert compare(scenario, SAME, NEWEST, inversion, states=2500).regressions == ()


def test_a_finding_that_both_have_does_not_hide_a_break_of_the_same_cause(monkeypatch):
    families = [Family(1, 1, 1, False)]
    monkeypatch.setattr("schedcheck.kueue._scenarios.survey.tiers.FAMILIES", families)
    only_a = NEWEST.derive("only-a", offers=lambda head: head.queue.name == "a")
    idle = invariant("idle", lambda c: not any(w.holds_quota for w in c.workloads))
    comparison = compare(Scenario([team("a", 1, None), team("b", 1, None)]), only_a, SAME, idle)
    assert (comparison.verdict, comparison.changes["leaves"]) == ("violated", 1)
    assert comparison.regressions[0].scenario.workloads[0].queue == "b"


def test_a_shrunk_example_that_the_policy_violates_too_is_not_shown_as_its_fix():
    scenario = Scenario([ClusterQueue("q", 4)], [Workload("w", "q", 4)])
    small_only = NEWEST.derive("small-only", offers=lambda head: head.request() < 4)
    idle = invariant("idle", lambda c: not any(w.holds_quota for w in c.workloads))
    _, cell = Comparer([NEWEST, small_only], [idle]).on_manifests(scenario, Budget())
    assert (cell.result.verdict, cell.changes) == ("holds", {"fixes": 1})
    assert cell.items[0].example.scenario == scenario


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("name", ["priority-inversion", "quota-limits"])
def test_no_comparison_passes_with_a_search_unfinished(name, order, stored):
    endless = NEWEST.derive(
        "endless", memory=0, remember=lambda n, change: n + 1, offers=lambda head: head.priority < 1
    )
    workloads = [Workload(f"w{n}", "q", priority=n, recurring=not n) for n in range(3)]
    scenario = Scenario([ClusterQueue("q", 1, queueing_strategy="StrictFIFO")], workloads)
    policies = [NEWEST, endless][::order]
    given = [scenario] if stored else scenario
    assert compare(given, *policies, PROPERTIES[name], states=500).verdict == "undecided"


@pytest.mark.parametrize("workloads", [[], [Workload(f"w{n}", "q", priority=n) for n in range(4)]])
def test_a_finding_that_both_have_does_not_excuse_an_unfinished_search(workloads):
    idle = invariant("idle", lambda c: not c.workloads)
    scenario = Scenario([ClusterQueue("q", 1)], workloads)
    comparison = compare(scenario, NEWEST, SAME, idle, states=30)
    assert (comparison.after.verdict, bool(comparison.after.gap)) == ("violated", True)
    assert comparison.verdict == "undecided"
