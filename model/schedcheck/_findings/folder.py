"""What a folder of counterexamples holds, read from their JSON alone."""

import re
from functools import lru_cache
from pathlib import Path

from schedcheck._base.errors import InputError
from schedcheck._base.text import counted
from schedcheck._findings.counterexample import stored_finding
from schedcheck._findings.facts import IndexEntry
from schedcheck._findings.real_runs import real_recording
from schedcheck._findings.recording import load_recording, member

_ID = re.compile(r"(?:[a-z0-9]+-)*[0-9a-f]{6}")
_WORK = ("Workload", "Pod")


@lru_cache(maxsize=4096)
def _entry(path: Path, *stamp: int) -> IndexEntry | None:
    """None for a file that is not ours. `stamp` tells the cache when the file has changed."""
    try:
        stored = load_recording(path)
        data, finding = stored.data, stored_finding(stored)
        objects = member(data, "objects", list, stored.source)
        kinds = [member(each, "kind", str, stored.source, "") for each in objects]
        sizes = [counted(kinds.count(kind), kind.lower()) for kind in _WORK if kind in kinds]
        entry = IndexEntry(
            system=stored.scheduler.title,
            property=finding.property,
            version=tuple(map(int, re.findall("[0-9]{1,9}", stored.release))),
            policy=member(data, "policy", str, stored.source, ""),
            release=stored.release,
            kind=finding.kind,
            cause=finding.cause.sentence,
            id=stored.name,
            code=finding.cause.code,
            severity=finding.cause.severity,
            size=", ".join([*sizes, counted(len(stored.steps), "step")]),
            minimal=member(data, "minimal", bool, stored.source, True),
            recorded=real_recording(stored) is not None,
        )
    except InputError:
        return None
    return entry if entry.id == path.stem else None


def index_entries(folder: Path) -> list[IndexEntry]:
    entries = []
    for path in folder.glob("*.json"):
        if _ID.fullmatch(path.stem) and path.is_file():
            stat = path.stat()
            if entry := _entry(path.absolute(), stat.st_ino, stat.st_mtime_ns, stat.st_size):
                entries.append(entry)
    return sorted(entries)
