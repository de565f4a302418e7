"""Telling what `confirm` created from everything else in a cluster, and removing it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from schedcheck._base.errors import InputError
from schedcheck._k8s.notes import listed
from schedcheck.plugin import Confirmable

if TYPE_CHECKING:
    from schedcheck._analyses.confirm.client import Client

LABEL = "schedcheck/confirm"
"""On every object that is created. Its value tells one try from another."""


def require_unused(scheduler: Confirmable, cluster: "Client") -> None:
    kind = scheduler.tenant_kind
    others = [each["metadata"] for each in cluster.objects(kind)]
    if others:
        ours = all(LABEL in each.get("labels", {}) for each in others)
        advice = "Use a test cluster, or pass --allow-other-queues"
        if ours:
            advice = "They are from another run of confirm; if it has ended, use --cleanup"
        names = listed([each["name"] for each in others])
        raise InputError(f"the cluster has other {kind.name}s: {names}. {advice}.")


def remove(scheduler: Confirmable, cluster: "Client", label: str, patience: float) -> int:
    """Deletes what the selector `label` picks, waits until it is gone, and says how many."""
    count = 0
    for kind in scheduler.live_kinds:
        for each in cluster.objects(kind, label=label):
            cluster.delete(each)
            count += 1
    deadline = time.monotonic() + patience
    for kind in scheduler.live_kinds:
        while left := cluster.objects(kind, label=label):
            if time.monotonic() > deadline:
                names = listed([each["metadata"]["name"] for each in left])
                raise InputError(
                    f"deleted, but still held by a finalizer: {kind.name} {names}. "
                    "They go once their controller runs."
                )
            time.sleep(0.2)
    return count


@contextmanager
def removing(
    scheduler: Confirmable, cluster: "Client", label: str, patience: float
) -> Iterator[None]:
    """Removes what `label` picks after the block, even if Ctrl-C comes during the removal."""
    try:
        yield
    finally:
        try:
            remove(scheduler, cluster, label, patience)
        except KeyboardInterrupt:
            remove(scheduler, cluster, label, patience)
            raise
