"""Finite, growing families of workloads, each described exactly."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, product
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
    """Smaller sets need no search of their own, since a workload need not be submitted.

    Workloads are named by their place in a set, so without reductions it comes in every order.
    """
    earlier = twins(menu.tree) if menu.reduced else {queue.name: () for queue in menu.tree.queues}
    for resource in menu.resources:
        shapes = [
            (offer.queue, (offer.pod_set(size),))
            for offer, size in _shapes(menu, resource, family)
            if len(earlier[offer.queue]) < family.count
        ]
        places, count = range(len(shapes)), family.count
        for chosen in (
            combinations_with_replacement(places, count)
            if menu.reduced
            else product(places, repeat=count)
        ):
            queues = {shapes[n][0] for n in chosen}
            if not all(queues.issuperset(earlier[queue]) for queue in queues):
                continue
            sets = (zip(chosen, p, strict=True) for p in menu.priorities(count, family.levels))
            for pairs in dict.fromkeys(map(tuple, map(sorted, sets) if menu.reduced else sets)):
                yield tuple((shapes[n][0], priority, shapes[n][1]) for n, priority in pairs)


def largest(families: Sequence[Family]) -> list[Family]:
    return [a for a in families if not any(a != b and a.within(b) for b in families)]


def _requests(menus: Sequence[Menu], family: Family) -> dict[str, dict[str, set[Amount]]]:
    """The sizes that the family tries, by queue and resource."""
    found: dict[str, dict[str, set[Amount]]] = {}
    for menu in menus:
        for resource in menu.resources:
            for offer, size in _shapes(menu, resource, family):
                for queue in menu.stands_for[offer.queue]:
                    found.setdefault(queue, {}).setdefault(resource, set()).add(size)
    return found


def _priorities(menus: Sequence[Menu], family: Family) -> tuple[int, list[int] | None]:
    """How many priorities one set can have, and the values if those are not free."""
    # Trees have the same classes, and without reductions there is one menu.
    named = menus[0].named_levels(family.count) if menus else None
    return min(family.levels, family.count, len(named or ()) or family.levels), named


def _ties_to_flavors(menus: Sequence[Menu], family: Family) -> bool:
    shapes = (each for m in menus for r in m.resources for each in _shapes(m, r, family))
    return any(offer.pinned for offer, _ in shapes)


def _described(menus: Sequence[Menu], family: Family, names: Sequence[str]) -> str:
    most, named = _priorities(menus, family)
    priorities = "one priority" if most == 1 else f"up to {most} priorities"
    if named:
        priorities += f"{':' if len(named) == 1 else ' out of'} {', '.join(map(str, named))}"
    elif family.count == 1:
        priorities = "any priority"
    tied = _ties_to_flavors(menus, family)
    flavors = "free or tied to a flavor" if tied else "free to use any flavor"
    sizes = "all" if family.parts == 1 else f"a multiple of 1/{family.parts}, rounded up,"
    if not all(menu.reduced for menu in menus):
        priorities = f"named {', '.join(names[: family.count])}; {priorities}"
    return (
        f"up to {counted(family.count, 'workload')} ({priorities}"
        f"; {flavors}; sized at a nominal quota or {sizes} of what the queue can reach)"
    )


def scope(
    menus: Sequence[Menu], families: Sequence[Family], holders: int, names: Sequence[str]
) -> str:
    """Names only the queues that got workloads, each with the resources that were tried in it."""
    requests = _requests(menus, families[-1])
    queues_by_resources: dict[str, list[str]] = {}
    for queue, asked in requests.items():
        queues_by_resources.setdefault(" or ".join(sorted(asked)), []).append(queue)
    described = dict.fromkeys(_described(menus, family, names) for family in largest(families))
    beside = f", beside the {holders} that hold quota" if holders else ""
    if not requests:
        return f"every order of events for the {holders} that hold quota; no other workload fits"
    resources = "; ".join(
        each if len(queues_by_resources) == 1 else f"{each} in {listed(queues)}"
        for each, queues in queues_by_resources.items()
    )
    return (
        f"every order of events for every set of {', and of '.join(described)}"
        f" in {counted(len(requests), 'ClusterQueue')}{beside}; the workloads of a set have one"
        f" pod set each and request the same one resource: {resources}"
    )


def details(menus: Sequence[Menu], families: Sequence[Family]) -> dict[str, Any]:
    """The scope in numbers."""

    def covered(family: Family) -> dict[str, Any]:
        most, named = _priorities(menus, family)
        return {
            "workloads": family.count,
            "priorities": most,
            "priorityValues": named,
            "tiedToFlavors": _ties_to_flavors(menus, family),
            "requests": {
                queue: {r: [format_quantity(a, r) for a in sorted(s)] for r, s in asked.items()}
                for queue, asked in _requests(menus, family).items()
            },
        }

    return {"covered": [covered(family) for family in largest(families)]}
