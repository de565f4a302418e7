"""What happens once time matters: waitForPodsReady, admission fair sharing and timers."""

import pytest
from attrs import evolve

from properties import proposals
from properties.test_reported_bugs import PUT_BACK
from schedcheck import check, hunt
from schedcheck.kueue import (
    AdmissionCheck,
    ClusterQueue,
    LocalQueue,
    ResourceFlavor,
    Scenario,
    WaitForPodsReady,
    Workload,
)

NEWEST = "v0.19.2"
LOOP, STARVATION, INVERSION = "preemption-loop", "starvation", "priority-inversion"


@pytest.fixture
def hunted(claim):
    def run(name, examples, **options):
        examples, workers = claim.budget(examples), None if claim.deep else 1
        return hunt(
            NEWEST,
            name,
            examples=examples,
            seed=claim.seed,
            workers=workers,
            states=1500,
            **options,
        )

    return run


# waitForPodsReady.


def test_loops_with_slow_pods(claim, hunted):
    result = hunted(LOOP, 40, slow_pods=True)
    claim.known(result, "timeout-frees-quota-again", rare=("then the", "then another"))


def test_inversions_with_slow_pods(claim, hunted):
    result = hunted(INVERSION, 30, slow_pods=True)
    rare = ("sticky-head", "batched-requeue", "set aside")
    claim.known(result, "blocked-cycle-is-stale", rare=rare)


def test_block_admission_stops_the_scheduler_behind_a_second_pass(claim):
    scenario = Scenario(
        [ClusterQueue("q", 2, admission_checks=[AdmissionCheck()])],
        [Workload("first", "q"), Workload("second", "q")],
        flavors=[ResourceFlavor("default", node_labels={"pool": "a"}, topology="hosts")],
    )
    claim.holds(check(scenario, NEWEST, STARVATION))
    blocking = scenario.replace(wait_for_pods_ready=WaitForPodsReady(block_admission=True))
    claim.known(check(blocking, NEWEST, STARVATION), "blocked-cycle-awaits-second-pass")


# Admission fair sharing.


def by_usage(workloads, quota=1, weight=1, **settings):
    """`workloads` are priorities by name. A name's first letter is its LocalQueue."""
    local_queues = [LocalQueue("a"), LocalQueue("b", weight=weight)]
    return Scenario(
        [ClusterQueue("q", quota, local_queues=local_queues, **settings)],
        [Workload(name, "q", priority=p, local_queue=name[0]) for name, p in workloads.items()],
    )


def test_loops_with_admission_fair_sharing(claim, hunted):
    result = hunted(LOOP, 30, admission_fair_sharing=True)
    claim.known(result, "lower-usage-undoes-preemption", rare=("then the", "then another"))


def test_needless_preemptions_with_admission_fair_sharing(claim, hunted):
    result = hunted("needless-preemption", 15, admission_fair_sharing=True)
    rare = ("sticky-head", "cycle-before-requeue", "not-head", "heap-out-of-order", "set aside")
    claim.known(result, "lower-usage-goes-first", rare=rare)


def test_a_local_queue_of_weight_0_goes_first_until_it_is_fixed(claim):
    """https://github.com/kubernetes-sigs/kueue/pull/13481"""
    scenario = by_usage({"a1": 0, "b1": 0}, weight=0)
    claim.known(check(scenario, "v0.18.4", INVERSION), "zero-weight-goes-first")
    claim.holds(check(scenario, "v0.18.5", INVERSION))


def test_a_change_of_usage_breaks_the_order_of_priorities_in_a_local_queue(claim):
    scenario = by_usage({"a1": 0, "a2": 0, "b1": 0, "b2": 1}, 2, queueing_strategy="StrictFIFO")
    claim.known(check(scenario, NEWEST, INVERSION), "heap-out-of-order")


# Timers in a policy.

LENDING = Scenario(
    [ClusterQueue("owner", 1, "all", reclaim_within_cohort="Any"), ClusterQueue("guest", 0, "all")],
    [Workload("returning", "owner"), Workload("borrower", "guest")],
)


def test_a_minimum_run_time_needs_a_wake_up_when_it_is_over(claim):
    result = check(LENDING, proposals.minimum_run_time_alone, STARVATION)
    claim.known(result, "set-aside-though-able")
    claim.holds(check(LENDING, proposals.minimum_run_time, STARVATION))


def test_a_minimum_run_time_only_slows_a_loop(claim):
    result = check(PUT_BACK, proposals.minimum_run_time, LOOP)
    claim.known(result, "was put back")
    assert "The loop is slowed" in str(result.counterexamples[0])


def test_ageing_ends_starvation_only_by_a_stream_that_is_not_above_its_ceiling(claim):
    queue = ClusterQueue("q", 1, queueing_strategy="StrictFIFO")
    stream, patient = Workload("stream", "q", priority=1, recurring=True), Workload("patient", "q")
    near = Scenario([queue], [stream, patient])
    assert check(near, NEWEST, STARVATION).verdict == "violated"
    claim.holds(check(near, proposals.ageing, STARVATION))
    far = near.replace(workloads=[evolve(stream, priority=3), patient])
    claim.known(check(far, proposals.ageing, STARVATION), "stream-takes-quota")
