"""The only place where a running model reads a number.

Each decision is a pure function of a state, and its result holds no quantity. Here each is worked
out afresh from the whole state; `memoised.py` gives the same answers faster.
"""

from collections.abc import Callable, Sequence
from typing import Any

from schedcheck.kueue._scheduler import queue
from schedcheck.kueue._scheduler.cluster import Cluster
from schedcheck.kueue._scheduler.layout import Layout
from schedcheck.kueue._scheduler.notes import CycleNotes
from schedcheck.kueue._scheduler.outcome import Outcome, outcome_of
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.kueue._scheduler.scheduler import Cycle, EntryResult
from schedcheck.kueue._scheduler.state import State
from schedcheck.kueue._scheduler.workload_set import WorkloadSet
from schedcheck.plugin import Ties, every_outcome


class Decisions(Cluster):
    """`reservation_classes` are the sets of workloads within which reservation times are kept."""

    def __init__(
        self,
        layout: Layout,
        policy: Policy,
        gates: frozenset[str],
        reservation_classes: Sequence[WorkloadSet],
    ) -> None:
        self.reservation_classes = reservation_classes
        super().__init__(layout, policy, gates)

    def memo(self, function: Callable[..., Any]) -> Any:
        """Makes a decision of another function that reads numbers, such as a property's."""
        return function

    def heads(self, state: State) -> tuple[WorkloadSet, ...]:
        return queue.heads(self, state)

    def woken(self, state: State, inadmissible: WorkloadSet) -> WorkloadSet:
        return queue.woken(self, state, inadmissible)

    def outcomes(self, state: State, heads: WorkloadSet) -> tuple[Outcome, ...]:
        """What a cycle over these heads does: one outcome for each way to break ties."""
        cycles = every_outcome(lambda ties: Cycle(self, state, ties).schedule(heads))
        return tuple(dict.fromkeys(self.outcome(state, entries) for entries in cycles))

    def outcome(self, state: State, entries: Sequence[EntryResult]) -> Outcome:
        return outcome_of(self, state, sorted(entries), self.reservation_classes)

    def noted_cycles(
        self, state: State, heads: WorkloadSet
    ) -> list[tuple[Sequence[EntryResult], CycleNotes]]:
        """Each way that the cycle may go: its entries in the order processed, and why."""

        def noted(ties: Ties) -> tuple[Sequence[EntryResult], CycleNotes]:
            notes = CycleNotes()
            return Cycle(self, state, ties, notes).schedule(heads), notes

        return list(every_outcome(noted))
