"""A remedy as a patch to the manifests that the user gave."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from attrs import evolve, frozen

from schedcheck._analyses.load import Manifests
from schedcheck._base.errors import InputError
from schedcheck._k8s import patches
from schedcheck._k8s.documents import Document, parse_documents
from schedcheck._k8s.fields import Field
from schedcheck.plugin import Edit, Policy, Scenario


@frozen
class Patch:
    """A unified diff, or `kubectl` commands. A diff's paths start at `folder`, or else here."""

    form: Literal["diff", "kubectl"]
    text: str
    folder: Path | None = None


def _reads_as(
    manifests: Manifests, policy: Policy, texts: Mapping[str, str], wanted: Scenario
) -> bool:
    """Whether these new files give that scenario. An edit could reach further, by a YAML anchor."""
    documents, left = [], dict(texts)
    for each in manifests.documents:
        if (name := patches.file_of(each)) not in texts:
            documents.append(each)
        elif name in left:
            documents += parse_documents(left.pop(name), name)
    return bool(evolve(manifests, documents=documents).read(policy).scenario == wanted)


def _is_dumped(document: Document) -> bool:
    return Field.of(document)["metadata"]["resourceVersion"].present


def patch_for(
    manifests: Manifests, policy: Policy, edits: Sequence[Edit], wanted: Scenario
) -> Patch | None:
    """A diff if the files can be edited in place, and otherwise commands if the objects allow.

    Editing a dump would change nothing, so that gets commands too.
    """
    by_source: dict[int, tuple[Field, list[patches.Setting]]] = {}
    for each in edits:
        by_source.setdefault(id(each.source), (each.source, []))[1].append((each.path, each.value))
    changes = list(by_source.values())
    if not any(_is_dumped(source.document) for source, _ in changes):
        with suppress(patches.Unpatchable, InputError):
            texts = patches.patched_files(changes)
            if _reads_as(
                manifests, policy, {name: new for name, (_, new) in texts.items()}, wanted
            ):
                return Patch("diff", *patches.diff(texts))
    with suppress(patches.Unpatchable):
        return Patch("kubectl", patches.kubectl_commands(changes))
    return None
