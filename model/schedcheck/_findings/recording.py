"""Runs as data: the events, and the statuses that each one changed."""

import gzip
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from schedcheck._base.errors import InputError
from schedcheck._k8s.documents import documents_of
from schedcheck.plugin import Scenario, Scheduler, scheduler_named
from schedcheck.plugin._registry import DEFAULT_SYSTEM

FORMAT_VERSION = 1
MAX_BYTES = 256 * 2**20


@frozen
class RecordedStep:
    """With `tie`, the event could also have had another outcome."""

    event: str
    changes: Mapping[str, str] = field(hash=False)
    tie: bool = field(default=False, eq=False)

    def to_json(self) -> dict[str, Any]:
        changes = dict(sorted(self.changes.items()))
        return {"event": self.event, "changes": changes} | ({"tie": True} if self.tie else {})


@frozen
class Recording:
    """`data` is the whole JSON object, and `source` where it was read."""

    source: str
    name: str
    release: str
    steps: tuple[RecordedStep, ...]
    loop_start: int | None
    data: Mapping[str, Any]

    @classmethod
    def from_json(cls, data: Any, source: str) -> "Recording":
        if isinstance(data, Mapping) and {"vars", "states"} <= data.keys():
            data = _from_itf(data, source)
        version = member(data, "formatVersion", int, source, FORMAT_VERSION)
        if not 1 <= version <= FORMAT_VERSION:
            raise InputError(
                f"{source}: formatVersion: {version} is unknown to this schedcheck, "
                f"which reads up to {FORMAT_VERSION}"
            )
        steps = []
        for index, step in enumerate(member(data, "steps", list, source)):
            place = f"{source}: steps[{index}]"
            changes = member(step, "changes", dict, place)
            for name in changes:
                member(changes, name, str, f"{place}.changes")
            event = member(step, "event", str, place)
            steps.append(RecordedStep(event, changes, member(step, "tie", bool, place, False)))
        loop_start = member(data, "loopStart", int, source, None)
        if loop_start is not None and not 0 <= loop_start < len(steps):
            raise InputError(f"{source}: loopStart: there is no step {loop_start}")
        name, release = member(data, "name", str, source, ""), member(data, "release", str, source)
        return cls(source, name, release, tuple(steps), loop_start, data)

    @property
    def scheduler(self) -> Scheduler:
        with self.blamed():
            return scheduler_named(self.data.get("system") or DEFAULT_SYSTEM)

    def scenario(self) -> Scenario:
        """The objects as the recorded release reads them."""
        objects = member(self.data, "objects", list, self.source)
        options = member(self.data, "options", dict, self.source, {})
        with self.blamed():
            documents = [evolve(each, literal=True) for each in documents_of(objects, self.source)]
            scheduler = self.scheduler
            if self.release not in scheduler.releases:
                return scheduler.read(documents, options).scenario
            return scheduler.read_for(documents, options, self.release, {}).scenario

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Makes every error name this file."""
        try:
            yield
        except InputError as error:
            if self.source in str(error):
                raise
            raise InputError(f"{self.source}: {error}") from None


_REQUIRED: Any = object()
_KINDS = {str: "text", int: "a whole number", bool: "true or false", list: "a list"}


def member(data: Any, key: str, kind: type, source: str, default: Any = _REQUIRED) -> Any:
    """One member of a JSON object, of the given type."""
    if not isinstance(data, Mapping):
        raise InputError(f"{source}: expected a JSON object, found {str(data)[:60]!r}")
    value = data.get(key)
    if value is None and default is not _REQUIRED:
        return default
    if type(value) is not kind:
        found = "nothing" if value is None else repr(str(value)[:60])
        raise InputError(
            f"{source}: {key}: expected {_KINDS.get(kind, 'an object')}, found {found}"
        )
    return value


def _itf_statuses(state: Any, place: str) -> dict[str, str]:
    pairs = member(member(state, "status", dict, place), "#map", list, f"{place}.status")
    if not all(type(pair) is list and list(map(type, pair)) == [str, str] for pair in pairs):
        raise InputError(f"{place}.status: expected pairs of a name and a status")
    return dict(pairs)


def _from_itf(trace: Any, source: str) -> dict[str, Any]:
    """The JSON of the recording that a trace from `export --format itf` holds."""
    meta = member(trace, "#meta", dict, source, {})
    if "schedcheck" not in meta:
        raise InputError(
            f"{source}: an ITF trace is read only if schedcheck exported it, "
            "because others do not hold the manifests"
        )
    states = [
        (member(state, "event", str, place), _itf_statuses(state, place))
        for index, state in enumerate(member(trace, "states", list, source))
        for place in [f"{source}: states[{index}]"]
    ]
    steps = [
        {"event": event, "changes": {k: v for k, v in after.items() if before.get(k) != v}}
        for (_, before), (event, after) in pairwise(states)
    ]
    loop = member(trace, "loop", int, source, None)
    run = {"steps": steps, "loopStart": None if loop is None else loop - 1}
    return {**member(meta, "schedcheck", dict, f"{source}: #meta"), **run}


def load_recordings(path: str | Path) -> Iterator[Recording]:
    """The JSON objects that follow each other in a file, which may end in `.gz`."""
    try:
        with (gzip.open if Path(path).suffix == ".gz" else open)(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"{path}: larger than {MAX_BYTES >> 20} MiB, which is the limit")
        text = data.decode(json.detect_encoding(data)).rstrip()
    except (OSError, EOFError, zlib.error, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    if not text:
        raise InputError(f"{path}: the file holds no recording")
    position, line = 0, 1
    while position < len(text):
        if text[position].isspace():
            line += text[position] == "\n"
            position += 1
            continue
        try:
            value, end = json.JSONDecoder().raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: not a recording in JSON: {error}") from None
        yield Recording.from_json(value, f"{path}:{line}")
        line += text.count("\n", position, end)
        position = end


def load_recording(path: str | Path, name: str | None = None) -> Recording:
    """The file's only recording, or the first that has this name."""
    found = [each for each in load_recordings(path) if name in (None, each.name)]
    if not found:
        raise InputError(f"{path}: no recording is named {name!r}")
    if len(found) > 1 and name is None:
        raise InputError(f"{path}: holds {len(found)} recordings; choose one with --name")
    return found[0]


def statuses_after(steps: Sequence[RecordedStep]) -> dict[str, str]:
    return {name: status for step in steps for name, status in step.changes.items()}
