"""`schedcheck prove`."""

from pathlib import Path
from typing import Any

import click

from schedcheck._analyses.prove import bounds_of
from schedcheck._analyses.prove.problem import Question, provable
from schedcheck._analyses.prove.verdicts import decide
from schedcheck._base.errors import InputError
from schedcheck._cli import options
from schedcheck._cli.interrupts import report_on_ctrl_c
from schedcheck._cli.output import counting, finish
from schedcheck._search.budget import Budget


@click.command("prove")
@click.argument("paths", nargs=-1, metavar="[PATH...]")
@click.option("--range", "span", metavar="LOW..HIGH", help="Bound the quotas, limits and requests.")
@click.option(
    "--pin",
    "pins",
    multiple=True,
    metavar="NUMBER[=VALUE]",
    help="Fix a number, such as 'request(a)=3', or a whole kind, such as priority. "
    "Without a value it keeps that of the manifests. Repeatable.",
)
@click.option(
    "--shapes",
    "size",
    type=click.IntRange(1),
    metavar="N",
    help="Instead of manifests: every shape of two ClusterQueues and up to N workloads.",
)
@click.option("--limits", is_flag=True, help="Give those queues borrowing and lending limits.")
@click.option("--workers", type=click.IntRange(1), help="Processes. Default: one a core.")
@options.system
@options.release
@options.policy
@options.properties
@options.reading
@options.budget
@options.memory
@options.out
@options.as_json
def command(
    paths: tuple[str, ...],
    span: str | None,
    pins: tuple[str, ...],
    size: int | None,
    limits: bool,
    workers: int | None,
    system: str | None,
    release: str | None,
    gates: tuple[str, ...],
    policy: str | None,
    properties: tuple[str, ...],
    budget: float,
    memory: int,
    out: Path,
    as_json: bool,
    **reading: Any,
) -> None:
    """Keep these manifests' shape, and decide for all quotas, requests and priorities."""
    if bool(paths) == bool(size):
        raise InputError("give either the paths of manifests or --shapes N")
    if paths and limits:
        raise InputError("--limits goes with --shapes, not with manifests")
    if size and (given := [name for name, value in reading.items() if value and name != "assume"]):
        raise InputError(
            f"--{given[0].replace('settings', 'set')} goes with manifests, not --shapes"
        )
    allowance, bounds = Budget.of(seconds=budget, memory=memory), bounds_of(span)
    choice = options.chosen(
        system, release, policy, gates if size else (), assume=reading["assume"]
    )
    prover, chosen, assumed = provable(choice.scheduler), choice.policy, choice.assumed
    checked = options.chosen_properties(choice.scheduler, properties)
    if size:
        scenarios = prover.shapes(size, chosen, limits=limits)
    else:
        read = options.read_input(paths, system, release, policy, gates, **reading)
        scenarios, chosen, assumed = [read.scenario], read.policy, read.assumed
    question = Question(chosen, checked, bounds, pins)
    report_on_ctrl_c()
    with counting("shapes", len(scenarios)) if size else counting("steps") as progress:
        results = decide(question, scenarios, allowance, workers, progress)
    finish(results, out, as_json, allowance, assumed)
