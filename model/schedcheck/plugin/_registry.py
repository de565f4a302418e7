"""Finding schedulers by entry point, and their releases and properties by name."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from schedcheck._base.collector import without_collector
from schedcheck._base.errors import InputError
from schedcheck._base.user_code import load
from schedcheck.plugin._property import Property
from schedcheck.plugin._release_names import release_named as release_named
from schedcheck.plugin._scheduler import Policy, Scenario, Scheduler

GROUP = "schedcheck.schedulers"
DEFAULT_SYSTEM = "kueue"


@cache
def _entries() -> dict[str, list[EntryPoint]]:
    """By name, which several packages may claim."""
    entries: dict[str, list[EntryPoint]] = {}
    for each in sorted(entry_points(group=GROUP), key=lambda e: (e.name != DEFAULT_SYSTEM, e.name)):
        entries.setdefault(each.name, []).append(each)
    return entries


def systems() -> tuple[str, ...]:
    """The names of the installed schedulers, the default first. None of them is imported."""
    return tuple(_entries())


def scheduler_named(system: str) -> Scheduler:
    """The installed scheduler of this name."""
    if system not in systems():
        raise InputError(f"system {system!r} is not modelled; use {' or '.join(systems())}")
    return _loaded(system)


@cache
def _loaded(system: str) -> Scheduler:
    entry, *others = _entries()[system]
    if rivals := {each.value for each in others} - {entry.value}:
        named = " and ".join(sorted({entry.value, *rivals}))
        raise InputError(f"{named} are each installed as the plugin {system}; keep only one")
    try:
        with without_collector():
            scheduler = entry.load()
    except (Exception, SystemExit) as error:
        raise InputError(f"the plugin {system} ({entry.value}) does not load: {error!r}") from error
    if not isinstance(scheduler, Scheduler) or scheduler.name != system:
        raise InputError(f"the plugin {system} ({entry.value}) is not a Scheduler of that name")
    return scheduler


def scheduler_of(scenario: Scenario) -> Scheduler:
    """Plugins of the scenario's own package are asked first, so that no other has to load."""
    home = f"{type(scenario).__module__}."

    def elsewhere(system: str) -> bool:
        module = _entries()[system][0].module
        return not home.startswith(f"{module.rpartition('.')[0] or module}.")

    broken = []
    for system in sorted(systems(), key=elsewhere):
        try:
            scheduler = _loaded(system)
        except InputError as error:
            broken.append(str(error))
            continue
        if isinstance(scenario, scheduler.scenario_type):
            return scheduler
    expected = f"expected a Scenario of {' or '.join(systems())}, not {scenario!r}"
    raise InputError("; ".join([expected, *broken]))


def policy_named(scheduler: Scheduler, policy: Policy | str | None) -> Policy:
    """A policy given as itself, as a release, or as `module:name`."""
    if policy is None or (isinstance(policy, str) and ":" not in policy):
        return release_named(scheduler, policy)
    found: Policy = load(policy, "policy") if isinstance(policy, str) else policy
    if getattr(found, "system", None) != scheduler.name:
        raise InputError(
            f"{policy} is not a policy for {scheduler.title}; derive one from a release"
        )
    return found


def property_named(scheduler: Scheduler, name: Property | str) -> Property:
    """A property given as itself, by a built-in name, or as `module:name`."""
    found: object = name
    if isinstance(name, str):
        found = load(name, "property") if ":" in name else scheduler.properties.get(name)
    if not isinstance(found, Property):
        raise InputError(
            f"{name} is not a property of {scheduler.title}; "
            f"use {', '.join(scheduler.properties)}, or module:name for one of your own"
        )
    return found
