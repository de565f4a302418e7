"""A run that breaks a property, and its file format."""

import hashlib
import json
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

from attrs import evolve, field, frozen

from schedcheck._base.errors import InputError
from schedcheck._base.references import held_by
from schedcheck._base.text import hyphenated
from schedcheck._findings.facts import AffectedReleases
from schedcheck._findings.recording import (
    FORMAT_VERSION,
    RecordedStep,
    Recording,
    load_recording,
    member,
)
from schedcheck._findings.replay import Replay, record, witnesses_along
from schedcheck._search.goals import Witness
from schedcheck._search.system import Trace
from schedcheck.plugin import (
    Finding,
    Model,
    Policy,
    Property,
    Scenario,
    Scheduler,
    Severity,
    Story,
    scheduler_named,
)
from schedcheck.plugin._property import cause_coded, cause_worded, signature_of
from schedcheck.plugin._registry import policy_named, release_named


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
    # The module that made the property. The property itself may not be picklable.
    _property_module: str = field(default="", eq=False, kw_only=True)
    # What its page says under "What removes it", or None until that has been worked out in full.
    _remedies: tuple[str, ...] | None = field(default=None, eq=False, kw_only=True)
    _removed_by: tuple[str, ...] = field(default=(), eq=False, kw_only=True)
    _releases: AffectedReleases | None = field(default=None, eq=False, kw_only=True)

    def __repr__(self) -> str:
        return f"<counterexample {self.id}: {self._finding.label}>"

    def __str__(self) -> str:
        title = f"{self.id} ({self._scheduler.title} {self.policy.name})"
        return f"{title}: {self._story.headline}\n{self._story.steps()}"

    @cached_property
    def id(self) -> str:
        """The same finding always has the same id, which is safe as a file name."""
        digest = hashlib.sha256(json.dumps(self._run, sort_keys=True).encode()).hexdigest()
        return hyphenated(f"{self._finding.property} {digest[:6]}")[-80:].lstrip("-")

    @property
    def kind(self) -> str:
        """Which of the property's findings this is, such as `inescapable`."""
        return self._finding.kind

    @property
    def cause(self) -> str:
        """The mechanism, in words that mention no name or number."""
        return self._finding.cause.sentence

    @property
    def code(self) -> str:
        """The cause's stable identifier, such as `victim-borrows-nearer`."""
        return self._finding.cause.code

    @property
    def severity(self) -> Severity:
        """`error`, `warning` or `notice`."""
        return self._finding.cause.severity

    @property
    def events(self) -> tuple[str, ...]:
        return tuple(step.event for step in self._steps)

    def to_json(self) -> dict[str, Any]:
        """What is stored: a recording, and what it shows."""
        finding = self._finding
        built_in = self._scheduler.properties.get(finding.property)
        # A severity is looked up from the code, so it is stored only if that would not give it.
        listed = cause_coded(built_in, self.code).severity == self.severity
        return {
            "formatVersion": FORMAT_VERSION,
            "name": self.id,
            "property": finding.property,
            "claim": self.claim,
            "kind": finding.kind,
            "cause": self.cause,
            "code": self.code,
            **({} if listed else {"severity": self.severity}),
            "subjects": list(finding.subjects),
            "minimal": self.minimal,
        } | self._run

    def occurs_under(self, policy: Policy | str) -> bool:
        """Whether another release or policy can take the very same steps, and repeat the loop."""
        model = self._scheduler.replaying(self.scenario, policy_named(self._scheduler, policy))
        return Replay(model, self._steps, self.loop_start).divergence is None

    @cached_property
    def _run(self) -> dict[str, Any]:
        scheduler = self._scheduler
        scenario, policy = scheduler.as_stored(self.scenario, self.policy)
        run = {
            "property": self._finding.property,
            "kind": self._finding.kind,
            "system": policy.system,
            "release": policy.release,
            "policy": None if policy.name == policy.release else policy.name,
            "options": scheduler.options(scenario) or None,
            "objects": scheduler.write(scenario, policy),
            "steps": [step.to_json() for step in self._steps],
            "loopStart": self.loop_start,
        }
        return {key: value for key, value in run.items() if value is not None}

    @property
    def _as_stored(self) -> "Counterexample":
        """As its file gives it back, which has the gates of a `--gate` in its Configuration."""
        scenario, policy = self._scheduler.as_stored(self.scenario, self.policy)
        return self if policy is self.policy else evolve(self, scenario=scenario, policy=policy)

    @property
    def _scheduler(self) -> Scheduler:
        return scheduler_named(self.policy.system)

    @property
    def _brief(self) -> dict[str, Any]:
        """Its entry among the `findings` of a command's JSON."""
        keys = "id", "kind", "cause", "code", "severity", "minimal"
        return {key: getattr(self, key) for key in keys}

    @property
    def _summary(self) -> str:
        return summary(self._finding)

    @property
    def _property(self) -> Property | None:
        """The property that it breaks. None for a user's own that its module does not hold."""
        name = self._finding.property
        built_in = self._scheduler.properties.get(name)
        for each in (built_in, *(held for _, held in held_by(self._property_module))):
            if type(each) is Property and (each.name, each.claim) == (name, self.claim):
                return each
        return built_in

    @property
    def _subject(self) -> str:
        """`Kueue v0.19.2`, or a policy with the release that it is derived from."""
        name, release = self.policy.name, f"{self._scheduler.title} {self.policy.release}"
        return release if name == self.policy.release else f"the policy {name} on {release}"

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
        return story_of(self._model, self._trace, self._finding)


def summary(finding: Finding) -> str:
    """`kind: cause [severity, code, in function]`, for a line in the terminal."""
    cause = finding.cause
    where = f", in {cause.function}" if cause.function else ""
    return f"{finding.label} [{cause.severity}, {cause.code}{where}]"


def story_of(model: Model, trace: Trace[Any, Any], finding: Finding | None) -> Story:
    """The run as its scheduler tells it, with what is known of the finding's cause."""
    story = scheduler_named(model.policy.system).tell(model, trace, finding)
    if finding is None:
        return story
    cause = finding.cause
    why = cause.explanation or (
        cause.sentence and f"{cause.sentence[0].upper()}{cause.sentence[1:]}."
    )
    mechanism = " ".join(filter(None, (why, story.mechanism)))
    return evolve(story, mechanism=mechanism)


def confirmed(
    model: Model, checked: Property, witness: Witness[Any, Any], *, minimal: bool = True
) -> Counterexample:
    """The witness, found on any model of its scenario, once the full model shows it too."""
    fault = witness.fault
    kind, code = signature_of(checked, model, witness)
    finding = Finding(checked.name, kind, cause_coded(checked, code), fault.subjects)
    steps, loop_start = record(model, witness.trace)
    found = Counterexample(
        model.scenario,
        model.policy,
        finding,
        checked.claim,
        steps,
        loop_start,
        minimal,
        property_module=checked._made_in,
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


def stored_finding(recording: Recording, own: Property | None = None) -> Finding:
    """What a file says that it shows. One without a code is known by its sentence.

    `own` is its property, if that is not built in.
    """
    data, source = recording.data, recording.source
    name = member(data, "property", str, source)
    kind, sentence, code = (member(data, key, str, source, "") for key in ("kind", "cause", "code"))
    severity = member(data, "severity", str, source, "error")
    if severity not in get_args(Severity):
        raise InputError(f"{source}: severity: expected error, warning or notice, not {severity!r}")
    checked = own or recording.scheduler.properties.get(name)
    cause = (
        cause_coded(checked, code, sentence, severity)
        if code
        else cause_worded(checked, name, kind, sentence)
    )
    return Finding(name, kind, cause, tuple(map(str, member(data, "subjects", list, source, []))))


def from_recording(
    recording: Recording, policy: Policy | str | None = None, own: Property | None = None
) -> Counterexample:
    """A file's counterexample. `policy` and `own` are a policy and a property of the user's."""
    data, source = recording.data, recording.source
    return Counterexample(
        recording.scenario(),
        stored_policy(recording, policy),
        stored_finding(recording, own),
        member(data, "claim", str, source, ""),
        recording.steps,
        recording.loop_start,
        member(data, "minimal", bool, source, True),
        property_module=own._made_in if own else "",
    )


def load_counterexample(path: str | Path, policy: Policy | str | None = None) -> Counterexample:
    """A stored counterexample. One that was found under a derived policy needs that `policy`."""
    return from_recording(load_recording(path), policy)
