"""The coarse models have every real run, and the shortcuts give the verdicts of a whole search."""

from collections import Counter
from itertools import product
from random import Random

import pytest

from benchmarks.scenarios import two_gangs
from schedcheck import check
from schedcheck._findings import shortcuts
from schedcheck._findings.examine import Examiner
from schedcheck._search.budget import Budget
from schedcheck._search.goals import find
from schedcheck._search.graph import explore
from schedcheck.coscheduling import RELEASES, Node, Pod, PodGroup, Scenario, Timers
from schedcheck.coscheduling._model.coarse import CoarseState, coarse_models
from schedcheck.coscheduling._plugin import SCHEDULER
from schedcheck.plugin import Unmodelled
from tests.coscheduling.cases import gang


def drawn(random, count):
    owners = random.choices(random.choice(["g", "gh", "ggh", "gg-"]), k=count)
    pods = [
        Pod(
            f"p{n}",
            random.choice([1, 1, 1, 1, 2]),
            None if owner == "-" else owner,
            priority=int(random.random() < 0.1),
            preempts=False,
        )
        for n, owner in enumerate(owners)
    ]
    groups = [
        PodGroup(name, random.choice([size, size, 2]), min_resources=random.choice([(), (), 2]))
        for name, size in Counter(pod.group for pod in pods if pod.group).items()
    ]
    timers = Timers(
        permit_wait=random.choice([10, 20]),
        denied=random.choice([3, 20]),
        max_backoff=random.choice([10, 10, 30]),
        initial_backoff=random.choice([1, 10]),
        group_backoff=random.choice([0, 0, 10]),
        max_unschedulable=30,
    )
    nodes = [Node(name, random.randint(1, 3)) for name in random.choice(["n", "n", "mn"])]
    arrivals = random.choice(["any", "any", "listed", "together"])
    scenario = Scenario(nodes, pods, groups, timers=timers, arrivals=arrivals)
    return scenario, random.choice(list(RELEASES.values()))


@pytest.mark.parametrize("seed", range(25))
def test_every_real_move_is_a_coarse_one(seed):
    random = Random(seed)
    assert_covered(*drawn(random, random.randint(3, 6)), random)


@pytest.mark.parametrize("seed", range(8))
def test_so_it_is_where_sort_times_go_stale(seed):
    assert_covered(two_gangs(2 + seed % 3), RELEASES["v0.34.7"], Random(seed))


def assert_covered(scenario, policy, random):
    """Along one random run."""
    model = SCHEDULER.model(scenario, policy)
    for coarse in coarse_models(model):
        # Whether the heap is jumbled depends on the run, so each way that it may be is followed.
        state, images = model.initial, {coarse.initial}
        for _ in range(60):
            try:
                moves = model.moves(state)
                offered = {
                    (bool(m.elapsed), m.once, to) for s in images for m, to in coarse.moves(s)
                }
            except Unmodelled:
                break
            if not moves:
                break
            for move, after in random.sample(moves, len(moves)):
                both = (CoarseState(coarse.forgetting(after), each) for each in (False, True))
                images = {to for to in both if (bool(move.elapsed), move.once, to) in offered}
                assert images, f"{move.event} from {state}"
                state = after


SHORT = Timers(permit_wait=10, denied=3, max_unschedulable=30)
NEWCOMER = Pod("new", 1)


@pytest.mark.parametrize(
    ("scenario", "release", "name"),
    [
        (gang(2, 2, timers=SHORT), "v0.19.8", "starvation"),
        (gang(3, 1, NEWCOMER, timers=SHORT, arrivals="together"), "v0.33.5", "starvation"),
        (gang(3, 1, NEWCOMER, timers=SHORT, arrivals="together"), "v0.34.7", "starvation"),
        (two_gangs(4), "v0.34.7", "queue-order"),
    ],
)
def test_a_real_violation_or_race_is_one_of_every_coarser_plan(scenario, release, name):
    checked, policy = SCHEDULER.properties[name], RELEASES[release]
    plain = Examiner(scenario, policy).examine(checked, Budget(2000))
    assert plain.witnesses or "a race that is not modelled" in plain.gap
    coarser = list(plain.plan._coarser(plain.plan))
    assert coarser
    assert all(find(explore(each.system, Budget(2000)), each.goals) for each in coarser)
    quick = shortcuts.decided(Examiner(scenario, policy), checked, Budget(2000))
    assert quick.witnesses == plain.witnesses
    assert quick.witnesses or quick.gap == plain.gap


def test_the_shortcuts_give_the_verdicts_of_a_whole_search(monkeypatch):
    monkeypatch.setattr(shortcuts, "COARSER_FROM", 10)
    cleared = set()
    for seed, (name, checked) in product(range(12), SCHEDULER.properties.items()):
        scenario, policy = drawn(Random(seed), 2)
        whole = Examiner(scenario, policy).examine(checked, Budget(600))
        if not whole.gap:
            quick = shortcuts.decided(Examiner(scenario, policy), checked, Budget(600))
            assert (quick.gap, quick.vacuous) == (None, whole.vacuous), (seed, name)
            assert quick.witnesses == whole.witnesses, (seed, name)
            if quick.plan.system is not quick.model:
                cleared.add(name)
    assert cleared == set(SCHEDULER.properties)


def test_two_gangs_of_three_are_decided():
    result = check(two_gangs(4), "v0.34.7", "starvation", states=20_000)
    assert result.verdict == "holds"
