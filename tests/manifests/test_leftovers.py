"""What Kubernetes and Kueue accept although it leads nowhere, and what follows from it."""

import pytest
from attrs import evolve

import schedcheck
from schedcheck import InputError
from schedcheck.kueue import RELEASES, ClusterQueue, Quota, Scenario, Workload
from schedcheck.kueue._api.spec import PROVISIONING, Admission
from schedcheck.kueue._explain.terms import Terms
from schedcheck.kueue._plugin import SCHEDULER
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.kueue._scheduler.state import Holding
from schedcheck.kueue._scheduler.workload_set import only
from tests.manifests.samples import ADMITTED, JOB, QUEUE, WORKLOAD, document, read, with_check
from tests.manifests.test_generated import through_text

NEWEST = RELEASES["v0.19.2"]
KUEUE = "kueue.x-k8s.io/v1beta2"
NOT_ACTIVE = "{conditions: [{type: Active, status: 'False', reason: Broken}]}"
GOOD = WORKLOAD.replace("name: w,", "name: good,")


def after(scenario, *events):
    """The model, and the state that these events lead to."""
    model = SCHEDULER.model(scenario, NEWEST, reduced=False)
    state = model.initial
    for event in events:
        (state,) = [to for step, to in model.moves(state) if step.event == event]
    return model, state


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (WORKLOAD.replace("queueName: main", "queueName: mian"), "(did you mean main?)"),
        (WORKLOAD.replace("queueName: main", "queueName: team"), "that is a ClusterQueue"),
        (WORKLOAD.replace("  queueName: main\n", ""), "there is no LocalQueue ''"),
        (JOB.replace("namespace: ns", "namespace: far"), "there is one in ns"),
        (JOB.replace("class: urgent", "class: low"), "no WorkloadPriorityClass 'low'"),
        (JOB.replace("queue-name", "queuename"), "Kueue ignores this label; did you mean"),
        (ADMITTED.replace("clusterQueue: team", "clusterQueue: old"), "no ClusterQueue 'old'"),
        (
            document(KUEUE, "LocalQueue", "left", spec={"clusterQueue": "old"})
            + WORKLOAD.replace("queueName: main", "queueName: left"),
            "there is no ClusterQueue 'old', so this LocalQueue admits nothing",
        ),
    ],
    ids=range(8),
)
def test_a_name_that_leads_nowhere_gets_a_warning_and_the_rest_is_read(text, warning):
    reading = read(QUEUE + text + GOOD)
    assert [each.name for each in reading.scenario.workloads] == ["good"]
    assert warning in reading.warnings[0]
    assert len(reading.scenario.assumptions) == 1


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (QUEUE.replace("- name: default", "- name: defualt"), "(did you mean default?)"),
        (
            with_check("a/b").replace("[{name: gate}]", "[{name: x}]"),
            "AdmissionCheck 'x' is not in",
        ),
        (with_check("a/b", NOT_ACTIVE), "the AdmissionCheck 'gate' is not active"),
        (
            with_check(PROVISIONING, parameters="{name: lost}")
            + document(KUEUE, "ProvisioningRequestConfig"),
            "ProvisioningRequestConfig 'lost' is not in",
        ),
        (
            QUEUE.replace("default}", "default}\nspec: {topologyName: lost, nodeLabels: {a: b}}")
            + document(KUEUE, "Topology"),
            "Topology 'lost' is not in",
        ),
        (
            with_check("kueue.x-k8s.io/multikueue").replace("gate}]", "gate}, {name: j}]")
            + document(KUEUE, "AdmissionCheck", spec={"controllerName": PROVISIONING}),
            "both a MultiKueue check and a provisioning request",
        ),
        (QUEUE.replace("team\n", "team\n  deletionTimestamp: now\n", 1), "it is being deleted"),
        (QUEUE.replace("spec:", f"status: {NOT_ACTIVE}\nspec:", 1), "Kueue reports 'Broken'"),
    ],
    ids=range(8),
)
def test_a_queue_that_kueue_would_leave_inactive_admits_nothing(text, why):
    reading = read(text + WORKLOAD)
    assert why in dict(reading.scenario._installation.inactive)["team"]
    assert "the queue is inactive" in reading.warnings[0]
    model, state = after(reading.scenario, "submit w")
    assert model.moves(state) == []
    result = schedcheck.check(reading.scenario, NEWEST, "starvation")
    assert result.verdict == "holds"
    assert any("inactive" in each and why in each for each in result.assumptions)


def test_a_missing_flavor_is_assumed_to_exist_if_none_is_given_or_kueue_says_so():
    active = "status: {conditions: [{type: Active, status: 'True'}]}\nspec:"
    elsewhere = QUEUE.replace("{name: default}", "{name: other}").replace("spec:", active, 1)
    for text in (QUEUE.split("---")[0], elsewhere):
        scenario = read(text).scenario
        assert scenario.queues[0].stop_policy == "None"
        assert "each ResourceFlavor that is not in" in SCHEDULER.assumptions(scenario, NEWEST)[-1]


def test_a_check_on_a_flavor_that_a_live_queue_lacks_does_nothing():
    text = with_check("a/b").replace("{name: gate}]", "{name: gate, onFlavors: [old]}]")
    reading = read(text.replace("name: team", "name: team\n  uid: u", 1))
    assert reading.scenario.queues[0].admission_checks == ()
    assert "the queue has no such flavor" in reading.warnings[0]
    with pytest.raises(InputError, match="the queue has no flavor 'old'"):
        read(text)


def test_explain_says_why_a_queue_is_inactive(run):
    dumped = WORKLOAD.replace("ns}", "ns, creationTimestamp: '2026-01-01T00:00:00Z'}")
    said = run("explain", "-", stdin=with_check("a/b", NOT_ACTIVE) + dumped).stdout
    assert "which is inactive because the AdmissionCheck 'gate' is not active" in said
    assert "stopPolicy" not in said


def test_an_inactive_queue_keeps_its_reservations():
    reserved = ADMITTED + "  conditions: [{type: QuotaReserved, status: 'True'}]\n"
    _, state = after(read(with_check("a/b", NOT_ACTIVE) + reserved).scenario)
    assert (state.holding.held, state.holding.evicting) == (only(0), 0)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (QUEUE + ADMITTED.replace("queueName: main", "queueName: lost"), "admitted"),
        (QUEUE.replace("team}", "team, stopPolicy: Hold}") + ADMITTED, "admitted"),
        (QUEUE.replace("  namespaceSelector: {}\n", "") + ADMITTED, "admitted"),
        (QUEUE.replace("team}", "team, stopPolicy: HoldAndDrain}") + ADMITTED, "evicting"),
        (QUEUE + ADMITTED.replace("spec:\n", "spec:\n  active: false\n"), "evicting"),
    ],
    ids=range(5),
)
def test_a_holder_that_could_not_queue_again_stays_out_once_evicted(text, status):
    scenario = read(text).scenario
    (workload,) = scenario.workloads
    assert (workload.admission.status, workload.after_eviction) == (status, "gone")
    assert through_text(scenario, NEWEST) == scenario


def holding(name, queue, requests, flavor="default", **more):
    admission = Admission((tuple((resource, flavor) for resource in sorted(requests)),))
    return Workload(name, queue, requests, admission=admission, **more)


@pytest.mark.parametrize(
    "own",
    [[Quota(4)], [Quota(4, flavor="new"), Quota(4, "memory", "new")]],
    ids=["resource", "flavor"],
)
def test_what_a_queue_no_longer_offers_is_still_taken_from_its_cohort(own):
    queues = [ClusterQueue("a", own, "c"), ClusterQueue("b", [Quota(4), Quota(2, "memory")], "c")]
    workloads = [holding("old", "a", {"cpu": 1, "memory": 2}), Workload("new", "b", {"memory": 1})]
    scenario = Scenario(queues, workloads)
    assert through_text(scenario, NEWEST) == scenario
    assert after(scenario, "submit new", "cycle")[1].status(1) == "inadmissible"
    assert after(scenario, "finish old", "submit new", "cycle")[1].status(1) == "admitted"
    for name in ("quota-limits", "starvation", "idle-quota"):
        assert schedcheck.check(scenario, NEWEST, name).verdict == "holds"


def test_what_a_queue_no_longer_offers_can_be_reclaimed_and_is_told():
    queues = [
        ClusterQueue("a", Quota(1, flavor="new"), "c"),
        ClusterQueue("b", 2, "c", reclaim_within_cohort="Any"),
    ]
    scenario = Scenario(queues, [holding("old", "a", {"cpu": 2}), Workload("new", "b", 2)])
    assert after(scenario, "submit new", "cycle")[1].status(0) == "evicting"
    for name in PROPERTIES:
        assert all(map(str, schedcheck.check(scenario, NEWEST, name).counterexamples))


def test_quota_that_was_cut_is_exceeded_only_by_a_further_rise():
    scenario = Scenario(
        [ClusterQueue("a", 2)], [holding("old", "a", {"cpu": 3}), Workload("w", "a")]
    )
    model, start = after(scenario)
    excess, more = Terms(model).excess, Holding(held=only(0) | only(1))
    assert excess(start.holding) is None
    assert excess(start.holding, more) is None
    assert excess(more, start.holding).stays


@pytest.mark.parametrize(("ending", "status"), [("requeued", "queued"), ("gone", "")])
def test_a_bare_pod_does_not_come_back(ending, status):
    queue = ClusterQueue("q", 1, within_cluster_queue="LowerPriority")
    pod = holding("pod", "q", {"cpu": 1}, after_eviction=ending)
    scenario = Scenario([queue], [pod, Workload("urgent", "q", priority=1)])
    model, state = after(scenario, "submit urgent", "cycle", "evicted pod")
    assert state.status(0) == status
    assert "submit pod" not in [step.event for step, _ in model.moves(state)]


@pytest.mark.parametrize(("ending", "first"), [("requeued", 0), ("replaced", 2)])
def test_a_replaced_pod_queues_as_the_youngest(ending, first):
    queue = ClusterQueue("q", 1, within_cluster_queue="LowerPriority")
    pod = holding("pod", "q", {"cpu": 1}, after_eviction=ending)
    scenario = Scenario([queue], [pod, Workload("urgent", "q", priority=1), Workload("other", "q")])
    events = "submit urgent", "cycle", "submit other", "evicted pod", "cycle", "finish urgent"
    assert after(scenario, *events, "cycle")[1].holding.held == only(first)


@pytest.mark.parametrize(
    ("ending", "verdict"), [("requeued", "violated"), ("replaced", "violated"), ("gone", "holds")]
)
def test_only_a_victim_that_returns_can_loop(ending, verdict):
    queues = [ClusterQueue("a", 3, "c", reclaim_within_cohort="Any"), ClusterQueue("b", 0, "c")]
    victim = evolve(Workload("victim", "b", 2), after_eviction=ending)
    scenario = Scenario(
        queues, [victim, Workload("huge", "a", 4, priority=9), Workload("own", "a", 2)]
    )
    assert schedcheck.check(scenario, "v0.14.0", "preemption-loop").verdict == verdict
