"""What a command loads. Most of a small search's time goes on that."""

import json
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from schedcheck._cli import output

TESTS = Path(__file__).parent
HOLDS = TESTS / "scenarios/borrow-threshold-loop.yaml"
VIOLATED = TESTS / "scenarios/sticky-head-inversion.yaml"
GANGS = TESTS / "coscheduling/scaled-group.yaml"

PROGRAM = """
import atexit, gc, json, sys
from schedcheck._cli import output
from schedcheck._cli.main import main
output.SECONDS_WITHOUT_BAR = 3600
atexit.register(lambda: print(json.dumps([gc.get_freeze_count(), *sys.modules])))
main()
"""
FOR_LARGE_WORK = {"numpy", "scipy", "z3", "hypothesis", "networkx", "psutil", "tqdm"}
FOR_WORKERS = {"loky", "multiprocessing", "concurrent.futures"}
FOR_PAGES = {"jinja2", "schedcheck._reports", "schedcheck._analyses.bisect"}
FOR_OTHER_COMMANDS = {
    *(f"schedcheck._analyses.{each}" for each in ("audit", "compare", "confirm", "hunt", "prove")),
    *(f"schedcheck.kueue.{each}" for each in ("_audit", "_outlook", "_scenarios.draw")),
}
UNUSED = FOR_LARGE_WORK | FOR_WORKERS | FOR_OTHER_COMMANDS


@pytest.fixture
def run(tmp_path):
    def run(*arguments, status=0):
        """The modules that were loaded, and how many objects are exempt from collection."""
        command = [sys.executable, "-c", PROGRAM, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        exempt, *modules = json.loads(done.stdout.splitlines()[-1])
        return set(modules), exempt

    return run


def test_help_loads_no_model(run):
    modules, _ = run("--help")
    assert not modules & {"attrs", "yaml", "schedcheck.plugin", *UNUSED}


def test_a_small_check_that_holds_loads_only_the_search(run):
    modules, exempt = run("check", HOLDS, "--property", "preemption-loop")
    assert "schedcheck.kueue" in modules
    assert not modules & {"schedcheck.coscheduling", *UNUSED, *FOR_PAGES}
    assert exempt


def test_what_a_search_has_built_is_not_walked_at_exit(tmp_path):
    program = PROGRAM.replace("gc.get_freeze_count(), *sys.modules", "len(gc.get_objects())")
    command = [sys.executable, "-c", program, "check", HOLDS, "--property", "preemption-loop"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout.splitlines()[-1])[0] < 100


def test_one_finding_needs_no_workers(run):
    options = "--release", "v0.14.1", "--property", "priority-inversion"
    modules, _ = run("check", VIOLATED, *options, status=1)
    assert modules >= FOR_PAGES
    assert not modules & UNUSED


def test_coscheduling_does_not_load_kueue(run):
    modules, _ = run("check", GANGS, "--system", "coscheduling", "--property", "queue-order")
    assert "schedcheck.coscheduling" in modules
    assert not modules & {"schedcheck.kueue", *FOR_PAGES}


def test_a_file_that_a_users_module_leaves_open_is_flushed(run, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from schedcheck.kueue import invariant\n"
        "log = open('log', 'w')\n"
        "log.write('loaded')\n"
        "calm = invariant('calm', lambda cluster: True)\n"
    )
    run("check", HOLDS, "--policy", "mine:calm")
    assert (tmp_path / "log").read_text() == "loaded"


def test_a_bar_comes_late_and_counts_the_time_from_the_start(monkeypatch, capsys):
    start = time.time() - 7200
    clock = SimpleNamespace(time=lambda: start)
    monkeypatch.setattr(output, "time", clock)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with output.counting("states", 10) as progress:
        progress(3)
        assert not capsys.readouterr().err
        clock.time = time.time
        progress(4)
        assert "4/10 [2:0" in capsys.readouterr().err
