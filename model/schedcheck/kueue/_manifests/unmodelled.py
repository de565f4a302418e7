"""What affects scheduling and is not modelled. Each is refused only where it takes effect."""

from collections.abc import Mapping, Sequence

from schedcheck.kueue._api.spec import ClusterQueue, Scenario, Workload, resource_groups
from schedcheck.kueue._manifests.configuration import Configuration
from schedcheck.kueue._manifests.inactive import MULTIKUEUE
from schedcheck.kueue._manifests.inventory import GROUP, Inventory
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.kueue._manifests.pod_sets import GROUPED
from schedcheck.kueue._manifests.routing import stated_namespace
from schedcheck.plugin.k8s import Field, by_name

_ELSEWHERE = ("MultiKueue", "workloads run in this cluster")
_PARTIAL = ("partial admission", "a workload needs all its pods")
_ELASTIC = ("an elastic job (workload slices)", "a workload keeps its size")
_CONCURRENT = ("concurrent admission", "a workload tries one flavor at a time")
# With the gate that each depends on.
_MARKERS = {
    ("annotations", "admission-gated-by"): ("AdmissionGatedBy", "an admission gate", "it is open"),
    ("annotations", "elastic-job"): ("ElasticJobsViaWorkloadSlices", *_ELASTIC),
    ("annotations", "job-min-parallelism"): ("PartialAdmission", *_PARTIAL),
    ("annotations", "workload-allowed-resource-flavors"): ("ConcurrentAdmission", *_CONCURRENT),
    ("annotations", "workload-slice-replacement-for"): ("ElasticJobsViaWorkloadSlices", *_ELASTIC),
    ("labels", "concurrent-admission-parent"): ("ConcurrentAdmission", *_CONCURRENT),
}


def check_queue(queue: ClusterQueue, notes: Notes) -> None:
    places = notes.places("ClusterQueue", queue.name)
    spec = places[""]["spec"]
    if (policy := spec["concurrentAdmissionPolicy"]).present:
        notes.warn(policy, "does nothing while the gate ConcurrentAdmission is off, as by default")
        notes.assume(policy, "the gate ConcurrentAdmission is off")
    for index, check in enumerate(queue.admission_checks):
        if check.controller == MULTIKUEUE:
            notes.refuse(places[f"admission_checks[{index}]"], *_ELSEWHERE)


def check_workload(
    workload: Workload,
    places: Mapping[str, Field],
    queue: ClusterQueue,
    configuration: Configuration,
    notes: Notes,
) -> None:
    """For a Workload, or the job that it was made from."""
    item, off = places[""], configuration.gates_off
    spec, metadata = item["spec"], item["metadata"]
    for (section, key), (gate, what, instead) in _MARKERS.items():
        marker = metadata[section][f"{GROUP}/{key}"]
        needs_all = key == "job-min-parallelism" and marker.value == str(workload.pod_sets[0].count)
        if marker.value not in (None, "", "false") and gate not in off and not needs_all:
            notes.refuse(marker, what, instead)
    for each in spec["podSets"] if "PartialAdmission" not in off else ():
        count = each["count"].integer(1)
        if each["minCount"].integer(count) < count:
            notes.refuse(each["minCount"], *_PARTIAL)
    if list(spec["preemptionGates"]):
        notes.refuse(spec["preemptionGates"], "a preemption gate", "it is open")
    for manager in (spec["managedBy"], spec["runPolicy"]["managedBy"]):
        if manager.value == MULTIKUEUE:
            notes.refuse(manager, *_ELSEWHERE)
    limit = metadata["labels"][f"{GROUP}/max-exec-time-seconds"]
    if limit.present or spec["maximumExecutionTimeSeconds"].present:
        notes.assume(item, "a workload with a maximum execution time may end at any time, or never")
    # The pod sets of a group get the same flavors, which they must where there is no choice.
    if GROUPED in places and any(len(each) > 1 for each in resource_groups(queue.quotas).values()):
        notes.refuse(places[GROUPED], "a pod set group", "each pod set gets its flavors separately")


def refuse_limit_ranges(inventory: Inventory, workloads: Sequence[Field], notes: Notes) -> None:
    namespaces = {stated_namespace(item) for item in workloads}
    for item in inventory["LimitRange"] if workloads else ():
        applies = "" in namespaces or stated_namespace(item) in {"", *namespaces}
        types = [limit["type"].text() for limit in item["spec"]["limits"]]
        if applies and ("Container" in types or "Pod" in types):
            notes.refuse(item, "a LimitRange", "requests are counted as written")


def refuse_missing_levels(scenario: Scenario, inventory: Inventory, notes: Notes) -> None:
    """Kueue passes over a flavor whose Topology lacks the level that a pod set asks for."""
    levels = {
        name: {level["nodeLabel"].text() for level in item["spec"]["levels"]}
        for name, item in by_name(inventory["Topology"]).items()
    }
    offered = {
        each.name: levels[each.topology] for each in scenario.flavors if each.topology in levels
    }
    flavors = {queue.name: {quota.flavor for quota in queue.quotas} for queue in scenario.queues}
    for workload in scenario.workloads:
        for index, pod_set in enumerate(workload.pod_sets):
            if pod_set.topology and any(
                pod_set.topology not in offered[flavor]
                for flavor in flavors[workload.queue]
                if flavor in offered
            ):
                place = notes.place("Workload", workload.name, f"pod_sets[{index}]")
                what = "a request for a level that a flavor's Topology lacks"
                notes.refuse(place, what, "every Topology has every level")
