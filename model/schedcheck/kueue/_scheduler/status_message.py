"""Whether a blocked workload's status message changes from one attempt to the next.

Without the gate FlavorFungibilityPreserveScanProgress, that decides where its scan of the flavors
resumes: a new message is an update of the Workload, which replaces its entry in the queue with
one that starts from the first flavor again.
"""

from collections.abc import Callable, Iterable
from itertools import combinations, product

from schedcheck.kueue._scheduler.attempt import Attempt
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.flavor_assigner import out_of_reach
from schedcheck.kueue._scheduler.layout import Option
from schedcheck.kueue._scheduler.state import UNKNOWN_MESSAGE, StatusMessage
from schedcheck.plugin import Amount

Wordings = set[frozenset[int]]
"""What may be said of one pod set: sets of numbered reasons, one for each of Go's map orders."""

_Reason = tuple[str, str, str, Amount]


def may_repeat(
    old: StatusMessage, new: StatusMessage, attempt_at: Callable[[StatusMessage], Attempt]
) -> tuple[bool, ...]:
    """The possible answers to whether two messages read the same."""
    if UNKNOWN_MESSAGE in (old, new):
        return (True, False)
    reasons: list[_Reason] = []

    def number(reason: _Reason) -> int:
        # A list, because symbolic amounts can be compared but not hashed.
        if reason not in reasons:
            reasons.append(reason)
        return reasons.index(reason)

    before, after = (_message(attempt_at(each), each, number) for each in (old, new))
    if not all(a & b for a, b in zip(before, after, strict=True)):
        return (False,)
    return (True,) if all(len(each) == 1 for each in before + after) else (True, False)


def _message(
    attempt: Attempt, said: StatusMessage, number: Callable[[_Reason], int]
) -> list[Wordings]:
    layout, w = attempt.layout, attempt.workload
    asks, found = layout.asks[w], len(said.flavors)
    message: list[Wordings] = [{frozenset()} for _ in layout.workloads[w].pod_sets]
    if found == len(asks) and (misplaced := layout.misplaced(w, said.flavors)):
        # An error about the topology replaces all that would have been said.
        p, names = misplaced
        message[p] = {frozenset({number(("topology", " ".join(names), "", 0))})}
        return message
    failures: Wordings = set()
    for a, ask in enumerate(asks):
        if a >= found and ask.pod_set != asks[found].pod_set:
            break
        earlier = dict(layout.demand(w, said.flavors[:a]))
        start = said.start[a] if a < len(said.start) else 0
        stop = said.next_flavors[a] if a < len(said.next_flavors) else 0
        tried = {
            f: _objections(attempt, ask.options[f], earlier, number)
            for f in range(start, stop or len(ask.options))
        }
        wordings = _joined(each for each, _ in tried.values())
        if a < found:
            if tried[said.flavors[a]][0] != {frozenset()}:
                message[ask.pod_set] = _joined([message[ask.pod_set], wordings])
        elif not ask.options:
            failures.add(frozenset({number(("uncovered", "", ask.resources[0], 0))}))
        elif all(hopeless for _, hopeless in tried.values()):
            failures |= wordings
    if failures:
        # Only the first resource group to fail is reported.
        message[asks[found].pod_set] = failures
    return message


def _objections(
    attempt: Attempt, option: Option, earlier: dict[int, Amount], number: Callable[[_Reason], int]
) -> tuple[Wordings, bool]:
    """What may be said against a flavor, and whether it rules the flavor out."""
    if not option.eligible:
        return {frozenset({number(("ineligible", option.flavor, "", 0))})}, True
    layout, usage, queue = attempt.layout, attempt.usage, attempt.queue
    short: list[int] = []
    final: list[int] = []
    for fr, own in option.demand:
        amount = earlier.get(fr, 0) + own
        if usage.has_room(queue, fr, amount):
            continue
        if Usage(layout).has_room(queue, fr, amount):
            reason = "short", *layout.flavor_resources[fr], amount - usage.available(queue, fr)
        else:
            reason = "too large", *layout.flavor_resources[fr], amount
        (final if out_of_reach(attempt, fr, amount) else short).append(number(reason))
    if not final:
        return {frozenset(short)}, False
    if attempt.policy._mechanics.reports_every_shortage:
        return {frozenset(short + final)}, True
    # The resources are tried in any order, up to the first that rules the flavor out.
    seen = [each for size in range(len(short) + 1) for each in combinations(short, size)]
    return {frozenset((*each, last)) for each in seen for last in final}, True


def _joined(parts: Iterable[Wordings]) -> Wordings:
    return {frozenset[int]().union(*each) for each in product(*parts)}
