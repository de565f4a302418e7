"""From one long recorded run to small counterexamples."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from schedcheck._base.errors import InputError, NotApplicable, Unmodelled
from schedcheck._findings.counterexample import Counterexample
from schedcheck._findings.minimise import is_same_harm, minimise
from schedcheck._findings.narrowed import witness_among
from schedcheck._findings.recording import Recording
from schedcheck._findings.replay import Replay, witnesses_along
from schedcheck._search.budget import Budget
from schedcheck._search.goals import Witness
from schedcheck._search.shrink import shrink
from schedcheck.plugin import Model, Moves, Policy, Property, Scenario, scheduler_named
from schedcheck.plugin._property import signature_of

STATES_NEAR_A_RUN = 2_000


class Violation(NamedTuple):
    model: Model
    checked: Property
    witness: Witness[Any, Any]


def _model(recording: Recording, policy: Policy) -> Model:
    """With the events that are optional, such as deletion, only if the run needs them."""
    scheduler, stated = recording.scheduler, recording.scenario()
    with recording.blamed():
        for scenario in (stated, scheduler.replaying(stated, policy).scenario):
            model = scheduler.model(scenario, policy, reduced=False)
            if not (divergence := Replay(model, recording.steps, recording.loop_start).divergence):
                return model
        raise InputError(f"not a run of the model of {policy.name}: {divergence}")


def violations_in(
    recording: Recording, policy: Policy, properties: Sequence[Property]
) -> list[Violation]:
    """The first violation of each property, kind and cause that the run shows."""
    model, steps, start = _model(recording, policy), recording.steps, recording.loop_start
    found: dict[tuple[str, str, str], Violation] = {}
    for checked in properties:
        for witness in witnesses_along(model, checked.plan(model), steps, start):
            signature = checked.name, *signature_of(checked, model, witness)
            found.setdefault(signature, Violation(model, checked, witness))
    return list(found.values())


def _on_similar_run(violation: Violation, scenario: Scenario, budget: Budget) -> Violation | None:
    """The same finding in another scenario, on a run much like the one that is known.

    Those of its events that are still enabled are taken, and the scheduler may go its own way
    from any of them.
    """
    known, checked, witness = violation
    try:
        model = scheduler_named(known.policy.system).model(scenario, known.policy, reduced=False)
        plan = checked.plan(model)
        state, taken = plan.system.initial, set()
        for event in (move.event for move in witness.trace.moves):
            if afters := [after for move, after in plan.system.moves(state) if move.event == event]:
                taken.add((state, event))
                state = afters[0]
    except (InputError, Unmodelled):
        return None

    def moves(state: Any) -> Moves:
        return [(m, s) for m, s in plan.system.moves(state) if m.fair or (state, m.event) in taken]

    signature = signature_of(checked, known, witness)
    near = budget.capped(STATES_NEAR_A_RUN)
    with suppress(NotApplicable):
        found = witness_among(moves, model, checked, plan, signature, near)
        if found and is_same_harm(checked, (known, witness), (model, found)):
            return Violation(model, checked, found)
    return None


def shrink_run(violation: Violation, budget: Budget, *, keep_configuration: bool) -> Counterexample:
    """The smallest counterexample of the violation's kind and cause.

    A recording's scenario is often too large to search, so it is first simplified with only runs
    like the recorded one being tried.
    """
    scheduler = scheduler_named(violation.model.policy.system)

    def simpler(scenario: Scenario) -> Iterable[Scenario]:
        return scheduler.simpler(scenario, keep_configuration=keep_configuration)

    def shows(scenario: Scenario) -> Violation | None:
        nonlocal violation
        similar = _on_similar_run(violation, scenario, budget)
        violation = similar or violation
        return similar

    shrink(violation.model.scenario, violation, simpler, shows, budget.portion(0.5))
    return minimise(*violation, budget, keep_configuration=keep_configuration)
