"""What a scheduler supplies so that `audit` can search a configuration for harmful workloads."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from attrs import frozen

from schedcheck._symbolic.terms import Parameter
from schedcheck.plugin._scheduler import Model, Scenario

if TYPE_CHECKING:
    from schedcheck._k8s.fields import Field


class Case(Protocol):
    """A few workloads in certain queues, with free sizes and priorities. It is hashable."""

    @property
    def parameters(self) -> Sequence[Parameter]: ...

    def starts(self) -> Sequence[tuple[int, ...]]:
        """Likely and readable values of the parameters, with zeros for the ordinals."""

    def ascending(self) -> list[tuple[int, int]]:
        """As for a `Shape`."""

    def model(
        self, values: Sequence[Any], amount: Callable[[Any], Any], policy: Any, memo: Any
    ) -> Model:
        """As a `Shape` makes it. It may use other units and priorities, if the runs stay."""

    def scenarios(self, values: Sequence[int]) -> Sequence[Scenario]:
        """The scenario with these values, after any tidier ones that usually behave alike."""


@frozen
class Family:
    """Cases with `workloads` workloads each, whose `requests` are alike. That is a phrase.

    `keys` name the cases, the most promising first. They are only some unless `is_listed_whole`.
    A family that `is_required` is searched whole, and the others share a fixed amount of work by
    `weight`. One that names `properties` is searched for those alone.
    """

    workloads: int
    requests: str
    keys: Sequence[Hashable]
    weight: int
    is_listed_whole: bool = True
    is_required: bool = False
    properties: frozenset[str] | None = None


@frozen
class Change:
    """One value of one setting, in `queues` or else in the whole cluster.

    `order` words it, and `drawback` is a sentence on its cost. A lower `rank` is less invasive.
    `apply(queues, scenario)` makes it. One that `is_drastic` is offered only as a last resort.
    """

    order: str
    setting: str
    rank: int
    drawback: str
    apply: Callable[[Collection[str], Scenario], Scenario]
    queues: tuple[str, ...] = ()
    is_drastic: bool = False


@frozen
class Edit:
    """Sets `path` below `source`, which is an object or holds one as YAML text. None removes it."""

    source: "Field"
    path: tuple[str | int, ...]
    value: Any


class Audit(Protocol):
    """The workloads that could be submitted to one configuration, and what could be changed."""

    @property
    def size(self) -> int:
        """How many different queues take workloads. The work allowed grows with it."""

    def families(self, depth: int) -> Sequence[Family]:
        """Those of up to `depth` workloads. The workloads in the input make no difference."""

    def case(self, key: Hashable) -> Case | None:
        """None if it cannot be made, as for some keys that come from another configuration."""

    def given(self) -> Sequence[Scenario]:
        """The input's own workloads, in groups that are small enough to search whole."""

    def scope(self, keys: Sequence[Hashable]) -> str:
        """The queues and priorities of these cases, as a phrase: `in 2 queues...`."""

    def resources(self, keys: Sequence[Hashable]) -> Sequence[str]:
        """Those that these cases request."""

    def notes(self) -> Sequence[str]:
        """Sentences on the parts of the input that get no search."""

    def could_be_submitted(self, scenario: Scenario) -> bool:
        """Whether users here could submit its workloads, which come from another configuration."""

    def restored(self, scenario: Scenario) -> Scenario:
        """The workloads of a case's scenario, in the part of this configuration that they meet."""

    def queues(self, scenario: Scenario) -> frozenset[str]:
        """The queues of its workloads, and the identical ones that they stand for."""

    def similar(self, queue: str) -> frozenset[str]:
        """The queue, and those that are likely to have its errors though no case has shown it."""

    def describe(self, scenario: Scenario) -> str:
        """Its workloads, in one line."""

    def changes(self, queues: Collection[str]) -> Sequence[Change]:
        """Each change that could matter to these queues, made in all of them that allow it."""

    def edits(
        self, changed: Scenario, sources: Mapping[tuple[str, str], "Field"]
    ) -> Sequence[Edit] | None:
        """What turns the manifests into those of `changed`. None if they have no place for it."""
