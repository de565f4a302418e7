"""A scenario as indexed tables.

*Nodes* are the ClusterQueues, then the cohorts. Workloads are numbered in the scenario's order.
So are FlavorResources, each one resource in one flavor; as in Kueue, `fr` stands for one.
"""

from typing import NamedTuple

from schedcheck.kueue._api.spec import (
    PROVISIONING,
    ClusterQueue,
    Cohort,
    LocalQueue,
    Quota,
    ResourceFlavor,
    Scenario,
    Workload,
    local_queue_of,
    resource_groups,
)
from schedcheck.kueue._scheduler.eligibility import may_use
from schedcheck.kueue._scheduler.timestamps import Times
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, only, set_of, union
from schedcheck.plugin import Amount

Demand = tuple[tuple[int, Amount], ...]
"""Amounts by FlavorResource."""

Flavors = tuple[int, ...]
"""For each of a workload's asks, the index of the option it was given."""

WITHDRAWN: Flavors = (-1,)
"""The flavors of the workload's `admission`, where its queue no longer offers them."""


class Option(NamedTuple):
    """A flavor for an ask, and what taking it entails.

    It is `eligible` by the release's rules, and `matches` if judged on its own labels alone.
    """

    flavor: str
    demand: Demand
    eligible: bool
    matches: bool
    checked: bool
    topology: bool
    second_pass: bool


class Ask(NamedTuple):
    """What one pod set needs from one resource group. All of it must come in one flavor."""

    pod_set: int
    resources: tuple[str, ...]
    options: tuple[Option, ...]


class Layout:
    def __init__(self, scenario: Scenario, *, group_label_keys: bool, skips_zeros: bool) -> None:
        self.scenario = scenario
        self.queues, self.workloads = scenario.queues, scenario.workloads
        self._build_tree()
        self.flavor_resources: list[tuple[str, str]] = []
        self._build_quotas()
        index = {queue.name: q for q, queue in enumerate(self.queues)}
        self.queue_of = [index[workload.queue] for workload in self.workloads]
        self.everyone = set_of(range(len(self.workloads)))
        self.times = Times(len(self.workloads))
        self.in_queue = [NOBODY] * len(self.queues)
        self.in_tree = dict.fromkeys(self.root, NOBODY)
        for w, q in enumerate(self.queue_of):
            self.in_queue[q] |= only(w)
            self.in_tree[self.root[q]] |= only(w)
        self.served = union(each for q, each in enumerate(self.in_queue) if self.active[q])
        self.tree_of = [self.in_tree[self.root[q]] for q in self.queue_of]
        self._build_local_queues()
        self._flavors = {flavor.name: flavor for flavor in scenario.flavors}
        self.asks = [
            self._asks(workload, self.queues[q], group_label_keys, skips_zeros)
            for workload, q in zip(self.workloads, self.queue_of, strict=True)
        ]
        implied = [self._topology_only(queue) for queue in self.queues]
        self._wants_topology = [
            [
                p
                for p, pod_set in enumerate(workload.pod_sets)
                if pod_set.count and (implied[q] or pod_set.topology is not None)
            ]
            for workload, q in zip(self.workloads, self.queue_of, strict=True)
        ]
        self._demands: dict[tuple[int, Flavors], Demand] = {}

    def _build_tree(self) -> None:
        cohorts = {cohort.name: cohort for cohort in self.scenario.cohorts}
        parents = [q.cohort for q in self.queues] + [c.parent for c in cohorts.values()]
        for name in parents:
            if name is not None and name not in cohorts:
                cohorts[name] = Cohort(name)
        self.nodes: list[ClusterQueue | Cohort] = [*self.queues, *cohorts.values()]
        index = {name: len(self.queues) + c for c, name in enumerate(cohorts)}
        self.parent = [None if name is None else index[name] for name in parents]
        self.parent += [None] * (len(self.nodes) - len(parents))
        self.path: list[list[int]] = []
        for node in range(len(self.nodes)):
            self.path.append([node])
            while (up := self.parent[self.path[node][-1]]) is not None:
                self.path[node].append(up)
        self.root = [path[-1] for path in self.path]
        self.deepest_first = sorted(range(len(self.nodes)), key=lambda n: -len(self.path[n]))
        # A stopped queue still lends its quota, but the scheduler does not see it as a child.
        self.active = [
            not isinstance(n, ClusterQueue) or n.stop_policy == "None" for n in self.nodes
        ]
        self.children: list[list[int]] = [[] for _ in self.nodes]
        self.height = [0] * len(self.nodes)
        for node in self.deepest_first:
            if (up := self.parent[node]) is not None and self.active[node]:
                self.children[up].append(node)
                self.height[up] = max(self.height[up], self.height[node] + 1)

    def _build_local_queues(self) -> None:
        """Numbers those that compete by usage: they have workloads, and so has another."""
        self.local_queues: list[LocalQueue] = []
        self.in_local_queue: list[WorkloadSet] = []
        self.local_queues_of: dict[int, range] = {}
        self.local_queue_of: dict[int, int] = {}
        for q, queue in enumerate(self.queues):
            members = dict.fromkeys(queue.local_queues, NOBODY)
            for w in self.in_queue[q] if members else ():
                if local := local_queue_of(self.workloads[w], queue):
                    members[local] |= only(w)
            if len(used := [each for each in members if members[each]]) < 2:
                continue
            first = len(self.local_queues)
            self.local_queues_of[q] = range(first, first + len(used))
            self.local_queues += used
            self.in_local_queue += [members[each] for each in used]
        for number, workloads in enumerate(self.in_local_queue):
            self.local_queue_of |= dict.fromkeys(workloads, number)

    def _build_quotas(self) -> None:
        """Per FlavorResource and node: the subtree's quota, the part it never lends, and its limit.

        Kueue: `SubtreeQuota` and `localQuota`.
        """
        wanted = {"pods"} | {r for w in self.workloads for p in w.pod_sets for r, _ in p.requests}
        stated: dict[tuple[str, str], dict[int, Quota]] = {}
        for node, owner in enumerate(self.nodes):
            for quota in owner.quotas:
                if quota.resource in wanted:
                    stated.setdefault((quota.flavor, quota.resource), {})[node] = quota
        for workload in self.workloads:
            for pairs in workload.admission.flavors if workload.admission else ():
                for resource, flavor in pairs:
                    stated.setdefault((flavor, resource), {})
        self.flavor_resources = list(stated)
        # The nodes with a quota of their own or below them, even if it is zero.
        self.with_quota = [{up for n in own for up in self.path[n]} for own in stated.values()]
        self.flavor_resource_index = {fr: s for s, fr in enumerate(self.flavor_resources)}
        self.flavor_resources_of: dict[str, list[int]] = {}
        self.subtree_quota: list[list[Amount]] = []
        self.local_quota: list[list[Amount | None]] = []
        self.borrowing_limit: list[list[Amount | None]] = []
        nodes = range(len(self.nodes))
        for fr, ((_, resource), own) in enumerate(stated.items()):
            self.flavor_resources_of.setdefault(resource, []).append(fr)
            total: list[Amount] = [own[n].nominal if n in own else 0 for n in nodes]
            local: list[Amount | None] = [None] * len(nodes)
            for node in self.deepest_first:
                lent = total[node]
                if node in own and (limit := own[node].lending_limit) is not None:
                    lent = limit if node < len(self.queues) else min(limit, lent)
                    local[node] = total[node] - lent
                if (up := self.parent[node]) is not None:
                    total[up] += lent
            self.subtree_quota.append(total)
            self.local_quota.append(local)
            self.borrowing_limit.append(
                [own[n].borrowing_limit if n in own else None for n in nodes]
            )

    def _asks(
        self, workload: Workload, queue: ClusterQueue, group_label_keys: bool, skips_zeros: bool
    ) -> tuple[Ask, ...]:
        groups = {
            resources: [self._flavors.get(name) or ResourceFlavor(name) for name in names]
            for resources, names in resource_groups(queue.quotas).items()
        }
        covered = {resource for resources in groups for resource in resources}
        topology_only = self._topology_only(queue)
        asks = []
        for p, pod_set in enumerate(workload.pod_sets):
            totals = {resource: amount * pod_set.count for resource, amount in pod_set.requests}
            if "pods" in covered:
                totals["pods"] = pod_set.count
            for resource, amount in totals.items():
                if resource not in covered and not (skips_zeros and amount == 0):
                    asks.append(Ask(p, (resource,), ()))
            for group, flavors in groups.items():
                if not (resources := tuple(r for r in group if r in totals)):
                    continue
                options = []
                for flavor in flavors:
                    sources = flavors if group_label_keys else [flavor]
                    keys = {key for source in sources for key, _ in source.node_labels}
                    checks = [
                        check.controller
                        for check in queue.admission_checks
                        if not check.on_flavors or flavor.name in check.on_flavors
                    ]
                    # A group that the pod set needs only for `pods` does not have to place it.
                    lax = topology_only or (resources == ("pods",) and pod_set.topology is not None)
                    places = flavor.topology is not None and pod_set.count > 0
                    options.append(
                        Option(
                            flavor.name,
                            tuple(
                                (self.flavor_resource_index[flavor.name, r], totals[r])
                                for r in resources
                            ),
                            eligible=may_use(pod_set, flavor, keys, topology_only=lax),
                            matches=may_use(
                                pod_set, flavor, dict(flavor.node_labels), topology_only=lax
                            ),
                            checked=bool(checks),
                            topology=places,
                            second_pass=places and PROVISIONING in checks,
                        )
                    )
                asks.append(Ask(p, resources, tuple(options)))
        return tuple(asks)

    def _topology_only(self, queue: ClusterQueue) -> bool:
        """Whether every flavor of the queue has a topology, so that asking for one is implied."""
        flavors = [self._flavors.get(quota.flavor) for quota in queue.quotas]
        return bool(flavors) and all(flavor and flavor.topology for flavor in flavors)

    def settings(self, workload: int) -> ClusterQueue:
        return self.queues[self.queue_of[workload]]

    def in_queue_of(self, workload: int) -> WorkloadSet:
        return self.in_queue[self.queue_of[workload]]

    def peers(self, workload: int) -> WorkloadSet:
        """The other workloads of its ClusterQueue."""
        return self.in_queue_of(workload) - only(workload)

    def local_peers(self, workload: int) -> WorkloadSet:
        """Its peers; or under admission fair sharing, only those of its LocalQueue."""
        if workload not in self.local_queue_of:
            return self.peers(workload)
        return self.in_local_queue[self.local_queue_of[workload]] - only(workload)

    def placeable(self, workload: int, flavors: Flavors) -> bool:
        """Whether each pod set that wants a topology has exactly one flavor with a topology."""
        if not (wanting := self._wants_topology[workload]):
            return True
        chosen = zip(self.asks[workload], self.options(workload, flavors), strict=True)
        return [ask.pod_set for ask, option in chosen if option.topology] == wanting

    def misplaced(self, workload: int, flavors: Flavors) -> tuple[int, list[str]] | None:
        """The first pod set that is not `placeable`, and its flavors that have a topology."""
        chosen = list(zip(self.asks[workload], self.options(workload, flavors), strict=True))
        for p in self._wants_topology[workload]:
            names = [each.flavor for ask, each in chosen if ask.pod_set == p and each.topology]
            if len(names) != 1:
                return p, names
        return None

    def may_resume(self, workload: int) -> bool:
        """Whether it could ever be blocked with flavors left to try."""
        asks, queue = self.asks[workload], self.settings(workload)
        stops_early = len(asks) > 1 or queue.when_can_preempt == "MayStopSearch"
        # A flavor that has room ends the scan too, even if it then lacks the topology.
        stops_early |= any(
            ask.pod_set in self._wants_topology[workload] and each.eligible and not each.topology
            for ask in asks
            for each in ask.options
        )
        return stops_early and any(len(ask.options) > 1 for ask in asks)

    def options(self, workload: int, flavors: Flavors) -> list[Option]:
        """The options chosen. `flavors` stops short where a pod set found none."""
        if flavors == WITHDRAWN:
            return self._withdrawn(self.workloads[workload])
        return [ask.options[f] for ask, f in zip(self.asks[workload], flavors, strict=False)]

    def _withdrawn(self, workload: Workload) -> list[Option]:
        assert workload.admission
        options = []
        for pod_set, pairs in zip(workload.pod_sets, workload.admission.flavors, strict=True):
            requests = dict(pod_set.requests) | {"pods": 1}
            for resource, flavor in pairs:
                fr = self.flavor_resource_index[flavor, resource]
                demand = ((fr, requests[resource] * pod_set.count),)
                options.append(
                    Option(
                        flavor,
                        demand,
                        eligible=False,
                        matches=False,
                        checked=False,
                        topology=False,
                        second_pass=False,
                    )
                )
        return options

    def demand(self, workload: int, flavors: Flavors) -> Demand:
        if (known := self._demands.get((workload, flavors))) is None:
            totals: dict[int, Amount] = {}
            for option in self.options(workload, flavors):
                for fr, amount in option.demand:
                    totals[fr] = totals.get(fr, 0) + amount
            known = self._demands[workload, flavors] = tuple(totals.items())
        return known

    def flavor_names(self, workload: int, flavors: Flavors) -> tuple[str, ...]:
        return tuple(dict.fromkeys(option.flavor for option in self.options(workload, flavors)))

    def describe(self, workload: int, flavors: Flavors) -> str:
        """Flavors as recordings spell them: `cpu=f1,gpu=g2;cpu=f1`."""
        if flavors == WITHDRAWN and (admission := self.workloads[workload].admission):
            return ";".join(",".join(sorted(map("=".join, each))) for each in admission.flavors)
        by_pod_set: list[list[str]] = [[] for _ in self.workloads[workload].pod_sets]
        for ask, option in zip(self.asks[workload], self.options(workload, flavors), strict=True):
            by_pod_set[ask.pod_set] += [f"{r}={option.flavor}" for r in ask.resources]
        return ";".join(",".join(sorted(each)) for each in by_pod_set)

    def almost_lcas(self, a: int, b: int) -> tuple[int, int]:
        """The two siblings, one above each queue, whose shares decide between the queues.

        Kueue: `getAlmostLCAs`.
        """
        theirs = self.path[b]
        at = next(i for i, node in enumerate(self.path[a]) if node in theirs)
        return self.path[a][max(at - 1, 0)], theirs[max(theirs.index(self.path[a][at]) - 1, 0)]
