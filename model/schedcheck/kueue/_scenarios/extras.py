"""What may be added to a random scenario once it is drawn: selectors, odd amounts and gates."""

from random import Random
from typing import get_args

from attrs import evolve

from schedcheck.kueue._api.spec import (
    ClusterQueue,
    Fungibility,
    PodSet,
    Preference,
    Quota,
    ResourceFlavor,
    Scenario,
    Taint,
    Toleration,
    resource_groups,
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


def with_zero(random: Random, scenario: Scenario) -> Scenario:
    """One workload also asks for none of a resource, which its queue may or may not cover."""
    chosen = random.choice(scenario.workloads)
    zero = {random.choice(("example.com/gpu", "example.com/nic")): 0}
    pod_sets = [evolve(each, requests=zero | dict(each.requests)) for each in chosen.pod_sets]
    changed = evolve(chosen, pod_sets=pod_sets)
    return scenario.replace(workloads=[changed if w is chosen else w for w in scenario.workloads])


def with_scaled_weights(random: Random, scenario: Scenario) -> Scenario:
    """Weights of another magnitude. Only their ratios should matter."""
    factor = random.choice((100, 1000, 10_000))
    return scenario.replace(
        queues=[evolve(each, weight=each.weight * factor) for each in scenario.queues],
        cohorts=[evolve(c, weight=c.weight * factor) if c.parent else c for c in scenario.cohorts],
    )


def with_flavor_search(random: Random, scenario: Scenario) -> Scenario:
    """Every queue that has a choice of flavors weighs them all, and all by one preference."""
    preference = random.choice(get_args(Preference))

    def searching(queue: ClusterQueue) -> ClusterQueue:
        if all(len(flavors) == 1 for flavors in resource_groups(queue.quotas).values()):
            return queue
        onward: Fungibility = "TryNextFlavor"
        return evolve(queue, when_can_borrow=onward, when_can_preempt=onward, preference=preference)

    return scenario.replace(queues=[*map(searching, scenario.queues)])


def with_gates(random: Random, scenario: Scenario, policy: Policy) -> Scenario:
    """About a quarter of the release's gates are set against their defaults."""
    defaults = policy._mechanics.gates
    switched = {gate: not on for gate, on in defaults.items() if random.randrange(4) == 3}
    changed = scenario.replace(gates=switched)
    return scenario if policy._mechanics.unmodelled(changed) else changed
