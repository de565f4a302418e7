"""The causes of Kueue's violations, but for those of loops. A code never changes."""

import re

from attrs import evolve

from schedcheck.plugin import Cause


def upstream(*pages: str) -> tuple[str, ...]:
    return tuple(f"https://github.com/kubernetes-sigs/kueue/{page}" for page in pages)


# Why a workload that could proceed does not.

STICKY_HEAD = Cause(
    "sticky-head",
    "the sticky head goes before a higher priority",
    "warning",
    explanation="A workload that has preempted stays the head of its BestEffortFIFO queue until "
    "it gets quota. It keeps that place even when one of higher priority arrives.",
    links=upstream("issues/7301"),
    function="queueOrderingFunc",
)
BATCHED_REQUEUE = Cause(
    "cycle-before-requeue",
    "a cycle runs before the batched wake-up",
    "notice",
    explanation="Released quota wakes inadmissible workloads only after a delay. A workload that "
    "is already queued, or arrives meanwhile, is tried before them.",
    function="notifyRetryInadmissibleWithoutLock",
)
STREAM = Cause(
    "stream-takes-quota",
    "newer workloads take the quota as it is released",
    "warning",
    explanation="Quota is not saved up for a workload that waits. Each time some is released, a "
    "newer workload is placed before it or fits where it does not.",
    function="requeueIfNotPresent",
)
RETRIES = Cause(
    "retries-take-quota",
    "a workload whose check is retried takes the quota again",
    "warning",
    explanation="A workload whose admission check asks for a retry releases its quota and queues "
    "again. It wins the quota back every time, for as long as the check keeps asking.",
    function="schedule",
)
LOOP = Cause(
    "starved-by-loop",
    "a preemption loop",
    "error",
    explanation="Preemptions repeat for ever. This workload could proceed in every round, but the "
    "quota goes to another.",
    function="schedule",
)
HELD_BACK = Cause(
    "blocked-head-holds-quota",
    "another queue's blocked head holds the quota back",
    "warning",
    explanation="A head that neither fits nor finds victims keeps later heads of the cycle off "
    "the quota it wants, unless its queue may reclaim from anyone. If it stays a head, as under "
    "StrictFIFO, it does so in every cycle, and the free quota goes unused.",
    function="reserveCapacityForUnreclaimablePreempt",
)
NO_ROOM = Cause(
    "nominated-without-room",
    "it is nominated to flavors that have no room",
    "error",
    explanation="The workload is nominated to flavors that have no room when its turn comes. It "
    "is queued again, and the next cycle chooses the same.",
    function="RepresentativeMode",
)
WITHHELD = Cause(
    "policy-withholds-quota",
    "the policy keeps the quota for another workload",
    "error",
    explanation="The policy reserves the quota for another workload. That one never takes it.",
)
NEVER_HEAD = Cause(
    "never-head",
    "it does not get its turn as the head of its queue",
    "error",
    explanation="A cycle tries only the head of each queue. Another workload is ahead of this one "
    "in the queue's order.",
    function="Heads",
)
ENDLESS_SCAN = Cause(
    "endless-flavor-scan",
    "the head of its queue searches the flavors for ever",
    "error",
    explanation="A head that does not fit stays in its queue while one of its pod sets has "
    "flavors left to try. Its pod sets never reach the end of the list in the same cycle, so it "
    "is never set aside, and blocks a BestEffortFIFO queue as if it were StrictFIFO.",
    links=upstream("issues/3710"),
    function="requeueIfNotPresent",
)
OUTRUN = Cause(
    "victim-goes-first",
    "the victim goes first in the order of heads",
    "warning",
    explanation="The order of heads does not know who preempted whom. It goes by borrowing, "
    "share, priority and age, and here these favour the victim.",
    function="makeIterator",
)
UNCLAIMED = Cause(
    "preemptor-leaves-quota-free",
    "the preemptor goes first but leaves the quota free",
    "warning",
    explanation="The preemptor has its turn before the victim, but is not admitted. What it "
    "counts on in that cycle leaves room for the victim.",
    function="processEntry",
)
EQUIVALENT = Cause(
    "set-aside-as-equivalent",
    "it is set aside untried, as equivalent to one that did not fit",
    "error",
    explanation="When a workload does not fit, those of its queue with the same priority and pod "
    "sets are set aside with it. This one could proceed, but is not tried until a wake-up.",
    function="handleInadmissibleHash",
)
SKIPPED_FLAVOR = Cause(
    "scan-skips-flavor",
    "it is set aside after a search that skipped the flavor it could have had",
    "error",
    explanation="A workload's search of the flavors resumes where the last one stopped. When it "
    "reaches the end of the list, the workload is set aside, although a search from the start "
    "would succeed. Only a later release of quota wakes it.",
    links=upstream("pull/13956"),
    function="findFlavorForPodSets",
)
SET_ASIDE = Cause(
    "set-aside-though-able",
    "it is set aside although it could proceed",
    "error",
    explanation="Tried on its own, the workload would fit or find victims. In the cycle it loses "
    "them to an earlier head and is set aside, and only a release of quota wakes it.",
    function="requeueIfNotPresent",
)
ENABLED = Cause(
    "no-requeue-after-cycle",
    "a cycle lets it proceed once it is set aside, and nothing wakes it",
    "error",
    explanation="An inadmissible workload is woken only when quota is released. Here an admission "
    "or a preemption changes who borrows or which flavor it would choose, so that it could "
    "proceed, and that wakes nobody.",
    function="queueInadmissibleWorkloads",
)
NO_REQUEUE = Cause(
    "no-requeue-after-release",
    "quota is released, and nothing wakes it",
    "error",
    explanation="The workload could proceed once the quota was released. No wake-up returns it to "
    "its queue.",
    function="QueueAssociatedInadmissibleWorkloadsAfter",
)
NOT_HEAD = evolve(NEVER_HEAD, code="not-head", severity="warning")

LEFT_INADMISSIBLE = (EQUIVALENT, SKIPPED_FLAVOR, SET_ASIDE, ENABLED, NO_REQUEUE)
PASSED_OVER_AT_REST = (HELD_BACK, NO_ROOM, WITHHELD, NEVER_HEAD, ENDLESS_SCAN)
PASSED_OVER = (STREAM, RETRIES, LOOP, *PASSED_OVER_AT_REST)

OF_PREEMPTOR = {BATCHED_REQUEUE: BATCHED_REQUEUE} | {
    cause: evolve(
        cause,
        code=f"preemptor-{cause.code}",
        sentence=re.sub(r"\bit\b", "the preemptor", cause.sentence, count=1),
        severity="warning",
    )
    for cause in (NOT_HEAD, *LEFT_INADMISSIBLE)
}
"""For a finding that costs one eviction, and in which "it" would be read as the victim."""

# Those that the kind of a finding says all about.

QUEUE_ORDER = Cause(
    "lower-priority-heads-queue",
    severity="warning",
    kind="queued",
    explanation="A cycle tries only the head of each queue. The queue's order puts a workload of "
    "lower priority there, although one of higher priority is queued and could proceed.",
    function="queueOrderingFunc",
)
REQUEUE_PENDING = Cause(
    "batched-requeue",
    severity="notice",
    kind="wake-up pending",
    explanation="Quota was released, but the wake-up that returns inadmissible workloads to their "
    "queue is batched, and a cycle ran before it.",
    function="notifyRetryInadmissibleWithoutLock",
)
PREEMPTS_IN_RETURN = Cause(
    "preempts-in-return",
    severity="warning",
    kind="in return",
    explanation="A workload preempts the one that has just preempted it, although no work has "
    "arrived or ended in between. The rules of preemption allow both directions.",
    function="fairPreemptions",
)
PREEMPT_EACH_OTHER = Cause(
    "preempt-each-other",
    severity="error",
    kind="for ever",
    explanation="The rules of preemption let each of the two workloads take the other's quota. "
    "Each does so whenever it is pending, so neither keeps it.",
    function="fairPreemptions",
)
OVERTAKES_PENDING = Cause(
    "overtakes-pending",
    severity="warning",
    kind="overtakes a pending workload",
    explanation="StrictFIFO orders only the workloads that are queued when a cycle takes the head. "
    "An evicted workload returns behind those that came meanwhile, and a higher priority that "
    "arrives does not hold back one that has reserved quota.",
    function="Heads",
)
OVERTAKES_RESERVED = Cause(
    "overtakes-reserved",
    severity="warning",
    kind="overtakes a reserved workload",
    explanation="StrictFIFO orders the reservation of quota. Admission then follows each "
    "workload's own checks, in whatever order they pass.",
    function="admit",
)
OVERSHOOT = Cause(
    "overshoot-while-victims-leave",
    severity="notice",
    kind="only while victims leave",
    explanation="A head may count on the quota of victims that an earlier head preempted in the "
    "same cycle, while they still hold it. Without the evicting workloads, usage is within the "
    "limits.",
    function="fits",
)
OVER_LIMIT = Cause(
    "over-quota-limit",
    severity="error",
    kind="even without evicting workloads",
    explanation="More quota is held than a nominal quota, a borrowing limit or a lending limit "
    "allows. The excess remains when every evicting workload has left.",
    function="fits",
)
