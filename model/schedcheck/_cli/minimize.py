"""`schedcheck minimize`."""

from pathlib import Path

import click

from schedcheck._base.text import counted
from schedcheck._cli import options
from schedcheck._cli.files import note_inputs
from schedcheck._cli.interrupts import report_on_ctrl_c
from schedcheck._cli.output import counting, print_json, say, say_assumed
from schedcheck._cli.saving import save_with_remedies
from schedcheck._findings.long_runs import shrink_run, violations_in
from schedcheck._findings.recording import load_recording
from schedcheck._search.budget import Budget

# The rest of a finding's time is for its remedies.
SHRINKING = 0.8


@click.command("minimize")
@click.argument("file")
@options.name
@click.option(
    "--property",
    "properties",
    multiple=True,
    metavar="NAME",
    help="A built-in property, or MODULE:NAME. Repeatable. Default: the file's, or else all.",
)
@click.option("--release", help="Take it as a run of this release, whichever it names.")
@options.gates
@options.assume
@options.policy
@click.option("--keep-configuration", is_flag=True, help="Shrink only the workloads.")
@options.budget
@options.out
@options.as_json
def command(
    file: str,
    name: str | None,
    properties: tuple[str, ...],
    release: str | None,
    gates: tuple[str, ...],
    assume: bool,
    policy: str | None,
    keep_configuration: bool,
    budget: float,
    out: Path,
    as_json: bool,
) -> None:
    """Find what a long run breaks, and shrink it.

    FILE is a recording, a counterexample or an exported ITF trace. Exits with 1 if the run
    breaks a property, and with 0 if it does not.
    """
    limits = Budget.of(seconds=budget)
    note_inputs([file])
    recording = load_recording(file, name)
    choice = options.chosen_for(recording, release, policy, gates, assume=assume)
    chosen = choice.policy
    if not properties and "property" in recording.data:
        properties = (options.stored_property(recording).name,)
    checked = options.chosen_properties(recording.scheduler, properties)
    violations = violations_in(recording, chosen, checked)
    saved = []
    report_on_ctrl_c()
    with counting("findings", len(violations)) as progress:
        for done, violation in enumerate(violations):
            share = limits.portion(1 / (len(violations) - done))
            found = shrink_run(
                violation, share.portion(SHRINKING), keep_configuration=keep_configuration
            )
            saved.append((found, save_with_remedies([found], out, share)[0]))
            progress(done + 1)
    if as_json:
        results = []
        for each in checked:
            own = [(found, path) for found, path in saved if found._finding.property == each.name]
            paths, findings = [str(path) for _, path in own], [found._brief for found, _ in own]
            # One run that is fine does not show that a property holds.
            verdict = "violated" if paths else "undecided"
            about = {"property": each.name, "release": chosen.release, "policy": chosen.name}
            results.append(
                about
                | {"verdict": verdict, "findings": findings, "counterexamples": paths}
                | {"assumptions": list(choice.assumed)}
            )
        print_json({"results": results})
    else:
        steps = counted(len(recording.steps), "step")
        for found, path in saved:
            unshrunk = "" if found.minimal else " (not fully shrunk)"
            say(f"{found}\n  From {steps} to {len(found.events)}{unshrunk}.")
            say(f"  Finding: {found._summary}")
            say(f"  Page: {path.with_suffix('.md')}\n")
        if not saved:
            names = ", ".join(each.name for each in checked)
            say(f"Nothing to shrink: this run of {steps} on {chosen.name} breaks none of {names}.")
        say_assumed(choice.assumed)
    raise click.exceptions.Exit(1 if saved else 0)
