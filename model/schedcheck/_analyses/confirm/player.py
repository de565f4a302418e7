"""One try at a script: acting on cue, and watching what the scheduler does."""

import time
from collections import Counter
from itertools import takewhile
from queue import Empty, SimpleQueue

from attrs import frozen

from schedcheck._analyses.confirm.script import Cue, Script
from schedcheck._findings.observed import REST, WRITE
from schedcheck._findings.recording import RecordedStep
from schedcheck.plugin import Cluster, Confirmable, Stage

Update = tuple[str, str] | Exception
"""A name with its status, or the reason why the watch has ended."""


@frozen
class Timing:
    """After `settle` seconds without a change, the scheduler is taken to be at rest."""

    settle: float
    rounds: int

    @property
    def glance(self) -> float:
        """Enough for a cycle that changes no status, and too little for a delayed event."""
        return self.settle / 10

    @property
    def watch(self) -> float:
        """How long nothing must happen for a wait to count as lasting."""
        return self.settle * 4

    @property
    def patience(self) -> float:
        """How long an expected change may take."""
        return self.settle * 8

    def hold(self, cue: Cue) -> float:
        """The least time for which a cycle is held open."""
        return self.settle if cue.held == "long" else 0


@frozen
class Departure:
    """The cluster did what is `seen`, or nothing, in place of the cue at `index` or `after` it."""

    index: int
    seen: str | None
    after: bool = False

    def is_before(self, index: int) -> bool:
        return self.index + self.after < index


@frozen
class Observation:
    """`churns` if evictions went on after a departure, with nothing new submitted."""

    steps: tuple[RecordedStep, ...]
    seconds: float
    departure: Departure | None
    churns: bool


class Player:
    def __init__(
        self,
        scheduler: Confirmable,
        cluster: Cluster,
        stage: Stage,
        updates: SimpleQueue[Update],
        timing: Timing,
    ) -> None:
        self._scheduler, self._cluster, self._stage = scheduler, cluster, stage
        self._updates, self._timing = updates, timing
        self._statuses: dict[str, str] = {}
        self._steps: list[RecordedStep] = []
        # The changes that are still to be seen, each with the index of its cue.
        self._expected: list[tuple[int, str, str]] = []

    def play(self, script: Script) -> Observation:
        start = time.monotonic()
        departure = self._follow(script)
        churns = bool(departure and not departure.is_before(script.deciding) and self._let_run())
        return Observation(tuple(self._steps), time.monotonic() - start, departure, churns)

    def _follow(self, script: Script) -> Departure | None:
        cues, timing = script.cues, self._timing
        for index, cue in enumerate(cues):
            if cue.ours and (departure := self._await_turn(cues, index)):
                return departure
            if cue.held:
                self._stage.occupy(self._cluster, timing.hold(cue), timing.patience)
            if cue.ours:
                self._stage.perform(self._cluster, cue.event)
            self._expected += [(index, *change) for change in cue.changes.items()]
        departure = self._catch_up()
        if departure or not script.ends_at_rest:
            return departure
        if departure := self._stays_quiet(timing.watch, len(cues) - 1):
            return departure
        self._steps.append(RecordedStep(REST, {}))
        return None

    def _await_turn(self, cues: tuple[Cue, ...], index: int) -> Departure | None:
        cue, previous = cues[index], cues[index - 1]
        if cue.pace != "rest" and index and previous.ours:
            return None
        if departure := self._catch_up():
            return departure
        if cue.pace == "now":
            return None
        if cue.pace == "soon":
            return self._stays_quiet(self._pause_after(cues[:index]), index - 1)
        if departure := self._stays_quiet(self._timing.settle, index - 1):
            return departure
        self._stamp_ahead(cues[index:])
        return None

    def _pause_after(self, past: tuple[Cue, ...]) -> float:
        """Long enough for the unseen events since the last visible one."""
        unseen = [cue.event for cue in takewhile(lambda cue: not cue.changes, reversed(past))]
        if self._scheduler.delayed_events.intersection(unseen):
            return self._timing.settle
        return self._timing.glance if unseen else 0

    def _stamp_ahead(self, coming: tuple[Cue, ...]) -> None:
        """Timestamps are whole seconds, so steps in quick succession get theirs beforehand."""
        ours = [cue for cue in coming if cue.ours]
        end = next((n for n, cue in enumerate(ours) if n and cue.pace == "rest"), len(ours))
        for cue in ours[:end] if end > 1 else ():
            if self._stage.prepare(self._cluster, cue.event):
                time.sleep(self._timing.settle)

    def _catch_up(self) -> Departure | None:
        """Waits for all that is expected. The changes of one cue may come in any order."""
        while self._expected:
            index = self._expected[0][0]
            change = self._next_change(self._timing.patience)
            if change is None:
                self._steps.append(RecordedStep(REST, {}))
                return Departure(index, None)
            if (index, *change) not in self._expected:
                return Departure(index, " is ".join(change))
            self._expected.remove((index, *change))
        return None

    def _stays_quiet(self, seconds: float, index: int) -> Departure | None:
        change = self._next_change(seconds)
        return Departure(index, " is ".join(change), after=True) if change else None

    def _next_change(self, seconds: float) -> tuple[str, str] | None:
        deadline = time.monotonic() + seconds
        while True:
            try:
                update = self._updates.get(timeout=max(0, deadline - time.monotonic()))
            except Empty:
                return None
            if isinstance(update, Exception):
                raise update
            name, status = update
            if (old := self._statuses.get(name, "")) != status:
                self._statuses[name] = status
                event = self._stage.event_behind(name, old, status) or WRITE
                self._steps.append(RecordedStep(event, {name: status}))
                return update

    def _let_run(self) -> bool:
        """Plays only the work's controllers from here on. True if evictions do not end."""
        evictions, timing = Counter[str](), self._timing
        while max(evictions.values(), default=0) < timing.rounds:
            owed = [e for each in self._statuses.items() if (e := self._stage.owed(*each))]
            change = self._next_change(timing.glance if owed else timing.watch)
            if change is None and owed:
                self._stage.perform(self._cluster, owed[0])
                change = self._next_change(timing.patience)
            if change is None:
                self._steps.append(RecordedStep(REST, {}))
                return False
            evictions[change[0]] += self._scheduler.is_eviction(change[1])
        return True
