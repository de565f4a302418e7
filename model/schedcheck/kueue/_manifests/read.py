"""Kueue manifests to a Scenario."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import evolve

from schedcheck.kueue._api.spec import Cohort, ResourceFlavor, Scenario, Workload
from schedcheck.kueue._api.validate import Invalid, validate
from schedcheck.kueue._manifests.configuration import read_configuration
from schedcheck.kueue._manifests.inventory import Inventory, take_inventory
from schedcheck.kueue._manifests.lint import lint
from schedcheck.kueue._manifests.notes import Notes, listed
from schedcheck.kueue._manifests.queues import read_cohort, read_flavor, read_queue
from schedcheck.kueue._manifests.workloads import WorkloadReader
from schedcheck.plugin import InputError, Reading
from schedcheck.plugin.k8s import Document, by_name, hint, shown

_COSCHEDULING_KINDS = ("KubeSchedulerConfiguration", "Pod", "PodGroup")


def _recurring(workloads: Sequence[Workload], names: Any) -> list[Workload]:
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError(f"--recurring: expected a list of workloads' names, found {shown(names)}")
    known = dict.fromkeys(workload.name for workload in workloads)
    for name in names:
        if name not in known:
            raise InputError(f"--recurring: there is no workload {shown(name)}{hint(name, known)}")
    return [evolve(each, recurring=True) if each.name in names else each for each in workloads]


def _refuse_missing_levels(scenario: Scenario, inventory: Inventory, notes: Notes) -> None:
    """Kueue passes over a flavor whose Topology lacks the level that a pod set asks for."""
    levels = {
        name: {level["nodeLabel"].text() for level in item["spec"]["levels"]}
        for name, item in by_name(inventory["Topology"]).items()
    }
    offered = {
        each.name: levels[each.topology] for each in scenario.flavors if each.topology in levels
    }
    flavors = {queue.name: {quota.flavor for quota in queue.quotas} for queue in scenario.queues}
    for workload in scenario.workloads:
        for index, pod_set in enumerate(workload.pod_sets):
            if pod_set.topology and any(
                pod_set.topology not in offered[flavor]
                for flavor in flavors[workload.queue]
                if flavor in offered
            ):
                place = notes.place("Workload", workload.name, f"pod_sets[{index}]")
                what = "a request for a level that a flavor's Topology lacks"
                notes.refuse(place, what, "every Topology has every level")


def read(documents: Sequence[Document], options: Mapping[str, Any]) -> Reading:
    """`options` may hold `deletion`, `retries`, `recurring` and `assume`."""
    notes = Notes()
    inventory = take_inventory(documents, notes)
    configuration = read_configuration(inventory, notes)
    if not inventory["ClusterQueue"]:
        kinds = listed(list(dict.fromkeys(shown(each.kind) for each in documents if each.kind)))
        cause = "the input holds no ClusterQueue" + (f", only {kinds}" if kinds else "")
        if any(each.kind in _COSCHEDULING_KINDS for each in documents):
            cause += "; for kube-scheduler and its PodGroups, pass --system coscheduling"
        raise InputError(cause)
    flavors = [read_flavor(*each, notes) for each in by_name(inventory["ResourceFlavor"]).items()]
    cohorts = [read_cohort(*each, notes) for each in by_name(inventory["Cohort"]).items()]
    checks = by_name(inventory["AdmissionCheck"])
    queues = {
        name: read_queue(name, item, checks, notes)
        for name, item in by_name(inventory["ClusterQueue"]).items()
    }
    priority_classes = {}
    for name, item in by_name(inventory["WorkloadPriorityClass"]).items():
        priority_classes[name] = item["value"].integer()
        notes.places("WorkloadPriorityClass", name)[""] = item
    workloads = WorkloadReader(inventory, configuration, queues, priority_classes, notes).read()
    # Only --assume lets a workload hold quota in a queue that selects no namespace.
    for name in {workload.queue for workload in workloads}:
        queues[name] = evolve(queues[name], selects_namespaces=True)
    scenario = Scenario(
        queues.values(),
        _recurring(workloads, options.get("recurring") or ()),
        cohorts=[each for each in cohorts if each != Cohort(each.name)],
        flavors=[each for each in flavors if each != ResourceFlavor(each.name)],
        priority_classes=priority_classes,
        fair_sharing=configuration.fair_sharing,
        gates=configuration.gates,
        deletion=bool(options.get("deletion")),
        retries=bool(options.get("retries")),
    )
    _refuse_missing_levels(scenario, inventory, notes)
    if not options.get("assume"):
        notes.raise_refusals()
    try:
        validate(scenario)
    except Invalid as fault:
        raise notes.locate(fault) from None
    lint(scenario, {flavor.name for flavor in flavors}, notes)
    return Reading(evolve(scenario, assumptions=notes.assumptions()), tuple(notes.warnings))
