"""What a page or an index says of a mechanism's upstream reports."""

import re
from typing import NamedTuple

from schedcheck.plugin import Guarantee, Mechanism, UpstreamReport

_VERBS = {
    "same": "reports this",
    "fix": "is a fix",
    "partial fix": "fixes it in part",
    "origin": "brought this in",
    "related": "is related",
}


class Link(NamedTuple):
    """`heading` says in a word how the report relates, and `text` in full, following its `name`."""

    name: str
    url: str
    state: str
    heading: str
    text: str


class Standing(NamedTuple):
    """`absence` says why no report of this very mechanism is linked, and `where` was searched."""

    by_design: Guarantee | None
    links: tuple[Link, ...]
    absence: str
    where: str


def _link(report: UpstreamReport) -> Link:
    numbered = re.search(r"/(issues|pull)/(\d+)$", report.url)
    name = report.url
    if numbered:
        name = f"{'Issue' if numbered[1] == 'issues' else 'PR'} {numbered[2]}"
    proposed = report.relation == "fix" and report.state == "open"
    verb = "proposes a fix" if proposed else _VERBS[report.relation]
    state = report.state or "known at second hand"
    heading = "Reported" if report.relation == "same" else report.relation.capitalize()
    text = f"{verb}. {report.note}".strip()
    return Link(name, report.url, state, heading, text)


def standing(mechanism: Mechanism | None) -> Standing:
    mechanism = mechanism or Mechanism("")
    reports = sorted(mechanism.reports, key=lambda each: [*_VERBS].index(each.relation))
    absence, where = "", ""
    if not (mechanism.by_design or any(each.relation in ("same", "fix") for each in reports)):
        where = mechanism.searched
        absence = "No upstream report was found" if where else "Nobody has looked for a report"
    return Standing(mechanism.by_design, tuple(map(_link, reports)), absence, where)
