"""A mechanism, which is one entry of the catalogue, and what is known of it upstream."""

from typing import Literal

from attrs import field, frozen

from schedcheck.plugin._story import Guarantee


@frozen
class UpstreamReport:
    """An issue or pull request of the scheduler's own project.

    It describes the `same` mechanism or a `related` one, is a `fix` or a `partial fix`, or is the
    change that is its `origin`. `note` says how, in a sentence. `state` is as it was last read,
    and is empty for a report that is known only at second hand.
    """

    url: str
    relation: Literal["same", "fix", "partial fix", "origin", "related"]
    state: Literal["open", "closed", "merged", ""]
    note: str


@frozen
class Mechanism:
    """One flaw or design choice, which may be the cause of findings of several properties.

    `searched` says where somebody looked for upstream reports, and is empty if nobody did.
    `by_design` is where the project says that it behaves so on purpose.
    """

    title: str
    reports: tuple[UpstreamReport, ...] = ()
    searched: str = field(default="", kw_only=True)
    by_design: Guarantee | None = field(default=None, kw_only=True)
