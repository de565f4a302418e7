import json
import re
import shlex
import signal
import subprocess
import sys

import pytest
from attrs import evolve

from schedcheck import InputError, load_counterexample
from schedcheck._analyses.pages import completed
from schedcheck._findings.counterexample import from_recording
from schedcheck._findings.real_runs import evidence_for
from schedcheck._findings.recording import Recording, load_recording
from schedcheck._reports.store import save
from tests.data import RECORDINGS
from tests.reports import own
from tests.reports.examples import COSCHEDULING, DERIVED, INVERSION, LOOP, OWN, RETRIES

SAVE = """
import sys, pathlib, schedcheck, schedcheck._reports.store
found = schedcheck.load_counterexample(sys.argv[1])
for _ in range(int(sys.argv[3])):
    schedcheck._reports.store.save(found, pathlib.Path(sys.argv[2]))
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def page_of(found, folder):
    return save(completed(found), folder).with_suffix(".md").read_text()


def test_a_page_tells_the_whole_finding(tmp_path):
    found = load_counterexample(LOOP)
    page = page_of(found, tmp_path)
    before, loop = page.split("**The loop starts here.**")
    assert re.findall(r"(?m)^(\d)\. ", before) == ["1", "2", "3"]
    assert re.findall(r"(?m)^(\d)\. ", loop) == ["4", "5", "6"]
    assert "    loop for ever\n    p0->>p1: 4. admitted (cycle)" in loop
    assert "p3-xp1: 5. evicted for owner (cycle)" in loop
    for part in (found.claim, "Kueue v0.14.0", "| oversized | cq1 | 2 cpu | 1 |", "Fully shrunk"):
        assert part in before
    for part in ("## What removes it\n\n- Set ", "- cycles are atomic", "schedcheck finds that"):
        assert part in loop
    assert str(tmp_path) not in page
    assert "Not fully shrunk" in page_of(evolve(found, minimal=False), tmp_path)
    assert "(not fully shrunk)" in (tmp_path / "README.md").read_text()


@pytest.mark.parametrize("path", [LOOP, RETRIES, DERIVED, OWN, COSCHEDULING], ids=lambda p: p.stem)
def test_the_commands_on_a_page_reproduce_it(path, run, tmp_path):
    found = from_recording(
        load_recording(path),
        own.unsticky if path == DERIVED else None,
        own.calm if path == OWN else None,
    )
    replay, check = re.findall("(?m)^schedcheck ((?:replay|check) .*)", page_of(found, tmp_path))
    assert run(*shlex.split(replay)).exit_code == 0
    (result,) = json.loads(run(*shlex.split(check), "--json").stdout)["results"]
    assert (found.kind, found.code) in [(f["kind"], f["code"]) for f in result["findings"]]


def test_recorded_needs_the_same_release_steps_and_scenario(tmp_path):
    real = load_recording(RECORDINGS / "reports.jsonl.gz", "blocked-head-reclaim-loop")

    def recorded(**changes):
        return evidence_for(Recording.from_json({**real.data, **changes}, "test")).recording

    richer = re.sub(r'"nominalQuota": "?\d+"?', '"nominalQuota": 9', json.dumps(real.data))
    assert recorded()
    assert not recorded(release="v0.14.1")
    assert not recorded(steps=real.data["steps"][:-1])
    assert not recorded(objects=json.loads(richer)["objects"])
    assert not recorded(policy="mine")
    found = from_recording(evolve(real, data={**real.data, "property": "preemption-loop"}))
    assert "The real scheduler, run step by step" in page_of(found, tmp_path)
    assert "Model only" in page_of(load_counterexample(DERIVED, own.unsticky), tmp_path)
    index = (tmp_path / "README.md").read_text()
    assert re.search(r"on v0.14.0.*: 3 workloads, 6 steps; stepped scheduler\n", index)
    assert re.search(r"\| unsticky \| Kueue v0.19.2 \|.*; model only \|", index)


def test_foreign_files_are_left_alone_and_out_of_the_index(tmp_path):
    foreign = {
        "a-123456.json": b"\xff{",
        "b-123456.json": b"[1]",
        "c-123456.json": LOOP.read_bytes(),
        "d-123456.json": b'{"release": "v1", "steps": [], "property": "p", "system": []}',
        "notes.json": b"{}",
    }
    for name, data in foreign.items():
        (tmp_path / name).write_bytes(data)
    save(load_counterexample(LOOP), tmp_path)
    assert "\n1 counterexample:" in (tmp_path / "README.md").read_text()
    (tmp_path / "README.md").write_text("Mine.")
    save(load_counterexample(INVERSION), tmp_path)
    assert contents(tmp_path).items() >= (foreign | {"README.md": b"Mine."}).items()


def test_processes_that_share_a_folder_leave_the_same_bytes_as_one(tmp_path):
    paths = LOOP, INVERSION, RETRIES
    savers = [
        subprocess.Popen([sys.executable, "-c", SAVE, path, tmp_path / "many", "3"])
        for path in paths
    ]
    for path in reversed(paths):
        save(load_counterexample(path), tmp_path / "one")
    assert [saver.wait() for saver in savers] == [0, 0, 0]
    assert contents(tmp_path / "many") == contents(tmp_path / "one")
    assert len(contents(tmp_path / "one")) == 10


def test_a_killed_writer_leaves_no_half_file_and_no_lock(tmp_path):
    die = "import os; os.fsync = lambda _: os.kill(os.getpid(), 9)"
    killed = subprocess.run([sys.executable, "-c", die + SAVE, LOOP, tmp_path, "1"])
    assert killed.returncode == -signal.SIGKILL
    assert list(contents(tmp_path)) == [".schedcheck.part"]
    path = save(load_counterexample(INVERSION), tmp_path)
    assert {each.stem for each in tmp_path.iterdir()} == {path.stem, "README"}


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"cannot write .*file/out: Not a directory"):
        save(load_counterexample(LOOP), tmp_path / "file" / "out")
