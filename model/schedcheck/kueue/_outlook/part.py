"""One cohort tree of a dump, and the outlook that its runs give each workload."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from attrs import evolve

from schedcheck.kueue._api.spec import Scenario
from schedcheck.kueue._model.large.model import LargeModel, Outcomes
from schedcheck.kueue._outlook.loops import loops_of, preemption_text
from schedcheck.kueue._outlook.names import Names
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
        self.has_room = cache(partial(fits, model.decisions.usage(self.start.holding)))

    def of(self, w: int) -> Outlook:
        outlook = partial(Outlook, name=self.words.name(w), queue=self.words.queue(w))
        if w in self.in_loop:
            others = self.words.some(v for v in self.in_loop[w] if v != w)
            reason = f"can go round a preemption loop with {others}"
            return outlook(outlook="loops", reason=reason, summary="in a loop")
        running = w in self.running
        if w in self.always:
            # Kueue acts within seconds, so in a dump only an eviction excuses a wait.
            room = not (running or w in self.evicting) and self.has_room(self._alike(w))
            overdue = room or not (running or self.evicting)
            summary, reason = self._proceeding(w, room)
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
            overdue=found.overdue,
            running=running,
        )

    def _alike(self, w: int) -> int:
        return self.model.decisions.alike[w]

    def _obstacle(self, w: int) -> Obstacle:
        if w not in self.sometimes and (never := self.obstacles.for_ever(self._alike(w))):
            return never
        if w in self.stuck_in:
            return self.obstacles.at(self.stuck_in[w], w)
        if self.lasting:
            return Obstacle("never", "evicted for good", "does not come back once it is evicted")
        return Obstacle("undecided", "not decided", "was not followed to the end of any run")

    def _proceeding(self, w: int, room: bool) -> tuple[str, str]:
        """The summary and the reason."""
        if w in self.running:
            again = f", and gets it back if {self._preempted_by(w)}" if w in self.preemptors else ""
            return "holds quota", f"holds quota{again}"
        if w in self.evicting:
            return "being evicted", "is being evicted, and then gets quota again"
        if w in self.victims:
            return "can preempt", f"gets quota by preempting {self.words.some(self.victims[w])}"
        if room:
            return "has room", "has room now, and gets quota"
        return "gets quota that others release", "gets quota once evicted workloads release theirs"

    def _preempted_by(self, w: int) -> str:
        return f"{self.words.some(self.preemptors[w])} preempts it"

    def _before_the_wait(self, w: int) -> str:
        if w in self.running and w in self.preemptors:
            return f"holds quota until {self._preempted_by(w)}, and then "
        if w in self.sometimes:
            return "gets quota in some orders of events, and in others "
        if w in self.evicting:
            return "is being evicted, and then " * (w in self.stuck_in)
        if w in self.victims:
            return f"may preempt {self.words.some(self.victims[w])} in vain, and then "
        return ""
