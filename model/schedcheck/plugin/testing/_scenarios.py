"""Checks of a plugin's names, and of how it draws, stores and shrinks scenarios."""

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from itertools import islice
from random import Random
from typing import Any

import cloudpickle
from attrs import evolve

from schedcheck._base.errors import InputError
from schedcheck._k8s.documents import documents_of
from schedcheck._search.budget import Budget
from schedcheck._search.graph import explore
from schedcheck.plugin._registry import GROUP, scheduler_named
from schedcheck.plugin._scheduler import Scheduler
from schedcheck.plugin.testing._cases import Case, Nonconformance, require

_MOST_SIMPLER = 200
_LONGEST_CHAIN = 30
_STATES_IN_ANOTHER_PROCESS = 30


def check_names(scheduler: Scheduler) -> None:
    for attribute in ("name", "title", "scenario_type", "releases", "properties"):
        require(getattr(scheduler, attribute, None), f"set `{attribute}`, and not to nothing")
    try:
        registered = type(scheduler_named(scheduler.name)) is type(scheduler)
    except InputError:
        registered = False
    require(registered, f"install it as the entry point {scheduler.name} in the group {GROUP}")
    for name, policy in scheduler.releases.items():
        require(
            (policy.system, policy.name, policy.release) == (scheduler.name, name, name),
            f"the release {name} must have that `name` and `release`, "
            f"and the `system` {scheduler.name}",
        )
    require(scheduler.default_release in scheduler.releases, "`default_release` is not a release")
    for name, checked in scheduler.properties.items():
        require(name == checked.name, f"list the property {checked.name} under its own name")
    for name in (*scheduler.releases, *scheduler.properties):
        require(":" not in name, f"take the colon out of {name}, or it is read as module:name")
    for file in (scheduler.known_bugs, scheduler.real_runs):
        require(file is None or file.is_file(), f"the recordings {file} are not installed")


def _check_values(case: Case) -> None:
    """Searches keep scenarios and policies in sets, and send them to other processes."""
    for what, value in (("scenario", case.scenario), ("policy", case.policy)):
        try:
            hash(value)
        except TypeError as error:
            raise Nonconformance(f"a {what} must be hashable; freeze it ({error})") from None
        try:
            copy = pickle.loads(cloudpickle.dumps(value))
        except Exception as error:
            raise Nonconformance(f"a {what} must be picklable ({error})") from None
        if what == "scenario":
            require(copy in {value}, "a scenario must equal its copy; compare it by value")


def _check_draw(case: Case) -> None:
    require(case.draw() == case.scenario, "`draw` must depend on its `random` argument alone")
    case.require_valid(case.scenario, "`draw`")
    scheduler = case.scheduler
    require(scheduler.scope(case.scenario), "`scope` must say which runs a search covers")
    assumptions = scheduler.assumptions(case.scenario, case.policy)
    require(isinstance(assumptions, tuple), "`assumptions` must give a tuple of phrases")


def _check_round_trip(case: Case) -> None:
    """A counterexample's file holds nothing else of its scenario."""
    scheduler, scenario = case.scheduler, case.scenario
    written = scheduler.write(scenario, case.policy), scheduler.options(scenario)
    try:
        objects, options = json.loads(json.dumps(written))
    except TypeError as error:
        raise Nonconformance(f"`write` and `options` must give JSON values ({error})") from None
    documents = [evolve(each, literal=True) for each in documents_of(objects, "write")]
    read = scheduler.read(documents, options).scenario
    require(
        read == scenario,
        f"`read` must give back what `write` and `options` were given:\n{scenario}\nbecame\n{read}",
    )


def _check_simpler(case: Case) -> None:
    """Shrinking must make progress. This follows one random chain of simpler scenarios."""
    scheduler, random = case.scheduler, Random(case.seed)
    size = scheduler.size(case.scenario)
    require(isinstance(size, tuple) and size, "`size` must give a tuple of numbers")
    for keep in (False, True):
        chain = [case.scenario]
        while len(chain) < _LONGEST_CHAIN:
            last = chain[-1]
            simpler = list(islice(scheduler.simpler(last, keep_configuration=keep), _MOST_SIMPLER))
            for each in simpler:
                require(each not in chain, f"`simpler` leads back to where it has been:\n{each}")
            random.shuffle(simpler)
            if (valid := next((s for s in simpler if not case.refusal(s)), None)) is None:
                break
            require(
                scheduler.size(valid)[0] <= scheduler.size(last)[0],
                f"`simpler` must not add workloads:\n{last}\nbecame\n{valid}",
            )
            chain.append(valid)


CHECKS = (_check_values, _check_draw, _check_round_trip, _check_simpler)


def check_in_another_process(cases: Sequence[Case]) -> None:
    """Workers hash strings differently, so the order of a set differs among them."""
    hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    # As in a search, a release travels by name.
    orders = [(c.scheduler, c.policy.name, c.property_name, c.seed, c.states) for c in cases]
    worker = subprocess.run(
        [sys.executable, "-c", f"from {__name__} import work; work()"],
        input=cloudpickle.dumps(orders),
        env=os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
    )
    require(not worker.returncode, f"it fails in another process:\n{worker.stderr.decode()}")
    advice = "in another process; sort a set before going through it"
    for case, (scenario, steps) in zip(cases, pickle.loads(worker.stdout), strict=True):
        require(scenario in {case.scenario}, f"`draw` gives another scenario {advice}")
        require(steps == _first_steps(case), f"`moves` gives other moves or another order {advice}")


def work() -> None:
    """The other process. What the plugin prints must not mix with the answer."""
    answer, sys.stdout = sys.stdout.buffer, sys.stderr
    cases = []
    for scheduler, release, property_name, seed, states in pickle.load(sys.stdin.buffer):
        case = Case(scheduler, scheduler.releases[release], property_name, seed, states)
        cases.append(evolve(case, scenario=case.draw()))
    cloudpickle.dump([(case.scenario, _first_steps(case)) for case in cases], answer)


def _first_steps(case: Case) -> list[tuple[str, Any]]:
    model = case.model(reduced=True)
    graph = explore(model, Budget(_STATES_IN_ANOTHER_PROCESS))
    return [(move.event, model.changes(a, move, b)) for _, a, move, b in graph.steps()]
