"""`schedcheck confirm`."""

import json
import re
import signal
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from attrs import evolve
from boltons.fileutils import atomic_save
from tabulate import tabulate

from schedcheck._analyses.confirm.player import Timing
from schedcheck._analyses.confirm.script import scripts_for
from schedcheck._analyses.confirm.session import Report, Session, Settings, exit_status, playable
from schedcheck._analyses.confirm.tidy import LABEL, remove, require_unused
from schedcheck._base.errors import InputError
from schedcheck._base.text import counted
from schedcheck._cli import options
from schedcheck._cli.files import is_input, note_inputs, require_writable
from schedcheck._cli.output import print_json, printable, say, say_assumed, warn
from schedcheck._findings.counterexample import Counterexample, from_recording
from schedcheck._findings.recording import load_recording
from schedcheck._k8s.documents import documents_of, dump_documents, load_documents
from schedcheck.plugin import Confirmable, scheduler_named, systems
from schedcheck.plugin._release_names import (
    gate_settings,
    modelled_release,
    nearest_release,
    split_gates,
)

if TYPE_CHECKING:
    from schedcheck._analyses.confirm.client import Client

_FILE = click.Path(dir_okay=False, path_type=Path)
_COLOURS = {"no harm": "green", "harm": "red", "undecided": "yellow", "skipped": None}
_CLEANUP_SECONDS = 60


@click.command("confirm")
@click.argument("path", required=False, metavar="FILE|FOLDER", type=click.Path(path_type=Path))
@click.option("--context", metavar="NAME", help="The test cluster. There is no default.")
@click.option("--kubeconfig", metavar="FILE", help="Default: $KUBECONFIG, or ~/.kube/config.")
@click.option("--namespace", default="default", show_default=True, help="It must exist.")
@click.option("--release", help="What the cluster runs. Default: its image's, or the finding's.")
@options.gates
@click.option(
    "--config",
    multiple=True,
    metavar="FILE",
    help="The scheduler's Configuration, if the cluster does not hold it.",
)
@click.option("--assume", is_flag=True, help="Go on whatever the Configuration is, and say so.")
@click.option("--allow-other-queues", is_flag=True, help="Go on in a cluster that is in use.")
@click.option("--policy", metavar="MODULE:NAME", help="The policy it was found under, if your own.")
@click.option("--tries", type=click.IntRange(1), default=5, show_default=True, help="At most.")
@click.option(
    "--rounds", type=click.IntRange(2, 1000), default=10, show_default=True, help="Of a loop."
)
@click.option(
    "--settle",
    type=click.FloatRange(0.1, 600),
    default=1.5,
    show_default=True,
    metavar="SECONDS",
    help="The quiet after which the scheduler is at rest. Raise it for a slow cluster.",
)
@click.option("--record", type=_FILE, help="Save what was observed, for conform.")
@click.option("--junit", type=_FILE, help="Save the results as JUnit XML.")
@click.option("--dry-run", is_flag=True, help="Print the objects, and contact no cluster.")
@click.option("--cleanup", is_flag=True, help="Only delete what earlier runs have left.")
@options.as_json
def command(path: Path | None, context: str | None, cleanup: bool, **given: Any) -> None:
    """Play a finding, or a folder of them, on a test cluster.

    Exit status: 1 if the harm was seen, 0 if the cluster reached the deciding step and did no
    harm, and else 3.
    """
    if cleanup == (path is not None) or (cleanup and given["dry_run"]):
        raise click.UsageError("give a FILE or a FOLDER, or else --cleanup without --dry-run")
    if not context and not given["dry_run"]:
        raise click.UsageError("name the test cluster with --context; there is no default")
    if path is None:
        with _connected(given["kubeconfig"], context or "") as cluster:
            return _clean_up(cluster, given["as_json"])
    entries = list(_entries(path, given["policy"]))
    findings = [each for each in entries if isinstance(each, Counterexample)]
    if not findings:
        raise InputError(f"{path}: holds no finding that can be played")
    version, gates = split_gates(given["release"] or "")
    settings = Settings(
        given["namespace"],
        Timing(given["settle"], given["rounds"]),
        given["tries"],
        _release_for(findings[0], version),
        gates | gate_settings(given["gates"]),
        given["assume"],
    )
    if version and not settings.release:
        raise InputError(f"--release: {version!r} is no version; write one such as v0.19.2")
    if given["dry_run"]:
        return _print_objects(findings, settings, given["as_json"])
    note_inputs(filter(None, (*given["config"], given["kubeconfig"])))
    for out in filter(None, (given["record"], given["junit"])):
        if is_input(out):
            raise InputError(f"{out} is an input; name another file")
        require_writable(out.parent)
    reports: list[Report] = []
    with _connected(given["kubeconfig"], context or "") as cluster:
        if not given["allow_other_queues"]:
            require_unused(playable(findings[0]), cluster)
        session = _session(cluster, findings[0], settings, given["config"], version)
        # A CI job that is cancelled cleans up too.
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            for each in entries:
                reports.append(each if isinstance(each, Report) else session.confirm(each))
                if path.is_dir():
                    say(f"{len(reports)}/{len(entries)} {each.id}: {reports[-1].outcome}", err=True)
        finally:
            signal.signal(signal.SIGTERM, before)
            _save(reports, given["record"], given["junit"])
    if given["as_json"]:
        versions = {"server": cluster.version, findings[0]._scheduler.name: session.version}
        print_json({"versions": versions, "results": [each.to_json() for each in reports]})
    elif path.is_dir():
        _print_table(reports)
    else:
        _print_one(reports[0], findings[0])
    raise click.exceptions.Exit(exit_status(reports))


def _connected(kubeconfig: str | None, context: str) -> AbstractContextManager["Client"]:
    try:
        import junitparser  # noqa: F401

        from schedcheck._analyses.confirm.client import connected
    except ImportError as error:
        raise InputError(f"{error}; confirm needs: pip install 'schedcheck[confirm]'") from None
    return connected(kubeconfig, context)


def _clean_up(cluster: "Client", as_json: bool) -> None:
    schedulers = [each for each in map(scheduler_named, systems()) if isinstance(each, Confirmable)]
    count = sum(remove(each, cluster, LABEL, _CLEANUP_SECONDS) for each in schedulers)
    if as_json:
        print_json({"deleted": count})
    else:
        say(f"Deleted {counted(count, 'object')} with the label {LABEL}.")


def _entries(path: Path, policy: str | None) -> Iterator[Counterexample | Report]:
    """In a folder, a finding that cannot be played is reported as skipped."""
    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    note_inputs(files)
    for file in files:
        try:
            recording = load_recording(file)
            with recording.blamed():
                if path.is_dir() and recording.data.get("withdrawn"):
                    raise InputError("it is withdrawn")
                found = from_recording(recording, policy if "policy" in recording.data else None)
                playable(found)
                found._trace  # noqa: B018  Fails for steps that the model does not take.
        except InputError as error:
            if not path.is_dir():
                raise
            yield Report(
                file.stem, "skipped", re.sub(rf"^{re.escape(str(file))}[:\d]* ", "", str(error))
            )
        else:
            yield found


def _session(
    cluster: "Client", found: Counterexample, settings: Settings, config: Sequence[str], stated: str
) -> Session:
    if config:
        documents = load_documents(config, warn)
    else:
        documents = documents_of(playable(found).installation(cluster), "the cluster")
    version = stated or next((each for each, _ in found._scheduler.versions_in(documents)), "")
    settings = evolve(settings, release=_release_for(found, version))
    return Session(cluster, settings, documents, version or None)


def _release_for(found: Counterexample, version: str) -> str | None:
    """Any build will do: the release only says how to write objects and read the settings."""
    return modelled_release(found._scheduler, version) or nearest_release(found._scheduler, version)


def _print_objects(findings: list[Counterexample], settings: Settings, as_json: bool) -> None:
    objects: list[dict[str, Any]] = []
    for number, found in enumerate(findings):
        script = scripts_for(playable(found), found, settings.timing.rounds)[0]
        stage = settings.stage(script, f"{number:06}")
        objects += (*stage.setup, *stage.work)
    if as_json:
        print_json({"objects": objects})
    else:
        click.echo(dump_documents(objects), nl=False)


def _print_one(report: Report, found: Counterexample) -> None:
    if report.shown:
        run = report.shown.script.run
        say(f"{found.id}: {run._story.headline}")
        if run is not found:
            say("These steps show the same finding as the stored ones, and need less luck:")
        say(run._story.steps())
    tries = f" ({report.tries} {'try' if report.tries == 1 else 'tries'})" * bool(report.tries)
    outcome = "undecided" if report.outcome == "skipped" else report.outcome
    say(f"{outcome.capitalize()}{tries}: {report.sentence}.", fg=_COLOURS[outcome])
    say_assumed(report.assumptions)


def _print_table(reports: list[Report]) -> None:
    rows = [
        [printable(str(cell)) for cell in (r.id, r.severity, r.outcome, r.tries or "", r.sentence)]
        for r in reports
    ]
    headers = "Finding", "Severity", "Outcome", "Tries", "Observed"
    say(tabulate(rows, headers, maxcolwidths=[None] * 4 + [60], disable_numparse=True))
    counts = Counter[str](each.outcome for each in reports)
    say(", ".join(f"{outcome}: {counts[outcome]}" for outcome in _COLOURS).capitalize())
    say_assumed(dict.fromkeys(each for report in reports for each in report.assumptions))


def _save(reports: list[Report], record: Path | None, junit: Path | None) -> None:
    lines = [json.dumps(r.recording, separators=(",", ":")) + "\n" for r in reports if r.recording]
    for out in filter(None, (record, junit)) if reports else ():
        out.parent.mkdir(parents=True, exist_ok=True)
    if record and lines:
        with atomic_save(str(record), overwrite_part=True) as file:
            file.write("".join(lines).encode())
    if junit and reports:
        _write_junit(reports, junit)


def _write_junit(reports: list[Report], out: Path) -> None:
    from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

    results = {"harm": Failure, "undecided": Error, "skipped": Skipped}
    suite, document = TestSuite("schedcheck confirm"), JUnitXml()
    for each in reports:
        case = TestCase(printable(each.id), "confirm", round(each.seconds, 1))
        case.system_out = printable("\n".join((each.sentence, *each.assumptions)))
        if each.outcome in results:
            case.result = [results[each.outcome](printable(each.sentence))]
        suite.add_testcase(case)
    document.add_testsuite(suite)
    document.write(str(out))
