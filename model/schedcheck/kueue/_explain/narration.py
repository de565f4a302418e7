"""One sentence for each step, with the scheduler's reason and the numbers it compared."""

from collections.abc import Iterator

from schedcheck.kueue._explain.cycles import Minutes, minutes_of
from schedcheck.kueue._explain.terms import Terms
from schedcheck.kueue._explain.words import Words, listed, requests_text, share_text
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._scheduler.flavor_assigner import Mode
from schedcheck.kueue._scheduler.layout import members
from schedcheck.kueue._scheduler.notes import PutBack, Shortage, Weighed
from schedcheck.kueue._scheduler.scheduler import Fate, Turn
from schedcheck.kueue._scheduler.state import State, Step


def sentence(model: KueueModel, before: State, step: Step, after: State) -> str:
    words = Words(model.layout)
    if step.verb == "cycle":
        clauses = "; ".join(_CycleTeller(minutes_of(model, before, step, after)).clauses())
        outcomes = sum(other.verb == "cycle" for other, _ in model.moves(before))
        tie = f", in one of {outcomes} ways that Kueue may break a tie" * (outcomes > 1)
        return f"Cycle{tie}: {clauses or 'the policy offers no head'}."
    woken = before.inadmissible & after.queued
    if step.workload is None:
        return f"The wake-up requeues {words.names(woken) if woken else 'nobody'}."
    w, bit = step.workload, 1 << step.workload
    workload = model.scenario.workloads[w]
    passed = "waits for its second pass" if after.holding.second_pass & bit else "is admitted"
    text = {
        "submit": f"is submitted to {workload.queue}, asking for {requests_text(workload)} "
        f"at priority {workload.priority}",
        "evicted": "releases its quota and queues again",
        "finish": "finishes",
        "delete": "is deleted",
        "check-ready": f"passes its admission check and {passed}",
        "check-retry": "is told by its admission check to retry, and is evicted",
    }[step.verb]
    if after.inadmissible & ~before.inadmissible & bit:
        text += ", but is set aside untried: an equivalent workload did not fit"
    if woken:
        text += f", which wakes {words.names(woken)}"
    elif sleepers := after.inadmissible & after.waking & ~before.waking & ~bit:
        text += f"; a wake-up for {words.names(sleepers)} is now due"
    return f"{workload.name} {text}."


class _CycleTeller(Words):
    def __init__(self, minutes: Minutes) -> None:
        super().__init__(minutes.model.layout)
        self.minutes, self.before, self.after = minutes, minutes.before, minutes.after
        self.notes = minutes.commentary.notes
        self.usage = minutes.model.decisions.usage(minutes.before.holding)

    def clauses(self) -> Iterator[str]:
        turns = list(self.minutes.turns.values())
        for index, turn in enumerate(turns):
            w = turn.workload
            lead = self._lead(turn, turns[index + 1 :])
            yield f"{self.name(w)}{self._as_head(w)} {lead}{self._fate(turn)}"
        untried = (
            self.after.inadmissible & self.before.queued & ~sum(1 << t.workload for t in turns)
        )
        if untried:
            yield f"the equivalent {self.names(untried)} is set aside untried"
        if displaced := self.after.holding.second_pass:
            yield f"the second pass of {self.names(displaced)} is displaced by its queue's head"

    def _as_head(self, w: int) -> str:
        """Says whom it stands in front of, where that may surprise."""
        model, terms = self.minutes.model, Terms(self.minutes.model)
        if not self.before.queued >> w & 1:
            return ""
        behind = list(members(self.before.queued & terms.peers(w)))
        if passed := [other for other in behind if terms.ahead(self.before, other, w)]:
            sticky = model.policy._mechanics.sticky and self.before.preemptors >> w & 1
            sticky = sticky and not model.decisions.replaced("queue_order")
            others = listed(f"{self.name(x)} (priority {self.priority(x)})" for x in passed)
            head = f"the {'sticky ' * bool(sticky)}head of {self.queue(w)}"
            return f" (priority {self.priority(w)}), {head} in front of {others},"
        able = [other for other in behind if terms.could_proceed(self.before, other)]
        if able and self.minutes.turns[w].fate is Fate.BLOCKED:
            return f", the head of {self.queue(w)} in front of {listed(map(self.name, able))},"
        return ""

    def _lead(self, turn: Turn, later: list[Turn]) -> str:
        """Why it goes before a head that loses by it."""
        w, contests = turn.workload, self.minutes.commentary.contests
        if (
            turn.fate not in (Fate.GRANTED, Fate.PREEMPTS)
            and w not in self.minutes.commentary.held_back
        ):
            return ""
        losers = (t.workload for t in later if t.fate in (Fate.OVERTAKEN, Fate.OVERLAPS))
        other = next((each for each in losers if (w, each) in contests), None)
        if other is None:
            return ""
        criterion, mine, theirs = self.minutes.deciding(w, other)
        reason = {
            "preemptor": "it is a preemptor",
            "priority": f"priority {self.priority(w)} against {self.priority(other)}",
            "age": "it is older",
            "policy": "by the policy's order",
            "tournament": "by the contest between cohorts",
            "tie": "a tie",
        }.get(criterion, criterion)
        a, b = map(
            self.node, self.layout.rivals(self.layout.queue_of[w], self.layout.queue_of[other])
        )
        if criterion == "share":
            reason = (
                f"with each admitted, {a} has share {share_text(mine)} and {b} {share_text(theirs)}"
            )
        elif criterion == "borrowing" and isinstance(mine, bool):
            reason = f"{b} would borrow and {a} would not"
        elif criterion == "borrowing":
            reason = f"borrowing level {mine} against {theirs}"
        return f"goes before {self.name(other)} ({reason}) and "

    def _fate(self, turn: Turn) -> str:
        w, fate, nomination = turn.workload, turn.fate, turn.nomination
        if fate is Fate.PLACED:
            return "completes its second pass and is admitted"
        if fate is Fate.BLOCKED:
            return f"{self._need(turn)}, {self._blocked(turn)}"
        if fate is Fate.PREEMPTS:
            return f"{self._need(turn)}, so it {self._preemptions(turn)}"
        demand = self.layout.demand(w, nomination.flavors)
        if fate is Fate.GRANTED:
            verb = "reserves" if self.after.holding.reserved >> w & 1 else "is admitted with"
            usage, queue = (
                self.minutes.model.decisions.usage(self.after.holding),
                self.layout.queue_of[w],
            )
            borrowing = ", borrowing" if usage.borrows(queue, (slot for slot, _ in demand)) else ""
            return f"{verb} {self.demand(demand)}{borrowing}"
        if fate is Fate.OVERTAKEN and nomination.mode == Mode.FIT and self._shortages(turn):
            return f"{self._need(turn)}, yet is nominated as fitting, so it preempts nobody"
        return {
            Fate.OVERTAKEN: f"is skipped, as there is no room left for {self.demand(demand)}",
            Fate.OVERLAPS: "is skipped, as an earlier head has taken one of its victims",
            Fate.DEFERRED: "waits for the room that an earlier head's victims will leave",
            Fate.WITHHELD: "is skipped, as the policy keeps the quota for another workload",
        }[fate]

    def _shortages(self, turn: Turn) -> list[Shortage]:
        """Those in the flavors chosen, or all if none could be chosen."""
        w, nomination = turn.workload, turn.nomination
        found = {note.slot: note for note in self.notes[w] if isinstance(note, Shortage)}
        chosen = dict(self.layout.demand(w, nomination.flavors))
        return [n for slot, n in found.items() if nomination.mode == Mode.NO_FIT or slot in chosen]

    def _need(self, turn: Turn) -> str:
        queue = self.queue(turn.workload)
        needs = [
            f"{self.amount(note.slot, note.amount)} where "
            + (
                f"{queue} can never have more than {self.number(note.slot, note.ever)}"
                if note.amount > note.ever
                else f"{self.number(note.slot, note.available)} is available"
            )
            for note in self._shortages(turn)
        ]
        return f"needs {listed(needs)}" if needs else f"has no flavor in {queue} to use"

    def _blocked(self, turn: Turn) -> str:
        w, nomination = turn.workload, turn.nomination
        why = ""
        if nomination.mode == Mode.NO_CANDIDATES:
            decisions = self.minutes.model.decisions
            spared = decisions.replaced("may_preempt") and decisions.could_proceed(self.before, w)
            why = f"finds too few victims{' that the policy allows' * spared}, "
        elif (shortages := self._shortages(turn)) and all(n.amount <= n.ever for n in shortages):
            why = "may not preempt while borrowing, "
        if held := tuple(pair for pair in self.minutes.commentary.held_back.get(w, ()) if pair[1]):
            later = list(self.minutes.turns)[-1] != w
            why += f"keeps {self.demand(held)} from later heads, " * later
        if self.after.inadmissible >> w & 1:
            return f"{why}and is set aside"
        return f"{why}and stays queued" + " with flavors left to try" * bool(nomination.resume)

    def _preemptions(self, turn: Turn) -> str:
        w = turn.workload
        fresh = [each.victim for each in self.minutes.step.preemptions if each.by == w]
        if not fresh:
            leaving = listed(self.name(victim) for victim, _ in turn.nomination.victims)
            return f"still waits for {leaving} to leave"
        text = "preempts " + listed(
            f"{self.name(victim)} ({self._ground(turn, self.minutes.weighed(w, victim))})"
            for victim in fresh
        )
        if spared := [note.candidate for note in self.notes[w] if isinstance(note, PutBack)]:
            text += f", having counted {listed(map(self.name, spared))} as gone and then put back"
        return text

    def _ground(self, turn: Turn, note: Weighed) -> str:
        w, victim = turn.workload, note.candidate
        ranks = f"priority {self.priority(victim)} against {self.priority(w)}"
        if shares := note.shares:
            own, rival = self.node(shares.preemptor_node), self.node(shares.victim_node)
            mine = f"{own} would have share {share_text(shares.preemptor)}"
            after = f"{rival}'s {share_text(shares.victim_after)} without it"
            if note.rule == "final-share":
                return f"{mine}, no more than {after}"
            if note.rule == "initial-share":
                return f"{mine}, less than {rival}'s {share_text(shares.victim_before)}"
            return f"{ranks}, which borrowWithinCohort accepts although {mine}, above {after}"
        if note.rule == "own-queue":
            return f"same queue, {ranks}" + ", and newer" * (
                self.priority(victim) == self.priority(w)
            )
        queue = self.layout.queue_of[victim]
        over = listed(
            f"{self.amount(slot, self.usage.used[slot][queue])} on a quota of "
            f"{self.number(slot, self.layout.quota[slot][queue])}"
            for slot in [n.slot for n in self._shortages(turn)] or range(len(self.layout.slots))
            if self.usage.exceeds(queue, slot)
        )
        mine = self.queue(w)
        return (
            f"{self.queue(victim)} uses {over}; "
            + {
                "nominal": f"{mine} reclaims its own",
                "subtree": f"{mine} reclaims its cohort's own",
                "while-borrowing": f"{ranks}, so {mine} may preempt while borrowing",
                "nominal-after-preemption": f"{mine} is within its quota once its victims are gone",
            }[note.rule or ""]
        )
