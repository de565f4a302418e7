"""An audit in an operator's words: whether to worry, what to change, and then the findings."""

import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from attrs import frozen

from schedcheck._analyses.audit import Report
from schedcheck._analyses.audit.findings import Found
from schedcheck._analyses.audit.remedy import Remedy
from schedcheck._analyses.audit.scope import scope_lines
from schedcheck._base.text import counted
from schedcheck._k8s.notes import listed
from schedcheck.plugin import Severity
from schedcheck.plugin._registry import scheduler_of


@frozen
class Entry:
    """One cause. Several properties may have it, and the first is told."""

    property_name: str
    code: str
    queues: str
    cause: str
    headline: str
    workloads: str
    page: Path | None


@frozen
class Summary:
    """`advice` has labelled sentences. With a baseline, the entries are only what is new."""

    verdict: str
    advice: Sequence[tuple[str, str]]
    errors: Sequence[Entry]
    warnings: Sequence[Entry]
    notices: Sequence[Entry]
    remarks: Sequence[str]
    scope: Sequence[str]
    assumptions: Sequence[str]


def _entries(
    findings: Sequence[Found], severity: Severity, pages: Mapping[str, Path]
) -> Iterator[Entry]:
    by_code: dict[str, list[Found]] = {}
    for each in findings:
        if each.new_in and each.counterexample.severity == severity:
            by_code.setdefault(each.counterexample.code, []).append(each)
    for code, same in by_code.items():
        found = same[0].counterexample
        yield Entry(
            found._finding.property,
            code,
            listed(sorted({queue for each in same for queue in each.new_in})),
            (found.cause or found.kind) + " (during the rollout)" * same[0].in_rollout,
            found._story.headline if found.id in pages else "",
            same[0].workloads,
            pages[found.id].with_suffix(".md") if found.id in pages else None,
        )


def _verdict(report: Report, errors: Sequence[Entry], warnings: Sequence[Entry]) -> str:
    subject, new = report.coverage.subject, "new " * bool(report.baseline)
    release = f"{scheduler_of(subject.scenario).title} {subject.policy.name}"
    if report.baseline and report.baseline.subject.policy.name != subject.policy.name:
        release += f", against {report.baseline.subject.policy.name}"
    counts = counted(len(errors), f"{new}error") if errors else f"no {new}errors"
    if warnings:
        counts += f" and {counted(len(warnings), f'{new}warning')}"
    if report.exit_status == 3:
        return f"Undecided, since {report.gap}. So far: {counts} on {release}."
    more = f" There may be more, since {report.gap}." if report.gap else ""
    return f"{'Failed' if report.failing else 'Passed'}: {counts} on {release}.{more}"


def _order(remedy: Remedy) -> str:
    orders = (
        each.order + f" in {listed(each.queues)}" * bool(each.queues) for each in remedy.changes
    )
    return "; ".join(orders)


def _effect(report: Report, remedy: Remedy) -> str:
    if gap := remedy.after.gap():
        return f"no, only on some examples, since {gap}; audit again after the change"
    baseline, had = report.baseline, {each.code for each in report.coverage.violations}
    effects = [f"no {'new ' * bool(baseline)}error is left"]
    if left := {each.code for each in remedy.left}:
        errors = (e for e in report.findings if e.new_in and e.counterexample.severity == "error")
        gone = {each.counterexample.code for each in errors} - left
        effects = [_named("removes", gone), _named("leaves", left & had)]
    fresh = [each for each in remedy.after.violations if each.code not in had]
    for severity in ("error", "warning"):
        codes = {each.code for each in fresh if each.severity == severity}
        effects.append(_named(f"shows the further {severity}{'s' * (len(codes) > 1)}", codes))
    count = len(report.results)
    properties = "the property" if count == 1 else f"all {count} properties"
    return f"by a new audit of the whole input for {properties}: {'; '.join(filter(None, effects))}"


def _named(verb: str, codes: Collection[str]) -> str:
    return f"it {verb} {', '.join(sorted(codes))}" if codes else ""


def advice(report: Report, patch_path: Path | None = None) -> list[tuple[str, str]]:
    remedy, patch = report.remedy, report.patch
    if remedy is None:
        why = report.why_no_remedy
        return [("Change", f"none to offer, since {why}")] if why else []
    lines = [
        ("Change", _order(remedy)),
        ("Cost", "; ".join(dict.fromkeys(each.drawback for each in remedy.changes))),
        ("Checked", _effect(report, remedy)),
    ]
    if patch and patch_path:
        path = shlex.quote(str(patch_path))
        command = f"sh {path}" if patch.form == "kubectl" else f"git apply {path}"
        if patch.folder:
            command = f"patch -p1 -d {shlex.quote(str(patch.folder))} < {path}"
        lines.append(("Apply", command))
    return lines


def _of_rollout(report: Report) -> Iterator[str]:
    if not (rollout := report.rollout):
        return
    if not rollout.coverage:
        yield f"The rollout itself was not judged: {rollout.gap}."
        return
    own = (each.counterexample for each in report.findings if each.in_rollout)
    codes = sorted({each.code for each in own if each.severity != "notice"})
    heading, *families = scope_lines(rollout.coverage)
    searched = "Its changes were tried one object at a time, in any order and at any moment"
    if codes:
        yield f"The rollout itself can do harm: {listed(codes)}. {searched}."
    elif rollout.gap:
        yield f"Whether the rollout itself can do harm is undecided, since {rollout.gap}."
    else:
        yield f"The rollout itself does no new harm in what was searched. {searched}."
    yield f"Searched in the rollout: {'; '.join((heading, *families))}."
    subject = rollout.coverage.subject
    said = {text for each in report.results for text in each.assumptions}
    assumed = scheduler_of(subject.scenario).assumptions(subject.scenario, subject.policy)
    yield f"Assumed in the rollout: {'; '.join(text for text in assumed if text not in said)}."


def _against_baseline(report: Report) -> Iterator[str]:
    if not report.baseline:
        return
    yield from _of_rollout(report)
    errors = [each for each in report.findings if each.counterexample.severity == "error"]
    if old := sorted({each.counterexample.code for each in errors if each.new_in != each.queues}):
        yield f"Errors that the baseline has too: {listed(old)}."
    gone = report.baseline.errors - {each.counterexample.code for each in errors}
    if gone and not report.gap:
        yield f"Errors of the baseline that are no longer found: {listed(sorted(gone))}."


def summary_of(report: Report, pages: Mapping[str, Path], patch_path: Path | None) -> Summary:
    errors = list(_entries(report.findings, "error", pages))
    warnings = list(_entries(report.findings, "warning", pages))
    return Summary(
        _verdict(report, errors, warnings),
        advice(report, patch_path),
        errors,
        warnings,
        list(_entries(report.findings, "notice", pages)),
        [*_against_baseline(report), *report.coverage.subject.plan.notes()],
        scope_lines(report.coverage),
        list(dict.fromkeys(text for each in report.results for text in each.assumptions)),
    )


def lines_of(summary: Summary, depth: int) -> Iterator[str]:
    """For the terminal, after the verdict."""
    for label, text in summary.advice:
        yield f"  {label + ':':9}{text}"
    for each in summary.errors:
        yield f"\nerror: {each.property_name} in {each.queues} [{each.code}]"
        yield f"  {each.headline}"
        yield f"  Cause: {each.cause}."
        yield f"  With:  {each.workloads}"
        yield f"  Page:  {each.page}"
    if summary.errors:
        yield ""
    for each in summary.warnings:
        page = f" {each.page}" if each.page else ""
        yield f"warning: {each.property_name} in {each.queues}: {each.cause} [{each.code}]{page}"
    if summary.notices:
        codes = ", ".join(each.code for each in summary.notices)
        yield f"notices: {codes} (any configuration has these, for a moment)"
    yield from summary.remarks
    heading, *families = summary.scope
    yield f"Searched at depth {depth}: {heading}{':' if families else '.'}"
    yield from (f"  {each}" for each in families)
    yield f"Assumed: {'; '.join(summary.assumptions)}."
