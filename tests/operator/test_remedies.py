import pytest
from attrs import evolve

import schedcheck
from schedcheck._analyses import remedies as _remedies
from schedcheck._analyses.remedies import advise, remedies
from schedcheck.kueue._plugin import Kueue
from schedcheck.plugin import Adjustment
from tests.data import SCENARIOS

pytestmark = pytest.mark.filterwarnings("ignore:.*does nothing")


def finding(name, release="v0.19.2", checked="preemption-loop"):
    scenario = schedcheck.load(SCENARIOS / f"{name}.yaml")
    return schedcheck.check(scenario, release, checked).counterexamples[0]


def test_the_gate_that_ends_a_loop_is_suggested_and_the_others_are_named():
    first, *_, last = remedies(finding("put-back-loop"))
    assert first.startswith("Turn on the alpha feature gate PrioritizePreemptorWorkloads: ")
    assert last.startswith("It stays if one of these gates is switched: ")
    assert "SchedulingEquivalenceHashing" in last
    assert "PrioritizePreemptorWorkloads" not in last


@pytest.mark.parametrize(
    ("name", "release", "checked"),
    [
        ("borrow-threshold-loop", "v0.10.1", "preemption-loop"),
        ("staggered-evictions-loop", "v0.19.2", "preemption-loop"),
        ("sticky-head-inversion", "v0.14.1", "priority-inversion"),
    ],
)
def test_every_remedy_does_what_it_says(name, release, checked):
    found = finding(name, release, checked)
    advice = advise(found)
    assert advice.remedies
    for remedy in advice.remedies:
        after = schedcheck.check(remedy.apply(found.scenario), release, checked)
        assert {(each.kind, each.cause) for each in after.counterexamples} == set(remedy.others)
        assert (found.kind, found.code) not in remedy.others


def test_the_least_invasive_change_goes_first():
    first = remedies(finding("borrow-threshold-loop", "v0.10.1"))[0]
    assert first.startswith("Set preemption.borrowWithinCohort.policy to Never in ClusterQueue")


def offer(monkeypatch, *adjustments):
    monkeypatch.setattr(Kueue, "adjustments", lambda *_: adjustments)


def test_it_says_so_if_nothing_works(monkeypatch):
    offer(monkeypatch, Adjustment("allow deletion", "a", 1, lambda s: evolve(s, deletion=True)))
    assert remedies(finding("put-back-loop")) == (
        "No change of one or two settings or modelled gates removes it.",
    )


def test_two_changes_are_tried_if_one_is_not_enough(monkeypatch):
    def second(scenario):
        return evolve(scenario, fair_sharing=not scenario.retries)

    offer(
        monkeypatch,
        Adjustment("do this", "a", 1, lambda s: evolve(s, retries=True)),
        Adjustment("do that", "b", 1, second),
    )
    (sentence,) = remedies(finding("put-back-loop"))
    assert sentence.startswith("Do this, and do that: preemption-loop then holds")


def test_a_change_whose_search_is_cut_short_is_not_suggested(monkeypatch):
    monkeypatch.setattr(_remedies, "STATES_PER_CHANGE", 5)
    advice = advise(finding("put-back-loop"))
    assert advice.remedies == ()
    assert "a budget left" in advice.remarks[0]
