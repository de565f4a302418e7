"""From one long recorded run to small counterexamples."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from schedcheck._counterexample import Counterexample
from schedcheck._errors import InputError
from schedcheck._minimise import minimise
from schedcheck._recording import Recording
from schedcheck._replay import Replay, witnesses_along
from schedcheck._scheduler import Model, Policy, Property
from schedcheck.search._budget import Budget
from schedcheck.search._goals import Witness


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
            signature = checked.name, witness.fault.kind, checked.cause(model, witness)
            found.setdefault(signature, Violation(model, checked, witness))
    return list(found.values())


def distil(violation: Violation, budget: Budget, *, keep_configuration: bool) -> Counterexample:
    return minimise(*violation, budget, keep_configuration=keep_configuration)
