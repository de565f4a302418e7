"""One large shape on several processes. Here every shape counts as large."""

import os
import signal

import pytest

from schedcheck import prove
from schedcheck._analyses.prove.examples import Examples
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
