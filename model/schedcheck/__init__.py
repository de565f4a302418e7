"""A model checker for cluster scheduling policies.

The public API is `__all__` here, in `schedcheck.kueue` and in `schedcheck.coscheduling`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from schedcheck._analyses.check import check
    from schedcheck._analyses.hunt import hunt
    from schedcheck._analyses.load import load
    from schedcheck._analyses.prove import prove
    from schedcheck._analyses.result import Result
    from schedcheck._base.errors import InputError
    from schedcheck._findings.counterexample import Counterexample, load_counterexample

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
    "Counterexample": "_findings.counterexample",
    "InputError": "_base.errors",
    "Result": "_analyses.result",
    "check": "_analyses.check",
    "hunt": "_analyses.hunt",
    "load": "_analyses.load",
    "load_counterexample": "_findings.counterexample",
    "prove": "_analyses.prove",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
