"""Checking a configuration that comes without workloads."""

import json
from itertools import combinations_with_replacement, product
from random import Random

import pytest
from attrs import evolve

import schedcheck
from schedcheck._analyses.check import check_all
from schedcheck._findings.examine import Examiner
from schedcheck._search.budget import Budget
from schedcheck.kueue import ClusterQueue, Cohort, Quota, ResourceFlavor, Scenario, Workload
from schedcheck.kueue._api.spec import Taint
from schedcheck.kueue._plugin import SCHEDULER
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.kueue._scenarios.survey.menu import Menu
from schedcheck.kueue._scenarios.survey.tiers import Family, members
from schedcheck.kueue._scenarios.survey.trees import alike, folded, trees
from tests.operator.configs import NEWEST, manifests, sharing, team

LOOP = "preemption-loop"


def test_a_loop_is_found_in_the_users_own_terms():
    configuration = sharing(priority_classes={"urgent": 900, "batch": 40})
    beside = evolve(configuration, queues=[*configuration.queues, team("alone", 3, None)])
    result = schedcheck.check(beside, NEWEST, LOOP, states=25_000)
    assert "inescapable" in {found.kind for found in result.counterexamples}
    for found in result.counterexamples:
        assert evolve(found.scenario, workloads=()) == configuration
        assert {each.priority for each in found.scenario.workloads} <= {0, 40, 900}


def test_holds_names_the_scope_that_was_searched_and_the_samples_beyond_it():
    scenario = Scenario([team("a", 4, None, within_cluster_queue="LowerPriority")])
    result = schedcheck.check(scenario, NEWEST, LOOP, states=3000)
    assert (result.verdict, result.vacuous) == ("holds", None)
    assert "every set of up to" in result.scope
    assert result.details["sets"] > 0
    assert result.details["covered"][0]["requests"]["a"]["gpu"][-1] == "4"
    assert result.notes[0].endswith("not completed: the budget of 3,000 states ran out.")
    assert result.notes[1].startswith("Also sampled: ")


def test_holding_because_nothing_is_preempted_is_vacuous():
    result = schedcheck.check(Scenario([team("a", 4), team("b", 2)]), NEWEST, LOOP, states=2000)
    assert (result.verdict, result.vacuous) == ("holds", "nothing is ever preempted")


@pytest.mark.parametrize(
    ("budget", "reason"), [(Budget(states=30), "30 states"), (Budget(memory=1), "memory cap")]
)
def test_a_budget_that_ends_before_the_first_tier_is_undecided(budget, reason):
    (result,) = check_all(sharing(), NEWEST, [PROPERTIES["quota-limits"]], budget)
    assert result.verdict == "undecided"
    assert reason in result.gap


@pytest.mark.parametrize(
    "queue",
    [team("a", 0), team("a", 4, stop_policy="Hold"), team("a", 4, selects_namespaces=False)],
)
def test_a_configuration_that_admits_nothing_does_not_hold(queue):
    result = schedcheck.check(Scenario([queue]), NEWEST, LOOP)
    assert (result.verdict, result.gap) == ("undecided", "no workload fits any queue")


def test_what_a_release_does_not_model_is_refused():
    with pytest.raises(schedcheck.InputError, match="classical preemption"):
        schedcheck.check(Scenario([team("a", 4)]), "v0.10.1", LOOP)


def flavored():
    def quotas(gpus):
        amounts = {"gpu": gpus, "memory": f"{gpus * 16}Gi", "pods": 10}
        return [Quota(amounts[r], r, flavor) for flavor in ("reserved", "spot") for r in amounts]

    flavors = [
        ResourceFlavor(name, node_labels={"pool": name}, node_taints=[Taint(name)])
        for name in ("reserved", "spot")
    ]
    queues = [ClusterQueue("a", quotas(2), "org"), ClusterQueue("b", quotas(6), "org")]
    return Scenario(queues, flavors=flavors)


def test_generated_workloads_fit_the_quotas_taints_and_labels():
    survey, random = SCHEDULER.survey(flavored(), NEWEST), Random(0)
    tiers = survey.tiers()
    probes = [*next(tiers).members, *next(tiers).members]
    probes += [survey.sample(random) for _ in range(50)]
    selectors = set()
    for probe in probes:
        model = SCHEDULER.model(probe.scenario, NEWEST)
        for w, workload in enumerate(probe.scenario.workloads):
            selectors.add(workload.pod_sets[0].node_selector)
            if len(workload.pod_sets) == 1:
                assert model.decisions.could_proceed(model.initial, w), workload
    assert selectors == {(), (("pool", "reserved"),), (("pool", "spot"),)}


def test_resources_that_are_shared_out_alike_are_tried_once():
    assert Menu(flavored(), NEWEST).resources == ["gpu", "pods"]


def test_a_family_holds_every_set_that_its_description_names():
    """Up to swapping the twins a and b, and to renumbering priorities in order."""

    def canonical(workloads):
        levels = sorted({priority for _, priority, _ in workloads})
        return min(
            tuple(sorted((names.get(q, q), levels.index(p), size) for q, p, size in workloads))
            for names in ({}, {"a": "b", "b": "a"})
        )

    menu = Menu(Scenario([team("a", 1), team("b", 1), team("c", 6)]), NEWEST)
    sizes = {"a": (1, 4, 8), "b": (1, 4, 8), "c": (4, 6, 8)}
    kinds = [(q, p, size) for q, p in product(sizes, (0, 1)) for size in sizes[q]]
    generated = {
        canonical([(q, p, pod_sets[0].requests[0][1]) for q, p, pod_sets in each])
        for each in members(menu, Family(3, 2, 2, False))
    }
    assert generated == set(map(canonical, combinations_with_replacement(kinds, 3)))


def test_priorities_are_tried_on_each_side_of_a_threshold():
    settings = {"reclaim_within_cohort": "Any", "borrow_within_cohort": "LowerPriority"}
    menu = Menu(Scenario([team("a", 1, max_priority_threshold=100, **settings)]), NEWEST)
    sides = {(a > 100, b > 100) for a, b in menu.priorities(2, 2) if a < b}
    assert sides == {(False, False), (False, True), (True, True)}


def test_trees_are_split_and_those_equal_but_for_names_are_searched_once():
    queues = [team("a", 1, "x"), team("b", 1, "y"), team("c", 2, "leaf"), team("d", 2, "top")]
    parts = trees(Scenario([*queues, team("x", 1, None)], cohorts=[Cohort("leaf", parent="top")]))
    assert [[q.name for q in part.queues] for part in parts] == [["a"], ["b"], ["c", "d"], ["x"]]
    assert [[p.queues[0].name for p in group] for group in alike(parts)] == [
        ["a", "b"],
        ["c"],
        ["x"],
    ]


@pytest.mark.parametrize("seed", range(25))
def test_folding_idle_queues_changes_no_run(seed):
    random = Random(seed)

    def queue(name):
        gpus = random.randint(0, 3)
        quota = Quota(gpus, "gpu", lending_limit=random.choice([None, random.randint(0, gpus)]))
        return ClusterQueue(
            name, quota, random.choice(["top", "leaf"]), reclaim_within_cohort="Any"
        )

    workloads = [Workload(f"w{n}", q, {"gpu": random.randint(1, 7)}) for n, q in enumerate("abb")]
    cohorts = [Cohort("leaf", parent="top")]
    whole = Scenario(map(queue, "abcdefg"), workloads, cohorts=cohorts, fair_sharing=seed % 2 == 1)
    few = folded(whole, {"a", "b"})
    assert len(few.queues) <= 4
    graphs = [Examiner(each, NEWEST).examine(PROPERTIES[LOOP]).graph for each in (whole, few)]
    assert list(graphs[0].steps()) == list(graphs[1].steps())


def test_a_remedy_is_tried_again_on_the_configuration():
    budget = Budget(states=10_000)
    scenario = Scenario([team("a", 2, None), team("b", 3, None)])
    checked = [PROPERTIES["priority-inversion"]]
    (result,) = check_all(scenario, NEWEST, checked, budget, with_remedies=True)
    lasts = [sentences[-1] for sentences in result.details["remedies"].values()]
    assert any("StrictFIFO in every ClusterQueue: this finding goes" in last for last in lasts)


def test_several_processes_cover_what_one_does(monkeypatch):
    monkeypatch.setattr("schedcheck._analyses.survey.MOST_SAMPLES", 6)
    monkeypatch.setattr(
        "schedcheck.kueue._scenarios.survey.tiers.FAMILIES", [Family(2, 2, 2, True)]
    )
    one, two = (
        check_all(sharing(), NEWEST, [PROPERTIES["starvation"]], Budget(), processes=count)[0]
        for count in (1, 2)
    )
    assert one.details["sets"] > 30
    assert (one.scope, one.states, one.verdict) == (two.scope, two.states, two.verdict)


def test_the_command_reads_a_configuration_from_standard_input(run, monkeypatch):
    monkeypatch.setattr("schedcheck._analyses.survey.MOST_SAMPLES", 4)
    monkeypatch.setattr(
        "schedcheck.kueue._scenarios.survey.tiers.FAMILIES", [Family(3, 1, 2, False)]
    )
    text = manifests(Scenario([team("a", 2, None)]))
    done = run("check", "-", "--property", "priority-inversion", "--json", stdin=text)
    (result,) = json.loads(done.stdout)["results"]
    assert (done.exit_code, result["verdict"]) == (1, "violated")
    assert "StrictFIFO" in result["remedies"][result["findings"][0]["id"]][0]
    assert "To remove it:" in run("check", "-", "--workers", 1, stdin=text).stdout
