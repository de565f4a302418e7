"""kube-scheduler's queue with the coscheduling plugin: scenarios and policies."""

from schedcheck.coscheduling._policy import RELEASES, ByTime, Gang, Policy, QueuedPod
from schedcheck.coscheduling._spec import Node, Pod, PodGroup, Scenario, Timers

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
