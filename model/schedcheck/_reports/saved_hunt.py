"""A hunt's progress on disk, so that it can go on after any kind of stop."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from attrs import asdict, fields

from schedcheck._analyses.hunt.tally import Tally
from schedcheck._analyses.hunt.units import Coverage
from schedcheck._analyses.remedies import with_remedies
from schedcheck._base.errors import InputError
from schedcheck._findings.counterexample import from_recording
from schedcheck._findings.recording import Recording, member
from schedcheck._reports.store import discard, save, write
from schedcheck._search.budget import UNLIMITED, Budget

FORMAT_VERSION = 1
FILE_NAME = "hunt.progress"
SECONDS_BETWEEN_SAVES = 2


class Saved:
    """Keeps `folder` up to date with the tallies."""

    def __init__(self, folder: Path, tallies: Sequence[Tally], budget: Budget = UNLIMITED) -> None:
        self._budget = budget
        self._folder, self._path, self._tallies = folder, folder / FILE_NAME, tallies
        self._stored: set[str] = set()
        # Only what this hunt wrote may be removed when it finds a better example.
        self._ours: set[str] = set()
        self._due = 0.0
        quarry = tallies[0].quarry
        self._arguments = {
            "version of schedcheck": version("schedcheck"),
            "--system": quarry.policy.system,
            "--release": quarry.policy.release,
            "--policy": quarry.policy.name,
            "--property": [tally.quarry.checked.name for tally in tallies],
            "--seed": quarry.seed,
            "--method": quarry.method,
            "--states": quarry.states,
        }

    def update(self, *, now: bool = False) -> None:
        """A finding is written before the progress that would let a later run skip it."""
        for tally in self._tallies:
            for key, found in tally.held.items():
                if found.id not in self._stored:
                    tally.held[key] = with_remedies(found, self._budget)
        held = {found.id: found for tally in self._tallies for found in tally.held.values()}
        if not now and held.keys() == self._stored and time.monotonic() < self._due:
            return
        for name in held.keys() - self._stored:
            if not (self._folder / f"{name}.json").exists():
                self._ours.add(name)
            save(held[name], self._folder)
        replaced, self._stored = self._ours - held.keys(), set(held)
        self._ours -= replaced
        progress = {
            "formatVersion": FORMAT_VERSION,
            "arguments": self._arguments,
            "properties": [self._entry(tally) for tally in self._tallies],
        }
        write(self._path, json.dumps(progress) + "\n")
        for name in replaced:
            discard(name, self._folder)
        self._due = time.monotonic() + SECONDS_BETWEEN_SAVES

    def _entry(self, tally: Tally) -> dict[str, Any]:
        findings = [
            found.to_json()
            | {"provisional": key in tally.provisional, "ours": found.id in self._ours}
            for key, found in tally.held.items()
        ]
        coverage = asdict(tally.coverage, recurse=False)
        return {"units": tally.units, "coverage": coverage, "findings": findings}

    def resume(self) -> None:
        source = str(self._path)
        try:
            progress = json.loads(self._path.read_bytes())
        except OSError as error:
            raise InputError(f"{source}: no hunt to resume: {error.strerror}") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{source}: not a saved hunt: {error}") from None
        if (found := member(progress, "formatVersion", int, source)) != FORMAT_VERSION:
            raise InputError(
                f"{source}: formatVersion: {found} is unknown to this schedcheck, "
                f"which reads {FORMAT_VERSION}"
            )
        arguments = member(progress, "arguments", dict, source)
        for name, ours in self._arguments.items():
            if (theirs := arguments.get(name)) != ours:
                raise InputError(f"{source}: the saved hunt has {name} {theirs}, not {ours}")
        entries = member(progress, "properties", list, source)
        if len(entries) != len(self._tallies):
            raise InputError(f"{source}: properties: expected one entry for each property")
        for index, (tally, entry) in enumerate(zip(self._tallies, entries, strict=True)):
            self._restore(tally, entry, f"{source}: properties[{index}]")

    def _restore(self, tally: Tally, entry: Any, source: str) -> None:
        tally.units = member(entry, "units", int, source)
        coverage = member(entry, "coverage", dict, source)
        for field in fields(Coverage):
            value = member(coverage, field.name, int if field.type is int else dict, source)
            if isinstance(value, dict):
                value = Counter({name: member(value, name, int, source) for name in value})
            setattr(tally.coverage, field.name, value)
        for data in member(entry, "findings", list, source):
            found = from_recording(
                Recording.from_json(data, source), tally.quarry.policy, tally.quarry.checked
            )
            tally.keep(found, provisional=member(data, "provisional", bool, source))
            if member(data, "ours", bool, source):
                self._ours.add(found.id)
