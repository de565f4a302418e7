"""What is to be proved, and one shape of it in the form that the symbolic search takes."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from attrs import evolve, frozen

from schedcheck._base.errors import InputError
from schedcheck._symbolic.batch import Entangled
from schedcheck._symbolic.effort import Effort
from schedcheck._symbolic.regions import Space, box_size
from schedcheck._symbolic.sweep import Build, Memo
from schedcheck._symbolic.tracked import Escape, NotLinear
from schedcheck.plugin import (
    Pins,
    Plan,
    Property,
    Provable,
    Scenario,
    Scheduler,
    Shape,
    scheduler_named,
)

T = TypeVar("T")

# Up to here, going through a range costs less than asking z3.
MOST_ENUMERATED = 2**21


def provable(scheduler: Scheduler) -> Provable:
    if not isinstance(scheduler, Provable):
        raise InputError(f"{scheduler.title}'s numbers cannot be left free; use check or hunt")
    return scheduler


@frozen(eq=False)
class Question:
    """What to prove of each shape, and for which numbers. `steps` is the budget for one shape."""

    policy: Any
    properties: Sequence[Property]
    bounds: tuple[int, int] | None = None
    pins: Pins = ()
    steps: int | None = None

    @property
    def scheduler(self) -> Scheduler:
        return scheduler_named(self.policy.system)

    @property
    def prover(self) -> Provable:
        return provable(self.scheduler)

    def shape(self, scenario: Scenario) -> Shape:
        return self.prover.shape(scenario, self.bounds, self.pins)


class Problem:
    """A question about one shape."""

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
        """Runs `work` over the shape's numbers, and again if they need another representation.

        Priorities are kept apart from amounts unless the policy compares the two. A large range
        goes to z3 unless the arithmetic is not linear; then it is gone through number by number.
        """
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
