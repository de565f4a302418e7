"""What a scheduler may supply besides. It has a capability if it inherits from its class."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from random import Random
from typing import Any, Protocol

from attrs import field, frozen

from schedcheck._base.errors import InputError
from schedcheck._base.quantity import Amount
from schedcheck._search.system import Trace
from schedcheck._symbolic.terms import Parameter
from schedcheck.plugin._audit import Audit
from schedcheck.plugin._scheduler import Model, Scenario
from schedcheck.plugin._story import Story

Memo = Callable[[Callable[..., Any]], Any]
"""Wraps a pure function of hashable arguments, as `functools.cache` does."""

Pins = Mapping[str, Amount | str | float | None] | Iterable[str] | str
"""Numbers to keep fixed: by name with their values, or as `name` or `name=value`."""


class Shape(Protocol):
    """A scenario whose numbers are left free."""

    @property
    def scenario(self) -> Scenario:
        """With the numbers that it was given."""

    @property
    def parameters(self) -> Sequence[Parameter]: ...

    @property
    def values(self) -> str:
        """Which numbers are covered, as a phrase."""

    @property
    def assumptions(self) -> tuple[str, ...]: ...

    def filled(self, values: Sequence[Any], amount: Callable[[Amount], Any] = ...) -> Scenario:
        """The scenario with a value for each parameter. Pinned amounts go through `amount`."""

    def model(self, scenario: Scenario, policy: Any, memo: Memo, *, reduced: bool) -> Model | None:
        """The model of a `filled` scenario, or None if the scheduler would reject its numbers.

        It must read numbers only inside functions that it has wrapped with `memo`.
        """

    def ascending(self, policy: Any) -> list[tuple[int, int]]:
        """Pairs of parameters, by position, that can be put in order without loss."""


class Provable(ABC):
    """For `prove`: the model can run on symbolic numbers."""

    @abstractmethod
    def shape(self, scenario: Scenario, bounds: tuple[int, int] | None, pins: Pins) -> Shape:
        """The scenario with its amounts free within `bounds`, but for the `pins`."""

    @abstractmethod
    def shapes(self, workloads: int, policy: Any, *, limits: bool) -> list[Scenario]:
        """What `prove --shapes` decides."""

    @abstractmethod
    def describe_shapes(self, scenarios: Sequence[Scenario]) -> str:
        """One shape, or a family of them, as a phrase."""


@frozen
class Probe:
    """A scenario in which the `barred` events never happen. Fairness owes none of them.

    `states` caps the search of one whose states are costly.
    """

    scenario: Scenario
    barred: frozenset[str] = frozenset()
    states: int | None = None


@frozen
class Tier:
    """A finite family of probes. `members` leaves out what earlier tiers held.

    `scope` describes this tier together with all the earlier ones, and `details` does so in JSON.
    """

    scope: str
    members: Iterator[Probe]
    details: Mapping[str, Any] = field(factory=dict)


class Survey(Protocol):
    """How to take one scenario apart. Every run of a probe is a run that the scenario allows."""

    @property
    def generates(self) -> bool:
        """Whether nothing is waiting to be submitted, so that the survey supplies the work."""

    @property
    def is_live(self) -> bool:
        """Whether it comes from a running cluster, whose configuration a finding should keep."""

    @property
    def sampling(self) -> str:
        """What `sample` draws, as a plural phrase."""

    def is_small(self, scenario: Scenario) -> bool:
        """Whether a search of all its runs can be expected to end."""

    def parts(self) -> Sequence[Scenario]:
        """The scenario's independent parts."""

    def worth(self, part: Scenario) -> float:
        """The share of the time to stake on searching all of its runs."""

    def assumptions(self) -> tuple[str, ...]: ...

    def tiers(self) -> Iterator[Tier]: ...

    def sample(self, random: Random) -> Probe | None: ...

    def restored(self, scenario: Scenario) -> Scenario:
        """A probe's scenario with the user's own configuration."""

    def thinner(self, scenario: Scenario) -> Iterator[Scenario]:
        """The scenario without some of its workloads, the boldest first."""

    def qualified(
        self, scenario: Scenario, replays: Callable[[Scenario], bool | None]
    ) -> tuple[Scenario, tuple[str, ...]]:
        """A finding's scenario, and what it now assumes of the live workloads that it leaves out.

        `replays` says whether another scenario allows the finding's run, or None if time is up.
        """
        return scenario, ()


class Auditable(ABC):
    """For inputs that have no workloads, or too many for one search."""

    @abstractmethod
    def survey(self, scenario: Scenario, policy: Any, *, reduced: bool = True) -> Survey:
        """Raises `InputError` for a scenario that is invalid or not modelled for the release.

        Only a `reduced` survey may split the scenario, or let one probe stand for others, and only
        if that changes no verdict of a reducible property under this policy.
        """

    def audit(self, scenario: Scenario, policy: Any) -> Audit:
        """For the `audit` command, under a release. Raises `InputError` as `survey` does."""
        raise InputError("this scheduler cannot be audited; use check")


@frozen
class Adjustment:
    """One change, worded as an order. Those with the same `setting` exclude each other.

    A lower `cost` is less invasive. What a feature `gate` does is always reported.
    `everywhere` is the same change wherever it can be made.
    """

    text: str
    setting: str
    cost: int
    apply: Callable[[Scenario], Scenario]
    gate: bool = False
    everywhere: "Adjustment | None" = None


class Remediable(ABC):
    """For remedies: the scheduler has settings that an operator could change."""

    @abstractmethod
    def adjustments(self, scenario: Scenario, policy: Any) -> Iterable[Adjustment]:
        """Each change of one setting that could matter to the scenario."""


Moves = list[tuple[Any, Any]]
"""Moves, each with the state that it leads to."""


@frozen
class Run:
    """A counterexample to export. `subject` names the scheduler and its release or policy."""

    id: str
    subject: str
    model: Any
    trace: Trace[Any, Any]
    story: Story


class Exportable(ABC):
    """For `export`: formats of the scheduler's own, beside those that every scheduler has."""

    formats: tuple[str, ...]

    @abstractmethod
    def export(self, form: str, runs: Sequence[Run]) -> str:
        """The text of one of `formats`. Raises `InputError` if it cannot express the run.

        `runs` has the stored run, and then one of only `preferred_moves`, if that shows the same.
        """

    def preferred_moves(self, state: Any, moves: Moves) -> Moves:
        """Those of the enabled moves that are the easiest to bring about."""
        return moves
