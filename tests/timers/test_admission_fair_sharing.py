"""Admission fair sharing: the order of LocalQueues, and what is judged under it."""

import json

import pytest
from attrs import evolve

from schedcheck import InputError, check
from schedcheck._search.graph import explore
from schedcheck.kueue import Admission, LocalQueue, Quota
from schedcheck.kueue._model.timed import model_of
from schedcheck.kueue._plugin import SCHEDULER
from schedcheck.kueue._scenarios.timed import all_placed
from tests.manifests.samples import configuration, read, with_spec
from tests.timers.inputs import NEWEST, by_usage

INVERSION = "priority-inversion"
ZERO_WEIGHT = by_usage(("a1", 0), ("b1", 0), weight=0)
USAGE_BASED = with_spec("admissionScope: {admissionMode: UsageBasedAdmissionFairSharing}")


def manifests(scenario):
    return "---\n".join(f"{json.dumps(each)}\n" for each in SCHEDULER.write(scenario, NEWEST))


@pytest.mark.parametrize(
    ("release", "codes"),
    [
        ("v0.18.4", ["zero-weight-goes-first"]),
        ("v0.18.5", []),
        ("v0.19.0", ["zero-weight-goes-first"]),
        ("v0.19.1", []),
    ],
)
def test_a_local_queue_of_weight_0_goes_first_until_upstream_13481(release, codes):
    result = check(ZERO_WEIGHT, release, INVERSION)
    assert [each.code for each in result.counterexamples] == codes
    assert result.verdict == ("violated" if codes else "holds")


def test_inversion_is_judged_within_a_local_queue():
    apart = by_usage(("a1", 1), ("b1", 0), queueing_strategy="StrictFIFO")
    assert check(apart, NEWEST, INVERSION).verdict == "holds"
    assert check(apart, NEWEST, "reservation-order").verdict == "holds"


def test_usage_keeps_a_stream_from_starving_another_local_queue():
    scenario = by_usage(("a1", 1), ("b1", 0), queueing_strategy="StrictFIFO")
    first, second = scenario.workloads
    stream = scenario.replace(workloads=[evolve(first, recurring=True), second])
    assert check(stream, NEWEST, "starvation").verdict == "holds"
    plain = stream.replace(
        queues=[evolve(stream.queues[0], local_queues=())],
        workloads=[evolve(each, local_queue="") for each in stream.workloads],
    )
    assert check(plain, NEWEST, "starvation").verdict == "violated"


def test_the_usage_of_a_local_queue_rises_only_while_it_holds_quota():
    model = model_of(by_usage(("a1", 0), ("a2", 0), ("b1", 0)), NEWEST)
    rises = 0
    for _, before, step, after in explore(model).steps():
        (a, b), (new_a, new_b) = before.usage_order.levels, after.usage_order.levels
        holds = [bool(each & after.holding.held) for each in model.layout.in_local_queue]
        if step.verb != "history" and not a and new_a:
            rises += 1
            assert holds[0]
        if step.event.startswith("sample a") and a <= b and new_a > new_b:
            assert holds[0]
    assert rises


def test_a_trace_says_which_history_it_needs():
    scenario = by_usage(("a1", 1), ("b1", 0), within_cluster_queue="LowerPriority")
    (found,) = check(scenario, NEWEST, "needless-preemption").counterexamples
    assert found.code == "lower-usage-goes-first"
    assert "Earlier workloads have left the order of usage b (none) < a" in str(found)


def test_manifests_are_read_back_as_they_were_written():
    local_queues = [LocalQueue("a", weight="500m"), LocalQueue("team/b", weight=0)]
    scenario = by_usage(("a1", 0), ("b1", 0))
    scenario = scenario.replace(
        queues=[evolve(scenario.queues[0], local_queues=local_queues)],
        workloads=[scenario.workloads[0], evolve(scenario.workloads[1], local_queue="team/b")],
        unweighted_resources=["memory"],
    )
    assert read(manifests(scenario)).scenario == all_placed(scenario)


def test_a_configuration_is_audited_without_assume(run):
    text = manifests(by_usage(quota=9, queueing_strategy="StrictFIFO", weight=0))
    arguments = ("audit", "-", "--depth", "2", "--workers", "1", "--json", "--release")
    for release, expected in (("v0.18.4", True), ("v0.18.5", False)):
        result = run(*arguments, release, "--property", INVERSION, stdin=text)
        assert result.exit_code == 0
        assert ("zero-weight-goes-first" in result.stdout) == expected


def test_older_releases_refuse_it_by_name_unless_it_is_assumed_away(run):
    arguments = ("check", "-", "--release", "v0.17.8", "--property", INVERSION)
    refused = run(*arguments, stdin=manifests(ZERO_WEIGHT))
    assert refused.exit_code == 2
    assert "admission fair sharing before v0.18.0 is not modelled" in refused.output
    assert run(*arguments, "--assume", stdin=manifests(ZERO_WEIGHT)).exit_code == 0
    with pytest.raises(InputError, match=r"admission fair sharing .* Kueue v0\.17\.8"):
        check(ZERO_WEIGHT, "v0.17.8", INVERSION)


def test_a_quota_of_pods_is_refused_where_it_makes_usage_negative():
    scenario = by_usage(("a1", 0), ("b1", 0), quota=[Quota(1), Quota(2, "pods")])
    with pytest.raises(InputError, match="with a quota of pods"):
        check(scenario, "v0.18.4", INVERSION)
    assert check(scenario, "v0.18.5", INVERSION).verdict == "holds"


def test_explain_refuses_it_by_name_unless_it_is_assumed_away(run):
    held = Admission(((("cpu", "default"),),))
    first, second = ZERO_WEIGHT.workloads
    dump = ZERO_WEIGHT.replace(workloads=[evolve(first, admission=held), evolve(second, created=1)])
    refused = run("explain", "-", stdin=manifests(dump))
    assert refused.exit_code == 2
    assert "explain does not follow admission fair sharing" in refused.output
    assumed = run("explain", "-", "--assume", "--json", stdin=manifests(dump))
    assert (assumed.exit_code, "ordered by priority and age" in assumed.stdout) == (0, True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("{usageHalfLifeTime: 1h, resourceWeights: {cpu: -1}}", "resourceWeights.cpu"),
        ("{usageHalfLife: 1h}", "usageHalfLife"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        read(USAGE_BASED + configuration(f"admissionFairSharing: {settings}"))


def test_a_workload_must_name_one_of_its_queues_local_queues():
    with pytest.raises(InputError, match="'c' is not among the local_queues of q"):
        check(by_usage(("c1", 0)), NEWEST, INVERSION)
