"""`schedcheck prove`."""

from pathlib import Path
from typing import Any

import click

from schedcheck._cli import _options
from schedcheck._cli._output import counting, finish
from schedcheck._errors import InputError
from schedcheck._prove import bounds_of
from schedcheck._prove._problem import Question
from schedcheck._prove._verdicts import decide
from schedcheck.kueue._shapes import MOST_WORKLOADS, modelled_shapes
from schedcheck.search._budget import Budget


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
    type=click.IntRange(1, MOST_WORKLOADS),
    metavar="N",
    help="Instead of manifests: every shape of two ClusterQueues and up to N workloads.",
)
@click.option("--limits", is_flag=True, help="Give those queues borrowing and lending limits.")
@click.option(
    "--workers", type=click.IntRange(1), help="Processes for --shapes. Default: one a core."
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
    size: int | None,
    limits: bool,
    workers: int | None,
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
    if bool(paths) == bool(size):
        raise InputError("give either the paths of manifests or --shapes N")
    if paths and (limits or workers):
        raise InputError("--limits and --workers go with --shapes, not with manifests")
    if size and (given := [name for name, value in reading.items() if value]):
        raise InputError(
            f"--{given[0].replace('settings', 'set')} goes with manifests, not --shapes"
        )
    allowance, bounds = Budget.of(seconds=budget, memory=memory), bounds_of(span)
    scheduler, chosen = _options.chosen_policy("kueue", release, policy)
    question = Question(chosen, _options.chosen_properties(scheduler, properties), bounds, pins)
    if size:
        scenarios = modelled_shapes(size, question.policy, limits=limits)
    else:
        scenarios = [_options.read_scenario(scheduler, paths, **reading)]
    with counting("shapes", len(scenarios)) if size else counting("steps") as progress:
        results = decide(question, scenarios, allowance, workers, progress)
    finish(results, out, as_json)
