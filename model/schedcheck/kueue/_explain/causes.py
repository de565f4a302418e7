"""The causes of Kueue's violations, but for those of loops. A code never changes."""

import re

from attrs import evolve

from schedcheck.kueue._explain import change_causes, loop_mechanisms, mechanisms
from schedcheck.plugin import Cause

# Why a workload that could proceed does not.

STICKY_HEAD = Cause(
    "sticky-head",
    "the sticky head goes before a higher priority",
    "warning",
    explanation="A workload that has preempted stays the head of its BestEffortFIFO queue until "
    "it gets quota. It keeps that place even when one of higher priority arrives.",
    function="queueOrderingFunc",
    mechanism=mechanisms.STICKY_HEAD,
)
BATCHED_REQUEUE = Cause(
    "cycle-before-requeue",
    "a cycle runs before the batched wake-up",
    "notice",
    explanation="Released quota wakes inadmissible workloads only after a delay. A workload that "
    "is already queued, or arrives meanwhile, is tried before them.",
    function="notifyRetryInadmissibleWithoutLock",
    mechanism=mechanisms.BATCHED_REQUEUE,
)
STREAM = Cause(
    "stream-takes-quota",
    "newer workloads take the quota as it is released",
    "warning",
    explanation="Quota is not saved up for a workload that waits. Each time some is released, a "
    "newer workload is placed before it or fits where it does not.",
    function="requeueIfNotPresent",
    mechanism=mechanisms.STREAM,
)
RETRIES = Cause(
    "retries-take-quota",
    "a workload whose check is retried takes the quota again",
    "warning",
    explanation="A workload whose admission check asks for a retry releases its quota and queues "
    "again. It wins the quota back every time, for as long as the check keeps asking.",
    function="schedule",
    mechanism=mechanisms.RETRIES,
)
LOOP = Cause(
    "starved-by-loop",
    "a preemption loop",
    "error",
    explanation="The quota that the workload waits for is freed in every round of a preemption "
    "loop, and a victim takes it back each time.",
    function="schedule",
    mechanism=mechanisms.STARVED_BY_LOOP,
)
HELD_BACK = Cause(
    "blocked-head-holds-quota",
    "another queue's blocked head holds the quota back",
    "warning",
    explanation="A head that neither fits nor finds victims keeps later heads of the cycle off "
    "the quota it wants, unless its queue may reclaim from anyone. If it stays a head, as under "
    "StrictFIFO, it does so in every cycle, and the free quota goes unused.",
    function="reserveCapacityForUnreclaimablePreempt",
    mechanism=mechanisms.HELD_BACK,
)
NO_ROOM = Cause(
    "nominated-without-room",
    "it is nominated to flavors that have no room",
    "error",
    explanation="A flavor is rated by the worst of its resources, and under "
    "PreemptionOverBorrowing a resource that fits by borrowing rates worse than one that needs "
    "preemption. So the flavor counts as fitting, and no victims are sought. Admission then finds "
    "the other resource short, and every later cycle does the same.",
    function="RepresentativeMode",
    mechanism=mechanisms.NO_ROOM,
)
WITHHELD = Cause(
    "policy-withholds-quota",
    "the policy keeps the quota for another workload",
    "error",
    explanation="The policy keeps free quota from every head but the workload for which it is "
    "reserved. That workload does not take it, and nothing ends the reservation.",
    mechanism=mechanisms.WITHHELD,
)
NEVER_HEAD = Cause(
    "never-head",
    "it does not get its turn as the head of its queue",
    "error",
    explanation="A cycle tries only the head of each queue. Another workload is ahead of this one "
    "in the queue's order.",
    function="Heads",
    mechanism=mechanisms.NOT_HEAD,
)
ENDLESS_SCAN = Cause(
    "endless-flavor-scan",
    "the head of its queue searches the flavors for ever",
    "error",
    explanation="A head that does not fit stays in its queue while one of its pod sets has "
    "flavors left to try. Its pod sets never reach the end of the list in the same cycle, so it "
    "is never set aside, and blocks a BestEffortFIFO queue as if it were StrictFIFO.",
    function="requeueIfNotPresent",
    mechanism=mechanisms.ENDLESS_SCAN,
)
OUTRUN = Cause(
    "victim-goes-first",
    "the victim goes first in the order of heads",
    "warning",
    explanation="The order of heads does not know who preempted whom. It goes by borrowing, "
    "share, priority and age, and here these favour the victim.",
    function="makeIterator",
    mechanism=mechanisms.QUOTA_NOT_KEPT,
)
UNCLAIMED = Cause(
    "preemptor-leaves-quota-free",
    "the preemptor goes first but leaves the quota free",
    "warning",
    explanation="A preemptor that still waits for other victims counts their quota as its own, so "
    "later heads of the cycle see as free what has already been released. A victim that has left "
    "fits into that.",
    function="processEntry",
    mechanism=mechanisms.QUOTA_NOT_KEPT,
)
EQUIVALENT = Cause(
    "set-aside-as-equivalent",
    "it is set aside untried, as equivalent to one that did not fit",
    "error",
    explanation="When a workload does not fit, those of its queue with the same priority and pod "
    "sets are set aside with it. This one could proceed, but is not tried until a wake-up.",
    function="handleInadmissibleHash",
    mechanism=mechanisms.EQUIVALENT,
)
SKIPPED_FLAVOR = Cause(
    "scan-skips-flavor",
    "it is set aside after a search that skipped the flavor it could have had",
    "error",
    explanation="A workload's search of the flavors resumes where the last one stopped. When it "
    "reaches the end of the list, the workload is set aside, although a search from the start "
    "would succeed. Only a later release of quota wakes it.",
    function="findFlavorForPodSets",
    mechanism=mechanisms.SKIPPED_FLAVOR,
)
SET_ASIDE = Cause(
    "set-aside-though-able",
    "it is set aside although it could proceed",
    "error",
    explanation="By the release's own rules, the workload alone would fit or find victims. In the "
    "cycle, an earlier head takes them, a policy forbids the preemption or the eviction fails. It "
    "is then set aside, and only a release of quota would wake it.",
    function="requeueIfNotPresent",
    mechanism=mechanisms.SET_ASIDE,
)
ENABLED = Cause(
    "no-requeue-after-cycle",
    "a cycle lets it proceed once it is set aside, and nothing wakes it",
    "error",
    explanation="Kueue wakes a workload that it has set aside only when quota is released. Here an "
    "admission or a preemption changes who borrows, or which flavor the workload would choose. "
    "That is enough for it to fit or preempt, but releases nothing, so it is not tried again.",
    function="queueInadmissibleWorkloads",
    mechanism=mechanisms.ENABLED,
)
NO_REQUEUE = Cause(
    "no-requeue-after-release",
    "quota is released, and nothing wakes it",
    "error",
    explanation="A workload that is set aside is tried again only after a wake-up. The event that "
    "made room for this one sends none to its queue.",
    function="QueueAssociatedInadmissibleWorkloadsAfter",
    mechanism=mechanisms.NO_REQUEUE,
)
NOT_HEAD = evolve(NEVER_HEAD, code="not-head", severity="warning")

LEFT_INADMISSIBLE = (
    EQUIVALENT,
    SKIPPED_FLAVOR,
    SET_ASIDE,
    ENABLED,
    NO_REQUEUE,
    *change_causes.LEFT_INADMISSIBLE,
)
PASSED_OVER_AT_REST = (HELD_BACK, NO_ROOM, WITHHELD, NEVER_HEAD, ENDLESS_SCAN)
PASSED_OVER = (STREAM, RETRIES, LOOP, *PASSED_OVER_AT_REST)

OF_PREEMPTOR = {BATCHED_REQUEUE: BATCHED_REQUEUE} | {
    cause: evolve(
        cause,
        code=f"preemptor-{cause.code}",
        sentence=re.sub(r"\bit\b", "the preemptor", cause.sentence, count=1),
        severity="warning",
        mechanism=mechanisms.PREEMPTOR_NOT_HEAD if cause is NOT_HEAD else cause.mechanism,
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
    mechanism=mechanisms.QUEUE_ORDER,
)
REQUEUE_PENDING = Cause(
    "batched-requeue",
    severity="notice",
    kind="wake-up pending",
    explanation="Quota was released, but the wake-up that returns inadmissible workloads to their "
    "queue is batched, and a cycle ran before it.",
    function="notifyRetryInadmissibleWithoutLock",
    mechanism=mechanisms.BATCHED_REQUEUE,
)
PREEMPTS_IN_RETURN = Cause(
    "preempts-in-return",
    severity="warning",
    kind="in return",
    explanation="The right to preempt is judged on the usage of the moment, and no rule remembers "
    "who preempted whom. Once the preemptor runs, the same test can favour the victim: another "
    "admission has changed who borrows, or the release rounds both shares to the same number.",
    function="fairPreemptions",
    mechanism=loop_mechanisms.IN_TURN,
)
PREEMPT_EACH_OTHER = Cause(
    "preempt-each-other",
    severity="error",
    kind="for ever",
    explanation="The right to preempt is judged on the usage of the moment, and no rule remembers "
    "who preempted whom. Each round brings back the usage on which the other workload has that "
    "right.",
    function="fairPreemptions",
    mechanism=loop_mechanisms.IN_TURN,
)
OVERTAKES_PENDING = Cause(
    "overtakes-pending",
    severity="warning",
    kind="overtakes a pending workload",
    explanation="StrictFIFO orders only the workloads that are queued when a cycle takes the head. "
    "An evicted workload returns behind those that came meanwhile, and a higher priority that "
    "arrives does not hold back one that has reserved quota.",
    function="Heads",
    mechanism=mechanisms.OVERTAKES_PENDING,
)
OVERTAKES_RESERVED = Cause(
    "overtakes-reserved",
    severity="warning",
    kind="overtakes a reserved workload",
    explanation="StrictFIFO orders the reservation of quota. Admission then follows each "
    "workload's own checks, in whatever order they pass.",
    function="admit",
    mechanism=mechanisms.OVERTAKES_RESERVED,
)
OVERSHOOT = Cause(
    "overshoot-while-victims-leave",
    severity="notice",
    kind="only while victims leave",
    explanation="A head may count on the quota of victims that an earlier head preempted in the "
    "same cycle, while they still hold it. Without the evicting workloads, usage is within the "
    "limits.",
    function="fits",
    mechanism=mechanisms.OVERSHOOT,
)
OVER_LIMIT = Cause(
    "over-quota-limit",
    severity="error",
    kind="even without evicting workloads",
    explanation="A workload was given quota that was not available. The excess does not come from "
    "victims that are still leaving, as it remains without them.",
    function="fits",
    mechanism=mechanisms.OVER_LIMIT,
)
