"""The design review: what each proposal achieves. docs/design-review.md tells the story."""

import json
from pathlib import Path

import pytest
from attrs import evolve

from properties import proposals
from properties.proposals import BASE, ready_first, reclaims, settled
from properties.test_queueing import CHECKED, SECOND_PASS
from properties.test_reported_bugs import (
    BLOCKED_HEAD_FAIR_SHARE,
    BLOCKED_HEAD_RECLAIM,
    BORROW_THRESHOLD,
    PUT_BACK,
    STAGGERED_EVICTIONS,
    STICKY_HEAD_INVERSION,
)
from schedcheck import check, hunt, load_counterexample, prove
from schedcheck.kueue import ClusterQueue, Quota, Scenario, Workload, invariant, shapes

LOOP, STARVATION, INVERSION = GOALS = ["preemption-loop", "starvation", "priority-inversion"]
RECLAIMS = {"reclaim_within_cohort": "Any"}
BLOCKED_HEAD = "another workload heads the preemptor's queue"

OVERSIZED_OUTRANKS = evolve(
    BLOCKED_HEAD_RECLAIM,
    workloads=[
        evolve(each, priority=int(each.name == "oversized"))
        for each in BLOCKED_HEAD_RECLAIM.workloads
    ],
)
LATE_WAKE_UP = Scenario(
    [ClusterQueue("cq", 1)],
    [Workload("running", "cq"), Workload("high", "cq", priority=1), Workload("low", "cq")],
)
REPORTED = [
    BLOCKED_HEAD_RECLAIM,
    BLOCKED_HEAD_FAIR_SHARE,
    STICKY_HEAD_INVERSION,
    BORROW_THRESHOLD,
    PUT_BACK,
    STAGGERED_EVICTIONS,
]


def named(policy):
    return policy.name


# Four replacements for the sticky head.

FOUR = [proposals.priority_first, proposals.yielding, proposals.set_aside, proposals.hold_quota]


@pytest.mark.parametrize("policy", FOUR, ids=named)
def test_each_ends_the_sticky_inversion_without_the_first_reported_loop(claim, policy):
    claim.holds(check(STICKY_HEAD_INVERSION, policy, INVERSION))
    claim.holds(check(BLOCKED_HEAD_RECLAIM, policy, LOOP))


@pytest.mark.parametrize("policy", FOUR, ids=named)
def test_each_leaves_the_inversion_of_the_batched_wake_up(policy):
    assert check(LATE_WAKE_UP, policy, INVERSION).verdict == "violated"


def test_priority_first_loops_once_the_blocked_head_has_the_higher_priority(claim):
    claim.holds(check(OVERSIZED_OUTRANKS, BASE, LOOP))
    claim.known(check(OVERSIZED_OUTRANKS, proposals.priority_first, LOOP), BLOCKED_HEAD)


def test_setting_aside_misses_a_head_that_is_blocked_only_by_its_share(claim):
    claim.holds(check(OVERSIZED_OUTRANKS, proposals.set_aside, LOOP))
    claim.known(check(BLOCKED_HEAD_FAIR_SHARE, proposals.set_aside, LOOP), BLOCKED_HEAD)


@pytest.mark.parametrize("policy", [proposals.yielding, proposals.hold_quota], ids=named)
def test_yielding_and_holding_quota_bring_back_no_reported_loop(claim, policy):
    claim.holds(check(OVERSIZED_OUTRANKS, policy, LOOP))
    claim.holds(check(BLOCKED_HEAD_FAIR_SHARE, policy, LOOP))


def test_yielding_loops_if_the_higher_priority_then_loses_to_the_victim(claim):
    scenario = Scenario(
        [ClusterQueue("q", 1, "root", reclaim_within_cohort="Any"), ClusterQueue("r", 1, "root")],
        [Workload("a", "q"), Workload("b", "q", 2, priority=1), Workload("c", "r", 2, priority=1)],
    )
    claim.holds(check(scenario, BASE, LOOP))
    claim.known(check(scenario, proposals.yielding, LOOP), BLOCKED_HEAD)


@pytest.mark.parametrize("scenario", [PUT_BACK, STAGGERED_EVICTIONS], ids=["put-back", "staggered"])
def test_only_holding_quota_ends_the_loops_that_v0_19_2_still_has(claim, scenario):
    claim.holds(check(scenario, proposals.hold_quota, LOOP))
    assert check(scenario, proposals.yielding, LOOP).verdict == "violated"


def test_a_hold_that_never_lapses_starves_other_queues(claim):
    scenario = Scenario(
        [ClusterQueue("owner", 3, "root", **RECLAIMS), ClusterQueue("guest", 0, "root")],
        [
            Workload("victim", "guest"),
            Workload("payer", "owner", 3),
            Workload("urgent", "owner", priority=1),
        ],
    )
    claim.holds(check(scenario, BASE, STARVATION))
    claim.known(check(scenario, proposals.hold_quota, STARVATION), "the policy keeps the quota")
    claim.holds(check(scenario, settled, STARVATION))


# No policy can have all three.

BORROWS = {"reclaim_within_cohort": "LowerPriority", "borrow_within_cohort": "LowerPriority"}
ONE_AT_A_TIME = Scenario(
    [ClusterQueue("q", 1, "root", **RECLAIMS), ClusterQueue("r", 1, "root", **BORROWS)],
    [Workload("a", "q", 1), Workload("b", "q", 2, priority=1), Workload("c", "r", 2, priority=2)],
)
NO_RESTING_STATE = Scenario(
    [ClusterQueue("q", 1, "root", **RECLAIMS), ClusterQueue("r", 3, "root", **RECLAIMS)],
    [Workload("a", "q", 1), Workload("b", "q", 3), Workload("c", "r", 4)],
    fair_sharing=True,
)


def whenever(claim, scenario, holders, able):
    """The `holders` can be admitted with the others pending, and then exactly `able` could go."""

    def arranged(cluster):
        statuses = {w.name: "pending" if w.pending else w.status for w in cluster.workloads}
        return statuses == {name: "admitted" if name in holders else "pending" for name in "abc"}

    def as_stated(cluster):
        could = "".join(w.name for w in cluster.workloads if w.could_proceed)
        return could == able or not arranged(cluster)

    unreached = invariant("unreached", lambda cluster: not arranged(cluster))
    assert check(scenario, BASE, unreached).verdict == "violated"
    claim.holds(check(scenario, BASE, invariant("as-stated", as_stated)))


@pytest.mark.parametrize(("holders", "able"), [("", "abc"), ("b", "c"), ("c", "a"), ("a", "")])
def test_a_preemptor_may_have_no_way_in_but_an_inversion(claim, holders, able):
    """No two fit together, so `a` can get quota only when nobody holds any, and `b` could too."""
    whenever(claim, ONE_AT_A_TIME, holders, able)


def test_so_the_choice_is_between_starvation_and_inversion(claim):
    sticky = settled.derive("settled-sticky", queue_order=BASE.queue_order, offers=BASE.offers)
    claim.holds(check(ONE_AT_A_TIME, settled, INVERSION))
    claim.known(check(ONE_AT_A_TIME, settled, STARVATION), "passed over")
    claim.holds(check(ONE_AT_A_TIME, sticky, STARVATION))
    assert check(ONE_AT_A_TIME, sticky, INVERSION).verdict == "violated"


@pytest.mark.parametrize(
    ("holders", "able"), [("", "abc"), ("a", "b"), ("b", "ac"), ("ab", "c"), ("c", "a")]
)
def test_under_fair_sharing_there_may_be_no_resting_state_at_all(claim, holders, able):
    """These are all the sets that fit in 4 CPUs."""
    whenever(claim, NO_RESTING_STATE, holders, able)


def test_so_the_choice_is_between_a_loop_and_starvation(claim):
    claim.known(check(NO_RESTING_STATE, ready_first, LOOP), "the victim preempts in turn")
    claim.holds(check(NO_RESTING_STATE, ready_first, STARVATION))
    claim.holds(check(NO_RESTING_STATE, settled, LOOP))
    claim.known(check(NO_RESTING_STATE, settled, STARVATION), "passed over")


def test_a_higher_priority_that_keeps_coming_back_forces_starvation_or_inversion(claim):
    workloads = [Workload("high", "cq", priority=1, recurring=True), Workload("low", "cq")]
    scenario = Scenario([ClusterQueue("cq", 1)], workloads)
    oldest_first = settled.derive(
        "oldest-first",
        queue_order=lambda a, b: a.created < b.created,
        offers=lambda head: not any(p.created < head.created and p.pending for p in head.peers),
    )
    claim.holds(check(scenario, settled, INVERSION))
    assert check(scenario, settled, STARVATION).verdict == "violated"
    claim.holds(check(scenario, oldest_first, STARVATION))
    assert check(scenario, oldest_first, INVERSION).verdict == "violated"


# No loop and no inversion of any kind.


@pytest.mark.parametrize("goal", GOALS)
def test_settled_meets_every_goal_on_the_reported_bugs(claim, goal):
    for scenario in (*REPORTED, OVERSIZED_OUTRANKS, LATE_WAKE_UP):
        claim.holds(check(scenario, settled, goal))


@pytest.mark.deep
@pytest.mark.parametrize("goal", [LOOP, INVERSION])
def test_settled_has_no_loop_or_inversion_in_a_stored_counterexample(claim, goal):
    files = sorted((Path(__file__).parent.parent / "counterexamples").glob("*.json"))
    stored = {path: json.loads(path.read_text()) for path in files}
    kueue = [path for path, data in stored.items() if data["system"] == "kueue"]
    assert kueue
    for scenario in dict.fromkeys(load_counterexample(path, settled).scenario for path in kueue):
        claim.holds(check(scenario, settled, goal))


@pytest.mark.parametrize("goal", [LOOP, pytest.param(INVERSION, marks=pytest.mark.deep)])
def test_a_hunt_finds_no_loop_or_inversion_in_settled(claim, goal):
    claim.holds(hunt(settled, goal, examples=claim.budget(50), seed=claim.seed))


def test_settled_meets_every_goal_for_all_numbers_in_the_shape_of_the_first_loop(claim):
    for result in prove(BLOCKED_HEAD_RECLAIM, settled, GOALS):
        claim.holds(result)


def can_take_turns(shape):
    """Both queues may preempt in the other, and one of them may do so while it borrows."""
    borrows = any(queue.borrow_within_cohort != "Never" for queue in shape.queues)
    mutual = all(queue.reclaim_within_cohort != "Never" for queue in shape.queues)
    return mutual and (borrows or bool(shape.fair_sharing))


@pytest.mark.deep
@pytest.mark.parametrize(("fair", "stride"), [(False, 1), (True, 7)], ids=["classical", "fair"])
def test_settled_for_all_numbers_in_shapes_of_three_workloads(claim, fair, stride):
    for shape in shapes(3, fair_sharing=fair)[::stride]:
        goals = [LOOP, INVERSION] if can_take_turns(shape) else GOALS
        for result in prove(shape, settled, goals):
            claim.holds(result)


# borrowWithinCohort under fair sharing.

THRESHOLD = RECLAIMS | {"borrow_within_cohort": "LowerPriority", "max_priority_threshold": 0}
FILTERS = [
    proposals.threshold_filter,
    proposals.filter_while_borrowing,
    proposals.reclaim_threshold,
]
OWN_QUOTA = Scenario(
    [ClusterQueue("owner", 1, "root", **THRESHOLD), ClusterQueue("guest", 0, "root")],
    [Workload("borrower", "guest", priority=1), Workload("mine", "owner", priority=2)],
    fair_sharing=True,
)


@pytest.mark.parametrize("policy", [BASE, *FILTERS], ids=named)
def test_every_option_ends_the_threshold_loop(claim, policy):
    claim.holds(check(BORROW_THRESHOLD, policy, LOOP))


def test_a_threshold_on_every_candidate_blocks_the_reclaim_of_nominal_quota(claim):
    claim.holds(check(OWN_QUOTA, BASE, reclaims))
    claim.known(check(OWN_QUOTA, proposals.threshold_filter, reclaims), "at rest")
    assert check(OWN_QUOTA, proposals.reclaim_threshold, reclaims).verdict == "violated"


def test_filtering_only_while_borrowing_never_does_with_one_resource(claim):
    second = Workload("second", "owner")
    shape = evolve(OWN_QUOTA, workloads=[*OWN_QUOTA.workloads, second])
    claim.holds(prove(shape, proposals.filter_while_borrowing, reclaims))


def test_but_it_does_for_a_workload_that_borrows_another_resource(claim):
    scenario = Scenario(
        [
            ClusterQueue("owner", [Quota(1), Quota(0, "memory")], "root", **THRESHOLD),
            ClusterQueue("guest", [Quota(0), Quota(1, "memory")], "root"),
        ],
        [
            Workload("borrower", "guest", priority=1),
            Workload("mine", "owner", {"cpu": 1, "memory": 1}, priority=2),
        ],
        fair_sharing=True,
        gates={"PrioritizePreemptorWorkloads": True},
    )
    claim.holds(check(scenario, BASE, STARVATION))
    claim.known(check(scenario, proposals.filter_while_borrowing, STARVATION), "at rest")


# StrictFIFO and the second pass.

ORDER = "admission-order"


def test_pausing_for_the_second_pass_does_not_restore_admission_order(claim):
    claim.known(check(SECOND_PASS, proposals.second_pass_pause, ORDER), "overtakes a reserved")


@pytest.mark.parametrize("scenario", [CHECKED, SECOND_PASS], ids=["check", "second-pass"])
def test_pausing_from_reservation_to_admission_does_among_equal_priorities(claim, scenario):
    third = evolve(scenario.workloads[0], name="wl3")
    shape = evolve(scenario, workloads=[*scenario.workloads, third])
    for result in prove(shape, proposals.admission_pause, [ORDER, STARVATION], pin=["priority"]):
        claim.holds(result)


def test_but_a_higher_priority_that_arrives_during_the_check_is_still_overtaken(claim):
    first, second = CHECKED.workloads
    scenario = evolve(CHECKED, workloads=[first, evolve(second, priority=1)])
    claim.known(check(scenario, proposals.admission_pause, ORDER), "overtakes a pending")
