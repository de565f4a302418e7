"""Whether a policy breaks anything that another one keeps."""

from collections.abc import Mapping, Sequence

from attrs import field, frozen

from schedcheck._analyses.check import DEFAULT_STATES
from schedcheck._analyses.compare.cells import CHANGES
from schedcheck._analyses.compare.comparer import Comparer
from schedcheck._analyses.result import Result, Verdict
from schedcheck._base.errors import InputError
from schedcheck._base.pool import cores
from schedcheck._findings.counterexample import Counterexample
from schedcheck._search.budget import Budget
from schedcheck.plugin import Policy, Property, Scenario
from schedcheck.plugin._registry import policy_named, property_named, scheduler_of


@frozen(kw_only=True)
class Comparison:
    """A policy against a baseline, on one property.

    `before` is the baseline's result and `after` the policy's. `changes` counts the scenarios that
    the policy `breaks`, `leaves` and `fixes`, and those that are `undecided`. `regressions` are
    examples of what it breaks. `verdict` is on the claim that it breaks nothing in these scenarios.
    """

    verdict: Verdict
    before: Result
    after: Result
    changes: Mapping[str, int] = field(hash=False)
    regressions: tuple[Counterexample, ...]


def compare(
    scenario: Scenario | Sequence[Scenario],
    baseline: Policy | str,
    policy: Policy | str,
    property: Property | str,
    *,
    examples: int = 0,
    seed: int = 0,
    states: int | None = DEFAULT_STATES,
    seconds: float | None = None,
    workers: int | None = 1,
) -> Comparison:
    """Search the same scenarios under a baseline and a policy, and say what the policy changes.

    One scenario is searched as by `check`. In a list, each is searched with just the workloads
    that it has, and then so are `examples` random scenarios from `seed`. `states` limits each
    search, and `workers` is the number of processes (None: one for each core).
    """
    several = isinstance(scenario, list | tuple)
    scenarios = list(scenario) if isinstance(scenario, list | tuple) else [scenario]
    if not scenarios:
        raise InputError("there is no scenario to compare the policies on")
    if type(examples) is not int or examples < 0:
        raise InputError(f"examples must be a whole number that is not negative, not {examples!r}")
    if examples and not several:
        raise InputError("examples are added to a list of scenarios; pass [scenario]")
    if workers is not None and (type(workers) is not int or workers < 1):
        raise InputError(f"workers must be a positive whole number, not {workers!r}")
    scheduler, *others = dict.fromkeys(map(scheduler_of, scenarios))
    if others:
        raise InputError(f"there are scenarios of both {scheduler.title} and {others[0].title}")
    policies = policy_named(scheduler, baseline), policy_named(scheduler, policy)
    if policies[0].name == policies[1].name:
        raise InputError(f"the baseline and the policy are both named {policies[0].name!r}")
    comparer = Comparer(policies, [property_named(scheduler, property)], workers or cores())
    budget = Budget.of(states, seconds)
    if several:
        before, after = comparer.on_stored(scenarios, examples, seed, budget)
    else:
        before, after = comparer.on_manifests(scenarios[0], budget)
    regressions = tuple(item.example for item in after.items if item.change == "breaks")
    doubtful = before.doubtful or after.doubtful
    return Comparison(
        verdict="violated" if regressions else "undecided" if doubtful else "holds",
        before=before.result,
        after=after.result,
        changes={change: after.changes.get(change, 0) for change in CHANGES},
        regressions=regressions,
    )
