"""Kueue manifests to a Scenario."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import evolve

from schedcheck.kueue._api.spec import Cohort, Installation, ResourceFlavor, Scenario, Workload
from schedcheck.kueue._api.validate import Invalid, validate
from schedcheck.kueue._manifests.configuration import Configuration, read_configuration
from schedcheck.kueue._manifests.inactive import Activity, on_hold
from schedcheck.kueue._manifests.inventory import Inventory, take_inventory
from schedcheck.kueue._manifests.lint import lint
from schedcheck.kueue._manifests.notes import Notes, listed
from schedcheck.kueue._manifests.queues import read_cohort, read_flavor, read_queue
from schedcheck.kueue._manifests.release import Release, conversions
from schedcheck.kueue._manifests.routing import Routing
from schedcheck.kueue._manifests.timed import with_local_queues, with_waiting
from schedcheck.kueue._manifests.unmodelled import check_queue, refuse_missing_levels
from schedcheck.kueue._manifests.workloads import WorkloadReader
from schedcheck.plugin import InputError, Reading, k8s
from schedcheck.plugin.k8s import Document, Field, by_name, hint, shown

_COSCHEDULING_KINDS = ("KubeSchedulerConfiguration", "Pod", "PodGroup")


def _recurring(workloads: Sequence[Workload], names: Any) -> list[Workload]:
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError(f"--recurring: expected a list of workloads' names, found {shown(names)}")
    known = dict.fromkeys(workload.name for workload in workloads)
    for name in names:
        if name not in known:
            raise InputError(f"--recurring: there is no workload {shown(name)}{hint(name, known)}")
    return [evolve(each, recurring=True) if each.name in names else each for each in workloads]


def _installation(
    inventory: Inventory,
    configuration: Configuration,
    routing: Routing,
    inactive: Mapping[str, str],
    assumed: Sequence[str],
) -> Installation:
    priorities = k8s.priority_classes(inventory["PriorityClass"])
    defaults = "the input has no Configuration, so defaults are assumed, such as no fair sharing"
    return Installation(
        reachable=routing.reachable(),
        pod_priorities={name: priorities[name] for name in by_name(inventory["PriorityClass"])},
        default_priority=priorities[""],
        excluded_prefixes=configuration.excluded_prefixes,
        inactive=inactive,
        waits_for_pods_ready=configuration.waits_for_pods_ready,
        assumptions=(*[defaults] * (configuration.source is None), *assumed),
        read_by=configuration.release.name,
        read_otherwise_by=frozenset(configuration.release.others),
    )


def _sources(inventory: Inventory, configuration: Configuration) -> dict[tuple[str, str], Field]:
    sources = {
        (kind, name): item
        for kind in ("ClusterQueue", "Cohort")
        for name, item in by_name(inventory[kind]).items()
    }
    settings = {"Configuration": configuration.source, "--feature-gates": configuration.gates_flag}
    return sources | {(what, ""): place for what, place in settings.items() if place}


def read(
    documents: Sequence[Document],
    options: Mapping[str, Any],
    release: str | None,
    gates: Mapping[str, bool],
) -> Reading:
    """`options` are those of the command line. The caller adds `then` and `faults` itself.

    `gates` win over those of the manifests. Without a `release`, every version of the API will do.
    """
    notes = Notes()
    inventory = take_inventory(documents, notes)
    configuration = read_configuration(inventory, Release(release), gates, notes)
    if not inventory["ClusterQueue"]:
        kinds = listed(list(dict.fromkeys(shown(each.kind) for each in documents if each.kind)))
        cause = "the input holds no ClusterQueue" + (f", only {kinds}" if kinds else "")
        if any(each.kind in _COSCHEDULING_KINDS for each in documents):
            cause += "; for kube-scheduler and its PodGroups, pass --system coscheduling"
        raise InputError(cause)
    flavors = [read_flavor(*each, notes) for each in by_name(inventory["ResourceFlavor"]).items()]
    cohorts = [read_cohort(*each, notes) for each in by_name(inventory["Cohort"]).items()]
    checks = by_name(inventory["AdmissionCheck"])
    queues = {
        name: read_queue(name, item, checks, notes)
        for name, item in by_name(inventory["ClusterQueue"]).items()
    }
    priority_classes = {}
    for name, item in by_name(inventory["WorkloadPriorityClass"]).items():
        priority_classes[name] = item["value"].integer()
        notes.places("WorkloadPriorityClass", name)[""] = item
    activity = Activity(inventory, notes)
    inactive = {name: why for name in queues if (why := activity.why_inactive(queues[name]))}
    for name in (name for name in queues if name not in inactive):
        check_queue(queues[name], notes)
    routing = Routing(inventory, by_name(inventory["ClusterQueue"]), notes)
    reader = WorkloadReader(inventory, configuration, queues, routing, notes)
    workloads = reader.read(priority_classes)
    assumed = [*activity.assumed(), *conversions(inventory, release, notes)]
    installation = _installation(inventory, configuration, routing, inactive, assumed)
    scenario = Scenario(
        queues.values(),
        _recurring(workloads, options.get("recurring") or ()),
        cohorts=[each for each in cohorts if each != Cohort(each.name)],
        flavors=[each for each in flavors if each != ResourceFlavor(each.name)],
        priority_classes=priority_classes,
        fair_sharing=configuration.fair_sharing,
        gates=configuration.gates,
        deletion=bool(options.get("deletion")),
        retries=bool(options.get("retries")),
        installation=evolve(
            installation,
            may_assume=bool(options.get("assume")),
            unqueued=tuple(reader.unqueued),
            backing_off=frozenset(reader.backing_off),
        ),
    )
    active = [name for name in queues if name not in inactive]
    upset = next((f"--{each}" for each in ("then", "faults") if options.get(each)), "")
    scenario = with_local_queues(scenario, configuration, routing, active, notes, upset=upset)
    slow_pods = bool(options.get("slow_pods"))
    scenario = with_waiting(scenario, configuration, notes, slow_pods=slow_pods, upset=upset)
    scenario = on_hold(scenario, inactive)
    refuse_missing_levels(scenario, inventory, notes)
    if not options.get("assume"):
        notes.raise_refusals()
    try:
        validate(scenario)
    except Invalid as fault:
        raise notes.locate(fault) from None
    lint(scenario, notes)
    return Reading(
        evolve(scenario, assumptions=notes.assumptions()),
        tuple(dict.fromkeys(notes.warnings)),
        _sources(inventory, configuration),
        frozenset(configuration.release.consulted),
    )
