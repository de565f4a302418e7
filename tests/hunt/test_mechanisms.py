"""Kueue's generator, causes and shrinking."""

from random import Random

import pytest
from attrs import evolve

from schedcheck import InputError, check, load
from schedcheck._analyses.hunt.tally import Tally
from schedcheck._analyses.hunt.units import Settings, Violation, rank
from schedcheck._analyses.mechanism import mechanism
from schedcheck._findings.examine import Examiner
from schedcheck.kueue import RELEASES, ClusterQueue, Cohort, PodSet, Quota, Scenario, Workload
from schedcheck.kueue._plugin import SCHEDULER
from tests.data import SCENARIOS

LOOP = SCHEDULER.properties["preemption-loop"]


@pytest.mark.parametrize("release", ["v0.10.1", "v0.12.0", "v0.14.1", "v0.15.6", "v0.19.2"])
def test_every_draw_is_modelled_for_its_release_and_has_default_gates(release):
    for name in (*SCHEDULER.properties, "a user's own"):
        for seed in range(20):
            scenario = SCHEDULER.draw(Random(seed), RELEASES[release], name)
            assert SCHEDULER.model(scenario, RELEASES[release]).scenario.gates == ()


def test_draws_are_contended():
    policy, preempting = RELEASES["v0.19.2"], 0
    for seed in range(60):
        found = Examiner(SCHEDULER.draw(Random(seed), policy, LOOP.name), policy).examine(LOOP)
        preempting += any(step.preemptions for step in found.graph.moves)
    assert preempting >= 25


def two_resources(victim_priority=0, victim_weight=1):
    return Scenario(
        [
            ClusterQueue("a", [Quota(4), Quota(0, "memory")], "root", reclaim_within_cohort="Any"),
            ClusterQueue("b", [Quota(0), Quota(4, "memory")], "root", weight=victim_weight),
        ],
        [
            Workload("victim", "b", 4, priority=victim_priority),
            Workload("preemptor", "a", {"cpu": 4, "memory": 4}),
        ],
        fair_sharing=True,
    )


def test_winning_by_age_priority_or_share_is_one_mechanism():
    variants = two_resources(), two_resources(victim_priority=1), two_resources(victim_weight=2)
    found = [Examiner(each, RELEASES["v0.19.2"]).examine(LOOP).witnesses for each in variants]
    expected = "inescapable", "preemptor-borrows-other-resource"
    assert [list(witnesses) for witnesses in found] == [[expected]] * 3


def test_a_held_mechanism_is_shrunk_again_only_for_a_better_sighting():
    [found] = check(two_resources(), "v0.19.2", LOOP).counterexamples
    tally, key = (
        Tally(Settings(found.policy, LOOP, 0, "search", 1)),
        mechanism(found.kind, found.code),
    )
    larger = Violation(two_resources(), None, rank(SCHEDULER, "inescapable", two_resources()))
    assert tally.wants(key, larger, cut_short=False)
    tally.keep(found, provisional=False)
    assert not tally.wants(key, larger, cut_short=False)
    tally.keep(found, provisional=True)
    assert tally.wants(key, larger, cut_short=False)
    tally.keep(evolve(found, finding=evolve(found._finding, kind="escapable")), provisional=False)
    assert tally.wants(key, larger, cut_short=False)


def one_less(part):
    """The part with one item dropped or one number lowered, worked out without `simpler`."""
    if isinstance(part, tuple):
        for i, item in enumerate(part):
            if not isinstance(item, str | int):
                yield (*part[:i], *part[i + 1 :])
            yield from ((*part[:i], less, *part[i + 1 :]) for less in one_less(item))
    elif type(part) is int:
        yield from range(part)
    for field in getattr(part, "__attrs_attrs__", ()):
        value = getattr(part, field.name)
        # Leaving a setting out is simpler than any number, such as a weight of 0.
        lesser = (
            [] if value == field.default else [*one_less(value), *[field.default] * field.kw_only]
        )
        yield from (evolve(part, **{field.alias: less}) for less in lesser)


NESTED = Scenario(
    [
        ClusterQueue(
            "a",
            Quota(3, borrowing_limit=9),
            "team",
            reclaim_within_cohort="Any",
            borrow_within_cohort="LowerPriority",
        ),
        ClusterQueue("b", 0, "team", queueing_strategy="StrictFIFO"),
    ],
    [Workload("v", "b", PodSet(1, count=2), priority=3), Workload("p", "a", 5, priority=9)],
    cohorts=[Cohort("team", parent="root"), Cohort("other", 3, "root")],
)


@pytest.mark.parametrize(
    ("scenario", "release"),
    [(NESTED, "v0.19.2"), (load(SCENARIOS / "six-workloads.yaml"), "v0.14.0")],
    ids=["nested", "six-workloads"],
)
def test_a_shrunk_example_has_nothing_to_remove_and_no_number_to_lower(scenario, release):
    [found] = check(scenario, release, LOOP).counterexamples
    tried = 0
    for less in set(one_less(found.scenario)) - {found.scenario}:
        asks = [pod_set for each in less.workloads for pod_set in each.pod_sets]
        # Asking for nothing would be no simpler to read.
        if all(each.count and any(amount for _, amount in each.requests) for each in asks):
            try:
                witnesses = Examiner(less, found.policy).examine(LOOP).witnesses
            except InputError:
                continue
            assert (found.kind, found.code) not in witnesses, less
            tried += 1
    assert found.minimal
    assert tried > 10
