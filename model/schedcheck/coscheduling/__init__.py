"""kube-scheduler's queue with the coscheduling plugin: scenarios and policies."""

from schedcheck.coscheduling._api.spec import Node, Pod, PodGroup, Scenario, Timers
from schedcheck.coscheduling._scheduler.policy import RELEASES, ByTime, Gang, Policy, QueuedPod

__all__ = [
    "RELEASES",
    "ByTime",
    "Gang",
    "Node",
    "Pod",
    "PodGroup",
    "Policy",
    "QueuedPod",
    "Scenario",
    "Timers",
]
