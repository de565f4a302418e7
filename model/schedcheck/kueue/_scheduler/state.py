"""The state of a Kueue cluster, and the labels of the moves between states.

A state holds no clock, counter or quantity: times are ranks and usage follows from who holds
quota. Records are named tuples because a search keeps millions.
"""

from bisect import bisect_left
from collections.abc import Hashable
from functools import reduce
from operator import or_, xor
from typing import Any, NamedTuple

from attrs import evolve, frozen

from schedcheck.kueue._scheduler.layout import Flavors
from schedcheck.kueue._scheduler.timestamps import Order, unstamped
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, set_of
from schedcheck.plugin import Move

Placed = tuple[int, Flavors]
"""A workload, with the flavors that it holds or held."""


class Queues(NamedTuple):
    """What Kueue's queue manager knows of the workloads that wait."""

    # In the heap of their ClusterQueue.
    queued: WorkloadSet = NOBODY
    inadmissible: WorkloadSet = NOBODY
    # Each queue's latest preemptor, until it gets quota.
    preemptors: WorkloadSet = NOBODY
    # Not pending now, but with the scheduling hash of one that did not fit. Until the next
    # requeue these become inadmissible as they arrive.
    no_fit_hash: WorkloadSet = NOBODY
    # The workloads of every cohort tree that has asked for a requeue.
    requeue_due: WorkloadSet = NOBODY
    # In no queue until their backoff ends, since their pods were not ready in time.
    backing_off: WorkloadSet = NOBODY
    # The workloads of every tree whose nested cohorts may yet be reconciled, and of those among
    # them that must be. See `cohort_controller`.
    reconcile_possible: WorkloadSet = NOBODY
    reconcile_owed: WorkloadSet = NOBODY
    # The evicted workloads of nested queues, while an admission may yet restore their status.
    vacated: tuple[Placed, ...] = ()

    @property
    def waking(self) -> WorkloadSet:
        """The workloads of every tree that is sure to be requeued."""
        return self.requeue_due | self.reconcile_owed


class Holding(NamedTuple):
    """What Kueue's cache knows: who holds quota, in which phase, since when and in which flavors.

    `flavors` is sorted, and leaves out those who hold the first flavor of every ask.
    """

    held: WorkloadSet = NOBODY
    evicting: WorkloadSet = NOBODY
    reserved: WorkloadSet = NOBODY
    second_pass: WorkloadSet = NOBODY
    reserved_at: Order = ()
    flavors: tuple[Placed, ...] = ()

    @property
    def admitted(self) -> WorkloadSet:
        return self.held - self.evicting - self.reserved - self.second_pass

    def released(self, workloads: WorkloadSet) -> "Holding":
        if not workloads:
            return self
        leaving = set(workloads)
        return Holding(
            held=self.held - workloads,
            evicting=self.evicting - workloads,
            reserved=self.reserved - workloads,
            second_pass=self.second_pass - workloads,
            reserved_at=unstamped(self.reserved_at, workloads),
            flavors=tuple([each for each in self.flavors if each[0] not in leaving]),
        )

    def evicted(self, workloads: WorkloadSet) -> "Holding":
        return self._replace(
            evicting=self.evicting | workloads,
            reserved=self.reserved - workloads,
            second_pass=self.second_pass - workloads,
        )

    def flavors_of(self, workload: int, asks: int) -> Flavors:
        at = bisect_left(self.flavors, (workload,))
        if at < len(self.flavors) and self.flavors[at][0] == workload:
            return self.flavors[at][1]
        return (0,) * asks


class StatusMessage(NamedTuple):
    """What a blocked workload's status message was made from, in place of its quantities."""

    holding: Holding
    start: Flavors
    flavors: Flavors
    next_flavors: Flavors
    # The configuration under which it was made, if that has changed since.
    stage: Hashable = None


UNKNOWN_MESSAGE = StatusMessage(Holding(), start=(-1,), flavors=(), next_flavors=())
"""That of a workload that was pending at the start, or tried twice in a cycle. Any may equal it."""


class LastAssignment(NamedTuple):
    """Where a pending workload's scan of the flavors resumes, for each of its asks.

    It is lost once it is not `fresh` (from the latest cycle) and is `outdated` (a workload that
    holds quota in its queue has changed since). Without FlavorFungibilityPreserveScanProgress it
    is lost as soon as it is outdated, and `message` stays: the next attempt must repeat that to
    keep its place.
    """

    workload: int
    next_flavors: Flavors
    fresh: bool = True
    outdated: bool = False
    message: StatusMessage | None = None


class UsageOrder(NamedTuple):
    """All that a cycle learns from the usage of LocalQueues, under admission fair sharing."""

    # For each LocalQueue, 0 without usage, or else its rank among those of its ClusterQueue.
    levels: tuple[int, ...]
    # The LocalQueues that have moved in the order since Kueue last sorted them into its heap.
    unsorted: frozenset[int] = frozenset()
    # Those that such a heap may have at its top, even before others of their own LocalQueue.
    misplaced: WorkloadSet = NOBODY


class BlockedCycle(NamedTuple):
    """A cycle that began in the state `start`, and waits for pods with so many entries `done`."""

    start: "State"
    # Each is an `EntryResult`.
    entries: tuple[Any, ...]
    done: int = 0
    # Since the start: the workloads of trees that were woken, and of queues whose holders changed.
    woken: WorkloadSet = NOBODY
    outdated: WorkloadSet = NOBODY
    # Its heads and victims that have since finished, and that have left in another way.
    finished: WorkloadSet = NOBODY
    left: WorkloadSet = NOBODY

    @property
    def heads(self) -> WorkloadSet:
        return set_of(each.workload for each in self.entries)


class Timers(NamedTuple):
    """What the passing of time may still do. No decision reads it."""

    # The holders of quota whose pods are not ready.
    unready: WorkloadSet = NOBODY
    # Those that are being evicted for that, and will back off.
    timed_out: WorkloadSet = NOBODY
    # A workload for each of its timeouts, sorted. They are counted only up to a backoffLimitCount.
    timeouts: tuple[int, ...] = ()
    blocked: BlockedCycle | None = None
    # Those whose entry penalty is in their LocalQueue's usage, but does not decay yet.
    unsettled: WorkloadSet = NOBODY
    # The LocalQueues that have released quota since the last cycle.
    just_released: frozenset[int] = frozenset()


class State(NamedTuple):
    queues: Queues = Queues()
    holding: Holding = Holding()
    # See `Times`.
    timestamps: Order = ()
    last_assignments: tuple[LastAssignment, ...] = ()
    # Finished or deleted for good.
    gone: WorkloadSet = NOBODY
    # The policy's own.
    memory: Hashable = None
    # Both are None unless the scenario has something that depends on time.
    usage_order: UsageOrder | None = None
    timers: Timers | None = None
    # What edits and faults have left behind, in a scenario that has any.
    course: Any = None

    @property
    def queued(self) -> WorkloadSet:
        return self.queues.queued

    @property
    def inadmissible(self) -> WorkloadSet:
        return self.queues.inadmissible

    @property
    def pending(self) -> WorkloadSet:
        queues = self.queues
        return queues.queued | queues.inadmissible

    # A search in bulk calls a monitor once for all states that agree on the properties it reads.
    # These have far fewer values than `holding`.
    @property
    def held(self) -> WorkloadSet:
        return self.holding.held

    @property
    def evicting(self) -> WorkloadSet:
        return self.holding.evicting

    @property
    def backing_off(self) -> WorkloadSet:
        return self.queues.backing_off

    @property
    def live(self) -> WorkloadSet:
        return self.pending | self.held | self.backing_off

    def status(self, workload: int) -> str:
        """The first word of the workload's status, or "" if it does not exist."""
        holding = self.holding
        if workload not in holding.held:
            if workload in self.queued:
                return "queued"
            if workload in self.queues.backing_off:
                return "backing-off"
            return "inadmissible" if workload in self.inadmissible else ""
        if workload in holding.evicting:
            return "evicting"
        if workload in holding.reserved:
            return "reserved"
        return "second-pass" if workload in holding.second_pass else "admitted"

    def moved_in(self, other: "State") -> WorkloadSet:
        """The workloads whose `status` may differ in another state."""
        return WorkloadSet(reduce(or_, map(xor, self._by_status(), other._by_status())))

    def _by_status(self) -> tuple[WorkloadSet, ...]:
        queues, holding = self.queues, self.holding
        waiting = queues.queued, queues.inadmissible, queues.backing_off
        return *waiting, holding.held, holding.evicting, holding.reserved, holding.second_pass

    def last_assignment(self, workload: int) -> LastAssignment | None:
        for last in self.last_assignments:
            if last.workload == workload:
                return last
        return None

    def next_flavors(self, workload: int) -> Flavors:
        last = self.last_assignment(workload)
        return last.next_flavors if last else ()


class Preemption(NamedTuple):
    victim: int
    reason: str
    by: int


class Preemptor(NamedTuple):
    """A head that starts a preemption. Its `targets` include those that are already evicting."""

    workload: int
    flavors: Flavors
    targets: WorkloadSet


@frozen(cache_hash=True)
class Step(Move):
    """`verb` is the event's first word. `granted` to `preemptors` are what a cycle did.

    Of the times in `State.timestamps`, it clears `unstamps` and then sets `stamps` to the present.
    In a cycle that is not as `intended`, the writes to the `failed` workloads did not go through.
    """

    verb: str = "cycle"
    workload: int | None = None
    granted: WorkloadSet = NOBODY
    preemptions: tuple[Preemption, ...] = ()
    preemptors: tuple[Preemptor, ...] = ()
    stamps: WorkloadSet = NOBODY
    unstamps: WorkloadSet = NOBODY
    failed: WorkloadSet = NOBODY
    intended: "Step | None" = None

    @property
    def unprompted(self) -> bool:
        """Whether it happens with nobody's help, although the cluster may not owe it."""
        return self.fair or self.verb in ("pods-ready", "sample", "decay", "reconcile")

    def effect(self) -> "Step":
        return evolve(self, preemptors=())
