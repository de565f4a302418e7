"""From the points at which a property is violated to counterexamples with their conditions."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, combinations, zip_longest
from typing import Any, NamedTuple

from attrs import frozen

from schedcheck._analyses.prove.problem import Problem
from schedcheck._base.collector import leaving_garbage
from schedcheck._base.errors import InputError
from schedcheck._findings.counterexample import Counterexample, confirmed
from schedcheck._findings.examine import Examination, Examiner, Signature
from schedcheck._findings.replay import witnesses_along
from schedcheck._search.budget import UNLIMITED, Budget
from schedcheck._symbolic.condition import condition
from schedcheck._symbolic.effort import Effort, Unfinished
from schedcheck._symbolic.regions import Space
from schedcheck._symbolic.sweep import Build, Suspects
from schedcheck._symbolic.terms import Point, weight
from schedcheck._symbolic.tracked import Escape
from schedcheck.plugin import Property

# Each point is searched on plain numbers, which tells the causes apart.
MOST_POINTS = 16
STATES_PER_POINT = 200_000
STEPS_PER_CONDITION = 20_000
# The share of an example's time for making its numbers small; the rest is for its condition.
LOWERING = 0.4


@frozen
class Example:
    """`condition` is None if it could not be worked out, and empty if any numbers will do.

    `stopped_by` is what ended that work, if it was not the budget.
    """

    counterexample: Counterexample
    numbers: dict[str, int]
    condition: list[str] | None
    stopped_by: str | None = None

    def __str__(self) -> str:
        found = self.counterexample.id
        numbers = ", ".join(f"{name} = {value}" for name, value in self.numbers.items())
        if not numbers:
            return f"{found} has the pinned numbers."
        if self.condition is None:
            why = f", as {self.stopped_by}" if self.stopped_by else " in the budget"
            return f"{found} has {numbers}; its condition could not be worked out{why}."
        when = f"whenever {' and '.join(self.condition)}" if self.condition else "for any numbers"
        return f"{found} happens {when}; for example {numbers}."

    def to_json(self) -> dict[str, Any]:
        return {"id": self.counterexample.id, "numbers": self.numbers, "condition": self.condition}


class WorkedOut(NamedTuple):
    """The costly parts of an example, in a form that a worker can send.

    It is `cut_short` if a larger budget might give smaller numbers, or a condition.
    """

    point: Point
    condition: list[str] | None
    stopped_by: str | None
    cut_short: bool


class Examples:
    """Makes concrete examples of the violations of one property in one shape."""

    def __init__(self, problem: Problem, checked: Property) -> None:
        self._problem, self._checked = problem, checked
        self._parameters = problem.shape.parameters
        self._signatures: dict[Point, list[Signature]] = {}
        self._counterexample = cache(self._confirmed)

    def _examine(self, point: Point, budget: Budget) -> Examination:
        examiner = Examiner(self._problem.shape.filled(point), self._problem.policy)
        return examiner.examine(self._checked, budget.capped(STATES_PER_POINT))

    def _violations(self, point: Point, budget: Budget) -> list[Signature]:
        """Only those that a search without a budget finds too, as an example comes from one."""
        if (known := self._signatures.get(point)) is not None:
            return known
        with leaving_garbage():
            found = self._examine(point, budget)
            witnesses, graph = found.witnesses, found.graph
            ended = graph.was_cut_short or graph.expanded < len(graph.states) <= STATES_PER_POINT
            del found, graph
        if ended and budget != UNLIMITED:
            # Part of a graph may show a loop that the whole shortens, to one of another cause.
            return [each for each, shown in witnesses.items() if shown.trace.loop_start is None]
        return self._signatures.setdefault(point, list(witnesses))

    def causes(self, suspects: Suspects, budget: Budget) -> dict[Signature, Point]:
        """One point for each kind and cause, among the plainest points of each kind."""
        by_kind: dict[str, list[Point]] = {}
        for (fault, _), point in sorted(
            suspects.items(), key=lambda pair: weight(self._parameters, pair[1])
        ):
            by_kind.setdefault(fault.kind, []).append(point)
        turns = chain.from_iterable(zip_longest(*map(dict.fromkeys, by_kind.values())))
        found: dict[Signature, Point] = {}
        for point in [each for each in dict.fromkeys(turns) if each is not None][:MOST_POINTS]:
            # A known violation is worth replaying even when time has run out.
            for signature in self._violations(point, budget if found else UNLIMITED):
                found.setdefault(signature, point)
        return found

    def worked_out(self, signature: Signature, point: Point, budget: Budget) -> WorkedOut:
        lowering = budget.portion(LOWERING)
        point = self._plainest(signature, point, lowering)
        hurried = bool(lowering.spent())
        when = self._condition(self._counterexample(signature, point), point, budget)
        cut_short = hurried or (when is None and bool(budget.spent()))
        return WorkedOut(point, when, budget.stopped_by(), cut_short)

    def example(self, signature: Signature, worked_out: WorkedOut) -> Example:
        point, when, stopped_by, _ = worked_out
        numbers = dict(zip((each.name for each in self._parameters), point, strict=True))
        return Example(self._counterexample(signature, point), numbers, when, stopped_by)

    def _confirmed(self, signature: Signature, point: Point) -> Counterexample:
        found = self._examine(point, UNLIMITED)
        # The numbers are small, but the shape is kept whole, so it may not be minimal.
        return confirmed(found.model, self._checked, found.witnesses[signature], minimal=False)

    def _plainest(self, signature: Signature, point: Point, budget: Budget) -> Point:
        """Lowers the numbers while the violation stays.

        The stride starts large and halves, since a pinned number can make the others large.
        """
        tried = {point}
        stride = 1 << max(map(abs, point), default=0).bit_length()
        while stride and not budget.spent():
            for candidate in self._nearer(point, stride):
                if candidate in tried:
                    continue
                tried.add(candidate)
                with suppress(InputError):
                    if signature in self._violations(candidate, budget):
                        point = candidate
                        break
            else:
                stride //= 2
        return point

    def _nearer(self, point: Point, stride: int) -> Iterator[Point]:
        """Points one stride plainer. Numbers also move together, as some must stay equal."""
        # Only their order may matter, and examples read better without negative ones.
        ordinals = [n for n, each in enumerate(self._parameters) if each.ordinal]
        levels = sorted({point[n] for n in ordinals})
        ranked = tuple(levels.index(now) if n in ordinals else now for n, now in enumerate(point))
        if weight(self._parameters, ranked) < weight(self._parameters, point):
            yield ranked
        moved: dict[int, int] = {}
        for place, (each, now) in enumerate(zip(self._parameters, point, strict=True)):
            goal = max(each.plainest, each.lowest)
            if now != goal and (each.highest is None or goal <= each.highest):
                moved[place] = max(goal, now - stride) if now > goal else min(goal, now + stride)
        kinds = [[n for n in moved if self._parameters[n].ordinal == o] for o in (False, True)]
        pairs = [pair for alike in kinds for pair in combinations(alike, 2)]
        for places in (*kinds, *([place] for place in moved), *pairs):
            yield tuple(moved[n] if n in places else now for n, now in enumerate(point))

    def _condition(self, found: Counterexample, point: Point, budget: Budget) -> list[str] | None:
        model, checked = found._model, self._checked
        seen = witnesses_along(model, checked.plan(model), found._steps, found.loop_start)
        witness = next(each for each in seen if each.fault.kind == found.kind)

        def work(space: Space, build: Build) -> tuple[list[str] | None, Escape | None]:
            try:
                return condition(space, build, witness, point), None
            except Escape as escape:
                return None, escape
            except Unfinished:
                return None, None

        effort = Effort(STEPS_PER_CONDITION, budget)
        return self._problem.solve([checked], effort, work, reduced=False)
