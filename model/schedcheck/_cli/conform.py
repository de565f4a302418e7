"""`schedcheck conform`."""

import click

from schedcheck._cli import options
from schedcheck._cli.output import counting, print_json, say
from schedcheck._findings.counterexample import stored_policy
from schedcheck._findings.recording import load_recordings
from schedcheck._findings.replay import Replay


@click.command("conform")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--release", help="Hold this release against them, whichever they name.")
@options.policy
@options.as_json
def command(files: tuple[str, ...], release: str | None, policy: str | None, as_json: bool) -> None:
    """Hold the model against recordings of the real scheduler.

    A FILE holds recordings or counterexamples in JSON, one after another, and may end in .gz.
    """
    total, differences = 0, []
    with counting("recordings") as progress:
        for file in files:
            for recording in load_recordings(file):
                chosen = stored_policy(recording, policy or release)
                with recording.blamed():
                    model = recording.scheduler.replaying(recording.scenario(), chosen)
                if divergence := Replay(model, recording.steps, recording.loop_start).divergence:
                    where = {"source": recording.source, "name": recording.name}
                    differences.append(where | {"difference": str(divergence)})
                total += 1
                progress(total)
    matching = total - len(differences)
    if as_json:
        print_json({"matching": matching, "total": total, "differences": differences})
    else:
        for each in differences:
            say("{source}: {name}: {difference}".format_map(each))
        say(f"{matching} of {total} recordings match")
    raise click.exceptions.Exit(1 if differences else 0)
