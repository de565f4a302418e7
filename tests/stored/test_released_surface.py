"""Programs written against a release keep working. Add to `surfaces/`; never edit its files."""

import json
from pathlib import Path

import pytest

from tests.stored import surface

RELEASED = {
    path.stem: json.loads(path.read_text())
    for path in sorted(Path(__file__).with_name("surfaces").glob("*.json"))
}
every_release = pytest.mark.parametrize("release", RELEASED)


def accepts_old_calls(old, new):
    """Positions and defaults are kept, and whatever is new may be left out."""
    by_position = [each for each in old if not each.startswith("*")]
    added = set(new) - set(old)
    return (
        new[: len(by_position)] == by_position
        and set(old) <= set(new)
        and all("=" in each or each.startswith("**") for each in added)
    )


@pytest.mark.parametrize(
    "new", [["b", "a", "*c=1"], ["a", "b"], ["a", "b", "*c=2"], ["a", "b", "*c=1", "*d"]]
)
def test_a_signature_that_breaks_old_calls_is_noticed(new):
    assert not accepts_old_calls(["a", "b", "*c=1"], new)


@every_release
def test_names_and_arguments_are_kept(release):
    old, new = RELEASED[release]["names"], surface.names()
    assert old.keys() - new.keys() == set()
    assert {name: new[name] for name in old if not accepts_old_calls(old[name], new[name])} == {}


@every_release
def test_options_are_kept(release):
    assert RELEASED[release]["options"].items() - surface.options().items() == set()


@pytest.mark.parametrize(
    ("release", "command"),
    [(release, command) for release, each in RELEASED.items() for command in each["answers"]],
)
def test_exit_statuses_and_json_keys_are_kept(release, command):
    old, new = RELEASED[release]["answers"][command], surface.answer(command)
    assert (new["status"], set(old["keys"]) - set(new["keys"])) == (old["status"], set())
