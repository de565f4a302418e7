"""What a folder of counterexamples holds, read from their JSON alone."""

import re
from functools import lru_cache
from pathlib import Path

from schedcheck._base.errors import InputError
from schedcheck._findings.counterexample import stored_finding
from schedcheck._findings.facts import AffectedReleases, IndexEntry, Searched
from schedcheck._findings.real_runs import evidence_for
from schedcheck._findings.recording import Recording, load_recording, member

_ID = re.compile(r"(?:[a-z0-9]+-)*[0-9a-f]{6}")
_WORK = ("Workload", "Pod")


def searched_in(stored: Recording) -> Searched | None:
    page, source = member(stored.data, "page", dict, stored.source, None), f"{stored.source}: page"
    if page is None:
        return None
    remedies, removed_by, tags = (
        tuple(map(str, member(page, key, list, source)))
        for key in ("remedies", "removedBy", "releases")
    )
    sentence = member(page, "aboutReleases", str, source)
    return Searched(remedies, removed_by, AffectedReleases(tags, sentence))


@lru_cache(maxsize=4096)
def _entry(path: Path, *stamp: int) -> IndexEntry | None:
    """None for a file that is not ours. `stamp` tells the cache when the file has changed."""
    try:
        stored = load_recording(path)
        data, finding, searched = stored.data, stored_finding(stored), searched_in(stored)
        objects = member(data, "objects", list, stored.source)
        kinds = [member(each, "kind", str, stored.source, "") for each in objects]
        sizes = [(kinds.count(kind), kind.lower()) for kind in _WORK if kind in kinds]
        entry = IndexEntry(
            id=stored.name,
            system=stored.scheduler.title,
            property=finding.property,
            place=[*stored.scheduler.properties, finding.property].index(finding.property),
            kind=finding.kind,
            cause=finding.cause,
            policy=member(data, "policy", str, stored.source, ""),
            release=stored.release,
            all_releases=tuple(stored.scheduler.releases),
            newest_release=stored.scheduler.default_release,
            searched=searched,
            sizes=(*sizes, (len(stored.steps), "step")),
            minimal=member(data, "minimal", bool, stored.source, True),
            evidence=evidence_for(stored),
            withdrawn=member(data, "withdrawn", str, stored.source, ""),
        )
    except InputError:
        return None
    return entry if entry.id == path.stem else None


def index_entries(folder: Path) -> list[IndexEntry]:
    entries = []
    for path in sorted(folder.glob("*.json")):
        if _ID.fullmatch(path.stem) and path.is_file():
            stat = path.stat()
            if entry := _entry(path.absolute(), stat.st_ino, stat.st_mtime_ns, stat.st_size):
                entries.append(entry)
    return entries
