"""The `module:name` under which a user can load a policy or property of their own.

It follows from the object alone, so it is the same whatever other modules have been imported.
"""

import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import FunctionType, MethodType

import attrs


def running_module() -> str:
    """The module whose top level is running now. An object keeps this as its `_made_in`."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    tops = (frame.f_globals for frame in frames if frame.f_code.co_name == "<module>")
    return str(next(tops, {}).get("__name__", ""))


def held_by(module: str) -> Iterator[tuple[str, object]]:
    """Each of an imported module's values with its `module:name`, in the order of definition."""
    # A script's `__main__` is another module in the next process.
    if module in sys.modules and not module.startswith("__"):
        for name, value in list(vars(sys.modules[module]).items()):
            if name.isidentifier():
                yield f"{module}:{name}", value


def reference_to(value: object) -> str | None:
    """Its name in the module that made it, or else in one that defines a function of it."""
    modules = dict.fromkeys((getattr(value, "_made_in", ""), *_defining_modules(value)))
    references = (name for module in modules for name, held in held_by(module) if held is value)
    return next(references, None)


def _defining_modules(value: object) -> Iterator[str]:
    """The modules of the functions that `value` is made of, the outermost first."""
    parts, seen = [value], set()
    for part in parts:
        if id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, FunctionType):
            yield part.__module__ or ""
            for cell in part.__closure__ or ():
                with suppress(ValueError):  # The variable was never assigned.
                    parts.append(cell.cell_contents)
        elif isinstance(part, partial):
            parts += (part.func, *part.args, *part.keywords.values())
        elif isinstance(part, MethodType):
            parts.append(part.__func__)
        elif attrs.has(kind := type(part)):
            parts += (getattr(part, each.name, None) for each in attrs.fields(kind))
        if callable(part):
            yield type(part).__module__
