"""What Kubernetes objects have in common: names, labels, conditions and priority classes."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence

from schedcheck._k8s.documents import Document
from schedcheck._k8s.fields import Field, hint, shown
from schedcheck._k8s.notes import Notes

NAME_LABEL = "kubernetes.io/metadata.name"
"""The label in which the API server gives every namespace its own name."""

_METADATA = """name generateName namespace labels annotations uid resourceVersion generation
    creationTimestamp deletionTimestamp deletionGracePeriodSeconds ownerReferences finalizers
    managedFields selfLink clusterName"""
_BUILT_IN_PRIORITIES = {
    "system-cluster-critical": 2_000_000_000,
    "system-node-critical": 2_000_001_000,
}


def name_of(item: Field) -> str:
    """The name, or the stem from which the API server would make one."""
    metadata = item["metadata"].only(_METADATA)
    return metadata["name"].text(metadata["generateName"].text("").rstrip("-.") or None)


def namespace_of(item: Field) -> str:
    """The object's namespace, or `default`."""
    return item["metadata"]["namespace"].text("default")


def require_unique(items: Iterable[Field], *, namespaced: bool) -> None:
    """Raises `InputError` if two of the objects have the same name."""
    seen: dict[tuple[str, str], Field] = {}
    for item in items:
        key = namespace_of(item) if namespaced else "", name_of(item)
        if item["metadata"]["name"].value and seen.setdefault(key, item) is not item:
            first = seen[key].document.source
            raise item["metadata"]["name"].error(f"duplicate name; the first is at {first}")


def latest_dumps(documents: Sequence[Document], notes: Notes) -> list[Document]:
    """Of several dumps of one live object, which its UID identifies, only the latest."""

    def version(document: Document) -> tuple[Hashable, int] | None:
        metadata = document.content.get("metadata")
        if not isinstance(metadata, Mapping):
            return None
        uid, name, number = (metadata.get(key) for key in ("uid", "name", "resourceVersion"))
        if not (uid and isinstance(uid, str) and re.fullmatch("[0-9]{1,20}", str(number))):
            return None
        return (document.kind, str(name), uid), int(str(number))

    latest: dict[Hashable, tuple[int, int]] = {}
    versions = [version(document) for document in documents]
    for index, (key, number) in ((i, each) for i, each in enumerate(versions) if each):
        latest[key] = max(latest.get(key, (number, index)), (number, index))
    kept = []
    for index, (document, each) in enumerate(zip(documents, versions, strict=True)):
        if each is None or latest[each[0]][1] == index:
            kept.append(document)
        else:
            later = documents[latest[each[0]][1]].source
            notes.warn(Field.of(document), f"skipped, because {later} is a later dump of it")
    return kept


def by_name(items: Iterable[Field]) -> dict[str, Field]:
    """Cluster-scoped objects of one kind, in the order given."""
    items = list(items)
    require_unique(items, namespaced=False)
    return {item["metadata"]["name"].text(): item for item in items}


def condition(item: Field, name: str, status: str = "True") -> Field | None:
    """The object's condition of this type, if it has this status."""
    for each in item["status"]["conditions"]:
        if each["type"].value == name and str(each["status"].value) == status:
            return each
    return None


def selector_terms(selector: Field) -> list[tuple[str, str, list[str]]]:
    """A label selector as (key, operator, values) terms, all of which must hold."""
    selector.only("matchLabels matchExpressions")
    terms = [(key, "In", [value]) for key, value in selector["matchLabels"].labels().items()]
    for term in selector["matchExpressions"]:
        term.only("key operator values")
        operator = term["operator"].choice(("In", "NotIn", "Exists", "DoesNotExist"))
        values = [value.text("") for value in term["values"]]
        if bool(values) != operator.endswith("In"):
            raise term["values"].error(f"{operator} takes {'no' if values else 'some'} values")
        terms.append((term["key"].text(), operator, values))
    return terms


def selects(selector: Field, labels: Mapping[str, str], *, complete: bool = True) -> bool | None:
    """Whether the labels match. None if that depends on labels that are not known."""
    verdict: bool | None = True
    for key, operator, values in selector_terms(selector):
        found = labels.get(key) in values if values else key in labels
        if key not in labels and not complete:
            verdict = None
        elif found != (operator in ("In", "Exists")):
            return False
    return verdict


def priority_classes(items: Iterable[Field]) -> dict[str, int]:
    """PriorityClass values by name. The empty name gives the priority of a pod that names none."""
    classes = by_name(items)
    values = {name: item["value"].integer() for name, item in classes.items()}
    defaults = [values[name] for name in classes if classes[name]["globalDefault"].boolean(False)]
    return _BUILT_IN_PRIORITIES | values | {"": min(defaults, default=0)}


def referenced(reference: Field, kind: str, known: Mapping[str, object]) -> str:
    """The name in this field, which must be that of a known object."""
    name = reference.text()
    if name not in known:
        advice = hint(name, [each for each in known if each]) or "; add it to the input"
        raise reference.error(f"there is no {kind} {shown(name)}{advice}")
    return name
