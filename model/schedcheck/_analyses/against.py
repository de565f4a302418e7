"""What another release or policy does with a counterexample's scenario."""

from collections.abc import Sequence
from typing import Any

from attrs import evolve

from schedcheck._base.errors import Unmodelled
from schedcheck._base.text import counted
from schedcheck._findings.counterexample import Counterexample, confirmed
from schedcheck._findings.examine import Examiner
from schedcheck._findings.facts import OtherRun
from schedcheck._findings.replay import Divergence, Replay, witnesses_along
from schedcheck._search.budget import Budget
from schedcheck.plugin import Model, Policy, Property, Scenario, Story, Trace
from schedcheck.plugin._property import signature_of

STATES = 200_000
MOST_FURTHER_STEPS = 20


def run_under(found: Counterexample, other: Policy, checked: Property | None) -> OtherRun:
    """That a policy cannot take the very same steps says little, so the scenario is searched."""
    scenario, lacking = found._scheduler.carried_to(found.scenario, other)
    model = found._scheduler.replaying(scenario, other)
    replay = Replay(model, found._steps, found.loop_start)
    own, violated, verdict = _verdict(found, scenario, other, checked)
    verdict += "".join(f" It has no feature gate {gate}." for gate in lacking)
    if own:
        # A run of its own is compared with the steps as they are stored.
        shown, story, parting = found, own._story, _first_difference(found, own)
        summary = f"Its own run is shown, which differs from step {parting} on."
    else:
        shown, story = _unrolled(found, replay), _same_events(found, model, replay)
        parting = replay.divergence.index + 1 if replay.divergence else None
        summary = _how(replay.divergence) if replay.divergence else ""
    return OtherRun(
        policy=other.name,
        story=story,
        original=shown._story,
        diverges_at=parting,
        violated=violated,
        verdict=verdict,
        summary=summary if parting else "It takes the same steps.",
    )


def _verdict(
    found: Counterexample, scenario: Scenario, other: Policy, checked: Property | None
) -> tuple[Counterexample | None, bool | None, str]:
    """The other's own counterexample, whether it has one, and that in a sentence."""
    name = found._finding.property
    unknown = f"Whether {other.name} violates {name} is undecided"
    if checked is None:
        return None, None, f"{unknown}: pass the property with --property module:name."
    model = found._scheduler.model(scenario, other, reduced=False)
    if along := list(witnesses_along(model, checked.plan(model), found._steps, found.loop_start)):
        witness = min(along, key=lambda each: signature_of(checked, model, each)[1] != found.code)
        same = confirmed(model, checked, witness)
        own = evolve(same, steps=found._steps, loop_start=found.loop_start)
    else:
        result = Examiner(scenario, other, shortest=True).examine(checked, Budget(STATES))
        if not result.witnesses and result.gap:
            return None, None, f"{unknown}: {result.gap}."
        if not result.witnesses:
            states = counted(len(result.graph.states), "state")
            return None, False, f"On {other.name}, {name} holds here (all {states} searched)."
        best = min(
            result.witnesses, key=lambda each: (each[1] != found.code, each[0] != found.kind)
        )
        own = confirmed(result.model, checked, result.witnesses[best])
    how = "for the same cause" if own.code == found.code else f"for another cause ({own.code})"
    return own, True, f"{other.name} violates {name} too, {how}."


def _first_difference(found: Counterexample, own: Counterexample) -> int | None:
    mine, theirs = ([(s.event, s.changes) for s in each._steps] for each in (found, own))
    if mine == theirs:
        return None
    pairs = enumerate(zip(mine, theirs, strict=False))
    return 1 + next((n for n, (a, b) in pairs if a != b), min(len(mine), len(theirs)))


def _same_events(found: Counterexample, model: Model, replay: Replay) -> Story:
    if not replay.divergence:
        return found._scheduler.tell(model, Replay(model, found._steps).trace)
    trace = replay.own_way
    later = [move.event for move in found._trace.moves[len(trace.moves) :] if not move.fair]
    return found._scheduler.tell(model, _continued(model, trace, later))


def _continued(model: Model, trace: Trace[Any, Any], later: Sequence[str]) -> Trace[Any, Any]:
    """The trace, then whatever the scheduler owes, with the `later` events when it is idle."""
    states, moves, waiting = list(trace.states), list(trace.moves), list(later)
    for _ in range(MOST_FURTHER_STEPS):
        try:
            enabled = model.moves(states[-1])
        except Unmodelled:
            break
        owed = (each for each in enabled if each[0].fair and each[1] not in states)
        given = (each for each in enabled if waiting and each[0].event == waiting[0])
        if (step := next(owed, None) or next(given, None)) is None:
            break
        if not step[0].fair:
            del waiting[0]
        moves.append(step[0])
        states.append(step[1])
    return Trace(tuple(states), tuple(moves))


def _unrolled(found: Counterexample, replay: Replay) -> Counterexample:
    """The same run, with as many rounds of its loop spelt out as the other policy joins in."""
    if not replay.divergence or found.loop_start is None:
        return found
    extra = (replay.divergence.round - 1) * (len(found._steps) - found.loop_start)
    steps = tuple(replay.steps[: len(found._steps) + extra])
    return evolve(found, steps=steps, loop_start=found.loop_start + extra)


def _how(divergence: Divergence) -> str:
    how = "has another outcome" if divergence.instead else "cannot happen"
    how = f"is not modelled ({divergence.unmodelled})" if divergence.unmodelled else how
    return f"It diverges at step {divergence.index + 1}, where “{divergence.step.event}” {how}."
