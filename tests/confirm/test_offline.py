"""What `confirm` does before it reaches a cluster, and how it judges what it saw there."""

import json
import sys
from functools import cache

import pytest
import yaml

from schedcheck import load_counterexample
from schedcheck._analyses.confirm.player import Departure, Observation
from schedcheck._analyses.confirm.script import scripts_for
from schedcheck._analyses.confirm.session import Report, exit_status
from schedcheck._analyses.confirm.verdict import judged, most_telling
from schedcheck._findings.observed import unexplained
from schedcheck._findings.recording import RecordedStep
from schedcheck._k8s.documents import parse_documents
from schedcheck.kueue._plugin import SCHEDULER
from tests.confirm.servers import CONTEXT, free_ports, write_kubeconfig
from tests.data import ROOT

CATALOGUE = ROOT / "counterexamples"
LOOP, RACE = "preemption-loop-0ec3f2", "starvation-0c5467"


def path(name):
    return CATALOGUE / f"{name}.json"


@cache
def script(name):
    return scripts_for(SCHEDULER, load_counterexample(path(name)), 3)[0]


@pytest.fixture(autouse=True)
def kubeconfig(tmp_path, monkeypatch):
    """Its current context is a port on loopback at which nothing listens."""
    file = write_kubeconfig(tmp_path / "kubeconfig", free_ports(1)[0], "token")
    monkeypatch.setenv("KUBECONFIG", str(file))
    return file


def test_the_current_context_is_never_taken(run):
    for arguments in ([path(LOOP)], ["--cleanup"], [path(LOOP), "--context", ""]):
        result = run("confirm", *arguments)
        assert result.exit_code == 2
        assert "there is no default" in result.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--context", "other"], "other"),
        (["--context", CONTEXT], "cannot reach the cluster of context loopback"),
        (["--context", CONTEXT, "--release", "main"], "'main' is no version"),
        (["--context", CONTEXT, "--record", path(LOOP)], "is an input"),
        (["--context", CONTEXT, "--record", "kubeconfig"], "is an input"),
        (["--context", CONTEXT, "--cleanup"], "or else --cleanup"),
    ],
)
def test_bad_input_is_named(run, kubeconfig, arguments, message):
    pytest.importorskip("kubernetes")
    result = run("confirm", path(LOOP), "--kubeconfig", kubeconfig, *arguments)
    assert result.exit_code == 2
    assert message in result.output


@pytest.mark.parametrize("text", ["", "[1]", "a: [", "contexts: 3"])
def test_a_broken_kubeconfig_is_named(run, kubeconfig, text):
    pytest.importorskip("kubernetes")
    kubeconfig.write_text(text)
    result = run("confirm", path(LOOP), "--kubeconfig", kubeconfig, "--context", CONTEXT)
    assert result.exit_code == 2
    assert str(kubeconfig) in result.output


def test_the_missing_extra_is_named(run, kubeconfig, monkeypatch):
    monkeypatch.setitem(sys.modules, "junitparser", None)
    result = run("confirm", path(LOOP), "--kubeconfig", kubeconfig, "--context", CONTEXT)
    assert result.exit_code == 2
    assert "schedcheck[confirm]" in result.output


def test_a_finding_of_another_scheduler_is_refused(run):
    stored = (each for each in CATALOGUE.glob("*.json") if '"coscheduling"' in each.read_text())
    file = min(
        each for each in stored if not {"policy", "withdrawn"} & {*json.loads(each.read_text())}
    )
    result = run("confirm", file, "--dry-run")
    assert result.exit_code == 2
    assert "cannot be played on a cluster" in result.output


@pytest.mark.parametrize("name", ["preemption-loop-f5ae0f", "starvation-b860d1", RACE])
def test_a_dry_run_prints_labelled_objects_that_refer_only_to_each_other(run, name):
    result = run("confirm", path(name), "--dry-run", "--namespace", "trial")
    objects = list(yaml.safe_load_all(result.stdout))
    assert all("schedcheck/confirm" in each["metadata"]["labels"] for each in objects)
    assert all("sc-000000-" in each["metadata"]["name"] for each in objects)
    assert {each["metadata"].get("namespace") for each in objects} == {None, "trial"}
    there = SCHEDULER.read(parse_documents(result.stdout, "printed"), {}).scenario
    stored = load_counterexample(path(name)).scenario
    queues = {each.name: each for each in there.queues}
    for each in stored.queues:
        queue = queues[f"sc-000000-{each.name}"]
        assert queue.cohort == (each.cohort and f"sc-000000-{each.cohort}")
        assert [q.flavor for q in queue.quotas] == [f"sc-000000-{q.flavor}" for q in each.quotas]
    assert len(there.workloads) >= len(stored.workloads)


def test_the_cycles_before_a_race_are_held_open():
    assert [(cue.event, cue.held) for cue in script(RACE).cues] == [
        ("submit w1", ""),
        ("cycle", ""),
        ("submit w2", "short"),
        ("cycle", "long"),
        ("finish w1", ""),
        ("requeue", ""),
        ("cycle", ""),
    ]


def test_a_wake_up_inside_our_own_step_is_not_waited_for():
    old = script("preemption-loop-51193a")
    evictions = [step for step in old.run._steps if step.event == "evicted borrower"]
    assert any("oversized" in step.changes for step in evictions)
    assert all(
        c.changes == {"borrower": "pending"} for c in old.cues if c.event == "evicted borrower"
    )


def steps(*texts):
    """`event: name status`, or `rest`."""
    parts = [text.partition(": ") for text in texts]
    return tuple(RecordedStep(e, dict([c.split(" ", 1)] if c else [])) for e, _, c in parts)


LEAD_IN = (
    "submit other: other pending",
    "write: other admitted memory=default",
    "submit victim: victim pending",
    "write: victim admitted cpu=default",
    "submit late: late pending",
    "write: victim evicting InCohortFairSharing late",
    "evicted victim: victim pending",
)
AGAIN = "write: victim admitted cpu=default"
SERVED = "write: late admitted cpu=default,memory=default"


@pytest.mark.parametrize(
    ("seen", "step"),
    [
        ((*LEAD_IN, AGAIN, LEAD_IN[5]), None),
        ((*LEAD_IN[:6], "rest"), None),
        ((*LEAD_IN, SERVED), 8),
        ((*LEAD_IN, AGAIN, "rest"), 9),
        ((*LEAD_IN[:5], LEAD_IN[6]), 6),
        ((LEAD_IN[1],), 1),
    ],
)
def test_an_observed_run_needs_some_order_of_cycles(seen, step):
    difference = unexplained(SCHEDULER, script(LOOP).run._model, steps(*seen))
    assert (difference and int(difference.split()[1])) == step


@pytest.mark.parametrize(
    ("seen", "index", "churns", "outcome"),
    [
        ((*LEAD_IN, SERVED, "rest"), 7, False, "no harm"),
        (LEAD_IN[:3], 3, False, "undecided"),
        ((*LEAD_IN, AGAIN), 8, False, "undecided"),
        ((*LEAD_IN, AGAIN, LEAD_IN[5]), 7, True, "harm"),
    ],
    ids=["served", "before the deciding step", "the faulty release can do that", "another loop"],
)
def test_not_seeing_the_harm_is_seldom_a_pass(seen, index, churns, outcome):
    instead = next(iter(seen[index:]), None)
    observation = Observation(steps(*seen), 1, Departure(index, instead), churns)
    assert judged(SCHEDULER, script(LOOP), observation).outcome == outcome


def silent_at(name, index):
    """A try in which the cluster took the steps before this one, and then wrote nothing."""
    played = script(name)
    taken = [
        RecordedStep(cue.event if cue.ours else "write", {workload: status})
        for cue in played.cues[:index]
        for workload, status in cue.changes.items()
    ]
    seen = Observation((*taken, *steps("rest")), 1, Departure(index, None), False)
    return judged(SCHEDULER, played, seen)


def test_an_inversion_does_not_pass_if_nobody_gets_the_quota():
    assert "nothing else got the quota" in silent_at("priority-inversion-01d4a2", 6).sentence


def test_an_eviction_that_does_not_come_is_a_pass_only_in_every_try():
    spared, stalled = (silent_at("excess-preemption-612968", index) for index in (5, 1))
    assert most_telling([spared, spared]).outcome == "no harm"
    assert most_telling([spared, stalled]).outcome == "undecided"


@pytest.mark.parametrize(
    ("outcomes", "status"),
    [
        (["no harm", "skipped"], 0),
        (["undecided", "harm"], 1),
        (["no harm", "undecided"], 3),
        (["skipped"], 3),
    ],
)
def test_the_exit_status_of_a_suite(outcomes, status):
    assert exit_status([Report("id", each, "") for each in outcomes]) == status


@pytest.mark.parametrize(
    ("settings", "need"),
    [
        ({}, None),
        ({"fairSharing": None}, "fairSharing is off"),
        ({"fairSharing": {"preemptionStrategies": ["LessThanInitialShare"]}}, "fairSharing is ["),
        ({"featureGates": {"PrioritizePreemptorWorkloads": True}}, "Workloads is true"),
        ({"featureGates": {"PrioritizePreemptorWorkloads": False}}, None),
        ({"waitForPodsReady": {"timeout": "5m", "blockAdmission": True}}, "blockAdmission"),
        ({"resources": {"excludeResourcePrefixes": ["memory"]}}, "`resources` excludes"),
    ],
)
def test_the_configuration_must_be_the_findings(settings, need):
    found = script(LOOP).run
    documents = parse_documents(json.dumps(found.to_json()["objects"][0] | settings), "there")
    unmet = SCHEDULER.unmet_needs(found.scenario, found.policy, documents, found.policy)
    assert [need in each for each in unmet] == [True] * bool(need)


def test_a_gate_that_is_newer_than_the_finding_can_be_tried():
    found, gate = (
        load_counterexample(path("preemption-loop-51193a")),
        "PrioritizePreemptorWorkloads",
    )
    plain = SCHEDULER.releases["v0.19.2"]
    gated = SCHEDULER.with_gates(plain, {gate: True})
    for installed in (plain, gated):
        documents = parse_documents(json.dumps(SCHEDULER.write(found.scenario, installed)[0]), "")
        for meant in (plain, gated):
            unmet = SCHEDULER.unmet_needs(found.scenario, found.policy, documents, meant)
            assert [gate in each for each in unmet] == [True] * (meant is not installed)


def test_a_real_run_in_which_an_eviction_overtook_the_admission_does_not_conform(run):
    result = run("conform", ROOT / "tests/confirm/overtaken-admission.jsonl")
    assert result.exit_code == 1
    assert "step 8 (write): observed: borrower evicting" in result.output
    assert "the model can write: borrower admitted cpu=default\n" in result.output
