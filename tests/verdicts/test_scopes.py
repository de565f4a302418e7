"""A scope says only what was searched."""

import pytest

import schedcheck
from schedcheck._base.text import part_of
from schedcheck.kueue import ClusterQueue, Quota, Scenario, Workload, invariant
from schedcheck.kueue._plugin import SCHEDULER
from tests.operator.configs import NEWEST, team

THREE = Scenario([ClusterQueue("q", 2)], [Workload(name, "q") for name in "abc"])
MANY = Scenario([ClusterQueue("q", 2)], [Workload(f"w{n}", "q") for n in range(30)])


def tiers(scenario, **options):
    return list(SCHEDULER.survey(scenario, NEWEST, **options).tiers())


def test_a_resource_is_listed_only_for_the_queues_in_which_it_was_tried():
    both = ClusterQueue("both", [Quota(2, "gpu"), Quota(8, "cpu")])
    first, *_ = tiers(Scenario([both, ClusterQueue("plain", 4), ClusterQueue("empty", 0)]))
    tried = {
        (w.queue, resource)
        for probe in first.members
        for w in probe.scenario.workloads
        for resource, _ in w.pod_sets[0].requests
    }
    assert tried == {("both", "gpu"), ("plain", "cpu")}
    assert first.scope.endswith("resource: gpu in both; cpu in plain")
    assert " in 2 ClusterQueues" in first.scope


def test_a_tree_that_another_stands_for_is_listed():
    first, *_ = tiers(Scenario([team("a", 1, "x"), team("b", 1, "y")]))
    assert first.details["covered"][0]["requests"] == {"a": {"gpu": ["1"]}, "b": {"gpu": ["1"]}}


@pytest.mark.parametrize(
    ("classes", "reduced", "most", "phrase"),
    [
        ({"only": 0}, True, 1, "(one priority: 0;"),
        ({"high": 7}, True, 2, "(up to 2 priorities out of 0, 7;"),
        ({}, True, 4, "(up to 4 priorities;"),
        ({}, False, 4, "up to 4 priorities out of 0, 1, 2, 3;"),
    ],
)
def test_it_claims_the_priorities_that_were_tried(classes, reduced, most, phrase):
    found = tiers(Scenario([team("a", 1, None)], priority_classes=classes), reduced=reduced)
    sets = [probe.scenario.workloads for tier in found for probe in tier.members]
    assert max(len({w.priority for w in each}) for each in sets) == most
    assert [each["priorities"] for each in found[-1].details["covered"]] == [most]
    assert phrase in found[-1].scope
    assert "tied to a flavor" not in found[-1].scope


@pytest.mark.parametrize(
    "unfinished",
    [
        lambda: schedcheck.check(THREE, NEWEST, "quota-limits", states=3),
        lambda: schedcheck.check(MANY, NEWEST, "quota-limits", states=100),
        lambda: schedcheck.check(
            THREE, NEWEST, invariant("idle", lambda c: not c.workloads), states=3
        ),
        lambda: schedcheck.prove(THREE, NEWEST, "quota-limits", steps=3),
        lambda: schedcheck.prove([THREE, THREE], NEWEST, "quota-limits", steps=3),
        lambda: schedcheck.hunt(NEWEST, "quota-limits", examples=2, states=3),
    ],
)
def test_an_unfinished_search_does_not_claim_every_order(unfinished):
    result = unfinished()
    assert result.gap
    assert "every" not in result.scope


def test_shapes_that_keep_different_numbers_are_not_said_to_have_those_of_the_first():
    shapes = [Scenario(THREE.queues, [Workload("a", "q", priority=p)]) for p in (1, 7)]
    scope = schedcheck.prove(shapes, NEWEST, "quota-limits", pin=["priority"]).scope
    assert "priority(a) = 1" in scope
    assert "priority(a) = 7" in scope


def test_a_stopped_queue_is_not_said_to_have_nothing_pending():
    stopped = THREE.replace(queues=[ClusterQueue("q", 2, stop_policy="Hold")])
    result = schedcheck.check(stopped, NEWEST, "idle-quota")
    assert result.vacuous == "nothing is ever pending in an active queue"


def test_any_schedulers_scope_can_be_said_to_be_partial():
    assert part_of("every run of 2 pods") == "some runs of 2 pods"
    assert part_of("all runs") == "part of all runs"
