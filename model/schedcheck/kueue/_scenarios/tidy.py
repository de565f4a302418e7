"""A counterexample's scenario without what its run never touches, and with plain names."""

from collections.abc import Iterable
from typing import Any

from attrs import evolve

from schedcheck.kueue._api.edits import Edit, effective, local_queue_name
from schedcheck.kueue._api.spec import PodSet, Quota, Scenario, Workload
from schedcheck.kueue._scenarios.simpler import cohort_names, mapped, quotas_of
from schedcheck.kueue._scenarios.timed import with_plain_local_queues
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.plugin import Trace


def tidy(scenario: Scenario, trace: Trace[State, Step], *, rename: bool) -> Scenario:
    touched = {w for state in trace.states for w in state.live}
    scenario = evolve(scenario, workloads=[scenario.workloads[w] for w in sorted(touched)])
    scenario = effective(scenario)
    return with_plain_local_queues(_renamed(_plain_resources(scenario))) if rename else scenario


def _numbered(names: Iterable[str], prefix: str) -> dict[Any, Any]:
    return {name: f"{prefix}{n}" for n, name in enumerate(names, start=1)}


def _renamed(scenario: Scenario) -> Scenario:
    """Workloads keep their alphabetical order, which breaks ties."""
    inner = {cohort.name for cohort in scenario.cohorts if cohort.parent}
    top_first = sorted(cohort_names(scenario), key=inner.__contains__)
    cohorts = _numbered(top_first[1:], "c")
    cohorts.update(dict.fromkeys(top_first[:1], "root"))
    cohorts[None] = None
    queues = _numbered((queue.name for queue in scenario.queues), "q")
    workloads = sorted(scenario.workloads, key=lambda each: each.name)
    # Only an edit of a LocalQueue tells the namespaces of one ClusterQueue apart.
    several = len(set(map(local_queue_name, workloads))) > len({each.queue for each in workloads})
    apart = several and any(each.kind == "LocalQueue" for each in scenario.then)
    given = dict.fromkeys((each.namespace for each in workloads), "default")
    namespaces = _numbered(given, "ns") if apart else given
    names = {
        "Cohort": cohorts,
        "ClusterQueue": queues,
        "Workload": _numbered((each.name for each in workloads), "w"),
        "LocalQueue": {
            local_queue_name(each): f"{namespaces[each.namespace]}/{queues[each.queue]}"
            for each in workloads
        },
    }

    def renamed(edit: Edit) -> Edit:
        values = [(k, cohorts[v] if k in ("cohort", "parent") else v) for k, v in edit.settings]
        name = names[edit.kind][edit.name] if edit.kind in names else edit.name
        return evolve(edit, name=name, settings=tuple(values))

    return evolve(
        scenario,
        then=map(renamed, scenario.then),
        queues=[evolve(q, name=queues[q.name], cohort=cohorts[q.cohort]) for q in scenario.queues],
        cohorts=[
            evolve(c, name=cohorts[c.name], parent=cohorts[c.parent]) for c in scenario.cohorts
        ],
        workloads=[
            evolve(
                each,
                name=f"w{n}",
                namespace=namespaces[each.namespace],
                queue=queues[each.queue],
                pod_sets=_plain_pod_sets(each),
            )
            for n, each in enumerate(workloads, start=1)
        ],
    )


def _plain_pod_sets(workload: Workload) -> tuple[PodSet, ...]:
    first, *others = workload.pod_sets
    return workload.pod_sets if others else (evolve(first, name="main"),)


def _plain_resources(scenario: Scenario) -> Scenario:
    """A lone flavor becomes `default`, and a lone resource `cpu`."""
    quotas = quotas_of(scenario)
    pod_sets = [pod_set for each in scenario.workloads for pod_set in each.pod_sets]
    if any(each.admission for each in scenario.workloads):
        return scenario
    plain: dict[str, Any] = {}
    named = any(check.on_flavors for q in scenario.queues for check in q.admission_checks)
    named |= any(each.kind == "ResourceFlavor" for each in scenario.then)
    if len({quota.flavor for quota in quotas}) == 1 and not (scenario.flavors or named):
        plain["flavor"] = Quota(0).flavor
    requested = {resource for each in pod_sets for resource, _ in each.requests}
    if len(requested | {quota.resource for quota in quotas}) == len(requested) == 1:
        plain["resource"] = Quota(0).resource
    return mapped(
        scenario,
        lambda quota: evolve(quota, **plain),
        lambda requests: {plain.get("resource", r): amount for r, amount in requests.items()},
    )
