"""The options that commands share, and what they select."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click
import yaml
from attrs import evolve, frozen

from schedcheck._analyses.load import Choice, Manifests, named_release
from schedcheck._base.collector import loading_for_good
from schedcheck._base.errors import InputError
from schedcheck._base.pool import MOST_PROCESSES
from schedcheck._base.user_code import load
from schedcheck._cli.files import note_inputs, require_writable
from schedcheck._cli.output import warn
from schedcheck._findings.counterexample import stored_finding, stored_policy
from schedcheck._findings.recording import Recording
from schedcheck._k8s.documents import Document, load_documents
from schedcheck.plugin import Policy, Property, Reading, Scenario, Scheduler, scheduler_named
from schedcheck.plugin._registry import (
    DEFAULT_SYSTEM,
    policy_named,
    property_named,
    systems,
)
from schedcheck.plugin._release_names import gate_settings, split_gates

DEFAULT_SECONDS = 60

F = TypeVar("F", bound=Callable[..., Any])

system = click.option(
    "--system", type=click.Choice(systems()), help="The scheduler. Default: the policy's, or kueue."
)
gates = click.option(
    "--gate", "gates", multiple=True, metavar="NAME=true", help="Set a feature gate. Repeatable."
)
assume = click.option("--assume", is_flag=True, help="Go on past what is not modelled, and say so.")


def release(command: F) -> F:
    """`--release` and `--gate`, which the command passes on to `read_input` or `chosen`."""
    about = "Such as v0.17.8, or v0.17 for its newest patch. Default: the input's, or the newest."
    return click.option("--release", help=about)(gates(command))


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
processes = click.option(
    "--workers",
    "processes",
    type=click.IntRange(1),
    help=f"Processes that try sets of workloads. Default: one a core, up to {MOST_PROCESSES}.",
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
faults = click.option(
    "--faults",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Up to N writes may fail, or the scheduler restart.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
slow_pods = click.option(
    "--slow-pods", is_flag=True, help="Pods may miss the timeout of waitForPodsReady."
)
name = click.option("--name", help="Which recording, if the file holds several.")


def reading(command: F) -> F:
    """What manifests cannot say. The command passes these on to `read_input`."""
    for option in (
        click.option(
            "--set", "settings", multiple=True, metavar="KEY=VALUE", help="A model option."
        ),
        assume,
        click.option(
            "--recurring", multiple=True, metavar="NAME", help="Resubmitted once finished."
        ),
        slow_pods,
        click.option("--retries", is_flag=True, help="Admission checks may ask for a retry."),
        click.option("--deletion", is_flag=True, help="Workloads may be deleted."),
    ):
        command = option(command)
    return command


def manifests_in(
    scheduler: Scheduler,
    paths: Sequence[str],
    gates: Mapping[str, bool],
    settings: Sequence[str] = (),
    **flags: Any,
) -> Manifests:
    options = {key: value for key, value in flags.items() if value}
    for setting in settings:
        key, _, value = setting.partition("=")
        try:
            options[key] = yaml.safe_load(value)
        except yaml.YAMLError:
            options[key] = None
        if options[key] is None:
            raise InputError(f"--set {setting}: expected KEY=VALUE")
    documents = _documents(paths)
    if then := flags.get("then"):
        options["then"] = _documents(then)
    return Manifests(scheduler, documents, options, gates)


def _documents(paths: Sequence[str]) -> list[Document]:
    documents = load_documents(paths, warn)
    note_inputs({*paths, *(each.source.rpartition(":")[0] for each in documents)})
    return documents


def warn_once(warnings: Iterable[str]) -> None:
    """Files that are read for several releases mostly get the same warnings."""
    given = click.get_current_context().meta.setdefault(f"{__name__}.warnings", set())
    for warning in warnings:
        if warning not in given:
            given.add(warning)
            warn(warning)


@frozen
class Input:
    """Manifests, and the release or policy to check them on. Verdicts repeat what is `assumed`."""

    manifests: Manifests
    policy: Policy
    assumed: tuple[str, ...]
    reading: Reading

    @classmethod
    def of(cls, manifests: Manifests, choice: Choice) -> "Input":
        reading = manifests.read(choice.policy)
        warn_once(reading.warnings)
        return cls(manifests, choice.policy, choice.assumed, reading)

    @property
    def scheduler(self) -> Scheduler:
        return self.manifests.scheduler

    @property
    def scenario(self) -> Scenario:
        return self.reading.scenario


def read_input(
    paths: Sequence[str],
    system: str | None,
    release: str | None,
    policy: str | None,
    gates: Sequence[str],
    **reading: Any,
) -> Input:
    """With no release or policy, the release is the one that the files name, or the newest."""
    release, named_gates = split_gates(release or "")
    settings = named_gates | gate_settings(gates)
    choice = chosen(system, release, policy, (), assume=reading.get("assume", False))
    if policy:
        # The gates go into the scenario, so the policy must not overrule them.
        choice.with_gates(settings)
    manifests = manifests_in(choice.scheduler, paths, settings, **reading)
    if release or policy:
        manifests.warn_unless_installed(choice.policy, warn)
        return Input.of(manifests, choice)
    return Input.of(manifests, manifests.release(warn))


def chosen(
    system: str | None,
    release: str | None,
    policy: str | None,
    gates: Sequence[str],
    *,
    assume: bool,
) -> Choice:
    """What a command without manifests checks."""
    own = load(policy, "policy") if policy else None
    with loading_for_good():
        scheduler = scheduler_named(system or str(getattr(own, "system", DEFAULT_SYSTEM)))
    choice = named_release(scheduler, release, assume=assume)
    if policy:
        derived = policy_named(scheduler, policy)
        if release and choice.policy.release != derived.release:
            raise InputError(
                f"policy {policy} is derived from {derived.release}, not from {release}"
            )
        choice = evolve(choice, policy=derived).with_gates(split_gates(release or "")[1])
    return choice.with_gates(gate_settings(gates))


def chosen_for(
    recording: Recording,
    release: str | None,
    policy: str | None,
    gates: Sequence[str],
    *,
    assume: bool,
) -> Choice:
    """What a stored run is held against: by default, what it was made under."""
    scheduler = recording.scheduler
    if policy or (not release and recording.data.get("policy") is not None):
        choice = Choice(scheduler, stored_policy(recording, policy))
    else:
        with recording.blamed():
            choice = named_release(scheduler, release or recording.release, assume=assume)
    return choice.with_gates(gate_settings(gates))


def chosen_properties(scheduler: Scheduler, names: Sequence[str]) -> list[Property]:
    named = [property_named(scheduler, name) for name in dict.fromkeys(names)]
    return named or [each for each in scheduler.properties.values() if each.by_default]


def stored_property(recording: Recording) -> Property:
    """The property that a file says it breaks. A file never chooses code to import."""
    name = stored_finding(recording).property
    if name not in recording.scheduler.properties:
        raise InputError(
            f"{recording.source}: it breaks {name!r}, which is not built in; "
            "pass that with --property module:name"
        )
    return recording.scheduler.properties[name]
