"""Which version of Kueue the manifests say is installed."""

import re
from collections.abc import Iterator, Mapping, Sequence

from schedcheck.plugin.k8s import Document, Field

Named = tuple[str, Field]

_IMAGE = re.compile(r"(?:[^@]*/)?kueue:([^@/]+)(?:@.*)?")
_CHART_LABEL = re.compile(r"kueue-(v?\d.*)")
_DOWNLOAD = re.compile(
    r".*kubernetes-sigs/kueue[./](?:.*releases/download/|.*[?&](?:ref|version)=)([^/&]+).*"
)
# Any patch of one minor release: a chart's range, or the image of a release branch.
_MINOR = re.compile(r"(?:release-|~|\^)v?(0\.\d+)(?:\.\d+)?|v?(\d+\.\d+)\.[x*]")


def at(field: Field, *path: str) -> Field:
    """Tolerates any shape, since the object may have nothing to do with Kueue."""
    for key in path:
        field = field[key] if isinstance(field.value, Mapping) else Field(field.document, "", None)
    return field


def _items(field: Field) -> list[Field]:
    return list(field) if isinstance(field.value, list) else []


def _is_kueue(name: Field) -> bool:
    return isinstance(name.value, str) and name.value.rpartition("/")[2] == "kueue"


def _stated(field: Field) -> Iterator[Named]:
    if isinstance(field.value, str | float) and field.value:
        yield str(field.value), field


def _matched(pattern: re.Pattern[str], field: Field) -> Iterator[Named]:
    if isinstance(field.value, str) and (match := pattern.fullmatch(field.value[:1000])):
        yield match[1], field


def _sources(item: Field) -> list[Field]:
    """Those of an Argo CD Application."""
    return [at(item, "spec", "source"), *_items(at(item, "spec", "sources"))]


def _running(item: Field) -> Iterator[Named]:
    if item.document.kind in ("Deployment", "Pod"):
        pod = at(item, "spec", "template") if item.document.kind == "Deployment" else item
        for container in _items(at(pod, "spec", "containers")):
            yield from _matched(_IMAGE, at(container, "image"))


def _overridden(item: Field) -> Iterator[Named]:
    """An image that Helm values or a kustomization put in the place of the chart's."""
    places = [at(item, "spec", "values"), *(at(s, "helm", "valuesObject") for s in _sources(item))]
    for values in places if item.document.kind else [item]:
        is_ours = any(_charts(item)) or at(values, "managerConfig").present
        for chart, known in ((values, is_ours), (at(values, "kueue"), True)):
            image = at(chart, "controllerManager", "manager", "image")
            repository = at(image, "repository")
            if _is_kueue(repository) if repository.present else known:
                yield from _stated(at(image, "tag"))
    for image in _items(at(item, "images")):
        if _is_kueue(at(image, "name")) or _is_kueue(at(image, "newName")):
            yield from _stated(at(image, "newTag"))


def _charts(item: Field) -> Iterator[Named]:
    """The chart or the released manifests that Flux, Argo CD, Helm or kustomize install."""
    flux = at(item, "spec", "chart", "spec")
    listed = (*_items(at(item, "dependencies")), *_items(at(item, "helmCharts")))
    pairs = [
        (at(flux, "chart"), at(flux, "version")),
        (at(item, "spec", "url"), at(item, "spec", "ref", "tag")),
        *((at(each, "chart"), at(each, "targetRevision")) for each in _sources(item)),
        *((at(each, "name"), at(each, "version")) for each in (item, *listed)),
    ]
    for name, version in pairs:
        if _is_kueue(name):
            yield from _stated(version)
    for resource in _items(at(item, "resources")):
        yield from _matched(_DOWNLOAD, resource)


def _labelled(item: Field) -> Iterator[Named]:
    """Another chart may be called kueue too, so only what Kueue's own chart makes counts."""
    if at(item, "metadata", "labels", "control-plane").value == "controller-manager":
        yield from _matched(_CHART_LABEL, at(item, "metadata", "labels", "helm.sh/chart"))


def names_version(item: Field) -> bool:
    return any(_overridden(item)) or any(_charts(item))


def versions_in(documents: Sequence[Document]) -> list[Named]:
    """What runs counts for more than what an installer is told, and an image than a chart."""
    items = [Field.of(each) for each in documents if not each.group.endswith("kueue.x-k8s.io")]
    unclear: list[Named] = []
    for finder in (_running, _overridden, _charts, _labelled):
        found = [(_spelt(version), field) for item in items for version, field in finder(item)]
        if any(re.match(r"v\d+\.\d", version) for version, _ in found):
            return [*unclear, *found]
        unclear += found
    return unclear


def _spelt(version: str) -> str:
    if match := _MINOR.fullmatch(version):
        return f"v{match[1] or match[2]}"
    return f"v{version}" if version[0].isdigit() else version
