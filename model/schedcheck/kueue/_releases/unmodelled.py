"""What a release does that the model does not follow. A scenario that uses it is refused."""

from collections.abc import Callable, Collection, Iterator

from schedcheck.kueue._api.spec import PROVISIONING, ClusterQueue, Scenario, resource_groups
from schedcheck.kueue._releases import changes
from schedcheck.kueue._releases.change import PullRequest

Uses = Callable[[Scenario], Iterator[str]]

# It stands for v0.18.0, the first release on which timers and usage were held against Kueue.
TIME_MODELLED_FROM = changes.NO_CRASH_WITHOUT_COHORT


def first_unmodelled(
    scenario: Scenario, *, has: Collection[PullRequest], topologies: bool
) -> str | None:
    """`topologies` is the release's default for the gate TopologyAwareScheduling."""
    tests = [uses for change, uses in _MODELLED_FROM if change not in has]
    if dict(scenario.gates).get("TopologyAwareScheduling", topologies):
        tests += [uses for change, uses in _TOPOLOGIES_MODELLED_FROM if change not in has]
        tests.append(_topology_for_pods_alone)
        if changes.ZEROS_DROPPED in has and changes.ZEROS_KEPT not in has:
            tests.append(_topology_for_zeros)
        if TIME_MODELLED_FROM in has and changes.SECOND_PASS_NOT_BLOCKED not in has:
            tests.append(_blocked_second_pass)
    elif changes.TOPOLOGY_GATE_IN_PREEMPTION not in has:
        tests.append(_topology_among_flavors)
    # The controllers of earlier releases were not recorded.
    if changes.HASHING_BY_DEFAULT not in has:
        tests.append(_edits_and_faults)
    if changes.UNCOVERED_ZEROS in has:
        tests.append(_pod_set_without_flavors)
    return next((use for uses in tests for use in uses(scenario)), None)


def _beyond_flat_fair_sharing(scenario: Scenario) -> Iterator[str]:
    queues = scenario.queues
    uses = {
        "classical preemption (fairSharing off)": not scenario.fair_sharing,
        "a nested cohort (parentName)": any(cohort.parent for cohort in scenario.cohorts),
        "a resource group with several flavors": any(map(_has_several_flavors, queues)),
        "an admission check": any(queue.admission_checks for queue in queues),
        "a flavor with a topology": any(flavor.topology for flavor in scenario.flavors),
    }
    return (use for use, used in uses.items() if used)


def _edits_and_faults(scenario: Scenario) -> Iterator[str]:
    if scenario.then:
        yield "a change of configuration (--then), which needs v0.18.0 or later,"
    if scenario.faults:
        yield "a failed write or a restart (--faults), which needs v0.18.0 or later,"


def _preference(scenario: Scenario) -> Iterator[str]:
    if any(queue.preference != "BorrowingOverPreemption" for queue in scenario.queues):
        yield "flavorFungibility.preference"


def _with_topology(scenario: Scenario) -> list[ClusterQueue]:
    flavors = {flavor.name for flavor in scenario.flavors if flavor.topology}
    return [q for q in scenario.queues if any(quota.flavor in flavors for quota in q.quotas)]


def _with_second_pass(scenario: Scenario) -> Iterator[ClusterQueue]:
    for queue in _with_topology(scenario):
        if any(check.controller == PROVISIONING for check in queue.admission_checks):
            yield queue


def _second_pass(scenario: Scenario) -> Iterator[str]:
    for queue in _with_second_pass(scenario):
        yield f"a provisioning check beside a flavor with a topology (ClusterQueue {queue.name})"


def _blocked_second_pass(scenario: Scenario) -> Iterator[str]:
    if scenario.wait_for_pods_ready.block_admission:
        yield from (f"blockAdmission with {use}" for use in _second_pass(scenario))


def _usage_of_pods(scenario: Scenario) -> Iterator[str]:
    """Kueue takes back a penalty for `pods` that it never charged, so usage becomes negative."""
    for queue in () if "pods" in scenario.unweighted_resources else scenario.queues:
        if queue.local_queues and any(quota.resource == "pods" for quota in queue.quotas):
            yield f"admission fair sharing with a quota of pods (ClusterQueue {queue.name})"


def _time(scenario: Scenario) -> Iterator[str]:
    if scenario.slow_pods:
        yield "the timeout of waitForPodsReady (--slow-pods)"
    if scenario.wait_for_pods_ready.block_admission:
        yield "waitForPodsReady's blockAdmission"
    for queue in scenario.queues:
        if queue.local_queues:
            yield f"admission fair sharing (ClusterQueue {queue.name})"


def _second_pass_for_several_resources(scenario: Scenario) -> Iterator[str]:
    for queue in _with_second_pass(scenario):
        if len(_covered(queue)) > 1:
            yield (
                "a provisioning check beside a flavor with a topology, among several resources "
                f"(ClusterQueue {queue.name})"
            )


def _topology_that_cannot_be_asked_for(scenario: Scenario) -> Iterator[str]:
    with_topology = _with_topology(scenario)
    for queue in with_topology:
        if len(resource_groups(queue.quotas)) > 1:
            yield (
                "a flavor with a topology among several resource groups "
                f"(ClusterQueue {queue.name})"
            )
    implied = {queue.name for queue in with_topology}
    covered = {queue.name: _covered(queue) for queue in scenario.queues}
    for workload in scenario.workloads:
        for pod_set in workload.pod_sets:
            asks = (r in covered[workload.queue] or amount > 0 for r, amount in pod_set.requests)
            if (workload.queue in implied or pod_set.topology) and not (
                pod_set.count and any(asks)
            ):
                yield f"an empty pod set that may get a topology (Workload {workload.name})"


def _topology_for_pods_alone(scenario: Scenario) -> Iterator[str]:
    """Kueue finds no node with room for a pod that requests nothing, or crashes."""
    counting = {q.name for q in _with_topology(scenario) if "pods" in _covered(q)}
    for workload in scenario.workloads:
        if workload.queue in counting and any(
            p.count and not p.requests for p in workload.pod_sets
        ):
            yield (
                "a pod set without requests in a queue with a topology and a quota of pods "
                f"(Workload {workload.name})"
            )


def _topology_for_zeros(scenario: Scenario) -> Iterator[str]:
    queues = {queue.name for queue in _with_topology(scenario)}
    for workload in scenario.workloads:
        for pod_set in workload.pod_sets if workload.queue in queues else ():
            if pod_set.count and pod_set.requests and all(n == 0 for _, n in pod_set.requests):
                yield (
                    "a pod set that only requests zero in a queue with a topology "
                    f"(Workload {workload.name})"
                )


def _covered(queue: ClusterQueue) -> set[str]:
    return {quota.resource for quota in queue.quotas}


def _topology_among_flavors(scenario: Scenario) -> Iterator[str]:
    """An error about the topology replaces the status message, on which a scan depends."""
    asking = {w.queue for w in scenario.workloads if any(p.topology for p in w.pod_sets)}
    with_topology = {queue.name for queue in _with_topology(scenario)}
    for queue in scenario.queues:
        if queue.name in asking | with_topology and _has_several_flavors(queue):
            yield (
                "a topology in a queue with a choice of flavors, while the gate "
                f"TopologyAwareScheduling is off (ClusterQueue {queue.name})"
            )


def _has_several_flavors(queue: ClusterQueue) -> bool:
    return any(len(flavors) > 1 for flavors in resource_groups(queue.quotas).values())


def _pod_set_without_flavors(scenario: Scenario) -> Iterator[str]:
    """Kueue stops at a pod set that gets no flavor, and then writes an incomplete admission."""
    covered = {queue.name: _covered(queue) for queue in scenario.queues}
    for workload in scenario.workloads:
        for pod_set in workload.pod_sets if len(workload.pod_sets) > 1 else ():
            if (
                pod_set.requests
                and covered[workload.queue].isdisjoint(["pods", *dict(pod_set.requests)])
                and all(amount * pod_set.count == 0 for _, amount in pod_set.requests)
            ):
                yield (
                    "a pod set that only requests zero of what its queue does not cover "
                    f"(Workload {workload.name}, pod set {pod_set.name})"
                )


_MODELLED_FROM: tuple[tuple[PullRequest, Uses], ...] = (
    (changes.NESTED_CLASSICAL_PREEMPTION, _beyond_flat_fair_sharing),
    (changes.PREFERENCE, _preference),
    (TIME_MODELLED_FROM, _time),
    (changes.PENALTIES_NOT_NEGATIVE, _usage_of_pods),
)
_TOPOLOGIES_MODELLED_FROM: tuple[tuple[PullRequest, Uses], ...] = (
    (changes.SECOND_PASS_FORGOTTEN, _second_pass),
    (changes.SECOND_PASS_KEEPS_FLAVORS, _second_pass_for_several_resources),
    (changes.TOPOLOGY_ERRORS_BLOCK, _topology_that_cannot_be_asked_for),
)
