"""`Less` on pods by number. A state keeps only the order of timestamps, not their values."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from itertools import product
from random import Random
from typing import get_args

from schedcheck.coscheduling._api.spec import Pod, qualified
from schedcheck.coscheduling._scheduler.policy import ByTime, Clock, Policy, QueuedPod, guarded
from schedcheck.plugin import PolicyError

Ranks = tuple[int, ...]
"""The numbers of the clocks that are set, from the earliest time to the latest."""

Less = Callable[[int, int], bool]

_PROBES_PER_PAIR = 12
_CACHED_ORDERS = 4096


class Order:
    """The policy's comparator. `clocks` numbers, for each pod, the timestamps that it reads.

    The others are left out, as they would multiply the states. Those that it reads are found by
    calling it on random times, and reading any other later is an error.
    """

    def __init__(self, pods: Sequence[Pod], policy: Policy) -> None:
        self._pods, self._policy = pods, guarded(policy)
        self._by_time = isinstance(policy.less, ByTime)
        read = self._clocks_read()
        numbers: dict[tuple[str | None, Clock], int] = {}
        self.clocks: list[dict[Clock, int]] = [{} for _ in pods]
        for (index, pod), clock in product(enumerate(pods), get_args(Clock)):
            if (key := _owner_and_clock(pod, clock)) in read:
                self.clocks[index][clock] = numbers.setdefault(key, len(numbers))
        self.less: Callable[[Ranks], Less] = lru_cache(_CACHED_ORDERS)(self._less)

    @property
    def pops_least(self) -> bool:
        """Whether the root is always the least: the order is total, and no sort time goes stale."""
        moving = [
            clocks[clock]
            for clocks in self.clocks
            for clock in ("group-failed", "group-tried")
            if clock in clocks
        ]
        steady = self._policy.repairs_heap or len(moving) == len(set(moving))
        return steady and self._by_time

    def can_go_stale(self, pods: Sequence[int]) -> bool:
        """Whether these pods can change their order while none of them is tried."""
        clocks = [self.clocks[pod] for pod in pods]
        moving = any("group-failed" in each or "group-tried" in each for each in clocks)
        return moving and any(each != clocks[0] for each in clocks)

    def _clocks_read(self) -> set[tuple[str | None, Clock]]:
        random = Random(0)
        read: set[tuple[str | None, Clock]] = set()
        times: dict[tuple[str | None, Clock], int] = {}

        def time(pod: Pod, clock: Clock) -> int:
            key = _owner_and_clock(pod, clock)
            if key[0] is None:
                return 0
            read.add(key)
            optional = clock in ("tried", "group-failed", "group-tried")
            unset = optional and random.random() < 0.5
            return times.setdefault(key, 0 if unset else random.randint(1, 99))

        views = [_view(pod, partial(time, pod)) for pod in self._pods]
        # What ByTime reads of a pod does not depend on the other.
        pairs = [(each, each) for each in views] if self._by_time else [*product(views, views)]
        for (a, b), _ in product(pairs, range(_PROBES_PER_PAIR)):
            times.clear()
            self._policy.less(a, b)
        # A time that is read only while another is unset must not be left to chance.
        for a, b in pairs:
            times.update({key: 0 for key in read if key[1].endswith(("tried", "failed"))})
            self._policy.less(a, b)
        return read

    def _less(self, ranks: Ranks) -> Less:
        def time(index: int, clock: Clock) -> int:
            pod = self._pods[index]
            if (number := self.clocks[index].get(clock)) is not None:
                return ranks.index(number) + 1 if number in ranks else 0
            if _owner_and_clock(pod, clock)[0] is None:
                return 0
            raise PolicyError(
                f"policy {self._policy.name}: less reads the {clock} time of {pod.name} too "
                "rarely to be noticed; read it on every call"
            )

        views = [_view(pod, partial(time, index)) for index, pod in enumerate(self._pods)]
        return cache(lambda a, b: bool(self._policy.less(views[a], views[b])))


def _owner_and_clock(pod: Pod, clock: Clock) -> tuple[str | None, Clock]:
    return pod.group if clock.startswith("group") else pod.name, clock


def _view(pod: Pod, read: Callable[[Clock], int]) -> QueuedPod:
    return QueuedPod(qualified(pod.name), pod.priority, pod.group, read)
