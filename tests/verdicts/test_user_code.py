"""What a user's function names must exist in their input, but not in scenarios of our making."""

import pytest

import schedcheck
from schedcheck import PolicyError, coscheduling
from schedcheck._analyses.remedies import remedies
from schedcheck.kueue import RELEASES, ClusterQueue, Quota, Scenario, Workload, invariant
from tests.operator.configs import NEWEST, team

GPU = "example.com/gpu"
CPUS = Scenario([ClusterQueue("q", 1)], [Workload("w", "q")])
BOTH = Scenario(
    [ClusterQueue("q", [Quota(2), Quota(2, GPU)]), ClusterQueue("idle", 1)],
    [Workload(name, "q", {"cpu": 1, GPU: 1}) for name in "abc"],
)
NO_GPUS = invariant("no-gpus", lambda c: all(c.usage(q, GPU) == 0 for q in c.queues))
MISSPELT = invariant("misspelt", lambda c: all(c.usage(q, "cpus") == 0 for q in c.queues))


@pytest.mark.parametrize(
    "analysis",
    [
        lambda: schedcheck.check(CPUS, NEWEST, MISSPELT),
        lambda: schedcheck.check(CPUS.replace(workloads=()), NEWEST, MISSPELT),
        lambda: schedcheck.prove(CPUS, NEWEST, MISSPELT),
        lambda: schedcheck.hunt(NEWEST, MISSPELT, examples=1),
        lambda: schedcheck.compare(CPUS, "v0.14.1", NEWEST, MISSPELT),
        lambda: schedcheck.compare([CPUS], "v0.14.1", NEWEST, MISSPELT),
    ],
)
def test_an_unknown_resource_is_an_error_in_every_analysis(analysis):
    with pytest.raises(PolicyError, match=r"property misspelt: there is no resource 'cpus', only"):
        analysis()


def test_the_default_resource_is_unknown_in_a_cluster_without_it():
    frugal = invariant("frugal", lambda c: all(c.usage(q) <= c.nominal(q) for q in c.queues))
    with pytest.raises(PolicyError, match="no resource 'cpu', only gpu"):
        schedcheck.check(Scenario([team("a", 1)]), NEWEST, frugal)


def test_shrinking_keeps_the_queues_and_resources_that_are_named():
    named = invariant("named", lambda c: c.usage("idle", GPU) + c.usage("q") < 2)
    (found,) = schedcheck.check(BOTH, NEWEST, named).counterexamples
    assert [queue.name for queue in found.scenario.queues] == ["q", "idle"]
    assert len(found.scenario.workloads) < 3


def test_scenarios_that_lack_the_resource_are_passed_over():
    assert schedcheck.hunt(NEWEST, NO_GPUS, examples=2, states=50).verdict == "violated"
    after = schedcheck.compare([CPUS, BOTH], "v0.14.1", NEWEST, NO_GPUS).after
    assert after.scope.endswith(
        "1 stored scenario, leaving out 1 that lack what your function reads"
    )


def preempting(strategy):
    queue = ClusterQueue("q", 1, within_cluster_queue="LowerPriority", queueing_strategy=strategy)
    return Scenario([queue], [Workload("low", "q"), Workload("high", "q", priority=1)])


NO_PREEMPTOR = invariant("no-preemptor", lambda c: not any(w.preemptor for w in c.workloads))


@pytest.mark.parametrize("strategy", ["BestEffortFIFO", "StrictFIFO"])
@pytest.mark.parametrize("release", ["v0.14.0", "v0.14.1", "v0.19.2"])
def test_a_preemptor_is_seen_or_the_question_is_refused(release, strategy):
    scenario, policy = preempting(strategy), RELEASES[release]
    if release == "v0.14.0" or strategy == "StrictFIFO":
        with pytest.raises(PolicyError, match="does not mark the preemptor of ClusterQueue q"):
            schedcheck.check(scenario, policy, NO_PREEMPTOR)
        policy = policy.derive("marked", wakes=lambda w: True)
    (found,) = schedcheck.check(scenario, policy, NO_PREEMPTOR).counterexamples
    assert remedies(found)


def test_a_queue_that_never_preempts_has_no_preemptor():
    assert schedcheck.check(CPUS, "v0.14.0", NO_PREEMPTOR).verdict == "holds"


def test_a_module_that_exits_is_bad_input(run, tmp_path):
    (tmp_path / "leaving.py").write_text("import sys\nsys.exit(0)\n")
    done = run("hunt", "--policy", "leaving:policy")
    assert (done.exit_code, "SystemExit: 0 (leaving.py, line 2)" in done.stderr) == (2, True)


def test_a_denial_must_be_a_number_of_seconds():
    policy = coscheduling.RELEASES["v0.34.7"].derive("silent", denies=lambda *_: None)
    with pytest.raises(PolicyError, match="denies must give seconds, not None"):
        schedcheck.hunt(policy, "starvation", examples=20)


@pytest.mark.parametrize("slip", [["starvation"], None, lambda cluster: True])
def test_what_is_no_property_is_refused(slip):
    with pytest.raises(schedcheck.InputError, match="is not a property of Kueue"):
        schedcheck.check(CPUS, "v0.19.2", slip)


def test_properties_to_prove_may_come_in_a_tuple():
    results = schedcheck.prove(CPUS, "v0.19.2", ("quota-limits", "idle-quota"), range=(1, 1))
    assert [each.property_name for each in results] == ["quota-limits", "idle-quota"]
