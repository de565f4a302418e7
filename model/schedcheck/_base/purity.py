"""Finding the state outside a user's function that the function could change."""

import dis
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

Readers = dict[str, Callable[[], Any]]

_INERT = (int, float, str, bytes, range, frozenset, type(None), ModuleType)
_PLAIN_DATA = ("builtins", "collections", "itertools", "types")


def outside_state(function: Callable[..., Any]) -> Callable[[], dict[str, str]] | None:
    """A reader of that state, by name, or None if there is none.

    It follows helpers and objects of the function's own module. A library's objects, such as a
    logger or a `functools.cache`, keep their private state to themselves.
    """
    inner: Any = function
    while isinstance(inner, partial):
        inner = inner.func
    search = _Search(getattr(inner, "__module__", None))
    search.follow("the function's object", function)
    readers = search.readers
    return (lambda: {name: repr(read()) for name, read in readers.items()}) if readers else None


class _Search:
    def __init__(self, module: str | None) -> None:
        self.module = None if (module or "").startswith("schedcheck.") else module
        self.readers: Readers = {}
        self._seen: dict[int, object] = {}

    def follow(self, name: str, value: Any) -> None:
        if isinstance(value, _INERT) or id(value) in self._seen:
            return
        self._seen[id(value)] = value
        home = getattr(value, "__module__", None)
        if isinstance(value, partial):
            self.follow(name, (value.func, *value.args, *value.keywords.values()))
        elif isinstance(value, MethodType):
            self.follow(name, (value.__func__, value.__self__))
        elif isinstance(value, tuple):
            for item in value:
                self.follow(name, item)
        elif isinstance(value, FunctionType):
            if home == self.module:
                self._follow_function(value)
        elif home is not None and home == self.module:
            self._watch(name, partial(_attributes, value))
            kind = value if isinstance(value, type) else type(value)
            self.follow(name, (kind, *_attributes(value).values()))
        elif isinstance(value, defaultdict) and value.default_factory:
            # Looking up a missing key adds it, which changes no answer.
            blank = value.default_factory()
            self._watch(name, lambda: [pair for pair in value.items() if pair[1] != blank])
        elif type(value).__module__ in _PLAIN_DATA and not callable(value):
            self._watch(name, lambda: value)

    def _follow_function(self, function: FunctionType) -> None:
        code, scope = function.__code__, function.__globals__
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        for operation, name in _outer_names(code):
            if operation.endswith("GLOBAL"):
                read = partial(scope.get, name)
            elif name in cells:
                read = partial(_contents, cells[name])
            else:
                continue
            if operation.startswith("STORE"):
                self._watch(name, read)
            self.follow(name, read())
        defaults = *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()
        self.follow("a default argument", defaults)
        if vars(function):
            self._watch(function.__name__, partial(_attributes, function))

    def _watch(self, name: str, read: Callable[[], Any]) -> None:
        earlier = self.readers.get(name)
        self.readers[name] = (lambda: (earlier(), read())) if earlier else read


@cache
def _outer_names(code: CodeType) -> tuple[tuple[str, str], ...]:
    def uses(code: CodeType) -> Iterator[tuple[str, str]]:
        for instruction in dis.get_instructions(code):
            if instruction.opname.endswith(("_GLOBAL", "_DEREF")):
                yield instruction.opname, instruction.argval
            elif isinstance(instruction.argval, CodeType):
                yield from uses(instruction.argval)

    return tuple(dict.fromkeys(uses(code)))


def _contents(cell: Any) -> Any:
    with suppress(ValueError):
        return cell.cell_contents


def _attributes(owner: Any) -> dict[str, Any]:
    slots = () if isinstance(owner, type) else getattr(owner, "__slots__", ())
    attributes = {name: getattr(owner, name, None) for name in slots}
    return {
        name: value
        for name, value in (attributes | dict(getattr(owner, "__dict__", {}))).items()
        if (name == "__call__" or not name.startswith("_") or not name.endswith("_"))
        and not isinstance(getattr(type(owner), name, None), cached_property)
    }
