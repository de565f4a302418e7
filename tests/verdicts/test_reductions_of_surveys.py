"""A user's function may read names, numbers and other trees, so nothing may stand in for those."""

import pytest

import schedcheck
from schedcheck._analyses.check import check_all
from schedcheck._search.budget import Budget
from schedcheck.kueue import ClusterQueue, Scenario, Workload, eventually, invariant
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.plugin import BadStep, Fault, Plan, Property
from tests.data import ROOT
from tests.operator.configs import NEWEST, team

SPLIT = schedcheck.load(ROOT / "tests/cases/split-7.yaml")
CAP = invariant("cap", lambda c: sum(w.holds_quota for w in c.workloads) <= 4)
ONE_AT_A_TIME = invariant("one", lambda c: sum(w.holds_quota for w in c.workloads) <= 1)
TREES = "cohort trees, which share no quota, do not affect each other"


@pytest.fixture(autouse=True)
def no_samples(monkeypatch):
    """A lucky sample must not cover for a family that leaves something out."""
    monkeypatch.setattr("schedcheck._analyses.survey.MOST_SAMPLES", 0)


def verdict(scenario, policy, checked, states=4000):
    return schedcheck.check(
        scenario, policy, checked, states=states, keep_configuration=True
    ).verdict


def test_trees_are_split_for_a_built_in_property_but_not_for_one_beside_it():
    crowd = Scenario(
        [ClusterQueue(name, 3) for name in "ab"],
        [Workload(f"w{n}", "ab"[n % 2]) for n in range(7)],
    )
    two = invariant("two", lambda c: len({w.queue.name for w in c.workloads}) < 2)
    own, limits = check_all(crowd, NEWEST, [two, PROPERTIES["quota-limits"]], Budget(3000))
    assert (own.verdict, TREES in own.assumptions) == ("violated", False)
    assert (limits.verdict, TREES in limits.assumptions) == ("holds", True)


def test_no_tree_of_a_large_input_holds_for_the_whole():
    throttle = NEWEST.derive(
        "throttle", offers=lambda h: sum(w.holds_quota for w in h.snapshot.workloads) < 4
    )
    assert verdict(SPLIT, NEWEST, CAP) != "holds"
    assert verdict(SPLIT, throttle, "starvation") != "holds"


def test_generated_workloads_meet_across_trees():
    apart = Scenario([team("a", 1, None), team("b", 1, None)])
    assert verdict(apart, NEWEST, ONE_AT_A_TIME) == "violated"


@pytest.mark.parametrize("cohorts", ["xxx", "xyz"], ids=["twin queues", "twin trees"])
def test_the_last_of_several_like_queues_is_searched(cohorts):
    like = Scenario([team(name, 1, cohort) for name, cohort in zip("abc", cohorts, strict=True)])
    frozen = NEWEST.derive("frozen", offers=lambda head: head.queue.name != "c")
    unused = invariant("unused", lambda c: c.usage("c", "gpu") == 0)
    assert verdict(like, frozen, "starvation") == verdict(like, NEWEST, unused) == "violated"


def test_a_property_that_is_made_from_a_plan_gets_no_reductions_unasked():
    def plan(model):
        def faults(before, move, after):
            return [Fault("b is first")] * (before == model.initial and move.event == "submit b")

        return Plan(model, [BadStep(faults)], lambda state, move: True, "nothing happens")

    twins = Scenario([ClusterQueue("q", 1)], [Workload("a", "q"), Workload("b", "q")])
    assert verdict(twins, NEWEST, Property("a-first", "a is submitted first.", plan)) == "violated"


def test_idle_queues_keep_their_own_quotas():
    three = Scenario([team(name, 1) for name in "abc"])
    small = invariant("small", lambda c: [c.nominal(q, "gpu") for q in c.queues] == [1, 1, 1])
    assert verdict(three, NEWEST, small, states=20_000) == "holds"


def test_every_priority_class_is_tried():
    classes = {"low": 1, "middle": 2, "urgent": 900}
    one = Scenario([team("a", 1, None)], priority_classes=classes)
    assert verdict(one, NEWEST, eventually("calm", lambda w: w.priority < 900)) == "violated"


def test_every_name_is_tried_in_every_queue():
    def in_order(cluster):
        return [(w.name, w.queue.name) for w in cluster.workloads] != [
            ("job-1", "b"),
            ("job-2", "a"),
        ]

    two = Scenario([team("a", 1), team("b", 2)])
    assert verdict(two, NEWEST, invariant("in-order", in_order)) == "violated"


def test_a_policy_of_standard_pieces_keeps_the_reductions():
    unsticky = NEWEST.derive(
        "unsticky", queue_order=schedcheck.kueue.RELEASES["v0.14.0"].queue_order
    )
    apart = Scenario([team("a", 1, None), team("b", 1, None)])
    assert TREES in schedcheck.check(apart, unsticky, "quota-limits", states=500).assumptions
