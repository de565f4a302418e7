"""The LocalQueues through which workloads that are made up reach their ClusterQueues."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

from schedcheck.kueue._api.spec import ClusterQueue, Scenario

Kinds = Callable[[str], Mapping[str, Hashable]]
"""For a ClusterQueue, its LocalQueues with what tells them apart."""


def _spread(kinds: Kinds, wanted: Sequence[str], used: frozenset[str]) -> Iterator[tuple[str, ...]]:
    """Of the LocalQueues that are alike and not yet `used`, the first stands for all."""
    if not wanted:
        yield ()
        return
    choices: dict[Hashable, str] = {}
    for name, kind in kinds(wanted[0]).items():
        choices.setdefault(name if name in used else kind, name)
    for name in choices.values() or [""]:
        for rest in _spread(kinds, wanted[1:], used | {name}):
            yield name, *rest


def placements(
    queues: Mapping[str, ClusterQueue],
    wanted: Sequence[str],
    used: frozenset[str] = frozenset(),
    *,
    reduced: bool = True,
) -> Iterator[tuple[str, ...]]:
    """A LocalQueue, or "", for a workload in each `wanted` ClusterQueue, in every way that differs.

    Since any history is possible, LocalQueues that are not yet `used` differ only in having the
    weight 0, and in sharing their name with one of another namespace.
    """

    def kinds(queue: str) -> dict[str, Hashable]:
        local_queues = queues[queue].local_queues
        names = Counter(each._key[1] for each in local_queues)
        return {
            each.name: (not each.weight, each._key[1] if names[each._key[1]] > 1 else "")
            if reduced
            else each.name
            for each in local_queues
        }

    return _spread(kinds, wanted, used)


def namespaces(
    scenario: Scenario, wanted: Sequence[str], used: frozenset[str] = frozenset()
) -> Iterator[tuple[str, ...]]:
    """The same where LocalQueues are edited. Those go by namespace, and differ only in the edit.

    `used` are as `local_queue_name` gives them.
    """
    steady = dict(scenario._installation.steady_namespaces)

    def kinds(queue: str) -> dict[str, Hashable]:
        edited: dict[str, Hashable] = {
            each.name: (each.verb, each.settings)
            for each in scenario.then
            if each.kind == "LocalQueue" and each.name.partition("/")[2] == queue
        }
        return edited | {f"{steady[queue]}/{queue}": None} if edited and queue in steady else edited

    for names in _spread(kinds, wanted, used):
        yield tuple(name.partition("/")[0] or "default" for name in names)
