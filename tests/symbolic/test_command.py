"""`schedcheck prove`."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from schedcheck._cli.main import main

LOOP = str(Path(__file__).parents[1] / "scenarios" / "blocked-head-reclaim-loop.yaml")


@pytest.fixture
def run(tmp_path):
    return lambda *args: CliRunner().invoke(main, ["prove", *args, "--out", str(tmp_path)])


def test_a_violation_comes_with_its_condition_and_a_file_that_replays(run):
    done = run(LOOP, "--release", "v0.14.0", "--property", "preemption-loop", "--json")
    (result,) = json.loads(done.stdout)["results"]
    assert done.exit_code == 1
    assert any(" + " in each and " > " in each for each in result["conditions"][0]["condition"])
    assert CliRunner().invoke(main, ["conform", *result["counterexamples"]]).exit_code == 0


def test_holds_states_its_shape_and_range(run):
    done = run(LOOP, "--release", "v0.14.1", "--property", "preemption-loop", "--range", "1..8")
    assert done.exit_code == 0
    assert "reclaimWithinCohort" in done.stdout
    assert "whole numbers in 1..8" in done.stdout


def test_a_spent_budget_is_undecided(run):
    assert run(LOOP, "--budget", "0.000001", "--property", "quota-limits").exit_code == 3
    done = run("--shapes", "2", "--budget", "0.000001", "--workers", "1")
    assert done.exit_code == 3
    assert "170 of 170 shapes were not covered" in done.stdout


def test_shapes_run_in_two_processes(run):
    options = "--release", "v0.10.3", "--range", "0..2", "--property", "quota-limits"
    done = run("--shapes", "1", "--workers", "2", "--budget", "600", *options)
    assert done.exit_code == 0
    assert "holds 10" in done.stdout


@pytest.mark.parametrize(
    "args",
    [
        [],
        [LOOP, "--shapes", "2"],
        [LOOP, "--limits"],
        ["--shapes", "1", "--deletion"],
        [LOOP, "--range", "eight"],
        [LOOP, "--pin", "nominal(nowhere)=1"],
    ],
)
def test_bad_input_exits_with_2(run, args):
    assert run(*args).exit_code == 2
