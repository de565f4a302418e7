"""Manifests to a Scenario."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import evolve

from schedcheck.coscheduling._api.spec import Node, PodGroup, Scenario, validate
from schedcheck.coscheduling._manifests.configuration import bounded, read_configuration
from schedcheck.coscheduling._manifests.inventory import CONFIGURATION, take_inventory
from schedcheck.coscheduling._manifests.options import with_options
from schedcheck.coscheduling._manifests.pods import PodReader, full_name
from schedcheck.coscheduling._manifests.write import APIS
from schedcheck.plugin import InputError, Reading
from schedcheck.plugin.k8s import Document, Field, Notes, by_name, name_of, require_unique


def _node(name: str, item: Field, notes: Notes) -> Node:
    spec, status = item["spec"], item["status"]
    if spec["unschedulable"].boolean(False):
        notes.refuse(spec["unschedulable"], "a cordoned node", "it takes pods")
    for taint in spec["taints"]:
        if taint["effect"].text() != "PreferNoSchedule":
            notes.refuse(taint, "a taint", "every pod tolerates it")
    amounts = status["allocatable"].quantities() or status["capacity"].quantities()
    if not amounts:
        raise status["allocatable"].error("is required; it says how much room the node has")
    return Node(name, amounts)


def _group(item: Field) -> PodGroup:
    spec = item["spec"].only("minMember minResources scheduleTimeoutSeconds")
    return PodGroup(
        full_name(item, name_of(item)),
        spec["minMember"].integer(minimum=1),
        schedule_timeout=bounded(spec["scheduleTimeoutSeconds"], 0, 0) or None,
        min_resources=spec["minResources"].quantities(),
    )


def read(
    documents: Sequence[Document], options: Mapping[str, Any], release: str | None = None
) -> Reading:
    """Without a `release`, a pod joins its group by the old label or by the new one."""
    notes = Notes()
    inventory = take_inventory(documents, notes)
    require_unique(inventory["PodGroup"], namespaced=True)
    groups = {group.name: group for group in map(_group, inventory["PodGroup"])}
    for item in inventory["PodGroup"]:
        if release and item.document.group != (served := APIS[release].group):
            notes.warn(item["apiVersion"], f"{release} knows PodGroups only in {served}")
            notes.assume(item, f"a PodGroup is rewritten for the API group {served}")
    nodes = by_name(inventory["Node"])
    if not nodes:
        raise InputError("the input holds no Node; add those that the pods may run on")
    reader = PodReader(nodes, groups, inventory["PriorityClass"], release, notes)
    pods, scheduler_name = reader.read(inventory["Pod"])
    configuration = read_configuration(inventory[CONFIGURATION], scheduler_name, notes)
    scenario = Scenario(
        [_node(name, item, notes) for name, item in nodes.items()],
        [evolve(pod, preempts=pod.preempts and configuration.preempts) for pod in pods],
        groups.values(),
        timers=configuration.timers,
        post_filter=configuration.post_filter,
        reject_percentage=configuration.reject_percentage,
    )
    if not options.get("assume"):
        notes.raise_refusals()
    scenario = with_options(evolve(scenario, assumptions=tuple(notes.assumptions())), options)
    validate(scenario)
    for item, group in zip(inventory["PodGroup"], scenario.groups, strict=True):
        if (count := sum(pod.group == group.name for pod in pods)) < group.min_member:
            cause = f"the input holds only {count} of its pods, so the group can never start"
            notes.warn(item["spec"]["minMember"], cause)
    return Reading(scenario, tuple(notes.warnings))
