"""The holders of quota in one state, indexed for the many attempts that are made on it."""

from bisect import bisect_right
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from typing import Any

from attrs import define, evolve

from schedcheck.kueue._scheduler import pieces
from schedcheck.kueue._scheduler.attempt import Attempt, Holder
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.cluster import Cluster
from schedcheck.kueue._scheduler.state import State
from schedcheck.kueue._scheduler.views import Snapshot, WorkloadInfo

Known = dict[Hashable, Any]
"""The results of attempts and cycles on one set of holders. They outlive its index."""


class _HolderInfo(WorkloadInfo):
    """Works out only once what the order of victims reads again and again."""

    __slots__ = ("_status", "keys")

    def __init__(self, snapshot: Snapshot, index: int, status: str) -> None:
        super().__init__(snapshot, index)
        self._status = status
        # By whether the preemptor is of its own queue.
        self.keys: list[Any] = [None, None]

    @property
    def status(self) -> str:
        return self._status


class Holders(Mapping[int, Holder]):
    """A queue's holders are listed when they are first needed."""

    def __init__(self, cluster: Cluster, state: State, usage: Usage, known: Known) -> None:
        self.usage, self.holding = usage, state.holding
        self.snapshot = cluster.snapshot(state)
        self._cluster, self._layout = cluster, cluster.layout
        self._by_queue: dict[int, dict[int, Holder]] = {}
        self._ages: dict[tuple[int, int], list[int]] = {}
        self.known = known
        self.lists: dict[Hashable, list[Holder]] = {}

    def __getitem__(self, w: int) -> Holder:
        return self.of_queue(self._layout.queue_of[w])[w]

    def __iter__(self) -> Iterator[int]:
        return iter(self.holding.held)

    def __len__(self) -> int:
        return len(self.holding.held)

    def of_queue(self, queue: int) -> dict[int, Holder]:
        if queue not in self._by_queue:
            holding, members = self.holding, self._layout.in_queue[queue]
            unusual = (holding.held - holding.admitted) & members
            statuses = {w: self.snapshot._state.status(w) for w in unusual}
            self._by_queue[queue] = {
                w: Holder(
                    w,
                    queue,
                    self._cluster.held_by(holding, w),
                    _HolderInfo(self.snapshot, w, statuses.get(w, "admitted")),
                )
                for w in holding.held & members
            }
        return self._by_queue[queue]

    def standing(self, w: int) -> tuple[int, ...]:
        """Pending workloads that agree on this may preempt the same holders."""
        info, queue = WorkloadInfo(self.snapshot, w), self._layout.queue_of[w]
        key = queue, info.priority
        if info.queue.within_cluster_queue != "LowerOrNewerEqualPriority":
            return key
        if key not in self._ages:
            peers = (each.info for each in self.of_queue(queue).values())
            self._ages[key] = sorted(p.timestamp for p in peers if p.priority == info.priority)
        return *key, bisect_right(self._ages[key], info.timestamp)


@define
class IndexedAttempt(Attempt):
    """Looks for candidates only in the queues that can have some, and sorts them by a key."""

    def candidates(self, short: Collection[int]) -> list[Holder]:
        holders = self.holders
        if not isinstance(holders, Holders) or self.usage is not holders.usage:
            return super().candidates(short)
        key = holders.standing(self.workload), frozenset(short)
        if key not in holders.lists:
            near: dict[int, Holder] = {}
            for queue in range(len(self.layout.queues)):
                if self._may_reach(queue, short):
                    near |= holders.of_queue(queue)
            holders.lists[key] = evolve(self, holders=near).candidates(short)
        return list(holders.lists[key])

    def _may_reach(self, queue: int, short: Collection[int]) -> bool:
        settings = self.info.queue
        if queue == self.queue:
            return settings.within_cluster_queue != "Never"
        return settings.reclaim_within_cohort != "Never" and self.usage.borrows(queue, short)

    def best_first(self, holders: Iterable[Holder]) -> list[Holder]:
        if self.policy.victim_order is not pieces.victim_order:
            return super().best_first(holders)

        def key(holder: Holder) -> Any:
            info, own = holder.info, holder.queue == self.queue
            assert isinstance(info, _HolderInfo)
            if info.keys[own] is None:
                info.keys[own] = *pieces.victim_key(info, self.info), info.name
            return info.keys[own]

        return sorted(holders, key=key)
