import json
import subprocess
import sys

import pytest

from tests.data import RECORDINGS, SCENARIOS

LOOP = SCENARIOS / "blocked-head-reclaim-loop.yaml"
FINDS_LOOP = ("check", LOOP, "--release", "v0.14.0", "--property", "preemption-loop")


@pytest.fixture
def stored(run, tmp_path):
    return (
        tmp_path / json.loads(run(*FINDS_LOOP, "--json").stdout)["results"][0]["counterexamples"][0]
    )


def test_a_violation_is_told_saved_and_exits_1(run, tmp_path):
    result = run(*FINDS_LOOP, "--out", "found")
    assert result.exit_code == 1
    assert "owner preempts borrower again and again" in result.stdout
    assert "needs 2 cpu, but cq1 can never have more than 1" in result.stdout
    assert {path.suffix for path in tmp_path.glob("found/preemption-loop-*")} == {
        ".json",
        ".md",
        ".yaml",
    }


def test_holding_exits_0_with_scope_and_assumptions_and_writes_nothing(run, tmp_path):
    result = run("check", "-", "--property", "preemption-loop", stdin=LOOP.read_bytes())
    assert result.exit_code == 0
    assert "preemption-loop on v0.19.2: holds" in result.stdout
    assert "every order of events for 3 workloads" in result.stdout
    assert "cycles are atomic" in result.stdout
    assert not list(tmp_path.iterdir())


def test_a_spent_budget_exits_3(run):
    result = run("check", SCENARIOS / "six-workloads.yaml", "--budget", "0.000001", "--json")
    assert result.exit_code == 3
    assert {each["verdict"] for each in json.loads(result.stdout)["results"]} == {"undecided"}


def test_admission_order_is_checked_only_when_named(run):
    scenario = SCENARIOS / "strict-fifo-second-pass.yaml"
    results = json.loads(run("check", scenario, "--json").stdout)["results"]
    assert len(results) == 12
    assert any("topology placement" in each for each in results[0]["assumptions"])
    assert run("check", scenario, "--property", "admission-order").exit_code == 1


def test_the_same_finding_has_the_same_bytes_in_another_process(stored, tmp_path):
    command = [sys.executable, "-m", "schedcheck", *map(str, FINDS_LOOP), "--out", "again"]
    assert subprocess.run(command, capture_output=True, env={"PYTHONHASHSEED": "7"}).returncode == 1
    for path in stored.parent.iterdir():
        assert (tmp_path / "again" / path.name).read_bytes() == path.read_bytes()


def test_a_counterexample_is_a_recording_and_its_manifests_give_it_again(run, stored):
    assert run("conform", stored).stdout == "1 of 1 recordings match\n"
    again = run("check", stored.with_suffix(".yaml"), *FINDS_LOOP[2:], "--json")
    assert json.loads(again.stdout)["results"][0]["findings"][0]["id"] == stored.stem


def test_replay_tells_the_run_and_where_another_release_diverges(run, stored):
    same, other = run("replay", stored), run("replay", stored, "--release", "v0.14.1")
    assert (same.exit_code, other.exit_code) == (0, 1)
    assert "for ever" in same.stdout
    assert "Diverges at step 4 (cycle) in round 2 of the loop" in other.stdout
    assert "the sticky head of cq1" in other.stdout


def test_replay_picks_a_recording_by_name(run):
    reports = RECORDINGS / "reports.jsonl.gz"
    assert "choose one with --name" in run("replay", reports).stderr
    told = json.loads(run("replay", reports, "--name", "put-back-loop", "--json").stdout)
    assert (told["matches"], told["loopStart"], len(told["steps"])) == (True, 4, 7)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_counterexample_opens_as_editors_save_it(run, stored, encoding):
    stored.write_bytes(stored.read_text().replace("\n", "\r\n").encode(encoding))
    assert run("replay", stored).exit_code == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"formatVersion": 99}, "formatVersion: 99 is unknown"),
        ({"steps": [{"event": 3, "changes": {}}]}, "steps[0]: event: expected text"),
        ({"steps": [{"event": "cycle", "changes": {"a": 1}}]}, "changes: a: expected text"),
        ({"steps": None}, "steps: expected a list, found nothing"),
        ({"loopStart": 40}, "loopStart: there is no step 40"),
        ({"release": "v9"}, "v9 is not modelled"),
        ({"system": "slurm"}, "'slurm' is not modelled"),
        ({"policy": "os:abort"}, "pass it with --policy"),
        ({"objects": []}, "no ClusterQueue"),
        ({"options": {"colour": 1}}, "no option 'colour'"),
    ],
)
def test_a_damaged_file_exits_2_and_names_the_field(run, stored, change, message):
    stored.write_text(json.dumps(json.loads(stored.read_text()) | change))
    for command in ("replay", "conform"):
        result = run(command, stored)
        assert result.exit_code == 2
        assert message in result.stderr
        assert stored.name in result.stderr


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("check", "missing.yaml"), "missing.yaml: No such file"),
        (("check", LOOP, "--release", "v0.11.0"), "the modelled releases are v0.10.1"),
        (("check", LOOP, "--property", "fairness"), "fairness is not a property of Kueue"),
        (("check", LOOP, "--recurring", "nobody"), "there is no workload"),
        (("check", LOOP, "--set", "deletion"), "expected KEY=VALUE"),
        (("check", LOOP, "--policy", "nowhere:x"), "No module named 'nowhere'"),
        (("conform", LOOP), "not a recording in JSON"),
        (("conform", "\x1b[2Jgone.json"), "\\x1b[2Jgone.json"),
    ],
)
def test_bad_input_exits_2_with_the_cause(run, args, message):
    result = run(*args)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_checking_does_not_import_the_solver(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "schedcheck", *map(str, FINDS_LOOP)]
    imported = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path).stderr.split()
    assert "networkx" in imported
    assert not {"z3", "hypothesis", "distributed"} & set(imported)
