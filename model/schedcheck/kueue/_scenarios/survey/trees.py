"""Taking a configuration apart without changing the quota that any workload can reach.

That keeps the verdicts of standard pieces and built-in properties only. A user's function may read
any queue's name, and across trees.
"""

from collections.abc import Collection, Hashable

from attrs import evolve

from schedcheck.kueue._api.edits import Edit, updated
from schedcheck.kueue._api.spec import ClusterQueue, Cohort, Quota, Scenario

_NODES = ("ClusterQueue", "Cohort")
_Node = tuple[str, str]


def trees(scenario: Scenario) -> list[Scenario]:
    """One scenario for each cohort tree, and for each queue that has no cohort.

    Trees that an edit joins or splits stay together.
    """
    leaders: dict[_Node, _Node] = {}

    def leader(node: _Node) -> _Node:
        while node in leaders:
            node = leaders[node]
        return node

    for side in (scenario, *[updated(scenario, scenario.then)] * bool(scenario.then)):
        links = [(("ClusterQueue", each.name), each.cohort) for each in side.queues]
        links += [(("Cohort", each.name), each.parent) for each in side.cohorts]
        for node, parent in links:
            if parent and (a := leader(node)) != (b := leader(("Cohort", parent))):
                leaders[a] = b
    members: dict[_Node, list[ClusterQueue]] = {}
    for queue in scenario.queues:
        members.setdefault(leader(("ClusterQueue", queue.name)), []).append(queue)
    return [
        _only(
            scenario,
            queues,
            [each for each in scenario.cohorts if leader(("Cohort", each.name)) == key],
            [e for e in scenario.then if e.kind not in _NODES or leader((e.kind, e.name)) == key],
        )
        for key, queues in members.items()
    ]


def _only(
    scenario: Scenario, queues: list[ClusterQueue], cohorts: list[Cohort], edits: list[Edit]
) -> Scenario:
    nodes: list[ClusterQueue | Cohort] = [*queues, *cohorts]
    names = {queue.name for queue in queues}
    flavors = {quota.flavor for node in nodes for quota in node.quotas}
    flavors |= {quota.flavor for each in edits for quota in each._get("quotas", ())}
    workloads = [each for each in scenario.workloads if each.queue in names]

    def concerns(edit: Edit) -> bool:
        if edit.kind == "LocalQueue":
            return edit.name.partition("/")[2] in names
        own = {"ResourceFlavor": flavors, "Workload": {each.name for each in workloads}}
        return edit.name in own.get(edit.kind, [edit.name])

    return evolve(
        scenario,
        queues=queues,
        cohorts=cohorts,
        flavors=[each for each in scenario.flavors if each.name in flavors],
        workloads=workloads,
        then=filter(concerns, edits),
    )


def edited_queues(tree: Scenario) -> set[str]:
    """Those that are edited themselves, or in a LocalQueue."""
    kinds = ("ClusterQueue", "LocalQueue")
    return {each.name.rpartition("/")[2] for each in tree.then if each.kind in kinds}


def alike(parts: list[Scenario]) -> list[list[Scenario]]:
    """The trees in groups. Flat, empty ones that differ only in their names share a group."""
    groups: dict[Hashable, list[Scenario]] = {}
    for tree in parts:
        queues = tuple(evolve(q, name="", cohort=q.cohort and "cohort") for q in tree.queues)
        unique = tree.cohorts or tree.workloads or tree.then
        groups.setdefault(tree if unique else queues, []).append(tree)
    return list(groups.values())


def twins(tree: Scenario) -> dict[str, tuple[str, ...]]:
    """For each queue, the earlier ones that it could swap names with, unnoticed."""
    busy = {workload.queue for workload in tree.workloads} | edited_queues(tree)
    groups: dict[ClusterQueue, list[str]] = {}
    earlier = {}
    for queue in tree.queues:
        group = groups.setdefault(queue if queue.name in busy else evolve(queue, name=""), [])
        earlier[queue.name] = tuple(group)
        group.append(queue.name)
    return earlier


def folded(tree: Scenario, kept: Collection[str]) -> Scenario:
    """The other queues get no workloads, so siblings among them can lend as one."""
    kept = {*kept, *edited_queues(tree)}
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
