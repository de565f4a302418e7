"""Kueue: scenarios to check, and the releases from which policies are derived."""

from schedcheck.kueue._api.edits import Edit
from schedcheck.kueue._api.spec import (
    Admission,
    AdmissionCheck,
    ClusterQueue,
    Cohort,
    Eviction,
    LocalQueue,
    PodSet,
    Quota,
    Requirement,
    ResourceFlavor,
    Scenario,
    Taint,
    Toleration,
    WaitForPodsReady,
    Workload,
)
from schedcheck.kueue._properties.own import eventually, every_step, invariant
from schedcheck.kueue._releases.releases import RELEASES
from schedcheck.kueue._scenarios.shapes import shapes
from schedcheck.kueue._scheduler.fair_sharing import Share
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.kueue._scheduler.quota_views import Candidate, FlavorFit, QuotaInfo
from schedcheck.kueue._scheduler.views import (
    Change,
    Entry,
    PreemptionInfo,
    Snapshot,
    StepInfo,
    WorkloadInfo,
)

__all__ = [
    "RELEASES",
    "Admission",
    "AdmissionCheck",
    "Candidate",
    "Change",
    "ClusterQueue",
    "Cohort",
    "Edit",
    "Entry",
    "Eviction",
    "FlavorFit",
    "LocalQueue",
    "PodSet",
    "Policy",
    "PreemptionInfo",
    "Quota",
    "QuotaInfo",
    "Requirement",
    "ResourceFlavor",
    "Scenario",
    "Share",
    "Snapshot",
    "StepInfo",
    "Taint",
    "Toleration",
    "WaitForPodsReady",
    "Workload",
    "WorkloadInfo",
    "eventually",
    "every_step",
    "invariant",
    "shapes",
]
