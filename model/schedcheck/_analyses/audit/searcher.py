"""Running an audit's searches side by side, and none of them twice."""

from collections.abc import Iterable, Sequence
from math import inf
from typing import Self

from attrs import evolve, frozen

from schedcheck._analyses.audit.cases import (
    Example,
    Outcome,
    search_again,
    search_case,
    search_scenario,
)
from schedcheck._analyses.driver import Driver, until_spent
from schedcheck._base.errors import InputError
from schedcheck._base.pool import Lost
from schedcheck._search.budget import Budget
from schedcheck._search.graph import Progress
from schedcheck.plugin import Case, Policy, Property, Scenario


@frozen(cache_hash=True)
class Search:
    """Of a `case`, a `scenario`, or an `example`'s own. The policy and the properties are named."""

    policy: str
    properties: tuple[str, ...]
    case: Case | None = None
    scenario: Scenario = None
    example: Example | None = None
    thorough: bool = False

    @classmethod
    def again(cls, example: Example, scenario: Scenario, policy: Policy) -> "Search":
        return cls(policy.name, (example.property_name,), example=example.moved_to(scenario))


class Searcher:
    """`work` adds up what has really been searched, which leaves out what was known already."""

    def __init__(
        self,
        policies: Sequence[Policy],
        properties: Sequence[Property],
        budget: Budget,
        processes: int,
        progress: Progress | None = None,
    ) -> None:
        self.properties = {each.name: each for each in properties}
        self.budget, self.work, self._progress = budget, 0, progress
        self._policies = {each.name: each for each in policies}
        self._known: dict[Search, Outcome] = {}
        self._driver = Driver(self._search, processes, budget, grace=inf)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._driver.__exit__(*exception)

    def _search(self, search: Search) -> Outcome:
        outcome = self._outcome(search)
        return evolve(outcome, stopped_by=self.budget.spent()) if outcome.gaps else outcome

    def _outcome(self, search: Search) -> Outcome:
        policy = self._policies[search.policy]
        properties = [self.properties[name] for name in search.properties]
        try:
            if search.example:
                return search_again(search.example, policy, properties[0], self.budget)
            if search.case is None:
                return search_scenario(search.scenario, policy, properties, self.budget)
            thorough = search.thorough
            return search_case(search.case, policy, properties, self.budget, thorough=thorough)
        except InputError as error:
            return _failed(search, str(error))

    def run(self, searches: Iterable[Search]) -> list[Outcome]:
        searches = list(searches)
        fresh = [each for each in dict.fromkeys(searches) if each not in self._known]
        for search, outcome in self._driver.run(until_spent(self.budget, fresh)):
            known = _stopped(search, outcome.reason) if isinstance(outcome, Lost) else outcome
            self._known[search] = known
            self.work += known.work
            if self._progress:
                self._progress(len(self._known))
        # Memory in use can fall again, so the cap may no longer show.
        unreached = self.budget.spent() or "the budget ran out"
        return [self._known.get(each) or _stopped(each, unreached) for each in searches]


def _failed(search: Search, reason: str) -> Outcome:
    return Outcome((), dict.fromkeys(search.properties, reason))


def _stopped(search: Search, reason: str) -> Outcome:
    return evolve(_failed(search, reason), stopped_by=reason)
