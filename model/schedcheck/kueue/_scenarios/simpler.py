"""Scenarios that are one step simpler than a given one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import combinations, compress, islice, product
from math import gcd, lcm
from typing import Any, TypeVar

from attrs import evolve, fields

from schedcheck.kueue._api.edits import Edit, effective, updated, with_quotas
from schedcheck.kueue._api.spec import (
    ClusterQueue,
    Cohort,
    PodSet,
    Quota,
    Scenario,
    WaitForPodsReady,
    Workload,
)
from schedcheck.kueue._scenarios.timed import all_placed, settings_in, simpler_in_time
from schedcheck.plugin import Amount, parse_quantity

T = TypeVar("T")
Node = TypeVar("Node", ClusterQueue, Cohort)

# Every smaller whole number is tried up to here; above it, halves and one less.
SMALL = 12
_NO_SETTINGS = ("priority", "cohorts", "assumptions", "local_queue")
_WEAKER = {"Any": "LowerPriority", "LowerOrNewerEqualPriority": "LowerPriority"}


def simpler(scenario: Scenario, *, keep_configuration: bool) -> Iterator[Scenario]:
    """The boldest first. Each is smaller by `size`, so shrinking ends."""
    limit = size(scenario)
    for candidate in map(effective, _candidates(scenario, keep_configuration)):
        if size(candidate := all_placed(candidate)) < limit:
            yield candidate


def size(scenario: Scenario) -> tuple[int, ...]:
    nodes: list[ClusterQueue | Cohort] = [*scenario.queues, *scenario.cohorts]
    quotas = quotas_of(scenario)
    pod_sets = [pod_set for each in scenario.workloads for pod_set in each.pod_sets]
    parts = [scenario, *nodes, *quotas, *scenario.workloads, *pod_sets]
    amounts = [amount for each in pod_sets for _, amount in each.requests]
    amounts += [x or 0 for q in quotas for x in (q.nominal, q.borrowing_limit, q.lending_limit)]
    amounts += [node.weight for node in nodes] + [each.count for each in pod_sets]
    thresholds = [queue.max_priority_threshold or 0 for queue in scenario.queues]
    policies = [(q.within_cluster_queue, q.reclaim_within_cohort) for q in scenario.queues]
    return (
        len(scenario.workloads),
        len(scenario.queues) + len(scenario.then),
        len(cohort_names(scenario)),
        len(pod_sets),
        len(quotas) + sum(len(each.requests) for each in pod_sets),
        sum(len(list(_settings(part))) for part in parts)
        + settings_in(scenario)
        + len((*scenario.gates, *scenario.flavors, *scenario.cohorts))
        + (len(scenario.fair_sharing) == 1)
        + sum(len(each.settings) for each in scenario.then)
        + scenario.faults
        + sum(setting in _WEAKER for pair in policies for setting in pair),
        sum(amount.denominator - 1 for amount in amounts),
        sum(amount.numerator for amount in amounts),
        sum(abs(p) * 2 + (p < 0) for p in (*(w.priority for w in scenario.workloads), *thresholds)),
    )


def quotas_of(scenario: Scenario) -> list[Quota]:
    nodes: list[ClusterQueue | Cohort] = [*scenario.queues, *scenario.cohorts]
    later = (quota for each in scenario.then for quota in each._get("quotas", ()))
    return [*(quota for node in nodes for quota in node.quotas), *later]


def cohort_names(scenario: Scenario) -> list[str]:
    names = [q.cohort for q in scenario.queues]
    names += [name for cohort in scenario.cohorts for name in (cohort.name, cohort.parent)]
    names += [e._get("cohort") or e._get("parent") for e in scenario.then]
    names += [each.name for each in scenario.then if each.kind == "Cohort"]
    return [name for name in dict.fromkeys(names) if name]


def _settings(part: Any) -> Iterator[tuple[str, Any]]:
    """The optional fields that differ from their defaults, with those defaults."""
    for field in fields(type(part)):
        if field.kw_only and field.eq and field.name not in _NO_SETTINGS:
            default = field.converter(field.default) if field.converter else field.default
            if getattr(part, field.name) != default:
                yield field.alias, default


def _reset(part: T) -> Iterator[T]:
    return (evolve(part, **{name: default}) for name, default in _settings(part))  # type: ignore[misc]


def _without_one(items: Sequence[T]) -> Iterator[tuple[T, ...]]:
    return ((*items[:i], *items[i + 1 :]) for i in reversed(range(len(items))))


def _one_changed(items: Sequence[T], change: Callable[[T], Iterator[T]]) -> Iterator[tuple[T, ...]]:
    for i, item in enumerate(items):
        yield from ((*items[:i], changed, *items[i + 1 :]) for changed in change(item))


def _lower(amount: Amount, lowest: int = 0) -> Iterator[Amount]:
    whole = -(-amount // 1)
    yield from range(lowest, min(whole, SMALL))
    if whole > SMALL:
        yield from (whole - (whole >> shift) for shift in range(1, whole.bit_length()))
    if whole != amount:
        yield whole


def _candidates(scenario: Scenario, keep_configuration: bool) -> Iterator[Scenario]:
    workloads = scenario.workloads
    yield from (evolve(scenario, workloads=fewer) for fewer in _without_one(workloads))
    yield from (evolve(scenario, faults=fewer) for fewer in range(scenario.faults))
    if keep_configuration:
        # Requests and priorities stay too: they are in the user's units and priority classes.
        yield from (evolve(scenario, deletion=False), evolve(scenario, retries=False))
        if scenario.wait_for_pods_ready.block_admission:
            yield evolve(scenario, slow_pods=False)
        else:
            yield evolve(scenario, slow_pods=False, wait_for_pods_ready=WaitForPodsReady())
        changes = _one_changed(workloads, _fewer_pod_sets)
        yield from (evolve(scenario, workloads=each) for each in changes)
        return
    yield from _simpler_edits(scenario)
    yield from _smaller_trees(scenario)
    resources = dict.fromkeys(quota.resource for quota in quotas_of(scenario))
    for name in resources:
        if heir := next((each for each in resources if each != name), None):
            yield _without_resource(scenario, name, heir)
    for name in dict.fromkeys(quota.flavor for quota in quotas_of(scenario)):
        yield _without_flavor(scenario, name)
    yield from _reset(scenario)
    yield from simpler_in_time(scenario)
    # Both strategies are the default, so naming one is a setting.
    yield evolve(scenario, fair_sharing=bool(scenario.fair_sharing))
    yield from (evolve(scenario, gates=x) for x in _without_one(scenario.gates))
    yield from (evolve(scenario, flavors=x) for x in _without_one(scenario.flavors))
    yield from (evolve(scenario, cohorts=x) for x in _without_one(scenario.cohorts))
    yield from _rescaled(scenario)
    yield from (evolve(scenario, queues=x) for x in _one_changed(scenario.queues, _queue))
    yield from (evolve(scenario, cohorts=x) for x in _one_changed(scenario.cohorts, _node))
    yield from (evolve(scenario, workloads=x) for x in _one_changed(workloads, _workload))
    yield from _lowered_together(scenario)


def _simpler_edits(scenario: Scenario) -> Iterator[Scenario]:
    """An edit is dropped, is made before the start, or changes less."""

    def less(edit: Edit) -> Iterator[Edit]:
        yield from (evolve(edit, settings=fewer) for fewer in _without_one(edit.settings))
        yield from (edit._with(quotas=x) for x in _one_changed(edit._get("quotas", ()), _quota))

    yield from (evolve(scenario, then=fewer) for fewer in _without_one(scenario.then))
    for edit in scenario.then:
        others = [each for each in scenario.then if each is not edit]
        yield evolve(updated(scenario, [edit]), then=others, faults=scenario.faults)
    yield from (evolve(scenario, then=each) for each in _one_changed(scenario.then, less))


def _smaller_trees(scenario: Scenario) -> Iterator[Scenario]:
    for queue in reversed(scenario.queues):
        others = [each for each in scenario.queues if each is not queue]
        # Its workloads may do as well in another queue, and its quota with another owner.
        for heir in others:
            moved = [
                evolve(w, queue=heir.name) if w.queue == queue.name else w
                for w in scenario.workloads
            ]
            richer = [_with_quotas(heir, queue.quotas) if each is heir else each for each in others]
            yield evolve(scenario, queues=others, workloads=moved)
            yield evolve(scenario, queues=richer, workloads=moved)
    known = {cohort.name: cohort for cohort in scenario.cohorts}
    for name in cohort_names(scenario):
        gone = known.get(name, Cohort(name))
        queues = [evolve(q, cohort=gone.parent) if q.cohort == name else q for q in scenario.queues]
        cohorts = [
            evolve(each, parent=gone.parent) if each.parent == name else each
            for each in scenario.cohorts
            if each is not gone
        ]
        yield evolve(scenario, queues=queues, cohorts=cohorts)
        if (
            gone.parent
            and gone.quotas
            and not (up := known.get(gone.parent, Cohort(gone.parent))).quotas
        ):
            rest = [each for each in cohorts if each.name != up.name]
            yield evolve(scenario, queues=queues, cohorts=[*rest, evolve(up, quotas=gone.quotas)])
        heirs = product(range(len(queues)), repeat=len(gone.quotas)) if gone.quotas else ()
        whole = [(q,) * len(gone.quotas) for q in range(len(queues)) if gone.quotas]
        for will in dict.fromkeys((*whole, *islice(heirs, SMALL))):
            richer = [
                _with_quotas(each, compress(gone.quotas, (heir == q for heir in will)))
                for q, each in enumerate(queues)
            ]
            yield evolve(scenario, queues=richer, cohorts=cohorts)
            emptied = [evolve(c, quotas=()) if c is gone else c for c in scenario.cohorts]
            kept = [
                evolve(r, cohort=q.cohort) for r, q in zip(richer, scenario.queues, strict=True)
            ]
            yield evolve(scenario, queues=kept, cohorts=emptied)


def _with_quotas(heir: ClusterQueue, quotas: Iterable[Quota]) -> ClusterQueue:
    left = {(quota.flavor, quota.resource): quota.nominal for quota in quotas}
    return evolve(
        heir,
        quotas=[
            evolve(q, nominal=q.nominal + left.get((q.flavor, q.resource), 0)) for q in heir.quotas
        ],
    )


def mapped(
    scenario: Scenario,
    quota: Callable[[Quota], Quota | None],
    requests: Callable[[dict[str, Amount]], dict[str, Amount]],
) -> Scenario:
    """Every quota and every pod set's requests changed. A quota that becomes None is dropped."""

    def node(owner: Node) -> Node:
        return evolve(owner, quotas=[x for each in owner.quotas if (x := quota(each))])

    def pod_set(each: PodSet) -> PodSet:
        return evolve(each, requests=requests(dict(each.requests)))

    return evolve(
        scenario,
        queues=[node(each) for each in scenario.queues],
        cohorts=[node(each) for each in scenario.cohorts],
        then=with_quotas(scenario.then, quota),
        workloads=[evolve(w, pod_sets=[*map(pod_set, w.pod_sets)]) for w in scenario.workloads],
    )


def _without_flavor(scenario: Scenario, name: str) -> Scenario:
    return mapped(scenario, lambda quota: None if quota.flavor == name else quota, dict)


def _without_resource(scenario: Scenario, name: str, heir: str) -> Scenario:
    """A pod set that asks for nothing else asks for `heir` instead."""

    def requests(asked: dict[str, Amount]) -> dict[str, Amount]:
        rest = {resource: amount for resource, amount in asked.items() if resource != name}
        return rest or dict(zip([heir], asked.values(), strict=False))

    return mapped(scenario, lambda quota: None if quota.resource == name else quota, requests)


def _converted(scenario: Scenario, resource: str, convert: Callable[[Amount], Amount]) -> Scenario:
    def quota(each: Quota) -> Quota:
        amounts: dict[str, Any] = {
            name: convert(amount)
            for name in ("nominal", "borrowing_limit", "lending_limit")
            if each.resource == resource and (amount := getattr(each, name)) is not None
        }
        return evolve(each, **amounts)

    return mapped(
        scenario,
        quota,
        lambda asked: {
            r: (convert(x) or min(x, 1)) if r == resource else x for r, x in asked.items()
        },
    )


def _rescaled(scenario: Scenario) -> Iterator[Scenario]:
    """All priorities, or all amounts of one resource, made smaller in step."""
    thresholds = [q.max_priority_threshold for q in scenario.queues]
    levels = sorted(
        {w.priority for w in scenario.workloads} | {t for t in thresholds if t is not None}
    )
    yield evolve(
        scenario,
        workloads=[evolve(w, priority=levels.index(w.priority)) for w in scenario.workloads],
        queues=[
            q if t is None else evolve(q, max_priority_threshold=levels.index(t))
            for q, t in zip(scenario.queues, thresholds, strict=True)
        ],
    )
    amounts: dict[str, list[Amount]] = {}
    for quota in quotas_of(scenario):
        amounts.setdefault(quota.resource, []).append(quota.nominal)
    for pod_set in (each for workload in scenario.workloads for each in workload.pod_sets):
        for resource, amount in pod_set.requests:
            amounts.setdefault(resource, []).append(amount)
    for resource, found in amounts.items():
        common = Fraction(
            reduce(gcd, (x.numerator for x in found)), reduce(lcm, (x.denominator for x in found))
        )
        for unit in filter(None, (common, *(Fraction(max(found), n) for n in range(1, SMALL)))):
            if unit > 1 or unit is common:
                yield _converted(scenario, resource, lambda x, u=unit: round(x / u))  # type: ignore[misc]


def _node(node: Node) -> Iterator[Node]:
    yield from _reset(node)
    for flavor in dict.fromkeys(quota.flavor for quota in node.quotas):
        yield evolve(node, quotas=[quota for quota in node.quotas if quota.flavor != flavor])
    yield from (evolve(node, quotas=each) for each in _one_changed(node.quotas, _quota))
    yield from (evolve(node, weight=weight) for weight in _lower(node.weight))


def _queue(queue: ClusterQueue) -> Iterator[ClusterQueue]:
    yield evolve(queue, borrow_within_cohort="Never", max_priority_threshold=None)
    yield from _node(queue)
    for name in ("within_cluster_queue", "reclaim_within_cohort"):
        weaker: dict[str, Any] = {name: _WEAKER.get(getattr(queue, name))}
        if weaker[name]:
            yield evolve(queue, **weaker)
    for threshold in _lower(abs(queue.max_priority_threshold or 0)):
        yield evolve(queue, max_priority_threshold=int(threshold))


def _quota(quota: Quota) -> Iterator[Quota]:
    yield from _reset(quota)
    for name in ("nominal", "borrowing_limit", "lending_limit"):
        for amount in _lower(getattr(quota, name) or 0):
            lowered: dict[str, Any] = {name: amount}
            yield evolve(quota, **lowered)


def _fewer_pod_sets(workload: Workload) -> Iterator[Workload]:
    yield evolve(workload, recurring=False)
    if len(workload.pod_sets) > 1 and not workload.admission:
        yield from (evolve(workload, pod_sets=fewer) for fewer in _without_one(workload.pod_sets))


def _workload(workload: Workload) -> Iterator[Workload]:
    yield from _reset(workload)
    yield from _fewer_pod_sets(workload)
    if len(workload.pod_sets) > 1 and not workload.admission:
        totals: dict[str, Amount] = {}
        for pod_set in workload.pod_sets:
            for resource, amount in pod_set.requests:
                totals[resource] = parse_quantity(
                    Fraction(totals.get(resource, 0) + amount * pod_set.count)
                )
        yield evolve(workload, pod_sets=totals)
    yield from (evolve(workload, pod_sets=x) for x in _one_changed(workload.pod_sets, _pod_set))
    yield from (evolve(workload, priority=int(p)) for p in _lower(abs(workload.priority)))


def _pod_set(pod_set: PodSet) -> Iterator[PodSet]:
    requests = dict(pod_set.requests)
    yield from _reset(pod_set)
    yield from (evolve(pod_set, count=int(count)) for count in _lower(pod_set.count, 1))
    if len(requests) > 1:
        yield from (evolve(pod_set, requests=fewer) for fewer in _without_one(pod_set.requests))
    for resource, amount in requests.items():
        yield from (evolve(pod_set, requests=requests | {resource: x}) for x in _lower(amount, 1))


def _lowered_together(scenario: Scenario) -> Iterator[Scenario]:
    """One quota and one or two requests, each lower by one: a tight fit survives only so."""

    def quota_less(node: Node) -> Iterator[Node]:
        def less(quota: Quota) -> Iterator[Quota]:
            return (evolve(quota, nominal=quota.nominal - 1) for _ in range(quota.nominal >= 1))

        return (evolve(node, quotas=each) for each in _one_changed(node.quotas, less))

    def request_less(workload: Workload) -> Iterator[Workload]:
        def less(pod_set: PodSet) -> Iterator[PodSet]:
            for resource, amount in pod_set.requests:
                if amount >= 2:
                    yield evolve(pod_set, requests=dict(pod_set.requests) | {resource: amount - 1})

        return (evolve(workload, pod_sets=each) for each in _one_changed(workload.pod_sets, less))

    poorer = [evolve(scenario, queues=x) for x in _one_changed(scenario.queues, quota_less)]
    poorer += [evolve(scenario, cohorts=x) for x in _one_changed(scenario.cohorts, quota_less)]
    singles = list(_one_changed(scenario.workloads, request_less))
    pairs = [
        tuple(x if y is old else y for x, y, old in zip(a, b, scenario.workloads, strict=True))
        for a, b in combinations(singles if len(singles) <= 4 else (), 2)
    ]
    for workloads in (*singles, *pairs):
        yield from (evolve(each, workloads=workloads) for each in poorer)
