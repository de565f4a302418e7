"""What the objects mean, what is wrong with them, and what is not modelled."""

import json
from fractions import Fraction

import pytest

import schedcheck
from schedcheck import InputError
from schedcheck.kueue import PodSet, Quota, Workload
from tests.data import SCENARIOS
from tests.manifests.samples import (
    ADMITTED,
    JOB,
    QUEUE,
    WORKLOAD,
    cohort,
    configuration,
    read,
    with_check,
    with_spec,
)


def test_a_job_becomes_a_workload():
    (job,) = read(QUEUE + JOB).scenario.workloads
    assert job == Workload("train", "team", PodSet(Fraction(1, 2), 3), priority=900)


def test_a_job_whose_workload_is_given_counts_once():
    owned = WORKLOAD.replace("ns}", "ns, ownerReferences: [{kind: Job, name: train}]}")
    assert [each.name for each in read(QUEUE + JOB + owned).scenario.workloads] == ["w"]


def test_an_admitted_workload_holds_its_flavors():
    (workload,) = read(QUEUE + ADMITTED).scenario.workloads
    assert workload.admission.flavors == ((("cpu", "default"),),)


def test_a_finished_workload_is_left_out_and_the_verdict_says_so():
    finished = WORKLOAD + "status: {conditions: [{type: Finished, status: 'True'}]}"
    scenario = read(QUEUE + finished).scenario
    assert scenario.workloads == ()
    assert scenario.assumptions == ("workloads are left out if they have finished (Workload ns/w)",)


def test_a_queue_without_a_namespace_selector_only_lends():
    reading = read(QUEUE.replace("  namespaceSelector: {}\n", ""))
    assert not reading.scenario.queues[0].selects_namespaces
    assert "the queue admits nothing" in reading.warnings[0]


def test_a_queue_with_fifty_resources():
    names = [f"example.com/r{n}" for n in range(50)]
    text = QUEUE.replace("[cpu]", json.dumps(names)).replace(
        "      - name: cpu\n        nominalQuota: 4\n",
        "".join(f"      - {{name: {name}, nominalQuota: 1k}}\n" for name in names),
    )
    assert read(text).scenario.queues[0].quotas == tuple(Quota(1000, name) for name in names)


@pytest.mark.parametrize(
    ("body", "version", "strategies"),
    [
        ("fairSharing: {enable: true}", "v1beta1", 2),
        ("fairSharing: {enable: false}", "v1beta1", 0),
        ("fairSharing: {preemptionStrategies: [LessThanInitialShare]}", "v1beta2", 1),
    ],
)
def test_fair_sharing_in_either_version(body, version, strategies):
    assert len(read(QUEUE + configuration(body, version)).scenario.fair_sharing) == strategies


def test_the_configuration_may_be_in_its_config_map():
    inner = json.dumps(configuration("featureGates: {PrioritizePreemptorWorkloads: true}"))
    text = f"{QUEUE}---\napiVersion: v1\nkind: ConfigMap\ndata: {{manager.yaml: {inner}}}"
    assert read(text).scenario.gates == (("PrioritizePreemptorWorkloads", True),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            with_spec("queuingStrategy: StrictFIFO"),
            "1: ClusterQueue team: spec.queuingStrategy: unknown field; did you mean queueing",
        ),
        (
            with_spec("preemption: {reclaimWithinCohort: any}"),
            "team: spec.preemption.reclaimWithinCohort: unknown value 'any'; did you mean Any?",
        ),
        (QUEUE.replace("cohortName", "cohort"), "spec.cohort: is called cohortName in v1beta2"),
        (
            QUEUE.replace("Quota: 4", "Quota: 4 GB"),
            "resources[0].nominalQuota: expected a quantity",
        ),
        (QUEUE.replace("Quota: 4", "Quota: -1"), "nominalQuota: must be from 0"),
        (
            QUEUE.replace("Quota: 4", "Quota: 4\n        lendingLimit: 5"),
            "lendingLimit: must not be more than the nominal quota",
        ),
        (f"{QUEUE}---\n{QUEUE}", "metadata.name: duplicate name; the first is at in.yaml:"),
        (
            QUEUE + cohort("org", "top") + cohort("top", "org"),
            "Cohort org: spec.parentName: the cohorts form a cycle: org -> top -> org",
        ),
        (QUEUE + configuration("featureGates: {Nope: true}"), "unknown feature gate 'Nope'"),
        (QUEUE + "---\n{apiVersion: v1, kind: Configmap}", "did you mean ConfigMap?"),
        (QUEUE + JOB.replace("kind: Job", "kind: job"), "no kind 'job'; did you mean Job?"),
        (QUEUE + "---\n{apiVersion: v1, kind: list, items: []}", "did you mean List?"),
    ],
    ids=range(12),
)
def test_a_mistake_gets_file_object_field_and_cause(text, message):
    with pytest.raises(InputError, match=r"^in\.yaml:\d+: ") as error:
        read(text)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (
            with_spec("admissionScope: {admissionMode: UsageBasedAdmissionFairSharing}")
            + configuration("admissionFairSharing: {usageHalfLifeTime: 0s}"),
            "a usageHalfLifeTime of 0",
        ),
        (QUEUE + WORKLOAD.replace("count: 2", "count: 2\n    minCount: 1"), "partial admission"),
        (with_check("kueue.x-k8s.io/multikueue"), "MultiKueue"),
        (QUEUE + configuration("featureGates: {LendingLimit: false}"), "LendingLimit=false"),
    ],
    ids=range(4),
)
def test_what_is_not_modelled_is_refused_by_name_unless_assumed(text, name):
    with pytest.raises(InputError, match=f"{name} is not modelled\nPass --assume"):
        read(text)
    assert name in read(text, assume=True).scenario.assumptions[0]


def test_an_assumption_is_in_every_verdict_and_in_the_stored_counterexample(run):
    text = (SCENARIOS / "put-back-loop.yaml").read_text()
    text += "---\n" + with_check("kueue.x-k8s.io/multikueue").replace("default", "far")
    assert run("check", "-", stdin=text).exit_code == 2
    results = json.loads(run("check", "-", "--assume", "--json", stdin=text).stdout)["results"]
    assert all("MultiKueue is not modelled" in " ".join(each["assumptions"]) for each in results)
    found = schedcheck.load_counterexample(results[0]["counterexamples"][0])
    (assumption,) = found.scenario.assumptions
    assert assumption.startswith("MultiKueue is not modelled")
    assert found.id == results[0]["findings"][0]["id"]


OTHER = QUEUE.split("---")[0].replace("name: team", "name: other") + "---\n"
BORROWS = "preemption: {reclaimWithinCohort: Any, borrowWithinCohort: {policy: LowerPriority}}"


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (
            OTHER + with_spec(BORROWS) + configuration("fairSharing: {enable: true}", "v1beta1"),
            "borrowWithinCohort.policy: does nothing under fair sharing",
        ),
        (OTHER + with_spec("fairSharing: {weight: 2}"), "does nothing without fair sharing"),
        (with_spec(BORROWS), "does nothing while the queue is alone in cohort org"),
        (with_spec("flavorFungibility: {whenCanBorrow: TryNextFlavor}"), "with one flavor"),
        (QUEUE.replace("- name: default", "- name: defualt"), "is not in the input"),
        (QUEUE + WORKLOAD.replace("cpu", "memory"), "can never be admitted"),
    ],
    ids=range(6),
)
def test_settings_that_do_nothing_get_a_warning(text, warning):
    assert warning in read(text).warnings[0]


def test_coscheduling_manifests_name_the_flag_to_pass():
    with pytest.raises(InputError, match="pass --system coscheduling"):
        read("{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: a}}")
