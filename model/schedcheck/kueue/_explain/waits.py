"""Naming why a workload waits, in words that mention no name or number."""

from collections.abc import Sequence

from schedcheck.kueue._explain import causes, change_causes, timed_causes
from schedcheck.kueue._explain.cycles import explain_cycle
from schedcheck.kueue._explain.terms import Terms
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.rest import idle_cycles
from schedcheck.kueue._scheduler.scheduler import EntryStatus
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.plugin import Cause, Witness

Steps = Sequence[tuple[State, Step, State]]


def _subjects(model: KueueModel, witness: Witness[State, Step]) -> list[int]:
    names = [each.name for each in model.scenario.workloads]
    return [names.index(name) for name in witness.fault.subjects]


def starvation_cause(model: KueueModel, witness: Witness[State, Step]) -> str:
    trace, w = witness.trace, _subjects(model, witness)[0]
    if timed_causes.is_deadlocked(trace):
        return timed_causes.DEADLOCK.code
    if trace.loop_start is None:
        return _why_inadmissible(model, w, trace.steps()).code
    loop = trace.steps()[trace.loop_start :]
    wait = _why_passed_over(model, w, loop)
    if wait is None:
        inadmissible = w in trace.states[-1].inadmissible
        wait = _why_inadmissible(model, w, trace.steps()) if inadmissible else causes.NEVER_HEAD
    return wait.code


def rest_cause(model: KueueModel, witness: Witness[State, Step]) -> str:
    """Why a workload that the release would let proceed is not tried in a state at rest."""
    if witness.fault.cause:
        return witness.fault.cause
    trace, w = witness.trace, _subjects(model, witness)[0]
    if timed_causes.is_deadlocked(trace):
        return timed_causes.DEADLOCK.code
    if w in trace.states[-1].inadmissible:
        return _why_inadmissible(model, w, trace.steps()).code
    wait = _why_passed_over(model, w, idle_cycles(model, trace.states[-1]) or ())
    return (wait or causes.NEVER_HEAD).code


def _why_passed_over(model: KueueModel, w: int, loop: Steps) -> Cause | None:
    if any(step.verb == "finish" for _, step, _ in loop):
        return causes.STREAM
    if any(step.verb == "check-retry" for _, step, _ in loop):
        return causes.RETRIES
    if any(step.verb == "timeout" for _, step, _ in loop):
        return timed_causes.TIMEOUTS
    if any(step.preemptions for _, step, _ in loop):
        return causes.LOOP
    for cycle in (explain_cycle(model, *step) for step in loop if step[1].verb == "cycle"):
        entry, noted = cycle.entries.get(w), cycle.notes
        if entry and entry.status is EntryStatus.OVERTAKEN:
            held_back = any((other, w) in noted.contests for other in noted.held_back)
            return causes.HELD_BACK if held_back else causes.NO_ROOM
        if entry and entry.status is EntryStatus.WITHHELD:
            return causes.WITHHELD
        peers = model.layout.in_queue_of(w)
        if w in cycle.before.queued and any(
            each.workload in peers
            and each.status is EntryStatus.BLOCKED
            and each.assignment.next_flavors
            for each in cycle.entries.values()
        ):
            return causes.ENDLESS_SCAN
    return None


def _why_inadmissible(model: KueueModel, w: int, steps: Steps) -> Cause:
    """Looks at the last step before which it was queued, or could not proceed."""
    for index, (before, step, after) in reversed(list(enumerate(steps))):
        model = model.at(before)
        if w not in before.inadmissible:
            if step.verb != "cycle" or w not in explain_cycle(model, before, step, after).entries:
                return causes.EQUIVALENT
            if before.next_flavors(w) and model.decisions.could_proceed(
                before._replace(last_assignments=()), w
            ):
                failed = change_causes.follows_failed_admission(w, steps[:index])
                return change_causes.FAILED_ADMISSION if failed else causes.SKIPPED_FLAVOR
            return causes.SET_ASIDE if model.decisions.could_proceed(before, w) else causes.ENABLED
        if not model.decisions.could_proceed(before, w):
            if step.verb == "cycle":
                return causes.ENABLED
            if change_causes.wake_up_lost(w, steps[index:]):
                return change_causes.TREE_LEFT
            return change_causes.unwoken_by(model, before, step, after) or causes.NO_REQUEUE
    return causes.NO_REQUEUE


def inversion_cause(model: KueueModel, witness: Witness[State, Step]) -> str:
    steps, higher = witness.trace.steps(), _subjects(model, witness)[1]
    before = steps[-1][0]
    if higher in before.inadmissible - before.queues.waking:
        return _why_inadmissible(model, higher, steps[:-1]).code
    return witness.fault.cause


def needless_cause(model: KueueModel, witness: Witness[State, Step]) -> str:
    """Why the preemptor did not go first when its victim got quota."""
    if witness.fault.cause:
        return witness.fault.cause
    (victim, by), steps = _subjects(model, witness), witness.trace.steps()
    index = max(i for i, (_, step, _) in enumerate(steps) if victim in step.granted)
    return _why_inadmissible(model, by, steps[:index]).code


def waste_cause(model: KueueModel, witness: Witness[State, Step]) -> str:
    """Why the preemptor did not go first when its victim got quota again."""
    (victim, by), (*earlier, last) = _subjects(model, witness), witness.trace.steps()
    if by in last[0].inadmissible:
        return causes.OF_PREEMPTOR[_why_not_queued(model, by, last[0], earlier)].code
    if by in last[1].failed:
        return change_causes.WRITE_FAILED.code
    cycle = explain_cycle(model, *last)
    if timed_causes.head_by_usage(Terms(model), cycle, by):
        return timed_causes.LOWER_USAGE.code
    if by not in cycle.entries:
        return causes.OF_PREEMPTOR[causes.NOT_HEAD].code
    outrun = (victim, by) in cycle.notes.contests
    return causes.OUTRUN.code if outrun else causes.UNCLAIMED.code


def _why_not_queued(model: KueueModel, w: int, state: State, earlier: Steps) -> Cause:
    return (
        causes.BATCHED_REQUEUE if w in state.queues.waking else _why_inadmissible(model, w, earlier)
    )
