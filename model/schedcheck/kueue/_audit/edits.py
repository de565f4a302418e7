"""Where a change of settings goes in the user's manifests, in the spelling of their API version."""

from collections.abc import Iterator, Mapping
from operator import attrgetter

from schedcheck.kueue._api.spec import ClusterQueue, Scenario
from schedcheck.kueue._scenarios.adjustments import FIELDS, V1BETA1, WAITING_FIELDS
from schedcheck.plugin import Edit
from schedcheck.plugin.k8s import Document, Field, parse_documents


def _of_queue(old: ClusterQueue, new: ClusterQueue, source: Field) -> Iterator[Edit]:
    for attribute, path in FIELDS.items():
        value = getattr(new, attribute, None)
        if value != getattr(old, attribute, None):
            if value == "MayStopSearch" and source.document.version == "v1beta1":
                value = V1BETA1[attribute]
            yield Edit(source, ("spec", *path.split(".")), value)
    if old.max_priority_threshold != new.max_priority_threshold:
        path = "spec.preemption.borrowWithinCohort.maxPriorityThreshold"
        yield Edit(source, tuple(path.split(".")), None)
    places = (
        ("spec", "resourceGroups", g, "flavors", f, "resources", r, "borrowingLimit")
        for g, group in enumerate(source["spec"]["resourceGroups"])
        for f, flavor in enumerate(group["flavors"])
        for r, _ in enumerate(flavor["resources"])
    )
    for place, before, after in zip(places, old.quotas, new.quotas, strict=True):
        if before.borrowing_limit != after.borrowing_limit:
            yield Edit(source, place, after.borrowing_limit)


def _configuration(source: Field) -> Document:
    """A ConfigMap and Helm's values hold it as text."""
    embedded = isinstance(source.value, str)
    return parse_documents(source.value, "")[0] if embedded else source.document


def _of_configuration(old: Scenario, new: Scenario, source: Field) -> Iterator[Edit]:
    for gate, on in new.gates:
        if (gate, on) not in old.gates:
            yield Edit(source, ("featureGates", gate), on)
    for attribute, path in WAITING_FIELDS.items():
        value = getattr(new.wait_for_pods_ready, attribute)
        if value != getattr(old.wait_for_pods_ready, attribute):
            yield Edit(source, tuple(path.split(".")), value)
    if old.fair_sharing == new.fair_sharing:
        return
    version = _configuration(source).version
    if version == "v1beta1" and bool(old.fair_sharing) != bool(new.fair_sharing):
        yield Edit(source, ("fairSharing", "enable"), bool(new.fair_sharing))
    if new.fair_sharing:
        yield Edit(source, ("fairSharing", "preemptionStrategies"), list(new.fair_sharing))
    elif version != "v1beta1":
        yield Edit(source, ("fairSharing",), None)


def edits(
    old: Scenario, new: Scenario, sources: Mapping[tuple[str, str], Field]
) -> list[Edit] | None:
    found = [
        edit
        for before, after in zip(old.queues, new.queues, strict=True)
        if before != after
        for edit in _of_queue(before, after, sources["ClusterQueue", before.name])
    ]
    settings = attrgetter("gates", "fair_sharing", "wait_for_pods_ready")
    if settings(old) == settings(new):
        return found
    source = sources.get(("Configuration", ""))
    # OpenShift's operator writes the Configuration itself, from a few settings of its own.
    if source is None or (source.path and not isinstance(source.value, str)):
        return None
    # Kueue does not start with gates both in its Configuration and on its command line.
    in_file = _configuration(source).content.get("featureGates") or ()
    by_flag = ("--feature-gates", "") in sources or any(g not in in_file for g, _ in old.gates)
    if old.gates != new.gates and by_flag:
        return None
    return [*found, *_of_configuration(old, new, source)]
