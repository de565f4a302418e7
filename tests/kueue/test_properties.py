"""Each property on the smallest scenarios that tell its definition from a near miss."""

import pytest
from attrs import evolve

from schedcheck import InputError, check
from schedcheck._findings.examine import Examiner
from schedcheck._findings.recording import load_recording
from schedcheck._findings.replay import witnesses_along
from schedcheck.kueue import RELEASES, AdmissionCheck, ClusterQueue, Quota, Scenario, Workload
from schedcheck.kueue._properties.built_in import PROPERTIES
from tests.data import RECORDINGS


def kinds(scenario, name, release="v0.19.2"):
    found = Examiner(scenario, RELEASES[release]).examine(PROPERTIES[name])
    assert found.gap is None
    return {kind for kind, _ in found.witnesses}


def lone(quota, *workloads, **settings):
    return Scenario([ClusterQueue("q", quota, **settings)], workloads)


def test_a_workload_that_can_never_fit_does_not_starve():
    assert kinds(lone(1, Workload("big", "q", 2), Workload("small", "q")), "starvation") == set()


def test_waiting_behind_ones_own_strict_head_is_by_design():
    scenario = lone(
        1, Workload("big", "q", 2), Workload("small", "q"), queueing_strategy="StrictFIFO"
    )
    assert kinds(scenario, "starvation") == set()


def test_being_blocked_by_another_queues_head_is_starvation():
    scenario = Scenario(
        [
            ClusterQueue("a", 2, "root", queueing_strategy="StrictFIFO"),
            ClusterQueue("b", 0, "root"),
        ],
        [Workload("head", "a", 2), Workload("x", "b"), Workload("y", "b")],
    )
    (found,) = check(scenario, "v0.19.2", "starvation").counterexamples
    assert (found.kind, found.code) == (
        "passed over",
        "blocked-head-holds-quota",
    )


@pytest.mark.parametrize("release", ["v0.14.0", "v0.19.2"])
def test_a_stream_of_small_jobs_starves_a_large_one_only_under_best_effort(release):
    stream = [Workload(name, "q", recurring=True) for name in ("s1", "s2")]
    large = Workload("large", "q", 2)
    assert "behind a stream" in kinds(lone(2, large, *stream), "starvation", release)
    strict = lone(2, large, *stream, queueing_strategy="StrictFIFO")
    found = Examiner(strict, RELEASES[release]).examine(PROPERTIES["starvation"])
    assert not [w for w in found.witnesses.values() if w.fault.subjects == ("large",)]


def test_a_stream_in_another_cohort_starves_nobody():
    scenario = Scenario(
        [ClusterQueue("q", 1), ClusterQueue("far", 1)],
        [Workload("a", "q"), Workload("b", "q"), Workload("s", "far", recurring=True)],
    )
    assert kinds(scenario, "starvation") == set()


def test_only_a_batched_wake_up_lets_a_newcomer_pass_a_sleeper():
    scenario = lone(1, Workload("x", "q"), Workload("high", "q", priority=1), Workload("y", "q"))
    assert kinds(scenario, "priority-inversion") == {"wake-up pending"}
    assert kinds(scenario, "priority-inversion", "v0.14.1") == set()


def test_passing_a_higher_priority_that_cannot_proceed_is_no_inversion():
    scenario = lone(1, Workload("big", "q", 2, priority=1), Workload("small", "q"))
    result = check(scenario, "v0.19.2", "priority-inversion")
    assert (result.verdict, result.vacuous) == ("holds", None)


def test_preempting_a_workload_that_came_first_is_not_needless():
    scenario = lone(
        1,
        Workload("low", "q"),
        Workload("high", "q", priority=1),
        within_cluster_queue="LowerPriority",
    )
    result = check(scenario, "v0.19.2", "needless-preemption")
    assert (result.verdict, result.vacuous) == ("holds", None)
    assert kinds(scenario, "wasted-preemption") == set()


def test_a_verdict_without_any_preemption_is_vacuous():
    result = check(lone(1, Workload("a", "q")), "v0.19.2", "preemption-loop")
    assert (result.verdict, result.vacuous) == ("holds", "nothing is ever preempted")


def test_strict_fifo_orders_reservation_but_not_admission():
    checked = lone(
        2,
        Workload("a", "q"),
        Workload("b", "q"),
        queueing_strategy="StrictFIFO",
        admission_checks=[AdmissionCheck()],
    )
    assert kinds(checked, "reservation-order") == set()
    assert kinds(checked, "admission-order") == {"overtakes a reserved workload"}
    unchecked = evolve(checked, queues=[evolve(checked.queues[0], admission_checks=())])
    assert kinds(unchecked, "admission-order") == set()


def test_a_retry_sends_a_workload_to_the_back_of_a_strict_queue():
    scenario = lone(
        1,
        Workload("a", "q"),
        Workload("b", "q"),
        queueing_strategy="StrictFIFO",
        admission_checks=[AdmissionCheck()],
    )
    assert kinds(evolve(scenario, retries=True), "reservation-order") == {
        "overtakes a pending workload"
    }


def test_the_recorded_overshoot_lasts_only_while_victims_leave():
    recording = load_recording(RECORDINGS / "v0.19.2-checks.jsonl.gz", "checks-081")
    model = recording.scheduler.replaying(recording.scenario(), RELEASES["v0.19.2"])
    seen = witnesses_along(model, PROPERTIES["quota-limits"].plan(model), recording.steps)
    assert {witness.fault.kind for witness in seen} == {"only while victims leave"}


def test_limits_are_kept_by_two_queues():
    scenario = Scenario(
        [
            ClusterQueue("a", Quota(2, lending_limit=1), "root", reclaim_within_cohort="Any"),
            ClusterQueue("b", Quota(1, borrowing_limit=1), "root"),
        ],
        [Workload("x", "a", 2), Workload("y", "b", 2), Workload("z", "b")],
    )
    assert kinds(scenario, "quota-limits") == set()


def test_a_spent_budget_is_undecided():
    scenario = lone(3, *(Workload(f"w{n}", "q", n) for n in (1, 2, 3)))
    result = check(scenario, "v0.19.2", "starvation", states=10)
    assert (result.verdict, result.gap) == ("undecided", "the budget of 10 states ran out")


@pytest.mark.parametrize(
    ("release", "message"),
    [
        ("v0.10.1", r"classical preemption \(fairSharing off\) is not modelled for Kueue v0.10.1"),
        ("v0.11.0", "the modelled releases are v0.10.1, v0.10.3, v0.12.0 to v0.12.10, v0.13.0 to"),
    ],
)
def test_what_is_not_modelled_is_refused_by_name(release, message):
    with pytest.raises(InputError, match=message):
        check(lone(1, Workload("a", "q")), release, "starvation")
