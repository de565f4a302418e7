"""Every command that has workers survives their death, and never passes over what they lost."""

import json
import multiprocessing
import os
import signal
from concurrent.futures import wait
from importlib import import_module
from itertools import islice
from pathlib import Path

import pytest

from schedcheck import hunt, load
from schedcheck._analyses.hunt.units import METHODS, search_unit, shrunk
from schedcheck._analyses.search import Search
from schedcheck._base.forked import ProcessPool
from schedcheck.plugin import scheduler_named
from tests.data import SCENARIOS

RELEASES = "--baseline", "v0.19.2", "--release", "v0.14.1"
# Each with the words in which it names a lost unit.
COMMANDS = {
    "check": (("check", "queue.yaml"), "on sets 1 to "),
    "hunt": (("hunt", "--units", 2, "--states", 10), "on unit 1 of fragile"),
    "compare": (("compare", "queue.yaml", *RELEASES), "on sets 1 to "),
    "compare-stored": (("compare", "--from", "kept", "--examples", 8, *RELEASES), "on stored "),
    "prove": (("prove", "--shapes", 1, "--range", "1..2"), "on shape 1 ("),
}
LOST = "a worker process was lost twice (killed by SIGKILL)"
every_command = pytest.mark.parametrize("name", COMMANDS)


@pytest.fixture(autouse=True)
def _small(own, monkeypatch):
    kueue = scheduler_named("kueue")
    survey = type(Search(kueue.releases["v0.19.2"]).survey(load("queue.yaml")))
    tiers, shapes = survey.tiers, kueue.shapes
    monkeypatch.setattr(survey, "tiers", lambda self: islice(tiers(self), 1))
    monkeypatch.setattr(type(kueue), "shapes", lambda _, *a, **k: shapes(*a, **k)[:3])
    monkeypatch.setattr("schedcheck._analyses.survey.MOST_SAMPLES", 2)
    monkeypatch.setattr("schedcheck._analyses.survey.STATES_PER_SAMPLE", 50)
    monkeypatch.setattr("schedcheck._analyses.compare.comparer.STATES_PER_DRAW", 50)
    Path("kept").mkdir()
    Path("kept/loop.json").write_bytes((SCENARIOS.parent / "stored/v1/loop.json").read_bytes())
    yield
    assert multiprocessing.active_children() == []


@pytest.fixture
def outcome(run):
    def invoke(name):
        options = "--property", "own:fragile", "--workers", 2, "--budget", 600, "--json"
        done = run(*COMMANDS[name][0], *options)
        return done.exit_code, json.loads(done.stdout)["results"]

    return invoke


@every_command
def test_a_busy_workers_unit_is_run_again(name, outcome, monkeypatch):
    undisturbed = outcome(name)
    monkeypatch.setenv("CRASH", "once")
    assert outcome(name) == undisturbed
    assert Path("happened").exists()


@every_command
@pytest.mark.parametrize("which", [0, 1])
def test_an_idle_workers_death_changes_nothing(name, which, outcome, monkeypatch):
    undisturbed, start, killed = outcome(name), ProcessPool.start, []

    def start_and_kill(pool, number, unit):
        start(pool, number, unit)
        if not killed:
            wait(pool._running.values())
            killed.append(sorted(multiprocessing.active_children(), key=lambda p: p.pid)[which])
            killed[0].kill()

    monkeypatch.setattr(ProcessPool, "start", start_and_kill)
    assert outcome(name) == undisturbed
    assert killed


@every_command
def test_a_unit_that_is_lost_again_is_named(name, outcome, monkeypatch):
    monkeypatch.setenv("CRASH", "always")
    status, results = outcome(name)
    assert (status, {each["verdict"] for each in results}) == (3, {"undecided"})
    for each in results:
        assert f"{LOST} {COMMANDS[name][1]}" in each["reason"]
        assert "budget" not in each["reason"]


def test_a_lost_sample_is_undecided_although_a_family_is_whole(outcome, monkeypatch):
    _, [undisturbed] = outcome("check")
    monkeypatch.setenv("CRASH", "large")
    status, [result] = outcome("check")
    assert (undisturbed["verdict"], status, result["verdict"]) == ("holds", 3, "undecided")
    assert result["scope"] == undisturbed["scope"]
    assert result["reason"] == f"{LOST} on sampled sets 1 to 2"


def test_check_keeps_a_finding_whose_shrinking_is_lost(run, monkeypatch):
    monkeypatch.setenv("CRASH", "always")
    properties = "--property", "own:fragile_empty", "--property", "own:empty"
    done = run("check", SCENARIOS / "put-back-loop.yaml", *properties, "--workers", 2, "--json")
    lost, other = json.loads(done.stdout)["results"]
    assert [each["findings"][0]["minimal"] for each in (lost, other)] == [False, True]
    assert lost["notes"] == [f"{lost['findings'][0]['id']} was not shrunk: {LOST}."]


def test_a_hunt_keeps_a_finding_whose_shrinking_is_lost(run, monkeypatch):
    def crashing(*arguments):
        monkeypatch.setenv("CRASH", "always")
        return shrunk(*arguments)

    monkeypatch.setattr(import_module("schedcheck._analyses.hunt.run"), "shrunk", crashing)
    done = run(*COMMANDS["hunt"][0], "--property", "own:fragile_empty", "--workers", 2, "--json")
    [result] = json.loads(done.stdout)["results"]
    assert (done.exit_code, result["units"], result["findings"][0]["minimal"]) == (1, 0, False)
    assert f"{LOST} on shrinking a finding of fragile-empty" in result["reason"]


def test_a_claim_fails_on_a_hunt_that_lost_a_unit(claim, monkeypatch):
    def crashing(settings, unit, count, budget):
        if unit:
            os.kill(os.getpid(), signal.SIGKILL)
        return search_unit(settings, unit, 1, budget)

    monkeypatch.setitem(METHODS, "search", crashing)
    result = hunt("v0.19.2", "own:fragile", examples=100, states=10, workers=2)
    assert result.details["relevant"]
    with pytest.raises(pytest.fail.Exception, match="a worker process was lost"):
        claim.holds(result)
