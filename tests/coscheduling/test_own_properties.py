"""Users' own properties of coscheduling."""

import pytest

from schedcheck import InputError, PolicyError, check, hunt, kueue
from schedcheck.coscheduling import RELEASES, Node, Pod, Scenario, eventually, every_step, invariant
from tests.coscheduling.cases import crowd, gang

NEWEST = "v0.34.7"
PAIR = gang(2, 2, arrivals="together")


def whole_or_nothing(cluster):
    """No group is bound in part."""
    bound = {g: sum(pod.status == "bound" for pod in cluster.members(g)) for g in cluster.groups}
    return all(count == 0 or count >= group.min_member for group, count in bound.items())


GANGS = invariant("gangs", whole_or_nothing)
RUNS = eventually("runs", lambda pod: not pod.could_bind)


def test_the_plugin_binds_groups_whole_and_the_plain_scheduler_does_not():
    assert check(PAIR, NEWEST, GANGS).verdict == "holds"
    (found,) = check(PAIR, "default", GANGS).counterexamples
    assert found.claim == "No group is bound in part."
    assert "The last state breaks the property gangs." in str(found)


def test_a_hunt_takes_one_too():
    assert hunt(RELEASES["default"], GANGS, examples=20).verdict == "violated"


def test_a_step_shows_its_event_and_the_pod_that_is_tried():
    def binds_what_it_tries(step):
        after = {pod.name: pod.status for pod in step.after.pods}
        return step.tried is None or after[step.tried.name] == "bound"

    direct = every_step("direct", binds_what_it_tries)
    assert check(PAIR, "default", direct).verdict == "holds"
    (found,) = check(PAIR, NEWEST, direct).counterexamples
    assert found.events[-1].startswith("try ")
    assert "The last step breaks the property direct." in str(found)


def test_eventually_agrees_with_starvation():
    for pods, verdict in ((1, "holds"), (2, "violated")):
        scenario = crowd(pods, attempt=15, events="steady", arrivals="listed")
        assert check(scenario, NEWEST, "starvation").verdict == verdict
        assert check(scenario, NEWEST, RUNS).verdict == verdict


def test_a_pod_that_ran_from_the_start_is_bound_and_is_judged_at_rest():
    scenario = Scenario([Node("n", 3)], [Pod("old", 2, node="n"), Pod("new")], arrivals="together")
    small = eventually("small", lambda pod: pod.status == "bound" and pod.request() < 2)
    found = check(scenario, NEWEST, small).counterexamples[0]
    assert (found.kind, "never comes true for pod" in str(found)) == ("at rest", True)


@pytest.mark.parametrize(
    ("holds", "message"),
    [
        (lambda cluster: not cluster.members("typo"), "there is no PodGroup typo"),
        (lambda cluster: all(p.request("cpus") < 9 for p in cluster.pods), "no resource 'cpus'"),
        (lambda cluster: None, "must give True or False"),
    ],
)
def test_a_slip_is_named(holds, message):
    with pytest.raises(InputError, match=message):
        check(PAIR, NEWEST, invariant("mine", holds))


def test_a_property_of_another_scheduler_is_refused():
    with pytest.raises(PolicyError, match="is about coscheduling, not kueue"):
        check(kueue.shapes(1, fair_sharing=False)[0], "v0.19.2", GANGS)
