"""A run that breaks a property, and its file format."""

import hashlib
import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from schedcheck._errors import InputError
from schedcheck._recording import FORMAT_VERSION, RecordedStep, Recording, load_recording, member
from schedcheck._replay import Replay, record, witnesses_along
from schedcheck._scheduler import (
    Finding,
    Model,
    Policy,
    Property,
    Scenario,
    Scheduler,
    policy_named,
    release_named,
    scheduler_named,
)
from schedcheck._story import Story
from schedcheck.search._goals import Witness
from schedcheck.search._system import Trace


@frozen(slots=False, repr=False)
class Counterexample:
    """A run that breaks a property. It has been replayed on the model without reductions.

    `minimal` is False if a budget ran out while it was being shrunk, or if `prove` kept its shape.
    """

    scenario: Scenario
    policy: Policy
    _finding: Finding
    claim: str
    _steps: tuple[RecordedStep, ...]
    loop_start: int | None = None
    minimal: bool = field(default=True, eq=False)

    def __repr__(self) -> str:
        return f"<counterexample {self.id}: {self._finding.label}>"

    def __str__(self) -> str:
        title = f"{self.id} ({self._scheduler.title} {self.policy.name})"
        return f"{title}: {self._story.headline}\n{self._story.steps()}"

    @cached_property
    def id(self) -> str:
        """The same finding always has the same id, which is safe as a file name."""
        digest = hashlib.sha256(json.dumps(self._run, sort_keys=True).encode()).hexdigest()
        words = re.findall("[a-z0-9]+", self._finding.property.lower())
        return "-".join([*words, digest[:6]])[-80:].lstrip("-")

    @property
    def kind(self) -> str:
        """Which of the property's findings this is, such as `inescapable`."""
        return self._finding.kind

    @property
    def cause(self) -> str:
        """The mechanism, in words that mention no name or number."""
        return self._finding.cause

    @property
    def events(self) -> tuple[str, ...]:
        return tuple(step.event for step in self._steps)

    def to_json(self) -> dict[str, Any]:
        """What is stored: a recording, and what it shows."""
        finding = self._finding
        return {
            "formatVersion": FORMAT_VERSION,
            "name": self.id,
            "property": finding.property,
            "claim": self.claim,
            "kind": finding.kind,
            "cause": finding.cause,
            "subjects": list(finding.subjects),
            "minimal": self.minimal,
        } | self._run

    def occurs_under(self, policy: Policy | str) -> bool:
        """Whether another release or policy can take the very same steps, and repeat the loop."""
        model = self._scheduler.replaying(self.scenario, policy_named(self._scheduler, policy))
        return Replay(model, self._steps, self.loop_start).divergence is None

    @cached_property
    def _run(self) -> dict[str, Any]:
        scheduler, policy = self._scheduler, self.policy
        run = {
            "property": self._finding.property,
            "kind": self._finding.kind,
            "system": policy.system,
            "release": policy.release,
            "policy": None if policy.name == policy.release else policy.name,
            "options": scheduler.options(self.scenario) or None,
            "objects": scheduler.write(self.scenario, policy),
            "steps": [step.to_json() for step in self._steps],
            "loopStart": self.loop_start,
        }
        return {key: value for key, value in run.items() if value is not None}

    @property
    def _scheduler(self) -> Scheduler:
        return scheduler_named(self.policy.system)

    @cached_property
    def _model(self) -> Model:
        return self._scheduler.model(self.scenario, self.policy, reduced=False)

    @cached_property
    def _trace(self) -> Trace[Any, Any]:
        replay = Replay(self._model, self._steps)
        if replay.divergence:
            raise InputError(f"{self.id} is not a run of {self.policy.name}: {replay.divergence}")
        return evolve(replay.trace, loop_start=self.loop_start)

    @cached_property
    def _story(self) -> Story:
        return self._scheduler.tell(self._model, self._trace, self._finding)


def confirmed(
    model: Model, checked: Property, witness: Witness[Any, Any], *, minimal: bool = True
) -> Counterexample:
    """The witness, found on any model of its scenario, once the full model shows it too."""
    fault = witness.fault
    finding = Finding(checked.name, fault.kind, checked.cause(model, witness), fault.subjects)
    steps, loop_start = record(model, witness.trace)
    found = Counterexample(
        model.scenario, model.policy, finding, checked.claim, steps, loop_start, minimal
    )
    seen = witnesses_along(found._model, checked.plan(found._model), steps, loop_start)
    if not any(each.fault.kind == fault.kind for each in seen):
        raise RuntimeError(f"a bug in schedcheck: this does not replay: {found.to_json()}")
    return found


def stored_policy(recording: Recording, policy: Policy | str | None = None) -> Policy:
    """The policy that a file was made under. A file never chooses code to import."""
    name = member(recording.data, "policy", str, recording.source, None)
    if policy is None and name is not None:
        raise InputError(
            f"{recording.source}: made under the policy {name!r}; pass it with --policy module:name"
        )
    with recording.blamed():
        scheduler = recording.scheduler
        return policy_named(scheduler, policy or release_named(scheduler, recording.release))


def stored_finding(recording: Recording) -> Finding:
    data, source = recording.data, recording.source
    return Finding(
        member(data, "property", str, source),
        member(data, "kind", str, source, ""),
        member(data, "cause", str, source, ""),
        tuple(map(str, member(data, "subjects", list, source, []))),
    )


def from_recording(recording: Recording, policy: Policy | str | None = None) -> Counterexample:
    data, source = recording.data, recording.source
    return Counterexample(
        recording.scenario(),
        stored_policy(recording, policy),
        stored_finding(recording),
        member(data, "claim", str, source, ""),
        recording.steps,
        recording.loop_start,
        member(data, "minimal", bool, source, True),
    )


def load_counterexample(path: str | Path, policy: Policy | str | None = None) -> Counterexample:
    """A stored counterexample. One that was found under a derived policy needs that `policy`."""
    return from_recording(load_recording(path), policy)
