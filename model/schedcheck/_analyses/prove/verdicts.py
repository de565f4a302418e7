"""Running a question over one shape or many, and putting the reports together."""

from collections.abc import Sequence
from functools import cache
from math import ceil, inf

from schedcheck._analyses.driver import Driver, each_of, until_spent
from schedcheck._analyses.prove.examples import Example, Examples, WorkedOut
from schedcheck._analyses.prove.problem import Problem, Question
from schedcheck._analyses.prove.proof import Report, search
from schedcheck._analyses.result import Result
from schedcheck._base.interrupt import INTERRUPTED
from schedcheck._base.pool import Lost, cores
from schedcheck._base.text import counted, part_of
from schedcheck._findings.examine import Signature
from schedcheck._search.budget import Budget
from schedcheck._search.graph import Progress
from schedcheck._symbolic.sweep import CHEAP_STEPS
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
    missing: list[str] = []
    if len(scenarios) == 1:
        reports = {0: search(question, scenarios[0], searching, progress, workers)}
    else:
        reports, missing = _search_all(question, scenarios, searching, workers, progress)
    columns = [
        {number: reports[number][index] for number in sorted(reports)}
        for index in range(len(question.properties))
    ]
    examples = _examples(question, scenarios, columns, budget, workers)
    return [
        _result(question, checked, scenarios, column, missing, shown)
        for checked, column, shown in zip(question.properties, columns, examples, strict=True)
    ]


def _examples(
    question: Question,
    scenarios: Sequence[Scenario],
    columns: Sequence[dict[int, Report]],
    budget: Budget,
    workers: int | None,
) -> list[list[Example]]:
    """For each property, one for each kind and cause, from the smallest shape that has it."""
    firsts: dict[tuple[int, Signature], int] = {}
    for index, reports in enumerate(columns):
        for number in sorted(reports, key=lambda n: question.scheduler.size(scenarios[n])):
            for signature in reports[number].causes:
                firsts.setdefault((index, signature), number)
    report = {key: columns[key[0]][number] for key, number in firsts.items()}
    worked_out = {(index, s): each.examples.get(s) for (index, s), each in report.items()}
    wanted = [key for key, done in worked_out.items() if done is None]
    # For small shapes, starting workers takes longer than they save.
    large = any(report[key].steps > CHEAP_STEPS for key in wanted)
    processes = (workers or cores()) if large else 1

    @cache
    def finder(index: int, number: int) -> Examples:
        return Examples(Problem(question, scenarios[number]), question.properties[index])

    def work_out(place: int, budget: Budget) -> WorkedOut:
        index, signature = key = wanted[place]
        share = budget.portion(1 / ceil((len(wanted) - place) / processes))
        point = report[key].causes[signature]
        return finder(index, firsts[key]).worked_out(signature, point, share)

    worked_out |= zip(wanted, each_of(work_out, len(wanted), processes, budget), strict=True)
    examples: list[list[Example]] = [[] for _ in columns]
    for (index, signature), done in worked_out.items():
        assert done is not None
        examples[index].append(finder(index, firsts[index, signature]).example(signature, done))
    return examples


def _search_all(
    question: Question,
    scenarios: Sequence[Scenario],
    budget: Budget,
    workers: int | None,
    progress: Progress | None,
) -> tuple[dict[int, list[Report]], list[str]]:
    """The reports by the number of their shape, and for each shape that has none, the reason."""
    reports: dict[int, list[Report]] = {}
    missing = []

    def work(number: int) -> list[Report]:
        return search(question, scenarios[number], budget)

    processes = min(workers or cores(), len(scenarios))
    # A shape that is violated replays that after the deadline, which is worth waiting for.
    with Driver(work, processes, budget, grace=inf) as driver:
        for number, result in driver.run(until_spent(budget, range(len(scenarios)))):
            if not isinstance(result, Lost):
                reports[number] = result
            elif result.late:
                missing.append(result.reason)
            else:
                shape = question.prover.describe_shapes([scenarios[number]])
                missing.append(f"{result.reason} on shape {number + 1} ({shape})")
            if progress:
                progress(number + 1)
    stop = budget.stopped_by() or "the budget ran out"
    unreached = len(scenarios) - len(reports) - len(missing)
    return reports, missing + [f"{stop} before they were reached"] * unreached


def _verdict(report: Report | None) -> str:
    if report is not None and report.causes:
        return "violated"
    return "undecided" if report is None or report.gap else "holds"


def _result(
    question: Question,
    checked: Property,
    scenarios: Sequence[Scenario],
    reports: dict[int, Report],
    missing: Sequence[str],
    examples: Sequence[Example],
) -> Result:
    """One property's verdict on all the shapes. `missing` says why some have no report."""
    scheduler, policy = question.scheduler, question.policy
    verdicts = [_verdict(reports.get(number)) for number in range(len(scenarios))]
    gaps = [each.gap for each in reports.values() if each.gap]
    # One shape stands for those that were begun, but no loss or interruption goes unsaid.
    stops = [each for each in gaps if each.startswith(INTERRUPTED)]
    gap = "; ".join(dict.fromkeys([*gaps[:1], *stops[:1], *missing])) or None
    gaps += missing
    regions, notes = sum(each.regions for each in reports.values()), list(map(str, examples))
    shape, *others = map(question.shape, scenarios)
    # A pin without a value keeps each shape's own number.
    values = "; or, in other shapes, ".join(dict.fromkeys(s.values for s in (shape, *others)))
    if len(scenarios) == 1:
        described = question.prover.describe_shapes([shape.scenario])
        scope = f"{scheduler.scope(shape.scenario)}: {described}"
    else:
        scope = f"every order of events in {question.prover.describe_shapes(scenarios)}"
        gap = gap and f"{len(gaps):,} of {len(scenarios):,} shapes were not covered: {gap}"
        tally = (f"{word} {verdicts.count(word):,}" for word in sorted(set(verdicts)))
        notes.insert(0, f"Shapes: {', '.join(tally)}.")
    scope = f"{part_of(scope)}; for some numbers out of " if gap else f"{scope}; for "
    if not (gap or examples):
        notes.append(f"The numbers fall into {counted(regions, 'region')}, and each was searched.")
    idle = not (gap or examples or any(each.exercised for each in reports.values()))
    assumed = [text for each in scenarios for text in scheduler.assumptions(each, policy)]
    assumed += [text for each in reports.values() for text in each.assumptions]
    return Result(
        property_name=checked.name,
        policy=policy,
        scope=scope + values,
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
