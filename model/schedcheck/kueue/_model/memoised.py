"""The decisions, each remembered under a key that holds only what it reads.

`memo` is a cache for explicit search. `prove` gives one that runs the same code on symbolic
numbers, and records the comparisons.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, TypeVar

from schedcheck.kueue._model.decisions import Decisions
from schedcheck.kueue._model.keys import (
    LEFT_OUT,
    AssignmentKey,
    CycleKey,
    HeadsKey,
    state_with,
    visible,
)
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.flavor_assigner import Assignment
from schedcheck.kueue._scheduler.layout import Layout
from schedcheck.kueue._scheduler.outcome import Outcome
from schedcheck.kueue._scheduler.pieces import TERMS, VICTIMS
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.kueue._scheduler.scheduler import EntryResult
from schedcheck.kueue._scheduler.state import Holding, LastAssignment, Placed, State
from schedcheck.kueue._scheduler.timestamps import Order, among
from schedcheck.kueue._scheduler.views import WorkloadInfo
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, only
from schedcheck.plugin import Memo

T = TypeVar("T")
Heads = tuple[WorkloadSet, ...]
Assignments = tuple[Assignment, ...]
Outcomes = tuple[Outcome, ...]

_ASSIGNMENT = (*TERMS, *VICTIMS)


class MemoisedDecisions(Decisions):
    def __init__(
        self,
        layout: Layout,
        policy: Policy,
        gates: frozenset[str],
        reservation_classes: Sequence[WorkloadSet],
        memo: Memo,
    ) -> None:
        self._memo = memo
        super().__init__(layout, policy, gates, reservation_classes)
        self.has_heads_key = policy._is_standard("effective_priority", "queue_order", "offers")
        self._standard_assignments = policy._is_standard(*_ASSIGNMENT)
        self._standard_release = self.by_release.policy._is_standard(*_ASSIGNMENT)
        self.has_cycle_key = policy._is_standard("head_order", "reserves_for", *_ASSIGNMENT)
        self._compares_holders = any(
            queue.within_cluster_queue == "LowerOrNewerEqualPriority" for queue in layout.queues
        )
        self._times_of: Callable[[Order, WorkloadSet], Order] = lru_cache(2**15)(
            lambda order, workloads: among(order, layout.times.of(workloads))
        )
        # Usage is numbers, which `prove` must work out again to record their comparisons.
        self._usage = lru_cache(2**12)(self._usage_of) if memo is cache else self._usage_of
        self._heads: Callable[[HeadsKey], Heads] = memo(
            lambda key: Decisions.heads(self, key.state())
        )
        self._assignments: Callable[[AssignmentKey], Assignments] = memo(
            lambda key: Decisions.assignments(self, key.state(), key.workload)
        )
        self._proceeds: Callable[[AssignmentKey], bool] = memo(
            lambda key: Decisions.could_proceed(self, key.state(), key.workload)
        )
        self.outcomes_by_key: Callable[[CycleKey], Outcomes] = memo(
            lambda key: Decisions.outcomes(self, key.state(), key.heads)
        )
        self._outcome: Callable[[Holding, tuple[EntryResult, ...]], Outcome] = memo(
            lambda holding, entries: Decisions.outcome(self, state_with(holding=holding), entries)
        )
        self._equivalents: Callable[[int], WorkloadSet] = memo(super().equivalents)
        # With a user's piece, the key is all that is `visible`.
        self._own_heads = self._by_visible(super().heads)
        self._own_assignments = self._by_visible(self._shared_or_own)
        self._own_proceeds = self._by_visible(super().could_proceed)
        self._own_outcomes = self._by_visible(super().outcomes)
        self._own_woken = self._by_visible(super().woken)
        self._reprioritised: Callable[..., WorkloadSet] = memo(super().reprioritised)

    def under(self, policy: Policy) -> "MemoisedDecisions":
        return MemoisedDecisions(
            self.layout, policy, self.gates, self.reservation_classes, self._memo
        )

    def memo(self, function: Callable[..., Any]) -> Any:
        return self._memo(function)

    def _by_visible(self, decide: Callable[..., T]) -> Callable[..., T]:
        """Remembers a decision whose first argument is all that is `visible` of a state."""
        remembered: Callable[..., T] = self._memo(decide)
        return remembered

    def usage(self, holding: Holding) -> Usage:
        return self._usage(holding.held, holding.flavors)

    def _usage_of(self, held: WorkloadSet, flavors: tuple[Placed, ...]) -> Usage:
        return super().usage(Holding(held, LEFT_OUT, LEFT_OUT, LEFT_OUT, LEFT_OUT, flavors))

    def heads(self, state: State) -> Heads:
        if not self.has_heads_key:
            return self._own_heads(visible(state))
        queued = state.queues.queued
        timestamps = self._times_of(state.timestamps, queued)
        preemptors = state.queues.preemptors & queued
        return self._heads(HeadsKey(queued, preemptors, timestamps, state.usage_order))

    def assignments(self, state: State, w: int) -> Assignments:
        if not self._standard_assignments:
            return self._own_assignments(visible(state), w)
        return self._assignments(self._assignment_key(state, w))

    def could_proceed(self, state: State, w: int) -> bool:
        if not self._standard_release:
            return self._own_proceeds(visible(state), w)
        return self._proceeds(self._assignment_key(state, w))

    def outcomes(self, state: State, heads: WorkloadSet) -> Outcomes:
        if not self.has_cycle_key:
            return self._own_outcomes(visible(state), heads)
        return self.outcomes_by_key(self._cycle_key(state, heads))

    def outcome(self, state: State, entries: Sequence[EntryResult]) -> Outcome:
        """Shared by all cycles with the same holders and entries, unless priorities may change."""
        if self.own_priorities:
            return super().outcome(state, entries)
        return self._outcome(state.holding, tuple(entries))

    def equivalents(self, w: int) -> WorkloadSet:
        return self._equivalents(w)

    def woken(self, state: State, inadmissible: WorkloadSet) -> WorkloadSet:
        if not self.policy._is_standard("wakes"):
            return self._own_woken(visible(state), inadmissible)
        return inadmissible

    def reprioritised(self, before: State, after: State, among: WorkloadSet) -> WorkloadSet:
        return self._reprioritised(visible(before), visible(after), among)

    def compared_in_cycle(self, holding: Holding, heads: WorkloadSet) -> WorkloadSet:
        """The workloads whose timestamps matter when these are tried. One alone has no rival."""
        tried = heads | holding.second_pass
        compared = tried | holding.held if self._compares_holders else tried
        return compared if len(compared) > 1 else NOBODY

    @staticmethod
    def last_assignments_of(
        last_assignments: tuple[LastAssignment, ...], heads: WorkloadSet
    ) -> tuple[LastAssignment, ...]:
        return tuple(last for last in last_assignments if last.workload in heads)

    def _assignment_key(self, state: State, w: int) -> AssignmentKey:
        timestamps = LEFT_OUT
        if self._compares_holders:
            timestamps = self._times_of(state.timestamps, state.holding.held | only(w))
        next_flavors = state.next_flavors(w) if state.last_assignments else ()
        return AssignmentKey(w, state.holding, next_flavors, timestamps, state.usage_order)

    def _cycle_key(self, state: State, heads: WorkloadSet) -> CycleKey:
        holding, last_assignments = state.holding, state.last_assignments
        if last_assignments:
            last_assignments = self.last_assignments_of(last_assignments, heads)
        compared = self.compared_in_cycle(holding, heads)
        timestamps = self._times_of(state.timestamps, compared)
        preemptors = state.queues.preemptors & heads
        return CycleKey(heads, preemptors, holding, timestamps, last_assignments, state.usage_order)

    def _shared_or_own(self, state: State, w: int) -> Assignments:
        """Those of the release, which many states share, if the candidates are the same."""
        snapshot, release = self.snapshot(state), self.by_release
        info = WorkloadInfo(snapshot, w)
        holders = (WorkloadInfo(snapshot, v) for v in state.holding.held & self.layout.tree_of[w])
        if (
            release is not self
            and not self.policy._replaces(*(piece for piece in VICTIMS if piece != "may_preempt"))
            and all(
                self.policy.may_preempt(info, each) == release.policy.may_preempt(info, each)
                for each in holders
            )
        ):
            return release.assignments(state, w)
        return super().assignments(state, w)
