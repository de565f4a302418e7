"""What every scheduler supplies."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from importlib.resources.abc import Traversable
from random import Random
from typing import TYPE_CHECKING, Any, Protocol

from attrs import field, frozen

from schedcheck._base.errors import InputError
from schedcheck._search.system import System, Trace
from schedcheck.plugin._history import UpstreamChange
from schedcheck.plugin._property import Finding, Property
from schedcheck.plugin._story import Scene, Story

if TYPE_CHECKING:
    from schedcheck._k8s.documents import Document
    from schedcheck._k8s.fields import Field

Scenario = Any
"""A scheduler's own frozen, hashable and picklable description of a cluster and its work."""


class Policy(Protocol):
    """A release, or a proposal derived from one. For a release, `name` is `release`."""

    @property
    def system(self) -> str: ...

    @property
    def name(self) -> str: ...

    @property
    def release(self) -> str: ...


class Model(System[Any, Any], Protocol):
    """One scenario under one policy, as a transition system."""

    @property
    def scenario(self) -> Scenario: ...

    @property
    def policy(self) -> Policy: ...

    def changes(self, before: Any, move: Any, after: Any) -> dict[str, str]:
        """The new status of everything whose status the move changed, as recordings give it."""


@frozen
class Reading:
    """A scenario from manifests, and what its author should know about them.

    `sources` says where the objects that a patch may change were written, by kind and name.
    `consulted` are the pull requests, of those that change how manifests are read, that mattered.
    """

    scenario: Scenario
    warnings: tuple[str, ...] = ()
    sources: Mapping[tuple[str, str], "Field"] = field(factory=dict, eq=False, repr=False)
    consulted: frozenset[int] = frozenset()


class Scheduler(ABC):
    """A scheduler that schedcheck can check. The abstract methods are all that it must supply.

    An instance is registered under its `name` in the entry-point group `schedcheck.schedulers`.
    """

    name: str
    title: str
    scenario_type: type
    releases: Mapping[str, Policy]
    """By name, the oldest first."""
    properties: Mapping[str, Property]

    fidelity = "This model was not compared with a real scheduler."
    """How the model was checked against the real scheduler, in one sentence."""
    known_bugs: Traversable | None = None
    """A file of recordings of bugs that were reported upstream, which `compare` searches."""
    real_runs: Traversable | None = None
    """A file of further recordings of the real scheduler. A finding among them is so labelled."""

    @abstractmethod
    def read(self, documents: Sequence["Document"], options: Mapping[str, Any]) -> Reading:
        """The scenario in some manifests.

        `options` are those that `options` gives, and `assume` to go on past what is not modelled.
        """

    @abstractmethod
    def write(self, scenario: Scenario, policy: Any) -> list[dict[str, Any]]:
        """Manifests for the policy's release, which `read` turns back into the scenario."""

    @abstractmethod
    def model(self, scenario: Scenario, policy: Any, *, reduced: bool = True) -> Model:
        """Raises `InputError` for a scenario that is invalid or not modelled for the release.

        A `reduced` model may leave out runs, if that changes no verdict of a reducible property.
        """

    @abstractmethod
    def scope(self, scenario: Scenario) -> str:
        """The runs that a whole search covers, as a phrase."""

    @abstractmethod
    def draw(self, random: Random, policy: Any, property_name: str) -> Scenario:
        """A small random scenario that is valid for the release and likely to be contended."""

    @abstractmethod
    def simpler(self, scenario: Scenario, *, keep_configuration: bool) -> Iterable[Scenario]:
        """Scenarios one step simpler, the boldest first. Invalid ones are skipped by the caller.

        No chain of such steps may return to where it began.
        """

    @abstractmethod
    def size(self, scenario: Scenario) -> tuple[int, ...]:
        """Orders scenarios from the easiest to read. The first number counts the workloads."""

    @property
    def default_release(self) -> str:
        return list(self.releases)[-1]

    def read_for(
        self,
        documents: Sequence["Document"],
        options: Mapping[str, Any],
        release: str,
        gates: Mapping[str, bool],
    ) -> Reading:
        """The scenario as this release reads the manifests, with these feature gates set."""
        if gates:
            raise InputError(f"{self.title} has no feature gates")
        return self.read(documents, options)

    def versions_in(self, documents: Sequence["Document"]) -> Sequence[tuple[str, "Field"]]:
        """Each version of the scheduler that the manifests say is installed, and where."""
        return ()

    def with_gates(self, policy: Any, gates: Mapping[str, bool]) -> Policy:
        """The policy with these feature gates set in every scenario, named `NAME+Gate=true`."""
        raise InputError(f"{self.title} has no feature gates")

    def as_stored(self, scenario: Scenario, policy: Any) -> tuple[Scenario, Policy]:
        """The same pair, with the gates of `with_gates` moved from the policy to the scenario."""
        return scenario, policy

    def changes_in(self, release: str) -> tuple[UpstreamChange, ...]:
        """The upstream changes that a release has, of those in which the releases differ."""
        return ()

    def part_way(self, release: str, changes: Sequence[UpstreamChange]) -> Policy:
        """A release with some later changes too. Needed if `changes_in` lists any."""
        raise NotImplementedError

    def carried_to(self, scenario: Scenario, policy: Any) -> tuple[Scenario, tuple[str, ...]]:
        """The scenario without the feature gates that the release lacks, and their names."""
        return scenario, ()

    def alike_releases(self) -> list[tuple[str, ...]]:
        """The releases in groups, the oldest first. Those of one group treat a scenario alike."""
        return [(release,) for release in self.releases]

    def options(self, scenario: Scenario) -> dict[str, Any]:
        """What manifests cannot say about the scenario, by command-line option. JSON values."""
        return {}

    def replaying(self, scenario: Scenario, policy: Any) -> Model:
        """A model in which every event that a recording may hold is enabled."""
        return self.model(scenario, policy, reduced=False)

    def assumptions(self, scenario: Scenario, policy: Any) -> tuple[str, ...]:
        """What every verdict on the scenario takes for granted."""
        return ()

    def tidy(self, scenario: Scenario, trace: Trace[Any, Any], *, rename: bool) -> Scenario:
        """The scenario without what the trace never touches, and on request with plain names."""
        return scenario

    def draw_gates(self, random: Random, scenario: Scenario, policy: Any) -> Scenario:
        """A drawn scenario with some feature gates switched, for `hunt --random-gates`."""
        raise InputError(f"{self.title} has no feature gates to draw")

    def draw_changes(
        self, random: Random, scenario: Scenario, policy: Any, *, changes: bool, faults: int
    ) -> Scenario:
        """A drawn scenario with what `hunt --changes` and `--faults` ask for."""
        raise InputError(f"changes and faults are not modelled for {self.title}")

    def without_workloads(self, documents: Sequence["Document"]) -> Sequence["Document"]:
        """The manifests of the configuration alone, for the audit of a rollout."""
        return documents

    def has_changes(self, scenario: Scenario) -> bool:
        """Whether the option `then` has given the scenario any change of configuration."""
        return False

    def draw_timed(
        self, random: Random, scenario: Scenario, policy: Any, kinds: Collection[str]
    ) -> Scenario:
        """A drawn scenario with `slow pods`, `admission fair sharing` or both."""
        raise InputError(f"{self.title} has no {' or '.join(kinds)} to draw")

    def exercised(self, model: Any, steps: Iterable[tuple[Any, Any, Any]]) -> Iterable[str]:
        """Names of the features that a search came across in these (before, move, after)."""
        return ()

    def tell(self, model: Any, trace: Trace[Any, Any], finding: Finding | None = None) -> Story:
        """The run in words. By default, each step is its event and the statuses that it changed."""
        changes = [model.changes(*step) for step in trace.steps()]
        statuses = {name: "" for changed in changes for name in changed}
        scenes = [Scene("", "The start.", statuses)]
        for move, changed in zip(trace.moves, changes, strict=True):
            statuses = statuses | changed
            effects = ", ".join(f"{name} is {status}" for name, status in changed.items())
            scenes.append(Scene(move.event, f"{move.event}: {effects or 'no change'}.", statuses))
        if finding is None:
            return Story(f"A run of {model.policy.name}.", "", (), tuple(scenes), trace.loop_start)
        concerned = f" for {', '.join(finding.subjects)}" if finding.subjects else ""
        headline = f"{finding.property} is violated{concerned} ({finding.label})."
        return Story(headline, "", (), tuple(scenes), trace.loop_start)
