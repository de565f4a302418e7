"""The searches that a finding's page needs."""

from collections.abc import Iterable, Sequence

from attrs import evolve

from schedcheck._analyses.bisect import affected
from schedcheck._analyses.driver import each_of
from schedcheck._analyses.remedies import advise
from schedcheck._base.errors import InputError
from schedcheck._base.pool import cores
from schedcheck._findings.counterexample import Counterexample, from_recording
from schedcheck._findings.facts import AffectedReleases, Searched
from schedcheck._findings.recording import Recording
from schedcheck._findings.replay import witnesses_along
from schedcheck._search.budget import UNLIMITED, Budget
from schedcheck.plugin import Policy, Property

_REFUSED = "The model no longer accepts this scenario."


def completed(
    found: Counterexample, budget: Budget = UNLIMITED, checked: Property | None = None
) -> Counterexample:
    """The finding with its remedies and affected releases, or as much as the budget allows.

    `checked` defaults to the finding's own property.
    """
    if found._remedies is None:
        found = advise(found, checked, budget).attached_to(found)
    if found._releases is not None:
        return found
    policy = found._as_stored.policy
    if policy.name != policy.release:
        return evolve(found, releases=AffectedReleases())
    if (result := affected(found, checked, budget)) is None:
        return found
    sentence = " ".join((result.sentence, *result.notes))
    return evolve(found, releases=AffectedReleases(result.having("same"), sentence))


def all_completed(findings: Sequence[Counterexample], sharers: int = 1) -> list[Counterexample]:
    """`completed` for each, on this process's part of the cores, which so many `sharers` use."""

    def searched(index: int, budget: Budget) -> Searched | None:
        found = completed(findings[index])
        if found._remedies is None or found._releases is None:
            return None
        return Searched(found._remedies, found._removed_by, found._releases)

    results = each_of(searched, len(findings), max(cores() // sharers, 1), UNLIMITED)
    pairs = zip(findings, results, strict=True)
    return [evolve(found, **each._asdict()) if each else completed(found) for found, each in pairs]


def reopened(
    stored: Recording, policies: Iterable[Policy], properties: Iterable[Property]
) -> Counterexample | str:
    """A stored counterexample, or why there is none any more."""
    data, scheduler = stored.data, stored.scheduler
    wanted = scheduler.name, stored.release, data.get("policy")
    policy = next((p for p in policies if (p.system, p.release, p.name) == wanted), None)
    if "policy" in data and policy is None:
        return f"The policy {data['policy']} is no longer defined."
    own = next((each for each in properties if each.name == data["property"]), None)
    checked = scheduler.properties.get(data["property"], own)
    if checked is None:
        return f"The property {data['property']} is no longer defined."
    try:
        found = from_recording(stored, policy, checked if checked is own else None)
    except InputError:
        return _REFUSED
    return why_withdrawn(found, checked) or found


def why_withdrawn(found: Counterexample, checked: Property) -> str | None:
    """Why a stored counterexample is none in today's model, or None if it still is one."""
    try:
        model = found._model
    except InputError:
        return _REFUSED
    if not any(witnesses_along(model, checked.plan(model), found._steps, found.loop_start)):
        return f"In today's model these steps do not happen, or do not break {checked.name}."
    return None
