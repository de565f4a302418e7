"""Every upstream change that the model knows, by the number of its pull request.

A release is the set of its changes. docs/releases.md is generated from this.
"""

from schedcheck.kueue._releases.change import ALPHA, BETA, GA, Gate, PullRequest

GATES_BEFORE = {
    "PrioritySortingWithinCohort": BETA,
    "TopologyAwareScheduling": ALPHA,
    "LocalQueueDefaulting": ALPHA,
}
"""The feature gates of the oldest modelled release."""

NO_THRESHOLD_BYPASS = PullRequest(
    4165,
    "v0.10.3",
    "Under fair sharing, `borrowWithinCohort` no longer overrules the comparison of shares.",
    fixes_bug=True,
)
POD_LEVEL_RESOURCES = PullRequest(
    4177,
    "v0.12.0",
    "A pod's request is computed as Kubernetes does, pod-level resources included.",
)
POOLED_VICTIMS = PullRequest(
    4449,
    "v0.12.0",
    "A head must fit once all the cycle's victims have gone, not only its own.",
)
TOURNAMENT = PullRequest(
    4503,
    "v0.12.0",
    "Under fair sharing, heads compete cohort by cohort, on the usage that earlier heads left.",
)
NESTED_FAIR_PREEMPTION = PullRequest(
    4572,
    "v0.12.0",
    "Fair sharing finds victims by descending the tree of cohorts, and crashes if a queue without "
    "a cohort finds too few.",
)
NESTED_CLASSICAL_PREEMPTION = PullRequest(
    4806,
    "v0.12.0",
    "Classical preemption reclaims quota for nested cohorts as well as for queues.",
)
NO_HOLD_WHEN_RECLAIMABLE = PullRequest(
    4813,
    "v0.12.0",
    "A blocked head holds no quota back if its queue can always reclaim it.",
    fixes_bug=True,
)
ZERO_WEIGHT_WITHIN_QUOTA = PullRequest(
    4962,
    "v0.12.0",
    "A weight of zero makes a share unbounded only while its owner borrows.",
    fixes_bug=True,
)
DEFAULT_LOCAL_QUEUE = PullRequest(
    5038,
    "v0.12.0",
    "A Job that names no queue goes to its namespace's LocalQueue `default`.",
    reads_manifests=True,
    gates={"LocalQueueDefaulting": BETA},
)
SIMULATED_PREEMPTION = PullRequest(
    5529,
    "v0.12.3 v0.13.0",
    "A flavor is judged by a trial preemption, so one without victims no longer beats one with.",
    fixes_bug=True,
)
SECOND_PASS_FORGOTTEN = PullRequest(
    5587,
    "v0.12.3 v0.13.0",
    "A second pass is dropped when its workload is deleted or evicted.",
)
COHORT_V1BETA1 = PullRequest(
    5595,
    "v0.13.0",
    "Cohort moves from `v1alpha1` to `v1beta1`, and its `parent` becomes `parentName`.",
    reads_manifests=True,
)
SELECTOR_GATE = PullRequest(
    5638,
    "v0.13.0",
    "A gate makes `managedJobsNamespaceSelector` apply to Jobs that name a queue too.",
    reads_manifests=True,
    gates={"ManagedJobsNamespaceSelectorAlwaysRespected": ALPHA},
)
ENTRY_PENALTY = PullRequest(
    5933,
    "v0.13.0",
    "Admission fair sharing charges for each admission, and crashes if its gate is on but it is "
    "not configured.",
    reads_manifests=True,
)
BORROWING_AFTER_PREEMPTION = PullRequest(
    6132,
    "v0.13.0",
    "Borrowing is judged once the victims have gone, and decides between flavors that need the "
    "same preemption.",
    gates={"FlavorFungibilityImplicitPreferenceDefault": ALPHA},
)
SHARE_AT_LEAST_ONE = PullRequest(
    6617,
    "v0.12.8 v0.13.3 v0.14.0",
    "A borrower's share no longer rounds to zero, which had hidden it from reclaiming.",
    fixes_bug=True,
)
PENALTY_NEEDS_CONFIGURATION = PullRequest(
    6670,
    "v0.13.4",
    "The gate for admission fair sharing does nothing until that is configured.",
    reads_manifests=True,
)
EQUAL_SHARES_BY_VICTIM = PullRequest(
    6764,
    "v0.12.9 v0.13.4 v0.14.0",
    "Of queues with equal shares, the one with the best candidate loses a workload, not one at "
    "random.",
    fixes_bug=True,
)
CHECKS_LIST_FLAVORS = PullRequest(
    6785,
    "v0.15.0",
    "A workload without flavors waits for admission checks only if each check covers every flavor.",
)
TOPOLOGY_BETA = PullRequest(
    6830,
    "v0.14.0",
    "Topologies are used by default, and Topology moves to `v1beta1`.",
    gates={"TopologyAwareScheduling": BETA},
)
PRECISE_SHARES = PullRequest(
    6925,
    "v0.13.5 v0.14.0",
    "Shares are no longer rounded to thousandths, and borrowers with a weight of zero are "
    "compared by what they borrow.",
    fixes_bug=True,
)
NEAREST_LENDER = PullRequest(
    7024,
    "v0.13.5 v0.14.0",
    "Of flavors that borrow, the one that borrows from the nearest cohort is preferred.",
    fixes_bug=True,
)
VICTIMS_LEAVE_OWN_QUEUE = PullRequest(
    7077,
    "v0.13.5 v0.14.0",
    "A victim's usage is taken from its own queue, not the preemptor's, when its removal is "
    "simulated.",
    fixes_bug=True,
)
STICKY_HEAD = PullRequest(
    7157,
    "v0.13.6 v0.14.1",
    "In a BestEffortFIFO queue, the latest preemptor stays the head until it gets quota.",
    fixes_bug=True,
)
NO_QUEUE_ANNOTATION = PullRequest(
    7271,
    "v0.15.0",
    "The annotation `kueue.x-k8s.io/queue-name` is ignored; only the label names a queue.",
    reads_manifests=True,
)
PREFERENCE = PullRequest(
    7316,
    "v0.15.0",
    "`flavorFungibility.preference` is added, with the meanings of its two values swapped.",
    gates={"FlavorFungibilityImplicitPreferenceDefault": Gate(False, "deprecated")},
)
V1BETA2 = PullRequest(
    7369,
    "v0.15.0",
    "The API and the Configuration move to `v1beta2`, and `integrations.podOptions` is ignored.",
    reads_manifests=True,
)
SELECTOR_BETA = PullRequest(
    7493,
    "v0.15.0",
    "By default, `managedJobsNamespaceSelector` applies to Jobs that name a queue too.",
    reads_manifests=True,
    gates={"ManagedJobsNamespaceSelectorAlwaysRespected": BETA},
)
MULTIPLY_BY = PullRequest(
    7599,
    "v0.16.0",
    "A resource transformation may multiply its outputs by another request.",
    reads_manifests=True,
)
RETRIED_PREEMPTION = PullRequest(
    7665,
    "v0.13.10 v0.14.5 v0.15.0",
    "A preemptor whose evictions all fail stays queued, and no longer becomes inadmissible.",
)
LOOSE_EVICTIONS = PullRequest(
    7933,
    "v0.14.7 v0.15.2 v0.16.0",
    "An eviction no longer fails if its victim's second pass was written in the same cycle.",
)
NO_IMPLICIT_PREFERENCE = PullRequest(
    8134,
    "v0.16.0",
    "The gate that derived a preference from `whenCanBorrow` is removed.",
    gates={"FlavorFungibilityImplicitPreferenceDefault": None},
)
TOPOLOGY_GATE_IN_PREEMPTION = PullRequest(
    8167,
    "v0.14.6 v0.15.1",
    "The search for victims no longer reports a missing topology while topologies are off.",
)
UNCOVERED_ZEROS = PullRequest(
    8241,
    "v0.16.0",
    "A request of zero for a resource that the queue does not cover no longer blocks the workload.",
    fixes_bug=True,
)
DELETION_WAKES = PullRequest(
    8543,
    "v0.14.8 v0.15.3 v0.16.0",
    "Deleting a pending workload requeues the inadmissible ones of its cohort tree.",
)
ZEROS_NEED_NO_VICTIMS = PullRequest(
    8863,
    "v0.17.0",
    "The search for victims ignores requests of zero.",
)
QUEUE_ORDER_BY_UID = PullRequest(
    9101,
    "v0.15.5 v0.16.2",
    "Workloads with the same priority and timestamp queue by UID.",
)
BATCHED_REQUEUES = PullRequest(
    9232,
    "v0.15.5 v0.16.2",
    "Inadmissible workloads are requeued in batches, a second after quota is released.",
)
DEFAULT_LOCAL_QUEUE_GA = PullRequest(
    9299,
    "v0.17.0",
    "The LocalQueue `default` can no longer be switched off.",
    reads_manifests=True,
    gates={"LocalQueueDefaulting": GA},
)
ALL_CHECKS_WITHOUT_FLAVORS = PullRequest(
    9359,
    "v0.16.6 v0.17.1",
    "A workload without flavors waits for all its queue's admission checks.",
)
PREFERENCE_UNSWAPPED = PullRequest(
    9464,
    "v0.16.2",
    "The two values of `flavorFungibility.preference` mean what they say.",
    fixes_bug=True,
)
NON_BORROWERS_FIRST = PullRequest(
    9484,
    "v0.15.5 v0.16.2",
    "Under fair sharing, a head that does not borrow goes before one that does.",
    fixes_bug=True,
    gates={"FairSharingPrioritizeNonBorrowing": BETA},
)
RECLAIM_WITHIN_NOMINAL = PullRequest(
    9494,
    "v0.15.6 v0.16.3",
    "Under fair sharing, a queue within its nominal quota reclaims whatever the shares are.",
    fixes_bug=True,
    gates={"FairSharingPreemptWithinNominal": BETA},
)
EQUIVALENCE_HASHING = PullRequest(
    9698,
    "v0.15.6 v0.16.3",
    "When a head can never fit, equivalent workloads become inadmissible with it.",
    fixes_bug=True,
    gates={"SchedulingEquivalenceHashing": BETA},
)
BORROWERS_WITHOUT_SHARE = PullRequest(
    9738,
    "v0.17.0",
    "A queue that borrows may lose workloads even if nothing is lendable, so that its share is "
    "zero.",
)
REQUESTS_FROM_LIMITS = PullRequest(
    9894,
    "v0.15.7 v0.16.4",
    "A workload whose requests come from its limits is no longer retried without end.",
)
IMPLICIT_PREFERENCE_RESTORED = PullRequest(
    9991,
    "v0.16.4",
    "The gate that derives a preference from `whenCanBorrow` is restored, for v0.16 only.",
    gates={"FlavorFungibilityImplicitPreferenceDefault": Gate(False, "deprecated")},
    until="v0.17.0",
)
HASHING_ON_REQUEUE = PullRequest(
    10001,
    "v0.15.7 v0.16.4",
    "Equivalent workloads follow any head that becomes inadmissible, but the gate for it is off "
    "by default.",
    gates={"SchedulingEquivalenceHashing": Gate(False, "beta")},
)
BORROWING_BY_LEVEL = PullRequest(
    10149,
    "v0.15.8 v0.16.5",
    "Whether a head borrows is judged for the queue or cohort that competes for it, in the head's "
    "flavors.",
    fixes_bug=True,
)
TOPOLOGY_PREEMPTS_FOR_ALL = PullRequest(
    10193,
    "v0.15.8 v0.16.5",
    "A pod set with a topology looks for victims in all its resources, short or not.",
)
PODS_NOT_FREED = PullRequest(
    10485,
    "v0.18.0",
    "The search for victims no longer counts the `pods` resource, as a side effect of a new "
    "metric.",
)
NO_CHECKS_WITHOUT_FLAVORS = PullRequest(
    10890,
    "v0.18.0",
    "A workload without flavors waits for no admission check.",
)
NO_CRASH_WITHOUT_COHORT = PullRequest(
    10891,
    "v0.18.0",
    "Fair sharing no longer crashes when a queue without a cohort finds too few victims.",
    fixes_bug=True,
)
SECOND_PASS_KEEPS_FLAVORS = PullRequest(
    11005,
    "v0.16.8 v0.17.3",
    "A second pass keeps the flavor of every resource, not of one.",
)
HASHING_BY_DEFAULT = PullRequest(
    11097,
    "v0.18.0",
    "Equivalent workloads become inadmissible together by default again.",
    gates={"SchedulingEquivalenceHashing": BETA},
)
HASH_OF_REQUESTS = PullRequest(
    11399,
    "v0.18.0",
    "Workloads whose pod-level requests differ are no longer taken to be equivalent.",
    reads_manifests=True,
)
WAITS_FOR_PODS_BY_DEFAULT = PullRequest(
    11855,
    "v0.19.0",
    "`waitForPodsReady` is on even if the Configuration does not mention it.",
    reads_manifests=True,
)
TOPOLOGY_ERRORS_BLOCK = PullRequest(
    12055,
    "v0.17.5 v0.18.1",
    "A pod set whose topology cannot be asked for blocks its workload.",
)
POD_LEVEL_LIMITS = PullRequest(
    12334,
    "v0.17.7 v0.18.3",
    "A template's pod-level limit stands in for a missing pod-level request.",
    reads_manifests=True,
)
OWN_LABEL_KEYS = PullRequest(
    12449,
    "v0.17.6 v0.18.2",
    "A node selector is matched on each flavor's own label keys, not on those of its whole group.",
    fixes_bug=True,
)
NO_DEFAULT_LOCAL_QUEUE_GATE = PullRequest(
    12459,
    "v0.19.0",
    "The gate for the LocalQueue `default` is removed.",
    reads_manifests=True,
    gates={"LocalQueueDefaulting": None},
)
EXACT_TRANSFORMATIONS = PullRequest(
    12953,
    "v0.17.7 v0.18.3",
    "A resource transformation no longer rounds its input up to a whole number.",
    reads_manifests=True,
)
SELECTOR_GA = PullRequest(
    13021,
    "v0.19.0",
    "`managedJobsNamespaceSelector` always applies to Jobs that name a queue.",
    reads_manifests=True,
    gates={"ManagedJobsNamespaceSelectorAlwaysRespected": GA},
)
ZEROS_DROPPED = PullRequest(
    13300,
    "v0.17.8 v0.18.4",
    "Requests are kept as vectors, so that a pod that only requests zero finds no node in a "
    "topology.",
)
EVERY_SHORTAGE_REPORTED = PullRequest(
    13338,
    "v0.18.5 v0.19.1",
    "A status message names every resource that a flavor lacks.",
)
NO_CANDIDATES_LAST = PullRequest(
    13616,
    "v0.18.5 v0.19.1",
    "Under `PreemptionOverBorrowing`, a flavor without victims no longer beats one that fits by "
    "borrowing.",
    fixes_bug=True,
)
TAINTS_REQUEUE = PullRequest(
    13670,
    "v0.18.5 v0.19.1",
    "A change of a flavor's taints requeues the inadmissible workloads of the queues that use it.",
    fixes_bug=True,
)
LABELS_REQUEUE = PullRequest(
    13734,
    "v0.18.5 v0.19.1",
    "A change of a flavor's labels or tolerations requeues them too.",
    fixes_bug=True,
)
ZEROS_KEPT = PullRequest(
    13789,
    "v0.18.5 v0.19.1",
    "A pod that only requests zero can be placed in a topology again.",
)
PREEMPTORS_FIRST = PullRequest(
    13797,
    "v0.18.6 v0.19.2",
    "A gate puts each queue's latest preemptor before the other heads of a cycle.",
    gates={"PrioritizePreemptorWorkloads": ALPHA},
)
RECOMPUTE_ON_OVERLAP = PullRequest(
    13863,
    "v0.18.5 v0.19.1",
    "A gate lets a head whose victims another head took look for victims again in the same cycle.",
    gates={"RecomputeAssignmentUponPreemptionTargetsOverlap": ALPHA},
)
SCAN_PROGRESS = PullRequest(
    13956,
    "v0.18.5 v0.19.1",
    "A scan of the flavors resumes where it stopped, though the workload or its queue was updated.",
    fixes_bug=True,
    gates={"FlavorFungibilityPreserveScanProgress": BETA},
)
SEPARATE_OUTPUTS = PullRequest(
    13986,
    "v0.18.5 v0.19.1",
    "A transformation's outputs are added to the requests, and a retained input is not multiplied.",
    reads_manifests=True,
)
ZERO_WEIGHT_LOCAL_QUEUES_LAST = PullRequest(
    13481,
    "v0.18.5 v0.19.1",
    "Under admission fair sharing, a LocalQueue of weight 0 goes last even if it has no usage.",
    fixes_bug=True,
)
SECOND_PASS_NOT_BLOCKED = PullRequest(
    13685,
    "v0.18.5 v0.19.1",
    "Under `blockAdmission`, a second pass no longer waits for its own pods and loses its quota.",
    fixes_bug=True,
)
PRECISE_USAGE = PullRequest(
    13761,
    "v0.18.5 v0.19.1",
    "A LocalQueue's usage is no longer rounded down to thousandths, which could keep it at 0.",
    fixes_bug=True,
)
PENALTIES_NOT_NEGATIVE = PullRequest(
    12786,
    "v0.18.5 v0.19.1",
    "An entry penalty is settled after admission checks too, and never leaves a negative usage.",
    fixes_bug=True,
)
PENALTIES_BY_WORKLOAD = PullRequest(
    14153,
    "v0.18.6 v0.19.2",
    "Entry penalties are kept by workload, so that none stays in a LocalQueue's usage for ever.",
    fixes_bug=True,
)

ALL = tuple(each for each in globals().copy().values() if isinstance(each, PullRequest))
