"""kube-scheduler's queue with the coscheduling plugin: scenarios and policies."""

from schedcheck.coscheduling._api.spec import Node, Pod, PodGroup, Scenario, Timers
from schedcheck.coscheduling._properties.own import eventually, every_step, invariant
from schedcheck.coscheduling._properties.views import PodInfo, Snapshot, StepInfo
from schedcheck.coscheduling._scheduler.policy import RELEASES, ByTime, Gang, Policy, QueuedPod

__all__ = [
    "RELEASES",
    "ByTime",
    "Gang",
    "Node",
    "Pod",
    "PodGroup",
    "PodInfo",
    "Policy",
    "QueuedPod",
    "Scenario",
    "Snapshot",
    "StepInfo",
    "Timers",
    "eventually",
    "every_step",
    "invariant",
]
