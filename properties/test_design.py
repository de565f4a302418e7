"""What the answer of docs/design-review.md achieves, and what no policy can."""

import pytest

from benchmarks.design import scenarios
from benchmarks.design.conflicts import defeats_every_policy, smallest_conflicts, unkept_promises
from properties.design import BASE, GOALS, MISSED, answer
from schedcheck import check, prove
from schedcheck.kueue import ClusterQueue, Scenario, Workload, shapes

ALLOWS = {"reclaim_within_cohort": "Any", "within_cluster_queue": "LowerPriority"}
IN_A_CIRCLE = Scenario(
    [ClusterQueue("q", 1, "root", **ALLOWS), ClusterQueue("r", 2, "root", **ALLOWS)],
    [Workload("a", "q", 1), Workload("b", "q", 3, priority=1), Workload("c", "r", 3)],
    fair_sharing=True,
)


def named(goal):
    return goal.name


@pytest.mark.parametrize("goal", GOALS, ids=named)
def test_the_answer_meets_the_goal_in_the_known_bugs(claim, goal):
    for scenario in scenarios.KNOWN:
        claim.holds(check(scenario, answer, goal))


def test_and_for_all_numbers_in_the_shape_of_the_smallest_conflict(claim):
    for result in prove(IN_A_CIRCLE, answer, GOALS):
        claim.holds(result)


@pytest.mark.deep
@pytest.mark.parametrize("fair", [False, True], ids=["classical", "fair"])
def test_and_in_every_shape_of_three_workloads(claim, fair):
    goals = GOALS if fair else [*GOALS, MISSED]
    for result in prove(shapes(3, fair_sharing=fair), answer, goals, workers=None):
        claim.holds(result)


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
    assert check(IN_A_CIRCLE, BASE, "preemption-loop").verdict == "violated"
    assert check(IN_A_CIRCLE, answer, MISSED).verdict == "violated"
