"""Deciding properties for all quotas, requests and priorities of a scenario's shape."""

import re
from collections.abc import Sequence
from typing import Any, overload

from schedcheck._analyses.prove.problem import Question, provable
from schedcheck._analyses.prove.verdicts import decide
from schedcheck._analyses.result import Result
from schedcheck._base.errors import InputError
from schedcheck._search.budget import Budget
from schedcheck.plugin import Pins, Policy, Property, Scenario
from schedcheck.plugin._registry import policy_named, property_named, scheduler_of

DEFAULT_STEPS = 5_000_000
HIGHEST = 2**50

Span = tuple[int, int] | str | None


@overload
def prove(
    scenario: Scenario | Sequence[Scenario],
    policy: Policy | str,
    property: Property | str,
    *,
    range: Span = ...,
    pin: Pins = ...,
    steps: int | None = ...,
    seconds: float | None = ...,
    workers: int | None = ...,
) -> Result: ...


@overload
def prove(
    scenario: Scenario | Sequence[Scenario],
    policy: Policy | str,
    property: list[Property | str] | tuple[Property | str, ...],
    *,
    range: Span = ...,
    pin: Pins = ...,
    steps: int | None = ...,
    seconds: float | None = ...,
    workers: int | None = ...,
) -> list[Result]: ...


def prove(
    scenario: Scenario | Sequence[Scenario],
    policy: Policy | str,
    property: Any,
    *,
    range: Span = None,
    pin: Pins = (),
    steps: int | None = DEFAULT_STEPS,
    seconds: float | None = None,
    workers: int | None = 1,
) -> Result | list[Result]:
    """Keep the scenario's shape, and decide the property for all quotas, requests and priorities.

    `range`, such as `(1, 8)`, bounds the quotas, limits and requests, with both ends included.
    `pin` fixes numbers: `{"request(a)": 3}`, or `["priority"]` to keep the scenario's priorities.
    `steps` limits each shape's visits to states and questions to z3.

    A list of scenarios gives one verdict on them all. They, or one that is large, use `workers`
    processes (None: one for each core). A list of properties shares the search, and gives a list
    of results.
    """
    scenarios = list(scenario) if isinstance(scenario, list | tuple) else [scenario]
    if not scenarios:
        raise InputError("there are no shapes to prove anything of")
    for scheduler in map(scheduler_of, scenarios):
        provable(scheduler)
    for name, limit in (("steps", steps), ("workers", workers)):
        if limit is not None and limit < 1:
            raise InputError(f"the limit on {name} must be positive, not {limit}")
    several = isinstance(property, list | tuple)
    checked = [property_named(scheduler, each) for each in (property if several else [property])]
    question = Question(policy_named(scheduler, policy), checked, bounds_of(range), pin, steps)
    results = decide(question, scenarios, Budget.of(seconds=seconds), workers)
    return results if several else results[0]


def bounds_of(span: Span) -> tuple[int, int] | None:
    if span is None:
        return None
    text = "..".join(map(str, span)) if isinstance(span, tuple | list) else str(span)
    match = re.fullmatch(r"\s*([0-9]{1,16})\s*\.\.\s*([0-9]{1,16})\s*", text)
    if not match or not int(match[1]) <= int(match[2]) <= HIGHEST:
        raise InputError(
            f"range {text}: expected two whole numbers from 0 to 2^50, the lower first, as in 1..8"
        )
    return int(match[1]), int(match[2])
