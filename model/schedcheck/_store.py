"""Writing counterexamples to a folder. No file is ever left half written."""

import json
from pathlib import Path

from boltons.fileutils import atomic_save

from schedcheck._counterexample import Counterexample
from schedcheck._errors import InputError
from schedcheck._manifests._documents import dump_documents


def write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_save(str(path), overwrite_part=True) as file:
            file.write(text.encode())
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def save(found: Counterexample, folder: Path) -> Path:
    """Writes the counterexample's files, and returns the path of its JSON."""
    data, path = found.to_json(), folder / f"{found.id}.json"
    write(path.with_suffix(".yaml"), dump_documents(data["objects"]))
    write(path, json.dumps(data, indent=1) + "\n")
    return path
