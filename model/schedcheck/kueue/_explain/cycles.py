"""What happened in one cycle of a trace, and why. Worked out again only when it is explained."""

from collections.abc import Hashable
from functools import partial
from typing import Any

from attrs import frozen

from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.timed import TimedModel, timers_of
from schedcheck.kueue._scheduler.blocked_cycle import OrderedCycle
from schedcheck.kueue._scheduler.notes import CycleNotes, Weighed
from schedcheck.kueue._scheduler.scheduler import EntryResult
from schedcheck.kueue._scheduler.state import BlockedCycle, State, Step
from schedcheck.kueue._scheduler.workload_set import WorkloadSet
from schedcheck.plugin import Ties, every_outcome


@frozen
class ExplainedCycle:
    """`entries` are by workload, in the order processed. `step` is as it was intended."""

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
    if isinstance(model, TimedModel) and model.blocks:
        return _explain_blocked(model, before, step, after)
    found: dict[bool, tuple[dict[int, EntryResult], CycleNotes]] = {}
    model, intended = model.at(before), step.intended or step
    for heads in model.heads(before):
        for entries, notes in model.decisions.noted_cycles(before, heads):
            outcome = model.decisions.outcome(before, entries)
            if outcome.step == intended and (step.failed or outcome.holding == after.holding):
                # A policy's own memory and wake-ups come later, so the match may be inexact.
                reached = model.after_cycle(before, heads, outcome)
                reached = reached._replace(
                    memory=after.memory,
                    usage_order=after.usage_order,
                    timers=after.timers,
                    course=after.course,
                )
                exact = model.notified(before, reached) == after
                found.setdefault(exact, ({t.workload: t for t in entries}, notes))
    if not found:
        raise RuntimeError(f"a bug in schedcheck: no cycle leads from {before} to {after}")
    return ExplainedCycle(model, before, intended, after, *found[max(found)])


def _explain_blocked(model: TimedModel, before: State, step: Step, after: State) -> ExplainedCycle:
    """The whole cycle of which this step is a part, from the state in which it began."""
    going = timers_of(before).blocked
    start = going.start if going else model.cycle_start(before)

    def noted(heads: WorkloadSet, ties: Ties) -> tuple[BlockedCycle, CycleNotes]:
        notes = CycleNotes()
        entries = OrderedCycle(model.decisions, start, ties, notes).schedule(heads)
        return BlockedCycle(start, entries), notes

    def effect(step: Step, state: State) -> Hashable:
        cycle = timers_of(state).blocked
        return step.preemptions, state.holding, cycle and cycle.entries

    for heads in model.decisions.heads(start):
        for cycle, notes in every_outcome(partial(noted, heads)):
            if going:
                matches = cycle.entries == going.entries
            else:
                matches = effect(*model.continued(before, cycle)) == effect(step, after)
            if matches:
                entries = {each.workload: each for each in cycle.entries}
                return ExplainedCycle(model, start, step, after, entries, notes)
    raise RuntimeError(f"a bug in schedcheck: no cycle leads from {before} to {after}")
