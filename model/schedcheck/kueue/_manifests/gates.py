"""Kueue's feature gates, by what they mean for the model."""

from schedcheck.kueue._api.validate import GATES
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.kueue._manifests.release import Release
from schedcheck.kueue._releases.releases import gates_of
from schedcheck.plugin.k8s import Field, hint, shown

# These change quota scheduling, and the model follows only one of their two settings.
_MODELLED_ON = """
    AllBeta FlavorFungibility HierarchicalCohorts
    LendingLimit MultiplePreemptions ReclaimablePods
    TASRecomputeAssignmentWithinSchedulingCycle VectorizedResourceRequests
"""
_MODELLED_OFF = """
    AllAlpha ConcurrentAdmission
    KeepQuotaForProvReqRetry MultiKueueOrchestratedPreemption PriorityBoost
    SchedulerLibraryIntegration SchedulerTimestampPreemptionBuffer WorkloadPriorityClassDefaulting
"""
# These concern metrics, placement, timing or job integrations, or act only through a setting
# that is refused where it is made.
_IRRELEVANT = """
    AdmissionCheckValidationRules AdmissionFairSharing AdmissionGatedBy AssignQueueLabelsForPods
    CleanupProvisioningRequestsOnEviction ConfigurableResourceTransformations CustomMetricLabels
    DeferRayServiceFinalizationForRedisCleanup DisableWaitForPodsReady DRAExtendedResources
    DynamicResourceAllocation
    ElasticJobsViaWorkloadSlices ElasticJobsViaWorkloadSlicesWithTAS ExposeFlavorsInLocalQueue
    FailureRecoveryPolicy FastQuotaReleaseInPodIntegration FinishOrphanedWorkloads
    KueueDRAIntegration KueueDRAIntegrationConsumableCapacity KueueDRAIntegrationExtendedResource
    KueueDRAIntegrationPartitionableDevices KueueDRARejectWorkloadsWhenDRADisabled
    LWSImmutableGroupSize LocalQueueMetrics ManagedJobsNamespaceSelector
    MetricForWorkloadCreationLatency MetricsForCohorts
    MultiKueue MultiKueueAdaptersForCustomJobs MultiKueueAllowInsecureKubeconfigs
    MultiKueueBatchJobWithManagedBy MultiKueueClusterProfile MultiKueueIncrementalDispatcherConfig
    MultiKueueIncrementalDispatcherRespectConfigOrder MultiKueueKubeConfigPathValidation
    MultiKueueManagerQuotaAutomation MultiKueueRedoAdmissionOnEvictionInWorker
    MultiKueueRemoteSpecSync MultiKueueWaitForWorkloadAdmitted ObjectRetentionPolicies
    PartialAdmission PodIntegrationValidateGroupOwner PropagateBatchJobLabelsToWorkload
    ProvisioningACC QueueVisibility QuotaCheckStrategy RejectUpdatesToCQWithInvalidOnFlavors
    RemoveFinalizersWithStrictPatch SanitizePodSets SchedulerLongRequeueInterval ShortWorkloadNames
    SkipAncestorCheckForDeletedWorkloads SkipFinalizersForPodsSuspendedByParent
    SkipReassignmentForPodOwnedWorkloads SparkApplicationIntegration
    TASAssignmentsEncodingByHostnamePrefix TASBalancedPlacement TASCacheNodeMatchResults
    TASCacheTopologyTree TASCachingRemainingResources TASFailedNodeReplacement
    TASFailedNodeReplacementFailFast TASHandleOverlappingFlavors TASMultiLayerTopology
    TASProfileLeastFreeCapacity TASProfileMixed TASProfileMostFreeCapacity
    TASReplaceNodeDueToNotReadyOverFixedTime TASReplaceNodeOnNodeTaints
    TASReplaceNodeOnPodTermination TASRespectNodeAffinityPreferred TASValidateWorkloadSliceSize
    TLSOptions UnadmittedWorkloadsExplicitStatus UnadmittedWorkloadsObservability
    ValidateRayAndSparkJobUpdates VisibilityOnDemand WorkloadIdentifierAnnotations
    WorkloadRequestUseMergePatch WorkloadResourceRequestsSummary
    WorkloadValidateResourcesAreNonNegative WorkloadValidationForPodSetMetadata
"""

DEFAULT_QUEUES = "LocalQueueDefaulting"
SELECTOR_FOR_ALL = "ManagedJobsNamespaceSelectorAlwaysRespected"
_OF_READING = (DEFAULT_QUEUES, SELECTOR_FOR_ALL)

_FIXED = dict.fromkeys(_MODELLED_ON.split(), True) | dict.fromkeys(_MODELLED_OFF.split(), False)
_KNOWN = (*GATES, *_OF_READING, *_FIXED, *_IRRELEVANT.split())


def is_modelled(gate: str, value: bool, field: Field, notes: Notes) -> bool:
    """Whether the scenario should carry this setting. Refuses one that it cannot carry."""
    if gate not in _KNOWN:
        raise field.error(f"unknown feature gate {shown(gate)}{hint(gate, _KNOWN)}")
    if _FIXED.get(gate, value) != value:
        what = f"the feature gate {gate}={shown(value)}"
        notes.refuse(field, what, f"it is taken to be {shown(not value)}")
    return gate in GATES


def can_be_set(gate: str, value: bool, release: str, field: Field, notes: Notes) -> bool:
    """Refuses a setting for reading jobs that the release has no way to follow."""
    known = gates_of(release).get(gate)
    if gate not in _OF_READING or (known and known.stage != "GA"):
        return True
    if Release(release).turns_on(gate) != value:
        what = f"the feature gate {gate}={shown(value)}, with which {release} does not start,"
        notes.refuse(field, what, f"it is taken to be {shown(not value)}")
    return False
