"""Read-only views of a state, for the functions of a policy or of a user's property."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from attrs import frozen

from schedcheck.kueue._api.spec import ClusterQueue, LocalQueue, local_queue_of
from schedcheck.kueue._scheduler.fair_sharing import Share
from schedcheck.kueue._scheduler.layout import Layout
from schedcheck.kueue._scheduler.state import State
from schedcheck.plugin import Amount, NotApplicable


@frozen
class Viewpoint:
    """What views need of the model. `could_proceed` follows the base release's rules.

    `priority` is None where workloads have the priorities that they specify.
    """

    layout: Layout
    gates: frozenset[str]
    could_proceed: Callable[[State, int], bool]
    marks_preemptor: Callable[[int], bool]
    emptied: Callable[[State, int], State]
    share: Callable[[Any], Share]
    priority: Callable[[State, int], int] | None = None

    @cached_property
    def _resources(self) -> set[str]:
        scenario = self.layout.scenario
        quotas = (quota for node in self.layout.nodes for quota in node.quotas)
        asked = (r for w in scenario.workloads for each in w.pod_sets for r, _ in each.requests)
        return {*(quota.resource for quota in quotas), *asked}

    def require_resource(self, resource: str) -> None:
        """A misspelt resource would count as 0, and most claims are true of that."""
        if resource != "pods" and resource not in self._resources:
            known = ", ".join(sorted(self._resources))
            raise NotApplicable(f"there is no resource {resource!r}, only {known}")


class Snapshot:
    """The cluster in one state."""

    __slots__ = ("_priorities", "_proceeding", "_state", "_timestamps", "_viewpoint", "_workloads")

    def __init__(self, viewpoint: Viewpoint, state: State) -> None:
        self._viewpoint, self._state = viewpoint, state
        self._workloads: tuple[WorkloadInfo, ...] | None = None
        # By workload. An ordering asks for these again in every comparison.
        self._priorities: dict[int, int] = {}
        self._proceeding: dict[int, bool] = {}
        self._timestamps: dict[int, int] = {}

    def __repr__(self) -> str:
        return f"<snapshot: {', '.join(f'{w.name} {w.status}' for w in self.workloads)}>"

    @property
    def workloads(self) -> tuple["WorkloadInfo", ...]:
        """Those that are submitted, and neither finished nor deleted."""
        if self._workloads is None:
            self._workloads = tuple([WorkloadInfo(self, w) for w in self._state.live])
        return self._workloads

    @property
    def queues(self) -> tuple[ClusterQueue, ...]:
        return self._viewpoint.layout.queues

    @property
    def fair_sharing(self) -> bool:
        return bool(self._viewpoint.layout.scenario.fair_sharing)

    @property
    def preemption_strategies(self) -> tuple[str, ...]:
        """Those of fair sharing, or none."""
        return tuple(self._viewpoint.layout.scenario.fair_sharing)

    @property
    def gates(self) -> frozenset[str]:
        """The feature gates that are on."""
        return self._viewpoint.gates

    @property
    def memory(self) -> Any:
        """The policy's own state."""
        return self._state.memory

    def usage(self, queue: ClusterQueue | str, resource: str = "cpu") -> Amount:
        """What the queue's workloads hold of a resource, in all flavors."""
        self._viewpoint.require_resource(resource)
        holders = self._viewpoint.layout.in_queue[self._number(queue)] & self._state.holding.held
        return sum(WorkloadInfo(self, w).request(resource) for w in holders)

    def nominal(self, queue: ClusterQueue | str, resource: str = "cpu") -> Amount:
        """The queue's nominal quota of a resource, in all flavors."""
        self._viewpoint.require_resource(resource)
        quotas = self.queues[self._number(queue)].quotas
        return sum(quota.nominal for quota in quotas if quota.resource == resource)

    def _number(self, queue: ClusterQueue | str) -> int:
        names = [each.name for each in self.queues]
        if (name := queue if isinstance(queue, str) else queue.name) not in names:
            raise NotApplicable(f"there is no ClusterQueue {name}, only {', '.join(names)}")
        return names.index(name)


class WorkloadInfo:
    """One workload in one state."""

    __slots__ = ("_index", "_layout", "_snapshot")

    def __init__(self, snapshot: Snapshot, index: int) -> None:
        self._snapshot, self._index, self._layout = snapshot, index, snapshot._viewpoint.layout

    def __repr__(self) -> str:
        return f"<workload {self.name}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, WorkloadInfo):
            return NotImplemented
        return other._index == self._index and other._snapshot is self._snapshot

    def __hash__(self) -> int:
        return hash((self._index, id(self._snapshot)))

    @property
    def snapshot(self) -> Snapshot:
        return self._snapshot

    @property
    def name(self) -> str:
        return self._layout.workloads[self._index].name

    @property
    def priority(self) -> int:
        """Its effective priority, which every rule and property uses."""
        snapshot, w = self._snapshot, self._index
        if (effective := snapshot._viewpoint.priority) is None:
            return self._layout.workloads[w].priority
        if w not in snapshot._priorities:
            snapshot._priorities[w] = effective(snapshot._state, w)
        return snapshot._priorities[w]

    @property
    def base_priority(self) -> int:
        """The priority that it specifies."""
        return self._layout.workloads[self._index].priority

    @property
    def queue(self) -> ClusterQueue:
        return self._layout.settings(self._index)

    @property
    def local_queue(self) -> LocalQueue | None:
        """None unless its ClusterQueue has admission fair sharing."""
        return local_queue_of(self._layout.workloads[self._index], self.queue)

    @property
    def status(self) -> str:
        """`queued`, `inadmissible`, `reserved`, `second-pass`, `admitted` or `evicting`.

        After its pods were not ready in time, it is `backing-off`.
        """
        return self._snapshot._state.status(self._index)

    @property
    def pending(self) -> bool:
        return self._index in self._snapshot._state.pending

    @property
    def holds_quota(self) -> bool:
        return self._index in self._snapshot._state.holding.held

    @property
    def flavors(self) -> tuple[str, ...]:
        """The flavors in which it holds quota."""
        holding, w = self._snapshot._state.holding, self._index
        if w not in holding.held:
            return ()
        return self._layout.flavor_names(w, holding.flavors_of(w, len(self._layout.asks[w])))

    @property
    def created(self) -> int:
        """The rank of its creation time: lower is older."""
        return self._layout.times.creation_rank(self._snapshot._state.timestamps, self._index)

    @property
    def timestamp(self) -> int:
        """The rank of the time by which it queues: `created`, but later after some evictions."""
        known, w = self._snapshot._timestamps, self._index
        if w not in known:
            known[w] = self._layout.times.queue_rank(self._snapshot._state.timestamps, w)
        return known[w]

    @property
    def reserved_at(self) -> int:
        """The rank of the time at which it got the quota it holds: lower is earlier."""
        order = self._snapshot._state.holding.reserved_at
        return self._layout.times.reservation_rank(order, self._index)

    @property
    def preemptor(self) -> bool:
        """Whether it is the latest of its queue to have preempted, and has no quota yet.

        Where Kueue keeps no such mark, only a policy with a piece of its own has one to read.
        """
        if not self._snapshot._viewpoint.marks_preemptor(self._index) and self._may_be_preemptor():
            raise NotApplicable(
                f"this release does not mark the preemptor of ClusterQueue {self.queue.name}; "
                "to have it marked, check under release.derive('marked', wakes=lambda w: True)"
            )
        return self._index in self._snapshot._state.queues.preemptors

    def _may_be_preemptor(self) -> bool:
        queue = self.queue
        return self.pending and {queue.within_cluster_queue, queue.reclaim_within_cohort} != {
            "Never"
        }

    @property
    def could_proceed(self) -> bool:
        """Whether it is pending and, tried as its queue's head, would fit or find victims."""
        snapshot, w = self._snapshot, self._index
        known = snapshot._proceeding
        if w not in known:
            known[w] = self.pending and snapshot._viewpoint.could_proceed(snapshot._state, w)
        return known[w]

    @property
    def fits_empty_cluster(self) -> bool:
        """Whether it could proceed if no workload held any quota."""
        viewpoint, w = self._snapshot._viewpoint, self._index
        return viewpoint.could_proceed(viewpoint.emptied(self._snapshot._state, w), w)

    @property
    def would_borrow(self) -> bool:
        """Whether its request would take its queue above nominal quota for some resource."""
        layout, snapshot = self._layout, self._snapshot
        return any(
            snapshot.usage(self.queue.name, resource)
            + (0 if self.holds_quota else self.request(resource))
            > snapshot.nominal(self.queue.name, resource)
            for ask in layout.asks[self._index]
            for resource in ask.resources
        )

    @property
    def peers(self) -> tuple["WorkloadInfo", ...]:
        """The other workloads of its ClusterQueue."""
        others = self._layout.peers(self._index)
        return tuple([w for w in self._snapshot.workloads if w._index in others])

    def request(self, resource: str = "cpu") -> Amount:
        """What all its pods together ask of a resource."""
        self._snapshot._viewpoint.require_resource(resource)
        pod_sets = self._layout.workloads[self._index].pod_sets
        if resource == "pods":
            return sum(pod_set.count for pod_set in pod_sets)
        return sum(dict(each.requests).get(resource, 0) * each.count for each in pod_sets)


@frozen
class Entry:
    """A queue's head in a cycle.

    `borrowing_level` is 0 within nominal quota, and otherwise the height of the cohort it borrows
    from. Under fair sharing, `share` and `borrows` describe, with this workload admitted, the
    queue or cohort that competes for it; `share` is None otherwise. `mode` is what trying it gave:
    `fit`, `preempt`, `no-candidates` or `no-fit`.
    """

    workload: WorkloadInfo
    borrowing_level: int
    share: Share | None = None
    borrows: bool = False
    mode: str = "fit"


@frozen
class Change:
    """The status of the workload with this name changed. Before it is submitted, that is "".

    `after` may also be `finished`, `deleted` or `deactivated`. If it was preempted, `by` names the
    preemptor, `reason` is Kueue's reason, and `flavors` are those that it loses.
    """

    workload: str
    before: str
    after: str
    by: str | None = None
    reason: str | None = None
    flavors: tuple[str, ...] = ()

    @property
    def timer(self) -> bool:
        """Whether the policy's timer for this workload fired, which leaves its status as it is."""
        return self.before == self.after


@frozen
class PreemptionInfo:
    """A cycle evicts `victim`, which holds `flavors`. Both are as they were before the cycle."""

    victim: WorkloadInfo
    preemptor: WorkloadInfo
    reason: str
    flavors: tuple[str, ...]


@frozen
class StepInfo:
    """One event, such as `cycle` or `finish a`, and the cluster on both sides of it."""

    event: str
    before: Snapshot
    after: Snapshot
    changes: tuple[Change, ...]

    @property
    def preemptions(self) -> tuple[PreemptionInfo, ...]:
        named = {each.name: each for each in self.before.workloads}
        return tuple(
            PreemptionInfo(named[each.workload], named[each.by], each.reason, each.flavors)
            for each in self.changes
            if each.by and each.reason
        )
