"""Naming why a workload waits, in words that mention no name or number."""

from collections.abc import Sequence

from schedcheck.kueue._explain import causes
from schedcheck.kueue._explain.cycles import minutes_of
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._scheduler.scheduler import Fate
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.plugin import Cause, Witness

Steps = Sequence[tuple[State, Step, State]]


def _subjects(model: KueueModel, witness: Witness[State, Step]) -> list[int]:
    names = [each.name for each in model.scenario.workloads]
    return [names.index(name) for name in witness.fault.subjects]


def starvation_cause(model: KueueModel, witness: Witness[State, Step]) -> str:
    trace, w = witness.trace, _subjects(model, witness)[0]
    if trace.loop_start is None:
        return _why_asleep(model, w, trace.steps()).code
    loop = trace.steps()[trace.loop_start :]
    wait = _why_passed_over(model, w, loop)
    if wait is None:
        asleep = trace.states[-1].inadmissible >> w & 1
        wait = _why_asleep(model, w, trace.steps()) if asleep else causes.NEVER_HEAD
    return wait.code


def _why_passed_over(model: KueueModel, w: int, loop: Steps) -> Cause | None:
    if any(step.verb == "finish" for _, step, _ in loop):
        return causes.STREAM
    if any(step.verb == "check-retry" for _, step, _ in loop):
        return causes.RETRIES
    if any(step.preemptions for _, step, _ in loop):
        return causes.LOOP
    for minutes in (minutes_of(model, *step) for step in loop if step[1].verb == "cycle"):
        turn, noted = minutes.turns.get(w), minutes.commentary
        if turn and turn.fate is Fate.OVERTAKEN:
            held_back = any((other, w) in noted.contests for other in noted.held_back)
            return causes.HELD_BACK if held_back else causes.NO_ROOM
        if turn and turn.fate is Fate.WITHHELD:
            return causes.WITHHELD
        peers = model.layout.in_queue[model.layout.queue_of[w]]
        if minutes.before.queued >> w & 1 and any(
            peers >> each.workload & 1 and each.fate is Fate.BLOCKED and each.nomination.resume
            for each in minutes.turns.values()
        ):
            return causes.ENDLESS_SCAN
    return None


def _why_asleep(model: KueueModel, w: int, steps: Steps) -> Cause:
    """Looks at the last step before which it was awake, or could not proceed."""
    for before, step, after in reversed(steps):
        if not before.inadmissible >> w & 1:
            if step.verb != "cycle" or w not in minutes_of(model, before, step, after).turns:
                return causes.EQUIVALENT
            if before.resume(w) and model.decisions.could_proceed(before._replace(scans=()), w):
                return causes.SKIPPED_FLAVOR
            return causes.SET_ASIDE if model.decisions.could_proceed(before, w) else causes.ENABLED
        if not model.decisions.could_proceed(before, w):
            return causes.ENABLED if step.verb == "cycle" else causes.NO_REQUEUE
    return causes.NO_REQUEUE


def inversion_cause(model: KueueModel, witness: Witness[State, Step]) -> str:
    steps, higher = witness.trace.steps(), _subjects(model, witness)[1]
    before = steps[-1][0]
    if (before.inadmissible & ~before.waking) >> higher & 1:
        return _why_asleep(model, higher, steps[:-1]).code
    return witness.fault.cause


def needless_cause(model: KueueModel, witness: Witness[State, Step]) -> str:
    """Why the preemptor did not go first when its victim got quota."""
    (victim, by), steps = _subjects(model, witness), witness.trace.steps()
    index = max(i for i, (_, step, _) in enumerate(steps) if step.granted >> victim & 1)
    before = steps[index][0]
    if before.queued >> by & 1:
        sticky = model.policy._mechanics.sticky and before.preemptors >> victim & 1
        return causes.STICKY_HEAD.code if sticky else causes.NOT_HEAD.code
    return _why_aside(model, by, before, steps[:index]).code


def waste_cause(model: KueueModel, witness: Witness[State, Step]) -> str:
    """Why the preemptor did not go first when its victim got quota again."""
    (victim, by), (*earlier, last) = _subjects(model, witness), witness.trace.steps()
    if last[0].inadmissible >> by & 1:
        return causes.OF_PREEMPTOR[_why_aside(model, by, last[0], earlier)].code
    minutes = minutes_of(model, *last)
    if by not in minutes.turns:
        return causes.OF_PREEMPTOR[causes.NOT_HEAD].code
    outrun = (victim, by) in minutes.commentary.contests
    return causes.OUTRUN.code if outrun else causes.UNCLAIMED.code


def _why_aside(model: KueueModel, w: int, state: State, earlier: Steps) -> Cause:
    return causes.BATCHED_REQUEUE if state.waking >> w & 1 else _why_asleep(model, w, earlier)
