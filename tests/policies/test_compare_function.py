"""`schedcheck.compare`, and the names that the package exports."""

import inspect
import re
import typing

import pytest

import schedcheck
from schedcheck import InputError, compare, load
from schedcheck.kueue import RELEASES
from tests.data import ROOT, SCENARIOS

RECLAIM = load(SCENARIOS / "blocked-head-reclaim-loop.yaml")
PUT_BACK = load(SCENARIOS / "put-back-loop.yaml")
LOOP = "preemption-loop"


def test_a_fix_holds_and_its_reverse_is_a_regression():
    fix = compare(RECLAIM, "v0.14.0", "v0.14.1", LOOP)
    assert (fix.verdict, fix.before.verdict, fix.after.verdict) == ("holds", "violated", "holds")
    assert fix.changes == {"breaks": 0, "undecided": 0, "leaves": 0, "fixes": 1}
    assert fix.regressions == ()
    reverse = compare(RECLAIM, "v0.14.1", "v0.14.0", LOOP)
    [found] = reverse.regressions
    assert (reverse.verdict, found.policy.name) == ("violated", "v0.14.0")


def test_a_spent_budget_is_undecided():
    for scenario in (RECLAIM, [RECLAIM]):
        assert compare(scenario, "v0.14.1", "v0.14.0", LOOP, states=2).verdict == "undecided"


def test_workers_give_what_one_process_does_for_a_policy_that_cannot_be_pickled():
    class Memory(typing.NamedTuple):
        changed: bool

    unsticky = RELEASES["v0.19.2"].derive(
        "unsticky",
        queue_order=RELEASES["v0.14.0"].queue_order,
        memory=Memory(False),
        remember=lambda memory, change: Memory(True),
    )
    one, two = (
        compare([RECLAIM, PUT_BACK], "v0.19.2", unsticky, LOOP, examples=8, workers=count)
        for count in (1, 2)
    )
    assert one == two
    assert (two.verdict, two.regressions[0].policy) == ("violated", unsticky)
    assert two.changes["leaves"] >= 1
    assert "2 stored scenarios and 8 random ones" in two.after.scope


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scenario": []}, "no scenario"),
        ({"scenario": "queues.yaml"}, "expected a Scenario"),
        ({"examples": 5}, r"pass \[scenario\]"),
        ({"examples": -1}, "not negative"),
        ({"workers": 0}, "workers must be a positive"),
        ({"policy": "v0.14.0"}, "both named 'v0.14.0'"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    good = {"scenario": RECLAIM, "baseline": "v0.14.0", "policy": "v0.14.1", "property": LOOP}
    with pytest.raises(InputError, match=message):
        compare(**good | arguments)


def test_the_example_in_the_manual_runs(monkeypatch):
    manual = (ROOT / "docs/policies.md").read_text()
    [example] = [b for b in re.findall(r"```python\n(.*?)```", manual, re.S) if "compare(" in b]
    monkeypatch.chdir(ROOT)
    names = {}
    exec(example, names)
    assert names["comparison"].changes["fixes"] == 1


def test_every_class_in_a_public_signature_is_exported():
    def classes(hint):
        return (
            {hint}
            if isinstance(hint, type)
            else {c for a in typing.get_args(hint) for c in classes(a)}
        )

    exported = [getattr(schedcheck, name) for name in schedcheck.__all__]
    described = [*filter(inspect.isfunction, exported), schedcheck.Result, schedcheck.Comparison]
    used = {
        c for each in described for h in typing.get_type_hints(each).values() for c in classes(h)
    }
    ours = {each for each in used if each.__module__.startswith("schedcheck")}
    assert schedcheck.Property in ours
    assert [each for each in ours if each not in exported] == []
