"""`confirm` against a real API server, on which the model plays Kueue."""

import json
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from xml.etree import ElementTree

import pytest
import yaml

from schedcheck._analyses.confirm.client import connected
from schedcheck._analyses.confirm.tidy import LABEL, remove
from schedcheck._base.errors import InputError
from schedcheck.kueue._plugin import SCHEDULER
from schedcheck.plugin import Kind
from schedcheck.plugin._registry import release_named
from tests.confirm.controller import GROUP, KINDS, controlling, definition, like
from tests.confirm.servers import CONTEXT, PROGRAMS, api_server
from tests.data import ROOT

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, PROGRAMS)), reason=f"needs {', '.join(PROGRAMS)}"
)

LOOP, FAIR_LOOP, RACE, RETRIES, WAITS, DERIVED = (
    ROOT / "counterexamples" / f"{name}.json"
    for name in (
        "preemption-loop-f5ae0f",
        "preemption-loop-219669",
        "starvation-0c5467",
        "starvation-b860d1",
        "idle-quota-1d3c24",
        "preemption-loop-11c81e",
    )
)
GATE = "PrioritizePreemptorWorkloads"
CONFIGURATION = {"apiVersion": f"config.{GROUP}/v1beta2", "kind": "Configuration"}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.fixture(scope="session")
def kubeconfig(tmp_path_factory):
    with api_server(tmp_path_factory.mktemp("server")) as path, connected(str(path), CONTEXT) as c:
        c.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "kueue"}})
        for kind in KINDS:
            c.create(definition(kind))
        wait_for(lambda: _serves_kueue(c))
        yield path


def _serves_kueue(cluster):
    try:
        for kind in KINDS:
            cluster.delete(like(kind, "none"))
    except InputError:
        return False
    return True


@pytest.fixture
def cluster(kubeconfig):
    with connected(str(kubeconfig), CONTEXT) as client:
        yield client
        left = names(client)
        for kind in KINDS:
            for each in client.objects(Kind(GROUP, kind)):
                client.delete(each)
    assert left <= {"theirs"}


def names(cluster, kinds=KINDS):
    return {o["metadata"]["name"] for kind in kinds for o in cluster.objects(Kind(GROUP, kind))}


@pytest.fixture
def arguments(kubeconfig):
    return "--kubeconfig", kubeconfig, "--context", CONTEXT, "--settle", 1, "--rounds", 3


@pytest.fixture
def confirm(run, arguments):
    return lambda *more: run("confirm", *arguments, *more)


@contextmanager
def kueue(cluster, behaves="v0.19.2", flags=(), **settings):
    """Installed as a Deployment with its ConfigMap. A patched build `behaves` otherwise."""
    configuration, metadata = CONFIGURATION | settings, {"name": "kueue", "namespace": "kueue"}
    labels = {"labels": {"app": "kueue"}}
    pod = {
        "containers": [{"name": "manager", "image": "example/kueue:v0.19.2", "args": [*flags]}],
        "volumes": [{"name": "config", "configMap": {"name": "kueue"}}],
    }
    spec = {"selector": {"matchLabels": labels["labels"]}}
    spec["template"] = {"metadata": labels, "spec": pod}
    data = {"config.yaml": yaml.dump(configuration)}
    installed = [
        cluster.create(each | {"metadata": metadata})
        for each in (
            {"apiVersion": "apps/v1", "kind": "Deployment", "spec": spec},
            {"apiVersion": "v1", "kind": "ConfigMap", "data": data},
        )
    ]
    try:
        with controlling(cluster, release_named(SCHEDULER, behaves), configuration) as controller:
            yield controller
    finally:
        for each in installed:
            cluster.delete(each)


def test_a_loop_is_seen_and_its_record_conforms_only_to_a_release_that_has_it(
    cluster, confirm, run, tmp_path
):
    record = tmp_path / "seen.jsonl"
    record.write_text("an earlier run")
    with kueue(cluster):
        result = confirm(LOOP, "--record", record)
    assert result.exit_code == 1, result.output
    assert "victim was evicted 4 times in" in result.output
    assert "never got quota" in result.output
    recording = json.loads(record.read_text())
    assert recording["versions"] == {"server": cluster.version, "kueue": "v0.19.2"}
    assert run("conform", record).output == "1 of 1 recordings match\n"
    fixed = run("conform", record, "--gate", f"{GATE}=true")
    assert fixed.exit_code == 1
    assert "no order of cycles explains" in fixed.output


def test_a_patched_build_passes(cluster, confirm):
    with kueue(cluster, behaves=f"v0.19.2+{GATE}=true"):
        result = confirm(LOOP, "--tries", 2, "--json")
    assert result.exit_code == 0, result.output
    [report] = json.loads(result.stdout)["results"]
    assert (report["outcome"], report["tries"]) == ("no harm", 2)
    assert report["observed"].endswith("the cluster came to rest")


def test_a_gate_that_differs_must_be_meant(cluster, confirm):
    with kueue(cluster, behaves=f"v0.19.2+{GATE}=true", flags=[f"--feature-gates={GATE}=true"]):
        unmeant = confirm(LOOP)
        meant = confirm(LOOP, "--tries", 2, "--gate", f"{GATE}=true")
    assert unmeant.exit_code == 3
    assert f"pass --gate {GATE}=true" in unmeant.output
    assert meant.exit_code == 0, meant.output


def test_a_race_between_two_cycles_is_won(cluster, confirm):
    with kueue(cluster):
        result = confirm(RACE)
    assert result.exit_code == 1, result.output
    assert "w2 was still pending" in result.output


def test_a_folder_is_a_suite_with_a_table_and_junit(cluster, confirm, tmp_path):
    suite = tmp_path / "suite"
    suite.mkdir()
    for each in (RETRIES, FAIR_LOOP, DERIVED):
        shutil.copy(each, suite)
    (suite / "notes.json").write_text("[1]")
    with kueue(cluster):
        result = confirm(suite, "--junit", "out/junit.xml")
    assert result.exit_code == 1, result.output
    assert "No harm: 0, harm: 1, undecided: 0, skipped: 3" in result.stdout
    cases = ElementTree.parse(tmp_path / "out/junit.xml").iter("testcase")
    said = {
        case.get("name"): f"{each.tag}: {each.get('message')}"
        for case in cases
        for each in case
        if each.get("message")
    }
    assert said[RETRIES.stem].startswith("failure: ")
    assert said[FAIR_LOOP.stem].startswith("skipped: the cluster is not set up for it: fairSharing")
    assert said[DERIVED.stem].startswith("skipped: made under the policy")
    assert said["notes"].startswith("skipped: expected a JSON object")


def test_without_the_configuration_there_is_no_pass(cluster, confirm):
    with controlling(cluster, release_named(SCHEDULER, f"v0.19.2+{GATE}=true"), CONFIGURATION):
        result = confirm(LOOP, "--tries", 1)
    assert result.exit_code == 3
    assert "Configuration, which was not found" in result.output


def test_an_object_that_the_cluster_rejects_leaves_the_finding_undecided(cluster, confirm):
    cohorts = definition("Cohort")
    lenient = {"spec": {"versions": cohorts["spec"]["versions"]}}
    strict = [lenient["spec"]["versions"][0] | {"schema": {"openAPIV3Schema": {"type": "object"}}}]
    cluster.patch(cohorts, {"spec": {"versions": strict}})
    try:
        wait_for(lambda: not _accepts_a_cohort(cluster))
        result = confirm(LOOP)
    finally:
        cluster.patch(cohorts, lenient)
        wait_for(lambda: _accepts_a_cohort(cluster))
    assert result.exit_code == 3
    assert 'unknown field "spec"' in result.output


def _accepts_a_cohort(cluster):
    try:
        cluster.delete(cluster.create(like("Cohort", "trial", spec={})))
    except InputError:
        return False
    return True


def test_a_namespace_that_does_not_exist_is_an_error(cluster, confirm):
    result = confirm(LOOP, "--namespace", "absent")
    assert result.exit_code == 2
    assert 'namespaces "absent" not found' in result.output


def test_a_cluster_without_kueue_is_an_error_and_no_verdict(cluster, confirm):
    result = confirm(WAITS, "--settle", 0.1)
    assert result.exit_code == 2
    assert "Is Kueue running?" in result.output


def test_other_queues_are_refused_and_then_left_alone(cluster, confirm):
    cluster.create(like("ClusterQueue", "theirs", spec={}))
    refused = confirm(WAITS)
    assert refused.exit_code == 2
    assert "other ClusterQueues: theirs" in refused.output
    with kueue(cluster):
        result = confirm(WAITS, "--allow-other-queues")
    assert result.exit_code == 1, result.output
    assert names(cluster) == {"theirs"}


def stopped_midway(cluster, arguments, sign):
    command = [sys.executable, "-m", "schedcheck", "confirm", LOOP, *arguments, "--rounds", 100]
    with kueue(cluster), subprocess.Popen([*map(str, command)]) as process:
        try:
            wait_for(lambda: names(cluster, ["Workload"]))
        finally:
            process.send_signal(sign)
    return process.returncode


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_cleans_up(cluster, arguments, sign):
    assert stopped_midway(cluster, arguments, sign) == 130
    assert not names(cluster)


def test_cleanup_removes_what_a_crash_left_and_nothing_else(cluster, arguments, confirm):
    stopped_midway(cluster, arguments, signal.SIGKILL)
    assert "use --cleanup" in confirm(LOOP).output
    count = sum(len(cluster.objects(Kind(GROUP, kind))) for kind in KINDS)
    cluster.create(like("Workload", "theirs"))
    assert json.loads(confirm("--cleanup", "--json").stdout) == {"deleted": count}
    assert names(cluster) == {"theirs"}


def test_what_a_finalizer_holds_is_named(cluster):
    held = like("Workload", "held")
    held["metadata"] |= {"labels": {LABEL: "x"}, "finalizers": ["example.com/hold"]}
    cluster.create(held)
    with pytest.raises(InputError, match="finalizer: Workload held"):
        remove(SCHEDULER, cluster, LABEL, 0)
    cluster.patch(held, {"metadata": {"finalizers": None}})
