"""A counterexample in a format of its scheduler's own."""

from typing import Any

from schedcheck._base.errors import InputError
from schedcheck._findings.counterexample import Counterexample, confirmed
from schedcheck._findings.narrowed import witness_among
from schedcheck._search.budget import Budget
from schedcheck.plugin import Exportable, Moves, Property, Run

STATES = 20_000


def exported(found: Counterexample, checked: Property | None, form: str) -> str:
    """With the property at hand, a run that is easier to bring about is looked for too."""
    scheduler = found._scheduler
    if not isinstance(scheduler, Exportable) or form not in scheduler.formats:
        raise InputError(
            f"cannot export for {form}: {scheduler.title} has no such format; see --help"
        )
    easier = _preferred(scheduler, found, checked) if checked else None
    runs = [found, easier] if easier else [found]
    return scheduler.export(
        form, [Run(found.id, found._subject, run._model, run._trace, run._story) for run in runs]
    )


def _preferred(
    scheduler: Exportable, found: Counterexample, checked: Property
) -> Counterexample | None:
    model = found._model
    plan = checked.plan(model)

    def moves(state: Any) -> Moves:
        return scheduler.preferred_moves(state, plan.system.moves(state))

    signature = found.kind, found.code
    witness = witness_among(moves, model, checked, plan, signature, Budget(STATES))
    return confirmed(model, checked, witness) if witness else None
