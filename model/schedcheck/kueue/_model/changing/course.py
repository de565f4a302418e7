"""What a state holds besides the usual, where there are edits or faults."""

from typing import NamedTuple

from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet

NamedFlavors = tuple[tuple[tuple[str, str], ...], ...]
"""For each pod set, its (resource, flavor) pairs."""

Node = tuple[bool, str]
"""Whether it is a cohort and not a ClusterQueue, and its name."""


class Stage(NamedTuple):
    """The configuration in force. Edits go by their places in `Scenario.then`."""

    made: frozenset[int] = frozenset()
    # Deletions that a finalizer holds up.
    terminating: frozenset[int] = frozenset()
    # The holders of flavors that their queue no longer offers.
    withdrawn: tuple[tuple[int, NamedFlavors], ...] = ()
    # Those without quota whose LocalQueue is stopped or missing.
    shut_out: WorkloadSet = NOBODY


class Course(NamedTuple):
    """`State.course`."""

    stage: Stage = Stage()
    faults: int = 0
    # A request for a requeue names a root, whose subtree may have changed when it is served.
    requests: frozenset[Node] = frozenset()
    # Each scheduling hash that did not fit: a workload, and whether it had its new priority.
    no_fit: frozenset[tuple[int, bool]] = frozenset()
    # Kueue decides whether a preemptor is sticky when it preempts. An edit since then has left
    # these heads sticky, and those not, against what their queue's strategy and mark now imply.
    sticky: WorkloadSet = NOBODY
    not_sticky: WorkloadSet = NOBODY
    # Preemptors that have kept their mark through a cycle in which their writes failed.
    marked_in_vain: WorkloadSet = NOBODY
    # Evicted because their ClusterQueue is drained, and so not requeued until it runs again.
    drained: WorkloadSet = NOBODY
    # Evicting without ever having been admitted. Stopping their queue releases them at once.
    unadmitted: WorkloadSet = NOBODY
