"""`schedcheck replay`."""

import click
from attrs import evolve
from tabulate import tabulate

from schedcheck._cli import options
from schedcheck._cli.output import print_json, say, say_assumed
from schedcheck._cli.stored import faults_shown
from schedcheck._findings.counterexample import stored_finding, story_of, summary
from schedcheck._findings.recording import Recording, load_recording
from schedcheck._findings.replay import Replay
from schedcheck.plugin import Finding, Model, Property, Story


@click.command("replay")
@click.argument("file")
@click.option("--release", help="Replay on this release instead.")
@options.gates
@options.assume
@options.policy
@options.name
@options.as_json
def command(
    file: str,
    release: str | None,
    gates: tuple[str, ...],
    assume: bool,
    policy: str | None,
    name: str | None,
    as_json: bool,
) -> None:
    """Tell a counterexample or a recording step by step.

    With another release or policy, show where it diverges. Exits with 0 if every step is taken
    as recorded, and with 1 if one differs.
    """
    recording = load_recording(file, name)
    choice = options.chosen_for(recording, release, policy, gates, assume=assume)
    scheduler, chosen = choice.scheduler, choice.policy
    with recording.blamed():
        model = scheduler.replaying(recording.scenario(), chosen)
    replay = Replay(model, recording.steps, recording.loop_start)
    trace, finding, divergence = replay.own_way, None, replay.divergence
    if not divergence:
        own = chosen.name == (recording.data.get("policy") or recording.release)
        trace = evolve(Replay(model, recording.steps).trace, loop_start=recording.loop_start)
        finding = stored_finding(recording) if own and "property" in recording.data else None
    if finding and (checked := scheduler.properties.get(finding.property)):
        finding = _as_shown(finding, checked, model, recording)
    story = story_of(model, trace, finding)
    if as_json:
        print_json(
            {
                "name": recording.name,
                "release": chosen.release,
                "policy": chosen.name,
                "matches": divergence is None,
                "divergence": divergence and {"step": divergence.index, "text": str(divergence)},
                "steps": [{"event": s.event, "sentence": s.sentence} for s in story.scenes[1:]],
                "assumptions": list(choice.assumed),
                "loopStart": story.loop_start,
                "code": finding and finding.cause.code,
                "severity": finding and finding.cause.severity,
            }
        )
    else:
        say(f"{recording.name} on {scheduler.title} {chosen.name}", bold=True)
        _tell(story)
        if finding:
            for link in finding.cause.links:
                say(f"Upstream: {link}")
            say(f"Finding: {summary(finding)}")
        say(f"Diverges at {divergence}" if divergence else "Every step is taken as recorded.")
        say_assumed(choice.assumed)
    raise click.exceptions.Exit(1 if divergence else 0)


def _as_shown(finding: Finding, checked: Property, model: Model, recording: Recording) -> Finding:
    """An edited file may claim what its steps do not show, or of the wrong workloads."""
    if not (faults := faults_shown(recording, model, checked)):
        return finding
    fault = min(faults, key=lambda f: (f.kind != finding.kind, f.subjects != finding.subjects))
    return evolve(finding, kind=fault.kind, subjects=fault.subjects)


def _tell(story: Story) -> None:
    if story.headline:
        say(story.headline)
    for table in story.setup:
        say(f"\n{tabulate(table.rows, table.header, disable_numparse=True)}")
    say(f"\n{story.steps()}\n")
    for text in filter(None, (story.mechanism, *story.notes)):
        say(text)
