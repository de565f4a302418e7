"""Choosing a workload's flavors, and its victims if it needs any: Kueue's `flavorassigner`."""

from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from attrs import evolve

from schedcheck.kueue._scheduler.attempt import Attempt, Holder, Victims
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.guards import require_strict_weak_order
from schedcheck.kueue._scheduler.layout import Ask, Demand, Flavors
from schedcheck.kueue._scheduler.notes import Shortage
from schedcheck.kueue._scheduler.quota_views import FLAVOR_MODES, FlavorFit
from schedcheck.kueue._scheduler.state import StatusMessage
from schedcheck.plugin import Amount


class Mode(IntEnum):
    """How one resource could be had, from worst to best."""

    NO_FIT = 0
    NO_CANDIDATES = 1
    PREEMPT = 2
    RECLAIM = 3
    FIT = 4


MODE_NAMES: dict[Mode, Any] = dict(zip(Mode, ("no-fit", *FLAVOR_MODES), strict=True))


class GranularMode(NamedTuple):
    """How one resource could be had, and the height of the cohort that it would borrow from."""

    mode: Mode
    borrowing_level: int = 0


class Assignment(NamedTuple):
    """The result of trying one workload. It holds no quantity, so equal results compare equal.

    `mode` is NO_FIT, NO_CANDIDATES, PREEMPT or FIT. `targets` are its victims, each with the
    reason. `next_flavors` is where an unfinished scan goes on, and is empty if there is none.
    """

    mode: Mode
    flavors: Flavors
    borrowing_level: int = 0
    targets: tuple[tuple[int, str], ...] = ()
    next_flavors: Flavors = ()
    # Where the status message matters: what a blocked head was told, and if that was no news.
    message: StatusMessage | None = None
    repeats: bool = False


class _Found(NamedTuple):
    """The flavor for one ask, its modes by FlavorResource, and the last flavor that was tried."""

    flavor: int
    modes: dict[int, GranularMode]
    worst: FlavorFit
    last_tried: int


def get_assignment(
    attempt: Attempt, start: Flavors = (), only: Flavors | None = None
) -> Assignment:
    """Flavors from `start` on, or `only` those given, and victims. Kueue: `getAssignments`."""
    assignment, short = _assign_flavors(attempt, start, only)
    if assignment.mode != Mode.PREEMPT:
        return assignment
    layout, mechanics = attempt.layout, attempt.policy._mechanics
    demand = layout.demand(attempt.workload, assignment.flavors)
    if not mechanics.frees_zeros:
        demand = tuple((fr, amount) for fr, amount in demand if amount > 0)
    if not mechanics.frees_pods:
        demand = tuple((fr, n) for fr, n in demand if layout.flavor_resources[fr][1] != "pods")
    if mechanics.topology_widens:
        short |= _placed_on_nodes(attempt, assignment.flavors)
    if (victims := _already_found(attempt, demand, short)) is None:
        victims = _get_targets(attempt, demand, short)
    targets = sorted((h.workload, reason) for h, reason in victims)
    mode = Mode.PREEMPT if targets else Mode.NO_CANDIDATES
    return assignment._replace(mode=mode, targets=tuple(targets))


def _assign_flavors(
    attempt: Attempt, start: Flavors, only: Flavors | None
) -> tuple[Assignment, set[int]]:
    """An assignment without victims, and the FlavorResources it lacks. Kueue: `assignFlavors`."""
    layout, w = attempt.layout, attempt.workload
    asks = layout.asks[w]
    starts = start + (0,) * (len(asks) - len(start))
    found: list[_Found] = []
    for a, ask in enumerate(asks):
        earlier = dict(layout.demand(w, tuple(each.flavor for each in found)))
        best = _find_flavor(attempt, ask, earlier, starts[a], None if only is None else only[a])
        if best is None:
            # Kueue tries resource groups, and their resources, in map order. Any may come first.
            for later in range(a + 1, len(asks)) if attempt.may_crash else ():
                if asks[later].pod_set == ask.pod_set:
                    _find_flavor(attempt, asks[later], earlier, starts[later], None)
            # The pod sets before this one keep what they found; this one keeps nothing.
            done = next(i for i, each in enumerate(asks) if each.pod_set == ask.pod_set)
            return _assignment(Mode.NO_FIT, asks, found[:done]), set()
        found.append(best)
    # Under PreemptionOverBorrowing a resource that borrows can hide one that is short.
    fits = all(each.worst.mode == "fit" for each in found)
    assignment = _assignment(Mode.FIT if fits else Mode.PREEMPT, asks, found)
    if not layout.placeable(w, assignment.flavors):
        return assignment._replace(mode=Mode.NO_FIT), set()
    return assignment, {fr for each in found for fr, m in each.modes.items() if m.mode != Mode.FIT}


def _assignment(mode: Mode, asks: Iterable[Ask], found: list[_Found]) -> Assignment:
    following = [(f.last_tried + 1) % len(ask.options) for ask, f in zip(asks, found, strict=False)]
    levels = (each.borrowing_level for f in found for each in f.modes.values())
    return Assignment(
        mode,
        flavors=tuple(each.flavor for each in found),
        borrowing_level=max(levels, default=0),
        next_flavors=tuple(following) if any(following) else (),
    )


def _placed_on_nodes(attempt: Attempt, flavors: Flavors) -> set[int]:
    """A pod set that is placed on nodes now preempts for all its resources, short or not."""
    asks = attempt.layout.asks[attempt.workload]
    chosen = list(zip(asks, attempt.layout.options(attempt.workload, flavors), strict=True))
    placed = {ask.pod_set for ask, option in chosen if option.topology and not option.second_pass}
    return {fr for ask, option in chosen if ask.pod_set in placed for fr, _ in option.demand}


def _get_targets(attempt: Attempt, demand: Demand, short: Collection[int]) -> Victims:
    """Kueue: `GetTargets`."""
    mechanics = attempt.policy._mechanics
    if attempt.layout.scenario.fair_sharing:
        return mechanics.fair_preemptions(attempt, demand, short)
    return mechanics.classical_preemptions(attempt, demand, short)


def _already_found(attempt: Attempt, demand: Demand, short: set[int]) -> Victims | None:
    """With one resource, the trial for its flavor was this very search."""
    if attempt.last_trial is None or len(demand) != 1:
        return None
    (fr, amount), victims = attempt.last_trial
    return victims if short == {fr} and demand == ((fr, amount),) else None


def _find_flavor(
    attempt: Attempt, ask: Ask, earlier: dict[int, Amount], start: int, only: int | None
) -> _Found | None:
    """The best flavor from `start` on. Kueue: `findFlavorForPodSets`."""
    policy, ranked = attempt.policy, []
    best: _Found | None = None
    for f in range(start, len(ask.options)):
        if not ask.options[f].eligible or only not in (None, f):
            continue
        modes = {}
        for fr, amount in ask.options[f].demand:
            modes[fr] = _fits_resource_quota(attempt, fr, earlier.get(fr, 0) + amount)
            if modes[fr].mode == Mode.NO_FIT and not attempt.may_crash:
                break
        if any(each.mode == Mode.NO_FIT for each in modes.values()):
            continue
        worst = _worst(attempt, ask.options[f].flavor, modes.values())
        if not policy.tries_next_flavor(worst):
            return _Found(f, modes, worst, last_tried=f)
        ranked.append(worst)
        if best is None or policy.flavor_order(worst, best.worst):
            best = _Found(f, modes, worst, last_tried=len(ask.options) - 1)
    _require_an_order(attempt, ranked)
    return best


def _worst(attempt: Attempt, flavor: str, modes: Iterable[GranularMode]) -> FlavorFit:
    """A flavor is as good as the worst of its resources."""
    policy = attempt.policy
    if not policy._mechanics.weighs_borrowing:
        kinds, levels = zip(*modes, strict=True)
        modes = [GranularMode(min(kinds), max(levels))]
    fits = [FlavorFit(attempt.info, flavor, MODE_NAMES[mode], level) for mode, level in modes]
    _require_an_order(attempt, fits)
    worst = fits[0]
    for each in fits[1:]:
        if policy.flavor_order(worst, each):
            worst = each
    return worst


def _require_an_order(attempt: Attempt, fits: Sequence[FlavorFit]) -> None:
    policy = attempt.policy
    if len(fits) > 1 and not policy._is_standard("flavor_order"):
        require_strict_weak_order(policy, "flavor_order", fits, policy.flavor_order)


def out_of_reach(attempt: Attempt, fr: int, amount: Amount) -> bool:
    """Whether preemption is not even considered for an amount that has no room."""
    queue, idle = attempt.queue, Usage(attempt.layout)
    return not idle.has_room(queue, fr, amount) or not (
        attempt.policy.preempts_while_borrowing(attempt.info)
        or attempt.usage.borrowing_level(queue, fr, amount)[1]
        or not idle.exceeds(queue, fr, amount)
    )


def _fits_resource_quota(attempt: Attempt, fr: int, amount: Amount) -> GranularMode:
    """Kueue: `fitsResourceQuota`."""
    usage, queue = attempt.usage, attempt.queue
    if usage.has_room(queue, fr, amount):
        return GranularMode(Mode.FIT, usage.borrowing_level(queue, fr, amount)[0])
    if attempt.notes is not None:
        room = usage.available(queue, fr), Usage(attempt.layout).available(queue, fr)
        attempt.notes.append(Shortage(fr, amount, *room))
    if out_of_reach(attempt, fr, amount):
        return GranularMode(Mode.NO_FIT)
    if attempt.policy._mechanics.simulates_preemption:
        return _simulate_preemption(attempt, fr, amount)
    return _guess_preemption(attempt, fr, amount)


def _trial_victims(attempt: Attempt, fr: int, amount: Amount) -> list[Holder]:
    """Victims for one resource on its own; the whole workload's victims may be others."""
    quiet = attempt if attempt.notes is None else evolve(attempt, notes=None)
    ties = len(attempt.ties.widths)
    victims = _get_targets(quiet, ((fr, amount),), (fr,))
    if quiet is attempt and len(attempt.ties.widths) == ties:
        attempt.last_trial = (fr, amount), victims
    return [holder for holder, _ in victims]


def _guess_preemption(attempt: Attempt, fr: int, amount: Amount) -> GranularMode:
    """Takes for granted that there are victims. Kueue: `IsReclaimPossible`."""
    usage, queue = attempt.usage, attempt.queue
    reclaims = not usage.exceeds(queue, fr, amount) and all(
        holder.queue != queue for holder in _trial_victims(attempt, fr, amount)
    )
    level = usage.borrowing_level(queue, fr, amount)[0]
    return GranularMode(Mode.RECLAIM if reclaims else Mode.PREEMPT, level)


def _simulate_preemption(attempt: Attempt, fr: int, amount: Amount) -> GranularMode:
    """Kueue: `SimulatePreemption`."""
    usage, queue, mechanics = attempt.usage, attempt.queue, attempt.policy._mechanics
    victims = _trial_victims(attempt, fr, amount)
    for holder in victims if mechanics.weighs_borrowing else ():
        usage = usage.minus(queue if mechanics.credits_preemptor else holder.queue, holder.demand)
    mode = Mode.PREEMPT if any(holder.queue == queue for holder in victims) else Mode.RECLAIM
    level = usage.borrowing_level(queue, fr, amount)[0]
    return GranularMode(mode if victims else Mode.NO_CANDIDATES, level)
