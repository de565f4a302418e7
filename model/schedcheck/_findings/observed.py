"""Holding a model against a run that was watched through the API, where cycles are not seen."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from schedcheck._base.errors import InputError, Unmodelled
from schedcheck._findings.recording import RecordedStep
from schedcheck.plugin import Confirmable, Model, Move

WRITE, REST = "write", "rest"
"""The events for one status that the scheduler wrote, and for a long time without any."""
MOST_READINGS = 200_000

Write = tuple[str, str]
# A state, and the writes of its past cycles that have not been seen yet.
Reading = tuple[Any, tuple[Write, ...]]


def visible_changes(
    scheduler: Confirmable, model: Model, before: Any, move: Any, after: Any
) -> dict[str, str]:
    """Only an event that names some work makes it pending. Others move it between queues."""
    named = move.event.split()[1:]
    changes = {k: scheduler.visible(v) for k, v in model.changes(before, move, after).items()}
    return {k: v for k, v in changes.items() if v != scheduler.pending or k in named}


def unexplained(scheduler: Confirmable, model: Model, steps: Sequence[RecordedStep]) -> str | None:
    """The first step that no order of the scheduler's own events explains, in words.

    A cycle's writes may be seen in any order, and after later events, but those to one workload
    keep their order.
    """
    own = scheduler.prompt_events | scheduler.delayed_events

    @cache
    def moves(state: Any) -> list[tuple[Move, tuple[Write, ...], Any]]:
        try:
            return [
                (move, (*visible_changes(scheduler, model, state, move, new).items(),), new)
                for move, new in model.moves(state)
            ]
        except Unmodelled:
            return []

    def closure(readings: set[Reading], *, owed: bool = False) -> set[Reading]:
        found, todo = set(readings), list(readings)
        while todo:
            state, unseen = todo.pop()
            for move, writes, after in moves(state):
                reading = after, tuple(sorted((*unseen, *writes), key=lambda write: write[0]))
                if move.event in own and (move.fair or not owed) and reading not in found:
                    found.add(reading)
                    todo.append(reading)
            if len(found) > MOST_READINGS:
                raise InputError(f"the unseen cycles have over {MOST_READINGS:,} orders: too many")
        return found

    def after_step(reading: Reading, step: RecordedStep) -> Iterator[Reading]:
        state, unseen = reading
        writes = tuple(step.changes.items())
        waiting = [each for each in unseen if each[0] in step.changes]
        if step.event == REST:
            if not any(later for _, later in closure({reading}, owed=True)):
                yield reading
        elif step.event == WRITE:
            if waiting and writes == (waiting[0],):
                at = unseen.index(waiting[0])
                yield state, unseen[:at] + unseen[at + 1 :]
        elif not waiting:
            for move, written, new in moves(state):
                if (move.event, written) == (step.event, writes):
                    yield new, unseen

    readings: set[Reading] = {(model.initial, ())}
    for number, step in enumerate(steps, 1):
        possible = closure(readings)
        readings = {after for each in possible for after in after_step(each, step)}
        if not readings:
            firsts = (dict(reversed(unseen)).items() for _, unseen in possible)
            instead = sorted({" ".join(write) for writes in firsts for write in writes})
            seen = ", ".join(map(" ".join, step.changes.items())) or "no change"
            return (
                f"step {number} ({step.event}): observed: {seen}; no order of cycles explains "
                f"that; the model can write: {' or '.join(instead) or 'nothing'}"
            )
    return None
