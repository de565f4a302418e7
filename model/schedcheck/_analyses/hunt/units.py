"""The two kinds of work that a hunt hands out. Each depends on its arguments alone."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from random import Random
from typing import Any

from attrs import Factory, define, evolve, frozen

from schedcheck._findings.counterexample import Counterexample
from schedcheck._findings.examine import Examiner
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
GRADES = ("inescapable", "escapable")

Mechanism = tuple[str, str]
"""A kind and a cause. Whether a loop can be escaped is a grade of one mechanism, not a kind."""


def mechanism(kind: str, cause: str) -> Mechanism:
    return "" if kind in GRADES else kind, cause


def rank(scheduler: Scheduler, kind: str, scenario: Scenario) -> tuple[int, ...]:
    """Orders the examples of one mechanism, the best first."""
    return kind == GRADES[-1], *scheduler.size(scenario)


@frozen(eq=False)
class Quarry:
    """What is hunted. `states` is the most that the search of one scenario may take."""

    policy: Policy
    checked: Property
    seed: int
    method: str
    states: int

    @property
    def scheduler(self) -> Scheduler:
        return scheduler_named(self.policy.system)


@frozen
class Sighting:
    """A violation as it was found."""

    scenario: Scenario
    witness: Witness[Any, Any]
    rank: tuple[int, ...]


@define
class Coverage:
    """Counts of scenarios: `relevant` ones had something that the property speaks of."""

    scenarios: int = 0
    relevant: int = 0
    unfinished: int = 0
    states: int = 0
    exercised: Counter[str] = Factory(Counter)
    assumptions: Counter[str] = Factory(Counter)

    def __add__(self, other: "Coverage") -> "Coverage":
        return Coverage(*(getattr(self, name) + getattr(other, name) for name in _COUNTS))


_COUNTS = ("scenarios", "relevant", "unfinished", "states", "exercised", "assumptions")


@define
class Haul:
    """One unit's best sighting of each mechanism. `stopped` says why it ended early."""

    coverage: Coverage = Factory(Coverage)
    sightings: dict[Mechanism, Sighting] = Factory(dict)
    stopped: str | None = None

    def add(
        self,
        quarry: Quarry,
        model: Model,
        graph: Graph[Any, Any],
        relevant: Callable[[Any, Any], bool],
        witnesses: Iterable[tuple[str, Witness[Any, Any]]],
    ) -> None:
        scheduler, coverage, scenario = quarry.scheduler, self.coverage, model.scenario
        coverage.scenarios += 1
        coverage.states += len(graph.states)
        coverage.relevant += any(relevant(state, move) for _, state, move, _ in graph.steps())
        coverage.exercised.update(set(scheduler.exercised(model, _model_steps(graph))))
        coverage.assumptions.update(scheduler.assumptions(scenario, quarry.policy))
        for cause, witness in witnesses:
            key = mechanism(witness.fault.kind, cause)
            seen = Sighting(scenario, witness, rank(scheduler, witness.fault.kind, scenario))
            if key not in self.sightings or seen.rank < self.sightings[key].rank:
                self.sightings[key] = seen


def _model_steps(graph: Graph[Any, Any]) -> Iterator[tuple[Any, Any, Any]]:
    """The graph's transitions, in the model's own states."""
    monitored = isinstance(graph.system, Monitored)
    for _, before, move, after in graph.steps():
        yield (before[0], move, after[0]) if monitored else (before, move, after)


def search_unit(quarry: Quarry, unit: int, count: int, budget: Budget) -> Haul:
    """Draws `count` scenarios and searches every order of events in each."""
    haul, checked = Haul(), quarry.checked
    for number in range(count):
        random = Random(f"{quarry.seed}/{unit}/{number}")
        scenario = quarry.scheduler.draw(random, quarry.policy, checked.name)
        found = Examiner(scenario, quarry.policy).examine(checked, budget.capped(quarry.states))
        causes = [(cause, witness) for (_, cause), witness in found.witnesses.items()]
        haul.add(quarry, found.model, found.graph, found.plan.relevant, causes)
        haul.coverage.unfinished += found.gap is not None
        haul.stopped = budget.spent()
        if haul.stopped:
            break
    return haul


def walk_unit(quarry: Quarry, unit: int, count: int, budget: Budget) -> Haul:
    """Lets Hypothesis draw `count` scenarios and a run of each, and searches around the runs."""
    from schedcheck._search.machine import around, walk

    haul, checked, scheduler = Haul(), quarry.checked, quarry.scheduler

    def draw(random: Random) -> tuple[tuple[Model, Plan], System[Any, Any]]:
        scenario = scheduler.draw(random, quarry.policy, checked.name)
        model = scheduler.model(scenario, quarry.policy, reduced=checked.reducible)
        plan = checked.plan(model)
        return (model, plan), plan.system

    def arrive(case: tuple[Model, Plan], trace: Trace[Any, Any]) -> bool:
        model, plan = case
        graph = around(plan.system, trace, budget.capped(quarry.states))
        witnesses = (unmonitored(plan, each) for each in find(graph, plan.goals, budget))
        causes = [(signature_of(checked, model, witness)[1], witness) for witness in witnesses]
        haul.add(quarry, model, graph, plan.relevant, causes)
        haul.coverage.unfinished += graph.gap is not None
        haul.stopped = budget.spent()
        return not haul.stopped

    walk(draw, arrive, examples=count, key=Random(f"{quarry.seed}/{unit}").getrandbits(64))
    return haul


METHODS = {"search": search_unit, "walk": walk_unit}


@frozen
class Shrunk:
    found: Counterexample
    cut_short: bool


def shrunk(quarry: Quarry, sighting: Sighting, budget: Budget) -> Shrunk:
    """It comes back under the base release, so that no user's function has to travel."""
    scheduler, checked = quarry.scheduler, quarry.checked
    model = scheduler.model(sighting.scenario, quarry.policy, reduced=checked.reducible)
    found = minimise(model, checked, sighting.witness, budget, rename=True)
    release = scheduler.releases[quarry.policy.release]
    return Shrunk(evolve(found, policy=release), not found.minimal and bool(budget.spent()))
