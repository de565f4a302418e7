"""The options that commands share, and what they select."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click
import yaml

from schedcheck._base.errors import InputError
from schedcheck._base.user_code import load
from schedcheck._cli.files import note_inputs, require_writable
from schedcheck._cli.output import warn
from schedcheck._k8s.documents import load_documents
from schedcheck.plugin import Policy, Property, Scenario, Scheduler, scheduler_named
from schedcheck.plugin._registry import (
    DEFAULT_SYSTEM,
    policy_named,
    property_named,
    release_named,
    systems,
)

DEFAULT_SECONDS = 60

F = TypeVar("F", bound=Callable[..., Any])

system = click.option(
    "--system", type=click.Choice(systems()), help="The scheduler. Default: the policy's, or kueue."
)
release = click.option("--release", help="A modelled release. Default: the newest.")


def _unless_property(context: click.Context, option: object, reference: str | None) -> str | None:
    """`--policy` also takes a property, and hands it to `--property`."""
    checks = any(each.name == "properties" for each in context.command.params)
    if reference and checks and isinstance(load(reference, "policy"), Property):
        context.meta[__name__] = (reference,)
        return None
    return reference


policy = click.option(
    "--policy",
    metavar="MODULE:NAME",
    is_eager=True,
    callback=_unless_property,
    help="A policy of your own.",
)
properties = click.option(
    "--property",
    "properties",
    multiple=True,
    metavar="NAME",
    callback=lambda context, _, names: (*names, *context.meta.get(__name__, ())),
    help="A built-in property, or MODULE:NAME for your own. Repeatable. Default: all.",
)
budget = click.option(
    "--budget",
    type=click.FloatRange(0, min_open=True),
    default=DEFAULT_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="The time after which what is left is undecided.",
)
memory = click.option(
    "--memory",
    type=click.IntRange(1),
    default=4096,
    show_default=True,
    metavar="MIB",
    help="The memory, for each process, at which what is left is undecided.",
)


def _writable(context: click.Context, option: object, folder: Path) -> Path:
    """A run that names no folder and finds nothing needs none, so it only gets a warning."""
    try:
        require_writable(folder)
    except InputError as error:
        if context.get_parameter_source("out") is not click.core.ParameterSource.DEFAULT:
            raise
        warn(f"{error}; a finding cannot be saved unless --out names another folder")
    return folder


out = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="counterexamples",
    callback=_writable,
    show_default=True,
    help="The folder for counterexamples.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
name = click.option("--name", help="Which recording, if the file holds several.")


def reading(command: F) -> F:
    """What manifests cannot say. The command passes these on to `read_scenario`."""
    for option in (
        click.option(
            "--set", "settings", multiple=True, metavar="KEY=VALUE", help="A model option."
        ),
        click.option("--assume", is_flag=True, help="Go on past what is not modelled, and say so."),
        click.option(
            "--recurring", multiple=True, metavar="NAME", help="Resubmitted once finished."
        ),
        click.option("--retries", is_flag=True, help="Admission checks may ask for a retry."),
        click.option("--deletion", is_flag=True, help="Workloads may be deleted."),
    ):
        command = option(command)
    return command


def read_scenario(
    scheduler: Scheduler, paths: Sequence[str], settings: Sequence[str] = (), **flags: Any
) -> Scenario:
    options = {key: value for key, value in flags.items() if value}
    for setting in settings:
        key, _, value = setting.partition("=")
        try:
            options[key] = yaml.safe_load(value)
        except yaml.YAMLError:
            options[key] = None
        if options[key] is None:
            raise InputError(f"--set {setting}: expected KEY=VALUE")
    documents = load_documents(paths, warn)
    note_inputs({*paths, *(each.source.rpartition(":")[0] for each in documents)})
    read = scheduler.read(documents, options)
    for warning in read.warnings:
        warn(warning)
    return read.scenario


def chosen_policy(
    system: str | None, release: str | None, policy: str | None
) -> tuple[Scheduler, Policy]:
    if policy is None:
        scheduler = scheduler_named(system or DEFAULT_SYSTEM)
        return scheduler, release_named(scheduler, release)
    scheduler = scheduler_named(system or getattr(load(policy, "policy"), "system", DEFAULT_SYSTEM))
    chosen = policy_named(scheduler, policy)
    if release and release_named(scheduler, release).release != chosen.release:
        raise InputError(f"policy {policy} is derived from {chosen.release}, not from {release}")
    return scheduler, chosen


def chosen_properties(scheduler: Scheduler, names: Sequence[str]) -> list[Property]:
    named = [property_named(scheduler, name) for name in dict.fromkeys(names)]
    return named or [each for each in scheduler.properties.values() if each.by_default]
