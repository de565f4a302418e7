"""A policy is its pieces: what it is called, or was derived from, changes nothing."""

from random import Random

import pytest
from attrs import evolve, fields_dict

from schedcheck.coscheduling import RELEASES, ByTime, Node, Pod, PodGroup, Policy, Scenario, Timers
from schedcheck.coscheduling._plugin import SCHEDULER
from tests.coscheduling.cases import crowd, examine, findings, gang

PIECES = [piece for piece in fields_dict(Policy) if piece not in ("name", "release")]
SCENARIOS = [
    crowd(2, attempt=15, events="none", arrivals="any"),
    gang(2, 1, Pod("plain"), arrivals="together"),
    gang(3, 2, attempt=10, events="steady", arrivals="together"),
]


def searched(scenario, policy):
    found = examine(scenario, policy, states=200)
    return list(found.graph.steps()), list(found.witnesses), found.vacuous


@pytest.mark.parametrize("piece", PIECES)
def test_a_piece_acts_alike_in_a_release_and_in_a_derived_policy(piece):
    base = RELEASES["v0.34.7"]
    others = {getattr(each, piece) for each in RELEASES.values()} - {getattr(base, piece)}
    for value in others or {not getattr(base, piece)}:
        as_release, derived = evolve(base, **{piece: value}), base.derive("mine", **{piece: value})
        for scenario in SCENARIOS:
            assert searched(scenario, as_release) == searched(scenario, derived)


@pytest.mark.parametrize("release", RELEASES)
def test_a_release_is_the_same_as_its_pieces_in_another(release):
    real = RELEASES[release]
    base = RELEASES["v0.34.7" if release == "default" else "default"]
    rebuilt = base.derive("mine", **{piece: getattr(real, piece) for piece in PIECES})
    for scenario in [*SCENARIOS, gang(2, 1)]:
        assert searched(scenario, real) == searched(scenario, rebuilt)


def test_a_release_whose_order_reads_names_has_its_pods_created_in_every_order():
    # Only `b` keeps its place when it fails, and it is ahead of `a` only if created first.
    less = ByTime(lambda pod: pod.initial_attempt if pod.name.endswith("b") else pod.timestamp)
    scenario = Scenario([Node("n", 1)], [Pod("a", 2), Pod("b", 2)], attempt=15, events="steady")
    model = SCHEDULER.model(scenario, evolve(RELEASES["v0.34.7"], less=less))
    assert {"create a", "create b"} <= {move.event for move, _ in model.moves(model.initial)}


def test_a_policy_that_gathers_owes_nothing_to_a_group_that_cannot_start():
    assert not findings(gang(2, 1), RELEASES["default"].derive("mine", gathers=True))


def test_a_scenario_and_its_parts_are_copied_with_changes():
    scenario = gang(2, 2, Pod("p", {"memory": "1Gi", "cpu": "500m"}), min_resources=2)
    changed = scenario.replace(
        nodes=[evolve(scenario.nodes[0], name="m")],
        pods=[evolve(scenario.pods[-1], priority=1)],
        groups=[evolve(scenario.groups[0], min_member=1)],
        timers=evolve(scenario.timers, denied=4),
    )
    assert changed == Scenario(
        [Node("m", 2)],
        [Pod("p", {"memory": "1Gi", "cpu": "500m"}, priority=1)],
        [PodGroup("g", 1, min_resources=2)],
        timers=Timers(permit_wait=10, denied=4),
    )
    assert len(scenario.pods) == 3


def test_a_copy_without_changes_is_equal():
    for seed in range(30):
        drawn = SCHEDULER.draw(Random(seed), RELEASES["v0.34.7"], "starvation")
        assert drawn.replace() == drawn
        for part in (*drawn.nodes, *drawn.pods, *drawn.groups, drawn.timers):
            assert evolve(part) == part
