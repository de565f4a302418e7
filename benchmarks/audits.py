"""Configurations for `audit`: large cohorts, and small ones in which a hunt finds a loop."""

from itertools import count
from random import Random

from attrs import evolve

from schedcheck._analyses.audit.coverage import Subject, cover
from schedcheck._analyses.audit.searcher import Searcher
from schedcheck._findings.examine import Examiner
from schedcheck._findings.minimise import minimise
from schedcheck._search.budget import UNLIMITED
from schedcheck.kueue import RELEASES, ClusterQueue, Quota, Scenario
from schedcheck.kueue._properties.built_in import PROPERTIES
from schedcheck.kueue._scenarios.draw import draw

GPU = "nvidia.com/gpu"
LOOP = PROPERTIES["preemption-loop"]


def cohort(queues, *, looping):
    """Teams that share CPU, memory and GPUs in one cohort, each in proportions of its own.

    They reclaim what they lend, and preempt their own lower priorities. With `looping` they do so
    under fair sharing, and reclaim from any priority.
    """
    random = Random(0)

    def queue(n):
        gpus = 4 + 2 * n
        cpus, gibibytes = gpus * random.randint(4, 12), gpus * random.randint(16, 64)
        amounts = {"cpu": cpus, "memory": gibibytes * 2**30, GPU: gpus}
        return ClusterQueue(
            f"team-{n}",
            [Quota(amount, resource) for resource, amount in amounts.items()],
            "org",
            within_cluster_queue="LowerPriority",
            reclaim_within_cohort="Any" if looping else "LowerPriority",
        )

    return Scenario(
        map(queue, range(queues)),
        priority_classes={"low": 100, "normal": 1000, "high": 10000},
        fair_sharing=looping,
    )


def hunted_loops():
    """Random scenarios that loop with up to three workloads, without them. Half are shrunk."""
    for seed in count(1_000_000):
        policy = RELEASES["v0.19.2" if seed % 4 else "v0.14.1"]
        scenario = draw(Random(seed), policy, LOOP.name)
        seen = Examiner(scenario, policy).examine(LOOP)
        if seen.witnesses and len(scenario.workloads) <= 3:
            if seed % 2:
                scenario = minimise(seen.model, LOOP, next(iter(seen.witnesses.values()))).scenario
            yield Subject.of(evolve(scenario, workloads=()), policy)


def work_to_first_loop(subject):
    """As a share of what the default depth allows, or None if no loop is found."""
    with Searcher([subject.policy], [LOOP], UNLIMITED, 1) as searcher:
        found = cover(subject, searcher, until=bool).violations
    return searcher.work / subject.allowance if found else None
