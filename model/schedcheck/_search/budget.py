"""Limits on a search."""

import time

from attrs import evolve, frozen

from schedcheck._base.errors import InputError

MEBIBYTE = 2**20


@frozen
class Budget:
    """The most that one search may spend. Counting `states` repeats exactly; the others do not.

    `deadline` is on the `time.time` clock, so that other processes can share it, and `memory`
    is the process's resident size in MiB.
    """

    states: int | None = None
    deadline: float | None = None
    memory: int | None = None

    @classmethod
    def of(
        cls, states: int | None = None, seconds: float | None = None, memory: int | None = None
    ) -> "Budget":
        for name, limit in (("states", states), ("seconds", seconds), ("memory", memory)):
            if limit is not None and not limit > 0:
                raise InputError(f"the limit on {name} must be positive, not {limit}")
        return cls(states, None if seconds is None else time.time() + seconds, memory)

    def portion(self, fraction: float) -> "Budget":
        """This budget with only a part of the time that is left."""
        if self.deadline is None:
            return self
        now = time.time()
        return evolve(self, deadline=now + (self.deadline - now) * fraction)

    def capped(self, states: int) -> "Budget":
        return evolve(self, states=min(states, self.states or states))

    def spent(self, states: int = 0) -> str | None:
        """Which limit has been reached, in words."""
        if self.states is not None and states > self.states:
            return f"the budget of {self.states:,} states ran out"
        if self.deadline is not None and time.time() > self.deadline:
            return "the time budget ran out"
        if self.memory is not None and _resident() > self.memory * MEBIBYTE:
            return f"the memory cap of {self.memory:,} MiB was reached"
        return None


def _resident() -> int:
    import psutil

    return psutil.Process().memory_info().rss


UNLIMITED = Budget()
