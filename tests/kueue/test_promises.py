"""The five properties that judge by Kueue's documentation."""

import json
from itertools import permutations, product
from random import Random

import pytest

import schedcheck
from benchmarks.mutants.__main__ import DEFAULT, WITHOUT_PROMISES, caught
from benchmarks.mutants.slips import SLIPS
from schedcheck._search.graph import explore
from schedcheck.kueue import (
    RELEASES,
    Admission,
    ClusterQueue,
    PodSet,
    Quota,
    ResourceFlavor,
    Scenario,
    Workload,
)
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._plugin import SCHEDULER
from schedcheck.kueue._promises import pending
from schedcheck.kueue._promises.quota import borrows, holders_of, usage_of, without
from schedcheck.kueue._promises.victims import within_quota
from schedcheck.kueue._scenarios.draw_full import draw_full
from schedcheck.kueue._scheduler.fair_sharing import precise_share
from schedcheck.kueue._scheduler.state import Holding, Preemption, Preemptor, Step
from schedcheck.kueue._scheduler.workload_set import set_of
from schedcheck.plugin.k8s import dump_documents
from tests.data import ROOT

RELEASE = RELEASES["v0.19.2"]


def case(number):
    return next((ROOT / "tests" / "cases").glob(f"{number}-*"))


@pytest.mark.parametrize(
    ("number", "name", "release", "code"),
    [
        (16049, "missed-preemption", "v0.19.2", "above-nominal-never-preempts"),
        (14122, "missed-preemption", "v0.19.2", "victims-not-reconsidered"),
        (9466, "unreclaimed-quota", "v0.19.2", "share-blocks-cohort-reclaim"),
        (9406, "unreclaimed-quota", "v0.14.1", "share-blocks-reclaim"),
        (9406, "unreclaimed-quota", "v0.19.2", None),
        (10131, "excess-preemption", "v0.19.2", "chooses-other-victims"),
        (1974, "excess-preemption", "v0.19.2", None),
        (16665, "preemption-within-quota", "v0.19.2", "victim-borrows-something-else"),
        (12449, "idle-quota", "v0.14.1", "label-of-another-flavor"),
        (12449, "idle-quota", "v0.19.2", None),
        (8309, "idle-quota", "v0.19.2", None),
    ],
)
def test_reported_bugs(number, name, release, code):
    result = schedcheck.check(schedcheck.load(case(number)), release, name, keep_configuration=True)
    assert result.verdict == ("violated" if code else "holds")
    assert {each.code for each in result.counterexamples} == ({code} if code else set())


def test_a_page_shows_the_way_out_and_the_guarantee(run, tmp_path):
    assert run("check", case(9466), "--property", "unreclaimed-quota").exit_code == 1
    (page,) = tmp_path.glob("counterexamples/unreclaimed-quota-*.md")
    assert "evicting visitor would have made room" in page.read_text()
    assert "<https://kueue.sigs.k8s.io/docs/concepts/cluster_queue/#preemption>" in page.read_text()


def test_a_request_of_zero_needs_no_quota():
    scenario = Scenario([ClusterQueue("q", 1)], [Workload("w", "q", {"cpu": 1, "memory": 0})])
    (found,) = schedcheck.check(scenario, "v0.14.1", "idle-quota").counterexamples
    assert found.code == "zero-request-needs-quota"
    assert schedcheck.check(scenario, "v0.19.2", "idle-quota").verdict == "holds"


def test_idle_quota_in_one_flavor_does_not_hide_unreclaimed_quota_in_another():
    both = [Quota(2, flavor="a"), Quota(2, flavor="b")]
    scenario = Scenario(
        [
            ClusterQueue("owner", both, "pool", reclaim_within_cohort="Any"),
            ClusterQueue("stopped", Quota(0, flavor="b"), "pool", stop_policy="Hold"),
        ],
        [
            Workload("w", "owner", PodSet(2, node_selector={"zone": "x"})),
            Workload("v", "stopped", admission=Admission(((("cpu", "b"),),))),
        ],
        flavors=[ResourceFlavor("a"), ResourceFlavor("b", node_labels={"zone": "x"})],
    )
    idle, unreclaimed = (
        schedcheck.check(scenario, "v0.14.1", name, keep_configuration=True).counterexamples[0]
        for name in ("idle-quota", "unreclaimed-quota")
    )
    assert (idle.code, unreclaimed.code) == ("label-of-another-flavor", "borrower-in-stopped-queue")
    assert "evicting v would have made room in b" in str(unreclaimed)


def test_a_state_is_at_rest_although_a_blocked_head_is_tried_for_ever():
    scenario = Scenario(
        [
            ClusterQueue("strict", 2, "pool", queueing_strategy="StrictFIFO"),
            ClusterQueue("b", 0, "pool"),
        ],
        [Workload("one", "strict"), Workload("two", "strict", 2, priority=1), Workload("w", "b")],
    )
    (found,) = schedcheck.check(scenario, RELEASE, "idle-quota").counterexamples
    assert (found.code, found.loop_start) == ("blocked-head-holds-quota", None)


def manifests(tmp_path, scenario):
    (path := tmp_path / "input.yaml").write_text(dump_documents(SCHEDULER.write(scenario, RELEASE)))
    return path


def test_one_harm_that_breaks_two_properties_is_told_once(run, tmp_path):
    two = [Quota(0, flavor="a"), Quota(0, flavor="b")]
    scenario = Scenario(
        [ClusterQueue("guest", two, "pool"), ClusterQueue("owner", Quota(1, flavor="a"), "pool")],
        [Workload("running", "owner"), Workload("forgotten", "guest")],
    )
    command = (
        "check",
        manifests(tmp_path, scenario),
        "--property=starvation",
        "--property=idle-quota",
    )
    starved, idle = json.loads(run(*command, "--json").stdout)["results"]
    assert idle["verdict"] == "violated"
    assert idle["findings"][0]["sameAs"] == starved["findings"][0]["id"]
    said = run(*command).stdout
    assert said.count("Page:") == 1
    assert f"the same harm as {starved['findings'][0]['id']}" in said


@pytest.mark.parametrize(
    ("pod_sets", "reason"),
    [
        (48, "it asks for 48 cpu, and q can reach 32"),
        ({"memory": 1}, "q has no quota for memory"),
        ([PodSet(20, name="a"), PodSet(20, name="b")], "its pod sets cannot all be given flavors"),
    ],
)
def test_a_workload_that_can_never_be_admitted_gets_a_warning(run, tmp_path, pod_sets, reason):
    scenario = Scenario([ClusterQueue("q", 32)], [Workload("big", "q", pod_sets)])
    done = run("check", manifests(tmp_path, scenario), "--property", "idle-quota")
    assert done.exit_code == 0
    assert f"can never be admitted: {reason}" in done.stderr


def test_too_many_sets_of_victims_is_undecided(monkeypatch):
    monkeypatch.setattr(pending, "MOST_SETS_OF_VICTIMS", 0)
    result = schedcheck.check(schedcheck.load(case(9466)), RELEASE, "unreclaimed-quota")
    assert result.verdict == "undecided"
    assert "sets of victims" in result.gap


def test_a_promise_is_decided_for_all_numbers():
    def shape(**settings):
        queue = ClusterQueue("q", 1, within_cluster_queue="LowerPriority", **settings)
        others = [ClusterQueue("lender", 1, "pool")] if settings else []
        return Scenario([queue, *others], [Workload("a", "q"), Workload("b", "q")])

    assert schedcheck.prove(shape(), RELEASE, "missed-preemption").verdict == "holds"
    (found,) = schedcheck.prove(shape(cohort="pool"), RELEASE, "missed-preemption").counterexamples
    assert found.code == "above-nominal-never-preempts"


def test_hunts_draw_selectors_and_pods_and_on_request_gates():
    def exercised(**options):
        result = schedcheck.hunt(RELEASE, "reservation-order", examples=100, workers=1, **options)
        return result.to_json()["exercised"]

    usual = exercised()
    assert usual["pods quotas"] > 0
    assert usual["selectors"] > 0
    assert "feature gates" not in usual
    assert exercised(random_gates=True)["feature gates"] > 0


def kinds_by_brute_force(layout, holding, w):
    """Every choice of flavors, with every order of every set of victims."""
    queue, settings = layout.queue_of[w], layout.settings(w)
    holders = holders_of(layout, holding, layout.everyone)
    start = usage_of(layout, holders)

    def lower(each):
        return layout.workloads[each.workload].priority < layout.workloads[w].priority

    def ground(usage, demand, each):
        if each.queue == queue:
            return "own" if lower(each) and settings.within_cluster_queue != "Never" else None
        allowed = settings.reclaim_within_cohort == "Any" or lower(each)
        if not (allowed and borrows(usage, each, queue, demand)):
            return None
        with_w = usage.plus(queue, demand)
        mine, theirs = layout.almost_lcas(queue, each.queue)
        share, after = precise_share(with_w, mine), precise_share(without(with_w, [each]), theirs)
        fair = share <= after or share < precise_share(with_w, theirs)
        return "share" if fair and layout.scenario.fair_sharing else "borrows"

    orders = [p for size in range(len(holders) + 1) for p in permutations(holders, size)]
    choices = product(*[[f for f, o in enumerate(a.options) if o.matches] for a in layout.asks[w]])
    for flavors, victims in product(choices, orders):
        demand = layout.demand(w, flavors)
        grounds = {ground(without(start, victims[:n]), demand, v) for n, v in enumerate(victims)}
        if None in grounds or not without(start, victims).fits(queue, demand):
            continue
        if not victims:
            yield pending.FITS
        for owner in layout.path[queue][:-1]:
            within = not start.plus(queue, demand).borrows(owner, dict(demand))
            if within and all(owner not in layout.path[v.queue] for v in victims):
                yield pending.QUEUE if owner == queue else pending.COHORT
        if grounds <= {"own", "share"}:
            yield pending.BY_SHARE if "share" in grounds else pending.OWN_QUEUE


def holdings(seed):
    model = KueueModel(draw_full(Random(seed)), RELEASE)
    found = {Holding(held=s.holding.held, flavors=s.holding.flavors) for s in explore(model).states}
    return model.layout, sorted(found)


def test_the_search_for_a_way_out_agrees_with_brute_force():
    ranked = pending.FITS, pending.QUEUE, pending.COHORT, pending.OWN_QUEUE, pending.BY_SHARE
    seen = set()
    for layout, found in map(holdings, range(40)):
        for holding in found:
            for w in layout.everyone - holding.held:
                kinds, way = (
                    kinds_by_brute_force(layout, holding, w),
                    pending.way_out(layout, holding, w),
                )
                seen.add(strongest := min(kinds, key=ranked.index, default=None))
                assert (way and way.kind) == strongest
    assert seen == {*ranked, None}


def test_the_order_of_victims_agrees_with_brute_force():
    seen = set()
    for layout, found in map(holdings, range(25)):
        w = len(layout.workloads) - 1
        queue, flavors = layout.queue_of[w], (0,) * len(layout.asks[w])
        for holding in found:
            holders = holders_of(layout, holding, layout.everyone)
            victims = [each for each in holders if each.queue != queue]
            step = Step(
                "cycle",
                preemptions=tuple(Preemption(each.workload, "", w) for each in victims),
                preemptors=(Preemptor(w, flavors, set_of(each.workload for each in victims)),),
            )
            usage, demand = usage_of(layout, holders), layout.demand(w, flavors)
            ordered = any(
                all(borrows(without(usage, p[:n]), v, queue, demand) for n, v in enumerate(p))
                for p in permutations(victims)
            )
            seen.add((len(victims), ordered))
            assert bool(within_quota(layout, holding, step)) != ordered
    assert seen >= {(2, True), (2, False)}


@pytest.mark.parametrize("slip", SLIPS, ids=lambda slip: slip.name)
def test_every_slip_of_the_benchmark_still_applies(slip):
    assert slip.code() != slip.function.__code__


def test_the_benchmark_tells_what_only_a_promise_sees():
    row = caught(next(each for each in SLIPS if each.name == "victims are not filled back"), 20)
    assert row[DEFAULT]
    assert row[DEFAULT] != row[WITHOUT_PROMISES]


def test_the_properties_see_a_slip_that_needs_more_victims_than_hunts_draw():
    scenario = Scenario(
        [ClusterQueue("q", 5, within_cluster_queue="LowerPriority")],
        [
            Workload("a", "q", 1),
            Workload("b", "q", 1),
            Workload("c", "q", 3, priority=1),
            Workload("w", "q", 4, priority=2),
        ],
    )
    assert schedcheck.check(scenario, RELEASE, "starvation").verdict == "holds"
    with next(each for each in SLIPS if each.name.startswith("filling back forgets")).made():
        assert schedcheck.check(scenario, RELEASE, "starvation").verdict == "violated"
