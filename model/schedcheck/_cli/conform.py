"""`schedcheck conform`."""

import click

from schedcheck._base.errors import InputError
from schedcheck._cli import options
from schedcheck._cli.output import counting, print_json, say, say_assumed
from schedcheck._findings.observed import unexplained
from schedcheck._findings.recording import Recording, load_recordings, member
from schedcheck._findings.replay import Replay
from schedcheck.plugin import Confirmable, Model


def _difference(recording: Recording, model: Model) -> str | None:
    scheduler = recording.scheduler
    if not member(recording.data, "live", bool, recording.source, False):
        divergence = Replay(model, recording.steps, recording.loop_start).divergence
        return str(divergence) if divergence else None
    if not isinstance(scheduler, Confirmable):
        raise InputError(f"live: runs of {scheduler.title} on a live server cannot be read")
    return unexplained(scheduler, model, recording.steps)


@click.command("conform")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--release", help="Hold this release against them, whichever they name.")
@options.gates
@options.assume
@options.policy
@options.as_json
def command(
    files: tuple[str, ...],
    release: str | None,
    gates: tuple[str, ...],
    assume: bool,
    policy: str | None,
    as_json: bool,
) -> None:
    """Hold the model against recordings of the real scheduler.

    A FILE holds recordings or counterexamples in JSON, one after another, and may end in .gz.
    A run from `confirm --record` matches if some order of the unseen cycles explains it.
    """
    total, differences, assumed = 0, [], dict[str, None]()
    with counting("recordings") as progress:
        for file in files:
            for recording in load_recordings(file):
                choice = options.chosen_for(recording, release, policy, gates, assume=assume)
                assumed |= dict.fromkeys(choice.assumed)
                with recording.blamed():
                    model = recording.scheduler.replaying(recording.scenario(), choice.policy)
                    divergence = _difference(recording, model)
                if divergence:
                    where = {"source": recording.source, "name": recording.name}
                    differences.append(where | {"difference": divergence})
                total += 1
                progress(total)
    matching = total - len(differences)
    if as_json:
        print_json(
            {"matching": matching, "total": total, "differences": differences}
            | ({"assumptions": list(assumed)} if assumed else {})
        )
    else:
        for each in differences:
            say("{source}: {name}: {difference}".format_map(each))
        say(f"{matching} of {total} recordings match")
        say_assumed(assumed)
    raise click.exceptions.Exit(1 if differences else 0)
