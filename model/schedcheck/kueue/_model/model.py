"""Kueue's transition function: the events enabled in a state, and where each leads."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple, TypeVar

from schedcheck.kueue._api.spec import Scenario
from schedcheck.kueue._model.decisions import Decisions
from schedcheck.kueue._model.gates import enabled_gates, without_topologies
from schedcheck.kueue._model.memoised import MemoisedDecisions
from schedcheck.kueue._model.packed import PARTS, PackedModel
from schedcheck.kueue._model.reductions import (
    Reduction,
    earlier_twins,
    reservation_classes,
    split_by_free_priority,
    timestamp_classes,
)
from schedcheck.kueue._model.start import initial_state
from schedcheck.kueue._model.status_changes import changes_between, new_status
from schedcheck.kueue._scheduler import cohort_controller, queue, timestamps, workload_controller
from schedcheck.kueue._scheduler.cohort_controller import CohortController, Counted
from schedcheck.kueue._scheduler.layout import Layout
from schedcheck.kueue._scheduler.outcome import Outcome, last_assignments_after, queues_after
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.kueue._scheduler.state import Holding, LastAssignment, Queues, State, Step
from schedcheck.kueue._scheduler.timestamps import Order
from schedcheck.kueue._scheduler.views import Change
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, only, union
from schedcheck.plugin import Memo

F = TypeVar("F", bound=Callable[..., Any])
Moves = list[tuple[Step, State]]

REQUEUE = Step("requeue", fair=True, verb="requeue")

# With fewer workloads, a search that has to begin again costs more than the reductions save.
TRIALS_FROM = 5


class _Event(NamedTuple):
    """An event of one workload."""

    step: Step
    workload: int
    # The workload, if it never comes back.
    ended: WorkloadSet
    # The workloads of its tree, if a standard policy asks for a requeue.
    requeues: WorkloadSet


class KueueModel:
    """One scenario under one policy. Outside `decisions`, nothing here reads a number.

    With no `memo` nothing is remembered and no shortcut taken. Tests hold the rest against that.
    """

    # Whether this configuration replaced another, under which quota may have been given out.
    reconfigured = False

    def __init__(
        self,
        scenario: Scenario,
        policy: Policy,
        reductions: Reduction = Reduction.ALL,
        memo: Memo | None = cache,
    ) -> None:
        self.scenario, self.policy = scenario, policy
        mechanics, gates = policy._mechanics, enabled_gates(scenario, policy)
        layout = self.layout = Layout(
            scenario if "TopologyAwareScheduling" in gates else without_topologies(scenario),
            group_label_keys=mechanics.group_label_keys,
            skips_zeros=mechanics.skips_uncovered_zeros,
        )
        # A user's piece may read all that a snapshot shows, which is all but who is gone.
        self.reductions = reductions if policy._is_standard() else reductions & Reduction.COVERING
        self._covers = Reduction.COVERING in reductions
        self._classes, reservations = self._kept_orders(gates)
        self.decisions = self._make_decisions(gates, reservations, memo)
        start = initial_state(layout, gates, self._classes, reservations, self._ordered)
        self.initial = start._replace(
            last_assignments=queue.found_pending(self.decisions, start.queued), memory=policy.memory
        )
        self.cohorts = CohortController(layout, self.decisions.memo, self._unqueued())
        self._twins = earlier_twins(layout, self.reductions, gates)
        # Standard pieces ask for a requeue only in a workload's own event, and remember nothing.
        self._reports_changes = not (
            memo
            and policy._is_standard("requests_wake_up", "wakes", "remember", "effective_priority")
        )

        def cached(function: F) -> F:
            return lru_cache(2**16)(function) if memo else function  # type: ignore[return-value]

        self._event = cached(self._make_event)
        self._arrivals = cached(self._list_arrivals)
        self._holder_events = cached(self._list_holder_events)
        self._queues_after_event = cached(self._update_queues)
        self._queues_after_cycle = cached(queues_after)
        self.differs_by_ties = (
            Reduction.FREE_PRIORITIES in self.reductions and "PrioritySortingWithinCohort" in gates
        )
        self._stamped: Callable[[Order, WorkloadSet], Order] = (
            self._stamping_by_free_priority()
            if self.differs_by_ties
            else cached(partial(timestamps.stamped, classes=self._classes))
        )
        self._unstamped = cached(timestamps.unstamped)
        self._requests_requeue = cached(self.decisions.policy.requests_wake_up)
        self._remember = cached(self.decisions.policy.remember)
        self._counted = cached(self.cohorts.counted)
        self._recounted = cached(self.cohorts.change)
        self._queues_notified = cached(self.cohorts.notified)
        self._status_changes = cached(partial(changes_between, layout))
        self._packed: Any = None

    def _kept_orders(self, gates: frozenset[str]) -> tuple[list[WorkloadSet], list[WorkloadSet]]:
        """The sets within which a state keeps the order of timestamps, and of reservations."""
        layout, reductions = self.layout, self.reductions
        return timestamp_classes(layout, reductions, gates), reservation_classes(layout, reductions)

    def _stamping_by_free_priority(self) -> Any:
        """This compares priorities, so it is a decision."""
        memo = self.decisions.memo
        classes = memo(lambda: tuple(split_by_free_priority(self.layout, self._classes)))
        return memo(lambda order, now: timestamps.stamped(order, now, classes()))

    def _make_decisions(
        self, gates: frozenset[str], reservations: list[WorkloadSet], memo: Memo | None
    ) -> Decisions:
        if memo:
            return MemoisedDecisions(self.layout, self.policy, gates, reservations, memo)
        return Decisions(self.layout, self.policy, gates, reservations)

    def _unqueued(self) -> WorkloadSet:
        """Those whose ClusterQueue does not exist."""
        return NOBODY

    def _ordered(self, times: Mapping[int, Any], classes: Sequence[WorkloadSet]) -> Order:
        return timestamps.ordered(times, classes)

    def moves(self, state: State) -> Moves:
        queues, holding = state.queues, state.holding
        moves = self._cycles(state) if self._has_work(queues.queued, holding.second_pass) else []
        for event, after in self._holder_events(holding):
            moves.append((event.step, self._after_event(state, event, after)))
        if queues.requeue_due:
            moves.append((REQUEUE, self._requeued(state, queues.requeue_due)))
        submitted = queues.queued, queues.inadmissible, queues.backing_off, holding.held, state.gone
        for event in self._arrivals(*submitted):
            moves.append((event.step, self._after_event(state, event, holding)))
        if self.scenario.deletion:
            for event in self._list_deletions(queues):
                moves.append((event.step, self._after_event(state, event, holding)))
        if queues.reconcile_possible:
            moves += self._reconciles(state)
        return self._followed_up(state, moves)

    def _followed_up(self, state: State, moves: Moves) -> Moves:
        """The moves once the policy and the Cohort controller have seen them."""
        if self._reports_changes:
            moves = [(step, self._reported(state, step, after)) for step, after in moves]
        if self.cohorts.nested:
            counted = self._counted(state.queues, state.holding)
            moves = [(step, self._notified(counted, after)) for step, after in moves]
        return moves

    def at(self, state: State) -> "KueueModel":
        """The model of the configuration that is in force in a state."""
        return self

    def heads(self, state: State) -> tuple[WorkloadSet, ...]:
        return self.decisions.heads(state)

    def covering(self, state: State) -> State | None:
        """A workload that is gone can do less than one that was never submitted."""
        return state._replace(gone=NOBODY) if state.gone and self._covers else None

    def packed(self) -> Callable[[Any], Any] | None:
        """None for a subclass, whose events the tables know nothing of."""
        memoises = isinstance(self.decisions, MemoisedDecisions)
        return self._pack if memoises and type(self) is KueueModel else None

    @property
    def is_packed(self) -> bool:
        return self._packed is not None

    def _pack(self, packing: Any) -> Any:
        assert isinstance(self.decisions, MemoisedDecisions)
        if self._packed is not None:
            return self._packed
        parts = packing(self.initial, (*PARTS, "memory") if self._reports_changes else PARTS)
        batches = self.policy._mechanics.batches_requeues
        if self._reports_changes and (self.decisions.own_priorities or not batches):
            # Any event may then change any part of a state.
            self._packed = parts.state_by_state(self)
        else:
            self._packed = PackedModel(self, self.decisions, REQUEUE, parts)
        return self._packed

    def first_trial(self) -> "KueueModel | None":
        """A model with the reductions that a user's pieces may turn out to allow."""
        own = type(self) is KueueModel and self._covers and not self.policy._is_standard()
        if not own or len(self.scenario.workloads) < TRIALS_FROM:
            return None
        from schedcheck.kueue._model.tracked import TrackedModel

        return TrackedModel(self.scenario, self.policy)

    def timestamps_after(self, order: Order, unstamps: WorkloadSet, stamps: WorkloadSet) -> Order:
        if unstamps:
            order = self._unstamped(order, unstamps)
        return self._stamped(order, stamps) if stamps else order

    def _make_event(self, verb: str, w: int, status: str) -> _Event:
        step = workload_controller.step_of(self.layout, verb, w)
        new = {"evicted": "queued", "finish": "finished", "delete": "deleted"}.get(verb)
        if verb == "evicted" and workload_controller.removes(step):
            new = "deleted"
        asks = new and not self._reports_changes and self._requests_requeue(status, new)
        return _Event(
            step,
            workload=w,
            ended=only(w) if workload_controller.ends(step) else NOBODY,
            requeues=self.layout.tree_of[w] if asks else NOBODY,
        )

    def _list_arrivals(self, *submitted: WorkloadSet) -> list[_Event]:
        absent = self.layout.everyone - union(submitted)
        return [self._event("submit", w, "") for w in absent if not self._twins[w] & absent]

    def _list_deletions(self, queues: Queues) -> list[_Event]:
        state = State(queues)
        return [self._event("delete", w, state.status(w)) for w in state.pending]

    def _list_holder_events(self, holding: Holding) -> list[tuple[_Event, Holding]]:
        state = State(holding=holding)
        return [
            (self._event(verb, w, state.status(w)), after)
            for w in holding.held
            for verb, after in workload_controller.holder_events(self.layout, holding, w)
        ]

    def _update_queues(self, queues: Queues, event: _Event) -> Queues:
        queues = workload_controller.update_queues(queues, event.step, event.workload)
        if not event.requeues:
            return queues
        if self.policy._mechanics.batches_requeues:
            return queue.ask_for_requeue(queues, event.requeues)
        return queue.requeue(queues, event.requeues, queues.inadmissible & event.requeues)

    def _after_event(self, state: State, event: _Event, holding: Holding) -> State:
        step, last_assignments = event.step, state.last_assignments
        if last_assignments:
            last_assignments = self._last_assignments_after(
                last_assignments, event, state.holding.held
            )
        return State(
            queues=self._queues_after_event(state.queues, event),
            holding=holding,
            timestamps=self.timestamps_after(state.timestamps, step.unstamps, step.stamps),
            last_assignments=last_assignments,
            gone=state.gone | event.ended,
            memory=state.memory,
        )

    def _last_assignments_after(
        self, before: tuple[LastAssignment, ...], event: _Event, held: WorkloadSet
    ) -> tuple[LastAssignment, ...]:
        if event.workload in held:
            return queue.outdate(before, self.layout.in_queue_of(event.workload))
        return tuple(last for last in before if last.workload not in event.ended)

    def _requeued(self, state: State, trees: WorkloadSet) -> State:
        inadmissible = state.inadmissible & trees
        returning = self.decisions.woken(state, inadmissible) if inadmissible else NOBODY
        return state._replace(queues=queue.requeue(state.queues, trees, returning))

    def notified(self, before: State, after: State) -> State:
        """The state with the reconciles of nested cohorts that a step leaves to come."""
        return self._notified(self._counted(before.queues, before.holding), after)

    def _notified(self, before: Counted, after: State) -> State:
        queues = after.queues
        change = self._recounted(before, self._counted(queues, after.holding))
        if not (change or queues.reconcile_owed):
            return after
        # Only then does it read numbers, and so must not be cached here.
        decides = change and change.granted and queues.vacated
        notified = self.cohorts.notified if decides else self._queues_notified
        return after._replace(queues=notified(queues, change, self._scans(after)))

    def _scans(self, state: State) -> WorkloadSet:
        scans = state.last_assignments
        return cohort_controller.scans_in(scans) if scans else NOBODY

    def _reconciles(self, state: State) -> Moves:
        if not (trees := self.cohorts.due(state.queues, self._scans(state))):
            return []
        return [(cohort_controller.step_of(state.queues), self._reconciled(state, trees))]

    def _reconciled(self, state: State, trees: WorkloadSet) -> State:
        after = state._replace(
            queues=cohort_controller.reconciled(state.queues, trees),
            last_assignments=queue.outdate(state.last_assignments, trees),
        )
        if self.policy._mechanics.batches_requeues:
            return after._replace(queues=queue.ask_for_requeue(after.queues, trees))
        return self._requeued(after, trees)

    def _reported(self, before: State, step: Step, after: State) -> State:
        """The state once the policy has seen each change of status and asked for its requeues."""
        changes = self.status_changes(before, step, after).items()
        memory, trees = self._noticed(after.memory, changes)
        if memory is not after.memory:
            after = after._replace(memory=memory)
        if self.decisions.own_priorities:
            return self._reprioritised(before, self._woken(after, trees))
        return self._woken(after, trees)

    def _noticed(
        self, memory: Hashable, changes: Iterable[tuple[int, Change]]
    ) -> tuple[Hashable, WorkloadSet]:
        """The policy's memory after these changes, and the trees that it wants woken."""
        trees = NOBODY
        for w, change in changes:
            memory = self._remember(memory, change)
            if self._requests_requeue(change.before, change.after):
                trees |= self.layout.tree_of[w]
        return memory, trees

    def _reprioritised(self, before: State, after: State) -> State:
        """A new priority is an update of the Workload. Kueue: `PriorityChanged`, `PushOrUpdate`.

        It gives a new scheduling hash, and returns an inadmissible workload to its heap. That of
        a workload with quota asks for a wake-up. Either may change priorities again.
        """
        while after != before:
            queues = after.queues
            among = queues.inadmissible | queues.no_fit_hash | after.holding.held
            changed = self.decisions.reprioritised(before, after, among)
            before, returning = after, changed & queues.inadmissible
            queues = queues._replace(no_fit_hash=queues.no_fit_hash - changed)
            after = after._replace(queues=queue.requeue(queues, NOBODY, returning))
            after = self._remembering(before, after)
            trees = union(self.layout.tree_of[w] for w in changed & after.holding.held)
            after = self._woken(after, trees)
        return after

    def _woken(self, after: State, trees: WorkloadSet) -> State:
        if not trees:
            return after
        if self.policy._mechanics.batches_requeues:
            return after._replace(queues=queue.ask_for_requeue(after.queues, trees))
        return self._remembering(after, self._requeued(after, trees))

    def _remembering(self, before: State, requeued: State) -> State:
        memory = requeued.memory
        for w in before.inadmissible & requeued.queued:
            name = self.scenario.workloads[w].name
            memory = self._remember(memory, Change(name, "inadmissible", "queued"))
        return requeued._replace(memory=memory)

    def _has_work(self, queued: WorkloadSet, second_pass: WorkloadSet) -> bool:
        return bool(queued & self.layout.served or second_pass)

    def _cycles(self, state: State) -> Moves:
        moves = []
        for heads in self.decisions.heads(state):
            for outcome in self.decisions.outcomes(state, heads):
                moves.append((outcome.step, self.after_cycle(state, heads, outcome)))
        return moves if len(moves) == 1 else list(dict.fromkeys(moves))

    def after_cycle(self, state: State, heads: WorkloadSet, outcome: Outcome) -> State:
        step, last_assignments = outcome.step, state.last_assignments
        if last_assignments or outcome.last_assignments:
            last_assignments = last_assignments_after(last_assignments, heads, outcome)
        return State(
            queues=self._queues_after_cycle(state.queues, outcome, state.gone),
            holding=outcome.holding,
            timestamps=self.timestamps_after(state.timestamps, step.unstamps, step.stamps),
            last_assignments=last_assignments,
            gone=state.gone,
            memory=state.memory,
        )

    def status_changes(self, before: State, step: Step, after: State) -> dict[int, Change]:
        parts = before.queues, before.holding, step, after.queues, after.holding
        return dict(self._status_changes(*parts))

    def changes(self, before: State, move: Step, after: State) -> dict[str, str]:
        return {
            change.workload: new_status(self.layout, w, change, after.holding)
            for w, change in self.status_changes(before, move, after).items()
        }
