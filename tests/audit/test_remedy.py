"""The change that an audit offers, and its patch."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

import schedcheck
from schedcheck._analyses.audit import remedy
from schedcheck._analyses.audit.coverage import cover
from schedcheck.kueue import Scenario
from tests.audit.inputs import LOOP, PAIRS, looping, written
from tests.operator.configs import manifests, team


def advice(done):
    labelled = (line.strip().partition(":") for line in done.stdout.splitlines()[1:5])
    return {label: text.strip() for label, _, text in labelled}


def as_list(text):
    items = list(yaml.safe_load_all(text))
    return yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": items})


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("in.yaml", lambda text: text.replace("\nspec:\n", "\nspec: # ours\n")),
        ("my queues.yaml", lambda text: "\ufeff" + text.replace("\n", "\r\n")),
        ("list.yaml", lambda text: as_list(text).rstrip()),
    ],
)
def test_the_patch_applies_and_the_audit_then_passes(audit, name, saved):
    before = saved(manifests(looping()))
    Path(name).write_bytes(before.encode())
    told = advice(audit(name, *PAIRS))
    assert told["Cost"]
    assert told["Checked"].endswith("no error is left")
    subprocess.run(told["Apply"], shell=True, check=True)
    after = Path(name).read_bytes().decode()
    assert 0 < len(set(after.split("\n")) ^ set(before.split("\n"))) <= 4
    assert after.count("# ours") == before.count("# ours")
    assert audit(name, *PAIRS).exit_code == 0


@pytest.mark.parametrize("path", ["-", "dump.yaml"])
def test_standard_input_and_dumps_get_kubectl_commands(audit, path):
    text = manifests(looping())
    Path("dump.yaml").write_text(text.replace("metadata:\n", "metadata:\n  resourceVersion: '7'\n"))
    answer = json.loads(audit(path, *PAIRS, "--json", stdin=text).stdout)
    (line,) = answer["remedy"]["patch"]["text"].splitlines()
    *words, operations = shlex.split(line)
    assert words[:4] == ["kubectl", "patch", "clusterqueue.v1beta2.kueue.x-k8s.io", "owner"]
    assert [each["path"].split("/")[1] for each in json.loads(operations)] == ["spec"]


def test_a_patch_does_not_reach_another_queue_through_an_anchor(audit):
    objects = list(yaml.safe_load_all(manifests(looping())))
    owner, _ = (each for each in objects if each["kind"] == "ClusterQueue")
    other = {**owner, "metadata": {"name": "other"}, "spec": {**owner["spec"], "cohortName": "x"}}
    items = [*objects, other]
    Path("in.yaml").write_text(yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": items}))
    assert "*id00" in Path("in.yaml").read_text()
    answer = json.loads(audit("in.yaml", *PAIRS, "--json").stdout)
    assert answer["remedy"]["patch"]["form"] == "kubectl"


def test_a_remedy_that_was_not_checked_says_so(audit, monkeypatch):
    def interrupted(subject, searcher, until):
        searcher.budget = searcher.budget.ended("it was interrupted")
        return cover(subject, searcher, until)

    monkeypatch.setattr(remedy, "cover", interrupted)
    done = audit(written("in.yaml", looping()), *PAIRS)
    assert done.exit_code == 1
    assert advice(done)["Checked"].startswith("no, only on some examples, since it was interrupted")


def test_the_page_has_the_audits_remedy(audit):
    answer = json.loads(audit(written("in.yaml", looping()), *PAIRS, "--json").stdout)
    path = Path(answer["results"][0]["counterexamples"][0])
    assert schedcheck.load_counterexample(path).severity == "error"
    assert answer["remedy"]["changes"][0]["cost"] in path.with_suffix(".md").read_text()


def test_in_a_large_cohort_queues_with_the_same_settings_change_together(audit):
    preempts = {"reclaim_within_cohort": "Any", "within_cluster_queue": "LowerPriority"}
    queues = [team(f"t{n}", 2 + 2 * n, **preempts) for n in range(4)]
    path = written("in.yaml", Scenario([*queues, team("idle", 1)], fair_sharing=True))
    offered = json.loads(audit(path, "--property", LOOP, "--json").stdout)["remedy"]
    assert [each["queues"] for each in offered["changes"]] == [["t0", "t1", "t2", "t3"]]
