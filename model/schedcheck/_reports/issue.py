"""A draft of an upstream bug report, under the headings that Kubernetes projects ask for."""

import re

from schedcheck._base.errors import InputError
from schedcheck._findings.facts import Facts
from schedcheck._k8s.documents import dump_documents
from schedcheck._reports.sentences import sentences
from schedcheck._reports.text import Verbatim, render
from schedcheck._reports.upstream import standing


def issue(facts: Facts) -> str:
    if not facts.is_of_a_release:
        raise InputError(
            f"{facts.id} is a run of {facts.subject}, not of a release, so it is no upstream bug; "
            "use --format markdown"
        )
    manifests = dump_documents(facts.stored["objects"])
    return render(
        "issue.md",
        it=facts,
        says=sentences(facts),
        upstream=standing(facts.cause.mechanism),
        manifests=Verbatim(manifests.rstrip("\n")),
        fence=Verbatim("`" * max(3, 1 + max(map(len, re.findall("`*", manifests))))),
    )
