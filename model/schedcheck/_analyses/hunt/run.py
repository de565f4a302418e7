"""Handing out a hunt's units and shrinking what they find.

Each property's units are taken into account in their own order, and what one finds is shrunk
before the next counts. So the findings depend on neither the number of workers nor their speed.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from attrs import Factory, define, evolve, frozen

from schedcheck._analyses.driver import Driver, Workers
from schedcheck._analyses.hunt.tally import Tally
from schedcheck._analyses.hunt.units import (
    METHODS,
    SCENARIOS_PER_UNIT,
    Counts,
    Settings,
    Shrunk,
    UnitResult,
    Violation,
    shrunk,
)
from schedcheck._analyses.result import Result
from schedcheck._base.pool import Lost
from schedcheck._search.budget import Budget

# The rest of the time is for shrinking the last violations.
DRAWING = 0.93
# How long after the deadline a worker may still hand in what it has.
GRACE_SECONDS = 20


@frozen
class _Draw:
    """Draw and search the scenarios of one unit. `property` is a position in the hunt's list."""

    property: int
    unit: int
    scenarios: int


@frozen
class _Shrink:
    property: int
    violation: Violation


@define
class _Progress:
    """One property's latest unit: its `counts`, and how many of its violations are being shrunk.

    Once any work is `cut_short`, that unit and all later ones are done again on resuming.
    """

    tally: Tally
    counts: Counts = Factory(Counts)
    shrinking: int = 0
    cut_short: bool = False

    def count_unit(self) -> None:
        if self.cut_short:
            self.tally.extra += self.counts
        else:
            self.tally.units += 1
            self.tally.counts += self.counts


def run(
    tallies: Sequence[Tally],
    examples: int | None,
    budget: Budget,
    workers: Workers,
    changed: Callable[[], object] = lambda: None,
) -> list[Result]:
    """Goes on until each property has had `examples` scenarios, or the budget is spent."""
    settings = [tally.settings for tally in tallies]
    work = partial(_perform, settings, budget.portion(DRAWING), budget)
    shared = [part for each in settings for part in (each.policy, each.checked)]
    with Driver(work, workers, budget, shared=shared, grace=GRACE_SECONDS) as driver:
        hunt = _Hunt(tallies, budget)
        for job, result in driver.run(hunt.draws(examples), series=lambda job: job.property):
            driver.follow_with(hunt.take_in(job, result))
            changed()
    results = [tally.result("; ".join(hunt.stops)) for tally in tallies]
    # What is left after a crash is no fair sample, and a claim must not pass on it.
    return [evolve(each, sampled=False) if hunt.lost_a_worker else each for each in results]


def _perform(
    settings: Sequence[Settings], drawing: Budget, shrinking: Budget, job: _Draw | _Shrink
) -> UnitResult | Shrunk:
    own = settings[job.property]
    if isinstance(job, _Shrink):
        return shrunk(own, job.violation, shrinking)
    return METHODS[own.method](own, job.unit, job.scenarios, drawing)


class _Hunt:
    """Chooses the next work, and adds its results to the tallies."""

    def __init__(self, tallies: Sequence[Tally], budget: Budget) -> None:
        self._progress, self._budget = [_Progress(tally) for tally in tallies], budget
        # Why the hunt ends early, each reason once.
        self.stops: dict[str, None] = {}
        self.lost_a_worker = False

    def draws(self, examples: int | None) -> Iterator[_Draw]:
        """The next unit of whichever property has had the fewest."""
        started = [each.tally.units for each in self._progress]
        while not self.stops:
            unit, scenarios = min(started), SCENARIOS_PER_UNIT
            if examples is not None:
                scenarios = min(scenarios, examples - unit * SCENARIOS_PER_UNIT)
            if scenarios <= 0:
                return
            if reason := self._budget.spent():
                self.stops[reason] = None
                return
            index = started.index(unit)
            started[index] += 1
            yield _Draw(index, unit, scenarios)

    def take_in(self, job: _Draw | _Shrink, result: UnitResult | Shrunk | Lost) -> list[_Shrink]:
        """Gives the violations that are to be shrunk before the property's next unit counts."""
        progress, wanted = self._progress[job.property], []
        if isinstance(result, Lost):
            result = self._in_place_of(job, result)
        if isinstance(result, UnitResult):
            if result.stopped:
                self.stops[result.stopped], progress.cut_short = None, True
            wanted = [
                _Shrink(job.property, each)
                for key, each in result.violations.items()
                if progress.tally.wants(key, each, cut_short=progress.cut_short)
            ]
            progress.counts, progress.shrinking = result.counts, len(wanted)
        else:
            progress.cut_short |= result.cut_short
            progress.shrinking -= 1
            progress.tally.offer(result.found, cut_short=progress.cut_short)
        if not progress.shrinking:
            progress.count_unit()
        return wanted

    def _in_place_of(self, job: _Draw | _Shrink, lost: Lost) -> UnitResult | Shrunk:
        """A lost unit has searched nothing, and a violation is kept unshrunk."""
        settings = self._progress[job.property].tally.settings
        what = f"unit {job.unit + 1}" if isinstance(job, _Draw) else "shrinking a finding"
        reason = lost.reason if lost.late else f"{lost.reason} on {what} of {settings.checked.name}"
        if not lost.late and any(each.startswith(lost.reason) for each in self.stops):
            # The first of its kind stands for the others, of which a cluster can have thousands.
            reason = next(each for each in self.stops if each.startswith(lost.reason))
        self.stops[reason] = None
        self.lost_a_worker |= not lost.late
        if isinstance(job, _Draw):
            return UnitResult(stopped=reason)
        return shrunk(settings, job.violation, self._budget.ended(reason))
