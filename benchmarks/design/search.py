"""Finding the combination of pieces that meets the goals and misses the fewest preemptions.

The candidate that looks best is searched in one scenario after another. What it gets wrong there
is kept, and every other candidate has to face that before anything else. So most are ruled out by
replaying one short run.
"""

from collections import Counter
from heapq import heapify, heappop, heappush
from itertools import product
from typing import NamedTuple

from benchmarks.design.conflicts import defeats_every_policy
from properties.design import GOALS, MISSED, combined
from schedcheck._findings.examine import Examiner
from schedcheck._findings.replay import record, witnesses_along
from schedcheck._search.budget import Budget
from schedcheck.kueue._model.model import KueueModel

# A scenario that is larger than this under a candidate says nothing of it, and is counted.
BUDGET = Budget.of(states=3000)


class Lesson:
    """A scenario in which some candidate broke a property, with the runs that have shown it."""

    def __init__(self, scenario, broken):
        self.scenario, self.broken = scenario, broken
        self.runs, self.failed = [], 0

    def is_failed_by(self, policy):
        failed = self._replays(policy) or self._is_found(policy)
        self.failed += failed
        return failed

    def _replays(self, policy):
        model = KueueModel(self.scenario, policy)
        plan = self.broken.plan(model)
        for run in self.runs:
            if any(witnesses_along(model, plan, *run)):
                _to_front(self.runs, run)
                return True
        return False

    def _is_found(self, policy):
        found = Examiner(self.scenario, policy).examine(self.broken, BUDGET)
        for witness in list(found.witnesses.values())[:1]:
            self.runs.insert(0, record(found.model, witness.trace))
        return bool(found.witnesses)


def _to_front(items, item):
    items.insert(0, items.pop(items.index(item)))


class Candidate(NamedTuple):
    """`misses` counts among the first `asked` of the scenarios with an avoidable miss."""

    misses: int
    cost: int
    options: tuple[str, ...]
    asked: int = 0


class Search:
    """`choices` is as `CHOICES`, or offers fewer options. A later option costs more."""

    def __init__(self, choices, scenarios):
        self.scenarios = list(scenarios)
        self.counterexamples, self.misses = [], []
        self.counts = Counter()
        self._passed = set()
        self._next = 0
        self._heap = [
            Candidate(0, sum(cost for cost, _ in each), tuple(option for _, option in each))
            for each in product(*map(enumerate, choices.values()))
        ]
        heapify(self._heap)
        self.counts["candidates"] = len(self._heap)

    def best(self, progress=lambda candidate: None):
        """The best candidate that meets the goals in every scenario, or None if there is none.

        The misses of the others are lower bounds, so none of them can be better.
        """
        while self._heap:
            candidate = heappop(self._heap)
            progress(candidate)
            policy = combined(candidate.options)
            if self._is_ruled_out(policy):
                self.counts["ruled out"] += 1
            elif candidate.asked < len(self.misses):
                heappush(self._heap, self._with_next_miss(candidate, policy))
            elif self._learns_from(policy):
                heappush(self._heap, candidate)
            else:
                return candidate
        return None

    def _is_ruled_out(self, policy):
        for lesson in self.counterexamples:
            if (policy.name, lesson) not in self._passed:
                if lesson.is_failed_by(policy):
                    _to_front(self.counterexamples, lesson)
                    return True
                self._passed.add((policy.name, lesson))
        return False

    def _with_next_miss(self, candidate, policy):
        """It goes on until it misses one more, as another candidate may then be better."""
        for asked, lesson in enumerate(self.misses[candidate.asked :], candidate.asked + 1):
            if lesson.is_failed_by(policy):
                return candidate._replace(misses=candidate.misses + 1, asked=asked)
        return candidate._replace(asked=len(self.misses))

    def _learns_from(self, policy):
        """Goes round the scenarios from where it last stopped, until one shows something new."""
        known = {lesson.scenario for lesson in self.misses}
        self.counts["searched"] += 1
        self.counts["too large"] = 0
        for _ in self.scenarios:
            scenario = self.scenarios[self._next]
            examiner = Examiner(scenario, policy)
            for goal in GOALS:
                if (found := examiner.examine(goal, BUDGET)).witnesses:
                    self.counterexamples.insert(0, Lesson(scenario, goal))
                    return True
            self.counts["too large"] += bool(found.gap)
            self._next = (self._next + 1) % len(self.scenarios)
            missed = scenario not in known and examiner.examine(MISSED, BUDGET).witnesses
            if missed and not defeats_every_policy(scenario):
                self.misses.append(Lesson(scenario, MISSED))
                return True
        return False
