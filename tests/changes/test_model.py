"""What edits and faults do to a verdict."""

import pytest

import schedcheck
from schedcheck._findings.examine import Examiner
from schedcheck._search.budget import Budget
from schedcheck._search.goals import find
from schedcheck._search.graph import explore
from schedcheck.kueue import (
    ClusterQueue,
    Cohort,
    Edit,
    Scenario,
    Workload,
    eventually,
    every_step,
    invariant,
)
from schedcheck.kueue._api.edits import updated
from schedcheck.kueue._model.changing.model import ChangingModel
from schedcheck.kueue._model.reductions import Reduction
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.plugin import BadState, InputError, Plan, Property
from tests.changes.scenarios import NEWEST, borrower_leaves, drawn, two_flavors

BUDGET = Budget(4000)


def kinds(scenario, policy):
    examiner = Examiner(scenario, policy)
    found = {name: examiner.examine(each, BUDGET) for name, each in PROPERTIES.items()}
    assert not any(each.gap for each in found.values())
    return {(name, kind) for name, each in found.items() for kind, _ in each.witnesses}


def codes(scenario, name, release="v0.19.2"):
    result = schedcheck.check(scenario, release, name, keep_configuration=True)
    assert result.verdict != "undecided"
    return {each.code for each in result.counterexamples}


@pytest.mark.parametrize("seed", range(12))
def test_reductions_hide_no_kind_of_violation(seed):
    scenario, policy = drawn(seed, most=2)
    model = ChangingModel(scenario, policy, Reduction.NONE, memo=None)
    graph, plain = explore(model), set()
    for name, checked in PROPERTIES.items():
        plan = checked.plan(model)
        own = graph if plan.system is model else explore(plan.system)
        plain |= {(name, each.fault.kind) for each in find(own, plan.goals)}
    assert kinds(scenario, policy) == plain


@pytest.mark.parametrize("seed", range(20, 32))
def test_a_rollout_has_the_violations_of_both_its_ends(seed):
    scenario, policy = drawn(seed, most=2)
    scenario = scenario.replace(
        then=[e for e in scenario.then if e.verb == "update" and e.kind != "LocalQueue"]
    )
    ends = (updated(scenario, edits) for edits in ((), scenario.then))
    assert kinds(scenario, policy) >= set().union(*(kinds(end, policy) for end in ends))


def test_the_tree_that_a_borrower_leaves_is_not_woken():
    assert codes(borrower_leaves(), "idle-quota") == {"no-requeue-after-tree-edit"}
    assert codes(borrower_leaves(then=()), "idle-quota") == set()


def test_more_quota_wakes_the_queue():
    more = Edit.update("ClusterQueue", "owner", quotas=2)
    assert codes(borrower_leaves(then=[more]), "idle-quota") == set()


@pytest.mark.parametrize(
    ("by_class", "expected"), [(True, set()), (False, {"no-requeue-after-priority-edit"})]
)
def test_a_lowered_priority_wakes_a_preemptor_only_through_a_class(by_class, expected):
    scenario = Scenario(
        [ClusterQueue("team", 1, within_cluster_queue="LowerPriority")],
        [Workload("running", "team", priority=2), Workload("waiting", "team", priority=1)],
        then=[Edit.update("Workload", "running", priority=0, by_class=by_class)],
    )
    assert codes(scenario, "missed-preemption") == expected


def test_a_failed_admission_skips_the_flavor_only_where_scans_are_kept():
    assert codes(two_flavors(faults=1), "idle-quota") == {"failed-admission-skips-flavor"}
    assert codes(two_flavors(faults=1), "idle-quota", "v0.18.4") == set()
    assert codes(two_flavors(), "idle-quota") == set()


def test_faults_end_so_they_starve_nobody():
    scenario = Scenario([ClusterQueue("team", 1)], [Workload("job", "team")], faults=3)
    runs = eventually("runs", lambda w: w.holds_quota)
    assert schedcheck.check(scenario, NEWEST, runs).verdict == "holds"


@pytest.mark.parametrize(("faults", "verdict"), [(1, "holds"), (2, "violated")])
def test_no_more_faults_happen_than_were_asked_for(faults, verdict):
    scenario = Scenario(
        [ClusterQueue(name, 1) for name in "ab"], [Workload(n, n) for n in "ab"], faults=faults
    )
    both = every_step("not-both", lambda step: step.event != "cycle failing a b")
    assert schedcheck.check(scenario, NEWEST, both, keep_configuration=True).verdict == verdict


def test_quota_that_is_cut_under_a_workload_breaks_no_limit_but_an_invariant_sees_it():
    scenario = Scenario(
        [ClusterQueue("team", 2)],
        [Workload("job", "team", 2)],
        then=[Edit.update("ClusterQueue", "team", quotas=1)],
    )
    assert codes(scenario, "quota-limits") == set()
    small = invariant("small", lambda c: all(w.queue.quotas[0].nominal > 1 for w in c.workloads))
    (found,) = schedcheck.check(scenario, NEWEST, small, keep_configuration=True).counterexamples
    assert sorted(found.events) == ["submit job", "update ClusterQueue/team"]


def test_a_plan_for_one_configuration_is_refused():
    own = Property("own", "", lambda m: Plan(m, [BadState(lambda s: m.layout and ())], max, ""))
    with pytest.raises(InputError, match="its own Plan"):
        schedcheck.check(borrower_leaves(), NEWEST, own)


SWAP = [Edit.update("Cohort", "old", parent="top"), Edit.update("Cohort", "top", parent="old")]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"faults": -1}, "faults: expected a whole number"),
        ({"then": ["more quota"]}, "expected kueue.Edit"),
        ({"then": [Edit.delete("ClusterQueue", "typo")]}, "no such ClusterQueue"),
        ({"then": [Edit.delete("Node", "a")]}, "the kind must be"),
        ({"then": [Edit.delete("LocalQueue", "owner")]}, "as in default/team"),
        ({"then": [Edit.create("Cohort", "a"), Edit.delete("Cohort", "a")]}, "only once"),
        ({"then": SWAP}, "after the changes: .*cycle"),
        (
            {
                "cohorts": [Cohort("top", parent="old")],
                "then": [SWAP[0], Edit.update("Cohort", "top", parent=None)],
            },
            "after only update Cohort/old.*two steps",
        ),
        (
            {"then": [Edit.update("Configuration", "", gates={"TopologyAwareScheduling": False})]},
            "gate TopologyAwareScheduling is not modelled",
        ),
        ({"slow_pods": True}, "not modelled together with changes"),
    ],
)
def test_bad_edits_are_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        schedcheck.check(borrower_leaves(**changes), NEWEST, "idle-quota")


def test_a_setting_that_cannot_change_is_refused():
    with pytest.raises(InputError, match="admission_checks cannot be changed"):
        Edit.update("ClusterQueue", "team", admission_checks=())
