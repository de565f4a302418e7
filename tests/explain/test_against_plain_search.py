"""`explain` against a search of the plain model, with no reduction, memo or index."""

from collections import Counter
from functools import cache

import pytest
from attrs import evolve

from benchmarks.dumps import cluster
from schedcheck._analyses.explain import explain
from schedcheck._base.errors import Unmodelled
from schedcheck._findings.recording import load_recordings
from schedcheck._search.budget import Budget
from schedcheck._search.cycles import Cycle, fair_components
from schedcheck._search.graph import explore
from schedcheck._search.system import Restricted
from schedcheck.kueue import RELEASES, Scenario, Workload
from schedcheck.kueue._model.large import decisions
from schedcheck.kueue._model.large.model import LargeModel
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.reductions import Reduction
from schedcheck.kueue._promises.quota import fits
from tests.data import RECORDINGS
from tests.explain.dumps import TAGS, random_dump
from tests.operator.configs import NEWEST, running, team

SEEDS = range(4 * len(TAGS))
BUDGET = Budget(states=3000)


_dump = cache(random_dump)


def _own_events(model):
    return Restricted(model, lambda step: step.unprompted)


def plainly(scenario, policy):
    """Who can loop, who proceeds, and who ever gets quota. None if the search does not end."""
    graph = explore(_own_events(KueueModel(scenario, policy, Reduction.NONE, None)), BUDGET)
    if graph.gap:
        return None
    lasting = [node for node in range(graph.expanded) if graph.at_rest(node)]
    looping = set()
    for component in fair_components(graph, Cycle()):
        lasting += component
        steps = [graph.moves[edge] for node in component for edge in component[node]]
        looping |= {w for step in steps for p in step.preemptions for w in (p.victim, p.by)}
    ends, start = [graph.states[node] for node in lasting], graph.states[0]
    granted = {w for step in graph.moves for w in step.granted}
    with_quota = [set(end.holding.held - end.holding.evicting) for end in ends]
    proceeding = set.intersection(*with_quota)
    # A bare Pod that is preempted has had its turn.
    for w in set(start.pending).union(*with_quota):
        if all(w in held or w in end.gone for held, end in zip(with_quota, ends, strict=True)):
            proceeding.add(w)
    names = [f"default/{each.name}" for each in scenario.workloads]
    return [{names[w] for w in each} for each in (looping, proceeding - looping, granted)]


def agreement(scenario, policy):
    """The outlooks, once they have been held against the plain search."""
    if (plain := plainly(scenario, policy)) is None:
        return []
    *expected, granted = plain
    found = explain(scenario, policy, Budget())
    named = [{e.name for e in found.outlooks if e.outlook == o} for o in ("loops", "proceeds")]
    assert (found.gap, *named) == (None, *expected), (policy, scenario)
    assert {name for loop in found.loops for name in loop.workloads} == expected[0]
    never = {e.name for e in found.outlooks if e.outlook == "never" and not e.running}
    assert not never & granted, (policy, scenario)
    assert all(each.certain for each in found.outlooks)
    return found.outlooks


def test_random_dumps_get_the_outlooks_of_the_plain_search():
    outlooks, releases = set(), set()
    for scenario, policy in map(_dump, SEEDS):
        if found := agreement(scenario, policy):
            outlooks.update(each.outlook for each in found)
            releases.add(policy.release)
    assert outlooks == {"proceeds", "waits", "never", "loops"}
    assert releases == set(RELEASES)


@pytest.mark.parametrize(
    "gate", sorted({g for each in RELEASES.values() for g in each._mechanics.gates})
)
def test_each_gate_switched_gives_the_outlooks_and_cycles_of_the_plain_search(gate):
    compared = 0
    for seed in range(12):
        scenario, policy = random_dump(seed, gate)
        same_cycles(scenario, policy)
        compared += bool(agreement(scenario, policy)) and gate in dict(scenario.gates)
    assert compared >= 6


def test_a_search_that_is_cut_short_is_certain_only_of_what_a_whole_one_finds():
    cut = 0
    for scenario, policy in map(_dump, SEEDS[::2]):
        short, whole = (explain(scenario, policy, each) for each in (Budget(states=3), BUDGET))
        if short.gap and not whole.gap:
            cut += 1
            assert short.exit_status in (3, whole.exit_status or 3), (policy, scenario)
            for guess, known in zip(short.outlooks, whole.outlooks, strict=True):
                assert not guess.certain or guess.outlook == known.outlook, (policy, scenario)
    assert cut > 20


def test_recorded_dumps_get_the_outlooks_of_the_plain_search():
    seen = Counter()
    for recording in load_recordings(RECORDINGS / "v0.19.2-dumps.jsonl.gz"):
        scenario = recording.scenario()
        scenario = evolve(scenario, workloads=[each for each in scenario.workloads if each.exists])
        if len(scenario.workloads) <= 12:
            seen.update(each.outlook for each in agreement(scenario, RELEASES["v0.19.2"]))
    assert seen.keys() >= {"proceeds", "waits", "never"}


def test_twins_on_either_side_of_a_holder_s_age_do_not_share_an_attempt():
    queue = team("a", 1, within_cluster_queue="LowerOrNewerEqualPriority")
    ages = {"older": 0, "newer": 9}
    twins = [Workload(name, "a", {"gpu": 1}, created=age) for name, age in ages.items()]
    model = LargeModel(Scenario([queue], [*twins, running("holder", "a", 1, 5)]), NEWEST)
    assert [bool(model.decisions.way_in(model.initial, w)) for w in (0, 1)] == [True, False]


def test_a_run_goes_on_while_a_requeue_is_due():
    pod = evolve(running("pod", "a", 1), after_eviction="gone")
    pod = evolve(pod, admission=evolve(pod.admission, status="evicting"))
    scenario = Scenario([team("a", 1)], [pod, Workload("w", "a", {"gpu": 1}, created=9)])
    assert [each.outlook for each in agreement(scenario, NEWEST)] == ["never", "proceeds"]


def _short(state):
    holding = state.holding._replace(reserved_at=tuple(state.holding.reserved_at))
    return state._replace(holding=holding, timestamps=tuple(state.timestamps))


def same_cycles(scenario, policy, most=40):
    """Walks the large model, and gives the number of states whose cycles were compared."""
    large, plain = LargeModel(scenario, policy), KueueModel(scenario, policy, memo=None)
    assert _short(large.initial) == plain.initial
    states = [large.initial]
    for compared, state in enumerate(states):
        try:
            moves = [move for move in large.moves(state) if move[0].fair]
            expected = {each for each in plain.moves(_short(state)) if each[0].verb == "cycle"}
        except Unmodelled:
            return compared
        cycles = {(step, _short(after)) for step, after in moves if step.verb == "cycle"}
        assert cycles == expected, (policy, scenario)
        states += [after for _, after in moves if after not in states and len(states) < most]
    return len(states)


@pytest.mark.parametrize("kind", ["looping", "preempting", "restarted"])
def test_the_indexes_change_no_cycle_of_a_crowded_cluster(kind):
    scenario = cluster(240, kind)
    # The plain model tries every order of heads that tie, so here none do.
    aged = [
        w if w.admission else evolve(w, created=n) for n, w in enumerate(scenario.workloads, 999)
    ]
    assert same_cycles(evolve(scenario, workloads=aged), RELEASES["v0.19.2"], most=8) >= 8


def test_the_indexes_change_no_cycle(monkeypatch):
    monkeypatch.setattr(decisions, "_RUN", 2)
    assert sum(same_cycles(*_dump(seed)) for seed in SEEDS) > 2 * len(SEEDS)


@cache
def _waiting_at_rest():
    """Workloads that wait for room in a dump in which no holder changes."""
    found = []
    for scenario, policy in map(_dump, SEEDS):
        explanation, model = explain(scenario, policy, BUDGET), LargeModel(scenario, policy)
        outlooks = {each.name: each for each in explanation.outlooks}
        if not (explanation.gap or model.events(model.initial)):
            for w, workload in enumerate(scenario.workloads):
                outlook = outlooks[f"default/{workload.name}"]
                if outlook.reason.startswith("needs") and not outlook.running:
                    found.append((scenario, policy, w, outlook))
    return found


def _has_room(scenario, policy, name):
    model = KueueModel(scenario, policy)
    w = [each.name for each in scenario.workloads].index(name)
    return fits(model.decisions.usage(model.initial.holding), w)


@pytest.mark.parametrize("spared", [0, 1])
def test_the_finishes_named_make_room_and_each_is_needed(spared):
    assert len(_waiting_at_rest()) > 10
    for scenario, policy, w, outlook in _waiting_at_rest():
        gone = outlook.finishes[spared:]
        left = [each for each in scenario.workloads if f"default/{each.name}" not in gone]
        room = _has_room(evolve(scenario, workloads=left), policy, scenario.workloads[w].name)
        several_flavors = any(
            len(a.options) > 1 for a in KueueModel(scenario, policy).layout.asks[w]
        )
        assert room == (not spared) or (spared and several_flavors), (scenario, outlook)
