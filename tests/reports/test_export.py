import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from schedcheck import load_counterexample
from schedcheck._findings.recording import load_recording
from tests.data import RECORDINGS, ROOT
from tests.reports.examples import COSCHEDULING, DERIVED, INVERSION, LOOP, OWN

UNSTICKY = ("--policy", "tests.reports.own:unsticky")
CALM = ("--property", "tests.reports.own:calm")


@pytest.mark.parametrize("form", ["html", "svg", "markdown", "issue", "itf", "pytest"])
@pytest.mark.parametrize("path", [INVERSION, COSCHEDULING], ids=lambda path: path.stem)
def test_standard_output_and_a_file_get_the_same_text(run, tmp_path, path, form):
    printed = run("export", path, "--format", form)
    assert run("export", path, "--format", form, "--out", "x").exit_code == printed.exit_code == 0
    assert (tmp_path / "x").read_text() == printed.stdout
    assert load_counterexample(path).id in printed.stdout


def test_the_picture_has_every_change_and_marks_the_loop(run):
    picture = ElementTree.fromstring(run("export", LOOP, "--format", "svg").stdout)
    changes = [status for step in load_recording(LOOP).steps for status in step.changes.values()]
    titles = [each.text for each in picture.iterfind("{*}rect/{*}title")]
    assert (len(titles), titles.count("evicted for owner")) == (len(changes), 1)
    texts = list(picture.iterfind("{*}text"))
    assert "for ever" in [each.text for each in texts]
    assert max(int(each.get("y")) for each in texts) < int(picture.get("height"))


def test_an_itf_loop_returns_to_the_state_that_follows_the_last(run):
    trace = json.loads(run("export", LOOP, "--format", "itf").stdout)
    states = trace["states"]
    assert all(set(state) == {"#meta", *trace["vars"]} for state in states)
    assert (len(states), trace["loop"], states[4]["event"]) == (7, 4, "cycle")
    assert states[-1]["status"] == states[trace["loop"] - 1]["status"]
    assert "loop" not in json.loads(run("export", INVERSION, "--format", "itf").stdout)


@pytest.mark.parametrize("path", [LOOP, INVERSION, COSCHEDULING], ids=lambda path: path.stem)
def test_an_itf_trace_reads_back_as_the_same_counterexample(run, path):
    run("export", path, "--format", "itf", "--out", "trace.itf.json")
    assert load_counterexample("trace.itf.json") == load_counterexample(path)


def test_exported_tests_pass_and_can_fail(run, tmp_path):
    for name, *given in [("loop", LOOP), ("derived", DERIVED, *UNSTICKY), ("own", OWN, *CALM)]:
        run("export", *given, "--format", "pytest", "--out", f"test_{name}.py")
    loop = (tmp_path / "test_loop.py").read_text()
    assert "schedcheck._" not in loop
    (tmp_path / "test_fixed.py").write_text(
        loop.replace("POLICY = 'v0.14.0'", "POLICY = 'v0.14.1'")
    )
    command = [sys.executable, "-m", "pytest", "-q", "-o", f"pythonpath={ROOT}"]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    assert "2 failed, 6 passed" in output
    assert output.count("FAILED test_fixed.py") == 2


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ((DERIVED,), "pass it with --policy"),
        ((LOOP, *UNSTICKY), "made under v0.14.0, not unsticky"),
        ((LOOP, *CALM), "it breaks preemption-loop, not tests.reports.own:calm"),
        ((LOOP, "--against", "v0.14.1"), "--against needs --format html"),
        ((LOOP, "--out", "no/such/folder"), "cannot write no/such/folder"),
        ((RECORDINGS / "reports.jsonl.gz", "--name", "six-workloads"), "schedcheck minimize"),
    ],
)
def test_bad_input_is_named(run, given, message):
    result = run("export", *given, "--format", "svg")
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"property": "quota-limits"}, "its steps do not break quota-limits"),
        ({"release": "v0.14.1"}, "its steps do not break preemption-loop"),
        ({"steps": [{"event": "cycle", "changes": {}}], "loopStart": 0}, "is not a run of"),
        ({"vars": [], "states": []}, "only if schedcheck exported it"),
    ],
)
def test_a_file_that_does_not_show_what_it_says_is_refused(run, tmp_path, changes, message):
    (tmp_path / "x.json").write_text(json.dumps(json.loads(LOOP.read_text()) | changes))
    (tmp_path / "kept").write_text("as it was")
    result = run("export", "x.json", "--format", "markdown", "--out", "kept")
    assert (result.exit_code, (tmp_path / "kept").read_text()) == (2, "as it was")
    assert "x.json" in result.stderr
    assert message in result.stderr
