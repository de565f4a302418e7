"""Which releases have a finding, as plain data. `_analyses.bisect` works it out."""

from collections.abc import Mapping
from typing import Literal

from attrs import field, frozen

from schedcheck.plugin import UpstreamChange
from schedcheck.plugin._release_names import in_ranges as in_ranges

Status = Literal["same", "other", "holds", "undecided", "not modelled"]
"""`same` and `other` are violations: by the finding's own cause, or only by others."""


@frozen
class Outcome:
    """The scenario on one release. `codes` are the causes seen, and `why` says what stopped it.

    `scope` is what was searched where it holds.
    """

    status: Status
    codes: tuple[str, ...] = ()
    why: str = field(default="", eq=False)
    scope: str = field(default="", eq=False)


@frozen
class Turn:
    """Where the status changes. `releases` are the first with the new one on each branch.

    One of the `changes` is responsible. There are several if they could not be told apart, and
    none if the scheduler does not list its changes.
    """

    before: Status
    after: Status
    changes: tuple[UpstreamChange, ...]
    releases: tuple[str, ...]

    @property
    def place(self) -> str:
        """Such as `in v0.13.6 and v0.14.1, with pull request 7157`."""
        pulls = " or ".join(str(each.pull) for each in self.changes)
        *first, last = self.releases
        tags = f"{', '.join(first)} and {last}" if first else last
        return f"in {tags}" + f", with pull request {pulls}" * bool(pulls)


@frozen
class Affected:
    """One scenario and one property on every release, the oldest first."""

    outcomes: Mapping[str, Outcome] = field(hash=False)
    turns: tuple[Turn, ...]
    notes: tuple[str, ...] = ()

    def having(self, *statuses: Status) -> tuple[str, ...]:
        return tuple(tag for tag, each in self.outcomes.items() if each.status in statuses)

    def ranges_of(self, *statuses: Status) -> str:
        return in_ranges(self.having(*statuses), self.outcomes)

    @property
    def ranges(self) -> str:
        """The releases that have this very finding."""
        return self.ranges_of("same")

    @property
    def violated(self) -> tuple[str, ...]:
        """The releases that violate the property, by whichever cause."""
        return self.having("same", "other")

    @property
    def holds(self) -> tuple[str, ...]:
        return self.having("holds")

    @property
    def scopes(self) -> dict[str, list[str]]:
        """The releases on which it holds, by what was searched there."""
        scopes: dict[str, list[str]] = {}
        for tag in self.holds:
            scopes.setdefault(self.outcomes[tag].scope, []).append(tag)
        return scopes

    @property
    def undecided(self) -> tuple[str, ...]:
        return self.having("undecided")

    @property
    def not_modelled(self) -> tuple[str, ...]:
        return self.having("not modelled")

    @property
    def began(self) -> tuple[Turn, ...]:
        return tuple(each for each in self.turns if each.after == "same")

    @property
    def ended(self) -> tuple[Turn, ...]:
        return tuple(each for each in self.turns if each.before == "same")

    @property
    def sentence(self) -> str:
        """All of it, for a page."""
        parts = [self.ranges or "None"]
        parts += (
            f"It {'began' if each in self.began else 'ended'} {each.place}"
            for each in self.turns
            if each in (*self.began, *self.ended)
        )
        rest: dict[Status, str] = {
            "other": "The property is violated in another way on",
            "undecided": "Undecided on",
            "not modelled": "Not modelled for",
        }
        parts += (f"{text} {self.ranges_of(s)}" for s, text in rest.items() if self.having(s))
        return "".join(f"{each}. " for each in parts).rstrip()
