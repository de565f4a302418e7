"""Naming why a workload waits, in words that mention no name or number, and explaining causes."""

from collections.abc import Sequence

from schedcheck.kueue import _mechanisms
from schedcheck.kueue._cycle import Fate
from schedcheck.kueue._loops import THEN
from schedcheck.kueue._mechanisms import Wait
from schedcheck.kueue._minutes import minutes_of
from schedcheck.kueue._model import KueueModel
from schedcheck.kueue._state import State, Step
from schedcheck.search._goals import Witness

Steps = Sequence[tuple[State, Step, State]]


def _subjects(model: KueueModel, witness: Witness[State, Step]) -> list[int]:
    names = [each.name for each in model.scenario.workloads]
    return [names.index(name) for name in witness.fault.subjects]


def starvation_cause(model: KueueModel, witness: Witness[State, Step]) -> str:
    trace, w = witness.trace, _subjects(model, witness)[0]
    if trace.loop_start is None:
        return _why_asleep(model, w, trace.steps()).value
    loop = trace.steps()[trace.loop_start :]
    wait = _why_passed_over(model, w, loop)
    if wait is None:
        asleep = trace.states[-1].inadmissible >> w & 1
        wait = _why_asleep(model, w, trace.steps()) if asleep else Wait.NO_TURN
    return wait.value


def _why_passed_over(model: KueueModel, w: int, loop: Steps) -> Wait | None:
    if any(step.verb == "finish" for _, step, _ in loop):
        return Wait.STREAM
    if any(step.verb == "check-retry" for _, step, _ in loop):
        return Wait.RETRIES
    if any(step.preemptions for _, step, _ in loop):
        return Wait.LOOP
    for minutes in (minutes_of(model, *step) for step in loop if step[1].verb == "cycle"):
        turn, noted = minutes.turns.get(w), minutes.commentary
        if turn and turn.fate is Fate.OVERTAKEN:
            held_back = any((other, w) in noted.contests for other in noted.held_back)
            return Wait.HELD_BACK if held_back else Wait.NO_ROOM
        if turn and turn.fate is Fate.WITHHELD:
            return Wait.WITHHELD
        peers = model.layout.in_queue[model.layout.queue_of[w]]
        if minutes.before.queued >> w & 1 and any(
            peers >> each.workload & 1 and each.fate is Fate.BLOCKED and each.nomination.resume
            for each in minutes.turns.values()
        ):
            return Wait.ENDLESS_SEARCH
    return None


def _why_asleep(model: KueueModel, w: int, steps: Steps) -> Wait:
    """Looks at the last step before which it was awake, or could not proceed."""
    for before, step, after in reversed(steps):
        if not before.inadmissible >> w & 1:
            if step.verb != "cycle" or w not in minutes_of(model, before, step, after).turns:
                return Wait.EQUIVALENT
            if before.resume(w) and model.decisions.could_proceed(before._replace(scans=()), w):
                return Wait.SKIPPED_FLAVOR
            return Wait.SET_ASIDE if model.decisions.could_proceed(before, w) else Wait.ENABLED
        if not model.decisions.could_proceed(before, w):
            return Wait.ENABLED if step.verb == "cycle" else Wait.NO_WAKE_UP
    return Wait.NO_WAKE_UP


def inversion_cause(model: KueueModel, witness: Witness[State, Step]) -> str:
    steps, higher = witness.trace.steps(), _subjects(model, witness)[1]
    before = steps[-1][0]
    if (before.inadmissible & ~before.waking) >> higher & 1:
        return _why_asleep(model, higher, steps[:-1]).value
    return witness.fault.cause


def needless_cause(model: KueueModel, witness: Witness[State, Step]) -> str:
    """Why the preemptor did not go first when its victim got quota."""
    (victim, by), steps = _subjects(model, witness), witness.trace.steps()
    index = max(i for i, (_, step, _) in enumerate(steps) if step.granted >> victim & 1)
    before = steps[index][0]
    if before.queued >> by & 1:
        sticky = model.policy._mechanics.sticky and before.preemptors >> victim & 1
        return Wait.STICKY.value if sticky else Wait.NO_TURN.value
    return _why_aside(model, by, before, steps[:index]).value


def waste_cause(model: KueueModel, witness: Witness[State, Step]) -> str:
    """Why the preemptor did not go first when its victim got quota again."""
    (victim, by), (*earlier, last) = _subjects(model, witness), witness.trace.steps()
    if last[0].inadmissible >> by & 1:
        return _why_aside(model, by, last[0], earlier).of_preemptor
    minutes = minutes_of(model, *last)
    if by not in minutes.turns:
        return Wait.NO_TURN.of_preemptor
    outrun = (victim, by) in minutes.commentary.contests
    return Wait.OUTRUN.value if outrun else Wait.UNCLAIMED.value


def _why_aside(model: KueueModel, w: int, state: State, earlier: Steps) -> Wait:
    return Wait.WAKING if state.waking >> w & 1 else _why_asleep(model, w, earlier)


def explain(cause: str) -> str:
    """The mechanism in a few plain sentences."""
    told = (_mechanisms.SENTENCES.get(part) for part in _mechanisms.parts(cause.split(THEN)))
    return " ".join(filter(None, told)) or (cause and f"{cause[0].upper()}{cause[1:]}.")


def reports(cause: str) -> tuple[str, ...]:
    """Upstream reports of the mechanism."""
    parts = set(_mechanisms.parts(cause.split(THEN)))
    return tuple(
        f"https://github.com/kubernetes-sigs/kueue/{page}"
        for page, shown in _mechanisms.REPORTS
        if shown <= parts
    )
