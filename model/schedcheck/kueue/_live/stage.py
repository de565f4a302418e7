"""The requests that bring a finding's steps about."""

import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Mapping
from functools import partial

from schedcheck.kueue._api.spec import Scenario
from schedcheck.kueue._live import statuses
from schedcheck.kueue._live.decoys import FEW, USUAL, Decoys
from schedcheck.kueue._live.objects import objects_of
from schedcheck.kueue._manifests.write import Object
from schedcheck.plugin import Cluster, InputError

_WRITES: Mapping[str, Callable[[Object], Object]] = {
    "finish": statuses.finished,
    "evicted": statuses.released,
    "check-ready": partial(statuses.checks_answered, state="Ready"),
    "check-retry": partial(statuses.checks_answered, state="Retry"),
}
VERBS = ("submit", "delete", *_WRITES)
_CONFLICTS = 20
_NAME = "schedcheck/workload"


class KueueStage:
    """`seen` is called from another thread than the rest."""

    def __init__(
        self,
        scenario: Scenario,
        release: str,
        prefix: str,
        namespace: str,
        labels: Mapping[str, str],
        holds: Collection[float],
        *,
        brief: bool,
    ) -> None:
        place = partial(objects_of, release=release, namespace=namespace, labels=labels)
        objects = list(place(scenario, prefix=prefix))
        self._decoys = {
            seconds: Decoys(place, f"decoy{n}-{prefix}", FEW if brief else USUAL)
            for n, seconds in enumerate(sorted(holds))
        }
        self.work = [each for each in objects if each["kind"] == "Workload"]
        self._queues = [each for each in objects if each["kind"] != "Workload"]
        self._prefix = prefix
        self._templates = {w.name: o for w, o in zip(scenario.workloads, self.work, strict=True)}
        for name, each in self._templates.items():
            each["metadata"]["annotations"] = {_NAME: name}
        self._deleted = {w.name for w in scenario.workloads if w.after_eviction == "gone"}
        self._created = Counter[str]()
        self._prepared: dict[str, deque[Object]] = defaultdict(deque)
        self._current: dict[str, Object] = {}
        # Both by UID.
        self._latest: dict[str, Object] = {}
        self._names: dict[str, str] = {}
        self._ended: set[str] = set()

    @property
    def setup(self) -> list[Object]:
        return [*self._queues, *(o for each in self._decoys.values() for o in each.objects())]

    def set_up(self, cluster: Cluster, patience: float) -> None:
        for each in self._queues:
            cluster.create(each)
            if each["kind"] == "AdmissionCheck":
                active = statuses.with_conditions(each, ("Active", True, "Active"))
                cluster.patch(each, {"status": active}, status=True)
        for each in self._queues:
            if each["kind"] == "ClusterQueue" and "stopPolicy" not in each["spec"]:
                _await_active(cluster, each, patience)
        for seconds, decoys in self._decoys.items():
            decoys.set_up(cluster, seconds, patience)

    def prepare(self, cluster: Cluster, event: str) -> bool:
        """A Workload that names no queue has its creation time, and is not yet pending."""
        verb, _, name = event.partition(" ")
        if verb == "submit":
            self._prepared[name].append(self._create(cluster, name, queue=""))
        return verb == "submit"

    def occupy(self, cluster: Cluster, seconds: float, patience: float) -> None:
        self._decoys[seconds].occupy(cluster, patience)

    def perform(self, cluster: Cluster, event: str) -> None:
        verb, _, name = event.partition(" ")
        if verb == "submit":
            self._submit(cluster, name)
        elif verb == "delete" or (verb == "evicted" and name in self._deleted):
            cluster.delete(self._current[name])
        else:
            workload = self._latest.get(self._current[name]["metadata"]["uid"])
            _write_status(cluster, workload or self._current[name], _WRITES[verb])

    def _submit(self, cluster: Cluster, name: str) -> None:
        queue = self._templates[name]["spec"]["queueName"]
        if self._prepared[name]:
            self._current[name] = self._prepared[name].popleft()
            cluster.patch(self._current[name], {"spec": {"queueName": queue}})
        else:
            self._current[name] = self._create(cluster, name, queue)

    def _create(self, cluster: Cluster, name: str, queue: str) -> Object:
        """A recurring workload is a new object each time."""
        template = self._templates[name]
        again = f".{self._created[name]}" if self._created[name] else ""
        self._created[name] += 1
        metadata = template["metadata"] | {"name": template["metadata"]["name"] + again}
        spec = {key: value for key, value in template["spec"].items() if key != "queueName"}
        spec |= {"queueName": queue} if queue else {}
        return cluster.create(template | {"metadata": metadata, "spec": spec})

    def seen(self, item: Object, *, deleted: bool) -> tuple[str, str] | None:
        name = item["metadata"].get("annotations", {}).get(_NAME)
        for decoys in self._decoys.values() if name is None else ():
            decoys.seen(item)
        if name is None or not item["spec"].get("queueName"):
            return None
        uid = item["metadata"]["uid"]
        self._names[uid], self._latest[uid] = name, item
        if "Finished" in statuses.true_conditions(item):
            # Kueue may write to it again, or delete it, after its successor was submitted.
            if uid in self._ended:
                return None
            self._ended.add(uid)
        return name, "deleted" if deleted else statuses.status_of(item, self._names, self._prefix)

    def event_behind(self, name: str, old: str, new: str) -> str | None:
        before, after = old.partition(" ")[0], new.partition(" ")[0]
        verb = {
            ("evicting", statuses.PENDING): "evicted",
            ("evicting", "deleted"): "evicted" if name in self._deleted else "delete",
            ("reserved", "admitted"): "check-ready",
        }.get((before, after)) or {"finished": "finish", "deleted": "delete"}.get(after)
        if before in ("", "finished", "deleted"):
            verb = "submit"
        elif new == "evicting AdmissionCheck":
            verb = "check-retry"
        return verb and f"{verb} {name}"

    def owed(self, name: str, status: str) -> str | None:
        verb = {"evicting": "evicted", "reserved": "check-ready"}.get(status.partition(" ")[0])
        return verb and f"{verb} {name}"


def _write_status(cluster: Cluster, workload: Object, change: Callable[[Object], Object]) -> None:
    for _ in range(_CONFLICTS):
        version = {"resourceVersion": workload["metadata"]["resourceVersion"]}
        if cluster.patch(workload, {"metadata": version, "status": change(workload)}, status=True):
            return
        workload = cluster.get(workload)
    raise InputError(f"something keeps writing to Workload {workload['metadata']['name']}")


def _await_active(cluster: Cluster, queue: Object, patience: float) -> None:
    deadline = time.monotonic() + patience
    while "Active" not in statuses.true_conditions(current := cluster.get(queue)):
        if time.monotonic() > deadline:
            said = [each["message"] for each in current.get("status", {}).get("conditions", [])]
            raise InputError(
                f"ClusterQueue {queue['metadata']['name']} is not active after {patience:g} s: "
                f"{'; '.join(said) or 'nothing has written its status. Is Kueue running?'}"
            )
        time.sleep(0.1)
