"""Kubernetes objects from files, folders and standard input."""

import json
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from attrs import frozen

from schedcheck._base.errors import InputError
from schedcheck._k8s import syntax as _syntax

MAX_FILE_BYTES = 256 * 2**20
SUFFIXES = (".yaml", ".yml", ".json")
_TEMPLATE_SUFFIXES = (
    *(".cue", ".envsubst", ".erb", ".gotmpl", ".in", ".j2", ".jinja", ".jinja2", ".jsonnet"),
    *(".libsonnet", ".mustache", ".template", ".tftpl", ".tmpl", ".tpl"),
)


@frozen
class Document:
    """One object, and where it came from: `queues.yaml:12`.

    In a `literal` one, which no template made, nothing is taken for a placeholder.
    """

    source: str
    content: Mapping[str, Any]
    literal: bool = False

    @property
    def kind(self) -> str:
        return str(self.content.get("kind") or "")

    @property
    def group(self) -> str:
        """The API group: `kueue.x-k8s.io`, `batch`, or empty for the core group."""
        return str(self.content.get("apiVersion") or "").rpartition("/")[0]

    @property
    def version(self) -> str:
        return str(self.content.get("apiVersion") or "").rpartition("/")[2]


def _flatten(value: Any, source: str) -> Iterator[Document]:
    if isinstance(value, list):
        for item in value:
            yield from _flatten(item, source)
    elif isinstance(value, Mapping):
        kind, items = value.get("kind"), value.get("items")
        if isinstance(kind, str) and kind.endswith("List") and isinstance(items, list):
            # The API server leaves the type off the items of a typed list.
            implied = {"apiVersion": value.get("apiVersion"), "kind": kind.removesuffix("List")}
            for item in items:
                typed = kind != "List" and isinstance(item, dict)
                yield from _flatten(implied | item if typed else item, source)
        elif value:
            yield Document(source, value)
    elif isinstance(value, str) and (cause := _syntax.unrendered(value)):
        raise InputError(f"{source}: {cause}")
    elif value is not None:
        raise InputError(f"{source}: expected a Kubernetes object, found {str(value)[:60]!r}")


def documents_of(objects: Iterable[Any], source: str) -> list[Document]:
    """Objects that are already in memory, such as a recording's."""
    return list(_flatten(list(objects), source))


def parse_documents(text: str, source: str) -> list[Document]:
    """The objects in YAML or JSON text. Errors name `source` as the file."""
    return [
        document
        for line, value in _syntax.parse(text, source)
        for document in _flatten(value, f"{source}:{line}")
    ]


def _is_finding(path: Path) -> bool:
    """Whether schedcheck saved it, as a counterexample or as the manifests beside one."""
    stored = path.with_suffix(".json")
    if not (re.fullmatch(r"(.*-)?[0-9a-f]{6}", path.stem) and stored.is_file()):
        return False
    with stored.open("rb") as file:
        start = b"".join(file.read(256).split())
    return start.startswith(b'{"formatVersion":') and f'"name":"{path.stem}"'.encode() in start


def _files(folder: Path, seen: set[Path]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            if path.resolve() not in seen:
                seen.add(path.resolve())
                yield from _files(path, seen)
        elif _is_template(path) or (path.suffix.lower() in SUFFIXES and not _is_finding(path)):
            yield path


def _is_template(path: Path) -> bool:
    return path.suffix.lower() in _TEMPLATE_SUFFIXES


def _manifests(folder: Path, warn: Callable[[str], None]) -> list[Path]:
    files = list(_files(folder, {folder.resolve()}))
    for template in filter(_is_template, files):
        warn(f"{template}: skipped, because it looks like a template; render it first")
    if manifests := [each for each in files if not _is_template(each)]:
        return manifests
    raise InputError(f"{folder}: the folder holds no {', '.join(SUFFIXES)} file to read")


def _load(path: Path | None) -> list[Document]:
    source = "standard input" if path is None else str(path)
    if path is None:
        data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    else:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{source}: larger than {MAX_FILE_BYTES >> 20} MiB, which is the limit")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{source}:{line}: not UTF-8 text; save the file as UTF-8") from None
    return parse_documents(text, source)


def load_documents(
    paths: Iterable[str | Path], warn: Callable[[str], None] = warnings.warn
) -> list[Document]:
    """Every object in these files and folders, in order. `-` is standard input.

    `warn` is told of each file in a folder that is skipped although it may stand for manifests.
    """
    documents: list[Document] = []
    loaded: set[Path] = set()
    paths = list(paths)
    for given in paths:
        if str(given) == "-":
            documents += _load(None)
            continue
        path = Path(given)
        try:
            for file in _manifests(path, warn) if path.is_dir() else [path]:
                found = _load(file)
                if file.resolve() not in loaded:
                    loaded.add(file.resolve())
                    documents += found
        except OSError as error:
            raise InputError(f"{error.filename or path}: {error.strerror}") from None
    if not documents:
        names = ", ".join("standard input" if str(each) == "-" else str(each) for each in paths)
        raise InputError(f"{names}: empty; expected Kubernetes objects")
    return documents


def dump_documents(objects: Iterable[Mapping[str, Any]]) -> str:
    """YAML that `kubectl apply` reads, without anchors."""
    return _syntax.dump(objects)
