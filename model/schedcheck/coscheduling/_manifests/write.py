"""A Scenario as manifests for one release."""

from collections.abc import Mapping
from typing import Any

from attrs import frozen

from schedcheck.coscheduling._api.spec import (
    PODS_PER_NODE,
    Node,
    Pod,
    PodGroup,
    Resources,
    Scenario,
)
from schedcheck.coscheduling._manifests.configuration import NEEDED_AT, PLUGIN
from schedcheck.coscheduling._manifests.inventory import (
    CONFIGURATION,
    CONFIGURATION_GROUP,
    LABELS,
    NEW_GROUP,
    OLD_GROUP,
)
from schedcheck.coscheduling._scheduler.policy import Policy
from schedcheck.plugin import format_quantity

Object = dict[str, Any]

_IMAGE = "registry.k8s.io/pause:3.10"
_WAIT, DENIED_ARGUMENT = "permitWaitingTimeSeconds", "deniedPGExpirationTimeSeconds"
_BACKOFF, _REJECT = "podGroupBackoffSeconds", "podGroupRejectPercentage"


@frozen
class Api:
    """A release's API group for PodGroups, its configuration's version and its arguments."""

    group: str
    version: str
    arguments: tuple[str, ...]


APIS: Mapping[str, Api] = {
    "v0.19.8": Api(OLD_GROUP, "v1beta1", (_WAIT, DENIED_ARGUMENT)),
    "v0.22.6": Api(OLD_GROUP, "v1beta2", (_WAIT, DENIED_ARGUMENT)),
    "v0.30.12": Api(NEW_GROUP, "v1", (_WAIT, _BACKOFF)),
    "v0.33.5": Api(NEW_GROUP, "v1", (_WAIT, _BACKOFF)),
    "v0.34.7": Api(NEW_GROUP, "v1", (_WAIT, _BACKOFF, _REJECT)),
    "default": Api(NEW_GROUP, "v1", (_WAIT,)),
}


def arguments(scenario: Scenario) -> dict[str, int]:
    """The plugin's arguments, whichever releases have them."""
    timers = scenario.timers
    return {
        _WAIT: timers.permit_wait,
        DENIED_ARGUMENT: timers.denied,
        _BACKOFF: timers.group_backoff,
        _REJECT: scenario.reject_percentage,
    }


def _object(version: str, kind: str, name: str, **body: Any) -> Object:
    namespace, _, name = name.rpartition("/")
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **body}


def _amounts(resources: Resources) -> dict[str, str]:
    return {name: format_quantity(amount, name) for name, amount in resources}


def _configuration(scenario: Scenario, policy: Policy, api: Api) -> Object:
    plugins: Object = {}
    if policy.gathers:
        points = [*NEEDED_AT, *["postFilter"] * scenario.post_filter]
        plugins = {point: {"enabled": [{"name": PLUGIN}]} for point in points}
        plugins["queueSort"]["disabled"] = [{"name": "*"}]
    elif not scenario.post_filter:
        plugins = {"postFilter": {"disabled": [{"name": PLUGIN}]}}
    args = {name: value for name, value in arguments(scenario).items() if name in api.arguments}
    profile = {"plugins": plugins, "pluginConfig": [{"name": PLUGIN, "args": args}]}
    return {
        "apiVersion": f"{CONFIGURATION_GROUP}/{api.version}",
        "kind": CONFIGURATION,
        "podInitialBackoffSeconds": scenario.timers.initial_backoff,
        "podMaxBackoffSeconds": scenario.timers.max_backoff,
        "profiles": [{"schedulerName": "default-scheduler", **profile}],
    }


def _node(node: Node) -> Object:
    amounts = {"pods": str(PODS_PER_NODE)} | _amounts(node.allocatable)
    return _object("v1", "Node", node.name, status={"allocatable": amounts})


def _group(group: PodGroup, api: Api) -> Object:
    spec = {
        "minMember": group.min_member,
        "minResources": _amounts(group.min_resources),
        "scheduleTimeoutSeconds": group.schedule_timeout,
    }
    given = {key: value for key, value in spec.items() if value}
    return _object(f"{api.group}/v1alpha1", "PodGroup", group.name, spec=given)


def _class_name(pod: Pod) -> str | None:
    if pod.preempts and not pod.priority:
        return None
    sign, policy = "minus-" * (pod.priority < 0), "-never-preempts" * (not pod.preempts)
    return f"priority-{sign}{abs(pod.priority)}{policy}"


def _priority_class(name: str, pod: Pod) -> Object:
    policy = {} if pod.preempts else {"preemptionPolicy": "Never"}
    return _object("scheduling.k8s.io/v1", "PriorityClass", name, value=pod.priority, **policy)


def _pod(pod: Pod, api: Api) -> Object:
    requests = _amounts(pod.requests)
    # The API server wants a limit for whatever cannot be overcommitted.
    limits = {n: each for n, each in requests.items() if "/" in n or n.startswith("hugepages-")}
    resources = {"requests": requests} | ({"limits": limits} if limits else {})
    spec = {
        "nodeName": pod.node,
        "priorityClassName": _class_name(pod),
        "containers": [{"name": "main", "image": _IMAGE, "resources": resources}],
    }
    found = _object("v1", "Pod", pod.name, spec={key: each for key, each in spec.items() if each})
    if pod.group:
        found["metadata"]["labels"] = {LABELS[api.group]: pod.group.rpartition("/")[2]}
    return found


def write(scenario: Scenario, policy: Policy) -> list[Object]:
    api = APIS[policy.release]
    classes = {name: pod for pod in scenario.pods if (name := _class_name(pod))}
    return [
        _configuration(scenario, policy, api),
        *(_priority_class(name, pod) for name, pod in classes.items()),
        *map(_node, scenario.nodes),
        *(_group(group, api) for group in scenario.groups),
        *(_pod(pod, api) for pod in scenario.pods),
    ]
