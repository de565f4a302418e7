"""Checking properties over every order of events in one scenario."""

from collections.abc import Sequence
from typing import Any

from schedcheck._examine import Examiner
from schedcheck._minimise import minimise
from schedcheck._result import Result
from schedcheck._scheduler import (
    Policy,
    Property,
    Scenario,
    policy_named,
    property_named,
    scheduler_of,
)
from schedcheck.search._budget import Budget
from schedcheck.search._graph import Progress

DEFAULT_STATES = 2_000_000
# The share of the time that searching may take; shrinking gets the rest.
SEARCHING = 0.75


def check(
    scenario: Scenario,
    policy: Policy | str,
    property: Property | str,
    *,
    states: int | None = DEFAULT_STATES,
    seconds: float | None = None,
) -> Result:
    """Search every order of events, and shrink one counterexample of each kind and cause.

    `policy` is a release such as `"v0.19.2"`, or a derived policy.
    """
    scheduler = scheduler_of(scenario)
    policy, checked = policy_named(scheduler, policy), property_named(scheduler, property)
    return check_all(scenario, policy, [checked], Budget.of(states, seconds))[0]


def check_all(
    scenario: Scenario,
    policy: Policy,
    properties: Sequence[Property],
    budget: Budget,
    progress: Progress | None = None,
    *,
    keep_configuration: bool = False,
) -> list[Result]:
    scheduler = scheduler_of(scenario)
    examiner, searching = Examiner(scenario, policy, progress), budget.portion(SEARCHING)
    searched: list[tuple[Property, Any, list[Any], dict[str, Any]]] = []
    for index, checked in enumerate(properties):
        # The first property pays for the graph that most of the others share.
        share = 1 if len(properties) == 1 else max(1 / (len(properties) - index), 0.6 * (not index))
        found = examiner.examine(checked, searching.portion(share))
        coverage = {"states": len(found.graph.states), "gap": found.gap, "vacuous": found.vacuous}
        searched.append((checked, found.model, list(found.witnesses.values()), coverage))
    del examiner
    results = []
    left = sum(len(witnesses) for _, _, witnesses, _ in searched)
    for checked, model, witnesses, coverage in searched:
        counterexamples = []
        for witness in witnesses:
            shrinking = budget.portion(1 / min(left, 3))
            counterexamples.append(
                minimise(model, checked, witness, shrinking, keep_configuration=keep_configuration)
            )
            left -= 1
        results.append(
            Result(
                property_name=checked.name,
                policy=policy,
                scope=scheduler.scope(scenario),
                assumptions=scheduler.assumptions(scenario, policy),
                counterexamples=tuple(counterexamples),
                **coverage,
            )
        )
    return results
