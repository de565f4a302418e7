"""`schedcheck export`."""

from pathlib import Path

import click
from attrs import evolve

from schedcheck._analyses.against import run_under
from schedcheck._analyses.describe import describe
from schedcheck._analyses.exports import exported
from schedcheck._analyses.pages import completed
from schedcheck._base.errors import InputError
from schedcheck._base.references import reference_to
from schedcheck._cli import options
from schedcheck._cli.files import is_input, note_inputs, require_writable
from schedcheck._cli.stored import faults_shown
from schedcheck._findings.counterexample import Counterexample, from_recording
from schedcheck._findings.facts import UNKNOWN_REFERENCE, AffectedReleases
from schedcheck._findings.recording import load_recording
from schedcheck._reports.html import html
from schedcheck._reports.issue import issue
from schedcheck._reports.itf import itf
from schedcheck._reports.markdown import page
from schedcheck._reports.regression_test import regression_test
from schedcheck._reports.svg import svg
from schedcheck.plugin._registry import policy_named, property_named

FORMATS = {
    "html": html,
    "svg": svg,
    "markdown": page,
    "issue": issue,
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
    given = property_named(recording.scheduler, own) if own else None
    found = from_recording(recording, policy, given)
    if not own and (reference := reference_to(found.policy)):
        # A property that was made beside the policy need not be named.
        found = evolve(found, property_module=reference.partition(":")[0])
        found = from_recording(recording, found.policy, found._property)
    stored, broken = data.get("policy") or recording.release, found._finding.property
    if policy and found.policy.name != stored:
        raise InputError(
            f"{source}: made under {stored}, not {found.policy.name}; "
            "--format html compares the two with --against"
        )
    if given and given.name != broken:
        raise InputError(f"{source}: it breaks {broken}, not {own}")
    with recording.blamed():
        model, _ = found._model, found._trace
    if (checked := given or found._property) and faults_shown(recording, model, checked) is None:
        # Any change at all would seem to remove it.
        note = f"None. In today's model these steps do not break {broken}."
        return evolve(found, remedies=(), releases=AffectedReleases((), note))
    return found


def _regression_test(found: Counterexample, policy: str | None, own: str | None) -> str:
    """The test must load the user's code, so names that were given stand in for unknown ones."""
    facts = describe(found)
    if facts.policy_reference == UNKNOWN_REFERENCE and policy:
        facts = evolve(facts, policy_reference=policy)
    if facts.property_reference == UNKNOWN_REFERENCE:
        if not own:
            raise InputError(
                f"{facts.property} is not a built-in property; pass it with --property module:name"
            )
        facts = evolve(facts, property_reference=own)
    return regression_test(facts)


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
    type=click.Path(dir_okay=False, allow_dash=True),
    default="-",
    metavar="FILE",
    help="Where to write. Default: standard output.",
)
@click.option(
    "--against",
    metavar="RELEASE|MODULE:NAME",
    help="For html: a second release or policy, with its verdict and its own run.",
)
@click.option("--policy", metavar="MODULE:NAME", help="The policy it was found under, if your own.")
@click.option("--property", "own", metavar="MODULE:NAME", help="Its property, if your own.")
@options.name
def command(
    file: str,
    form: str,
    out: str,
    against: str | None,
    policy: str | None,
    own: str | None,
    name: str | None,
) -> None:
    """Write a counterexample in another form."""
    if against and form != "html":
        raise click.UsageError("--against needs --format html")
    note_inputs([file])
    if out != "-" and is_input(Path(out)):
        raise InputError(f"--out {out} is the input; name another file")
    if out != "-" and not Path(out).exists():
        require_writable(Path(out))
    found = _opened(file, name, policy, own)
    checked = property_named(found._scheduler, own) if own else found._property
    other = run_under(found, policy_named(found._scheduler, against), checked) if against else None
    if form in ("html", "markdown", "issue"):
        found = completed(found, checked=checked)
    if other:
        text = html(describe(found), other)
    elif form == "pytest":
        text = _regression_test(found, policy, own)
    elif form in FORMATS:
        text = FORMATS[form](describe(found))
    else:
        text = exported(found, checked, form)
    try:
        with click.open_file(out, "w", encoding="utf-8") as written:
            written.write(text)
            written.flush()
    except OSError as error:
        if out == "-":
            raise
        raise InputError(f"cannot write {out}: {error.strerror}") from None
