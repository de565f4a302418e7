"""Each step in words, with the scheduler's reason and the numbers it compared."""

from collections.abc import Iterator

from attrs import evolve

from schedcheck.kueue._explain import nested_cohorts, timed_words
from schedcheck.kueue._explain.cycles import ExplainedCycle, explain_cycle
from schedcheck.kueue._explain.edits import edit_text, failures_text, restart_text, submitted_to
from schedcheck.kueue._explain.terms import Terms
from schedcheck.kueue._explain.words import MarkedWords, listed, requests_text, share_text
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._scheduler.flavor_assigner import Mode
from schedcheck.kueue._scheduler.notes import PutBack, Shares, Shortage, Weighed
from schedcheck.kueue._scheduler.pieces import VICTIMS
from schedcheck.kueue._scheduler.scheduler import EntryResult, EntryStatus
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.kueue._scheduler.workload_set import WorkloadSet, only, set_of
from schedcheck.plugin import Sentence


def sentence(model: KueueModel, before: State, step: Step, after: State) -> Sentence:
    model = model.at(before)
    if step.verb == "edit":
        return Sentence(edit_text(model, before, step, after))
    if step.verb == "restart":
        return Sentence(restart_text(model, before, after))
    priorities = "".join(_new_priorities(model, before, after))
    priorities += timed_words.new_order(model, before, step, after)
    if step.verb in timed_words.OF_USAGE:
        return Sentence(timed_words.of_usage(model, before, step, after))
    if step.verb != "cycle":
        return Sentence(_event(model, before, step, after) + priorities)
    if step.event == "resume":
        lead = "All pods are ready, so the cycle goes on with what it decided at its start"
        return Sentence(f"{lead}: {cycle_text(model, before, step, after)}{priorities}")
    # The order of usage that an admission leaves is no tie.
    ends = {
        (s, end._replace(usage_order=None))
        for s, end in model.moves(before)
        if s.event == step.event
    }
    outcomes = len(ends)
    tie = f", in one of {outcomes} ways that Kueue may break a tie" * (outcomes > 1)
    return Sentence(f"Cycle{tie}: {cycle_text(model, before, step, after)}{priorities}")


def _new_priorities(model: KueueModel, before: State, after: State) -> Iterator[str]:
    decisions, words = model.decisions, MarkedWords(model.layout)
    for w in after.live if decisions.own_priorities else ():
        old = model.layout.workloads[w].priority
        if w in before.live:
            old = decisions.priority(before, w)
        if (new := decisions.priority(after, w)) != old:
            yield f" The effective priority of {words.name(w)} goes from {old} to {new}."


def cycle_text(model: KueueModel, before: State, step: Step, after: State) -> str:
    """What each head does, in the order in which they are tried, with the names marked."""
    cycle = explain_cycle(model, before, step, after)
    sentences = _CycleTeller(cycle).sentences(timed_words.told_now(cycle, before))
    told = " ".join((*sentences, *timed_words.of_blocking(model, before, after)))
    return told + failures_text(model, step) or "the policy offers no head."


def _event(model: KueueModel, before: State, step: Step, after: State) -> str:
    words, woken = MarkedWords(model.layout), before.inadmissible & after.queued
    if step.verb == "reconcile":
        return nested_cohorts.reconcile_text(words, before, after)
    if step.workload is None and not woken:
        return "A wake-up that was due finds no workload set aside."
    if step.workload is None:
        return f"The wake-up returns {words.names(woken)} to the queue."
    w = step.workload
    workload = model.scenario.workloads[w]
    passed = "waits for its second pass" if w in after.holding.second_pass else "is admitted"
    text = {
        "submit": f"is submitted to {Sentence.name(submitted_to(model, w))}"
        f"{timed_words.through(model, w)} at priority {workload.priority}, "
        f"asking for {requests_text(workload, Sentence.name)}",
        "evicted": {
            "requeued": "stops, releases its quota and queues again",
            "replaced": "stops and releases its quota, and a new Pod queues in its place",
            "gone": "stops, releases its quota and does not come back",
        }[workload.after_eviction],
        "finish": "finishes",
        "delete": "is deleted",
        "check-ready": f"passes its admission check and {passed}",
        "check-retry": "is told by its admission check to retry, and is evicted",
        **timed_words.of_workload(w, after),
    }[step.verb]
    text = f"Workload {words.name(w)} {text}."
    if w in after.pending and not model.at(after).layout.active[model.at(after).layout.queue_of[w]]:
        text += " Its queue is stopped or missing." * bool(after.course)
    elif w in after.inadmissible - before.inadmissible:
        text += " It is set aside untried, because an equivalent workload did not fit."
    newly_due = after.queues.requeue_due - before.queues.requeue_due
    if woken:
        text += f" That wakes {words.names(woken)}."
    elif sleepers := after.inadmissible & newly_due - only(w):
        text += f" A wake-up for {words.names(sleepers)} is now due."
    return text


class _CycleTeller(MarkedWords):
    def __init__(self, cycle: ExplainedCycle) -> None:
        super().__init__(cycle.model.layout)
        self.cycle, self.before, self.after = cycle, cycle.before, cycle.after
        self.notes = cycle.notes.reasons
        self.usage = cycle.model.decisions.usage(cycle.before.holding)

    def priority(self, w: int) -> int:
        return self.cycle.model.decisions.priority(self.before, w)

    def sentences(self, told: WorkloadSet) -> Iterator[str]:
        entries = list(self.cycle.entries.values())
        for index, entry in enumerate(entries):
            if entry.workload not in told:
                continue
            yield from self._as_head(entry.workload)
            yield from self._resumed(entry)
            yield from self._lead(entry, entries[index + 1 :])
            yield f"{self.name(entry.workload)} {self._result(entry)}"
        if self.after.timers and self.after.timers.blocked:
            return
        for w in self.after.inadmissible & self.before.queued - set_of(self.cycle.entries):
            yield f"{self.name(w)} is set aside untried, as equivalent to a head that did not fit."
        if displaced := self.after.holding.second_pass:
            yield f"The second pass of {self.names(displaced)} is displaced by its queue's head."

    def _as_head(self, w: int) -> Iterator[str]:
        """Says whom it stands in front of, where that may surprise."""
        model, terms = self.cycle.model, Terms(self.cycle.model)
        if w not in self.before.queued:
            return
        behind = list(self.before.queued & terms.layout.peers(w))
        if by_usage := timed_words.of_head(model, self.before, w, behind):
            yield by_usage
            return
        if passed := [other for other in behind if terms.ahead(self.before, other, w)]:
            sticky = model.policy._is_sticky and w in self.before.queues.preemptors
            sticky = sticky and not model.policy._replaces("queue_order")
            others = listed(
                f"the older {self.name(x)}"
                if self.priority(x) == self.priority(w)
                else f"{self.name(x)} (priority {self.priority(x)} against {self.priority(w)})"
                for x in passed
            )
            role = "has preempted, so it stays the sticky" if sticky else "is the"
            yield f"{self.name(w)} {role} head of {self.queue(w)}, in front of {others}."
        elif self.cycle.entries[w].status is EntryStatus.BLOCKED and (
            able := [other for other in behind if terms.could_proceed(self.before, other)]
        ):
            yield f"{self.name(w)} is the head of {self.queue(w)}, in front of {self.names(able)}."

    def _resumed(self, entry: EntryResult) -> Iterator[str]:
        """Names the flavors that a blocked head did not even look at."""
        w = entry.workload
        starts = zip(self.layout.asks[w], self.before.next_flavors(w), strict=False)
        skipped = [each.flavor for ask, start in starts for each in ask.options[:start]]
        if skipped and entry.status is EntryStatus.BLOCKED:
            yield (
                f"{self.name(w)} resumes its search of the flavors where it last stopped, after "
                f"{listed(map(Sentence.name, dict.fromkeys(skipped)))}."
            )

    def _lead(self, entry: EntryResult, later: list[EntryResult]) -> Iterator[str]:
        """Why it goes before a head that loses by it."""
        w, contests = entry.workload, self.cycle.notes.contests
        if (
            entry.status not in (EntryStatus.GRANTED, EntryStatus.PREEMPTS)
            and w not in self.cycle.notes.held_back
        ):
            return
        losers = (
            t.workload for t in later if t.status in (EntryStatus.OVERTAKEN, EntryStatus.OVERLAPS)
        )
        other = next((each for each in losers if (w, each) in contests), None)
        if other is not None:
            yield f"{self.name(w)} goes before {self.name(other)}, {self._why_first(w, other)}."

    def _why_first(self, w: int, other: int) -> str:
        criterion, mine, theirs = self.cycle.deciding(w, other)
        queue_of = self.layout.queue_of
        a, b = map(self.node, self.layout.almost_lcas(queue_of[w], queue_of[other]))
        if criterion == "share":
            return (
                f"because it would leave {a} with the lower share "
                f"({share_text(mine)}, against {share_text(theirs)} for {b})"
            )
        if criterion == "borrowing" and isinstance(mine, bool):
            return f"because {b} would have to borrow and {a} would not"
        if criterion == "borrowing" and not mine:
            return f"because only {self.name(other)} would have to borrow"
        if criterion == "borrowing":
            return (
                "because it would borrow from a nearer cohort "
                f"(borrowing level {mine} against {theirs})"
            )
        return {
            "preemptor": "because it is a preemptor",
            "priority": "because of its higher priority "
            f"({self.priority(w)} against {self.priority(other)})",
            "age": "because it is older",
            "policy": "by the policy's order",
            "tournament": "by the contest between their cohorts",
            "tie": "by a tie",
        }.get(criterion, f"by {criterion}")

    def _result(self, entry: EntryResult) -> str:
        """The rest of a sentence whose subject is the head, and any that follow it."""
        w, status, assignment = entry.workload, entry.status, entry.assignment
        if status is EntryStatus.PLACED:
            return "completes its second pass and is admitted."
        if status is EntryStatus.BLOCKED:
            return f"{self._need(entry)}. {self._blocked(entry)}"
        if status is EntryStatus.PREEMPTS:
            return f"{self._need(entry)}. {' '.join(self._preemptions(entry))}"
        if status is EntryStatus.CONFLICTED:
            victims = self.names(victim for victim, _ in assignment.targets)
            fate = "is set aside" if w in self.after.inadmissible else "stays queued"
            return (
                f"{self._need(entry)}. It fails to evict {victims}, as a victim's second pass is "
                f"written first, and {fate}."
            )
        demand = self.layout.demand(w, assignment.flavors)
        if status is EntryStatus.GRANTED:
            verb = "reserves" if w in self.after.holding.reserved else "is admitted with"
            usage = self.cycle.model.decisions.usage(self.after.holding)
            borrows = usage.borrows(self.layout.queue_of[w], (fr for fr, _ in demand))
            return f"{verb} {self.demand(demand)}{', by borrowing' if borrows else ''}."
        if (
            status is EntryStatus.OVERTAKEN
            and assignment.mode == Mode.FIT
            and self._shortages(entry)
        ):
            return (
                f"{self._need(entry)}. Its flavor is rated as fitting all the same, so it "
                "preempts nobody, and is skipped."
            )
        wanted = self.demand(demand)
        return {
            EntryStatus.OVERTAKEN: f"is skipped, as there is no room left for {wanted}.",
            EntryStatus.OVERLAPS: "is skipped, as an earlier head has taken one of its victims.",
            EntryStatus.DEFERRED: "waits for the room that an earlier head's victims will leave.",
            EntryStatus.WITHHELD: "is skipped, as the policy keeps the quota for another workload.",
        }[status]

    def _shortages(self, entry: EntryResult) -> list[Shortage]:
        """Those in the flavors chosen, or all if none could be chosen."""
        w, assignment = entry.workload, entry.assignment
        found = {note.flavor_resource: note for note in self.notes[w] if isinstance(note, Shortage)}
        if assignment.mode == Mode.NO_FIT:
            return list(found.values())
        # One pod set may have found no room in a flavor that another has taken.
        return [
            evolve(found[fr], amount=amount)
            for fr, amount in self.layout.demand(w, assignment.flavors)
            if fr in found and amount > found[fr].available
        ]

    def _need(self, entry: EntryResult) -> str:
        w, shortages = entry.workload, self._shortages(entry)
        if not shortages:
            return f"has no flavor in {self.queue(w)} that it may use"

        def limit(note: Shortage) -> str:
            fr = note.flavor_resource
            if note.amount > note.ever:
                most = f"more than {self.number(fr, note.ever)}" if note.ever else "any"
                return f"{self.queue(w)} can never have {most}"
            some = f"only {self.number(fr, note.available)}" if note.available > 0 else "none"
            return f"{some} is available"

        amounts = [self.amount(note.flavor_resource, note.amount) for note in shortages]
        lead = "needs"
        if len(self.layout.workloads[w].pod_sets) > 1:
            lead = "places its pod sets in turn, and comes to need a total of"
        if len(shortages) == 1:
            return f"{lead} {amounts[0]}, but {limit(shortages[0])}"
        needs = [f"{each} ({limit(note)})" for each, note in zip(amounts, shortages, strict=True)]
        resources = {self.layout.flavor_resources[note.flavor_resource][1] for note in shortages}
        either = entry.assignment.mode == Mode.NO_FIT and len(resources) == 1
        return f"{lead} {' or '.join(needs) if either else listed(needs)}"

    def _blocked(self, entry: EntryResult) -> str:
        w, assignment = entry.workload, entry.assignment
        fate = "stays queued" + " to try its other flavors" * bool(assignment.next_flavors)
        if w in self.after.inadmissible:
            fate = "is set aside"
        why = self._why_no_preemption(entry)
        text = f"{why}, so it {fate}." if why else f"It {fate}."
        text += self._spared_by_shares(w)
        held = tuple(pair for pair in self.cycle.notes.held_back.get(w, ()) if pair[1])
        if held and list(self.cycle.entries)[-1] != w:
            text += f" {self.name(w)} keeps {self.demand(held)} from the later heads of this cycle."
        return text

    def _spared_by_shares(self, w: int) -> str:
        """The first candidate that a comparison of shares kept from being a victim."""
        weighed = [note for note in self.notes[w] if isinstance(note, Weighed)]
        taken = {note.candidate for note in weighed if note.rule}
        note = next((each for each in weighed if each.candidate not in taken), None)
        if not (note and (shares := note.shares)) or self.cycle.model.policy._replaces(*VICTIMS):
            return ""
        return (
            f" Fair sharing spares {self.name(note.candidate)}: the share of "
            f"{self.node(shares.preemptor_node)} with {self.name(w)} admitted "
            f"({share_text(shares.preemptor)}) would be too high against that of "
            f"{self.node(shares.victim_node)} ({share_text(shares.victim_before)}, or "
            f"{share_text(shares.victim_after)} after the eviction)."
        )

    def _why_no_preemption(self, entry: EntryResult) -> str:
        w, decisions = entry.workload, self.cycle.model.decisions
        queue, shortages = self.layout.queues[self.layout.queue_of[w]], self._shortages(entry)
        no_victims = entry.assignment.mode == Mode.NO_CANDIDATES
        if not (no_victims or (shortages and all(n.amount <= n.ever for n in shortages))):
            return ""
        own_rule = decisions.policy._replaces(*VICTIMS)
        if queue.within_cluster_queue == queue.reclaim_within_cohort == "Never" and not own_rule:
            return "Its queue never preempts"
        if not no_victims:
            return "It may not preempt while it borrows"
        if own_rule and decisions.could_proceed(self.before, w):
            return "The policy allows it too few victims"
        return "It finds too few victims to make room"

    def _preemptions(self, entry: EntryResult) -> Iterator[str]:
        w = entry.workload
        fresh = [each for each in self.cycle.step.preemptions if each.by == w]
        if not fresh:
            leaving = self.names(victim for victim, _ in entry.assignment.targets)
            yield f"It still waits for {leaving} to leave."
            return
        # Victims that are taken on the same ground are told together.
        by_ground: dict[tuple[str, str], list[int]] = {}
        for each in fresh:
            ground = self._ground(entry, self.cycle.weighed(w, each.victim))
            by_ground.setdefault((each.reason, ground), []).append(each.victim)
        for index, ((reason, ground), victims) in enumerate(by_ground.items()):
            subject = f"{self.name(w)} also" if index else "It"
            yield f"{subject} preempts {self.names(victims)} ({reason}): {ground}."
        if spared := [note.candidate for note in self.notes[w] if isinstance(note, PutBack)]:
            yield (
                f"That was judged as if {self.names(spared)} had been evicted too, which in the "
                "end is not needed and does not happen."
            )

    def _ground(self, entry: EntryResult, note: Weighed) -> str:
        w, victim = entry.workload, note.candidate
        lower = (
            f"{self.name(victim)} has the lower priority "
            f"({self.priority(victim)} against {self.priority(w)})"
        )
        if note.by_policy or (
            note.rule == "own-queue" and self.priority(victim) > self.priority(w)
        ):
            return "the policy allows it, where the release would not"
        if note.shares:
            return self._by_shares(w, note, note.shares, lower)
        if note.rule == "own-queue":
            newer = f"{self.name(victim)} has the same priority and is newer"
            rank = newer if self.priority(victim) == self.priority(w) else lower
            return f"they share a queue, and {rank}"
        queue = self.layout.queue_of[victim]
        over = listed(
            f"{self.amount(fr, self.usage.used[fr][queue])} on a nominal quota of "
            f"{self.number(fr, self.layout.subtree_quota[fr][queue])}"
            for fr in [n.flavor_resource for n in self._shortages(entry)]
            or range(len(self.layout.flavor_resources))
            if self.usage.exceeds(queue, fr)
        )
        mine = self.queue(w)
        right = {
            "nominal": f"{mine} is taking back its own quota",
            "subtree": f"{mine} is taking back its cohort's quota",
            "while-borrowing": lower,
            "nominal-after-preemption": f"{mine} is within its quota once its victims are gone",
        }[note.rule or ""]
        return f"ClusterQueue {self.queue(victim)} uses {over}, and {right}"

    def _by_shares(self, w: int, note: Weighed, shares: Shares, lower: str) -> str:
        own, rival = self.node(shares.preemptor_node), self.node(shares.victim_node)
        mine = f"the share of {own} with {self.name(w)} admitted ({share_text(shares.preemptor)})"
        after = (
            f"the share of {rival} with {self.name(note.candidate)} evicted "
            f"({share_text(shares.victim_after)})"
        )
        if note.rule == "final-share":
            return f"{mine} would not exceed {after}"
        if note.rule == "initial-share":
            now = share_text(shares.victim_before)
            return f"{mine} would be below the share of {rival} before this eviction ({now})"
        return f"{lower}, which is enough for borrowWithinCohort, although {mine} exceeds {after}"
