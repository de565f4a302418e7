"""What programs can rely on in the installed schedcheck: names, arguments, options and JSON keys.

Run under a release, `python tests/stored/surface.py` prints its file for `surfaces/`.
"""

import inspect
import json
from contextlib import chdir
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from click.testing import CliRunner

TESTS = Path(__file__).resolve().parents[1]
MODULES = ["", ".kueue", ".coscheduling", ".plugin", ".plugin.k8s"]
FILES = {
    "LOOP": TESTS / "scenarios/blocked-head-reclaim-loop.yaml",
    "STORED": TESTS / "stored/v1/loop.json",
}
LOOP = "--property preemption-loop"
COMMANDS = [
    f"check LOOP {LOOP} --release v0.14.0 --workers 1",
    f"check LOOP {LOOP} --release v0.14.1 --workers 1",
    f"check LOOP {LOOP} --budget 0.000001 --workers 1",
    "check missing.yaml",
    "hunt --property reservation-order --release v0.14.0 --units 1 --states 20 --workers 1",
    f"prove LOOP {LOOP} --release v0.14.0 --pin nominal --pin request",
    f"prove LOOP {LOOP} --release v0.14.1 --pin nominal --pin request --pin priority",
    f"compare LOOP {LOOP} --baseline v0.14.0 --release v0.14.1",
    f"compare LOOP {LOOP} --baseline v0.14.1 --release v0.14.0",
    "replay STORED",
    "replay STORED --release v0.14.1",
    "minimize STORED",
    "conform STORED",
    "conform STORED --release v0.14.1",
]
# Their keys are ids and names, not part of the format.
MAPPINGS = ("remedies", "exercised", "numbers")


def _main():
    return entry_points(group="console_scripts")["schedcheck"].load()


def _parameters(function):
    """As `name`, or `name=default`, with `*` in front of one that is only a keyword."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [
        "*" * (each.kind >= each.KEYWORD_ONLY)
        + "*" * (each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD))
        + each.name
        + ("" if each.default is each.empty else f"={each.default!r}")
        for each in parameters
    ]


def names():
    """Each public name and member, with its parameters."""
    found = {}
    for module in (f"schedcheck{each}" for each in MODULES):
        if not (find_spec(".".join(module.split(".")[:2])) and find_spec(module)):
            continue
        for name in import_module(module).__all__:
            value = getattr(import_module(module), name)
            found[f"{module}.{name}"] = _parameters(value)
            for member in dir(value) if inspect.isclass(value) else ():
                if not member.startswith("_") and not hasattr(Exception, member):
                    found[f"{module}.{name}.{member}"] = _parameters(getattr(value, member))
            for key in value if name == "RELEASES" else ():
                found[f"{module}.{name}[{key}]"] = []
    return found


def options():
    """Each command's options, and how each is given."""
    main, found = _main(), {}
    for name in main.list_commands(context := click.Context(main)):
        for each in main.get_command(context, name).params:
            if isinstance(each, click.Option):
                how = "flag" if each.is_flag else "values" if each.multiple else "value"
                found |= {f"{name} {option}": how for option in each.opts}
    return found


def _keys(value, path=""):
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _keys(each, f"{path}.{'*' if path.endswith(MAPPINGS) else key}")
    elif isinstance(value, list):
        for each in value:
            yield from _keys(each, f"{path}[]")
    yield f"{path}: {type(value).__name__}"


def answer(command):
    """Its exit status, and the keys of its JSON with their types."""
    with TemporaryDirectory() as folder, chdir(folder):
        arguments = [str(FILES.get(word, word)) for word in command.split()]
        done = CliRunner().invoke(_main(), [*arguments, "--json"])
    keys = set(_keys(json.loads(done.stdout))) if done.stdout else ()
    return {"status": done.exit_code, "keys": sorted(keys)}


if __name__ == "__main__":
    answers = {command: answer(command) for command in COMMANDS}
    print(json.dumps({"names": names(), "options": options(), "answers": answers}, indent=1))
