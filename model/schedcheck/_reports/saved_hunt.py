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
from schedcheck._analyses.hunt.units import Counts
from schedcheck._analyses.mechanism import mechanism
from schedcheck._analyses.pages import completed, why_withdrawn
from schedcheck._base.errors import InputError
from schedcheck._findings.counterexample import from_recording
from schedcheck._findings.recording import Recording, load_recording, member
from schedcheck._reports.store import Drafts, withdraw, write
from schedcheck._search.budget import UNLIMITED, Budget

FORMAT_VERSION = 1
FILE_NAME = "hunt.progress"
SECONDS_BETWEEN_SAVES = 2
# These two arguments may differ on resuming, since a new version has new default properties.
VERSION, PROPERTIES = "version of schedcheck", "--property"


class Saved:
    """Keeps `folder` up to date with the tallies."""

    def __init__(self, folder: Path, tallies: Sequence[Tally], budget: Budget = UNLIMITED) -> None:
        self._budget = budget
        self._path, self._tallies = folder / FILE_NAME, tallies
        self._stored: set[str] = set()
        self._drafts = Drafts(folder)
        self._due = 0.0
        settings = tallies[0].settings
        self._arguments: dict[str, Any] = {
            VERSION: version("schedcheck"),
            "--system": settings.policy.system,
            "--release": settings.policy.release,
            "--policy": settings.policy.name,
            PROPERTIES: [tally.settings.checked.name for tally in tallies],
            "--seed": settings.seed,
            "--slow-pods": settings.slow_pods,
            "--admission-fair-sharing": settings.admission_fair_sharing,
            "--method": settings.method,
            "--states": settings.states,
            "--random-gates": settings.random_gates,
            "--changes": settings.changes,
            "--faults": settings.faults,
        }

    def update(self, *, now: bool = False) -> None:
        """A finding is written before the progress that would let a later run skip it."""
        for tally in self._tallies:
            for key, found in tally.held.items():
                if found.id not in self._stored:
                    tally.held[key] = completed(found, self._budget)
        held = {found.id: found for tally in self._tallies for found in tally.held.values()}
        if not now and held.keys() == self._stored and time.monotonic() < self._due:
            return
        for name in held.keys() - self._stored:
            self._drafts.save(held[name])
        self._stored = set(held)
        progress = {
            "formatVersion": FORMAT_VERSION,
            "arguments": self._arguments,
            "properties": [self._entry(tally) for tally in self._tallies],
        }
        write(self._path, json.dumps(progress) + "\n")
        self._drafts.keep_only(held)
        self._due = time.monotonic() + SECONDS_BETWEEN_SAVES

    def _entry(self, tally: Tally) -> dict[str, Any]:
        findings = [
            found.to_json() | {"provisional": key in tally.provisional}
            for key, found in tally.held.items()
        ]
        findings += [found.to_json() | {"provisional": False} for found, _ in tally.withdrawn]
        counts = asdict(tally.counts, recurse=False)
        return {"units": tally.units, "coverage": counts, "findings": findings}

    def resume(self) -> None:
        """Fills the tallies from the folder. A property that is new to the hunt starts at zero."""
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
        defaults = {"--random-gates": False, "--changes": False, "--faults": 0}
        defaults |= {"--slow-pods": False, "--admission-fair-sharing": False}
        arguments = defaults | member(progress, "arguments", dict, source)
        for name, ours in self._arguments.items():
            if name not in (VERSION, PROPERTIES) and (theirs := arguments.get(name)) != ours:
                raise InputError(f"{source}: the saved hunt has {name} {theirs}, not {ours}")
        names = member(arguments, PROPERTIES, list, source)
        entries = member(progress, "properties", list, source)
        if len(entries) != len(names):
            raise InputError(f"{source}: properties: expected one entry for each property")
        begun_by, left = member(arguments, VERSION, str, source), list(self._tallies)
        for index, (name, entry) in enumerate(zip(names, entries, strict=True)):
            place = next((n for n, t in enumerate(left) if t.settings.checked.name == name), None)
            if place is None:
                raise InputError(
                    f"{source}: the saved hunt has {PROPERTIES} {name}, and this one does not"
                )
            self._restore(left.pop(place), entry, f"{source}: properties[{index}]")
        if begun_by != self._arguments[VERSION]:
            self._arguments[VERSION] = begun_by
            for tally in self._tallies:
                tally.begun_by = begun_by
        for found, why in (each for tally in self._tallies for each in tally.withdrawn):
            if (path := self._path.with_name(f"{found.id}.json")).is_file():
                withdraw(path, load_recording(path).data, why)

    def _restore(self, tally: Tally, entry: Any, source: str) -> None:
        tally.units = member(entry, "units", int, source)
        counts = member(entry, "coverage", dict, source)
        for field in fields(Counts):
            value = member(counts, field.name, int if field.type is int else dict, source)
            if isinstance(value, dict):
                value = Counter({name: member(value, name, int, source) for name in value})
            setattr(tally.counts, field.name, value)
        policy, checked = tally.settings.policy, tally.settings.checked
        saved = [
            (from_recording(Recording.from_json(data, source), policy, checked), data)
            for data in member(entry, "findings", list, source)
        ]
        for found, data in sorted(saved, key=lambda pair: tally.rank(pair[0])):
            if why := why_withdrawn(found, checked):
                tally.withdrawn.append((found, why))
            # Two causes of an older version may be one now. The worse example keeps its files.
            elif mechanism(found.kind, found.code) not in tally.held:
                tally.keep(found, provisional=member(data, "provisional", bool, source))
