"""Writes docs/causes.md from the causes that the built-in properties list."""

from schedcheck.plugin import scheduler_named
from tests.data import ROOT

PAGE = ROOT / "docs" / "causes.md"
COMMAND = ".venv/bin/python -m tests.reports.causes_page"
SCHEDULERS = [scheduler_named(system) for system in ("kueue", "coscheduling")]
AFTER = "-after-"

OPENING = f"""\
# Causes

Every finding has a cause, and every cause has a code that never changes. Its sentence may be
reworded, so use the code in scripts and in `claim.known`. JSON results give each finding's `code`
and `severity`. Its page adds an explanation and the upstream reports.

| Severity | Meaning |
|---|---|
| `error` | It lasts until somebody steps in, or breaks a quota guarantee |
| `warning` | It costs one eviction or one place in the queue, or the scheduler documents it |
| `notice` | Any configuration has it, for a moment |

"Function" is the real scheduler's function concerned. A finding of your own property is an `error`,
and its code joins the property's name and the kind, as in `calm-broken`.

This page is generated: `{COMMAND}`.
"""


def section(scheduler, checked):
    """A loop that another rule of preemption starts is listed in the row of its usual one."""
    codes = {cause.code for cause in checked.causes}
    variants = [
        cause
        for cause in checked.causes
        if AFTER in cause.code and cause.code.rpartition(AFTER)[0] in codes
    ]
    yield f"\n## {scheduler.title}: {checked.name}\n"
    yield "| Code | Severity | Cause | Function |\n|---|---|---|---|"
    for cause in checked.causes:
        if cause not in variants:
            function = cause.function and f"`{cause.function}`"
            words = cause.sentence or cause.kind
            yield f"| `{cause.code}` | {cause.severity} | {words} | {function} |"
    if variants:
        example = variants[0].code
        yield "\nIf the loop starts with another rule than its row names, the code gets a suffix,"
        yield f"as in `{example}`. The severity and the function are the same.\n"
        yield "| Suffix | The loop starts with |\n|---|---|"
        rules = {c.code.rpartition(AFTER)[2]: c.sentence.partition(", then")[0] for c in variants}
        yield from (f"| `{AFTER}{code}` | {rule} |" for code, rule in sorted(rules.items()))


def page():
    sections = (section(each, p) for each in SCHEDULERS for p in each.properties.values())
    return OPENING + "".join(f"{line}\n" for lines in sections for line in lines)


if __name__ == "__main__":
    PAGE.write_text(page())
