"""Keeping to a budget during work on a graph that has been explored."""

from attrs import evolve

from schedcheck._search.budget import UNLIMITED, Budget

EDGES_PER_LOOK = 2048


class Spent(Exception):
    """Ends such work from deep inside. The message says what ran out."""


class Meter:
    """Looks at the time and the memory now and then, but not during the first `free` edges."""

    def __init__(self, budget: Budget = UNLIMITED, free: int = 0) -> None:
        self.budget = evolve(budget.for_explored(), memory=budget.memory)
        self._left = free

    def count(self, edges: int) -> None:
        """Notes that about so many edges are gone through, one by one."""
        self._left -= edges
        if self._left < 0:
            self.look()
            self._left = EDGES_PER_LOOK

    def look(self, reserved: int = 0) -> None:
        """Raises `Spent` if the budget is, or if it has no room for so many more bytes."""
        if reason := self.budget.spent(0, reserved):
            raise Spent(reason)
