"""Random edits for a random scenario."""

from collections.abc import Callable
from random import Random
from typing import Any, get_args

from attrs import evolve

from schedcheck.kueue._api.edits import (
    Edit,
    differences,
    effective,
    local_queue_name,
    object_of,
    updated,
    validate_orders,
)
from schedcheck.kueue._api.spec import (
    ClusterQueue,
    Cohort,
    Quota,
    ReclaimWithinCohort,
    Scenario,
    Taint,
    WithinClusterQueue,
)
from schedcheck.kueue._api.validate import validate
from schedcheck.kueue._model.changing.model import require_modelled
from schedcheck.kueue._scenarios.simpler import cohort_names, quotas_of
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.plugin import InputError

_STOPS = ("Hold", "HoldAndDrain")


def with_edits(random: Random, scenario: Scenario, policy: Policy) -> Scenario:
    """One or two edits. Half of the updates lead to the values that were drawn, not from them."""
    # An edit that every release with edits accepts shows whether this one has them.
    require_modelled(
        evolve(scenario, then=[Edit.delete("Workload", scenario.workloads[0].name)]), policy
    )
    wanted = random.choice((1, 1, 2))
    while len(scenario.then) < wanted:
        edit = random.choice(_KINDS)(random, scenario)
        candidate = evolve(scenario, then=(*scenario.then, edit))
        if edit.verb == "update" and edit.kind != "LocalQueue" and random.randrange(2):
            start = updated(scenario, [edit])
            back = differences(edit.kind, object_of(start, edit), object_of(scenario, edit))
            candidate = evolve(
                start, then=(*scenario.then, edit._with(**back)), faults=scenario.faults
            )
        try:
            validate(candidate)
            require_modelled(candidate, policy)
            validate_orders(candidate)
        except InputError:
            wanted -= bool(scenario.then)
            continue
        scenario = effective(candidate)
    return scenario


def _queue(random: Random, scenario: Scenario) -> ClusterQueue:
    return random.choice(scenario.queues)


def _update(queue: ClusterQueue, **settings: Any) -> Edit:
    return Edit.update("ClusterQueue", queue.name, **settings)


def _other_quotas(random: Random, quotas: tuple[Quota, ...]) -> list[Quota]:
    chosen, setting = random.choice(quotas), random.choice(("nominal", "nominal", *_LIMITS))
    amount: dict[str, Any] = {setting: random.randrange(int(chosen.nominal) + 3)}
    return [evolve(each, **amount) if each is chosen else each for each in quotas]


_LIMITS = ("borrowing_limit", "lending_limit")


def _quota(random: Random, scenario: Scenario) -> Edit:
    owners: list[ClusterQueue | Cohort] = [*scenario.queues, *scenario.cohorts]
    owner = random.choice([each for each in owners if each.quotas])
    return Edit.update(type(owner).__name__, owner.name, quotas=_other_quotas(random, owner.quotas))


def _flavors(random: Random, scenario: Scenario) -> Edit:
    queue = _queue(random, scenario)
    names = list(dict.fromkeys(quota.flavor for quota in queue.quotas))
    kept = random.sample(names, max(len(names) - random.randrange(2), min(len(names), 1)))
    return _update(queue, quotas=[q for name in kept for q in queue.quotas if q.flavor == name])


def _policy(random: Random, scenario: Scenario) -> Edit:
    choices: dict[str, tuple[Any, ...]] = {
        "within_cluster_queue": get_args(WithinClusterQueue),
        "reclaim_within_cohort": get_args(ReclaimWithinCohort),
        "queueing_strategy": ("BestEffortFIFO", "StrictFIFO"),
        "stop_policy": _STOPS,
        **({"weight": (0, 1, 2, 3)} if scenario.fair_sharing else {}),
    }
    setting = random.choice(list(choices))
    return _update(_queue(random, scenario), **{setting: random.choice(choices[setting])})


def _tree(random: Random, scenario: Scenario) -> Edit:
    parent = random.choice((None, *cohort_names(scenario)))
    if scenario.cohorts and random.randrange(2):
        return Edit.update("Cohort", random.choice(scenario.cohorts).name, parent=parent)
    return _update(_queue(random, scenario), cohort=parent)


def _flavor(random: Random, scenario: Scenario) -> Edit:
    name = random.choice(quotas_of(scenario)).flavor
    if scenario.flavors and random.randrange(2):
        return Edit.update("ResourceFlavor", name, node_labels={"pool": "other"})
    return Edit.update("ResourceFlavor", name, node_taints=[Taint("upgrade")])


def _priority(random: Random, scenario: Scenario) -> Edit:
    priorities = [each.priority for each in scenario.workloads]
    return Edit.update(
        "Workload",
        random.choice(scenario.workloads).name,
        priority=random.randint(min(priorities), max(priorities) + 1),
        by_class=random.randrange(4) > 0,
    )


def _local_queue(random: Random, scenario: Scenario) -> Edit:
    name = local_queue_name(random.choice(scenario.workloads))
    return Edit.update("LocalQueue", name, stop_policy=random.choice(_STOPS))


def _comes_or_goes(random: Random, scenario: Scenario) -> Edit:
    objects = [("ClusterQueue", each.name) for each in scenario.queues]
    objects += [("Cohort", each.name) for each in scenario.cohorts]
    objects += [("ResourceFlavor", random.choice(quotas_of(scenario)).flavor)]
    objects += [("LocalQueue", local_queue_name(random.choice(scenario.workloads)))]
    return random.choice((Edit.create, Edit.delete))(*random.choice(objects))


_KINDS: tuple[Callable[[Random, Scenario], Edit], ...] = (
    *[_quota, _policy, _tree, _comes_or_goes] * 2,
    *(_flavors, _flavor, _priority, _local_queue),
)


def exercised_edits(scenario: Scenario) -> list[str]:
    return [
        *(f"{each.verb} {each.kind}" for each in scenario.then),
        *["faults"] * bool(scenario.faults),
    ]
