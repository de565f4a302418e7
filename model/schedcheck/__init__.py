"""A model checker for cluster scheduling policies.

The public API is `__all__` here and in `schedcheck.kueue`, `.coscheduling` and `.plugin`.
`Scenario` and `Policy` here stand for those of any scheduler; build one with its own package.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from schedcheck._analyses.check import check
    from schedcheck._analyses.compare import Comparison, compare
    from schedcheck._analyses.hunt import hunt
    from schedcheck._analyses.load import load
    from schedcheck._analyses.prove import prove
    from schedcheck._analyses.result import Result, Verdict
    from schedcheck._base.errors import InputError, PolicyError
    from schedcheck._findings.counterexample import Counterexample, load_counterexample
    from schedcheck.plugin import Pins, Policy, Property, Scenario, Severity

__all__ = [
    "Comparison",
    "Counterexample",
    "InputError",
    "Pins",
    "Policy",
    "PolicyError",
    "Property",
    "Result",
    "Scenario",
    "Severity",
    "Verdict",
    "check",
    "compare",
    "hunt",
    "load",
    "load_counterexample",
    "prove",
]

# Imported on first use: pytest loads this package for every project that has it installed.
_HOMES = {
    "Comparison": "_analyses.compare",
    "Counterexample": "_findings.counterexample",
    "InputError": "_base.errors",
    "Pins": "plugin",
    "Policy": "plugin",
    "PolicyError": "_base.errors",
    "Property": "plugin",
    "Result": "_analyses.result",
    "Scenario": "plugin",
    "Severity": "plugin",
    "Verdict": "_analyses.result",
    "check": "_analyses.check",
    "compare": "_analyses.compare",
    "hunt": "_analyses.hunt",
    "load": "_analyses.load",
    "load_counterexample": "_findings.counterexample",
    "prove": "_analyses.prove",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
