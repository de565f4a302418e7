"""From a workload's namespace and queue name to its ClusterQueue."""

from collections.abc import Mapping
from typing import get_args

from attrs import frozen

from schedcheck.kueue._api.spec import StopPolicy
from schedcheck.kueue._manifests.inventory import Inventory
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.plugin.k8s import (
    NAME_LABEL,
    Field,
    by_name,
    hint,
    name_of,
    namespace_of,
    referenced,
    require_unique,
    selects,
    shown,
)


def stated_namespace(item: Field) -> str:
    """Empty for an object that goes to whichever namespace it is applied in."""
    return item["metadata"]["namespace"].text("")


@frozen
class LocalQueue:
    item: Field
    cluster_queue: str
    stopped: bool


def _local_queue(item: Field, queues: Mapping[str, Field], notes: Notes) -> LocalQueue:
    spec = item["spec"].only("clusterQueue stopPolicy fairSharing")
    weight = spec["fairSharing"].only("weight")["weight"]
    if weight.quantity(1) != 1:
        notes.warn(weight, "does nothing without admission fair sharing")
    stopped = spec["stopPolicy"].choice(get_args(StopPolicy), "None") != "None"
    return LocalQueue(item, referenced(spec["clusterQueue"], "ClusterQueue", queues), stopped)


class Routing:
    def __init__(self, inventory: Inventory, queues: Mapping[str, Field], notes: Notes) -> None:
        self._queues = queues
        self._notes = notes
        self._namespaces = by_name(inventory["Namespace"])
        self._local: dict[str, dict[str, LocalQueue]] = {}
        require_unique(inventory["LocalQueue"], namespaced=True)
        for item in inventory["LocalQueue"]:
            namesakes = self._local.setdefault(name_of(item), {})
            namesakes[stated_namespace(item)] = _local_queue(item, queues, notes)

    def find(self, name: str, item: Field) -> LocalQueue | None:
        """The LocalQueue of this name that the item's namespace holds."""
        namesakes, namespace = self._local.get(name, {}), stated_namespace(item)
        for candidate in (namespace, namespace_of(item), ""):
            if candidate in namesakes:
                return namesakes[candidate]
        if not namespace and len(namesakes) == 1 and name != "default":
            return next(iter(namesakes.values()))
        return None

    def require(self, reference: Field, item: Field) -> LocalQueue:
        name = reference.text()
        if found := self.find(name, item):
            return found
        if name in self._local:
            advice = f"; there is one in {', '.join(self._local[name])}"
        elif name in self._queues:
            advice = "; that is a ClusterQueue, which needs a LocalQueue that points to it"
        else:
            advice = hint(name, self._local) or "; add it to the input"
        where = shown(namespace_of(item))
        raise reference.error(f"there is no LocalQueue {shown(name)} in namespace {where}{advice}")

    def selected(self, selector: Field, namespace: str, item: Field) -> bool:
        """Whether the selector picks the item's namespace. If that is unknown, it is assumed."""
        labels = {NAME_LABEL: namespace} if namespace else {}
        if namespace in self._namespaces:
            labels = self._namespaces[namespace]["metadata"]["labels"].labels() | labels
        verdict = selects(selector, labels, complete=namespace in self._namespaces)
        if verdict is None:
            self._notes.assume(item, "a namespace whose labels are not in the input is selected")
        return verdict is not False

    def admits(self, queue: str, local: LocalQueue | None, item: Field) -> bool:
        selector = self._queues[queue]["spec"]["namespaceSelector"]
        namespace = stated_namespace(item) or (stated_namespace(local.item) if local else "")
        return selector.present and self.selected(selector, namespace, item)
