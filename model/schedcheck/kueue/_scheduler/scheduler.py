"""One scheduling cycle over the heads of the queues."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from attrs import evolve

from schedcheck.kueue._scheduler.attempt import Attempt
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.flavor_assigner import Mode, Nomination, nominate
from schedcheck.kueue._scheduler.layout import Demand, Flavors, members
from schedcheck.kueue._scheduler.notes import Note
from schedcheck.kueue._scheduler.state import Holding, Refusal, Scan, State
from schedcheck.kueue._scheduler.status_message import may_repeat
from schedcheck.kueue._scheduler.views import Entry, Snapshot, WorkloadInfo
from schedcheck.plugin import Amount, Ties

if TYPE_CHECKING:
    from schedcheck.kueue._model.decisions import Decisions


class Fate(Enum):
    GRANTED = "granted"
    PLACED = "placed"  # its second pass is done
    PREEMPTS = "preempts"
    DEFERRED = "deferred"  # another head's victims will make room for it too
    BLOCKED = "blocked"  # no room and no victims
    OVERLAPS = "overlaps"  # it wants a victim that another head took
    OVERTAKEN = "overtaken"  # earlier heads took the room it counted on
    WITHHELD = "withheld"  # the policy keeps the room for another workload


class Turn(NamedTuple):
    workload: int
    fate: Fate
    nomination: Nomination


class Commentary:
    """What a cycle noted: per head, its reasons and how it compared with each later head."""

    def __init__(self) -> None:
        self.notes: dict[int, list[Note]] = {}
        self.contests: dict[tuple[int, int], tuple[Entry, Entry]] = {}
        self.held_back: dict[int, Demand] = {}


class Cycle:
    """A cycle's scratch work. Only `run`'s result leaves it."""

    def __init__(
        self,
        decisions: "Decisions",
        state: State,
        ties: Ties,
        commentary: Commentary | None = None,
    ) -> None:
        self.decisions, self.state, self.ties, self.commentary = decisions, state, ties, commentary
        self.layout, self.policy = decisions.layout, decisions.policy
        self.snapshot = Snapshot(decisions.viewpoint, state)
        self.holders = decisions.holders(self.snapshot, state.holding)
        self.start = self.usage = decisions.usage(state.holding)
        self.preempted: set[int] = set()
        self.counted: set[int] = set()
        self.held_back: dict[int, Demand] = {}

    def run(self, heads: int) -> tuple[Turn, ...]:
        turns = []
        for tree in self.layout.in_tree.values():
            entered = self._entrants(heads & tree, self.state.holding.second_pass & tree)
            waiting = {w: self._nomination(w) for w in entered}
            while waiting:
                w = self._next(waiting)
                turns.append(self._handle(w, waiting.pop(w)))
        return tuple(turns)

    def _entrants(self, heads: int, second_pass: int) -> Iterator[int]:
        if not self.layout.scenario.fair_sharing:
            yield from members(heads | second_pass)
            return
        # Fair sharing keeps one entry per queue, and a head displaces a second pass.
        for queue in self.layout.in_queue:
            if entries := heads & queue or second_pass & queue:
                yield self.ties.pick(list(members(entries)))

    def _nomination(self, w: int) -> Nomination:
        if self.state.holding.held >> w & 1:
            return Nomination(Mode.FIT, ())
        nomination = self.ties.pick(self.decisions.nominations(self.state, w))
        if self.commentary is not None:
            self.commentary.notes[w] = self.decisions.reasons(self.state, w, nomination)
        return nomination

    def _next(self, waiting: Mapping[int, Nomination]) -> int:
        if len(waiting) == 1:
            return next(iter(waiting))
        layout, queue_of = self.layout, self.layout.queue_of
        by_cohort = layout.scenario.fair_sharing and self.policy._mechanics.tournament
        usage = self.usage if by_cohort else self.start

        def entry(w: int, node: int) -> Entry:
            info, nomination = WorkloadInfo(self.snapshot, w), waiting[w]
            if not layout.scenario.fair_sharing:
                return Entry(info, nomination.borrowing_level)
            demand = layout.demand(w, nomination.flavors)
            admitted = usage.plus(queue_of[w], demand)
            borrows = admitted.borrows(node, (slot for slot, amount in demand if amount > 0))
            share = self.policy._mechanics.share(admitted, node)
            return Entry(info, nomination.borrowing_level, share, borrows)

        def first(finalists: Sequence[tuple[int, int]]) -> int:
            if len(finalists) == 1:
                return finalists[0][0]
            entries = [entry(w, node) for w, node in finalists]
            least = self.decisions.least("head_order", entries, self.policy.head_order)
            return self.ties.pick(least).workload._index

        def champion(node: int) -> int | None:
            if node < len(layout.queues):
                return next((w for w in waiting if queue_of[w] == node), None)
            winners = [(w, c) for c in layout.children[node] if (w := champion(c)) is not None]
            return first(winners) if winners else None

        if by_cohort:
            winner = champion(layout.root[queue_of[next(iter(waiting))]])
            assert winner is not None
        else:
            winner = first([(w, queue_of[w]) for w in waiting])
        if self.commentary is not None:
            for w in waiting.keys() - {winner}:
                mine, theirs = layout.rivals(queue_of[winner], queue_of[w])
                self.commentary.contests[winner, w] = entry(winner, mine), entry(w, theirs)
        return winner

    def _handle(self, w: int, nomination: Nomination) -> Turn:
        if self.state.holding.held >> w & 1:
            return Turn(w, Fate.PLACED, nomination)
        queue = self.layout.queue_of[w]
        overlaps = any(victim in self.preempted for victim, _ in nomination.victims)
        if (
            overlaps
            and "RecomputeAssignmentUponPreemptionTargetsOverlap" not in self.snapshot.gates
        ):
            return Turn(w, Fate.OVERLAPS, nomination)
        if overlaps:
            nomination = self._nominate_again(w, nomination)
        demand = self.layout.demand(w, nomination.flavors)
        if nomination.mode == Mode.NO_CANDIDATES:
            self._hold_back(w, nomination, demand)
        if nomination.mode <= Mode.NO_CANDIDATES:
            return self._blocked(w, nomination)
        if overlaps and nomination.mode == Mode.FIT:
            self._count(w, demand)
            return Turn(w, Fate.DEFERRED, nomination)
        victims = {victim for victim, _ in nomination.victims}
        if self.policy._mechanics.pools_victims:
            usage = self._without(self.preempted | victims)
        else:
            usage, demand = self.usage, self._net(demand, victims)
        if not usage.fits(queue, demand):
            return Turn(w, Fate.OVERTAKEN, nomination)
        if self._withheld(w, usage, demand):
            return Turn(w, Fate.WITHHELD, nomination)
        self.preempted |= victims
        self._count(w, demand)
        return Turn(w, Fate.PREEMPTS if victims else Fate.GRANTED, nomination)

    def _blocked(self, w: int, nomination: Nomination) -> Turn:
        if self.policy._mechanics.keeps_scans or not self.layout.may_resume(w):
            return Turn(w, Fate.BLOCKED, nomination)
        holding = self.state.holding.released(~self.layout.tree_of[w])
        holding = Holding(holding.held, flavors=holding.flavors)
        said = Refusal(holding, self.state.resume(w), nomination.flavors, nomination.resume)
        last = next((scan.said for scan in self.state.scans if scan.workload == w), None)
        if last is None or not nomination.resume:
            return Turn(w, Fate.BLOCKED, nomination._replace(said=said))

        def attempt_at(refusal: Refusal) -> Attempt:
            return self.decisions.attempt(State(1 << w, holding=refusal.holding), w, self.ties)

        repeats = self.ties.pick(may_repeat(last, said, attempt_at))
        return Turn(w, Fate.BLOCKED, nomination._replace(said=said, repeats=repeats))

    def _count(self, w: int, demand: Demand) -> None:
        self.usage = self.usage.plus(self.layout.queue_of[w], demand)
        self.counted.add(w)

    def _without(self, victims: set[int]) -> Usage:
        usage = self.usage
        for victim in sorted(victims):
            usage = usage.minus(self.holders[victim].queue, self.holders[victim].demand)
        return usage

    def _net(self, demand: Demand, victims: set[int]) -> Demand:
        freed = [dict(self.holders[victim].demand) for victim in sorted(victims)]
        return tuple((s, max(amount - sum(f.get(s, 0) for f in freed), 0)) for s, amount in demand)

    def _nominate_again(self, w: int, first: Nomination) -> Nomination:
        """In the same flavors, as if the victims of earlier heads had already gone."""
        attempt = self.decisions.attempt(self.state, w, self.ties)
        holders = {v: holder for v, holder in self.holders.items() if v not in self.preempted}
        attempt = evolve(attempt, usage=self._without(self.preempted), holders=holders)
        if self.commentary is not None:
            attempt.notes = self.commentary.notes[w] = []
        return nominate(attempt, only=first.flavors)

    def _hold_back(self, w: int, nomination: Nomination, demand: Demand) -> None:
        """Keep later heads off the quota that a blocked head could not get back from them."""
        layout, queue = self.layout, self.layout.queue_of[w]
        favoured = "PrioritizePreemptorWorkloads" in self.snapshot.gates
        if (
            layout.queues[queue].reclaim_within_cohort == "Any"
            and not self.policy._mechanics.always_holds_back
            and not (favoured and self.state.preemptors >> w & 1)
        ):
            return
        held: list[tuple[int, Amount]] = []
        for slot, amount in demand:
            limit = layout.borrowing_limit[slot][queue] if nomination.borrowing_level else 0
            if limit is not None:
                room = layout.quota[slot][queue] + limit - self.usage.used[slot][queue]
                amount = max(min(amount, room), 0)
            held.append((slot, amount))
        self._count(w, tuple(held))
        self.held_back[w] = tuple(held)
        if self.commentary is not None:
            self.commentary.held_back[w] = tuple(held)

    def _withheld(self, w: int, usage: Usage, demand: Demand) -> bool:
        """Whether the head would take quota that the policy keeps for waiting workloads."""
        if not self.decisions.replaced("reserves_for"):
            return False
        layout, head = self.layout, WorkloadInfo(self.snapshot, w)
        for other in members(self.state.pending & layout.tree_of[w] & ~(1 << w)):
            if not self.policy.reserves_for(WorkloadInfo(self.snapshot, other), head):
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
        claim, tried = self.ties.pick(self.decisions.nominations(self.state, w)), set()
        resume: Flavors = ()
        while claim.mode == Mode.NO_FIT and resume not in tried:
            tried.add(resume)
            empty = State(scans=(Scan(w, resume),))
            claim = self.ties.pick(self.decisions.judge.nominations(empty, w))
            resume = claim.resume
        return () if claim.mode == Mode.NO_FIT else self.layout.demand(w, claim.flavors)
