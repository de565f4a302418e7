"""One scenario under one policy: what the scheduler's parts share, and the questions they ask."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from schedcheck.kueue._scheduler import pieces
from schedcheck.kueue._scheduler.attempt import Attempt, Holder
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.flavor_assigner import Assignment, Mode, get_assignment
from schedcheck.kueue._scheduler.guards import guarded, require_strict_weak_order
from schedcheck.kueue._scheduler.layout import Demand, Layout
from schedcheck.kueue._scheduler.notes import Note
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.kueue._scheduler.state import Holding, State
from schedcheck.kueue._scheduler.views import Snapshot, Viewpoint, WorkloadInfo
from schedcheck.kueue._scheduler.workload_set import WorkloadSet, set_of
from schedcheck.plugin import Ties, every_outcome

T = TypeVar("T")


class Cluster:
    """Every method is a pure function of its arguments. The model may memoise them."""

    def __init__(self, layout: Layout, policy: Policy, gates: frozenset[str]) -> None:
        self.layout, self.gates = layout, gates
        self.policy, self.mechanics = guarded(policy), policy._mechanics
        self.keeps_scans = "FlavorFungibilityPreserveScanProgress" in gates
        self.viewpoint = Viewpoint(layout, gates, self.could_proceed, self.marks_preemptor)
        # The same cluster with the release's own choice of victims.
        self.by_release = self
        if policy._replaces("may_preempt", "victim_order"):
            self.by_release = self.under(policy._base)

    def under(self, policy: Policy) -> "Cluster":
        return Cluster(self.layout, policy, self.gates)

    def snapshot(self, state: State) -> Snapshot:
        return Snapshot(self.viewpoint, state)

    def held_by(self, holding: Holding, w: int) -> Demand:
        return self.layout.demand(w, holding.flavors_of(w, len(self.layout.asks[w])))

    def holders(self, snapshot: Snapshot, holding: Holding) -> dict[int, Holder]:
        queue_of = self.layout.queue_of
        return {
            w: Holder(w, queue_of[w], self.held_by(holding, w), WorkloadInfo(snapshot, w))
            for w in holding.held
        }

    def usage(self, holding: Holding) -> Usage:
        usage = Usage(self.layout)
        for w in holding.held:
            usage = usage.plus(self.layout.queue_of[w], self.held_by(holding, w))
        return usage

    def attempt(self, state: State, w: int, ties: Ties, notes: list[Note] | None = None) -> Attempt:
        snapshot = self.snapshot(state)
        return Attempt(
            layout=self.layout,
            policy=self.policy,
            workload=w,
            queue=self.layout.queue_of[w],
            info=WorkloadInfo(snapshot, w),
            usage=self.usage(state.holding),
            holders=self.holders(snapshot, state.holding),
            ties=ties,
            notes=notes,
        )

    def assignments(self, state: State, w: int) -> tuple[Assignment, ...]:
        """What trying `w` as its queue's head gives: one result for each way to break ties."""
        start = state.next_flavors(w)
        results = every_outcome(lambda ties: get_assignment(self.attempt(state, w, ties), start))
        return tuple(dict.fromkeys(results))

    def reasons(self, state: State, w: int, assignment: Assignment) -> list[Note]:
        """The notes behind one of `assignments`."""

        def noted(ties: Ties) -> tuple[Assignment, list[Note]]:
            notes: list[Note] = []
            return get_assignment(self.attempt(state, w, ties, notes), state.next_flavors(w)), notes

        return next(notes for result, notes in every_outcome(noted) if result == assignment)

    def could_proceed(self, state: State, w: int) -> bool:
        """Whether, as a head, `w` would fit or find victims by the release's own rules."""
        return self.layout.active[self.layout.queue_of[w]] and any(
            each.mode > Mode.NO_CANDIDATES for each in self.by_release.assignments(state, w)
        )

    def marks_preemptor(self, w: int) -> bool:
        """Kueue keeps the mark only where it reads it, but a user's piece may read it anywhere."""
        best_effort = self.layout.settings(w).queueing_strategy == "BestEffortFIFO"
        return (
            (best_effort and self.policy.queue_order is pieces.sticky_first)
            or "PrioritizePreemptorWorkloads" in self.gates
            or not self.policy._is_standard()
        )

    def equivalents(self, w: int) -> WorkloadSet:
        """The workloads of its queue that have the same scheduling hash."""
        workloads, mine = self.layout.workloads, self.layout.workloads[w]
        return set_of(
            v
            for v in self.layout.in_queue_of(w)
            if v == w
            or (workloads[v].priority, workloads[v].pod_sets) == (mine.priority, mine.pod_sets)
        )

    def first(self, piece: str, items: Sequence[T]) -> list[T]:
        """The items that nothing goes before, in the order that the policy's `piece` gives."""
        less: Callable[[T, T], bool] = getattr(self.policy, piece)
        if not self.policy._is_standard(piece):
            return require_strict_weak_order(self.policy, piece, items, less)
        return [a for a in items if not any(b is not a and less(b, a) for b in items)]
