"""`schedcheck compare`."""

from collections.abc import Sequence
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

import click

from schedcheck._cli import _options
from schedcheck._cli._output import counting, print_json, say
from schedcheck._compare import FINDING, Cell, Comparison
from schedcheck._errors import InputError
from schedcheck._hunt import _pools
from schedcheck._hunt._run import run
from schedcheck._hunt._tally import Tally
from schedcheck._hunt._units import SCENARIOS_PER_UNIT, STATES, Quarry
from schedcheck._recording import load_recordings
from schedcheck._reports._comparison import Report
from schedcheck._result import Result, exit_status
from schedcheck._scheduler import (
    Policy,
    Property,
    Scenario,
    Scheduler,
    policy_named,
    scheduler_named,
)
from schedcheck._store import save
from schedcheck._user_code import load
from schedcheck.search._budget import Budget

STORED = Path("counterexamples")


@click.command("compare")
@click.argument("paths", nargs=-1, metavar="[PATH...]")
@_options.system
@click.option("--release", "releases", multiple=True, help="A modelled release. Repeatable.")
@click.option(
    "--policy", "policies", multiple=True, metavar="MODULE:NAME", help="Your own. Repeatable."
)
@click.option(
    "--baseline",
    metavar="RELEASE|MODULE:NAME",
    help="Compare with this, and fail only on what another policy breaks.",
)
@_options.properties
@click.option(
    "--from",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help=f"The stored counterexamples. Default: {STORED}/, or else the reported bugs.",
)
@click.option("--seed", default=0, show_default=True, help="Chooses the hunt's scenarios.")
@click.option(
    "--units",
    type=click.IntRange(0),
    help=f"Hunt in at most so many units of {SCENARIOS_PER_UNIT} scenarios for each cell.",
)
@_options.reading
@click.option(
    "--format",
    "form",
    type=click.Choice(["terminal", "markdown", "json"]),
    default="terminal",
    show_default=True,
)
@_options.budget
@_options.memory
@_options.out
@_options.as_json
def command(
    paths: tuple[str, ...],
    system: str | None,
    releases: tuple[str, ...],
    policies: tuple[str, ...],
    baseline: str | None,
    properties: tuple[str, ...],
    folder: Path | None,
    seed: int,
    units: int | None,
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
    if paths and (folder or units is not None):
        raise InputError("--from and --units are for a comparison without manifests")
    if not paths and any(reading.values()):
        raise InputError("--deletion, --retries, --recurring, --assume and --set need manifests")
    own = {name: load(name, "policy") for name in policies}
    properties += tuple(name for name, each in own.items() if isinstance(each, Property))
    policies = tuple(name for name in policies if name not in properties)
    scheduler, chosen = _columns(system, baseline, releases, policies)
    checked = _options.chosen_properties(scheduler, properties)
    _require_distinct("properties", checked)
    comparison = Comparison(chosen, checked)
    if paths:
        scenario = _options.read_scenario(scheduler, paths, **reading)
        cells = comparison.on_manifests(scenario, limits)
    else:
        stored = _stored(scheduler, folder)
        hunts = _hunts(comparison, seed, units, limits.portion(FINDING))
        cells = comparison.on_stored(stored, hunts, limits)
    for found in dict.fromkeys(item.example for cell in cells for item in cell.items):
        # The same run may be stored already, and known to be fully shrunk.
        if found.minimal or not (out / f"{found.id}.json").exists():
            save(found, out)
    report = Report(scheduler.title, cells, out)
    if as_json or form == "json":
        print_json(report.to_json() | {"baseline": baseline and chosen[0].name})
    else:
        say(report.markdown() if form == "markdown" else report.text())
    status = _regression(cells) if baseline else exit_status(cell.result for cell in cells)
    raise click.exceptions.Exit(status)


def _regression(cells: Sequence[Cell]) -> int:
    if any("breaks" in cell.changes for cell in cells):
        return 1
    return 3 if any(cell.doubtful for cell in cells) else 0


def _columns(
    system: str | None, baseline: str | None, releases: Sequence[str], policies: Sequence[str]
) -> tuple[Scheduler, list[Policy]]:
    names = [*filter(None, [baseline]), *releases, *policies]
    systems = (getattr(load(name, "policy"), "system", None) for name in names if ":" in name)
    scheduler = scheduler_named(system or next(systems, None) or "kueue")
    if not names:
        # The newest is the reference, as it models the most.
        names = [scheduler.default_release, *reversed(list(scheduler.releases))]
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
        recordings = (each for path in paths if path.is_file() for each in load_recordings(path))
        return [each.scenario() for each in recordings if each.scheduler is scheduler]

    found = scenarios(sorted((folder or STORED).glob("[!.]*.json")))
    if folder and not found:
        raise InputError(f"{folder}: holds no counterexample of {scheduler.title}")
    with as_file(files(f"schedcheck.{scheduler.name}") / "recorded.jsonl") as reported:
        return found or scenarios([reported])


def _hunts(comparison: Comparison, seed: int, units: int | None, budget: Budget) -> list[Result]:
    if units == 0:
        return []
    tallies = [
        Tally(Quarry(policy, checked, seed, "search", STATES["search"]))
        for checked in comparison.properties
        for policy in comparison.policies
    ]
    with _pools.local(None, units and units * len(tallies)) as pool, counting("scenarios") as show:

        def changed() -> None:
            show(sum(tally.coverage.scenarios for tally in tallies))

        return run(tallies, units and units * SCENARIOS_PER_UNIT, budget, pool, changed)
