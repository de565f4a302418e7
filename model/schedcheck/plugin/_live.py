"""For `confirm`: what a scheduler supplies so that its findings can be played on a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from schedcheck.plugin._property import Finding
from schedcheck.plugin._scheduler import Scenario

if TYPE_CHECKING:
    from schedcheck._k8s.documents import Document

Object = dict[str, Any]


class Kind(NamedTuple):
    """A kind of object, in whichever version the cluster prefers."""

    group: str
    name: str


class Cluster(Protocol):
    """A Kubernetes API server. A request that fails raises `InputError`."""

    def objects(self, kind: Kind, namespace: str | None = None) -> list[Object]:
        """Empty for a kind that is not served."""

    def create(self, item: Object) -> Object: ...

    def get(self, item: Object) -> Object: ...

    def patch(self, item: Object, patch: Object, *, status: bool = False) -> bool:
        """A JSON merge patch. False if it states a resourceVersion that is out of date."""

    def delete(self, item: Object) -> None: ...


class Stage(Protocol):
    """One scenario's objects on one cluster, under names that nothing else has."""

    @property
    def setup(self) -> list[Object]:
        """What exists before the first step."""

    @property
    def work(self) -> list[Object]:
        """What steps submit. These are watched, and are of one kind and namespace."""

    def set_up(self, cluster: Cluster, patience: float) -> None:
        """Returns once the scheduler has taken `setup` in. It has `patience` seconds for that."""

    def prepare(self, cluster: Cluster, event: str) -> bool:
        """Gives a coming event its timestamp now. False if it has none."""

    def occupy(self, cluster: Cluster, seconds: float, patience: float) -> None:
        """Returns when the scheduler has begun its next cycle, and other work will keep it there.

        That lasts for some requests at least, and for `seconds`.
        """

    def perform(self, cluster: Cluster, event: str) -> None: ...

    def seen(self, item: Object, *, deleted: bool) -> tuple[str, str] | None:
        """The name and the visible status in an update of a watched object, if it is work."""

    def event_behind(self, name: str, old: str, new: str) -> str | None:
        """The event of `perform` that makes this change, or None if the scheduler makes it."""

    def owed(self, name: str, status: str) -> str | None:
        """The event with which the work's own controller answers a status, if any."""


class Confirmable(ABC):
    """For `confirm`: findings can be played through the Kubernetes API."""

    prompt_events: frozenset[str]
    """What the scheduler does by itself as soon as it can."""
    delayed_events: frozenset[str]
    """What it does by itself after about a second."""
    pending: str
    """The visible status of work that waits."""
    live_kinds: tuple[Kind, ...]
    """Every kind that a stage creates, in the order in which to delete them."""
    tenant_kind: Kind
    """A cluster that has other objects of this kind is in use."""

    @abstractmethod
    def visible(self, status: str) -> str:
        """As much of a model's status as the API shows."""

    @abstractmethod
    def is_eviction(self, status: str) -> bool: ...

    @abstractmethod
    def left_waiting(self, finding: Finding) -> str | None:
        """The name of the work that never proceeds, if that is the finding's harm."""

    @abstractmethod
    def unplayable(self, scenario: Scenario, policy: Any, events: Sequence[str]) -> list[str]:
        """Each thing in the scenario or among the events that a stage cannot bring about."""

    @abstractmethod
    def stage(
        self,
        scenario: Scenario,
        release: str,
        prefix: str,
        namespace: str,
        labels: Mapping[str, str],
        holds: Collection[float],
        *,
        brief: bool,
    ) -> Stage:
        """Every object's name has `prefix` in it. `holds` are the seconds to `occupy` for.

        With `brief`, a cycle that need not last any time leaves room for fewer requests.
        """

    @abstractmethod
    def installation(self, cluster: Cluster) -> list[Object]:
        """The objects that hold the scheduler's version and settings, if it runs in the cluster."""

    @abstractmethod
    def unmet_needs(
        self, scenario: Scenario, policy: Any, installation: Sequence["Document"], running: Any
    ) -> list[str] | None:
        """How the settings of an installation differ from those that a finding needs.

        `running` is the installed release, with any gates that are meant to differ. None if the
        documents do not hold the settings.
        """
