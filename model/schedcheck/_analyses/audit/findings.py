"""From an audit's many violations to one finding for each cause, and a result for each property."""

from collections.abc import Sequence

from attrs import frozen

from schedcheck._analyses.audit.baseline import Baseline
from schedcheck._analyses.audit.cases import Example, at_least
from schedcheck._analyses.audit.coverage import Coverage, Subject, Violation
from schedcheck._analyses.audit.scope import scope_details, scope_lines
from schedcheck._analyses.result import Result
from schedcheck._findings.counterexample import Counterexample, confirmed
from schedcheck._findings.minimise import Evidence, minimise
from schedcheck._search.budget import Budget
from schedcheck.plugin import Property, Severity
from schedcheck.plugin._registry import scheduler_of


@frozen
class Found:
    """One cause of one property's violation, and every queue in which it was seen.

    `new_in` are those in which the baseline does not have it. Without a baseline that is all.
    One that is `in_rollout` happens on the way from the baseline, and at neither end.
    """

    counterexample: Counterexample
    queues: tuple[str, ...]
    new_in: tuple[str, ...]
    workloads: str
    in_rollout: bool = False


def _in_the_input(subject: Subject, checked: Property, example: Example) -> Evidence:
    """The violation in the user's own queues. A case has merged those that it leaves idle."""
    for scenario in map(subject.plan.restored, (example.busy, example.scenario)):
        run = example.moved_to(scenario).run
        if evidence := run.evidence(subject.policy, checked, example.signature):
            return evidence
    raise RuntimeError(f"a bug in schedcheck: this does not replay: {example}")


def _found(
    coverage: Coverage,
    checked: Property,
    violations: Sequence[Violation],
    baseline: Baseline | None,
    budget: Budget,
    shrunk_from: Severity,
) -> Found:
    subject = coverage.subject
    size = scheduler_of(subject.scenario).size
    new = {each: baseline.new_in(each) if baseline else each.queues for each in violations}
    # The first are the plainest: simple requests come before others, and round sizes before z3's.
    example = min(violations, key=lambda each: (not new[each], size(each.example.busy)[0])).example
    model, witness = _in_the_input(subject, checked, example)
    if at_least(example.severity, shrunk_from) and any(new.values()):
        found = minimise(model, checked, witness, budget, keep_configuration=True)
    else:
        found = confirmed(model, checked, witness, minimal=False)
    return Found(
        found,
        tuple(sorted({queue for each in violations for queue in each.queues})),
        tuple(sorted({queue for queues in new.values() for queue in queues})),
        subject.plan.describe(found.scenario),
    )


def findings_of(
    coverage: Coverage,
    checked: Property,
    baseline: Baseline | None,
    budget: Budget,
    shrunk_from: Severity,
) -> list[Found]:
    """Only those that are new and at least `shrunk_from` are shrunk."""
    by_code: dict[str, list[Violation]] = {}
    for each in coverage.violations:
        if each.example.property_name == checked.name:
            by_code.setdefault(each.code, []).append(each)
    return [_found(coverage, checked, v, baseline, budget, shrunk_from) for v in by_code.values()]


def result_of(
    coverage: Coverage, checked: Property, findings: Sequence[Found], assumed: Sequence[str]
) -> Result:
    subject, name = coverage.subject, checked.name
    scheduler, outcomes = scheduler_of(subject.scenario), list(coverage.outcomes())
    heading, *families = scope_lines(coverage, name)
    gap, vacuous = coverage.gap(name), None
    if not (gap or findings or any(name in each.exercised for each in outcomes)):
        vacuous = checked.plan(scheduler.model(subject.scenario, subject.policy)).idle
    return Result(
        property_name=name,
        policy=subject.policy,
        scope=". ".join((heading, *families)),
        assumptions=(
            *assumed,
            *scheduler.assumptions(subject.scenario, subject.policy),
            *sorted({text for each in outcomes for text in each.assumptions}),
        ),
        states=sum(each.states.get(name, 0) for each in outcomes),
        counterexamples=tuple(each.counterexample for each in findings),
        gap=gap,
        vacuous=vacuous,
        notes=tuple(subject.plan.notes()),
        details=scope_details(coverage, name),
    )
