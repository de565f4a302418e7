"""The policies that a comparison sets side by side."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from attrs import Factory, frozen

from schedcheck._analyses.load import Choice, Manifests
from schedcheck._base.errors import InputError
from schedcheck.plugin import Policy, Scenario, Scheduler

Setting = tuple[str, bool]


@frozen
class Columns:
    """The reference is first. `alike` has, by a policy's name, the releases that it stands for."""

    policies: Sequence[Policy]
    alike: Mapping[str, tuple[str, ...]] = Factory(dict)


def is_modelled(scheduler: Scheduler, policy: Policy, setting: Setting) -> bool:
    with suppress(InputError):
        return bool(scheduler.with_gates(scheduler.releases[policy.release], dict([setting])))
    return False


def with_gates(
    scheduler: Scheduler, policies: Sequence[Policy], settings: Sequence[Setting]
) -> list[Policy]:
    """Each policy with those of the gates that its release has.

    A gate that is set both ways gives each policy two columns. A policy that would be alone is
    set beside itself with the gates the other way, and that is the reference.
    """
    choices: list[dict[str, bool]] = [{}]
    for gate in dict(settings):
        values = dict.fromkeys(on for name, on in settings if name == gate)
        choices = [each | {gate: on} for each in choices for on in values]
    if len(policies) == len(choices) == 1:
        choices.insert(0, {gate: not on for gate, on in choices[0].items()})
    columns = {}
    for policy in policies:
        for choice in choices:
            gates = tuple(each for each in choice.items() if is_modelled(scheduler, policy, each))
            columns[id(policy), gates] = Choice(scheduler, policy).with_gates(dict(gates)).policy
    return list(columns.values())


def every_release(scheduler: Scheduler, reference: Policy, files: Manifests | None) -> Columns:
    """One release of each group that reads the files alike and behaves alike, the newest first."""
    groups: list[list[str]] = []
    for alike in scheduler.alike_releases():
        by_reading: dict[object, list[str]] = {}
        for tag in alike:
            read = files and reading_or_error(files, scheduler.releases[tag])
            by_reading.setdefault(None if isinstance(read, InputError) else read, []).append(tag)
        groups += by_reading.values()
    groups.reverse()
    groups.sort(key=lambda group: reference.name not in group)
    firsts = [reference.name, *(group[0] for group in groups[1:])]
    stands_for = dict(zip(firsts, map(tuple, groups), strict=True))
    return Columns([scheduler.releases[tag] for tag in firsts], stands_for)


def reading_or_error(files: Manifests, policy: Policy) -> Scenario | InputError:
    try:
        return files.read(policy).scenario
    except InputError as error:
        return error
