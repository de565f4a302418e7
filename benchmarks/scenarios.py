"""The scenarios that are measured. Those for Kueue fit the Promela model."""

from random import Random

from schedcheck.kueue import ClusterQueue, Scenario, Workload

REQUESTS = (2, 3, 1, 4, 2, 1, 3, 2, 1)
PRIORITIES = (0, 1, 1, 0, 2, 2, 0, 1, 2)


def flat(workloads, fair_sharing=False):
    """Two queues that both preempt, and workloads that all differ, so symmetry saves nothing."""
    preempts = {"within_cluster_queue": "LowerPriority", "reclaim_within_cohort": "Any"}
    return Scenario(
        [ClusterQueue("a", 4, "root", **preempts), ClusterQueue("b", 3, "root", **preempts)],
        [
            Workload(f"w{n}", "ab"[n % 2], REQUESTS[n], priority=PRIORITIES[n])
            for n in range(workloads)
        ],
        fair_sharing=fair_sharing,
    )


def two_gangs(room, size=3):
    from schedcheck import coscheduling

    pods = [coscheduling.Pod(f"{gang}-{n}", 1, gang) for gang in "ab" for n in range(size)]
    groups = [coscheduling.PodGroup(gang, size) for gang in "ab"]
    return coscheduling.Scenario([coscheduling.Node("node", room)], pods, groups)


def drawn(seed):
    random = Random(seed)
    queues = [
        ClusterQueue(
            name,
            random.randint(0, 3),
            "root",
            queueing_strategy=random.choice(["BestEffortFIFO", "BestEffortFIFO", "StrictFIFO"]),
            within_cluster_queue=random.choice(
                ["Never", "LowerPriority", "LowerOrNewerEqualPriority"]
            ),
            reclaim_within_cohort=random.choice(["Never", "LowerPriority", "Any", "Any"]),
        )
        for name in "ab"
    ]
    workloads = [
        Workload(f"w{n}", queue, random.randint(1, 4), priority=random.randint(0, 2))
        for n, queue in enumerate("aab" + random.choice("ab"))
    ]
    return Scenario(queues, workloads)
