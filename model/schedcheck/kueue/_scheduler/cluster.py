"""One scenario under one policy: what the scheduler's parts share, and the questions they ask."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from attrs import evolve

from schedcheck.kueue._scheduler import pieces
from schedcheck.kueue._scheduler.attempt import Attempt, Holder
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.flavor_assigner import Assignment, Mode, get_assignment
from schedcheck.kueue._scheduler.guards import guarded, require_strict_weak_order
from schedcheck.kueue._scheduler.layout import Demand, Layout
from schedcheck.kueue._scheduler.notes import Note
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.kueue._scheduler.state import Holding, Queues, State
from schedcheck.kueue._scheduler.timestamps import stamped
from schedcheck.kueue._scheduler.views import Change, Snapshot, Viewpoint, WorkloadInfo
from schedcheck.kueue._scheduler.workload_set import WorkloadSet, only, set_of
from schedcheck.plugin import Ties, every_outcome

T = TypeVar("T")


class Cluster:
    """Every method is a pure function of its arguments. The model may memoise them."""

    # Where the configuration changes: the same cluster under an earlier one.
    formerly: Callable[[Any], "Cluster"]

    def __init__(self, layout: Layout, policy: Policy, gates: frozenset[str]) -> None:
        self.layout, self.gates = layout, gates
        self.policy, self.mechanics = guarded(policy), policy._mechanics
        self.keeps_scans = "FlavorFungibilityPreserveScanProgress" in gates
        self.own_priorities = not policy._is_standard("effective_priority")
        self.viewpoint = Viewpoint(
            layout,
            gates,
            could_proceed=self.could_proceed,
            marks_preemptor=self.marks_preemptor,
            emptied=self.emptied,
            share=self.policy.share,
            priority=self._effective_priority if self.own_priorities else None,
        )
        # The same cluster with the release's own choice of victims.
        self.by_release = self
        if policy._replaces(*pieces.VICTIMS):
            terms = {piece: getattr(policy, piece) for piece in pieces.TERMS}
            self.by_release = self.under(policy._base._with(policy.name, **terms))
        if self.own_priorities:
            # The piece cannot see its own results, so it sees the cluster as it is without them.
            plain = self.under(policy._with(policy.name, effective_priority=pieces.base_priority))
            self._by_base_priority = evolve(plain.viewpoint, marks_preemptor=self.marks_preemptor)

    def under(self, policy: Policy) -> "Cluster":
        return Cluster(self.layout, policy, self.gates)

    def snapshot(self, state: State) -> Snapshot:
        return Snapshot(self.viewpoint, state)

    def emptied(self, state: State, w: int) -> State:
        """A state in which nobody holds quota, for trying `w` there."""
        if self.policy._is_standard(*pieces.TERMS):
            return State()
        return State(Queues(queued=only(w)), timestamps=state.timestamps, memory=state.memory)

    def _effective_priority(self, state: State, w: int) -> int:
        """That of a workload that is yet to come is what it would get on arrival."""
        if w not in state.live:
            arrival = Change(self.layout.workloads[w].name, "", "queued")
            everyone = self.layout.times.of(self.layout.everyone)
            state = state._replace(
                queues=state.queues._replace(queued=state.queued | only(w)),
                timestamps=stamped(state.timestamps, only(w), [everyone]),
                memory=self.policy.remember(state.memory, arrival),
            )
        info = WorkloadInfo(Snapshot(self._by_base_priority, state), w)
        return self.policy.effective_priority(info)

    def priority(self, state: State, w: int) -> int:
        return WorkloadInfo(self.snapshot(state), w).priority

    def reprioritised(self, before: State, after: State, among: WorkloadSet) -> WorkloadSet:
        """Those whose effective priority differs between two states."""
        return set_of(w for w in among if self.priority(before, w) != self.priority(after, w))

    def may_resume(self, w: int) -> bool:
        """Whether it could ever be blocked with flavors left to try."""
        if self.policy._is_standard("tries_next_flavor"):
            return self.layout.may_resume(w)
        return any(len(ask.options) > 1 for ask in self.layout.asks[w])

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

    def equivalents_in(self, state: State, w: int) -> WorkloadSet:
        """The hash covers the effective priority, which may change from state to state."""
        if not self.own_priorities:
            return self.equivalents(w)
        workloads, priority = self.layout.workloads, self.priority(state, w)
        alike = (v for v in self.layout.peers(w) if workloads[v].pod_sets == workloads[w].pod_sets)
        return only(w) | set_of(v for v in alike if self.priority(state, v) == priority)

    def first(self, piece: str, items: Sequence[T]) -> list[T]:
        """The items that nothing goes before, in the order that the policy's `piece` gives."""
        less: Callable[[T, T], bool] = getattr(self.policy, piece)
        if not self.policy._is_standard(piece):
            return require_strict_weak_order(self.policy, piece, items, less)
        return [a for a in items if not any(b is not a and less(b, a) for b in items)]
