"""What every report says about a counterexample besides its story."""

import json
import shlex
from collections.abc import Iterator

from attrs import frozen

from schedcheck._analyses.remedies import advise
from schedcheck._base.text import counted
from schedcheck._base.user_code import reference_to, reference_where
from schedcheck._findings.counterexample import Counterexample
from schedcheck._findings.real_runs import real_recording
from schedcheck._findings.recording import Recording
from schedcheck.plugin import Property, Story
from schedcheck.plugin._registry import DEFAULT_SYSTEM, property_named

UNKNOWN_REFERENCE = "MODULE:NAME"


@frozen
class Facts:
    id: str
    property: str
    claim: str
    label: str
    subject: str
    story: Story
    evidence: str
    shrinking: str
    remedies: tuple[str, ...]
    assumptions: tuple[str, ...]
    commands: tuple[str, ...]
    citation: str


def policy_reference(found: Counterexample) -> str | None:
    """The `module:name` of a derived policy."""
    derived = found.policy.name != found.policy.release
    return (reference_to(found.policy) or UNKNOWN_REFERENCE) if derived else None


def property_reference(found: Counterexample) -> str:
    """The name of a built-in property, or the `module:name` of a user's."""
    name = found._finding.property
    built_in = found._scheduler.properties.get(name)
    if built_in and built_in.claim == found.claim:
        return name
    reference = reference_where(
        lambda held: type(held) is Property and (held.name, held.claim) == (name, found.claim)
    )
    return reference or (name if built_in else UNKNOWN_REFERENCE)


def property_of(found: Counterexample) -> Property | None:
    """None for a user's property that no loaded module holds."""
    reference = property_reference(found)
    return None if reference == UNKNOWN_REFERENCE else property_named(found._scheduler, reference)


def _option_flags(found: Counterexample) -> Iterator[str]:
    if found.policy.system != DEFAULT_SYSTEM:
        yield from ("--system", found.policy.system)
    for key, value in found._scheduler.options(found.scenario).items():
        if key in ("deletion", "retries"):
            yield f"--{key}"
        elif key == "recurring":
            yield from (word for name in value for word in ("--recurring", name))
        elif key != "assumptions":
            yield from ("--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}")


def _commands(found: Counterexample) -> tuple[str, ...]:
    reference = policy_reference(found)
    policy = ["--policy", reference] if reference else []
    search = [
        *(policy or ["--release", found.policy.release]),
        *("--property", property_reference(found)),
        *_option_flags(found),
    ]
    return (
        shlex.join(["schedcheck", "replay", f"{found.id}.json", *policy]),
        shlex.join(["schedcheck", "check", f"{found.id}.yaml", *search]),
    )


def facts(found: Counterexample) -> Facts:
    scheduler, story, finding = found._scheduler, found._story, found._finding
    recording = real_recording(Recording.from_json(found.to_json(), found.id))
    who = found._subject
    if recording:
        evidence = f"Recorded: the real scheduler takes the same steps (recording {recording})."
    else:
        evidence = "Model only: no recording of the real scheduler shows this run. "
        evidence += scheduler.fidelity
    if found.minimal:
        shrinking = "Fully shrunk: no simplification that was tried still shows it."
    else:
        shrinking = "Not fully shrunk: a smaller example may exist."
    return Facts(
        id=found.id,
        property=finding.property,
        claim=found.claim,
        label=finding.label,
        subject=who,
        story=story,
        evidence=evidence,
        shrinking=shrinking,
        remedies=advise(found, property_of(found)).sentences(),
        assumptions=scheduler.assumptions(found.scenario, found.policy),
        commands=_commands(found),
        citation=(
            f"schedcheck finds that {who} violates {finding.property} in "
            f"{counted(len(found.events), 'step')} ({found.id}, "
            f"{'recorded on the real scheduler' if recording else 'model only'}): {story.headline}"
        ),
    )
