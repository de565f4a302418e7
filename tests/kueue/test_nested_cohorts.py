"""The wake-up that follows a change of status in nested cohorts."""

from collections import Counter
from functools import cache

import pytest
from attrs import evolve

from schedcheck import check, load_counterexample
from schedcheck._analyses.explain import explain
from schedcheck._findings.observed import unexplained
from schedcheck._findings.recording import load_recordings
from schedcheck._search.budget import Budget
from schedcheck._search.goals import find
from schedcheck._search.graph import explore
from schedcheck.kueue import RELEASES, Admission, Cohort, Edit, WaitForPodsReady
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._plugin import SCHEDULER
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.kueue._scheduler.state import Step
from schedcheck.kueue._scheduler.workload_set import NOBODY
from tests.data import ROOT
from tests.kueue.test_bulk import assert_same_in_bulk

NEWEST = RELEASES["v0.19.2"]
# Runs of a live Kueue v0.19.2, as `confirm --record` saved them.
LIVE = list(load_recordings(ROOT / "tests/kueue/nested-cohorts-live.jsonl"))
# An admission in queue b lets a workload of queue a preempt, once that has been set aside.
FORGOTTEN = "starvation-e28438"
# The same, but it is the preemptor's own victim that is admitted.
RETURNING = "priority-inversion-4241ca"
SKIPPING = "needless-preemption-b5f37e"


@cache
def flat(name):
    return load_counterexample(ROOT / f"counterexamples/{name}.json").scenario


def nested(name):
    cohorts = flat(name).cohorts or [Cohort("root")]
    return flat(name).replace(cohorts=[evolve(each, parent="top") for each in cohorts])


def with_nested_queue(name):
    queues = [evolve(q, cohort="team") if q.name == name else q for q in flat(FORGOTTEN).queues]
    return flat(FORGOTTEN).replace(queues=queues, cohorts=[Cohort("team", parent="root")])


def faults(model, name):
    plan = PROPERTIES[name].plan(model)
    graph = explore(plan.system)
    return {each.fault for each in find(graph, plan.goals)}


def starves(scenario, policy=NEWEST):
    found = faults(SCHEDULER.model(scenario, policy), "starvation")
    return any(each.subjects == ("forgotten",) for each in found)


@pytest.mark.parametrize("release", ["v0.14.1", "v0.19.2"])
@pytest.mark.parametrize(
    ("name", "broken"),
    [(FORGOTTEN, "starvation"), ("missed-preemption-01f964", "missed-preemption")],
)
def test_a_parent_above_the_cohort_ends_a_wait_for_a_wake_up(name, broken, release):
    assert faults(SCHEDULER.model(flat(name), RELEASES[release]), broken)
    result = check(nested(name), release, broken)
    assert result.verdict == "holds"
    assert any("nested cohorts" in each for each in result.assumptions)


def test_only_a_queue_with_a_cohort_below_the_root_wakes_the_tree():
    assert starves(flat(FORGOTTEN).replace(cohorts=[Cohort("root", weight=2)]))
    assert starves(with_nested_queue("a"))
    assert not starves(with_nested_queue("b"))


def test_a_finding_says_when_it_needs_that_wake_up_to_come_early():
    result = check(with_nested_queue("a"), NEWEST, "starvation", keep_configuration=True)
    (found,) = result.counterexamples
    assert "before the workload is set aside" in found._story.mechanism
    stored = load_counterexample(ROOT / f"counterexamples/{FORGOTTEN}.json")
    assert "nested" not in stored._story.mechanism


def test_the_wake_up_can_close_a_loop():
    assert check(flat(RETURNING), "v0.14.1", "preemption-loop").verdict == "holds"
    result = check(nested(RETURNING), "v0.14.1", "preemption-loop", keep_configuration=True)
    (found,) = result.counterexamples
    assert "reconcile" in found.events[found.loop_start :]
    assert "its cohorts below the root are reconciled. That wakes w3." in str(found)


def after(model, *events):
    state = model.initial
    for event in events:
        (state,) = [new for step, new in model.moves(state) if step.event == event]
    return state


@pytest.mark.parametrize(("evictions", "owed"), [(0, True), (1, False)])
def test_no_wake_up_is_owed_if_the_victim_is_back_before_the_status_is_written(evictions, owed):
    model = SCHEDULER.model(nested(RETURNING), RELEASES["v0.14.1"])
    preempted = ("cycle", "submit w3", "cycle", "evicted w2") if evictions else ("submit w3",)
    state = after(model, "submit w2", *preempted, "cycle", "cycle")
    assert [step.fair for step, _ in model.moves(state) if step.event == "reconcile"] == [owed]


def test_a_reconcile_outdates_the_scans_of_the_whole_tree():
    model = SCHEDULER.model(nested(SKIPPING), NEWEST)
    skipped = "submit w1", "submit w3", "cycle"
    assert [each.outdated for each in after(model, *skipped).last_assignments] == [False]
    state = after(model, *skipped, "reconcile")
    assert [each.outdated for each in state.last_assignments] == [True]


@pytest.mark.parametrize(
    "more",
    [
        {"slow_pods": True},
        {"wait_for_pods_ready": WaitForPodsReady(block_admission=True)},
        {"faults": 1},
        {"then": [Edit.update("Cohort", "root", weight=2)]},
    ],
    ids=lambda more: next(iter(more)),
)
def test_it_comes_with_timers_faults_and_edits_too(more):
    def is_forgotten(scenario):
        found = faults(SCHEDULER.model(scenario.replace(**more), NEWEST), "missed-preemption")
        return any(each.subjects[0] == "forgotten" and not each.cause for each in found)

    assert is_forgotten(flat(FORGOTTEN).replace(cohorts=[Cohort("root", weight=3)]))
    assert not is_forgotten(nested(FORGOTTEN))


def test_it_ends_with_the_edit_that_takes_the_parent_away():
    assert starves(nested(FORGOTTEN).replace(then=[Edit.update("Cohort", "root", parent=None)]))


@pytest.mark.parametrize(("shape", "outlook"), [(flat, "waits"), (nested, "proceeds")])
def test_explain_follows_it(shape, outlook):
    held = Admission(((("memory", "default"),),))
    workloads = [
        evolve(each, admission=held) if each.name == "running" else evolve(each, created=n)
        for n, each in enumerate(shape(FORGOTTEN).workloads, 1)
    ]
    found = explain(shape(FORGOTTEN).replace(workloads=workloads), NEWEST, Budget())
    assert {each.name: each.outlook for each in found.outlooks}["default/forgotten"] == outlook


@pytest.mark.parametrize(
    ("name", "policy"),
    [
        (SKIPPING, NEWEST),
        (RETURNING, RELEASES["v0.14.1"]),
        (RETURNING, NEWEST.derive("own", wakes=lambda w: w.could_proceed)),
    ],
)
def test_bulk_search_gives_the_same_graph(monkeypatch, name, policy):
    assert_same_in_bulk(monkeypatch, nested(name), policy, reduced=True, states=400)


class WritesStatuses(KueueModel):
    """It remembers the statuses last written, and owes a reconcile exactly while they differ."""

    def __init__(self, scenario, policy):
        super().__init__(scenario, policy)
        self.initial = self.initial._replace(memory=self.statuses(self.initial))

    def statuses(self, state):
        return tuple(
            self.status(state, each & self.cohorts.nested) for each in self.layout.in_queue
        )

    def status(self, state, workloads):
        usage = Counter()
        for w in state.held & workloads:
            usage.update(dict(self.decisions.held_by(state.holding, w)))
        return len(state.pending & workloads), len(state.held & workloads), frozenset(usage.items())

    def _notified(self, before, after):
        owed = self.layout.everyone if self.statuses(after) != after.memory else NOBODY
        queues = after.queues._replace(reconcile_possible=owed, reconcile_owed=owed)
        return after._replace(queues=queues)

    def _reconciles(self, state):
        after = self._reconciled(state, self.layout.everyone)._replace(memory=self.statuses(state))
        return [(Step("reconcile", fair=True, verb="reconcile"), after)]


@pytest.mark.parametrize("release", ["v0.14.1", "v0.19.2"])
@pytest.mark.parametrize("name", [FORGOTTEN, RETURNING, SKIPPING, "preemption-loop-9339e1"])
def test_a_model_that_writes_every_status_has_the_same_faults(name, release):
    scenario, policy = nested(name), RELEASES[release]
    ours, plain = KueueModel(scenario, policy), WritesStatuses(scenario, policy)
    for each in ("starvation", "preemption-loop"):
        assert faults(ours, each) == faults(plain, each)


def test_live_runs_match_and_need_the_wake_up():
    def matches(recording, scenario):
        return not unexplained(SCHEDULER, SCHEDULER.replaying(scenario, NEWEST), recording.steps)

    assert all(matches(each, each.scenario()) for each in LIVE)
    assert not matches(LIVE[0], flat("missed-preemption-01f964"))
