"""Whether the real scheduler has been recorded taking the same run as a counterexample."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import as_file
from importlib.resources.abc import Traversable

from attrs import evolve

from schedcheck._findings.facts import Evidence
from schedcheck._findings.recording import Recording, load_recordings
from schedcheck.plugin import Scenario, scheduler_named


def shipped_in(file: Traversable | None) -> list[Recording]:
    """The recordings in a file of a plugin's package, if it has one."""
    if file is None:
        return []
    with as_file(file) as path:
        return list(load_recordings(path))


@cache
def _shipped(system: str) -> Mapping[object, list[Recording]]:
    shipped: dict[object, list[Recording]] = {}
    scheduler = scheduler_named(system)
    for each in (*shipped_in(scheduler.known_bugs), *shipped_in(scheduler.real_runs)):
        # A live run shows no cycles, so it is known by the finding that was played.
        run = each.data.get("finding") if each.data.get("live") else each.steps
        shipped.setdefault((each.release, run), []).append(each)
    return shipped


def _scenario(recording: Recording) -> Scenario:
    """From the objects alone: options only say which events a search may try."""
    return evolve(recording, data={**recording.data, "options": None}).scenario()


def evidence_for(stored: Recording) -> Evidence:
    """The best recording of the same release and scenario.

    That is a `live` one in which `confirm` saw the harm, or else one of the scheduler's code run
    step by step that has the same steps.
    """
    shipped = _shipped(stored.scheduler.name) if stored.data.get("policy") is None else {}
    live, stepped = (
        next((each for each in alike if _scenario(each) == _scenario(stored)), None)
        for alike in (shipped.get((stored.release, run), ()) for run in (stored.name, stored.steps))
    )
    observed = str(live.data["observed"]) if live else ""
    if live and live.data["outcome"] == "harm":
        return Evidence("live server", live.name, observed)
    if stepped:
        return Evidence("stepped scheduler", stepped.name, observed)
    return Evidence("model only", "", observed)
