"""Where Kueue's choice is arbitrary the model allows every outcome, and elsewhere only one."""

from itertools import groupby

import pytest

from schedcheck._findings.recording import load_recordings
from schedcheck._findings.replay import Replay
from schedcheck.kueue import (
    RELEASES,
    AdmissionCheck,
    ClusterQueue,
    Cohort,
    ResourceFlavor,
    Scenario,
    Workload,
)
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.reductions import Reduction
from tests.data import RECORDINGS

ADMITTED = "admitted cpu=default"
# Runs of one name share their events, and differ in what the real scheduler did at the last.
FORKS = [
    list(runs)
    for _, runs in groupby(
        load_recordings(RECORDINGS / "extra-ties.jsonl.gz"), lambda run: (run.release, run.name)
    )
]


def outcomes(model, states, event):
    return {
        frozenset(model.changes(before, move, after).items())
        for before in states
        for move, after in model.moves(before)
        if move.event == event
    }


def next_cycle(scenario, release, events):
    """Everything that a cycle may change after the events."""
    model = KueueModel(scenario, RELEASES[release], Reduction.NONE)
    states = {model.initial}
    for event in events.split(", "):
        states = {to for state in states for move, to in model.moves(state) if move.event == event}
    return [dict(each) for each in sorted(map(sorted, outcomes(model, states, "cycle")))]


@pytest.mark.parametrize("runs", FORKS, ids=lambda runs: f"{runs[0].release}-{runs[0].name}")
def test_the_model_has_exactly_the_outcomes_that_the_real_scheduler_showed(runs):
    first = runs[0]
    model = first.scheduler.replaying(first.scenario(), RELEASES[first.release])
    states = {trace.states[-1] for run in runs for trace in Replay(model, run.steps[:-1]).traces()}
    real = {frozenset(run.steps[-1].changes.items()) for run in runs}
    assert len(real) > 1
    assert outcomes(model, states, first.steps[-1].event) == real


def borrowers(cohort_of_a, cohort_of_b):
    return Scenario(
        [
            ClusterQueue("qa", 0, cohort_of_a),
            ClusterQueue("qb", 0, cohort_of_b),
            ClusterQueue("owner", 2, "root", reclaim_within_cohort="Any"),
        ],
        [Workload("a", "qa"), Workload("b", "qb"), Workload("c", "owner")],
        cohorts=[Cohort("left", parent="root"), Cohort("right", parent="root")],
        fair_sharing=True,
    )


A_THEN_B = "submit a, cycle, submit b, cycle, submit c"


def victims(cycles):
    return [list(changes) for changes in cycles]


@pytest.mark.parametrize("release", ["v0.14.0", "v0.14.1", "v0.19.2"])
@pytest.mark.parametrize(
    ("cohorts", "events", "expected"),
    [
        pytest.param(("left", "right"), A_THEN_B, [["a"], ["b"]], id="either sibling cohort"),
        pytest.param(("left", "root"), A_THEN_B, [["a"]], id="a cohort before a queue"),
        pytest.param(("root", "root"), A_THEN_B, [["b"]], id="between queues, the latest"),
        pytest.param(
            ("root", "root"), "submit a, submit b, cycle, submit c", [["a"]], id="then the UID"
        ),
    ],
)
def test_who_loses_among_equal_shares(release, cohorts, events, expected):
    assert victims(next_cycle(borrowers(*cohorts), release, events)) == expected


@pytest.mark.parametrize(
    ("fair_sharing", "expected"),
    [(True, [{"a": ADMITTED}, {"b": ADMITTED}]), (False, [{"a": ADMITTED, "b": ADMITTED}])],
)
def test_fair_sharing_takes_any_one_second_pass_of_a_queue(fair_sharing, expected):
    scenario = Scenario(
        [ClusterQueue("q", 2, "root", admission_checks=[AdmissionCheck()])],
        [Workload("a", "q"), Workload("b", "q")],
        flavors=[ResourceFlavor("default", node_labels={"pool": "tas"}, topology="hosts")],
        fair_sharing=fair_sharing,
    )
    events = "submit a, submit b, cycle, cycle, check-ready a, check-ready b"
    assert next_cycle(scenario, "v0.19.2", events) == expected


@pytest.mark.parametrize(
    ("release", "expected"), [("v0.14.1", [["a"], ["b"]]), ("v0.19.2", [["a"]])]
)
def test_victims_that_queue_again_with_one_timestamp(release, expected):
    settings = {"reclaim_within_cohort": "Any", "borrow_within_cohort": "LowerPriority"}
    scenario = Scenario(
        [ClusterQueue("low", 0, "root"), ClusterQueue("high", 0, "root", **settings)],
        [Workload("a", "low"), Workload("b", "low"), Workload("c", "high", 2, priority=1)],
        cohorts=[Cohort("root", 2)],
        gates={"PrioritySortingWithinCohort": False},
        deletion=True,
    )
    events = "submit b, submit a, cycle, cycle, submit c, cycle, delete c, evicted a, evicted b"
    assert victims(next_cycle(scenario, release, events)) == expected
