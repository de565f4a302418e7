"""Calling a user's functions, and loading them by name."""

import sys
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from schedcheck._base.errors import InputError, NotApplicable, PolicyError, Unmodelled
from schedcheck._base.purity import outside_state

asked_for: set[str] = set()
"""The references that this process has tried to load."""


def checked(function: Callable[..., Any], label: str, *, truth: bool = True) -> Callable[..., Any]:
    """`function`, but an exception or a sign of impurity becomes an error that names it.

    Every call is made twice, and the variables that the function reaches outside itself must not
    change. With `truth`, the result must be True or False.
    """
    outside = outside_state(function)

    def call(*args: Any) -> Any:
        before = outside() if outside else {}
        try:
            first = function(*args)
            after = outside() if outside else before
            second = function(*args)
        except NotApplicable as error:
            raise NotApplicable(f"{label}: {error}{_where(error)}") from error
        except (InputError, Unmodelled):
            raise
        except (Exception, SystemExit) as error:
            raise PolicyError(f"{label} raised {_described(error)}") from error
        if truth and not isinstance(first, bool):
            raise PolicyError(f"{label} must give True or False, not {_slip(first)}")
        if before != after:
            changed = ", ".join(name for name in before if before[name] != after[name])
            flaw = f"it changed a variable outside itself ({changed})"
        elif first != second:
            flaw = f"it gave {first!r} and then {second!r} for the same arguments {args!r}"
        else:
            return first
        raise PolicyError(f"{label} is not pure: {flaw}. It may only read its arguments.")

    return call


def _slip(result: object) -> str:
    if result is None:
        return "None; is a `return` missing?"
    if isinstance(result, Iterable) and not isinstance(result, str):
        return f"a {type(result).__name__}; is all(), any() or bool() missing?"
    return "a string" if isinstance(result, str) else "a number or other object"


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}{_where(error)}"


def _where(error: BaseException) -> str:
    """The last line outside this package and Python's own that led to the error."""
    ours = f"{Path(__file__).parents[1]}/", str(Path(traceback.__file__).parent), "<frozen"
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(ours)]
    return f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""


def load(reference: str, what: str) -> Any:
    """The object that `module:name` refers to. The module may be in the current folder."""
    if ":" not in reference:
        raise InputError(f"{what} {reference!r}: expected module:name, such as my_policies:patient")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    asked_for.add(reference)
    module, _, name = reference.rpartition(":")
    try:
        return resolve_name(f"{module.removesuffix('.py').replace('/', '.')}:{name}")
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{what} {reference}: {_described(error)}") from error
