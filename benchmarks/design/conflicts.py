"""Scenarios in which no policy at all can keep Kueue's promises.

Submit the workloads and let none finish. A policy that does not loop comes to rest, with some of
them holding quota. If every set that can hold quota leaves a workload with a promise unkept, no
policy will do. This asks only the promises and the quota arithmetic, never a scheduler.
"""

from itertools import combinations, product

from schedcheck.kueue import ClusterQueue, Scenario, Workload
from schedcheck.kueue._promises.pending import way_out
from schedcheck.kueue._promises.quota import choices_with_room
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.layout import Layout
from schedcheck.kueue._scheduler.state import Holding
from schedcheck.kueue._scheduler.workload_set import only, set_of


def _layout(scenario):
    return Layout(scenario, group_label_keys=False, skips_zeros=True)


def _holdings(layout, workloads, usage):
    """Every set of these workloads that fits together, in every choice of flavors."""
    if not workloads:
        yield Holding()
        return
    w, *others = workloads
    for choice in choices_with_room(usage, w):
        for rest in _holdings(layout, others, usage.plus(layout.queue_of[w], choice.demand)):
            flavors = ((w, choice.flavors), *rest.flavors)
            yield Holding(held=rest.held | only(w), flavors=flavors)
    yield from _holdings(layout, others, usage)


def _owed(layout, holding, pending):
    """The promises that are unkept, whichever of equal priorities heads a StrictFIFO queue."""
    owed = []
    for queue, members in zip(layout.queues, layout.in_queue, strict=True):
        waiting = list(pending & members)
        strict = queue.queueing_strategy == "StrictFIFO"
        if strict and waiting:
            highest = max(layout.workloads[w].priority for w in waiting)
            waiting = [w for w in waiting if layout.workloads[w].priority == highest]
        ways = [(w, way) for w in waiting if (way := way_out(layout, holding, w))]
        owed += ways if not strict or len(ways) == len(waiting) else []
    return owed


def _resting_places(layout, workloads):
    for holding in _holdings(layout, workloads, Usage(layout)):
        yield holding, _owed(layout, holding, set_of(workloads) - holding.held)


def unkept_promises(scenario):
    """For each set that can hold quota, by name: who is then owed what, as `{name: kind}`."""
    layout, names = _layout(scenario), [each.name for each in scenario.workloads]
    return [
        (tuple(names[w] for w in holding.held), {names[w]: way.kind for w, way in owed})
        for holding, owed in _resting_places(layout, list(layout.everyone))
    ]


def defeats_every_policy(scenario):
    """Whether some of its workloads leave no state of rest in which all promises are kept."""
    layout = _layout(scenario)
    return any(
        all(owed for _, owed in _resting_places(layout, some))
        for size in range(len(scenario.workloads), 0, -1)
        for some in combinations(layout.everyone, size)
    )


def two_queues(workloads, total, *, fair_sharing):
    """Every scenario of two queues in a cohort whose quotas and requests add up to `total`.

    Both allow all that they can, as any other setting only promises less. So priorities matter
    only within a queue.
    """
    allows = {"reclaim_within_cohort": "Any", "within_cluster_queue": "LowerPriority"}
    for *requests, first in product(*[range(1, total + 1)] * workloads, range(total + 1)):
        if (second := total - first - sum(requests)) < 0 or max(requests) > first + second:
            continue
        quotas = zip("qr", (first, second), strict=True)
        queues = [ClusterQueue(name, quota, "root", **allows) for name, quota in quotas]
        for in_q in range((workloads + 1) // 2, workloads + 1):
            homes = "q" * in_q + "r" * (workloads - in_q)
            for priorities in product(
                *(range(homes[: n + 1].count(h)) for n, h in enumerate(homes))
            ):
                members = zip("abcdef", homes, requests, priorities, strict=False)
                yield Scenario(
                    queues,
                    [Workload(name, home, cpus, priority=p) for name, home, cpus, p in members],
                    fair_sharing=fair_sharing,
                )


def smallest_conflicts(workloads, largest_total, *, fair_sharing):
    """Those of `two_queues` that defeat every policy, for the lowest total that has any."""
    for total in range(workloads, largest_total + 1):
        scenarios = two_queues(workloads, total, fair_sharing=fair_sharing)
        if found := list(filter(defeats_every_policy, scenarios)):
            return found
    return []
