"""A scenario as objects that share no name with anything else in a cluster."""

from collections.abc import Iterator, Mapping
from typing import Any

from attrs import evolve

from schedcheck.kueue._api.spec import Scenario
from schedcheck.kueue._manifests.write import Object, write

# No controller answers to this name, so the checks wait for the steps.
CONTROLLER = "schedcheck/confirm"

# The fields that hold another object's name.
_REFERENCES = ("cohort", "cohortName", "parent", "parentName", "clusterQueue", "queueName")
_NAMED_ITEMS = ("flavors", "admissionChecks")


def _renamed(value: Any, prefix: str, key: str = "") -> Any:
    if key in (*_REFERENCES, "onFlavors") and isinstance(value, str):
        return prefix + value
    if isinstance(value, list):
        return [_renamed(each, prefix, key) for each in value]
    if not isinstance(value, dict) or key == "template":
        return value
    fields = {name: _renamed(each, prefix, name) for name, each in value.items()}
    return fields | {"name": prefix + value["name"]} if key in _NAMED_ITEMS else fields


def objects_of(
    scenario: Scenario, release: str, prefix: str, namespace: str, labels: Mapping[str, str]
) -> Iterator[Object]:
    """In the order of creation. One prefix for all keeps the order of names."""
    workloads = [evolve(each, namespace="default") for each in scenario.workloads]
    _, *objects = write(evolve(scenario, workloads=workloads, priority_classes=()), release)
    for each in objects:
        metadata = {"name": prefix + each["metadata"]["name"], "labels": dict(labels)}
        metadata |= {"namespace": namespace} if "namespace" in each["metadata"] else {}
        spec = each.get("spec", {})
        if each["kind"] == "AdmissionCheck":
            spec = {"controllerName": CONTROLLER}
        elif each["kind"] != "ResourceFlavor":
            spec = _renamed(spec, prefix)
        yield each | {"metadata": metadata, "spec": spec}
