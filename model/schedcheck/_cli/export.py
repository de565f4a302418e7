"""`schedcheck export`."""

from typing import IO

import click

from schedcheck._analyses.exports import exported
from schedcheck._base.errors import InputError
from schedcheck._cli import options
from schedcheck._findings.counterexample import Counterexample, from_recording
from schedcheck._findings.recording import load_recording
from schedcheck._findings.replay import witnesses_along
from schedcheck._reports.facts import property_of
from schedcheck._reports.html import html
from schedcheck._reports.itf import itf
from schedcheck._reports.markdown import page
from schedcheck._reports.regression_test import regression_test
from schedcheck._reports.svg import svg
from schedcheck.plugin._registry import policy_named, property_named

FORMATS = {
    "html": html,
    "svg": svg,
    "markdown": page,
    "itf": itf,
    "pytest": regression_test,
}


def _opened(file: str, name: str | None, policy: str | None, own: str | None) -> Counterexample:
    """The stored counterexample, if its run really shows what it says."""
    recording = load_recording(file, name)
    source, data = recording.source, recording.data
    if "property" not in data:
        raise InputError(
            f"{source}: a recording that names no property; "
            "`schedcheck minimize` makes a counterexample of it"
        )
    found = from_recording(recording, policy)
    stored, broken = data.get("policy") or recording.release, found._finding.property
    if policy and found.policy.name != stored:
        raise InputError(
            f"{source}: made under {stored}, not {found.policy.name}; "
            "--format html compares the two with --against"
        )
    if own and property_named(found._scheduler, own).name != broken:
        raise InputError(f"{source}: it breaks {broken}, not {own}")
    with recording.blamed():
        model, _ = found._model, found._trace
    if (checked := property_of(found)) and not any(
        witnesses_along(model, checked.plan(model), found._steps, found.loop_start)
    ):
        raise InputError(f"{source}: its steps do not break {broken}")
    return found


@click.command("export")
@click.argument("file")
@click.option(
    "--format",
    "form",
    required=True,
    metavar="FORMAT",
    help=f"{', '.join(FORMATS)}, or one of the scheduler's own, such as kubectl for Kueue.",
)
@click.option(
    "--out",
    type=click.File("w", encoding="utf-8", lazy=True),
    default="-",
    metavar="FILE",
    help="Where to write. Default: standard output.",
)
@click.option(
    "--against",
    metavar="RELEASE|MODULE:NAME",
    help="For html: a second release or policy, shown alongside up to where it diverges.",
)
@click.option("--policy", metavar="MODULE:NAME", help="The policy it was found under, if your own.")
@click.option("--property", "own", metavar="MODULE:NAME", help="Its property, if your own.")
@options.name
def command(
    file: str,
    form: str,
    out: IO[str],
    against: str | None,
    policy: str | None,
    own: str | None,
    name: str | None,
) -> None:
    """Write a counterexample in another form."""
    if against and form != "html":
        raise click.UsageError("--against needs --format html")
    found = _opened(file, name, policy, own)
    if against:
        text = html(found, policy_named(found._scheduler, against))
    else:
        text = (
            FORMATS[form](found) if form in FORMATS else exported(found, property_of(found), form)
        )
    try:
        out.write(text)
        out.flush()
    except click.FileError as error:
        raise InputError(f"cannot write {error.ui_filename}: {error.message}") from None
