"""Dumps of large clusters, about as wordy as `kubectl get -o yaml` prints them."""

from copy import deepcopy
from random import Random
from textwrap import indent

import yaml

from schedcheck.kueue import RELEASES, Admission, ClusterQueue, PodSet, Quota, Scenario, Workload
from schedcheck.kueue._plugin import SCHEDULER

GPU = "nvidia.com/gpu"
RESOURCES = {"cpu": 4, "memory": 32 * 2**30, GPU: 1}
QUEUES = 20
KINDS = ("at rest", "looping", "one cohort", "preempting", "restarted")
_CONDITION = {"f:lastTransitionTime": {}, "f:message": {}, "f:reason": {}, "f:status": {}}
_MANAGED = [
    {
        "apiVersion": "kueue.x-k8s.io/v1beta2",
        "fieldsType": "FieldsV1",
        "fieldsV1": fields,
        "manager": manager,
        "operation": "Update",
        "time": "2026-01-01T00:00:00Z",
    }
    for manager, fields in (
        ("kueue", {"f:spec": {".": {}, "f:active": {}, "f:podSets": {"f:template": {}}}}),
        (
            "kueue-admission",
            {"f:status": {f'k:{{"type":"{t}"}}': deepcopy(_CONDITION) for t in "ABCDEFGHIJ"}},
        ),
    )
]


def _workload(name, queue, gpus, priority, age, running):
    pod_set = PodSet({resource: gpus * each for resource, each in RESOURCES.items()})
    held = Admission((tuple((resource, "a100") for resource in RESOURCES),), age, age)
    state = {"admission": held} if running else {"created": age}
    return Workload(name, queue, pod_set, priority=priority, namespace=queue, **state)


def _queue(name, gpus, cohort):
    quotas = [Quota(gpus * each, resource, "a100") for resource, each in RESOURCES.items()]
    preempts = {"within_cluster_queue": "LowerPriority", "reclaim_within_cohort": "Any"}
    return ClusterQueue(name, quotas, cohort, **preempts)


def _loop(cohort):
    """Two queues with a flavor of their own, in which a preemptor loses every race."""

    def queue(name, cpu, memory, **settings):
        quotas = [Quota(cpu, "cpu", "h100"), Quota(memory * RESOURCES["memory"], "memory", "h100")]
        return ClusterQueue(name, quotas, cohort, **settings)

    held = Admission(((("cpu", "h100"), ("memory", "h100")),))
    return [queue("prod", 8, 1, reclaim_within_cohort="Any"), queue("scavenger", 0, 8)], [
        Workload("preemptor", "prod", {"cpu": 8, "memory": 6 * RESOURCES["memory"]}, created=1),
        Workload("victim", "scavenger", {"cpu": 1, "memory": 1}, admission=held),
    ]


def cluster(workloads, kind):
    """Twenty queues under fair sharing, all full. Half of them borrow a tenth of what they use.

    Three in four workloads run, but in a `restarted` cluster none does. The borrowers' others wait,
    in eight sizes and three priorities. Ten workloads are created a second.
    """
    random, queues, dumped = Random(0), [], []
    running = workloads * 3 // 4 // QUEUES
    sizes = [random.choice((1, 2, 4, 8)) for _ in range(running)]
    for q in range(QUEUES):
        name, borrows = f"team-{q}", q % 2
        lent = sum(sizes) // 10 * (kind != "restarted")
        cohort = "org" if kind == "one cohort" else f"org-{q // 10}"
        queues.append(_queue(name, sum(sizes) + (-lent if borrows else lent), cohort))
        for n, gpus in enumerate(sizes):
            age = (n * QUEUES + q) // 10
            dumped.append(_workload(f"run-{q}-{n}", name, gpus, 1000, age, kind != "restarted"))
    for n in range(workloads - len(dumped)):
        queue, gpus = f"team-{random.randrange(1, QUEUES, 2)}", random.randint(1, 8)
        priority, age = random.choice((10, 100, 1000)), workloads + n // 10
        dumped.append(_workload(f"wait-{n}", queue, gpus, priority, age, running=False))
    if kind == "preempting":
        dumped[-1] = _workload("owner", "team-0", 8, 1000, 2 * workloads, running=False)
    if kind == "looping":
        pair, dumped[-2:] = _loop("org-0")
        queues += pair
    return Scenario(queues, dumped, fair_sharing=True)


def write(path, scenario):
    """One `List`, and then the Configuration."""
    configuration, *objects = SCHEDULER.write(scenario, RELEASES["v0.19.2"])
    managed = indent(yaml.safe_dump({"managedFields": _MANAGED}), "    ")
    with path.open("w") as file:
        file.write("apiVersion: v1\nkind: List\nitems:\n")
        for each in objects:
            text = yaml.dump([each], Dumper=yaml.CSafeDumper)
            file.write(text.replace("\n  metadata:\n", f"\n  metadata:\n{managed}"))
        file.write(f"---\n{yaml.safe_dump(configuration)}")
