"""Each way of saving work, against the search that does without it."""

from random import Random

import pytest
from attrs import evolve

from schedcheck._findings.replay import unmonitored
from schedcheck._search.goals import find
from schedcheck._search.graph import explore
from schedcheck.kueue import RELEASES, AdmissionCheck, ClusterQueue, Scenario, Workload
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.reductions import Reduction
from schedcheck.kueue._plugin import SCHEDULER
from schedcheck.kueue._properties.built_in import PROPERTIES

# One of each behaviour. v0.10 models too few of these scenarios.
RECENT = [each[-1] for each in SCHEDULER.alike_releases() if not each[-1].startswith("v0.10.")]


def drawn(seed):
    """Few distinct numbers, so that workloads are often identical or tie."""
    random = Random(seed)
    policy = RELEASES[random.choice(["v0.19.2", random.choice(RECENT)])]
    queues = [
        ClusterQueue(
            name,
            random.randrange(3),
            random.choice(["root"] * 7 + ["apart"]),
            queueing_strategy=random.choice(["BestEffortFIFO"] * 3 + ["StrictFIFO"]),
            within_cluster_queue=random.choice(
                ["Never", "LowerPriority", "LowerOrNewerEqualPriority"]
            ),
            reclaim_within_cohort=reclaim,
            borrow_within_cohort=random.choice(
                ["Never", "LowerPriority"][: 1 + (reclaim != "Never")]
            ),
            admission_checks=[AdmissionCheck()] * (random.random() < 0.1),
        )
        for name in "pqr"[: random.choice([1, 2, 2, 3])]
        for reclaim in [random.choice(["Never", "LowerPriority", "Any", "Any"])]
    ]
    workloads = [
        Workload(
            name,
            random.choice(queues).name,
            random.choice([1, 1, 2, 3]),
            priority=random.randrange(2),
        )
        for name in random.sample("abcd", 4)
    ]
    option = random.choice([None, None, None, "deletion", "retries", "recurring"])
    if option:
        workloads = [evolve(workloads[0], recurring=option == "recurring"), *workloads[1:3]]
    gates = {gate: not on for gate, on in policy._mechanics.gates.items() if random.random() < 0.2}
    scenario = Scenario(
        queues,
        workloads,
        fair_sharing=random.random() < 0.5,
        gates=gates,
        deletion=option == "deletion",
        retries=option == "retries",
    )
    return scenario, policy


def findings(model):
    """The length of the shortest trace for each property and kind; loops count only as found."""
    graph, found = explore(model), {}
    for name, checked in PROPERTIES.items():
        plan = checked.plan(model)
        for each in find(graph if plan.system is model else explore(plan.system), plan.goals):
            trace = unmonitored(plan, each).trace
            found.setdefault((name, each.fault.kind), trace.loop_start is None and len(trace.moves))
    return found


def assert_reductions_keep_findings(scenario, policy):
    whole = findings(KueueModel(scenario, policy, Reduction.NONE))
    for reduction in (*Reduction, Reduction.ALL):
        reduced = findings(KueueModel(scenario, policy, reduction))
        assert reduced.keys() == whole.keys(), reduction
        assert Reduction.COVERING in reduction or reduced == whole, reduction
    return whole


@pytest.mark.parametrize("seed", range(30))
def test_no_reduction_changes_a_finding(seed):
    assert_reductions_keep_findings(*drawn(seed))


@pytest.mark.parametrize("reduction", list(Reduction))
def test_each_reduction_saves_states(reduction):
    scenario = Scenario(
        [ClusterQueue("q", 3)],
        [Workload("a", "q"), Workload("b", "q"), Workload("c", "q", priority=1)],
    )
    whole, reduced = (
        explore(KueueModel(scenario, RELEASES["v0.19.2"], each))
        for each in (Reduction.NONE, reduction)
    )
    assert len(reduced.targets) < len(whole.targets)
