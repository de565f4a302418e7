"""What the answer of docs/design-review.md achieves, and what no policy can."""

import pytest

from benchmarks.design import scenarios
from benchmarks.design.conflicts import defeats_every_policy, smallest_conflicts, unkept_promises
from properties.design import BASE, GOALS, MISSED, answer
from properties.test_promises import POD_SETS_IN_TURN, SMALL_FIRST_VICTIM
from schedcheck import prove
from schedcheck._findings.examine import Examiner
from schedcheck.kueue import ClusterQueue, Scenario, Workload, shapes

ALLOWS = {"reclaim_within_cohort": "Any", "within_cluster_queue": "LowerPriority"}
IN_A_CIRCLE = Scenario(
    [ClusterQueue("q", 1, "root", **ALLOWS), ClusterQueue("r", 2, "root", **ALLOWS)],
    [Workload("a", "q", 1), Workload("b", "q", 3, priority=1), Workload("c", "r", 3)],
    fair_sharing=True,
)


def breaks(policy, name, scenario):
    """Unlike `check`, this spends no time on shrinking what it finds."""
    (goal,) = (each for each in (*GOALS, MISSED) if each.name == name)
    return bool(Examiner(scenario, policy).examine(goal).witnesses)


def test_the_answer_meets_every_goal_in_the_known_bugs():
    for scenario in scenarios.KNOWN:
        examiner = Examiner(scenario, answer)
        assert not any(found.witnesses or found.gap for found in map(examiner.examine, GOALS))


def test_and_for_all_numbers_in_the_shape_of_the_smallest_conflict(claim):
    for result in prove(IN_A_CIRCLE, answer, GOALS):
        claim.holds(result)


@pytest.mark.deep
@pytest.mark.parametrize("fair", [False, True], ids=["classical", "fair"])
def test_and_in_every_shape_of_three_workloads(claim, fair):
    for result in prove(shapes(3, fair_sharing=fair), answer, GOALS, workers=None):
        claim.holds(result)


def test_no_piece_searches_all_flavors_of_pod_sets_or_all_orders_of_victims():
    assert breaks(answer, "idle-quota", POD_SETS_IN_TURN)
    assert breaks(answer, "unreclaimed-quota", SMALL_FIRST_VICTIM)


def test_whoever_runs_in_the_smallest_conflict_another_is_owed_quota():
    assert dict(unkept_promises(IN_A_CIRCLE)) == {
        (): {"a": "fits", "b": "fits", "c": "fits"},
        ("a",): {"b": "own queue"},
        ("b",): {"c": "by share"},
        ("c",): {"a": "queue"},
    }
    assert defeats_every_policy(IN_A_CIRCLE)


def test_no_conflict_is_smaller():
    assert smallest_conflicts(3, 10, fair_sharing=True) == [IN_A_CIRCLE]
    assert smallest_conflicts(2, 12, fair_sharing=True) == []


def test_there_the_release_loops_and_the_answer_misses_a_preemption():
    assert breaks(BASE, "preemption-loop", IN_A_CIRCLE)
    assert breaks(answer, "missed-preemption", IN_A_CIRCLE)
