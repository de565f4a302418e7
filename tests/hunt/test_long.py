"""Hunts that are stopped, resumed, short of memory or spread over a cluster."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from functools import cache

import psutil
import pytest

from schedcheck import hunt, load_counterexample

UNITS = 6
HUNT = ("hunt", "--property", "preemption-loop", "--out", "found", "--json")


@cache
def undisturbed(units):
    result = hunt("v0.19.2", "preemption-loop", examples=units * 50, workers=1)
    assert len(result.counterexamples) > 1
    return result.to_json()


def result_of(invoked):
    [result] = json.loads(invoked.stdout)["results"]
    del result["counterexamples"]
    return result


def until(condition):
    """The limit only keeps a broken test from hanging."""
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never happened")


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill-9"])
def test_a_stopped_hunt_keeps_its_findings_leaves_no_worker_and_resumes(stop, run, tmp_path):
    command = [sys.executable, "-m", "schedcheck", *HUNT, "--workers", "2", "--units", "100000"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            until(lambda: list(tmp_path.glob("found/*.json")))
            workers = psutil.Process(process.pid).children(recursive=True)
            # A terminal interrupts the whole group; kill -9 hits one process.
            (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
            output, errors = map(bytes.decode, process.communicate(timeout=120))
        finally:
            process.kill()
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert "Traceback" not in errors
    assert len(workers) >= 2
    until(lambda: not any(map(alive, workers)))
    kept = [load_counterexample(path) for path in tmp_path.glob("found/*.json")]
    assert kept
    assert all(found.occurs_under("v0.19.2") for found in kept)
    [saved] = json.loads((tmp_path / "found" / "hunt.progress").read_text())["properties"]
    units = max(UNITS, saved["units"] + 1)
    if stop == signal.SIGINT:
        # Units that were cut short are reported too. Four can be under way.
        units = max(units, json.loads(output)["results"][0]["scenarios"] // 50 + 5)
    assert result_of(run(*HUNT, "--units", units, "--workers", 1, "--resume")) == undisturbed(units)


def test_resuming_skips_what_is_done_and_refuses_another_hunt(run, tmp_path, monkeypatch):
    assert "no hunt to resume" in run(*HUNT, "--resume").stderr
    first = result_of(run(*HUNT, "--units", 1))
    with monkeypatch.context() as patch:
        patch.delattr("schedcheck.kueue._scenarios.draw.draw")
        assert result_of(run(*HUNT, "--units", 1, "--resume")) == first
    other = run(*HUNT, "--resume", "--seed", 5)
    assert (other.exit_code, "has --seed 0, not 5" in other.stderr) == (2, True)
    path = tmp_path / "found" / "hunt.progress"
    saved = json.loads(path.read_text())
    for text, message in (
        (json.dumps(saved | {"formatVersion": 2}), "formatVersion: 2 is unknown"),
        (json.dumps(saved | {"properties": [{"units": "1"}]}), "units: expected a whole number"),
        ("{", "not a saved hunt"),
    ):
        path.write_text(text)
        refused = run(*HUNT, "--resume")
        assert (refused.exit_code, message in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    ("limit", "reason"),
    [(("--memory", 1), "memory cap of 1 MiB"), (("--budget", 1e-9), "time budget ran out")],
)
def test_a_spent_budget_is_undecided_and_its_unit_is_not_counted_as_done(run, limit, reason):
    invoked = run(*HUNT, "--workers", 1, *limit)
    result = result_of(invoked)
    assert (invoked.exit_code, result["verdict"], result["units"]) == (3, "undecided", 0)
    assert reason in result["reason"]


def test_a_cluster_that_loses_a_worker_finds_the_same(run):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", processes=True
    ) as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        workers = [subprocess.Popen([*command, "--name", f"w{n}"]) for n in range(2)]

        def kill_one_at_work():
            known = list(cluster.scheduler.workers.values())
            until(lambda: any(each.name == "w0" and each.processing for each in known))
            workers[0].kill()

        try:
            until(lambda: len(cluster.scheduler.workers) == 2)
            killer = threading.Thread(target=kill_one_at_work)
            killer.start()
            invoked = run(*HUNT, "--units", UNITS, "--cluster", cluster.scheduler_address)
            killer.join()
            assert [worker.poll() for worker in workers] == [-signal.SIGKILL, None]
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert result_of(invoked) == undisturbed(UNITS)


def test_a_malformed_cluster_address_is_bad_input(run):
    pytest.importorskip("distributed")
    invoked = run(*HUNT, "--cluster", "pigeon://127.0.0.1:1")
    assert (invoked.exit_code, "--cluster pigeon://" in invoked.stderr) == (2, True)
