"""Which ClusterQueues Kueue would leave inactive. Kueue: `updateQueueStatus`."""

from collections.abc import Collection, Iterator

from attrs import evolve

from schedcheck.kueue._api.spec import PROVISIONING, ClusterQueue, Scenario, Workload
from schedcheck.kueue._manifests.inventory import GROUP, Inventory
from schedcheck.kueue._manifests.notes import Notes, listed
from schedcheck.plugin.k8s import Field, by_name, closest, condition, shown

MULTIKUEUE = f"{GROUP}/multikueue"

_TAKEN_TO_BE = {
    "ResourceFlavor": "has no labels or taints",
    "Topology": "has every level",
    "AdmissionCheck": "is an active provisioning request",
    "ProvisioningRequestConfig": "exists",
}
# Each suggestion compares a name with every defined one, so their number is bounded.
_MAX_HINTS = 10

_Fault = tuple[Field, str]


class Activity:
    """Input that has any object of a kind is taken to have all of them."""

    def __init__(self, inventory: Inventory, notes: Notes) -> None:
        self._notes = notes
        self._defined = {kind: by_name(inventory[kind]) for kind in _TAKEN_TO_BE}
        self._unseen: dict[str, dict[str, None]] = {}
        self._hints = 0

    def why_inactive(self, queue: ClusterQueue) -> str | None:
        """Also tells the user."""
        item = self._notes.place("ClusterQueue", queue.name, "")
        faults = list(self._faults(queue, item, known_active=bool(condition(item, "Active"))))
        for place, cause in faults:
            self._notes.warn(place, f"{cause}, so the queue is inactive and admits nothing")
        if not faults:
            return None
        why = faults[0][1]
        self._notes.assume(item, f"a queue is inactive, as if on Hold, because {why}")
        return why

    def assumed(self) -> list[str]:
        """What was taken for granted about objects that queues name and the input lacks."""
        return [
            f"each {kind} that is not in the input {_TAKEN_TO_BE[kind]} ({listed(list(names))})"
            for kind, names in self._unseen.items()
        ]

    def _missing(self, kind: str, name: str, place: Field, known_active: bool) -> Iterator[_Fault]:
        defined = self._defined[kind]
        if name in defined:
            return
        cause = f"the {kind} {shown(name)} is not in the input"
        if defined and not known_active:
            self._hints += 1
            meant = self._hints <= _MAX_HINTS and closest(name, defined, 0.8)
            yield place, cause + (f" (did you mean {meant}?)" if meant else "")
        elif name not in (unseen := self._unseen.setdefault(kind, {})):
            unseen[name] = None
            self._notes.warn(place, f"{cause}; it is assumed that it {_TAKEN_TO_BE[kind]}")

    def _faults(self, queue: ClusterQueue, item: Field, known_active: bool) -> Iterator[_Fault]:
        places = self._notes.places("ClusterQueue", queue.name)
        first = {quota.flavor: n for n, quota in reversed(list(enumerate(queue.quotas)))}
        elsewhere = any(check.controller == MULTIKUEUE for check in queue.admission_checks)
        for name in sorted(first, key=first.__getitem__):
            place = places[f"quotas[{first[name]}].flavor"]
            yield from self._missing("ResourceFlavor", name, place, known_active)
            flavor = self._defined["ResourceFlavor"].get(name)
            if flavor and not elsewhere and (topology := flavor["spec"]["topologyName"].text("")):
                yield from self._missing("Topology", topology, place, known_active)
        for index, check in enumerate(queue.admission_checks):
            yield from self._check(check.name, places[f"admission_checks[{index}]"], known_active)
        if cause := _multikueue_fault(queue):
            yield item["spec"], cause
        if (deleted := item["metadata"]["deletionTimestamp"]).present:
            yield deleted, "it is being deleted"
        # Whether it is stopped is for its stopPolicy to say.
        reported = condition(item, "Active", "False")
        if reported and (reason := reported["reason"].text("no reason")) != "Stopped":
            yield reported, f"Kueue reports {shown(reason)}"

    def _check(self, name: str, place: Field, known_active: bool) -> Iterator[_Fault]:
        yield from self._missing("AdmissionCheck", name, place, known_active)
        if not (check := self._defined["AdmissionCheck"].get(name)):
            return
        if condition(check, "Active", "False") or condition(check, "Active", "Unknown"):
            yield place, f"the AdmissionCheck {shown(name)} is not active"
        elif check["spec"]["controllerName"].value == PROVISIONING:
            known_active |= bool(condition(check, "Active"))
            if config := check["spec"]["parameters"]["name"].text(""):
                yield from self._missing("ProvisioningRequestConfig", config, place, known_active)


def _multikueue_fault(queue: ClusterQueue) -> str | None:
    checks = [each for each in queue.admission_checks if each.controller == MULTIKUEUE]
    flavors = {quota.flavor for quota in queue.quotas}
    if len(checks) > 1:
        return "it has several MultiKueue checks"
    if any(each.on_flavors and set(each.on_flavors) != flavors for each in checks):
        return "its MultiKueue check is for only some of its flavors"
    if checks and any(each.controller == PROVISIONING for each in queue.admission_checks):
        return "it has both a MultiKueue check and a provisioning request"
    return None


def on_hold(scenario: Scenario, inactive: Collection[str]) -> Scenario:
    """The scheduler passes over an inactive queue as over a stopped one, and both still lend."""
    held = {q.name for q in scenario.queues if q.name in inactive and q.stop_policy == "None"}

    def keeping_its_quota(workload: Workload) -> Workload:
        # Stopping a queue cancels its reservations, which being inactive does not.
        admission = workload.admission
        if workload.queue in held and admission and admission.status == "reserved":
            return evolve(workload, admission=evolve(admission, status="admitted"))
        return workload

    return evolve(
        scenario,
        queues=[evolve(q, stop_policy="Hold") if q.name in held else q for q in scenario.queues],
        workloads=map(keeping_its_quota, scenario.workloads),
    )
