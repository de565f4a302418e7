"""The symbolic search of one shape, and what it found out about each property."""

from collections.abc import Sequence
from functools import partial

from attrs import frozen

from schedcheck._analyses.prove.examples import Examples, WorkedOut
from schedcheck._analyses.prove.meanwhile import Finished, Meanwhile
from schedcheck._analyses.prove.problem import Problem, Question
from schedcheck._findings.examine import Signature
from schedcheck._search.budget import Budget
from schedcheck._search.graph import Progress
from schedcheck._symbolic.effort import Effort
from schedcheck._symbolic.regions import Space
from schedcheck._symbolic.sweep import Build, Findings, Sweep
from schedcheck._symbolic.terms import Point
from schedcheck._symbolic.tracked import Escape, NotLinear
from schedcheck.plugin import Property, Scenario

# The share of the time for the symbolic search; the rest is for telling causes apart.
SEARCHING = 0.9

SMALL_AMOUNTS = "amounts are below 2^50 units, so that shares that differ do so as floats too"
EXACT_SHARES = (
    "shares are exact fractions, although Kueue's floats can break a tie between different "
    "weights or resources"
)


@frozen(kw_only=True)
class Report:
    """What the search of one shape showed of one property.

    For each kind and cause of violation, `causes` has numbers with which an ordinary search found
    it again, and `examples` may have been worked out already. `exercised` says whether anything
    happened that the property speaks of.
    """

    causes: dict[Signature, Point]
    examples: dict[Signature, WorkedOut]
    gap: str | None
    exercised: bool
    assumptions: tuple[str, ...]
    states: int
    regions: int
    steps: int


def search(
    question: Question,
    scenario: Scenario,
    budget: Budget,
    progress: Progress | None = None,
    workers: int | None = 1,
) -> list[Report]:
    """A report for each property. Those that need the same graph are searched together.

    A user's own is searched alone, so that if it cannot take free numbers the others still can.
    """
    model = question.scheduler.model(question.shape(scenario).scenario, question.policy)
    groups: dict[object, list[Property]] = {}
    for each in question.properties:
        key = each.plan(model).system is model if each.reducible else each
        groups.setdefault(key, []).append(each)
    reports = {}
    for index, group in enumerate(groups.values()):
        share = budget.portion(max(1 / (len(groups) - index), 0.6 * (not index)))
        problem = Problem(question, scenario)
        effort = Effort(question.steps, share.portion(SEARCHING), progress)
        finders = [Examples(problem, each) for each in group]
        with Meanwhile(finders, workers, share) as meanwhile:
            sweep = problem.solve(group, effort, partial(_sweep, group, meanwhile), reduced=True)
            finished = meanwhile.finished()
        for number, findings in enumerate(sweep.findings):
            done = finished.get(number)
            # A search that began again may have come to other suspects.
            if done is None or done.suspects != findings.suspects:
                causes = finders[number].causes(findings.suspects, share)
                done = Finished(findings.suspects, causes, examples={})
            reports[group[number]] = _report(problem, sweep, findings, done)
    return [reports[each] for each in question.properties]


def _sweep(
    properties: Sequence[Property], meanwhile: Meanwhile, space: Space, build: Build
) -> tuple[Sweep, Escape | None]:
    sweep = Sweep(space, build, len(properties))
    sweep.run(meanwhile.begin)
    return sweep, sweep.stop if isinstance(sweep.stop, Escape) else None


def _report(problem: Problem, sweep: Sweep, findings: Findings, done: Finished) -> Report:
    causes, gap = done.causes, _gap(sweep) or findings.gap
    if findings.dropped:
        gap = "the other numbers were not searched once it was violated"
    if findings.suspects and not causes:
        gap = "a violation was indicated, but a search on plain numbers did not find it again"
    arithmetic = sweep.space.tracker.arithmetic
    return Report(
        causes=causes,
        examples=done.examples,
        gap=gap,
        exercised=findings.exercised,
        assumptions=(
            *problem.shape.assumptions,
            *[SMALL_AMOUNTS] * arithmetic.divided_alike,
            *[f"{EXACT_SHARES} (a small range follows the floats)"] * arithmetic.divided_unalike,
        ),
        states=findings.states,
        regions=sweep.space.regions,
        steps=sweep.space.effort.steps,
    )


def _gap(sweep: Sweep) -> str | None:
    stop, space = sweep.stop, sweep.space
    if isinstance(stop, NotLinear):
        unbounded = any(each.highest is None for each in space.parameters)
        advice = "give a range, such as 1..8" if unbounded else "pin the priorities"
        return f"not linear, like shares on v0.10 or of several resources: {stop}; {advice}"
    if isinstance(stop, Escape):
        return f"a number escaped tracking: {stop}; pin it, or only add and compare it"
    if stop is None:
        return None
    return (
        f"{stop}, with {space.points_done:,} of the {space.points:,} sets of numbers "
        "found so far searched in full"
    )
