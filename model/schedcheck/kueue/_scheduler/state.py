"""The state of a Kueue cluster, and the moves between states.

A state holds no clock, counter or quantity: times are ranks and usage follows from who holds
quota. Sets of workloads are bit masks, and records are tuples, because a search keeps millions.
"""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any, NamedTuple

from attrs import frozen

from schedcheck.kueue._scheduler.layout import Flavors, members
from schedcheck.plugin import Move

Ranks = tuple[int, ...]
"""Sets of workloads from the earliest to the latest. Those in one set share a timestamp."""


def ranked_last(ranks: Ranks, mask: int, classes: Iterable[int]) -> Ranks:
    """`mask` stamped with the present. Order is kept only within each of `classes`."""
    ranks = (*unranked(ranks, mask), mask)
    return tuple([kept for each in classes for rank in ranks if (kept := rank & each)])


def unranked(ranks: Ranks, mask: int) -> Ranks:
    return tuple([kept for rank in ranks if (kept := rank & ~mask)])


def rank_of(ranks: Ranks, bit: int) -> int | None:
    for position, rank in enumerate(ranks):
        if rank & bit:
            return position
    return None


class Holding(NamedTuple):
    """Who holds quota, in which phase, since when and in which flavors.

    `flavors` leaves out those who hold the first flavor of every ask.
    """

    held: int = 0
    evicting: int = 0
    reserved: int = 0
    second_pass: int = 0
    since: Ranks = ()
    flavors: tuple[tuple[int, Flavors], ...] = ()

    def released(self, mask: int) -> "Holding":
        keep = ~mask
        return Holding(
            self.held & keep,
            self.evicting & keep,
            self.reserved & keep,
            self.second_pass & keep,
            unranked(self.since, mask),
            tuple(pair for pair in self.flavors if keep >> pair[0] & 1),
        )

    def evicted(self, mask: int) -> "Holding":
        return self._replace(
            evicting=self.evicting | mask,
            reserved=self.reserved & ~mask,
            second_pass=self.second_pass & ~mask,
        )

    def flavors_of(self, workload: int, asks: int) -> Flavors:
        for holder, flavors in self.flavors:
            if holder == workload:
                return flavors
        return (0,) * asks


class Refusal(NamedTuple):
    """What a blocked workload's status message was made from, in place of its quantities."""

    holding: Holding
    start: Flavors
    flavors: Flavors
    resume: Flavors


class Scan(NamedTuple):
    """Where a pending workload's search of the flavors resumes, for each of its asks.

    It is lost once it is not `fresh` (from the latest cycle) and is `stale` (a workload that
    holds quota in its queue has changed since). Before v0.19 it is lost as soon as it is stale,
    and `said` stays: the message that the next attempt must repeat to keep its place.
    """

    workload: int
    resume: Flavors
    fresh: bool = True
    stale: bool = False
    said: Refusal | None = None

    def gone_stale(self) -> "Scan":
        return self._replace(resume=()) if self.said else self._replace(stale=True)


def staled(scans: Iterable[Scan], mask: int) -> tuple[Scan, ...]:
    """The scans that are left when those of `mask` go stale."""
    marked = (scan.gone_stale() if mask >> scan.workload & 1 else scan for scan in scans)
    return tuple(scan for scan in marked if scan.fresh or not scan.stale)


class State(NamedTuple):
    queued: int = 0
    inadmissible: int = 0
    gone: int = 0
    # Each queue's latest preemptor, until it gets quota.
    preemptors: int = 0
    # Equivalent to one that was set aside: these will skip the heap until the next wake-up.
    barred: int = 0
    # Those in a cohort tree that has asked for a wake-up.
    waking: int = 0
    # Creation times. With n workloads, bit n + w is a later time by which w queues for now.
    ages: Ranks = ()
    holding: Holding = Holding()
    scans: tuple[Scan, ...] = ()
    memory: Hashable = None

    @property
    def pending(self) -> int:
        return self.queued | self.inadmissible

    def status(self, workload: int) -> str:
        """The first word of the workload's status, or "" if it does not exist."""
        bit, holding = 1 << workload, self.holding
        if not holding.held & bit:
            return "queued" if self.queued & bit else "inadmissible" * bool(self.inadmissible & bit)
        if holding.evicting & bit:
            return "evicting"
        if holding.reserved & bit:
            return "reserved"
        return "second-pass" if holding.second_pass & bit else "admitted"

    def resume(self, workload: int) -> Flavors:
        return next((scan.resume for scan in self.scans if scan.workload == workload), ())

    def live(self) -> list[int]:
        return list(members(self.pending | self.holding.held))


# Skips NamedTuple's argument handling, which would take a third of the search's time.
new_state: Callable[[tuple[Any, ...]], State] = partial(tuple.__new__, State)


class Preemption(NamedTuple):
    victim: int
    reason: str
    by: int


@frozen(cache_hash=True)
class Step(Move):
    """`verb` is the event's first word. `granted` and `preemptions` are what a cycle did.

    Of the times in `State.ages`, it clears `unstamps` and then sets `stamps` to the present.
    """

    verb: str = "cycle"
    workload: int | None = None
    granted: int = 0
    preemptions: tuple[Preemption, ...] = ()
    stamps: int = 0
    unstamps: int = 0
