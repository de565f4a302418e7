"""The only place where a running model reads a number.

Each decision is a pure, memoised function of a small part of the state, and its result holds no
quantity. That makes explicit search fast, and lets `memo` be swapped for one that runs the same
code on symbolic numbers.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, TypeVar

from attrs import evolve

from schedcheck.kueue._model.guards import guarded, require_strict_weak_order
from schedcheck.kueue._releases.releases import RELEASES
from schedcheck.kueue._scheduler.attempt import Attempt, Holder
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.flavor_assigner import Mode, Nomination, nominate
from schedcheck.kueue._scheduler.layout import Flavors, Layout, members
from schedcheck.kueue._scheduler.notes import Note
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.kueue._scheduler.scheduler import Commentary, Cycle, Turn
from schedcheck.kueue._scheduler.state import Holding, Ranks, Scan, State, unranked
from schedcheck.kueue._scheduler.views import Snapshot, Viewpoint, WorkloadInfo, visible
from schedcheck.plugin import Ties, every_outcome

T = TypeVar("T")
Memo = Callable[[Callable[..., Any]], Any]


class Decisions:
    def __init__(
        self, layout: Layout, policy: Policy, gates: frozenset[str], memo: Memo = cache
    ) -> None:
        self.layout, self.memo = layout, memo
        self.base = RELEASES[policy.release]
        self.policy = guarded(policy, self.base)
        self.judge: Decisions = (
            Decisions(layout, self.base, gates, memo)
            if self.replaced("may_preempt", "victim_order")
            else self
        )
        self.viewpoint = Viewpoint(layout, gates, self.could_proceed)
        self._reads_ages = any(
            queue.within_cluster_queue == "LowerOrNewerEqualPriority" for queue in layout.queues
        )
        self._nominations: Callable[[State, int], tuple[Nomination, ...]] = memo(self._nominate)
        self._could_proceed: Callable[[Holding, Ranks, Flavors, int], bool] = memo(self._proceeds)
        self.heads: Callable[[State], tuple[int, ...]] = memo(self._heads)
        self.cycles: Callable[[State, int], tuple[tuple[Turn, ...], ...]] = memo(self._cycles)
        self.equivalents: Callable[[int], int] = memo(self._equivalents)
        self.woken: Callable[[State, int], int] = memo(self._woken)
        self.ages_among: Callable[[Ranks, int], Ranks] = lru_cache(2**15)(self._ages_among)

    def replaced(self, *pieces: str) -> bool:
        """Whether the policy has replaced any of these."""
        if self.policy is self.base:
            return False
        return any(getattr(self.policy, each) is not getattr(self.base, each) for each in pieces)

    def ages_read(self, state: State, tried: int) -> Ranks:
        """The part of the creation order that matters when these workloads are tried."""
        return self.ages_among(state.ages, self.compared(state.holding, tried))

    def compared(self, holding: Holding, tried: int) -> int:
        return tried | holding.held * self._reads_ages

    def _ages_among(self, ages: Ranks, mask: int) -> Ranks:
        return unranked(ages, ~(mask | mask << len(self.layout.workloads)))

    def holders(self, snapshot: Snapshot, holding: Holding) -> dict[int, Holder]:
        layout = self.layout
        return {
            w: Holder(
                w,
                layout.queue_of[w],
                layout.demand(w, holding.flavors_of(w, len(layout.asks[w]))),
                WorkloadInfo(snapshot, w),
            )
            for w in members(holding.held)
        }

    def usage(self, holding: Holding) -> Usage:
        layout, usage = self.layout, Usage(self.layout)
        for w in members(holding.held):
            demand = layout.demand(w, holding.flavors_of(w, len(layout.asks[w])))
            usage = usage.plus(layout.queue_of[w], demand)
        return usage

    def attempt(self, state: State, w: int, ties: Ties) -> Attempt:
        snapshot = Snapshot(self.viewpoint, state)
        return Attempt(
            self.layout,
            self.policy,
            w,
            self.layout.queue_of[w],
            WorkloadInfo(snapshot, w),
            self.usage(state.holding),
            self.holders(snapshot, state.holding),
            ties,
            checks_order=self.replaced("victim_order"),
        )

    def nominations(self, state: State, w: int) -> tuple[Nomination, ...]:
        """What trying `w` as its queue's head gives: one result for each way to break ties."""
        if self.judge is not self:
            return self._nominations(visible(state), w)
        ages = self.ages_read(state, 1 << w) if self._reads_ages else ()
        return self._nominations(_narrow(state.holding, ages, state.resume(w), w), w)

    def _nominate(self, state: State, w: int) -> tuple[Nomination, ...]:
        if self.judge is not self and self._same_candidates(state, w):
            return self.judge.nominations(state, w)
        results = every_outcome(
            lambda ties: nominate(self.attempt(state, w, ties), state.resume(w))
        )
        return tuple(dict.fromkeys(results))

    def _same_candidates(self, state: State, w: int) -> bool:
        """Whether the release's nomination, which many states share, is also the policy's."""
        snapshot = Snapshot(self.viewpoint, state)
        info, mine, theirs = WorkloadInfo(snapshot, w), self.policy, self.base
        holders = members(state.holding.held & self.layout.tree_of[w])
        return not self.replaced("victim_order") and all(
            mine.may_preempt(info, holder) == theirs.may_preempt(info, holder)
            for holder in (WorkloadInfo(snapshot, v) for v in holders)
        )

    def could_proceed(self, state: State, w: int) -> bool:
        """By the base release's rules, whatever the policy has replaced."""
        ages = self.ages_read(state, 1 << w) if self._reads_ages else ()
        return self._could_proceed(state.holding, ages, state.resume(w) if state.scans else (), w)

    def _proceeds(self, holding: Holding, ages: Ranks, resume: Flavors, w: int) -> bool:
        if not self.layout.active[self.layout.queue_of[w]]:
            return False
        nominations = self.judge.nominations(_narrow(holding, ages, resume, w), w)
        return any(nomination.mode > Mode.NO_CANDIDATES for nomination in nominations)

    def least(self, piece: str, items: Sequence[T], less: Callable[[T, T], bool]) -> list[T]:
        """The items that nothing goes before."""
        if self.replaced(piece):
            return require_strict_weak_order(self.policy, piece, items, less)
        return [a for a in items if not any(b is not a and less(b, a) for b in items)]

    def _heads(self, state: State) -> tuple[int, ...]:
        """The heads of all queues: one set for each way to break ties."""
        snapshot, choices = Snapshot(self.viewpoint, state), [0]
        by_uid = self.policy._mechanics.queues_by_uid or self.replaced("queue_order")
        for q, queue in enumerate(self.layout.in_queue):
            if self.layout.active[q] and state.queued & queue:
                line = [WorkloadInfo(snapshot, w) for w in members(state.queued & queue)]
                equals = self.least("queue_order", line, self.policy.queue_order)
                if by_uid:
                    equals = [min(equals, key=lambda info: info.name)]
                offered = [self.policy.offers(head) << head._index for head in equals]
                choices = [heads | head for heads in choices for head in offered]
        return tuple(choices)

    def _cycles(self, state: State, heads: int) -> tuple[tuple[Turn, ...], ...]:
        """Each cycle's turns, in the order of the workloads: one for each way to break ties."""
        results = every_outcome(lambda ties: tuple(sorted(Cycle(self, state, ties).run(heads))))
        return tuple(dict.fromkeys(results))

    def _equivalents(self, w: int) -> int:
        """The workloads of its queue that have the same scheduling hash."""
        layout, mine = self.layout, self.layout.workloads[w]
        return sum(
            1 << v
            for v in members(layout.in_queue[layout.queue_of[w]])
            if v == w
            or (layout.workloads[v].priority, layout.workloads[v].pod_sets)
            == (mine.priority, mine.pod_sets)
        )

    def _woken(self, state: State, mask: int) -> int:
        snapshot = Snapshot(self.viewpoint, state)
        return sum(1 << w for w in members(mask) if self.policy.wakes(WorkloadInfo(snapshot, w)))

    def reasons(self, state: State, w: int, nomination: Nomination) -> list[Note]:
        """The notes behind one of `nominations`."""

        def noted(ties: Ties) -> tuple[Nomination, list[Note]]:
            notes: list[Note] = []
            attempt = evolve(self.attempt(state, w, ties), notes=notes)
            return nominate(attempt, state.resume(w)), notes

        return next(notes for result, notes in every_outcome(noted) if result == nomination)

    def commented_cycles(self, state: State, heads: int) -> list[tuple[Sequence[Turn], Commentary]]:
        """As `cycles`, but with the turns in the order taken and the reasons for them."""

        def commented(ties: Ties) -> tuple[Sequence[Turn], Commentary]:
            commentary = Commentary()
            return Cycle(self, state, ties, commentary).run(heads), commentary

        return list(every_outcome(commented))


def _narrow(holding: Holding, ages: Ranks, resume: Flavors, w: int) -> State:
    """A state with only what a release reads when it tries `w`."""
    holding = Holding(holding.held, holding.evicting, 0, 0, holding.since, holding.flavors)
    return State(1 << w, ages=ages, holding=holding, scans=(Scan(w, resume),) if resume else ())
