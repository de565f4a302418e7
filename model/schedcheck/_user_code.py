"""Calling a user's functions, and finding them by name."""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from schedcheck._errors import InputError, PolicyError, Unmodelled


def checked(function: Callable[..., Any], label: str, *, truth: bool = True) -> Callable[..., Any]:
    """`function`, but an exception or a sign of impurity becomes an error that names it.

    Every call is made twice, and the variables that the function reaches outside itself must not
    change. With `truth`, only the result's truth counts.
    """
    outside = _outside_variables(function)
    fingerprint = repr(outside())

    def call(*args: Any) -> Any:
        try:
            first, second = function(*args), function(*args)
            if truth:
                first, second = bool(first), bool(second)
        except (InputError, Unmodelled):
            raise
        except Exception as error:
            raise PolicyError(f"{label} raised {type(error).__name__}: {error}") from error
        if first != second:
            flaw = f"it gave {first!r} and then {second!r} for the same arguments {args!r}"
        elif repr(outside()) != fingerprint:
            flaw = f"it changed a variable outside itself ({', '.join(outside())})"
        else:
            return first
        raise PolicyError(f"{label} is not pure: {flaw}. Keep state in `memory` and `remember`.")

    return call


def _outside_variables(function: Callable[..., Any]) -> Callable[[], dict[str, Any]]:
    """A reader of the function's globals, closure and defaults that hold plain data."""
    if not inspect.isfunction(function):
        return dict
    plain = list | dict | set | int | float | str | None
    code, scope = function.__code__, function.__globals__
    names = [name for name in code.co_names if name in scope and isinstance(scope[name], plain)]
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    closed = {name: cell for name, cell in cells if isinstance(cell.cell_contents, plain)}
    defaults = {"a default argument": function.__defaults__} if function.__defaults__ else {}
    return lambda: (
        {name: scope[name] for name in names}
        | {name: cell.cell_contents for name, cell in closed.items()}
        | defaults
    )


def load(reference: str, what: str) -> Any:
    """The object that `module:name` refers to. The module may be in the current folder."""
    if ":" not in reference:
        raise InputError(f"{what} {reference!r}: expected module:name, such as my_policies:patient")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    module, _, name = reference.rpartition(":")
    try:
        return resolve_name(f"{module.removesuffix('.py').replace('/', '.')}:{name}")
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{what} {reference}: {type(error).__name__}: {error}") from error


def reference_to(value: object) -> str | None:
    """The `module:name` under which a user can load an object that some module holds."""
    return reference_where(lambda held: held is value)


def reference_where(wanted: Callable[[Any], bool]) -> str | None:
    references = [
        f"{module_name}:{name}"
        for module_name, module in list(sys.modules.items())
        for name, held in list(getattr(module, "__dict__", {}).items())
        if wanted(held) and name.isidentifier() and not module_name.startswith("__")
    ]
    return min(references, key=lambda each: ("test_" in each, each), default=None)
