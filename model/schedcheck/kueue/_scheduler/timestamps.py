"""Times without a clock: a state keeps only which came before which."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

from attrs import frozen

from schedcheck.kueue._scheduler.workload_set import WorkloadSet, set_of

Order = tuple[WorkloadSet, ...]
"""Sets from the earliest to the latest. The members of one set share a timestamp."""


def ordered(times: Mapping[int, Any], classes: Iterable[WorkloadSet]) -> Order:
    """The order of these members' times, kept only within each of `classes`."""
    return tuple(set_of(rank) for each in classes for rank in _ranks(times, each))


def _ranks(times: Mapping[int, Any], members: WorkloadSet) -> list[frozenset[int]]:
    earliest_first = sorted((each for each in members if each in times), key=times.__getitem__)
    return [frozenset(rank) for _, rank in groupby(earliest_first, key=times.__getitem__)]


def stamped(order: Order, now: WorkloadSet, classes: Iterable[WorkloadSet]) -> Order:
    """The order with `now` at the present. It is kept only within each of `classes`."""
    order = (*unstamped(order, now), now)
    return tuple([kept for each in classes for rank in order if (kept := rank & each)])


def unstamped(order: Order, dropped: WorkloadSet) -> Order:
    return tuple([kept for rank in order if (kept := rank - dropped)])


def among(order: Order, members: WorkloadSet) -> Order:
    return tuple([kept for rank in order if (kept := rank & members)])


def rank_of(order: Order, member: int, default: int = 0) -> int:
    """Lower is earlier."""
    for position, rank in enumerate(order):
        if member in rank:
            return position
    return default


@frozen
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

    def queue_rank(self, order: Order, workload: int) -> int:
        """The rank of the time by which a workload queues. Kueue: `GetQueueOrderTimestamp`."""
        return rank_of(order, workload + self.workloads, default=rank_of(order, workload))
