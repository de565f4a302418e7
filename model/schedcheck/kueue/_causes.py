"""Naming the mechanism behind a violation, in words that mention no name or number."""

from schedcheck.kueue._cycle import Fate
from schedcheck.kueue._minutes import Minutes, minutes_of
from schedcheck.kueue._model import KueueModel
from schedcheck.kueue._notes import PutBack
from schedcheck.kueue._state import Preemption, State, Step
from schedcheck.search._goals import Witness

VICTIM_RULES = {
    "own-queue": "preemption within the queue",
    "nominal": "reclaim of nominal quota",
    "subtree": "reclaim of a cohort's quota",
    "while-borrowing": "preemption while borrowing",
    "nominal-after-preemption": "reclaim that counts on the preemptor's own victims",
    "final-share": "the final-share rule",
    "initial-share": "the initial-share rule",
    "threshold": "borrowWithinCohort overruling shares",
}

_GOES_FIRST = {
    "preemptor": "the victim goes first as a preemptor itself",
    "borrowing": "the victim goes first by borrowing less",
    "share": "the victim goes first by lower share",
    "priority": "the victim goes first by priority",
    "age": "the victim goes first by age",
}


def loop_cause(model: KueueModel, witness: Witness[State, Step]) -> str:
    """The rule that chose a victim, and the rule that let it back in."""
    loop = witness.trace.steps()[witness.trace.loop_start :]
    cycles = [minutes_of(model, *step) for step in loop if step[1].verb == "cycle"]
    rules, returns = set(), set()
    for index, minutes in enumerate(cycles):
        for preemption in minutes.step.preemptions:
            rules.add(_victim_rule(minutes, preemption))
            returns.add(_way_back(preemption, cycles[index + 1 :] + cycles[:index]))
    return f"{' and '.join(sorted(rules))}, then {' and '.join(sorted(returns))}"


def _victim_rule(minutes: Minutes, preemption: Preemption) -> str:
    rule = VICTIM_RULES[minutes.weighed(preemption.by, preemption.victim).rule or ""]
    put_back = any(isinstance(note, PutBack) for note in minutes.commentary.notes[preemption.by])
    return f"{rule} with a victim put back" if put_back else rule


def _way_back(preemption: Preemption, later: list[Minutes]) -> str:
    victim, _, by = preemption
    for minutes in later:
        if any(each.by == victim for each in minutes.step.preemptions):
            return "the victim preempts in turn"
        if minutes.step.granted >> victim & 1:
            break
    if minutes.before.holding.held >> by & 1 or minutes.step.granted >> by & 1:
        return "the victim fits again beside its preemptor"
    if minutes.before.inadmissible >> by & 1:
        return "the preemptor is set aside"
    if by not in minutes.turns:
        return "another workload heads the preemptor's queue"
    if (victim, by) in minutes.commentary.contests:
        return _GOES_FIRST.get(minutes.deciding(victim, by)[0], "the victim goes first")
    if minutes.turns[by].fate in (Fate.PREEMPTS, Fate.DEFERRED):
        return "the victim fits while the preemptor waits for others"
    return "the preemptor goes first but no longer fits"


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
