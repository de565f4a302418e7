"""The public interface is enough for a scheduler, and names every type that it uses."""

import ast
import inspect
from importlib import import_module
from typing import get_args, get_origin, get_type_hints, is_typeddict

import pytest

from tests.data import ROOT
from tests.plugins.sites import EXAMPLE

INTERFACE = ["schedcheck.plugin", "schedcheck.plugin.k8s"]
PUBLIC = [
    *INTERFACE,
    "schedcheck.plugin.testing",
    "schedcheck",
    "schedcheck.kueue",
    "schedcheck.coscheduling",
]
SCHEDULERS = {
    "schedcheck.kueue": ROOT / "model/schedcheck/kueue",
    "schedcheck.coscheduling": ROOT / "model/schedcheck/coscheduling",
    "easy_backfill": EXAMPLE,
}


def exports(module):
    return {name: getattr(import_module(module), name) for name in import_module(module).__all__}


def names_used(source):
    """The dotted names that are imported, and those read from an imported module."""
    nodes, modules = list(ast.walk(ast.parse(source))), {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for each in node.names:
                yield (name := prefix + each.name)
                if name in INTERFACE:
                    modules[each.asname or each.name] = name
    for node in nodes:
        if isinstance(node, ast.Attribute) and (module := modules.get(ast.unparse(node.value))):
            yield f"{module}.{node.attr}"


def trespasses(source, package):
    allowed = {
        *INTERFACE,
        *(f"{module}.{name}" for module in INTERFACE for name in exports(module)),
    }
    return {
        name
        for name in names_used(source)
        if name.split(".")[0] == "schedcheck" and not f"{name}.".startswith(f"{package}.")
    } - allowed


@pytest.mark.parametrize("package", SCHEDULERS)
def test_a_scheduler_uses_only_exported_names(package):
    files = [path for path in SCHEDULERS[package].rglob("*.py") if not path.match("test_*")]
    assert files
    found = {str(path): trespasses(path.read_text(), package) for path in files}
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "source",
    [
        "from schedcheck.plugin import _registry",
        "from schedcheck.plugin.k8s import load_documents",
        "from schedcheck import check",
        "from schedcheck import plugin; plugin._registry.GROUP",
        "import schedcheck.plugin as p; p._property",
        "def late():\n    import schedcheck._base.text",
        "from schedcheck.kueue import Scenario",
    ],
)
def test_a_name_that_is_not_exported_is_noticed(source):
    assert trespasses(source, "schedcheck.coscheduling")


def is_ours(thing):
    return getattr(thing, "__module__", "").split(".")[0] == "schedcheck"


def signatures(name, thing):
    """The type hints of a function or an alias, or of a class's public fields and methods."""
    # Some names are imported only for type checkers.
    known = {name: each for module in PUBLIC for name, each in exports(module).items()}

    def hints(owner):
        return get_type_hints(owner, localns=known | vars(import_module(owner.__module__)))

    if get_origin(thing):
        yield name, thing
    elif inspect.isclass(thing) and is_ours(thing):
        for field, hint in hints(thing).items():
            if not field.startswith("_"):
                yield f"{name}.{field}", hint
        for member, value in inspect.getmembers_static(thing):
            if not member.startswith("_") or member == "__call__":
                for wrapped in ("fget", "func", "__func__"):
                    value = getattr(value, wrapped, value)
                if inspect.isfunction(value):
                    yield from signatures(f"{name}.{member}", value)
    elif inspect.isfunction(thing) and is_ours(thing):
        for parameter, hint in hints(thing).items():
            yield f"{name}({parameter})", hint


def classes_in(hint):
    if is_typeddict(hint):  # It stands for keyword arguments, so only their types are met.
        hint = list(get_type_hints(hint).values())
    elif inspect.isclass(origin := get_origin(hint) or hint) and is_ours(origin):
        yield origin
    for each in hint if isinstance(hint, list) else get_args(hint):
        yield from classes_in(each)


@pytest.mark.parametrize("module", PUBLIC)
def test_every_type_in_a_public_signature_is_exported(module):
    exported = [each for public in PUBLIC for each in exports(public).values()]
    used = [pair for name, thing in exports(module).items() for pair in signatures(name, thing)]
    assert used
    hidden = {
        f"{where}: {each.__module__}.{each.__name__}"
        for where, hint in used
        for each in classes_in(hint)
        if each not in exported
    }
    assert not hidden, "\n".join(sorted(hidden))
