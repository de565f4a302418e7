"""Choosing a workload's flavors, and its victims if it needs any."""

from collections.abc import Collection
from enum import IntEnum
from typing import NamedTuple

from attrs import evolve

from schedcheck.kueue._api.spec import ClusterQueue
from schedcheck.kueue._scheduler.attempt import Attempt, Victims
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.layout import Ask, Demand, Flavors
from schedcheck.kueue._scheduler.notes import Shortage
from schedcheck.kueue._scheduler.state import Refusal
from schedcheck.plugin import Amount


class Mode(IntEnum):
    """How one resource could be had, from worst to best."""

    NO_FIT = 0
    NO_CANDIDATES = 1
    PREEMPT = 2
    RECLAIM = 3
    FIT = 4


class Prospect(NamedTuple):
    mode: Mode
    borrowing_level: int = 0


class Nomination(NamedTuple):
    """The result of trying one workload. It holds no quantity, so equal results compare equal.

    `mode` is NO_FIT, NO_CANDIDATES, PREEMPT or FIT. `resume` is where an unfinished search of the
    flavors goes on, and is empty if there is none.
    """

    mode: Mode
    flavors: Flavors
    borrowing_level: int = 0
    victims: tuple[tuple[int, str], ...] = ()
    resume: Flavors = ()
    # Where the status message matters: what a blocked head was told, and if that was no news.
    said: Refusal | None = None
    repeats: bool = False


def nominate(attempt: Attempt, resume: Flavors = (), only: Flavors | None = None) -> Nomination:
    """`only` pins the flavors, for a second try within one cycle."""
    asks = attempt.layout.asks[attempt.workload]
    starts = resume + (0,) * (len(asks) - len(resume))
    flavors: list[int] = []
    following: list[int] = []
    levels: list[int] = []
    short: set[int] = set()
    fits = True
    for a, ask in enumerate(asks):
        earlier = dict(attempt.layout.demand(attempt.workload, tuple(flavors)))
        found = _search(attempt, ask, earlier, starts[a], None if only is None else only[a])
        if found is None:
            # The pod sets before this one keep what they found; this one keeps nothing.
            done = next(i for i, each in enumerate(asks) if each.pod_set == ask.pod_set)
            level = max(levels[:done], default=0)
            # Kueue tries resource groups, and their resources, in map order. Any may come first.
            for later in range(a + 1, len(asks)) if attempt.may_crash else ():
                if asks[later].pod_set == ask.pod_set:
                    _search(attempt, asks[later], earlier, starts[later], None)
            return Nomination(
                Mode.NO_FIT, tuple(flavors[:done]), level, (), _trim(following[:done])
            )
        flavor, prospects, stopped_at = found
        flavors.append(flavor)
        following.append((stopped_at + 1) % len(ask.options))
        levels.append(max(prospect.borrowing_level for prospect in prospects.values()))
        short.update(slot for slot, prospect in prospects.items() if prospect.mode != Mode.FIT)
        # Under PreemptionOverBorrowing a resource that borrows can hide one that is short.
        fits = fits and _worst(attempt, prospects).mode == Mode.FIT
    fit = Nomination(Mode.FIT, tuple(flavors), max(levels, default=0), (), _trim(following))
    if not attempt.layout.placeable(attempt.workload, fit.flavors):
        return fit._replace(mode=Mode.NO_FIT)
    if fits:
        return fit
    demand = attempt.layout.demand(attempt.workload, fit.flavors)
    if attempt.policy._mechanics.skips_zeros:
        demand = tuple((slot, amount) for slot, amount in demand if amount > 0)
    if not attempt.policy._mechanics.frees_pods:
        demand = tuple(each for each in demand if attempt.layout.slots[each[0]][1] != "pods")
    if attempt.policy._mechanics.topology_widens:
        short |= _placed_slots(attempt, fit.flavors)
    victims = sorted((h.workload, reason) for h, reason in _victims(attempt, demand, short))
    return fit._replace(
        mode=Mode.PREEMPT if victims else Mode.NO_CANDIDATES, victims=tuple(victims)
    )


def _trim(following: list[int]) -> Flavors:
    return tuple(following) if any(following) else ()


def _placed_slots(attempt: Attempt, flavors: Flavors) -> set[int]:
    """A pod set that is placed on nodes now preempts for all its resources, short or not."""
    asks = attempt.layout.asks[attempt.workload]
    chosen = list(zip(asks, attempt.layout.options(attempt.workload, flavors), strict=True))
    placed = {ask.pod_set for ask, option in chosen if option.topology and not option.second_pass}
    return {slot for ask, option in chosen if ask.pod_set in placed for slot, _ in option.demand}


def _victims(attempt: Attempt, demand: Demand, short: Collection[int]) -> Victims:
    mechanics = attempt.policy._mechanics
    fair = attempt.layout.scenario.fair_sharing
    return (mechanics.fair_victims if fair else mechanics.classical_victims)(attempt, demand, short)


def _search(
    attempt: Attempt, ask: Ask, earlier: dict[int, Amount], start: int, only: int | None
) -> tuple[int, dict[int, Prospect], int] | None:
    """The best flavor from `start` on, its prospects by slot, and where the search stopped."""
    mechanics, queue = attempt.policy._mechanics, attempt.info.queue
    best = None
    for f in range(start, len(ask.options)):
        if not ask.options[f].eligible or only not in (None, f):
            continue
        prospects = {}
        for slot, amount in ask.options[f].demand:
            prospects[slot] = _prospect(attempt, slot, earlier.get(slot, 0) + amount)
            if prospects[slot].mode == Mode.NO_FIT and not attempt.may_crash:
                break
        if all(prospect.mode != Mode.NO_FIT for prospect in prospects.values()):
            worst = _worst(attempt, prospects)
            if _settles(worst, queue):
                return f, prospects, f
            if best is None or mechanics.merit(worst, queue) > best[0]:
                best = mechanics.merit(worst, queue), f, prospects
    return None if best is None else (best[1], best[2], len(ask.options) - 1)


def _worst(attempt: Attempt, prospects: dict[int, Prospect]) -> Prospect:
    merit, queue = attempt.policy._mechanics.merit, attempt.info.queue
    return min(prospects.values(), key=lambda each: merit(each, queue))


def _settles(prospect: Prospect, queue: ClusterQueue) -> bool:
    return (
        prospect.mode > Mode.NO_CANDIDATES
        and (prospect.mode == Mode.FIT or queue.when_can_preempt == "MayStopSearch")
        and (not prospect.borrowing_level or queue.when_can_borrow == "MayStopSearch")
    )


def out_of_reach(attempt: Attempt, slot: int, amount: Amount) -> bool:
    """Whether preemption is not even considered for an amount that has no room."""
    queue, settings, idle = attempt.queue, attempt.info.queue, Usage(attempt.layout)
    foresees = attempt.policy._mechanics.foresees_preemption
    return not idle.has_room(queue, slot, amount) or not (
        settings.borrow_within_cohort != "Never"
        or (attempt.layout.scenario.fair_sharing and settings.reclaim_within_cohort != "Never")
        or (foresees and attempt.usage.borrowing_level(queue, slot, amount)[1])
        or not idle.exceeds(queue, slot, amount)
    )


def _prospect(attempt: Attempt, slot: int, amount: Amount) -> Prospect:
    usage, queue = attempt.usage, attempt.queue
    if usage.has_room(queue, slot, amount):
        return Prospect(Mode.FIT, usage.borrowing_level(queue, slot, amount)[0])
    if attempt.notes is not None:
        room = usage.available(queue, slot), Usage(attempt.layout).available(queue, slot)
        attempt.notes.append(Shortage(slot, amount, *room))
    if out_of_reach(attempt, slot, amount):
        return Prospect(Mode.NO_FIT)
    level = usage.borrowing_level(queue, slot, amount)[0]
    if not attempt.policy._mechanics.foresees_preemption:
        return Prospect(Mode.PREEMPT, level)
    # Each resource is tried on its own here; the victims for the whole workload may be others.
    quiet = attempt if attempt.notes is None else evolve(attempt, notes=None)
    victims = _victims(quiet, ((slot, amount),), (slot,))
    if not victims:
        return Prospect(Mode.NO_CANDIDATES, level)
    for holder, _ in victims:
        usage = usage.minus(holder.queue, holder.demand)
    mode = Mode.PREEMPT if any(holder.queue == queue for holder, _ in victims) else Mode.RECLAIM
    return Prospect(mode, usage.borrowing_level(queue, slot, amount)[0])


def merit_by_mode(prospect: Prospect, queue: ClusterQueue) -> tuple[int, ...]:
    """Needing less preemption comes before borrowing less."""
    return prospect.mode, -prospect.borrowing_level


def merit_by_preference(prospect: Prospect, queue: ClusterQueue) -> tuple[int, ...]:
    """As `flavorFungibility.preference` says, but a flavor without victims is always last."""
    mode, nearness = merit_by_mode(prospect, queue)
    if queue.preference == "PreemptionOverBorrowing":
        return mode > Mode.NO_CANDIDATES, nearness, mode
    return mode, nearness
