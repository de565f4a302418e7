"""`schedcheck bisect`."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import click

from schedcheck._analyses.bisect import Bisection, mechanisms_of, narrowed
from schedcheck._analyses.load import Manifests
from schedcheck._analyses.mechanism import mechanism
from schedcheck._base.errors import InputError
from schedcheck._cli import options
from schedcheck._cli.interrupts import report_on_ctrl_c
from schedcheck._cli.output import counting, print_json, say, say_assumed
from schedcheck._findings.counterexample import stored_finding
from schedcheck._findings.recording import Recording, load_recording
from schedcheck._k8s.documents import load_documents
from schedcheck._reports import bisection as report
from schedcheck._search.budget import Budget
from schedcheck.plugin import Property, Reading, scheduler_named
from schedcheck.plugin._registry import DEFAULT_SYSTEM, property_named
from schedcheck.plugin._release_names import gate_settings, modelled_release


@click.command("bisect")
@click.argument("file")
@options.name
@click.option(
    "--property",
    "property_name",
    metavar="NAME",
    help="A built-in property, or MODULE:NAME. Default: the file's.",
)
@options.system
@options.gates
@options.reading
@options.budget
@options.memory
@options.as_json
def command(
    file: str,
    name: str | None,
    property_name: str | None,
    system: str | None,
    gates: tuple[str, ...],
    budget: float,
    memory: int,
    as_json: bool,
    **reading: Any,
) -> None:
    """Say which releases have a finding, and which upstream changes began and ended it.

    FILE is a counterexample or a recording in JSON. It may also be manifests, as a file, a
    folder or - for standard input, which each release then reads in its own way.
    """
    limits, settings = Budget.of(seconds=budget, memory=memory), gate_settings(gates)
    if _holds_manifests(file):
        if not property_name:
            raise InputError(f"{file}: manifests name no property; choose one with --property")
        scheduler = scheduler_named(system or DEFAULT_SYSTEM)
        checked = property_named(scheduler, property_name)
        manifests = options.manifests_in(scheduler, [file], settings, **reading)
        reading_for: Callable[[str], Reading] = partial(_read, manifests)
        bisection, title = Bisection(scheduler, checked, limits), file
    else:
        if any(reading.values()):
            raise InputError(
                "--deletion, --retries, --slow-pods, --recurring, --assume and --set need manifests"
            )
        recording = load_recording(file, name)
        scheduler, checked = recording.scheduler, _property(recording, property_name)
        bisection = _of_run(recording, checked, limits)
        reading_for, title = _stored(recording, settings), recording.name or file
    report_on_ctrl_c()
    with counting("behaviours", len(scheduler.alike_releases())) as progress:
        affected = bisection.over_releases(reading_for, progress)
    if not (searched := affected.having("same", "other", "holds", "undecided")):
        raise InputError(affected.outcomes[scheduler.default_release].why)
    assumed = dict.fromkeys(
        each
        for tag in searched
        for each in scheduler.assumptions(reading_for(tag).scenario, scheduler.releases[tag])
    )
    if as_json:
        about = {"property": checked.name, "system": scheduler.name, "assumptions": list(assumed)}
        print_json(report.to_json(affected) | about)
    else:
        say(report.text(affected, f"{title}: {checked.name} on each release of {scheduler.title}"))
        say_assumed(assumed)


def _holds_manifests(file: str) -> bool:
    """JSON may be either manifests or a recording, and only the first have an `apiVersion`."""
    path = Path(file)
    if path.suffix.lower() == ".json" and not path.is_dir():
        with suppress(InputError):
            return any(each.version for each in load_documents([path]))
    return file == "-" or path.is_dir() or path.suffix.lower() in (".yaml", ".yml")


def _property(recording: Recording, name: str | None) -> Property:
    if name:
        return property_named(recording.scheduler, name)
    if "property" not in recording.data:
        raise InputError(f"{recording.source}: it names no property; choose one with --property")
    return options.stored_property(recording)


def _of_run(recording: Recording, checked: Property, budget: Budget) -> Bisection:
    """Seeks the mechanism that the file states, or else those that its run shows."""
    scheduler, run = recording.scheduler, (recording.steps, recording.loop_start)
    sought, tag = set(), modelled_release(scheduler, recording.release)
    if tag and recording.data.get("policy") is None:
        with recording.blamed():
            policy = scheduler.releases[tag]
            sought = mechanisms_of(scheduler, recording.scenario(), policy, checked, run)
    if recording.data.get("property") == checked.name:
        finding = stored_finding(recording, checked)
        sought = narrowed(sought, mechanism(finding.kind, finding.cause.code))
    return Bisection(scheduler, checked, budget, run=run, sought=sought)


def _stored(recording: Recording, gates: dict[str, bool]) -> Callable[[str], Reading]:
    scheduler, scenario = recording.scheduler, recording.scenario()
    if gates:
        newest = scheduler.releases[scheduler.default_release]
        scenario, _ = scheduler.as_stored(scenario, scheduler.with_gates(newest, gates))
    return lambda tag: Reading(scenario)


def _read(manifests: Manifests, tag: str) -> Reading:
    reading = manifests.read(manifests.scheduler.releases[tag])
    options.warn_once(reading.warnings)
    return reading
