"""Checking properties over every order of events in one scenario."""

from collections.abc import Sequence

from attrs import evolve

from schedcheck._analyses.driver import each_of
from schedcheck._analyses.recheck import advised
from schedcheck._analyses.result import Result
from schedcheck._analyses.search import Search
from schedcheck._analyses.survey import Summary, ViolatingRun
from schedcheck._findings.counterexample import Counterexample, confirmed
from schedcheck._findings.minimise import Evidence, minimise
from schedcheck._findings.replay import Replay, record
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
    """Removes each workload that the same run does not need. This only replays, never searches."""
    model, witness = evidence
    signature, run = signature_of(checked, *evidence), record(model, witness.trace)

    def shows(scenario: Scenario) -> Evidence | None:
        return ViolatingRun(scenario, *run).evidence(model.policy, checked, signature)

    return shrink(model.scenario, evidence, survey.thinner, shows, budget)[1]


def _shrunk(
    survey: Survey | None, checked: Property, evidence: Evidence, budget: Budget, *, keep: bool
) -> Counterexample:
    """The smallest form of a finding. One that stays too large to search is only thinned."""
    if survey and (survey.generates or survey.is_live):
        keep = True
        if not survey.is_small(evidence[0].scenario):
            evidence = _thinned(survey, checked, evidence, budget)
        if not survey.is_small(evidence[0].scenario):
            return confirmed(evidence[0], checked, evidence[1], minimal=False)
    return minimise(evidence[0], checked, evidence[1], budget, keep_configuration=keep)


def _qualified(
    survey: Survey | None, found: Counterexample, budget: Budget
) -> tuple[Counterexample, tuple[str, ...]]:
    """A finding in a live cluster, with what it assumes of the workloads that it leaves out."""
    if not (survey and survey.is_live):
        return found, ()

    def replays(scenario: Scenario) -> bool | None:
        if budget.spent():
            return None
        model = found._scheduler.model(scenario, found.policy)
        return Replay(model, found._steps, found.loop_start).divergence is None

    scenario, assumed = survey.qualified(found.scenario, replays)
    return evolve(found, scenario=scenario), assumed


def check_all(
    scenario: Scenario,
    policy: Policy,
    properties: Sequence[Property],
    budget: Budget,
    progress: Progress | None = None,
    *,
    keep_configuration: bool = False,
    processes: int | None = 1,
    with_remedies: bool = False,
) -> list[Result]:
    """`check` for several properties, which share the budget and, where they can, the search."""
    search = Search(policy, processes, progress)
    summaries = summaries_of(scenario, search, properties, budget)
    shrinking = budget.portion(SHRINKING) if with_remedies else budget
    results = results_of(
        scenario, search, properties, summaries, shrinking, keep_configuration=keep_configuration
    )
    if not with_remedies:
        return results
    return advised(scenario, search, properties, summaries, results, budget)


def summaries_of(
    scenario: Scenario, search: Search, properties: Sequence[Property], budget: Budget
) -> list[Summary]:
    """The first half of a check: the search, which leaves some of the time for shrinking."""
    survey = search.survey(scenario)
    searching = budget.portion(SURVEYING if survey and survey.generates else SEARCHING)
    return search.run(scenario, properties, searching)


def results_of(
    scenario: Scenario,
    search: Search,
    properties: Sequence[Property],
    summaries: Sequence[Summary],
    budget: Budget,
    *,
    keep_configuration: bool,
) -> list[Result]:
    """The second half of a check: shrinking what the search has found."""
    policy, survey = search.policy, search.survey(scenario)
    assumptions = scheduler_of(scenario).assumptions(scenario, policy)
    pairs = list(zip(properties, summaries, strict=True))
    seen = [(checked, each) for checked, summary in pairs for each in summary.evidence.values()]
    processes = search.processes_for(len(seen))

    def shrunk(index: int, budget: Budget) -> tuple[Counterexample, list[str]]:
        share = budget.portion(min(processes / min(len(seen) - index, 3), 1))
        found = _shrunk(survey, *seen[index], share, keep=keep_configuration)
        found, assumed = _qualified(survey, found, budget)
        notes = [f"{found.id} assumes that {each}." for each in assumed]
        notes += [f"{found.id} was not shrunk: {budget.why_ended}."] * bool(budget.why_ended)
        # A copy has no cached model, which could not be sent back.
        return evolve(found), notes

    findings = iter(each_of(shrunk, len(seen), processes, budget, (policy, *properties)))
    results = []
    for checked, summary in pairs:
        own = [next(findings) for _ in summary.evidence]
        results.append(
            Result(
                property_name=checked.name,
                policy=policy,
                scope=summary.scope,
                assumptions=(*assumptions, *summary.assumptions),
                states=summary.states,
                counterexamples=tuple(found for found, _ in own),
                gap=summary.gap,
                vacuous=summary.vacuous,
                notes=(*summary.notes, *(note for _, notes in own for note in notes)),
                details=summary.details,
            )
        )
    return results
