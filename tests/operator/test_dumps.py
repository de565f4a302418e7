"""Checking a cluster in which workloads already hold quota, or too many wait for one graph."""

import json
import re

import pytest
from attrs import evolve

import schedcheck
from schedcheck._findings.recording import load_recordings
from schedcheck._k8s.documents import parse_documents
from schedcheck.kueue import ClusterQueue, Eviction, Quota, Scenario, Workload
from schedcheck.kueue._plugin import SCHEDULER
from tests.data import RECORDINGS, ROOT
from tests.operator.configs import NEWEST, manifests, running, sharing, team

LOOP = "preemption-loop"
INVERSION = "priority-inversion"


def test_admitted_workloads_are_the_start_and_the_configuration_is_kept():
    pending = [Workload(f"p{n}", "a", {"gpu": 40}, priority=n) for n in (1, 2)]
    scenario = Scenario([team("a", 30), team("b", 10)], [running("old", "a", 40), *pending])
    (found,) = schedcheck.check(scenario, NEWEST, INVERSION).counterexamples
    assert found.scenario.queues == scenario.queues
    assert set(found.scenario.workloads) <= set(scenario.workloads)


def test_a_dump_with_nothing_pending_is_searched_for_harmful_additions():
    scenario = evolve(sharing(), workloads=[running("job-1", "vision", 8)])
    result = schedcheck.check(scenario, NEWEST, INVERSION, states=3000)
    assert result.verdict == "violated"
    assert "beside the 1 that hold quota" in result.scope


def test_many_holders_leave_the_rest_undecided():
    holders = [running(f"r{n}", "a", 1, n) for n in range(30)]
    result = schedcheck.check(
        Scenario([team("a", 30)], holders), NEWEST, "quota-limits", states=500
    )
    assert result.verdict == "undecided"
    assert "too many workloads hold quota" in result.gap
    assert result.details["sampled"] > 0


def test_a_finding_that_needs_the_crowd_is_found_among_many_workloads():
    holders = [running(f"r{n}", "a", 10, n) for n in range(9)]
    pending = [Workload(f"p{n}", "a", {"gpu": 10}, priority=n) for n in range(20)]
    scenario = Scenario([team("a", 90)], holders + pending)
    result = schedcheck.check(scenario, NEWEST, INVERSION, states=1500)
    (found,) = result.counterexamples
    assert "too many workloads" in result.gap
    assert len(found.scenario.workloads) == 11


def test_independent_trees_are_searched_one_at_a_time():
    queues = [team(f"q{n}", 2, None) for n in range(5)]
    workloads = [Workload(f"{q.name}-{n}", q.name, {"gpu": n}) for q in queues for n in (1, 2)]
    result = schedcheck.check(Scenario(queues, workloads), NEWEST, "starvation", states=1000)
    assert result.verdict == "holds"
    assert any("cohort trees" in each for each in result.assumptions)


def test_a_dump_that_is_already_over_its_quota_gets_a_warning_and_is_checked(run):
    workloads = [running("old", "a", 3), Workload("new", "a", {"gpu": 1})]
    text = manifests(Scenario([team("a", 2)], workloads))
    done = run("check", "-", "--property", "quota-limits", stdin=text)
    assert done.exit_code == 0
    assert "workloads hold 3 gpu" in done.stderr


def test_a_pending_workload_that_is_older_than_its_victim_can_loop(run):
    done = run("check", ROOT / "tests/cases/dump-older-pending.json", "--property", LOOP)
    assert done.exit_code == 1


def test_every_recorded_dump_is_written_as_it_was_read():
    for recording in load_recordings(RECORDINGS / "v0.19.2-dumps.jsonl.gz"):
        scenario = recording.scenario()
        assert _read_back(scenario).workloads == scenario.workloads, recording.name


def _read_back(scenario):
    return SCHEDULER.read(parse_documents(manifests(scenario), "dump"), {}).scenario


@pytest.mark.parametrize(
    ("reason", "sorting", "first"),
    [
        ("AdmissionCheck", True, "young"),
        ("PodsReadyTimeout", True, "young"),
        ("InCohortReclaimWhileBorrowing", True, "old"),
        ("InCohortReclaimWhileBorrowing", False, "young"),
    ],
)
def test_some_evictions_move_a_workload_back_in_its_queue(reason, sorting, first):
    workloads = [
        Workload("old", "a", {"gpu": 1}, created=0, eviction=Eviction(2, reason)),
        Workload("young", "a", {"gpu": 1}, created=1, namespace="vision"),
    ]
    scenario = Scenario([team("a", 1)], workloads, gates={"PrioritySortingWithinCohort": sorting})
    assert _read_back(scenario).workloads == scenario.workloads
    model = SCHEDULER.model(scenario, NEWEST)
    ((step, after),) = model.moves(model.initial)
    assert list(model.changes(model.initial, step, after)) == [first]


def _queued_pair():
    """On v0.19.2 `low` can be admitted while `high` waits for its wake-up."""
    return [
        Workload("high", "a", {"gpu": 2}, priority=1, created=5, namespace="vision"),
        Workload("low", "a", {"gpu": 2}),
    ]


def test_a_finding_names_namespaces_and_the_workloads_that_must_finish_first():
    holders = [
        evolve(running("blocker", "a", 2, 0), namespace="speech"),
        evolve(running("in-the-way", "a", 1, 1), namespace="speech"),
        running("bystander", "b", 1, 2),
    ]
    apart = ClusterQueue("b", Quota(1, "gpu", lending_limit=0), "org")
    scenario = Scenario([team("a", 2), apart], holders + _queued_pair())
    (found,) = schedcheck.check(scenario, NEWEST, INVERSION).counterexamples
    assert "vision/high" in found._story.headline
    assert "First speech/blocker must finish." in found._story.headline
    assert found.scenario.assumptions == ("speech/in-the-way finishes first",)


def test_the_kubectl_export_queues_the_pending_workloads_by_age(run, tmp_path):
    first = Workload("first", "a", {"gpu": 2}, priority=1, created=0)
    scenario = Scenario([team("a", 2)], [*_queued_pair(), first])
    (found,) = schedcheck.check(scenario, NEWEST, INVERSION).counterexamples
    (tmp_path / "found.json").write_text(json.dumps(found.to_json()))
    assert schedcheck.load_counterexample(tmp_path / "found.json").id == found.id
    text = run("export", "found.json", "--format", "kubectl").stdout
    assert re.search('(?s)"Hold".*job=first.*job=high.*"None"', text)
    assert "creationTimestamp" not in text


def test_a_proof_covers_every_order_of_submission():
    shape = SCHEDULER.shape(Scenario([team("a", 2)], _queued_pair()), None, ())
    assert not any(each.exists for each in shape.scenario.workloads)
    assert "the pending workloads may be submitted in any order" in shape.assumptions
