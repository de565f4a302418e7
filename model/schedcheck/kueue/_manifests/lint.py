"""Settings that are valid, but do nothing or are unlikely to do what their author meant."""

from collections import Counter

from attrs import evolve

from schedcheck.kueue._api.spec import (
    Admission,
    ClusterQueue,
    Cohort,
    Scenario,
    Workload,
    resource_groups,
)
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.kueue._promises.never import why_never_admitted
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.layout import Layout
from schedcheck.plugin import Amount, format_quantity
from schedcheck.plugin.k8s import Field

_DEFAULT = ClusterQueue("default")


def _queue(queue: ClusterQueue, scenario: Scenario, alone: bool, notes: Notes) -> None:
    places = notes.places("ClusterQueue", queue.name)
    item = places[""]

    def idle(why: str, *attributes: str) -> None:
        for attribute in attributes:
            if getattr(queue, attribute) != getattr(_DEFAULT, attribute):
                notes.warn(places[attribute], f"does nothing {why}")

    if not item["spec"]["namespaceSelector"].present:
        cause = "is not set, so the queue admits nothing; {} selects every namespace"
        notes.warn(item["spec"]["namespaceSelector"], cause)
    if queue.cohort is None:
        idle("without a cohort", "reclaim_within_cohort", "borrow_within_cohort", "weight")
    elif alone:
        why = f"while the queue is alone in cohort {queue.cohort}"
        idle(why, "reclaim_within_cohort", "borrow_within_cohort", "weight")
        limits = (place for path, place in places.items() if path.endswith("ing_limit"))
        if limit := next(limits, None):
            notes.warn(limit, f"limits do nothing {why}")
    elif scenario.fair_sharing:
        idle("under fair sharing, except on v0.10.1", "borrow_within_cohort")
    else:
        idle("without fair sharing in the Configuration", "weight")
    if all(len(flavors) == 1 for flavors in resource_groups(queue.quotas).values()):
        idle("with one flavor to choose from", "when_can_borrow", "when_can_preempt", "preference")


def _cohort(cohort: Cohort, scenario: Scenario, notes: Notes) -> None:
    weight = notes.place("Cohort", cohort.name, "weight")
    if cohort.weight != 1 and cohort.parent is None:
        notes.warn(weight, "does nothing without a parent")
    elif cohort.weight != 1 and not scenario.fair_sharing:
        notes.warn(weight, "does nothing without fair sharing in the Configuration")


def _cut_quota(scenario: Scenario, notes: Notes) -> None:
    """Kueue evicts nothing when quota is lowered, so usage may be above it."""
    held: dict[str, dict[tuple[str, str], Amount]] = {queue.name: {} for queue in scenario.queues}
    for workload in scenario.workloads:
        assigned = workload.admission.flavors if workload.admission else ()
        for pod_set, pairs in zip(workload.pod_sets, assigned, strict=False):
            requests, totals = dict(pod_set.requests) | {"pods": 1}, held[workload.queue]
            for pair in pairs:
                totals[pair] = totals.get(pair, 0) + requests[pair[0]] * pod_set.count
    if not any(held.values()):
        return
    # A layout lists only the resources that are requested, and only the flavors that are known.
    stand_ins = [
        Workload("w", queue, {resource: 0}, admission=Admission((((resource, flavor),),)))
        for queue, totals in held.items()
        for resource, flavor in totals
    ]
    layout = Layout(evolve(scenario, workloads=stand_ins), group_label_keys=False, skips_zeros=True)
    usage = Usage(layout)
    for q, totals in enumerate(held.values()):
        for (resource, flavor), amount in totals.items():
            usage = usage.plus(q, ((layout.flavor_resource_index[flavor, resource], amount),))
    for fr, (flavor, resource) in enumerate(layout.flavor_resources):
        for n, node in enumerate(layout.nodes):
            used, ceiling = usage.used[fr][n], usage.ceiling(n, fr)
            if n < len(layout.queues) and n not in layout.with_quota[fr]:
                ceiling = 0
            if ceiling is None or used <= ceiling:
                continue
            kind = type(node).__name__
            # A cohort may exist only by name.
            place = notes.places(kind, node.name).get("") or _member(layout, n, notes)
            notes.warn(
                place,
                f"workloads hold {format_quantity(used, resource)} {resource} of flavor {flavor} "
                f"where {kind} {node.name} allows {format_quantity(ceiling, resource)}; "
                "they keep it until they finish or are preempted",
            )


def _member(layout: Layout, cohort: int, notes: Notes) -> Field:
    queue = next(each for q, each in enumerate(layout.queues) if cohort in layout.path[q])
    return notes.place("ClusterQueue", queue.name, "cohort")


def _never_admitted(scenario: Scenario, notes: Notes) -> None:
    # A dump has thousands of workloads, but few that differ.
    alike: dict[object, list[Workload]] = {}
    for each in scenario.workloads:
        alike.setdefault((each.queue, each.pod_sets, bool(each.admission)), []).append(each)
    firsts = scenario.replace(workloads=[first for first, *_ in alike.values()])
    layout = Layout(firsts, group_label_keys=False, skips_zeros=True)
    for w, (first, *others) in enumerate(alike.values()):
        if reason := why_never_admitted(layout, w):
            again = " again" if first.admission else ""
            more = f" (nor can {len(others)} more like it)" if others else ""
            place = notes.place("Workload", first.name, "pod_sets[0].requests")
            notes.warn(place, f"can never be admitted{again}{more}: {reason}")


def lint(scenario: Scenario, notes: Notes) -> None:
    members = Counter(queue.cohort for queue in scenario.queues)
    # A Cohort that the scenario lists brings quota or relatives of its own.
    members.update(name for each in scenario.cohorts for name in (each.name, each.parent))
    for queue in scenario.queues:
        _queue(queue, scenario, members[queue.cohort] == 1, notes)
    for cohort in scenario.cohorts:
        _cohort(cohort, scenario, notes)
    _cut_quota(scenario, notes)
    _never_admitted(scenario, notes)
