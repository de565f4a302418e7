"""A policy's memory as text. It is the same on every run, though a set's order is not."""

import dataclasses
import re
from collections.abc import Mapping, Set
from typing import Any

import attrs


def memory_text(memory: Any) -> str:
    """Empty if nothing is remembered. The empty fields of a record are left out."""
    if (fields := _fields(memory)) is None:
        return "" if _is_empty(memory) else _text(memory)
    return "; ".join(f"{k} = {_text(v)}" for k, v in fields.items() if not _is_empty(v))


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, tuple | Set | Mapping) and not value)


def _fields(value: Any) -> dict[str, Any] | None:
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if dataclasses.is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    return attrs.asdict(value, recurse=False) if attrs.has(type(value)) else None


def _text(value: Any) -> str:
    if _fields(value) is not None:
        return f"({memory_text(value)})"
    if isinstance(value, Mapping):
        return "{" + ", ".join(sorted(f"{_text(k)}: {_text(v)}" for k, v in value.items())) + "}"
    if isinstance(value, Set):
        return "{" + ", ".join(sorted(map(_text, value))) + "}"
    if isinstance(value, tuple):
        return f"({', '.join(map(_text, value))})"
    # The default text of an object holds its address, which differs from run to run.
    return re.sub(r" at 0x[0-9a-f]+", "", str(value))
