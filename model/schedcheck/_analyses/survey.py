"""Searching many small scenarios in place of one that has no workloads, or too many.

Finite *tiers* of scenarios are searched in turn, and only a whole tier supports `holds`. Random
scenarios are searched beside them, to find what lies beyond the last tier that time allows.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from random import Random
from typing import Any

from attrs import Factory, define, evolve, frozen

from schedcheck._base.fan_out import fan_out
from schedcheck._base.text import counted
from schedcheck._findings.examine import Examiner, Signature
from schedcheck._findings.minimise import Evidence
from schedcheck._findings.recording import RecordedStep
from schedcheck._findings.replay import record, witnesses_along
from schedcheck._search.budget import Budget
from schedcheck._search.graph import Progress
from schedcheck._search.system import Monitored, Restricted
from schedcheck.plugin import (
    Model,
    Plan,
    Policy,
    Probe,
    Property,
    Scenario,
    Survey,
    Tier,
    scheduler_named,
)
from schedcheck.plugin._property import signature_of

STATES_PER_MEMBER = 100_000
STATES_PER_SAMPLE = 5_000
HEAD_START = 25_000
MOST_SAMPLES = 2_000
MEMBERS_PER_TASK, SAMPLES_PER_TASK = 16, 2
SIGHTINGS_KEPT = 20


@frozen
class Sighting:
    """A violating run, in a form that other processes and other models can follow."""

    scenario: Scenario
    steps: tuple[RecordedStep, ...]
    loop_start: int | None

    def evidence(self, policy: Policy, checked: Property, signature: Signature) -> Evidence | None:
        model = scheduler_named(policy.system).model(self.scenario, policy)
        for each in witnesses_along(model, checked.plan(model), self.steps, self.loop_start):
            if signature_of(checked, model, each) == signature:
                return model, each
        return None


@define
class Coverage:
    """What is known of one property. `vacuous` stays set only while nothing relevant happens."""

    scope: str = ""
    states: int = 0
    gap: str | None = None
    vacuous: str | None = None
    evidence: dict[Signature, Evidence] = Factory(dict)
    sightings: dict[Signature, list[Sighting]] = Factory(dict)
    notes: list[str] = Factory(list)
    details: dict[str, Any] = Factory(dict)


@frozen
class _Task:
    """`tier` is None for samples."""

    tier: int | None
    probes: tuple[Probe, ...]
    properties: tuple[int, ...]
    states: int | None


@frozen
class _Outcome:
    """Of one property in one probe."""

    property: int
    states: int
    gap: str | None
    vacuous: str | None
    sightings: dict[Signature, Sighting]


class _Barred:
    """A model without some events. It keeps its moves, since each property explores it anew."""

    def __init__(self, events: frozenset[str], model: Model) -> None:
        self.initial = model.initial
        self.moves = cache(Restricted(model, lambda move: move.event not in events).moves)

    def covering(self, state: Any) -> None:
        return None


def _barring(checked: Property, barred: Callable[[Model], Any]) -> Property:
    def plan(model: Model) -> Plan:
        whole = checked.plan(model)
        if isinstance(whole.system, Monitored):
            return evolve(whole, system=evolve(whole.system, system=barred(model)))
        return evolve(whole, system=barred(model))

    return evolve(checked, plan=plan)


def _work(
    policy: Policy, properties: Sequence[Property], budget: Budget, task: _Task
) -> tuple[int | None, list[_Outcome]]:
    outcomes, budget = [], evolve(budget, states=task.states)
    for probe in task.probes:
        examiner = Examiner(probe.scenario, policy)
        barred: Any = cache(partial(_Barred, probe.barred))
        for index in task.properties:
            checked = _barring(properties[index], barred) if probe.barred else properties[index]
            found = examiner.examine(checked, budget.capped(probe.states or STATES_PER_MEMBER))
            sightings = {
                signature: Sighting(probe.scenario, *record(found.model, witness.trace))
                for signature, witness in found.witnesses.items()
            }
            states = len(found.graph.states)
            outcomes.append(_Outcome(index, states, found.gap, found.vacuous, sightings))
    return task.tier, outcomes


class Surveyor:
    """One run of a survey, which adds what it learns to `coverages`."""

    def __init__(
        self,
        survey: Survey,
        policy: Policy,
        properties: Sequence[Property],
        coverages: Sequence[Coverage],
        budget: Budget,
        *,
        tiers: bool = True,
    ) -> None:
        self._wants_tiers = tiers
        self._survey, self._policy, self._budget = survey, policy, budget
        self._properties, self._coverages = properties, coverages
        self._size = scheduler_named(policy.system).size
        self._tiers: list[Tier] = []
        self._issued: list[int] = []
        # How many tiers have had all their members issued, and whether that is all of them.
        self._closed, self._exhausted = 0, False
        # By property and tier: how many scenarios were wholly searched.
        self._searched: Counter[tuple[int, int | None]] = Counter()
        self._gaps: dict[int, str] = {}
        self._relevant: set[tuple[int, int | None]] = set()
        self._idle: dict[int, str] = {}
        self._spent: Counter[tuple[int, bool]] = Counter()

    def run(self, processes: int = 1, progress: Progress | None = None) -> None:
        work = partial(_work, self._policy, self._properties, self._budget)
        for tier, outcomes in fan_out(work, self._tasks(), processes, self._budget.deadline):
            for each in outcomes:
                self._note(tier, each)
            if progress:
                progress(self._states())
        for index, coverage in enumerate(self._coverages):
            self._gather(self._properties[index], coverage)
            if self._survey.generates:
                self._conclude(index, coverage)
            if sampled := self._searched[index, None]:
                coverage.details["sampled"] = sampled
                coverage.notes.append(f"Also sampled: {sampled:,} {self._survey.sampling}.")

    def _states(self, *sampled: bool) -> int:
        """The most that any property has spent: on samples, on tiers, or by default on both."""
        return max(
            sum(self._spent[index, each] for each in sampled or (False, True))
            for index in range(len(self._properties))
        )

    def _tasks(self) -> Iterator[_Task]:
        sources = {False: self._members(), True: self._samples()}
        while sources and not self._budget.spent(self._states()):
            # Nothing can hold without the first tier, so it has a head start.
            lead = 0 if self._closed else min(self._states() // 2, HEAD_START)
            sampled = min(sources, key=lambda each: self._states(each) + lead * each)
            if task := next(sources[sampled], None):
                yield task
            else:
                del sources[sampled]

    def _members(self) -> Iterator[_Task]:
        cap = self._budget.capped(STATES_PER_MEMBER).states
        for number, tier in enumerate(self._survey.tiers() if self._wants_tiers else ()):
            self._tiers.append(tier)
            self._issued.append(0)
            while probes := tuple(islice(tier.members, MEMBERS_PER_TASK)):
                alive = tuple(n for n in range(len(self._properties)) if n not in self._gaps)
                if not alive:
                    return
                self._issued[number] += len(probes)
                yield _Task(number, probes, alive, cap)
            self._closed = number + 1
        self._exhausted = True

    def _samples(self) -> Iterator[_Task]:
        random, everything = Random(0), tuple(range(len(self._properties)))
        cap = self._budget.capped(STATES_PER_SAMPLE).states
        drawn = filter(None, (self._survey.sample(random) for _ in range(MOST_SAMPLES)))
        while probes := tuple(islice(drawn, SAMPLES_PER_TASK)):
            yield _Task(None, probes, everything, cap)

    def _note(self, tier: int | None, outcome: _Outcome) -> None:
        index, coverage = outcome.property, self._coverages[outcome.property]
        coverage.states += outcome.states
        self._spent[index, tier is None] += outcome.states
        if tier is None or not outcome.gap:
            self._searched[index, tier] += 1
        else:
            self._gaps.setdefault(index, outcome.gap)
        if outcome.vacuous:
            self._idle[index] = outcome.vacuous
        else:
            self._relevant.add((index, tier))
        for signature, sighting in outcome.sightings.items():
            kept = coverage.sightings.setdefault(signature, [])
            kept.append(sighting)
            kept.sort(key=lambda each: self._size(each.scenario))
            del kept[SIGHTINGS_KEPT:]

    def _gather(self, checked: Property, coverage: Coverage) -> None:
        for signature, sightings in sorted(coverage.sightings.items()):
            sightings[:] = [
                evolve(s, scenario=self._survey.restored(s.scenario)) for s in sightings
            ]
            if signature not in coverage.evidence:
                shown = (each.evidence(self._policy, checked, signature) for each in sightings)
                if not (evidence := next(filter(None, shown), None)):
                    raise RuntimeError(f"a bug in schedcheck: this does not replay: {sightings[0]}")
                coverage.evidence[signature] = evidence

    def _conclude(self, index: int, coverage: Coverage) -> None:
        whole = 0
        while whole < self._closed and self._searched[index, whole] == self._issued[whole]:
            whole += 1
        searched = sum(self._issued[:whole])
        if searched:
            tier = self._tiers[whole - 1]
            coverage.scope = f"{tier.scope} ({counted(searched, 'set')} in all)"
            coverage.details |= {"sets": searched, **tier.details}
            if not any((index, number) in self._relevant for number in range(whole)):
                coverage.vacuous = self._idle[index]
            if whole < len(self._tiers):
                why = self._why_unfinished(index)
                coverage.notes.append(f"The next larger scope was not completed: {why}.")
            return
        coverage.scope = "samples only"
        if begun := self._searched[index, 0]:
            coverage.scope = f"{counted(begun, 'set')} of workloads, which complete no family"
        if self._exhausted and not self._tiers:
            coverage.gap = "too many workloads hold quota for every order of events to be searched"
        elif self._exhausted and not any(self._issued):
            coverage.gap = "no workload fits any queue"
        else:
            coverage.gap = self._why_unfinished(index)

    def _why_unfinished(self, index: int) -> str:
        return self._gaps.get(index) or self._budget.spent(self._states()) or "a process was lost"
