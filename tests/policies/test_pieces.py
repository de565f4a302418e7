"""A policy whose pieces are all replaced by equivalent functions behaves as its release does."""

import csv
from functools import partial
from itertools import islice

import pytest

import schedcheck
from schedcheck._findings.examine import Examiner
from schedcheck._findings.recording import load_recordings
from schedcheck._findings.replay import Replay
from schedcheck._search.graph import explore
from schedcheck.kueue import (
    RELEASES,
    ClusterQueue,
    Quota,
    Scenario,
    Workload,
    eventually,
    invariant,
)
from schedcheck.kueue._model.keys import visible
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.reductions import Reduction
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.kueue._scheduler.policy import Pieces
from tests.data import KUEUE_RECORDINGS, SCENARIOS

# Any timer of one's own asks for the model of timers, which has tests of its own.
PIECES = [piece for piece in Pieces.__annotations__ if piece not in ("memory", "timer")]
BASE = RELEASES["v0.19.2"]

pytestmark = pytest.mark.filterwarnings("ignore:.*does nothing under fair sharing")


def disguised(release, *pieces):
    base = RELEASES[release]
    return base.derive("disguised", **{piece: partial(getattr(base, piece)) for piece in pieces})


def scenario(name):
    return schedcheck.load(SCENARIOS / f"{name}.yaml")


@pytest.mark.parametrize("file", KUEUE_RECORDINGS, ids=lambda path: path.name)
def test_equivalent_pieces_match_the_recordings(file):
    for recording in islice(load_recordings(file), 6):
        read = recording.scenario()
        for pieces in (PIECES, ["may_preempt"], ["queue_order", "wakes"]):
            model = recording.scheduler.replaying(read, disguised(recording.release, *pieces))
            assert Replay(model, recording.steps).divergence is None, (recording.name, pieces)


def expected_verdicts():
    with (SCENARIOS / "expected.tsv").open() as file:
        rows = csv.DictReader(file, delimiter="\t")
        return [tuple(row.values())[:4] for row in rows if row["scenario"] != "six-workloads"]


@pytest.mark.parametrize(("name", "release", "checked", "verdict"), expected_verdicts())
def test_equivalent_pieces_give_the_same_findings(name, release, checked, verdict):
    theirs, mine = (
        Examiner(scenario(name), policy).examine(PROPERTIES[checked])
        for policy in (RELEASES[release], disguised(release, *PIECES))
    )
    assert mine.gap is None
    assert bool(mine.witnesses) == (verdict == "violated")
    assert {kind for kind, _ in mine.witnesses} == {kind for kind, _ in theirs.witnesses}


def victims(change):
    return {change.workload} if change.by else set()


def test_skipping_covered_states_loses_no_behaviour_of_a_policy_with_memory():
    policy = BASE.derive(
        "wary",
        memory=frozenset(),
        remember=lambda memory, change: (
            memory - {change.workload} if change.after == "finished" else memory | victims(change)
        ),
        offers=lambda head: head.name != "j03" or not head.snapshot.memory,
    )

    def behaviour(reductions):
        graph = explore(KueueModel(scenario("sticky-head-inversion"), policy, reductions))
        return len(graph.states), set(map(visible, graph.states))

    (fewer, reduced), (every, full) = behaviour(Reduction.ALL), behaviour(Reduction.NONE)
    assert fewer < every
    assert reduced == full


def changes(policy, workloads, events, queues=None):
    """What each event changes, on a run that has no ties."""
    queues = queues or [ClusterQueue("q", 2, within_cluster_queue="LowerPriority")]
    model = KueueModel(Scenario(queues, workloads), policy)
    state, changed = model.initial, []
    for event in events.split(", "):
        [(move, after)] = [pair for pair in model.moves(state) if pair[0].event == event]
        changed.append(model.changes(state, move, after))
        state = after
    return changed


ADMITTED = "admitted cpu=default"
SMALL = [Workload("a", "q"), Workload("b", "q"), Workload("c", "q", priority=1)]
LARGE = [Workload("a", "q", 2), Workload("b", "q", 2)]
PAIR = [ClusterQueue("q", 0, "pool"), ClusterQueue("r", 0, "pool"), ClusterQueue("s", 1, "pool")]
RIVALS = [Workload("a", "q"), Workload("b", "r")]
FILL = "submit a, cycle, submit b, cycle"


@pytest.mark.parametrize(
    ("pieces", "workloads", "queues", "events", "usually", "instead"),
    [
        (
            {"queue_order": lambda a, b: a.created > b.created},
            *(SMALL, None, "submit a, submit b, cycle", {"a": ADMITTED}, {"b": ADMITTED}),
        ),
        (
            {"offers": lambda head: not head.peers},
            *(SMALL, None, FILL, {"b": ADMITTED}, {}),
        ),
        (
            {"head_order": lambda a, b: a.workload.created > b.workload.created},
            *(RIVALS, PAIR, "submit a, submit b, cycle", {"a": ADMITTED}, {"b": ADMITTED}),
        ),
        (
            {"reserves_for": lambda waiting, head: waiting.name == "b"},
            *(RIVALS, PAIR, "submit a, submit b, cycle", {"a": ADMITTED}, {"b": ADMITTED}),
        ),
        (
            {"may_preempt": lambda preemptor, candidate: candidate.name == "a"},
            *(SMALL, None, f"{FILL}, submit c, cycle"),
            *({"b": "evicting InClusterQueue c"}, {"a": "evicting InClusterQueue c"}),
        ),
        (
            {"victim_order": lambda a, b, preemptor: a.reserved_at < b.reserved_at},
            *(SMALL, None, f"{FILL}, submit c, cycle"),
            *({"b": "evicting InClusterQueue c"}, {"a": "evicting InClusterQueue c"}),
        ),
        (
            {"wakes": lambda workload: workload.priority > 0},
            *(LARGE, None, f"{FILL}, finish a, requeue", {"b": "queued"}, {}),
        ),
    ],
)
def test_each_piece_decides_what_it_names(pieces, workloads, queues, events, usually, instead):
    assert changes(BASE, workloads, events, queues)[-1] == usually
    assert changes(BASE.derive("mine", **pieces), workloads, events, queues)[-1] == instead


def test_room_is_kept_for_all_that_a_blocked_head_asks_not_only_for_what_it_holds_back():
    queues = [ClusterQueue("q", Quota(1, borrowing_limit=2), "pool"), ClusterQueue("r", 3, "pool")]
    workloads = [Workload("a", "q", 2), Workload("big", "q", 3), Workload("b", "r", 1)]
    first = BASE.derive("first", head_order=lambda a, b: a.workload.created < b.workload.created)
    keeping = first.derive("keeping", reserves_for=lambda waiting, head: waiting.name == "big")
    events = "submit a, cycle, submit big, submit b, cycle"
    assert changes(first, workloads, events, queues)[-1]["b"] == ADMITTED
    assert "b" not in changes(keeping, workloads, events, queues)[-1]


def test_a_policy_may_ask_for_other_wake_ups():
    eager = BASE.derive("eager", requests_wake_up=lambda before, after: after == "inadmissible")
    assert changes(eager, LARGE, f"{FILL}, requeue")[-1] == {"b": "queued"}


@pytest.mark.parametrize("release", ["v0.14.1", "v0.19.2"])
def test_memory_sees_every_change(release):
    def remember(memory, change):
        return (*memory, (change.workload, change.before, change.after, change.by))

    workloads = [Workload("a", "q", 2), Workload("c", "q", 2, priority=1)]
    queue = ClusterQueue("q", 2, within_cluster_queue="LowerPriority")
    policy = RELEASES[release].derive("diary", memory=(), remember=remember)
    model = KueueModel(Scenario([queue], workloads), policy)
    state = model.initial
    events = "submit a, cycle, submit c, cycle, evicted a, cycle, cycle, finish c, requeue"
    for event in events.split(", "):
        state = next((after for move, after in model.moves(state) if move.event == event), state)
    assert state.memory == (
        ("a", "", "queued", None),
        ("a", "queued", "admitted", None),
        ("c", "", "queued", None),
        ("a", "admitted", "evicting", "c"),
        ("a", "evicting", "queued", None),
        ("c", "queued", "admitted", None),
        ("a", "queued", "inadmissible", None),
        ("c", "admitted", "finished", None),
        ("a", "inadmissible", "queued", None),
    )


def test_a_policy_cannot_pass_by_redefining_could_proceed():
    pacifist = BASE.derive("pacifist", may_preempt=lambda preemptor, candidate: False)
    assert schedcheck.check(scenario("put-back-loop"), pacifist, "preemption-loop").vacuous
    starved = schedcheck.check(scenario("put-back-loop"), pacifist, "starvation")
    assert "The policy allows it too few victims" in str(starved.counterexamples[0])


@pytest.mark.parametrize("checked", ["priority-inversion", "reservation-order"])
def test_a_policy_cannot_pass_by_redefining_ahead(checked):
    strict = Scenario([ClusterQueue("q", 2, queueing_strategy="StrictFIFO")], SMALL)
    reverse = BASE.derive("reverse", queue_order=lambda a, b: BASE.queue_order(b, a))
    assert schedcheck.check(strict, BASE, checked).verdict == "holds"
    assert schedcheck.check(strict, reverse, checked).verdict == "violated"


def test_an_invariant_is_checked_in_every_state():
    def within(cluster):
        """No queue borrows."""
        return all(cluster.usage(queue) <= cluster.nominal(queue) for queue in cluster.queues)

    checked = invariant("within-nominal", within)
    assert (
        schedcheck.check(Scenario([ClusterQueue("q", 2)], SMALL), BASE, checked).verdict == "holds"
    )
    [found] = schedcheck.check(Scenario(PAIR, RIVALS), BASE, checked).counterexamples
    assert (found.claim, len(found.events), found.events[-1]) == ("No queue borrows.", 2, "cycle")


def test_an_own_property_sees_orders_that_reductions_forget():
    def in_order(cluster):
        ranks = [w.created for w in cluster.workloads]
        return ranks == sorted(ranks)

    twins = Scenario([ClusterQueue("q", 2)], SMALL[:2])
    assert schedcheck.check(twins, BASE, invariant("in-order", in_order)).verdict == "violated"


def test_eventually_counts_only_fair_runs_and_runs_that_come_to_rest():
    runs = eventually("runs", lambda w: w.status == "admitted")
    assert schedcheck.check(Scenario([ClusterQueue("q", 4)], LARGE), BASE, runs).verdict == "holds"
    [found] = schedcheck.check(Scenario([ClusterQueue("q", 2)], LARGE), BASE, runs).counterexamples
    assert (found.kind, found.loop_start) == ("at rest", None)


def test_eventually_finds_a_wait_that_goes_round_a_loop():
    runs = eventually("runs", lambda w: w.name != "owner" or w.holds_quota)
    reported = scenario("blocked-head-reclaim-loop")
    [found] = schedcheck.check(reported, "v0.14.0", runs).counterexamples
    assert found.kind == "for ever"
    assert found.loop_start is not None
    assert schedcheck.check(reported, "v0.14.1", runs).verdict == "holds"
