"""Finding victims without fair sharing. Kueue: `classicalPreemptions`."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from schedcheck.kueue._scheduler.attempt import (
    IN_QUEUE,
    RECLAMATION,
    WHILE_BORROWING,
    Attempt,
    Holder,
    Victims,
)
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.layout import Demand
from schedcheck.kueue._scheduler.notes import Weighed
from schedcheck.kueue._scheduler.preemption.rules import Rules


class _Ground(NamedTuple):
    """A ground for preempting. Lower `turn`s are tried first."""

    rule: str
    reason: str
    turn: int
    allows_borrowing: bool = True


_NOMINAL = _Ground("nominal", RECLAMATION, 0)
_SUBTREE = _Ground("subtree", RECLAMATION, 0)
_OUTRANKS = _Ground("while-borrowing", WHILE_BORROWING, 1)
_ONCE_WITHIN = _Ground("nominal-after-preemption", RECLAMATION, 1, allows_borrowing=False)
_OWN_QUEUE = _Ground("own-queue", IN_QUEUE, 2)


def classical_preemptions(attempt: Attempt, demand: Demand, short: Collection[int]) -> Victims:
    usage, queue = attempt.usage, attempt.queue
    rules, candidates = Rules(attempt, demand, short), []
    for holder in attempt.candidates(short):
        borrows = _overdrawn(attempt, usage, holder, short)
        if borrows or rules.own_may_lose:
            ground = _ground(attempt, holder, demand)
            if rules.may_lose(holder, ground.reason, usage, (), borrows=borrows):
                candidates.append((holder, ground))
    candidates.sort(key=lambda pair: (pair[0].info.status != "evicting", pair[1].turn))
    turns = {ground.turn for _, ground in candidates}
    stays_within = attempt.info.queue.borrow_within_cohort == "Never"
    quota = attempt.layout.subtree_quota
    if turns <= {_OWN_QUEUE.turn} or (
        stays_within and any(usage.used[fr][queue] >= quota[fr][queue] for fr in short)
    ):
        tries: tuple[bool, ...] = (True,)
    elif stays_within and _NOMINAL.turn not in turns:
        tries = (False, True)
    else:
        tries = (True, False)
    for borrowing in tries:
        fits = partial(_fits, queue, demand, borrowing)
        left, notes = usage, []
        taken: Victims = []
        for holder, ground in candidates:
            justified = ground.allows_borrowing or not borrowing
            if not (justified or rules.own_may_evict):
                continue
            borrows = _overdrawn(attempt, left, holder, short)
            case = holder, ground.reason, left, taken
            if not (
                rules.may_lose(*case, borrows=borrows)
                and rules.may_evict(*case, borrows=borrows, justified=justified)
            ):
                continue
            left = left.minus(holder.queue, holder.demand)
            taken.append((holder, ground.reason))
            if attempt.notes is not None:
                notes.append(
                    Weighed(holder.workload, ground.rule, by_policy=not (borrows and justified))
                )
            if fits(left):
                if attempt.notes is not None:
                    attempt.notes += notes
                return attempt.fill_back_workloads(taken, left, fits)
    return []


def _fits(queue: int, demand: Demand, borrowing: bool, usage: Usage) -> bool:
    within = borrowing or not any(usage.exceeds(queue, fr, amount) for fr, amount in demand)
    return within and usage.fits(queue, demand)


def _overdrawn(attempt: Attempt, usage: Usage, holder: Holder, short: Collection[int]) -> bool:
    """Whether every node from the holder's queue up to the common cohort borrows.

    Kueue: `candidateIsValid`.
    """
    mine = attempt.layout.path[attempt.queue]
    theirs = attempt.layout.path[holder.queue]
    return all(usage.borrows(node, short) for node in theirs if node not in mine)


def _ground(attempt: Attempt, holder: Holder, demand: Demand) -> _Ground:
    """Kueue: `classifyPreemptionVariant`."""
    if holder.queue == attempt.queue:
        return _OWN_QUEUE
    usage, theirs = attempt.usage, attempt.layout.path[holder.queue]
    climbs = [usage.climb(attempt.queue, fr, amount) for fr, amount in demand]
    for node in attempt.layout.path[attempt.queue]:
        if node in theirs:
            break
        rests = [max(next(climb)[1], 0) for climb in climbs]
        if not any(usage.exceeds(node, s, r) for (s, _), r in zip(demand, rests, strict=True)):
            return _NOMINAL if node == attempt.queue else _SUBTREE
    return _OUTRANKS if below_threshold(attempt, holder) else _ONCE_WITHIN


def below_threshold(attempt: Attempt, holder: Holder) -> bool:
    """Whether `borrowWithinCohort` lets the preemptor take this victim while it borrows."""
    settings, priority = attempt.info.queue, holder.info.priority
    threshold = settings.max_priority_threshold
    return (
        settings.borrow_within_cohort != "Never"
        and priority < attempt.info.priority
        and (threshold is None or priority <= threshold)
    )
