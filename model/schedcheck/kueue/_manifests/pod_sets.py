"""Pod templates to PodSets."""

import json
from collections.abc import Hashable, Mapping
from typing import Any

from attrs import Factory, define, evolve

from schedcheck.kueue._api.spec import HOSTNAME, PodSet, Requirement
from schedcheck.kueue._api.validate import OPERATORS
from schedcheck.kueue._manifests.configuration import Configuration
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.kueue._manifests.queues import read_tolerations
from schedcheck.kueue._releases import changes
from schedcheck.plugin import Amount
from schedcheck.plugin.k8s import Field, pod_requests, request_fields

_TOPOLOGY_FIELDS = """required preferred unconstrained podIndexLabel subGroupIndexLabel
    subGroupCount podSetGroupName podSetSliceRequiredTopology podSetSliceSize
    podsetSliceRequiredTopologyConstraints"""
_TOPOLOGY_ANNOTATIONS = {
    "required": "required-topology",
    "preferred": "preferred-topology",
    "unconstrained": "unconstrained-topology",
    "podSetSliceRequiredTopology": "slice-required-topology",
    "podSetSliceSize": "slice-size",
    "podsetSliceRequiredTopologyConstraints": "slice-required-topology-constraints",
    "podSetGroupName": "group-name",
}
_HASHED = (
    "affinity",
    "priority",
    "resourceClaims",
    "runtimeClassName",
    "topologySpreadConstraints",
)
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"

TopologyRequest = Mapping[str, Field]
GROUPED = "pod_sets.group"
"""The place of a pod set's group name, if one has any."""


def workload_topology(request: Field) -> TopologyRequest:
    return {key: each for key, each in request.only(_TOPOLOGY_FIELDS).entries() if each.present}


def job_topology(template: Field, indexing: str) -> TopologyRequest:
    """`indexing` stands for how the job numbers its pods, which only the hash reads."""
    annotations = template["metadata"]["annotations"]
    fields = {
        key: annotations[f"kueue.x-k8s.io/podset-{suffix}"]
        for key, suffix in _TOPOLOGY_ANNOTATIONS.items()
    }
    index = Field(template.document, template.path, indexing)
    return {key: each for key, each in (fields | {"podIndexLabel": index}).items() if each.value}


def _level(request: TopologyRequest) -> str | None:
    for key in ("required", "preferred", "podSetSliceRequiredTopology"):
        if key in request:
            return request[key].text()
    anywhere = "unconstrained" in request or "podsetSliceRequiredTopologyConstraints" in request
    return HOSTNAME if anywhere else None


def _requirement(field: Field) -> Requirement:
    field.only("key operator values")
    values = [value.text("") for value in field["values"]]
    return Requirement(field["key"].text(), field["operator"].choice(OPERATORS), values)


def _affinity(affinity: Field) -> tuple[tuple[Requirement, ...], ...]:
    """Kueue matches flavors against the required terms' expressions, and nothing else."""
    node = affinity.only("nodeAffinity podAffinity podAntiAffinity")["nodeAffinity"]
    required = node.only(f"{_REQUIRED} preferredDuringSchedulingIgnoredDuringExecution")[_REQUIRED]
    return tuple(
        tuple(map(_requirement, term.only("matchExpressions matchFields")["matchExpressions"]))
        for term in required.only("nodeSelectorTerms")["nodeSelectorTerms"]
    )


def _printed(field: Field) -> str:
    """Equal amounts hash alike unless Kubernetes prints them differently, as 1Ki and 1024."""
    amount = field.quantity()
    binary = str(field.value).endswith("i") and amount > 0 and amount % 1024 == 0
    return f"{amount}{'i' if binary else ''}"


def _shape(spec: Field, topology: TopologyRequest) -> Hashable:
    """What Kueue's equivalence hash reads of a template, beyond what a PodSet holds."""

    def requests(owner: Field) -> dict[str, str]:
        return {name: _printed(each) for name, each in request_fields(owner["resources"]).items()}

    def container(each: Field) -> list[Any]:
        ports = [{key: part.value for key, part in port.entries()} for port in each["ports"]]
        return [requests(each), [{"protocol": "TCP"} | port for port in ports]]

    shape = [
        [[container(each) for each in spec[key]] for key in ("initContainers", "containers")],
        [spec[key].value or None for key in _HASHED],
        [each["tolerationSeconds"].value for each in spec["tolerations"]],
        requests(spec),
        {name: _printed(each) for name, each in spec["overhead"].entries()},
        {key: str(each.value).lower() for key, each in topology.items()},
    ]
    return json.dumps(shape, sort_keys=True, default=repr)


@define
class PodSetReader:
    """Remembers the templates it has read, to number the variants of equal pod sets."""

    _configuration: Configuration
    _runtime_classes: Mapping[str, Field]
    _notes: Notes
    _variants: dict[PodSet, dict[Hashable, int]] = Factory(dict)

    def _overhead(self, spec: Field) -> dict[str, Amount]:
        name = spec["runtimeClassName"].text("")
        if name in self._runtime_classes:
            return self._runtime_classes[name]["overhead"]["podFixed"].quantities()
        if name and not spec["overhead"].value:
            self._notes.assume(spec, "a RuntimeClass that is not in the input has no overhead")
        return {}

    def _hashes_without_pod_level(self) -> bool:
        release = self._configuration.release
        return (
            not release.has(changes.HASH_OF_REQUESTS)
            and release.has(changes.EQUIVALENCE_HASHING)
            and self._configuration.is_on("SchedulingEquivalenceHashing")
        )

    def read(
        self,
        name: str,
        count: int,
        template: Field,
        topology: TopologyRequest,
        at: str,
        places: dict[str, Field],
        *,
        of_pod: bool = False,
    ) -> PodSet:
        """`of_pod` says that Kueue sees a Pod, which the API server has filled in already."""
        spec = template.only("metadata spec")["spec"]
        places[at] = spec
        places[f"{at}.requests"] = spec["containers"]
        places[f"{at}.node_affinity"] = spec["affinity"]["nodeAffinity"]
        if list(spec["resourceClaims"]):
            what = "dynamic resource allocation (DRA)"
            self._notes.refuse(spec["resourceClaims"], what, "claims use no quota")
        if "podSetGroupName" in topology:
            places[GROUPED] = topology["podSetGroupName"]
        whole = spec["resources"]
        if request_fields(whole) and self._hashes_without_pod_level():
            what = f"on Kueue {self._configuration.release.name}, hashing of pod-level resources"
            self._notes.refuse(whole, what, "workloads that differ in them are not equivalent")
        unrequested = request_fields(whole).keys() - whole["requests"].quantities().keys()
        of_template = bool(unrequested) and not of_pod
        stands_in = of_template and self._configuration.release.has(changes.POD_LEVEL_LIMITS)
        requests = pod_requests(
            spec,
            self._overhead(spec),
            limits_first=stands_in,
            ignores_limits=of_template and not stands_in,
        )
        pod_set = PodSet(
            self._configuration.counted(requests, self._notes),
            count,
            name,
            node_selector=spec["nodeSelector"].labels(),
            node_affinity=_affinity(spec["affinity"]),
            tolerations=read_tolerations(spec["tolerations"], f"{at}.", places, self._notes),
            topology=_level(topology),
        )
        shapes = self._variants.setdefault(pod_set, {})
        variant = shapes.setdefault(_shape(spec, topology), len(shapes))
        return evolve(pod_set, variant=variant) if variant else pod_set
