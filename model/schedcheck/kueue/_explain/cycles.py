"""What happened in one cycle of a trace, and why. Worked out again only when it is explained."""

from typing import Any

from attrs import frozen

from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._scheduler.notes import CycleNotes, Weighed
from schedcheck.kueue._scheduler.scheduler import EntryResult
from schedcheck.kueue._scheduler.state import State, Step


@frozen
class ExplainedCycle:
    """`entries` are by workload, in the order processed."""

    model: KueueModel
    before: State
    step: Step
    after: State
    entries: dict[int, EntryResult]
    notes: CycleNotes

    def weighed(self, preemptor: int, victim: int) -> Weighed:
        """The note on which a victim was taken."""
        notes = (each for each in self.notes.reasons[preemptor] if isinstance(each, Weighed))
        return next(note for note in notes if note.candidate == victim and note.rule)

    def deciding(self, first: int, second: int) -> tuple[str, Any, Any]:
        """The criterion by which one head went before another, and their two values."""
        if self.model.policy._replaces("head_order"):
            return "policy", None, None
        criteria = self.model.policy._mechanics.head_criteria
        mine, theirs = map(criteria, self.notes.contests[first, second])
        for (name, a), (_, b) in zip(mine, theirs, strict=True):
            if a != b:
                # In a tree of cohorts a head can lose to a third one, which then loses.
                return (name if a < b else "tournament"), a, b
        return "tie", None, None


def explain_cycle(model: KueueModel, before: State, step: Step, after: State) -> ExplainedCycle:
    found: dict[bool, tuple[dict[int, EntryResult], CycleNotes]] = {}
    for heads in model.decisions.heads(before):
        for entries, notes in model.decisions.noted_cycles(before, heads):
            outcome = model.decisions.outcome(before, entries)
            if outcome.step == step and outcome.holding == after.holding:
                # A policy's own memory and wake-ups come later, so the match may be inexact.
                reached = model.after_cycle(before, heads, outcome)
                exact = reached._replace(memory=after.memory) == after
                found.setdefault(exact, ({t.workload: t for t in entries}, notes))
    if not found:
        raise RuntimeError(f"a bug in schedcheck: no cycle leads from {before} to {after}")
    return ExplainedCycle(model, before, step, after, *found[max(found)])
