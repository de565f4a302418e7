"""Kueue counts in 64 bits, and wraps round or saturates beyond them. The model's sums are exact."""

from collections.abc import Iterator
from typing import NamedTuple

from schedcheck.kueue._api.spec import ClusterQueue, Cohort, Scenario
from schedcheck.plugin import Amount

_MOST = 2**63 - 1


class Overflow(NamedTuple):
    """The field at which a sum passes the limit."""

    kind: str
    name: str
    field: str
    cause: str


def most_of(resource: str) -> Amount:
    """The largest amount that Kueue can count. It counts CPUs in thousandths."""
    return _MOST // 1000 if resource == "cpu" else _MOST


def _cause(what: str, resource: str, most: Amount) -> str:
    return (
        f"{what} come to more than {most:,} {resource}, which overflows Kueue's 64 bits "
        "and is not modelled; use a smaller amount"
    )


def overflows(scenario: Scenario, *, whole_shares: bool = False) -> Iterator[Overflow]:
    """With `whole_shares`, what is borrowed is also multiplied by 1,000 as a whole number."""
    parents = {cohort.name: cohort.parent for cohort in scenario.cohorts}

    def tree_of(node: ClusterQueue | Cohort) -> str | ClusterQueue:
        if isinstance(node, ClusterQueue) and node.cohort is None:
            return node
        cohort = node.name if isinstance(node, Cohort) else str(node.cohort)
        while parent := parents.get(cohort):
            cohort = parent
        return cohort

    nodes: list[ClusterQueue | Cohort] = [*scenario.queues, *scenario.cohorts]
    numbers: dict[str | ClusterQueue, int] = {}
    trees = [numbers.setdefault(tree_of(node), len(numbers)) for node in nodes]
    totals: dict[tuple[int, str, str], Amount] = {}
    for node, tree in zip(nodes, trees, strict=True):
        kind = type(node).__name__
        if node.weight > _MOST // 1000:
            yield Overflow(
                kind, node.name, "weight", "overflows Kueue's 64 bits; use a smaller one"
            )
        for index, quota in enumerate(node.quotas):
            # Shares add up a resource over its flavors.
            key = tree, quota.resource, "" if scenario.fair_sharing else quota.flavor
            totals[key], most = totals.get(key, 0) + quota.nominal, most_of(quota.resource)
            if totals[key] > most:
                cause = _cause("the quotas of its tree", quota.resource, most)
                yield Overflow(kind, node.name, f"quotas[{index}].nominal", cause)
    for node, tree in zip(nodes, trees, strict=True):
        for index, quota in enumerate(node.quotas):
            key = tree, quota.resource, "" if scenario.fair_sharing else quota.flavor
            own = quota.nominal if isinstance(node, ClusterQueue) else totals[key]
            if quota.borrowing_limit and own + quota.borrowing_limit > most_of(quota.resource):
                cause = _cause("quota and limit", quota.resource, most_of(quota.resource))
                field = f"quotas[{index}].borrowing_limit"
                yield Overflow(type(node).__name__, node.name, field, cause)
    tree_of_queue = {queue.name: trees[n] for n, queue in enumerate(scenario.queues)}
    asked: dict[tuple[int, str], Amount] = {}
    for workload in scenario.workloads:
        for index, pod_set in enumerate(workload.pod_sets):
            for resource, amount in pod_set.requests:
                place = tree_of_queue[workload.queue], resource
                asked[place] = asked.get(place, 0) + amount * pod_set.count
                most = most_of(resource) // (1000 if whole_shares else 1)
                if asked[place] > most:
                    cause = _cause("the requests in its tree", resource, most)
                    yield Overflow("Workload", workload.name, f"pod_sets[{index}].requests", cause)
