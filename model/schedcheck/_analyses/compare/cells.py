"""What a comparison knows of one policy and one property, which is one cell of its table."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal

from attrs import Factory, define, frozen

from schedcheck._analyses.result import Result, Verdict
from schedcheck._findings.counterexample import Counterexample
from schedcheck._findings.examine import Signature
from schedcheck._search.goals import Witness
from schedcheck.plugin import Model, Policy, Property, Scenario, scheduler_named

Change = Literal["breaks", "undecided", "leaves", "fixes"]
CHANGES: tuple[Change, ...] = ("breaks", "undecided", "leaves", "fixes")

# By the verdicts on one scenario: the reference's, and then the policy's.
CHANGE_OF: dict[tuple[Verdict, Verdict], Change] = {
    ("holds", "violated"): "breaks",
    ("violated", "violated"): "leaves",
    ("violated", "holds"): "fixes",
    ("undecided", "violated"): "undecided",
    ("violated", "undecided"): "undecided",
    ("holds", "undecided"): "undecided",
    ("undecided", "undecided"): "undecided",
}


@frozen
class Item:
    """One finding. For a fix, the `example` is a run of the reference.

    A scenario counts among the `scenarios` of its worst finding, and `also` for its others.
    """

    change: Change | None
    scenarios: int
    example: Counterexample
    also: int = 0


@frozen
class Cell:
    """`changes` counts scenarios. It is `doubtful` if a search that it rests on did not finish."""

    result: Result
    changes: Mapping[Change, int]
    items: tuple[Item, ...]
    doubtful: bool


@frozen(eq=False)
class Unshrunk:
    """A violation as it was found. It holds no model, so that a worker can send it."""

    scenario: Scenario
    policy: Policy
    witness: Witness[Any, Any]

    def model(self, checked: Property) -> Model:
        scheduler = scheduler_named(self.policy.system)
        return scheduler.model(self.scenario, self.policy, reduced=checked.reducible)


@frozen
class Outcome:
    """The search of one scenario under one policy, for one property."""

    verdict: Verdict
    violations: Mapping[Signature, Unshrunk | Counterexample] = Factory(dict)
    states: int = 0
    vacuous: str | None = None
    modelled: bool = True
    # Why a user's function does not apply to the scenario.
    inapplicable: str | None = None


@define
class Group:
    """The scenarios with one change and one finding, and the violation in the smallest."""

    size: tuple[int, ...]
    example: Unshrunk | Counterexample
    scenarios: int = 0
    also: int = 0


@define
class Tally:
    """A cell in the making. `searched` and `unfinished` count by whether a scenario is random."""

    changes: Counter[Change] = Factory(Counter)
    groups: dict[tuple[Change | None, Signature], Group] = Factory(dict)
    searched: Counter[bool] = Factory(Counter)
    unfinished: Counter[bool] = Factory(Counter)
    unmodelled: int = 0
    inapplicable: list[str] = Factory(list)
    states: int = 0
    why_vacuous: set[str | None] = Factory(set)
    assumptions: dict[str, None] = Factory(dict)
    doubtful: bool = False
