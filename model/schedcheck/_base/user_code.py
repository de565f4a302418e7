"""Calling a user's functions, and loading them by name."""

import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from schedcheck._base.errors import InputError, PolicyError, Unmodelled
from schedcheck._base.purity import outside_state


def checked(function: Callable[..., Any], label: str, *, truth: bool = True) -> Callable[..., Any]:
    """`function`, but an exception or a sign of impurity becomes an error that names it.

    Every call is made twice, and the variables that the function reaches outside itself must not
    change. With `truth`, only the result's truth counts.
    """
    outside = outside_state(function)

    def call(*args: Any) -> Any:
        before = outside() if outside else {}
        try:
            first = function(*args)
            after = outside() if outside else before
            second = function(*args)
            if truth:
                first, second = bool(first), bool(second)
        except (InputError, Unmodelled):
            raise
        except Exception as error:
            raise PolicyError(f"{label} raised {_described(error)}") from error
        if before != after:
            changed = ", ".join(name for name in before if before[name] != after[name])
            flaw = f"it changed a variable outside itself ({changed})"
        elif first != second:
            flaw = f"it gave {first!r} and then {second!r} for the same arguments {args!r}"
        else:
            return first
        raise PolicyError(f"{label} is not pure: {flaw}. It may only read its arguments.")

    return call


def _described(error: BaseException) -> str:
    """The error, and the last line outside this package and Python's own that led to it."""
    ours = str(Path(__file__).parent), str(Path(traceback.__file__).parent), "<frozen"
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(ours)]
    where = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}{where}"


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
        raise InputError(f"{what} {reference}: {_described(error)}") from error
