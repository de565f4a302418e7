"""Every shape of two ClusterQueues in one cohort, and shapes in words."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, product
from typing import Any, get_args

from attrs import fields

from schedcheck.kueue._api.spec import (
    ClusterQueue,
    QueueingStrategy,
    Quota,
    ReclaimWithinCohort,
    Scenario,
    WithinClusterQueue,
    Workload,
)
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.plugin import InputError, counted

MOST_WORKLOADS = 6
_SETTINGS = {
    "queueing_strategy": "",
    "within_cluster_queue": "withinClusterQueue ",
    "reclaim_within_cohort": "reclaimWithinCohort ",
    "borrow_within_cohort": "borrowWithinCohort ",
    "weight": "weight ",
}


def shapes(workloads: int, *, fair_sharing: bool, limits: bool = False) -> list[Scenario]:
    """Two ClusterQueues in a cohort, with each split of the workloads and each choice of settings.

    The settings are `queueingStrategy` and the three of `preemption`. With `limits`, each queue
    has a borrowing and a lending limit. Fewer workloads are covered too: none has to be submitted.
    """
    if not 1 <= workloads <= MOST_WORKLOADS:
        raise InputError(f"shapes have 1 to {MOST_WORKLOADS} workloads, not {workloads}")
    quota = Quota(1, borrowing_limit=1, lending_limit=1) if limits else Quota(1)
    found = []
    for second in range(workloads // 2 + 1):
        first = workloads - second
        members = [Workload("abcdef"[n], "q" if n < first else "r") for n in range(workloads)]
        pairs: Iterator[tuple[Any, ...]] = product(_settings(first), _settings(second))
        if first == second:
            pairs = combinations_with_replacement(_settings(first), 2)
        for pair in pairs:
            queues = [ClusterQueue(n, quota, "root", **s) for n, s in zip("qr", pair, strict=True)]
            found.append(Scenario(queues, members, fair_sharing=fair_sharing))
    return found


def modelled_shapes(workloads: int, policy: Policy, *, limits: bool) -> list[Scenario]:
    """With fair sharing and without, as far as the release is modelled."""
    both = (shapes(workloads, fair_sharing=fair, limits=limits) for fair in (False, True))
    return [each for some in both for each in some if not policy._mechanics.unmodelled(each)]


def _settings(workloads: int) -> list[dict[str, Any]]:
    """Those that can matter to a queue with so many workloads."""
    if not workloads:
        return [{}]
    within = get_args(WithinClusterQueue) if workloads > 1 else ("Never",)
    across: list[dict[str, Any]] = [
        {"reclaim_within_cohort": reclaim} for reclaim in get_args(ReclaimWithinCohort)
    ]
    # A free threshold covers having none.
    borrowing = {"borrow_within_cohort": "LowerPriority", "max_priority_threshold": 0}
    across += [each | borrowing for each in across[1:]]
    return [
        {"queueing_strategy": strategy, "within_cluster_queue": own, **other}
        for strategy, own, other in product(get_args(QueueingStrategy), within, across)
    ]


def described(scenario: Scenario) -> str:
    """The queues with their workloads, and the settings that are not the defaults."""
    defaults = {each.name: each.default for each in fields(ClusterQueue)}
    queues = []
    for queue in scenario.queues:
        members = " ".join(each.name for each in scenario.workloads if each.queue == queue.name)
        words = [members or "no workloads", *[f"cohort {queue.cohort}"] * bool(queue.cohort)]
        words += [
            f"{label}{value}"
            for name, label in _SETTINGS.items()
            if (value := getattr(queue, name)) != defaults[name]
        ]
        queues.append(f"{queue.name} ({'; '.join(words)})")
    nesting = [f"{each.name} under {each.parent}" for each in scenario.cohorts if each.parent]
    mode = "fair sharing" if scenario.fair_sharing else "classical preemption"
    return ", ".join([*queues, *nesting, mode])


def described_family(scenarios: Sequence[Scenario]) -> str:
    workloads = counted(max(len(each.workloads) for each in scenarios), "workload")
    queues = counted(max(len(each.queues) for each in scenarios), "ClusterQueue")
    modes = {"fair sharing" if each.fair_sharing else "classical preemption" for each in scenarios}
    return (
        f"{len(scenarios):,} shapes of up to {workloads} in {queues}, "
        f"under {' or '.join(sorted(modes))}"
    )
