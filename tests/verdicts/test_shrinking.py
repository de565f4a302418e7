"""Shrinking keeps the bug that the user's input has."""

import pytest

import schedcheck
from benchmarks.scenarios import flat
from schedcheck._analyses.prove.examples import Example
from schedcheck._analyses.remedies import advise
from schedcheck._base.interrupt import INTERRUPTED
from schedcheck._findings import examine
from schedcheck._search.budget import Budget
from schedcheck._search.graph import explore
from schedcheck.kueue import ClusterQueue, Scenario, Workload, eventually
from tests.data import ROOT
from tests.operator.configs import NEWEST


def test_wake_ups_still_hide_the_workload_that_fits():
    """https://github.com/kubernetes-sigs/kueue/issues/9715"""
    path = ROOT / "tests/cases/9715-wakeups-hide-the-tail.yaml"
    result = schedcheck.check(schedcheck.load(path, recurring=["churn"]), NEWEST, "starvation")
    assert result.verdict == "violated"
    for found in result.counterexamples:
        assert (found._finding.subjects, found.minimal) == (("owed",), True)
        names = [each.name for each in found.scenario.workloads]
        assert any(name.startswith("wide") for name in names)
        owed, loop = names.index("owed"), found._trace.states[found.loop_start :]
        assert all(found._model.decisions.could_proceed(state, owed) for state in loop)


def test_an_own_property_keeps_its_workload():
    runs = eventually("runs", lambda w: w.holds_quota)
    scenario = Scenario([ClusterQueue("q", 4)], [Workload("large", "q", 5)])
    for place in (0, 1):
        workloads = [*scenario.workloads]
        workloads.insert(place, Workload("small", "q", 0))
        result = schedcheck.check(scenario.replace(workloads=workloads), NEWEST, runs)
        assert [found._finding.subjects for found in result.counterexamples] == [("large",)]


def test_what_ctrl_c_cuts_short_is_not_blamed_on_the_budget():
    workloads = [Workload(f"w{n}", "q", priority=n) for n in range(3)]
    scenario = Scenario([ClusterQueue("q", 1)], workloads)
    (found,) = schedcheck.check(scenario, NEWEST, "priority-inversion").counterexamples
    (remark,) = advise(found, budget=Budget().ended(INTERRUPTED)).sentences()
    for text in (remark, str(Example(found, {"request(w0)": 1}, None, INTERRUPTED))):
        assert (INTERRUPTED in text, "budget" in text) == (True, False)


@pytest.mark.parametrize("name", ["priority-inversion", "needless-preemption"])
def test_stopping_at_the_first_witness_saves_states_and_changes_no_id(monkeypatch, name):
    def shrunk():
        states = []

        def counting(*arguments, **options):
            graph = explore(*arguments, **options)
            states.append(len(graph.states))
            return graph

        monkeypatch.setattr(examine, "explore", counting)
        result = schedcheck.check(flat(5), NEWEST, name)
        return [found.to_json() for found in result.counterexamples], sum(states)

    early, fewer = shrunk()
    monkeypatch.setattr(examine, "_watched", lambda model, plan, until: (plan.goals, None))
    whole, more = shrunk()
    assert early == whole != []
    assert fewer < more
