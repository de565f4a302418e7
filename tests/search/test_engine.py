from itertools import combinations, pairwise
from random import Random

import networkx as nx
import pytest

from schedcheck._base.errors import InputError, Unmodelled
from schedcheck._search import cycles
from schedcheck._search.budget import Budget
from schedcheck._search.cycles import Cycle
from schedcheck._search.goals import BadCycle, BadState, BadStep, Fault, find
from schedcheck._search.graph import explore
from schedcheck._search.shrink import shrink
from schedcheck._search.system import Monitored
from schedcheck._search.ties import every_outcome
from tests.search.toys import Table, TwoPhaseCommit

ANY_LOOP = BadCycle(Fault("loop"), Cycle())


def events(witness):
    return [move.event for move in witness.trace.moves]


@pytest.mark.parametrize(("managers", "states"), [(3, 288), (5, 8832)])
def test_two_phase_commit_has_the_known_number_of_states(managers, states):
    graph = explore(TwoPhaseCommit(managers))
    assert (len(graph.states), graph.gap) == (states, None)


def test_two_phase_commit_is_consistent_and_commits_by_a_shortest_run():
    graph = explore(TwoPhaseCommit(3))
    split = BadState(lambda s: [Fault("split")] * ({"committed", "aborted"} <= set(s[0])))
    done = BadState(lambda s: [Fault("done")] * (set(s[0]) == {"committed"}))
    assert [(w.fault.kind, len(events(w))) for w in find(graph, [split, done])] == [("done", 10)]


def test_a_spent_budget_leaves_a_gap():
    graph = explore(TwoPhaseCommit(5), Budget(states=100))
    assert graph.gap == "the budget of 100 states ran out"
    assert explore(TwoPhaseCommit(3), Budget(deadline=0)).gap == "the time budget ran out"
    assert "memory cap" in explore(TwoPhaseCommit(3), Budget(memory=1)).gap


def test_a_budget_must_be_positive():
    with pytest.raises(InputError, match="seconds must be positive"):
        Budget.of(seconds=float("nan"))


def test_an_unmodelled_state_leaves_a_gap_and_is_not_at_rest():
    class Partial(Table):
        def moves(self, state):
            if state == "b":
                raise Unmodelled("beyond the model")
            return super().moves(state)

    graph = explore(Partial("a go! b"))
    assert graph.gap == "beyond the model"
    assert find(graph, [BadState(lambda s: [Fault("stuck")], at_rest=True)]) == []


def test_a_step_that_the_model_cannot_judge_is_not_called_irrelevant():
    def relevant(state, move):
        raise Unmodelled("beyond the model")

    assert explore(Table("a go b")).any_step(relevant)


def test_a_cycle_that_neglects_an_enabled_event_is_unfair():
    system = Table("a spin! b", "b spin! a", "a leave! end", "b leave! end")
    assert find(explore(system), [ANY_LOOP]) == []


def test_an_event_that_is_only_sometimes_enabled_may_be_neglected():
    system = Table("a spin! b", "b spin! a", "a leave! end")
    (witness,) = find(explore(system), [ANY_LOOP])
    assert (events(witness), witness.trace.loop_start) == (["spin", "spin"], 0)


def test_the_reported_cycle_is_itself_fair():
    system = Table("a idle! a", "a work! b", "b back! a")
    (witness,) = find(explore(system), [ANY_LOOP])
    assert events(witness) == ["work", "back"]


def test_a_run_rests_only_where_no_fair_event_is_enabled():
    system = Table("a go! b", "b optional c")
    goal = BadState(lambda state: [Fault(state)], at_rest=True)
    assert [witness.fault.kind for witness in find(explore(system), [goal])] == ["b", "c"]


@pytest.mark.parametrize(
    ("way_out", "kind"),
    [("a leave! end", "escapable"), ("a leave end", "inescapable"), ("a idle! a", "inescapable")],
)
def test_a_loop_is_escapable_only_by_a_fair_run_of_its_own_moves(way_out, kind):
    system = Table("a hit! b", "b back! a", way_out)
    cycle = Cycle(along=lambda move: move.fair, takes=(lambda move: move.event == "hit",))
    (witness,) = find(explore(system), [BadCycle(Fault("loop"), cycle, graded=True)])
    assert witness.fault.kind == kind


def test_a_monitor_sees_history():
    system = Monitored(Table("a x a", "a y a"), "", lambda last, before, move, after: move.event)
    goal = BadStep(
        lambda before, move, after: [Fault("y, x")] * ((before[1], after[1]) == ("y", "x"))
    )
    assert [events(witness) for witness in find(explore(system), [goal])] == [["y", "x"]]


def is_fair(system, edges):
    enabled = [{m.event for m, _ in system.moves(source) if m.fair} for source, _, _ in edges]
    return set.intersection(*enabled) <= {event.rstrip("!") for _, event, _ in edges}


@pytest.fixture(params=["one by one", "in bulk"])
def either_way(request, monkeypatch):
    if request.param == "in bulk":
        monkeypatch.setattr(cycles, "BULK_CYCLES_FROM", 0)


def test_an_owed_event_happens_even_by_a_move_that_is_not_owed(either_way):
    (witness,) = find(explore(Table("a try! end", "a try a")), [ANY_LOOP])
    assert events(witness) == ["try"]


def test_each_of_many_owed_events_counts(either_way):
    spins = [f"a e{n}! a" for n in range(10)]
    assert find(explore(Table(*spins)), [ANY_LOOP])
    for n in (0, 7, 8, 9):
        leaves = Table(*spins[:n], f"a e{n}! end", *spins[n + 1 :])
        assert find(explore(leaves), [ANY_LOOP]) == []


@pytest.mark.parametrize("form", [Cycle, lambda test: Cycle(visits=(test,))])
def test_a_loop_through_what_is_not_modelled_leaves_a_gap(either_way, form):
    def test(state):
        if state == "a":
            raise Unmodelled("beyond the model")
        return True

    graph = explore(Table("a spin a", "a go b", "b turn b"))
    (witness,) = find(graph, [BadCycle(Fault("loop"), form(test))])
    assert (events(witness), graph.gap) == (["go", "turn"], "beyond the model")


@pytest.mark.parametrize("seed", range(150))
def test_fair_cycles_agree_with_trying_every_set_of_edges(either_way, seed):
    random = Random(seed)
    lines = [
        f"{random.randrange(4)} {random.choice(['p!', 'q!', 'r', 'p'])} {random.randrange(5)}"
        for _ in range(7)
    ]
    system = Table(*dict.fromkeys(lines))
    graph = explore(system)
    edges = [edge for edge in system.edges if edge[0] in graph.states]
    exists = any(
        is_fair(system, chosen) and nx.is_strongly_connected(nx.DiGraph([e[::2] for e in chosen]))
        for size in range(1, len(edges) + 1)
        for chosen in combinations(edges, size)
    )
    witnesses = find(graph, [ANY_LOOP])
    assert bool(witnesses) == exists
    for trace in (witness.trace for witness in witnesses):
        loop = trace.steps()[trace.loop_start :]
        assert trace.states[-1] == trace.states[trace.loop_start]
        assert all((move, after) in system.moves(before) for before, move, after in trace.steps())
        assert is_fair(system, [(before, move.event, after) for before, move, after in loop])


def test_every_way_to_break_ties_is_tried_once():
    def run(ties):
        first = ties.pick("ab")
        return first + (ties.pick("xyz") if first == "a" else ties.pick("!"))

    assert list(every_outcome(run)) == ["ax", "ay", "az", "b!"]


def test_shrinking_stops_at_a_local_minimum():
    def fewer(items):
        return (items[:i] + items[i + 1 :] for i in range(len(items)))

    def falls(items):
        return next((pair for pair in pairwise(items) if pair[0] > pair[1]), None)

    assert shrink((1, 2, 5, 3, 7), None, fewer, falls) == ((5, 3), (5, 3), True)
    assert shrink((1, 5, 3), "given", fewer, falls, Budget(deadline=0)) == (
        (1, 5, 3),
        "given",
        False,
    )
