"""Releases by name: `v0.17.8`, `v0.17` for its newest patch, and `v0.17.8+Gate=true`."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import groupby

from schedcheck._base.errors import InputError
from schedcheck.plugin._scheduler import Policy, Scheduler

_VERSION = re.compile(r"v?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9})([-+].*)?)?")


@lru_cache(1024)
def _numbers(name: str) -> tuple[int, ...] | None:
    match = _VERSION.fullmatch(name)
    return tuple(int(part) for part in match.groups()[:3] if part) if match else None


def gate_setting(text: str) -> tuple[str, bool]:
    """`NAME=true` or `NAME=false`, as a pair."""
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or value.lower() not in ("true", "false"):
        raise InputError(f"{text!r} does not set a feature gate; write NAME=true or NAME=false")
    return name, value.lower() == "true"


def gate_settings(texts: Iterable[str]) -> dict[str, bool]:
    gates: dict[str, bool] = {}
    for name, value in map(gate_setting, texts):
        if gates.setdefault(name, value) != value:
            raise InputError(f"the feature gate {name} is set both to true and to false")
    return gates


def split_gates(name: str) -> tuple[str, dict[str, bool]]:
    """The release in a name such as `v0.19.2+Gate=true`, and the gates after it."""
    release, *settings = name.split("+") if "=" in name else [name]
    return release, gate_settings(settings)


def modelled_release(scheduler: Scheduler, name: str) -> str | None:
    """The modelled release that a name means, if there is one."""
    for spelling in (name, f"v{name}"):
        if spelling in scheduler.releases:
            return spelling
    wanted = _numbers(name)
    patches = [each for each in scheduler.releases if (_numbers(each) or ())[:2] == wanted]
    return patches[-1] if patches else None


def nearest_release(scheduler: Scheduler, name: str) -> str | None:
    """The last modelled release before this one, or else the first. None if it is no version."""
    wanted = _numbers(name)
    known = {each: numbers for each in scheduler.releases if (numbers := _numbers(each))}
    if not (wanted and known):
        return None
    same_minor = [each for each, numbers in known.items() if numbers[:2] == wanted[:2]]
    candidates = same_minor or list(known)
    return next((each for each in reversed(candidates) if known[each] <= wanted), candidates[0])


def not_modelled(scheduler: Scheduler, name: str) -> str:
    nearest = nearest_release(scheduler, name)
    return (
        f"{scheduler.title} {name} is not modelled; "
        + f"the nearest is {nearest}, and " * bool(nearest)
        + f"the modelled releases are {_by_minor(scheduler.releases)}"
    )


def release_named(scheduler: Scheduler, release: str | None) -> Policy:
    name, gates = split_gates(release or scheduler.default_release)
    if (tag := modelled_release(scheduler, name)) is None:
        raise InputError(not_modelled(scheduler, name))
    return (
        scheduler.with_gates(scheduler.releases[tag], gates) if gates else scheduler.releases[tag]
    )


def _by_minor(releases: Iterable[str]) -> str:
    minors = (list(run) for _, run in groupby(releases, lambda name: name.rsplit(".", 1)[0]))
    return ", ".join(map(_span, minors))


def _span(run: list[str]) -> str:
    return f"{run[0]} to {run[-1]}" if run[2:] else ", ".join(run)


def in_ranges(some: Collection[str], releases: Iterable[str]) -> str:
    """Some of the `releases`, with each run of neighbours given by its two ends.

    A run does not leap over a minor release that is not among them.
    """
    runs: list[list[str]] = []
    previous = None
    for release in releases:
        if release in some:
            if previous in some and _are_neighbours(runs[-1][-1], release):
                runs[-1].append(release)
            else:
                runs.append([release])
        previous = release
    return ", ".join(map(_span, runs))


def _are_neighbours(earlier: str, later: str) -> bool:
    first, second = _numbers(earlier), _numbers(later)
    return bool(first and second and first[0] == second[0] and second[1] - first[1] <= 1)
