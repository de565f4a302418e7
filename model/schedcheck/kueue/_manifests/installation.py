"""Finds Kueue's Configuration and feature gates, wherever its installation keeps them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from schedcheck.kueue._manifests.inventory import (
    CONFIGURATION_GROUP,
    KINDLESS,
    OPERATOR,
    OTHER,
    Inventory,
    require_configuration,
)
from schedcheck.kueue._manifests.notes import Notes
from schedcheck.kueue._manifests.versions import at, names_version
from schedcheck.plugin.k8s import Document, Field, hint, parse_documents, shown

Gate = tuple[str, bool, Field]

_BOOLEANS = {"1": True, "t": True, "true": True, "0": False, "f": False, "false": False}
_OPERATOR_PASSES_ON = ("admissionFairSharing", "multiKueue", "resources")
_OPERATOR_FIELDS = ("gangScheduling", "integrations", "preemption", "workloadManagement")


class Found(NamedTuple):
    """A Configuration, and the place in the user's files that stands for it."""

    root: Field
    source: Field


def _parsed(text: Field) -> list[Field]:
    documents = parse_documents(text.value, text.located("")) if isinstance(text.value, str) else []
    return [Field.of(each) for each in documents]


def _chart_gates(values: Field) -> Field | None:
    gates = at(values, "controllerManager", "featureGates")
    is_list = isinstance(gates.value, list) and gates.value
    return gates if is_list and all(at(each, "enabled").present for each in gates) else None


def _chart_configuration(values: Field) -> Field:
    return at(values, "managerConfig", "controllerManagerConfigYaml")


def _values_in(item: Field) -> list[Field]:
    """The values for Kueue's chart in a values file, a HelmRelease or an Argo CD Application."""
    candidates = [] if item.document.kind else [item]
    if item.document.kind == "HelmRelease":
        candidates = [at(item, "spec", "values")]
    elif (item.document.group, item.document.kind) == ("argoproj.io", "Application"):
        for source in (item["spec"]["source"], *item["spec"]["sources"]):
            text = at(source, "helm", "values")
            candidates.append(at(source, "helm", "valuesObject"))
            candidates += _parsed(text) if "kueue" in str(source.value) else ()
    # A chart that depends on Kueue's has its values under a key of their own.
    mappings = [each for each in candidates if isinstance(each.value, Mapping)]
    mappings += [each[key] for each in mappings for key in each.value]
    return [each for each in mappings if _chart_configuration(each).value or _chart_gates(each)]


def helm_values(inventory: Inventory, notes: Notes) -> list[Field]:
    """Also warns of each document that has no kind, and is not such values."""
    found = [values for item in inventory[OTHER] for values in _values_in(item)]
    for item in inventory[KINDLESS]:
        found += (values := _values_in(item))
        if not (values or names_version(item)):
            miscased = any(key.lower() == "kind" and key != "kind" for key in item.value)
            advice = "; the key must be in lower case" if miscased else ""
            notes.warn(item, f"skipped, because it has no kind{advice}")
    return found


def _from_operator(item: Field, notes: Notes) -> Found:
    """The Configuration that OpenShift's operator would write."""
    config = item["spec"]["config"]
    known = (*_OPERATOR_FIELDS, *_OPERATOR_PASSES_ON)
    for key, each in config.entries():
        if key not in known and each.value:
            what = f"the operator's setting {shown(key)}{hint(key, known)}"
            notes.refuse(each, what, "it is left out")
    preemption = config["preemption"].only("preemptionPolicy")["preemptionPolicy"]
    gangs = config["gangScheduling"].only("policy byWorkload")
    admission = gangs["byWorkload"]["admission"].choice(("Parallel", "Sequential"), "")
    frameworks = [each.text().lower() for each in config["integrations"]["frameworks"]]
    content: dict[str, Any] = {
        "apiVersion": f"{CONFIGURATION_GROUP}/v1beta1",
        "kind": "Configuration",
        "integrations": {"frameworks": [name.removeprefix("batch") for name in frameworks]},
        "managedJobsNamespaceSelector": {"matchLabels": {"kueue.openshift.io/managed": "true"}},
        "fairSharing": {
            "enable": preemption.choice(("Classical", "FairSharing"), "") == "FairSharing"
        },
        "waitForPodsReady": {
            "enable": gangs["policy"].choice(("None", "ByWorkload"), "") == "ByWorkload",
            "blockAdmission": admission == "Sequential",
        },
    } | {key: config[key].value or None for key in _OPERATOR_PASSES_ON}
    return Found(Field.of(Document(config.located(""), content)), config)


def _embedded(text: Field) -> list[Found]:
    roots = [each for each in _parsed(text) if each.document.kind != "ConfigMap"]
    return [Found(require_configuration(root), text) for root in roots]


def find_configuration(inventory: Inventory, values: list[Field], notes: Notes) -> Found | None:
    """What Kueue itself reads counts for more than what an installer makes it from."""
    read = [Found(item, item) for item in inventory["Configuration"]]
    for data in (item["data"] for item in inventory["ConfigMap"]):
        for key, text in data.value.items() if isinstance(data.value, Mapping) else ():
            if isinstance(text, str) and f"{CONFIGURATION_GROUP}/" in text:
                read += _embedded(data[key])
    made = [each for chart in values for each in _embedded(_chart_configuration(chart))]
    made += [_from_operator(item, Notes() if read else notes) for item in inventory[OPERATOR]]
    if not (found := read or made):
        return None
    first, *others = found
    if others:
        where = first.source.document.source
        raise others[0].source.error(f"a second Configuration; the first is at {where}")
    for each in made if read else ():
        where = first.source.document.source
        notes.warn(each.source, f"skipped, because {where} holds the Configuration itself")
    return first


def is_manager(item: Field) -> bool:
    """Whether the object is the Deployment of Kueue itself."""
    containers = at(item, "spec", "template", "spec", "containers")
    if item.document.kind != "Deployment" or not isinstance(containers.value, list):
        return False
    return any(
        "kueue" in (image := str(at(each, "image").value)).rpartition("/")[2]
        or ("kueue" in item.owner + image and at(each, "name").value == "manager")
        for each in containers
    )


def _flag(container: Field) -> Iterator[Gate]:
    """Go takes a flag with one dash or two, and the last if there are several."""
    arguments = [*container["command"], *container["args"]]
    given = None
    for argument, following in zip(arguments, [*arguments[1:], None], strict=False):
        name, equals, text = str(argument.value).partition("=")
        if name in ("-feature-gates", "--feature-gates"):
            if equals:
                given = argument, argument.text()[len(name) + 1 :]
            elif following:
                given = following, following.text("")
    if given:
        place, text = given
        for setting in filter(str.strip, text.split(",")):
            gate, _, value = (part.strip() for part in setting.partition("="))
            if value.lower() not in _BOOLEANS:
                raise place.error(f"{shown(gate)} must be set to true or false")
            yield gate, _BOOLEANS[value.lower()], place


def flag_gates(inventory: Inventory, values: list[Field]) -> Iterator[Gate]:
    """The gates on the manager's command line, which is where the Helm chart puts them."""
    for item in filter(is_manager, inventory["Deployment"]):
        for container in item["spec"]["template"]["spec"]["containers"]:
            yield from _flag(container)
    for chart in values:
        for each in _chart_gates(chart) or ():
            yield each.only("name enabled")["name"].text(), each["enabled"].boolean(), each
