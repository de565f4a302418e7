"""A model checker for cluster scheduling policies.

The public API is `__all__` here, in `schedcheck.kueue` and in `schedcheck.coscheduling`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from schedcheck._check import check
    from schedcheck._counterexample import Counterexample, load_counterexample
    from schedcheck._errors import InputError
    from schedcheck._hunt import hunt
    from schedcheck._load import load
    from schedcheck._prove import prove
    from schedcheck._result import Result

__all__ = [
    "Counterexample",
    "InputError",
    "Result",
    "check",
    "hunt",
    "load",
    "load_counterexample",
    "prove",
]

# Imported on first use: pytest loads this package for every project that has it installed.
_HOMES = {
    "Counterexample": "_counterexample",
    "InputError": "_errors",
    "Result": "_result",
    "check": "_check",
    "hunt": "_hunt",
    "load": "_load",
    "load_counterexample": "_counterexample",
    "prove": "_prove",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
