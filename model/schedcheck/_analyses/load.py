"""Choosing the release to check, and reading manifests as it does. Every command shares this."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from schedcheck._base.errors import InputError
from schedcheck._k8s.documents import Document, load_documents
from schedcheck._k8s.fields import Field
from schedcheck.plugin import Policy, Reading, Scenario, Scheduler, scheduler_named
from schedcheck.plugin._registry import DEFAULT_SYSTEM
from schedcheck.plugin._release_names import (
    modelled_release,
    nearest_release,
    not_modelled,
    release_named,
    split_gates,
)


@frozen
class Choice:
    """The release or policy to check. Verdicts repeat what is `assumed` in choosing it."""

    scheduler: Scheduler
    policy: Policy
    assumed: tuple[str, ...] = ()

    def with_gates(self, gates: Mapping[str, bool]) -> "Choice":
        return evolve(self, policy=self.scheduler.with_gates(self.policy, gates)) if gates else self


def named_release(scheduler: Scheduler, release: str | None, *, assume: bool = False) -> Choice:
    """With `assume`, a release that is not modelled is checked as the nearest one that is."""
    name, gates = split_gates(release or scheduler.default_release)
    if modelled_release(scheduler, name) or not (nearest := nearest_release(scheduler, name)):
        return Choice(scheduler, release_named(scheduler, release))
    if not assume:
        advice = f"Pass --assume to check it as {nearest}; every verdict then says so."
        raise InputError(f"{not_modelled(scheduler, name)}.\n{advice}")
    assumed = f"{scheduler.title} {name}, which is not modelled, behaves as {nearest}"
    return Choice(scheduler, scheduler.releases[nearest], (assumed,)).with_gates(gates)


@frozen
class Manifests:
    """A user's files. `options` are the reader's, and `gates` win over those in the files."""

    scheduler: Scheduler
    documents: Sequence[Document]
    options: Mapping[str, Any]
    gates: Mapping[str, bool]
    _readings: dict[object, list[tuple[set[int], Reading]]] = field(factory=dict, init=False)

    def release(self, warn: Callable[[str], None]) -> Choice:
        """The release that the files say is installed, or else the newest."""
        scheduler, versions = self.scheduler, self._versions(warn)
        if not versions:
            return named_release(scheduler, None)
        (version, place), *others = versions.items()
        if others:
            raise others[0][1].error(
                f"names {scheduler.title} {others[0][0]}, but {place.document.source} names "
                f"{version}; choose one with --release"
            )
        try:
            choice = named_release(scheduler, version, assume=bool(self.options.get("assume")))
        except InputError as error:
            raise place.error(str(error)) from None
        source = place.owner or Path(place.document.source.rpartition(":")[0]).name
        said = f"{scheduler.title} {version} is installed, as {source} says"
        return evolve(choice, assumed=(said, *choice.assumed))

    def warn_unless_installed(self, policy: Policy, warn: Callable[[str], None]) -> None:
        versions = self._versions(lambda text: None)
        for version, place in versions.items() if policy.release not in versions else ():
            title = self.scheduler.title
            warn(place.located(f"names {title} {version}, but {policy.release} is checked"))

    def _versions(self, warn: Callable[[str], None]) -> dict[str, Field]:
        scheduler, versions = self.scheduler, dict[str, Field]()
        for version, place in scheduler.versions_in(self.documents):
            if nearest_release(scheduler, version):
                versions.setdefault(modelled_release(scheduler, version) or version, place)
            else:
                warn(place.located(f"names no release of {scheduler.title}; pass --release"))
        return versions

    def read(self, policy: Policy) -> Reading:
        """The files as the policy's release reads them."""
        scheduler, tag = self.scheduler, policy.release
        # Most releases read alike, and a large dump takes seconds to read.
        way = tuple(each for each in scheduler.changes_in(tag) if each.reads_manifests) or tag
        pulls = {each.pull for each in scheduler.changes_in(tag)}
        known = self._readings.setdefault(way, [])
        for theirs, reading in known:
            if reading.consulted.isdisjoint(pulls ^ theirs):
                return reading
        known.append((pulls, scheduler.read_for(self.documents, self.options, tag, self.gates)))
        return known[-1][1]


def load(
    *paths: str | Path,
    system: str = DEFAULT_SYSTEM,
    release: Policy | str | None = None,
    gates: Mapping[str, bool] | None = None,
    **options: Any,
) -> Scenario:
    """The scenario in these files and folders, as `release` reads them, with `gates` set.

    The default is the release that the files name, or else the newest. A verdict on another
    release says so if that one would have read them otherwise.
    `options` are those of the command line: `deletion`, `retries`, `slow_pods`, `recurring`,
    `faults` and `assume`, and `then` with one path or several.
    """
    scheduler, documents = scheduler_named(system), load_documents(paths)
    gates = dict(gates or {})
    if then := options.pop("then", None):
        options["then"] = load_documents([then] if isinstance(then, str | Path) else then)
    if isinstance(release, str):
        name, named_gates = split_gates(release)
        release = named_release(scheduler, name, assume=bool(options.get("assume"))).policy
        gates = named_gates | gates
    installed = {modelled_release(scheduler, each) for each, _ in scheduler.versions_in(documents)}
    tag = release.release if release else installed.pop() if len(installed) == 1 else None
    if tag or gates:
        reading = scheduler.read_for(documents, options, tag or scheduler.default_release, gates)
    else:
        reading = scheduler.read(documents, options)
    for warning in reading.warnings:
        warnings.warn(warning, stacklevel=2)
    return reading.scenario
