"""Which pods fit where. The only part of the model that reads amounts."""

from collections.abc import Iterable
from functools import cache

from schedcheck.coscheduling._api.spec import PODS_PER_NODE, Pod, PodGroup, Scenario
from schedcheck.plugin import Amount, InputError

Placement = tuple[int, ...]
"""For each pod to schedule, the number of its node, or `NOWHERE`."""

NOWHERE = -1
_Vector = tuple[Amount, ...]
_MOST_PACKINGS = 100_000


class Room:
    """The nodes' resources. An amount of each is a tuple in the order of `resources`.

    With `merges_nodes`, the first of several equal empty nodes stands for them all.
    """

    def __init__(self, scenario: Scenario, *, merges_nodes: bool = True) -> None:
        self._merges_nodes = merges_nodes
        self._pods, self._nodes = scenario.pending, scenario.nodes
        self._groups = {group.name: group for group in scenario.groups}
        wanted = [pod.requests for pod in self._pods] + [g.min_resources for g in scenario.groups]
        self.resources = sorted({"pods", *(name for each in wanted for name, _ in each)})
        self.capacity = [
            self._vector({"pods": PODS_PER_NODE} | dict(node.allocatable)) for node in self._nodes
        ]
        self._running: dict[str | None, list[Pod]] = {node.name: [] for node in self._nodes}
        for pod in scenario.pods:
            self._running.setdefault(pod.node, []).append(pod)
        del self._running[None]
        self.fitting = cache(self._fitting)
        self.could_preempt = cache(self._could_preempt)
        self.has_min_resources = cache(self._has_min_resources)
        self.could_bind = cache(self._could_bind)

    def _vector(self, amounts: dict[str, Amount]) -> _Vector:
        return tuple(amounts.get(name, 0) for name in self.resources)

    def need(self, pod: Pod) -> _Vector:
        return self._vector(dict(pod.requests) | {"pods": 1})

    def pods_on(self, node: int, placement: Placement) -> list[Pod]:
        """The pods that run on the node, or have reserved it."""
        placed = [pod for pod, at in zip(self._pods, placement, strict=True) if at == node]
        return self._running[self._nodes[node].name] + placed

    def free(self, node: int, pods: Iterable[Pod]) -> _Vector:
        """What these pods leave of the node's allocatable."""
        left = self.capacity[node]
        for pod in pods:
            left = _minus(left, self.need(pod))
        return left

    def _fitting(self, pod: int, placement: Placement) -> tuple[int, ...]:
        """Filter: the nodes with room for the pod."""
        found: dict[object, int] = {}
        for node, capacity in enumerate(self.capacity):
            pods = self.pods_on(node, placement)
            if _fits(self.need(self._pods[pod]), self.free(node, pods)):
                found.setdefault(capacity if self._merges_nodes and not pods else node, node)
        return tuple(found.values())

    def _could_preempt(self, index: int, placement: Placement) -> bool:
        """Whether a pod that fits nowhere would fit on a node without its lower priorities."""
        pod = self._pods[index]
        if not pod.preempts or self.fitting(index, placement):
            return False
        for node in range(len(self._nodes)):
            staying = [p for p in self.pods_on(node, placement) if p.priority >= pod.priority]
            if _fits(self.need(pod), self.free(node, staying)):
                return True
        return False

    def _has_min_resources(self, group: PodGroup, placement: Placement) -> bool:
        """`CheckClusterResource`: whether all free room, and the group's own, is enough."""
        free = [
            self.free(node, (p for p in self.pods_on(node, placement) if p.group != group.name))
            for node in range(len(self._nodes))
        ]
        need = self._vector(dict(group.min_resources) | {"pods": group.min_member})
        return _fits(need, tuple(map(sum, zip(*free, strict=True))))

    def _could_bind(
        self, pod: int, bound: Placement, pending: tuple[int, ...], gathers: bool
    ) -> bool:
        """Whether the pod fits beside the bound pods, with enough siblings to make a quorum."""
        pods = [self.pods_on(node, bound) for node in range(len(self._nodes))]
        free = tuple(sorted(self.free(node, each) for node, each in enumerate(pods)))
        name, need = self._pods[pod].group, self.need(self._pods[pod])
        if name is None or not gathers:
            return any(_fits(need, room) for room in free)
        group = self._groups[name]
        if group.min_resources and not self.has_min_resources(group, bound):
            return False
        short = group.min_member - sum(p.group == name for each in pods for p in each) - 1
        siblings = [self._pods[p] for p in pending if p != pod and self._pods[p].group == name]
        return _packs(name, need, sorted(map(self.need, siblings)), short, free)


def _packs(
    group: str, first: _Vector, others: list[_Vector], count: int, free: tuple[_Vector, ...]
) -> bool:
    """Whether `first` and `count` of the `others` can all be placed."""

    @cache
    def rest(start: int, count: int, free: tuple[_Vector, ...]) -> bool:
        if count <= 0 or count > len(others) - start:
            return count <= 0
        if rest.cache_info().misses > _MOST_PACKINGS:
            raise InputError(f"PodGroup {group} can be placed in too many ways; give fewer pods")
        placed = any(rest(start + 1, count - 1, left) for left in _placed(others[start], free))
        return placed or rest(start + 1, count, free)

    return any(rest(0, count, left) for left in _placed(first, free))


def _placed(need: _Vector, free: tuple[_Vector, ...]) -> Iterable[tuple[_Vector, ...]]:
    """The room left after each different way to put one pod on a node."""
    for at, room in enumerate(free):
        if _fits(need, room) and free[at - 1 : at] != (room,):
            yield tuple(sorted((*free[:at], _minus(room, need), *free[at + 1 :])))


def _fits(need: _Vector, free: _Vector) -> bool:
    return all(not wanted or wanted <= left for wanted, left in zip(need, free, strict=True))


def _minus(free: _Vector, need: _Vector) -> _Vector:
    return tuple(left - wanted for left, wanted in zip(free, need, strict=True))
