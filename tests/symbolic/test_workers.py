"""One large shape on several processes. Here every shape counts as large."""

import gc
import os
import signal

import pytest

from schedcheck import prove
from schedcheck._analyses.prove.examples import Examples
from schedcheck._search.budget import Budget
from tests.symbolic.test_prove import MAIN, pair


@pytest.fixture(autouse=True)
def _all_are_large(monkeypatch):
    monkeypatch.setattr("schedcheck._symbolic.sweep.CHEAP_STEPS", 0)
    monkeypatch.setattr("schedcheck._analyses.prove.verdicts.CHEAP_STEPS", 0)


def outcome(properties, workers):
    results = prove(pair(fair=True, third=1), "v0.19.2", properties, workers=workers)
    return [(each.verdict, each.states, each.notes, each.details) for each in results]


def watching(monkeypatch, in_worker=lambda: None):
    """The list of the examples that this process works out itself."""
    here, worked_out, parent = [], Examples.worked_out, os.getpid()

    def watched(self, signature, *rest):
        if os.getpid() == parent:
            here.append(signature)
        else:
            in_worker()
        return worked_out(self, signature, *rest)

    monkeypatch.setattr(Examples, "worked_out", watched)
    return here


@pytest.mark.parametrize("properties", [MAIN, MAIN[:3]], ids=["one holds", "all are violated"])
def test_workers_make_the_same_examples(properties, monkeypatch):
    here = watching(monkeypatch)
    alone = outcome(properties, workers=1)
    assert len(here) >= 3
    here.clear()
    assert outcome(properties, workers=2) == alone
    assert not here


def test_a_worker_that_is_lost_costs_no_verdict_and_no_counterexample(monkeypatch):
    names = ["priority-inversion", "quota-limits"]
    alone = outcome(names, workers=1)
    watching(monkeypatch, lambda: os.kill(os.getpid(), signal.SIGKILL))
    violated, holds = prove(pair(fair=True, third=1), "v0.19.2", names, workers=2)
    assert (violated.verdict, holds.verdict) == ("violated", "holds")
    assert len(violated.counterexamples) == len(alone[0][3]["conditions"])
    assert all("could not be worked out, as a worker" in each for each in violated.notes)


@pytest.mark.parametrize("work", ["causes", "worked_out"])
def test_what_a_worker_has_no_time_for_is_done_after_the_search(work, monkeypatch):
    names = ["priority-inversion", "quota-limits"]
    alone = outcome(names, workers=1)
    real, parent = getattr(Examples, work), os.getpid()

    def no_time(budget, *_):
        return None if budget.after_ctrl_c is None else "the time that was asked for ran out"

    def hurried(*arguments):
        if os.getpid() != parent:
            monkeypatch.setattr(Budget, "spent", no_time)
        return real(*arguments)

    monkeypatch.setattr(Examples, work, hurried)
    # Only the worker that is forked during the search is short of time.
    monkeypatch.setattr("schedcheck._analyses.prove.verdicts.CHEAP_STEPS", float("inf"))
    assert outcome(names, workers=2) == alone


def test_a_worker_collects_its_own_garbage_only(monkeypatch):
    def collecting():
        assert gc.isenabled()
        assert gc.get_freeze_count() > frozen

    frozen, here = gc.get_freeze_count(), watching(monkeypatch, collecting)
    outcome(["priority-inversion", "quota-limits"], workers=2)
    assert not here


def test_a_small_shape_does_not_count_the_cores(monkeypatch):
    monkeypatch.undo()
    monkeypatch.setattr("loky.cpu_count", lambda: pytest.fail("it is slow to load"))
    assert prove(pair(), "v0.19.2", "quota-limits", workers=None).verdict == "holds"
