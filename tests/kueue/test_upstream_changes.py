"""Each upstream change is held against runs of the real scheduler on both of its sides."""

import json
import re
from collections import defaultdict

import pytest
from attrs import evolve

from schedcheck import InputError
from schedcheck._findings.recording import load_recordings
from schedcheck._findings.replay import Replay
from schedcheck.kueue._releases import changes
from schedcheck.kueue._releases.releases import changes_in, policy_with
from schedcheck.kueue._releases.tags import TAGS
from tests.data import KUEUE_RECORDINGS, RECORDINGS

INDEX = json.loads((RECORDINGS / "index.json").read_text())
AIMED = defaultdict(list)
for each in load_recordings(RECORDINGS / "changes.jsonl.gz"):
    AIMED[each.name].append(each)

# No run can show that these sides differ from the other.
SILENT = {
    # Without the change the gate or field does not exist, or the model refuses the scenario.
    *(f"without-{n}" for n in (5587, 7316, 8167, 9991, 11005, 12055, 13789, 13797, 13863)),
    # With the change the model refuses the scenario.
    "with-13300",
    # The change removes a gate.
    "with-8134",
    # Without the change Kueue crashes.
    "without-10891",
    # The change settles a tie, in one of the ways that were possible before.
    "with-6764",
    "with-7933",
    "with-9101",
    "with-13338",
    # The change only lifts an assumption.
    "with-9894",
    "without-9894",
}
# These act only on a change of configuration, admission fair sharing or `waitForPodsReady`,
# which `changes.jsonl.gz` does not cover.
NOT_AIMED_AT = {12786, 13481, 13670, 13685, 13734, 13761, 14153}
SIDES = [
    pytest.param(change, name, id=name)
    for change in changes.ALL
    if not change.reads_manifests and not change.is_in("v0.12.0")
    if change.number not in NOT_AIMED_AT
    for name in (f"with-{change.number}", f"without-{change.number}")
    if name not in SILENT
]


def matches(recording, upstream):
    policy = policy_with(upstream, recording.release)
    try:
        model = recording.scheduler.replaying(recording.scenario(), policy)
    except InputError:
        return False
    return Replay(model, recording.steps).divergence is None


@pytest.mark.parametrize(("change", "side"), SIDES)
def test_a_recording_tells_each_side_of_a_change_from_the_other(change, side):
    assert AIMED[side]
    for recording in AIMED[side]:
        tag = recording.release
        assert change.is_in(tag) == side.startswith("with-")
        assert matches(recording, changes_in(tag))
        assert not matches(recording, [c for c in changes.ALL if c.is_in(tag) != (c is change)])


@pytest.mark.parametrize(
    "change", [changes.POD_LEVEL_LIMITS, changes.EXACT_TRANSFORMATIONS, changes.SEPARATE_OUTPUTS]
)
def test_recordings_tell_apart_the_ways_to_count_a_request(change):
    pairs = zip(AIMED[f"with-{change.number}"], AIMED[f"without-{change.number}"], strict=True)
    for after, before in pairs:
        assert after.data["objects"] == before.data["objects"]
        for recording, other in ((after, before), (before, after)):
            upstream = changes_in(recording.release)
            assert matches(recording, upstream)
            assert not matches(evolve(recording, release=other.release), upstream)
    assert change.is_in(after.release)
    assert not change.is_in(before.release)


def test_the_index_says_where_every_file_came_from():
    files = {
        path.name: {each.release for each in load_recordings(path)} for path in KUEUE_RECORDINGS
    }
    assert files == {name: set(entry["releases"]) for name, entry in INDEX["files"].items()}
    assert {entry["method"] for entry in INDEX["files"].values()} == INDEX["methods"].keys()
    assert all(re.fullmatch("[0-9a-f]{40}", commit) for commit in INDEX["commits"].values())
    assert INDEX["commits"].keys() == set().union(*files.values()) == set(TAGS)
