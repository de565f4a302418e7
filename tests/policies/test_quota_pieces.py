"""The pieces on priorities, shares, flavors and the rules of preemption; steps; memory."""

import re
from collections import namedtuple
from fractions import Fraction
from functools import partial
from random import Random

import pytest
from attrs import evolve

from properties import upstream_proposals
from properties.test_upstream_proposals import NEARER_BUT_FULL, TWO_PRIORITIES
from properties.upstream_proposals import priority_boost, viable_flavors_first
from schedcheck import InputError, check, prove
from schedcheck._findings.examine import Examiner
from schedcheck._search.graph import explore
from schedcheck.kueue import (
    RELEASES,
    ClusterQueue,
    Cohort,
    Quota,
    Scenario,
    Workload,
    every_step,
    invariant,
)
from schedcheck.kueue._explain.memory import memory_text
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.kueue._releases.releases import with_changes
from schedcheck.kueue._scenarios.draw import draw
from tests.data import ROOT

BASE = RELEASES["v0.19.2"]
ANY = {"reclaim_within_cohort": "Any"}
RECLAIM = Scenario(
    [ClusterQueue("q", 1, "root", **ANY), ClusterQueue("r", 1, "root")],
    [Workload("a", "q"), Workload("b", "r", 2)],
)
BY_SHARE = Scenario(
    [ClusterQueue(name, 0, "root", **ANY) for name in "qr"],
    [Workload("a", "q", 2), Workload("b", "r", 3)],
    cohorts=[Cohort("root", 4)],
    fair_sharing=True,
)


def graph(scenario, policy):
    """Any piece of its own turns a policy's reductions off, so that graphs can be compared."""
    explored = explore(KueueModel(scenario, policy.derive("plain", offers=lambda head: True)))
    return explored.states, explored.moves, explored.targets


def preemptions(scenario, policy):
    names = [each.name for each in scenario.workloads]
    steps = graph(scenario, policy)[1]
    return {(names[p.by], names[p.victim], p.reason) for s in steps for p in s.preemptions}


def test_the_manual_shows_the_proposals_as_they_are_checked():
    manual, source = (ROOT / "docs/policies.md").read_text(), ROOT / upstream_proposals.__file__
    for name, most in (("priority_boost", 25), ("viable_flavors_first", 15)):
        (block,) = (b for b in re.findall(r"```python\n(.*?)```", manual, re.S) if name in b)
        assert block in source.read_text()
        assert len(block.splitlines()) <= most


# Effective priority.


@pytest.mark.parametrize("seed", range(18))
def test_a_fixed_effective_priority_acts_as_if_specified_for_every_property(seed):
    random = Random(seed)
    names = list(PROPERTIES)
    scenario = draw(random, BASE, names[seed % len(names)])
    scenario = scenario.replace(workloads=scenario.workloads[-3:])
    wanted = {each.name: each.priority for each in scenario.workloads}
    scrambled = scenario.replace(
        workloads=[evolve(each, priority=-each.priority) for each in scenario.workloads]
    )
    restored = BASE.derive("restored", effective_priority=lambda w: wanted[w.name])
    assert graph(scrambled, restored) == graph(scenario, BASE)
    plain = BASE.derive("plain", offers=lambda head: True)
    mine, theirs = Examiner(scrambled, restored), Examiner(scenario, plain)
    for each in PROPERTIES.values():
        assert mine.examine(each).witnesses.keys() == theirs.examine(each).witnesses.keys()


def test_a_boost_lets_the_victim_preempt_in_turn_and_the_trace_says_so():
    assert preemptions(TWO_PRIORITIES, BASE) == {("mid", "low", "InClusterQueue")}
    spared = every_step("spared", lambda s: all(p.victim.name != "mid" for p in s.preemptions))
    told = " ".join(str(check(TWO_PRIORITIES, priority_boost, spared).counterexamples[0]).split())
    assert re.search(r"effective priority of low goes from \d+ to 1\d\d", told)
    assert "The policy now remembers {low}." in told
    assert "The last step breaks the property spared." in told


def test_prove_finds_the_priorities_for_which_a_boost_matters():
    def keeps_order(gap, cluster):
        pairs = ((a, b) for a in cluster.workloads for b in cluster.workloads)
        return all(
            a.priority > b.priority for a, b in pairs if a.base_priority >= b.base_priority + gap
        )

    for gap, verdict in ((150, "violated"), (151, "holds")):
        kept = invariant("kept", partial(keeps_order, gap))
        assert prove(TWO_PRIORITIES, priority_boost, kept).verdict == verdict


@pytest.mark.parametrize("release", ["v0.14.0", "v0.19.2"])
@pytest.mark.parametrize("changed", [{"waiting": 2}, {"running": -2}])
def test_a_new_priority_has_those_that_are_set_aside_tried_again(release, changed):
    queues = [ClusterQueue("q", 1, within_cluster_queue="LowerPriority"), ClusterQueue("far", 1)]
    workloads = [Workload("running", "q"), Workload("waiting", "q"), Workload("signal", "far")]

    def priority(w):
        signalled = any(each.name == "signal" for each in w.snapshot.workloads)
        return changed.get(w.name, 0) * signalled

    policy = RELEASES[release].derive("signalled", effective_priority=priority)
    assert check(Scenario(queues, workloads), policy, "missed-preemption").verdict == "holds"


def test_a_promise_is_judged_by_the_effective_priority():
    equal = TWO_PRIORITIES.replace(workloads=[Workload("low", "q"), Workload("mid", "q")])
    unused = BASE.derive(
        "unused",
        effective_priority=lambda w: w.priority + (w.name == "mid"),
        may_preempt=lambda a, b: a.base_priority > b.base_priority,
    )
    assert check(equal, BASE, "missed-preemption").verdict == "holds"
    assert check(equal, unused, "missed-preemption").verdict == "violated"


# Flavors.


def test_the_new_ranking_gives_the_graph_of_the_release_that_shipped_it():
    # v0.19.1 also keeps the progress of a scan, unless that gate is off.
    shipped = RELEASES["v0.19.1"].derive(
        "off", gates={"FlavorFungibilityPreserveScanProgress": False}
    )
    backported = with_changes("v0.19.0", frozenset({13616}))
    scenarios = (draw(Random(seed), BASE, "preemption-loop") for seed in range(400))
    ranking = [
        s for s in scenarios if any(q.preference == "PreemptionOverBorrowing" for q in s.queues)
    ]
    changed = 0
    for scenario in (NEARER_BUT_FULL, *ranking):
        mine = graph(scenario, viable_flavors_first)
        assert mine == graph(scenario, backported)
        # With several resources, v0.19.1 also words status messages anew, which moves scans.
        if len({quota.resource for quota in scenario.queues[0].quotas}) == 1:
            assert mine == graph(scenario, shipped)
        changed += mine != graph(scenario, RELEASES["v0.19.0"])
    assert changed > 1


def test_a_ranking_by_name_needs_the_whole_scan():
    quotas = [Quota(1, flavor="dear"), Quota(1, flavor="cheap")]
    scenario = Scenario([ClusterQueue("q", quotas)], [Workload("a", "q")])
    thrifty = invariant("thrifty", lambda c: all("dear" not in w.flavors for w in c.workloads))
    ranked = BASE.derive("ranked", flavor_order=lambda a, b: a.flavor < b.flavor)
    assert check(scenario, ranked, thrifty).verdict == "violated"
    whole = ranked.derive("whole", tries_next_flavor=lambda found: True)
    assert check(scenario, whole, thrifty).verdict == "holds"


# Shares, and the rules on borrowing and shares.


def test_a_share_decides_who_preempts_and_what_is_promised():
    assert preemptions(BY_SHARE, BASE) == {("a", "b", "InCohortFairSharing")}
    favours_r = BASE.derive("favours-r", share=lambda o: o.borrowed() * (9 if o.name == "q" else 1))
    assert preemptions(BY_SHARE, favours_r) == {("b", "a", "InCohortFairSharing")}
    assert prove(BY_SHARE, favours_r, "missed-preemption").verdict == "holds"


def test_the_views_are_enough_to_state_the_dominant_share():
    def dominant(owner):
        lent = [r for r in owner.resources if owner.lendable(r) > 0]
        return (
            max((Fraction(owner.borrowed(r), owner.lendable(r)) for r in lent), default=0)
            / owner.weight
        )

    drawn = (draw(Random(seed), BASE, "preemption-loop") for seed in range(30))
    fair = [s for s in drawn if s.fair_sharing and all(n.weight for n in (*s.queues, *s.cohorts))]
    assert len(fair) > 5
    for scenario in fair:
        assert graph(scenario, BASE.derive("mine", share=dominant)) == graph(scenario, BASE)


@pytest.mark.parametrize(
    ("release", "fair"), [("v0.19.2", False), ("v0.19.2", True), ("v0.10.3", True)]
)
def test_the_rules_can_be_tightened_and_relaxed(release, fair):
    base, scenario = RELEASES[release], RECLAIM.replace(fair_sharing=fair)
    assert preemptions(scenario, base)
    for piece in ("may_lose", "may_evict"):
        assert not preemptions(scenario, base.derive("never", **{piece: lambda c: False}))
    within = scenario.replace(workloads=[Workload("a", "q", 2), Workload("b", "r")])
    ruthless = base.derive(
        "ruthless",
        preempts_while_borrowing=lambda w: True,
        may_lose=lambda c: True,
        may_evict=lambda c: True,
    )
    assert not preemptions(within, base)
    (found,) = check(within, ruthless, "preemption-within-quota").counterexamples
    assert "the policy allows it, where the release would not" in " ".join(str(found).split())


def test_pieces_and_properties_see_the_reason_and_the_flavor():
    expected = "InCohortReclamation", ("default",)
    picky = BASE.derive(
        "picky",
        may_evict=lambda c: (c.reason, c.flavors) == expected and c.side[0].borrowed() == 1,
        remember=lambda memory, change: (change.reason, change.flavors) if change.by else None,
    )
    assert preemptions(RECLAIM, picky) == {("a", "b", "InCohortReclamation")}
    seen = every_step(
        "seen",
        lambda s: all((p.reason, p.flavors) == expected == s.after.memory for p in s.preemptions),
    )
    fair = RECLAIM.replace(fair_sharing=True)
    assert check(fair, picky, seen).verdict == "holds"
    assert check(fair, BASE, seen).verdict == "violated"


@pytest.mark.parametrize(
    ("pieces", "message"),
    [
        ({"effective_priority": lambda w: w.priority / 2}, "must give a whole number, not a float"),
        ({"effective_priority": lambda w: None}, "is a `return` missing"),
        ({"share": lambda owner: "high"}, "share must give a number or a Share, not a str"),
        ({"share": lambda owner: float("nan")}, "share"),
        ({"share": lambda owner: owner.usage("cpu", "spot")}, "there is no flavor 'spot'"),
        ({"share": lambda owner: owner.share}, "share raised RecursionError"),
        ({"may_lose": lambda c: c.justified}, "read it in may_evict"),
        ({"may_evict": lambda c: c.reason}, "may_evict must give True or False"),
    ],
)
def test_a_slip_names_its_piece(pieces, message):
    with pytest.raises(InputError, match=message):
        check(BY_SHARE, BASE.derive("slip", **pieces), "preemption-loop")


def test_a_ranking_must_be_an_order():
    with pytest.raises(InputError, match=r"flavor_order is not a strict weak order: own \("):
        check(NEARER_BUT_FULL, BASE.derive("slip", flavor_order=lambda a, b: True), "idle-quota")


def test_memory_reads_the_same_on_every_run():
    record = partial(namedtuple("Memory", "payers pairs count"), count=0)
    assert memory_text(record((), frozenset({("b", "a"), ("a", "c")}))) == (
        "pairs = {(a, c), (b, a)}; count = 0"
    )
    assert [memory_text(each) for each in (None, (), frozenset(), object())] == [
        *[""] * 3,
        "<object object>",
    ]
