"""The wake-up that nested cohorts add, in words."""

from collections.abc import Iterator

from schedcheck.kueue._explain import causes
from schedcheck.kueue._explain.words import MarkedWords
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.kueue._scheduler.workload_set import set_of
from schedcheck.plugin import Finding, Trace

_NOT_WOKEN = (
    *causes.LEFT_INADMISSIBLE,
    *(causes.OF_PREEMPTOR[c] for c in causes.LEFT_INADMISSIBLE),
)
_WOKEN_LATE = (causes.BATCHED_REQUEUE, causes.REQUEUE_PENDING)
_NESTED_COHORTS_WAKE = (
    "In nested cohorts, a change of a ClusterQueue's status wakes the tree too, a second or two "
    "later."
)
_WAKE_UP_MISSED = (
    "This run needs that wake-up to come before the workload is set aside, or an admission to "
    "undo the change before it is written. Otherwise the workload is woken."
)


def reconcile_text(words: MarkedWords, before: State, after: State) -> str:
    trees = before.queues.reconcile_possible - after.queues.reconcile_possible
    text = "The status of a ClusterQueue has changed, so its cohorts below the root are reconciled."
    if woken := before.inadmissible & after.queued:
        text += f" That wakes {words.names(woken)}."
    elif sleepers := after.inadmissible & after.queues.requeue_due & trees:
        text += f" A wake-up for {words.names(sleepers)} is now due."
    if lost := set_of(w for w in trees if before.next_flavors(w) != after.next_flavors(w)):
        text += f" The search of the flavors for {words.names(lost)} starts over."
    return text


def bearing_on(trace: Trace[State, Step], finding: Finding) -> Iterator[str]:
    """How the wake-up bears on a finding, since there may be no step that shows it."""
    queues = [state.queues for state in trace.states]
    missed = any(each.inadmissible & each.reconcile_possible - each.waking for each in queues)
    if missed and finding.cause in _NOT_WOKEN:
        yield from (_NESTED_COHORTS_WAKE, _WAKE_UP_MISSED)
    elif finding.cause in _WOKEN_LATE and any(each.reconcile_owed for each in queues):
        yield _NESTED_COHORTS_WAKE
