"""Pods, given one by one or as a controller's template."""

from collections.abc import Collection, Mapping, Sequence

from attrs import define, evolve

from schedcheck.coscheduling._api.spec import MOST_PENDING_PODS, Pod
from schedcheck.coscheduling._manifests.inventory import LABELS
from schedcheck.coscheduling._manifests.write import APIS
from schedcheck.plugin.k8s import (
    Field,
    Notes,
    closest,
    hint,
    job_pod_count,
    name_of,
    namespace_of,
    pod_requests,
    priority_classes,
    referenced,
    shown,
)

_CONSTRAINTS = """affinity topologySpreadConstraints schedulingGates resourceClaims schedulingGroup
    workloadRef"""
_REPLICATED_SPEC = """replicas selector template minReadySeconds strategy revisionHistoryLimit
    paused progressDeadlineSeconds serviceName podManagementPolicy updateStrategy ordinals
    volumeClaimTemplates persistentVolumeClaimRetentionPolicy"""
_POLICIES = ("PreemptLowerPriority", "Never")


def full_name(item: Field, name: str) -> str:
    if "/" in name + namespace_of(item):
        raise item["metadata"].error("a name or namespace cannot hold a /")
    return name if namespace_of(item) == "default" else f"{namespace_of(item)}/{name}"


@define
class PodReader:
    nodes: Mapping[str, Field]
    groups: Collection[str]
    classes: Sequence[Field]
    release: str | None
    notes: Notes

    def read(self, items: Sequence[Field]) -> tuple[list[Pod], str]:
        """The pods, and the name of the scheduler that the pending ones ask for."""
        pods: dict[str, Pod] = {}
        schedulers: dict[str, Field] = {}
        priorities = priority_classes(self.classes)
        owners = {
            (owner["kind"].text(), full_name(item, owner["name"].text()))
            for item in items
            for owner in item["metadata"]["ownerReferences"]
        }
        pending = 0
        for item in items:
            name = full_name(item, name_of(item))
            if (item.document.kind, name) in owners:
                self.notes.warn(item, "skipped, because what it owns is given too")
                continue
            if item["status"]["phase"].text("") in ("Succeeded", "Failed"):
                continue
            template, count = self._template(item)
            pod = self._pod(item, template, priorities)
            if pod.node is None:
                pending += count
                field = template["spec"]["schedulerName"]
                schedulers.setdefault(field.text("default-scheduler"), field)
            if max(pending, count) > MOST_PENDING_PODS:
                limit = f"more than {MOST_PENDING_PODS} pods to schedule, which is the limit"
                raise item.error(f"{limit}; let fewer pods and `--set attempt=` stand for many")
            numbered = template is not item or not item["metadata"]["name"].value
            first = sum(each.rpartition("-")[0] == name for each in pods) if numbered else 0
            for each in [f"{name}-{first + n}" for n in range(count)] if numbered else [name]:
                if each in pods:
                    raise item["metadata"]["name"].error(f"there are two pods named {each}")
                pods[each] = evolve(pod, name=each)
        for field in list(schedulers.values())[1:]:
            self.notes.refuse(field, "a second scheduler or profile", "the first takes every pod")
        return list(pods.values()), next(iter(schedulers), "default-scheduler")

    def _template(self, item: Field) -> tuple[Field, int]:
        kind, spec = item.document.kind, item["spec"]
        if kind == "Pod":
            return item, 1
        template = spec["template"].only("metadata spec")
        if kind == "Job":
            if spec["suspend"].boolean(False):
                self.notes.assume(item, "a suspended Job is resumed")
            return template, job_pod_count(spec)
        count = spec.only(_REPLICATED_SPEC)["replicas"].integer(1, minimum=0)
        if kind == "StatefulSet" and count > 1 and spec["podManagementPolicy"].value != "Parallel":
            what = "a StatefulSet that starts its pods one by one"
            self.notes.refuse(spec["podManagementPolicy"], what, "its policy is Parallel")
        if spec["volumeClaimTemplates"].value:
            self.notes.refuse(spec["volumeClaimTemplates"], "a volume claim", "it suits any node")
        return template, count

    def _pod(self, item: Field, template: Field, priorities: Mapping[str, int]) -> Pod:
        spec = template["spec"]
        requests = pod_requests(spec)
        class_name, policy = spec["priorityClassName"].text(""), _POLICIES[0]
        if class_name and not spec["priority"].present:
            referenced(spec["priorityClassName"], "PriorityClass", priorities)
        for each in self.classes:
            if name_of(each) == class_name if class_name else each["globalDefault"].boolean(False):
                policy = each["preemptionPolicy"].choice(_POLICIES, policy)
        node = referenced(spec["nodeName"], "Node", self.nodes) if spec["nodeName"].value else None
        self._refuse_constraints(item, spec, running=node is not None)
        return Pod(
            "",
            requests,
            self._group(item, template["metadata"]["labels"]),
            priority=spec["priority"].integer(priorities.get(class_name)),
            preempts=spec["preemptionPolicy"].choice(_POLICIES, policy) != "Never",
            node=node,
        )

    def _group(self, item: Field, labels: Field) -> str | None:
        named = {}
        for key, label in labels.entries():
            if (
                key in LABELS.values()
                and self.release
                and key != (read := LABELS[APIS[self.release].group])
            ):
                if not labels[read].value:
                    self.notes.warn(label, f"{self.release} ignores this label; it reads {read}")
                    self.notes.assume(item, f"a pod without the label {read} is in no group")
            elif key in LABELS.values():
                if label.text(""):
                    named[full_name(item, label.text())] = label
            elif closest(key, LABELS.values(), 0.85):
                advice = hint(key, LABELS.values())
                self.notes.warn(label, f"no modelled release reads this label{advice}")
        if len(named) > 1:
            raise labels.error("the old and the new label name different PodGroups")
        for name, label in named.items():
            if name not in self.groups:
                advice = hint(name, self.groups) or "; add it to the input"
                raise label.error(f"there is no PodGroup {shown(name)}{advice}")
        return next(iter(named), None)

    def _refuse_constraints(self, item: Field, spec: Field, *, running: bool) -> None:
        refuse, unset = self.notes.refuse, "it is not set"
        if (deleted := item["metadata"]["deletionTimestamp"]).present:
            refuse(deleted, "a pod that is being deleted", "it stays")
        if running:
            if (repels := spec["affinity"]["podAntiAffinity"]).value:
                refuse(repels, "affinity", unset)
            return
        for name in _CONSTRAINTS.split():
            if spec[name].value:
                refuse(spec[name], name, unset)
        wanted = spec["nodeSelector"].labels().items()
        offered = (node["metadata"]["labels"].labels().items() for node in self.nodes.values())
        if wanted and not all(wanted <= labels for labels in offered):
            refuse(spec["nodeSelector"], "a nodeSelector that excludes a node", unset)
        if spec["runtimeClassName"].value and not spec["overhead"].present:
            refuse(spec["runtimeClassName"], "a RuntimeClass", "it adds no overhead")
        for volume in spec["volumes"]:
            if volume["persistentVolumeClaim"].present or volume["ephemeral"].present:
                refuse(volume, "a volume claim", "it suits any node")
        for container in (*spec["initContainers"], *spec["containers"]):
            for port in container["ports"]:
                if port["hostPort"].value or spec["hostNetwork"].boolean(False):
                    refuse(port, "a host port", "it is free on every node")
