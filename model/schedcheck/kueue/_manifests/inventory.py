"""Sorts documents by kind, and makes sure that none of Kueue's is passed over by mistake."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from schedcheck.kueue._manifests.integrations import INTEGRATIONS
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.plugin.k8s import (
    Document,
    Field,
    closest,
    hint,
    latest_dumps,
    name_of,
    shown,
)

GROUP = "kueue.x-k8s.io"
CONFIGURATION_GROUP = f"config.{GROUP}"
OTHER, KINDLESS, OPERATOR, WORK = "other", "no kind", "operator", "work"

Inventory = Mapping[str, Sequence[Field]]
"""Objects by kind, in the order given. Those of kinds that are not read are under `OTHER`.

`WORK` lists the Workloads and the objects that Kueue can make Workloads for.
"""

_VERSIONS = ("v1beta1", "v1beta2")
_ONCE_ALPHA = ("Cohort", "Topology")
_OWN_KINDS = ("AdmissionCheck", "ClusterQueue", "LocalQueue", "ResourceFlavor")
_KUEUE_KINDS = (
    *_OWN_KINDS,
    *_ONCE_ALPHA,
    "MultiKueueCluster",
    "MultiKueueConfig",
    "ProvisioningRequestConfig",
    "Workload",
    "WorkloadPriorityClass",
)
_OPERATORS = {("kueue.openshift.io", "Kueue"), ("operator.openshift.io", "Kueue")}
_KUBERNETES_KINDS = {
    *((each.group, kind) for kind, each in INTEGRATIONS.items()),
    ("", "ConfigMap"),
    ("", "LimitRange"),
    ("", "Namespace"),
    ("node.k8s.io", "RuntimeClass"),
    ("scheduling.k8s.io", "PriorityClass"),
}
_SPELLINGS = {
    (group, kind.lower()): kind for group, kind in (*_KUBERNETES_KINDS, *_OPERATORS, ("", "List"))
}
_KUSTOMIZE_EDITS = (
    "components",
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "replacements",
    "transformers",
)
_NAME = re.compile(r"(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")


def _require_api(item: Field, group: str, versions: Iterable[str]) -> None:
    allowed = [f"{group}/{version}" for version in versions]
    found = item["apiVersion"].text()
    if found not in allowed:
        raise item["apiVersion"].error(f"{shown(found)} is not read; use {' or '.join(allowed)}")


def _kueue_kind(item: Field, notes: Notes) -> str:
    kind = item["kind"].text()
    if kind not in _KUEUE_KINDS:
        raise item["kind"].error(f"Kueue has no kind {shown(kind)}{hint(kind, _KUEUE_KINDS)}")
    _require_api(item, GROUP, ("v1alpha1", *_VERSIONS) if kind in _ONCE_ALPHA else _VERSIONS)
    body = "value description" if kind == "WorkloadPriorityClass" else "spec status"
    item.only(f"apiVersion kind metadata {body}")
    if not _NAME.fullmatch(name_of(item)):
        cause = "Kubernetes would reject this name: it allows lowercase letters, digits, - and ."
        notes.warn(item["metadata"]["name"], cause)
    return kind


def require_configuration(item: Field) -> Field:
    _require_api(item, CONFIGURATION_GROUP, _VERSIONS)
    item["kind"].choice(("Configuration",))
    return item


def _kind(item: Field, notes: Notes) -> str | None:
    group, kind = item.document.group, item.document.kind
    resembles = "kue" in group and closest(group, (GROUP, CONFIGURATION_GROUP), 0.75)
    if group == CONFIGURATION_GROUP or (kind == "Configuration" and (resembles or not group)):
        return require_configuration(item).document.kind
    if group == GROUP or kind in _OWN_KINDS or (kind in _KUEUE_KINDS and (resembles or not group)):
        return _kueue_kind(item, notes)
    if (group, kind) in _KUBERNETES_KINDS:
        return kind
    if (group, kind) in _OPERATORS:
        return OPERATOR
    if (meant := _SPELLINGS.get((group, kind.lower()), kind)) != kind:
        raise item["kind"].error(f"Kubernetes has no kind {shown(kind)}; did you mean {meant}?")
    if kind in ("Kustomization", "Component") or "kustomization." in item.document.source.lower():
        for edit in (item[name] for name in _KUSTOMIZE_EDITS if item[name].value):
            notes.warn(edit, "is not applied; check the output of `kustomize build` instead")
            notes.assume(item, "kustomize's patches change nothing that Kueue reads")
    elif not kind:
        return KINDLESS
    else:
        item["kind"].text()
        return OTHER
    return None


def labels_within(value: Any, section: str = "labels") -> Iterator[str]:
    """The keys of an object's labels or annotations, and of those of any template in it."""
    if isinstance(value, Mapping):
        if isinstance(labels := value.get(section), Mapping):
            yield from labels
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from labels_within(each, section)


def _concerns_kueue(item: Field) -> bool:
    integration = INTEGRATIONS.get(item.document.kind)
    if integration is None or integration.batch:
        return True
    keys = chain(labels_within(item.value), labels_within(item.value, "annotations"))
    return any("kue" in key.lower() for key in keys)


def take_inventory(documents: Sequence[Document], notes: Notes) -> Inventory:
    inventory: dict[str, list[Field]] = defaultdict(list)
    for item in map(Field.of, latest_dumps(documents, notes)):
        kind = _kind(item, notes)
        if kind is not None:
            inventory[kind].append(item)
        if kind == "Workload" or kind in INTEGRATIONS:
            inventory[WORK].append(item)
    # Folders hold Pods and servers that have nothing to do with Kueue, and may not be rendered.
    if all(name_of(item) != "default" for item in inventory["LocalQueue"]):
        for kind in (WORK, "Pod"):
            inventory[kind] = list(filter(_concerns_kueue, inventory[kind]))
    return inventory
