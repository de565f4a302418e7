"""Reading and writing Kubernetes manifests, with errors that name the file, field and cause."""

from schedcheck._k8s.documents import Document, dump_documents, parse_documents
from schedcheck._k8s.fields import Field, closest, hint, shown
from schedcheck._k8s.notes import Notes, listed
from schedcheck._k8s.objects import (
    NAME_LABEL,
    by_name,
    condition,
    latest_dumps,
    name_of,
    namespace_of,
    priority_classes,
    referenced,
    require_unique,
    selector_terms,
    selects,
)
from schedcheck._k8s.pods import job_pod_count, pod_requests, request_fields

__all__ = [
    "NAME_LABEL",
    "Document",
    "Field",
    "Notes",
    "by_name",
    "closest",
    "condition",
    "dump_documents",
    "hint",
    "job_pod_count",
    "latest_dumps",
    "listed",
    "name_of",
    "namespace_of",
    "parse_documents",
    "pod_requests",
    "priority_classes",
    "referenced",
    "request_fields",
    "require_unique",
    "selector_terms",
    "selects",
    "shown",
]
