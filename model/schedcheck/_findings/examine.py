"""Exhaustive search of one scenario, with one graph for all the properties that can share it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from attrs import evolve, frozen

from schedcheck._base.errors import InputError
from schedcheck._findings.replay import record, unmonitored, witnesses_along
from schedcheck._search.budget import UNLIMITED, Budget
from schedcheck._search.cycles import is_large
from schedcheck._search.goals import BadCycle, Scan, Witness, find
from schedcheck._search.graph import ENOUGH, Graph, Progress, Until, explore
from schedcheck._search.meter import Meter, Spent
from schedcheck._search.system import Restricted
from schedcheck.plugin import Model, Plan, Policy, Property, Scenario, scheduler_named
from schedcheck.plugin._property import signature_of

Signature = tuple[str, str]
"""A violation's kind, and the code of its cause."""
Wanted = Callable[[Model, Witness[Any, Any]], bool]

# The rest of the time is for finding violations in what has been explored.
EXPLORING = 0.6


@frozen
class Examination:
    """`witnesses` has the shortest of each signature, in the states of `model`.

    `variants` has them all, which may differ in their subjects or in their loops. `is_relevant`
    says whether anything relevant happens, once that has been worked out.
    """

    model: Model
    plan: Plan
    graph: Graph[Any, Any]
    gap: str | None
    variants: dict[Signature, list[Witness[Any, Any]]]
    is_relevant: bool | None = None

    @property
    def witnesses(self) -> dict[Signature, Witness[Any, Any]]:
        return {signature: each[0] for signature, each in self.variants.items()}

    @property
    def vacuous(self) -> str | None:
        if self.gap or self.witnesses:
            return None
        return None if self.with_relevance(UNLIMITED).is_relevant else self.plan.idle

    def with_relevance(self, budget: Budget) -> "Examination":
        """The same with `is_relevant` worked out, or else with a gap."""
        if self.is_relevant is not None:
            return self
        meter = Meter(budget) if is_large(self.graph) else None
        try:
            return evolve(self, is_relevant=self.graph.any_step(self.plan.relevant, meter))
        except Spent as reason:
            return evolve(self, gap=self.gap or str(reason))

    def settled(self, budget: Budget) -> "Examination":
        """The same, with no long work left for `vacuous` to do outside the budget."""
        may_hold = not (self.gap or self.variants)
        return self.with_relevance(budget) if may_hold and is_large(self.graph) else self


class Examiner:
    """With `shortest`, no state is skipped as covered, which could cost a trace a step.

    A model may offer a `first_trial`: a model with reductions that only a search can show to be
    sound. If it ends up not `is_sound`, its `next_trial` is searched, and at last the model itself.
    """

    def __init__(
        self,
        scenario: Scenario,
        policy: Policy,
        progress: Progress | None = None,
        *,
        shortest: bool = False,
    ) -> None:
        self._scenario, self._policy = scenario, policy
        self._progress, self._shortest = progress, shortest
        self._models: dict[bool, Model] = {}
        self._trials: dict[bool, Any] = {}
        self._graphs: dict[int, Graph[Any, Any]] = {}

    def model_for(self, checked: Property) -> Model:
        reduced = checked.reducible
        if reduced not in self._models:
            scheduler = scheduler_named(self._policy.system)
            self._models[reduced] = scheduler.model(self._scenario, self._policy, reduced=reduced)
            self._trials[reduced] = getattr(self._models[reduced], "first_trial", lambda: None)()
        return self._models[reduced]

    def examine(
        self, checked: Property, budget: Budget = UNLIMITED, *, until: Wanted | None = None
    ) -> Examination:
        """With `until`, the search may end at the first witness of a state or step that it wants.

        A whole search gives that witness too, and no earlier one that is wanted.
        """
        model, reduced = self.model_for(checked), checked.reducible
        while (trial := None if self._shortest else self._trials[reduced]) is not None:
            with suppress(InputError):
                if carried := self._on_trial(trial, model, checked, budget, until):
                    return carried
            self._graphs.pop(id(trial), None)
            self._trials[reduced] = trial.next_trial()
        return self._examine(model, checked, budget, until).settled(budget)

    def _on_trial(
        self, trial: Any, model: Model, checked: Property, budget: Budget, until: Wanted | None
    ) -> Examination | None:
        # What is relevant may read an order too.
        found = self._examine(trial, checked, budget, until).with_relevance(budget)
        return _carried_over(found, checked, model, budget) if trial.is_sound else None

    def _examine(
        self, model: Model, checked: Property, budget: Budget, until: Wanted | None
    ) -> Examination:
        plan = checked.plan(model)
        goals, enough = _watched(model, plan, until)
        graph = self._graphs.get(id(model)) if plan.system is model else None
        if graph is None:
            system = Restricted(plan.system, lambda move: True) if self._shortest else plan.system
            graph = explore(system, budget.portion(EXPLORING), self._progress, until=enough)
            if plan.system is model and graph.gap != ENOUGH:
                self._graphs[id(model)] = graph
        if graph.gap == ENOUGH:
            goals = [each for each in goals if isinstance(each, Scan)]
        unexplored = graph.gap
        witnesses = [unmonitored(plan, each) for each in find(graph, goals, budget)]
        # Running out of time on one property leaves the graph whole for the next.
        gap, graph.gap = graph.gap, unexplored
        return Examination(model, plan, graph, gap, by_signature(checked, model, witnesses))


def by_signature(
    checked: Property, model: Model, witnesses: Sequence[Witness[Any, Any]]
) -> dict[Signature, list[Witness[Any, Any]]]:
    variants: dict[Signature, list[Witness[Any, Any]]] = {}
    for witness in sorted(witnesses, key=lambda each: len(each.trace.moves)):
        variants.setdefault(signature_of(checked, model, witness), []).append(witness)
    return variants


def _carried_over(
    found: Examination, checked: Property, model: Model, budget: Budget
) -> Examination | None:
    """The same with its witnesses in the states of another model, if that shows them all.

    Once the budget is spent, only the shortest of each signature is kept.
    """
    plan, witnesses = checked.plan(model), []
    for witness in (
        each
        for variants in found.variants.values()
        for each in variants
        if each is variants[0] or not budget.for_explored().spent()
    ):
        shown = witnesses_along(model, plan, *record(found.model, witness.trace))
        if (same := next((each for each in shown if each.fault == witness.fault), None)) is None:
            return None
        witnesses.append(same)
    return evolve(found, model=model, variants=by_signature(checked, model, witnesses))


def _watched(model: Model, plan: Plan, until: Wanted | None) -> tuple[Sequence[Any], Until | None]:
    """The goals, with a scan for one that is asked while the graph grows, and when to stop.

    Part of a graph may show a loop that the whole shortens, to one of another cause. And of two
    goals, the other could have an earlier witness.
    """
    finite = [goal for goal in plan.goals if not isinstance(goal, BadCycle)]
    if until is None or len(finite) != 1:
        return plan.goals, None
    scan = Scan(finite[0])

    def enough(graph: Graph[Any, Any]) -> bool:
        return any(until(model, unmonitored(plan, each)) for each in scan.advance(graph))

    return [scan if goal is scan.goal else goal for goal in plan.goals], enough
