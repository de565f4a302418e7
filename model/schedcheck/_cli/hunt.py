"""`schedcheck hunt`."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import click

from schedcheck._analyses.driver import Workers
from schedcheck._analyses.hunt.cluster import connected
from schedcheck._analyses.hunt.run import run
from schedcheck._analyses.hunt.tally import Tally
from schedcheck._analyses.hunt.units import METHODS, SCENARIOS_PER_UNIT, STATES, Settings
from schedcheck._base.errors import InputError
from schedcheck._base.pool import cores
from schedcheck._cli import options
from schedcheck._cli.interrupts import report_on_ctrl_c
from schedcheck._cli.output import counting, finish
from schedcheck._reports.saved_hunt import Saved
from schedcheck._search.budget import Budget
from schedcheck.plugin import Scheduler


@click.command("hunt")
@options.system
@options.release
@options.assume
@options.policy
@options.properties
@click.option("--seed", default=0, show_default=True, help="Chooses the scenarios.")
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    default="search",
    show_default=True,
    help="Search each scenario exhaustively, or walk it with a Hypothesis state machine.",
)
@click.option(
    "--units",
    type=click.IntRange(1),
    help=f"Stop after so many units of {SCENARIOS_PER_UNIT} scenarios for each property. "
    "Time is then limited only if --budget is given.",
)
@click.option("--states", type=click.IntRange(1), help="The most states to search in one scenario.")
@click.option("--random-gates", is_flag=True, help="Set some feature gates against their defaults.")
@click.option("--changes", is_flag=True, help="Edit one or two objects, at any moment.")
@options.faults
@options.slow_pods
@click.option("--admission-fair-sharing", is_flag=True, help="Order one queue by usage.")
@click.option("--workers", type=click.IntRange(1), help="Local processes. Default: one a core.")
@click.option("--cluster", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@click.option("--resume", is_flag=True, help="Go on with the hunt that was saved in --out.")
@options.budget
@options.memory
@options.out
@options.as_json
def command(
    system: str | None,
    release: str | None,
    gates: tuple[str, ...],
    assume: bool,
    policy: str | None,
    properties: tuple[str, ...],
    seed: int,
    method: str,
    units: int | None,
    states: int | None,
    random_gates: bool,
    changes: bool,
    faults: int,
    slow_pods: bool,
    admission_fair_sharing: bool,
    workers: int | None,
    cluster: str | None,
    resume: bool,
    budget: float,
    memory: int,
    out: Path,
    as_json: bool,
) -> None:
    """Look for violations in random configurations and workloads.

    Writes one minimal example of each mechanism to --out as soon as it is found.
    """
    source = click.get_current_context().get_parameter_source("budget")
    timed = units is None or source is not click.core.ParameterSource.DEFAULT
    limits = Budget.of(seconds=budget if timed else None, memory=memory)
    if cluster is not None and workers:
        raise InputError("--workers counts local processes; leave it out with --cluster")
    choice = options.chosen(system, release, policy, gates, assume=assume)
    scheduler, chosen = choice.scheduler, choice.policy
    states = states or STATES[method]
    kinds = {"slow_pods": slow_pods, "admission_fair_sharing": admission_fair_sharing}
    tallies = [
        Tally(
            Settings(chosen, checked, seed, method, states, random_gates, changes, faults, **kinds)
        )
        for checked in options.chosen_properties(scheduler, properties)
    ]
    saved, examples = Saved(out, tallies, limits), units and units * SCENARIOS_PER_UNIT
    if resume:
        saved.resume()
    processes = workers or cores()
    if units:
        processes = min(processes, units * len(tallies))
    with (
        _workers(processes, cluster, scheduler) as pool,
        counting("scenarios", examples and examples * len(tallies)) as progress,
    ):

        def changed() -> None:
            saved.update()
            progress(sum(tally.counts.scenarios for tally in tallies))

        report_on_ctrl_c()
        saved.update(now=True)
        results = run(tallies, examples, limits, pool, changed)
        saved.update(now=True)
    finish(results, out, as_json, limits, choice.assumed)


def _workers(
    processes: int, address: str | None, scheduler: Scheduler
) -> AbstractContextManager[Workers]:
    return nullcontext(processes) if address is None else connected(address, scheduler)
