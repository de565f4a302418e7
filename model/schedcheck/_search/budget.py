"""Limits on a search."""

import resource
import time
from math import inf

from attrs import evolve, field, frozen

from schedcheck._base.errors import InputError
from schedcheck._base.interrupt import INTERRUPTED, interrupted

MEBIBYTE = 2**20
OUT_OF_TIME = "the time budget ran out"
# After Ctrl-C, what has been explored is still searched for violations for so long.
SECONDS_TO_WRAP_UP = 2.0


@frozen
class Budget:
    """The most that one search may spend. Counting `states` repeats exactly; the others do not.

    `deadline` is on the `time.time` clock, so that other processes can share it, and `memory`
    is the process's resident size in MiB. A deferred Ctrl-C spends the budget `after_ctrl_c`
    seconds later, or never if that is None. With `why_ended` it is spent from the start.
    """

    states: int | None = None
    deadline: float | None = None
    memory: int | None = None
    after_ctrl_c: float | None = field(default=None, kw_only=True)
    why_ended: str | None = field(default=None, kw_only=True)

    @classmethod
    def of(
        cls, states: int | None = None, seconds: float | None = None, memory: int | None = None
    ) -> "Budget":
        """The budget that a user asks for. It starts now, and Ctrl-C ends it."""
        for name, limit in (("states", states), ("seconds", seconds), ("memory", memory)):
            if limit is not None and not limit > 0:
                raise InputError(f"the limit on {name} must be positive, not {limit}")
        deadline = None if seconds is None or seconds == inf else time.time() + seconds
        return cls(states, deadline, memory, after_ctrl_c=0)

    def portion(self, fraction: float) -> "Budget":
        """This budget with only a part of the time that is left."""
        if self.deadline is None:
            return self
        now = time.time()
        return evolve(self, deadline=now + (self.deadline - now) * fraction)

    def within(self, seconds: float) -> "Budget":
        deadline = time.time() + seconds
        return evolve(self, deadline=min(deadline, self.deadline or deadline))

    def capped(self, states: int) -> "Budget":
        return evolve(self, states=min(states, self.states or states))

    def ended(self, reason: str) -> "Budget":
        """This budget, already spent for this reason."""
        return evolve(self, why_ended=reason)

    def for_explored(self) -> "Budget":
        """For work on states that are in memory already: no memory cap, and a moment's grace."""
        grace = None if self.after_ctrl_c is None else SECONDS_TO_WRAP_UP
        return evolve(self, memory=None, after_ctrl_c=grace)

    def stopped_by(self) -> str | None:
        """What has spent this budget other than a limit, in words."""
        if self.after_ctrl_c is not None and interrupted(self.after_ctrl_c):
            return self.why_ended or INTERRUPTED
        return self.why_ended

    def spent(self, states: int = 0, reserved: int = 0) -> str | None:
        """Why the search must stop, in words. So many bytes are `reserved` for what comes after."""
        if reason := self.stopped_by():
            return reason
        if self.states is not None and states > self.states:
            return f"the budget of {self.states:,} states ran out"
        if self.deadline is not None and time.time() > self.deadline:
            return OUT_OF_TIME
        if self.memory is not None and _uses_more_than(self.memory * MEBIBYTE - reserved):
            return f"the memory cap of {self.memory:,} MiB was reached"
        return None


class Abandoned(Exception):
    """The `outer` budget of a `StatesOnly` has run out."""


@frozen
class StatesOnly(Budget):
    """Ends a search at a count of states. If `outer` runs out first, the search has no result."""

    outer: Budget = field(kw_only=True)

    def spent(self, states: int = 0, reserved: int = 0) -> str | None:
        if self.outer.spent(reserved=reserved):
            raise Abandoned
        return super().spent(states)


def _uses_more_than(limit: int) -> bool:
    """The peak so far mostly settles it, which spares a small search the loading of psutil."""
    # Linux counts it in KiB. macOS counts bytes, so there this only overstates it.
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return peak > limit and resident_bytes() > limit


def resident_bytes() -> int:
    import psutil

    return psutil.Process().memory_info().rss


UNLIMITED = Budget()
