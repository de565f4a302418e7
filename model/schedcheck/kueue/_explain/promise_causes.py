"""Why a release breaks one of Kueue's promises. A code never changes."""

from attrs import evolve

from schedcheck.kueue._explain import mechanisms
from schedcheck.plugin import Cause

# The workload fits, and the flavor assigner does not see it.

OTHER_FLAVORS_LABEL = Cause(
    "label-of-another-flavor",
    "a flavor is ruled out by a label that only another flavor has",
    "error",
    explanation="This release compares a node selector with the label keys of the whole resource "
    "group. A flavor that says nothing about one of those keys is ruled out, although its nodes "
    "may well have the label.",
    function="flavorSelector",
    mechanism=mechanisms.OTHER_FLAVORS_LABEL,
)
UNCOVERED_ZERO = Cause(
    "zero-request-needs-quota",
    "a request of zero is refused as its queue does not cover the resource",
    "error",
    explanation="This release looks for a flavor for every resource that a pod names, even if it "
    "asks for none of it.",
    function="assignFlavors",
    mechanism=mechanisms.UNCOVERED_ZERO,
)
GREEDY_POD_SETS = Cause(
    "pod-sets-choose-in-turn",
    "an earlier pod set takes the flavor that a later one needs",
    "error",
    explanation="Each pod set takes the best flavor for itself, and that choice is never undone "
    "when a later pod set finds none.",
    function="assignFlavors",
    mechanism=mechanisms.GREEDY_POD_SETS,
)
FLAVOR_MISSED = Cause(
    "flavor-with-room-missed",
    "the flavor that has room is not chosen",
    "error",
    explanation="The search keeps the flavor that ranks best by borrowing and preemption, or stops "
    "at the first that looks good enough. Here that is a flavor in which the workload cannot get "
    "quota, so the one with room is never used.",
    function="findFlavorForPodSets",
    mechanism=mechanisms.FLAVOR_MISSED,
)
IDLE = (OTHER_FLAVORS_LABEL, UNCOVERED_ZERO, GREEDY_POD_SETS, FLAVOR_MISSED)

# It would fit after evictions, and the search for victims does not find them.

OTHER_FLAVOR_SEARCHED = Cause(
    "victims-sought-in-other-flavor",
    "victims are sought only in a flavor that has too few",
    "error",
    explanation="Flavors are chosen first, resource by resource, and victims are then sought in "
    "those flavors alone. When that fails, no other flavor is tried.",
    function="getInitialAssignments",
    mechanism=mechanisms.OTHER_FLAVOR_SEARCHED,
)
ABOVE_NOMINAL = Cause(
    "above-nominal-never-preempts",
    "a request above the queue's nominal quota never preempts",
    "warning",
    explanation="Unless its queue may preempt others while it borrows, a workload that asks for "
    "more than the queue's nominal quota is not considered for preemption at all, not even of "
    "lower priorities in its own queue.",
    function="fitsResourceQuota",
    mechanism=mechanisms.ABOVE_NOMINAL,
)
STOPPED_BORROWER = Cause(
    "borrower-in-stopped-queue",
    "the borrower's queue is stopped or inactive, which hides it from preemption",
    "error",
    explanation="The scheduler's snapshot leaves out the workloads of a ClusterQueue that is not "
    "active. They keep the quota that they borrowed, and are never candidates.",
    function="Snapshot",
    mechanism=mechanisms.STOPPED_BORROWER,
)
SHARE_BLOCKS_QUEUE = Cause(
    "share-blocks-reclaim",
    "shares stop a queue from reclaiming its own quota",
    "error",
    explanation="A share counts all that is borrowed, in every flavor and resource, by the queue "
    "or by its cohort. The victim's side does not have the higher share, so nothing is reclaimed, "
    "although the quota in question is the queue's own.",
    function="runFirstFsStrategy",
    mechanism=mechanisms.SHARE_BLOCKS_QUEUE,
)
SHARE_BLOCKS_COHORT = Cause(
    "share-blocks-cohort-reclaim",
    "shares stop a cohort from reclaiming its own quota",
    "error",
    explanation="A share counts all that the cohort borrows, in every flavor and resource. Only a "
    "ClusterQueue's own nominal quota is exempt from the comparison, so a cohort that borrows "
    "one thing cannot get back another that it owns.",
    function="runFirstFsStrategy",
    mechanism=mechanisms.SHARE_BLOCKS_COHORT,
)
VICTIM_ORDER = Cause(
    "first-victim-ends-borrowing",
    "the first victim is too small, and ends the borrowing that would allow the next",
    "error",
    explanation="Victims are taken in one fixed order, the lowest priority and the newest first, "
    "and only while their queue borrows. Here the first frees too little, but brings its queue "
    "back within nominal quota, so a larger one no longer qualifies. No other order is tried.",
    function="candidateIsValid",
    mechanism=mechanisms.VICTIM_ORDER,
)
NOT_RECONSIDERED = Cause(
    "victims-not-reconsidered",
    "candidates are compared by share once, in one order",
    "warning",
    explanation="Each candidate is weighed once, on the shares of that moment. One that was "
    "spared is not weighed again after later victims have changed the shares, and the second "
    "strategy looks only at each queue's first candidate. No other order is tried.",
    function="runFirstFsStrategy",
    mechanism=mechanisms.NOT_RECONSIDERED,
)
VICTIMS_MISSED = Cause(
    "victims-not-found",
    "the search for victims finds too few",
    "error",
    explanation="The queue's settings allow preemptions that would make room, but the scheduler's "
    "search does not arrive at them.",
    function="GetTargets",
    mechanism=mechanisms.VICTIMS_MISSED,
)
_OF_ASSIGNER = (OTHER_FLAVORS_LABEL, UNCOVERED_ZERO, GREEDY_POD_SETS, OTHER_FLAVOR_SEARCHED)
UNRECLAIMED = (
    *_OF_ASSIGNER,
    STOPPED_BORROWER,
    SHARE_BLOCKS_QUEUE,
    SHARE_BLOCKS_COHORT,
    VICTIM_ORDER,
    VICTIMS_MISSED,
)

WITHOUT_GUARANTEE = {
    cause: evolve(cause, code=f"missed-{cause.code}", severity="warning")
    for cause in (*_OF_ASSIGNER, STOPPED_BORROWER, VICTIMS_MISSED)
}
"""The same mechanisms where no nominal quota is at stake, which makes them warnings."""
MISSED = (ABOVE_NOMINAL, NOT_RECONSIDERED, *WITHOUT_GUARANTEE.values())

# A victim is within its nominal quota.

BORROWS_ELSEWHERE = Cause(
    "victim-borrows-something-else",
    "the victim's queue counts as a borrower for another flavor or resource",
    "error",
    explanation="Whether a queue or cohort may lose a workload is judged on all that it borrows, "
    "or on all that the preemptor lacks, and not on what this victim holds. So it loses workloads "
    "even in a flavor or resource in which it is within its nominal quota.",
    function="nextTarget",
    mechanism=mechanisms.BORROWS_ELSEWHERE,
)
TWO_PREEMPTORS = Cause(
    "two-preemptors-one-borrower",
    "two preemptors each take a victim from a queue that borrows enough for one",
    "error",
    explanation="Every head chooses its victims on the usage at the start of the cycle. Only "
    "whether it still fits is checked again, and not whether its victims still borrow.",
    function="processEntry",
    mechanism=mechanisms.TWO_PREEMPTORS,
)
NOT_RECHECKED = Cause(
    "borrowing-not-rechecked",
    "victims are taken from a queue or cohort that no longer borrows",
    "error",
    explanation="The search for victims does not check, for each one, that its queue and the "
    "cohorts above it are still above their nominal quota.",
    function="GetTargets",
    mechanism=mechanisms.NOT_RECHECKED,
)
WITHIN_QUOTA = (BORROWS_ELSEWHERE, TWO_PREEMPTORS, NOT_RECHECKED)

# More are evicted than needed.

AVOIDS_BORROWING = Cause(
    "evicts-to-avoid-borrowing",
    "a victim is kept only so that the preemptor does not borrow",
    "warning",
    explanation="Without borrowWithinCohort, a workload that preempts in other queues has to end "
    "up within its nominal quota. So it also evicts from its own queue, although there is idle "
    "quota that it could borrow.",
    function="classicalPreemptions",
    mechanism=mechanisms.AVOIDS_BORROWING,
)
NOT_FILLED_BACK = Cause(
    "victim-not-filled-back",
    "a victim that is not needed is not put back",
    "warning",
    explanation="Victims are taken in order until the preemptor fits, so an early one can turn out "
    "to be needless. The pass that puts such victims back has left this one out.",
    function="fillBackWorkloads",
    mechanism=mechanisms.NOT_FILLED_BACK,
)
OTHER_VICTIMS = Cause(
    "chooses-other-victims",
    "the next cycle chooses other victims while the first are leaving",
    "warning",
    explanation="A preemptor looks for victims afresh in every cycle. Those that are already "
    "evicting come first only within their queue, or only among the candidates, so a tie or a "
    "change in who borrows leads it to others.",
    function="nextTarget",
    mechanism=mechanisms.OTHER_VICTIMS,
)
OTHER_FLAVOR = Cause(
    "preempts-in-another-flavor",
    "it preempts in one flavor while room is being made in another",
    "warning",
    explanation="Flavors are chosen afresh in every cycle, and quota that evicting workloads are "
    "about to release counts for nothing in that choice.",
    function="findFlavorForPodSets",
    mechanism=mechanisms.PREEMPTS_IN_OTHER_FLAVOR,
)
EXCESS = (AVOIDS_BORROWING, NOT_FILLED_BACK, OTHER_VICTIMS, OTHER_FLAVOR)
