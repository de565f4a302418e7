"""`schedcheck audit`."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click
from attrs import evolve

from schedcheck._analyses.audit import Report, audit
from schedcheck._analyses.audit.cases import SEVERITIES
from schedcheck._analyses.audit.coverage import DEEPEST, DEFAULT_DEPTH, Subject
from schedcheck._analyses.load import Choice, Manifests, named_release
from schedcheck._base.errors import InputError
from schedcheck._base.pool import default_processes
from schedcheck._cli import options
from schedcheck._cli.audit_summary import Summary, advice, lines_of, summary_of
from schedcheck._cli.files import is_input, require_writable
from schedcheck._cli.interrupts import report_on_ctrl_c
from schedcheck._cli.output import counting, print_json, say, warn
from schedcheck._cli.saving import save_with_remedies
from schedcheck._reports.store import write
from schedcheck._reports.text import render
from schedcheck._search.budget import Budget
from schedcheck.plugin import Policy, Severity

_COLOURS = {0: "green", 1: "red", 3: "yellow"}


def _baseline(
    given: options.Input,
    paths: Sequence[str],
    release: str | None,
    reading: Mapping[str, Any],
    *,
    pinned: bool,
) -> tuple[Manifests, Choice]:
    """Unless a `release` is named or `pinned` for both, old manifests may name their own."""
    scheduler, manifests = given.scheduler, given.manifests
    choice = Choice(scheduler, given.policy)
    if paths:
        manifests = options.manifests_in(scheduler, paths, manifests.gates, **reading)
    if release:
        choice = named_release(scheduler, release, assume=reading["assume"])
    elif not pinned and any(scheduler.versions_in(manifests.documents)):
        choice = manifests.release(warn)
    return manifests, choice


def _rollout(
    old: Manifests, policy: Policy, given: options.Input, depth: int
) -> Subject | str | None:
    """The changes from the baseline's manifests, why they cannot be judged, or None if none is."""
    scheduler = given.scheduler
    # The workloads in the input must not decide which changes count.
    start, end = (scheduler.without_workloads(each.documents) for each in (old, given.manifests))

    def between(first: Sequence[Any], then: Sequence[Any], **more: bool) -> Any:
        reading = {**old.options, **more, "recurring": (), "then": then}
        return evolve(old, documents=first, options=reading).read(policy).scenario

    try:
        scenario = between(start, end, assume=True)
        if not scheduler.has_changes(scenario):
            sides = (between(each, each, assume=True) for each in (start, end))
            known = {text for side in sides for text in scheduler.assumptions(side, policy)}
            assumed = scheduler.assumptions(scenario, policy)
            return "; ".join(text for text in assumed if text not in known) or None
        if policy.release != given.policy.release:
            return "the release changes too"
        return Subject.of(between(start, end), policy, depth)
    except InputError as error:
        return str(error).removeprefix("--then: ").replace("\n", ". ").rstrip(".")


def _save(report: Report, out: Path, budget: Budget) -> tuple[dict[str, Path], Path | None]:
    """The JSON files of the findings that fail the audit, by id, and the patch's file."""
    told = tuple(f"{label}: {text}." for label, text in advice(report))
    findings = [
        evolve(found, remedies=told if found.severity == "error" else ())
        for found in (each.counterexample for each in report.failing)
    ]
    paths = save_with_remedies(findings, out, budget)
    pages = {found.id: path for found, path in zip(findings, paths, strict=True)}
    if not (patch := report.patch):
        return pages, None
    digest = hashlib.sha256(patch.text.encode()).hexdigest()[:6]
    path = out / f"remedy-{digest}.{'patch' if patch.form == 'diff' else 'sh'}"
    write(path, patch.text)
    return pages, path


def _json(
    report: Report, summary: Summary, pages: Mapping[str, Path], patch_path: Path | None
) -> dict[str, Any]:
    findings, results = iter(report.findings), []
    for result in report.results:
        row = result.to_json()
        for brief, found in zip(row["findings"], findings, strict=False):
            brief |= {"queues": found.queues, "newIn": found.new_in, "workloads": found.workloads}
            brief["inRollout"] = found.in_rollout
        saved = (pages.get(each.id) for each in result.counterexamples)
        results.append(row | {"counterexamples": [str(each) for each in saved if each]})
    remedy, patch = report.remedy, report.patch
    return {
        "summary": summary.verdict,
        "results": results,
        "rollout": report.rollout
        and {
            "harmful": any(each.in_rollout for each in report.failing),
            "undecided": report.rollout.gap,
        },
        "remedy": remedy
        and {
            "changes": [
                {"change": each.order, "queues": each.queues, "cost": each.drawback}
                for each in remedy.changes
            ],
            "checked": not remedy.after.gap(),
            "errorsLeft": sorted({each.code for each in remedy.left}),
            "patch": patch and {"form": patch.form, "file": str(patch_path), "text": patch.text},
        },
    }


@click.command("audit")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@options.system
@options.release
@click.option(
    "--depth",
    type=click.IntRange(1, DEEPEST),
    default=DEFAULT_DEPTH,
    show_default=True,
    help=f"The most workloads to try together. {DEEPEST} also does ten times the work.",
)
@click.option(
    "--baseline",
    multiple=True,
    metavar="OLD",
    help="The manifests before a change. Only what is new then fails. Repeatable.",
)
@click.option("--baseline-release", metavar="RELEASE", help="The release before an upgrade.")
@click.option(
    "--fail-on",
    type=click.Choice(SEVERITIES),
    default="error",
    show_default=True,
    help="The least severity that fails the audit.",
)
@click.option(
    "--property",
    "names",
    multiple=True,
    metavar="NAME",
    help="A built-in property. Repeatable. Default: all.",
)
@options.reading
@click.option("--no-remedy", is_flag=True, help="Do not look for a change, which takes as long.")
@options.processes
@click.option(
    "--budget",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="The time after which the audit is undecided. Default: none.",
)
@options.memory
@options.out
@click.option(
    "--markdown",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    metavar="FILE",
    help="Also write a summary for a pull request. With -, print only that.",
)
@options.as_json
def command(
    paths: tuple[str, ...],
    system: str | None,
    release: str | None,
    gates: tuple[str, ...],
    depth: int,
    baseline: tuple[str, ...],
    baseline_release: str | None,
    fail_on: Severity,
    names: tuple[str, ...],
    no_remedy: bool,
    processes: int | None,
    budget: float | None,
    memory: int,
    out: Path,
    markdown: Path | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Say whether a configuration is safe, whatever is submitted to it.

    A PATH is a YAML or JSON file, a folder, or - for standard input. Exit status: 1 for an error,
    0 if the whole depth was searched without one, and otherwise 3.
    """
    limits = Budget.of(seconds=budget, memory=memory)
    prints_markdown = str(markdown) == "-"
    if prints_markdown and as_json:
        raise InputError("--markdown - and --json both print; give --markdown a file")
    given = options.read_input(paths, system, release, None, gates, **reading)
    built_in = given.scheduler.properties
    if unknown := [name for name in names if name not in built_in]:
        raise InputError(f"audit has no property {unknown[0]!r}; use {', '.join(built_in)}")
    subject, before, rollout = Subject.of(given.scenario, given.policy, depth), None, None
    assumed = given.assumed
    if baseline or baseline_release:
        old, choice = _baseline(given, baseline, baseline_release, reading, pinned=bool(release))
        scenario = old.read(choice.policy).scenario
        scenario, lacking = given.scheduler.carried_to(scenario, choice.policy)
        before = Subject.of(scenario, choice.policy, depth)
        rollout = _rollout(old, choice.policy, given, depth) if baseline else None
        assumed += tuple(f"in the baseline, {a}" for a in choice.assumed if a not in assumed)
        assumed += tuple(f"the baseline's release lacks the gate {gate}" for gate in lacking)
    if markdown and not prints_markdown:
        require_writable(markdown.parent)
        if is_input(markdown):
            raise InputError(f"--markdown {markdown} is an input; name another file")
    report_on_ctrl_c()
    with counting("searches") as progress:
        report = audit(
            subject,
            options.chosen_properties(given.scheduler, names),
            limits,
            before=before,
            rollout=rollout,
            manifests=None if no_remedy else given.manifests,
            fail_on=fail_on,
            assumed=assumed,
            processes=processes or default_processes(),
            progress=progress,
        )
    pages, patch_path = _save(report, out, limits)
    summary = summary_of(report, pages, patch_path)
    if markdown:
        patch = report.patch.text.splitlines() if report.patch else ()
        text = render("audit.md", summary=summary, patch=patch, depth=depth)
        if prints_markdown:
            click.echo(text, nl=False)
        else:
            write(markdown, text)
    if as_json:
        print_json(_json(report, summary, pages, patch_path))
    elif not prints_markdown:
        say(summary.verdict, fg=_COLOURS[report.exit_status], bold=True)
        for line in lines_of(summary, depth):
            say(line)
    raise click.exceptions.Exit(report.exit_status)
