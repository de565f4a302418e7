"""The releases that have a finding, for the terminal and as JSON."""

from collections.abc import Iterator
from typing import Any

from tabulate import tabulate

from schedcheck._findings.affected import Affected, Status, Turn, in_ranges
from schedcheck.plugin import UpstreamChange

_LABELS: dict[Status, str] = {
    "same": "violated",
    "other": "violated in another way",
    "holds": "holds",
    "undecided": "undecided",
    "not modelled": "not modelled",
}


def _verb(turn: Turn) -> str:
    if turn.after == "same":
        return "It began"
    if turn.before == "same":
        return "It ended" if turn.after == "holds" else "It gave way to another violation"
    return "Another violation began" if turn.after == "other" else "The other violation ended"


def _remarks(affected: Affected) -> Iterator[str]:
    others = {c for tag in affected.having("other") for c in affected.outcomes[tag].codes}
    if others:
        yield f"The other violations: {', '.join(sorted(others))}."
    for status in ("undecided", "not modelled"):
        if tags := affected.having(status):
            yield f"Why {tags[-1]} is {status}: {affected.outcomes[tags[-1]].why.rstrip('.')}."
    if unfinished := [tag for tag in affected.having("other") if affected.outcomes[tag].why]:
        where = in_ranges(unfinished, affected.outcomes)
        yield f"Not searched to the end, so they may have this finding too: {where}."
    yield from affected.notes
    for scope, same in (scopes := affected.scopes).items():
        where = f"on {in_ranges(same, affected.outcomes)}" if len(scopes) > 1 else "where it holds"
        yield f"Scope, {where}: {scope}."


def text(affected: Affected, heading: str) -> str:
    rows = [(label, affected.ranges_of(s)) for s, label in _LABELS.items() if affected.having(s)]
    lines = [heading, "", tabulate(rows, tablefmt="plain", disable_numparse=True), ""]
    decided = affected.having("same", "other", "holds")
    if decided and affected.outcomes[decided[0]].status == "same":
        lines.append(f"It is already in {decided[0]}, the oldest release that was decided.")
    for turn in affected.turns:
        lines.append(f"{_verb(turn)} {turn.place}.")
        lines += (f"  {each.summary}\n  {each.url}" for each in turn.changes)
    return "\n".join((*lines, *_remarks(affected))).rstrip()


def _change(change: UpstreamChange) -> dict[str, Any]:
    return {"pull": change.pull, "url": change.url, "summary": change.summary}


def _turn(turn: Turn) -> dict[str, Any]:
    return {
        "releases": list(turn.releases),
        "before": _LABELS[turn.before],
        "after": _LABELS[turn.after],
        "changes": [*map(_change, turn.changes)],
    }


def to_json(affected: Affected) -> dict[str, Any]:
    return {
        "violated": list(affected.violated),
        "holds": list(affected.holds),
        "undecided": list(affected.undecided),
        "notModelled": list(affected.not_modelled),
        "otherCause": list(affected.having("other")),
        "began": [*map(_turn, affected.began)],
        "ended": [*map(_turn, affected.ended)],
        "reasons": {tag: each.why for tag, each in affected.outcomes.items() if each.why},
        "scopes": [{"scope": text, "releases": tags} for text, tags in affected.scopes.items()],
        "notes": list(affected.notes),
    }
