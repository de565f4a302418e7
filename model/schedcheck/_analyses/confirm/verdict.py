"""What one try shows, in a word and in a sentence."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from attrs import evolve, frozen

from schedcheck._analyses.confirm.player import Observation
from schedcheck._analyses.confirm.script import Script
from schedcheck._base.text import counted
from schedcheck._findings.observed import WRITE, unexplained
from schedcheck._findings.recording import statuses_after
from schedcheck.plugin import Confirmable

Outcome = Literal["harm", "no harm", "undecided", "skipped"]


@frozen
class Try:
    script: Script
    observation: Observation
    outcome: Outcome
    sentence: str


def judged(scheduler: Confirmable, script: Script, seen: Observation) -> Try:
    outcome, sentence = _judged(scheduler, script, seen)
    return Try(script, seen, outcome, sentence)


def _judged(scheduler: Confirmable, script: Script, seen: Observation) -> tuple[Outcome, str]:
    if seen.departure is None:
        return "harm", _harm(scheduler, script, seen)
    departure = _departure(script, seen)
    if seen.departure.is_before(script.deciding):
        return "undecided", f"{departure}; that is before the deciding step"
    loop = [cue for cue in script.cues if cue.round > 1]
    is_loop_of_evictions = loop and all(cue.owed for cue in loop)
    still_waits = script.waiting is not None and script.waiting in _never_served(scheduler, seen)
    if seen.churns and is_loop_of_evictions and (still_waits or not script.waiting):
        return "harm", f"{_harm(scheduler, script, seen)}, in another order than the model's"
    if seen.churns:
        return "undecided", f"{departure}; then evictions did not end"
    if still_waits:
        return "undecided", f"{departure}; but {script.waiting} got no quota"
    # A pass needs something that the release with the harm could not have done.
    if not unexplained(scheduler, script.run._model, seen.steps):
        return "undecided", f"{departure}; a race or a tie may have gone the other way"
    missing = script.cues[seen.departure.index].changes.values()
    if _is_silent(script, seen) and not any(map(scheduler.is_eviction, missing)):
        return "undecided", f"{departure}; nothing else got the quota either"
    served = f"{script.waiting} got quota, and " if script.waiting else ""
    return "no harm", f"{departure}; then {served}the cluster came to rest"


def _is_silent(script: Script, seen: Observation) -> bool:
    """Whether all that speaks for a pass is a write that did not come in time."""
    return not script.waiting and seen.departure is not None and seen.departure.seen is None


def most_telling(tries: Sequence[Try]) -> Try:
    """The try on which a finding's outcome rests."""

    def rank(each: Try) -> tuple[int, bool, int]:
        departure = each.observation.departure
        return (
            ("harm", "no harm", "undecided").index(each.outcome),
            _is_silent(each.script, each.observation),
            -departure.index if departure else 0,
        )

    best = min(tries, key=rank)
    # A scheduler that stalls is silent too, but hardly at the same step in every try.
    is_lone_silence = _is_silent(best.script, best.observation) and any(
        each.outcome != best.outcome for each in tries
    )
    if best.outcome == "no harm" and is_lone_silence:
        doubt = "but not in every try, so the scheduler may only have stalled"
        return evolve(best, outcome="undecided", sentence=f"{best.sentence}; {doubt}")
    return best


def _never_served(scheduler: Confirmable, seen: Observation) -> list[str]:
    written = {name for step in seen.steps if step.event == WRITE for name in step.changes}
    statuses = statuses_after(seen.steps)
    return [w for w, status in statuses.items() if status == scheduler.pending and w not in written]


def _harm(scheduler: Confirmable, script: Script, seen: Observation) -> str:
    seconds = f"{seen.seconds:.0f} s"
    if not script.loops:
        if script.waiting:
            return f"{script.waiting} was still pending when the cluster had come to rest"
        last = next((cue.changes for cue in reversed(script.cues) if cue.changes), {})
        return f"the cluster took every step, and at the last {_said(dict(last))}"
    changes = [change for step in seen.steps for change in step.changes.items()]
    evicted = Counter(name for name, status in changes if scheduler.is_eviction(status))
    what = " and ".join(f"{w} was evicted {counted(n, 'time')}" for w, n in evicted.most_common())
    what = what or f"the loop went round {counted(script.cues[-1].round, 'time')}"
    starved = " and ".join(_never_served(scheduler, seen))
    return f"{what} in {seconds}" + (f", and {starved} never got quota" if starved else "")


def _said(changes: dict[str, str]) -> str:
    return " and ".join(f"{name} is {status}" for name, status in changes.items())


def _departure(script: Script, seen: Observation) -> str:
    assert seen.departure
    index, did = seen.departure.index, seen.departure.seen or "nothing happened"
    cue = script.cues[index]
    place = f"step {cue.number} ({cue.event}){f' of round {cue.round}' * (cue.round > 1)}"
    if seen.departure.after:
        return f"after {place} the model writes nothing more, but on the cluster {did}"
    return f"at {place} the model says {_said(dict(cue.changes))}, but on the cluster {did}"
