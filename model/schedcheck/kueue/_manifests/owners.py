"""Which objects are already represented by another, and what becomes of an evicted Pod."""

import re
from collections.abc import Iterator

from schedcheck.kueue._api.spec import AfterEviction
from schedcheck.kueue._manifests.inventory import GROUP, OTHER, WORK, Inventory
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.kueue._manifests.release import Release
from schedcheck.kueue._manifests.versions import at
from schedcheck.kueue._releases import changes
from schedcheck.plugin.k8s import Field, namespace_of

QUEUE_LABEL = f"{GROUP}/queue-name"
PRIORITY_LABEL = f"{GROUP}/priority-class"
PREBUILT_LABEL = f"{GROUP}/prebuilt-workload-name"
POD_GROUP_LABEL = f"{GROUP}/pod-group-name"
AFTER_EVICTION = "schedcheck/after-eviction"
"""An annotation that gives `Workload.after_eviction` without the objects that it follows from."""

# Kubernetes makes up names from these characters, so that they spell no words.
_OF_DEPLOYMENT = re.compile(r"(.+)-[bcdfghj-np-tv-xz24-9]{6,10}-[bcdfghj-np-tv-xz24-9]{5}")
# Their children are queued one by one. Other parents are queued as a whole.
_SPAWNING = ("CronJob", "Deployment", "ReplicaSet")

_Key = tuple[str, str, str]


def _key(item: Field) -> _Key:
    return namespace_of(item), item.document.kind, str(item["metadata"]["name"].value)


def _owners(item: Field) -> Iterator[_Key]:
    for owner in item["metadata"]["ownerReferences"]:
        yield namespace_of(item), owner["kind"].text(), owner["name"].text()


def queue_label(item: Field, section: str = "labels") -> Field | None:
    label = at(item, "metadata", section, QUEUE_LABEL)
    return label if label.value not in (None, "") else None


def queue_name(item: Field, release: Release) -> Field | None:
    """The label that names the item's LocalQueue, or the annotation if the release reads that."""
    if label := queue_label(item):
        return label
    annotation = queue_label(item, "annotations")
    return annotation if annotation and not release.has(changes.NO_QUEUE_ANNOTATION) else None


def is_owned(item: Field) -> bool:
    return any(_owners(item))


class Owners:
    def __init__(self, inventory: Inventory, release: Release, notes: Notes) -> None:
        self._notes = notes
        self._workloads = {_key(item) for item in inventory["Workload"]}
        self._pods = {_key(item): item for item in inventory["Pod"]}
        owners = {owner for item in inventory["Workload"] for owner in _owners(item)}
        labelled = [
            _key(each)
            for each in (*inventory[OTHER], *inventory[WORK])
            if queue_name(each, release)
        ]
        self._parents = owners | {key for key in labelled if key[1] not in _SPAWNING}
        # A dump rarely has the ReplicaSets that link a Deployment to its Pods.
        self._represented = owners | {
            (namespace, "Deployment", match[1])
            for namespace, kind, name in (*owners, *self._pods)
            if kind == "Pod" and (match := _OF_DEPLOYMENT.fullmatch(name))
        }
        self._represented.update(
            owner
            for pod in inventory["Pod"]
            if queue_name(pod, release)
            for owner in _owners(pod)
            if owner not in self._parents
        )

    def counted_elsewhere(self, item: Field) -> bool:
        """Whether the input has the object's Workload, its owner or its Pods to stand for it."""
        prebuilt = item["metadata"]["labels"][PREBUILT_LABEL]
        if prebuilt.present:
            given = (namespace_of(item), "Workload", prebuilt.text()) in self._workloads
            if not given and self._parents.isdisjoint(_owners(item)):
                reason = "their prebuilt Workload is not in the input"
                self._notes.leave_out(prebuilt, reason, "that Workload is not in the input")
            return True
        group = item["metadata"]["labels"][POD_GROUP_LABEL].text("")
        return (
            _key(item) in self._represented
            or (namespace_of(item), "Workload", group) in self._workloads
            or not self._parents.isdisjoint(_owners(item))
            or (item.document.kind == "ReplicaSet" and is_owned(item))
        )

    def after_eviction(self, workload: Field) -> AfterEviction:
        """The Workload of a single Pod is deleted with it. That of a group outlives its Pods."""
        pods = [owner for owner in _owners(workload) if owner[1] == "Pod"]
        in_group = workload["metadata"]["annotations"][f"{GROUP}/is-group-workload"].value
        if len(pods) != 1 or in_group:
            return "requeued"
        if pod := self._pods.get(pods[0]):
            return "replaced" if is_owned(pod) else "gone"
        if _OF_DEPLOYMENT.fullmatch(pods[0][2]):
            return "replaced"
        self._notes.assume(workload, "nothing replaces an evicted Pod that is not in the input")
        return "gone"
