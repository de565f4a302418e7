"""Drawing, placing and shrinking what depends on time: waitForPodsReady, and LocalQueues."""

from collections import Counter
from collections.abc import Iterator
from random import Random
from string import ascii_lowercase

from attrs import evolve

from schedcheck.kueue._api.spec import (
    AdmissionCheck,
    ClusterQueue,
    LocalQueue,
    ResourceFlavor,
    Scenario,
    WaitForPodsReady,
    Workload,
    local_queue_of,
)

# Timers multiply the states, so a drawn scenario keeps only so many workloads.
MOST_WORKLOADS = 3


def with_slow_pods(random: Random, scenario: Scenario) -> Scenario:
    settings = WaitForPodsReady(
        block_admission=random.randrange(2) == 1,
        timestamp=random.choice(("Eviction", "Eviction", "Creation")),
        backoff_limit_count=random.choice((None, None, None, 0, 1)),
    )
    if settings.block_admission and not scenario.flavors and random.randrange(10) == 9:
        scenario = _with_second_pass(scenario)
    workloads = scenario.workloads[-MOST_WORKLOADS:]
    return evolve(scenario, workloads=workloads, slow_pods=True, wait_for_pods_ready=settings)


def _with_second_pass(scenario: Scenario) -> Scenario:
    names = dict.fromkeys(quota.flavor for queue in scenario.queues for quota in queue.quotas)
    return evolve(
        scenario,
        flavors=[ResourceFlavor(n, node_labels={"pool": n}, topology="hosts") for n in names],
        queues=[evolve(each, admission_checks=[AdmissionCheck()]) for each in scenario.queues],
    )


def with_local_queues(random: Random, scenario: Scenario) -> Scenario:
    """The queue with the most workloads gets two LocalQueues, and perhaps the other workloads."""
    scenario = evolve(scenario, workloads=scenario.workloads[-MOST_WORKLOADS:])
    ((name, count),) = Counter(each.queue for each in scenario.workloads).most_common(1)
    gathers = count < 2 or random.randrange(4) == 3
    local = [LocalQueue(f"{name}-a"), LocalQueue(f"{name}-b", weight=random.choice((1, 1, 1, 0)))]
    members = [each for each in scenario.workloads if gathers or each.queue == name]
    chosen = [*local, *(random.choice(local) for _ in members[2:])]
    random.shuffle(chosen)
    placed = {each.name: to.name for each, to in zip(members, chosen, strict=False)}
    return evolve(
        scenario,
        queues=[evolve(q, local_queues=local) if q.name == name else q for q in scenario.queues],
        workloads=[
            evolve(each, queue=name, local_queue=placed[each.name]) if each.name in placed else each
            for each in scenario.workloads
        ],
    )


def placed(workload: Workload, queue: ClusterQueue) -> Workload:
    """With its LocalQueue spelt out: the one that it names if its queue has that, or the first."""
    local = local_queue_of(workload, queue) or next(iter(queue.local_queues), None)
    if local is None:
        return evolve(workload, local_queue="") if workload.local_queue else workload
    return evolve(workload, local_queue=local.name, namespace=local._key[0])


def all_placed(scenario: Scenario) -> Scenario:
    queues = {queue.name: queue for queue in scenario.queues}
    named = any(each.local_queue for each in scenario.workloads)
    if not (named or any(each.local_queues for each in scenario.queues)):
        return scenario
    workloads = [placed(w, queues[w.queue]) if w.queue in queues else w for w in scenario.workloads]
    return evolve(scenario, workloads=workloads)


def settings_in(scenario: Scenario) -> int:
    """How many settings there are for `simpler_in_time` to take away."""
    waiting = scenario.wait_for_pods_ready
    local_queues = [each for queue in scenario.queues for each in queue.local_queues]
    limit = waiting.backoff_limit_count
    return (
        waiting.block_admission
        + (waiting.timestamp != "Eviction")
        + (0 if limit is None else limit + 1)
        + sum(1 + (each.weight != 1) for each in local_queues)
    )


def simpler_in_time(scenario: Scenario) -> Iterator[Scenario]:
    waiting = scenario.wait_for_pods_ready
    lower = range(min(waiting.backoff_limit_count or 0, 3))
    for settings in (
        evolve(waiting, block_admission=False),
        evolve(waiting, timestamp="Eviction"),
        *(evolve(waiting, backoff_limit_count=limit) for limit in (None, *lower)),
    ):
        if settings != waiting:
            yield evolve(scenario, wait_for_pods_ready=settings)
    used = {each.local_queue for each in scenario.workloads}
    for queue in scenario.queues:
        known = queue.local_queues
        choices = [[each for each in known if each.name in used]] * bool(known)
        choices += ([each for each in known if each != gone] for gone in known)
        choices += ([evolve(e, weight=1) if e == one else e for e in known] for one in known)
        for local_queues in choices:
            changed = evolve(queue, local_queues=local_queues)
            yield evolve(scenario, queues=[changed if q is queue else q for q in scenario.queues])


def with_plain_local_queues(scenario: Scenario) -> Scenario:
    """Those of `q1` become `q1-a`, `q1-b` and so on."""
    names = {
        each.name: f"{queue.name}-{letter}"
        for queue in scenario.queues
        for each, letter in zip(queue.local_queues, ascii_lowercase, strict=False)
    }
    if not names:
        return scenario

    def renamed(queue: ClusterQueue) -> ClusterQueue:
        local_queues = (evolve(e, name=names.get(e.name, e.name)) for e in queue.local_queues)
        return evolve(queue, local_queues=local_queues)

    workloads = [
        evolve(each, local_queue=names.get(each.local_queue, each.local_queue))
        for each in scenario.workloads
    ]
    return all_placed(evolve(scenario, queues=map(renamed, scenario.queues), workloads=workloads))
