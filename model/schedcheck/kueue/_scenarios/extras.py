"""What may be added to a random scenario once it is drawn: selectors, `pods` quotas and gates."""

from random import Random

from attrs import evolve

from schedcheck.kueue._api.spec import (
    ClusterQueue,
    PodSet,
    Quota,
    ResourceFlavor,
    Scenario,
    Taint,
    Toleration,
)
from schedcheck.kueue._scheduler.policy import Policy


def with_selectors(random: Random, scenario: Scenario) -> Scenario:
    """Flavors get labels and perhaps a taint, and some pod sets select one or tolerate it."""
    names = list(dict.fromkeys(q.flavor for queue in scenario.queues for q in queue.quotas))
    if len(names) < 2:
        return scenario
    zoned, tainted = (random.choice([None, None, None, *names]) for _ in range(2))
    flavors = [
        ResourceFlavor(
            name,
            node_labels={"pool": name} | ({"zone": "a"} if name == zoned else {}),
            node_taints=[Taint("dedicated")] if name == tainted else [],
        )
        for name in names
    ]

    def selecting(pod_set: PodSet) -> PodSet:
        selector = {"pool": random.choice(names)} if random.randrange(10) >= 4 else {}
        if zoned and random.randrange(10) >= 7:
            selector["zone"] = "a"
        tolerates = tainted and random.randrange(10) >= 2
        tolerations = [Toleration("dedicated", "Exists")] if tolerates else []
        return evolve(pod_set, node_selector=selector, tolerations=tolerations)

    workloads = [evolve(w, pod_sets=[*map(selecting, w.pod_sets)]) for w in scenario.workloads]
    return scenario.replace(flavors=flavors, workloads=workloads)


def with_pods(random: Random, scenario: Scenario) -> Scenario:
    """Every flavor of every queue gets a small quota of `pods`."""

    def counting(queue: ClusterQueue) -> ClusterQueue:
        quotas: list[Quota] = []
        for flavor in dict.fromkeys(quota.flavor for quota in queue.quotas):
            quotas += [quota for quota in queue.quotas if quota.flavor == flavor]
            quotas.append(Quota(random.choice((1, 1, 2, 0)), "pods", flavor))
        return evolve(queue, quotas=quotas)

    return scenario.replace(queues=[*map(counting, scenario.queues)])


def with_gates(random: Random, scenario: Scenario, policy: Policy) -> Scenario:
    """About a quarter of the release's gates are set against their defaults."""
    defaults = policy._mechanics.gates
    switched = {gate: not on for gate, on in defaults.items() if random.randrange(4) == 3}
    changed = scenario.replace(gates=switched)
    return scenario if policy._mechanics.unmodelled(changed) else changed
