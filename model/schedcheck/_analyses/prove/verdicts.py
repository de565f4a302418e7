"""Running a question over one shape or many, and putting the reports together."""

from collections.abc import Sequence
from typing import Any, cast

from schedcheck._analyses.prove.examples import Example, Examples
from schedcheck._analyses.prove.problem import Problem, Question
from schedcheck._analyses.prove.proof import Report, search
from schedcheck._analyses.result import Result
from schedcheck._base.text import counted
from schedcheck._findings.examine import Signature
from schedcheck._search.budget import Budget
from schedcheck._search.graph import Progress
from schedcheck._symbolic.terms import Point
from schedcheck.plugin import Property, Scenario

# The share of the time for searching; the rest is for small numbers and conditions.
SEARCHING = 0.85


def decide(
    question: Question,
    scenarios: Sequence[Scenario],
    budget: Budget,
    workers: int | None = 1,
    progress: Progress | None = None,
) -> list[Result]:
    """One result for each property. `progress` counts shapes, or the steps of a single one."""
    searching = budget.portion(SEARCHING)
    if len(scenarios) == 1:
        reports = {0: search(question, scenarios[0], searching, progress)}
    else:
        reports = _search_all(question, scenarios, searching, workers, progress)
    columns = [
        {number: reports[number][index] for number in sorted(reports)}
        for index in range(len(question.properties))
    ]
    results = []
    for index, checked in enumerate(question.properties):
        left = sum(any(each.causes for each in column.values()) for column in columns[index:])
        share = budget.portion(1 / max(left, 1))
        results.append(_result(question, checked, scenarios, columns[index], share))
    return results


def _search_all(
    question: Question,
    scenarios: Sequence[Scenario],
    budget: Budget,
    workers: int | None,
    progress: Progress | None,
) -> dict[int, list[Report]]:
    """Those that the budget does not reach are left out."""
    from schedcheck._analyses.hunt.pools import Lost, local

    reports: dict[int, list[Report]] = {}
    started = 0
    with local(workers, len(scenarios)) as pool:
        try:
            while True:
                while started < len(scenarios) and pool.room() > 0 and not budget.spent():
                    pool.start(started, search, cast(Any, question), scenarios[started], budget)
                    started += 1
                if len(reports) == started:
                    break
                number, reports[number] = pool.finished(None)
                if progress:
                    progress(len(reports))
        except Lost:
            pass  # The verdict says how many shapes were left.
    return reports


def _verdict(report: Report | None) -> str:
    if report is not None and report.causes:
        return "violated"
    return "undecided" if report is None or report.gap else "holds"


def _result(
    question: Question,
    checked: Property,
    scenarios: Sequence[Scenario],
    reports: dict[int, Report],
    budget: Budget,
) -> Result:
    scheduler, policy = question.scheduler, question.policy
    firsts: dict[Signature, tuple[Scenario, Point]] = {}
    for number in sorted(reports, key=lambda number: scheduler.size(scenarios[number])):
        for signature, point in reports[number].causes.items():
            firsts.setdefault(signature, (scenarios[number], point))
    examples: list[Example] = []
    for signature, (scenario, point) in firsts.items():
        share = budget.portion(1 / (len(firsts) - len(examples)))
        finder = Examples(Problem(question, scenario), checked, share)
        examples.append(finder.example(signature, point))
    verdicts = [_verdict(reports.get(number)) for number in range(len(scenarios))]
    gaps = [each.gap for each in reports.values() if each.gap]
    gaps += ["the budget ran out before they were reached"] * (len(scenarios) - len(reports))
    gap = gaps[0] if gaps else None
    regions, notes = sum(each.regions for each in reports.values()), list(map(str, examples))
    shape = question.shape(scenarios[0])
    if len(scenarios) == 1:
        described = question.prover.describe_shapes([shape.scenario])
        scope = f"{scheduler.scope(shape.scenario)}: {described}"
    else:
        scope = f"every order of events in {question.prover.describe_shapes(scenarios)}"
        gap = gap and f"{len(gaps):,} of {len(scenarios):,} shapes were not covered: {gap}"
        tally = (f"{word} {verdicts.count(word):,}" for word in sorted(set(verdicts)))
        notes.insert(0, f"Shapes: {', '.join(tally)}.")
    if not (gap or examples):
        notes.append(f"The numbers fall into {counted(regions, 'region')}, and each was searched.")
    idle = not (gap or examples or any(each.exercised for each in reports.values()))
    assumed = [text for each in scenarios for text in scheduler.assumptions(each, policy)]
    assumed += [text for each in reports.values() for text in each.assumptions]
    return Result(
        property_name=checked.name,
        policy=policy,
        scope=f"{scope}; for {shape.values}",
        assumptions=tuple(dict.fromkeys(assumed)),
        states=sum(each.states for each in reports.values()),
        counterexamples=tuple(each.counterexample for each in examples),
        gap=gap,
        vacuous=checked.plan(scheduler.model(shape.scenario, policy)).idle if idle else None,
        notes=tuple(notes),
        details={
            "regions": regions,
            "steps": sum(each.steps for each in reports.values()),
            "conditions": [each.to_json() for each in examples],
            "shapes": [
                {"shape": question.prover.describe_shapes([each]), "verdict": verdict}
                for each, verdict in zip(scenarios, verdicts, strict=True)
            ],
        },
    )
