"""Bugs reported upstream: the releases that have each, and those that do not."""

import pytest
from attrs import evolve

from schedcheck import check
from schedcheck.kueue import ClusterQueue, Cohort, Quota, Scenario, Workload

# https://github.com/kubernetes-sigs/kueue/issues/7101
BLOCKED_HEAD_RECLAIM = Scenario(
    [
        ClusterQueue("lender", 1, "root", reclaim_within_cohort="Any"),
        ClusterQueue("guest", 0, "root"),
    ],
    [
        Workload("borrower", "guest", 1),
        Workload("oversized", "lender", 2),
        Workload("owner", "lender", 1),
    ],
)

FAIR = {"within_cluster_queue": "LowerPriority", "reclaim_within_cohort": "Any"}
BLOCKED_HEAD_FAIR_SHARE = Scenario(
    [ClusterQueue("p1", 0, "pool", **FAIR), ClusterQueue("p2", 0, "pool", **FAIR)],
    [
        Workload("small1", "p1", 2),
        Workload("small2", "p1", 2),
        Workload("five", "p2", 5, priority=999),
        Workload("three", "p2", 3),
    ],
    cohorts=[Cohort("pool", 5)],
    fair_sharing=True,
)


@pytest.mark.parametrize(
    "scenario",
    [BLOCKED_HEAD_RECLAIM, BLOCKED_HEAD_FAIR_SHARE],
    ids=["blocked-head-reclaim-loop", "blocked-head-fair-share-loop"],
)
def test_the_sticky_head_ends_the_blocked_head_loop(claim, scenario):
    claim.known(check(scenario, "v0.14.0", "preemption-loop"), "heads the preemptor's queue")
    claim.holds(check(scenario, "v0.14.1", "preemption-loop"))
    claim.holds(check(scenario, "v0.19.2", "preemption-loop"))


def test_the_blocked_head_starves_the_owner_and_wastes_its_preemptions(claim):
    claim.known(check(BLOCKED_HEAD_RECLAIM, "v0.14.0", "starvation"), "a preemption loop")
    claim.known(check(BLOCKED_HEAD_RECLAIM, "v0.14.0", "wasted-preemption"), "gets back in first")
    claim.holds(check(BLOCKED_HEAD_RECLAIM, "v0.14.1", "starvation"))
    claim.holds(check(BLOCKED_HEAD_RECLAIM, "v0.14.1", "wasted-preemption"))


# https://github.com/kubernetes-sigs/kueue/issues/7301
STICKY_HEAD_INVERSION = Scenario(
    [
        ClusterQueue("cq1", Quota(3, borrowing_limit=0), "root", **FAIR),
        ClusterQueue("cq2", Quota(0, borrowing_limit=3), "root"),
    ],
    [
        Workload("j01", "cq2", 2),
        Workload("j02", "cq1", 4, priority=1000),
        Workload("j03", "cq1", 2, priority=1000),
        Workload("j04", "cq1", 2, priority=10000),
    ],
)


@pytest.mark.parametrize("release", ["v0.14.1", "v0.19.2"])
def test_sticky_head_inversion(claim, release):
    claim.known(check(STICKY_HEAD_INVERSION, release, "priority-inversion"), "sticky head")
    claim.known(check(STICKY_HEAD_INVERSION, release, "needless-preemption"), "gone first")


def test_no_inversion_before_the_sticky_head(claim):
    claim.holds(check(STICKY_HEAD_INVERSION, "v0.14.0", "priority-inversion"))
    claim.holds(check(STICKY_HEAD_INVERSION, "v0.14.0", "needless-preemption"))


# https://github.com/kubernetes-sigs/kueue/issues/3779
BORROWS = {"borrow_within_cohort": "LowerPriority", "max_priority_threshold": 100}
BORROW_THRESHOLD = Scenario(
    [
        ClusterQueue("tenant-a", "150m", "root", **FAIR, **BORROWS),
        ClusterQueue("tenant-b", "150m", "root", **FAIR, **BORROWS),
        ClusterQueue("best-effort", 0, "root"),
    ],
    [
        Workload("a1", "tenant-a", "250m", priority=1000),
        Workload("be1", "best-effort", "50m", priority=10),
        Workload("a2", "tenant-a", "50m", priority=1000),
    ],
    fair_sharing=True,
)


def test_borrow_threshold_loop_and_its_fix(claim):
    claim.known(check(BORROW_THRESHOLD, "v0.10.1", "preemption-loop"), "borrowWithinCohort")
    claim.holds(check(BORROW_THRESHOLD, "v0.10.3", "preemption-loop"))


# https://github.com/kubernetes-sigs/kueue/issues/14543
NEWER = {"within_cluster_queue": "LowerOrNewerEqualPriority", "reclaim_within_cohort": "Any"}
PUT_BACK = Scenario(
    [ClusterQueue("p", 10, "root", **NEWER), ClusterQueue("t", 10, "root", **NEWER)],
    [
        Workload("base", "p", 6),
        Workload("borrower", "t", 13),
        Workload("incoming", "p", 8, priority=10),
    ],
    fair_sharing=True,
)


def test_put_back_loop(claim):
    claim.known(check(PUT_BACK, "v0.19.2", "preemption-loop"), "put back")


# https://github.com/kubernetes-sigs/kueue/issues/13662
STAGGERED_EVICTIONS = Scenario(
    [
        ClusterQueue("cq1", [Quota(10), Quota(0, "memory")], "root", reclaim_within_cohort="Any"),
        ClusterQueue("cq2", [Quota(0), Quota(10, "memory")], "root", reclaim_within_cohort="Any"),
    ],
    [
        Workload("a", "cq2", 1, priority=100),
        Workload("b", "cq2", 1, priority=100),
        Workload("big", "cq1", {"cpu": 10, "memory": 10}),
    ],
    fair_sharing=True,
)


def test_staggered_evictions_loop_and_the_gate_that_ends_it(claim):
    claim.known(check(STAGGERED_EVICTIONS, "v0.19.2", "preemption-loop"), "nominal quota")
    gated = evolve(STAGGERED_EVICTIONS, gates={"PrioritizePreemptorWorkloads": True})
    claim.holds(check(gated, "v0.19.2", "preemption-loop"))
