"""Checking properties over every order of events in one scenario."""

from collections.abc import Sequence
from typing import cast

from attrs import evolve

from schedcheck._analyses.coverage import Search
from schedcheck._analyses.recheck import advised
from schedcheck._analyses.result import Result
from schedcheck._analyses.survey import Sighting
from schedcheck._base.fan_out import each_of
from schedcheck._findings.counterexample import Counterexample, confirmed
from schedcheck._findings.minimise import Evidence, minimise
from schedcheck._findings.replay import record
from schedcheck._search.budget import Budget
from schedcheck._search.graph import Progress
from schedcheck._search.shrink import shrink
from schedcheck.plugin import Policy, Property, Scenario, Survey
from schedcheck.plugin._property import signature_of
from schedcheck.plugin._registry import policy_named, property_named, scheduler_of

DEFAULT_STATES = 2_000_000
# Shares of the time that is left. What searching does not take is for shrinking and remedies.
SEARCHING, SURVEYING, SHRINKING = 0.75, 0.6, 0.5


def check(
    scenario: Scenario,
    policy: Policy | str,
    property: Property | str,
    *,
    states: int | None = DEFAULT_STATES,
    seconds: float | None = None,
    keep_configuration: bool = False,
) -> Result:
    """Search every order of events, and shrink one counterexample of each kind and cause.

    `policy` is a release such as `"v0.19.2"`, or a derived policy. If no workload is waiting to
    be submitted, this searches for harmful ones, and `states` counts over all the sets tried.
    With `keep_configuration`, only a finding's workloads are shrunk.
    """
    scheduler = scheduler_of(scenario)
    policy, checked = policy_named(scheduler, policy), property_named(scheduler, property)
    budget = Budget.of(states, seconds)
    return check_all(scenario, policy, [checked], budget, keep_configuration=keep_configuration)[0]


def _thinned(survey: Survey, checked: Property, evidence: Evidence, budget: Budget) -> Evidence:
    """Without the workloads that the same run can do without. This needs no search."""
    model, witness = evidence
    signature, run = signature_of(checked, *evidence), record(model, witness.trace)

    def shows(scenario: Scenario) -> Evidence | None:
        return Sighting(scenario, *run).evidence(model.policy, checked, signature)

    return shrink(model.scenario, evidence, survey.thinner, shows, budget)[1]


def _shrunk(
    survey: Survey | None, checked: Property, evidence: Evidence, budget: Budget, *, keep: bool
) -> Counterexample:
    if survey and (survey.generates or survey.is_live):
        keep = True
        if not survey.is_small(evidence[0].scenario):
            evidence = _thinned(survey, checked, evidence, budget)
        if not survey.is_small(evidence[0].scenario):
            return confirmed(evidence[0], checked, evidence[1], minimal=False)
    return minimise(evidence[0], checked, evidence[1], budget, keep_configuration=keep)


def check_all(
    scenario: Scenario,
    policy: Policy,
    properties: Sequence[Property],
    budget: Budget,
    progress: Progress | None = None,
    *,
    keep_configuration: bool = False,
    processes: int = 1,
    with_remedies: bool = False,
) -> list[Result]:
    scheduler, search = scheduler_of(scenario), Search(policy, processes, progress)
    survey = search.survey(scenario)
    searching = budget.portion(SURVEYING if survey and survey.generates else SEARCHING)
    coverages = search.cover(scenario, properties, searching)
    assumptions = (
        *scheduler.assumptions(scenario, policy),
        *(survey.assumptions() if survey else ()),
    )
    shrinking = budget.portion(SHRINKING) if with_remedies else budget
    pairs = list(zip(properties, coverages, strict=True))
    seen = [(checked, each) for checked, coverage in pairs for each in coverage.evidence.values()]

    def shrunk(index: int) -> Counterexample:
        share = shrinking.portion(min(processes / min(len(seen) - index, 3), 1))
        # A policy need not be picklable, so it is left out on the way back.
        found = _shrunk(survey, *seen[index], share, keep=keep_configuration)
        return evolve(found, policy=cast(Policy, None))

    findings = iter(each_of(shrunk, len(seen), processes, shrinking.deadline))
    results = []
    for checked, coverage in pairs:
        found = [evolve(next(findings), policy=policy) for _ in coverage.evidence]
        results.append(
            Result(
                property_name=checked.name,
                policy=policy,
                scope=coverage.scope,
                assumptions=assumptions,
                states=coverage.states,
                counterexamples=tuple(found),
                gap=coverage.gap,
                vacuous=coverage.vacuous,
                notes=tuple(coverage.notes),
                details=coverage.details,
            )
        )
    if not with_remedies:
        return results
    return advised(scenario, search, properties, coverages, results, budget)
