"""A hunt's work: searching a unit of random scenarios, and shrinking a violation.

Each depends on its arguments alone.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from random import Random
from typing import Any

from attrs import Factory, define, evolve, field, fields, frozen

from schedcheck._analyses.mechanism import GRADES, Mechanism, mechanism
from schedcheck._base.errors import NotApplicable
from schedcheck._findings.counterexample import Counterexample
from schedcheck._findings.examine import Examination, Examiner
from schedcheck._findings.minimise import minimise
from schedcheck._findings.replay import unmonitored
from schedcheck._search.budget import Budget
from schedcheck._search.goals import Witness, find
from schedcheck._search.graph import Graph
from schedcheck._search.system import Monitored, System, Trace
from schedcheck.plugin import Model, Plan, Policy, Property, Scenario, Scheduler, scheduler_named
from schedcheck.plugin._property import signature_of

SCENARIOS_PER_UNIT = 50
# The most states that one scenario may take by default, for each method.
STATES = {"search": 5000, "walk": 150}
# So many draws in a row may lack a resource or a queue that a user's function names.
MOST_REDRAWS = 100
STATES_PER_TRIAL = 10


def rank(scheduler: Scheduler, kind: str, scenario: Scenario) -> tuple[int, ...]:
    """Orders the examples of one mechanism: inescapable before escapable, then small to large."""
    return kind == GRADES[-1], *scheduler.size(scenario)


@frozen(eq=False)
class Settings:
    """The hunt for one property. `states` is the most that the search of one scenario may take."""

    policy: Policy
    checked: Property
    seed: int
    method: str
    states: int
    random_gates: bool = False
    changes: bool = False
    faults: int = 0
    slow_pods: bool = field(default=False, kw_only=True)
    admission_fair_sharing: bool = field(default=False, kw_only=True)

    @property
    def scheduler(self) -> Scheduler:
        return scheduler_named(self.policy.system)

    @property
    def timed(self) -> list[str]:
        """What is drawn that depends on time."""
        kinds = {"slow pods": self.slow_pods, "admission fair sharing": self.admission_fair_sharing}
        return [kind for kind, wanted in kinds.items() if wanted]

    def draw(self, random: Random) -> Scenario:
        scenario = self.scheduler.draw(random, self.policy, self.checked.name)
        if self.timed:
            scenario = self.scheduler.draw_timed(random, scenario, self.policy, self.timed)
        if self.random_gates:
            scenario = self.scheduler.draw_gates(random, scenario, self.policy)
        if self.changes or self.faults:
            return self.scheduler.draw_changes(
                random, scenario, self.policy, changes=self.changes, faults=self.faults
            )
        return scenario


@frozen
class Violation:
    """A violation as it was found, before shrinking."""

    scenario: Scenario
    witness: Witness[Any, Any]
    rank: tuple[int, ...]


@define
class Counts:
    """What was searched. In `relevant` scenarios, something happened that the property is about."""

    scenarios: int = 0
    relevant: int = 0
    unfinished: int = 0
    states: int = 0
    exercised: Counter[str] = Factory(Counter)
    assumptions: Counter[str] = Factory(Counter)

    def __add__(self, other: "Counts") -> "Counts":
        names = (each.name for each in fields(Counts))
        return Counts(*(getattr(self, name) + getattr(other, name) for name in names))


@define
class UnitResult:
    """One unit's best violation of each mechanism. `stopped` says why it ended early."""

    counts: Counts = Factory(Counts)
    violations: dict[Mechanism, Violation] = Factory(dict)
    stopped: str | None = None

    def add(
        self,
        settings: Settings,
        model: Model,
        graph: Graph[Any, Any],
        relevant: Callable[[Any, Any], bool],
        witnesses: Iterable[tuple[str, Witness[Any, Any]]],
    ) -> None:
        """Counts one searched scenario. Each of the `witnesses` comes with its cause's code."""
        scheduler, counts, scenario = settings.scheduler, self.counts, model.scenario
        counts.scenarios += 1
        counts.states += len(graph.states)
        counts.relevant += graph.any_step(relevant)
        counts.exercised.update(set(scheduler.exercised(model, _model_steps(graph))))
        counts.assumptions.update(scheduler.assumptions(scenario, settings.policy))
        for cause, witness in witnesses:
            key = mechanism(witness.fault.kind, cause)
            seen = Violation(scenario, witness, rank(scheduler, witness.fault.kind, scenario))
            if key not in self.violations or seen.rank < self.violations[key].rank:
                self.violations[key] = seen


def _model_steps(graph: Graph[Any, Any]) -> Iterator[tuple[Any, Any, Any]]:
    """The graph's transitions, in the model's own states."""
    monitored = isinstance(graph.system, Monitored)
    for _, before, move, after in graph.steps():
        yield (before[0], move, after[0]) if monitored else (before, move, after)


def _draw_and_examine(settings: Settings, random: Random, budget: Budget) -> Examination:
    """The search of the first scenario drawn that the user's functions apply to."""

    def examined() -> Examination:
        scenario = settings.draw(random)
        if not settings.checked.reducible:
            # A property is asked only once the states are known, and most tell at the first.
            Examiner(scenario, settings.policy).examine(settings.checked, Budget(STATES_PER_TRIAL))
        return Examiner(scenario, settings.policy).examine(settings.checked, budget)

    for _ in range(MOST_REDRAWS):
        with suppress(NotApplicable):
            return examined()
    return examined()


def search_unit(settings: Settings, unit: int, count: int, budget: Budget) -> UnitResult:
    """Draws `count` scenarios and searches every order of events in each."""
    result = UnitResult()
    for number in range(count):
        random = Random(f"{settings.seed}/{unit}/{number}")
        found = _draw_and_examine(settings, random, budget.capped(settings.states))
        causes = [(cause, witness) for (_, cause), witness in found.witnesses.items()]
        result.add(settings, found.model, found.graph, found.plan.relevant, causes)
        result.counts.unfinished += found.gap is not None
        result.stopped = budget.spent()
        if result.stopped:
            break
    return result


def walk_unit(settings: Settings, unit: int, count: int, budget: Budget) -> UnitResult:
    """Lets Hypothesis draw `count` scenarios and a run of each, and searches around the runs."""
    from schedcheck._search.machine import around, walk

    result, checked, scheduler = UnitResult(), settings.checked, settings.scheduler

    def draw(random: Random) -> tuple[tuple[Model, Plan], System[Any, Any]]:
        scenario = settings.draw(random)
        model = scheduler.model(scenario, settings.policy, reduced=checked.reducible)
        plan = checked.plan(model)
        return (model, plan), plan.system

    def arrive(case: tuple[Model, Plan], trace: Trace[Any, Any]) -> bool:
        model, plan = case
        graph = around(plan.system, trace, budget.capped(settings.states))
        witnesses = (unmonitored(plan, each) for each in find(graph, plan.goals, budget))
        causes = [(signature_of(checked, model, witness)[1], witness) for witness in witnesses]
        result.add(settings, model, graph, plan.relevant, causes)
        result.counts.unfinished += graph.gap is not None
        result.stopped = budget.spent()
        return not result.stopped

    walk(draw, arrive, examples=count, key=Random(f"{settings.seed}/{unit}").getrandbits(64))
    return result


METHODS = {"search": search_unit, "walk": walk_unit}


@frozen
class Shrunk:
    """`cut_short` if the budget ended the shrinking, so that more time might do better."""

    found: Counterexample
    cut_short: bool


def shrunk(settings: Settings, violation: Violation, budget: Budget) -> Shrunk:
    scheduler, checked = settings.scheduler, settings.checked
    model = scheduler.model(violation.scenario, settings.policy, reduced=checked.reducible)
    found = minimise(model, checked, violation.witness, budget, rename=True)
    # A copy has no cached model, which could not be sent back.
    return Shrunk(evolve(found), not found.minimal and bool(budget.spent()))
