"""What the queueing strategies and the quota limits promise, and what they do not."""

import pytest
from attrs import evolve

from schedcheck import check
from schedcheck.kueue import (
    AdmissionCheck,
    ClusterQueue,
    PodSet,
    ResourceFlavor,
    Scenario,
    Workload,
)

# https://github.com/kubernetes-sigs/kueue/issues/5787
CHECKED = Scenario(
    [ClusterQueue("cq", 4, queueing_strategy="StrictFIFO", admission_checks=[AdmissionCheck()])],
    [Workload("wl1", "cq", 2), Workload("wl2", "cq", 1)],
)
SECOND_PASS = evolve(
    CHECKED,
    flavors=[ResourceFlavor("default", node_labels={"pool": "tas"}, topology="hosts")],
    workloads=[
        Workload("wl1", "cq", PodSet(2, topology="kubernetes.io/hostname")),
        Workload("wl2", "cq", PodSet(1, topology="kubernetes.io/hostname")),
    ],
)


@pytest.mark.parametrize("scenario", [CHECKED, SECOND_PASS], ids=["check", "second-pass"])
def test_strict_fifo_reserves_in_order_but_may_admit_out_of_order(claim, scenario):
    claim.holds(check(scenario, "v0.19.2", "reservation-order"))
    claim.known(check(scenario, "v0.19.2", "admission-order"), "overtakes a reserved workload")


def test_a_retry_costs_a_workload_its_place_in_a_strict_queue(claim):
    retried = evolve(CHECKED, retries=True)
    claim.known(check(retried, "v0.19.2", "reservation-order"), "overtakes a pending workload")


def test_a_stream_of_small_jobs_starves_a_large_one_under_best_effort(claim):
    stream = Scenario(
        [ClusterQueue("cq", 2)],
        [
            Workload("large", "cq", 2),
            Workload("small1", "cq", 1, recurring=True),
            Workload("small2", "cq", 1, recurring=True),
        ],
    )
    claim.known(check(stream, "v0.14.1", "starvation"), "behind a stream")
    claim.known(check(stream, "v0.19.2", "starvation"), "behind a stream", "passed over")
    strict = evolve(stream, queues=[ClusterQueue("cq", 2, queueing_strategy="StrictFIFO")])
    claim.holds(check(strict, "v0.19.2", "starvation"))


def test_a_blocked_strict_head_starves_another_queue(claim):
    scenario = Scenario(
        [
            ClusterQueue("strict", 2, "root", queueing_strategy="StrictFIFO"),
            ClusterQueue("guest", 0, "root"),
        ],
        [Workload("head", "strict", 2), Workload("first", "guest"), Workload("second", "guest")],
    )
    claim.known(check(scenario, "v0.19.2", "starvation"), "blocked head holds the quota back")


def test_the_batched_wake_up_lets_a_newcomer_pass_a_higher_priority(claim):
    scenario = Scenario(
        [ClusterQueue("cq", 1)],
        [Workload("running", "cq"), Workload("high", "cq", priority=1), Workload("low", "cq")],
    )
    claim.holds(check(scenario, "v0.14.1", "priority-inversion"))
    claim.known(check(scenario, "v0.19.2", "priority-inversion"), "wake-up pending")


def test_three_queues_overshoot_their_quota_while_victims_leave(claim):
    scenario = Scenario(
        [
            ClusterQueue("owner", 4, "root", reclaim_within_cohort="Any"),
            ClusterQueue("guest1", 0, "root"),
            ClusterQueue("guest2", 0, "root"),
        ],
        [
            Workload("victim", "guest1", 3),
            Workload("preemptor", "owner", 2),
            Workload("small1", "guest1"),
            Workload("small2", "guest2"),
        ],
    )
    claim.known(check(scenario, "v0.19.2", "quota-limits"), "only while victims leave")
