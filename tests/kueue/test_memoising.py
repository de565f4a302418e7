"""The model's keys and shortcuts, against a model that works everything out afresh."""

from functools import cache, partial
from itertools import product
from random import Random

import pytest
from attrs import evolve

from schedcheck._search.graph import explore
from schedcheck.kueue import RELEASES, ClusterQueue, Quota, Scenario, Workload
from schedcheck.kueue._model.changing.model import ChangingModel
from schedcheck.kueue._model.keys import HeadsKey
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.reductions import Reduction
from schedcheck.kueue._model.timed import model_of
from schedcheck.kueue._scenarios.draw import draw, exercised
from schedcheck.kueue._scheduler.pieces import STANDARD, TERMS, VICTIMS
from schedcheck.kueue._scheduler.state import Holding, Queues, State
from schedcheck.kueue._scheduler.workload_set import NOBODY, only, set_of
from tests.changes import scenarios

SEEDS = range(60)


def drawn(seed):
    random = Random(seed)
    policy = RELEASES[random.choice(["v0.10.1", "v0.14.0", "v0.14.1", "v0.19.2", "v0.19.2"])]
    scenario = draw(random, policy, random.choice(["starvation", "admission-order", "other"]))
    gates = {gate: not on for gate, on in policy._mechanics.gates.items() if random.random() < 0.2}
    return scenario.replace(gates=gates, workloads=scenario.workloads[-3:]), policy


def graph(scenario, policy, *args, **kwargs):
    explored = explore(model_of(scenario, policy, *args, **kwargs))
    return list(explored.states), list(explored.moves), list(explored.targets)


@pytest.mark.parametrize("seed", SEEDS)
def test_memoising_changes_no_state_or_move(seed):
    scenario, policy = drawn(seed)
    if seed % 3 == 0:
        pieces = Random(seed).sample(list(UNUSUAL), 2)
        policy = policy.derive("own", **{p: partial(getattr(policy, p)) for p in pieces})
    plain = graph(scenario, policy, Reduction.NONE, memo=None)
    assert graph(scenario, policy, Reduction.NONE) == plain


@pytest.mark.parametrize("seed", SEEDS[:16])
def test_memoising_changes_nothing_with_edits_and_faults(seed):
    scenario, policy = scenarios.drawn(seed, most=2)
    if seed % 3 == 0:
        pieces = Random(seed).sample(list(UNUSUAL), 3)
        policy = policy.derive("own", **{p: partial(getattr(policy, p)) for p in pieces})
    plain, memoised = (
        explore(ChangingModel(scenario, policy, Reduction.NONE, memo)) for memo in (None, cache)
    )
    assert [*plain.states, *plain.moves] == [*memoised.states, *memoised.moves]


@pytest.mark.parametrize("seed", SEEDS[:30])
def test_asking_a_proposal_for_the_answers_of_its_release_changes_nothing(seed):
    scenario, policy = drawn(seed)
    # A scan that may stop anywhere keeps status messages in the state, which nothing else reads.
    asked = [piece for piece in (*TERMS, *VICTIMS) if piece != "tries_next_flavor"]
    proposal = policy.derive("own", **{p: partial(getattr(policy, p)) for p in asked})
    marked = policy.derive("marked", offers=lambda head: True)
    assert graph(scenario, proposal) == graph(scenario, marked)


def test_those_scenarios_have_flavors_limits_and_nested_cohorts():
    seen = {each for seed in SEEDS for each in exercised(KueueModel(*drawn(seed)), ())}
    assert seen >= {"several flavors", "borrowing limits", "lending limits", "nested cohorts"}


def test_reading_what_a_key_leaves_out_fails():
    state = HeadsKey(only(0), NOBODY, ()).state()
    for read in (lambda: state.pending, lambda: state.holding.held, lambda: 0 in state.gone):
        with pytest.raises(RuntimeError, match="leaves out"):
            read()


UNUSUAL = {
    "effective_priority": lambda w: w.priority + len(w.snapshot.workloads) * (w.name == "a"),
    "share": lambda owner: -owner.usage() * len(owner.snapshot.workloads),
    "flavor_order": lambda a, b: a.flavor > b.flavor and len(a.workload.peers) > 0,
    "tries_next_flavor": lambda found: not found.workload.peers and found.mode != "fit",
    "preempts_while_borrowing": lambda w: len(w.snapshot.workloads) > 2 and w.name != "b",
    "may_lose": lambda candidate: len(candidate.workload.snapshot.workloads) < 3,
    "may_evict": lambda candidate: len(candidate.workload.snapshot.workloads) > 2,
    "queue_order": lambda a, b: a.name > b.name,
    "offers": lambda head: not any(peer.holds_quota for peer in head.peers),
    "head_order": lambda a, b: a.workload.name > b.workload.name,
    "may_preempt": lambda preemptor, victim: len(victim.snapshot.workloads) > 3,
    "victim_order": lambda a, b, preemptor: a.reserved_at < b.reserved_at,
    "reserves_for": lambda waiting, head: waiting.status == "inadmissible",
    "requests_wake_up": lambda before, after: before == "",
    "wakes": lambda workload: workload.name != "a",
    "remember": lambda memory, change: change.after == "evicting",
}
CONTENDED = Scenario(
    [
        ClusterQueue("p", 0, "pool"),
        ClusterQueue("q", 1, "pool", within_cluster_queue="LowerPriority"),
        ClusterQueue("spare", 1, "pool"),
    ],
    [Workload("a", "q"), Workload("b", "q"), Workload("c", "q", priority=1), Workload("d", "p")],
)
SHARED = Scenario(
    [ClusterQueue(name, 1, "pool", reclaim_within_cohort="Any") for name in "pqr"],
    [Workload("a", "q", 3), Workload("b", "p", 2), Workload("c", "r")],
    fair_sharing=True,
)
FLAVORS = [Quota(1, flavor="x"), Quota(1, flavor="y")]
FLAVORED = Scenario(
    [ClusterQueue(name, FLAVORS, "pool", when_can_borrow="TryNextFlavor") for name in "pq"],
    [Workload("a", "q", 2), Workload("b", "q")],
)
WHERE_IT_MATTERS = dict.fromkeys(
    ("share", "preempts_while_borrowing", "may_lose", "may_evict"), SHARED
)
WHERE_IT_MATTERS |= dict.fromkeys(
    ("effective_priority", "flavor_order", "tries_next_flavor"), FLAVORED
)


@pytest.mark.parametrize("release", ["v0.14.1", "v0.19.2"])
@pytest.mark.parametrize("piece", [each for each in STANDARD if each != "timer"])
def test_a_piece_gives_the_same_graph_in_a_release_as_in_a_proposal(piece, release):
    base, scenario = RELEASES[release], WHERE_IT_MATTERS.get(piece, CONTENDED)
    proposal = base.derive("proposal", **{piece: UNUSUAL[piece]})
    as_release = evolve(base, name="v9.9.9", release="v9.9.9", **{piece: UNUSUAL[piece]})
    assert graph(scenario, as_release) == graph(scenario, proposal)
    if piece in WHERE_IT_MATTERS:
        assert graph(scenario, proposal, memo=None) == graph(scenario, proposal)
    # An equivalent function turns the same reductions off, so any difference is the piece's.
    unchanged = base.derive("unchanged", **{piece: partial(getattr(base, piece))})
    assert graph(scenario, as_release) != graph(scenario, unchanged)


def test_workload_sets_act_as_sets():
    random = Random(0)
    for _ in range(200):
        a, b = ({random.randrange(90) for _ in range(random.randrange(6))} for _ in "ab")
        mine, other = set_of(a), set_of(b)
        assert (list(mine), len(mine), bool(mine)) == (sorted(a), len(a), bool(a))
        assert [set(mine | other), set(mine & other), set(mine - other)] == [a | b, a & b, a - b]
        assert all((w in mine) == (w in a) for w in a | b)


def test_no_workload_changes_its_status_unnoticed():
    alone = [State(Queues(**{field: only(0)})) for field in Queues._fields]
    phases = ("evicting", "reserved", "second_pass")
    alone += [State(holding=Holding(only(0), **{phase: only(0)})) for phase in phases]
    alone += [State(), State(holding=Holding(only(0)))]
    assert len({each.status(0) for each in alone}) == 8
    for before, after in product(alone, alone):
        assert list(before.moved_in(after)) == [0] * (before.status(0) != after.status(0))
