"""What `explain` prints."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from schedcheck._analyses.explain import OUT_OF_TIME, Explanation
from schedcheck._base.text import counted, one_line
from schedcheck.plugin import Outlook

MOST_GROUPS, MOST_ACTS = 8, 6
_OVERDUE = "overdue"
_HEADINGS = {
    _OVERDUE: "Should already have been admitted",
    "never": "Never admitted, even in an empty cluster",
    "undecided": "Undecided",
    "proceeds": "About to get quota",
    "waits": "Waiting",
}
_IF_EMPTY = "The input has no workload that exists already. For a configuration alone, use audit."
_IF_OVERDUE = "If these stay pending, look at the scheduler's log, and at what is assumed below."


def to_json(explanation: Explanation, outlooks: Sequence[Outlook]) -> dict[str, Any]:
    return {
        "workloads": [
            {
                "name": each.name,
                "queue": each.queue,
                "outlook": each.outlook,
                "reason": each.reason,
                "finishes": list(each.finishes),
                "letsIn": list(each.lets_in),
                "overdue": each.overdue,
                "certain": each.certain,
            }
            for each in outlooks
        ],
        "loops": [list(each.workloads) for each in explanation.loops],
        "gap": explanation.gap,
        "states": explanation.states,
        "assumptions": list(explanation.assumptions),
    }


def overview(explanation: Explanation) -> str:
    """The whole cluster, with one example of each group of alike workloads."""
    listed = [each for each in explanation.outlooks if not each.running]
    lines = [_verdict(explanation), _tally(listed, len(explanation.outlooks)), *_loops(explanation)]
    lines += [_IF_EMPTY] * (not explanation.outlooks)
    sections: dict[str, list[Outlook]] = {}
    for each in listed:
        sections.setdefault(_OVERDUE if each.overdue else each.outlook, []).append(each)
    for section, heading in _HEADINGS.items():
        if members := sections.get(section):
            lines += ["", f"{heading} ({len(members):,}){_doubt(members)}:", *_groups(members)]
            lines += [f"  {_IF_OVERDUE}"] * (section == _OVERDUE)
    more = ["Name a workload to see it alone. --json lists them all."] * (len(listed) > 1)
    return _text([*lines, "", *more, *_footer(explanation)])


def one_workload(explanation: Explanation, outlook: Outlook) -> str:
    title = f"{outlook.name} (queue {outlook.queue}): {outlook.outlook}{_doubt([outlook])}"
    lines = [title, *_details(outlook, "  ")]
    lines += [f"  {_HEADINGS[_OVERDUE]}. {_IF_OVERDUE}"] * outlook.overdue
    return _text([*lines, "", _verdict(explanation), *_loops(explanation), *_footer(explanation)])


def _doubt(outlooks: Sequence[Outlook]) -> str:
    sure = all(each.certain or each.outlook == "undecided" for each in outlooks)
    return "" if sure else ", in the orders that were followed"


def _text(lines: Sequence[str]) -> str:
    return "\n".join(map(one_line, lines))


def _verdict(explanation: Explanation) -> str:
    if loops := explanation.loops:
        return f"{counted(len(loops), 'preemption loop')} can run now on {explanation.subject}."
    if explanation.gap:
        found = f"no preemption loop was found on {explanation.subject}"
        return f"Undecided: {found}, but {explanation.gap}."
    return f"No preemption loop can run now on {explanation.subject}."


def _tally(listed: Sequence[Outlook], total: int) -> str:
    counts = Counter(each.outlook for each in listed)
    parts = [f"running {total - len(listed):,}", *(f"{k} {n:,}" for k, n in sorted(counts.items()))]
    return f"{counted(total, 'workload')}: {', '.join(parts)}."


def _loops(explanation: Explanation) -> Iterator[str]:
    for loop in explanation.loops:
        yield ""
        yield "Loop, which may go on until a workload finishes, arrives or is deleted:"
        yield from (f"  {act}" for act in loop.preemptions[:MOST_ACTS])
        if (more := len(loop.preemptions) - MOST_ACTS) > 0:
            yield f"  and {more:,} more"


def _groups(outlooks: Sequence[Outlook]) -> Iterator[str]:
    groups: dict[tuple[str, str], list[Outlook]] = {}
    for each in outlooks:
        groups.setdefault((each.queue, each.summary), []).append(each)
    largest_first = sorted(groups.items(), key=lambda pair: (-len(pair[1]), pair[0]))
    for (queue, summary), members in largest_first[:MOST_GROUPS]:
        example = min(members, key=lambda each: len(each.finishes))
        such_as = "such as " * (len(members) > 1)
        yield f"  {len(members):,} in {queue}, {summary}: {such_as}{example.name}"
        yield from _details(example, "      ")
    if rest := largest_first[MOST_GROUPS:]:
        queues = Counter(each.queue for _, members in rest for each in members)
        named = [f"{queue} ({count:,})" for queue, count in queues.most_common(MOST_GROUPS)]
        named += [counted(len(queues) - MOST_GROUPS, "other queue")] * (len(queues) > MOST_GROUPS)
        yield f"  {queues.total():,} more in {', '.join(named)}"


def _details(outlook: Outlook, indent: str) -> Iterator[str]:
    reason = outlook.reason
    yield f"{indent}{reason[:1].upper()}{reason[1:]}."
    if outlook.lets_in:
        yield f"{indent}To let it in: {'; or '.join(outlook.lets_in)}."


def _footer(explanation: Explanation) -> Iterator[str]:
    orders = "some orders" if explanation.gap else "every order"
    yield (
        f"Scope: {orders} of the scheduler's own events ({counted(explanation.states, 'state')}), "
        "while nothing is submitted and nothing finishes."
    )
    if explanation.gap:
        yield f"Other orders may give other outlooks: {explanation.gap}."
    if explanation.gap == OUT_OF_TIME:
        yield "Pass --budget SECONDS to search for longer."
    yield f"Assumed: {'; '.join(explanation.assumptions)}."
