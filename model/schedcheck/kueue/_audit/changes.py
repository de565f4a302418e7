"""The changes that an audit can offer, each with what it costs the operator."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

from attrs import evolve

from schedcheck.kueue._api.spec import ClusterQueue, Scenario
from schedcheck.kueue._scenarios.adjustments import (
    FIELDS,
    OFF,
    REDESIGN,
    STRONGER,
    adjustments,
    options_of,
    with_setting,
)
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.plugin import Adjustment, Change

_DRAWBACKS: dict[tuple[str, Any], str] = {
    ("queueing_strategy", "StrictFIFO"): "a workload that does not fit blocks all behind it",
    ("queueing_strategy", "BestEffortFIFO"): "small workloads can pass a large one indefinitely",
    ("when_can_borrow", "MayStopSearch"): "workloads borrow although a later flavor has own quota",
    ("when_can_borrow", "TryNextFlavor"): "workloads take a later flavor rather than borrow",
    ("when_can_preempt", "MayStopSearch"): "workloads preempt although a later flavor has room",
    ("when_can_preempt", "TryNextFlavor"): "workloads take a later flavor rather than preempt",
    ("preference", "BorrowingOverPreemption"): "workloads borrow rather than preempt",
    ("preference", "PreemptionOverBorrowing"): "workloads preempt rather than borrow",
    ("within_cluster_queue", "Never"): "urgent workloads wait for their queue's others to finish",
    ("within_cluster_queue", "LowerPriority"): (
        "within a queue, lower priorities are evicted, and equal ones never"
    ),
    ("within_cluster_queue", "LowerOrNewerEqualPriority"): (
        "within a queue, lower priorities and newer equal ones are evicted"
    ),
    ("reclaim_within_cohort", "Never"): "lent quota comes back only when its borrowers finish",
    ("reclaim_within_cohort", "LowerPriority"): (
        "borrowers of lower priority are evicted, and the others keep lent quota until they finish"
    ),
    ("reclaim_within_cohort", "Any"): "borrowers of any priority are evicted",
    ("borrow_within_cohort", "Never"): "a workload that has to borrow cannot preempt by priority",
    ("borrow_within_cohort", "LowerPriority"): "borrowers evict other queues' lower priorities",
    ("weight", 1): "the queues' shares of spare quota change",
    ("borrowing_limit", 0): "these queues no longer use quota that others leave idle",
}
_WHOLE_CLUSTER = "it changes scheduling in every queue, and Kueue has to restart"


def _changed(attribute: str, value: Any, queue: ClusterQueue) -> ClusterQueue:
    if (attribute, value) == ("reclaim_within_cohort", "Never"):
        # Kueue accepts borrowWithinCohort only in a queue that reclaims.
        queue = with_setting("borrow_within_cohort", "Never", queue)
    return with_setting(attribute, value, queue)


def _in_queues(attribute: str, value: Any, names: Collection[str], scenario: Scenario) -> Scenario:
    queues = (_changed(attribute, value, q) if q.name in names else q for q in scenario.queues)
    return evolve(scenario, queues=queues)


def _in_cluster(adjustment: Adjustment, names: Collection[str], scenario: Scenario) -> Scenario:
    changed: Scenario = adjustment.apply(scenario)
    return changed


def changes(scenario: Scenario, policy: Policy, names: Collection[str]) -> Iterator[Change]:
    possible: dict[tuple[str, Any, int], list[str]] = {}
    for queue in (each for each in scenario.queues if each.name in names):
        for attribute, value, rank in options_of(queue, scenario):
            if _changed(attribute, value, queue) != queue:
                possible.setdefault((attribute, value, rank), []).append(queue.name)
    for (attribute, value, rank), queues in possible.items():
        yield Change(
            f"set {FIELDS[attribute]} to {value}",
            attribute,
            rank,
            _DRAWBACKS[attribute, value],
            partial(_in_queues, attribute, value),
            tuple(queues),
            rank >= REDESIGN,
        )
    # Without workloads, these are the settings of the whole cluster. One that reaches every queue
    # is offered after the mild changes to a few.
    for each in adjustments(evolve(scenario, workloads=()), policy):
        rank = max(each.cost, OFF if each.gate else STRONGER)
        apply = partial(_in_cluster, each)
        yield Change(each.text, each.setting, rank, _WHOLE_CLUSTER, apply, (), rank >= REDESIGN)
