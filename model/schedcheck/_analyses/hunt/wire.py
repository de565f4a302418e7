"""Sending policies and properties to another process, which may not have the user's files."""

import io
import pickle
import site
import sys
import sysconfig
from collections.abc import Callable
from types import ModuleType
from typing import Any

import cloudpickle
from attrs import fields

from schedcheck._base.errors import InputError
from schedcheck.plugin import Scheduler, scheduler_named


def pack(value: object, scheduler: Scheduler) -> bytes:
    """Releases and their pieces go by name, as they are compared by identity; user code whole."""
    names: dict[int, tuple[str, str, str]] = {}
    for release, policy in scheduler.releases.items():
        names[id(policy)] = scheduler.name, release, ""
        for field in fields(type(policy)):  # type: ignore[arg-type]
            if not isinstance(piece := getattr(policy, field.name), str | int | None):
                names[id(piece)] = scheduler.name, release, field.name

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, part: object) -> tuple[str, str, str] | None:
            return names.get(id(part))

    file, modules = io.BytesIO(), _user_modules()
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        Pickler(file).dump(value)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"the policy or property cannot be sent to another process ({error}); use one worker"
        ) from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return file.getvalue()


def _user_modules() -> list[ModuleType]:
    installed = sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()
    registered = cloudpickle.list_registry_pickle_by_value()
    return [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType)
        and name == module.__name__
        and name.partition(".")[0] != "schedcheck"
        and name not in registered
        and not (vars(module).get("__file__") or installed[0]).startswith(installed)
    ]


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: tuple[str, str, str]) -> Any:
        system, release, piece = name
        policy = scheduler_named(system).releases[release]
        return getattr(policy, piece) if piece else policy


def unpack(data: bytes) -> Any:
    return _Unpickler(io.BytesIO(data)).load()


def perform(work: Callable[..., object], quarry: bytes, arguments: bytes) -> bytes:
    """What a worker runs."""
    hunted = unpack(quarry)
    return pack(work(hunted, *unpack(arguments)), hunted.scheduler)
