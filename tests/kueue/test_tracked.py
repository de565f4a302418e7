"""Reductions under a user's pieces, against the search that keeps every order."""

from contextlib import suppress

import pytest

from benchmarks.scenarios import flat
from properties import proposals
from schedcheck._findings.examine import Examiner
from schedcheck._search import graph
from schedcheck._search.budget import Budget
from schedcheck._search.graph import explore
from schedcheck.kueue import RELEASES, ClusterQueue, Scenario, Workload
from schedcheck.kueue._model import model as _model
from schedcheck.kueue._model import tracked
from schedcheck.kueue._model.memoised import MemoisedDecisions
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.plugin import PolicyError
from tests.kueue.test_reductions import drawn


def by(key):
    return lambda a, b, *_: key(a) < key(b)


def age_or_nothing(w):
    with suppress(Exception):
        return w.timestamp + 0
    return 0


# Each with whether the order of timestamps, and that of reservations, may still be reduced.
PIECES = {
    "priority, then age": ({"queue_order": by(lambda w: (-w.priority, w.timestamp))}, True, True),
    "newest first": ({"queue_order": by(lambda w: (-w.priority, -w.created))}, True, True),
    "age alone": ({"queue_order": by(lambda w: w.timestamp)}, False, True),
    "sums ranks": ({"queue_order": by(lambda w: w.timestamp - 2 * w.priority)}, False, True),
    "catches the error": ({"queue_order": by(age_or_nothing)}, False, True),
    "asks the type": ({"offers": lambda w: isinstance(w.created, int)}, False, True),
    "the very oldest": ({"wakes": lambda w: w.created == 0}, False, True),
    "longest running": ({"victim_order": by(lambda w: w.reserved_at)}, True, False),
    "two priorities": ({"effective_priority": lambda w: w.base_priority // 2}, False, False),
    "reads no order": ({"wakes": lambda w: w.fits_empty_cluster}, True, True),
}


def findings(scenario, policy):
    examiner = Examiner(scenario, policy)
    found = [examiner.examine(each) for each in PROPERTIES.values()]
    return examiner, [({*each.witnesses}, each.vacuous, each.gap) for each in found]


@pytest.mark.parametrize("seed", range(20))
def test_tracking_changes_no_finding(monkeypatch, seed):
    scenario, release = drawn(seed)
    policy = release.derive("own", **list(PIECES.values())[seed % len(PIECES)][0])
    _, expected = findings(scenario, policy)
    monkeypatch.setattr(_model, "TRIALS_FROM", 0)
    assert findings(scenario, policy)[1] == expected


@pytest.mark.parametrize("name", PIECES)
def test_just_the_orders_that_a_piece_reads_are_kept(monkeypatch, name):
    pieces, *reduced = PIECES[name]
    scenario = Scenario(
        [ClusterQueue("q", 2, within_cluster_queue="LowerPriority")],
        [Workload(f"w{n}", "q", priority=priority) for n, priority in enumerate([0, 0, 1, 2])],
    )
    monkeypatch.setattr(_model, "TRIALS_FROM", 0)
    examiner = Examiner(scenario, RELEASES["v0.19.2"].derive("own", **pieces))
    searched = examiner.examine(PROPERTIES["starvation"]).graph.system
    kept = searched._classes, searched.decisions.reservation_classes
    # Of four workloads, only the first two have the same priority.
    assert [all(2 not in members for members in classes) for classes in kept] == reduced


def tracked_steps(scenario, policy):
    """Of the first trial that is sound."""
    model = tracked.TrackedModel(scenario, policy)
    while model:
        with suppress(PolicyError):
            steps = list(explore(model, Budget(1200)).steps())
            if model.is_sound:
                return steps
        model = model.next_trial()
    return None


def if_newer(preemptor, candidate):
    return preemptor.priority == candidate.priority and preemptor.created < candidate.created


SHARING = {
    "ready first": proposals.ready_first,
    "settled": proposals.settled,
    "in victims": proposals.BASE.derive("own", may_preempt=if_newer),
    "in wake-ups": proposals.BASE.derive(
        "own", wakes=lambda w: not any(if_newer(other, w) for other in w.snapshot.workloads)
    ),
    **{name: proposals.BASE.derive("own", **each[0]) for name, each in PIECES.items()},
}


@pytest.mark.parametrize("name", SHARING)
def test_sharing_decisions_that_compare_no_times_changes_no_step(monkeypatch, name):
    scenarios = flat(4), drawn(len(name))[0].replace(gates=())
    shared = [tracked_steps(each, SHARING[name]) for each in scenarios]
    monkeypatch.setattr(tracked, "SharingDecisions", MemoisedDecisions)
    assert shared == [tracked_steps(each, SHARING[name]) for each in scenarios]
    assert shared[0]


@pytest.mark.parametrize("bulk_from", [1, 10_000])
@pytest.mark.parametrize(
    "pieces",
    [
        {"may_evict": lambda candidate: candidate.justified},
        {"may_preempt": if_newer, "reserves_for": lambda waiting, head: False},
    ],
)
def test_times_that_only_a_remembered_answer_compared_count_as_read(monkeypatch, pieces, bulk_from):
    # Here `could_proceed` compares times, and is often known from another decision.
    scenario = Scenario(
        [ClusterQueue("q", 2, within_cluster_queue="LowerOrNewerEqualPriority")],
        [Workload(f"w{n}", "q", request) for n, request in enumerate([1, 2, 1, 2])],
    )
    policy = proposals.BASE.derive(
        "own", queue_order=by(lambda w: w.name), wakes=lambda w: w.could_proceed, **pieces
    )
    with monkeypatch.context() as patch:
        patch.setattr(tracked, "SharingDecisions", MemoisedDecisions)
        expected = tracked_steps(scenario, policy)
    monkeypatch.setattr(graph, "BULK_FROM", bulk_from)
    assert expected
    assert tracked_steps(scenario, policy) == expected


def test_those_decisions_are_shared(monkeypatch):
    def cycles_worked_out():
        calls, outcome = [], MemoisedDecisions.outcome
        with monkeypatch.context() as patch:
            patch.setattr(MemoisedDecisions, "outcome", lambda *a: calls.append(1) or outcome(*a))
            tracked_steps(flat(4), proposals.ready_first)
        return len(calls)

    shared = cycles_worked_out()
    monkeypatch.setattr(tracked, "SharingDecisions", MemoisedDecisions)
    assert shared < 0.8 * cycles_worked_out()
