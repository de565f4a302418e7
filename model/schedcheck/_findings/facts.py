"""Everything that a report shows, as plain data. `_analyses.describe` works it out."""

import builtins
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from attrs import frozen

from schedcheck.plugin import Cause, Story

UNKNOWN_REFERENCE = "MODULE:NAME"


class Evidence(NamedTuple):
    """Where a run has been seen, and the name of the recording that shows it.

    `observed` is what a live server did, if it was tried on one, with or without the harm.
    """

    source: Literal["live server", "stepped scheduler", "model only"]
    recording: str = ""
    observed: str = ""


class AffectedReleases(NamedTuple):
    """The releases that have a finding, and a page's line on them. Empty for a derived policy."""

    tags: tuple[str, ...] = ()
    sentence: str = ""


class Searched(NamedTuple):
    """What searches found for a page. Its JSON keeps this, so that an index needs no search."""

    remedies: tuple[str, ...]
    removed_by: tuple[str, ...]
    releases: AffectedReleases

    def to_json(self) -> dict[str, Any]:
        return {
            "remedies": self.remedies,
            "removedBy": self.removed_by,
            "releases": self.releases.tags,
            "aboutReleases": self.releases.sentence,
        }


@frozen(kw_only=True)
class Facts:
    """One counterexample.

    `subject` names the scheduler and its release or policy. `stored` is the content of its JSON
    file. A reference is what selects the policy or property on the command line. `remedies` and
    `releases` are None if they were not worked out, and `remedies_command` would do that.
    `removed_by` has the changes alone, of those remedies under which the property holds.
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
    evidence: Evidence
    fidelity: str
    assumptions: tuple[str, ...]
    policy_reference: str
    property_reference: str
    commands: tuple[str, ...]
    remedies: tuple[str, ...] | None
    removed_by: tuple[str, ...]
    releases: AffectedReleases | None
    remedies_command: str

    @builtins.property
    def is_complete(self) -> bool:
        return self.remedies is not None and self.releases is not None

    @builtins.property
    def is_of_a_release(self) -> bool:
        return "policy" not in self.stored


@frozen(kw_only=True)
class OtherRun:
    """What a second policy does with a counterexample's scenario.

    `story` is its own violation if it has one, and else what it does with the same events.
    `original` is the counterexample's story, with its loop repeated until the two differ.
    `diverges_at` counts steps from 1. `verdict` says in a sentence whether it is `violated` too,
    which is None if that is not known, and `summary` how the two runs differ.
    """

    policy: str
    story: Story
    original: Story
    diverges_at: int | None
    violated: bool | None
    verdict: str
    summary: str


@frozen(kw_only=True)
class IndexEntry:
    """A stored counterexample in its folder's index.

    `policy` is empty for a release. `searched` is None for a page that is not complete. `place` is
    that of its property among the scheduler's. `withdrawn` says why its run no longer replays.
    """

    id: str
    system: str
    property: str
    place: int
    kind: str
    cause: Cause
    policy: str
    release: str
    all_releases: tuple[str, ...]
    newest_release: str
    searched: Searched | None
    sizes: tuple[tuple[int, str], ...]
    minimal: bool
    evidence: Evidence
    withdrawn: str
