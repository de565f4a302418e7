"""Kueue: scenarios to check, and the releases from which policies are derived."""

from schedcheck.kueue._api.spec import (
    Admission,
    AdmissionCheck,
    ClusterQueue,
    Cohort,
    Eviction,
    PodSet,
    Quota,
    Requirement,
    ResourceFlavor,
    Scenario,
    Taint,
    Toleration,
    Workload,
)
from schedcheck.kueue._properties.own import eventually, invariant
from schedcheck.kueue._releases.releases import RELEASES
from schedcheck.kueue._scenarios.shapes import shapes
from schedcheck.kueue._scheduler.fair_sharing import Share
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.kueue._scheduler.views import Change, Entry, Snapshot, WorkloadInfo

__all__ = [
    "RELEASES",
    "Admission",
    "AdmissionCheck",
    "Change",
    "ClusterQueue",
    "Cohort",
    "Entry",
    "Eviction",
    "PodSet",
    "Policy",
    "Quota",
    "Requirement",
    "ResourceFlavor",
    "Scenario",
    "Share",
    "Snapshot",
    "Taint",
    "Toleration",
    "Workload",
    "WorkloadInfo",
    "eventually",
    "invariant",
    "shapes",
]
