"""The decisions, made once for all workloads that are alike. For releases, not for proposals."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, product
from typing import TypeVar

from schedcheck.kueue._model.decisions import Decisions
from schedcheck.kueue._model.large.cycle import UnorderedCycle
from schedcheck.kueue._model.large.holders import Holders, IndexedAttempt, Known
from schedcheck.kueue._scheduler import queue
from schedcheck.kueue._scheduler.attempt import Attempt
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.flavor_assigner import Assignment, Mode, get_assignment
from schedcheck.kueue._scheduler.layout import Demand, Flavors, Layout
from schedcheck.kueue._scheduler.notes import Note
from schedcheck.kueue._scheduler.outcome import Outcome
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.kueue._scheduler.state import Holding, State
from schedcheck.kueue._scheduler.timestamps import Order
from schedcheck.kueue._scheduler.views import WorkloadInfo
from schedcheck.kueue._scheduler.workload_set import WorkloadSet, set_of, union
from schedcheck.plugin import Ties, every_outcome

T = TypeVar("T")

# A queue's head is found by skipping runs of about this many workloads.
_RUN = 64


class IndexedDecisions(Decisions):
    def __init__(
        self,
        layout: Layout,
        policy: Policy,
        gates: frozenset[str],
        reservation_classes: Sequence[WorkloadSet],
    ) -> None:
        super().__init__(layout, policy, gates, reservation_classes)
        firsts: dict[Hashable, int] = {}
        # For each workload, the first with the same queue, priority and pod sets.
        self.alike = [
            firsts.setdefault((each.queue, each.priority, each.pod_sets), w)
            for w, each in enumerate(layout.workloads)
        ]
        by_first = groupby(
            sorted(layout.everyone, key=self.alike.__getitem__), self.alike.__getitem__
        )
        self._equivalents = {first: set_of(members) for first, members in by_first}
        self._latest = Holding(), Usage(layout)
        self._known_for: Callable[[Holding, Order], Known] = lru_cache(2**12)(lambda *_: {})
        self._holders_of = lru_cache(32)(self._list_holders)
        self._asked, self._holders = State(), self._holders_of(Holding(), ())
        self._lines_of = lru_cache(8)(self._line_up)

    def equivalents(self, w: int) -> WorkloadSet:
        return self._equivalents[self.alike[w]]

    def held_by(self, holding: Holding, w: int) -> Demand:
        """Workloads that are alike get the same object, which lets their shares be shared."""
        flavors = holding.flavors_of(w, len(self.layout.asks[w]))
        return self.layout.demand(self.alike[w] if min(flavors, default=0) >= 0 else w, flavors)

    def usage(self, holding: Holding) -> Usage:
        """From the latest usage, which differs by a few workloads."""
        before, usage = self._latest
        if holding is before:
            return usage
        moved = set_of(w for w, _ in set(before.flavors).symmetric_difference(holding.flavors))
        kept = (before.held & holding.held) - moved
        for w in before.held - kept:
            usage = usage.minus(self.layout.queue_of[w], self.held_by(before, w))
        for w in holding.held - kept:
            usage = usage.plus(self.layout.queue_of[w], self.held_by(holding, w))
        self._latest = holding, usage
        return usage

    def holders_in(self, state: State) -> Holders:
        """Most calls are about the same state as the last, which saves hashing it."""
        asked = self._asked
        if asked.holding is not state.holding or asked.timestamps is not state.timestamps:
            self._asked, self._holders = state, self._holders_of(state.holding, state.timestamps)
        return self._holders

    def _list_holders(self, holding: Holding, timestamps: Order) -> Holders:
        state = State(holding=holding, timestamps=timestamps)
        return Holders(self, state, self.usage(holding), self._known_for(holding, timestamps))

    def attempt(self, state: State, w: int, ties: Ties, notes: list[Note] | None = None) -> Attempt:
        holders = self.holders_in(state)
        return IndexedAttempt(
            layout=self.layout,
            policy=self.policy,
            workload=w,
            queue=self.layout.queue_of[w],
            info=WorkloadInfo(holders.snapshot, w),
            usage=holders.usage,
            holders=holders,
            ties=ties,
            notes=notes,
        )

    def assignments(self, state: State, w: int) -> tuple[Assignment, ...]:
        return self._assignments(state, w, state.next_flavors(w))

    def _assignments(self, state: State, w: int, start: Flavors) -> tuple[Assignment, ...]:
        holders = self.holders_in(state)
        key = self.alike[w], holders.standing(w), start
        if key not in holders.known:
            found = every_outcome(lambda ties: get_assignment(self.attempt(state, w, ties), start))
            holders.known[key] = tuple(dict.fromkeys(found))
        assignments: tuple[Assignment, ...] = holders.known[key]
        return assignments

    def way_in(self, state: State, w: int) -> Assignment | None:
        """How `w` could fit or find victims, in this attempt or as its scan of flavors goes on."""
        starts = list(dict.fromkeys((state.next_flavors(w), ())))
        for start in starts:
            for each in self._assignments(state, w, start):
                if each.mode > Mode.NO_CANDIDATES:
                    return each
                if each.next_flavors not in starts:
                    starts.append(each.next_flavors)
        return None

    def first(self, piece: str, items: Sequence[T]) -> list[T]:
        less, best = getattr(self.policy, piece), items[0]
        for each in items[1:]:
            if less(each, best):
                best = each
        return [each for each in items if each is best or not less(best, each)]

    def _line_up(self, timestamps: Order) -> tuple[list[int], list[list[WorkloadSet]]]:
        """Each workload's place by priority and age, and each queue in runs of places."""
        layout, by_uid = self.layout, self.mechanics.queues_by_uid

        def key(w: int) -> tuple[int, int, str]:
            each = layout.workloads[w]
            return -each.priority, layout.times.queue_rank(timestamps, w), each.name * by_uid

        places, lines = [0] * len(layout.workloads), []
        for members in layout.in_queue:
            runs: list[list[int]] = [[]]
            for place, (_, equals) in enumerate(groupby(sorted(members, key=key), key)):
                if len(runs[-1]) >= _RUN:
                    runs.append([])
                for w in equals:
                    places[w] = place
                    runs[-1].append(w)
            lines.append([set_of(run) for run in runs])
        return places, lines

    def places(self, state: State) -> list[int]:
        """For each workload, a number that orders its queue by priority and age."""
        return self._lines_of(state.timestamps)[0]

    def possible_heads(self, state: State, q: int) -> list[WorkloadSet]:
        """The head of an active queue, for each way to break a tie. Empty if it has none."""
        places, lines = self._lines_of(state.timestamps)
        heap = int(state.queued)
        found = next(filter(None, (heap & int(run) for run in lines[q])), 0)
        if not (found and self.layout.active[q]):
            return []
        front = list(WorkloadSet(found))
        best = min(places[w] for w in front)
        # Only a preemptor can go before those of the first place.
        sticky = state.queues.preemptors & state.queued
        near = {w for w in front if places[w] == best}
        near.update(sticky & self.layout.in_queue[q] if sticky else ())
        return queue.head_of(self, self.snapshot(state), sorted(near))

    def each_cycle(self, state: State) -> Iterator[tuple[WorkloadSet, Outcome]]:
        """The heads and the outcome for each way to break ties, worked out only on demand."""
        choices = filter(
            None, (self.possible_heads(state, q) for q in range(len(self.layout.queues)))
        )
        for chosen in product(*choices):
            heads = union(chosen)
            for outcome in self._each_outcome(state, heads):
                yield heads, outcome

    def _each_outcome(self, state: State, heads: WorkloadSet) -> Iterator[Outcome]:
        known = self.holders_in(state).known
        scans = tuple(last for last in state.last_assignments if last.workload in heads)
        key = heads, state.queues.preemptors & heads, scans
        if key in known:
            yield from known[key]
            return
        outcomes = []
        for entries in every_outcome(lambda t: UnorderedCycle(self, state, t).schedule(heads)):
            outcomes.append(self.outcome(state, entries))
            yield outcomes[-1]
        known[key] = list(dict.fromkeys(outcomes))
