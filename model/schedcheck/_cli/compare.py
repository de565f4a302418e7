"""`schedcheck compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from attrs import evolve

from schedcheck._analyses.compare.cells import Cell
from schedcheck._analyses.compare.columns import (
    Columns,
    every_release,
    is_modelled,
    reading_or_error,
    with_gates,
)
from schedcheck._analyses.compare.comparer import Comparer
from schedcheck._analyses.load import Choice, Manifests, named_release
from schedcheck._analyses.result import exit_status
from schedcheck._base.errors import InputError
from schedcheck._base.pool import cores
from schedcheck._base.user_code import load
from schedcheck._cli import options
from schedcheck._cli.files import note_inputs
from schedcheck._cli.interrupts import report_on_ctrl_c
from schedcheck._cli.output import counting, print_json, say, warn
from schedcheck._cli.saving import save_with_remedies
from schedcheck._findings.real_runs import shipped_in
from schedcheck._findings.recording import load_recordings
from schedcheck._reports.comparison import Report
from schedcheck._reports.store import is_complete
from schedcheck._search.budget import Budget
from schedcheck.plugin import Policy, Property, Scenario, Scheduler, scheduler_named
from schedcheck.plugin._registry import DEFAULT_SYSTEM, policy_named
from schedcheck.plugin._release_names import gate_setting, gate_settings

STORED = Path("counterexamples")
# The rest of the time is for the pages of the findings.
COMPARING = 0.85
# Without reductions, a known bug with more would take the whole budget. Each has a smaller form.
MOST_WORKLOADS = 4


@click.command("compare")
@click.argument("paths", nargs=-1, metavar="[PATH...]")
@options.system
@click.option("--release", "releases", multiple=True, help="A modelled release. Repeatable.")
@options.gates
@click.option(
    "--policy", "policies", multiple=True, metavar="MODULE:NAME", help="Your own. Repeatable."
)
@click.option(
    "--baseline",
    metavar="RELEASE|MODULE:NAME",
    help="Compare with this, and fail only on what another policy breaks.",
)
@options.properties
@click.option(
    "--from",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help=f"Your counterexamples, which are searched beside the known bugs. Default: {STORED}/.",
)
@click.option("--seed", default=0, show_default=True, help="Chooses the hunt's scenarios.")
@click.option(
    "--examples",
    type=click.IntRange(0),
    help="The most random scenarios to hunt in. Default: as many as the budget allows.",
)
@click.option("--workers", type=click.IntRange(1), help="Local processes. Default: one a core.")
@options.reading
@click.option(
    "--format",
    "form",
    type=click.Choice(["terminal", "markdown", "json"]),
    default="terminal",
    show_default=True,
)
@options.budget
@options.memory
@options.out
@options.as_json
def command(
    paths: tuple[str, ...],
    system: str | None,
    releases: tuple[str, ...],
    gates: tuple[str, ...],
    policies: tuple[str, ...],
    baseline: str | None,
    properties: tuple[str, ...],
    folder: Path | None,
    seed: int,
    examples: int | None,
    workers: int | None,
    form: str,
    budget: float,
    memory: int,
    out: Path,
    as_json: bool,
    **reading: Any,
) -> None:
    """Show what policies fix, leave and break, property by property.

    Searches the manifests, or without them the known bugs, the stored counterexamples' scenarios
    and those of a fresh hunt. The first column is the reference: the baseline, the first release,
    or the release that the first policy is derived from. With only --gate, a gate is compared with
    its other setting. With no release, policy or gate, all releases are compared, in groups.
    """
    limits = Budget.of(seconds=budget, memory=memory)
    if paths and (folder or examples is not None):
        raise InputError("--from and --examples are for a comparison without manifests")
    if not paths and any(value for name, value in reading.items() if name != "assume"):
        raise InputError("--deletion, --retries, --slow-pods, --recurring and --set need manifests")
    own = {name: load(name, "policy") for name in policies}
    properties += tuple(name for name, each in own.items() if isinstance(each, Property))
    policies = tuple(name for name in policies if name not in properties)
    names = [*filter(None, [baseline]), *releases, *policies]
    systems = (getattr(load(name, "policy"), "system", None) for name in names if ":" in name)
    scheduler = scheduler_named(system or next(systems, None) or DEFAULT_SYSTEM)
    files = options.manifests_in(scheduler, paths, {}, **reading) if paths else None
    choices = [_named(scheduler, name, assume=reading["assume"]) for name in names]
    if policies and not (baseline or releases):
        choices.insert(0, named_release(scheduler, choices[0].policy.release))
    elif not (releases or policies):
        choices.append(files.release(warn) if files else named_release(scheduler, None))
    # A release may be named twice, in two ways. Two policies that share a name are an error.
    chosen = list({id(each.policy): each.policy for each in choices}.values())
    if gates:
        chosen, files = _gated(scheduler, chosen, gates, files)
    columns = Columns(chosen) if names or gates else every_release(scheduler, chosen[0], files)
    _require_distinct("policies", columns.policies)
    if baseline and len(chosen) == 1:
        raise InputError(f"nothing to compare with {baseline}; add a --release or a --policy")
    checked = options.chosen_properties(scheduler, properties)
    _require_distinct("properties", checked)
    comparer = Comparer(columns.policies, checked, workers or cores(), grouped=bool(columns.alike))
    remarks: list[str] = []
    if files:
        for policy in columns.policies[: 1 if columns.alike else None]:
            options.warn_once(files.read(policy).warnings)
        readings = [reading_or_error(files, policy) for policy in columns.policies]
        report_on_ctrl_c()
        cells = comparer.on_readings(readings, limits.portion(COMPARING))
    else:
        stored, remarks = _stored(scheduler, folder)
        report_on_ctrl_c()
        with counting("scenarios") as shown:
            cells = comparer.on_stored(stored, examples, seed, limits.portion(COMPARING), shown)
    assumed = [text for each in choices for text in each.assumed]
    cells = [evolve(c, result=c.result._assuming(assumed)) for c in cells]
    report = Report(scheduler.title, cells, out, remarks, columns.alike, list(scheduler.releases))
    if as_json or form == "json":
        _save(cells, out, limits)
        print_json(report.to_json() | {"baseline": baseline and chosen[0].name})
    else:
        _save(report.shown, out, limits)
        say(report.markdown() if form == "markdown" else report.text())
    status = _regression(cells) if baseline else exit_status(cell.result for cell in cells)
    raise click.exceptions.Exit(status)


def _save(cells: Sequence[Cell], out: Path, budget: Budget) -> None:
    items = sorted((i for cell in cells for i in cell.items), key=lambda i: i.change != "breaks")
    # The same run may be stored already, from a search that had more time for it.
    new = dict.fromkeys(item.example for item in items if not is_complete(item.example.id, out))
    save_with_remedies(list(new), out, budget)


def _regression(cells: Sequence[Cell]) -> int:
    if any("breaks" in cell.changes for cell in cells):
        return 1
    return 3 if any(cell.doubtful for cell in cells) else 0


def _named(scheduler: Scheduler, name: str, *, assume: bool) -> Choice:
    if ":" in name:
        return Choice(scheduler, policy_named(scheduler, name))
    return named_release(scheduler, name, assume=assume)


def _gated(
    scheduler: Scheduler, policies: Sequence[Policy], gates: Sequence[str], files: Manifests | None
) -> tuple[list[Policy], Manifests | None]:
    """A gate that no policy's scheduler reads is for the reader of the files, or else an error."""
    settings = {text: gate_setting(text) for text in gates}
    left = gate_settings(
        text
        for text, setting in settings.items()
        if not any(is_modelled(scheduler, policy, setting) for policy in policies)
    )
    if not files:
        Choice(scheduler, policies[-1]).with_gates(left)
    gated = with_gates(scheduler, policies, [s for s in settings.values() if s[0] not in left])
    return gated, files and evolve(files, gates=left)


def _require_distinct(what: str, named: Sequence[Policy | Property]) -> None:
    names = [each.name for each in named]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"two {what} are both named {name!r}; rename one")


def _stored(scheduler: Scheduler, folder: Path | None) -> tuple[list[Scenario], list[str]]:
    """The known bugs and the user's findings, and a sentence that counts them."""
    paths = [path for path in sorted((folder or STORED).glob("[!.]*.json")) if path.is_file()]
    note_inputs(paths)
    recordings = (each for path in paths for each in load_recordings(path))
    found = dict.fromkeys(each.scenario() for each in recordings if each.scheduler is scheduler)
    if folder and not found:
        raise InputError(f"{folder}: holds no counterexample of {scheduler.title}")
    shipped = dict.fromkeys(each.scenario() for each in shipped_in(scheduler.known_bugs))
    known = [each for each in shipped if scheduler.size(each)[0] <= MOST_WORKLOADS]
    own = [each for each in found if each not in known]
    remark = (
        f"Stored scenarios: {len(known)} of known bugs, and {len(own):,} from {folder or STORED}/."
    )
    return [*known, *own], [remark]
