"""One shape under one policy: the symbolic search, and what it means for each property."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from schedcheck._errors import InputError, PolicyError
from schedcheck._prove._examples import Examples
from schedcheck._prove._problem import Problem
from schedcheck._result import Result
from schedcheck._scheduler import Property, Scenario, scheduler_of
from schedcheck._story import counted
from schedcheck.kueue._parameters import Pins, Shape
from schedcheck.kueue._shapes import described
from schedcheck.search._budget import Budget
from schedcheck.search._graph import Progress
from schedcheck.symbolic._effort import Effort
from schedcheck.symbolic._regions import Space
from schedcheck.symbolic._sweep import Build, Findings, Sweep
from schedcheck.symbolic._tracked import Escape, NotLinear

DEFAULT_STEPS = 5_000_000
HIGHEST = 2**50
# The share of the time for the symbolic search; the rest is for small numbers and conditions.
SEARCHING = 0.75

SMALL_AMOUNTS = "amounts are below 2^50 units, so that shares that differ do so as floats too"
EXACT_SHARES = (
    "shares are exact fractions, although Kueue's floats can break a tie between different "
    "weights or resources (a range of up to 2 million values follows the floats)"
)


def bounds_of(span: tuple[int, int] | str | None) -> tuple[int, int] | None:
    if span is None:
        return None
    text = "..".join(map(str, span)) if isinstance(span, tuple | list) else str(span)
    match = re.fullmatch(r"\s*([0-9]{1,16})\s*\.\.\s*([0-9]{1,16})\s*", text)
    if not match or not int(match[1]) <= int(match[2]) <= HIGHEST:
        raise InputError(
            f"range {text}: expected two whole numbers from 0 to 2^50, the lower first, as in 1..8"
        )
    return int(match[1]), int(match[2])


class Proof:
    def __init__(
        self,
        scenario: Scenario,
        policy: Any,
        bounds: tuple[int, int] | None,
        pins: Pins = (),
        steps: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._scheduler = scheduler_of(scenario)
        if self._scheduler.name != "kueue":
            raise InputError(
                f"only Kueue's numbers can be left free, not {self._scheduler.title}'s"
            )
        if steps is not None and steps < 1:
            raise InputError(f"the limit on steps must be positive, not {steps}")
        self.shape, self._policy = Shape(scenario, bounds, pins), policy
        self._model = self._scheduler.model(self.shape.scenario, policy)
        self._bounded, self._steps, self._progress = bounds is not None, steps, progress

    def results(self, properties: Sequence[Property], budget: Budget) -> list[Result]:
        searched, results = self.search(properties, budget.portion(SEARCHING)), []
        for index, (checked, problem, sweep, findings) in enumerate(searched):
            left = sum(bool(each[3].suspects) for each in searched[index:])
            share = budget.portion(1 / max(left, 1))
            results.append(self._result(checked, problem, sweep, findings, share))
        return results

    def search(
        self, properties: Sequence[Property], budget: Budget
    ) -> list[tuple[Property, Problem, Sweep, Findings]]:
        """Those that need the same graph are searched together. A user's own may go wrong alone."""
        groups: dict[object, list[Property]] = {}
        for each in properties:
            key = each.plan(self._model).system is self._model if each.reducible else each
            groups.setdefault(key, []).append(each)
        searched = {}
        for index, group in enumerate(groups.values()):
            share = budget.portion(max(1 / (len(groups) - index), 0.6 * (not index)))
            problem, effort = (
                Problem(self.shape, self._policy),
                Effort(self._steps, share, self._progress),
            )
            work = partial(self._sweep, len(group))
            sweep = problem.solve(group, effort, work, reduced=group[0].reducible)
            if isinstance(sweep.stop, NotLinear) and problem.enumerate_instead():
                sweep = problem.solve(group, effort, work, reduced=group[0].reducible)
            for each, findings in zip(group, sweep.findings, strict=True):
                searched[each] = each, problem, sweep, findings
        return [searched[each] for each in properties]

    def _sweep(self, properties: int, space: Space, build: Build) -> Sweep:
        sweep = Sweep(space, build, properties)
        try:
            sweep.run()
        except PolicyError as error:
            pairs = zip(space.parameters, space.tracker.point, strict=True)
            numbers = ", ".join(f"{each.name} = {value}" for each, value in pairs)
            raise PolicyError(f"with {numbers or 'the pinned numbers'}: {error}") from error
        return sweep

    def gap(self, sweep: Sweep, findings: Findings) -> str | None:
        stop, space = sweep.stop, sweep.space
        if isinstance(stop, NotLinear):
            advice = "pin the numbers concerned" if self._bounded else "use a range, such as 1..8"
            return (
                f"this is not linear, as shares are not with several resources or on v0.10: "
                f"{stop}; {advice}"
            )
        if isinstance(stop, Escape):
            return f"a number escaped tracking: {stop}; pin it, or only compare and add it"
        if stop is not None:
            return (
                f"{stop}, with {space.points_done:,} of the {space.points:,} sets of numbers "
                "found so far searched in full"
            )
        return findings.gap

    def assumptions(self, sweep: Sweep) -> tuple[str, ...]:
        arithmetic = sweep.space.tracker.arithmetic
        return (
            *self._scheduler.assumptions(self.shape.scenario, self._policy),
            *self.shape.assumptions,
            *[SMALL_AMOUNTS] * arithmetic.divided_alike,
            *[EXACT_SHARES] * arithmetic.divided_unalike,
        )

    def _result(
        self, checked: Property, problem: Problem, sweep: Sweep, findings: Findings, budget: Budget
    ) -> Result:
        scenario, space, gap = self.shape.scenario, sweep.space, self.gap(sweep, findings)
        finder = Examples(problem, checked, budget)
        examples = [finder.example(key, *at) for key, at in finder.causes(findings).items()]
        if findings.suspects and not examples:
            gap = "a violation was found that could not be replayed on plain numbers; use a range"
        notes = list(map(str, examples))
        if not (gap or examples):
            notes.append(
                f"{counted(len(space.atoms), 'comparison')} divide the numbers into "
                f"{counted(space.regions, 'region')}, and each was searched."
            )
        idle = not (gap or examples or findings.exercised)
        return Result(
            property_name=checked.name,
            policy=self._policy,
            scope=f"{self._scheduler.scope(scenario)}: {described(scenario)}; "
            f"for {self.shape.values}",
            assumptions=self.assumptions(sweep),
            states=findings.states,
            counterexamples=tuple(each.counterexample for each in examples),
            gap=gap,
            vacuous=checked.plan(self._model).idle if idle else None,
            notes=tuple(notes),
            details={
                "parameters": [each.name for each in self.shape.parameters],
                "regions": space.regions,
                "steps": space.effort.steps,
                "conditions": [each.to_json() for each in examples],
            },
        )
