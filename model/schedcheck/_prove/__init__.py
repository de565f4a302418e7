"""Deciding properties for all quotas, requests and priorities of a scenario's shape."""

from schedcheck._prove._proof import DEFAULT_STEPS, Proof, bounds_of
from schedcheck._result import Result
from schedcheck._scheduler import (
    Policy,
    Property,
    Scenario,
    policy_named,
    property_named,
    scheduler_of,
)
from schedcheck.kueue._parameters import Pins
from schedcheck.search._budget import Budget


def prove(
    scenario: Scenario,
    policy: Policy | str,
    property: Property | str,
    *,
    range: tuple[int, int] | str | None = None,
    pin: Pins = (),
    steps: int | None = DEFAULT_STEPS,
    seconds: float | None = None,
) -> Result:
    """Keep the scenario's shape, and decide the property for all quotas, requests and priorities.

    `range`, such as `(1, 8)`, bounds the quotas, limits and requests, with both ends included.
    `pin` fixes numbers: `{"request(a)": 3}`, or `["priority"]` to keep all the scenario's
    priorities. A step is one visit to a state or one question to z3.
    """
    scheduler = scheduler_of(scenario)
    policy, checked = policy_named(scheduler, policy), property_named(scheduler, property)
    proof = Proof(scenario, policy, bounds_of(range), pin, steps)
    return proof.results([checked], Budget.of(seconds=seconds))[0]
