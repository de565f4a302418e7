"""The pod sets that Kueue makes of each kind of job. Kueue: `PodSets` in `pkg/controller/jobs`."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from attrs import evolve

from schedcheck.plugin.k8s import Field, job_pod_count, request_fields, shown

_JOB_INDEX = "batch.kubernetes.io/job-completion-index"
# What KubeRay gives the containers that it adds.
_RAY_SUBMITTER = {"requests": {"cpu": "500m", "memory": "200Mi"}}
_RAY_AUTOSCALER = {"requests": {"cpu": "500m", "memory": "512Mi"}}
_RAY_CLEANUP = {"cpu": "200m", "memory": "256Mi"}
_RAY_MODES = ("K8sJobMode", "HTTPMode", "InteractiveMode", "SidecarMode")
_ROLE = ("affinity", "nodeSelector", "overhead", "resources", "runtimeClassName", "tolerations")


class Pods(NamedTuple):
    """A pod set as the job states it. `indexing` stands for how the job numbers these pods."""

    name: str
    number: int
    template: Field
    indexing: str = ""


def replicas(spec: Field) -> int:
    return spec["replicas"].integer(1, minimum=0)


def _job(job: Field) -> list[Pods]:
    return [Pods("main", job_pod_count(job["spec"]), job["spec"]["template"], _JOB_INDEX)]


def _job_set(job: Field) -> list[Pods]:
    return [
        Pods(
            each["name"].text(),
            replicas(each) * job_pod_count(each["template"]["spec"]),
            each["template"]["spec"]["template"],
            f"{_JOB_INDEX} in {replicas(each)} jobs",
        )
        for each in job["spec"]["replicatedJobs"].some()
    ]


def _pod(pod: Field) -> list[Pods]:
    template = {key: pod[key].value for key in ("metadata", "spec")}
    return [Pods("main", 1, evolve(pod, value=template))]


def one_pod(controller: Field) -> list[Pods]:
    """One of the Pods that a controller makes from its template."""
    return [Pods("main", 1, controller["spec"]["template"])]


def pod_group(pods: Sequence[Field]) -> list[Pods]:
    """Pods that are scheduled alike share a pod set."""
    roles: dict[str, list[Field]] = {}
    for pod in pods:
        spec = pod["spec"]
        containers = [each["resources"] for each in (*spec["initContainers"], *spec["containers"])]
        role = [each.value for each in (*containers, *(spec[key] for key in _ROLE))]
        roles.setdefault(json.dumps(role, sort_keys=True, default=repr), []).append(pod)
    return [
        _pod(alike[0])[0]._replace(name=f"role-{n}", number=len(alike))
        for n, alike in enumerate(roles.values(), start=1)
    ]


def _stateful_set(job: Field) -> list[Pods]:
    spec = job["spec"]
    return [Pods("main", replicas(spec), spec["template"], "apps.kubernetes.io/pod-index")]


def _leader_worker_set(job: Field) -> list[Pods]:
    group = job["spec"]["leaderWorkerTemplate"]
    size, index = group["size"].integer(1, minimum=1), "leaderworkerset.sigs.k8s.io/worker-index"
    if not group["leaderTemplate"].present:
        return [Pods("main", size, group["workerTemplate"], index)]
    leader = Pods("leader", 1, group["leaderTemplate"])
    return [leader, Pods("worker", size - 1, group["workerTemplate"], index)]


def _kubeflow(key: str, roles: str, job: Field) -> list[Pods]:
    """The training operator takes the roles' names in any case."""
    order = roles.lower().split()
    given = {role.lower(): each for role, each in job["spec"][key].entries() if each.present}
    if not given:
        raise job["spec"][key].error(f"needs one of {', '.join(roles.split())}")
    for role, each in given.items():
        if role not in order:
            raise each.error(f"unknown role; expected one of {', '.join(roles.split())}")
    index = "training.kubeflow.org/replica-index"
    return [Pods(r, replicas(given[r]), given[r]["template"], index) for r in order if r in given]


def _with_containers(template: Field, containers: list[Any]) -> Field:
    spec = {**template["spec"].value, "containers": containers}
    return evolve(template, value={**template.value, "spec": spec})


def _ray_head(cluster: Field, job: Field, sidecars: list[Any]) -> Field:
    template = cluster["headGroupSpec"]["template"]
    ray, *others = template["spec"]["containers"].some()
    requests = request_fields(ray["resources"])
    first = ray.value
    tolerant = str(job["metadata"]["annotations"]["ray.io/ft-enabled"].value).lower() == "true"
    if tolerant or cluster["gcsFaultToleranceOptions"].present:
        # The job that cleans up Redis runs on the head's quota.
        raised = {name: each.value for name, each in requests.items()}
        for name, least in _RAY_CLEANUP.items():
            if (
                name not in requests
                or requests[name].quantity() < evolve(ray, value=least).quantity()
            ):
                raised[name] = least
        first = {**(first or {}), "resources": {"requests": raised}}
    if cluster["enableInTreeAutoscaling"].boolean(False):
        stated = cluster["autoscalerOptions"]["resources"]
        sidecars = [stated.value if stated.present else _RAY_AUTOSCALER, *sidecars]
    added = [{"resources": resources} for resources in sidecars]
    return _with_containers(template, [first, *(each.value for each in others), *added])


def _ray(cluster: Field, job: Field, sidecars: list[Any]) -> list[Pods]:
    workers = [
        Pods(
            each["groupName"].text().lower(),
            replicas(each) * max(each["numOfHosts"].integer(1), 1),
            each["template"],
        )
        for each in cluster["workerGroupSpecs"]
    ]
    return [Pods("head", 1, _ray_head(cluster, job, sidecars)), *workers]


def _ray_job(job: Field) -> list[Pods]:
    spec = job["spec"]
    if spec["clusterSelector"].value:
        return []
    mode = spec["submissionMode"].choice(_RAY_MODES, "K8sJobMode")
    pods = _ray(spec["rayClusterSpec"], job, [_RAY_SUBMITTER] * (mode == "SidecarMode"))
    if mode != "K8sJobMode":
        return pods
    template = spec["submitterPodTemplate"]
    default = {"spec": {"containers": [{"resources": _RAY_SUBMITTER}]}}
    return [*pods, Pods("submitter", 1, evolve(template, value=template.value or default))]


def _followed(path: Field, component: Field) -> Field:
    """The field that a path like `template.spec.jobs[0].template` names."""
    field = component
    for key, index in re.findall(r"([^.\[\]]+)|\[(\d{1,9})\]", path.text()):
        items = [field[key]] if key else list(field)[int(index) :]
        if not (items and items[0].present):
            raise path.error(f"the component has nothing at {shown(path.value)}")
        field = items[0]
    # The path may name a whole Pod.
    return evolve(field, value={key: field[key].value for key in ("metadata", "spec")})


def _app_wrapper(job: Field) -> list[Pods]:
    """Where a component lists no pod sets, AppWrapper works them out for the kinds it knows."""
    pods: list[Pods] = []
    for component in job["spec"]["components"].some():
        wrapped = component["template"]
        kind = wrapped["kind"].text()
        if stated := list(component["podSets"]):
            pods += (Pods("", replicas(s), _followed(s["path"], component)) for s in stated)
        elif kind in INTEGRATIONS and kind != "AppWrapper":
            known = INTEGRATIONS[kind]
            copies = replicas(wrapped["spec"]) if known.per_replica else 1
            pods += (each._replace(number=each.number * copies) for each in known.pods(wrapped))
    return [each._replace(name=f"component-{n}") for n, each in enumerate(pods)]


class Integration(NamedTuple):
    """With `per_replica`, each replica is a Workload of its own.

    A `batch` kind is one that users would expect Kueue to queue, so a missing label is a mistake.
    """

    group: str
    pods: Callable[[Field], list[Pods]]
    per_replica: bool = False
    batch: bool = True


def _training(key: str, roles: str) -> Integration:
    return Integration("kubeflow.org", partial(_kubeflow, key, roles))


INTEGRATIONS: Mapping[str, Integration] = {
    "Job": Integration("batch", _job),
    "CronJob": Integration("batch", lambda job: _job(job["spec"]["jobTemplate"])),
    "JobSet": Integration("jobset.x-k8s.io", _job_set),
    "Pod": Integration("", _pod, batch=False),
    "Deployment": Integration("apps", one_pod, per_replica=True, batch=False),
    "ReplicaSet": Integration("apps", one_pod, per_replica=True, batch=False),
    "StatefulSet": Integration("apps", _stateful_set, batch=False),
    "LeaderWorkerSet": Integration(
        "leaderworkerset.x-k8s.io", _leader_worker_set, per_replica=True, batch=False
    ),
    "RayJob": Integration("ray.io", _ray_job),
    "RayCluster": Integration("ray.io", lambda job: _ray(job["spec"], job, [])),
    "RayService": Integration("ray.io", lambda job: _ray(job["spec"]["rayClusterConfig"], job, [])),
    "JAXJob": _training("jaxReplicaSpecs", "Worker"),
    "MPIJob": _training("mpiReplicaSpecs", "Launcher Worker"),
    "PaddleJob": _training("paddleReplicaSpecs", "Master Worker"),
    "PyTorchJob": _training("pytorchReplicaSpecs", "Master Worker"),
    "TFJob": _training("tfReplicaSpecs", "Chief Master PS Worker Evaluator"),
    "XGBoostJob": _training("xgbReplicaSpecs", "Master Worker"),
    "AppWrapper": Integration("workload.codeflare.dev", _app_wrapper),
}
