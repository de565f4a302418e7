"""The transition function where time matters: timers, and the usage of LocalQueues.

There is still no clock. A timer is armed, and may fire at any later point.
"""

from collections.abc import Callable, Iterator
from functools import cache

from attrs import evolve

from schedcheck.kueue._api.spec import Scenario
from schedcheck.kueue._model.keys import visible
from schedcheck.kueue._model.model import KueueModel, Moves, _Event
from schedcheck.kueue._model.reductions import Reduction
from schedcheck.kueue._scheduler import blocked_cycle, cohort_controller, pods_ready
from schedcheck.kueue._scheduler.blocked_cycle import Entries, OrderedCycle
from schedcheck.kueue._scheduler.outcome import Outcome
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.kueue._scheduler.state import BlockedCycle, Holding, State, Step, Timers
from schedcheck.kueue._scheduler.usage_history import UsageHistory
from schedcheck.kueue._scheduler.views import Change
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, only, set_of
from schedcheck.plugin import InputError, Memo, every_outcome


def uses_time(scenario: Scenario, policy: Policy) -> str | None:
    """The name of something in the scenario or the policy that depends on time, if any does."""
    uses = {
        "admission fair sharing": any(queue.local_queues for queue in scenario.queues),
        "the timeout of waitForPodsReady (--slow-pods)": scenario.slow_pods,
        "waitForPodsReady's blockAdmission": scenario.wait_for_pods_ready.block_admission,
        f"the timer of the policy {policy.name}": not policy._is_standard("timer"),
    }
    return next((name for name, used in uses.items() if used), None)


def model_of(
    scenario: Scenario,
    policy: Policy,
    reductions: Reduction = Reduction.ALL,
    memo: Memo | None = cache,
) -> KueueModel:
    kind = TimedModel if uses_time(scenario, policy) else KueueModel
    return kind(scenario, policy, reductions, memo)


def timers_of(state: State) -> Timers:
    return state.timers or Timers()


class TimedModel(KueueModel):
    def __init__(
        self, scenario: Scenario, policy: Policy, reductions: Reduction, memo: Memo | None
    ) -> None:
        self.blocks = scenario.wait_for_pods_ready.block_admission
        if self.blocks:
            # The order of the heads of different cohort trees decides which is admitted first.
            reductions &= ~Reduction.ORDERS
        super().__init__(scenario, policy, reductions, memo)
        if not policy._mechanics.follows_time:
            use = uses_time(scenario, policy)
            raise InputError(f"{use} is not modelled for Kueue {policy.release}")
        self._waits = self.blocks or scenario.slow_pods
        self._own_timers = not policy._is_standard("timer")
        self._reports_changes |= self._own_timers
        decided = self.decisions.memo
        self._armed: Callable[[State], WorkloadSet] = decided(self._list_armed)
        self._ordered_cycles: Callable[[State], tuple[Entries, ...]] = decided(self._list_cycles)
        self.outcome_until: Callable[[State, BlockedCycle, int], Outcome] = decided(self._outcome)
        self.history = UsageHistory(self.decisions, decided(self._weighted))
        self.initial = self.initial._replace(
            usage_order=self.history.initial if self.layout.local_queues else None,
            timers=self._timers_at_start(self.initial.holding),
        )

    def _timers_at_start(self, holding: Holding) -> Timers:
        workloads = enumerate(self.scenario.workloads)
        unready = set_of(w for w, e in workloads if e.admission and not e.admission.pods_ready)
        return Timers(
            unready=unready | holding.reserved if self._waits else NOBODY,
            unsettled=holding.reserved & set_of(self.layout.local_queue_of),
        )

    def _weighted(self, w: int) -> frozenset[str]:
        pod_sets = [each for each in self.scenario.workloads[w].pod_sets if each.count]
        taken = {resource for each in pod_sets for resource, amount in each.requests if amount > 0}
        if pod_sets and any(each.resource == "pods" for each in self.layout.settings(w).quotas):
            taken.add("pods")
        return frozenset(taken.difference(self.scenario.unweighted_resources))

    def moves(self, state: State) -> Moves:
        own = [*self._pod_moves(state), *self._timer_moves(state)]
        if timers_of(state).blocked and not timers_of(state).unready:
            own.insert(0, self._resumed(state))
        moves = [*super().moves(state), *self._followed_up(state, own)]
        if not state.usage_order:
            return moves
        history = self.history
        moves = [
            (step, each) for step, after in moves for each in history.after_step(state, step, after)
        ]
        moves += history.samples(state)
        if state._replace(usage_order=history.initial) == self.initial:
            moves += history.histories(state)
        return moves

    def _pod_moves(self, state: State) -> Iterator[tuple[Step, State]]:
        layout = self.layout
        for step, holding in pods_ready.holder_events(layout, state.holding, timers_of(state)):
            assert step.workload is not None
            w, ends = step.workload, step.verb == "deactivate"
            requeues = layout.tree_of[w] if ends and not self._reports_changes else NOBODY
            event = _Event(step, w, only(w) if ends else NOBODY, requeues)
            yield step, self._after_event(state, event, holding)
        yield from pods_ready.backoff_events(layout, state)
        for w in state.queues.backing_off if self.scenario.deletion else ():
            event = self._event("delete", w, "backing-off")
            yield event.step, self._after_event(state, event, state.holding)

    def _timer_moves(self, state: State) -> Iterator[tuple[Step, State]]:
        for w in self._armed(visible(state)) if self._own_timers else ():
            name = self.scenario.workloads[w].name
            yield Step(f"timer {name}", fair=True, verb="timer", workload=w), state

    def _list_armed(self, state: State) -> WorkloadSet:
        decisions = self.decisions
        return set_of(
            w._index for w in decisions.snapshot(state).workloads if decisions.policy.timer(w)
        )

    def _after_event(self, state: State, event: _Event, holding: Holding) -> State:
        after, timers, step = (
            super()._after_event(state, event, holding),
            timers_of(state),
            event.step,
        )
        if pods_ready.backs_off(timers, step):
            queues = pods_ready.backing_off(state.queues, after.queues, event.workload)
            after = after._replace(queues=queues)
        if timers.blocked:
            cycle = blocked_cycle.after_event(self.decisions, timers.blocked, state, step)
            timers = timers._replace(blocked=cycle)
        if self._waits:
            timers = pods_ready.timers_after(self.layout, timers, step, holding)
        return after._replace(usage_order=state.usage_order, timers=timers)

    def _requeued(self, state: State, trees: WorkloadSet) -> State:
        after, timers = super()._requeued(state, trees), timers_of(state)
        if not (cycle := timers.blocked):
            return after
        cycle = cycle._replace(woken=cycle.woken | trees)
        return after._replace(timers=timers._replace(blocked=cycle))

    def _scans(self, state: State) -> WorkloadSet:
        """A blocked cycle's heads are in the middle of theirs, and a wake-up reaches them too."""
        cycle = timers_of(state).blocked
        heads = cycle.heads - (cycle.woken & cycle.outdated) if cycle else NOBODY
        return super()._scans(state) | heads

    def _reconciled(self, state: State, trees: WorkloadSet) -> State:
        after = super()._reconciled(state, trees)
        if not (cycle := timers_of(after).blocked):
            return after
        cycle = cycle._replace(outdated=cycle.outdated | trees)
        return after._replace(timers=timers_of(after)._replace(blocked=cycle))

    def after_cycle(self, state: State, heads: WorkloadSet, outcome: Outcome) -> State:
        timers = timers_of(state)
        if self._waits:
            timers = timers._replace(unready=timers.unready | outcome.step.granted)
        after = super().after_cycle(state, heads, outcome)
        return after._replace(usage_order=state.usage_order, timers=timers)

    def _cycles(self, state: State) -> Moves:
        if not self.blocks:
            return super()._cycles(state)
        if timers_of(state).blocked:
            return []
        start = self.cycle_start(state)
        cycles = (BlockedCycle(start, each) for each in self._ordered_cycles(start))
        return list(dict.fromkeys(self.continued(state, cycle) for cycle in cycles))

    def cycle_start(self, state: State) -> State:
        """All that a cycle may read of the state in which it starts."""
        queues = cohort_controller.reconciled(state.queues, self.layout.everyone)
        queues = queues._replace(no_fit_hash=NOBODY, requeue_due=NOBODY, vacated=())
        return state._replace(queues=queues, gone=NOBODY, timers=None)

    def _list_cycles(self, state: State) -> tuple[Entries, ...]:
        decisions = self.decisions

        def ways(heads: WorkloadSet) -> Iterator[Entries]:
            return every_outcome(lambda ties: OrderedCycle(decisions, state, ties).schedule(heads))

        return tuple(
            dict.fromkeys(each for heads in decisions.heads(state) for each in ways(heads))
        )

    def _outcome(self, state: State, cycle: BlockedCycle, stop: int) -> Outcome:
        classes = self.decisions.reservation_classes
        return blocked_cycle.outcome_until(self.decisions, state, cycle, stop, classes)

    def continued(self, state: State, cycle: BlockedCycle) -> tuple[Step, State]:
        """The cycle runs until it has to wait for pods, or ends."""
        stop = blocked_cycle.next_stop(cycle, all_ready=not timers_of(state).unready)
        outcome = self.outcome_until(self.cycle_start(state), cycle, stop)
        after, blocked = self.after_cycle(state, cycle.heads, outcome), None
        if stop < len(cycle.entries):
            blocked = cycle._replace(done=stop, outdated=cycle.outdated | outcome.outdated)
        return outcome.step, after._replace(timers=timers_of(after)._replace(blocked=blocked))

    def _resumed(self, state: State) -> tuple[Step, State]:
        cycle = timers_of(state).blocked
        assert cycle is not None
        step, after = self.continued(state, cycle)
        return evolve(step, event="resume"), after

    def status_changes(self, before: State, step: Step, after: State) -> dict[int, Change]:
        changes, w = super().status_changes(before, step, after), step.workload
        if w is not None and step.verb == "deactivate":
            changes[w] = evolve(changes[w], after="deactivated")
        if w is not None and step.verb == "timer":
            status = before.status(w)
            changes = {w: Change(self.scenario.workloads[w].name, status, status)} | changes
        return changes

    def changes(self, before: State, move: Step, after: State) -> dict[str, str]:
        statuses, w = super().changes(before, move, after), move.workload
        if w is not None and move.verb == "timeout":
            statuses[self.scenario.workloads[w].name] = "evicting PodsReadyTimeout"
        if w is not None and move.verb == "timer" and before.status(w) == after.status(w):
            del statuses[self.scenario.workloads[w].name]
        return statuses
