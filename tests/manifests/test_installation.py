"""Where Kueue's Configuration may be, and what verdicts say about it."""

import json

import pytest

import schedcheck
from schedcheck import InputError
from schedcheck.kueue import RELEASES
from schedcheck.kueue._audit.edits import edits
from schedcheck.kueue._plugin import SCHEDULER
from tests.manifests.samples import (
    JOB,
    QUEUE,
    WORKLOAD,
    cohort,
    configuration,
    document,
    read,
    with_spec,
)

GATE = "PrioritySortingWithinCohort"
FAIR = configuration("fairSharing: {preemptionStrategies: [LessThanInitialShare]}")
VALUES = {
    "controllerManager": {"featureGates": [{"name": GATE, "enabled": False}]},
    "managerConfig": {"controllerManagerConfigYaml": FAIR},
}
USAGE_BASED = with_spec("admissionScope: {admissionMode: UsageBasedAdmissionFairSharing}")


def operator(**config):
    return document("kueue.openshift.io/v1", "Kueue", "cluster", spec={"config": config})


def manager(*args, name="kueue-controller-manager"):
    spec = {"template": {"spec": {"containers": [{"name": "manager", "args": args}]}}}
    return document("apps/v1", "Deployment", name, spec=spec)


def assumed(text, release="v0.19.2"):
    return "; ".join(SCHEDULER.assumptions(read(text).scenario, RELEASES[release]))


@pytest.mark.parametrize(
    "text",
    [
        f"---\n{json.dumps(VALUES)}",
        f"---\n{json.dumps({'kueue': VALUES})}",
        document("helm.toolkit.fluxcd.io/v2", "HelmRelease", spec={"values": VALUES}),
        *(
            document("argoproj.io/v1alpha1", "Application", spec={"source": {"helm": helm}})
            for helm in ({"valuesObject": VALUES}, {"values": json.dumps(VALUES)})
        ),
    ],
    ids=["values", "subchart", "flux", "argo object", "argo text"],
)
def test_helm_values_give_the_configuration_and_the_gates(text):
    reading = read(QUEUE + text)
    assert reading.scenario.fair_sharing == ("LessThanInitialShare",)
    assert reading.scenario.gates == ((GATE, False),)
    assert reading.warnings == ()


def test_the_openshift_resource_gives_the_configuration():
    settings = {"preemption": {"preemptionPolicy": "FairSharing"}}
    text = QUEUE + JOB + operator(integrations={"frameworks": ["BatchJob"]}, **settings)
    scenario = read(text).scenario
    assert (len(scenario.fair_sharing), len(scenario.workloads)) == (2, 1)
    assert read(text + document("v1", "Namespace", "ns")).scenario.workloads == ()
    assert read(QUEUE + operator()).scenario.fair_sharing == ()
    with pytest.raises(InputError, match="the operator's setting 'novelty'"):
        read(QUEUE + operator(novelty="On"))


@pytest.mark.parametrize(("admission", "blocks"), [("Parallel", False), ("Sequential", True)])
def test_openshift_blocks_admission_only_if_gangs_are_sequential(admission, blocks):
    gangs = {"policy": "ByWorkload", "byWorkload": {"admission": admission}}
    scenario = read(QUEUE + operator(gangScheduling=gangs)).scenario
    assert scenario._installation.waits_for_pods_ready
    assert scenario.wait_for_pods_ready.block_admission is blocks


def test_no_patch_sets_a_gate_in_the_configuration_beside_a_flag():
    """Kueue would not start, even if the flag's own gates have nothing to do with scheduling."""

    def patch(text):
        reading = read(text)
        return edits(
            reading.scenario, reading.scenario.replace(gates={GATE: False}), reading.sources
        )

    assert [each.path for each in patch(QUEUE + FAIR)] == [("featureGates", GATE)]
    assert patch(QUEUE + FAIR + manager("--feature-gates=LocalQueueMetrics=true")) is None


def test_the_configuration_itself_counts_for_more_than_an_installers():
    reading = read(QUEUE + operator() + FAIR)
    assert reading.scenario.fair_sharing == ("LessThanInitialShare",)
    assert "holds the Configuration itself" in reading.warnings[0]
    with pytest.raises(InputError, match="a second Configuration"):
        read(QUEUE + operator() + f"---\n{json.dumps(VALUES)}")


@pytest.mark.parametrize(
    "args",
    [
        [f"--feature-gates={GATE}=false"],
        [f"-feature-gates={GATE}=F,"],
        ["-feature-gates", f"PartialAdmission=true, {GATE}=0"],
        [f"--feature-gates={GATE}=true", f"--feature-gates={GATE}=false"],
    ],
)
def test_the_flag_is_read_as_go_reads_it(args):
    assert read(QUEUE + manager(*args)).scenario.gates == ((GATE, False),)
    assert read(QUEUE + manager(*args, name="other-manager")).scenario.gates == ()


def test_the_verdict_says_when_defaults_were_assumed():
    assert "no Configuration, so defaults are assumed" in assumed(QUEUE)
    assert "no Configuration" not in assumed(QUEUE + FAIR)


def test_the_verdict_names_wait_for_pods_ready_wherever_it_is_on():
    assert "waitForPodsReady, which is on by default" in assumed(QUEUE)
    assert "waitForPodsReady" not in assumed(QUEUE, "v0.14.1")
    enabled = configuration("waitForPodsReady: {enable: true}", "v1beta1")
    assert "waitForPodsReady" in assumed(QUEUE + enabled, "v0.14.1")
    disabled = configuration("featureGates: {DisableWaitForPodsReady: true}")
    assert "waitForPodsReady" not in assumed(QUEUE + disabled)


def test_the_verdict_names_reclaimable_pods_if_a_workload_has_several():
    assert "reclaimablePods" in assumed(QUEUE + WORKLOAD)
    assert "reclaimablePods" not in assumed(QUEUE + WORKLOAD.replace("count: 2", "count: 1"))


@pytest.mark.parametrize(
    "text",
    [
        QUEUE + configuration("waitForPodsReady: {timeout: 30m, blockAdmission: false}"),
        QUEUE + configuration("multiKueue: {gcInterval: 1m, origin: multikueue}"),
        QUEUE + configuration("admissionFairSharing: {usageHalfLifeTime: 1h}"),
        QUEUE + configuration("resources: {quotaCheckStrategy: BlockUndeclared}"),
        QUEUE + document("kueue.x-k8s.io/v1beta2", "MultiKueueConfig"),
        with_spec("admissionScope: {admissionMode: NoAdmissionFairSharing}"),
        USAGE_BASED + configuration(""),
    ],
    ids=range(7),
)
def test_a_setting_without_effect_is_not_refused(text):
    assert read(text).scenario == read(QUEUE).scenario


def test_partial_admission_that_cannot_happen_is_not_refused():
    annotated = "  annotations: {kueue.x-k8s.io/job-min-parallelism: '3'}\n  labels:"
    assert read(QUEUE + JOB.replace("  labels:", annotated)).scenario == read(QUEUE + JOB).scenario
    partial = WORKLOAD.replace("count: 2", "count: 2\n    minCount: 1")
    text = QUEUE + partial + configuration("featureGates: {PartialAdmission: false}")
    assert read(text).scenario == read(QUEUE + WORKLOAD).scenario


def test_admission_fair_sharing_is_read_where_it_is_in_force():
    text = USAGE_BASED + configuration("admissionFairSharing: {usageHalfLifeTime: 1h}")
    assert read(text).scenario.queues[0].local_queues


def test_requests_are_excluded_and_transformed():
    rules = [
        {"input": "slice", "strategy": "Replace", "multiplyBy": "cpu", "outputs": {"gpu": 5}},
        {"input": "cpu", "outputs": {"gpu": 1}},
    ]
    resources = {"excludeResourcePrefixes": ["net/"], "transformations": rules}
    workload = WORKLOAD.replace("cpu: 1", "cpu: 2, slice: 3, net/a: 1")
    text = QUEUE + workload + configuration(f"resources: {json.dumps(resources)}")
    assert read(text).scenario.workloads[0].pod_sets[0].requests == (("cpu", 2), ("gpu", 32))


def test_the_reading_says_what_users_could_submit():
    classes = document(
        "scheduling.k8s.io/v1", "PriorityClass", "usual", value=5, globalDefault=True
    )
    unreached = QUEUE.split("---")[0].replace("name: team", "name: other")
    excluded = configuration("resources: {excludeResourcePrefixes: [net/]}")
    found = read(f"{unreached}---\n{QUEUE}{classes}{excluded}").scenario._installation
    assert found.reachable == {"team"}
    assert (found.pod_priorities, found.default_priority) == ((("usual", 5),), 5)
    assert found.excluded_prefixes == ("net/",)
    assert read(unreached).scenario._installation.reachable is None
    stopped = QUEUE.replace("clusterQueue: team", "clusterQueue: team, stopPolicy: Hold")
    assert read(stopped).scenario._installation.reachable == frozenset()


def test_the_reading_says_where_each_object_was_written():
    sources = read(QUEUE + cohort("org", "top") + f"---\n{json.dumps(VALUES)}").sources
    assert {key: (each.document.source, each.path) for key, each in sources.items()} == {
        ("ClusterQueue", "team"): ("in.yaml:1", ""),
        ("Cohort", "org"): ("in.yaml:25", ""),
        ("Configuration", ""): ("in.yaml:30", "managerConfig.controllerManagerConfigYaml"),
        ("--feature-gates", ""): ("in.yaml:30", "controllerManager.featureGates[0]"),
    }


def test_generated_workloads_have_priority_classes_of_both_kinds():
    text = with_spec("preemption: {withinClusterQueue: LowerPriority}")
    text += document("kueue.x-k8s.io/v1beta2", "WorkloadPriorityClass", "high", value=100)
    text += document("scheduling.k8s.io/v1", "PriorityClass", "middle", value=10)
    result = schedcheck.check(read(text).scenario, "v0.14.1", "priority-inversion", states=20_000)
    assert {each.priority for each in result.counterexamples[0].scenario.workloads} == {0, 10, 100}
