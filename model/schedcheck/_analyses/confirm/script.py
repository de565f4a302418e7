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
    To win a race, a cycle is `held` open: this one, or else an idle one before this step of ours.
    It is held for `long` if a delayed event must come within it.
    """

    number: int
    event: str
    changes: Mapping[str, str]
    ours: bool
    owed: bool
    pace: Literal["rest", "soon", "now"]
    tie: bool
    round: int = 1
    held: Literal["", "short", "long"] = ""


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

    @property
    def difficulty(self) -> tuple[int, ...]:
        """Nothing helps with a tie, so those count most; then races and haste."""
        races = sum(cue.pace == "now" for cue in self.cues)
        haste = sum(cue.ours and cue.pace == "soon" for cue in self.cues)
        return sum(cue.tie for cue in self.cues), races, haste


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


def _with_holds(scheduler: Confirmable, cues: list[Cue]) -> tuple[Cue, ...]:
    """Holds every cycle on the way to a race, from our last step that needed no help."""
    held, racing, long = [], False, False
    for cue in reversed(cues):
        racing |= cue.pace == "now"
        long |= racing and cue.event in scheduler.delayed_events
        begins = cue.ours and cue.pace != "now"
        if racing and (begins or cue.event in scheduler.prompt_events):
            held.append(evolve(cue, held="long" if long else "short"))
            racing, long = not begins, False
        else:
            held.append(cue)
    return tuple(reversed(held))


def _script(scheduler: Confirmable, run: Counterexample, rounds: int) -> Script:
    cues = list(_cues(scheduler, run))
    lead_in = cues[: run.loop_start]
    loop = cues[len(lead_in) :]
    if any(cue.changes for cue in loop):
        cues += [evolve(cue, round=again) for again in range(2, rounds + 1) for cue in loop]
    deciding = max((cue.number for cue in lead_in if not cue.owed), default=0)
    return Script(run, _with_holds(scheduler, cues), deciding, scheduler.left_waiting(run._finding))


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
