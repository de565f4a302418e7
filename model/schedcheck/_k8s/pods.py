"""What a pod requests, by Kubernetes' rules."""

from collections.abc import Mapping

from schedcheck._base.quantity import Amount
from schedcheck._k8s.fields import Field

_POD_SPEC = """activeDeadlineSeconds affinity automountServiceAccountToken containers dnsConfig
    dnsPolicy enableServiceLinks ephemeralContainers hostAliases hostIPC hostNetwork hostPID
    hostUsers hostname hostnameOverride imagePullSecrets initContainers nodeName nodeSelector os
    overhead preemptionPolicy priority priorityClassName readinessGates resourceClaims resources
    restartPolicy runtimeClassName schedulerName schedulingGates schedulingGroup securityContext
    serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain
    terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes workloadRef"""
_CONTAINER = """args command env envFrom image imagePullPolicy lifecycle livenessProbe name ports
    readinessProbe resizePolicy resources restartPolicy restartPolicyRules securityContext
    startupProbe stdin stdinOnce terminationMessagePath terminationMessagePolicy tty volumeDevices
    volumeMounts workingDir"""
_JOB_SPEC = """activeDeadlineSeconds backoffLimit backoffLimitPerIndex completionMode completions
    managedBy manualSelector maxFailedIndexes parallelism podFailurePolicy podReplacementPolicy
    selector successPolicy suspend template ttlSecondsAfterFinished"""


def request_fields(resources: Field) -> dict[str, Field]:
    """A `resources` block's requests. A limit stands in for a request that is left out."""
    resources.only("requests limits claims")
    limits = dict(resources["limits"].entries())
    requests = limits | dict(resources["requests"].entries())
    for name, limit in limits.items():
        if requests[name].quantity() > limit.quantity():
            raise requests[name].error(f"is more than its limit, {limit.value}")
    return requests


def _requests(resources: Field) -> dict[str, Amount]:
    return {name: each.quantity() for name, each in request_fields(resources).items()}


def _add(total: dict[str, Amount], more: Mapping[str, Amount]) -> None:
    for name, amount in more.items():
        total[name] = total.get(name, 0) + amount


def pod_requests(
    spec: Field,
    overhead: Mapping[str, Amount] | None = None,
    *,
    limits_first: bool = False,
    ignores_limits: bool = False,
) -> dict[str, Amount]:
    """The most that a pod needs at any time, not rounded.

    `overhead` is that of the pod's RuntimeClass, and counts unless the pod states its own.
    For a pod-level limit without a request, Kubernetes takes the containers' requests, if they
    have any. With `limits_first` the limit is taken all the same, and with `ignores_limits` never.
    """
    spec.only(_POD_SPEC)
    total: dict[str, Amount] = {}
    peak: dict[str, Amount] = {}
    for container in spec["initContainers"]:
        requests = _requests(container.only(_CONTAINER)["resources"])
        if container["restartPolicy"].choice(("Always", "OnFailure", "Never"), "") == "Always":
            _add(total, requests)
        else:  # It runs beside the sidecars that were started before it.
            for name, amount in requests.items():
                peak[name] = max(peak.get(name, 0), total.get(name, 0) + amount)
    for container in spec["containers"].some():
        _add(total, _requests(container.only(_CONTAINER)["resources"]))
    for name, amount in peak.items():
        total[name] = max(total.get(name, 0), amount)
    for name, amount in _requests(spec["resources"]).items():
        if name not in ("cpu", "memory") and not name.startswith("hugepages-"):
            raise spec["resources"].error("a whole pod can request only cpu, memory and hugepages")
        stated = spec["resources"]["requests"][name].present
        if ignores_limits and not stated:
            continue
        # Huge pages cannot be overcommitted, so their request is always their limit.
        if stated or limits_first or name not in total or name.startswith("hugepages-"):
            total[name] = amount
    _add(total, spec["overhead"].quantities() or overhead or {})
    return total


def job_pod_count(spec: Field) -> int:
    """How many pods a batch Job runs at once."""
    parallelism = spec.only(_JOB_SPEC)["parallelism"].integer(1, minimum=0)
    return min(parallelism, spec["completions"].integer(parallelism, minimum=0))
