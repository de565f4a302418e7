"""The queue and the plugin's hooks, one rule at a time."""

import pytest
from attrs import evolve

from schedcheck import InputError
from schedcheck.coscheduling import RELEASES, ByTime, Node, Pod, PodGroup, Scenario, Timers
from tests.coscheduling.cases import Run, crowd, examine, gang

OLD, NEW = ["v0.19.8", "v0.22.6", "v0.30.12"], ["v0.33.5", "v0.34.7"]


def test_backoff_doubles_up_to_its_maximum():
    run = Run(crowd(1, tick=1), "v0.22.6", "create-all, try old-0, try new")
    for seconds in (1, 2, 4, 8, 10, 10):
        assert run.do("pod-deleted")["old-0"] == "backoff"
        assert f"wait {seconds + 1}s" not in run.enabled
        assert run.do(f"wait {seconds}s, backoff-ends")["old-0"] == "active"
        run.do("try old-0")


@pytest.mark.parametrize(("release", "stay"), [("v0.22.6", 60), ("v0.33.5", 300)])
def test_the_flush_takes_only_pods_that_stayed_strictly_longer(release, stay):
    run = Run(crowd(1), release, f"create-all, try old-0, try new, wait {stay}s")
    assert "flush" not in run.enabled
    assert run.do("wait 30s, flush")["old-0"] == "active"


@pytest.mark.parametrize("release", [*OLD, *NEW])
def test_an_idle_scheduler_pops_backoffq_only_in_new_releases(release):
    run = Run(crowd(1), release, "create-all, try old-0, try new, pod-deleted")
    assert ("try old-0" in run.enabled) == (release in NEW)


@pytest.mark.parametrize(
    ("release", "event", "status"),
    [
        ("v0.19.8", "pod-deleted", "backoff"),
        ("v0.19.8", "group-changed", "unschedulable"),
        ("v0.22.6", "pod-deleted", "unschedulable"),
        ("v0.22.6", "group-changed", "backoff"),
        ("v0.34.7", "pod-deleted", "unschedulable"),
        ("v0.34.7", "group-changed", "backoff"),
    ],
)
def test_which_events_wake_a_pod_that_prefilter_refused(release, event, status):
    assert Run(gang(2, 2), release).do(f"create a, try a, {event}")["a"] == status


def outcomes(run, event):
    moves = run.model.moves(run.states[-1])
    return [run.model.statuses(after) for move, after in moves if move.event == event]


def test_all_but_the_first_rejected_pod_may_miss_the_room_of_another():
    run = Run(gang(3, 2, arrivals="together"), "v0.30.12", "create-all, try a, try b")
    assert sorted((each["a"], each["b"]) for each in outcomes(run, "try c")) == [
        ("backoff", "unschedulable"),
        ("unschedulable", "backoff"),
        ("unschedulable", "unschedulable"),
    ]


def test_a_shorter_backoff_may_go_first_but_not_in_a_loop():
    run = Run(crowd(2), "v0.34.7", "create-all, try old-0, try old-1, try new, pod-deleted")
    tries = [move for move, _ in run.model.moves(run.states[-1]) if move.tried is not None]
    assert {move.event: move.passing for move in tries} == {"try old-0": False, "try old-1": True}


def test_a_replay_may_take_any_of_several_equal_nodes():
    run = Run(Scenario([Node("a"), Node("b")], [Pod("p")]), "v0.34.7", "create p")
    assert outcomes(run, "try p") == [{"p": "bound a"}, {"p": "bound b"}]


def test_priority_goes_before_age():
    pods = [Pod("low"), Pod("high", priority=1, preempts=False)]
    run = Run(Scenario([Node("n", 2)], pods), "v0.34.7", "create low, create high")
    assert run.enabled & {"try low", "try high"} == {"try high"}


@pytest.mark.parametrize(("release", "popped"), [("v0.34.7", "old-0"), ("default", "new")])
def test_only_the_default_sort_moves_a_failed_pod_back(release, popped):
    run = Run(crowd(2, attempt=15, events="steady"), release, "create-all, try old-0, try old-1")
    assert {event for event in run.enabled if "try" in event} == {f"try {popped}"}


def test_a_quorum_binds_all_who_wait():
    run = Run(gang(3, 3, arrivals="together"), "v0.19.8", "create-all, try a")
    assert run.do("try b") == {"a": "waiting n", "b": "waiting n", "c": "active"}
    assert set(run.do("try c").values()) == {"bound n"}


def test_running_pods_count_towards_the_quorum():
    scenario = gang(1, 2, Pod("z", 1, "g", node="n"), quorum=2)
    assert Run(scenario, "v0.34.7").do("create a, try a") == {"a": "bound n"}


def test_the_default_scheduler_binds_a_group_s_pods_one_by_one():
    assert Run(gang(3, 3), "default").do("create a, try a")["a"] == "bound n"


@pytest.mark.parametrize(
    ("release", "status"), [("v0.19.8", "unschedulable"), ("v0.22.6", "active")]
)
def test_a_waiting_pod_activates_its_siblings(release, status):
    run = Run(gang(2, 2), release, "create a, try a, wait 10s, create b")
    assert run.do("try b")["a"] == status


@pytest.mark.parametrize(("release", "status"), [("v0.22.6", "active"), ("v0.33.5", "backoff")])
def test_later_releases_activate_only_for_the_first_to_wait(release, status):
    pods = [Pod("a", 1, "g"), Pod("b", 9, "g"), Pod("c", 1, "g")]
    scenario = evolve(gang(3, 3, post_filter=False, arrivals="together"), pods=pods)
    assert Run(scenario, release).do("create-all, try a, try b, pod-deleted, try c")["b"] == status


@pytest.mark.parametrize(("post_filter", "status"), [(True, "unschedulable"), (False, "waiting n")])
def test_postfilter_turns_away_waiting_siblings(post_filter, status):
    scenario = gang(2, 1, post_filter=post_filter, arrivals="together")
    assert Run(scenario, "v0.22.6").do("create-all, try a, try b")["a"] == status


@pytest.mark.parametrize(
    ("release", "size", "percentage", "waits"),
    [
        ("v0.33.5", 10, 0, True),
        ("v0.33.5", 9, 50, False),
        ("v0.34.7", 5, 20, True),
        ("v0.34.7", 5, 19, False),
    ],
)
def test_postfilter_spares_a_group_that_is_nearly_complete(release, size, percentage, waits):
    scenario = gang(size, size - 1, reject_percentage=percentage, arrivals="together")
    run = Run(scenario, release, "create-all")
    statuses = run.do(", ".join(f"try {pod.name}" for pod in scenario.pods))
    assert (statuses["a"] == "waiting n") == waits


@pytest.mark.parametrize(
    ("release", "group_backoff", "status"),
    [("v0.22.6", 0, "unschedulable"), ("v0.33.5", 0, "waiting n"), ("v0.33.5", 5, "unschedulable")],
)
def test_a_rejected_group_is_refused_for_a_while(release, group_backoff, status):
    scenario = gang(3, 1, timers=Timers(group_backoff=group_backoff), arrivals="together")
    assert Run(scenario, release).do("create-all, try a, try b, try c")["c"] == status


def test_further_refusals_do_not_extend_a_denial():
    run = Run(gang(2, 2, tick=1), "v0.22.6", "create a, try a, wait 2s, create b")
    assert run.do("try b")["b"] == "unschedulable"
    assert run.do("wait 2s, group-changed, try a")["a"] == "waiting n"


@pytest.mark.parametrize(
    ("release", "status"), [("v0.22.6", "unschedulable"), ("v0.33.5", "active")]
)
def test_a_timeout_wakes_pods_that_lacked_room_only_in_new_releases(release, status):
    scenario = gang(2, 1, Pod("plain"), post_filter=False, arrivals="together")
    run = Run(scenario, release, "create-all, try a, try b, try plain, wait 10s")
    assert run.do("timeout g")["plain"] == status


@pytest.mark.parametrize(("cpu", "status"), [(2, "waiting n"), (3, "unschedulable")])
def test_prefilter_wants_room_for_min_resources(cpu, status):
    scenario = gang(2, 2, min_resources=cpu, arrivals="together")
    assert Run(scenario, "v0.34.7").do("create-all, try a")["a"] == status


def test_every_node_with_room_is_an_outcome():
    scenario = Scenario([Node("small", 1), Node("large", 2), Node("none", 0)], [Pod("p")])
    found = examine(scenario, "v0.34.7")
    statuses = {found.model.statuses(state)["p"] for state in found.graph.states}
    assert statuses == {"", "active", "bound small", "bound large"}


def test_possible_preemption_leaves_the_verdict_open():
    scenario = Scenario([Node("n", 1)], [Pod("low", node="n"), Pod("high", priority=1)])
    assert "preemption is not modelled" in examine(scenario, "v0.34.7").gap


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"attempt": 7}, "divide the 30 s"),
        ({"attempt": 0.0501}, "divide the 30 s"),
        ({"attempt": 5, "tick": 5}, "not both"),
        ({"events": "steady"}, "set the time of an attempt"),
        ({"events": "often"}, "use one of any, steady, none"),
        ({"nodes": []}, "0 Nodes"),
        ({"pods": [Pod("p"), Pod("p")]}, "given 2 times"),
        ({"pods": [Pod("p", 1, "g")]}, "PodGroup g, which is not given"),
        ({"pods": [Pod("p", 1, "ns/g")], "groups": [PodGroup("ns/g", 1)]}, "differ in namespace"),
    ],
)
def test_invalid_scenarios_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        examine(evolve(crowd(1), **changes), "v0.34.7")


@pytest.mark.parametrize(
    ("pieces", "message"),
    [
        ({"sort": min}, "no piece 'sort'"),
        ({"less": True}, "must be a function"),
        ({"repairs_heap": "yes"}, "True or False"),
        ({"max_unschedulable": 0}, "1 to 86,400 seconds"),
        ({"less": ByTime(lambda pod: pod.age)}, "policy mine: less raised AttributeError"),
        ({"activates": lambda gang: 1 / 0}, "policy mine: activates raised ZeroDivisionError"),
    ],
)
def test_a_faulty_policy_is_named(pieces, message):
    with pytest.raises(InputError, match=message):
        examine(gang(2, 2), RELEASES["v0.34.7"].derive("mine", **pieces))
