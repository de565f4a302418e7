"""Sorts documents by kind, and makes sure that nothing that bears on scheduling is passed over."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from schedcheck.plugin.k8s import Document, Field, Notes, closest, parse_documents, shown

CONFIGURATION = "KubeSchedulerConfiguration"
CONFIGURATION_GROUP = "kubescheduler.config.k8s.io"
OLD_GROUP, NEW_GROUP = "scheduling.sigs.k8s.io", "scheduling.x-k8s.io"
LABELS = {OLD_GROUP: f"pod-group.{OLD_GROUP}", NEW_GROUP: f"{NEW_GROUP}/pod-group"}
CONTROLLERS = ("Deployment", "Job", "ReplicaSet", "StatefulSet")

Inventory = Mapping[str, Sequence[Field]]
"""Objects by kind, in the order given. Controllers are listed among the pods."""

_VERSIONS = {
    "Pod": ["v1"],
    "Node": ["v1"],
    "PodGroup": [f"{NEW_GROUP}/v1alpha1", f"{OLD_GROUP}/v1alpha1"],
    "PriorityClass": ["scheduling.k8s.io/v1"],
    CONFIGURATION: [f"{CONFIGURATION_GROUP}/v1{beta}" for beta in ("", "beta1", "beta2", "beta3")],
    "Deployment": ["apps/v1"],
    "ReplicaSet": ["apps/v1"],
    "StatefulSet": ["apps/v1"],
    "Job": ["batch/v1"],
}
_LIMITING = ("ElasticQuota", "LimitRange", "ResourceQuota", "Kustomization")


def _holds_pods(value: Any) -> bool:
    if isinstance(value, Mapping):
        return isinstance(value.get("containers"), list) or _holds_pods(list(value.values()))
    return isinstance(value, list) and any(map(_holds_pods, value))


def _unpacked(document: Document) -> Iterable[Document]:
    """The Helm chart keeps the scheduler's configuration in a ConfigMap."""
    if document.kind != "ConfigMap":
        yield document
        return
    for _, text in Field.of(document)["data"].entries():
        if isinstance(text.value, str) and f"{CONFIGURATION_GROUP}/" in text.value:
            yield from parse_documents(text.value, text.located(""))


def take_inventory(documents: Iterable[Document], notes: Notes) -> Inventory:
    inventory: dict[str, list[Field]] = defaultdict(list)
    for item in (Field.of(each) for document in documents for each in _unpacked(document)):
        kind = item["kind"].text()
        if kind in _VERSIONS:
            if (version := item["apiVersion"].text()) not in _VERSIONS[kind]:
                wanted = " or ".join(_VERSIONS[kind])
                raise item["apiVersion"].error(f"{shown(version)} is not read; use {wanted}")
            if kind not in (CONFIGURATION, "PriorityClass"):
                item.only("apiVersion kind metadata spec status")
            inventory["Pod" if kind in CONTROLLERS else kind].append(item)
        elif meant := closest(kind, _VERSIONS, 0.85) or closest(kind, ["ConfigMap"], 1):
            raise item["kind"].error(f"unknown kind {shown(kind)}; did you mean {meant}?")
        elif kind in _LIMITING or _holds_pods(item["spec"].value):
            notes.refuse(item, f"the kind {shown(kind)}", "it is left out")
        else:
            notes.warn(item, "skipped, because the scheduler's queue does not read it")
    return inventory
