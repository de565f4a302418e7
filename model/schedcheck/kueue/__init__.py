"""Kueue: scenarios to check, and the releases from which policies are derived."""

from schedcheck.kueue._own_properties import eventually, invariant
from schedcheck.kueue._policy import Policy
from schedcheck.kueue._releases import RELEASES
from schedcheck.kueue._shapes import shapes
from schedcheck.kueue._spec import (
    AdmissionCheck,
    ClusterQueue,
    Cohort,
    PodSet,
    Quota,
    ResourceFlavor,
    Scenario,
    Workload,
)
from schedcheck.kueue._views import Change, Entry, Snapshot, WorkloadInfo

__all__ = [
    "RELEASES",
    "AdmissionCheck",
    "Change",
    "ClusterQueue",
    "Cohort",
    "Entry",
    "PodSet",
    "Policy",
    "Quota",
    "ResourceFlavor",
    "Scenario",
    "Snapshot",
    "Workload",
    "WorkloadInfo",
    "eventually",
    "invariant",
    "shapes",
]
