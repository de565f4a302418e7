"""Changes to objects, as a diff of the files that they came from or as `kubectl patch` commands."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import unified_diff
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml
import yamltrip

from schedcheck._k8s.documents import Document
from schedcheck._k8s.fields import Field

Route = tuple[str | int, ...]
Setting = tuple[Route, Any]
"""A place in an object and its new value. None removes what is there."""

_END_OF_DOCUMENT = re.compile(r"^(---|\.\.\.)(\s|$)", re.MULTILINE)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class Unpatchable(Exception):
    """The change cannot be written in this form."""


def file_of(document: Document) -> str:
    return document.source.rpartition(":")[0]


def _grafted(content: Any, route: Route, value: Any) -> Setting:
    """The same setting, made at the first place on its route that is empty."""
    for depth, key in enumerate(route[:-1]):
        content = content.get(key) if isinstance(content, Mapping) else content[key]
        if not content:
            for outer in reversed(route[depth + 1 :]):
                value = {outer: value}
            return route[: depth + 1], value
    return route, value


def _edited(text: str, settings: Iterable[Setting]) -> str:
    """One YAML document, changed only on the lines concerned."""
    try:
        for setting in settings:
            route, value = _grafted(yaml.safe_load(text), *setting)
            document = yamltrip.loads(text)
            done = (
                document.remove(*route) if value is None else document.upsert(*route, value=value)
            )
            text = done.dumps()
    except (yamltrip.YAMLTripError, yaml.YAMLError) as error:
        raise Unpatchable from error
    return text


def _route_to(wanted: Any, content: Any) -> Route:
    """Where a value is in a document, which may be a list of objects."""
    places: list[tuple[Route, Any]] = [((), content)]
    for route, value in places:
        if value == wanted:
            return route
        if isinstance(value, Mapping | list):
            inner = value.items() if isinstance(value, Mapping) else enumerate(value)
            places += [((*route, key), each) for key, each in inner]
    raise Unpatchable


def _with_settings(text: str, source: Field, settings: Sequence[Setting]) -> str:
    """A document's text. YAML that is embedded in it has to be a block of lines."""
    if not isinstance(old := source.value, str):
        route = _route_to(old, yaml.safe_load(text))
        return _edited(text, [((*route, *path), value) for path, value in settings])
    old = old.rstrip("\n") + "\n"
    for margin in (" " * width for width in range(1, 33)):
        if (block := f"\n{indent(old, margin)}") in text:
            return text.replace(block, f"\n{indent(_edited(old, settings), margin)}", 1)
    raise Unpatchable


def _read(name: str) -> str:
    path = Path(name)
    if not path.is_file() or path.suffix.lower() == ".json":
        raise Unpatchable
    try:
        return path.read_bytes().decode()
    except (OSError, UnicodeDecodeError) as error:
        raise Unpatchable from error


def patched_files(changes: Sequence[tuple[Field, Sequence[Setting]]]) -> dict[str, tuple[str, str]]:
    """Each YAML file's text, before and after."""
    texts: dict[str, tuple[str, str]] = {}

    def line_of(change: tuple[Field, Sequence[Setting]]) -> int:
        return int(change[0].document.source.rpartition(":")[2])

    # From the end, so that the lines of the objects still to come stay where they were.
    for change in sorted(changes, key=line_of, reverse=True):
        name = file_of(change[0].document)
        old, new = texts.get(name) or (_read(name),) * 2
        newline = "\r\n" if "\r\n" in old else "\n"
        lines = _LINE.findall(new.replace(newline, "\n"))
        head, rest = "".join(lines[: line_of(change) - 1]), "".join(lines[line_of(change) - 1 :])
        if rest.startswith("\ufeff"):
            head, rest = rest[0], rest[1:]
        end = match.start() if (match := _END_OF_DOCUMENT.search(rest, 1)) else len(rest)
        new = head + _with_settings(rest[:end], *change) + rest[end:]
        texts[name] = old, new.replace("\n", newline)
    return dict(sorted(texts.items()))


def diff(texts: Mapping[str, tuple[str, str]]) -> tuple[str, Path | None]:
    """A unified diff, and the folder that its paths start from, unless that is the current one."""
    paths, here = {name: Path(name).resolve() for name in texts}, Path.cwd().resolve()
    inside = all(path.is_relative_to(here) for path in paths.values())
    base = here if inside else Path(os.path.commonpath([path.parent for path in paths.values()]))
    lines: list[str] = []
    for name, (old, new) in texts.items():
        path = paths[name].relative_to(base).as_posix()
        # The tab tells `patch` that a space is part of the name.
        path += "\t" * (" " in path)
        lines += unified_diff(_LINE.findall(old), _LINE.findall(new), f"a/{path}", f"b/{path}")
    unended = "\n\\ No newline at end of file\n"
    text = "".join(line if line.endswith("\n") else line + unended for line in lines)
    return text, None if inside else base


def _operations(source: Field, settings: Sequence[Setting]) -> Iterator[dict[str, Any]]:
    content = json.loads(json.dumps(source.document.content, default=str))
    if isinstance(source.value, str):
        settings = [(_route_to(source.value, content), _edited(source.value, settings))]
    for setting in settings:
        route, value = _grafted(content, *setting)
        pointer = "".join(f"/{str(key).replace('~', '~0').replace('/', '~1')}" for key in route)
        if value is None:
            yield {"op": "remove", "path": pointer}
            continue
        yield {"op": "add", "path": pointer, "value": value}
        parent = content
        for key in route[:-1]:
            parent = parent[key]
        parent[route[-1]] = json.loads(json.dumps(value))


def kubectl_commands(changes: Sequence[tuple[Field, Sequence[Setting]]]) -> str:
    """One line for each object. Kustomize takes the same JSON patches."""
    lines = []
    for source, settings in changes:
        document = source.document
        metadata = document.content.get("metadata")
        if not (document.kind and isinstance(metadata, Mapping) and metadata.get("name")):
            raise Unpatchable
        resource = ".".join(filter(None, (document.kind.lower(), document.version, document.group)))
        words = ["kubectl", "patch", resource if document.group else document.kind.lower()]
        words.append(metadata["name"])
        words += ["-n", metadata["namespace"]] if metadata.get("namespace") else []
        words += ["--type=json", "-p", json.dumps(list(_operations(source, settings)))]
        lines.append(shlex.join(words) + "\n")
    return "".join(lines)
