"""Ctrl-C ends every search with what it has found, and leaves no process behind."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from schedcheck import check, load
from schedcheck._base import interrupt
from schedcheck._base.interrupt import deferring_ctrl_c, interrupted
from schedcheck._cli import minimize
from tests.data import SCENARIOS

SIX, STORED = SCENARIOS / "six-workloads.yaml", SCENARIOS.parent / "stored" / "v1"
COMMANDS = {
    "check": ("check", SIX),
    "check-configuration": ("check", "queue.yaml", "--workers", 2),
    "hunt": ("hunt", "--workers", 2),
    "hunt-walk": ("hunt", "--workers", 1, "--method", "walk"),
    "compare": ("compare", SIX, "--baseline", "own:pressing", "--release", "v0.19.2"),
    "compare-stored": ("compare", "--workers", 2),
    "prove": ("prove", SCENARIOS / "put-back-loop.yaml"),
    "prove-shapes": ("prove", "--shapes", 2, "--workers", 2),
}


@pytest.fixture(autouse=True)
def _as_in_a_terminal():
    """A test run in the background ignores Ctrl-C, and its children would too."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("name", COMMANDS)
def test_what_was_found_is_printed_and_saved_and_the_rest_is_undecided(name, own):
    options = "--policy", "own:pressing", "--property", "own:empty", "--property", "quota-limits"
    command = sys.executable, "-m", "schedcheck", *COMMANDS[name], *options, "--budget", 900
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*map(str, command), "--json"], start_new_session=True, **pipes) as child:
        try:
            output, errors = child.communicate(timeout=300)
        finally:
            child.kill()
    assert (child.returncode, errors.splitlines()[-1:]) == (130, ["Interrupted."]), errors
    assert "Traceback" not in errors
    with pytest.raises(ProcessLookupError):
        os.killpg(child.pid, 0)
    results = json.loads(output)["results"]
    saved = [path for each in results for path in each["counterexamples"]]
    assert saved
    assert all(Path(path).exists() for path in saved)
    for each in (each for each in results if each["property"] == "quota-limits"):
        assert each["verdict"] == "undecided"
        assert "the search was interrupted" in each["reason"]
        assert "budget" not in each["reason"]


def test_minimize_saves_the_finding_as_far_as_it_is_shrunk(run, monkeypatch):
    shrink_run = minimize.shrink_run

    def pressing(*arguments, **options):
        signal.raise_signal(signal.SIGINT)
        return shrink_run(*arguments, **options)

    monkeypatch.setattr(minimize, "shrink_run", pressing)
    done = run("minimize", STORED / "loop.json")
    assert (done.exit_code, "(not fully shrunk)" in done.stdout) == (130, True)
    assert list(Path("counterexamples").glob("preemption-loop-*.json"))
    assert run("minimize", STORED / "loop.json", "--budget", 0).exit_code == 2
    assert check(load(SCENARIOS / "put-back-loop.yaml"), "v0.19.2", "quota-limits").gap is None


def test_a_second_ctrl_c_raises_unless_it_is_the_echo_of_the_first(monkeypatch):
    with deferring_ctrl_c():
        assert not interrupted()
        monkeypatch.setattr(interrupt, "SECONDS_BETWEEN_PRESSES", 3600)
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)
        assert interrupted()
        monkeypatch.setattr(interrupt, "SECONDS_BETWEEN_PRESSES", 0)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
    assert not interrupted()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
