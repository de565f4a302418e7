"""Which workloads an audit tries, and whether what it says of them is true."""

from random import Random

import pytest
from attrs import evolve

import schedcheck
from schedcheck._analyses.audit import coverage
from schedcheck._analyses.audit.coverage import Subject, cover
from schedcheck._analyses.audit.searcher import Searcher
from schedcheck._findings.examine import Examiner
from schedcheck._findings.recording import load_recording
from schedcheck._search.budget import UNLIMITED
from schedcheck.kueue import ClusterQueue, Quota, Scenario, Workload
from schedcheck.kueue._api.spec import Installation
from schedcheck.kueue._audit import families
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.kueue._scenarios.draw import draw
from schedcheck.plugin._property import cause_coded
from tests.audit.inputs import LOOP, looping, report_on
from tests.data import ROOT
from tests.operator.configs import NEWEST, team


def stored_loops():
    for path in sorted(ROOT.glob(f"counterexamples/{LOOP}-*.json")):
        recording = load_recording(path)
        if recording.scheduler.name == "kueue" and "policy" not in recording.data:
            found = schedcheck.load_counterexample(path)
            if len(found.scenario.workloads) <= 3:
                yield pytest.param(found, id=found.id)


@pytest.mark.parametrize("found", list(stored_loops()))
def test_every_stored_loop_is_found_from_its_queues(found, monkeypatch):
    monkeypatch.setattr(coverage, "WORK", coverage.WORK * 10)
    subject = Subject.of(evolve(found.scenario, workloads=()), found.policy)
    with Searcher([found.policy], [PROPERTIES[LOOP]], UNLIMITED, 1) as searcher:
        assert cover(subject, searcher, until=bool).violations


def one_resource(drawn):
    """Up to three of its workloads, each with one plain pod set that requests CPU."""
    totals = [sum(dict(p.requests).get("cpu", 1) for p in w.pod_sets) for w in drawn.workloads]
    plain = [
        Workload(w.name, w.queue, n, priority=w.priority)
        for w, n in zip(drawn.workloads, totals, strict=True)
    ]
    return evolve(drawn, workloads=plain[-3:])


def violating(name, policy, random):
    """A random scenario that plain search finds to violate the property, with the severities."""
    checked = PROPERTIES[name]
    while True:
        scenario = one_resource(draw(random, policy, name))
        plain = not (scenario.flavors or scenario.deletion or scenario.retries)
        plain = plain and len(scenario.queues) <= 2
        if plain and (seen := Examiner(scenario, policy).examine(checked).witnesses):
            return scenario, {cause_coded(checked, code).severity for _, code in seen}


@pytest.mark.parametrize("name", [LOOP, "priority-inversion", "missed-preemption"])
@pytest.mark.parametrize("seed", [0, 1])
def test_no_audit_passes_a_scope_in_which_plain_search_finds_a_violation(name, seed, monkeypatch):
    form = families.ONE_RESOURCE
    monkeypatch.setattr(families, "_FORMS", {form: families._FORMS[form]})
    monkeypatch.setattr(coverage, "WORK", coverage.WORK * 10)
    scenario, severities = violating(name, NEWEST, Random(seed))
    report = report_on(evolve(scenario, workloads=()), len(scenario.workloads), [name])
    assert report.results[0].verdict == "violated"
    assert report.exit_status == 1 or "error" not in severities


def test_plain_search_of_random_scenarios_agrees_with_an_audit_that_passes():
    compared = 0
    for seed in range(12):
        random = Random(seed)
        drawn = evolve(draw(random, NEWEST, LOOP), flavors=(), workloads=())
        if len({quota.flavor for queue in drawn.queues for quota in queue.quotas}) > 1:
            continue
        results = report_on(drawn, 2, [LOOP, "starvation", "unreclaimed-quota"]).results
        for result in (each for each in results if each.verdict == "holds"):
            scope = result.details["covered"][0]
            assert (scope["whole"], scope["casesWithEverySize"]) == (True, scope["cases"])
            for _ in range(20):
                workloads = [
                    Workload(
                        name,
                        random.choice(drawn.queues).name,
                        f"{random.randint(1, 32) * 250}m",
                        priority=random.randint(-1, 2),
                    )
                    for name in random.sample("ab", 2)
                ]
                examiner = Examiner(evolve(drawn, workloads=workloads), NEWEST)
                assert not examiner.examine(PROPERTIES[result.property_name]).witnesses
                compared += 1
    assert compared > 200


def many_teams(count):
    return Scenario([team(f"t{n}", n + 1) for n in range(count)])


def test_every_pair_is_searched_however_little_work_is_allowed(monkeypatch):
    monkeypatch.setattr(coverage, "WORK", 1)
    report = report_on(many_teams(4), 3)
    (result,) = report.results
    assert report.exit_status == 0
    assert "2 workloads requesting one resource (gpu): all 10 cases, every size" in result.scope
    assert "3 workloads requesting one resource (gpu): 1 of 20 cases, every size" in result.scope


def test_a_depth_that_is_too_large_to_cover_is_undecided(monkeypatch):
    monkeypatch.setattr(families, "MOST_REQUIRED", 5)
    report = report_on(many_teams(4))
    assert (report.exit_status, report.results[0].verdict) == (3, "undecided")


def test_identical_queues_are_searched_once_and_all_named():
    owner, guest = looping().queues
    guests = [evolve(guest, name=f"guest-{n}") for n in range(6)]
    report = report_on(evolve(looping(), queues=[owner, *guests]))
    assert {len(each.queues) for each in report.findings} == {7}
    assert report.results[0].details["covered"][0]["cases"] <= 8


def installed(scenario, **facts):
    return evolve(scenario, installation=Installation(**facts))


def test_no_workload_goes_to_a_queue_without_a_local_queue():
    report = report_on(installed(looping(), reachable=frozenset({"owner"})))
    assert report.exit_status == 0
    assert "in 1 of 2 ClusterQueues" in report.results[0].scope
    assert "No LocalQueue leads to guest." in report.results[0].notes


def test_a_quota_too_large_to_contend_for_is_named():
    queues = [ClusterQueue("q", [Quota(4, "cpu"), Quota(2**62, "memory")])]
    (result,) = report_on(Scenario(queues)).results
    assert "memory" not in result.scope
    assert result.notes[0].startswith("Requests for memory in q were not searched")


def test_no_workload_requests_an_excluded_resource():
    report = report_on(installed(looping(), excluded_prefixes=("mem",)))
    assert report.exit_status == 0
    assert "memory" not in report.results[0].scope


@pytest.mark.parametrize(
    ("classes", "facts", "priorities"),
    [
        ({"urgent": 70}, {}, {0, 70}),
        ({}, {"pod_priorities": {"low": -5}}, {-5, 0}),
        ({"same": 9}, {"pod_priorities": {"usual": 9}, "default_priority": 9}, set()),
    ],
)
def test_priorities_are_those_of_the_classes_of_both_kinds(classes, facts, priorities):
    scenario = installed(Scenario([team("a", 4, None)], priority_classes=classes), **facts)
    report = report_on(scenario, 3, ["priority-inversion"])
    workloads = [w for each in report.findings for w in each.counterexample.scenario.workloads]
    assert {each.priority for each in workloads} == priorities
