"""A Scenario to the manifests that a cluster running a given release accepts."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from attrs import asdict, evolve

from schedcheck.kueue._api.spec import (
    HOSTNAME,
    WHILE_BORROWING,
    Admission,
    ClusterQueue,
    Cohort,
    LocalQueue,
    PodSet,
    Quota,
    ResourceFlavor,
    Scenario,
    Workload,
    local_queue_of,
    resource_groups,
)
from schedcheck.kueue._manifests.inventory import CONFIGURATION_GROUP, GROUP
from schedcheck.kueue._manifests.owners import AFTER_EVICTION
from schedcheck.kueue._manifests.status import ranked
from schedcheck.kueue._manifests.timed import USAGE_BASED
from schedcheck.kueue._releases import changes
from schedcheck.kueue._releases.releases import RELEASES, gates_of
from schedcheck.plugin import Amount, format_quantity

Object = dict[str, Any]

_EPOCH = datetime(2025, 1, 1)
_OVERCOMMITTABLE = ("cpu", "memory", "ephemeral-storage")
_FIRST_PORT = 8000
_NODE_SIZE = 1000
_IMPLICIT_PREFERENCE = "FlavorFungibilityImplicitPreferenceDefault"
# Written only where they differ from the release's default: a finding's id is made from these
# objects, and must not depend on whether a configuration repeats such a default.
_IMPLIED = (
    _IMPLICIT_PREFERENCE,
    "FlavorFungibilityPreserveScanProgress",
    "TopologyAwareScheduling",
)


def _given(**fields: Any) -> Object:
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}


def _records(items: Iterable[Any]) -> list[Object]:
    """Taints, tolerations and requirements, whose attributes have the API's names."""
    return [
        _given(**{key: list(part) if isinstance(part, tuple) else part for key, part in fields})
        for fields in (asdict(item).items() for item in items)
    ]


def _object(version: str, kind: str, name: str, **body: Any) -> Object:
    metadata = {"name": name}
    if kind in ("LocalQueue", "Workload"):
        metadata["namespace"] = "default"
    return {"apiVersion": f"{GROUP}/{version}", "kind": kind, "metadata": metadata, **body}


def _quantities(amounts: Iterable[tuple[str, Amount]]) -> dict[str, str]:
    return {resource: format_quantity(amount, resource) for resource, amount in amounts}


def _configuration(scenario: Scenario, version: str, release: str) -> Object:
    fair_sharing: Object = _given(preemptionStrategies=list(scenario.fair_sharing))
    if fair_sharing and version == "v1beta1":
        fair_sharing = {"enable": True} | fair_sharing
    head = {"apiVersion": f"{CONFIGURATION_GROUP}/{version}", "kind": "Configuration"}
    defaults = RELEASES[release]._mechanics.gates
    gates = {g: on for g, on in scenario.gates if g not in _IMPLIED or on != defaults.get(g)}
    return head | _given(
        fairSharing=fair_sharing,
        admissionFairSharing=_admission_fair_sharing(scenario),
        waitForPodsReady=_waiting(scenario) if _waits(scenario) else None,
        featureGates=gates,
    )


def _admission_fair_sharing(scenario: Scenario) -> Object | None:
    """No run depends on the durations, here or in `_waiting`."""
    if not any(queue.local_queues for queue in scenario.queues):
        return None
    weights = dict.fromkeys(scenario.unweighted_resources, 0)
    return _given(usageHalfLifeTime="10m", usageSamplingInterval="1m", resourceWeights=weights)


def _waits(scenario: Scenario) -> bool:
    return scenario.slow_pods or scenario.wait_for_pods_ready.block_admission


def _waiting(scenario: Scenario) -> Object:
    settings = scenario.wait_for_pods_ready
    strategy = _given(timestamp=settings.timestamp, backoffLimitCount=settings.backoff_limit_count)
    return {
        "timeout": "5m",
        "blockAdmission": settings.block_admission,
        "requeuingStrategy": strategy,
    }


def _quota(quota: Quota) -> Object:
    amounts = {
        "nominalQuota": quota.nominal,
        "borrowingLimit": quota.borrowing_limit,
        "lendingLimit": quota.lending_limit,
    }
    return {"name": quota.resource} | {
        key: format_quantity(amount, quota.resource)
        for key, amount in amounts.items()
        if amount is not None
    }


def _shared(node: ClusterQueue | Cohort) -> Object:
    quotas = {(quota.flavor, quota.resource): quota for quota in node.quotas}
    groups = []
    for flavors in resource_groups(node.quotas).values():
        covered = [resource for flavor, resource in quotas if flavor == flavors[0]]
        listing = [
            {"name": flavor, "resources": [_quota(quotas[flavor, each]) for each in covered]}
            for flavor in flavors
        ]
        groups.append({"coveredResources": covered, "flavors": listing})
    weight = None if node.weight == 1 else format_quantity(node.weight)
    return _given(fairSharing=_given(weight=weight), resourceGroups=groups)


def _preference(queue: ClusterQueue, release: str) -> str | None:
    """The default is spelled out only for a release that may read that differently."""
    matters = changes.PREFERENCE.is_in(release) and _IMPLICIT_PREFERENCE in gates_of(release)
    matters |= RELEASES[release]._mechanics.swaps_preference
    stated = queue._stated_preference
    return stated if matters or stated != "BorrowingOverPreemption" else None


def _queue(queue: ClusterQueue, version: str, release: str) -> Object:
    old = version == "v1beta1"
    stops_borrow, stops_preempt = ("Borrow", "Preempt") if old else ("MayStopSearch",) * 2
    checks = [
        _given(name=check.name, onFlavors=list(check.on_flavors))
        for check in queue.admission_checks
    ]
    spec = _given(**{"cohort" if old else "cohortName": queue.cohort})
    if queue.selects_namespaces:
        spec["namespaceSelector"] = {}
    spec |= _given(
        queueingStrategy=queue.queueing_strategy,
        preemption={
            "withinClusterQueue": queue.within_cluster_queue,
            "reclaimWithinCohort": queue.reclaim_within_cohort,
            "borrowWithinCohort": _given(
                policy=queue.borrow_within_cohort, maxPriorityThreshold=queue.max_priority_threshold
            ),
        },
        flavorFungibility=_given(
            whenCanBorrow=queue.when_can_borrow.replace("MayStopSearch", stops_borrow),
            whenCanPreempt=queue.when_can_preempt.replace("MayStopSearch", stops_preempt),
            preference=_preference(queue, release),
        ),
        admissionChecksStrategy=_given(admissionChecks=checks),
        admissionScope={"admissionMode": USAGE_BASED} if queue.local_queues else None,
        stopPolicy=None if queue.stop_policy == "None" else queue.stop_policy,
    )
    return _object(version, "ClusterQueue", queue.name, spec=spec | _shared(queue))


def _local_queue(local: LocalQueue, queue: ClusterQueue, version: str) -> Object:
    namespace, name = local._key
    weight = None if local.weight == 1 else format_quantity(local.weight)
    spec = _given(clusterQueue=queue.name, fairSharing=_given(weight=weight))
    item = _object(version, "LocalQueue", name, spec=spec)
    item["metadata"]["namespace"] = namespace
    return item


def _flavor(flavor: ResourceFlavor, version: str) -> Object:
    spec = _given(
        topologyName=flavor.topology,
        nodeLabels=dict(flavor.node_labels),
        nodeTaints=_records(flavor.node_taints),
        tolerations=_records(flavor.tolerations),
    )
    return _object(version, "ResourceFlavor", flavor.name, **_given(spec=spec))


def _topologies(scenario: Scenario, version: str) -> Iterator[Object]:
    """Each flavor with a topology gets one node that is large enough for every workload."""
    flavors = [flavor for flavor in scenario.flavors if flavor.topology]
    pod_sets = [pod_set for workload in scenario.workloads for pod_set in workload.pod_sets]
    levels = [*sorted({each.topology for each in pod_sets if each.topology} - {HOSTNAME}), HOSTNAME]
    needed: dict[str, Amount] = {"cpu": 0, "pods": 0}
    for pod_set in pod_sets:
        for resource, amount in (*pod_set.requests, ("pods", 1)):
            needed[resource] = needed.get(resource, 0) + amount * pod_set.count
    for name in dict.fromkeys(flavor.topology or "" for flavor in flavors):
        spec = {"levels": [{"nodeLabel": level} for level in levels]}
        yield _object(version, "Topology", name, spec=spec)
    for index, flavor in enumerate(flavors):
        name = f"big-{index + 1}" if index else "big"
        labels = dict.fromkeys(levels, name) | dict(flavor.node_labels)
        allocatable = _quantities((key, max(each, _NODE_SIZE)) for key, each in needed.items())
        yield {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": name, "labels": labels},
            "status": {
                "allocatable": allocatable,
                "conditions": [{"type": "Ready", "status": "True"}],
            },
        }


def _pod_set(pod_set: PodSet) -> Object:
    requests = _quantities(pod_set.requests)
    limits = {key: each for key, each in requests.items() if key not in _OVERCOMMITTABLE}
    container = _given(
        name="c",
        image="pause",
        ports=[{"containerPort": _FIRST_PORT + pod_set.variant}] if pod_set.variant else None,
        resources=_given(requests=requests, limits=limits),
    )
    terms = [_given(matchExpressions=_records(term)) for term in pod_set.node_affinity]
    required = _given(
        requiredDuringSchedulingIgnoredDuringExecution=_given(nodeSelectorTerms=terms)
    )
    spec = _given(
        restartPolicy="Never",
        nodeSelector=dict(pod_set.node_selector),
        affinity=_given(nodeAffinity=required),
        tolerations=_records(pod_set.tolerations),
        containers=[container],
    )
    return _given(
        name=pod_set.name,
        count=pod_set.count,
        topologyRequest=_given(required=pod_set.topology),
        template={"spec": spec},
    )


def _time(rank: int, day: int) -> str:
    return f"{(_EPOCH + timedelta(days=day, seconds=rank)).isoformat()}Z"


def _condition(name: str, reason: str, time: str) -> Object:
    head = {"type": name, "status": "True", "reason": reason}
    return head | {"message": "", "lastTransitionTime": time}


def _status(workload: Workload, admission: Admission, *, waits: bool) -> Object:
    assignments = []
    for pod_set, flavors in zip(workload.pod_sets, admission.flavors, strict=True):
        requests: Mapping[str, Amount] = dict(pod_set.requests) | {"pods": 1}
        usage = _quantities((each, requests[each] * pod_set.count) for each, _ in flavors)
        assignments.append(
            _given(
                name=pod_set.name, count=pod_set.count, flavors=dict(flavors), resourceUsage=usage
            )
        )
    reasons = {"QuotaReserved": "QuotaReserved"}
    if admission.status != "reserved":
        reasons["Admitted"] = "Admitted"
    if waits and admission.pods_ready and admission.status != "reserved":
        reasons["PodsReady"] = "Started"
    if admission.status == "evicting":
        reasons["Evicted"] = "Preempted"
    time = _time(admission.reserved, day=1)
    return {
        "admission": {"clusterQueue": workload.queue, "podSetAssignments": assignments},
        "conditions": [_condition(name, reason, time) for name, reason in reasons.items()],
    }


def _workload(workload: Workload, queue: ClusterQueue, version: str, *, waits: bool) -> Object:
    local = local_queue_of(workload, queue)
    namespace, queue_name = local._key if local else (workload.namespace, f"l{workload.queue}")
    spec = {
        "queueName": queue_name,
        "priority": workload.priority,
        "podSets": [_pod_set(pod_set) for pod_set in workload.pod_sets],
    }
    item = _object(version, "Workload", workload.name, spec=spec)
    item["metadata"]["namespace"] = namespace
    if workload.created is not None:
        item["metadata"]["creationTimestamp"] = _time(workload.created, day=0)
    if workload.after_eviction != "requeued":
        item["metadata"]["annotations"] = {AFTER_EVICTION: workload.after_eviction}
    if workload.admission:
        item["metadata"]["creationTimestamp"] = _time(workload.admission.created, day=0)
        item["status"] = _status(workload, workload.admission, waits=waits)
    if eviction := workload.eviction:
        name = "Preempted" if eviction.reason == WHILE_BORROWING else "Evicted"
        status = item.setdefault("status", {"conditions": []})
        others = [each for each in status["conditions"] if each["type"] != name]
        time = _time(eviction.time, day=0)
        status["conditions"] = [*others, _condition(name, eviction.reason, time)]
    return item


def _renumbered(workloads: Iterable[Workload]) -> Iterator[Workload]:
    """Variants as the reader numbers them: from zero, among pod sets that are otherwise equal."""
    numbers: dict[PodSet, dict[int, int]] = {}

    def renumbered(pod_set: PodSet) -> PodSet:
        known = numbers.setdefault(evolve(pod_set, variant=0), {})
        return evolve(pod_set, variant=known.setdefault(pod_set.variant, len(known)))

    return (evolve(each, pod_sets=[*map(renumbered, each.pod_sets)]) for each in workloads)


def write(scenario: Scenario, release: str) -> list[Object]:
    """Objects in an order in which they can be applied. `release` is a tag such as `v0.19.2`."""
    version = "v1beta2" if changes.V1BETA2.is_in(release) else "v1beta1"
    # Cohort and Topology reached beta later than the other kinds.
    late, parent = ("v1alpha1", "parent")
    if changes.COHORT_V1BETA1.is_in(release):
        late, parent = version, "parentName"
    topology = version if changes.TOPOLOGY_BETA.is_in(release) else "v1alpha1"
    nodes: list[ClusterQueue | Cohort] = [*scenario.queues, *scenario.cohorts]
    flavors = {flavor.name: flavor for flavor in scenario.flavors}
    for quota in (quota for node in nodes for quota in node.quotas):
        flavors.setdefault(quota.flavor, ResourceFlavor(quota.flavor))
    checks = {each.name: each for queue in scenario.queues for each in queue.admission_checks}
    objects = [_configuration(scenario, version, release), *_topologies(scenario, topology)]
    objects += (_flavor(flavor, version) for flavor in flavors.values())
    for name, check in checks.items():
        spec = {"controllerName": check.controller}
        objects.append(_object(version, "AdmissionCheck", name, spec=spec))
    for name, value in scenario.priority_classes:
        objects.append(_object(version, "WorkloadPriorityClass", name, value=value))
    for cohort in scenario.cohorts:
        spec = _given(**{parent: cohort.parent}) | _shared(cohort)
        objects.append(_object(late, "Cohort", cohort.name, spec=spec))
    for queue in scenario.queues:
        if queue.local_queues:
            objects.append(_queue(queue, version, release))
            objects += (_local_queue(each, queue, version) for each in queue.local_queues)
            continue
        local = _object(version, "LocalQueue", f"l{queue.name}", spec={"clusterQueue": queue.name})
        objects += (_queue(queue, version, release), local)
        used = {each.namespace for each in scenario.workloads if each.queue == queue.name}
        for namespace in sorted(used - {"default"}):
            objects.append(local | {"metadata": local["metadata"] | {"namespace": namespace}})
    queues, waits = {queue.name: queue for queue in scenario.queues}, _waits(scenario)
    workloads = _renumbered(ranked(scenario.workloads))
    return objects + [_workload(w, queues[w.queue], version, waits=waits) for w in workloads]
