import json
import threading

import pytest

from schedcheck import InputError, hunt
from schedcheck._analyses.hunt.wire import pack, perform, unpack
from schedcheck.kueue import RELEASES, invariant
from schedcheck.plugin import scheduler_named

# A cluster's workers cannot import this file, so these have to travel whole.
LIMIT = 1


def holders(cluster):
    return sum(workload.holds_quota for workload in cluster.workloads)


ALONE = invariant("alone", lambda cluster: holders(cluster) <= LIMIT)
LOWEST_FIRST = RELEASES["v0.14.0"].derive(
    "lowest-first", queue_order=lambda a, b: a.priority < b.priority
)


def test_a_users_policy_and_property_give_the_same_result_on_any_number_of_workers():
    one, two = (hunt(LOWEST_FIRST, ALONE, examples=55, states=30, workers=n) for n in (1, 2))
    assert one.to_json() == two.to_json()
    [found] = two.counterexamples
    assert found.policy is LOWEST_FIRST
    assert [workload.name for workload in found.scenario.workloads] == ["w1", "w2"]
    assert two.details["scenarios"] == 55


@pytest.mark.parametrize("system", ["kueue", "coscheduling"])
def test_a_release_arrives_as_itself(system):
    scheduler = scheduler_named(system)
    releases = list(scheduler.releases.values())
    assert all(a is b for a, b in zip(releases, unpack(pack(releases, scheduler)), strict=True))


def test_a_users_policy_travels_whole_and_comes_back_as_itself():
    kueue = scheduler_named("kueue")
    job = pack((lambda unit: (unit, unit.name), [LOWEST_FIRST]), kueue)
    answer = perform("kueue", job, pack(LOWEST_FIRST, kueue, [LOWEST_FIRST]))
    policy, name = unpack(answer, [LOWEST_FIRST])
    assert (policy is LOWEST_FIRST, name) == (True, "lowest-first")


def test_what_cannot_travel_is_refused_with_the_way_out():
    lock = threading.Lock()
    with pytest.raises(InputError, match="use one worker"):
        pack(lambda: lock, scheduler_named("kueue"))


def test_a_quiet_hunt_is_undecided_and_says_what_it_covered():
    result = hunt("v0.14.0", "reservation-order", examples=12, states=20, seed=1)
    unfinished, exercised = result.details["unfinished"], result.details["exercised"]
    assert (result.verdict, result.sampled) == ("undecided", True)
    assert 0 < unfinished <= 12
    assert result.gap == (
        f"none found in 12 random scenarios, {unfinished} of them not searched to the end"
    )
    assert exercised["fair sharing"] + exercised["classical preemption"] == 12
    assert f"StrictFIFO ({exercised['StrictFIFO']})" in result.notes[-1]


def test_another_seed_draws_other_scenarios():
    states = {hunt("v0.19.2", "preemption-loop", examples=5, seed=seed).states for seed in (0, 1)}
    assert len(states) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"examples": 0}, "examples must be a positive"),
        ({"workers": 0}, "workers must be a positive"),
        ({"method": "guess"}, "use search or walk"),
        ({"system": "slurm"}, "not modelled"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        hunt("v0.19.2", "starvation", **arguments)


def test_a_faulty_policy_is_reported_and_not_taken_for_a_quiet_hunt():
    faulty = RELEASES["v0.19.2"].derive("faulty", offers=lambda head: 1 / 0)
    with pytest.raises(InputError, match="offers raised ZeroDivisionError"):
        hunt(faulty, "starvation", examples=5)


def test_the_command_writes_one_example_of_each_mechanism(run, tmp_path):
    hunted = ("hunt", "--release", "v0.14.1", "--property", "priority-inversion")
    result = run(*hunted, "--units", 1, "--out", "found", "--json")
    [found] = json.loads(result.stdout)["results"]
    causes = [(each["kind"], each["cause"]) for each in found["findings"]]
    assert result.exit_code == 1
    assert ("queued", "the sticky head goes before a higher priority") in causes
    assert len(set(causes)) == len(causes)
    assert sorted(tmp_path.glob("found/*.json")) == sorted(
        tmp_path / path for path in found["counterexamples"]
    )
    assert run("conform", *found["counterexamples"]).exit_code == 0
