"""`schedcheck prove`."""

from pathlib import Path
from typing import Any

import click

from schedcheck._cli import _options
from schedcheck._cli._output import counting, finish
from schedcheck._prove._proof import Proof, bounds_of
from schedcheck.search._budget import Budget


@click.command("prove")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--range", "span", metavar="LOW..HIGH", help="Bound the quotas, limits and requests.")
@click.option(
    "--pin",
    "pins",
    multiple=True,
    metavar="NUMBER[=VALUE]",
    help="Fix a number, such as 'request(a)=3', or a whole kind, such as priority. "
    "Without a value it keeps that of the manifests. Repeatable.",
)
@_options.release
@_options.policy
@_options.properties
@_options.reading
@_options.budget
@_options.memory
@_options.out
@_options.as_json
def command(
    paths: tuple[str, ...],
    span: str | None,
    pins: tuple[str, ...],
    release: str | None,
    policy: str | None,
    properties: tuple[str, ...],
    budget: float,
    memory: int,
    out: Path,
    as_json: bool,
    **reading: Any,
) -> None:
    """Keep these manifests' shape, and decide for all quotas, requests and priorities."""
    limits, bounds = Budget.of(seconds=budget, memory=memory), bounds_of(span)
    scheduler, chosen = _options.chosen_policy("kueue", release, policy)
    checked = _options.chosen_properties(scheduler, properties)
    scenario = _options.read_scenario(scheduler, paths, **reading)
    with counting("steps") as progress:
        results = Proof(scenario, chosen, bounds, pins, None, progress).results(checked, limits)
    finish(results, out, as_json)
