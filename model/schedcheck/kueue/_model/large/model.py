"""A dumped cluster in which nothing is submitted and nothing finishes."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from attrs import evolve

from schedcheck.kueue._model.large.decisions import IndexedDecisions
from schedcheck.kueue._model.model import REQUEUE, KueueModel
from schedcheck.kueue._scheduler import workload_controller
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.kueue._scheduler.timestamps import LongOrder, Order
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, union
from schedcheck.plugin import Memo

Outcomes = Iterator[tuple[Step, State]]


class LargeModel(KueueModel):
    """Its `events` are the `moves` that Kueue brings about, less some that cannot matter."""

    decisions: IndexedDecisions
    # The workload that last showed a state not to be settled. It is likely to do so again.
    _witness = 0

    def _make_decisions(
        self, gates: frozenset[str], reservations: list[WorkloadSet], memo: Memo | None
    ) -> IndexedDecisions:
        return IndexedDecisions(self.layout, self.policy, gates, reservations)

    def _ordered(self, times: Mapping[int, Any], classes: Sequence[WorkloadSet]) -> Order:
        return LongOrder.of(times, classes)

    def events(self, state: State) -> list[Outcomes]:
        """Each enabled event, with one outcome for each way to break ties."""
        holding, events = state.holding, list[Outcomes]()
        fruitless = True
        if state.queued & self.layout.served or holding.second_pass:
            cycles = self._each_cycle(state)
            first = next(cycles)
            fruitless = not (first[0].granted or first[0].preemptions)
            events.append(chain([first], cycles))
        if fruitless and self._is_settled(state):
            return []
        others = [*self._reconciles(state), *self._holder_moves(state)]
        if due := state.queues.requeue_due:
            others.insert(0, (REQUEUE, self._requeued(state, due)))
        events += (iter([move]) for move in others)
        if not self.cohorts.nested:
            return events
        return [((step, self.notified(state, after)) for step, after in each) for each in events]

    def _cycles(self, state: State) -> list[tuple[Step, State]]:
        return list(dict.fromkeys(self._each_cycle(state)))

    def _each_cycle(self, state: State) -> Outcomes:
        for heads, outcome in self.decisions.each_cycle(state):
            yield outcome.step, self.after_cycle(state, heads, outcome)

    def _holder_moves(self, state: State) -> Outcomes:
        """A check that passes matters only if it brings a second pass, a new scan or a reconcile.

        Any other is put off, since no decision tells `reserved` from `admitted`. So that putting
        it off adds no duty, it is never owed.
        """
        holding, waking = state.holding, self._check_that_wakes(state)
        for w in holding.evicting | holding.reserved:
            for verb, after in workload_controller.holder_events(self.layout, holding, w):
                if verb not in workload_controller.INTERNAL:
                    continue
                optional = verb == "check-ready" and after.second_pass == holding.second_pass
                if optional and not state.last_assignments and w != waking:
                    continue
                event = self._event(verb, w, state.status(w))
                moved = self._after_event(state, event, after)
                if not optional:
                    yield event.step, moved
                elif moved.last_assignments != state.last_assignments or w == waking:
                    yield evolve(event.step, fair=False), moved

    def _check_that_wakes(self, state: State) -> int | None:
        """A holder whose check would bring a reconcile. Any one stands for the others."""
        cohorts, queues = self.cohorts, state.queues
        if not (reserved := state.holding.reserved & cohorts.nested):
            return None
        trees = cohorts.affected(queues, self._scans(state)) - queues.reconcile_possible
        return next(iter(reserved & trees), None)

    def _is_settled(self, state: State) -> bool:
        """Whether no holder is leaving, and nobody who may yet be tried could proceed.

        All that can then happen is that workloads are tried in vain, in whatever order.
        """
        if state.holding.evicting:
            return False
        decisions, awake = self.decisions, self.may_be_tried(state)
        if self._witness in awake and decisions.way_in(state, self._witness):
            return False
        for w in awake:
            if decisions.way_in(state, w):
                self._witness = w
                return False
        return True

    def may_be_tried(self, state: State) -> WorkloadSet:
        """Those that can become a head before any holder changes."""
        queues, cohorts, holding = state.queues, self.cohorts, state.holding
        admitting = cohorts.trees_of((holding.reserved | holding.second_pass) & cohorts.nested)
        woken = queues.requeue_due | queues.reconcile_possible | admitting
        awake = (state.queued | state.inadmissible & woken) & self.layout.served
        heads = NOBODY
        for q, queue in enumerate(self.layout.queues):
            if queue.queueing_strategy == "StrictFIFO":
                awake -= self.layout.in_queue[q]
                heads |= union(self.decisions.possible_heads(state, q))
        return awake | heads
