"""The changes of settings that an operator could make, and how invasive each is."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

from attrs import evolve

from schedcheck.kueue._api.spec import (
    FINAL_SHARE,
    INITIAL_SHARE,
    ClusterQueue,
    Scenario,
    resource_groups,
)
from schedcheck.kueue._releases.releases import gates_of
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.plugin import Adjustment

# Reordering is the least invasive, then preempting less, then more, then giving up a feature.
GATE, ORDER, WEAKER, STRONGER, OFF, REDESIGN = 1, 2, 3, 5, 6, 9

FIELDS = {
    "when_can_borrow": "flavorFungibility.whenCanBorrow",
    "when_can_preempt": "flavorFungibility.whenCanPreempt",
    "preference": "flavorFungibility.preference",
    "borrow_within_cohort": "preemption.borrowWithinCohort.policy",
    "within_cluster_queue": "preemption.withinClusterQueue",
    "reclaim_within_cohort": "preemption.reclaimWithinCohort",
    "queueing_strategy": "queueingStrategy",
    "weight": "fairSharing.weight",
    "borrowing_limit": "every borrowingLimit",
}
WAITING_FIELDS = {
    "block_admission": "waitForPodsReady.blockAdmission",
    "timestamp": "waitForPodsReady.requeuingStrategy.timestamp",
    "backoff_limit_count": "waitForPodsReady.requeuingStrategy.backoffLimitCount",
}
_LADDERS = {
    "within_cluster_queue": ("Never", "LowerPriority", "LowerOrNewerEqualPriority"),
    "reclaim_within_cohort": ("Never", "LowerPriority", "Any"),
    "borrow_within_cohort": ("Never", "LowerPriority"),
}
V1BETA1 = {"when_can_borrow": "Borrow", "when_can_preempt": "Preempt"}


def options_of(queue: ClusterQueue, scenario: Scenario) -> Iterator[tuple[str, Any, int]]:
    """Each attribute that can matter to the queue, with a value and its cost."""
    if any(len(flavors) > 1 for flavors in resource_groups(queue.quotas).values()):
        for attribute in V1BETA1:
            yield from ((attribute, value, ORDER) for value in ("MayStopSearch", "TryNextFlavor"))
        for value in ("BorrowingOverPreemption", "PreemptionOverBorrowing"):
            yield "preference", value, ORDER
    for attribute, ladder in _LADDERS.items():
        if attribute == "within_cluster_queue" or queue.cohort:
            now = ladder.index(getattr(queue, attribute))
            for rung, value in enumerate(ladder):
                off = rung == 0 and attribute != "borrow_within_cohort"
                yield attribute, value, STRONGER if rung > now else OFF if off else WEAKER
    yield from (("queueing_strategy", each, STRONGER) for each in ("StrictFIFO", "BestEffortFIFO"))
    if queue.cohort:
        yield "borrowing_limit", 0, REDESIGN
        if scenario.fair_sharing:
            yield "weight", 1, STRONGER


def with_setting(attribute: str, value: Any, queue: ClusterQueue) -> ClusterQueue:
    if attribute == "borrowing_limit":
        return evolve(queue, quotas=[evolve(each, borrowing_limit=value) for each in queue.quotas])
    queue = evolve(queue, **{attribute: value})
    if queue.borrow_within_cohort == "Never":
        return evolve(queue, max_priority_threshold=None)
    return queue


def _set_in(names: Collection[str], attribute: str, value: Any, scenario: Scenario) -> Scenario:
    queues = (with_setting(attribute, value, q) if q.name in names else q for q in scenario.queues)
    return evolve(scenario, queues=queues)


def _set_everywhere(attribute: str, value: Any, cost: int, scenario: Scenario) -> Scenario:
    """In each queue for which it is a change in the same direction."""
    names = [q.name for q in scenario.queues if (attribute, value, cost) in options_of(q, scenario)]
    return _set_in(names, attribute, value, scenario)


def _queue_adjustments(scenario: Scenario, policy: Policy) -> Iterator[Adjustment]:
    used = {workload.queue for workload in scenario.workloads}
    changes: dict[tuple[str, Any], dict[str, int]] = {}
    for queue in (each for each in scenario.queues if each.name in used):
        for attribute, value, cost in options_of(queue, scenario):
            if with_setting(attribute, value, queue) != queue:
                changes.setdefault((attribute, value), {})[queue.name] = cost
    for (attribute, value), costs in changes.items():
        spelt = value
        if value == "MayStopSearch":
            spelt = f"{value} ({V1BETA1[attribute]} in v1beta1)"
        groups = [[name] for name in costs] + [list(costs)] * (len(costs) > 1)
        for names in groups:
            where = f"ClusterQueue{'s' * (len(names) > 1)} {' and '.join(names)}"
            change, cost = f"set {FIELDS[attribute]} to {spelt}", max(costs[n] for n in names)
            kind = {WEAKER: " that preempts more", STRONGER: " that preempts less"}.get(cost, "")
            everywhere = Adjustment(
                f"{change} in every ClusterQueue{kind * (attribute in _LADDERS)}",
                attribute,
                cost,
                partial(_set_everywhere, attribute, value, cost),
            )
            yield Adjustment(
                f"{change} in {where}",
                f"{attribute} {names}",
                # The same change in several queues is offered after every change in one.
                cost + REDESIGN * (len(names) > 1),
                partial(_set_in, names, attribute, value),
                everywhere=everywhere,
            )


def _with_gate(gate: str, value: bool, scenario: Scenario) -> Scenario:
    return evolve(scenario, gates=dict(scenario.gates) | {gate: value})


def _with_strategies(strategies: tuple[str, ...], scenario: Scenario) -> Scenario:
    return evolve(scenario, fair_sharing=strategies)


def _is_worth_turning(gate: str, scenario: Scenario) -> bool:
    if gate.startswith("FlavorFungibility"):
        groups = (resource_groups(queue.quotas).values() for queue in scenario.queues)
        return any(len(flavors) > 1 for each in groups for flavors in each)
    if gate.startswith("FairSharing"):
        return bool(scenario.fair_sharing)
    # Nobody gives up topologies, or takes them up, to change who gets quota.
    return gate != "TopologyAwareScheduling"


def _with_waiting(settings: dict[str, Any], scenario: Scenario) -> Scenario:
    return evolve(scenario, wait_for_pods_ready=evolve(scenario.wait_for_pods_ready, **settings))


def _waiting_adjustments(scenario: Scenario) -> Iterator[Adjustment]:
    waiting = scenario.wait_for_pods_ready
    choices: list[tuple[str, Any, int]] = [("block_admission", False, WEAKER)]
    if scenario.slow_pods:
        choices += [("timestamp", each, ORDER) for each in ("Eviction", "Creation")]
        choices += [("backoff_limit_count", 1, WEAKER)] * (waiting.backoff_limit_count is None)
    for attribute, value, cost in choices:
        if getattr(waiting, attribute) != value:
            text = f"set {WAITING_FIELDS[attribute]} to {'false' if value is False else value}"
            yield Adjustment(text, attribute, cost, partial(_with_waiting, {attribute: value}))


def adjustments(scenario: Scenario, policy: Policy) -> Iterator[Adjustment]:
    for gate, on in {**policy._mechanics.gates, **dict(scenario.gates)}.items():
        if _is_worth_turning(gate, scenario) and gate not in dict(policy._gates):
            stage = gates_of(policy.release)[gate].stage
            kind = f"{stage} " * (stage in ("alpha", "deprecated"))
            text = f"turn {'off' if on else 'on'} the {kind}feature gate {gate}"
            yield Adjustment(text, gate, GATE, partial(_with_gate, gate, not on), gate=True)
    both = (FINAL_SHARE, INITIAL_SHARE)
    choices: dict[tuple[str, ...], tuple[str, int]] = {both: ("turn fair sharing on", REDESIGN)}
    if scenario.fair_sharing:
        choices = {
            each: (f"set fairSharing.preemptionStrategies to [{', '.join(each)}]", WEAKER)
            for each in (both[:1], both[1:], both)
        }
        choices[()] = "turn fair sharing off", REDESIGN
    for strategies, (text, cost) in choices.items():
        if strategies != scenario.fair_sharing and any(queue.cohort for queue in scenario.queues):
            yield Adjustment(text, "fair sharing", cost, partial(_with_strategies, strategies))
    yield from _waiting_adjustments(scenario)
    yield from _queue_adjustments(scenario, policy)
