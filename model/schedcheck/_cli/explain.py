"""`schedcheck explain`."""

import time
from collections.abc import Sequence

import click
from attrs import evolve
from click.core import ParameterSource

from schedcheck._analyses.explain import explain
from schedcheck._base.errors import InputError
from schedcheck._cli import options
from schedcheck._cli.interrupts import report_on_ctrl_c
from schedcheck._cli.output import print_json, say
from schedcheck._k8s.fields import closest, shown
from schedcheck._reports import explanation as report
from schedcheck._search.budget import MEBIBYTE, Budget, resident_bytes
from schedcheck.plugin import Outlook

# Without --budget, the search of every order ends after this much CPU time, reading included.
SECONDS, SECONDS_A_WORKLOAD = 12, 0.0045
# The single runs before it go on for longer, by the clock.
MOST_SECONDS = 300
# Reading a large dump may take more than the default --memory, and does not give it back.
LEAST_MEBIBYTES = 1024


@click.command("explain")
@click.argument("dump")
@click.argument("workload", required=False)
@options.system
@options.release
@options.assume
@click.option(
    "--budget",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="The time to search, after reading. Default: to answer in 15 s, or more for large dumps.",
)
@options.memory
@options.as_json
def command(
    dump: str,
    workload: str | None,
    system: str | None,
    release: str | None,
    gates: tuple[str, ...],
    assume: bool,
    budget: float | None,
    memory: int,
    as_json: bool,
) -> None:
    """Say why workloads are pending, and whether anything can loop now.

    DUMP is a YAML or JSON file, a folder, or - for standard input. WORKLOAD is NAME or
    NAMESPACE/NAME. Exit status: 1 if a preemption loop can run now, 0 if none can, 3 if undecided.
    """
    started = time.process_time()
    given = options.read_input([dump], system, release, None, gates, assume=assume)
    scenario, policy = given.scenario, given.policy
    report_on_ctrl_c()
    aim = started + max(SECONDS, SECONDS_A_WORKLOAD * given.scheduler.size(scenario)[0])
    if click.get_current_context().get_parameter_source("memory") is ParameterSource.DEFAULT:
        memory = max(memory, resident_bytes() // MEBIBYTE + LEAST_MEBIBYTES)
    limits = Budget.of(seconds=budget or MOST_SECONDS, memory=memory)
    found = explain(scenario, policy, limits, None if budget else aim)
    found = evolve(found, assumptions=(*given.assumed, *found.assumptions))
    chosen = None if workload is None else _named(workload, found.outlooks)
    if as_json:
        listed = [chosen] if chosen else [each for each in found.outlooks if not each.running]
        print_json(report.to_json(found, listed))
    else:
        say(report.one_workload(found, chosen) if chosen else report.overview(found))
    raise click.exceptions.Exit(found.exit_status)


def _named(name: str, outlooks: Sequence[Outlook]) -> Outlook:
    meant = [each for each in outlooks if name in (each.name, each.name.partition("/")[2])]
    if len(meant) > 1:
        raise InputError(f"{shown(name)} may be {' or '.join(each.name for each in meant)}")
    if not meant:
        near = closest(name, [each.name for each in outlooks])
        advice = f"; did you mean {near}?" if near else ""
        raise InputError(f"the dump has no unfinished workload {shown(name)}{advice}")
    return meant[0]
