"""Finite, growing families of workloads, each described exactly."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from operator import le
from typing import Any

from attrs import astuple, frozen

from schedcheck.kueue._api.spec import PodSet
from schedcheck.kueue._scenarios.survey.menu import Menu, Offer
from schedcheck.kueue._scenarios.survey.trees import twins
from schedcheck.plugin import Amount, counted, format_quantity
from schedcheck.plugin.k8s import listed

Request = tuple[str, int, tuple[PodSet, ...]]
"""A workload without a name: its queue, its priority and its pod sets."""


@frozen
class Family:
    """Sets of `count` workloads with up to `levels` priorities, sized in `parts` of their reach."""

    count: int
    parts: int
    levels: int
    pinned: bool

    def within(self, other: "Family") -> bool:
        return other.parts % self.parts == 0 and all(map(le, astuple(self), astuple(other)))

    def __str__(self) -> str:
        sizes = "all" if self.parts == 1 else f"a multiple of 1/{self.parts}"
        priorities = "one priority" if self.levels == 1 else f"up to {self.levels} priorities"
        if self.count == 1:
            priorities = "any priority"
        flavors = "free or tied to a flavor" if self.pinned else "free to use any flavor"
        return (
            f"up to {counted(self.count, 'workload')} ({priorities}"
            f"; {flavors}; sized at a nominal quota or {sizes} of what the queue can reach)"
        )


FAMILIES = (
    Family(2, 1, 2, False),
    Family(2, 2, 2, True),
    Family(3, 1, 1, False),
    Family(3, 1, 2, False),
    Family(2, 4, 2, True),
    Family(3, 2, 2, False),
    Family(3, 2, 3, False),
    Family(3, 4, 3, True),
    Family(4, 2, 2, False),
    Family(4, 4, 4, True),
)
# Beside workloads that hold quota, one more is already a large search.
ADDITIONS = (Family(1, 1, 1, False), Family(1, 4, 1, True), *FAMILIES)


def _shapes(menu: Menu, resource: str, family: Family) -> Iterator[tuple[Offer, Amount]]:
    for offer in menu.offers[resource]:
        if family.pinned or not offer.pinned:
            yield from ((offer, size) for size in offer.sizes(family.parts))


def members(menu: Menu, family: Family) -> Iterator[tuple[Request, ...]]:
    """Smaller sets need no search of their own, since a workload need not be submitted."""
    earlier = twins(menu.tree)
    for resource in menu.resources:
        shapes = [
            (offer.queue, (offer.pod_set(size),))
            for offer, size in _shapes(menu, resource, family)
            if len(earlier[offer.queue]) < family.count
        ]
        for chosen in combinations_with_replacement(range(len(shapes)), family.count):
            queues = {shapes[n][0] for n in chosen}
            if not all(queues.issuperset(earlier[queue]) for queue in queues):
                continue
            assignments = menu.priorities(family.count, family.levels)
            for pairs in dict.fromkeys(
                tuple(sorted(zip(chosen, p, strict=True))) for p in assignments
            ):
                yield tuple((shapes[n][0], priority, shapes[n][1]) for n, priority in pairs)


def largest(families: Sequence[Family]) -> list[Family]:
    return [a for a in families if not any(a != b and a.within(b) for b in families)]


def scope(menus: Sequence[Menu], families: Sequence[Family], queues: int, holders: int) -> str:
    resources = list(dict.fromkeys(each for menu in menus for each in menu.resources))
    beside = f", beside the {holders} that hold quota" if holders else ""
    return (
        f"every order of events for every set of {', and of '.join(map(str, largest(families)))}"
        f" in {counted(queues, 'ClusterQueue')}{beside}; the workloads of a set have one pod set"
        f" each and request the same one resource: {listed(resources)}"
    )


def details(menus: Sequence[Menu], families: Sequence[Family]) -> dict[str, Any]:
    """The scope in numbers. A queue that differs from another only in name may be left out."""

    def sizes(family: Family) -> dict[str, dict[str, list[str]]]:
        found: dict[str, dict[str, set[Amount]]] = {}
        for menu in menus:
            for resource in menu.resources:
                for offer, size in _shapes(menu, resource, family):
                    found.setdefault(offer.queue, {}).setdefault(resource, set()).add(size)
        return {
            queue: {r: [format_quantity(a, r) for a in sorted(each)] for r, each in asked.items()}
            for queue, asked in found.items()
        }

    return {
        "covered": [
            {
                "workloads": family.count,
                "priorities": family.levels,
                "tiedToFlavors": family.pinned,
                "requests": sizes(family),
            }
            for family in largest(families)
        ]
    }
