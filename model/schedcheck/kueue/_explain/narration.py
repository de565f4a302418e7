"""One sentence for each step, with the scheduler's reason and the numbers it compared."""

from collections.abc import Iterator

from schedcheck.kueue._explain.cycles import ExplainedCycle, explain_cycle
from schedcheck.kueue._explain.terms import Terms
from schedcheck.kueue._explain.words import Words, listed, requests_text, share_text
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._scheduler.flavor_assigner import Mode
from schedcheck.kueue._scheduler.notes import PutBack, Shortage, Weighed
from schedcheck.kueue._scheduler.scheduler import EntryResult, EntryStatus
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.kueue._scheduler.workload_set import only, set_of


def sentence(model: KueueModel, before: State, step: Step, after: State) -> str:
    words = Words(model.layout)
    if step.verb == "cycle":
        clauses = "; ".join(_CycleTeller(explain_cycle(model, before, step, after)).clauses())
        outcomes = sum(other.verb == "cycle" for other, _ in model.moves(before))
        tie = f", in one of {outcomes} ways that Kueue may break a tie" * (outcomes > 1)
        return f"Cycle{tie}: {clauses or 'the policy offers no head'}."
    woken = before.inadmissible & after.queued
    if step.workload is None:
        return f"The wake-up requeues {words.names(woken) if woken else 'nobody'}."
    w = step.workload
    workload = model.scenario.workloads[w]
    passed = "waits for its second pass" if w in after.holding.second_pass else "is admitted"
    text = {
        "submit": f"is submitted to {workload.queue}, asking for {requests_text(workload)} "
        f"at priority {workload.priority}",
        "evicted": {
            "requeued": "releases its quota and queues again",
            "replaced": "releases its quota, and a new Pod queues in its place",
            "gone": "releases its quota and does not come back",
        }[workload.after_eviction],
        "finish": "finishes",
        "delete": "is deleted",
        "check-ready": f"passes its admission check and {passed}",
        "check-retry": "is told by its admission check to retry, and is evicted",
    }[step.verb]
    if w in after.inadmissible - before.inadmissible:
        text += ", but is set aside untried: an equivalent workload did not fit"
    newly_due = after.queues.requeue_due - before.queues.requeue_due
    if woken:
        text += f", which wakes {words.names(woken)}"
    elif sleepers := after.inadmissible & newly_due - only(w):
        text += f"; a wake-up for {words.names(sleepers)} is now due"
    return f"{words.name(w)} {text}."


class _CycleTeller(Words):
    def __init__(self, cycle: ExplainedCycle) -> None:
        super().__init__(cycle.model.layout)
        self.cycle, self.before, self.after = cycle, cycle.before, cycle.after
        self.notes = cycle.notes.reasons
        self.usage = cycle.model.decisions.usage(cycle.before.holding)

    def clauses(self) -> Iterator[str]:
        entries = list(self.cycle.entries.values())
        for index, entry in enumerate(entries):
            w = entry.workload
            lead = self._lead(entry, entries[index + 1 :])
            yield f"{self.name(w)}{self._as_head(w)} {lead}{self._result(entry)}"
        untried = self.after.inadmissible & self.before.queued - set_of(self.cycle.entries)
        if untried:
            yield f"the equivalent {self.names(untried)} is set aside untried"
        if displaced := self.after.holding.second_pass:
            yield f"the second pass of {self.names(displaced)} is displaced by its queue's head"

    def _as_head(self, w: int) -> str:
        """Says whom it stands in front of, where that may surprise."""
        model, terms = self.cycle.model, Terms(self.cycle.model)
        if w not in self.before.queued:
            return ""
        behind = list(self.before.queued & terms.layout.peers(w))
        if passed := [other for other in behind if terms.ahead(self.before, other, w)]:
            sticky = model.policy._is_sticky and w in self.before.queues.preemptors
            sticky = sticky and not model.policy._replaces("queue_order")
            others = listed(f"{self.name(x)} (priority {self.priority(x)})" for x in passed)
            head = f"the {'sticky ' * bool(sticky)}head of {self.queue(w)}"
            return f" (priority {self.priority(w)}), {head} in front of {others},"
        able = [other for other in behind if terms.could_proceed(self.before, other)]
        if able and self.cycle.entries[w].status is EntryStatus.BLOCKED:
            return f", the head of {self.queue(w)} in front of {listed(map(self.name, able))},"
        return ""

    def _lead(self, entry: EntryResult, later: list[EntryResult]) -> str:
        """Why it goes before a head that loses by it."""
        w, contests = entry.workload, self.cycle.notes.contests
        if (
            entry.status not in (EntryStatus.GRANTED, EntryStatus.PREEMPTS)
            and w not in self.cycle.notes.held_back
        ):
            return ""
        losers = (
            t.workload for t in later if t.status in (EntryStatus.OVERTAKEN, EntryStatus.OVERLAPS)
        )
        other = next((each for each in losers if (w, each) in contests), None)
        if other is None:
            return ""
        criterion, mine, theirs = self.cycle.deciding(w, other)
        reason = {
            "preemptor": "it is a preemptor",
            "priority": f"priority {self.priority(w)} against {self.priority(other)}",
            "age": "it is older",
            "policy": "by the policy's order",
            "tournament": "by the contest between cohorts",
            "tie": "a tie",
        }.get(criterion, criterion)
        a, b = map(
            self.node, self.layout.almost_lcas(self.layout.queue_of[w], self.layout.queue_of[other])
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

    def _result(self, entry: EntryResult) -> str:
        w, status, assignment = entry.workload, entry.status, entry.assignment
        if status is EntryStatus.PLACED:
            return "completes its second pass and is admitted"
        if status is EntryStatus.BLOCKED:
            return f"{self._need(entry)}, {self._blocked(entry)}"
        if status is EntryStatus.PREEMPTS:
            return f"{self._need(entry)}, so it {self._preemptions(entry)}"
        demand = self.layout.demand(w, assignment.flavors)
        if status is EntryStatus.GRANTED:
            verb = "reserves" if w in self.after.holding.reserved else "is admitted with"
            usage, queue = (
                self.cycle.model.decisions.usage(self.after.holding),
                self.layout.queue_of[w],
            )
            borrowing = ", borrowing" if usage.borrows(queue, (fr for fr, _ in demand)) else ""
            return f"{verb} {self.demand(demand)}{borrowing}"
        if (
            status is EntryStatus.OVERTAKEN
            and assignment.mode == Mode.FIT
            and self._shortages(entry)
        ):
            need = self._need(entry)
            return f"{need}, yet is nominated as fitting, so it preempts nobody"
        wanted = self.demand(demand)
        return {
            EntryStatus.OVERTAKEN: f"is skipped, as there is no room left for {wanted}",
            EntryStatus.OVERLAPS: "is skipped, as an earlier head has taken one of its victims",
            EntryStatus.DEFERRED: "waits for the room that an earlier head's victims will leave",
            EntryStatus.WITHHELD: "is skipped, as the policy keeps the quota for another workload",
        }[status]

    def _shortages(self, entry: EntryResult) -> list[Shortage]:
        """Those in the flavors chosen, or all if none could be chosen."""
        w, assignment = entry.workload, entry.assignment
        found = {note.flavor_resource: note for note in self.notes[w] if isinstance(note, Shortage)}
        chosen = dict(self.layout.demand(w, assignment.flavors))
        return [n for fr, n in found.items() if assignment.mode == Mode.NO_FIT or fr in chosen]

    def _need(self, entry: EntryResult) -> str:
        queue = self.queue(entry.workload)
        needs = [
            f"{self.amount(note.flavor_resource, note.amount)} where "
            + (
                f"{queue} can never have more than {self.number(note.flavor_resource, note.ever)}"
                if note.amount > note.ever
                else f"{self.number(note.flavor_resource, note.available)} is available"
            )
            for note in self._shortages(entry)
        ]
        return f"needs {listed(needs)}" if needs else f"has no flavor in {queue} to use"

    def _blocked(self, entry: EntryResult) -> str:
        w, assignment = entry.workload, entry.assignment
        why = ""
        if assignment.mode == Mode.NO_CANDIDATES:
            decisions = self.cycle.model.decisions
            spared = decisions.policy._replaces("may_preempt") and decisions.could_proceed(
                self.before, w
            )
            why = f"finds too few victims{' that the policy allows' * spared}, "
        elif (shortages := self._shortages(entry)) and all(n.amount <= n.ever for n in shortages):
            why = "may not preempt while borrowing, "
        if held := tuple(pair for pair in self.cycle.notes.held_back.get(w, ()) if pair[1]):
            later = list(self.cycle.entries)[-1] != w
            why += f"keeps {self.demand(held)} from later heads, " * later
        if w in self.after.inadmissible:
            return f"{why}and is set aside"
        return f"{why}and stays queued" + " with flavors left to try" * bool(
            assignment.next_flavors
        )

    def _preemptions(self, entry: EntryResult) -> str:
        w = entry.workload
        fresh = [each.victim for each in self.cycle.step.preemptions if each.by == w]
        if not fresh:
            leaving = listed(self.name(victim) for victim, _ in entry.assignment.targets)
            return f"still waits for {leaving} to leave"
        text = "preempts " + listed(
            f"{self.name(victim)} ({self._ground(entry, self.cycle.weighed(w, victim))})"
            for victim in fresh
        )
        if spared := [note.candidate for note in self.notes[w] if isinstance(note, PutBack)]:
            text += f", having counted {listed(map(self.name, spared))} as gone and then put back"
        return text

    def _ground(self, entry: EntryResult, note: Weighed) -> str:
        w, victim = entry.workload, note.candidate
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
            f"{self.amount(fr, self.usage.used[fr][queue])} on a quota of "
            f"{self.number(fr, self.layout.subtree_quota[fr][queue])}"
            for fr in [n.flavor_resource for n in self._shortages(entry)]
            or range(len(self.layout.flavor_resources))
            if self.usage.exceeds(queue, fr)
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
