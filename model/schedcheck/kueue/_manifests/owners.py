"""Which objects ask Kueue for quota, and which are already represented by a Workload."""

from collections.abc import Iterator, Mapping

from schedcheck.kueue._manifests.inventory import OTHER, Inventory
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.plugin.k8s import Field, closest, namespace_of

QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
PRIORITY_LABEL = "kueue.x-k8s.io/priority-class"
PREBUILT_LABEL = "kueue.x-k8s.io/prebuilt-workload-name"

_Key = tuple[str, str, str]


def _key(item: Field) -> _Key:
    return namespace_of(item), item.document.kind, str(item["metadata"]["name"].value)


def _owners(item: Field) -> Iterator[_Key]:
    for owner in item["metadata"]["ownerReferences"]:
        yield namespace_of(item), owner["kind"].text(), owner["name"].text()


def _label(item: Field, *path: str) -> Field | None:
    """Tolerates any shape, since the object may have nothing to do with Kueue."""
    for key in (*path, "metadata", "labels", QUEUE_LABEL):
        if not isinstance(item.value, Mapping):
            return None
        item = item[key]
    return item if item.present else None


def check_labels(job: Field) -> None:
    """A misspelt label would silently take the Job out of its queue or its priority class."""
    labels = job["metadata"]["labels"]
    for key, field in labels.entries():
        meant = "kue" in key.lower() and closest(key, (QUEUE_LABEL, PRIORITY_LABEL), 0.88)
        if meant and not labels[meant].present:
            raise field.error(f"unknown label; did you mean {meant}?")


class Owners:
    def __init__(self, inventory: Inventory) -> None:
        self._others = inventory[OTHER]
        self._workloads = {_key(item) for item in inventory["Workload"]}
        self._represented = {owner for item in inventory["Workload"] for owner in _owners(item)}
        labelled = [item for item in (*self._others, *inventory["Job"]) if _label(item)]
        # A CronJob's Jobs are queued one by one. Other parents are queued as a whole.
        self._parents = self._represented | {
            _key(item) for item in labelled if item.document.kind != "CronJob"
        }

    def counted_elsewhere(self, item: Field) -> bool:
        """Whether a Workload in the input, or the object's owner, stands for the object."""
        prebuilt = item["metadata"]["labels"][PREBUILT_LABEL]
        if prebuilt.present:
            if (namespace_of(item), "Workload", prebuilt.text()) not in self._workloads:
                raise prebuilt.error("that Workload is not in the input")
            return True
        return _key(item) in self._represented or not self._parents.isdisjoint(_owners(item))

    def refuse_other_kinds(self, notes: Notes) -> None:
        for item in self._others:
            label = _label(item) or _label(item, "spec", "jobTemplate")
            label = label or _label(item, "spec", "template")
            if label and not self.counted_elsewhere(item):
                what = f"a queued {item['apiVersion'].text('')} {item.document.kind}"
                notes.refuse(label, what, "it is left out, unless its Workloads are given")
