import json

from schedcheck import load_counterexample
from schedcheck._findings.recording import load_recording
from tests.data import RECORDINGS
from tests.reports.examples import COSCHEDULING, INVERSION, LOOP

REPORTS = RECORDINGS / "reports.jsonl.gz"


def minimized(run, *args):
    result = run("minimize", *args, "--json", "--budget", 3600)
    assert result.exit_code == 1, result.output
    results = json.loads(result.stdout)["results"]
    return [load_counterexample(path) for each in results for path in each["counterexamples"]]


def test_a_recording_too_large_to_search_shrinks_and_loses_its_deletions(run):
    path, name = RECORDINGS / "v0.14.1-flat.jsonl.gz", "flat-005"
    steps = load_recording(path, name).steps
    assert len(steps) == 60
    found, *_ = minimized(run, path, "--name", name, "--property", "priority-inversion")
    assert found.minimal
    assert len(found.scenario.workloads) <= 3
    assert len(found.events) <= 8
    assert not found.scenario.deletion
    assert not found.scenario.retries


def test_it_finds_out_which_properties_are_broken(run):
    found = minimized(run, REPORTS, "--name", "blocked-head-fair-share-loop")
    assert {"preemption-loop", "starvation"} <= {each.to_json()["property"] for each in found}
    assert all(len(each.scenario.workloads) <= 4 for each in found)


def test_a_shrunk_counterexample_stays_as_it_is(run):
    run("export", LOOP, "--format", "itf", "--out", "loop.itf.json")
    assert minimized(run, "loop.itf.json") == [load_counterexample(LOOP)]
    assert minimized(run, COSCHEDULING) == [load_counterexample(COSCHEDULING)]


def test_a_run_that_breaks_nothing(run, tmp_path):
    result = run("minimize", LOOP, "--property", "quota-limits")
    assert result.exit_code == 0
    assert "this run of 6 steps on v0.14.0 breaks none of quota-limits" in result.stdout
    assert not list(tmp_path.iterdir())


def test_a_run_that_the_model_cannot_take(run):
    result = run("minimize", INVERSION, "--release", "v0.14.0")
    assert result.exit_code == 2
    assert "step.json:1: not a run of the model of v0.14.0: step" in result.stderr
