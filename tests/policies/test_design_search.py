"""The search over combinations of pieces, against trying every combination in every scenario."""

from itertools import product

from benchmarks.design.conflicts import defeats_every_policy, unkept_promises
from benchmarks.design.search import Search
from properties import test_promises as promises
from properties.design import ANSWER, CHOICES, GOALS, MISSED, combined
from properties.test_design import IN_A_CIRCLE
from schedcheck._findings.examine import Examiner
from schedcheck.kueue import ClusterQueue, Quota, Scenario, Workload

SCENARIOS = [promises.ABOVE_NOMINAL, promises.SKIPPED_FLAVOR, promises.VICTIM_BORROWS_ANOTHER]


def offering(*questions):
    """All options for these questions, and the answer's for the others."""
    chosen = zip(CHOICES.items(), ANSWER, strict=True)
    return {q: list(options) if q in questions else [one] for (q, options), one in chosen}


def is_broken(goals, scenario, options):
    examiner = Examiner(scenario, combined(options))
    return any(examiner.examine(goal).witnesses for goal in goals)


def test_it_finds_what_trying_everything_finds():
    choices = offering("above-nominal", "borrowing", "flavors")

    def rank(options):
        misses = sum(is_broken([MISSED], each, options) for each in SCENARIOS)
        return misses, sum(map(list.index, choices.values(), options)), options

    every = list(product(*choices.values()))
    good = [each for each in every if not any(is_broken(GOALS, s, each) for s in SCENARIOS)]
    search = Search(choices, SCENARIOS)
    assert search.best()[:3] == min(map(rank, good))
    assert 0 < len(good) < len(every)
    assert search.counts["searched"] < len(every)


def test_it_says_so_if_no_combination_will_do():
    assert Search(offering() | {"limit": ["none"]}, [IN_A_CIRCLE]).best() is None


def test_a_conflict_needs_the_settings_that_make_the_promises():
    assert not defeats_every_policy(IN_A_CIRCLE.replace(fair_sharing=False))
    # Another workload that would end the conflict need not be submitted.
    extra = Workload("d", "r", 2, priority=1)
    crowded = IN_A_CIRCLE.replace(workloads=[*IN_A_CIRCLE.workloads, extra])
    assert not all(owed for _, owed in unkept_promises(crowded))
    assert defeats_every_policy(crowded)


def test_every_choice_of_flavors_is_a_place_to_rest():
    queue = ClusterQueue("q", [Quota(1, flavor="x"), Quota(2, flavor="y")])
    scenario = Scenario([queue], [Workload("a", "q"), Workload("b", "q", 2)])
    assert [owed for held, owed in unkept_promises(scenario) if held == ("a",)] == [
        {"b": "fits"},
        {},
    ]
