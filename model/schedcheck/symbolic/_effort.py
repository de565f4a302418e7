"""What a proof has spent."""

from collections.abc import Callable

from schedcheck.search._budget import UNLIMITED, Budget

STEPS_PER_CLOCK_CHECK = 64


class Unfinished(Exception):
    """Why a proof stops before it has covered every region."""


class Effort:
    """A step is one visit to a state, one question to z3, or one block of a range."""

    def __init__(
        self,
        steps: int | None = None,
        budget: Budget = UNLIMITED,
        progress: Callable[[int], object] | None = None,
    ) -> None:
        self.steps, self._most, self._budget, self._progress = 0, steps, budget, progress

    def step(self, *, slow: bool = False) -> None:
        self.steps += 1
        if self._most is not None and self.steps > self._most:
            raise Unfinished(f"the budget of {self._most:,} steps ran out")
        if slow or self.steps % STEPS_PER_CLOCK_CHECK == 0:
            if self._progress:
                self._progress(self.steps)
            if reason := self._budget.spent():
                raise Unfinished(reason)
