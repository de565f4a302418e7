"""A dump's outlook follows neither timers nor the usage of LocalQueues."""

from collections.abc import Iterator

from attrs import evolve

from schedcheck.kueue._api.spec import Scenario, WaitForPodsReady, local_queue_of
from schedcheck.plugin import InputError

_BY_PRIORITY = "queues are ordered by priority and age"


def _ordered_by_usage(scenario: Scenario) -> Iterator[str]:
    for queue in (each for each in scenario.queues if each.local_queues):
        existing = (w for w in scenario.workloads if w.exists and w.queue == queue.name)
        if len({local_queue_of(each, queue) for each in existing}) > 1:
            yield queue.name


def timeless(scenario: Scenario) -> Scenario:
    if scenario.slow_pods:
        raise InputError("explain does not follow the timeout of waitForPodsReady; check does")
    if not scenario._installation.may_assume and (name := next(_ordered_by_usage(scenario), "")):
        raise InputError(
            f"explain does not follow admission fair sharing (ClusterQueue {name}); check does, "
            f"or pass --assume to take it that {_BY_PRIORITY}"
        )
    if not any(queue.local_queues for queue in scenario.queues):
        return evolve(scenario, wait_for_pods_ready=WaitForPodsReady())
    return evolve(
        scenario,
        queues=[evolve(each, local_queues=()) for each in scenario.queues],
        workloads=[evolve(each, local_queue="") for each in scenario.workloads],
        wait_for_pods_ready=WaitForPodsReady(),
    )


def assumed(scenario: Scenario) -> Iterator[str]:
    if any(_ordered_by_usage(scenario)):
        yield f"admission fair sharing is not followed: {_BY_PRIORITY}"
    if scenario.wait_for_pods_ready.block_admission:
        yield "blockAdmission is not followed: no cycle waits for pods or for an admission check"
