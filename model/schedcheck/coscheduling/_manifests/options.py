"""Settings that come from `--set` and win over the manifests."""

from collections.abc import Mapping
from typing import Any

from attrs import evolve, fields_dict

from schedcheck.coscheduling._api.spec import Scenario, Timers
from schedcheck.plugin import InputError
from schedcheck.plugin.k8s import hint, shown

_OF_SCENARIO = ("attempt", "tick", "events", "arrivals", "reject_percentage")
_OF_TIMERS = tuple(fields_dict(Timers))
_NOT_IN_EVERY_CONFIGURATION = ("denied", "group_backoff", "max_unschedulable")


def _spelt(name: str) -> str:
    return name.replace("_", "-")


def with_options(scenario: Scenario, options: Mapping[str, Any]) -> Scenario:
    known = {_spelt(name): name for name in (*_OF_SCENARIO, *_OF_TIMERS)}
    given = {}
    for key, value in options.items():
        if _spelt(key) in known:
            given[known[_spelt(key)]] = value
        elif key not in ("assume", "assumptions"):
            raise InputError(f"coscheduling has no setting {shown(key)}{hint(key, known)}")
    if isinstance(given.get("events"), bool):
        given["events"] = "any" if given["events"] else "none"
    if not isinstance(stored := options.get("assumptions", []), list):
        raise InputError("options.assumptions: expected a list of sentences")
    given["assumptions"] = tuple(dict.fromkeys((*map(str, stored), *scenario.assumptions)))
    timers = {name: given.pop(name) for name in _OF_TIMERS if name in given}
    return evolve(scenario, timers=evolve(scenario.timers, **timers), **given)


def options_of(scenario: Scenario) -> dict[str, Any]:
    """What the manifests of some release cannot say, where it is not the default."""
    parts = (scenario, _OF_SCENARIO), (scenario.timers, _NOT_IN_EVERY_CONFIGURATION)
    assumed = {"assumptions": list(scenario.assumptions)} if scenario.assumptions else {}
    return assumed | {
        _spelt(name): getattr(part, name)
        for part, names in parts
        for name in names
        if getattr(part, name) != fields_dict(type(part))[name].default
    }
