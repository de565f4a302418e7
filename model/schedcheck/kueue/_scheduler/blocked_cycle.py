"""A cycle under `blockAdmission`. Kueue: `waitForPodsReadyIfNeeded`.

Before each admission it stops until the pods of all who hold quota are ready, in any cohort. It
keeps its heads and its snapshot meanwhile, so it goes on with what it decided at the start.
"""

from collections.abc import Sequence

from schedcheck.kueue._scheduler.cluster import Cluster
from schedcheck.kueue._scheduler.entry_order import EntryOrder, holds_tournament
from schedcheck.kueue._scheduler.flavor_assigner import Assignment
from schedcheck.kueue._scheduler.outcome import Outcome, outcome_of
from schedcheck.kueue._scheduler.scheduler import Cycle, EntryResult, EntryStatus
from schedcheck.kueue._scheduler.state import BlockedCycle, State, Step
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, only, set_of
from schedcheck.plugin import Unmodelled

Entries = tuple[EntryResult, ...]


def after_event(cluster: Cluster, cycle: BlockedCycle, before: State, step: Step) -> BlockedCycle:
    """What it has to know of an event of one workload."""
    assert step.workload is not None
    w = step.workload
    if w in before.holding.held and any(map(cluster.may_resume, cycle.heads)):
        cycle = cycle._replace(outdated=cycle.outdated | cluster.layout.in_queue_of(w))
    victims = set_of(v for each in cycle.entries[cycle.done :] for v, _ in each.assignment.targets)
    if w not in cycle.heads | victims - cycle.start.holding.evicting:
        return cycle
    if step.verb == "finish":
        return cycle._replace(finished=cycle.finished | only(w))
    if step.verb in ("evicted", "delete", "deactivate"):
        return cycle._replace(left=cycle.left | only(w))
    return cycle


class OrderedCycle(Cycle):
    """A cycle that also says in which order the entries of different cohort trees come."""

    def schedule(self, heads: WorkloadSet) -> Entries:
        layout, trees = self.layout, dict[WorkloadSet, list[EntryResult]]()
        self._nominated: dict[int, Assignment] = {}
        for entry in super().schedule(heads):
            trees.setdefault(layout.tree_of[entry.workload], []).append(entry)
        merged = []
        while lines := [line for line in trees.values() if line]:
            fronts = [line[0].workload for line in lines]
            merged.append(trees[layout.tree_of[self._first_of(fronts)]].pop(0))
        return tuple(merged)

    def _nominate(self, w: int) -> Assignment:
        self._nominated[w] = super()._nominate(w)
        return self._nominated[w]

    def _first_of(self, fronts: list[int]) -> int:
        # Each tournament starts at whichever ClusterQueue Kueue's map gives first.
        if holds_tournament(self.cluster):
            return self.ties.pick(fronts)
        nominated = {w: self._nominated[w] for w in fronts}
        return EntryOrder(self.cluster, self.snapshot, self.usage, nominated, self.ties).pop()


def next_stop(cycle: BlockedCycle, *, all_ready: bool) -> int:
    """The number of entries that are done when it next has to wait, or has ended."""
    for index, entry in enumerate(cycle.entries[cycle.done :], start=cycle.done):
        if entry.status is EntryStatus.GRANTED:
            if not all_ready:
                return index
            all_ready = entry.workload in cycle.left
    return len(cycle.entries)


def outcome_until(
    cluster: Cluster, state: State, cycle: BlockedCycle, stop: int, classes: Sequence[WorkloadSet]
) -> Outcome:
    """What its entries up to `stop` do. Heads go back to their queues only after the last."""
    part = [_still_possible(cluster, cycle, each) for each in cycle.entries[cycle.done : stop]]
    # The admission of a head that was deleted meanwhile fails.
    part = [e for e in part if e.status is not EntryStatus.GRANTED or e.workload not in cycle.left]
    now = outcome_of(cluster, state, sorted(part), classes)
    returning = [
        each
        for each in (cycle.entries if stop == len(cycle.entries) else ())
        if each.status is not EntryStatus.GRANTED and each.workload not in cycle.left
    ]
    last = outcome_of(cluster, cycle.start, sorted(returning), classes)
    outdated = now.outdated | (cycle.outdated if returning else NOBODY)
    # A head whose queue was woken while it was out goes back to the heap.
    return now._replace(
        inadmissible=last.inadmissible - cycle.woken,
        equivalents=last.equivalents - cycle.woken,
        retried=last.retried,
        preemptors=last.preemptors,
        former_preemptors=now.step.granted | last.former_preemptors,
        last_assignments=last.last_assignments,
        outdated=outdated,
    )


def _still_possible(cluster: Cluster, cycle: BlockedCycle, entry: EntryResult) -> EntryResult:
    """The entry without the victims whose eviction changes nothing any more."""
    w, status, assignment = entry
    ignored = cycle.start.holding.evicting | cycle.finished
    targets = tuple(each for each in assignment.targets if each[0] not in ignored)
    stale = [w] if status is EntryStatus.PLACED else []
    if status in (EntryStatus.PREEMPTS, EntryStatus.DEFERRED):
        stale += [victim for victim, _ in targets]
    if gone := [each for each in stale if each in cycle.left]:
        name = cluster.layout.workloads[gone[0]].name
        raise Unmodelled(
            f"a blocked cycle goes on to write to {name}, which has lost its quota meanwhile"
        )
    return entry._replace(assignment=assignment._replace(targets=targets))
