import re
import subprocess

import pytest
import yaml
from attrs import evolve

import schedcheck
from schedcheck import InputError, load_counterexample
from schedcheck._analyses.exports import exported
from schedcheck.kueue import AdmissionCheck, PodSet, ResourceFlavor
from schedcheck.kueue._plugin import SCHEDULER
from schedcheck.plugin import Run
from tests.reports.examples import COSCHEDULING, INVERSION, LOOP, RETRIES


def test_the_jobs_ask_for_what_the_workloads_did(run):
    run("export", INVERSION, "--format", "kubectl", "--out", "jobs.yaml")
    read, stored = schedcheck.load("jobs.yaml"), load_counterexample(INVERSION).scenario
    assert (read.queues, read.workloads) == (stored.queues, stored.workloads)


def test_a_loop_is_put_in_an_order_that_needs_no_luck(run):
    text = run("export", LOOP, "--format", "kubectl").stdout
    kinds = [each["kind"] for each in yaml.safe_load_all(text)]
    assert (kinds.count("Job"), kinds.count("Workload"), kinds.count("Configuration")) == (3, 0, 0)
    assert re.findall(r"job=(\w+)\n# \d\. Cycle", text) == ["borrower", "oversized"]
    assert "TIMING" not in text
    assert "TIMING: this must land before 'cycle'" in exported(
        load_counterexample(LOOP), None, "kubectl"
    )


def test_a_race_that_no_order_avoids_is_marked(run):
    assert "TIMING: this must land before" in run("export", INVERSION, "--format", "kubectl").stdout


def test_the_commands_are_shell(run):
    commands = re.findall(r"(?m)^#   \$ (.*)", run("export", RETRIES, "--format", "kubectl").stdout)
    script = "\n".join(["FILE=f", 'kubectl() { echo "$@"; }', *commands])
    called = subprocess.run(["sh", "-eu"], input=script, capture_output=True, text=True, check=True)
    assert called.stdout.startswith("apply -f f -l schedcheck/part=setup\npatch admissioncheck")
    assert '"path": "/status/admissionChecks/0/state", "value": "Retry"' in called.stdout


def test_what_jobs_cannot_express_is_refused_by_name(run):
    found = load_counterexample(LOOP)
    (queue, *queues), (workload, *workloads) = found.scenario.queues, found.scenario.workloads
    scenario = evolve(
        found.scenario,
        flavors=[ResourceFlavor("default", node_labels={"zone": "a"}, topology="racks")],
        queues=[evolve(queue, admission_checks=map(AdmissionCheck, "ab")), *queues],
        workloads=[evolve(workload, pod_sets=[PodSet(1), PodSet(1, name="b")]), *workloads],
    )
    reasons = "default has a topology.*borrower has several pod sets.*cq1 has several admission"
    model = SCHEDULER.model(scenario, found.policy)
    with pytest.raises(InputError, match=reasons):
        SCHEDULER.export("kubectl", [Run(found.id, "Kueue", model, found._trace, found._story)])
    assert "has no such format" in run("export", COSCHEDULING, "--format", "kubectl").stderr
