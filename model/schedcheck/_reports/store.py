"""Writing counterexamples to a folder. No file is ever left half written."""

import fcntl
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from boltons.fileutils import atomic_save

from schedcheck._analyses.describe import describe
from schedcheck._base.errors import InputError
from schedcheck._findings.counterexample import Counterexample
from schedcheck._findings.folder import index_entries
from schedcheck._k8s.documents import dump_documents
from schedcheck._reports.index import MARK, index
from schedcheck._reports.markdown import INCOMPLETE, page

INDEX = "README.md"
# Writers take turns, so they share one part file, and each clears what a killed one left.
_PART = ".schedcheck.part"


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
    """Whether the folder has all of this counterexample's files, and its page has the remedies."""
    files = [folder / f"{found_id}{suffix}" for suffix in (".md", ".yaml", ".json")]
    return (
        all(map(Path.is_file, files))
        and INCOMPLETE.encode() not in files[0].read_bytes().splitlines()
    )


def save(found: Counterexample, folder: Path, *, spared: Callable[[Path], bool] = _never) -> Path:
    """Writes the counterexample's files and the folder's index, and returns the JSON's path.

    This searches for nothing. A finding that has not been through `with_remedies` gets a page
    that says so, and never replaces one that is complete. Nor is a `spared` file replaced.
    """
    facts = describe(found)
    data, path = facts.stored, folder / f"{found.id}.json"
    # The JSON is last, so a counterexample that has one is whole.
    texts = {
        ".yaml": dump_documents(data["objects"]),
        ".md": page(facts),
        ".json": json.dumps(data, indent=1) + "\n",
    }
    with _turn(folder):
        if facts.remedies is not None or not is_complete(found.id, folder):
            for suffix, text in texts.items():
                _replace(path.with_suffix(suffix), text, spared)
        _reindex(folder)
    return path


def discard(found_id: str, folder: Path) -> None:
    """Removes the files that `save` wrote."""
    with _turn(folder):
        for suffix in (".json", ".md", ".yaml"):
            (folder / f"{found_id}{suffix}").unlink(missing_ok=True)
        _reindex(folder)


def _reindex(folder: Path) -> None:
    if not os.path.lexists(folder / INDEX) or _is_generated(folder / INDEX):
        _replace(folder / INDEX, index(index_entries(folder)))
