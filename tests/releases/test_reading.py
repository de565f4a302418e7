"""Each release reads manifests in its own way."""

import json

import pytest

from schedcheck import InputError, check, load
from schedcheck._analyses.load import Manifests
from schedcheck._k8s.documents import parse_documents
from schedcheck.kueue import RELEASES
from schedcheck.kueue._plugin import SCHEDULER
from tests.data import ROOT
from tests.manifests.samples import QUEUE, WORKLOAD, cohort, configuration, document

CASES = ROOT / "tests" / "cases"
NAMED = {"kueue.x-k8s.io/queue-name": "main"}
POD = {"containers": [{"name": "c", "resources": {"requests": {"cpu": 1}}}]}
SELECTOR_GATE = "ManagedJobsNamespaceSelectorAlwaysRespected"
ELSEWHERE = "{matchLabels: {kubernetes.io/metadata.name: other}}"
FRAMEWORKS = "frameworks: [batch/job, pod]"


def read(text, release, **gates):
    return SCHEDULER.read_for(parse_documents(text, "in.yaml"), {}, release, gates)


def queued(text, release, **gates):
    return [each.name for each in read(text, release, **gates).scenario.workloads]


def job(**metadata):
    return document("batch/v1", "Job", "job", metadata=metadata, spec={"template": {"spec": POD}})


def pod(**metadata):
    return document("v1", "Pod", "pod", metadata=metadata, spec=POD)


def test_the_annotation_names_a_queue_before_v015():
    text = QUEUE + job(annotations=NAMED) + pod(annotations=NAMED)
    assert queued(text, "v0.14.8") == ["job", "pod"]
    reading = read(text, "v0.15.0")
    assert not reading.scenario.workloads
    assert "Kueue v0.15.0 reads this only as a label" in reading.warnings[0]


def test_the_default_local_queue_follows_its_gate():
    text = QUEUE.replace("name: main", "name: default") + job()
    assert queued(text, "v0.10.3") == queued(text, "v0.16.9", LocalQueueDefaulting=False) == []
    assert queued(text, "v0.10.3", LocalQueueDefaulting=True) == ["job"]
    assert queued(text, "v0.12.0") == queued(text, "v0.19.2") == ["job"]
    with pytest.raises(InputError, match=r"with which v0\.17\.0 does not start"):
        read(text, "v0.17.0", LocalQueueDefaulting=False)


def test_the_namespace_selector_keeps_out_only_pods_without_its_gate():
    settings = f"managedJobsNamespaceSelector: {ELSEWHERE}\nintegrations: {{{FRAMEWORKS}}}"
    text = QUEUE + job(labels=NAMED) + pod(labels=NAMED) + configuration(settings)
    assert queued(text, "v0.14.8") == queued(text, "v0.18.0", **{SELECTOR_GATE: False}) == ["job"]
    assert queued(text, "v0.15.0") == queued(text, "v0.13.0", **{SELECTOR_GATE: True}) == []


@pytest.mark.parametrize("selector", ["namespaceSelector", "podSelector"])
def test_pod_options_keep_out_pods_before_v015(selector):
    settings = f"integrations: {{{FRAMEWORKS}, podOptions: {{{selector}: {ELSEWHERE}}}}}"
    text = QUEUE + job(labels=NAMED) + pod(labels=NAMED) + configuration(settings, "v1beta1")
    assert (queued(text, "v0.14.8"), queued(text, "v0.15.0")) == (["job"], ["job", "pod"])


def test_a_misspelt_list_of_frameworks_is_an_error():
    with pytest.raises(InputError, match="did you mean frameworks"):
        read(QUEUE + configuration("integrations: {framework: [pod]}"), "v0.19.2")


def test_transformations_need_their_gate():
    rule = {"input": "cpu", "strategy": "Replace", "outputs": {"cpu": 2}}
    text = QUEUE + WORKLOAD + configuration(f"resources: {json.dumps({'transformations': [rule]})}")
    for on, cpus in ((True, 2), (False, 1)):
        [workload] = read(
            text, "v0.12.0", ConfigurableResourceTransformations=on
        ).scenario.workloads
        assert workload.pod_sets[0].requests == (("cpu", cpus),)


def test_a_cohort_that_the_release_rejects_is_named_in_the_verdict():
    beta = cohort("org", "root")
    alpha = beta.replace("v1beta2", "v1alpha1").replace("parentName", "parent")
    for text, serves, rejects in ((alpha, "v0.12.10", "v0.13.0"), (beta, "v0.13.0", "v0.12.10")):
        for release in (serves, rejects):
            reading = read(QUEUE + WORKLOAD + text, release)
            assumed = check(reading.scenario, release, "quota-limits").assumptions
            assert any("rejects this" in each for each in reading.warnings) == (release == rejects)
            assert any("Cohorts are rewritten" in each for each in assumed) == (release == rejects)


def test_a_verdict_says_if_its_release_would_read_the_files_otherwise():
    path, name = CASES / "selector-v014.yaml", "priority-inversion"
    assert check(load(path, release="v0.14.1"), "v0.14.1", name).verdict == "violated"
    for release, differs in (("v0.14.1", True), ("v0.15.0", False)):
        assumed = check(load(path), release, name).assumptions
        assert any(f"load them with release='{release}'" in each for each in assumed) == differs


def test_coscheduling_reads_the_group_label_of_its_release(run):
    path = CASES / "cos-old-label.yaml"
    for release, group in (("v0.22.6", "g"), ("v0.34.7", None)):
        with pytest.warns(UserWarning, match=release + "|holds only"):
            scenario = load(path, system="coscheduling", release=release)
        assert scenario.pods[0].group == group
    settings = "--set", "attempt=15", "--set", "events=steady"
    done = run("check", path, "--system", "coscheduling", "--property", "starvation", *settings)
    assert done.exit_code == 1
    assert "v0.34.7 ignores this label; it reads scheduling.x-k8s.io/pod-group" in done.stderr


def with_rule(rule, requests):
    resources = json.dumps({"transformations": [rule]})
    return QUEUE + WORKLOAD.replace("cpu: 1", requests) + configuration(f"resources: {resources}")


def test_multiply_by_is_unknown_before_v016():
    text = with_rule({"input": "cpu", "multiplyBy": "gpu", "outputs": {"credits": 1}}, "cpu: 1")
    assert queued(text, "v0.16.0")
    with pytest.raises(InputError, match=r"multiplyBy: is unknown to Kueue v0\.15\.8"):
        read(text, "v0.15.8")


def test_an_output_that_is_also_requested_is_refused_where_map_order_decides():
    text = with_rule({"input": "gpu", "outputs": {"cpu": 2}}, "cpu: 1, gpu: 1")
    (workload,) = read(text, "v0.19.1").scenario.workloads
    assert dict(workload.pod_sets[0].requests)["cpu"] == 3
    with pytest.raises(InputError, match="an output that a pod also requests is not modelled"):
        read(text, "v0.19.0")


def test_a_gate_with_which_a_release_crashes_is_refused():
    for release in ("v0.12.10", "v0.13.4"):
        assert queued(QUEUE + WORKLOAD, release, AdmissionFairSharing=True)
    with pytest.raises(InputError, match=r"with which Kueue v0\.13\.3 crashes"):
        read(QUEUE + WORKLOAD, "v0.13.3", AdmissionFairSharing=True)


def test_pod_level_resources_are_refused_where_the_hash_overlooks_them():
    spec = {"template": {"spec": POD | {"resources": {"requests": {"cpu": 2}}}}}
    text = QUEUE + document("batch/v1", "Job", "job", metadata={"labels": NAMED}, spec=spec)
    for release in ("v0.16.2", "v0.16.4", "v0.18.0"):
        assert queued(text, release) == ["job"]
    for release, gates in (("v0.16.3", {}), ("v0.17.8", {"SchedulingEquivalenceHashing": True})):
        with pytest.raises(InputError, match="hashing of pod-level resources is not modelled"):
            read(text, release, **gates)
    # bisect and compare read once for all the releases that read alike.
    shared = Manifests(SCHEDULER, parse_documents(text, "in.yaml"), {}, {})
    assert shared.read(RELEASES["v0.16.4"]).scenario.workloads
    with pytest.raises(InputError, match="hashing of pod-level resources is not modelled"):
        shared.read(RELEASES["v0.16.3"])
