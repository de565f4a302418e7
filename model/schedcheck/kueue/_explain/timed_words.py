"""Timers and the usage of LocalQueues in words. The names in them are marked."""

from collections.abc import Iterator, Sequence

from schedcheck.kueue._explain.cycles import ExplainedCycle
from schedcheck.kueue._explain.terms import Terms
from schedcheck.kueue._explain.words import MarkedWords, listed
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.timed import timers_of
from schedcheck.kueue._scheduler.scheduler import EntryStatus
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, set_of
from schedcheck.plugin import Sentence, Trace

OF_USAGE = ("history", "sample", "decay")
_PAUSES = {
    "timer": "the policy's timer",
    "timeout": "the timeout of waitForPodsReady",
    "backoff-ends": "a backoff",
    "sample": "a sample of usage",
    "decay": "usage to decay",
}
_ACTING = (EntryStatus.GRANTED, EntryStatus.PLACED, EntryStatus.PREEMPTS)


def of_workload(w: int, after: State) -> dict[str, str]:
    """What a workload does, by the event's verb."""
    said = {
        "pods-ready": "has all its pods ready",
        "timeout": "does not have its pods ready in time, and is evicted",
        "deactivate": "does not have its pods ready in time, has reached backoffLimitCount, and is "
        "deactivated",
        "backoff-ends": "ends its backoff and queues again",
        "timer": "reaches the end of the policy's timer",
    }
    if w in after.queues.backing_off:
        said["evicted"] = "stops, releases its quota and backs off"
    return said


def through(model: KueueModel, w: int) -> str:
    local = model.layout.local_queue_of.get(w)
    return "" if local is None else f" through LocalQueue {_name(model, local)}"


def _name(model: KueueModel, local: int) -> str:
    return Sentence.name(model.layout.local_queues[local].name)


def _order(model: KueueModel, levels: Sequence[int], rivals: range) -> str:
    groups = [
        " = ".join(_name(model, each) for each in rivals if levels[each] == level)
        + " (none)" * (not level)
        for level in sorted({levels[each] for each in rivals})
    ]
    return " < ".join(groups)


def _changed_orders(model: KueueModel, before: State, after: State) -> list[str]:
    if not (before.usage_order and after.usage_order):
        return []
    old, new = before.usage_order.levels, after.usage_order.levels
    return [
        _order(model, new, rivals)
        for rivals in model.layout.local_queues_of.values()
        if any(old[each] != new[each] for each in rivals)
    ]


def new_order(model: KueueModel, before: State, step: Step, after: State) -> str:
    orders = _changed_orders(model, before, after)
    return f" The order of usage is now {listed(orders)}." if orders else ""


def of_usage(model: KueueModel, before: State, step: Step, after: State) -> str:
    if step.verb == "history":
        order = listed(_changed_orders(model, before, after))
        return f"Earlier workloads have left the order of usage {order}."
    name = Sentence.name(step.event.split()[1])
    if step.verb == "decay":
        what = f"The usage of LocalQueue {name} decays to nothing."
    else:
        what = f"Time passes, and Kueue samples the usage of LocalQueue {name}."
    return what + (new_order(model, before, step, after) or " That sorts its heap again.")


def of_head(model: KueueModel, state: State, w: int, behind: Sequence[int]) -> str:
    """Says whom of other LocalQueues it stands in front of, unless priority or age did that."""
    terms, words = Terms(model), MarkedWords(model.layout)
    others = [each for each in behind if each not in model.layout.local_peers(w)]
    lead, mine = f"{words.name(w)} is the head of {words.queue(w)}", terms.usage_rank(state, w)
    early = [each for each in others if terms.usage_rank(state, each) < mine]
    if state.usage_order and w in state.usage_order.misplaced:
        early += [each for each in behind if each not in others and terms.ahead(state, each, w)]
    if early:
        return (
            f"{lead}, in front of {words.names(early)}, as Kueue has not sorted its heap since the "
            "order of usage changed."
        )
    if later := [each for each in others if terms.usage_rank(state, each) > mine]:
        weight = model.layout.local_queues[model.layout.local_queue_of[w]].weight
        why = (
            "has the lower usage" if weight else "has the weight 0 and no usage, which sorts first"
        )
        return f"{lead}, in front of {words.names(later)}, as its LocalQueue {why}."
    return ""


def told_now(cycle: ExplainedCycle, before: State) -> WorkloadSet:
    """The heads of which this step tells. Those that get nothing come when the cycle ends."""
    entries = list(cycle.entries.values())
    old, new = timers_of(before).blocked, timers_of(cycle.after).blocked
    part = entries[old.done if old else 0 : new.done if new else None]
    told = set_of(each.workload for each in part if each.status in _ACTING)
    if not new:
        told |= set_of(each.workload for each in entries if each.status not in _ACTING)
    return told - (old.left if old else NOBODY)


def of_blocking(model: KueueModel, before: State, after: State) -> Iterator[str]:
    words, timers = MarkedWords(model.layout), timers_of(after)
    if (old := timers_of(before).blocked) and (deleted := old.left & old.heads):
        yield f"It still has {words.names(deleted)} as a head, though that was deleted."
    if cycle := timers.blocked:
        yield (
            f"{words.name(cycle.entries[cycle.done].workload)} fits, but the cycle stops until "
            f"the pods of {words.names(timers.unready)} are ready."
        )


def slowed(trace: Trace[State, Step]) -> str:
    verbs = {step.verb for step in trace.moves[trace.loop_start :]}
    pauses = [text for verb, text in _PAUSES.items() if verb in verbs]
    if trace.loop_start is None or not pauses:
        return ""
    return f" The loop is slowed: each round waits for {listed(pauses)}."


def needs(model: KueueModel, trace: Trace[State, Step]) -> Iterator[str]:
    """The history of usage that the run needs. Plain text."""
    for before, step, after in trace.steps():
        if step.verb == "history":
            order = Sentence(listed(_changed_orders(model, before, after)))
            yield f"This run needs a history that leaves the order of usage {order}."
    if trace.states[0].usage_order and any(
        any(s.usage_order.levels) for s in trace.states if s.usage_order
    ):
        yield (
            "Whether usage comes in the orders that the steps name depends on weights, requests, "
            "run times and usageHalfLifeTime."
        )
