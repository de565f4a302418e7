"""The files that a command reads, which it never overwrites, and the places where it writes."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import click

from schedcheck._base.errors import InputError


def note_inputs(paths: Iterable[str | Path]) -> None:
    """`-` is standard input, which may be redirected from a file."""
    noted = click.get_current_context().meta.setdefault(__name__, set())
    for path in paths:
        with suppress(OSError):
            status = os.fstat(0) if path == "-" else os.stat(path)
            noted.add((status.st_dev, status.st_ino))


def is_input(path: Path) -> bool:
    """Whether the running command has read this file, under any name."""
    context = click.get_current_context(silent=True)
    with suppress(OSError):
        status = path.stat()
        return bool(context and (status.st_dev, status.st_ino) in context.meta.get(__name__, ()))
    return False


def require_writable(folder: Path) -> None:
    """Leaves nothing behind, and does not make the folder."""
    existing = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    try:
        with tempfile.TemporaryFile(dir=existing, buffering=0) as trial:
            trial.write(b"\n")
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror}") from None
