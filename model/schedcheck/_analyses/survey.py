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

from schedcheck._analyses.driver import Driver
from schedcheck._base.pool import Lost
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
MEMBERS_PER_UNIT, SAMPLES_PER_UNIT = 16, 2
RUNS_KEPT = 20


@frozen
class ViolatingRun:
    """A violating run, in a form that other processes and other models can follow."""

    scenario: Scenario
    steps: tuple[RecordedStep, ...]
    loop_start: int | None

    def evidence(self, policy: Policy, checked: Property, signature: Signature) -> Evidence | None:
        """Replays the run. None if it does not show a violation of this kind and cause."""
        model = scheduler_named(policy.system).model(self.scenario, policy)
        for each in witnesses_along(model, checked.plan(model), self.steps, self.loop_start):
            if signature_of(checked, model, each) == signature:
                return model, each
        return None


@define
class Summary:
    """What the search has shown of one property so far, from which its `Result` is made.

    `vacuous` stays set only while nothing relevant happens. `evidence` has one violation of each
    kind and cause, and `runs` the smallest ones that a survey saw. `violating` has every member of
    a tier that is violated. `assumptions` are those of taking the scenario apart.
    """

    scope: str = ""
    states: int = 0
    gap: str | None = None
    vacuous: str | None = None
    evidence: dict[Signature, Evidence] = Factory(dict)
    runs: dict[Signature, list[ViolatingRun]] = Factory(dict)
    violating: list[Scenario] = Factory(list)
    assumptions: tuple[str, ...] = ()
    notes: list[str] = Factory(list)
    details: dict[str, Any] = Factory(dict)


@frozen
class _Unit:
    """Scenarios to search together, the `first` being so far into its tier or into the samples.

    `tier` is None for samples. `properties` are positions in the survey's list.
    """

    tier: int | None
    first: int
    probes: tuple[Probe, ...]
    properties: tuple[int, ...]
    states: int | None

    def __str__(self) -> str:
        sets = f"sets {self.first + 1:,} to {self.first + len(self.probes):,}"
        return f"sampled {sets}" if self.tier is None else f"{sets} of family {self.tier + 1}"


@frozen
class _Outcome:
    """The search of one scenario for one property."""

    property: int
    states: int
    gap: str | None
    vacuous: str | None
    runs: dict[Signature, ViolatingRun]


class _BarredModel:
    """A model without some events. It keeps its moves, since each property explores it anew."""

    def __init__(self, events: frozenset[str], model: Model) -> None:
        self.initial = model.initial
        self.moves = cache(Restricted(model, lambda move: move.event not in events).moves)

    def covering(self, state: Any) -> None:
        return None


def _without_barred_events(checked: Property, barred: Callable[[Model], Any]) -> Property:
    def plan(model: Model) -> Plan:
        whole = checked.plan(model)
        if isinstance(whole.system, Monitored):
            return evolve(whole, system=evolve(whole.system, system=barred(model)))
        return evolve(whole, system=barred(model))

    return evolve(checked, plan=plan)


def _search(
    policy: Policy, properties: Sequence[Property], budget: Budget, unit: _Unit
) -> list[_Outcome]:
    outcomes, budget = [], evolve(budget, states=unit.states)
    for probe in unit.probes:
        if unit.tier is None and budget.spent():
            break
        examiner = Examiner(probe.scenario, policy)
        barred: Any = cache(partial(_BarredModel, probe.barred))
        for index in unit.properties:
            checked = (
                _without_barred_events(properties[index], barred)
                if probe.barred
                else properties[index]
            )
            found = examiner.examine(checked, budget.capped(probe.states or STATES_PER_MEMBER))
            runs = {
                signature: ViolatingRun(probe.scenario, *record(found.model, witness.trace))
                for signature, witness in found.witnesses.items()
            }
            states = len(found.graph.states)
            outcomes.append(_Outcome(index, states, found.gap, found.vacuous, runs))
    return outcomes


class Surveyor:
    """One run of a survey, which adds what it learns to `summaries`."""

    def __init__(
        self,
        survey: Survey,
        policy: Policy,
        properties: Sequence[Property],
        summaries: Sequence[Summary],
        budget: Budget,
        *,
        tiers: bool = True,
    ) -> None:
        self._wants_tiers = tiers
        self._survey, self._policy, self._budget = survey, policy, budget
        self._properties, self._summaries = properties, summaries
        self._size = scheduler_named(policy.system).size
        self._tiers: list[Tier] = []
        self._issued: list[int] = []
        # How many tiers have had all their members issued, and whether that is all of them.
        self._tiers_issued, self._exhausted = 0, False
        # By property and tier: how many scenarios were wholly searched.
        self._searched: Counter[tuple[int, int | None]] = Counter()
        self._gaps: dict[int, str] = {}
        self._tested: set[tuple[int, int | None]] = set()
        self._why_vacuous: dict[int, str] = {}
        # States, by property and by whether they were in samples.
        self._spent: Counter[tuple[int, bool]] = Counter()
        # By property: the first unit that its workers died on.
        self._lost: dict[int, str] = {}

    def run(self, processes: int = 1, progress: Progress | None = None) -> None:
        work = partial(_search, self._policy, self._properties, self._budget)
        with Driver(work, processes, self._budget) as driver:
            for unit, outcomes in driver.run(self._units(), feedback=True):
                if isinstance(outcomes, Lost):
                    self._take_in_loss(unit, outcomes)
                    continue
                for each in outcomes:
                    self._take_in(unit.tier, each)
                if progress:
                    progress(self._states())
        for index, summary in enumerate(self._summaries):
            self._replay_runs(self._properties[index], summary)
            if self._survey.generates:
                self._conclude(index, summary)
            # A smaller scope may be whole, but it is not what the budget would have covered.
            reasons = summary.gap, self._lost.get(index), self._budget.stopped_by()
            summary.gap = "; ".join(dict.fromkeys(filter(None, reasons))) or None
            if sampled := self._searched[index, None]:
                summary.details["sampled"] = sampled
                summary.notes.append(f"Also sampled: {sampled:,} {self._survey.sampling}.")

    def _states(self, *sampled: bool) -> int:
        """The most that any property has spent: on samples, on tiers, or by default on both."""
        return max(
            sum(self._spent[index, each] for each in sampled or (False, True))
            for index in range(len(self._properties))
        )

    def _units(self) -> Iterator[_Unit]:
        """From the tiers or the samples, whichever has had fewer states so far."""
        sources = {False: self._members(), True: self._samples()}
        while sources and not self._budget.spent(self._states()):
            # Nothing can hold without the first tier, so it has a head start.
            lead = 0 if self._tiers_issued else min(self._states() // 2, HEAD_START)
            sampled = min(sources, key=lambda each: self._states(each) + lead * each)
            if unit := next(sources[sampled], None):
                yield unit
            else:
                del sources[sampled]

    def _members(self) -> Iterator[_Unit]:
        cap = self._budget.capped(STATES_PER_MEMBER).states
        for number, tier in enumerate(self._survey.tiers() if self._wants_tiers else ()):
            self._tiers.append(tier)
            self._issued.append(0)
            while probes := tuple(islice(tier.members, MEMBERS_PER_UNIT)):
                alive = tuple(n for n in range(len(self._properties)) if n not in self._gaps)
                if not alive:
                    return
                first = self._issued[number]
                self._issued[number] += len(probes)
                yield _Unit(number, first, probes, alive, cap)
            self._tiers_issued = number + 1
        self._exhausted = True

    def _samples(self) -> Iterator[_Unit]:
        random, everything = Random(0), tuple(range(len(self._properties)))
        cap = self._budget.capped(STATES_PER_SAMPLE).states
        drawn = filter(None, (self._survey.sample(random) for _ in range(MOST_SAMPLES)))
        first = 0
        while probes := tuple(islice(drawn, SAMPLES_PER_UNIT)):
            yield _Unit(None, first, probes, everything, cap)
            first += len(probes)

    def _take_in_loss(self, unit: _Unit, lost: Lost) -> None:
        reason = lost.reason if lost.late else f"{lost.reason} on {unit}"
        for index in unit.properties:
            if not lost.late:
                self._lost.setdefault(index, reason)
            if unit.tier is not None:
                self._gaps.setdefault(index, reason)

    def _take_in(self, tier: int | None, outcome: _Outcome) -> None:
        index, summary = outcome.property, self._summaries[outcome.property]
        summary.states += outcome.states
        self._spent[index, tier is None] += outcome.states
        if tier is None or not outcome.gap:
            self._searched[index, tier] += 1
        else:
            self._gaps.setdefault(index, outcome.gap)
        if outcome.vacuous:
            self._why_vacuous[index] = outcome.vacuous
        else:
            self._tested.add((index, tier))
        if outcome.runs and tier is not None:
            summary.violating.append(next(iter(outcome.runs.values())).scenario)
        for signature, run in outcome.runs.items():
            kept = summary.runs.setdefault(signature, [])
            kept.append(run)
            kept.sort(key=lambda each: self._size(each.scenario))
            del kept[RUNS_KEPT:]

    def _replay_runs(self, checked: Property, summary: Summary) -> None:
        """Puts the runs back into the user's whole configuration, and makes evidence of one."""
        summary.violating[:] = map(self._survey.restored, summary.violating)
        for signature, runs in sorted(summary.runs.items()):
            runs[:] = [evolve(s, scenario=self._survey.restored(s.scenario)) for s in runs]
            if signature not in summary.evidence:
                shown = (each.evidence(self._policy, checked, signature) for each in runs)
                if not (evidence := next(filter(None, shown), None)):
                    raise RuntimeError(f"a bug in schedcheck: this does not replay: {runs[0]}")
                summary.evidence[signature] = evidence

    def _conclude(self, index: int, summary: Summary) -> None:
        """Sets the scope to the tiers that were wholly searched, or says why there is none."""
        whole = 0
        while whole < self._tiers_issued and self._searched[index, whole] == self._issued[whole]:
            whole += 1
        searched = sum(self._issued[:whole])
        if searched:
            tier = self._tiers[whole - 1]
            summary.scope = f"{tier.scope} ({counted(searched, 'set')} in all)"
            summary.details |= {"sets": searched, **tier.details}
            if not any((index, number) in self._tested for number in range(whole)):
                summary.vacuous = self._why_vacuous[index]
            if whole < len(self._tiers):
                why = self._why_unfinished(index)
                summary.notes.append(f"The next larger scope was not completed: {why}.")
            return
        summary.scope = "samples only"
        if begun := self._searched[index, 0]:
            summary.scope = f"{counted(begun, 'set')} of workloads, which complete no family"
        if self._exhausted and not self._tiers:
            summary.gap = "too many workloads hold quota for every order of events to be searched"
        elif self._exhausted and not any(self._issued):
            summary.gap = "no workload fits any queue"
        else:
            summary.gap = self._why_unfinished(index)

    def _why_unfinished(self, index: int) -> str:
        reason = self._gaps.get(index) or self._budget.spent(self._states())
        # Memory in use can fall again, so the cap may no longer show.
        return reason or "the budget ran out"
