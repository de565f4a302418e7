"""The rules that a Scenario must keep, whether it was read from manifests or built in Python."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import get_args

from schedcheck.kueue._api.overflow import overflows
from schedcheck.kueue._api.spec import (
    FINAL_SHARE,
    INITIAL_SHARE,
    Admission,
    AfterEviction,
    ClusterQueue,
    Cohort,
    LocalQueue,
    PodSet,
    ResourceFlavor,
    Scenario,
    Toleration,
    WaitForPodsReady,
    Workload,
    local_queue_of,
    resource_groups,
)
from schedcheck.plugin import InputError

GATES = (
    "FairSharingPreemptWithinNominal",
    "FairSharingPrioritizeNonBorrowing",
    "FlavorFungibilityImplicitPreferenceDefault",
    "FlavorFungibilityPreserveScanProgress",
    "PrioritizePreemptorWorkloads",
    "PrioritySortingWithinCohort",
    "RecomputeAssignmentUponPreemptionTargetsOverlap",
    "SchedulingEquivalenceHashing",
    "TopologyAwareScheduling",
)
EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")

_STRATEGIES = ((), (FINAL_SHARE,), (INITIAL_SHARE,), (FINAL_SHARE, INITIAL_SHARE))
_INT32 = 2**31


class Invalid(InputError):
    """A broken rule. `field` is the attribute's path, such as `quotas[0].lending_limit`."""

    def __init__(self, kind: str, name: str, field: str, cause: str) -> None:
        super().__init__(kind, name, field, cause)
        self.kind, self.name, self.field, self.cause = kind, name, field, cause

    def __str__(self) -> str:
        return f"{f'{self.kind} {self.name}'.strip()}: {self.field}: {self.cause}"


Fault = Callable[[str, str], Invalid]


def _name(name: object, field: str, fault: Fault) -> None:
    # Events and statuses are words with spaces between them.
    if not (isinstance(name, str) and name and name.isprintable() and " " not in name):
        raise fault(field, f"{name!r} is not a name: it must be one printable word")


def _whole(number: int, lowest: int, field: str, fault: Fault) -> None:
    if isinstance(number, str | float | None) or not lowest <= number < _INT32:
        raise fault(field, f"must be a whole number from {lowest} to {_INT32 - 1}")


def _unique(kind: type, items: Iterable[ClusterQueue | Cohort | ResourceFlavor | Workload]) -> None:
    seen = set()
    for item in items:
        if not isinstance(item, kind):
            raise InputError(f"Scenario: expected a {kind.__name__}, found {item!r}")
        fault = partial(Invalid, kind.__name__, item.name)
        _name(item.name, "name", fault)
        if item.name in seen:
            raise fault("name", "duplicate name")
        seen.add(item.name)


def _node(node: ClusterQueue | Cohort, parent: str | None, fault: Fault) -> None:
    is_queue = isinstance(node, ClusterQueue)
    above = "cohort" if is_queue else "parent"
    if parent is not None:
        _name(parent, above, fault)
    if node.weight < 0:
        raise fault("weight", "must not be negative")
    seen = set()
    for index, quota in enumerate(node.quotas):
        at = f"quotas[{index}]"
        _name(quota.flavor, f"{at}.flavor", fault)
        _name(quota.resource, f"{at}.resource", fault)
        if (quota.flavor, quota.resource) in seen:
            raise fault(f"{at}.resource", f"flavor {quota.flavor} lists {quota.resource} twice")
        seen.add((quota.flavor, quota.resource))
        if quota.nominal < 0:
            raise fault(f"{at}.nominal", "must not be negative")
        for name in ("borrowing_limit", "lending_limit"):
            limit = getattr(quota, name)
            if limit is not None and parent is None:
                raise fault(f"{at}.{name}", f"Kueue rejects a limit where there is no {above}")
            if limit is not None and limit < 0:
                raise fault(f"{at}.{name}", "must not be negative")
        if is_queue and quota.lending_limit is not None and quota.lending_limit > quota.nominal:
            raise fault(f"{at}.lending_limit", "must not be more than the nominal quota")
    covered: dict[str, str] = {}
    for resources, (flavor, *_) in resource_groups(node.quotas).items():
        for resource in resources:
            if covered.setdefault(resource, flavor) != flavor:
                raise fault(
                    "quotas",
                    f"flavors {covered[resource]} and {flavor} both cover {resource}, "
                    "so they must cover the same resources",
                )


def _queue(queue: ClusterQueue, controllers: dict[str, str]) -> None:
    fault = partial(Invalid, "ClusterQueue", queue.name)
    _node(queue, queue.cohort, fault)
    if queue.borrow_within_cohort != "Never" and queue.reclaim_within_cohort == "Never":
        raise fault("borrow_within_cohort", "needs a reclaimWithinCohort other than Never")
    if queue.max_priority_threshold is not None:
        _whole(queue.max_priority_threshold, -_INT32, "max_priority_threshold", fault)
        if queue.borrow_within_cohort == "Never":
            raise fault("max_priority_threshold", "needs borrowWithinCohort LowerPriority")
    if queue.preference != "BorrowingOverPreemption" and not tries_every_flavor(queue):
        raise fault("preference", PREFERENCE_RULE)
    seen = set()
    for index, check in enumerate(queue.admission_checks):
        at = f"admission_checks[{index}]"
        _name(check.name, at, fault)
        if check.name in seen:
            raise fault(at, f"the check {check.name} is listed twice")
        seen.add(check.name)
        if controllers.setdefault(check.name, check.controller) != check.controller:
            raise fault(at, f"the check {check.name} has another controller in another queue")
        if unknown := set(check.on_flavors) - {quota.flavor for quota in queue.quotas}:
            raise fault(f"{at}.on_flavors", f"the queue has no flavor {min(unknown)!r}")


def _local_queues(queues: Iterable[ClusterQueue]) -> None:
    seen = set()
    for queue in queues:
        fault = partial(Invalid, "ClusterQueue", queue.name)
        for index, each in enumerate(queue.local_queues):
            at = f"local_queues[{index}]"
            if not isinstance(each, LocalQueue):
                raise fault(at, f"expected a LocalQueue, found {each!r}")
            _name(each.name, at, fault)
            if each._key in seen:
                raise fault(at, f"there is another LocalQueue {each.name}")
            seen.add(each._key)
            if each.weight < 0:
                raise fault(f"{at}.weight", "must not be negative")


def _waiting(settings: WaitForPodsReady, fault: Fault) -> None:
    at = "wait_for_pods_ready"
    if not isinstance(settings, WaitForPodsReady):
        raise fault(at, f"expected a WaitForPodsReady, found {settings!r}")
    if settings.timestamp not in ("Eviction", "Creation"):
        raise fault(f"{at}.timestamp", "must be Eviction or Creation")
    if settings.backoff_limit_count is not None:
        _whole(settings.backoff_limit_count, 0, f"{at}.backoff_limit_count", fault)


PREFERENCE_RULE = "needs both whenCanBorrow and whenCanPreempt to be TryNextFlavor"


def tries_every_flavor(queue: ClusterQueue) -> bool:
    return queue.when_can_borrow == queue.when_can_preempt == "TryNextFlavor"


def _no_cycle(parents: Mapping[str, str | None]) -> None:
    rooted: set[str] = set()
    for start in parents:
        path: dict[str, None] = {}
        name: str | None = start
        while name is not None and name not in rooted:
            if name in path:
                cycle = " -> ".join([*list(path)[list(path).index(name) :], name])
                raise Invalid("Cohort", name, "parent", f"the cohorts form a cycle: {cycle}")
            path[name] = None
            name = parents.get(name)
        rooted.update(path)


def _tolerations(tolerations: Iterable[Toleration], prefix: str, fault: Fault) -> None:
    for index, each in enumerate(tolerations):
        at = f"{prefix}tolerations[{index}]"
        if each.operator not in ("Equal", "Exists"):
            raise fault(at, "the operator must be Equal or Exists")
        if each.effect and each.effect not in EFFECTS:
            raise fault(at, f"the effect must be one of {', '.join(EFFECTS)}")
        if each.operator == "Exists" and each.value:
            raise fault(at, "the operator Exists takes no value")
        if each.operator == "Equal" and not each.key:
            raise fault(at, "needs a key, or the operator Exists")


def _flavor(flavor: ResourceFlavor) -> None:
    fault = partial(Invalid, "ResourceFlavor", flavor.name)
    if flavor.topology is not None and not flavor.node_labels:
        raise fault("topology", "a flavor with a topology needs at least one node label")
    if any(taint.effect not in EFFECTS for taint in flavor.node_taints):
        raise fault("node_taints", f"the effect must be one of {', '.join(EFFECTS)}")
    _tolerations(flavor.tolerations, "", fault)


def _pod_set(pod_set: PodSet, at: str, fault: Fault) -> None:
    _name(pod_set.name, f"{at}.name", fault)
    _whole(pod_set.count, 0, f"{at}.count", fault)
    for resource, amount in pod_set.requests:
        _name(resource, f"{at}.requests", fault)
        if resource == "pods":
            raise fault(f"{at}.requests", "pods cannot be requested; Kueue counts them itself")
        if amount < 0:
            raise fault(f"{at}.requests", f"{resource} must not be negative")
    _tolerations(pod_set.tolerations, f"{at}.", fault)
    for term in pod_set.node_affinity:
        for each in term:
            if each.operator not in OPERATORS:
                fits, wanted = False, f"the place of one of {', '.join(OPERATORS)}"
            elif each.operator in ("Gt", "Lt"):
                fits = len(each.values) == 1 and each.values[0].removeprefix("-").isdecimal()
                wanted = "one whole number"
            elif each.operator in ("In", "NotIn"):
                fits, wanted = bool(each.values), "some values"
            else:
                fits, wanted = not each.values, "no values"
            if not fits:
                raise fault(f"{at}.node_affinity", f"{each.key}: {each.operator} takes {wanted}")


def _admission(workload: Workload, held: Admission, queue: ClusterQueue, fault: Fault) -> None:
    if held.status not in ("admitted", "reserved", "evicting"):
        raise fault("admission", "the status must be admitted, reserved or evicting")
    if len(held.flavors) != len(workload.pod_sets):
        raise fault("admission", "needs one assignment of flavors for each pod set")
    for pod_set, pairs in zip(workload.pod_sets, held.flavors, strict=True):
        for _, flavor in pairs:
            _name(flavor, "admission", fault)
        assigned, requests = dict(pairs), dict(pod_set.requests)
        if len(assigned) < len(pairs):
            raise fault("admission", f"pod set {pod_set.name} has two flavors for one resource")
        if extra := assigned.keys() - requests.keys() - {"pods"}:
            raise fault("admission", f"pod set {pod_set.name} does not request {min(extra)}")
        for resource, amount in requests.items():
            if resource not in assigned and pod_set.count and amount > 0:
                raise fault("admission", f"pod set {pod_set.name} has no flavor for {resource}")
    if held.status == "reserved" and not queue.admission_checks:
        raise fault("admission", f"ClusterQueue {queue.name} has no admission check to wait for")


def _workload(workload: Workload, queues: Mapping[str, ClusterQueue]) -> None:
    fault = partial(Invalid, "Workload", workload.name)
    if not isinstance(workload.queue, str) or workload.queue not in queues:
        known = ", ".join(queues)
        raise fault("queue", f"there is no ClusterQueue {workload.queue!r}; there are {known}")
    if workload.after_eviction not in (endings := get_args(AfterEviction)):
        raise fault("after_eviction", f"must be one of {', '.join(endings)}")
    may_queue = not workload.admission or workload.recurring or workload.after_eviction != "gone"
    if may_queue and not queues[workload.queue].selects_namespaces:
        raise fault("queue", f"ClusterQueue {workload.queue} selects no namespace")
    if workload.local_queue and not local_queue_of(workload, queues[workload.queue]):
        cause = f"{workload.local_queue!r} is not among the local_queues of {workload.queue}"
        raise fault("local_queue", cause)
    _whole(workload.priority, -_INT32, "priority", fault)
    if not workload.pod_sets:
        raise fault("pod_sets", "needs at least one pod set")
    seen = set()
    for index, pod_set in enumerate(workload.pod_sets):
        _pod_set(pod_set, f"pod_sets[{index}]", fault)
        if pod_set.name in seen:
            raise fault(f"pod_sets[{index}].name", f"two pod sets are named {pod_set.name}")
        seen.add(pod_set.name)
    if workload.created is not None:
        _whole(workload.created, 0, "created", fault)
        if workload.admission is not None:
            raise fault("created", "a workload that holds quota has its age in its admission")
    evicting = workload.admission is not None and workload.admission.status == "evicting"
    if workload.eviction is not None and not (evicting or workload.created is not None):
        raise fault("eviction", "needs a workload that is queued or being evicted at the start")
    if workload.admission is not None:
        _admission(workload, workload.admission, queues[workload.queue], fault)


def validate(scenario: Scenario) -> None:
    """Raises `InputError` for a scenario that no cluster could be in, or whose amounts overflow."""
    validate_rules(scenario)
    validate_amounts(scenario)


def validate_amounts(scenario: Scenario, *, whole_shares: bool = False) -> None:
    if overflow := next(overflows(scenario, whole_shares=whole_shares), None):
        raise Invalid(*overflow)


def validate_rules(scenario: Scenario) -> None:
    fault = partial(Invalid, "Scenario", "")
    if not scenario.queues:
        raise fault("queues", "needs at least one ClusterQueue")
    if scenario.fair_sharing not in _STRATEGIES:
        cause = f"the strategies must be {FINAL_SHARE}, {INITIAL_SHARE}, or both in that order"
        raise fault("fair_sharing", cause)
    for gate, value in scenario.gates:
        if gate not in GATES:
            raise fault("gates", f"{gate} is not modelled; these are: {', '.join(GATES)}")
        if not isinstance(value, bool):
            raise fault("gates", f"{gate} must be True or False")
    for name, priority in scenario.priority_classes:
        _name(name, "name", partial(Invalid, "WorkloadPriorityClass", name))
        _whole(priority, -_INT32, "value", partial(Invalid, "WorkloadPriorityClass", name))
    _unique(ClusterQueue, scenario.queues)
    _unique(Cohort, scenario.cohorts)
    _unique(ResourceFlavor, scenario.flavors)
    _unique(Workload, scenario.workloads)
    _no_cycle({cohort.name: cohort.parent for cohort in scenario.cohorts})
    for cohort in scenario.cohorts:
        _node(cohort, cohort.parent, partial(Invalid, "Cohort", cohort.name))
    for flavor in scenario.flavors:
        _flavor(flavor)
    controllers: dict[str, str] = {}
    for queue in scenario.queues:
        _queue(queue, controllers)
    _local_queues(scenario.queues)
    _waiting(scenario.wait_for_pods_ready, fault)
    queues = {queue.name: queue for queue in scenario.queues}
    for workload in scenario.workloads:
        _workload(workload, queues)
