"""`schedcheck check`."""

from pathlib import Path
from typing import Any

import click

from schedcheck._analyses.check import check_all
from schedcheck._cli import options
from schedcheck._cli.interrupts import report_on_ctrl_c
from schedcheck._cli.output import counting, finish
from schedcheck._search.budget import Budget

# The rest of the budget is for starting up and for writing pages.
CHECKING = 0.9


@click.command("check")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@options.system
@options.release
@options.policy
@options.properties
@options.reading
@click.option(
    "--then",
    multiple=True,
    metavar="NEW",
    help="Manifests that replace these, one object at a time and at any moment. Repeatable.",
)
@options.faults
@click.option("--keep-configuration", is_flag=True, help="Shrink only the workloads of a finding.")
@options.processes
@options.budget
@options.memory
@options.out
@options.as_json
def command(
    paths: tuple[str, ...],
    system: str | None,
    release: str | None,
    gates: tuple[str, ...],
    policy: str | None,
    properties: tuple[str, ...],
    keep_configuration: bool,
    processes: int | None,
    budget: float,
    memory: int,
    out: Path,
    as_json: bool,
    **reading: Any,
) -> None:
    """Search every order of events for these manifests.

    A PATH is a YAML or JSON file, a folder, or - for standard input. If they hold no workload that
    waits for quota, this searches for harmful ones that fit their queues.
    """
    limits = Budget.of(seconds=budget, memory=memory)
    given = options.read_input(paths, system, release, policy, gates, **reading)
    checked = options.chosen_properties(given.scheduler, properties)
    report_on_ctrl_c()
    with counting("states") as progress:
        results = check_all(
            given.scenario,
            given.policy,
            checked,
            limits.portion(CHECKING),
            progress,
            keep_configuration=keep_configuration,
            processes=processes,
            with_remedies=True,
        )
    finish(results, out, as_json, limits, given.assumed)
