"""Handing out units and shrinking what they find.

Units are taken into account in their own order, whichever finishes first, so the findings depend
on neither the number of workers nor their speed.
"""

from collections.abc import Callable, Sequence

from attrs import evolve

from schedcheck._analyses.hunt.pools import Lost, Pool
from schedcheck._analyses.hunt.tally import Tally
from schedcheck._analyses.hunt.units import (
    METHODS,
    SCENARIOS_PER_UNIT,
    Haul,
    Mechanism,
    Shrunk,
    Sighting,
    shrunk,
)
from schedcheck._analyses.result import Result
from schedcheck._search.budget import Budget

# The rest of the time is for shrinking the last sightings.
DRAWING = 0.93
# How long after the deadline a worker may still hand in what it has.
GRACE_SECONDS = 20


class _Lane:
    """The units of one property."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.started = self.folded = tally.units
        self.hauls: dict[int, Haul] = {}
        self.shrinking: set[Mechanism] = set()
        # The unit whose sightings are being shrunk.
        self.open: Haul | None = None
        self.cut_short = False


def run(
    tallies: Sequence[Tally],
    examples: int | None,
    budget: Budget,
    pool: Pool,
    changed: Callable[[], object] = lambda: None,
) -> list[Result]:
    """Goes on until each property has had `examples` scenarios, or the budget is spent."""
    hunt = _Hunt(tallies, examples, budget, pool)
    try:
        while hunt.hand_out():
            hunt.take_in()
            changed()
    except Lost as lost:
        hunt.stopped = str(lost)
    return [tally.result(hunt.stopped) for tally in tallies]


class _Hunt:
    def __init__(
        self, tallies: Sequence[Tally], examples: int | None, budget: Budget, pool: Pool
    ) -> None:
        self.lanes = [_Lane(tally) for tally in tallies]
        self.examples, self.budget, self.pool = examples, budget, pool
        self.drawing = budget.portion(DRAWING)
        self.running = 0
        self.stopped: str | None = None

    def hand_out(self) -> bool:
        """Whether any work is under way."""
        for _ in range(self.pool.room()):
            lane = min(self.lanes, key=lambda each: each.started)
            count = SCENARIOS_PER_UNIT
            if self.examples is not None:
                count = min(count, self.examples - lane.started * SCENARIOS_PER_UNIT)
            if count <= 0 or self.stopped:
                break
            quarry, unit = lane.tally.quarry, lane.started
            self.pool.start((lane, unit), METHODS[quarry.method], quarry, unit, count, self.drawing)
            lane.started += 1
            self.running += 1
        return self.running > 0

    def take_in(self) -> None:
        deadline = self.budget.deadline and self.budget.deadline + GRACE_SECONDS
        (lane, key), result = self.pool.finished(deadline)
        self.running -= 1
        if isinstance(result, Shrunk):
            lane.shrinking.remove(key)
            lane.cut_short |= result.cut_short
            found = evolve(result.found, policy=lane.tally.quarry.policy)
            lane.tally.keep(found, provisional=lane.cut_short)
        else:
            lane.hauls[key] = result
            self.stopped = self.stopped or result.stopped
        while not lane.shrinking:
            self._close(lane)
            if lane.folded not in lane.hauls:
                break
            haul = lane.open = lane.hauls.pop(lane.folded)
            lane.cut_short |= haul.stopped is not None
            for key, sighting in haul.sightings.items():
                if lane.tally.wants(key, sighting, cut_short=lane.cut_short):
                    self._shrink(lane, key, sighting)

    def _shrink(self, lane: _Lane, key: Mechanism, sighting: Sighting) -> None:
        self.pool.start((lane, key), shrunk, lane.tally.quarry, sighting, self.budget)
        lane.shrinking.add(key)
        self.running += 1

    def _close(self, lane: _Lane) -> None:
        """A unit that a budget cut short, or whose shrinking it did, is done again on resuming."""
        haul, tally, lane.open = lane.open, lane.tally, None
        if haul is None:
            return
        if lane.cut_short:
            tally.extra += haul.coverage
        else:
            tally.units += 1
            tally.coverage += haul.coverage
        lane.folded += 1
