import json
from functools import cache
from pathlib import Path

import pytest
import yaml
from attrs import evolve

from schedcheck import check, load
from schedcheck._analyses.bisect import Bisection, affected, mechanisms_of
from schedcheck._search.budget import Budget
from schedcheck.kueue import RELEASES, ClusterQueue, Scenario
from schedcheck.kueue._plugin import SCHEDULER
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.plugin._property import unnamed_cause
from tests.data import ROOT, SCENARIOS

CASES = ROOT / "tests" / "cases"
RECLAIM = SCENARIOS / "blocked-head-reclaim-loop.yaml"
LOOP = "preemption-loop"

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@cache
def finding(path, release, name):
    return check(load(path), release, name).counterexamples[0]


@pytest.fixture
def bisect(run):
    def answer(given, *args):
        if not isinstance(given, Path):
            Path("found.json").write_text(json.dumps(given.to_json()))
            given = "found.json"
        done = run("bisect", given, *args, "--json")
        assert done.exit_code == 0, done.stderr
        return json.loads(done.stdout)

    return answer


def turns(listed):
    return [(each["releases"], [change["pull"] for change in each["changes"]]) for each in listed]


def test_a_backported_fix_ends_a_finding_on_each_branch(bisect):
    answer = bisect(finding(RECLAIM, "v0.14.0", LOOP))
    assert {"v0.12.0", "v0.13.5", "v0.14.0"} <= set(answer["violated"])
    assert {"v0.13.6", "v0.14.1", "v0.19.2"} <= set(answer["holds"])
    assert answer["notModelled"] == ["v0.10.1", "v0.10.3"]
    assert (turns(answer["began"]), turns(answer["ended"])) == (
        [],
        [(["v0.13.6", "v0.14.1"], [7157])],
    )


def test_it_agrees_with_a_search_of_each_behaviour():
    found = finding(SCENARIOS / "staggered-evictions-loop.yaml", "v0.19.2", LOOP)
    result = affected(found)
    assert result.violated
    assert result.holds
    for tag, *_ in SCHEDULER.alike_releases():
        if tag not in result.not_modelled:
            verdict = check(found.scenario, tag, LOOP, states=5000).verdict
            assert tag in {"violated": result.violated, "holds": result.holds}[verdict]


def test_of_several_changes_in_one_tag_the_responsible_one_is_named(bisect):
    answer = bisect(CASES / "12449-label-of-another-flavor.yaml", "--property", "idle-quota")
    assert turns(answer["ended"]) == [(["v0.17.6", "v0.18.2"], [12449])]
    answer = bisect(finding(SCENARIOS / "staggered-evictions-loop.yaml", "v0.19.2", LOOP))
    assert turns(answer["began"]) == [(["v0.15.6", "v0.16.3"], [9494])]


def test_a_change_in_how_manifests_are_read_can_end_a_finding(run):
    text = run("bisect", CASES / "selector-v014.yaml", "--property", "priority-inversion").stdout
    assert "violated      v0.13.6 to v0.13.10, v0.14.1 to v0.14.8\n" in text
    assert "It began in v0.13.6 and v0.14.1, with pull request 7157.\n" in text
    assert "It ended in v0.15.0, with pull request 7493.\n" in text


def test_an_unfinished_search_never_holds(bisect, monkeypatch):
    found = finding(RECLAIM, "v0.14.0", LOOP)
    answer = bisect(found, "--budget", 1e-9)
    assert (answer["holds"], answer["ended"]) == ([], [])
    assert "v0.19.2" in answer["undecided"]
    monkeypatch.setattr("schedcheck._analyses.bisect.STATES", 5)
    assert (affected(found).holds, affected(found).ended) == ((), ())


def test_a_page_gets_no_answer_that_depends_on_the_clock():
    assert affected(finding(RECLAIM, "v0.14.0", LOOP), budget=Budget().ended("late")) is None


def test_a_gate_is_left_out_where_there_is_none(bisect):
    found = finding(SCENARIOS / "put-back-loop.yaml", "v0.19.2", LOOP)
    answer = bisect(found, "--gate", "PrioritizePreemptorWorkloads=true")
    assert answer["holds"] == ["v0.18.6", "v0.19.2"]
    assert "without the feature gate PrioritizePreemptorWorkloads" in answer["notes"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([RECLAIM], "choose one with --property"),
        (["missing.json"], "missing.json: No such file"),
        ([ROOT / "tests/stored/v1/own-property.json"], "pass that with --property module:name"),
        ([ROOT / "tests/stored/v1/loop.json", "--deletion"], "need manifests"),
        ([CASES / "cos-old-label.yaml", "--property", LOOP], "pass --system coscheduling"),
    ],
)
def test_bad_input(run, arguments, message):
    done = run("bisect", *arguments)
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr


def test_every_tag_gets_one_answer(bisect):
    answer = bisect(ROOT / "tests/stored/v1/derived-policy.json")
    keys = "violated", "holds", "undecided", "notModelled"
    assert sorted(tag for key in keys for tag in answer[key]) == sorted(RELEASES)


def test_manifests_may_be_json(bisect):
    items = list(yaml.safe_load_all(RECLAIM.read_text()))
    Path("dump.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    assert bisect(Path("dump.json"), "--property", LOOP) == bisect(RECLAIM, "--property", LOOP)


def test_without_workloads_the_scope_is_what_the_search_covered():
    scenario, policy = Scenario([ClusterQueue("q", 1)]), RELEASES["v0.19.2"]
    bisection = Bisection(SCHEDULER, PROPERTIES[LOOP], Budget(states=2000))
    outcome = bisection.outcome(scenario, policy)
    assert outcome.status == "holds"
    assert outcome.scope == check(scenario, policy, LOOP, states=2000).scope
    assert "0 workloads" not in outcome.scope


@pytest.mark.parametrize("has_causes", [True, False])
def test_a_replayed_loop_is_graded_only_if_that_decides_its_cause(has_causes, monkeypatch):
    checked = PROPERTIES["preemption-loop"]
    found = check(load(SCENARIOS / "put-back-loop.yaml"), "v0.19.2", checked).counterexamples[0]
    code = found._finding.cause.code
    if has_causes:
        monkeypatch.delattr("schedcheck._search.goals.escapable")
    else:
        checked = evolve(checked, cause=lambda model, witness: "")
        code = unnamed_cause(checked.name, found.kind).code
    run = found._steps, found.loop_start
    assert mechanisms_of(SCHEDULER, found.scenario, found.policy, checked, run) == {("", code)}
