"""A scenario as tables, and a state as gauges on the cohort tree."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from attrs import fields

from schedcheck.kueue._api.spec import (
    ClusterQueue,
    Cohort,
    Quota,
    ResourceFlavor,
    Scenario,
    Workload,
)
from schedcheck.kueue._explain.words import Words, listed, requests_text, share_text
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._scheduler.quota_views import QuotaInfo
from schedcheck.kueue._scheduler.state import State
from schedcheck.plugin import Gauge, Holder, Table, format_quantity

_SETTINGS = {
    "queueing_strategy": "queueingStrategy",
    "within_cluster_queue": "withinClusterQueue",
    "reclaim_within_cohort": "reclaimWithinCohort",
    "borrow_within_cohort": "borrowWithinCohort",
    "max_priority_threshold": "maxPriorityThreshold",
    "when_can_borrow": "whenCanBorrow",
    "when_can_preempt": "whenCanPreempt",
    "preference": "preference",
    "weight": "weight",
    "stop_policy": "stopPolicy",
}


def tables(scenario: Scenario) -> tuple[Table, ...]:
    nodes: list[ClusterQueue | Cohort] = [*scenario.queues, *scenario.cohorts]
    flavored = len({quota.flavor for node in nodes for quota in node.quotas}) > 1
    asked = {"pods"} | {r for w in scenario.workloads for p in w.pod_sets for r, _ in p.requests}

    def row(node: ClusterQueue | Cohort, parent: str | None) -> tuple[str, ...]:
        quotas = (_quota(each, flavored) for each in node.quotas if each.resource in asked)
        return node.name, parent or "", ", ".join(quotas), ", ".join(_settings(node))

    def workload(each: Workload) -> tuple[str, ...]:
        return (
            each.name,
            each.namespace if each.namespace != "default" else "",
            each.queue,
            requests_text(each),
            str(each.priority),
            ", ".join(_remarks(each)),
        )

    sharing = f"on, with {listed(scenario.fair_sharing)}" if scenario.fair_sharing else "off"
    flavors = [(each.name, ", ".join(_of_flavor(each))) for each in scenario.flavors]
    configuration = [("fairSharing", sharing)]
    configuration += _waiting(scenario)
    configuration += [(gate, str(on).lower()) for gate, on in scenario.gates]
    found = (
        _table("Configuration", ("Setting", "Value"), configuration),
        _table(
            "ResourceFlavors",
            ("ResourceFlavor", "Settings"),
            [(name, settings) for name, settings in flavors if settings],
        ),
        _table(
            "Cohorts",
            ("Cohort", "Parent", "Nominal quota", "Settings"),
            [row(each, each.parent) for each in scenario.cohorts],
        ),
        _table(
            "ClusterQueues",
            ("ClusterQueue", "Cohort", "Nominal quota", "Settings"),
            [row(each, each.cohort) for each in scenario.queues],
        ),
        _table(
            "Workloads",
            ("Workload", "Namespace", "ClusterQueue", "Requests", "Priority", "Remarks"),
            [workload(each) for each in scenario.workloads],
        ),
    )
    return tuple(table for table in found if table.rows)


def _table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    used = [column for column in range(len(header)) if any(row[column] for row in rows)]
    return Table(
        title, tuple(header[c] for c in used), tuple(tuple(row[c] for c in used) for row in rows)
    )


def _quota(quota: Quota, flavored: bool) -> str:
    limits = [
        f"{name} {format_quantity(limit, quota.resource)}"
        for name, limit in (
            ("borrowingLimit", quota.borrowing_limit),
            ("lendingLimit", quota.lending_limit),
        )
        if limit is not None
    ]
    text = f"{format_quantity(quota.nominal, quota.resource)} {quota.resource}"
    return text + f" in {quota.flavor}" * flavored + f" ({', '.join(limits)})" * bool(limits)


def _settings(node: ClusterQueue | Cohort) -> Iterator[str]:
    """Those that are not the API's defaults."""
    for field in fields(type(node)):
        value: Any = getattr(node, field.name)
        if field.name in _SETTINGS and value != field.default:
            shown = f"{float(value):g}" if field.name == "weight" else value
            yield f"{_SETTINGS[field.name]}: {shown}"
    if isinstance(node, ClusterQueue):
        if node._stated_preference == "BorrowingOverPreemption":
            yield "preference: BorrowingOverPreemption"
        if node.local_queues:
            names = (
                each.name + f" (weight {float(each.weight):g})" * (each.weight != 1)
                for each in node.local_queues
            )
            yield f"admission fair sharing among {listed(names)}"
        if node.admission_checks:
            yield f"admissionChecks: {listed(check.name for check in node.admission_checks)}"


def _waiting(scenario: Scenario) -> list[tuple[str, str]]:
    settings = scenario.wait_for_pods_ready
    parts = ["blockAdmission"] * settings.block_admission
    if scenario.slow_pods:
        parts += ["pods may miss the timeout", f"timestamp: {settings.timestamp}"]
        if settings.backoff_limit_count is not None:
            parts.append(f"backoffLimitCount: {settings.backoff_limit_count}")
    return [("waitForPodsReady", ", ".join(parts))] if parts else []


def _of_flavor(flavor: ResourceFlavor) -> Iterator[str]:
    yield from (f"label {key}={value}" for key, value in flavor.node_labels)
    yield from (f"taint {each.key}:{each.effect}" for each in flavor.node_taints)
    yield from (f"tolerates {each.key or 'every taint'}" for each in flavor.tolerations)
    if flavor.topology:
        yield f"topology {flavor.topology}"


def _remarks(workload: Workload) -> Iterable[str]:
    remarks = ["submitted again whenever it finishes"] * workload.recurring
    if workload.local_queue:
        remarks.append(f"in LocalQueue {workload.local_queue}")
    if workload.after_eviction != "requeued":
        remarks.append(f"{workload.after_eviction} once evicted")
    if workload.admission:
        remarks.append(f"{workload.admission.status} at the start")
    elif workload.exists:
        remarks.append("queued at the start")
    for pod_set in workload.pod_sets:
        remarks += [f"selects {key}={value}" for key, value in pod_set.node_selector]
        remarks += [f"tolerates {each.key or 'every taint'}" for each in pod_set.tolerations]
        remarks += ["has a node affinity"] * bool(pod_set.node_affinity)
        remarks += [f"topology {pod_set.topology}"] * bool(pod_set.topology)
    return dict.fromkeys(remarks)


def holders(model: KueueModel, state: State) -> tuple[Holder, ...]:
    layout, usage = model.layout, model.decisions.usage(state.holding)
    words = Words(layout)

    def holder(node: int) -> Holder:
        gauges = []
        for fr in range(len(layout.flavor_resources)):
            used, quota = usage.used[fr][node], layout.subtree_quota[fr][node]
            stated = any(
                (q.flavor, q.resource) == layout.flavor_resources[fr]
                for q in layout.nodes[node].quotas
            )
            if stated or node >= len(layout.queues):
                text = f"{words.number(fr, used)} of {words.number(fr, quota)}"
                gauges.append(Gauge(words.flavor_resource(fr), float(used), float(quota), text))
        parent, share = layout.parent[node], None
        if parent is not None and model.scenario.fair_sharing:
            share = share_text(QuotaInfo(model.decisions.snapshot(state), usage, node).share)
        return Holder(label(node), None if parent is None else label(parent), tuple(gauges), share)

    def label(node: int) -> str:
        # A cohort and a ClusterQueue may have the same name.
        name = words.node(node)
        clash = node >= len(layout.queues) and any(queue.name == name for queue in layout.queues)
        return f"{name} (cohort)" if clash else name

    # The queue without a name holds the workloads that are in none.
    named = (n for n, node in enumerate(layout.nodes) if node.name)
    return tuple(map(holder, sorted(named, key=lambda n: layout.path[n][::-1])))
