"""What happened in one cycle of a trace, and why. Worked out again only when it is explained."""

from typing import Any

from attrs import frozen

from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._scheduler.notes import Weighed
from schedcheck.kueue._scheduler.scheduler import Commentary, Turn
from schedcheck.kueue._scheduler.state import State, Step


@frozen
class Minutes:
    """`turns` are by workload, in the order taken."""

    model: KueueModel
    before: State
    step: Step
    after: State
    turns: dict[int, Turn]
    commentary: Commentary

    def weighed(self, preemptor: int, victim: int) -> Weighed:
        """The note on which a victim was taken."""
        notes = (each for each in self.commentary.notes[preemptor] if isinstance(each, Weighed))
        return next(note for note in notes if note.candidate == victim and note.rule)

    def deciding(self, first: int, second: int) -> tuple[str, Any, Any]:
        """The criterion by which one head went before another, and their two values."""
        if self.model.decisions.replaced("head_order"):
            return "policy", None, None
        criteria = self.model.policy._mechanics.head_criteria
        mine, theirs = map(criteria, self.commentary.contests[first, second])
        for (name, a), (_, b) in zip(mine, theirs, strict=True):
            if a != b:
                # In a tree of cohorts a head can lose to a third one, which then loses.
                return (name if a < b else "tournament"), a, b
        return "tie", None, None


def minutes_of(model: KueueModel, before: State, step: Step, after: State) -> Minutes:
    found: dict[bool, tuple[dict[int, Turn], Commentary]] = {}
    for heads in model.heads(before):
        for turns, commentary in model.decisions.commented_cycles(before, heads):
            outcome = model.outcome(before, sorted(turns))
            if outcome.step == step and outcome.holding == after.holding:
                # A policy's own memory and wake-ups come later, so the match may be inexact.
                exact = model.applied(before, heads, outcome)._replace(memory=after.memory) == after
                found.setdefault(exact, ({t.workload: t for t in turns}, commentary))
    if not found:
        raise RuntimeError(f"a bug in schedcheck: no cycle leads from {before} to {after}")
    return Minutes(model, before, step, after, *found[max(found)])
