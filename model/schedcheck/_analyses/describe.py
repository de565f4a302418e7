"""The facts about a counterexample that reports show. This replays its run, and never searches."""

import json
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from schedcheck._base.references import reference_to
from schedcheck._findings.counterexample import Counterexample
from schedcheck._findings.facts import UNKNOWN_REFERENCE, Facts
from schedcheck._findings.real_runs import evidence_for
from schedcheck._findings.recording import Recording
from schedcheck.plugin._registry import DEFAULT_SYSTEM


def describe(found: Counterexample, saved: Mapping[str, Any] | None = None) -> Facts:
    """It has remedies and releases only if `found` has been through `completed`.

    `saved` is the JSON that it was read from, whose id and manifests it then keeps.
    """
    found = found._as_stored
    kept = {key: value for key, value in (saved or {}).items() if key in ("name", "objects")}
    stored = found.to_json() | kept
    found_id = stored["name"]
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
    file = [f"{found_id}.json", *(policy_flags if derived else ())]
    search = [f"{found_id}.yaml", *policy_flags, *property_flags, *_option_flags(found, found_id)]
    export = [
        *file,
        *(property_flags if own else ()),
        "--format",
        "markdown",
        "--out",
        f"{found_id}.md",
    ]
    return Facts(
        id=found_id,
        property=name,
        claim=found.claim,
        label=found._finding.label,
        cause=found._finding.cause,
        subject=found._subject,
        policy=policy.name,
        story=found._story,
        stored=stored,
        minimal=found.minimal,
        evidence=evidence_for(Recording.from_json(stored, found_id)),
        fidelity=scheduler.fidelity,
        assumptions=scheduler.assumptions(found.scenario, policy),
        policy_reference=policy_reference,
        property_reference=property_reference,
        commands=(_command("replay", file), _command("check", search)),
        remedies=found._remedies,
        removed_by=found._removed_by,
        releases=found._releases,
        remedies_command=_command("export", export),
    )


def _command(name: str, arguments: list[str]) -> str:
    return shlex.join(["schedcheck", name, *arguments])


def _option_flags(found: Counterexample, found_id: str) -> Iterator[str]:
    if found.policy.system != DEFAULT_SYSTEM:
        yield from ("--system", found.policy.system)
    for key, value in found._scheduler.options(found.scenario).items():
        if key in ("deletion", "retries", "slow_pods"):
            yield f"--{key.replace('_', '-')}"
        elif key == "recurring":
            yield from (word for name in value for word in ("--recurring", name))
        elif key in ("then", "faults"):
            yield from (f"--{key}", f"{found_id}.json" if key == "then" else str(value))
        elif key != "assumptions":
            yield from ("--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}")
