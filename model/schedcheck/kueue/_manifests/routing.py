"""From a workload's namespace and queue name to its ClusterQueue."""

from collections.abc import Mapping
from functools import cache
from typing import get_args

from attrs import frozen

from schedcheck.kueue._api.spec import StopPolicy
from schedcheck.kueue._manifests.inventory import Inventory
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.plugin.k8s import (
    NAME_LABEL,
    Field,
    by_name,
    closest,
    hint,
    listed,
    name_of,
    namespace_of,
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
    stop_policy: str


def _local_queue(item: Field, queues: Mapping[str, Field], notes: Notes) -> LocalQueue:
    spec = item["spec"].only("clusterQueue stopPolicy fairSharing")
    name = spec["clusterQueue"].text("")
    if name not in queues:
        cause = f"there is no ClusterQueue {shown(name)}, so this LocalQueue admits nothing"
        notes.warn(spec["clusterQueue"], cause + hint(name, queues))
    return LocalQueue(item, name, spec["stopPolicy"].choice(get_args(StopPolicy), "None"))


class Routing:
    def __init__(self, inventory: Inventory, queues: Mapping[str, Field], notes: Notes) -> None:
        self._queues = queues
        self._notes = notes
        self._namespaces = by_name(inventory["Namespace"])
        self._local: dict[str, dict[str, LocalQueue]] = {}
        # A dump may hold thousands of workloads with the same mistake.
        self._cached_advice = cache(self._advice)
        require_unique(inventory["LocalQueue"], namespaced=True)
        for item in inventory["LocalQueue"]:
            namesakes = self._local.setdefault(name_of(item), {})
            namesakes[stated_namespace(item)] = _local_queue(item, queues, notes)

    def local_queues(self) -> list[LocalQueue]:
        return [each for namesakes in self._local.values() for each in namesakes.values()]

    def find(self, name: str, item: Field) -> LocalQueue | None:
        """The LocalQueue of this name that the item's namespace holds."""
        namesakes, namespace = self._local.get(name, {}), stated_namespace(item)
        for candidate in (namespace, namespace_of(item), ""):
            if candidate in namesakes:
                return namesakes[candidate]
        if not namespace and len(namesakes) == 1 and name != "default":
            return next(iter(namesakes.values()))
        return None

    def _advice(self, name: str) -> str:
        if name in self._local:
            return f" (there is one in {listed(list(self._local[name]))})"
        if name in self._queues:
            return " (that is a ClusterQueue, which needs a LocalQueue that points to it)"
        return f" (did you mean {meant}?)" if (meant := closest(name, self._local)) else ""

    def route(self, reference: Field, item: Field) -> str | None:
        """The ClusterQueue in which the item would wait. If there is none, the notes say why."""
        name = reference.text("")
        if not (local := self.find(name, item)):
            cause = f"there is no LocalQueue {shown(name)} in namespace {shown(namespace_of(item))}"
            reason = "their LocalQueue is not in the input"
            self._notes.leave_out(reference, reason, cause + self._cached_advice(name))
        elif barred := self.barred(local.cluster_queue, local, item):
            self._notes.leave_out(item, barred)
        else:
            return local.cluster_queue
        return None

    def barred(self, queue: str, local: LocalQueue | None, item: Field) -> str | None:
        """Why the item cannot wait in this ClusterQueue, if it cannot."""
        if local and local.stop_policy != "None":
            return "their LocalQueue is stopped"
        if queue not in self._queues:
            return "their ClusterQueue is not in the input"
        selector = self._queues[queue]["spec"]["namespaceSelector"]
        namespace = stated_namespace(item) or (stated_namespace(local.item) if local else "")
        if not (selector.present and self.selected(selector, namespace, item)):
            return "their ClusterQueue does not select their namespace"
        return None

    def selects(self, selector: Field, namespace: str) -> bool | None:
        """None if that depends on labels that are not in the input."""
        labels = {NAME_LABEL: namespace} if namespace else {}
        if namespace in self._namespaces:
            labels = self._namespaces[namespace]["metadata"]["labels"].labels() | labels
        return selects(selector, labels, complete=namespace in self._namespaces)

    def selected(self, selector: Field, namespace: str, item: Field) -> bool:
        """Whether the selector picks the item's namespace. If that is unknown, it is assumed."""
        verdict = self.selects(selector, namespace)
        if verdict is None:
            self._notes.assume(item, "a namespace whose labels are not in the input is selected")
        return verdict is not False

    def reachable(self) -> frozenset[str] | None:
        """The ClusterQueues to which some LocalQueue may lead. None without any LocalQueue."""
        reached = set()
        for namesakes in self._local.values():
            for namespace, local in namesakes.items():
                if local.stop_policy == "None" and (queue := self._queues.get(local.cluster_queue)):
                    selector = queue["spec"]["namespaceSelector"]
                    if selector.present and self.selects(selector, namespace) is not False:
                        reached.add(local.cluster_queue)
        return frozenset(reached) if self._local else None
