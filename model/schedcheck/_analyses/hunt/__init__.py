"""Hunting for violations in random scenarios. Knows schedulers only by their protocol."""

from math import ceil

from attrs import evolve

from schedcheck._analyses.hunt.run import run
from schedcheck._analyses.hunt.tally import Tally
from schedcheck._analyses.hunt.units import METHODS, SCENARIOS_PER_UNIT, STATES, Settings
from schedcheck._analyses.result import Result
from schedcheck._base.errors import InputError
from schedcheck._base.pool import cores
from schedcheck._base.user_code import load
from schedcheck._search.budget import Budget
from schedcheck.plugin import Policy, Property, scheduler_named
from schedcheck.plugin._registry import DEFAULT_SYSTEM, policy_named, property_named


def hunt(
    policy: Policy | str,
    property: Property | str,
    *,
    system: str | None = None,
    examples: int = 1000,
    seed: int = 0,
    method: str = "search",
    states: int | None = None,
    workers: int | None = None,
    random_gates: bool = False,
    changes: bool = False,
    faults: int = 0,
    slow_pods: bool = False,
    admission_fair_sharing: bool = False,
) -> Result:
    """Look for violations in `examples` random scenarios, and shrink one of each mechanism.

    The same arguments give the same result, with any number of `workers` (by default, one process
    for each core). `system` is by default the policy's, or `"kueue"` for a release's name.
    `method` is `"search"`, which tries every order of events in each scenario, or `"walk"`, a
    Hypothesis state machine. `states` caps the search of one scenario. With `random_gates`,
    some feature gates are set against their defaults. With `changes`, one or two objects are
    edited at any moment. Up to `faults` writes may fail, or the scheduler restart.
    With `slow_pods` or `admission_fair_sharing`, every scenario has that.
    """
    if method not in METHODS:
        raise InputError(f"method {method!r} is unknown; use {' or '.join(METHODS)}")
    for name, count in (("examples", examples), ("states", states), ("workers", workers)):
        if (count is not None or name == "examples") and not (type(count) is int and count > 0):
            raise InputError(f"{name} must be a positive whole number, not {count!r}")
    named = load(policy, "policy") if isinstance(policy, str) and ":" in policy else policy
    scheduler = scheduler_named(system or str(getattr(named, "system", DEFAULT_SYSTEM)))
    policy, checked = policy_named(scheduler, policy), property_named(scheduler, property)
    states = states or STATES[method]
    settings = Settings(policy, checked, seed, method, states, random_gates, changes, faults)
    tally = Tally(
        evolve(settings, slow_pods=slow_pods, admission_fair_sharing=admission_fair_sharing)
    )
    processes = min(workers or cores(), ceil(examples / SCENARIOS_PER_UNIT))
    return run([tally], examples, Budget(), processes)[0]
