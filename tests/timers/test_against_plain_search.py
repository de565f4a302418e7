"""Memoising, reductions and each source of `holds`, against a search that saves no work."""

from itertools import product

import pytest
from attrs import evolve

import schedcheck
from schedcheck._search.goals import find
from schedcheck._search.graph import explore
from schedcheck.kueue import ClusterQueue, Scenario, Workload
from schedcheck.kueue._model.reductions import Reduction
from schedcheck.kueue._model.timed import model_of
from schedcheck.kueue._properties.built_in import PROPERTIES
from tests.kueue.test_memoising import graph
from tests.kueue.test_reductions import findings
from tests.timers.inputs import BLOCKING, NEWEST, ONCE_AFTER_A_WHILE, PREEMPTING, by_usage, drawn

CASES = [*map(drawn, (0, 1, 2, 3, 4, 6, 7)), (PREEMPTING, ONCE_AFTER_A_WHILE)]


def violates(scenario, policy, name):
    plan = PROPERTIES[name].plan(model_of(scenario, policy, Reduction.NONE, memo=None))
    return bool(find(explore(plan.system), plan.goals))


@pytest.mark.parametrize(("scenario", "policy"), CASES)
def test_memoising_changes_no_state_or_move(scenario, policy):
    plain = graph(scenario, policy, Reduction.NONE, memo=None)
    assert graph(scenario, policy, Reduction.NONE) == plain


@pytest.mark.parametrize(("scenario", "policy"), CASES)
def test_the_reductions_change_no_finding(scenario, policy):
    whole = findings(model_of(scenario, policy, Reduction.NONE))
    assert findings(model_of(scenario, policy)).keys() == whole.keys()


@pytest.mark.parametrize(("scenario", "policy"), CASES[:3])
def test_a_timed_model_offers_no_packed_form(scenario, policy):
    assert model_of(scenario, policy).packed() is None


@pytest.mark.parametrize(
    ("scenario", "release", "name"),
    [
        (PREEMPTING.replace(slow_pods=True), "v0.19.2", "preemption-loop"),
        (PREEMPTING.replace(wait_for_pods_ready=BLOCKING), "v0.19.2", "preemption-loop"),
        (by_usage(("a1", 0), ("b1", 0), weight=0), "v0.18.4", "priority-inversion"),
        (by_usage(("a1", 0), ("b1", 0), weight=0), "v0.18.5", "priority-inversion"),
    ],
)
def test_a_proof_agrees_with_plain_search_of_its_numbers(scenario, release, name):
    policy = schedcheck.kueue.RELEASES[release]
    instances = (
        scenario.replace(
            queues=[evolve(scenario.queues[0], quotas=quota)],
            workloads=[
                evolve(w, pod_sets=size, priority=priority)
                for w, size, priority in zip(scenario.workloads, sizes, (level, 0), strict=True)
            ],
        )
        for quota, level, *sizes in product((1, 2), (0, 1), (1, 2), (0, 1))
    )
    violated = any(violates(each, policy, name) for each in instances)
    assert schedcheck.prove(scenario, policy, name).verdict == ("violated" if violated else "holds")


def test_generated_workloads_are_spread_over_the_local_queues():
    empty = by_usage(weight=0)
    result = schedcheck.check(empty, "v0.18.4", "priority-inversion", states=1500)
    assert "weight 0 goes first" in {each.kind for each in result.counterexamples}


def test_block_admission_joins_cohort_trees_in_a_survey():
    queues = [ClusterQueue(name, 1) for name in "pq"]
    workloads = [Workload(f"{q}{n}", q) for q in "pq" for n in range(4)]
    scenario = Scenario(queues, workloads, wait_for_pods_ready=BLOCKING)
    scheduler = schedcheck.plugin.scheduler_named("kueue")
    assert scheduler.survey(scenario, NEWEST).parts() == [scenario]
