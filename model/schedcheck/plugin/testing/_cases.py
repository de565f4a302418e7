"""The drawn scenarios that a plugin is tested on, and how a failure is reported."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import cycle
from math import ceil
from random import Random
from typing import Any

from attrs import evolve, frozen

from schedcheck._base.errors import InputError
from schedcheck._search.budget import Budget
from schedcheck._search.graph import Graph, explore
from schedcheck._search.system import Restricted, System, Trace
from schedcheck.plugin._scheduler import Model, Policy, Scenario, Scheduler

_MOST_SHRINKS = 4

_MOST_RELEASES = 6


class Nonconformance(Exception):
    """What the plugin does wrong, and how to mend it."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Nonconformance(otherwise)


@contextmanager
def reported(where: str) -> Iterator[None]:
    __tracebackhide__ = True
    try:
        yield
    except Nonconformance as fault:
        raise AssertionError(f"{where}: {fault}") from None
    except Exception as error:
        raise AssertionError(f"{where}: the plugin raised {error!r}") from error


@frozen(slots=False)
class Case:
    """`scenario` is what `draw` gave for `Random(seed)` and the property."""

    scheduler: Scheduler
    policy: Policy
    property_name: str
    seed: int
    states: int
    scenario: Scenario = None

    @property
    def label(self) -> str:
        call = f"draw(Random({self.seed}), {self.policy.name}, {self.property_name!r})"
        return f"{self.scheduler.name}, on the scenario from {call}"

    def draw(self) -> Scenario:
        return self.scheduler.draw(Random(self.seed), self.policy, self.property_name)

    def model(self, *, reduced: bool) -> Model:
        return self.scheduler.model(self.scenario, self.policy, reduced=reduced)

    def explore(self, system: System[Any, Any]) -> Graph[Any, Any]:
        return explore(system, Budget(self.states))

    def refusal(self, scenario: Scenario) -> str | None:
        """Why `model` does not take the scenario, if it does not."""
        try:
            self.scheduler.model(scenario, self.policy)
        except InputError as error:
            return str(error)
        return None

    def require_valid(self, scenario: Scenario, source: str) -> None:
        kind = self.scheduler.scenario_type
        require(isinstance(scenario, kind), f"{source} must give a `scenario_type`: {scenario!r}")
        refusal = self.refusal(scenario)
        require(refusal is None, f"{source} gave a scenario that `model` refuses: {refusal}")

    @cached_property
    def full_model(self) -> Model:
        return self.model(reduced=False)

    @cached_property
    def full_graph(self) -> Graph[Any, Any]:
        return self.explore(without_covering(self.full_model))

    @cached_property
    def run(self) -> Trace[Any, Any]:
        """A run to the deepest state found."""
        graph = self.full_graph
        return graph.trace(graph.path_to(len(graph.states) - 1))

    @cached_property
    def small(self) -> "Case":
        """This case, or a simpler one if that brings all its states within the budget."""
        case = self
        for _ in range(_MOST_SHRINKS):
            simpler = self.scheduler.simpler(case.scenario, keep_configuration=False)
            valid = (each for each in simpler if self.refusal(each) is None)
            if not case.full_graph.gap or (scenario := next(valid, None)) is None:
                break
            case = evolve(self, scenario=scenario)
        return case


def without_covering(system: System[Any, Any]) -> System[Any, Any]:
    return Restricted(system, lambda move: True)


def drawn(scheduler: Scheduler, draws: int, states: int, seed: int) -> Iterator[Case]:
    random, names = Random(seed), cycle(scheduler.properties)
    groups = scheduler.alike_releases()
    # Of many releases, some that are evenly spread, and the newest.
    for group in groups[:: -ceil(len(groups) / _MOST_RELEASES)][::-1]:
        policy = scheduler.releases[group[-1]]
        for _ in range(draws):
            case = Case(scheduler, policy, next(names), random.randrange(10**6), states)
            with reported(case.label):
                scenario = case.draw()
            yield evolve(case, scenario=scenario)
