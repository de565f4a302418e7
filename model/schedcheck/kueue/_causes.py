"""Naming the mechanism behind a violation, in words that mention no name or number."""

from schedcheck.kueue._cycle import Fate
from schedcheck.kueue._minutes import minutes_of
from schedcheck.kueue._model import KueueModel
from schedcheck.kueue._state import State, Step
from schedcheck.search._goals import Witness


def starvation_cause(model: KueueModel, witness: Witness[State, Step]) -> str:
    trace = witness.trace
    w = [each.name for each in model.scenario.workloads].index(witness.fault.subjects[0])
    if trace.loop_start is None:
        return _why_asleep(model, w, list(trace.steps()))
    loop = trace.steps()[trace.loop_start :]
    if any(step.verb == "finish" for _, step, _ in loop):
        return "newer workloads take the quota as it is released"
    if any(step.preemptions for _, step, _ in loop):
        return "a preemption loop"
    cycles = [minutes_of(model, *step) for step in loop if step[1].verb == "cycle"]
    for minutes in cycles:
        if (turn := minutes.turns.get(w)) and turn.fate is Fate.OVERTAKEN:
            if any(
                (other, w) in minutes.commentary.contests for other in minutes.commentary.held_back
            ):
                return "another queue's blocked head holds the quota back"
            return "it is nominated to flavors that have no room"
        if turn and turn.fate is Fate.WITHHELD:
            return "the policy keeps the quota for another workload"
    if trace.states[-1].inadmissible >> w & 1:
        return _why_asleep(model, w, list(trace.steps()))
    return "it never gets its turn as the head of its queue"


def _why_asleep(model: KueueModel, w: int, steps: list[tuple[State, Step, State]]) -> str:
    """Looks at the last step before which it was awake, or could not proceed."""
    for before, step, after in reversed(steps):
        if not before.inadmissible >> w & 1:
            if step.verb != "cycle" or w not in minutes_of(model, before, step, after).turns:
                return "it is set aside untried, as equivalent to one that did not fit"
            if model.decisions.could_proceed(before, w):
                return "it is set aside although it could proceed"
            return "it can preempt after the cycle that set it aside, and nothing wakes it"
        if not model.decisions.could_proceed(before, w):
            if step.verb == "cycle":
                return "it can preempt after a later cycle, and nothing wakes it"
            break
    return "quota is released, and nothing wakes it"


_STICKY_HEAD = "the sticky head"


def explain(cause: str) -> str:
    """The mechanism in a few plain sentences."""
    if cause.startswith(_STICKY_HEAD):
        return (
            "A workload that has preempted stays the head of its BestEffortFIFO queue until it "
            "gets quota, even when one of higher priority arrives."
        )
    return f"{cause[0].upper()}{cause[1:]}." if cause else ""


def reports(cause: str) -> tuple[str, ...]:
    """Upstream reports of the mechanism."""
    return ()
