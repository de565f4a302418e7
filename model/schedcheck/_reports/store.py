"""Writing counterexamples to a folder. No file is ever left half written."""

import fcntl
import json
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from boltons.fileutils import atomic_save

from schedcheck._analyses.describe import describe
from schedcheck._base.errors import InputError
from schedcheck._findings.counterexample import Counterexample
from schedcheck._findings.facts import Facts, Searched
from schedcheck._findings.folder import index_entries
from schedcheck._k8s.documents import dump_documents
from schedcheck._reports.index import MARK, index
from schedcheck._reports.markdown import INCOMPLETE, page
from schedcheck._reports.text import markdown

INDEX = "README.md"
# Writers take turns, so they share one part file, and each clears what a killed one left.
_PART = ".schedcheck.part"
_WITHDRAWN = "> **Withdrawn.** "


@contextmanager
def _turn(folder: Path) -> Iterator[None]:
    """Locks the folder itself: that needs no file, and the lock dies with its process."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            if os.path.lexists(folder / _PART):
                (folder / _PART).unlink()
            yield
        finally:
            os.close(descriptor)
    except OSError as error:
        raise InputError(f"cannot write {error.filename2 or folder}: {error.strerror}") from None


def _never(path: Path) -> bool:
    return False


def _replace(path: Path, text: str, spared: Callable[[Path], bool] = _never) -> None:
    if not (path.is_file() and (path.read_bytes() == text.encode() or spared(path))):
        with atomic_save(str(path), part_file=_PART) as file:
            file.write(text.encode())


def write(path: Path, text: str) -> None:
    with _turn(path.parent):
        _replace(path, text)


def _is_generated(path: Path) -> bool:
    return path.is_file() and not path.is_symlink() and MARK.encode() in path.read_bytes()[:256]


def is_complete(found_id: str, folder: Path) -> bool:
    """Whether the folder has all of this counterexample's files, and its page lacks nothing."""
    files = [folder / f"{found_id}{suffix}" for suffix in (".md", ".yaml", ".json")]
    return (
        all(map(Path.is_file, files))
        and INCOMPLETE.encode() not in files[0].read_bytes().splitlines()
    )


def save(found: Counterexample, folder: Path, *, spared: Callable[[Path], bool] = _never) -> Path:
    """Writes the counterexample's files and the folder's index, and returns the JSON's path.

    This searches for nothing. A finding that has not been through `completed` gets a page that
    says so, and never replaces one that is complete. Nor is a `spared` file replaced.
    """
    return save_facts(describe(found), folder, spared=spared)


def save_facts(facts: Facts, folder: Path, *, spared: Callable[[Path], bool] = _never) -> Path:
    data, path = dict(facts.stored), folder / f"{facts.id}.json"
    if facts.remedies is not None and facts.releases is not None:
        data["page"] = Searched(facts.remedies, facts.removed_by, facts.releases).to_json()
    # The JSON is last, so a counterexample that has one is whole.
    texts = {".yaml": dump_documents(data["objects"]), ".md": page(facts), ".json": _json(data)}
    with _turn(folder):
        if facts.is_complete or not is_complete(facts.id, folder):
            for suffix, text in texts.items():
                _replace(path.with_suffix(suffix), text, spared)
        _reindex(folder)
    return path


def withdraw(path: Path, data: Mapping[str, Any], why: str) -> None:
    """Says on a page, and in the index, that its run no longer replays.

    The rest of it stays, and so does a reason that was given earlier.
    """
    why = str(data.get("withdrawn") or why)
    with _turn(path.parent):
        told = path.with_suffix(".md")
        lines = told.read_text("utf-8").splitlines(keepends=True) if told.is_file() else []
        if lines and lines[0].startswith(_WITHDRAWN):
            del lines[:2]
        _replace(told, "".join([f"{_WITHDRAWN}{markdown(why)}\n\n", *lines]))
        _replace(path, _json({**data, "withdrawn": why}))
        _reindex(path.parent)


class Drafts:
    """The findings of a search that is still running, which may yet find smaller ones.

    This is the only way to remove a page, and it removes none that was there before it began:
    such a page may have been cited.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._ours: set[str] = set()

    def save(self, found: Counterexample) -> None:
        if not (self._folder / f"{found.id}.json").exists():
            self._ours.add(found.id)
        save(found, self._folder)

    def keep_only(self, ids: Collection[str]) -> None:
        for replaced in self._ours.difference(ids):
            self._ours.remove(replaced)
            with _turn(self._folder):
                for suffix in (".json", ".md", ".yaml"):
                    (self._folder / f"{replaced}{suffix}").unlink(missing_ok=True)
                _reindex(self._folder)


def _json(data: Mapping[str, Any]) -> str:
    return json.dumps(data, indent=1) + "\n"


def _reindex(folder: Path) -> None:
    if not os.path.lexists(folder / INDEX) or _is_generated(folder / INDEX):
        _replace(folder / INDEX, index(index_entries(folder)))
