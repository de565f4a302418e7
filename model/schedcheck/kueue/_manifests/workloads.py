"""Workloads: those that are given, and those that Kueue would make for jobs."""

from collections import Counter
from collections.abc import Mapping
from typing import cast, get_args

from attrs import evolve

from schedcheck.kueue._api.spec import AfterEviction, ClusterQueue, Workload
from schedcheck.kueue._manifests.configuration import Configuration
from schedcheck.kueue._manifests.inventory import WORK, Inventory
from schedcheck.kueue._manifests.jobs import JobReader
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.kueue._manifests.owners import AFTER_EVICTION, Owners
from schedcheck.kueue._manifests.pod_sets import PodSetReader, workload_topology
from schedcheck.kueue._manifests.routing import Routing
from schedcheck.kueue._manifests.status import (
    is_backing_off,
    ranked,
    reclaimed,
    with_admission,
    with_age,
)
from schedcheck.kueue._manifests.unmodelled import check_workload, refuse_limit_ranges
from schedcheck.plugin.k8s import (
    Field,
    by_name,
    condition,
    name_of,
    namespace_of,
    require_unique,
    shown,
)

_FIELDS = "podSets queueName priority active maximumExecutionTimeSeconds"
_VERSION_FIELDS = {
    "v1beta1": f"{_FIELDS} priorityClassName priorityClassSource",
    "v1beta2": f"{_FIELDS} priorityClassRef preemptionGates",
}

Places = dict[str, Field]


def _is_active(item: Field) -> bool:
    held = condition(item, "QuotaReserved", "False")
    return item["spec"]["active"].boolean(True) and not (held and held["reason"].value == "OnHold")


class WorkloadReader:
    def __init__(
        self,
        inventory: Inventory,
        configuration: Configuration,
        queues: Mapping[str, ClusterQueue],
        routing: Routing,
        notes: Notes,
    ) -> None:
        self._inventory = inventory
        self._configuration = configuration
        self._queues = queues
        self._routing = routing
        self._notes = notes
        self.unqueued: list[tuple[str, str, str]] = []
        self.backing_off: set[str] = set()
        self._owners = Owners(inventory, configuration.release, notes)
        self._pod_sets = PodSetReader(configuration, by_name(inventory["RuntimeClass"]), notes)

    def _route(self, item: Field) -> str | None:
        """The Workload's ClusterQueue, or None if it takes no part."""
        admission = item["status"]["admission"]
        if condition(item, "Finished"):
            self._notes.leave_out(item, "they have finished")
        elif admission.present:
            reference = admission.only("clusterQueue podSetAssignments")["clusterQueue"]
            if reference.text() in self._queues:
                return reference.text()
            cause = f"there is no ClusterQueue {shown(reference.value)}"
            self._notes.leave_out(reference, "their ClusterQueue is not in the input", cause)
        elif not _is_active(item):
            self._notes.leave_out(item, "they are deactivated or on hold")
        else:
            return self._routing.route(item["spec"]["queueName"], item)
        return None

    def _note_unqueued(self, item: Field) -> None:
        ended_or_running = condition(item, "Finished") or item["status"]["admission"].present
        if item["metadata"]["creationTimestamp"].value and not ended_or_running:
            name, queue = (
                f"{namespace_of(item)}/{name_of(item)}",
                item["spec"]["queueName"].text(""),
            )
            self.unqueued.append((name, queue, self._notes.last_left_out))

    def _after_eviction(self, item: Field) -> AfterEviction:
        stated = item["metadata"]["annotations"][AFTER_EVICTION].choice(get_args(AfterEviction), "")
        return cast(AfterEviction, stated) or self._owners.after_eviction(item)

    def _unless_stranded(self, workload: Workload, item: Field) -> Workload:
        """A workload may hold quota for which it could not queue again."""
        assert workload.admission
        reference = item["spec"]["queueName"]
        local = self._routing.find(reference.text(""), item)
        if not _is_active(item) or (local and local.stop_policy == "HoldAndDrain"):
            evicting = evolve(workload.admission, status="evicting")
            return evolve(workload, admission=evicting, after_eviction="gone")
        if local and local.cluster_queue != workload.queue and local.cluster_queue in self._queues:
            assumed = "an evicted workload does not follow its LocalQueue to another ClusterQueue"
            self._notes.assume(item, assumed)
        elif not local and not self._inventory["LocalQueue"]:
            self._notes.assume(item, "the LocalQueue of a workload that holds quota still exists")
            if self._queues[workload.queue].selects_namespaces:
                return workload
        elif local and not self._routing.barred(local.cluster_queue, local, item):
            return workload
        cause = f"no longer leads to {workload.queue}, so once evicted the workload stays out"
        self._notes.warn(reference, cause)
        return evolve(workload, after_eviction="gone")

    def _workload(self, item: Field, places: Places) -> Workload | None:
        spec = item["spec"].only(_VERSION_FIELDS[item.document.version])
        queue, places["local_queue"] = self._route(item), spec["queueName"]
        if queue is None:
            self._note_unqueued(item)
            return None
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
            at, topology = f"pod_sets[{index}]", workload_topology(each["topologyRequest"])
            places[f"{at}.name"] = each["name"]
            count = max(0, count - ended.get(name, 0))
            pod_sets.append(
                self._pod_sets.read(name, count, each["template"], topology, at, places)
            )
        workload = Workload(name_of(item), queue, pod_sets, priority=spec["priority"].integer(0))
        if spec["priorityClassRef"]["kind"].value == "WorkloadPriorityClass":
            workload = evolve(workload, priority_class=spec["priorityClassRef"]["name"].text(""))
        elif spec["priorityClassSource"].value == "kueue.x-k8s.io/workloadpriorityclass":
            workload = evolve(workload, priority_class=spec["priorityClassName"].text(""))
        workload = self._with_checks(
            evolve(workload, after_eviction=self._after_eviction(item)), item
        )
        places["admission"] = item["status"]["admission"]
        if places["admission"].present:
            workload = with_admission(workload, item, self._queues[queue], self._notes)
            workload = self._unless_stranded(workload, item)
        elif is_backing_off(item):
            self.backing_off.add(f"{namespace_of(item)}/{name_of(item)}")
        by_creation = self._configuration.requeues_by_creation
        return with_age(workload, item, self._notes, by_creation=by_creation)

    def _with_checks(self, workload: Workload, item: Field) -> Workload:
        """Kueue deletes only a Pod that has started, and one that waits for a check has not."""
        if workload.after_eviction == "requeued":
            return workload
        if item["metadata"]["annotations"][AFTER_EVICTION].present:
            return workload
        if self._queues[workload.queue].admission_checks:
            assumed = "in a queue with admission checks, an evicted Pod is requeued like a Job"
            self._notes.assume(item, assumed)
            return evolve(workload, after_eviction="requeued")
        if workload.after_eviction == "replaced":
            self._notes.assume(item, "an evicted Pod is replaced at the moment it releases quota")
        return workload

    def read(self, priority_classes: Mapping[str, int]) -> list[Workload]:
        require_unique(self._inventory["Workload"], namespaced=True)
        jobs = JobReader(
            self._inventory,
            self._configuration,
            self._routing,
            self._owners,
            self._pod_sets,
            priority_classes,
            self._notes,
        )
        jobs.name_other_kinds()
        found: list[tuple[Workload, Places]] = []
        for item in self._inventory[WORK]:
            places = {"": item, "name": item["metadata"]["name"]}
            if item.document.kind == "Workload":
                made = list(filter(None, [self._workload(item, places)]))
            else:
                made = [self._with_checks(each, item) for each in jobs.read(item, places)]
            if made:
                queue = self._queues[made[0].queue]
                check_workload(made[0], places, queue, self._configuration, self._notes)
            found += ((each, places) for each in made)
        refuse_limit_ranges(self._inventory, [places[""] for _, places in found], self._notes)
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
