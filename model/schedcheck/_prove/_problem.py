"""What is to be proved, and one shape of it in the form that the symbolic search takes."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from attrs import evolve, frozen

from schedcheck._scheduler import Plan, Property, Scenario, Scheduler, scheduler_named
from schedcheck.kueue._parameters import Pins, Shape
from schedcheck.symbolic._batch import Entangled
from schedcheck.symbolic._effort import Effort
from schedcheck.symbolic._regions import Space, box_size
from schedcheck.symbolic._sweep import Build, Memo
from schedcheck.symbolic._tracked import Escape, NotLinear

T = TypeVar("T")

# Up to here, going through a range costs less than asking z3.
MOST_ENUMERATED = 2**21


@frozen(eq=False)
class Question:
    """`steps` is the budget for each shape."""

    policy: Any
    properties: Sequence[Property]
    bounds: tuple[int, int] | None = None
    pins: Pins = ()
    steps: int | None = None

    @property
    def scheduler(self) -> Scheduler:
        return scheduler_named("kueue")

    def shape(self, scenario: Scenario) -> Shape:
        return Shape(scenario, self.bounds, self.pins)


class Problem:
    def __init__(self, question: Question, scenario: Scenario) -> None:
        self.shape, self.policy = question.shape(scenario), question.policy

    def solve(
        self,
        properties: Sequence[Property],
        effort: Effort,
        work: Callable[[Space, Build], tuple[T, Escape | None]],
        *,
        reduced: bool,
    ) -> T:
        """What `work` gives on a new space. If that form of space will not do, it gets another."""
        parameters = self.shape.parameters
        amounts = box_size(each for each in parameters if not each.ordinal)
        enumerated, may_enumerate = amounts <= MOST_ENUMERATED, amounts < float("inf")
        reduced = reduced and all(each.reducible for each in properties)
        ascending = self.shape.ascending(self.policy) if reduced else []
        while True:
            space = Space(parameters, effort, enumerate_all=enumerated, ascending=ascending)
            try:
                result, escape = work(space, self._builder(space, properties, reduced))
            except Entangled:
                parameters = [evolve(each, ordinal=False) for each in parameters]
                enumerated = may_enumerate = False
                continue
            finally:
                space.close()
            if enumerated or not (may_enumerate and isinstance(escape, NotLinear)):
                return result
            enumerated = True

    def _builder(self, space: Space, properties: Sequence[Property], reduced: bool) -> Build:
        def build(values: Sequence[Any], memo: Memo) -> list[Plan] | None:
            if values is space.numbers:
                # Pinned amounts are tracked too, or their shares would be rounded unlike others.
                scenario = self.shape.filled(values, space.tracker.arithmetic.constant)
            else:
                scenario = self.shape.filled(values)
            model = self.shape.model(scenario, self.policy, memo, reduced=reduced)
            return None if model is None else [each.plan(model) for each in properties]

        return build
