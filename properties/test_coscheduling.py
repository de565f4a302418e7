"""Starvation under the coscheduling plugin, its fix, and the proposals from upstream threads.

https://github.com/kubernetes-sigs/scheduler-plugins/issues/110
"""

import pytest
from attrs import evolve

from properties import coscheduling_proposals as proposals
from schedcheck import check, hunt
from schedcheck.coscheduling import Node, Pod, PodGroup, Scenario, Timers

OLD_PODS = "never-tried: older pods without a group"
OLD_GROUP = "never-tried: the pods of a group fail"
BURIED = "never-tried: it lies in the heap"
SIBLINGS = "never-tried: siblings whose names sort first"
SPARES = "never-tried: spare pods of a running group"
IN_TURN = "never-bound: the pods of its group wait at Permit in turn"
STALE_KEY = "wrong-pop: a pod's sort time changed"

# Every release of the plugin has these, but a short hunt need not come across them.
RARER = (
    SIBLINGS,
    SPARES,
    "never-bound: another group holds the room",
    "never-bound: other pods are tried between",
    "never-bound: a sibling that finds no room",
)


def hunted(claim, policy, name="starvation", examples=150):
    examples = claim.budget(examples)
    workers = None if claim.deep else 1
    return hunt(
        policy, name, system="coscheduling", examples=examples, seed=claim.seed, workers=workers
    )


def busy(*rivals, groups=()):
    """A scheduler kept busy by these pods, and a pod that fits. All are created in any order."""
    pods = [*rivals, Pod("newcomer", 1)]
    return Scenario([Node("node", 1)], pods, groups, attempt=15, events="steady")


def oversized(count, group=None):
    return [Pod(f"{group or 'old'}-{n}", 2, group) for n in range(1, count + 1)]


PLAIN_PODS = busy(*oversized(2))
SMALL_GANG = busy(*oversized(3, "gang"), groups=[PodGroup("gang", 3)])
LARGE_GANG = evolve(busy(*oversized(6, "gang"), groups=[PodGroup("gang", 6)]), arrivals="listed")
SPARE_PODS = busy(
    Pod("gang-0", 0, "gang", node="node"), *oversized(2, "gang"), groups=[PodGroup("gang", 1)]
)
# With the timers of the sample configuration that came with v0.19.8.
SCALED_UP = Scenario(
    [Node("node", 3)],
    [Pod(f"replica-{n}", 1, "app") for n in (1, 2, 3)],
    [PodGroup("app", 3)],
    timers=Timers(permit_wait=10, denied=3),
    events="none",
)


# With no scenario given.


def test_both_reported_bugs_are_found_in_v0_19(claim):
    result = hunted(claim, "v0.19.8")
    claim.known(result, OLD_PODS, OLD_GROUP, IN_TURN, rare=RARER)


def test_old_pods_starve_newer_ones_up_to_v0_33(claim):
    result = hunted(claim, "v0.33.5")
    claim.known(result, OLD_PODS, OLD_GROUP, rare=RARER)


def test_the_starvation_seen_on_v0_30_needs_enough_old_pods(claim):
    """Attempts of a second and a backoff of two, as it was tried on the real scheduler."""
    slowed = evolve(PLAIN_PODS, attempt=1, timers=Timers(max_backoff=2), arrivals="together")
    crowded = evolve(slowed, pods=busy(*oversized(6)).pods)
    claim.known(check(crowded, "v0.30.12", "starvation"), OLD_PODS)
    claim.holds(check(crowded, "default", "starvation"))
    claim.holds(check(slowed, "v0.30.12", "starvation"))


def test_the_default_sort_starves_no_pod(claim):
    claim.holds(hunted(claim, "default", examples=100))


@pytest.mark.parametrize("scenario", [PLAIN_PODS, SMALL_GANG, LARGE_GANG, SPARE_PODS])
def test_the_default_sort_is_a_control(claim, scenario):
    claim.holds(check(evolve(scenario, arrivals="together"), "default", "starvation"))


# A group of three, scaled up from two pods.


def test_a_scaled_up_group_never_gathers_without_activation(claim):
    claim.known(check(SCALED_UP, proposals.without_activation, "starvation"), IN_TURN)


def test_the_reported_group_of_three_never_gathers(claim):
    # It would otherwise shrink to a group of two, which is not the case that was reported.
    claim.known(check(SCALED_UP, "v0.19.8", "starvation", keep_configuration=True), IN_TURN)


@pytest.mark.parametrize("policy", [proposals.with_activation, "v0.22.6", "v0.34.7"])
def test_activation_gathers_a_scaled_up_group(claim, policy):
    claim.holds(check(SCALED_UP, policy, "starvation"))


# Is the fix in v0.34.7 complete?


def test_the_fix_moves_a_failing_group_back(claim):
    claim.known(check(SMALL_GANG, "v0.33.5", "starvation"), OLD_GROUP)
    claim.holds(check(SMALL_GANG, "v0.34.7", "starvation"))


def test_the_fix_is_not_complete(claim):
    result = hunted(claim, "v0.34.7", examples=100)
    claim.known(result, OLD_PODS, rare=(BURIED, *RARER))


@pytest.mark.parametrize(("scenario", "finding"), [(SPARE_PODS, SPARES), (LARGE_GANG, BURIED)])
def test_the_fix_misses_some_groups_too(claim, scenario, finding):
    claim.known(check(scenario, "v0.34.7", "starvation"), finding)


def test_the_fix_breaks_the_heap(claim):
    claim.holds(hunted(claim, "v0.33.5", "queue-order", 40))
    claim.known(hunted(claim, "v0.34.7", "queue-order", 40), STALE_KEY)


def test_moving_plain_pods_back_closes_their_gap(claim):
    claim.holds(check(PLAIN_PODS, proposals.plain_pods_move_back, "starvation"))


# The proposal to sort by the group's last attempt.


@pytest.mark.parametrize("scenario", [PLAIN_PODS, SMALL_GANG, SPARE_PODS])
def test_sorting_by_the_last_attempt_ends_the_small_cases(claim, scenario):
    claim.holds(check(scenario, proposals.last_attempt, "starvation"))


def test_sorting_by_the_last_attempt_breaks_the_heap(claim):
    claim.known(hunted(claim, proposals.last_attempt, "queue-order", 40), STALE_KEY)
    claim.known(check(LARGE_GANG, proposals.last_attempt, "starvation"), BURIED)


def test_repairing_the_heap_mends_that(claim):
    claim.holds(check(SMALL_GANG, proposals.last_attempt_repaired, "queue-order"))
    claim.holds(check(LARGE_GANG, proposals.last_attempt_repaired, "starvation"))


def test_siblings_still_starve_each_other_by_name(claim):
    pods = [*oversized(2, "gang"), Pod("gang-3", 1, "gang")]
    scenario = evolve(PLAIN_PODS, pods=pods, groups=[PodGroup("gang", 1)])
    claim.known(check(scenario, proposals.last_attempt_repaired, "starvation"), SIBLINGS)


def test_choosing_the_time_by_the_pair_is_not_an_order(claim):
    scenario = busy(*oversized(2, "gang"), groups=[PodGroup("gang", 2)])
    result = check(scenario, proposals.by_pair, "queue-order")
    claim.known(result, "not-an-order", rare=["wrong-pop: the comparator"])
