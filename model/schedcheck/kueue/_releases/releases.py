"""The modelled releases, each as its differences from the one before."""

from collections.abc import Mapping
from functools import partial
from types import MappingProxyType
from typing import Any

from attrs import evolve

from schedcheck.kueue._api.spec import Scenario, resource_groups
from schedcheck.kueue._scheduler import pieces
from schedcheck.kueue._scheduler.fair_sharing import precise_share, rounded_share
from schedcheck.kueue._scheduler.flavor_assigner import (
    is_preferred_by_mode,
    is_preferred_by_setting,
)
from schedcheck.kueue._scheduler.policy import Mechanics, Pieces, Policy
from schedcheck.kueue._scheduler.preemption.classical import classical_preemptions
from schedcheck.kueue._scheduler.preemption.fair import fair_preemptions
from schedcheck.kueue._scheduler.preemption.fair_v010 import flat_fair_preemptions

# A request filled in from a limit makes Kueue retry a workload that it has just set aside.
_STATED = "containers state their requests, not only limits"


def _beyond_v010(scenario: Scenario) -> str | None:
    queues = scenario.queues
    uses = {
        "classical preemption (fairSharing off)": not scenario.fair_sharing,
        "a nested cohort (parentName)": any(cohort.parent for cohort in scenario.cohorts),
        "a resource group with several flavors": any(
            len(flavors) > 1
            for queue in queues
            for flavors in resource_groups(queue.quotas).values()
        ),
        "an admission check": any(queue.admission_checks for queue in queues),
        "a flavor with a topology": any(flavor.topology for flavor in scenario.flavors),
    }
    return next((use for use, used in uses.items() if used), None) or _beyond_v014(scenario)


def _beyond_v014(scenario: Scenario) -> str | None:
    if any(queue.preference != "BorrowingOverPreemption" for queue in scenario.queues):
        return "flavorFungibility.preference"
    with_topology = {flavor.name for flavor in scenario.flavors if flavor.topology}
    for queue in scenario.queues:
        if not any(quota.flavor in with_topology for quota in queue.quotas):
            continue
        if len({quota.resource for quota in queue.quotas}) > 1:
            return f"a flavor with a topology among several resources (ClusterQueue {queue.name})"
        for workload in scenario.workloads:
            if workload.queue == queue.name and not all(
                pod_set.count and pod_set.requests for pod_set in workload.pod_sets
            ):
                return f"an empty pod set in a queue with a topology (Workload {workload.name})"
    return None


def _beyond_v019(scenario: Scenario) -> str | None:
    """Kueue stops at a pod set that gets no flavor, and then writes an incomplete admission."""
    covered = {queue.name: {quota.resource for quota in queue.quotas} for queue in scenario.queues}
    for workload in scenario.workloads:
        for pod_set in workload.pod_sets if len(workload.pod_sets) > 1 else ():
            if (
                pod_set.requests
                and covered[workload.queue].isdisjoint(["pods", *dict(pod_set.requests)])
                and all(amount * pod_set.count == 0 for _, amount in pod_set.requests)
            ):
                return (
                    "a pod set that only requests zero of what its queue does not cover "
                    f"(Workload {workload.name}, pod set {pod_set.name})"
                )
    return None


def _after(previous: Policy, release: str, **changes: Any) -> Policy:
    replaced = {name: changes.pop(name) for name in Pieces.__annotations__ if name in changes}
    mechanics = evolve(previous._mechanics, **changes)
    return evolve(previous, name=release, release=release, mechanics=mechanics, **replaced)


V0_10_1 = Policy(
    name="v0.10.1",
    release="v0.10.1",
    queue_order=pieces.priority_then_age,
    offers=pieces.everyone,
    head_order=pieces.flat_head_order,
    may_preempt=pieces.may_preempt,
    victim_order=pieces.victim_order,
    reserves_for=pieces.for_nobody,
    requests_wake_up=pieces.on_released_quota,
    wakes=pieces.everyone,
    remember=pieces.remember_nothing,
    mechanics=Mechanics(
        gates={"PrioritySortingWithinCohort": True},
        unmodelled=_beyond_v010,
        classical_preemptions=classical_preemptions,
        fair_preemptions=partial(flat_fair_preemptions, threshold_bypass=True),
        share=rounded_share,
        is_preferred=is_preferred_by_mode,
        head_criteria=pieces.flat_head_criteria,
        tournament=False,
        simulates_preemption=False,
        pools_victims=False,
        always_holds_back=True,
        crashes_alone=False,
        assumptions=(_STATED, "pod-level resources are not used"),
    ),
)

V0_10_3 = _after(
    V0_10_1, "v0.10.3", fair_preemptions=partial(flat_fair_preemptions, threshold_bypass=False)
)

V0_14_0 = _after(
    V0_10_3,
    "v0.14.0",
    unmodelled=_beyond_v014,
    assumptions=(_STATED,),
    head_order=pieces.head_order,
    head_criteria=pieces.head_criteria,
    fair_preemptions=fair_preemptions,
    share=precise_share,
    tournament=True,
    simulates_preemption=True,
    pools_victims=True,
    always_holds_back=False,
    crashes_alone=True,
)

V0_14_1 = _after(V0_14_0, "v0.14.1", queue_order=pieces.sticky_first)

V0_19_2 = _after(
    V0_14_1,
    "v0.19.2",
    unmodelled=_beyond_v019,
    assumptions=(),
    gates={
        "PrioritySortingWithinCohort": True,
        "FairSharingPreemptWithinNominal": True,
        "FairSharingPrioritizeNonBorrowing": True,
        "SchedulingEquivalenceHashing": True,
        "PrioritizePreemptorWorkloads": False,
        "RecomputeAssignmentUponPreemptionTargetsOverlap": False,
    },
    requests_wake_up=pieces.on_released_quota_or_deletion,
    batches_requeues=True,
    is_preferred=is_preferred_by_setting,
    queues_by_uid=True,
    keeps_scans=True,
    skips_zeros=True,
    topology_widens=True,
    frees_pods=False,
    checks_need_a_flavor=True,
    group_label_keys=False,
    crashes_alone=False,
)

RELEASES: Mapping[str, Policy] = MappingProxyType(
    {policy.release: policy for policy in (V0_10_1, V0_10_3, V0_14_0, V0_14_1, V0_19_2)}
)
