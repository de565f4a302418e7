"""A finding as cues: what to do to a cluster, when, and what it should then show."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from attrs import evolve, frozen

from schedcheck._findings.counterexample import Counterexample, confirmed
from schedcheck._findings.narrowed import witness_among
from schedcheck._findings.observed import visible_changes
from schedcheck._search.budget import Budget
from schedcheck.plugin import Confirmable, Moves, Property

STATES = 20_000


@frozen
class Cue:
    """Step `number` of a run, in some `round` of its loop. Unless it is `ours`, we wait for it.

    It comes when the scheduler is at `rest`, `soon` (before a delayed event), or `now` (before a
    prompt one). It is `owed` if it happens without a user. `changes` are those that the API shows.
    """

    number: int
    event: str
    changes: Mapping[str, str]
    ours: bool
    owed: bool
    pace: Literal["rest", "soon", "now"]
    tie: bool
    round: int = 1


@frozen
class Script:
    """From the cue at index `deciding` on, the scheduler has all it needs to do the harm.

    `waiting` names the work that never proceeds, if that is the harm.
    """

    run: Counterexample
    cues: tuple[Cue, ...]
    deciding: int
    waiting: str | None

    @property
    def loops(self) -> bool:
        return self.cues[-1].round > 1 if self.cues else False

    @property
    def ends_at_rest(self) -> bool:
        """Whether the harm lies in what does not happen after the last step."""
        return not self.loops and bool(self.waiting or not (self.cues and self.cues[-1].changes))

    @property
    def needs_luck(self) -> bool:
        return any(cue.pace == "now" or cue.tie for cue in self.cues)

    def wins_race_from(self, index: int) -> bool:
        """Whether this cue starts, from rest, a row of ours that must all land before a cycle."""
        first, following = self.cues[index], self.cues[index + 1 :]
        for cue in following if first.ours and first.pace == "rest" else ():
            if not cue.ours or cue.pace != "soon":
                return cue.ours and cue.pace == "now"
        return False

    @property
    def has_races(self) -> bool:
        return any(map(self.wins_race_from, range(len(self.cues))))

    @property
    def difficulty(self) -> tuple[int, ...]:
        """Races that nothing helps to win count most, then ties, other races and haste."""
        hard, races, helped = 0, 0, False
        for index, cue in enumerate(self.cues):
            helped = cue.ours and (helped or self.wins_race_from(index))
            hard += cue.pace == "now" and not helped
            races += cue.pace == "now"
        haste = sum(cue.ours and cue.pace == "soon" for cue in self.cues)
        return hard, sum(cue.tie for cue in self.cues), races, haste


def _due(state: Any, moves: Moves, events: frozenset[str]) -> Moves:
    return [(move, after) for move, after in moves if move.event in events and after != state]


def _cues(scheduler: Confirmable, run: Counterexample) -> Iterator[Cue]:
    model, prompt, delayed = run._model, scheduler.prompt_events, scheduler.delayed_events
    for number, (before, move, after) in enumerate(run._trace.steps(), 1):
        moves = model.moves(before)
        pace: Literal["rest", "soon", "now"] = "soon" if _due(before, moves, delayed) else "rest"
        if move.event not in prompt and _due(before, moves, prompt):
            pace = "now"
        changes = visible_changes(scheduler, model, before, move, after)
        tie = len({new for other, new in moves if other.event == move.event}) > 1
        ours = move.event not in prompt | delayed
        yield Cue(number, move.event, changes, ours, move.fair, pace, tie)


def _script(scheduler: Confirmable, run: Counterexample, rounds: int) -> Script:
    cues = list(_cues(scheduler, run))
    lead_in = cues[: run.loop_start]
    loop = cues[len(lead_in) :]
    if any(cue.changes for cue in loop):
        cues += [evolve(cue, round=again) for again in range(2, rounds + 1) for cue in loop]
    deciding = max((cue.number for cue in lead_in if not cue.owed), default=0)
    return Script(run, tuple(cues), deciding, scheduler.left_waiting(run._finding))


def _easier_runs(
    scheduler: Confirmable, found: Counterexample, checked: Property
) -> Iterator[Counterexample]:
    """Runs with the same finding in which the scheduler is kept waiting less and less."""
    model, prompt, delayed = found._model, scheduler.prompt_events, scheduler.delayed_events
    plan = checked.plan(model)

    def unhurried(state: Any) -> Moves:
        moves = plan.system.moves(state)
        return _due(state, moves, prompt) or _due(state, moves, delayed) or moves

    def without_races(state: Any) -> Moves:
        moves = plan.system.moves(state)
        return _due(state, moves, prompt) or moves

    def without_early_timers(state: Any) -> Moves:
        moves = plan.system.moves(state)
        barred = delayed if _due(state, moves, prompt) else ()
        return [pair for pair in moves if pair[0].event not in barred]

    for allowed in (unhurried, without_races, without_early_timers):
        signature = found.kind, found.code
        if witness := witness_among(allowed, model, checked, plan, signature, Budget(STATES)):
            yield confirmed(model, checked, witness)


def scripts_for(scheduler: Confirmable, found: Counterexample, rounds: int) -> list[Script]:
    """The stored run and others that show the same finding, the easiest to bring about first."""
    checked = found._property
    runs = [found, *(_easier_runs(scheduler, found, checked) if checked else ())]
    different = {(run._steps, run.loop_start): run for run in reversed(runs)}
    scripts = [_script(scheduler, run, rounds) for run in different.values()]
    scripts.sort(key=lambda script: (script.difficulty, script.run is not found))
    return [each for each in scripts if each.needs_luck == scripts[0].needs_luck]
