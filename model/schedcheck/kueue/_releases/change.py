"""The form in which an upstream change is stated."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from attrs import field, frozen

from schedcheck.kueue._releases.tags import tags_from
from schedcheck.plugin import UpstreamChange


class Gate(NamedTuple):
    """A feature gate's default and maturity. Kueue refuses to change one that is GA."""

    default: bool
    stage: Literal["alpha", "beta", "GA", "deprecated"]


ALPHA, BETA, GA = Gate(False, "alpha"), Gate(True, "beta"), Gate(True, "GA")


@frozen(eq=False)
class PullRequest:
    """`since` names the first tag with the change on each release branch that has it.

    `gates` are the feature gates that it added or changed, or removed (None).
    """

    number: int
    since: str
    summary: str
    fixes_bug: bool = False
    reads_manifests: bool = False
    gates: Mapping[str, Gate | None] = field(factory=dict)
    until: str | None = None
    tags: frozenset[str] = field(init=False)

    @tags.default
    def _tags(self) -> frozenset[str]:
        return tags_from(self.since, self.until)

    def is_in(self, release: str) -> bool:
        return release in self.tags

    @property
    def described(self) -> UpstreamChange:
        url = f"https://github.com/kubernetes-sigs/kueue/pull/{self.number}"
        return UpstreamChange(self.number, url, self.summary, self.fixes_bug, self.reads_manifests)
