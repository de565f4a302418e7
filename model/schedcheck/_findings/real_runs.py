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
        shipped.setdefault((each.release, each.steps), []).append(each)
    return shipped


def _scenario(recording: Recording) -> Scenario:
    """From the objects alone: options only say which events a search may try."""
    return evolve(recording, data={**recording.data, "options": None}).scenario()


def evidence_for(stored: Recording) -> Evidence:
    """The best recording with the same release, steps and scenario.

    A recording is of the scheduler's code run step by step, unless it says that it is `live`.
    """
    shipped = _shipped(stored.scheduler.name) if stored.data.get("policy") is None else {}
    alike = shipped.get((stored.release, stored.steps), ())
    same = [each for each in alike if _scenario(each) == _scenario(stored)]
    if live := [each for each in same if each.data.get("live")]:
        return Evidence("live server", live[0].name)
    return Evidence("stepped scheduler", same[0].name) if same else Evidence("model only")
