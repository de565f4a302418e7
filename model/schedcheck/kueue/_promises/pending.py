"""What a pending workload is owed: free quota, its own quota back, or a preemption."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from schedcheck.kueue._api.spec import FINAL_SHARE
from schedcheck.kueue._promises.quota import (
    Choice,
    Held,
    borrows,
    choices_with_room,
    holders_of,
    usage_of,
    without,
)
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.fair_sharing import Share, precise_share
from schedcheck.kueue._scheduler.layout import Demand, Flavors, Layout
from schedcheck.kueue._scheduler.state import Holding
from schedcheck.plugin import Unmodelled

# These are also the kinds of finding. Files store them, so they never change.
FITS, QUEUE, COHORT, OWN_QUEUE, BY_SHARE = "fits", "queue", "cohort", "own queue", "by share"

# Every order of victims may have to be tried. Past this many sets the verdict is undecided.
MOST_SETS_OF_VICTIMS = 5_000
# Among fewer candidates, looking for identical ones costs more than it saves.
_TWINS_FROM = 6


class WayOut(NamedTuple):
    """How a workload could get quota: in these flavors, after evicting these victims in turn.

    `owner` is the queue or cohort whose nominal quota it would get back, if any.
    """

    kind: str
    flavors: Flavors
    victims: tuple[int, ...] = ()
    owner: int | None = None


class Measures(NamedTuple):
    """Workloads' priorities and nodes' shares, which a proposal may define anew."""

    priority: Callable[[int], int]
    share: Callable[[Usage, int], Share] = precise_share


def way_out(
    layout: Layout,
    holding: Holding,
    w: int,
    measures: Measures | None = None,
    *,
    reclaiming: bool = False,
) -> WayOut | None:
    """The strongest promise that applies to a pending workload, if any does.

    With `reclaiming`, only that of its nominal quota, which it is owed even if it fits elsewhere.
    """
    claim = _Claim(layout, holding, w, measures or Measures(lambda v: layout.workloads[v].priority))
    if reclaiming:
        return claim.to_nominal_quota()
    return claim.to_free_quota() or claim.to_nominal_quota() or claim.to_a_preemption()


class _Claim:
    def __init__(self, layout: Layout, holding: Holding, w: int, measures: Measures) -> None:
        self.layout, self.workload = layout, w
        self.priority, self.share = measures
        self.queue, self.settings = layout.queue_of[w], layout.settings(w)
        self.holders = holders_of(layout, holding, layout.tree_of[w])
        self.usage = usage_of(layout, self.holders)
        self.sets_tried = 0

    def to_free_quota(self) -> WayOut | None:
        choice = next(choices_with_room(self.usage, self.workload), None)
        return None if choice is None else WayOut(FITS, choice.flavors)

    def to_nominal_quota(self) -> WayOut | None:
        """It would leave its queue, or one of its cohorts below the root, within nominal quota."""
        path, others = self.layout.path, self._reclaimable()
        for owner in path[self.queue][:-1]:
            outsiders = [each for each in others if owner not in path[each.queue]]
            for choice in self._choices_without(outsiders):
                admitted = self.usage.plus(self.queue, choice.demand)
                if admitted.borrows(owner, (fr for fr, amount in choice.demand if amount > 0)):
                    continue
                if self.usage.fits(self.queue, choice.demand):
                    continue
                if victims := self._victims(choice.demand, outsiders, lambda *_: True):
                    kind = QUEUE if owner == self.queue else COHORT
                    return WayOut(kind, choice.flavors, victims, owner)
        return None

    def to_a_preemption(self) -> WayOut | None:
        """Of lower priorities in its own queue, and under fair sharing of borrowers too."""
        own = [
            each
            for each in self.holders
            if each.queue == self.queue
            and self.settings.within_cluster_queue != "Never"
            and self._outranks(each)
        ]
        grounds = [(OWN_QUEUE, own)]
        if self.layout.scenario.fair_sharing and (others := self._reclaimable()):
            grounds.append((BY_SHARE, own + others))
        for kind, candidates in grounds:
            for choice in self._choices_without(candidates):
                if victims := self._victims(choice.demand, candidates, self._passes_a_strategy):
                    return WayOut(kind, choice.flavors, victims)
        return None

    def _outranks(self, holder: Held) -> bool:
        return self.priority(self.workload) > self.priority(holder.workload)

    def _reclaimable(self) -> list[Held]:
        """The holders in other queues that `reclaimWithinCohort` allows."""
        setting = self.settings.reclaim_within_cohort
        return [
            each
            for each in self.holders
            if each.queue != self.queue
            and (setting == "Any" or (setting == "LowerPriority" and self._outranks(each)))
        ]

    def _choices_without(self, candidates: Sequence[Held]) -> list[Choice]:
        if not candidates:
            return []
        return list(choices_with_room(without(self.usage, candidates), self.workload))

    def _passes_a_strategy(self, usage: Usage, demand: Demand, victim: Held) -> bool:
        admitted = usage.plus(self.queue, demand)
        mine, theirs = self.layout.almost_lcas(self.queue, victim.queue)
        share = self.share(admitted, mine)
        return any(
            share <= self.share(without(admitted, [victim]), theirs)
            if strategy == FINAL_SHARE
            else share < self.share(admitted, theirs)
            for strategy in self.layout.scenario.fair_sharing
        )

    def _victims(
        self,
        demand: Demand,
        candidates: Sequence[Held],
        allowed: Callable[[Usage, Demand, Held], bool],
    ) -> tuple[int, ...]:
        """Victims that make room, in an order in which each may be evicted; or none.

        One of another queue must still borrow, and be `allowed`, once those before it have gone.
        """

        def within_reach(usage: Usage, each: Held) -> bool:
            return each.queue == self.queue or borrows(usage, each, self.queue, demand)

        def may_evict(usage: Usage, each: Held) -> bool:
            own = each.queue == self.queue
            return own or (within_reach(usage, each) and allowed(usage, demand, each))

        def makes_room(victims: Sequence[Held]) -> bool:
            usage = self.usage
            for each in victims:
                if not may_evict(usage, each):
                    return False
                usage = without(usage, [each])
            return usage.fits(self.queue, demand)

        victims = self._search(demand, candidates, within_reach, may_evict)
        for each in reversed(victims[:-1]):
            if makes_room(fewer := [other for other in victims if other is not each]):
                victims = fewer
        return tuple(each.workload for each in victims)

    def _search(
        self,
        demand: Demand,
        candidates: Sequence[Held],
        within_reach: Callable[[Usage, Held], bool],
        may_evict: Callable[[Usage, Held], bool],
    ) -> list[Held]:
        """Depth first. What may go next depends on who has gone, but not on their order."""
        seen: set[frozenset[int]] = set()
        stack: list[tuple[list[Held], Usage, Sequence[Held]]] = [([], self.usage, candidates)]
        while stack:
            victims, usage, left = stack.pop()
            if victims:
                usage = without(usage, victims[-1:])
                if usage.fits(self.queue, demand):
                    return victims
            self._count_a_set()
            # Evictions only lower usage, so one that has stopped borrowing never starts again.
            left = [e for e in left if e not in victims[-1:] and within_reach(usage, e)]
            if not without(usage, left).fits(self.queue, demand):
                continue
            for each in reversed(_distinct(left)):
                gone = frozenset(victim.workload for victim in (*victims, each))
                if gone not in seen and may_evict(usage, each):
                    seen.add(gone)
                    stack.append(([*victims, each], usage, left))
        return []

    def _count_a_set(self) -> None:
        self.sets_tried += 1
        if self.sets_tried > MOST_SETS_OF_VICTIMS:
            name = self.layout.workloads[self.workload].name
            raise Unmodelled(f"{name} has over {MOST_SETS_OF_VICTIMS:,} sets of victims to try")


def _distinct(holders: list[Held]) -> list[Held]:
    """One of each group of holders that have the same queue and quota."""
    if len(holders) < _TWINS_FROM:
        return holders
    kept: list[Held] = []
    for each in holders:
        if not any((each.queue, each.demand) == (other.queue, other.demand) for other in kept):
            kept.append(each)
    return kept
