"""`prove` on Kueue: against `check` on every point, and on policies that it must catch."""

import json
import re
from itertools import chain, product
from operator import add

import pytest
from attrs import evolve

from schedcheck import InputError, check, prove
from schedcheck._analyses.prove.examples import Examples
from schedcheck._analyses.prove.problem import Problem, Question
from schedcheck._analyses.prove.proof import search
from schedcheck._findings.examine import Examiner
from schedcheck._search.budget import Budget
from schedcheck._search.goals import find
from schedcheck._search.graph import explore
from schedcheck._symbolic.effort import Effort
from schedcheck._symbolic.regions import Space
from schedcheck._symbolic.sweep import Sweep
from schedcheck.kueue import (
    RELEASES,
    ClusterQueue,
    Cohort,
    Quota,
    Scenario,
    Workload,
    invariant,
    shapes,
)
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.reductions import Reduction
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.kueue._scenarios.parameters import KueueShape

MAIN = ["preemption-loop", "starvation", "priority-inversion", "quota-limits"]
BASE = RELEASES["v0.14.0"]
ONE_QUEUE = Scenario([ClusterQueue("q")], [Workload("a", "q"), Workload("b", "q")])


def pair(quota=1, request=1, *, fair=False, third=None, **settings):
    queues = [ClusterQueue(n, quota, "root", reclaim_within_cohort="Any", **settings) for n in "qr"]
    workloads = [Workload("a", "q", request), Workload("c", "r", request)]
    if third is not None:
        workloads.append(Workload("b", "q", request, priority=third))
    return Scenario(queues, workloads, fair_sharing=fair)


def lower_priority_first(a, b):
    return (a.priority, a.timestamp) < (b.priority, b.timestamp)


def true_of(condition, numbers):
    """Evaluates the printed text, so that it is the text that is tested."""
    text = " and ".join(condition).replace(" = ", " == ") or "True"
    return eval(re.sub(r"\w+\([^()]*\)", lambda name: str(numbers[name[0]]), text))


NESTED = Scenario(
    [
        ClusterQueue("q", 1, "team", reclaim_within_cohort="Any"),
        ClusterQueue("r", 1, "root", reclaim_within_cohort="Any"),
    ],
    [Workload("a", "q"), Workload("b", "q", priority=1), Workload("c", "r")],
    cohorts=[Cohort("team", Quota(0, lending_limit=1), "root")],
    fair_sharing=True,
)
SMALL_RANGES = {
    "sticky": ("v0.14.1", pair(third=1), (1, 2), ["priority(a)", "priority(c)", "nominal(r)=0"]),
    "blocked head": ("v0.14.0", pair(third=1), (0, 2), ["priority", "nominal(r)=0", "request(c)"]),
    "rounded": ("v0.10.3", pair(fair=True, third=1), (1, 3), ["priority", "nominal"]),
    "nested": ("v0.14.0", NESTED, (1, 2), ["priority", "nominal(team)"]),
    "limits": (
        "v0.19.2",
        pair(Quota(1, borrowing_limit=1, lending_limit=1), queueing_strategy="StrictFIFO"),
        (0, 1),
        ["priority", "request(c)=500m", "borrowingLimit(r)"],
    ),
    "two resources": (
        "v0.19.2",
        pair([Quota(1), Quota(1, "gpu")], {"cpu": 1, "gpu": 1}, fair=True),
        (1, 2),
        ["priority", "nominal(r, gpu)=0", "nominal(q, cpu)=0"],
    ),
}


@pytest.mark.parametrize("case", SMALL_RANGES)
def test_verdicts_and_conditions_agree_with_plain_search_at_every_point(case):
    release, scenario, bounds, pins = SMALL_RANGES[case]
    names = [*MAIN, "wasted-preemption"]
    results = prove(scenario, release, names, range=bounds, pin=pins)
    shape, violated = KueueShape(scenario, bounds, pins), set()
    values = [
        (-1, 0, 1) if p.ordinal else range(bounds[0], bounds[1] + 1) for p in shape.parameters
    ]
    for point in product(*values):
        numbers = {p.name: value for p, value in zip(shape.parameters, point, strict=True)}
        examiner = Examiner(shape.filled(point), RELEASES[release])
        try:
            found = {name for name in names if examiner.examine(PROPERTIES[name]).witnesses}
        except InputError:
            continue
        violated |= found
        for result in results:
            for each in result.details["conditions"]:
                assert result.property_name in found or not true_of(each["condition"], numbers)
    assert [r.verdict for r in results] == ["violated" if n in violated else "holds" for n in names]
    examples = [each for result in results for each in result.details["conditions"]]
    assert all(true_of(each["condition"], each["numbers"]) for each in examples)


@pytest.mark.parametrize("release", ["v0.14.0", "v0.19.2"])
def test_each_order_of_priorities_has_the_faults_of_plain_search(release, monkeypatch):
    monkeypatch.setattr("schedcheck._symbolic.regions.MOST_MIXED", 0)
    monkeypatch.setattr("schedcheck._symbolic.regions.FIRST_ROWS", 1)
    scenario = pair(fair=True, third=1, within_cluster_queue="LowerOrNewerEqualPriority")
    shape, policy = KueueShape(scenario, (1, 2), ["nominal=1", "request(b)"]), RELEASES[release]
    space = Space(shape.parameters, Effort(), enumerate_all=True)
    checked = [PROPERTIES[name] for name in (*MAIN, "wasted-preemption")]

    def build(values, memo):
        model = shape.model(shape.filled(values), policy, memo, reduced=True)
        assert model.differs_by_ties
        return [each.plan(model) for each in checked]

    def named(fault):
        return fault.subjects, "loop" if fault.kind.endswith("escapable") else fault.kind

    sweep = Sweep(space, build, len(checked), keep=True)
    sweep.run()
    points = [
        tuple(map(add, *each)) for each in product(space._searched_rows(), space._columns.points)
    ]
    assert (sweep.stop, len(points)) == (None, 13 * 4)
    found = {
        (point, each.name, named(fault))
        for each, findings in zip(checked, sweep.findings, strict=True)
        for (fault, _), batches in findings.points.items()
        for point in chain(*batches)
    }
    expected = set()
    for point in points:
        model = KueueModel(shape.filled(point), policy, Reduction.NONE)
        for each, plan in ((each, each.plan(model)) for each in checked):
            witnesses = find(explore(plan.system), plan.goals)
            expected |= {(point, each.name, named(witness.fault)) for witness in witnesses}
    assert {each for each in found if each[0] in points} == expected != set()


def test_a_condition_from_coarse_regions_is_that_from_the_finest(monkeypatch):
    def conditions():
        result = prove(pair(fair=True, third=1), "v0.19.2", "starvation")
        return [each["condition"] for each in result.details["conditions"]]

    coarse, batches = conditions(), Space.batches
    monkeypatch.setattr(Space, "meets", lambda *_: False)
    assert conditions() != coarse

    def finest_for_conditions(space, capacity, **options):
        return batches(space, capacity, **({"finest": True} if "finest" in options else options))

    monkeypatch.setattr(Space, "batches", finest_for_conditions)
    assert conditions() == coarse


@pytest.mark.parametrize("release", ["v0.14.0", "v0.19.2"])
def test_keeping_like_workloads_in_order_of_priority_loses_nothing(release, monkeypatch):
    queues = [ClusterQueue("q", within_cluster_queue="LowerOrNewerEqualPriority")]
    scenario = Scenario(queues, [Workload(name, "q") for name in "abc"])
    question = Question(RELEASES[release], list(PROPERTIES.values()))
    reduced = search(question, scenario, Budget())
    monkeypatch.setattr(KueueShape, "ascending", lambda self, policy: [])
    whole = search(question, scenario, Budget())
    assert [set(each.causes) for each in reduced] == [set(each.causes) for each in whole]
    assert reduced[0].regions * 13 == whole[0].regions * 4


def test_only_workloads_that_can_swap_their_numbers_are_kept_in_order():
    def pairs(scenario, policy=BASE, pins=()):
        return len(KueueShape(scenario, None, pins).ascending(policy))

    a, b = ONE_QUEUE.workloads
    assert pairs(ONE_QUEUE) == 1
    assert pairs(ONE_QUEUE, pins="request(b)") == 0
    assert pairs(ONE_QUEUE, BASE.derive("mine", wakes=lambda w: w.name == "a")) == 0
    assert pairs(evolve(ONE_QUEUE, workloads=[a, evolve(b, recurring=True)])) == 0
    assert pairs(evolve(pair(), workloads=[a, Workload("ab", "r"), b])) == 0


def test_a_reversed_queue_order_is_caught_with_the_plainest_numbers_and_its_condition():
    backwards = BASE.derive("backwards", queue_order=lower_priority_first)
    result = prove(ONE_QUEUE, backwards, "priority-inversion")
    (example,) = result.details["conditions"]
    assert sorted(example["numbers"].values()) == [0, 1, 1, 1, 1]
    assert set(example["condition"]) - {
        "priority(a) < priority(b)",
        "priority(a) > priority(b)",
    } == {
        "request(a) <= nominal(q)",
        "request(b) <= nominal(q)",
    }
    assert result.counterexamples[0].occurs_under(backwards)
    assert prove(ONE_QUEUE, BASE, "priority-inversion").verdict == "holds"


BROKEN = {
    "never wakes": ("starvation", {"wakes": lambda w: False}),
    "one odd request": ("starvation", {"wakes": lambda w: w.request() != 4711}),
    "one odd priority": ("starvation", {"offers": lambda w: w.priority != -123_456}),
    "priority against request": ("starvation", {"wakes": lambda w: w.priority != w.request() + 99}),
    "anyone preempts": ("preemption-loop", {"may_preempt": lambda a, b: True}),
    "giants preempt": ("preemption-loop", {"may_preempt": lambda a, b: a.request() > 1000}),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_policy_is_caught(case):
    name, pieces = BROKEN[case]
    policy = BASE.derive("broken", **pieces)
    (found, *_) = prove(ONE_QUEUE, policy, name).counterexamples
    assert check(found.scenario, policy, name).verdict == "violated"
    assert check(found.scenario, BASE, name).verdict == "holds"


def test_a_range_or_a_pin_leaves_out_what_lies_beyond_it():
    policy = BASE.derive("broken", **BROKEN["one odd request"][1])
    assert prove(ONE_QUEUE, policy, "starvation", range=(1, 4710)).verdict == "holds"
    assert prove(ONE_QUEUE, policy, "starvation", range="1..4711").verdict == "violated"
    pinned = prove(ONE_QUEUE, policy, "starvation", pin={"nominal(q)": "4k"})
    assert pinned.verdict == "holds"
    assert "nominal(q) = 4000" in pinned.scope


def test_a_pinned_request_is_rounded_up_as_kueue_does():
    small = invariant("small", lambda c: all(w.request() * 1000 < 1 for w in c.workloads))
    result = prove(ONE_QUEUE, BASE, small, pin="request=500u")
    assert result.verdict == "violated"
    assert "request(a) = 1m" in result.scope


def test_a_users_invariant_is_decided_for_all_numbers():
    within = invariant("within", lambda c: c.usage("q") <= c.nominal("q"))
    assert prove(ONE_QUEUE, BASE, within).verdict == "holds"
    borrowed = prove(pair(), BASE, within)
    assert "request(a) > nominal(q)" in borrowed.details["conditions"][0]["condition"]


def swallows(workload):
    try:
        return int(workload.priority) != 77
    except BaseException:
        return True


@pytest.mark.parametrize(
    "wakes",
    [
        swallows,
        lambda w: w.priority not in {77},
        lambda w: str(w.request()) != "77",
        lambda w: w.priority % 100 != 77,
        lambda w: type(w.priority) is not int,
        lambda w: json.dumps(w.priority) != "77",
    ],
)
def test_a_number_that_escapes_leaves_the_verdict_undecided(wakes):
    result = prove(ONE_QUEUE, BASE.derive("leaky", wakes=wakes), "starvation")
    assert result.verdict == "undecided"
    assert re.search("escaped tracking|not linear", result.gap)


def test_an_escape_spoils_only_its_own_property_and_a_pin_mends_it():
    leaky = invariant("leaky", lambda c: all(hash(w.priority) != 77 for w in c.workloads))
    results = prove(ONE_QUEUE, BASE, [leaky, "starvation"])
    assert [each.verdict for each in results] == ["undecided", "holds"]
    assert prove(ONE_QUEUE, BASE, leaky, pin="priority").verdict == "holds"


def test_a_policy_that_fails_for_some_numbers_is_told_which():
    fragile = BASE.derive("fragile", offers=lambda w: w.priority != 500 or 1 / 0)
    with pytest.raises(InputError, match=r"priority\([ab]\) = 500.*ZeroDivisionError"):
        prove(ONE_QUEUE, fragile, "starvation")


@pytest.mark.parametrize("case", ["rounded", "two resources"])
def test_shares_that_are_not_linear_are_undecided_with_advice(case):
    release, scenario, *_ = SMALL_RANGES[case]
    result = prove(scenario, release, "quota-limits")
    assert result.verdict == "undecided"
    assert "give a range" in result.gap


def test_ties_between_different_weights_are_assumed_exact_but_not_in_a_range():
    even = pair(fair=True)
    uneven = evolve(even, queues=[evolve(even.queues[0], weight=3), even.queues[1]])
    pool = {"cohorts": [Cohort("root", 1)]}

    def assumes_exact(scenario, **options):
        result = prove(evolve(scenario, **pool), "v0.19.2", "quota-limits", **options)
        return any("exact fractions" in each for each in result.assumptions)

    assert assumes_exact(uneven)
    assert not assumes_exact(even)
    assert not assumes_exact(uneven, range=(0, 3))


def test_no_budget_short_of_the_whole_gives_holds():
    whole = prove(pair(), BASE, "starvation")
    assert whole.verdict == "holds"
    needed = whole.details["steps"]
    for steps in (1, needed // 2, needed - 1):
        result = prove(pair(), BASE, "starvation", steps=steps)
        assert result.verdict == "undecided"
        assert re.search(r"with [\d,]+ of the [\d,]+ sets", result.gap)


def test_a_loop_counts_for_an_example_only_once_its_numbers_are_searched_in_full():
    checked, scenario = PROPERTIES["preemption-loop"], pair(third=1)
    scenario = evolve(scenario, workloads=[*scenario.workloads, Workload("d", "r")])
    pins = ["priority", "request", "request(b)=2", "nominal(r)=0"]
    question = Question(BASE, [checked], pins=pins)
    examples, point = Examples(Problem(question, scenario), checked), (1,)
    whole = examples._examine(point, Budget())
    short = Budget(len(whole.graph.states) - 1)
    assert examples._examine(point, short).witnesses
    assert examples._violations(point, short) == []
    assert examples._violations(point, Budget()) == list(whole.witnesses)


def test_a_long_search_leaves_a_violated_property_and_goes_on_with_the_others(monkeypatch):
    monkeypatch.setattr("schedcheck._symbolic.sweep.CHEAP_STEPS", 0)
    rare = invariant("rare", lambda c: all(w.request() != 4711 for w in c.workloads))
    scenario = pair(third=1)
    loop, limits = prove(scenario, BASE, ["preemption-loop", "quota-limits"], pin="priority")
    assert (loop.verdict, limits.verdict) == ("violated", "holds")
    assert "not searched" in loop.gap
    assert prove(ONE_QUEUE, BASE, rare).verdict == "violated"


def test_a_proof_is_vacuous_only_if_no_numbers_make_it_relevant():
    assert prove(ONE_QUEUE, BASE, "preemption-loop").vacuous == "nothing is ever preempted"
    assert prove(pair(), BASE, "preemption-loop").vacuous is None


def test_shapes_are_counted_and_tallied():
    assert [len(shapes(n, fair_sharing=False)) for n in (1, 2, 3, 4)] == [10, 85, 330, 795]
    result = prove([ONE_QUEUE, pair(third=1)], BASE, "preemption-loop", pin="priority")
    assert [each["verdict"] for each in result.details["shapes"]] == ["holds", "violated"]
    assert len(result.counterexamples[0].scenario.workloads) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pin": "request(z)=1"}, r"no such number; there are request\(a\)"),
        ({"pin": "request(a)=lots"}, "not a Kubernetes quantity"),
        ({"pin": "request(a)=-1"}, "must not be negative"),
        ({"pin": {"priority": 0.5}}, "whole number"),
        ({"pin": ["nominal=1", "lendingLimit=2"]}, "more than the nominal quota"),
        ({"pin": "lendingLimit=1", "range": (0, 0)}, "more than the nominal quota"),
        ({"range": (8, 1)}, "the lower first"),
        ({"range": "-1..3"}, "the lower first"),
        ({"steps": 0}, "must be positive"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        prove(pair(Quota(1, lending_limit=1)), BASE, "starvation", **options)
