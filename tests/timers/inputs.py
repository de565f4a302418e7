"""Small scenarios with timers and admission fair sharing."""

from random import Random

from attrs import evolve

from schedcheck.kueue import (
    RELEASES,
    AdmissionCheck,
    ClusterQueue,
    LocalQueue,
    Scenario,
    WaitForPodsReady,
    Workload,
)

NEWEST = RELEASES["v0.19.2"]
BLOCKING = WaitForPodsReady(block_admission=True)
PREEMPTING = Scenario(
    [ClusterQueue("q", 1, within_cluster_queue="LowerPriority")],
    [Workload("high", "q", priority=1), Workload("low", "q")],
)


def _protected(w):
    return w.status == "admitted" and w.name not in w.snapshot.memory


ONCE_AFTER_A_WHILE = NEWEST.derive(
    "once-after-a-while",
    timer=_protected,
    memory=frozenset(),
    remember=lambda seen, c: seen | {c.workload} if c.timer else seen - {c.workload},
    may_preempt=lambda w, v: NEWEST.may_preempt(w, v) and not _protected(v),
)


def by_usage(*workloads, weight=1, quota=1, **settings):
    """Each workload is a name and a priority. Its first letter is its LocalQueue."""
    local_queues = [LocalQueue("a"), LocalQueue("b", weight=weight)]
    return Scenario(
        [ClusterQueue("q", quota, local_queues=local_queues, **settings)],
        [Workload(name, "q", priority=p, local_queue=name[0]) for name, p in workloads],
    )


def drawn(seed):
    """Few distinct numbers, so that workloads are often identical. The seed's rest is the kind."""
    random, kind = Random(seed), seed % 3
    release = random.choice(["v0.19.2", "v0.18.4"])
    queues = [
        ClusterQueue(
            name,
            random.choice([1, 1, 2]),
            random.choice(["root", "root", name]),
            queueing_strategy=random.choice(["BestEffortFIFO", "StrictFIFO"]),
            within_cluster_queue=random.choice(["Never", "LowerPriority"]),
            reclaim_within_cohort=random.choice(["Never", "Any"]),
            admission_checks=[AdmissionCheck()] * (random.random() < 0.15),
        )
        for name in "pq"[: 1 if kind == 2 else 2]
    ]
    workloads = [
        Workload(name, random.choice(queues).name, priority=random.randrange(2))
        for name in random.sample("xyz", 2 if kind == 0 else 3)
    ]
    scenario = Scenario(queues, workloads, fair_sharing=random.random() < 0.3)
    if kind == 0:
        settings = WaitForPodsReady(
            block_admission=random.random() < 0.5,
            timestamp=random.choice(["Eviction", "Creation"]),
            backoff_limit_count=random.choice([None, None, 1]),
        )
        scenario = scenario.replace(slow_pods=True, wait_for_pods_ready=settings)
    elif kind == 1:
        scenario = scenario.replace(wait_for_pods_ready=BLOCKING)
    else:
        local_queues = [LocalQueue("a"), LocalQueue("b", weight=random.choice([1, 1, 0]))]
        scenario = scenario.replace(
            queues=[evolve(queues[0], local_queues=local_queues)],
            workloads=[evolve(w, local_queue=n) for w, n in zip(workloads, "aba", strict=True)],
        )
    return scenario, RELEASES[release]
