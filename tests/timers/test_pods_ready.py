"""waitForPodsReady, and timers as a piece of a policy."""

import json

import pytest
from attrs import evolve

import schedcheck
from schedcheck import InputError, check
from schedcheck._search.graph import explore
from schedcheck.kueue import RELEASES, ClusterQueue, Scenario, WaitForPodsReady, Workload
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.timed import model_of
from schedcheck.kueue._plugin import SCHEDULER
from tests.manifests.samples import QUEUE, WORKLOAD, configuration, read
from tests.timers.inputs import BLOCKING, NEWEST, ONCE_AFTER_A_WHILE, PREEMPTING

SLOW = PREEMPTING.replace(slow_pods=True)


def waiting(settings, version="v1beta2"):
    return QUEUE + WORKLOAD + configuration(f"waitForPodsReady: {settings}", version)


def test_a_loop_that_pauses_for_a_timer_is_a_loop_and_is_told_as_slowed():
    assert check(PREEMPTING, NEWEST, "preemption-loop").verdict == "holds"
    (found,) = check(SLOW, NEWEST, "preemption-loop").counterexamples
    assert found.code == "timeout-frees-quota-again"
    assert "The loop is slowed" in str(found)


def test_a_backoff_limit_ends_the_loop():
    limited = SLOW.replace(wait_for_pods_ready=WaitForPodsReady(backoff_limit_count=2))
    assert check(limited, NEWEST, "preemption-loop").verdict == "holds"


@pytest.mark.parametrize(
    ("timestamp", "verdict"), [("Eviction", "violated"), ("Creation", "holds")]
)
def test_the_requeuing_timestamp_decides_who_is_next(timestamp, verdict):
    scenario = Scenario(
        [ClusterQueue("q", 1, queueing_strategy="StrictFIFO")],
        [Workload("a", "q"), Workload("b", "q")],
        slow_pods=True,
        wait_for_pods_ready=WaitForPodsReady(timestamp=timestamp),
    )
    assert check(scenario, NEWEST, "reservation-order").verdict == verdict


def test_a_blocked_cycle_keeps_its_head_when_a_higher_priority_arrives():
    workloads = [Workload("first", "q"), Workload("low", "q"), Workload("high", "q", priority=1)]
    scenario = Scenario([ClusterQueue("q", 3)], workloads)
    assert check(scenario, NEWEST, "priority-inversion").verdict == "holds"
    result = check(scenario.replace(wait_for_pods_ready=BLOCKING), NEWEST, "priority-inversion")
    assert [each.code for each in result.counterexamples] == ["blocked-cycle-is-stale"]


def test_nothing_is_timed_unless_it_is_asked_for():
    spelt_out = read(waiting("{timeout: 1m, requeuingStrategy: {backoffLimitCount: 3}}")).scenario
    assert spelt_out == read(QUEUE + WORKLOAD).scenario
    assert type(model_of(spelt_out, NEWEST)) is KueueModel


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (waiting("{timeout: 1m, blockAdmission: true}"), BLOCKING),
        (waiting("{enable: true}", "v1beta1"), BLOCKING),
        (waiting("{enable: false, blockAdmission: true}", "v1beta1"), WaitForPodsReady()),
    ],
)
def test_block_admission_is_read_with_each_versions_default(text, expected):
    assert read(text).scenario.wait_for_pods_ready == expected


def test_older_releases_refuse_timers_by_name():
    with pytest.raises(InputError, match=r"timeout of waitForPodsReady .* Kueue v0\.17\.8"):
        check(SLOW, "v0.17.8", "starvation")
    old = RELEASES["v0.17.8"].derive("timed", timer=lambda w: False)
    with pytest.raises(InputError, match="the timer of the policy timed is not modelled"):
        check(PREEMPTING, old, "starvation")
    with pytest.raises(InputError, match="blockAdmission is not modelled"):
        check(PREEMPTING.replace(wait_for_pods_ready=BLOCKING), "v0.17.8", "preemption-loop")


def test_manifests_with_block_admission_get_a_verdict_on_older_releases(run):
    text = waiting("{enable: true}", "v1beta1")
    result = run("check", "-", "--release", "v0.17.8", "--property", "starvation", stdin=text)
    assert (result.exit_code, "so waitForPodsReady never acts" in result.output) == (0, True)


def test_slow_pods_need_wait_for_pods_ready_to_be_on(run):
    result = run("check", "-", "--slow-pods", "--release", "v0.18.6", stdin=QUEUE + WORKLOAD)
    assert result.exit_code == 2
    assert "waitForPodsReady is off" in result.output


def test_a_finding_is_stored_replayed_and_found_again_but_not_exported_for_kubectl(run, tmp_path):
    settings = WaitForPodsReady(block_admission=True, timestamp="Creation")
    objects = SCHEDULER.write(SLOW.replace(wait_for_pods_ready=settings), NEWEST)
    text = "---\n".join(f"{json.dumps(each)}\n" for each in objects)
    options = ("--slow-pods", "--property", "preemption-loop", "--json")
    (result,) = json.loads(run("check", "-", *options, stdin=text).stdout)["results"]
    (path,) = result["counterexamples"]
    assert schedcheck.load_counterexample(path).id == result["findings"][0]["id"]
    assert run("replay", path).exit_code == 0
    page = (tmp_path / path).with_suffix(".md")
    assert "--slow-pods" in page.read_text()
    assert run("check", page.with_suffix(".yaml"), *options).exit_code == 1
    refused = run("export", path, "--format", "kubectl")
    assert (refused.exit_code, "waitForPodsReady" in refused.output) == (2, True)


def test_a_policys_timer_fires_fairly_and_only_while_it_is_armed():
    graph = explore(model_of(PREEMPTING, ONCE_AFTER_A_WHILE))
    for _, before, step, after in graph.steps():
        if step.verb == "timer":
            assert (step.fair, before.status(step.workload)) == (True, "admitted")
            assert after.memory > before.memory
        assert not step.preemptions or "low" in before.memory
    assert any(step.preemptions for step in graph.moves)


def test_a_timer_that_wakes_nobody_leaves_the_preemptor_waiting():
    assert check(PREEMPTING, ONCE_AFTER_A_WHILE, "starvation").verdict == "violated"
    waking = ONCE_AFTER_A_WHILE.derive(
        "waking", requests_wake_up=lambda old, new: old == new or NEWEST.requests_wake_up(old, new)
    )
    assert check(PREEMPTING, waking, "starvation").verdict == "holds"


def test_explain_names_what_it_does_not_follow():
    workloads = [evolve(each, created=0) for each in PREEMPTING.workloads]
    dump = PREEMPTING.replace(workloads=workloads, wait_for_pods_ready=BLOCKING)
    assert "blockAdmission is not followed" in " ".join(SCHEDULER.dump_assumptions(dump))
    with pytest.raises(InputError, match="explain does not follow the timeout"):
        SCHEDULER.dump_parts(dump.replace(slow_pods=True), NEWEST)
