"""Whenever an analysis says `holds`, plain search of a random scenario in its scope agrees.

Each `holds_of_*` function draws a question from a seed, and gives what the answer vouches for.
"""

from collections import Counter
from random import Random

import pytest
from attrs import evolve

import schedcheck
from schedcheck._search.budget import Budget
from schedcheck._search.goals import find
from schedcheck._search.graph import explore
from schedcheck.kueue import (
    RELEASES,
    Admission,
    ClusterQueue,
    Quota,
    Scenario,
    Workload,
    eventually,
    invariant,
)
from schedcheck.kueue._model.changing.model import ChangingModel
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.reductions import Reduction
from schedcheck.kueue._plugin import SCHEDULER
from schedcheck.kueue._properties.built_in import PROPERTIES

SEEDS = range(8)
STATES, SETS = 6000, 12
# One of each behaviour. v0.10 models too few of these scenarios.
RECENT = [each[-1] for each in SCHEDULER.alike_releases() if not each[-1].startswith("v0.10.")]


def plain(scenario, policy, checked):
    model = ChangingModel if scenario.then or scenario.faults else KueueModel
    plan = checked.plan(model(scenario, policy, Reduction.NONE, memo=None))
    graph = explore(plan.system, Budget(STATES))
    return "violated" if find(graph, plan.goals) else "undecided" if graph.gap else "holds"


def running(cluster):
    return [w for w in cluster.workloads if w.holds_quota]


def some_policy(random, base=None):
    base = base or RELEASES[random.choice(["v0.19.2", random.choice(RECENT)])]
    queue, level, most = random.choice("abc"), random.choice([1, 5, 900]), random.randint(1, 2)
    own = [
        {"offers": lambda head: head.queue.name != queue},
        {"offers": lambda head: (head.name, head.queue.name) != ("job-1", queue)},
        {"offers": lambda head: head.priority != level},
        {"offers": lambda head: len(running(head.snapshot)) < most},
        {"wakes": lambda w: all(each.queue.name != queue for each in running(w.snapshot))},
        {"queue_order": lambda a, b: a.name > b.name},
        {"may_preempt": lambda w, victim: victim.queue.name == queue and victim.name < w.name},
        {"queue_order": RELEASES["v0.14.0"].queue_order},
    ]
    return base.derive("own", **random.choice(own)) if random.random() < 0.5 else base


def some_property(random):
    queue, level, most = random.choice("abc"), random.choice([1, 5, 900]), random.randint(1, 2)
    own = [
        invariant("few", lambda c: len(running(c)) <= most),
        invariant("apart", lambda c: len({w.queue.cohort for w in running(c)}) < 2),
        invariant("unused", lambda c: all(w.queue.name != queue for w in running(c))),
        invariant(
            "second", lambda c: ("job-2", queue) not in [(w.name, w.queue.name) for w in running(c)]
        ),
        invariant("ranked", lambda c: all(w.priority != level for w in running(c))),
        invariant(
            "aged", lambda c: all(w.created == 0 or w.queue.name != queue for w in running(c))
        ),
        eventually("runs", lambda w: w.holds_quota or w.queue.name != queue),
    ]
    return random.choice(own if random.random() < 0.4 else list(PROPERTIES.values()))


def some_configuration(random):
    flavors = random.choice([["default"], ["default"], ["default", "spot"]])

    def some_queue():
        cohort, reclaim = random.choice([None, "x", "x", "x", "y"]), random.choice(["Never", "Any"])
        resources = random.choice([["cpu"], ["cpu"], ["gpu"], ["cpu", "gpu"]])
        limit = {"borrowing_limit": 1} if cohort and random.random() < 0.2 else {}
        borrows = reclaim == "Any" and random.random() < 0.3
        return ClusterQueue(
            "",
            [Quota(random.randint(1, 2), r, f, **limit) for f in flavors for r in resources],
            cohort,
            queueing_strategy=random.choice(["BestEffortFIFO", "StrictFIFO"]),
            within_cluster_queue=random.choice(
                ["Never", "LowerPriority", "LowerOrNewerEqualPriority"]
            ),
            reclaim_within_cohort=reclaim,
            borrow_within_cohort="LowerPriority" if borrows else "Never",
            max_priority_threshold=random.choice([None, 1]) if borrows else None,
        )

    kinds = [some_queue() for _ in range(random.randint(1, 2))]
    return Scenario(
        [evolve(random.choice(kinds), name=name) for name in "abc"[: random.randint(2, 3)]],
        priority_classes=random.choice([{}, {}, {"low": 1, "middle": 5, "high": 900}, {"all": 0}]),
        fair_sharing=random.random() < 0.4,
    )


def some_scenario(random, most=4):
    configuration = some_configuration(random)
    workloads = [
        Workload(
            f"job-{n + 1}",
            queue.name,
            {random.choice(queue.quotas).resource: random.randint(1, 3)},
            priority=random.choice([0, 0, 1, 5]),
            recurring=random.random() < 0.1,
        )
        for n, queue in enumerate(random.choices(configuration.queues, k=random.randint(2, most)))
    ]
    return configuration.replace(workloads=workloads)


def in_scope(random, given, result):
    """Scenarios that the result of `check` covers: the one given, or sets of the families."""
    if given.workloads:
        yield given
    for _ in range(SETS if "covered" in result.details else 0):
        family = random.choice(result.details["covered"])
        asked = family["requests"]
        resource = random.choice([each for sizes in asked.values() for each in sizes])
        values = family["priorityValues"] or [-7, 0, 1, 2, 5, 900]
        levels = random.sample(values, family["priorities"])
        names = [f"job-{n + 1}" for n in range(family["workloads"])]
        if "named job-1" not in result.scope:
            names = random.sample(["a", "job-2", "m", "z"], len(names))
        workloads = [
            Workload(
                name,
                queue := random.choice([each for each in asked if resource in asked[each]]),
                {resource: random.choice(asked[queue][resource])},
                priority=random.choice(levels),
            )
            for name in names
        ]
        yield given.replace(workloads=[*given.workloads, *workloads])


def holds_of_check(random, given=None):
    given, policy, checked = (
        given or some_scenario(random),
        some_policy(random),
        some_property(random),
    )
    result = schedcheck.check(given, policy, checked, states=STATES, keep_configuration=True)
    for scenario in in_scope(random, given, result) if result.verdict == "holds" else ():
        yield scenario, policy, checked


def holds_of_survey(random):
    given = some_configuration(random)
    if random.random() < 0.4:
        queue = random.choice(given.queues)
        resource, priority = queue.quotas[0].resource, random.choice([0, 1, 5])
        admission = Admission((((resource, "default"),),))
        holder = Workload("held", queue.name, {resource: 1}, priority=priority, admission=admission)
        given = given.replace(workloads=[holder])
    return holds_of_check(random, given)


def holds_of_changes(random):
    policy, checked = some_policy(random, RELEASES["v0.19.2"]), some_property(random)
    changes = random.random() < 0.7
    given = SCHEDULER.draw_changes(
        random, some_scenario(random, most=3), policy, changes=changes, faults=int(not changes)
    )
    result = schedcheck.check(given, policy, checked, states=STATES, keep_configuration=True)
    if result.verdict == "holds":
        yield given, policy, checked


def holds_of_compare(random):
    given = random.choice([some_scenario, some_configuration])(random)
    baseline, checked = some_policy(random), some_property(random)
    policy = some_policy(random, baseline._base).derive("proposal")
    stored = given.workloads and random.random() < 0.5
    found = schedcheck.compare(
        [given] if stored else given, baseline, policy, checked, states=STATES
    )
    for result in (found.before, found.after):
        for scenario in in_scope(random, given, result) if result.verdict == "holds" else ():
            yield scenario, result.policy, checked
    # That nothing breaks means that the policy holds wherever the baseline does.
    for scenario in in_scope(random, given, found.after) if found.verdict == "holds" else ():
        if found.after.verdict != "holds" and plain(scenario, baseline, checked) == "holds":
            yield scenario, policy, checked
    for each in found.regressions:
        yield each.scenario, baseline, checked


def holds_of_hunt(random):
    """A hunt never says `holds`, but `claim.holds` accepts what it has searched to the end."""
    policy, checked, seed = some_policy(random), some_property(random), random.randrange(1000)
    result = schedcheck.hunt(policy, checked, examples=1, seed=seed, states=STATES // 3)
    assert result.verdict != "holds"
    if not (result.counterexamples or result.details["unfinished"]):
        yield SCHEDULER.draw(Random(f"{seed}/0/0"), policy, checked.name), policy, checked


def holds_of_prove(random):
    shape, policy, checked = some_scenario(random, 3), some_policy(random), some_property(random)
    bounds = random.choice([None, (0, 3)])
    if schedcheck.prove(shape, policy, checked, range=bounds, steps=30_000).verdict != "holds":
        return

    def amount():
        return random.randint(*bounds or (0, 6))

    def filled(quota):
        limit = None if quota.borrowing_limit is None else amount()
        return evolve(quota, nominal=amount(), borrowing_limit=limit)

    for _ in range(SETS):
        queues = [evolve(q, quotas=map(filled, q.quotas)) for q in shape.queues]
        workloads = [
            evolve(
                w,
                pod_sets={resource: amount() for resource, _ in w.pod_sets[0].requests},
                priority=random.choice([-1, 0, 1, 5, 900]),
            )
            for w in shape.workloads
        ]
        yield shape.replace(queues=queues, workloads=workloads), policy, checked


@pytest.fixture(autouse=True)
def every_shortcut(monkeypatch):
    """Small scenarios are split as large ones are, and no sample covers for a family."""
    monkeypatch.setattr("schedcheck.kueue._scenarios.survey.survey.SMALL", 2)
    monkeypatch.setattr("schedcheck._analyses.survey.MOST_SAMPLES", 0)
    # Only for speed.
    monkeypatch.setattr("schedcheck._findings.minimise.STATES_PER_CANDIDATE", 200)


@pytest.mark.parametrize(
    "holds_of",
    [
        holds_of_check,
        holds_of_survey,
        holds_of_changes,
        holds_of_compare,
        holds_of_hunt,
        holds_of_prove,
    ],
)
def test_plain_search_agrees_with_every_holds(holds_of):
    verdicts = Counter()
    for seed in SEEDS:
        for scenario, policy, checked in holds_of(Random(f"{holds_of.__name__}/{seed}")):
            verdicts[verdict := plain(scenario, policy, checked)] += 1
            assert verdict != "violated", (seed, checked.name, policy, scenario)
    assert verdicts["holds"] >= len(SEEDS) / 4, verdicts
