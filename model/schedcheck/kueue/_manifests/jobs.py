"""The Workloads that Kueue would make for a job of any kind. Kueue: `jobframework`."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from attrs import Factory, define, evolve

from schedcheck.kueue._api.spec import AfterEviction, Workload
from schedcheck.kueue._manifests.configuration import Configuration
from schedcheck.kueue._manifests.gates import DEFAULT_QUEUES, SELECTOR_FOR_ALL
from schedcheck.kueue._manifests.installation import is_manager
from schedcheck.kueue._manifests.integrations import (
    INTEGRATIONS,
    Pods,
    one_pod,
    pod_group,
    replicas,
)
from schedcheck.kueue._manifests.inventory import GROUP, OTHER, Inventory, labels_within
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.kueue._manifests.owners import (
    POD_GROUP_LABEL,
    PRIORITY_LABEL,
    QUEUE_LABEL,
    Owners,
    is_owned,
    queue_label,
    queue_name,
)
from schedcheck.kueue._manifests.pod_sets import PodSetReader, job_topology
from schedcheck.kueue._manifests.routing import Routing
from schedcheck.kueue._releases import changes
from schedcheck.plugin import k8s
from schedcheck.plugin.k8s import (
    Field,
    closest,
    condition,
    job_pod_count,
    name_of,
    namespace_of,
    shown,
)

MAX_REPLICAS = 20_000

# Where Kueue does not take one of these as a whole, it may still take its Pods.
_WITH_TEMPLATE = ("Deployment", "Job", "ReplicaSet", "StatefulSet")
_ENDED = ("Complete", "Completed", "Failed", "Succeeded")
# Kueue makes their Workloads, but how is not modelled.
_OTHER_JOBS = ("SparkApplication", "TrainJob")


class _Request(NamedTuple):
    """How an object gets to Kueue. `labelled` is the part of it whose labels count."""

    labelled: Field
    queue: Field
    integration: str
    pod_by_pod: bool


def _has_ended(job: Field) -> bool:
    status = job["status"]
    states = status["phase"].value, status["jobDeploymentStatus"].value
    return any(name in states or condition(job, name) for name in _ENDED)


@define
class JobReader:
    _inventory: Inventory
    _configuration: Configuration
    _routing: Routing
    _owners: Owners
    _pod_sets: PodSetReader
    _priority_classes: Mapping[str, int]
    _notes: Notes
    _pod_priorities: Mapping[str, int] = Factory(
        lambda self: k8s.priority_classes(self._inventory["PriorityClass"]), takes_self=True
    )
    _groups: dict[tuple[str, str], list[Field]] = Factory(dict)
    _seen: dict[tuple[str, str, str], Field] = Factory(dict)
    _replicas: int = 0

    def __attrs_post_init__(self) -> None:
        for pod in self._inventory["Pod"]:
            if name := pod["metadata"]["labels"][POD_GROUP_LABEL].text(""):
                self._groups.setdefault((namespace_of(pod), name), []).append(pod)

    def name_other_kinds(self) -> None:
        """Says which objects ask for quota in a way that cannot be read."""
        for item in self._inventory[OTHER]:
            kind = item.document.kind
            labelled = queue_name(
                item, self._configuration.release
            ) or QUEUE_LABEL in labels_within(item.value.get("spec"))
            queued = labelled or (kind in _OTHER_JOBS and self._queue(item, item))
            if queued and not self._owners.counted_elsewhere(item):
                cause = f"the pods of a {shown(kind)} are not worked out, so give its Workloads"
                self._notes.leave_out(item, "their kind of job is not modelled", cause)

    def read(self, job: Field, places: dict[str, Field]) -> list[Workload]:
        request = None if self._owners.counted_elsewhere(job) else self._request(job)
        if request is None or not (queue := self._route(request, job)):
            return []
        places["local_queue"] = request.queue
        kind = job.only("apiVersion kind metadata spec status").document.kind
        name, pods, copies, after_eviction = self._shape(job, request)
        if not pods or (priority := self._priority(job, request, pods)) is None:
            return []
        if job["metadata"]["uid"].present or job["status"]["active"].value:
            self._notes.assume(job, "a running job whose Workload is not given starts anew")
        if kind == "CronJob":
            self._notes.assume(job, "a CronJob has one Job at a time")
        pod_sets = [
            self._pod_sets.read(
                each.name,
                each.number,
                each.template,
                job_topology(each.template, each.indexing),
                f"pod_sets[{index}]",
                places,
                of_pod=request.pod_by_pod or kind == "Pod",
            )
            for index, each in enumerate(pods)
        ]
        workload = Workload(
            name,
            queue,
            pod_sets,
            priority=priority,
            recurring=kind == "CronJob",
            after_eviction=after_eviction,
            priority_class=request.labelled["metadata"]["labels"][PRIORITY_LABEL].text(""),
        )
        return [workload] * copies

    def _queue(self, labelled: Field, job: Field) -> Field | None:
        """The label that names the LocalQueue, as Kueue's webhook would leave it."""
        if label := queue_name(labelled, self._configuration.release):
            return label
        # An object with a UID has been through the webhook, and an owned one follows its owner.
        if job["metadata"]["uid"].present or is_owned(job) or is_manager(job):
            return None
        if not (self._routing.find("default", job) and self._configuration.is_on(DEFAULT_QUEUES)):
            return None
        return evolve(labelled["metadata"]["labels"][QUEUE_LABEL], value="default")

    def _carriers(self, job: Field) -> Iterator[tuple[str, Field]]:
        """The integrations that may take the job, each with the part whose labels it reads."""
        kind = job.document.kind
        if kind == "CronJob":
            yield "Job", job["spec"]["jobTemplate"]
        elif kind != "ReplicaSet":
            yield kind, job
        if kind in _WITH_TEMPLATE:
            yield "Pod", job["spec"]["template"]

    def _request(self, job: Field) -> _Request | None:
        kind, carriers = job.document.kind, list(self._carriers(job))
        for _, labelled in carriers:
            self._check_labels(labelled)
        for integration, labelled in carriers:
            if self._configuration.manages(integration) and (queue := self._queue(labelled, job)):
                pod_by_pod = kind != "Pod" and integration in ("Pod", "Deployment")
                return _Request(labelled, queue, integration, pod_by_pod)
        if label := next(filter(None, (self._queue(each, job) for _, each in carriers)), None):
            reason = "the Configuration does not let Kueue manage their job"
            cause = "this kind is not among the Configuration's integrations.frameworks"
            # Next to a default LocalQueue, an unlabelled Deployment or Pod is no mistake.
            if any(queue_label(each) for _, each in carriers) or INTEGRATIONS[kind].batch:
                self._notes.leave_out(label, reason, cause)
        elif QUEUE_LABEL in labels_within(job.value):
            cause = f"Kueue does not read the {QUEUE_LABEL} label where this job has it"
            self._notes.leave_out(job, "their queue label is in the wrong place", cause)
        elif annotation := next(
            filter(None, (queue_label(e, "annotations") for _, e in carriers)), None
        ):
            cause = f"Kueue {self._configuration.release.name} reads this only as a label"
            self._notes.leave_out(annotation, "only an annotation names their queue", cause)
        elif INTEGRATIONS[kind].batch and not is_owned(job):
            self._notes.warn(job, f"skipped, because it has no {QUEUE_LABEL} label")
        return None

    def _check_labels(self, labelled: Field) -> None:
        """A misspelt label takes a job out of its queue or its priority class."""
        labels = labelled["metadata"]["labels"]
        for key in labels.value if isinstance(labels.value, Mapping) else ():
            meant = "kue" in key.lower() and closest(key, (QUEUE_LABEL, PRIORITY_LABEL), 0.88)
            if meant and not labels[meant].present and key != f"{GROUP}/local-queue-name":
                self._notes.warn(labels[key], f"Kueue ignores this label; did you mean {meant}?")
                self._notes.assume(labelled, f"a label that only looks like {meant} is ignored")

    def _route(self, request: _Request, job: Field) -> str | None:
        key = namespace_of(job), job.document.kind, name_of(job)
        if job["metadata"]["name"].value and self._seen.setdefault(key, job) is not job:
            k8s.require_unique([self._seen[key], job], namespaced=True)
        if _has_ended(job):
            self._notes.leave_out(job, "they have finished")
        elif not self._is_selected(request, job):
            self._notes.leave_out(job, "the Configuration does not let Kueue manage their job")
        else:
            return self._routing.route(request.queue, job)
        return None

    def _is_selected(self, request: _Request, job: Field) -> bool:
        """Without the gate, the selector keeps out only what Kueue's webhook for Pods takes."""
        selector, namespace = self._configuration.job_namespaces, namespace_of(job)
        as_pods = request.integration == "Pod"
        if as_pods and not self._passes_pod_options(request.labelled, job):
            return False
        if self._routing.selects(selector, namespace):
            return True
        if as_pods or self._configuration.is_on(SELECTOR_FOR_ALL):
            return self._routing.selected(selector, namespace, job)
        return True

    def _passes_pod_options(self, pod: Field, job: Field) -> bool:
        options = self._configuration.pod_options
        if not options.value or self._configuration.release.has(changes.V1BETA2):
            return True
        labels = pod["metadata"]["labels"].labels()
        return bool(k8s.selects(options["podSelector"], labels)) and self._routing.selected(
            options["namespaceSelector"], namespace_of(job), job
        )

    def _shape(self, job: Field, request: _Request) -> tuple[str, list[Pods], int, AfterEviction]:
        """The name and pod sets of the job's Workloads, their number, and what eviction does."""
        kind, spec = job.document.kind, job["spec"]
        if kind == "Pod" and (group := job["metadata"]["labels"][POD_GROUP_LABEL].text("")):
            return group, self._group(job, group), 1, "requeued"
        if kind == "Pod":
            pods = INTEGRATIONS[kind].pods(job)
            return name_of(job), pods, 1, "replaced" if is_owned(job) else "gone"
        if not (request.pod_by_pod or INTEGRATIONS[kind].per_replica):
            pods = INTEGRATIONS[kind].pods(job)
            if not pods or (kind == "StatefulSet" and not replicas(spec)):
                self._notes.leave_out(job, "they start no pods of their own")
                pods = []
            return name_of(job), pods, 1, "requeued"
        copies = job_pod_count(spec) if kind == "Job" else replicas(spec)
        self._replicas += copies
        if self._replicas > MAX_REPLICAS:
            raise spec.error(f"the input has more than {MAX_REPLICAS:,} replicas, the limit")
        if request.pod_by_pod:
            return name_of(job), one_pod(job), copies, "replaced"
        return name_of(job), INTEGRATIONS[kind].pods(job), copies, "requeued"

    def _group(self, pod: Field, name: str) -> list[Pods]:
        """The first Pod that gets here stands for its whole group."""
        if not (members := self._groups.pop((namespace_of(pod), name), [])):
            return []
        annotations = pod["metadata"]["annotations"]
        stated = annotations[f"{GROUP}/pod-group-total-count"]
        if not (stated.text().isdecimal() and len(stated.text()) < 10 and int(stated.text())):
            raise stated.error(f"expected the number of Pods, found {shown(stated.value)}")
        total = int(stated.text())
        if annotations[f"{GROUP}/pod-group-fast-admission"].value == "true":
            pods = [pod_group([pod])[0]._replace(number=total)]
        elif len(members) >= total:
            pods = pod_group(members[:total])
        else:
            cause = f"Kueue waits for {total} Pods, and the input has {len(members)}"
            self._notes.leave_out(stated, "their group of Pods is not complete", cause)
            return []
        self._notes.assume(pod, "the Pods of an evicted group are created again")
        if len(pods) > 1:
            self._notes.assume(pod, "a group's Pods get their flavors in the order given")
        return pods

    def _priority(self, job: Field, request: _Request, pods: list[Pods]) -> int | None:
        """None if the class does not exist, since Kueue then makes no Workload."""
        labelled = [request.labelled, *[pods[0].template] * request.pod_by_pod]
        named = [
            *((each["metadata"]["labels"][PRIORITY_LABEL], True) for each in labelled),
            (job["spec"]["runPolicy"]["schedulingPolicy"]["priorityClass"], False),
            *((each.template["spec"]["priorityClassName"], False) for each in pods),
        ]
        for field, is_kueues in named:
            if not (name := field.text("")):
                continue
            classes = self._priority_classes if is_kueues else self._pod_priorities
            if name in classes:
                return classes[name]
            kind = "WorkloadPriorityClass" if is_kueues else "PriorityClass"
            meant = closest(name, classes)
            cause = f"there is no {kind} {shown(name)}" + f" (did you mean {meant}?)" * bool(meant)
            self._notes.leave_out(field, "their priority class is not in the input", cause)
            return None
        return self._pod_priorities[""]
