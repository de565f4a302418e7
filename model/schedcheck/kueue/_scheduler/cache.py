"""Quota arithmetic on the cohort tree: what fits, who borrows, and fair-sharing shares."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from schedcheck.kueue._scheduler.layout import Demand, Layout
from schedcheck.plugin import Amount


class Share(NamedTuple):
    """A weighted dominant share, in thousandths. Shares compare with `<` and `==`.

    Whoever borrows with a weight of zero is `unbounded`, and above all who do not.
    """

    unbounded: bool
    value: float


NO_SHARE = Share(False, 0)


class Usage:
    """What is in use, per slot and node. A cohort counts only what spills over from below."""

    __slots__ = ("layout", "used")

    def __init__(self, layout: Layout, used: list[list[Amount]] | None = None) -> None:
        self.layout = layout
        self.used: list[list[Amount]] = used or [[0] * len(layout.nodes)] * len(layout.slots)

    def plus(self, queue: int, demand: Demand, sign: int = 1) -> "Usage":
        layout, used = self.layout, self.used.copy()
        for slot, amount in demand:
            row = used[slot] = used[slot].copy()
            kept, change = layout.kept[slot], sign * amount
            for node in layout.path[queue]:
                before = row[node]
                row[node] = before + change
                if (own := kept[node]) is not None:
                    change = max(row[node], own) - max(before, own)
        return Usage(layout, used)

    def minus(self, queue: int, demand: Demand) -> "Usage":
        return self.plus(queue, demand, -1)

    def climb(self, queue: int, slot: int, amount: Amount) -> Iterator[tuple[int, Amount]]:
        """Each node up to the root, with what is left of `amount` after the unlent quota below."""
        kept, used = self.layout.kept[slot], self.used[slot]
        for node in self.layout.path[queue]:
            yield node, amount
            if (own := kept[node]) is not None and own > used[node]:
                amount -= own - used[node]

    def ceiling(self, node: int, slot: int) -> Amount | None:
        """The most that a node may use, if it has a limit of its own."""
        layout = self.layout
        if layout.parent[node] is None:
            return layout.quota[slot][node]
        limit = layout.borrowing_limit[slot][node]
        return None if limit is None else layout.quota[slot][node] + limit

    def has_room(self, queue: int, slot: int, amount: Amount) -> bool:
        used = self.used[slot]
        for node, rest in self.climb(queue, slot, amount):
            ceiling = self.ceiling(node, slot)
            if ceiling is not None and used[node] + rest > ceiling:
                return amount <= 0
        return True

    def fits(self, queue: int, demand: Demand) -> bool:
        return all(self.has_room(queue, slot, amount) for slot, amount in demand)

    def available(self, node: int, slot: int) -> Amount:
        """The most for which `has_room` is true."""
        room = [
            ceiling - self.used[slot][each] - rest
            for each, rest in self.climb(node, slot, 0)
            if (ceiling := self.ceiling(each, slot)) is not None
        ]
        return max(min(room), 0)

    def exceeds(self, node: int, slot: int, extra: Amount = 0) -> bool:
        """Whether the node would be above its own, or its subtree's, nominal quota."""
        return self.used[slot][node] + extra > self.layout.quota[slot][node]

    def borrows(self, node: int, slots: Iterable[int]) -> bool:
        return any(self.exceeds(node, slot) for slot in slots)

    def borrowing_level(self, queue: int, slot: int, amount: Amount) -> tuple[int, bool]:
        """The height of the lowest subtree whose quota covers `amount`, and if it has a parent."""
        layout = self.layout
        for node, rest in self.climb(queue, slot, amount):
            if layout.parent[node] is None:
                break
            if not self.exceeds(node, slot, rest):
                return layout.height[node], True
        return layout.height[layout.root[queue]], False

    def borrowed(self, node: int) -> Iterator[tuple[Amount, Amount]]:
        """For each resource that the node borrows: how much, and how much there is to lend."""
        layout, parent = self.layout, self.layout.parent[node]
        if parent is None:
            return
        for slots in layout.slots_of.values():
            over = [
                self.used[s][node] - layout.quota[s][node] for s in slots if self.exceeds(node, s)
            ]
            if over:
                idle = Usage(layout)
                lendable = sum(idle.available(parent, slot) for slot in slots)
                if lendable > 0:
                    yield sum(over), lendable


def precise_share(usage: Usage, node: int) -> Share:
    """From v0.14: floating point, in Kueue's order of operations, so that ties break alike."""
    ratios = [borrowed * 1000 / lendable for borrowed, lendable in usage.borrowed(node)]
    if not ratios:
        return NO_SHARE
    ratio = max(float(each) if isinstance(each, Fraction) else each for each in ratios)
    weight = usage.layout.nodes[node].weight
    return Share(False, ratio / float(weight)) if weight else Share(True, ratio)


def rounded_share(usage: Usage, node: int) -> Share:
    """v0.10: whole thousandths, and a weight of zero is unbounded even without borrowing."""
    weight = usage.layout.nodes[node].weight
    if not weight and usage.layout.parent[node] is not None:
        return Share(True, 0)
    ratios = [borrowed * 1000 // lendable for borrowed, lendable in usage.borrowed(node)]
    return Share(False, max(ratios) // weight) if ratios else NO_SHARE
