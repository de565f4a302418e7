"""One cohort tree of a dump, and the outlook that its runs give each workload."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import takewhile

from attrs import evolve

from schedcheck.kueue._api.spec import Scenario
from schedcheck.kueue._model.large.model import LargeModel, Outcomes
from schedcheck.kueue._outlook.loops import loops_of, preemption_text
from schedcheck.kueue._outlook.names import Names
from schedcheck.kueue._outlook.timeless import timeless
from schedcheck.kueue._outlook.unqueued import Unqueued
from schedcheck.kueue._outlook.waits import Obstacle, Obstacles
from schedcheck.kueue._promises.quota import fits
from schedcheck.kueue._scenarios.survey.trees import trees
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.kueue._scheduler.workload_set import NOBODY, union
from schedcheck.plugin import DumpPart, InputError, Loop, Outlook, Runs


def parts(scenario: Scenario, policy: Policy) -> list[DumpPart]:
    if not policy._is_standard():
        raise InputError(f"explain follows a release of Kueue, not the policy {policy.name}")
    scenario = timeless(scenario)
    existing = [each for each in scenario.workloads if each.exists]
    dump = evolve(scenario, workloads=existing, deletion=False, retries=False)
    # What the release does not model is refused, even in a tree without workloads.
    LargeModel(evolve(dump, workloads=()), policy)
    names = Names.of(existing)
    busy = [Tree(LargeModel(tree, policy), names) for tree in trees(dump) if tree.workloads]
    return [*busy, *[Unqueued(scenario)] * bool(scenario._installation.unqueued)]


class Tree:
    def __init__(self, model: LargeModel, names: dict[str, str]) -> None:
        self.model, self.initial = model, model.initial
        self.words = Names(model.layout, names)

    def events(self, state: State) -> Sequence[Outcomes]:
        return self.model.events(state)

    def preempts(self, move: Step) -> bool:
        return bool(move.preemptions)

    def loops(self, runs: Runs) -> Iterator[Loop]:
        for members, preemptions in loops_of(runs):
            acts = dict.fromkeys(preemption_text(self.words, each) for each in preemptions)
            yield Loop(tuple(sorted(map(self.words.name, members))), tuple(acts))

    def outlooks(self, runs: Runs) -> Iterator[Outlook]:
        return map(_Outlooks(self.model, self.words, runs).of, self.model.layout.everyone)


class _Outlooks:
    def __init__(self, model: LargeModel, words: Names, runs: Runs) -> None:
        self.model, self.words, self.start = model, words, model.initial
        self.obstacles = Obstacles(model, words)
        self.lasting: Sequence[State] = runs.lasting
        self.in_loop = {w: members for members, _ in loops_of(runs) for w in members}
        self.victims: dict[int, set[int]] = {}
        self.preemptors: dict[int, set[int]] = {}
        for preemption in (each for move in runs.moves for each in move.preemptions):
            self.victims.setdefault(preemption.by, set()).add(preemption.victim)
            self.preemptors.setdefault(preemption.victim, set()).add(preemption.by)
        running = [state.holding.held - state.holding.evicting for state in self.lasting]
        everyone = model.layout.everyone
        self.sometimes = set(union(running))
        self.always = self.sometimes - set(union(everyone - each for each in running))
        self.running = set(self.start.holding.held - self.start.holding.evicting)
        self.evicting = set(self.start.holding.evicting)
        # For each workload, the first lasting state in which it is pending.
        self.stuck_in: dict[int, State] = {}
        seen = NOBODY
        for state in self.lasting:
            self.stuck_in |= dict.fromkeys(state.pending - seen, state)
            seen |= state.pending
        # Cycles come first in that run, so these need not wait for anybody to leave.
        at_once = takewhile(lambda move: move.verb != "evicted", runs.first_run)
        self.granted_at_once = set(union(move.granted for move in at_once))
        self.backing_off = model.scenario._installation.backing_off
        self.has_room = cache(partial(fits, model.decisions.usage(self.start.holding)))

    def of(self, w: int) -> Outlook:
        outlook = partial(Outlook, name=self.words.name(w), queue=self.words.queue(w))
        if w in self.in_loop:
            others = self.words.some(v for v in self.in_loop[w] if v != w)
            reason = f"can go round a preemption loop with {others}"
            return outlook(outlook="loops", reason=reason, summary="in a loop", certain=True)
        running = w in self.running
        backs_off = self.words.name(w) in self.backing_off
        if self._proceeds(w):
            summary, reason = self._proceeding(w)
            if w not in self.always:
                reason += f", but is gone for good if {self._preempted_by(w)}"
            if backs_off:
                summary, reason = "backing off", f"is backing off, and then {reason}"
            # Kueue acts within seconds, so in a dump only an eviction or a backoff excuses a wait.
            prompt = w in self.granted_at_once or not self.evicting
            overdue = prompt and not (running or backs_off)
            return outlook(
                outlook="proceeds", reason=reason, summary=summary, overdue=overdue, running=running
            )
        found = self._obstacle(w)
        return outlook(
            outlook=found.outlook,
            reason=self._before_the_wait(w) + found.reason,
            summary=found.summary,
            lets_in=found.lets_in,
            finishes=found.finishes,
            overdue=found.overdue and not (running or backs_off or w in self.evicting),
            certain=found.certain,
            running=running,
        )

    def _proceeds(self, w: int) -> bool:
        """Whether it gets quota in every run. A bare Pod may then be evicted, and so deleted."""
        if w in self.always:
            return True
        if w in self.stuck_in or w not in self.preemptors:
            return False
        return w in self.sometimes if w in self.running else bool(self.lasting)

    def _alike(self, w: int) -> int:
        return self.model.decisions.alike[w]

    def _obstacle(self, w: int) -> Obstacle:
        never = self.obstacles.for_ever(self._alike(w))
        if never and w not in self.running:
            # Kueue may find it flavors beside other workloads that it misses in the empty cluster.
            return never._replace(outlook="waits") if w in self.sometimes else never
        if never and w in self.stuck_in:
            return never._replace(certain=False)
        if w in self.stuck_in:
            return self.obstacles.at(self.stuck_in[w], w)
        if self.lasting:
            return Obstacle("never", "evicted for good", "does not come back once it is evicted")
        return Obstacle("undecided", "not decided", "was not followed to the end of any run")

    def _proceeding(self, w: int) -> tuple[str, str]:
        """The summary and the reason."""
        if w in self.running:
            returns = w in self.preemptors and w in self.always
            again = f", and gets it back if {self._preempted_by(w)}" if returns else ""
            return "holds quota", f"holds quota{again}"
        if w in self.evicting:
            return "being evicted", "is being evicted, and then gets quota again"
        if w in self.victims:
            return "can preempt", f"gets quota by preempting {self.words.some(self.victims[w])}"
        if self.has_room(self._alike(w)) and (w in self.granted_at_once or not self.evicting):
            return "has room", "has room now, and gets quota"
        return "gets quota that others release", "gets quota once evicted workloads release theirs"

    def _preempted_by(self, w: int) -> str:
        return f"{self.words.some(self.preemptors[w])} preempts it"

    def _before_the_wait(self, w: int) -> str:
        if w in self.running and w in self.preemptors:
            if w in self.sometimes:
                return f"holds quota, but in some orders {self._preempted_by(w)}, and then it "
            return f"holds quota until {self._preempted_by(w)}, and then "
        if w in self.sometimes:
            return "gets quota in some orders of events, and in others "
        if w in self.evicting:
            return "is being evicted, and then " * (w in self.stuck_in)
        if w in self.victims:
            return f"may preempt {self.words.some(self.victims[w])} in vain, and then "
        return ""
