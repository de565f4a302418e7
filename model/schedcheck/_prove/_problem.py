"""A shape under a policy, in the form that the symbolic search takes."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from attrs import evolve

from schedcheck._scheduler import Plan, Property
from schedcheck.kueue._parameters import Shape
from schedcheck.kueue._policy import Policy
from schedcheck.symbolic._batch import Entangled
from schedcheck.symbolic._effort import Effort
from schedcheck.symbolic._regions import Space, box_size
from schedcheck.symbolic._sweep import Build, Memo

T = TypeVar("T")

# Up to here, going through a range costs less than asking z3.
MOST_ENUMERATED = 2**21


class Problem:
    """`enumerated` says whether the amounts are gone through one by one, not left to z3."""

    def __init__(self, shape: Shape, policy: Policy) -> None:
        self.shape, self.policy, self._parameters = shape, policy, shape.parameters
        self.enumerated = self._amounts() <= MOST_ENUMERATED

    def _amounts(self) -> float:
        return box_size(each for each in self._parameters if not each.ordinal)

    def enumerate_instead(self) -> bool:
        """Goes over to enumerating, if that is possible and new."""
        if self.enumerated or self._amounts() == float("inf"):
            return False
        self.enumerated = self._parameters is self.shape.parameters
        return self.enumerated

    def solve(
        self,
        properties: Sequence[Property],
        effort: Effort,
        work: Callable[[Space, Build], T],
        *,
        reduced: bool,
    ) -> T:
        space = Space(self._parameters, effort, enumerate_all=self.enumerated)

        def build(values: Sequence[Any], memo: Memo) -> list[Plan] | None:
            if values is space.numbers:
                # Pinned amounts are tracked too, or their shares would be rounded unlike others.
                scenario = self.shape.filled(values, space.tracker.arithmetic.constant)
            else:
                scenario = self.shape.filled(values)
            model = self.shape.model(scenario, self.policy, memo, reduced=reduced)
            return None if model is None else [each.plan(model) for each in properties]

        try:
            return work(space, build)
        except Entangled:
            self._parameters = [evolve(each, ordinal=False) for each in self._parameters]
            self.enumerated = False
            return self.solve(properties, effort, work, reduced=reduced)
