"""Kueue's transition function: the events enabled in a state, and where each leads."""

from collections.abc import Callable, Hashable
from functools import cache, partial, reduce
from operator import or_
from typing import Any, NamedTuple

from schedcheck.kueue._api.spec import Scenario
from schedcheck.kueue._model.decisions import Decisions, Memo
from schedcheck.kueue._model.outcome import Outcome, outcome_of
from schedcheck.kueue._model.packed import PackedModel
from schedcheck.kueue._model.reductions import (
    Reduction,
    age_classes,
    earlier_twins,
    reservation_classes,
)
from schedcheck.kueue._model.start import initial_state
from schedcheck.kueue._scheduler.layout import Layout, members
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.kueue._scheduler.state import (
    Holding,
    Ranks,
    State,
    Step,
    new_state,
    ranked_last,
    staled,
    unranked,
)
from schedcheck.kueue._scheduler.views import Change, Snapshot, visible
from schedcheck.plugin import InputError

REQUEUE = Step("requeue", fair=True, verb="requeue")
INTERNAL = frozenset({"cycle", "evicted", "requeue", "check-ready"})

# With fewer workloads the tables of a packed search cost more than they save.
PACKED_FROM = 7


class _Event(NamedTuple):
    """An event of one workload that holds quota, and the holders after it."""

    step: Step
    bit: int
    holding: Holding


class KueueModel:
    """One scenario under one policy. Outside `decisions`, nothing here reads a number."""

    def __init__(
        self,
        scenario: Scenario,
        policy: Policy,
        reductions: Reduction = Reduction.ALL,
        memo: Memo = cache,
    ) -> None:
        self.scenario, self.policy = scenario, policy
        mechanics = policy._mechanics
        gates = _enabled_gates(scenario, policy)
        layout = self.layout = Layout(
            scenario, group_label_keys=mechanics.group_label_keys, skips_zeros=mechanics.skips_zeros
        )
        self.decisions = Decisions(layout, policy, gates, memo)
        # A replaced piece may read all that views show. They do not show who is gone.
        replaced = self.decisions.replaced
        self._own_heads = replaced("queue_order", "offers")
        self._own_cycle = replaced("head_order", "may_preempt", "victim_order", "reserves_for")
        self._own_wake_ups = replaced("requests_wake_up", "wakes", "remember")
        if policy is not self.decisions.base:
            reductions &= Reduction.COVERING
        self.reductions = reductions
        self._covers = Reduction.COVERING in reductions
        self._reservation_classes = reservation_classes(layout, reductions)
        classes = age_classes(layout, reductions, gates)
        self.initial = initial_state(layout, classes, self._reservation_classes)._replace(
            memory=policy.memory
        )
        self._count = len(scenario.workloads)
        self._twins = earlier_twins(layout, reductions, gates)
        self._recurring = sum(1 << w for w, each in enumerate(scenario.workloads) if each.recurring)
        self._served = sum(m for q, m in enumerate(layout.in_queue) if layout.active[q])
        self._batches = mechanics.batches_wake_ups
        self.stamped = partial(ranked_last, classes=classes)
        self._stamped: Callable[[Ranks, int], Ranks] = cache(self.stamped)
        self._unstamped: Callable[[Ranks, int], Ranks] = cache(unranked)
        self._step = cache(self._make_step)
        self._arrivals = cache(self._list_arrivals)
        self._holder_events = cache(self._list_holder_events)
        self._heads: Callable[[int, int, Ranks], tuple[int, ...]] = memo(self._find_heads)
        self._outcomes: Callable[..., tuple[Outcome, ...]] = memo(self._find_outcomes)
        self._requests_wake_up = cache(self.decisions.policy.requests_wake_up)
        self._remember = cache(self.decisions.policy.remember)

    def moves(self, state: State) -> list[tuple[Step, State]]:
        queued, aside, gone, preemptors, barred, waking, ages, holding, scans, memory = state
        moves = self._cycles(state) if queued & self._served or holding.second_pass else []
        for event in self._holder_events(holding):
            moves.append((event.step, self._after_holder_event(state, event)))
        if waking:
            moves.append((REQUEUE, self._woken(state, waking)))
        for step, bit in self._arrivals(queued | aside | gone | holding.held):
            skips = bit & barred
            after = (
                queued | bit ^ skips,
                aside | skips,
                gone,
                preemptors,
                barred ^ skips,
                waking,
                self._stamped(ages, step.stamps),
                holding,
                scans,
                memory,
            )
            moves.append((step, new_state(after)))
        if self.scenario.deletion:
            for w in members(queued | aside):
                moves.append((self._step("delete", w), self._withdrawn(state, w)))
        if self._own_wake_ups:
            return [(step, self._followed(state, step, after)) for step, after in moves]
        return moves

    def covering(self, state: State) -> State | None:
        """A workload that is gone can do less than one that was never submitted."""
        return new_state((*state[:2], 0, *state[3:])) if state.gone and self._covers else None

    def packed(self) -> PackedModel | None:
        """A replaced piece may read the whole creation order, which leaves nothing to share."""
        shares = self.policy is self.decisions.base and self._count >= PACKED_FROM
        return PackedModel(self) if shares else None

    def lens(self, state: State) -> Hashable:
        """All that `view` reads besides the creation order."""
        queued, holding = state.queued, state.holding
        return (
            queued,
            state.preemptors & queued,
            self.decisions.compared(holding, holding.second_pass),
        )

    def view(self, state: State) -> Hashable:
        """All that a release's cycle learns from the creation order."""
        heads = self.heads(state)
        return heads, self.decisions.ages_read(state, reduce(or_, heads, state.holding.second_pass))

    def _make_step(self, verb: str, w: int) -> Step:
        workload = self.scenario.workloads[w]
        once = verb == "delete" or (verb in ("submit", "finish") and not workload.recurring)
        created, later = 1 << w, 1 << w + self._count
        return Step(
            f"{verb} {workload.name}",
            verb in INTERNAL,
            once,
            verb,
            w,
            stamps={"submit": created, "check-retry": later}.get(verb, 0),
            unstamps=created | later if verb in ("finish", "delete") else 0,
        )

    def _list_arrivals(self, submitted: int) -> list[tuple[Step, int]]:
        waiting = members(~submitted & (1 << self._count) - 1)
        return [
            (self._step("submit", w), 1 << w) for w in waiting if not self._twins[w] & ~submitted
        ]

    def _list_holder_events(self, holding: Holding) -> list[_Event]:
        events = []
        for w in members(holding.held):
            bit = 1 << w
            afters = {}
            if holding.evicting & bit:
                afters["evicted"] = holding.released(bit)
            if holding.reserved & bit:
                flavors = holding.flavors_of(w, len(self.layout.asks[w]))
                again = any(option.second_pass for option in self.layout.options(w, flavors))
                afters["check-ready"] = holding._replace(
                    reserved=holding.reserved ^ bit, second_pass=holding.second_pass | bit * again
                )
                if self.scenario.retries:
                    afters["check-retry"] = holding.evicted(bit)
            elif not holding.second_pass & bit:
                afters["finish"] = holding.released(bit)
            if self.scenario.deletion:
                afters["delete"] = holding.released(bit)
            events += [_Event(self._step(verb, w), bit, after) for verb, after in afters.items()]
        return events

    def _after_holder_event(self, state: State, event: _Event) -> State:
        queued, aside, gone, preemptors, barred, waking, ages, _, scans, memory = state
        step, bit, holding = event
        verb, w = step.verb, bit.bit_length() - 1
        if scans:
            scans = staled(scans, self.layout.in_queue[self.layout.queue_of[w]])
        if verb == "evicted":
            skips = bit & barred
            queued, aside, barred = queued | bit ^ skips, aside | skips, barred ^ skips
        elif verb == "check-retry":
            ages = self._stamped(ages, step.stamps)
        elif verb != "check-ready":
            ages = self._unstamped(ages, step.unstamps)
            if step.once:
                gone, barred = gone | bit, barred & ~bit
        # Every release wakes the tree when quota is released; see `_followed` for other policies.
        tree = 0 if holding.held & bit or self._own_wake_ups else self.layout.tree_of[w]
        if self._batches:
            waking |= tree
        else:
            queued, aside = queued | aside & tree, aside & ~tree
        return new_state(
            (queued, aside, gone, preemptors, barred, waking, ages, holding, scans, memory)
        )

    def _withdrawn(self, state: State, w: int) -> State:
        """A pending workload is deleted."""
        bit = 1 << w
        after = state._replace(
            queued=state.queued & ~bit,
            inadmissible=state.inadmissible & ~bit,
            gone=state.gone | bit,
            preemptors=state.preemptors & ~bit,
            ages=self._unstamped(state.ages, self._step("delete", w).unstamps),
            scans=tuple(scan for scan in state.scans if scan.workload != w),
        )
        asks = not self._own_wake_ups and self._requests_wake_up(state.status(w), "deleted")
        return self._asking(after, self.layout.tree_of[w]) if asks else after

    def _asking(self, state: State, trees: int) -> State:
        """The trees have asked for a wake-up."""
        if self._batches:
            return state._replace(waking=state.waking | trees)
        return self._woken(state, trees)

    def _woken(self, state: State, trees: int) -> State:
        queued, aside, gone, preemptors, barred, waking, *rest = state
        woken = aside & trees
        if woken and self._own_wake_ups:
            woken = self.decisions.woken(visible(state), woken)
        return new_state(
            (
                queued | woken,
                aside ^ woken,
                gone,
                preemptors,
                barred & ~trees,
                waking & ~trees,
                *rest,
            )
        )

    def _followed(self, before: State, step: Step, after: State) -> State:
        """The state once a derived policy has seen each change and asked for its wake-ups."""
        trees, memory = 0, after.memory
        for w, change in self._changes(before, step, after).items():
            memory = self._remember(memory, change)
            if self._requests_wake_up(change.before, change.after):
                trees |= self.layout.tree_of[w]
        asleep = new_state((*after[:-1], memory))
        if not trees:
            return asleep
        awake = self._asking(asleep, trees)
        for w in members(asleep.inadmissible & awake.queued):
            name = self.scenario.workloads[w].name
            memory = self._remember(memory, Change(name, "inadmissible", "queued"))
        return new_state((*awake[:-1], memory))

    def heads(self, state: State) -> tuple[int, ...]:
        if self._own_heads:
            return self.decisions.heads(visible(state))
        queued = state.queued
        ages = self.decisions.ages_among(state.ages, queued)
        return self._heads(queued, state.preemptors & queued, ages)

    def _find_heads(self, queued: int, preemptors: int, ages: Ranks) -> tuple[int, ...]:
        return self.decisions.heads(State(queued, preemptors=preemptors, ages=ages))

    def _find_outcomes(self, state: State, heads: int) -> tuple[Outcome, ...]:
        cycles = self.decisions.cycles(state, heads)
        return tuple(dict.fromkeys(self.outcome(state, turns) for turns in cycles))

    def outcome(self, state: State, turns: Any) -> Outcome:
        return outcome_of(self.decisions, state.holding, turns, self._reservation_classes)

    def _cycles(self, state: State) -> list[tuple[Step, State]]:
        moves = []
        for heads in self.heads(state):
            for each in self._cycle_outcomes(state, heads):
                moves.append((each.step, self.applied(state, heads, each)))
        return moves if len(moves) == 1 else list(dict.fromkeys(moves))

    def _cycle_outcomes(self, state: State, heads: int) -> tuple[Outcome, ...]:
        if self._own_cycle:
            read = visible(state)
        else:
            # Only what a release reads in a cycle, so that one decision serves many states.
            holding, scans = state.holding, state.scans
            ages = self.decisions.ages_read(state, heads | holding.second_pass)
            scans = scans and tuple(scan for scan in scans if heads >> scan.workload & 1)
            read = new_state(
                (heads, 0, 0, state.preemptors & heads, 0, 0, ages, holding, scans, None)
            )
        return self._outcomes(read, heads)

    def applied(self, state: State, heads: int, outcome: Outcome) -> State:
        queued, aside, gone, preemptors, barred, waking, ages, _, scans, memory = state
        step, holding, set_aside, equivalents, marked, unmarked, rescans, touched = outcome
        set_aside |= queued & equivalents
        aside |= set_aside
        if step.unstamps:
            ages = self._unstamped(ages, step.unstamps)
        if step.stamps:
            ages = self._stamped(ages, step.stamps)
        if scans or rescans:
            older = (s._replace(fresh=False) for s in scans if not heads >> s.workload & 1)
            scans = staled(sorted((*older, *rescans)), touched)
        after = (
            queued & ~(set_aside | step.granted),
            aside,
            gone,
            preemptors & ~unmarked | marked,
            barred | equivalents & ~(aside | gone),
            waking,
            ages,
            holding,
            scans,
            memory,
        )
        return new_state(after)

    def snapshot(self, state: State) -> Snapshot:
        return Snapshot(self.decisions.viewpoint, state)

    def _changes(self, before: State, step: Step, after: State) -> dict[int, Change]:
        workloads = self.scenario.workloads
        by = {each.victim: workloads[each.by].name for each in step.preemptions}
        ending = "finished" if step.verb == "finish" else "deleted"
        return {
            w: Change(workloads[w].name, old, new or ending, by.get(w))
            for w in range(self._count)
            if (old := before.status(w)) != (new := after.status(w))
        }

    def changes(self, before: State, move: Step, after: State) -> dict[str, str]:
        reasons = {each.victim: each.reason for each in move.preemptions}
        statuses = {}
        for w, change in self._changes(before, move, after).items():
            status = change.after
            if status == "evicting":
                status += f" {reasons[w]} {change.by}" if w in reasons else " AdmissionCheck"
            elif after.holding.held >> w & 1:
                flavors = after.holding.flavors_of(w, len(self.layout.asks[w]))
                status += f" {self.layout.describe(w, flavors)}"
            statuses[change.workload] = status
        return statuses


def _enabled_gates(scenario: Scenario, policy: Policy) -> frozenset[str]:
    """Also refuses whatever is not modelled for the release."""
    mechanics = policy._mechanics
    if use := mechanics.unmodelled(scenario):
        raise InputError(f"{use} is not modelled for Kueue {policy.release}")
    for gate, _ in scenario.gates:
        if gate not in mechanics.gates:
            raise InputError(
                f"feature gate {gate} is not modelled for Kueue {policy.release}, "
                f"which has {', '.join(mechanics.gates)}"
            )
    return frozenset(gate for gate, on in {**mechanics.gates, **dict(scenario.gates)}.items() if on)
