"""What the commands need of a scheduler. `kueue` and `coscheduling` each supply one."""

import builtins
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from importlib import import_module
from random import Random
from typing import TYPE_CHECKING, Any, Protocol

from attrs import frozen

from schedcheck._errors import InputError
from schedcheck._story import Story
from schedcheck._user_code import load
from schedcheck.search._goals import Goal, Witness
from schedcheck.search._graph import Graph
from schedcheck.search._system import System, Trace

if TYPE_CHECKING:
    from schedcheck._manifests._documents import Document

SYSTEMS = ("kueue", "coscheduling")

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
    """One scenario under one policy."""

    @property
    def scenario(self) -> Scenario: ...

    @property
    def policy(self) -> Policy: ...

    def changes(self, before: Any, move: Any, after: Any) -> dict[str, str]:
        """The new status of everything whose status the move changed, as recordings give it."""


@frozen
class Plan:
    """How to look for a property's violations in one model.

    `system` is the model, or the model `Monitored`. The verdict is vacuous, for the reason
    `idle`, if no transition is `relevant`.
    """

    system: System[Any, Any]
    goals: Sequence[Goal[Any, Any]]
    relevant: Callable[[Any, Any], bool]
    idle: str


def _stated_cause(model: Any, witness: Witness[Any, Any]) -> str:
    return witness.fault.cause


@frozen
class Property:
    """A claim about every run of a scheduler.

    `cause` names a violation's mechanism in a few words that mention no name or number.
    Findings are grouped by kind and cause, and shrinking keeps both. A property that is not
    `reducible` may read anything, so it is checked on a model without reductions.
    """

    name: str
    claim: str
    plan: Callable[[Any], Plan]
    cause: Callable[[Any, Witness[Any, Any]], str] = _stated_cause
    by_default: bool = True
    reducible: bool = True


@frozen
class Reading:
    """A scenario from manifests, and what its author should know about them."""

    scenario: Scenario
    warnings: tuple[str, ...] = ()


class Scheduler(Protocol):
    name: str
    title: str
    releases: Mapping[str, Policy]
    default_release: str
    properties: Mapping[str, Property]
    fidelity: str
    """How the model was checked against the real scheduler, in one sentence."""

    def read(self, documents: Sequence["Document"], options: Mapping[str, Any]) -> Reading:
        """`options` are those that `options` gives, and `assume` to go on past the unmodelled."""

    def write(self, scenario: Scenario, policy: Policy) -> list[dict[str, Any]]:
        """Manifests for the policy's release, which `read` turns back into the scenario."""

    def options(self, scenario: Scenario) -> dict[str, Any]:
        """What manifests cannot say about the scenario, by command-line option. JSON values."""

    def model(self, scenario: Scenario, policy: Policy, *, reduced: bool = True) -> Model:
        """Raises `InputError` for a scenario that is invalid or not modelled for the release."""

    def replaying(self, scenario: Scenario, policy: Policy) -> Model:
        """A model in which every event that a recording may hold is enabled."""

    def scope(self, scenario: Scenario) -> str:
        """The runs that a whole search covers, as a phrase."""

    def assumptions(self, scenario: Scenario, policy: Policy) -> tuple[str, ...]: ...

    def simpler(self, scenario: Scenario, *, keep_configuration: bool) -> Iterable[Scenario]:
        """Scenarios one step simpler, the boldest first. Invalid ones are skipped by the caller."""

    def size(self, scenario: Scenario) -> tuple[int, ...]:
        """Orders scenarios from the easiest to read."""

    def tidy(self, scenario: Scenario, trace: Trace[Any, Any], *, rename: bool) -> Scenario:
        """The scenario without what the trace never touches, and on request with plain names."""

    def draw(self, random: Random, policy: Policy, property_name: str) -> Scenario:
        """A small random scenario that is valid for the release and likely to be contended."""

    def exercised(self, model: Any, graph: Graph[Any, Any]) -> Iterable[Hashable]:
        """Names of the features and decisions that a search came across."""

    def tell(
        self, model: Any, trace: Trace[Any, Any], finding: "Finding | None" = None
    ) -> Story: ...


@frozen
class Finding:
    """What a trace shows, for `Scheduler.tell`."""

    property: str
    kind: str
    cause: str
    subjects: tuple[str, ...]

    @builtins.property
    def label(self) -> str:
        return ": ".join(filter(None, (self.kind, self.cause)))


def scheduler_named(system: str) -> Scheduler:
    if system not in SYSTEMS:
        raise InputError(f"system {system!r} is not modelled; use {' or '.join(SYSTEMS)}")
    scheduler: Scheduler = import_module(f"schedcheck.{system}._scheduler").SCHEDULER
    return scheduler


def release_named(scheduler: Scheduler, release: str | None) -> Policy:
    release = release or scheduler.default_release
    for spelling in (release, f"v{release}"):
        if spelling in scheduler.releases:
            return scheduler.releases[spelling]
    raise InputError(
        f"{scheduler.title} {release} is not modelled; "
        f"the modelled releases are {', '.join(scheduler.releases)}"
    )


def scheduler_of(scenario: Scenario) -> Scheduler:
    for system in SYSTEMS:
        if type(scenario).__module__.startswith(f"schedcheck.{system}."):
            return scheduler_named(system)
    raise InputError(f"expected a Scenario of {' or '.join(SYSTEMS)}, not {scenario!r}")


def policy_named(scheduler: Scheduler, policy: Policy | str | None) -> Policy:
    """A policy given as itself, as a release, or as `module:name`."""
    if policy is None or (isinstance(policy, str) and ":" not in policy):
        return release_named(scheduler, policy)
    found: Policy = load(policy, "policy") if isinstance(policy, str) else policy
    if getattr(found, "system", None) != scheduler.name:
        raise InputError(
            f"{policy} is not a policy for {scheduler.title}; derive one from a release"
        )
    return found


def property_named(scheduler: Scheduler, name: Property | str) -> Property:
    """A property given as itself, by a built-in name, or as `module:name`."""
    if not isinstance(name, str):
        return name
    found = load(name, "property") if ":" in name else scheduler.properties.get(name)
    if not isinstance(found, Property):
        raise InputError(
            f"{name} is not a property of {scheduler.title}; "
            f"use {', '.join(scheduler.properties)}, or module:name for one of your own"
        )
    return found
