"""Sending policies and properties to a cluster's worker, which may not have the user's files."""

import io
import pickle
import site
import sys
import sysconfig
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import cloudpickle
from attrs import fields

from schedcheck._base.pool import cannot_be_sent
from schedcheck.plugin import Scheduler, scheduler_named

# A position among the shared objects, or a system, a release and perhaps one of its pieces.
_Name = int | tuple[str, str, str]


def pack(value: object, scheduler: Scheduler, shared: Sequence[object] = ()) -> bytes:
    """Pickles a value together with the user's code that it needs.

    Releases, their pieces and the `shared` objects go by name, as they are compared by identity.
    """
    names: dict[int, _Name] = {id(each): place for place, each in enumerate(shared)}
    for release, policy in scheduler.releases.items():
        names[id(policy)] = scheduler.name, release, ""
        for field in fields(type(policy)):  # type: ignore[arg-type]
            if not isinstance(piece := getattr(policy, field.name), str | int | None):
                names[id(piece)] = scheduler.name, release, field.name

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, part: object) -> _Name | None:
            return names.get(id(part))

    file, modules = io.BytesIO(), _user_modules()
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        Pickler(file).dump(value)
    except (pickle.PicklingError, TypeError) as error:
        raise cannot_be_sent(error) from None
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


def unpack(data: bytes, shared: Sequence[object] = ()) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, name: _Name) -> Any:
            if isinstance(name, int):
                return shared[name]
            system, release, piece = name
            policy = scheduler_named(system).releases[release]
            return getattr(policy, piece) if piece else policy

    return Unpickler(io.BytesIO(data)).load()


def perform(system: str, job: bytes, unit: bytes) -> bytes:
    """What a worker runs. `job` holds the function and the shared objects."""
    work, shared = unpack(job)
    return pack(work(unpack(unit, shared)), scheduler_named(system), shared)
