"""What a proof has spent."""

from schedcheck._search.budget import UNLIMITED, Budget
from schedcheck._search.graph import Progress

CALLS_PER_CLOCK_CHECK = 64


class Unfinished(Exception):
    """Why a proof stops before it has covered every region."""


class Effort:
    """A step is one visit to a state, one question to z3, or one block of a range."""

    def __init__(
        self, steps: int | None = None, budget: Budget = UNLIMITED, progress: Progress | None = None
    ) -> None:
        self.steps, self.budget, self._most, self._progress = 0, budget, steps, progress
        self._ticks, self._clock = 0, budget.for_explored()

    def step(self, within: Budget | None = None, *, slow: bool = False) -> None:
        """`within` is a part of the budget to keep to."""
        self.steps += 1
        if self._most is not None and self.steps > self._most:
            raise Unfinished(f"the budget of {self._most:,} steps ran out")
        if slow or self.steps % CALLS_PER_CLOCK_CHECK == 0:
            if self._progress:
                self._progress(self.steps)
            if reason := (within or self.budget).spent():
                raise Unfinished(reason)

    def tick(self, count: int = 1) -> None:
        """For work on what has been explored already, which only the clock stops."""
        self._ticks += count
        if self._ticks >= CALLS_PER_CLOCK_CHECK:
            self._ticks = 0
            if reason := self._clock.spent():
                raise Unfinished(reason)
