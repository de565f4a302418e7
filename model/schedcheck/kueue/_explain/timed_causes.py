"""The causes of violations that need a timer or admission fair sharing. A code never changes."""

from schedcheck.kueue._explain.cycles import ExplainedCycle
from schedcheck.kueue._explain.kinds import ZERO_WEIGHT
from schedcheck.kueue._explain.terms import Terms
from schedcheck.kueue._explain.upstream import CONCEPTS, issue, pull, searched
from schedcheck.kueue._model.timed import timers_of
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.plugin import Cause, Guarantee, Mechanism, Trace

TIMEOUT_LOOP = Cause(
    "timeout-frees-quota-again",
    "a workload whose pods time out gives the quota up, and the preemption is repeated",
    "error",
    explanation="A workload whose pods are not ready in time releases its quota and backs off. "
    "Another is admitted meanwhile, and is preempted once the backoff ends. Without a "
    "backoffLimitCount, that goes on for as long as the pods do not start.",
    function="reconcileNotReadyTimeout",
    mechanism=Mechanism("A workload whose pods never start preempts again after every backoff"),
)
TIMEOUTS = Cause(
    "timeouts-take-quota",
    "a workload whose pods time out takes the quota again",
    "warning",
    explanation="A workload whose pods are not ready in time releases its quota, backs off and "
    "queues again. Such workloads win the quota every time, for as long as their pods do not "
    "start and no backoffLimitCount deactivates them.",
    function="reconcileNotReadyTimeout",
    mechanism=Mechanism("Workloads whose pods never start win the quota every time"),
)
STALE_CYCLE = Cause(
    "blocked-cycle-is-stale",
    "a cycle that waited for pods acts on what it saw before",
    "warning",
    explanation="Under blockAdmission a cycle stops before an admission until all pods are ready, "
    "which may take minutes. It then goes on with the heads and the snapshot that it began with, "
    "whatever has arrived or finished since.",
    function="waitForPodsReadyIfNeeded",
    mechanism=Mechanism("A cycle that waits for pods goes on with old heads and an old snapshot"),
)
DEADLOCK = Cause(
    "blocked-cycle-awaits-second-pass",
    "the cycle waits for the pods of a workload that waits for a cycle",
    "error",
    explanation="Under blockAdmission a cycle waits for the pods of every workload that holds "
    "quota. One with a topology and a provisioning check is admitted only in a second pass, which "
    "needs another cycle. It is not admitted, so no timeout runs, and scheduling stops everywhere.",
    function="waitForPodsReadyIfNeeded",
    mechanism=searched(
        "blockAdmission stops the scheduler for good behind a second pass",
        (
            pull(13685, "related", "merged", "It exempts only the second pass from the wait."),
            issue(7656, "related", "closed", "It calls blockAdmission unfit for admission checks."),
        ),
    ),
)
USAGE_LOOP = Cause(
    "lower-usage-undoes-preemption",
    "a LocalQueue of lower usage heads the preemptor's queue, and the victim gets back in",
    "error",
    explanation="Preemption goes by priority, but under admission fair sharing the queue's order "
    "goes by usage first, even before a sticky head. Once the victim has left, the preemptor is "
    "not the head. That lasts for as long as its LocalQueue's usage stays the higher.",
    function="queueOrderingFunc",
    mechanism=searched("Priority chooses the victim, and usage gives the quota back to it", ()),
)
LOWER_USAGE = Cause(
    "lower-usage-goes-first",
    "a LocalQueue of lower usage goes before the preemptor's",
    "warning",
    explanation="Under admission fair sharing a queue's order goes by usage before priority. "
    "Preemption still goes by priority, so the two can work against each other.",
    function="queueOrderingFunc",
    mechanism=Mechanism(
        "Usage admits a workload that priority then preempts",
        by_design=Guarantee(
            "Workloads of a LocalQueue that has used less are admitted first.",
            f"{CONCEPTS}/admission_fair_sharing/",
        ),
    ),
)
UNSORTED_HEAP = Cause(
    "heap-out-of-order",
    "a change of usage has left the queue's heap out of order",
    "warning",
    explanation="A ClusterQueue's heap compares workloads by the usage of the moment. When the "
    "order of two LocalQueues changes, it is no longer a heap until samples have mended it. "
    "Meanwhile a workload can rise to the top past a better one of its own LocalQueue. The model "
    "does not keep the heap's layout, so the real heap may need other workloads to show it.",
    function="RebuildLocalQueue",
    mechanism=searched(
        "A change of usage breaks the heap, and priorities in a LocalQueue",
        (pull(13570, "related", "merged", "It sorts the heap again after a change of weight."),),
    ),
)
ZERO_WEIGHT_FIRST = Cause(
    "zero-weight-goes-first",
    severity="warning",
    kind=ZERO_WEIGHT,
    explanation="A LocalQueue's usage is divided by its weight. With no usage and the weight 0 "
    "the result is not a number, which sorts before every number.",
    function="CalcFSUsageFromResources",
    mechanism=searched(
        "A LocalQueue of weight 0 goes first while it has no usage",
        (pull(13481, "fix", "merged", "It makes the usage of such a LocalQueue infinite."),),
    ),
)

LOOPS = (TIMEOUT_LOOP, USAGE_LOOP)
OF_PASSING = (STALE_CYCLE, UNSORTED_HEAP)


def why_passed(before: State, head: int, passed: int) -> str:
    """The code, if one of these causes is why a head goes before a queued workload."""
    cycle = timers_of(before).blocked
    if cycle and passed not in cycle.start.queued:
        return STALE_CYCLE.code
    order = (cycle.start if cycle else before).usage_order
    return UNSORTED_HEAP.code if order and head in order.misplaced else ""


def if_quota_was_released(before: State) -> str:
    """The code for a preemption that was decided before some holder left."""
    cycle = timers_of(before).blocked
    return STALE_CYCLE.code if cycle and cycle.start.holding.held - before.holding.held else ""


def is_deadlocked(trace: Trace[State, Step]) -> bool:
    lasting = trace.states[-1:] if trace.loop_start is None else trace.states[trace.loop_start :]
    return all(timers_of(each).blocked and each.holding.second_pass for each in lasting)


def went_by_usage(terms: Terms, state: State, head: int, other: int) -> bool:
    """Whether usage, as it is or as the heap last saw it, put `head` before a peer."""
    if other in terms.layout.local_peers(head) or state.usage_order is None:
        return False
    lower = terms.usage_rank(state, head) < terms.usage_rank(state, other)
    return lower or bool(state.usage_order.unsorted)


def head_by_usage(terms: Terms, cycle: ExplainedCycle, w: int) -> bool:
    """Whether usage kept a queued workload from being its queue's head in this cycle."""
    heads = (each for each in cycle.entries if each in terms.layout.peers(w))
    return w in cycle.before.queued and any(went_by_usage(terms, cycle.before, h, w) for h in heads)
