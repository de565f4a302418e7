"""Settings that are valid, but do nothing or are unlikely to do what their author meant."""

from collections import Counter
from collections.abc import Collection

from schedcheck.kueue._api.spec import ClusterQueue, Cohort, Scenario, resource_groups
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.plugin.k8s import closest, condition, shown

_DEFAULT = ClusterQueue("default")
# Each suggestion compares a name with every defined flavor, so their number is bounded.
_MAX_HINTS = 10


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
    if (inactive := condition(item, "Active", "False")) and queue.stop_policy == "None":
        notes.warn(inactive, "Kueue reports that the queue is not active")
        notes.assume(item, "a ClusterQueue that Kueue reports as inactive is active")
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


def _undefined_flavors(scenario: Scenario, defined: Collection[str], notes: Notes) -> None:
    missing: set[str] = set()
    nodes: list[ClusterQueue | Cohort] = [*scenario.queues, *scenario.cohorts]
    for node in nodes:
        for index, quota in enumerate(node.quotas):
            if quota.flavor not in defined and quota.flavor not in missing:
                missing.add(quota.flavor)
                meant = len(missing) <= _MAX_HINTS and closest(quota.flavor, defined, 0.8)
                notes.warn(
                    notes.place(type(node).__name__, node.name, f"quotas[{index}].flavor"),
                    f"the ResourceFlavor {shown(quota.flavor)} is not in the input; it is taken "
                    "to have no labels or taints" + (f". Did you mean {meant}?" if meant else ""),
                )


def _uncovered_requests(scenario: Scenario, notes: Notes) -> None:
    covered = {queue.name: {quota.resource for quota in queue.quotas} for queue in scenario.queues}
    for workload in scenario.workloads:
        for index, pod_set in enumerate(workload.pod_sets):
            for resource, amount in pod_set.requests:
                if amount and pod_set.count and resource not in covered[workload.queue]:
                    notes.warn(
                        notes.place("Workload", workload.name, f"pod_sets[{index}].requests"),
                        f"can never be admitted: {workload.queue} has no quota for {resource}",
                    )


def lint(scenario: Scenario, defined_flavors: Collection[str], notes: Notes) -> None:
    members = Counter(queue.cohort for queue in scenario.queues)
    # A Cohort that the scenario lists brings quota or relatives of its own.
    members.update(name for each in scenario.cohorts for name in (each.name, each.parent))
    for queue in scenario.queues:
        _queue(queue, scenario, members[queue.cohort] == 1, notes)
    for cohort in scenario.cohorts:
        _cohort(cohort, scenario, notes)
    _undefined_flavors(scenario, defined_flavors, notes)
    _uncovered_requests(scenario, notes)
