"""Reading and writing manifests, and the commands on them."""

import json
from pathlib import Path
from random import Random

import pytest

from schedcheck import InputError
from schedcheck._k8s.documents import documents_of, dump_documents, parse_documents
from schedcheck.coscheduling import RELEASES, Node, Pod, PodGroup, Scenario, Timers
from schedcheck.coscheduling._plugin import SCHEDULER

EXAMPLE = Path(__file__).with_name("scaled-group.yaml")
TEXT = EXAMPLE.read_text()
POD_SPEC, NODE_STATUS, ARGS = "      containers:\n", "status:\n", "      permitWaiting"
PERMIT = "    permit:\n      enabled: [{name: Coscheduling}]\n"
EVERYTHING = Scenario(
    [Node("n", {"cpu": "1500m", "memory": "1Gi", "example.com/gpu": 2, "pods": 4}), Node("m", 0)],
    [
        Pod("team/a", {"example.com/gpu": 1}, "team/g", priority=-5),
        Pod("team/b", {}, "team/g", node="n"),
        Pod("c", "250m", preempts=False),
    ],
    [PodGroup("team/g", 2, schedule_timeout=7, min_resources={"memory": "1Mi"})],
    timers=Timers(
        initial_backoff=2,
        max_backoff=4,
        permit_wait=5,
        denied=6,
        group_backoff=7,
        max_unschedulable=8,
    ),
    post_filter=False,
    reject_percentage=50,
    tick=0.5,
    events="none",
    arrivals="listed",
    assumptions=("something",),
)


def read(text=TEXT, **options):
    return SCHEDULER.read(parse_documents(text, "in.yaml"), options)


def changed(old, new):
    assert TEXT.count(old) == 1
    return TEXT.replace(old, new)


def in_pod(line):
    return changed(POD_SPEC, f"      {line}\n{POD_SPEC}")


def plus(kind, version, rest=""):
    return f"{TEXT}---\n{{apiVersion: {version}, kind: {kind}, metadata: {{name: x}}, {rest}}}\n"


def test_the_example():
    reading = read()
    assert reading.warnings == ()
    assert reading.scenario == Scenario(
        [Node("worker", {"cpu": 4, "memory": "8Gi"})],
        [Pod(f"web-{n}", {"cpu": 1, "memory": "500Mi"}, "web") for n in range(3)],
        [PodGroup("web", 3)],
        timers=Timers(permit_wait=10, denied=3),
        post_filter=False,
    )


@pytest.mark.parametrize("policy", RELEASES.values(), ids=RELEASES)
def test_what_is_written_is_read_back(policy):
    for scenario in (EVERYTHING, *(SCHEDULER.draw(Random(n), policy, "") for n in range(10))):
        text = dump_documents(SCHEDULER.write(scenario, policy))
        options = json.loads(json.dumps(SCHEDULER.options(scenario)))
        assert read(text, **options).scenario == scenario


@pytest.mark.parametrize(
    ("release", "label", "arguments"),
    [
        ("v0.19.8", "pod-group.scheduling.sigs.k8s.io", {"deniedPGExpirationTimeSeconds": 6}),
        ("v0.33.5", "scheduling.x-k8s.io/pod-group", {"podGroupBackoffSeconds": 7}),
    ],
)
def test_manifests_are_those_of_the_release(release, label, arguments):
    configuration, *objects = SCHEDULER.write(EVERYTHING, RELEASES[release])
    written = configuration["profiles"][0]["pluginConfig"][0]["args"]
    assert written == {"permitWaitingTimeSeconds": 5} | arguments
    assert objects[-2]["metadata"]["labels"] == {label: "g"}


def test_multipoint_enables_every_hook_in_a_config_map():
    configuration, *objects = SCHEDULER.write(read().scenario, RELEASES["v0.34.7"])
    configuration["profiles"][0]["plugins"] = {
        "multiPoint": {"enabled": [{"name": "Coscheduling"}]},
        "postFilter": {"disabled": [{"name": "DefaultPreemption"}]},
    }
    data = {"config.yaml": dump_documents([configuration])}
    config_map = {"apiVersion": "v1", "kind": "ConfigMap", "data": data}
    scenario = SCHEDULER.read(documents_of([config_map, *objects], "in"), {}).scenario
    assert (scenario.post_filter, scenario.timers.permit_wait) == (True, 10)
    assert not any(pod.preempts for pod in scenario.pods)


def test_a_global_default_priority_class_applies():
    rest = "value: 7, globalDefault: true, preemptionPolicy: Never"
    pod = read(plus("PriorityClass", "scheduling.k8s.io/v1", rest)).scenario.pods[0]
    assert (pod.priority, pod.preempts) == (7, False)


@pytest.mark.parametrize(
    ("metadata", "status", "names"),
    [
        ("ownerReferences: [{kind: ReplicaSet, name: web}]", "Pending", ["x"]),
        ("", "Succeeded", ["web-0", "web-1", "web-2"]),
    ],
)
def test_owners_of_given_pods_and_finished_pods_are_left_out(metadata, status, names):
    text = plus("Pod", "v1", f"spec: {{containers: [{{}}]}}, status: {{phase: {status}}}")
    pods = read(text.replace("{name: x}", f"{{name: x, {metadata}}}")).scenario.pods
    assert [pod.name for pod in pods] == names


UNMODELLED = {
    "nodeSelector that excludes": in_pod("nodeSelector: {zone: a}"),
    "affinity": in_pod("affinity: {podAffinity: {}}"),
    "schedulingGates": in_pod("schedulingGates: [{name: later}]"),
    "volume claim": in_pod("volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]"),
    "RuntimeClass": in_pod("runtimeClassName: kata"),
    "host port": changed("        image:", "        ports: [{hostPort: 80}]\n        image:"),
    "taint": changed(NODE_STATUS, "spec: {taints: [{effect: NoSchedule}]}\nstatus:\n"),
    "cordoned": changed(NODE_STATUS, "spec: {unschedulable: true}\nstatus:\n"),
    "Coscheduling without permit": changed(PERMIT, ""),
    "plugin 'Other'": changed(PERMIT, f"{PERMIT}    filter: {{enabled: [{{name: Other}}]}}\n"),
    "NodeResourcesFit": changed(PERMIT, f"{PERMIT}    filter: {{disabled: [{{name: '*'}}]}}\n"),
    "extender": changed("profiles:", "extenders: [{urlPrefix: x}]\nprofiles:"),
    "kind 'DaemonSet'": plus("DaemonSet", "apps/v1", "spec: {template: {containers: []}}"),
    "kind 'LimitRange'": plus("LimitRange", "v1"),
    "one by one": changed("kind: ReplicaSet", "kind: StatefulSet"),
    "second scheduler": plus("Pod", "v1", "spec: {schedulerName: other, containers: [{}]}"),
}


@pytest.mark.parametrize("what", UNMODELLED)
def test_what_is_not_modelled_is_refused_or_named_in_the_verdict(what):
    with pytest.raises(InputError, match=rf"^in.yaml:\d+: .*{what}.* is not modelled"):
        read(UNMODELLED[what])
    scenario = read(UNMODELLED[what], assume=True).scenario
    assert what in SCHEDULER.assumptions(scenario, RELEASES["v0.19.8"])[-1]


BAD = {
    "spec.minMembers: unknown field; did you mean minMember": changed("minMember", "minMembers"),
    "spec.minMember: expected a whole number": changed("minMember: 3", "minMember: three"),
    "did you mean PodGroup": changed("kind: PodGroup", "kind: Podgroup"),
    "is not read; use scheduling.x": changed("scheduling.sigs.k8s.io/v1a", "volcano.sh/v1a"),
    "there is no PodGroup 'wob'; did you mean web": changed("k8s.io: web", "k8s.io: wob"),
    "there is no PriorityClass 'high'": in_pod("priorityClassName: high"),
    "there is no Node 'gone'": in_pod("nodeName: gone"),
    "none is for the pods' schedulerName": in_pod("schedulerName: other"),
    "status.allocatable: is required": changed("allocatable", "allocated"),
    "more than 24 pods to schedule": changed("replicas: 3", "replicas: 2000000000"),
    "permitWaitingTimeSeconds: must be from 1": changed("Seconds: 10", "Seconds: 0"),
    "podMaxBackoffSeconds: must be from 20": changed(
        "profiles:", "podInitialBackoffSeconds: 20\nprofiles:"
    ),
    "args.wait: unknown field": changed(ARGS, f"      wait: 1\n{ARGS}"),
    "cannot hold a /": changed("  name: web\nspec:\n  replicas", "  name: a/b\nspec:\n  replicas"),
    "give one configuration": f"{TEXT}---\n{TEXT.split('---')[0]}",
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_names_its_place_and_cause(message):
    with pytest.raises(InputError, match=rf"^in.yaml:\d+: .*{message}"):
        read(BAD[message])


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (changed("replicas: 3", "replicas: 2"), "only 2 of its pods"),
        (changed("k8s.io: web", "k8s.io/name: web"), "no modelled release reads this label"),
        (plus("Service", "v1"), "skipped"),
    ],
)
def test_warnings(text, warning):
    assert any(warning in each for each in read(text).warnings)


def test_options_win_over_manifests():
    scenario = read(**{"permit-wait": 30, "max_unschedulable": 90, "events": False}).scenario
    assert scenario.timers == Timers(permit_wait=30, denied=3, max_unschedulable=90)
    assert scenario.events == "none"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"atempt": 5}, "no setting 'atempt'; did you mean attempt"),
        ({"deletion": True}, "no setting 'deletion'"),
        ({"attempt": "5s"}, "use seconds that divide"),
        ({"attempt": False}, "use seconds that divide"),
        ({"denied": [1]}, "use a whole number"),
        ({"arrivals": {}}, "use one of"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        read(**options)


def test_an_argument_that_the_release_lacks_is_named():
    assumed = SCHEDULER.assumptions(read().scenario, RELEASES["v0.34.7"])
    assert "deniedPGExpirationTimeSeconds has no effect" in assumed[-1]


@pytest.mark.parametrize(("release", "status"), [("v0.19.8", 1), ("v0.22.6", 0)])
def test_check(run, release, status):
    options = f"--system coscheduling --release {release} --property starvation --set events=none"
    assert run("check", EXAMPLE, *options.split()).exit_code == status
    stored = Path("counterexamples").glob("starvation-*.json")
    told = [run("replay", each).output for each in stored]
    assert ["every attempt to schedule it fails" in each for each in told] == [True] * status
