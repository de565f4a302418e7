"""The model against runs of the real kube-scheduler with the real plugin."""

import json
import re
from collections import Counter

import pytest

from schedcheck._findings.real_runs import evidence_for, shipped_in
from schedcheck._findings.recording import load_recording, load_recordings
from schedcheck._findings.replay import Replay
from schedcheck.coscheduling import RELEASES
from schedcheck.coscheduling._plugin import SCHEDULER
from tests.data import COSCHEDULING_RECORDINGS, RECORDINGS, ROOT

INDEX = json.loads((RECORDINGS / "index.json").read_text())["coscheduling"]
PROMISED = ["v0.30.12", "v0.34.7"]


def runs_of(release):
    return list(load_recordings(RECORDINGS / f"coscheduling-{release}.jsonl.gz"))


@pytest.mark.parametrize(
    "path", [*COSCHEDULING_RECORDINGS, SCHEDULER.real_runs], ids=lambda path: path.name
)
def test_the_model_matches_every_recording(run, path):
    count = len(list(load_recordings(path)))
    assert run("conform", path).output == f"{count} of {count} recordings match\n"


@pytest.mark.parametrize("release", PROMISED)
def test_the_runs_have_gangs_timers_and_wake_ups(release):
    runs = runs_of(release)
    seen = Counter(
        (step.event.split()[0], status.split()[0])
        for each in runs
        for step in each.steps
        for status in step.changes.values()
    )
    assert len(runs) >= 300
    for event in ("backoff-ends", "flush", "pod-deleted", "group-changed"):
        assert seen[event, "active"] >= 10, event
    assert min(seen["try", "waiting"], seen["try", "bound"], seen["timeout", "unschedulable"]) >= 10


@pytest.mark.parametrize(
    ("release", "piece", "other"),
    [
        ("v0.30.12", "activates", "v0.22.6"),
        ("v0.30.12", "wakes", "v0.22.6"),
        ("v0.30.12", "announces_release", "v0.22.6"),
        ("v0.30.12", "denies", "v0.22.6"),
        ("v0.30.12", "retries", "v0.33.5"),
        ("v0.30.12", "remembers_events", "v0.33.5"),
        ("v0.30.12", "pops_backoff", "v0.33.5"),
        ("v0.34.7", "less", "v0.33.5"),
        ("v0.34.7", "rejects", "v0.33.5"),
    ],
)
def test_the_runs_tell_each_piece_from_that_of_a_neighbouring_release(release, piece, other):
    wrong = RELEASES[release].derive("wrong", **{piece: getattr(RELEASES[other], piece)})
    assert any(
        Replay(SCHEDULER.replaying(each.scenario(), wrong), each.steps).divergence
        for each in runs_of(release)
    )


def test_v0_19_8_differs_only_where_a_write_of_the_status_ends_a_backoff():
    """That is the gap which its verdicts name."""
    divergences = [
        Replay(SCHEDULER.replaying(each.scenario(), RELEASES[each.release]), each.steps).divergence
        for each in load_recordings(ROOT / "tests/coscheduling/runs-v0.19.8.jsonl.gz")
    ]
    assert (divergences.count(None), len(divergences)) == (24, 40)
    for found in filter(None, divergences):
        recorded = found.step.changes
        differences = [
            {
                (changes.get(pod), recorded.get(pod, "active"))
                for pod, _ in changes.items() ^ recorded.items()
            }
            for changes in found.instead
        ]
        assert {("backoff", "active")} in differences, found


def test_the_index_says_where_every_file_came_from():
    files = {
        path.name: {each.release for each in load_recordings(path)}
        for path in COSCHEDULING_RECORDINGS
    }
    assert files == {name: set(entry["releases"]) for name, entry in INDEX["files"].items()}
    assert {entry["method"] for entry in INDEX["files"].values()} == INDEX["methods"].keys()
    shipped = {each.release for each in shipped_in(SCHEDULER.real_runs)}
    assert INDEX["builds"].keys() == shipped.union(*files.values())
    assert all(re.fullmatch("[0-9a-f]{40}", each["commit"]) for each in INDEX["builds"].values())


def test_each_real_run_of_a_finding_is_the_evidence_of_its_page():
    for each in shipped_in(SCHEDULER.real_runs):
        stored = load_recording(ROOT / f"counterexamples/{each.name}.json")
        assert evidence_for(stored)[:2] == ("stepped scheduler", each.name)


@pytest.mark.parametrize("page", ["starvation-2f44c5", "starvation-b98fa7"])
def test_the_pages_on_a_group_that_only_partly_fits_are_withdrawn_but_still_open(run, page):
    notice = (ROOT / f"counterexamples/{page}.md").read_text().splitlines()[0]
    assert notice.startswith("> **Withdrawn.** The real scheduler binds")
    stored = ROOT / f"counterexamples/{page}.json"
    for result in (run("replay", stored), run("export", stored, "--format", "markdown")):
        assert result.exit_code == 0
        assert "This loop does not last for ever" in result.output
