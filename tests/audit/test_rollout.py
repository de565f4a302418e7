"""`audit --baseline` on the way from the one configuration to the other."""

import json

import pytest
from attrs import evolve

from schedcheck._analyses.audit import rollout
from schedcheck._analyses.audit.coverage import cover
from schedcheck.kueue import ClusterQueue, Scenario, WaitForPodsReady, Workload
from tests.audit.inputs import LOOP, PAIRS, pair, written
from tests.changes.scenarios import one_of_two_drained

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


@pytest.mark.parametrize("workloads", [[], [Workload("sample", "q", namespace="steady")]])
def test_draining_one_of_two_local_queues_strands_the_other(audit, workloads):
    old, new = one_of_two_drained(workloads)
    done = audit(new, "--baseline", old, *IDLE)
    assert done.exit_code == 1
    assert "can do harm: no-requeue-from-stopped-local-queue." in done.stdout


def test_block_admission_is_assumed_away_only_on_request_and_only_if_anything_changes(audit):
    blocks = {"wait_for_pods_ready": WaitForPodsReady(block_admission=True)}
    assert "rollout" not in between(audit, [OWNER], [OWNER], *IDLE, **blocks).stdout
    ends = [OWNER], [evolve(OWNER, quotas=6)]
    said = between(audit, *ends, *IDLE, **blocks).stdout
    assert "was not judged: " in said
    assert "Pass --assume" in said
    said = between(audit, *ends, *IDLE, "--assume", **blocks).stdout
    assert "does no new harm" in said
    assert "blockAdmission together with --then is not modelled; pods are ready at once" in said


def test_a_budget_that_runs_out_in_the_rollout_does_not_pass(audit, monkeypatch):
    def late(subject, searcher):
        searcher.budget = searcher.budget.ended("the time budget ran out")
        return cover(subject, searcher)

    monkeypatch.setattr(rollout, "cover", late)
    done = between(audit, [OWNER, GUEST], [OWNER, evolve(GUEST, cohort="new")], *IDLE)
    assert done.exit_code == 3
    assert done.stdout.startswith("Undecided, since the time budget ran out.")
