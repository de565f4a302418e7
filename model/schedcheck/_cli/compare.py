"""`schedcheck compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from schedcheck._analyses.compare.cells import Cell
from schedcheck._analyses.compare.comparer import Comparer
from schedcheck._analyses.result import exit_status
from schedcheck._base.errors import InputError
from schedcheck._base.pool import cores
from schedcheck._base.user_code import load
from schedcheck._cli import options
from schedcheck._cli.files import note_inputs
from schedcheck._cli.interrupts import report_on_ctrl_c
from schedcheck._cli.output import counting, print_json, say
from schedcheck._cli.saving import save_with_remedies
from schedcheck._findings.real_runs import shipped_in
from schedcheck._findings.recording import load_recordings
from schedcheck._reports.comparison import Report
from schedcheck._reports.store import is_complete
from schedcheck._search.budget import Budget
from schedcheck.plugin import Policy, Property, Scenario, Scheduler, scheduler_named
from schedcheck.plugin._registry import DEFAULT_SYSTEM, policy_named

STORED = Path("counterexamples")
# The rest of the time is for the pages of the findings.
COMPARING = 0.85
# Without reductions, a reported bug with more would take the whole budget.
MOST_WORKLOADS = 4


@click.command("compare")
@click.argument("paths", nargs=-1, metavar="[PATH...]")
@options.system
@click.option("--release", "releases", multiple=True, help="A modelled release. Repeatable.")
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
    help=f"The stored counterexamples. Default: {STORED}/, or else the reported bugs.",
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

    Searches the manifests, or without them the stored counterexamples' scenarios and those of a
    fresh hunt. The first column is the reference: the baseline, the first release, or the release
    that the first policy is derived from. With no release or policy, all releases are compared.
    """
    limits = Budget.of(seconds=budget, memory=memory)
    if paths and (folder or examples is not None):
        raise InputError("--from and --examples are for a comparison without manifests")
    if not paths and any(reading.values()):
        raise InputError("--deletion, --retries, --recurring, --assume and --set need manifests")
    own = {name: load(name, "policy") for name in policies}
    properties += tuple(name for name, each in own.items() if isinstance(each, Property))
    policies = tuple(name for name in policies if name not in properties)
    scheduler, chosen = _columns(system, baseline, releases, policies)
    checked = options.chosen_properties(scheduler, properties)
    _require_distinct("properties", checked)
    comparer = Comparer(chosen, checked, workers or cores())
    if paths:
        scenario = options.read_input(
            paths, scheduler.name, chosen[0].release, None, (), **reading
        ).scenario
        report_on_ctrl_c()
        cells = comparer.on_manifests(scenario, limits.portion(COMPARING))
    else:
        stored = _stored(scheduler, folder)
        report_on_ctrl_c()
        with counting("scenarios") as shown:
            cells = comparer.on_stored(stored, examples, seed, limits.portion(COMPARING), shown)
    _save(cells, out, limits)
    report = Report(scheduler.title, cells, out)
    if as_json or form == "json":
        print_json(report.to_json() | {"baseline": baseline and chosen[0].name})
    else:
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


def _columns(
    system: str | None, baseline: str | None, releases: Sequence[str], policies: Sequence[str]
) -> tuple[Scheduler, list[Policy]]:
    names = [*filter(None, [baseline]), *releases, *policies]
    systems = (getattr(load(name, "policy"), "system", None) for name in names if ":" in name)
    scheduler = scheduler_named(system or next(systems, None) or DEFAULT_SYSTEM)
    if not names:
        # The newest is the reference, as it models the most.
        names = [
            scheduler.default_release,
            *(each[-1] for each in scheduler.alike_releases()[::-1]),
        ]
    elif not baseline and not releases:
        names.insert(0, policy_named(scheduler, policies[0]).release)
    elif not releases and not policies:
        names.append(scheduler.default_release)
    loaded = (policy_named(scheduler, name) for name in names)
    chosen = list({id(policy): policy for policy in loaded}.values())
    _require_distinct("policies", chosen)
    if baseline and len(chosen) == 1:
        raise InputError(f"nothing to compare with {baseline}; add a --release or a --policy")
    return scheduler, chosen


def _require_distinct(what: str, named: Sequence[Policy | Property]) -> None:
    names = [each.name for each in named]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"two {what} are both named {name!r}; rename one")


def _stored(scheduler: Scheduler, folder: Path | None) -> list[Scenario]:
    def scenarios(paths: Sequence[Path]) -> list[Scenario]:
        note_inputs(paths)
        recordings = (each for path in paths if path.is_file() for each in load_recordings(path))
        return [each.scenario() for each in recordings if each.scheduler is scheduler]

    found = scenarios(sorted((folder or STORED).glob("[!.]*.json")))
    if folder and not found:
        raise InputError(f"{folder}: holds no counterexample of {scheduler.title}")
    known = (each.scenario() for each in shipped_in(scheduler.known_bugs))
    return found or [each for each in known if scheduler.size(each)[0] <= MOST_WORKLOADS]
