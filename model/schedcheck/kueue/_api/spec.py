"""What a user states about a Kueue cluster: its queues, cohorts, flavors and workloads.

Amounts are exact numbers in Kubernetes' units: one CPU is 1, `250m` is 1/4 and `1Ki` is 1024.
"""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Final, Literal, get_args

from attrs import Attribute, evolve, field, frozen

from schedcheck.plugin import Amount, InputError, parse_quantity, round_up

if TYPE_CHECKING:
    from schedcheck.kueue._api.edits import Edit

Quantity = Amount | str | float
QueueingStrategy = Literal["BestEffortFIFO", "StrictFIFO"]
WithinClusterQueue = Literal["Never", "LowerPriority", "LowerOrNewerEqualPriority"]
ReclaimWithinCohort = Literal["Never", "LowerPriority", "Any"]
BorrowWithinCohort = Literal["Never", "LowerPriority"]
Fungibility = Literal["MayStopSearch", "TryNextFlavor"]
Preference = Literal["BorrowingOverPreemption", "PreemptionOverBorrowing"]
StopPolicy = Literal["None", "Hold", "HoldAndDrain"]
AfterEviction = Literal["requeued", "replaced", "gone"]
EvictionReason = Literal["AdmissionCheck", "PodsReadyTimeout", "InCohortReclaimWhileBorrowing"]

FINAL_SHARE = "LessThanOrEqualToFinalShare"
INITIAL_SHARE = "LessThanInitialShare"
WHILE_BORROWING: Final = "InCohortReclaimWhileBorrowing"
HOSTNAME = "kubernetes.io/hostname"
PROVISIONING = "kueue.x-k8s.io/provisioning-request"


def _one_of(choices: Any) -> Any:
    def validate(owner: Any, attribute: "Attribute[str]", value: str) -> None:
        if value not in allowed:
            raise InputError(
                f"ClusterQueue {owner.name}: {attribute.name} is {value!r}; "
                f"use one of {', '.join(allowed)}"
            )

    allowed = get_args(choices)
    return validate


def _tuple(items: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(items)


def _pairs(items: Mapping[str, Any] | Iterable[tuple[str, Any]]) -> tuple[tuple[str, Any], ...]:
    return tuple(sorted(dict(items).items(), key=lambda pair: pair[0]))


def _limit(value: Quantity | None) -> Amount | None:
    return None if value is None else parse_quantity(value)


@frozen
class Quota:
    """What a ClusterQueue or Cohort owns of one resource in one flavor."""

    nominal: Amount = field(converter=parse_quantity)
    resource: str = "cpu"
    flavor: str = "default"
    borrowing_limit: Amount | None = field(default=None, converter=_limit, kw_only=True)
    lending_limit: Amount | None = field(default=None, converter=_limit, kw_only=True)


def _quotas(value: Quantity | Quota | Iterable[Quota]) -> tuple[Quota, ...]:
    if isinstance(value, Quota):
        return (value,)
    if isinstance(value, str) or not isinstance(value, Iterable):
        return (Quota(value),)
    return tuple(value)


@frozen
class AdmissionCheck:
    """A check that a queue's workloads must pass: on the flavors named, or else on all."""

    name: str = "check"
    controller: str = PROVISIONING
    on_flavors: tuple[str, ...] = field(default=(), converter=_tuple)


@frozen
class LocalQueue:
    """A LocalQueue under admission fair sharing. `name` may be `namespace/name`."""

    name: str
    weight: Amount = field(default=1, converter=parse_quantity, kw_only=True)

    @property
    def _key(self) -> tuple[str, str]:
        namespace, _, name = self.name.rpartition("/")
        return namespace or "default", name


@frozen
class ClusterQueue:
    """A ClusterQueue, with the API's defaults.

    `quotas` is a number of CPUs, one `Quota`, or several. Flavors that list the same resources
    form a resource group, and are tried in the order given. A queue without a namespaceSelector
    (`selects_namespaces=False`) admits nothing, and only lends. A queue with `local_queues` orders
    them by usage: that is admission fair sharing.
    """

    name: str
    quotas: tuple[Quota, ...] = field(default=0, converter=_quotas)
    cohort: str | None = None
    queueing_strategy: QueueingStrategy = field(
        default="BestEffortFIFO", validator=_one_of(QueueingStrategy), kw_only=True
    )
    within_cluster_queue: WithinClusterQueue = field(
        default="Never", validator=_one_of(WithinClusterQueue), kw_only=True
    )
    reclaim_within_cohort: ReclaimWithinCohort = field(
        default="Never", validator=_one_of(ReclaimWithinCohort), kw_only=True
    )
    borrow_within_cohort: BorrowWithinCohort = field(
        default="Never", validator=_one_of(BorrowWithinCohort), kw_only=True
    )
    max_priority_threshold: int | None = field(default=None, kw_only=True)
    when_can_borrow: Fungibility = field(
        default="MayStopSearch", validator=_one_of(Fungibility), kw_only=True
    )
    when_can_preempt: Fungibility = field(
        default="TryNextFlavor", validator=_one_of(Fungibility), kw_only=True
    )
    preference: Preference = field(
        default="BorrowingOverPreemption", validator=_one_of(Preference), kw_only=True
    )
    weight: Amount = field(default=1, converter=parse_quantity, kw_only=True)
    admission_checks: tuple[AdmissionCheck, ...] = field(default=(), converter=_tuple, kw_only=True)
    stop_policy: StopPolicy = field(default="None", validator=_one_of(StopPolicy), kw_only=True)
    selects_namespaces: bool = field(default=True, kw_only=True)
    local_queues: tuple[LocalQueue, ...] = field(default=(), converter=_tuple, kw_only=True)
    # Its manifest spells out the default `preference`, which some releases take for the other one.
    _spells_preference: bool = field(default=False, kw_only=True, repr=False)

    @property
    def _stated_preference(self) -> Preference | None:
        applies = self.when_can_borrow == self.when_can_preempt == "TryNextFlavor"
        stated = self._spells_preference or self.preference != "BorrowingOverPreemption"
        return self.preference if applies and stated else None


@frozen
class Cohort:
    """A Cohort object. One that has no quota, parent or weight needs only to be named."""

    name: str
    quotas: tuple[Quota, ...] = field(default=(), converter=_quotas)
    parent: str | None = None
    weight: Amount = field(default=1, converter=parse_quantity, kw_only=True)


@frozen
class Taint:
    key: str
    value: str = ""
    effect: str = "NoSchedule"


@frozen
class Toleration:
    key: str = ""
    operator: str = "Equal"
    value: str = ""
    effect: str = ""


@frozen
class Requirement:
    """One match expression of a required node affinity."""

    key: str
    operator: str = "In"
    values: tuple[str, ...] = field(default=(), converter=_tuple)


@frozen
class ResourceFlavor:
    """A ResourceFlavor object. One without labels, taints or a topology needs only to be named."""

    name: str
    node_labels: tuple[tuple[str, str], ...] = field(default=(), converter=_pairs, kw_only=True)
    node_taints: tuple[Taint, ...] = field(default=(), converter=_tuple, kw_only=True)
    tolerations: tuple[Toleration, ...] = field(default=(), converter=_tuple, kw_only=True)
    topology: str | None = field(default=None, kw_only=True)


Requests = Quantity | Mapping[str, Quantity] | tuple[tuple[str, Amount], ...]


def _requests(value: Requests) -> tuple[tuple[str, Amount], ...]:
    named: Mapping[str, Quantity] = (
        dict(value) if isinstance(value, Mapping | tuple) else {"cpu": value}
    )
    return _pairs({name: round_up(name, parse_quantity(each)) for name, each in named.items()})


@frozen
class PodSet:
    """`count` pods that each make `requests`: a number of CPUs, or quantities by resource.

    `node_affinity` holds alternative terms, each a conjunction. `topology` is the node label of
    a topology request. Pod sets whose templates differ in a way that only Kueue's equivalence
    hash reads (ports, how requests are split over containers) differ in `variant`.
    """

    requests: tuple[tuple[str, Amount], ...] = field(converter=_requests)
    count: int = 1
    name: str = "main"
    node_selector: tuple[tuple[str, str], ...] = field(default=(), converter=_pairs, kw_only=True)
    node_affinity: tuple[tuple[Requirement, ...], ...] = field(default=(), kw_only=True)
    tolerations: tuple[Toleration, ...] = field(default=(), converter=_tuple, kw_only=True)
    topology: str | None = field(default=None, kw_only=True)
    variant: int = field(default=0, kw_only=True)


def _pod_sets(
    value: Quantity | Mapping[str, Quantity] | PodSet | Iterable[PodSet],
) -> tuple[PodSet, ...]:
    if isinstance(value, PodSet):
        return (value,)
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        return (PodSet(value),)
    return tuple(value)


@frozen
class Admission:
    """Quota that a workload already holds when the search starts.

    `flavors` gives each pod set's (resource, flavor) pairs. `created` and `reserved` are ranks
    among the workloads that exist at the start: lower is earlier. Its queue may no longer offer
    those flavors. `pods_ready` counts only where waitForPodsReady is modelled.
    """

    flavors: tuple[tuple[tuple[str, str], ...], ...]
    created: int = 0
    reserved: int = 0
    status: Literal["admitted", "reserved", "evicting"] = "admitted"
    pods_ready: bool = field(default=True, kw_only=True)


@frozen
class Eviction:
    """An eviction before the start, after which a workload queues as if it were created at `time`.

    A borrower's victim does so only while the gate `PrioritySortingWithinCohort` is off.
    """

    time: int
    reason: EvictionReason = "AdmissionCheck"

    @property
    def moment(self) -> tuple[int, bool]:
        """Kueue puts a borrower's victim just behind whatever else has that time."""
        return self.time, self.reason == WHILE_BORROWING


@frozen
class Workload:
    """A workload of the ClusterQueue `queue`.

    `pod_sets` is a number of CPUs, quantities by resource, one `PodSet`, or several. A
    `recurring` workload may be submitted again once it has finished. After an eviction it is
    `requeued` with its age, like a Job; `replaced` by a new one, like a Deployment's Pod; or
    `gone`, like a bare Pod.

    One with an `admission` holds quota at the start. One that is `created` is queued at the start,
    and that is the rank of its creation time. Any other may be submitted at any time.

    Under admission fair sharing it is in the `local_queue` named, or else in its queue's first.
    """

    name: str
    queue: str
    pod_sets: tuple[PodSet, ...] = field(default=1, converter=_pod_sets)
    priority: int = field(default=0, kw_only=True)
    recurring: bool = field(default=False, kw_only=True)
    admission: Admission | None = field(default=None, kw_only=True)
    after_eviction: AfterEviction = field(default="requeued", kw_only=True)
    created: int | None = field(default=None, kw_only=True)
    eviction: Eviction | None = field(default=None, kw_only=True)
    namespace: str = field(default="default", kw_only=True)
    local_queue: str = field(default="", kw_only=True)
    # The WorkloadPriorityClass that its manifest names.
    _priority_class: str = field(default="", eq=False, repr=False, kw_only=True)

    @property
    def exists(self) -> bool:
        """Whether it is in the cluster at the start."""
        return self.admission is not None or self.created is not None


def _strategies(value: bool | Iterable[str]) -> tuple[str, ...]:
    if isinstance(value, bool):
        return (FINAL_SHARE, INITIAL_SHARE) if value else ()
    return tuple(value)


@frozen(kw_only=True)
class WaitForPodsReady:
    """The settings of waitForPodsReady, but for its durations: a timer may fire at any time."""

    block_admission: bool = False
    timestamp: Literal["Eviction", "Creation"] = "Eviction"
    backoff_limit_count: int | None = None


def _by_object(edits: Iterable["Edit"]) -> tuple["Edit", ...]:
    return tuple(sorted(edits, key=str))


@frozen
class Installation:
    """What manifests say of a cluster that no run depends on. Findings do not store it."""

    # The ClusterQueues that some LocalQueue leads to. None if no LocalQueue is given.
    reachable: frozenset[str] | None = None
    # Under `--then`: for each ClusterQueue, a namespace whose LocalQueue runs throughout.
    steady_namespaces: tuple[tuple[str, str], ...] = field(default=(), converter=_pairs)
    # Kubernetes' PriorityClasses, and the priority of a workload that names no class.
    pod_priorities: tuple[tuple[str, int], ...] = field(default=(), converter=_pairs)
    default_priority: int = 0
    excluded_prefixes: tuple[str, ...] = ()
    # Each ClusterQueue that Kueue would leave inactive, and why. The scenario has it on `Hold`.
    inactive: tuple[tuple[str, str], ...] = field(default=(), converter=_pairs)
    # Pending Workloads that reach no ClusterQueue: `namespace/name`, its LocalQueue, and why.
    unqueued: tuple[tuple[str, str, str], ...] = ()
    # Pending Workloads that Kueue does not queue again yet, as `namespace/name`.
    backing_off: frozenset[str] = frozenset()
    # None leaves it to the release.
    waits_for_pods_ready: bool | None = None
    # Whether what is not modelled may be assumed away, where it would be refused.
    may_assume: bool = False
    # The release that read the manifests, and those that may read them otherwise.
    read_by: str = ""
    read_otherwise_by: frozenset[str] = frozenset()
    # What was taken for granted about objects that are not in the input.
    assumptions: tuple[str, ...] = ()


@frozen
class Scenario:
    """A configuration and the workloads that may be submitted to it, in any order.

    `fair_sharing` is True or a list of preemption strategies. `gates` sets feature gates.
    `deletion` and `retries` let workloads be deleted and admission checks ask for a retry.
    With `slow_pods`, pods may miss the timeout of `wait_for_pods_ready`. `unweighted_resources`
    add nothing to the usage of a LocalQueue.
    The edits in `then` may each be made at any moment, and up to `faults` writes may fail or
    restarts happen. `assumptions` are repeated in every verdict.
    """

    queues: tuple[ClusterQueue, ...] = field(converter=_tuple)
    workloads: tuple[Workload, ...] = field(default=(), converter=_tuple)
    cohorts: tuple[Cohort, ...] = field(default=(), converter=_tuple, kw_only=True)
    flavors: tuple[ResourceFlavor, ...] = field(default=(), converter=_tuple, kw_only=True)
    priority_classes: tuple[tuple[str, int], ...] = field(
        default=(), converter=_pairs, kw_only=True
    )
    fair_sharing: tuple[str, ...] = field(default=False, converter=_strategies, kw_only=True)
    gates: tuple[tuple[str, bool], ...] = field(default=(), converter=_pairs, kw_only=True)
    deletion: bool = field(default=False, kw_only=True)
    retries: bool = field(default=False, kw_only=True)
    slow_pods: bool = field(default=False, kw_only=True)
    wait_for_pods_ready: WaitForPodsReady = field(default=WaitForPodsReady(), kw_only=True)
    unweighted_resources: tuple[str, ...] = field(default=(), converter=_tuple, kw_only=True)
    then: tuple["Edit", ...] = field(default=(), converter=_by_object, kw_only=True)
    faults: int = field(default=0, kw_only=True)
    assumptions: tuple[str, ...] = field(default=(), converter=_tuple, kw_only=True)
    _installation: Installation = field(default=Installation(), eq=False, repr=False, kw_only=True)

    def replace(self, **changes: Any) -> "Scenario":
        """A copy with other values for some of the constructor's arguments."""
        return evolve(self, **changes)


def resource_groups(quotas: Iterable[Quota]) -> dict[tuple[str, ...], list[str]]:
    """Each group's covered resources, sorted, with its flavors in the order they are tried."""
    covered: dict[str, list[str]] = {}
    for quota in quotas:
        covered.setdefault(quota.flavor, []).append(quota.resource)
    groups: dict[tuple[str, ...], list[str]] = {}
    for flavor, resources in covered.items():
        groups.setdefault(tuple(sorted(resources)), []).append(flavor)
    return groups


def local_queue_of(workload: Workload, queue: ClusterQueue) -> LocalQueue | None:
    """None unless its ClusterQueue has admission fair sharing."""
    named = (each for each in queue.local_queues if workload.local_queue in ("", each.name))
    return next(named, None)
