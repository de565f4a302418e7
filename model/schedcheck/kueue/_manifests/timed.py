"""The settings that depend on time: waitForPodsReady, and admission fair sharing."""

import re
from collections.abc import Mapping, Sequence

from attrs import evolve

from schedcheck.kueue._api.spec import (
    ClusterQueue,
    LocalQueue,
    Scenario,
    WaitForPodsReady,
    Workload,
)
from schedcheck.kueue._manifests.configuration import Configuration
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.kueue._manifests.routing import Routing, stated_namespace
from schedcheck.kueue._releases import changes
from schedcheck.kueue._releases.unmodelled import TIME_MODELLED_FROM
from schedcheck.plugin import InputError
from schedcheck.plugin.k8s import Field, condition, name_of, namespace_of

USAGE_BASED = "UsageBasedAdmissionFairSharing"
_WITHOUT_USAGE = "queues are ordered by priority and age"


def with_waiting(
    scenario: Scenario, configuration: Configuration, notes: Notes, *, slow_pods: bool, upset: str
) -> Scenario:
    """The settings of waitForPodsReady count only if pods are slow, or admission is blocked.

    `upset` is `--then` or `--faults`, if one of them is given.
    """
    block, waits = configuration.root["waitForPodsReady"], configuration.waits_for_pods_ready
    if slow_pods and not waits:
        release = configuration.release
        by_default = waits is None and release.has(changes.WAITS_FOR_PODS_BY_DEFAULT)
        if not by_default and release.has(TIME_MODELLED_FROM):
            raise InputError(
                f"--slow-pods: waitForPodsReady is off in this configuration of {release.name}"
            )
    blocks = bool(waits) and block["blockAdmission"].boolean(block.document.version == "v1beta1")
    # On older releases pods are taken to be ready at once, as every verdict on them says.
    if not (slow_pods or (blocks and configuration.release.has(TIME_MODELLED_FROM))):
        return scenario
    if upset and not slow_pods:
        notes.refuse(block, f"blockAdmission together with {upset}", "pods are ready at once")
        return scenario
    strategy = block["requeuingStrategy"]
    strategy.only("timestamp backoffLimitCount backoffBaseSeconds backoffMaxSeconds")
    limit = strategy["backoffLimitCount"]
    by_creation = strategy["timestamp"].choice(("Eviction", "Creation"), "") == "Creation"
    settings = WaitForPodsReady(
        block_admission=blocks,
        timestamp="Creation" if by_creation else "Eviction",
        backoff_limit_count=limit.integer(minimum=0) if limit.present else None,
    )

    def with_pods(workload: Workload) -> Workload:
        item = notes.place("Workload", workload.name, "")
        if slow_pods and limit.present and item["status"]["requeueState"].present:
            notes.assume(item, "earlier timeouts do not count towards backoffLimitCount")
        if not workload.admission or condition(item, "PodsReady"):
            return workload
        return evolve(workload, admission=evolve(workload.admission, pods_ready=False))

    workloads = map(with_pods, scenario.workloads)
    return evolve(scenario, workloads=workloads, slow_pods=slow_pods, wait_for_pods_ready=settings)


def _is_usage_based(
    queue: ClusterQueue, configuration: Configuration, notes: Notes, upset: str
) -> bool:
    scope = notes.place("ClusterQueue", queue.name, "")["spec"]["admissionScope"]
    mode = scope.only("admissionMode")["admissionMode"]
    if mode.choice((USAGE_BASED, "NoAdmissionFairSharing"), "") != USAGE_BASED:
        return False
    settings = configuration.root["admissionFairSharing"]
    if "AdmissionFairSharing" in configuration.gates_off:
        notes.warn(mode, "does nothing while the gate AdmissionFairSharing is off")
    elif configuration.source and not settings.present:
        notes.warn(mode, "does nothing without admissionFairSharing in the Configuration")
    elif not configuration.release.has(TIME_MODELLED_FROM):
        notes.refuse(mode, "admission fair sharing before v0.18.0", _WITHOUT_USAGE)
    elif upset:
        notes.refuse(mode, f"admission fair sharing together with {upset}", _WITHOUT_USAGE)
    else:
        settings.only("usageHalfLifeTime usageSamplingInterval resourceWeights")
        half_life = settings["usageHalfLifeTime"]
        if not settings.present:
            notes.assume(mode, "Kueue's Configuration turns admissionFairSharing on")
        elif not re.search("[1-9]", str(half_life.value or "")):
            notes.refuse(half_life, "a usageHalfLifeTime of 0", "usage is remembered for a while")
        return True
    return False


def _local_queue(namespace: str, name: str, weight: Field | None = None) -> LocalQueue:
    qualified = name if namespace == "default" else f"{namespace}/{name}"
    if weight is not None and weight.quantity(1) < 0:
        raise weight.error("must not be negative")
    return LocalQueue(qualified, weight=1 if weight is None else weight.quantity(1))


def _weight(item: Field) -> Field:
    return item["spec"]["fairSharing"].only("weight")["weight"]


def with_local_queues(
    scenario: Scenario,
    configuration: Configuration,
    routing: Routing,
    active: Sequence[str],
    notes: Notes,
    *,
    upset: str,
) -> Scenario:
    """Gives the LocalQueues of each active ClusterQueue that has admission fair sharing."""
    members: dict[str, dict[str, LocalQueue]] = {
        queue.name: {}
        for queue in scenario.queues
        if queue.name in active and _is_usage_based(queue, configuration, notes, upset)
    }
    for given in routing.local_queues():
        item = given.item
        if given.cluster_queue not in members:
            if _weight(item).quantity(1) != 1:
                notes.warn(_weight(item), "does nothing without admission fair sharing")
        elif given.stop_policy == "None":
            local = _local_queue(namespace_of(item), name_of(item), _weight(item))
            members[given.cluster_queue][local.name] = local
    if not members:
        return scenario

    def placed(workload: Workload) -> Workload:
        if workload.queue not in members:
            return workload
        item = notes.place("Workload", workload.name, "")
        name = notes.place("Workload", workload.name, "local_queue").text("")
        found = routing.find(name, item)
        namespace = (found and stated_namespace(found.item)) or namespace_of(item)
        if found and found.cluster_queue != workload.queue:
            # It holds quota in a ClusterQueue to which its LocalQueue no longer leads.
            name = f"{name}-in-{workload.queue}"
        local = _local_queue(namespace, name or "unnamed", _weight(found.item) if found else None)
        members[workload.queue].setdefault(local.name, local)
        return evolve(workload, local_queue=local.name, namespace=namespace)

    workloads = [*map(placed, scenario.workloads)]
    for name, known in members.items():
        if not known:
            place = notes.place("ClusterQueue", name, "")
            notes.assume(
                place, "a ClusterQueue whose LocalQueues are not given has two of weight 1"
            )
            known |= {each: LocalQueue(each) for each in (f"{name}-a", f"{name}-b")}
    queues = [evolve(q, local_queues=members.get(q.name, {}).values()) for q in scenario.queues]
    weights = configuration.root["admissionFairSharing"]["resourceWeights"]
    unweighted = sorted(name for name, each in _weights(weights).items() if not each)
    return evolve(scenario, queues=queues, workloads=workloads, unweighted_resources=unweighted)


def _weights(field: Field) -> Mapping[str, float]:
    weights = {}
    for name, each in field.entries():
        if (
            isinstance(each.value, bool)
            or not isinstance(each.value, int | float)
            or each.value < 0
        ):
            raise each.error("expected a number that is not negative")
        weights[name] = each.value
    return weights
