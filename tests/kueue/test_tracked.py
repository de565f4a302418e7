"""Reductions under a user's pieces, against the search that keeps every order."""

from contextlib import suppress

import pytest

from schedcheck._findings.examine import Examiner
from schedcheck.kueue import RELEASES, ClusterQueue, Scenario, Workload
from schedcheck.kueue._model import model as _model
from schedcheck.kueue._properties.built_in import PROPERTIES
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
