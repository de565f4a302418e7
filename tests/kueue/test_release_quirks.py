"""Behaviour that only some releases have, and uses of a release that are refused."""

import pytest

from schedcheck import InputError, check
from schedcheck.kueue import ClusterQueue, PodSet, Quota, ResourceFlavor, Scenario, Workload

TOPOLOGY = [ResourceFlavor("default", node_labels={"pool": "tas"}, topology="hosts")]


def verdict(scenario, name, release):
    return check(scenario, release, name).verdict


@pytest.mark.parametrize(("release", "expected"), [("v0.14.1", "violated"), ("v0.19.2", "holds")])
def test_a_flavor_scan_that_keeps_starting_over_starves_its_queue(release, expected):
    scenario = Scenario(
        [ClusterQueue("q", [Quota(1, flavor=name) for name in ("f1", "f2", "f3")])],
        [
            Workload("too-big", "q", [PodSet(1, name="leader"), PodSet(2, name="worker")]),
            Workload("small", "q"),
        ],
    )
    assert verdict(scenario, "starvation", release) == expected


@pytest.mark.parametrize(("release", "expected"), [("v0.14.1", "undecided"), ("v0.19.2", "holds")])
@pytest.mark.parametrize("hopeless", ["cpu", "memory"])
def test_a_crash_in_any_order_of_the_resources_leaves_no_verdict(release, expected, hopeless):
    (short,) = {"cpu", "memory"} - {hopeless}
    scenario = Scenario(
        [ClusterQueue("q", [Quota(2), Quota(2, "memory")], within_cluster_queue="LowerPriority")],
        [
            Workload("low", "q", {short: 1}),
            Workload("high", "q", {short: 1}, priority=2),
            Workload("big", "q", {short: 2, hopeless: 3}, priority=1),
        ],
        fair_sharing=True,
    )
    assert verdict(scenario, "quota-limits", release) == expected


@pytest.mark.parametrize(
    ("release", "quotas", "pod_sets", "flavors", "refusal"),
    [
        ("v0.14.1", [Quota(1), Quota(1, "memory", "m")], 1, TOPOLOGY, "several resource groups"),
        ("v0.14.1", 1, PodSet(1, count=0), TOPOLOGY, "an empty pod set"),
        ("v0.14.1", 1, PodSet({}, topology="rack"), [], "an empty pod set"),
        ("v0.13.0", [Quota(1), Quota(1, flavor="f2")], 1, TOPOLOGY, "Scheduling is off"),
        ("v0.19.2", [Quota(1), Quota(1, "pods")], PodSet({}), TOPOLOGY, "without requests"),
        ("v0.18.4", 1, PodSet({"cpu": 0}), TOPOLOGY, "only requests zero in a queue with a"),
        ("v0.19.2", 1, [PodSet({"memory": 0}, name="idle"), PodSet(1)], [], "only requests zero"),
    ],
)
def test_what_a_release_gets_wrong_in_ways_not_modelled_is_refused(
    release, quotas, pod_sets, flavors, refusal
):
    scenario = Scenario(
        [ClusterQueue("q", quotas)], [Workload("w", "q", pod_sets)], flavors=flavors
    )
    with pytest.raises(InputError, match=f"{refusal}.* is not modelled for Kueue {release}"):
        verdict(scenario, "starvation", release)
