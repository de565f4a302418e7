"""Holding a stored counterexample against what it claims."""

from schedcheck._cli.output import warn
from schedcheck._findings.counterexample import from_recording
from schedcheck._findings.recording import Recording
from schedcheck._findings.replay import is_in_doubt, witnesses_along
from schedcheck._search.goals import Fault
from schedcheck.plugin import InputError, Model, Property


def faults_shown(recording: Recording, model: Model, checked: Property) -> list[Fault] | None:
    """The faults of a file's run, or None if only an earlier model found any in it.

    An edited file that shows none is refused. It is known by its id, which is a hash of the run.
    """
    run = model, checked.plan(model), recording.steps, recording.loop_start
    faults = [each.fault for each in witnesses_along(*run)]
    if faults or is_in_doubt(*run):
        return faults
    unbroken = f"{recording.source}: its steps do not break {checked.name}"
    if from_recording(recording, model.policy).id != recording.name:
        raise InputError(unbroken)
    warn(f"{unbroken} in today's model; the finding is told as an earlier schedcheck stored it.")
    return None
