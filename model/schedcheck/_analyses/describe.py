"""The facts about a counterexample that reports show. This replays its run, and never searches."""

import json
import shlex
from collections.abc import Iterator

from attrs import evolve

from schedcheck._base.references import reference_to
from schedcheck._findings.counterexample import Counterexample
from schedcheck._findings.facts import UNKNOWN_REFERENCE, Facts, OtherRun
from schedcheck._findings.real_runs import real_recording
from schedcheck._findings.recording import Recording
from schedcheck._findings.replay import Divergence, Replay
from schedcheck.plugin import Policy
from schedcheck.plugin._registry import DEFAULT_SYSTEM


def describe(found: Counterexample) -> Facts:
    """It has remedies only if `found` has been through `with_remedies`."""
    found = found._as_stored
    scheduler, policy, name = found._scheduler, found.policy, found._finding.property
    derived, own = (
        policy.name != policy.release,
        found._property is not scheduler.properties.get(name, False),
    )
    policy_reference = (reference_to(policy) or UNKNOWN_REFERENCE) if derived else policy.release
    property_reference = (reference_to(found._property) or UNKNOWN_REFERENCE) if own else name
    policy_flags = ["--policy" if derived else "--release", policy_reference]
    property_flags = ["--property", property_reference]
    # Commands that read the JSON need to be told only what is the user's own.
    file = [f"{found.id}.json", *(policy_flags if derived else ())]
    search = [f"{found.id}.yaml", *policy_flags, *property_flags, *_option_flags(found)]
    export = [
        *file,
        *(property_flags if own else ()),
        "--format",
        "markdown",
        "--out",
        f"{found.id}.md",
    ]
    stored = found.to_json()
    return Facts(
        id=found.id,
        property=name,
        claim=found.claim,
        label=found._finding.label,
        cause=found._finding.cause,
        subject=found._subject,
        policy=policy.name,
        story=found._story,
        stored=stored,
        minimal=found.minimal,
        recording=real_recording(Recording.from_json(stored, found.id)),
        fidelity=scheduler.fidelity,
        assumptions=scheduler.assumptions(found.scenario, policy),
        policy_reference=policy_reference,
        property_reference=property_reference,
        commands=(_command("replay", file), _command("check", search)),
        remedies=found._remedies,
        remedies_command=_command("export", export),
    )


def _command(name: str, arguments: list[str]) -> str:
    return shlex.join(["schedcheck", name, *arguments])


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


def run_under(found: Counterexample, other: Policy) -> OtherRun:
    """The same events under another policy, up to the step at which it does something else."""
    model = found._scheduler.replaying(found.scenario, other)
    replay = Replay(model, found._steps, found.loop_start)
    trace = replay.own_way if replay.divergence else Replay(model, found._steps).trace
    return OtherRun(
        policy=other.name,
        story=found._scheduler.tell(model, trace),
        original=_unrolled(found, replay)._story,
        diverges_at=replay.divergence.index + 1 if replay.divergence else None,
        summary=_comparison(other.name, replay.divergence),
    )


def _unrolled(found: Counterexample, replay: Replay) -> Counterexample:
    """The same run, with as many rounds of its loop spelt out as the other policy joins in."""
    if not replay.divergence or found.loop_start is None:
        return found
    extra = (replay.divergence.round - 1) * (len(found._steps) - found.loop_start)
    steps = tuple(replay.steps[: len(found._steps) + extra])
    return evolve(found, steps=steps, loop_start=found.loop_start + extra)


def _comparison(name: str, divergence: Divergence | None) -> str:
    if divergence is None:
        return f"{name} takes the same steps."
    how = "has another outcome" if divergence.instead else "is not enabled"
    how = f"is not modelled ({divergence.unmodelled})" if divergence.unmodelled else how
    return f"{name} diverges at step {divergence.index + 1}, where “{divergence.step.event}” {how}."
