"""Times without a clock: a state keeps only which came before which."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, groupby
from operator import is_
from typing import Any

from attrs import define, field, frozen

from schedcheck.kueue._scheduler.workload_set import WorkloadSet, set_of

Line = tuple[frozenset[int], ...]


@frozen(cache_hash=True)
class LongOrder:
    """An order of thousands, for which a set of bits for each rank would be too slow.

    It has one line of ranks for each of its `classes`.
    """

    lines: tuple[Line, ...]
    classes: tuple[frozenset[int], ...] = field(eq=False)

    @classmethod
    def of(cls, times: Mapping[int, Any], classes: Sequence[WorkloadSet]) -> "LongOrder":
        lines = tuple(tuple(_ranks(times, each)) for each in classes)
        return cls(lines, tuple(map(frozenset, classes)))

    def __iter__(self) -> Iterator[WorkloadSet]:
        return (set_of(rank) for line in self.lines for rank in line)

    def without(self, dropped: frozenset[int]) -> "LongOrder":
        lines = tuple(
            line
            if dropped.isdisjoint(members) or all(map(dropped.isdisjoint, line))
            else tuple(
                kept
                for rank in line
                if (kept := rank if rank.isdisjoint(dropped) else rank - dropped)
            )
            for line, members in zip(self.lines, self.classes, strict=True)
        )
        return self if all(map(is_, lines, self.lines)) else LongOrder(lines, self.classes)

    def then(self, now: frozenset[int]) -> "LongOrder":
        lines = tuple(
            (*line, rank) if (rank := now & members) else line
            for line, members in zip(self.without(now).lines, self.classes, strict=True)
        )
        return LongOrder(lines, self.classes)


@lru_cache(16)
def _positions(order: LongOrder) -> dict[int, int]:
    ranks = enumerate(chain.from_iterable(order.lines))
    return {member: position for position, rank in ranks for member in rank}


Order = tuple[WorkloadSet, ...] | LongOrder
"""Sets from the earliest to the latest. The members of one set share a timestamp.

No set is empty, and no member is in two.
"""


def ordered(times: Mapping[int, Any], classes: Iterable[WorkloadSet]) -> Order:
    """The order of these members' times, kept only within each of `classes`."""
    return tuple(set_of(rank) for each in classes for rank in _ranks(times, each))


def _ranks(times: Mapping[int, Any], members: WorkloadSet) -> list[frozenset[int]]:
    earliest_first = sorted((each for each in members if each in times), key=times.__getitem__)
    return [frozenset(rank) for _, rank in groupby(earliest_first, key=times.__getitem__)]


def stamped(order: Order, now: WorkloadSet, classes: Iterable[WorkloadSet]) -> Order:
    """The order with `now` at the present. It is kept only within each of `classes`."""
    if isinstance(order, LongOrder):
        return order.then(frozenset(now)) if now else order
    # An order whose reading is being watched cannot be sliced.
    order = (*unstamped(tuple(order), now), now)
    return tuple([kept for each in classes for rank in order if (kept := rank & each)])


def unstamped(order: Order, dropped: WorkloadSet) -> Order:
    if isinstance(order, LongOrder):
        return order.without(frozenset(dropped))
    if dropped in order:
        # One whole rank goes, which is far quicker to do.
        at = order.index(dropped)
        return order[:at] + order[at + 1 :]
    return tuple([kept for rank in order if (kept := rank - dropped)])


def among(order: Order, members: WorkloadSet) -> Order:
    return tuple([kept for rank in order if (kept := rank & members)])


def rank_of(order: Order, member: int, default: int = 0) -> int:
    """Lower is earlier."""
    if isinstance(order, LongOrder):
        return _positions(order).get(member, default)
    for position, rank in enumerate(order):
        if member in rank:
            return position
    return default


@define
class Times:
    """Numbers the two times that a workload may have in `State.timestamps`.

    Its creation time has the workload's own number. The time of an eviction after which it queues
    as if it were new comes `workloads` further on.
    """

    workloads: int

    def of_eviction(self, workloads: WorkloadSet) -> WorkloadSet:
        return workloads.shifted(self.workloads)

    def of(self, workloads: WorkloadSet) -> WorkloadSet:
        return workloads | self.of_eviction(workloads)

    def creation_rank(self, order: Order, workload: int) -> int:
        return rank_of(order, workload)

    def reservation_rank(self, order: Order, workload: int) -> int:
        return rank_of(order, workload)

    def queue_rank(self, order: Order, workload: int, default: int = 0) -> int:
        """The rank of the time by which a workload queues. Kueue: `GetQueueOrderTimestamp`."""
        return rank_of(order, workload + self.workloads, rank_of(order, workload, default))
