"""YAML and JSON text to plain values, within stated limits, and back."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from schedcheck._base.collector import without_collector
from schedcheck._base.errors import InputError

MAX_DEPTH = 100
MAX_ALIASED_VALUES = 1_000_000

_TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep, which is the limit"
_PLACEHOLDER = re.compile(
    r"\$?\{\{[^{}\n]{0,200}\}\}|\{%[^{}\n]{0,200}%\}|[$%]\{[^{}\n]{1,200}\}|<%[^<>\n]{1,200}%>"
    r"|\$\([\w.-]{1,200}\)|\$[A-Za-z_]\w{0,200}|<[A-Za-z][\w .-]{0,200}>|\b__[A-Z]\w{0,200}__\b"
)
_SLIPS = {
    "```": "remove the Markdown fence",
    "\t": "there is a tab here; YAML is indented with spaces",
    "\xa0": "there is a no-break space here; use a plain one",
    r"(?m)^\s*/[/*]": "JSON has no comments, and YAML's start with #",
}
_NOT_SPACE = re.compile(r"\S")
_TAG = "tag:yaml.org,2002:"


def unrendered(text: str) -> str | None:
    """What to tell the user, if the text holds a template's placeholder."""
    match = _PLACEHOLDER.search(text)
    return match and f"{match[0]} is a placeholder; render the template first"


class _Loader(yaml.CSafeLoader):
    """Reads YAML as Kubernetes does: keys and dates are text, and a key appears once."""

    def construct_text(self, node: Any) -> Any:
        return self.construct_scalar(node)

    def construct_number(self, node: Any) -> Any:
        try:
            if ":" not in node.value:  # 12:30 is not 750
                return yaml.SafeLoader.yaml_constructors[node.tag](self, node)
        except (ValueError, LookupError):
            pass
        return self.construct_scalar(node)

    def flatten_mapping(self, node: Any) -> None:
        # Merging rewrites the node, so its own keys can be told apart only the first time.
        if not isinstance(node.value, _Merged):
            seen = set()
            for key, _ in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise yaml.MarkedYAMLError(None, None, "a key must be text", key.start_mark)
                if key.tag != f"{_TAG}merge":
                    if key.value in seen:
                        problem = f"the key {key.value!r} appears twice; is a --- line missing?"
                        raise yaml.MarkedYAMLError(None, None, problem, key.start_mark)
                    seen.add(key.value)
                    key.tag = f"{_TAG}str"
            written = list(node.value)
            super().flatten_mapping(node)
            node.value = _Merged(node.value)
            _refuse_late_merge(written)


def _refuse_late_merge(pairs: list[tuple[Any, Any]]) -> None:
    """kubectl lets `<<` override the keys above it. YAML's own rule is the opposite."""
    above = set()
    for key, value in pairs:
        if key.tag != f"{_TAG}merge":
            above.add(key.value)
            continue
        for merged in value.value if isinstance(value, yaml.SequenceNode) else [value]:
            if both := above.intersection(name.value for name, _ in merged.value):
                problem = (
                    f"<< also sets {min(both)!r}, and tools disagree on which value counts: "
                    "kubectl takes the merged one; put << first to keep your own"
                )
                raise yaml.MarkedYAMLError(None, None, problem, key.start_mark)


class _Merged(list[Any]):
    """A mapping node's pairs once `<<` has been applied."""


for _name in ("timestamp", "value", "merge", "binary"):
    _Loader.add_constructor(_TAG + _name, _Loader.construct_text)
for _name in ("int", "float", "bool"):
    _Loader.add_constructor(_TAG + _name, _Loader.construct_number)


def _check_limits(text: str) -> None:
    """Runs on the event stream, because the C composer overflows its stack on deep nesting."""
    anchored: dict[str | None, tuple[int, int]] = {}
    open_collections: list[tuple[str | None, int]] = []
    heights = [0]
    values = aliased = 0
    for event in yaml.parse(text, _Loader):
        problem = None
        if isinstance(event, yaml.ScalarEvent):
            # Long text counts for more, since every copy of it may be searched or printed.
            size = 1 + len(event.value) // 100
            anchored[event.anchor] = (size, 0)
            values += size
        elif isinstance(event, yaml.CollectionStartEvent):
            anchored.pop(event.anchor, None)
            open_collections.append((event.anchor, values))
            heights.append(0)
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_collections.pop()
            height = heights.pop() + 1
            anchored[anchor] = (values - before, height)
            heights[-1] = max(heights[-1], height)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                problem = f"the alias *{event.anchor} does not follow a complete anchor"
            size, height = anchored.get(event.anchor, (0, 0))
            values += size
            aliased += size
            heights[-1] = max(heights[-1], height)
        if len(open_collections) + heights[-1] > MAX_DEPTH:
            problem = _TOO_DEEP
        elif aliased > MAX_ALIASED_VALUES:
            problem = f"aliases expand to more than {MAX_ALIASED_VALUES:,} values, the limit"
        if problem:
            mark: Any = event.start_mark
            raise yaml.MarkedYAMLError(None, None, problem, mark)


def _yaml_values(text: str) -> Iterator[tuple[int, Any]]:
    _check_limits(text)
    loader = _Loader(text)
    while loader.check_node():
        node: Any = loader.get_node()
        yield node.start_mark.line + 1, loader.construct_document(node)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError("a key appears twice")
    return mapping


def _json_values(text: str) -> Iterator[tuple[int, Any]]:
    """One value or several in a row, as `jq` prints them."""
    decoder = json.JSONDecoder(object_pairs_hook=_unique)
    line, start, end = 1, 0, 0
    while match := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, match.start())
        start = match.start()
        value, end = decoder.raw_decode(text, start)
        level = [value]
        for _ in range(MAX_DEPTH):
            level = [
                child
                for each in level
                if isinstance(each, dict | list)
                for child in (each.values() if isinstance(each, dict) else each)
            ]
        if any(isinstance(each, dict | list) for each in level):
            raise ValueError(_TOO_DEEP)
        yield line, value


def parse(text: str, source: str) -> list[tuple[int, Any]]:
    """Each document's first line and value."""
    if text.lstrip().startswith(("{", "[")):
        try:
            return list(_json_values(text))
        except (ValueError, RecursionError):
            pass  # It may be YAML in flow style. If not, the YAML parser says where the fault is.
    try:
        with without_collector():
            return list(_yaml_values(text))
    except yaml.MarkedYAMLError as error:
        marks = [mark.line for mark in (error.problem_mark, error.context_mark) if mark]
        lines = text.splitlines()
        for line in [*marks, *(mark - 1 for mark in marks if mark)]:
            if cause := unrendered("".join(lines[line : line + 1])):
                raise InputError(f"{source}:{line + 1}: {cause}") from None
        cause = ", ".join(part for part in (error.context, error.problem) if part)
        if "nesting depth" in cause:  # libyaml reads ahead, and may reach its own limit first.
            cause = _TOO_DEEP
        nearby = "\n".join(lines[max(marks[0] - 2, 0) : marks[0] + 1])
        cause += next((f" ({why})" for sign, why in _SLIPS.items() if re.search(sign, nearby)), "")
        raise InputError(f"{source}:{marks[0] + 1}: {cause}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError(f"{source}: not YAML or JSON: {str(error).splitlines()[0]}") from None


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


# Kubernetes reads these as a boolean or a number where PyYAML reads text, so they need quotes.
_Dumper.add_implicit_resolver(
    f"{_TAG}float", re.compile(r"(?:[yYnN]|[-+]?[\d_.]+(?:[eE][-+]?\d+)?|0o[0-7]+)$"), None
)


def dump(objects: Iterable[Any]) -> str:
    return yaml.dump_all(objects, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
