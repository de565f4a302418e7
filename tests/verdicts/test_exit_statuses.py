"""Exit status 1 means violated and nothing else, and a command leaves its input alone."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.data import SCENARIOS

STICKY = SCENARIOS / "sticky-head-inversion.yaml"
HOLDS = ("check", STICKY, "--property", "quota-limits")
VIOLATED = ("--release", "v0.14.1", "--property", "priority-inversion")


def status(folder, *args, **streams):
    command = [sys.executable, "-m", "schedcheck", *map(str, args)]
    done = subprocess.run(command, cwd=folder, **{"stderr": subprocess.PIPE} | streams)
    assert b"Traceback" not in (done.stderr or b"")
    return done.returncode


@pytest.mark.parametrize("args", [HOLDS, ("--help",)])
def test_a_closed_pipe(tmp_path, args):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        assert status(tmp_path, *args, stdout=pipe) == 141


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk(tmp_path):
    with open("/dev/full", "wb") as full:
        assert status(tmp_path, *HOLDS, stdout=full) == 2
        assert status(tmp_path, "check", "missing.yaml", stderr=full) == 2
        assert status(tmp_path, "check", "--nonsense", stderr=full) == 2


def test_an_internal_error(run, monkeypatch):
    monkeypatch.setattr("schedcheck._cli.check.check_all", lambda *args, **options: 1 / 0)
    done = run(*HOLDS)
    assert (done.exit_code, "ZeroDivisionError" in done.stderr) == (70, True)


@pytest.mark.parametrize(("budget", "expected"), [("inf", 0), ("1e300", 0), ("nan", 2)])
def test_an_endless_budget(run, monkeypatch, budget, expected):
    monkeypatch.setattr("schedcheck._analyses.survey.MOST_SAMPLES", 4)
    monkeypatch.setattr("schedcheck._analyses.search.Search.is_whole", lambda *args: False)
    assert run(*HOLDS, "--budget", budget).exit_code == expected
    hunt = "hunt", "--units", 1, "--states", 5, "--property", "reservation-order"
    assert run(*hunt, "--budget", budget).exit_code == (expected or 3)


@pytest.mark.parametrize("command", ["check", "hunt", "compare", "prove", "minimize"])
def test_an_unwritable_folder_is_noticed_before_any_input_is_read(run, command):
    Path("file").touch()
    done = run(command, *["missing"] * (command != "hunt"), "--out", "file/below")
    assert (done.exit_code, "cannot write file/below" in done.stderr) == (2, True)


def test_trying_the_folder_leaves_nothing_behind(run, tmp_path):
    assert run(*HOLDS, "--out", "new/folder").exit_code == 0
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("out", ["counterexamples", "."])
def test_a_folder_is_read_without_the_findings_in_it(run, out):
    shutil.copy(STICKY, "queues-abc123.yaml")
    first, second = (run("check", ".", *VIOLATED, "--out", out) for _ in range(2))
    assert (second.exit_code, second.output) == (1, first.output)


@pytest.fixture
def stored(run):
    run("check", STICKY, *VIOLATED)
    (path,) = Path("counterexamples").glob("*.json")
    return path


def test_no_command_overwrites_its_input(run, stored):
    manifests = stored.with_suffix(".yaml")
    manifests.write_text(f"# My note.\n{manifests.read_text()}")
    edited = manifests.read_bytes()
    done = run("check", manifests, *VIOLATED)
    assert (done.exit_code, manifests.read_bytes()) == (1, edited)
    assert "is an input, so it was left as it is" in done.stderr

    stored.write_text(json.dumps(json.loads(stored.read_text()) | {"note": "mine"}))
    edited = stored.read_bytes()
    Path("link").symlink_to(stored)
    assert run("minimize", stored).exit_code == 1
    assert run("export", stored, "--format", "itf", "--out", "link").exit_code == 2
    stored.with_suffix(".md").unlink()
    assert run("compare", "--examples", 0, *VIOLATED).exit_code == 1
    assert stored.read_bytes() == edited


@pytest.mark.parametrize(
    ("change", "expected"),
    [({"steps": []}, 2), ({"property": "quota-limits"}, 2), ({"subjects": ["nobody"]}, 0)],
)
def test_replay_does_not_trust_what_a_file_claims(run, stored, change, expected):
    stored.write_text(json.dumps(json.loads(stored.read_text()) | change))
    done = run("replay", stored)
    assert (done.exit_code, "nobody" in done.stdout) == (expected, False)
