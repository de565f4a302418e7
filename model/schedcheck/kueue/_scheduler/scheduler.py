"""One scheduling cycle over the heads of the queues: Kueue's `pkg/scheduler/scheduler.go`."""

from collections.abc import Iterator, Mapping
from enum import Enum
from typing import NamedTuple

from attrs import evolve

from schedcheck.kueue._scheduler.attempt import Attempt
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.cluster import Cluster
from schedcheck.kueue._scheduler.entry_order import EntryOrder, holds_tournament
from schedcheck.kueue._scheduler.flavor_assigner import Assignment, Mode, get_assignment
from schedcheck.kueue._scheduler.layout import Demand, Flavors
from schedcheck.kueue._scheduler.notes import CycleNotes
from schedcheck.kueue._scheduler.state import (
    UNKNOWN_MESSAGE,
    Holding,
    LastAssignment,
    Queues,
    State,
    StatusMessage,
)
from schedcheck.kueue._scheduler.status_message import may_repeat
from schedcheck.kueue._scheduler.views import WorkloadInfo
from schedcheck.kueue._scheduler.workload_set import WorkloadSet, only
from schedcheck.plugin import Amount, Ties


class EntryStatus(Enum):
    GRANTED = "granted"  # it gets quota
    PLACED = "placed"  # its second pass is done
    PREEMPTS = "preempts"
    DEFERRED = "deferred"  # another head's victims will make room for it too
    BLOCKED = "blocked"  # no room and no victims
    OVERLAPS = "overlaps"  # it wants a victim that another head took
    OVERTAKEN = "overtaken"  # earlier heads took the room it counted on
    CONFLICTED = "conflicted"  # its evictions failed, as a victim's second pass was written first
    WITHHELD = "withheld"  # the policy keeps the room for another workload


class EntryResult(NamedTuple):
    workload: int
    status: EntryStatus
    assignment: Assignment


class Cycle:
    """A cycle's scratch work. Only the result of `schedule` leaves it, and `notes` if given."""

    def __init__(
        self, cluster: Cluster, state: State, ties: Ties, notes: CycleNotes | None = None
    ) -> None:
        self.cluster, self.state, self.ties, self.notes = cluster, state, ties, notes
        self.layout, self.mechanics = cluster.layout, cluster.mechanics
        self.snapshot = cluster.snapshot(state)
        self.usage_at_start = self.usage = cluster.usage(state.holding)
        self.preempted: set[int] = set()
        # The heads whose requests `usage` includes, in whole or as far as they are `held_back`.
        self.counted: set[int] = set()
        self.held_back: dict[int, Demand] = {}

    def schedule(self, heads: WorkloadSet) -> tuple[EntryResult, ...]:
        """What becomes of each head, in the order processed. Kueue: `schedule`."""
        results = []
        for tree in self.layout.in_tree.values():
            entries = self._entries(heads & tree, self.state.holding.second_pass & tree)
            waiting = {w: self._nominate(w) for w in entries}
            while waiting:
                w = self._next(waiting)
                results.append(EntryResult(w, *self._process_entry(w, waiting.pop(w))))
        placed = {each.workload for each in results if each.status is EntryStatus.PLACED}
        if placed and self.mechanics.evictions_conflict:
            return tuple(self._after_conflicts(each, placed) for each in results)
        return tuple(results)

    def _after_conflicts(self, entry: EntryResult, placed: set[int]) -> EntryResult:
        """A second pass races its own eviction, and one that fails may cancel the others.

        Kueue: `IssuePreemptions`.
        """
        targets, evicting = entry.assignment.targets, self.state.holding.evicting
        victims = [victim for victim, _ in targets if victim not in evicting]
        if entry.status is not EntryStatus.PREEMPTS or placed.isdisjoint(victims):
            return entry
        failed = {v for v in victims if v in placed and self.ties.pick((False, True))}
        if failed:
            failed |= {v for v in victims if v not in placed and self.ties.pick((False, True))}
        if left := tuple(each for each in targets if each[0] not in failed):
            return entry._replace(assignment=entry.assignment._replace(targets=left))
        return entry._replace(status=EntryStatus.CONFLICTED)

    def _entries(self, heads: WorkloadSet, second_pass: WorkloadSet) -> Iterator[int]:
        if not self.layout.scenario.fair_sharing:
            yield from heads | second_pass
            return
        # Fair sharing keeps one entry per queue, and a head displaces a second pass.
        for in_queue in self.layout.in_queue:
            if entries := heads & in_queue or second_pass & in_queue:
                yield self.ties.pick(list(entries))

    def _nominate(self, w: int) -> Assignment:
        """Every head is tried on the usage at the start of the cycle. Kueue: `nominate`."""
        if w in self.state.holding.held:
            return Assignment(Mode.FIT, ())
        assignment = self.ties.pick(self.cluster.assignments(self.state, w))
        if self.notes is not None:
            self.notes.reasons[w] = self.cluster.reasons(self.state, w, assignment)
        return assignment

    def _next(self, waiting: Mapping[int, Assignment]) -> int:
        if len(waiting) == 1:
            return next(iter(waiting))
        usage = self.usage if holds_tournament(self.cluster) else self.usage_at_start
        order = EntryOrder(self.cluster, self.snapshot, usage, waiting, self.ties)
        winner = order.pop()
        if self.notes is not None:
            for w in waiting.keys() - {winner}:
                self.notes.contests[winner, w] = order.entries(winner, w)
        return winner

    def _process_entry(self, w: int, assignment: Assignment) -> tuple[EntryStatus, Assignment]:
        """Kueue: `processEntry`."""
        if w in self.state.holding.held:
            return EntryStatus.PLACED, assignment
        overlaps = any(victim in self.preempted for victim, _ in assignment.targets)
        if overlaps:
            if "RecomputeAssignmentUponPreemptionTargetsOverlap" not in self.cluster.gates:
                return EntryStatus.OVERLAPS, assignment
            assignment = self._update_assignment(w, assignment)
        demand = self.layout.demand(w, assignment.flavors)
        if assignment.mode == Mode.NO_CANDIDATES:
            self._reserve_capacity(w, assignment, demand)
        if assignment.mode <= Mode.NO_CANDIDATES:
            return EntryStatus.BLOCKED, self._with_message(w, assignment, retried=overlaps)
        if overlaps and assignment.mode == Mode.FIT:
            self._add_usage(w, demand)
            return EntryStatus.DEFERRED, assignment
        victims = {victim for victim, _ in assignment.targets}
        if self.mechanics.pools_victims:
            credited = self.layout.queue_of[w] if self.mechanics.credits_preemptor else None
            usage = self._usage_without(self.preempted | victims, credited)
        else:
            usage, demand = self.usage, self._net_usage(demand, victims)
        if not usage.fits(self.layout.queue_of[w], demand):
            return EntryStatus.OVERTAKEN, assignment
        if self._withheld(w, usage, demand):
            return EntryStatus.WITHHELD, assignment
        self.preempted |= victims
        self._add_usage(w, demand)
        return EntryStatus.PREEMPTS if victims else EntryStatus.GRANTED, assignment

    def _with_message(self, w: int, assignment: Assignment, *, retried: bool) -> Assignment:
        """Adds a blocked head's status message, where that decides how its scan goes on."""
        if self.cluster.keeps_scans or not self.cluster.may_resume(w):
            return assignment
        holding = self.state.holding.released(self.layout.everyone - self.layout.tree_of[w])
        message = StatusMessage(
            holding=Holding(held=holding.held, flavors=holding.flavors),
            start=self.state.next_flavors(w),
            flavors=assignment.flavors,
            next_flavors=assignment.next_flavors,
        )
        if retried:
            # Its amounts come from the usage in the middle of the cycle, which no state holds.
            message = UNKNOWN_MESSAGE
        last = self.state.last_assignment(w)
        if last is None or last.message is None or not assignment.next_flavors:
            return assignment._replace(message=message)

        def attempt_at(said: StatusMessage) -> Attempt:
            state = State(Queues(queued=only(w)), said.holding, memory=self.state.memory)
            cluster = self.cluster if said.stage is None else self.cluster.formerly(said.stage)
            return cluster.attempt(state, w, self.ties)

        repeats = self.ties.pick(may_repeat(last.message, message, attempt_at))
        return assignment._replace(message=message, repeats=repeats)

    def _add_usage(self, w: int, demand: Demand) -> None:
        self.usage = self.usage.plus(self.layout.queue_of[w], demand)
        self.counted.add(w)

    def _usage_without(self, victims: set[int], credited: int | None = None) -> Usage:
        """Each victim's usage is taken from its own queue, or else from the one `credited`."""
        usage, holding = self.usage, self.state.holding
        for v in sorted(victims):
            queue = self.layout.queue_of[v] if credited is None else credited
            usage = usage.minus(queue, self.cluster.held_by(holding, v))
        return usage

    def _net_usage(self, demand: Demand, victims: set[int]) -> Demand:
        """What a head needs beyond what its victims free. Kueue: `netUsage`."""
        freed = [dict(self.cluster.held_by(self.state.holding, v)) for v in sorted(victims)]
        return tuple(
            (fr, max(amount - sum(each.get(fr, 0) for each in freed), 0)) for fr, amount in demand
        )

    def _update_assignment(self, w: int, first: Assignment) -> Assignment:
        """Tries the same flavors as if earlier heads' victims had gone.

        Kueue: `updateAssignmentIfNeeded`.
        """
        attempt = self.cluster.attempt(self.state, w, self.ties)
        holders = {v: holder for v, holder in attempt.holders.items() if v not in self.preempted}
        attempt = evolve(attempt, usage=self._usage_without(self.preempted), holders=holders)
        if self.notes is not None:
            attempt.notes = self.notes.reasons[w] = []
        return get_assignment(attempt, only=first.flavors)

    def _reserve_capacity(self, w: int, assignment: Assignment, demand: Demand) -> None:
        """Keeps later heads off the quota that a blocked head could not get back from them.

        Kueue: `reserveCapacityForUnreclaimablePreempt`.
        """
        layout, queue = self.layout, self.layout.queue_of[w]
        favoured = "PrioritizePreemptorWorkloads" in self.cluster.gates
        if (
            layout.queues[queue].reclaim_within_cohort == "Any"
            and not self.mechanics.always_holds_back
            and not (favoured and w in self.state.queues.preemptors)
        ):
            return
        held: list[tuple[int, Amount]] = []
        for fr, amount in demand:
            limit = layout.borrowing_limit[fr][queue] if assignment.borrowing_level else 0
            if limit is not None:
                room = layout.subtree_quota[fr][queue] + limit - self.usage.used[fr][queue]
                amount = max(min(amount, room), 0)
            held.append((fr, amount))
        self._add_usage(w, tuple(held))
        self.held_back[w] = tuple(held)
        if self.notes is not None:
            self.notes.held_back[w] = tuple(held)

    def _withheld(self, w: int, usage: Usage, demand: Demand) -> bool:
        """Whether the head would take quota that the policy keeps for waiting workloads."""
        layout, policy = self.layout, self.cluster.policy
        if policy._is_standard("reserves_for"):
            return False
        head = WorkloadInfo(self.snapshot, w)
        for other in (self.state.pending & layout.tree_of[w]) - only(w):
            if not policy.reserves_for(WorkloadInfo(self.snapshot, other), head):
                continue
            queue = layout.queue_of[other]
            if other in self.held_back:
                # What a blocked head holds back may be only a part of its request.
                usage = usage.minus(queue, self.held_back[other])
            elif other in self.counted:
                continue
            usage = usage.plus(queue, self._claim(other))
        return not usage.fits(layout.queue_of[w], demand)

    def _claim(self, w: int) -> Demand:
        """A waiting workload's request, in the flavors it gets now, or else in an empty cluster."""
        claim, tried = self.ties.pick(self.cluster.assignments(self.state, w)), set()
        start: Flavors = ()
        while claim.mode == Mode.NO_FIT and start not in tried:
            tried.add(start)
            empty = self.cluster.emptied(self.state, w)
            empty = empty._replace(last_assignments=(LastAssignment(w, start),))
            claim = self.ties.pick(self.cluster.by_release.assignments(empty, w))
            start = claim.next_flavors
        return () if claim.mode == Mode.NO_FIT else self.layout.demand(w, claim.flavors)
