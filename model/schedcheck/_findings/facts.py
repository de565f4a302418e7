"""Everything that a report shows, as plain data. `_analyses.describe` works it out."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from attrs import frozen

from schedcheck.plugin import Cause, Story

UNKNOWN_REFERENCE = "MODULE:NAME"


@frozen(kw_only=True)
class Facts:
    """One counterexample.

    `subject` names the scheduler and its release or policy. `stored` is the content of its JSON
    file, and `recording` names a recording of the real scheduler that takes the same steps. A
    reference is what selects the policy or property on the command line. `remedies` is None if
    they were not worked out, and `remedies_command` would work them out.
    """

    id: str
    property: str
    claim: str
    label: str
    cause: Cause
    subject: str
    policy: str
    story: Story
    stored: Mapping[str, Any]
    minimal: bool
    recording: str | None
    fidelity: str
    assumptions: tuple[str, ...]
    policy_reference: str
    property_reference: str
    commands: tuple[str, ...]
    remedies: tuple[str, ...] | None
    remedies_command: str


@frozen(kw_only=True)
class OtherRun:
    """What a second policy does with a counterexample's events.

    `original` is the counterexample's own story, with its loop repeated until the two differ.
    `diverges_at` counts steps from 1, and `summary` says in a sentence how they differ.
    """

    policy: str
    story: Story
    original: Story
    diverges_at: int | None
    summary: str


class IndexEntry(NamedTuple):
    """A stored counterexample in its folder's index, which is sorted by these fields."""

    system: str
    property: str
    version: tuple[int, ...]
    policy: str
    release: str
    kind: str
    cause: str
    id: str
    code: str
    severity: str
    size: str
    minimal: bool
    recorded: bool
