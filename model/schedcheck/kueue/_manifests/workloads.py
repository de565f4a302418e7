"""Workloads, and the Jobs for which Kueue would make one."""

from collections import Counter
from collections.abc import Mapping

from attrs import evolve

from schedcheck.kueue._api.spec import ClusterQueue, Workload
from schedcheck.kueue._manifests.configuration import Configuration
from schedcheck.kueue._manifests.inventory import GROUP, Inventory
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.kueue._manifests.owners import PRIORITY_LABEL, QUEUE_LABEL, Owners, check_labels
from schedcheck.kueue._manifests.pod_sets import PodSetReader, job_topology, workload_topology
from schedcheck.kueue._manifests.routing import LocalQueue, Routing, stated_namespace
from schedcheck.kueue._manifests.status import ranked, reclaimed, with_admission, with_age
from schedcheck.plugin import k8s
from schedcheck.plugin.k8s import (
    Field,
    by_name,
    condition,
    job_pod_count,
    name_of,
    namespace_of,
    referenced,
    require_unique,
)

_FIELDS = "podSets queueName priority active maximumExecutionTimeSeconds"
_VERSION_FIELDS = {
    "v1beta1": f"{_FIELDS} priorityClassName priorityClassSource",
    "v1beta2": f"{_FIELDS} priorityClassRef preemptionGates",
}
_PARTIAL = ("partial admission", "a workload needs all its pods")
_TIME_LIMIT = ("a maximum execution time", "a workload may run for ever")
_ELASTIC = ("an elastic job (workload slices)", "a workload keeps its size")
_CONCURRENT = ("concurrent admission", "a workload tries one flavor at a time")
_MARKERS = {
    ("annotations", "admission-gated-by"): ("an admission gate", "it is open"),
    ("annotations", "elastic-job"): _ELASTIC,
    ("annotations", "job-min-parallelism"): _PARTIAL,
    ("annotations", "workload-allowed-resource-flavors"): _CONCURRENT,
    ("annotations", "workload-slice-replacement-for"): _ELASTIC,
    ("labels", "concurrent-admission-parent"): _CONCURRENT,
    ("labels", "max-exec-time-seconds"): _TIME_LIMIT,
}

Places = dict[str, Field]


class WorkloadReader:
    def __init__(
        self,
        inventory: Inventory,
        configuration: Configuration,
        queues: Mapping[str, ClusterQueue],
        priority_classes: Mapping[str, int],
        notes: Notes,
    ) -> None:
        self._inventory = inventory
        self._configuration = configuration
        self._queues = queues
        self._priority_classes = priority_classes
        self._notes = notes
        self._pod_priorities = k8s.priority_classes(inventory["PriorityClass"])
        self._routing = Routing(inventory, by_name(inventory["ClusterQueue"]), notes)
        self._owners = Owners(inventory)
        self._pod_sets = PodSetReader(
            configuration.excluded_prefixes, by_name(inventory["RuntimeClass"]), notes
        )

    def _leave_out(self, item: Field, reason: str) -> None:
        self._notes.assume(item, f"workloads are left out if {reason}")

    def _barred(self, item: Field, queue: str, local: LocalQueue | None) -> str | None:
        if local and local.stopped:
            return "their LocalQueue is stopped"
        if not self._routing.admits(queue, local, item):
            return "their ClusterQueue does not select their namespace"
        return None

    def _refuse_markers(self, item: Field) -> None:
        for (section, key), refusal in _MARKERS.items():
            marker = item["metadata"][section][f"{GROUP}/{key}"]
            if marker.value not in (None, "", "false"):
                self._notes.refuse(marker, *refusal)

    def _route(self, item: Field) -> str | None:
        """The Workload's ClusterQueue, or None if it takes no part."""
        spec, admission = item["spec"], item["status"]["admission"]
        held = condition(item, "QuotaReserved", "False")
        active = spec["active"].boolean(True) and not (held and held["reason"].value == "OnHold")
        if condition(item, "Finished"):
            self._leave_out(item, "they have finished")
        elif admission.present:
            admission.only("clusterQueue podSetAssignments")
            queue = referenced(admission["clusterQueue"], "ClusterQueue", self._queues)
            local = self._routing.find(spec["queueName"].text(""), item)
            moved = local and local.cluster_queue != queue
            if not active or moved or self._barred(item, queue, local):
                what = "a workload that holds quota but could not queue for it again"
                self._notes.refuse(admission, what, "it returns to its ClusterQueue when evicted")
            return queue
        elif not active:
            self._leave_out(item, "they are deactivated or on hold")
        else:
            local = self._routing.require(spec["queueName"], item)
            if not (reason := self._barred(item, local.cluster_queue, local)):
                return local.cluster_queue
            self._leave_out(item, reason)
        return None

    def _workload(self, item: Field, places: Places) -> Workload | None:
        spec = item["spec"].only(_VERSION_FIELDS[item.document.version])
        queue = self._route(item)
        if queue is None:
            return None
        if spec["maximumExecutionTimeSeconds"].present:
            self._notes.refuse(spec["maximumExecutionTimeSeconds"], *_TIME_LIMIT)
        if list(spec["preemptionGates"]):
            self._notes.refuse(spec["preemptionGates"], "a preemption gate", "it is open")
        has_class = spec["priorityClassName"].value or spec["priorityClassRef"].value
        if has_class and not spec["priority"].present:
            raise spec["priority"].error("is required in a Workload that names a priority class")
        ended = reclaimed(item)
        pod_sets = []
        for index, each in enumerate(spec["podSets"].some()):
            each.only("name count minCount template topologyRequest")
            name, count = each["name"].text("main"), each["count"].integer(1, minimum=0)
            if each["minCount"].integer(count, minimum=0) > count:
                raise each["minCount"].error("must not be more than count")
            if each["minCount"].integer(count) < count:
                self._notes.refuse(each["minCount"], *_PARTIAL)
            at, topology = f"pod_sets[{index}]", workload_topology(each["topologyRequest"])
            places[f"{at}.name"] = each["name"]
            count = max(0, count - ended.get(name, 0))
            pod_sets.append(
                self._pod_sets.read(name, count, each["template"], topology, at, places)
            )
        workload = Workload(name_of(item), queue, pod_sets, priority=spec["priority"].integer(0))
        places["admission"] = item["status"]["admission"]
        if places["admission"].present:
            workload = with_admission(workload, item, self._queues[queue], self._notes)
        by_creation = self._configuration.requeues_by_creation
        return with_age(workload, item, self._notes, by_creation=by_creation)

    def _job_queue(self, job: Field) -> str | None:
        check_labels(job)
        label = job["metadata"]["labels"][QUEUE_LABEL]
        selector = self._configuration.job_namespaces
        if not label.text("") and not self._routing.find("default", job):
            self._notes.warn(job, f"skipped, because it has no {QUEUE_LABEL} label")
        elif condition(job, "Complete") or condition(job, "Failed"):
            self._leave_out(job, "they have finished")
        elif not (
            self._configuration.manages_jobs
            and self._routing.selected(selector, stated_namespace(job), job)
        ):
            self._leave_out(job, "the Configuration does not let Kueue manage their Job")
        else:
            local = self._routing.require(evolve(label, value=label.text("default")), job)
            if not (reason := self._barred(job, local.cluster_queue, local)):
                return local.cluster_queue
            self._leave_out(job, reason)
        return None

    def _job_priority(self, job: Field) -> int:
        label = job["metadata"]["labels"][PRIORITY_LABEL]
        if label.text(""):
            classes = self._priority_classes
            return classes[referenced(label, "WorkloadPriorityClass", classes)]
        field, classes = job["spec"]["template"]["spec"]["priorityClassName"], self._pod_priorities
        return classes[field.text("") and referenced(field, "PriorityClass", classes)]

    def _job(self, job: Field, places: Places) -> Workload | None:
        queue = None if self._owners.counted_elsewhere(job) else self._job_queue(job)
        if queue is None:
            return None
        spec = job.only("apiVersion kind metadata spec status")["spec"]
        count, template = job_pod_count(spec), spec["template"]
        if spec["managedBy"].value == f"{GROUP}/multikueue":
            self._notes.refuse(spec["managedBy"], "MultiKueue", "workloads run in this cluster")
        if job["status"]["active"].value or job["status"]["succeeded"].value:
            self._notes.assume(job, "a running Job whose Workload is not given starts anew")
        if count > 1:
            self._notes.assume(job, "a Job holds quota for all its pods until it finishes")
        topology = job_topology(template)
        pod_set = self._pod_sets.read("main", count, template, topology, "pod_sets[0]", places)
        return Workload(name_of(job), queue, pod_set, priority=self._job_priority(job))

    def _refuse_limit_ranges(self, items: list[Field]) -> None:
        namespaces = {stated_namespace(item) for item in items}
        for item in self._inventory["LimitRange"] if items else ():
            applies = "" in namespaces or stated_namespace(item) in {"", *namespaces}
            types = [limit["type"].text() for limit in item["spec"]["limits"]]
            if applies and ("Container" in types or "Pod" in types):
                self._notes.refuse(item, "a LimitRange", "requests are counted as written")

    def read(self) -> list[Workload]:
        for kind in ("Workload", "Job"):
            require_unique(self._inventory[kind], namespaced=True)
        self._owners.refuse_other_kinds(self._notes)
        found: list[tuple[Workload, Places]] = []
        for item in self._inventory["Job or Workload"]:
            places = {"": item, "name": item["metadata"]["name"]}
            read = self._job if item.document.kind == "Job" else self._workload
            if workload := read(item, places):
                self._refuse_markers(item)
                found.append((workload, places))
        self._refuse_limit_ranges([places[""] for _, places in found])
        names = _distinct([(each.name, namespace_of(places[""])) for each, places in found])
        workloads = []
        for name, (workload, places) in zip(names, found, strict=True):
            self._notes.places("Workload", name).update(places)
            workloads.append(workload if name == workload.name else evolve(workload, name=name))
        return ranked(workloads)


def _distinct(objects: list[tuple[str, str]]) -> list[str]:
    """A name that several namespaces use becomes `name.namespace`. Further namesakes count up."""
    spread = Counter(name for name, _ in set(objects))
    wanted = [name if spread[name] == 1 else f"{name}.{namespace}" for name, namespace in objects]
    taken = set(wanted)
    numbers: dict[str, int] = {}
    names = []
    for stem in wanted:
        name = stem
        while stem in numbers and name in taken:
            numbers[stem] += 1
            name = f"{stem}-{numbers[stem]}"
        numbers.setdefault(stem, 1)
        taken.add(name)
        names.append(name)
    return names
