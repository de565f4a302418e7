"""What a Workload's status says that it holds, and how old it is."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from fractions import Fraction
from typing import Literal, TypeVar

from attrs import evolve

from schedcheck.kueue._api.spec import (
    WHILE_BORROWING,
    Admission,
    ClusterQueue,
    Eviction,
    EvictionReason,
    PodSet,
    Workload,
)
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.plugin import round_up
from schedcheck.plugin.k8s import Field, condition, namespace_of, shown

T = TypeVar("T", int, tuple[int, bool])

_ASSIGNMENT = "name flavors resourceUsage count topologyAssignment delayedTopologyRequest"


def _seconds(field: Field) -> int:
    """Zero for a time that is not given, so that such workloads tie."""
    text = field.text("")
    try:
        moment = datetime.fromisoformat(text) if text else datetime.min
    except ValueError:
        raise field.error(
            f"expected a time like 2025-01-31T12:00:00Z, found {shown(text)}"
        ) from None
    elapsed = moment.replace(tzinfo=None) - datetime.min
    offset = moment.utcoffset()
    return int((elapsed - offset if offset else elapsed).total_seconds())


def reclaimed(item: Field) -> dict[str, int]:
    """How many pods of each pod set have ended, and so need no quota."""
    return {
        each["name"].text(): each["count"].integer(minimum=0)
        for each in item["status"]["reclaimablePods"]
    }


def _as_held(pod_set: PodSet, written: Field, assignment: Field, notes: Notes) -> PodSet:
    """Kueue counts the usage it recorded, which settings outside the input may have shaped."""
    full = written["count"].integer(1)
    count = assignment["count"].integer(full, minimum=0)
    if count < pod_set.count:
        notes.refuse(assignment["count"], "partial admission", "a workload needs all its pods")
    usage = assignment["resourceUsage"]
    if not (usage.present and count):
        return pod_set
    recorded = {
        resource: round_up(resource, Fraction(amount, count))
        for resource, amount in usage.quantities().items()
        if amount and resource != "pods"
    }
    if recorded == {resource: amount for resource, amount in pod_set.requests if amount}:
        return pod_set
    what = "usage that differs from the pods' requests (is the Configuration missing?)"
    notes.refuse(usage, what, "the recorded usage is taken as the request")
    return evolve(
        pod_set,
        requests=dict.fromkeys(assignment["flavors"].labels().keys() - {"pods"}, 0) | recorded,
    )


def _status(item: Field, queue: ClusterQueue) -> Literal["admitted", "reserved", "evicting"]:
    if condition(item, "Evicted"):
        return "evicting"
    waits = condition(item, "QuotaReserved") and not condition(item, "Admitted")
    return "reserved" if waits and queue.admission_checks else "admitted"


def with_admission(workload: Workload, item: Field, queue: ClusterQueue, notes: Notes) -> Workload:
    """The times in the admission are in seconds, until `ranked` has seen all workloads."""
    listing = item["status"]["admission"]["podSetAssignments"]
    assignments = {each.only(_ASSIGNMENT)["name"].text("main"): each for each in listing}
    names = [pod_set.name for pod_set in workload.pod_sets]
    if assignments.keys() != set(names):
        raise listing.error(f"needs one item for each pod set: {', '.join(names)}")
    reservation = condition(item, "QuotaReserved")
    admission = Admission(
        tuple(tuple(sorted(assignments[name]["flavors"].labels().items())) for name in names),
        _seconds(item["metadata"]["creationTimestamp"]),
        _seconds(reservation["lastTransitionTime"]) if reservation else 0,
        _status(item, queue),
    )
    pod_sets = [
        _as_held(pod_set, written, assignments[pod_set.name], notes)
        for pod_set, written in zip(workload.pod_sets, item["spec"]["podSets"], strict=True)
    ]
    return evolve(workload, pod_sets=pod_sets, admission=admission)


def _eviction(item: Field, *, by_creation: bool) -> Eviction | None:
    """The eviction by whose time it queues, if any. Kueue: `GetQueueOrderTimestamp`."""
    causes: list[tuple[str, EvictionReason]] = [
        ("Evicted", "AdmissionCheck"),
        ("Preempted", WHILE_BORROWING),
    ]
    if not by_creation:
        causes.insert(0, ("Evicted", "PodsReadyTimeout"))
    for name, reason in causes:
        if (found := condition(item, name)) and found["reason"].value == reason:
            return Eviction(_seconds(found["lastTransitionTime"]), reason)
    return None


def is_backing_off(item: Field) -> bool:
    return bool(condition(item, "Requeued", "False"))


def with_age(workload: Workload, item: Field, notes: Notes, *, by_creation: bool) -> Workload:
    """A Workload with a creation time exists already. Times are in seconds until `ranked`.

    With `by_creation`, one whose pods were not ready in time keeps its place in the queue.
    """
    created = item["metadata"]["creationTimestamp"]
    if not workload.admission:
        if not created.text(""):
            return workload
        if is_backing_off(item):
            notes.assume(item, "a workload that is backing off is queued again at once")
        workload = evolve(workload, created=_seconds(created))
    running = workload.admission and workload.admission.status != "evicting"
    eviction = None if running else _eviction(item, by_creation=by_creation)
    return evolve(workload, eviction=eviction, namespace=namespace_of(item))


def ranked(workloads: Sequence[Workload]) -> list[Workload]:
    """The workloads with their times as ranks from zero. Equal times share a rank."""

    def ranks(times: Iterable[T]) -> Mapping[T, int]:
        return {time: rank for rank, time in enumerate(sorted(set(times)))}

    held = [each.admission for each in workloads if each.admission]
    reserved = ranks(each.reserved for each in held)
    ages = ranks(
        [(each.created, False) for each in held]
        + [(each.created, False) for each in workloads if each.created is not None]
        + [each.eviction.moment for each in workloads if each.eviction]
    )

    def rank(each: Workload) -> Workload:
        if old := each.admission:
            new = evolve(old, created=ages[old.created, False], reserved=reserved[old.reserved])
            each = evolve(each, admission=new)
        if each.created is not None:
            each = evolve(each, created=ages[each.created, False])
        if each.eviction:
            each = evolve(each, eviction=evolve(each.eviction, time=ages[each.eviction.moment]))
        return each

    return [rank(each) for each in workloads]
