"""Addresses of Kueue's reports and documentation."""

from functools import partial
from typing import Literal

from schedcheck.plugin import Mechanism, UpstreamReport

CONCEPTS = "https://kueue.sigs.k8s.io/docs/concepts"
REPOSITORY = "https://github.com/kubernetes-sigs/kueue"

searched = partial(Mechanism, searched="a partial copy of Kueue's tracker, up to September 2026")
"""A mechanism for which upstream reports were looked for."""


def issue(
    number: int,
    relation: Literal["same", "related"],
    state: Literal["open", "closed", ""],
    note: str,
) -> UpstreamReport:
    return UpstreamReport(f"{REPOSITORY}/issues/{number}", relation, state, note)


def pull(
    number: int,
    relation: Literal["same", "fix", "partial fix", "origin", "related"],
    state: Literal["open", "merged"],
    note: str,
) -> UpstreamReport:
    return UpstreamReport(f"{REPOSITORY}/pull/{number}", relation, state, note)
