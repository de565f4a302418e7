"""The conformance test passes the real plugins, and fails one with any single fault."""

import dataclasses
import os
import re
import threading
from itertools import count
from pathlib import Path

import easy_backfill
import pytest
from attrs import evolve
from easy_backfill import PASSED_OVER, STARVATION, Job, Model, Policy, Scenario

from schedcheck.plugin import Adjustment, Cause, Move, Parameter, Probe, Tier, _registry
from schedcheck.plugin.testing import check_conformance
from tests.plugins.capable import Capable, Shape, Survey
from tests.plugins.sites import declare

GOOD = Capable()
INVALID = Scenario(1, (Job("a", 2, 1),))
WAIT = Move("wait 1h", fair=True)
ticks = count(1)


def forget_plugins():
    _registry._entries.cache_clear()
    _registry._loaded.cache_clear()


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A new scheduler, registered as `easy`."""
    declare(tmp_path, easy="easy_backfill:SCHEDULER")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(easy_backfill, "SCHEDULER", Capable())
    monkeypatch.setenv("TEST_PID", str(os.getpid()))
    forget_plugins()
    yield easy_backfill.SCHEDULER
    forget_plugins()


@pytest.mark.parametrize("system", ["kueue", "coscheduling"])
def test_the_built_in_schedulers_conform(system):
    check_conformance(system, draws=3)


def test_the_plugin_conforms_before_it_is_broken(installed):
    check_conformance(installed, draws=20)


def altered(base, **members):
    """A subclass with these members."""
    return type(base.__name__, (base,), members)


def model(*, only_reduced=False, **members):
    def make(scenario, policy, *, reduced=True):
        good = GOOD.model(scenario, policy)
        return good if only_reduced and not reduced else altered(Model, **members)(scenario, policy)

    reducible = {"starvation": evolve(STARVATION, reducible=True)}
    return {"model": make} | ({"properties": reducible} if only_reduced else {})


def moves(change, **options):
    return model(moves=lambda self, state: change(Model.moves(self, state)), **options)


def causes(*listed):
    return {"properties": {"starvation": evolve(STARVATION, causes=listed)}}


def drawn(**members):
    kind = altered(Scenario, **members)
    return {"draw": lambda *arguments: kind(**vars(GOOD.draw(*arguments)))}


def story(change):
    return {"tell": lambda *arguments: change(GOOD.tell(*arguments))}


def shape(**members):
    return {"shape": lambda scenario, *_: altered(Shape, **members)(scenario)}


def survey(**members):
    return {"survey": lambda scenario, _: altered(Survey, **members)(scenario)}


def adjustment(text="change it", apply=lambda scenario: scenario):
    return {"adjustments": lambda *_: [Adjustment(text, "cpus", 1, apply)]}


def always(value):
    return lambda *_, **__: value


def only_here(value, elsewhere):
    return value if os.environ["TEST_PID"] == str(os.getpid()) else elsewhere(value)


def other_order(policy):
    return dataclasses.replace(policy, shortest_first=not policy.shortest_first)


def hashed_cpus(scenario):
    return Scenario(scenario.cpus + hash("cpus") % 10**9, scenario.jobs)


def more_jobs(scenario):
    return Scenario(scenario.cpus, (*scenario.jobs, Job(f"j{len(scenario.jobs)}", 1, 1)))


OTHER = evolve(STARVATION, name="other", causes=[evolve(PASSED_OVER, sentence="something else")])

# What the test must say, and the members of the scheduler that make it say so.
FAULTS = [
    ("set `title`", {"title": ""}),
    ("install it as the entry point hard", {"name": "hard"}),
    ("the release a must have that `name`", {"releases": {"a": Policy("b", "b", True)}}),
    ("list the property starvation under its own name", {"properties": {"s": STARVATION}}),
    ("take the colon out of a:b", {"releases": {"a:b": Policy("a:b", "a:b", True)}}),
    ("are not installed", {"known_bugs": Path("no-such-file.jsonl")}),
    ("in lower case with hyphens", causes(Cause("Passed Over", "passed"))),
    ("lists the code always-passed twice", causes(PASSED_OVER, PASSED_OVER)),
    ("two causes have the code", {"properties": {"starvation": STARVATION, "other": OTHER}}),
    ("a sentence or a kind", causes(Cause("mute"))),
    ("a severity among", causes(evolve(PASSED_OVER, severity="fatal"))),
    ("add a Cause with the code starvation-passed-over", causes()),
    ("a scenario must be hashable", drawn(__hash__=None)),
    ("a scenario must be picklable", drawn(lock=threading.Lock())),
    ("must equal its copy", drawn(__eq__=object.__eq__, __hash__=object.__hash__)),
    ("`draw` must depend on", {"draw": lambda *_: Scenario(next(ticks), (Job("a", 1, 1),))}),
    ("`draw` must give a `scenario_type`", {"draw": always("jobs")}),
    ("`draw` gave a scenario that `model` refuses", {"draw": always(INVALID)}),
    ("the plugin raised ZeroDivisionError", {"draw": lambda *_: 1 / 0}),
    ("`scope` must say", {"scope": always("")}),
    ("`assumptions` must give a tuple", {"assumptions": always("none")}),
    ("must give JSON values", {"options": always({"assume": {1}})}),
    ("`read` must give back", {"write": lambda each, policy: GOOD.write(more_jobs(each), policy)}),
    ("`size` must give a tuple", {"size": always(3)}),
    ("`simpler` leads back", {"simpler": lambda scenario, **_: [scenario]}),
    ("must not add workloads", {"simpler": lambda scenario, **_: [more_jobs(scenario)]}),
    ("must keep its `scenario`", {"model": lambda s, p, **_: GOOD.model(s, other_order(p))}),
    ("a state must be hashable", model(initial=[])),
    ("in the same order every time", moves(lambda m: [(Move(str(next(ticks))), m[0][1])])),
    ("not be marked `once`", moves(lambda pairs: [(evolve(m, once=True), s) for m, s in pairs])),
    ("`changes` must map names to statuses", model(changes=always({"a": 1}))),
    ("cannot follow a run", {"replaying": moves(always([]))["model"]}),
    ("`exercised` must give names", {"exercised": always([1])}),
    ("a scene for the start", story(lambda told: evolve(told, scenes=told.scenes[1:]))),
    ("give a finding a headline", story(lambda told: evolve(told, headline=""))),
    ("keep the trace's `loop_start`", story(lambda told: evolve(told, loop_start=None))),
    (
        "the same names in every scene",
        story(lambda s: evolve(s, scenes=(evolve(s.scenes[0], statuses={}), *s.scenes[1:]))),
    ),
    ("`tidy` gave a scenario that `model` refuses", {"tidy": always(INVALID)}),
    (
        "finds ['passed-over'] without them and []",
        moves(lambda pairs: [(m, s) for m, s in pairs if not m.fair], only_reduced=True),
    ),
    (
        "finds ['passed-over'] without them and []",
        model(covering=lambda self, state: self.initial if state.queue else None),
    ),
    (
        "finds [] without them and ['passed-over']",
        model(moves=lambda self, s: [*Model.moves(self, s), (WAIT, s)], only_reduced=True),
    ),
    ("it fails in another process", {"draw": lambda *a: only_here(GOOD.draw(*a), lambda _: 1 / 0)}),
    ("`draw` gives another scenario", {"draw": lambda *a: hashed_cpus(GOOD.draw(*a))}),
    ("another order in another process", moves(lambda m: only_here(m, lambda _: m[::-1]))),
    ("`shapes` must give some", {"shapes": always([])}),
    ("`shapes` gave a scenario that `model` refuses", {"shapes": always([INVALID])}),
    ("`describe_shapes` must give", {"describe_shapes": always("")}),
    ("must differ in name", shape(parameters=[Parameter("cpus", 1, 4)] * 2)),
    ("`ascending` must give positions", shape(ascending=always([(0, 1)]))),
    ("must be None for just the numbers", shape(model=always(None))),
    (
        "must have the same runs",
        shape(model=lambda self, s, p, *a, **k: Shape.model(self, more_jobs(s), p, *a, **k)),
    ),
    ("a survey's `parts` gave", survey(parts=always([INVALID]))),
    ("`sample` must depend on", survey(sample=lambda *_: Probe(INVALID, states=next(ticks)))),
    ("a survey's `sample` or `tiers` gave", survey(sample=always(Probe(INVALID)))),
    ("a tier's `scope`", survey(tiers=always([Tier("", iter([]))]))),
    ("a survey's `restored` gave", survey(restored=always(INVALID))),
    ("`thinner` must lower the `size`", survey(thinner=lambda self, scenario: [scenario])),
    ("an adjustment needs a `text`", adjustment(text="")),
    ("the same changes every time", adjustment(apply=lambda s: Scenario(next(ticks), s.jobs))),
    ("with the same workloads", adjustment(apply=more_jobs)),
    ("set `formats`", {"formats": ()}),
    ("`export` must give text", {"export": lambda *_: str(next(ticks))}),
    ("only moves that it was given", {"preferred_moves": lambda state, _: [(Move("x"), state)]}),
]


@pytest.mark.parametrize(("message", "members"), FAULTS, ids=[message for message, _ in FAULTS])
def test_a_fault_is_named(installed, message, members):
    vars(installed).update(members)
    with pytest.raises(AssertionError, match=re.escape(message)):
        check_conformance(installed, draws=20)


def test_a_default_release_must_be_one(installed, monkeypatch):
    monkeypatch.setattr(Capable, "default_release", "v9", raising=False)
    with pytest.raises(AssertionError, match="`default_release` is not a release"):
        check_conformance(installed)


def test_it_does_not_pass_without_having_searched_a_whole_scenario(installed):
    with pytest.raises(AssertionError, match="reductions went untested"):
        check_conformance(installed, states=1)
    with pytest.raises(ValueError, match="at least 1"):
        check_conformance(installed, draws=0)
