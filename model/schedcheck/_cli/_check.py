"""`schedcheck check`."""

from pathlib import Path
from typing import Any

import click

from schedcheck._check import check_all
from schedcheck._cli import _options
from schedcheck._cli._output import counting, finish
from schedcheck.search._budget import Budget


@click.command("check")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@_options.system
@_options.release
@_options.policy
@_options.properties
@_options.reading
@click.option("--keep-configuration", is_flag=True, help="Shrink only the workloads of a finding.")
@_options.budget
@_options.memory
@_options.out
@_options.as_json
def command(
    paths: tuple[str, ...],
    system: str | None,
    release: str | None,
    policy: str | None,
    properties: tuple[str, ...],
    keep_configuration: bool,
    budget: float,
    memory: int,
    out: Path,
    as_json: bool,
    **reading: Any,
) -> None:
    """Search every order of events for these manifests.

    A PATH is a YAML or JSON file, a folder, or - for standard input.
    """
    limits = Budget.of(seconds=budget, memory=memory)
    scheduler, chosen = _options.chosen_policy(system, release, policy)
    checked = _options.chosen_properties(scheduler, properties)
    scenario = _options.read_scenario(scheduler, paths, **reading)
    with counting("states") as progress:
        results = check_all(
            scenario, chosen, checked, limits, progress, keep_configuration=keep_configuration
        )
    finish(results, out, as_json)
