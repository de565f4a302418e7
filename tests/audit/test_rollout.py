"""`audit --baseline` on the way from the one configuration to the other."""

import json

from attrs import evolve

from schedcheck.kueue import ClusterQueue, Scenario
from tests.audit.inputs import LOOP, PAIRS, pair, written

IDLE = ("--depth", 2, "--property", "idle-quota", "--no-remedy")
OWNER, GUEST = ClusterQueue("owner", 4, "old"), ClusterQueue("guest", 0, "old")


def between(audit, old, new, *options, **more):
    baseline = written("old.yaml", Scenario(old, **more))
    return audit(written("new.yaml", Scenario(new, **more)), "--baseline", baseline, *options)


def test_moving_a_borrower_away_strands_the_owner(audit):
    moved = evolve(GUEST, cohort="new")
    done = between(audit, [OWNER, GUEST], [OWNER, moved], *IDLE)
    assert done.exit_code == 1
    assert "The rollout itself can do harm: no-requeue-after-tree-edit." in done.stdout
    report = json.loads(audit("new.yaml", "--baseline", "old.yaml", *IDLE, "--json").stdout)
    assert report["rollout"] == {"harmful": True, "undecided": None}
    assert [each["inRollout"] for each in report["results"][0]["findings"]] == [True]


def test_more_quota_is_harmless(audit):
    done = between(audit, [OWNER, GUEST], [evolve(OWNER, quotas=6), GUEST], *IDLE)
    assert done.exit_code == 0
    assert "The rollout itself does no new harm" in done.stdout


def test_a_loop_that_only_a_half_done_rollout_has(audit):
    owner, guest = pair()
    calm, stopped = evolve(owner, reclaim_within_cohort="Never"), evolve(guest, cohort="other")
    done = between(audit, [calm, guest], [owner, stopped], *PAIRS, fair_sharing=True)
    assert done.exit_code == 1
    assert f"error: {LOOP} in " in done.stdout
    assert "half done, and has yet to change ClusterQueue guest" in done.stdout


def test_a_rollout_that_is_not_modelled_is_named(audit):
    new = [evolve(OWNER, quotas=6), GUEST]
    done = between(audit, [OWNER, GUEST], new, *IDLE, "--release", "v0.17.8")
    assert done.exit_code == 0
    assert "The rollout itself was not judged: " in done.stdout
