"""Whether the real scheduler has been recorded taking the same run as a counterexample."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import as_file, files

from attrs import evolve

from schedcheck._recording import Recording, load_recordings
from schedcheck._scheduler import Scenario


@cache
def _shipped(system: str) -> Mapping[object, list[Recording]]:
    shipped: dict[object, list[Recording]] = {}
    # The runs of bugs as they were reported upstream, and those of this project's findings.
    for name in ("reported.jsonl", "recorded.jsonl"):
        with as_file(files(f"schedcheck.{system}") / name) as path:
            for each in load_recordings(path) if path.is_file() else ():
                shipped.setdefault((each.release, each.steps), []).append(each)
    return shipped


def _scenario(recording: Recording) -> Scenario:
    """From the objects alone: options only say which events a search may try."""
    return evolve(recording, data={**recording.data, "options": None}).scenario()


def real_recording(stored: Recording) -> str | None:
    """The name of a recording with the same release, steps and scenario."""
    if stored.data.get("policy") is not None:
        return None
    alike = _shipped(stored.scheduler.name).get((stored.release, stored.steps), ())
    return next((each.name for each in alike if _scenario(each) == _scenario(stored)), None)
