"""Taking a configuration apart without changing the quota that any workload can reach.

That keeps the verdicts of standard pieces and built-in properties only. A user's function may read
any queue's name, and across trees.
"""

from collections.abc import Collection, Hashable

from attrs import evolve

from schedcheck.kueue._api.spec import ClusterQueue, Cohort, Quota, Scenario


def trees(scenario: Scenario) -> list[Scenario]:
    """One scenario for each cohort tree, and for each queue that has no cohort."""
    parents = {cohort.name: cohort.parent for cohort in scenario.cohorts}

    def root(cohort: str) -> str:
        while parent := parents.get(cohort):
            cohort = parent
        return cohort

    members: dict[tuple[bool, str], list[ClusterQueue]] = {}
    for queue in scenario.queues:
        key = (True, root(queue.cohort)) if queue.cohort else (False, queue.name)
        members.setdefault(key, []).append(queue)
    return [
        _only(scenario, queues, [c for c in scenario.cohorts if (True, root(c.name)) == key])
        for key, queues in members.items()
    ]


def _only(scenario: Scenario, queues: list[ClusterQueue], cohorts: list[Cohort]) -> Scenario:
    nodes: list[ClusterQueue | Cohort] = [*queues, *cohorts]
    names = {queue.name for queue in queues}
    flavors = {quota.flavor for node in nodes for quota in node.quotas}
    return evolve(
        scenario,
        queues=queues,
        cohorts=cohorts,
        flavors=[each for each in scenario.flavors if each.name in flavors],
        workloads=[each for each in scenario.workloads if each.queue in names],
    )


def alike(parts: list[Scenario]) -> list[list[Scenario]]:
    """The trees in groups. Flat, empty ones that differ only in their names share a group."""
    groups: dict[Hashable, list[Scenario]] = {}
    for tree in parts:
        queues = tuple(evolve(q, name="", cohort=q.cohort and "cohort") for q in tree.queues)
        groups.setdefault(tree if tree.cohorts or tree.workloads else queues, []).append(tree)
    return list(groups.values())


def twins(tree: Scenario) -> dict[str, tuple[str, ...]]:
    """For each queue, the earlier ones that it could swap names with, unnoticed."""
    busy = {workload.queue for workload in tree.workloads}
    groups: dict[ClusterQueue, list[str]] = {}
    earlier = {}
    for queue in tree.queues:
        group = groups.setdefault(queue if queue.name in busy else evolve(queue, name=""), [])
        earlier[queue.name] = tuple(group)
        group.append(queue.name)
    return earlier


def folded(tree: Scenario, kept: Collection[str]) -> Scenario:
    """The other queues get no workloads, so siblings among them can lend as one."""
    queues = [queue for queue in tree.queues if queue.name in kept]
    lenders: dict[Hashable, list[ClusterQueue]] = {}
    for queue in tree.queues:
        if queue.name not in kept:
            flavor_resources = tuple((quota.flavor, quota.resource) for quota in queue.quotas)
            lenders.setdefault((queue.cohort, queue.stop_policy, flavor_resources), []).append(
                queue
            )
    for group in lenders.values():
        quotas = [
            Quota(
                sum(q.nominal if q.lending_limit is None else q.lending_limit for q in column),
                column[0].resource,
                column[0].flavor,
            )
            for column in zip(*(queue.quotas for queue in group), strict=True)
        ]
        queues.append(evolve(group[0], quotas=quotas))
    order = {queue.name: n for n, queue in enumerate(tree.queues)}
    return evolve(tree, queues=sorted(queues, key=lambda queue: order[queue.name]))
