"""ClusterQueues, Cohorts and ResourceFlavors."""

from collections.abc import Mapping
from typing import Any, get_args

from schedcheck.kueue._api import spec as _spec
from schedcheck.kueue._api.spec import AdmissionCheck, ClusterQueue, Cohort, Quota, ResourceFlavor
from schedcheck.kueue._api.validate import EFFECTS, PREFERENCE_RULE, tries_every_flavor
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.plugin import Amount, format_quantity, round_up
from schedcheck.plugin.k8s import Field, selector_terms, shown

_QUEUE_FIELDS = """admissionChecksStrategy admissionScope concurrentAdmissionPolicy fairSharing
    flavorFungibility namespaceSelector preemption queueingStrategy resourceGroups stopPolicy"""
_AMOUNTS = {
    "nominal": "nominalQuota",
    "borrowing_limit": "borrowingLimit",
    "lending_limit": "lendingLimit",
}


def _amount(field: Field, resource: str, notes: Notes) -> Amount:
    written = field.quantity()
    amount = round_up(resource, written)
    if amount != written:
        notes.warn(field, f"Kueue rounds {field.value} up to {format_quantity(amount)}")
    return amount


def _quotas(groups: Field, places: dict[str, Field], notes: Notes) -> list[Quota]:
    places["quotas"] = groups
    quotas: list[Quota] = []
    seen: set[tuple[str, str]] = set()

    def once(kind: str, field: Field) -> str:
        name = field.text()
        if (kind, name) in seen:
            raise field.error(f"the {kind} {shown(name)} is listed twice in resourceGroups")
        seen.add((kind, name))
        return name

    for group in groups:
        group.only("coveredResources flavors")
        covered = [once("resource", each) for each in group["coveredResources"].some()]
        for flavor in group["flavors"].some():
            name = once("flavor", flavor.only("name resources")["name"])
            entries = [
                each.only(f"name {' '.join(_AMOUNTS.values())}") for each in flavor["resources"]
            ]
            if [entry["name"].text() for entry in entries] != covered:
                cause = f"must list coveredResources, in the same order: {', '.join(covered)}"
                raise flavor["resources"].error(cause)
            for resource, entry in zip(covered, entries, strict=True):
                at = f"quotas[{len(quotas)}]"
                places[at], places[f"{at}.flavor"] = entry, flavor["name"]
                amounts = {}
                for attribute, key in _AMOUNTS.items():
                    field = entry[key]
                    if field.present or attribute == "nominal":
                        places[f"{at}.{attribute}"] = field
                        amounts[attribute] = _amount(field, resource, notes)
                quotas.append(Quota(resource=resource, flavor=name, **amounts))
    return quotas


def _flavors_checked(flavors: Field, spec: Field, notes: Notes) -> list[str]:
    """Kueue rejects a new queue that names a flavor it lacks here, but keeps an old one."""
    offered = {each["name"].value for group in spec["resourceGroups"] for each in group["flavors"]}
    is_live = Field.of(spec.document)["metadata"]["uid"].present
    names = []
    for each in flavors:
        if is_live and each.text() not in offered:
            notes.warn(each, "does nothing, because the queue has no such flavor")
        else:
            names.append(each.text())
    return names


def _checks(
    spec: Field, defined: Mapping[str, Field], places: dict[str, Field], notes: Notes
) -> list[AdmissionCheck]:
    strategy = spec["admissionChecksStrategy"].only("admissionChecks")
    rules = [rule.only("name onFlavors") for rule in strategy["admissionChecks"]]
    if rules and list(spec["admissionChecks"]):
        raise strategy.error("cannot be used together with admissionChecks")
    checks: list[AdmissionCheck] = []
    named = [(name, strategy["onFlavors"]) for name in spec["admissionChecks"]]
    for field, flavors in (*named, *((rule["name"], rule["onFlavors"]) for rule in rules)):
        on_flavors = _flavors_checked(flavors, spec, notes)
        if flavors.value and not on_flavors:
            continue
        at = f"admission_checks[{len(checks)}]"
        places[at] = field
        if flavors.present:
            places[f"{at}.on_flavors"] = flavors
        name, controller = field.text(), _spec.PROVISIONING
        if name in defined:
            check = defined[name]["spec"].only("controllerName parameters retryDelayMinutes")
            controller = check["controllerName"].text()
        checks.append(AdmissionCheck(name, controller, on_flavors))
    return checks


def _spec_with(item: Field, fields: str, parent: str, renamed: str) -> Field:
    """The object's spec, whose field `parent` is called `renamed` in another API version."""
    spec = item["spec"]
    if spec[renamed].present:
        raise spec[renamed].error(f"is called {parent} in {item.document.version}")
    return spec.only(f"{parent} {fields}")


def _weight(spec: Field, places: dict[str, Field]) -> Amount:
    places["weight"] = spec["fairSharing"].only("weight")["weight"]
    return places["weight"].quantity(1)


def _policies(spec: Field, places: dict[str, Field]) -> dict[str, Any]:
    """The enumerated settings that are given, so that `ClusterQueue` supplies the defaults."""
    preemption = spec["preemption"].only(
        "withinClusterQueue reclaimWithinCohort borrowWithinCohort"
    )
    borrow = preemption["borrowWithinCohort"].only("policy maxPriorityThreshold")
    fungibility = spec["flavorFungibility"].only("whenCanBorrow whenCanPreempt preference")
    old = spec.document.version == "v1beta1"
    settings: dict[str, Any] = {}
    for attribute, field, choices, old_name in (
        ("queueing_strategy", spec["queueingStrategy"], _spec.QueueingStrategy, None),
        ("within_cluster_queue", preemption["withinClusterQueue"], _spec.WithinClusterQueue, None),
        (
            "reclaim_within_cohort",
            preemption["reclaimWithinCohort"],
            _spec.ReclaimWithinCohort,
            None,
        ),
        ("borrow_within_cohort", borrow["policy"], _spec.BorrowWithinCohort, None),
        ("when_can_borrow", fungibility["whenCanBorrow"], _spec.Fungibility, "Borrow"),
        ("when_can_preempt", fungibility["whenCanPreempt"], _spec.Fungibility, "Preempt"),
        ("preference", fungibility["preference"], _spec.Preference, None),
        ("stop_policy", spec["stopPolicy"], _spec.StopPolicy, None),
    ):
        places[attribute] = field
        if old_name and field.value == old_name:
            if not old:
                raise field.error(f"{old_name} is called MayStopSearch in v1beta2")
            settings[attribute] = "MayStopSearch"
        elif value := field.choice(get_args(choices), ""):
            settings[attribute] = value
    places["max_priority_threshold"] = borrow["maxPriorityThreshold"]
    return settings


def read_queue(name: str, item: Field, checks: Mapping[str, Field], notes: Notes) -> ClusterQueue:
    if item.document.version == "v1beta1":
        cohort = "cohort"
        spec = _spec_with(item, f"{_QUEUE_FIELDS} admissionChecks", cohort, "cohortName")
    else:
        cohort = "cohortName"
        spec = _spec_with(item, _QUEUE_FIELDS, cohort, "cohort")
    places = notes.places("ClusterQueue", name)
    places.update({"": item, "name": item["metadata"]["name"], "cohort": spec[cohort]})
    selector_terms(spec["namespaceSelector"])
    settings = _policies(spec, places)
    threshold = places["max_priority_threshold"]
    if threshold.present:
        value = threshold.integer()
        if settings.get("borrow_within_cohort") == "LowerPriority":
            settings["max_priority_threshold"] = value
        else:
            notes.warn(threshold, "does nothing while the policy is Never")
    queue = ClusterQueue(
        name,
        _quotas(spec["resourceGroups"], places, notes),
        spec[cohort].text("") or None,
        weight=_weight(spec, places),
        admission_checks=_checks(spec, checks, places, notes),
        spells_preference=settings.get("preference") == "BorrowingOverPreemption",
        selects_namespaces=spec["namespaceSelector"].present,
        **settings,
    )
    if "preference" in settings and not tries_every_flavor(queue):
        raise places["preference"].error(PREFERENCE_RULE)
    return queue


def read_cohort(name: str, item: Field, notes: Notes) -> Cohort:
    parent, renamed = "parentName", "parent"
    if item.document.version == "v1alpha1":
        parent, renamed = renamed, parent
    spec = _spec_with(item, "resourceGroups fairSharing", parent, renamed)
    places = notes.places("Cohort", name)
    places.update({"": item, "name": item["metadata"]["name"], "parent": spec[parent]})
    quotas = _quotas(spec["resourceGroups"], places, notes)
    return Cohort(name, quotas, spec[parent].text("") or None, weight=_weight(spec, places))


def read_tolerations(
    field: Field, prefix: str, places: dict[str, Field], notes: Notes
) -> list[_spec.Toleration]:
    tolerations: list[_spec.Toleration] = []
    for each in field:
        each.only("key operator value effect tolerationSeconds")
        operator = each["operator"].choice(("Equal", "Exists", "Lt", "Gt"), "Equal")
        if operator in ("Lt", "Gt"):
            notes.refuse(each["operator"], "a toleration that compares numbers", "it is left out")
            continue
        places[f"{prefix}tolerations[{len(tolerations)}]"] = each
        key, value = each["key"].text(""), each["value"].text("")
        effect = each["effect"].choice(EFFECTS, "")
        tolerations.append(_spec.Toleration(key, operator, value, effect))
    return tolerations


def _taint(field: Field) -> _spec.Taint:
    field.only("key value effect timeAdded")
    return _spec.Taint(
        field["key"].text(), field["value"].text(""), field["effect"].choice(EFFECTS)
    )


def read_flavor(name: str, item: Field, notes: Notes) -> ResourceFlavor:
    spec = item["spec"].only("nodeLabels nodeTaints tolerations topologyName")
    places = notes.places("ResourceFlavor", name)
    places.update({"": item, "name": item["metadata"]["name"], "topology": spec["topologyName"]})
    return ResourceFlavor(
        name,
        node_labels=spec["nodeLabels"].labels(),
        node_taints=[_taint(each) for each in spec["nodeTaints"]],
        tolerations=read_tolerations(spec["tolerations"], "", places, notes),
        topology=spec["topologyName"].text("") or None,
    )
