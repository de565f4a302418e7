"""Quota arithmetic on the cohort tree: what fits and who borrows. Kueue: `resource_node.go`."""

from collections.abc import Iterable, Iterator

from schedcheck.kueue._scheduler.layout import Demand, Layout
from schedcheck.plugin import Amount


class Usage:
    """What is in use, per FlavorResource and node. A cohort counts what spills over from below."""

    __slots__ = ("layout", "used")

    def __init__(self, layout: Layout, used: list[list[Amount]] | None = None) -> None:
        self.layout = layout
        self.used: list[list[Amount]] = used or [[0] * len(layout.nodes)] * len(
            layout.flavor_resources
        )

    def plus(self, queue: int, demand: Demand, sign: int = 1) -> "Usage":
        layout, used = self.layout, self.used.copy()
        for fr, amount in demand:
            row = used[fr] = used[fr].copy()
            local, change = layout.local_quota[fr], sign * amount
            for node in layout.path[queue]:
                before = row[node]
                row[node] = before + change
                if (own := local[node]) is not None:
                    change = max(row[node], own) - max(before, own)
        return Usage(layout, used)

    def minus(self, queue: int, demand: Demand) -> "Usage":
        return self.plus(queue, demand, -1)

    def climb(self, queue: int, fr: int, amount: Amount) -> Iterator[tuple[int, Amount]]:
        """Each node up to the root, with what is left of `amount` after the unlent quota below."""
        local, used = self.layout.local_quota[fr], self.used[fr]
        for node in self.layout.path[queue]:
            yield node, amount
            if (own := local[node]) is not None and own > used[node]:
                amount -= own - used[node]

    def ceiling(self, node: int, fr: int) -> Amount | None:
        """The most that a node may use, if it has a limit of its own."""
        layout = self.layout
        if layout.parent[node] is None:
            return layout.subtree_quota[fr][node]
        limit = layout.borrowing_limit[fr][node]
        return None if limit is None else layout.subtree_quota[fr][node] + limit

    def has_room(self, queue: int, fr: int, amount: Amount) -> bool:
        used = self.used[fr]
        for node, rest in self.climb(queue, fr, amount):
            ceiling = self.ceiling(node, fr)
            if ceiling is not None and used[node] + rest > ceiling:
                return amount <= 0
        return True

    def fits(self, queue: int, demand: Demand) -> bool:
        return all(self.has_room(queue, fr, amount) for fr, amount in demand)

    def available(self, node: int, fr: int) -> Amount:
        """The most for which `has_room` is true. Kueue: `available`."""
        room = [
            ceiling - self.used[fr][each] - rest
            for each, rest in self.climb(node, fr, 0)
            if (ceiling := self.ceiling(each, fr)) is not None
        ]
        return max(min(room), 0)

    def exceeds(self, node: int, fr: int, extra: Amount = 0) -> bool:
        """Whether the node would be above its own, or its subtree's, nominal quota."""
        return self.used[fr][node] + extra > self.layout.subtree_quota[fr][node]

    def borrows(self, node: int, frs: Iterable[int]) -> bool:
        return any(self.exceeds(node, fr) for fr in frs)

    def borrowing_level(self, queue: int, fr: int, amount: Amount) -> tuple[int, bool]:
        """The height of the lowest subtree whose quota covers `amount`, and if it has a parent.

        Kueue: `FindHeightOfLowestSubtreeThatFits`.
        """
        layout = self.layout
        for node, rest in self.climb(queue, fr, amount):
            if layout.parent[node] is None:
                break
            if not self.exceeds(node, fr, rest):
                return layout.height[node], True
        return layout.height[layout.root[queue]], False

    def borrowed(self, node: int) -> Iterator[tuple[Amount, Amount]]:
        """For each resource that the node borrows: how much, and how much there is to lend."""
        layout, parent = self.layout, self.layout.parent[node]
        if parent is None:
            return
        for frs in layout.flavor_resources_of.values():
            over = [
                self.used[s][node] - layout.subtree_quota[s][node]
                for s in frs
                if node in layout.with_quota[s] and self.exceeds(node, s)
            ]
            if over:
                idle = Usage(layout)
                lendable = sum(idle.available(parent, fr) for fr in frs)
                if lendable > 0:
                    yield sum(over), lendable
