"""What a cycle's entries do to the cache and the queues.

Kueue: `admit`, `IssuePreemptions` and `requeueAndUpdate`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from schedcheck.kueue._scheduler import queue
from schedcheck.kueue._scheduler.attempt import WHILE_BORROWING
from schedcheck.kueue._scheduler.cluster import Cluster
from schedcheck.kueue._scheduler.flavor_assigner import Mode
from schedcheck.kueue._scheduler.scheduler import EntryResult, EntryStatus
from schedcheck.kueue._scheduler.state import (
    Holding,
    LastAssignment,
    Preemption,
    Preemptor,
    Queues,
    State,
    Step,
)
from schedcheck.kueue._scheduler.timestamps import stamped
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, set_of, union

_PREEMPTING = (EntryStatus.PREEMPTS, EntryStatus.DEFERRED)


class Outcome(NamedTuple):
    """A cycle's effect, in a form that applies to any state with the same heads and holders."""

    step: Step
    holding: Holding
    inadmissible: WorkloadSet
    # Workloads that share the scheduling hash of a head that did not fit.
    equivalents: WorkloadSet
    # Such heads that stay queued all the same, having flavors left to try.
    retried: WorkloadSet
    preemptors: WorkloadSet
    former_preemptors: WorkloadSet
    last_assignments: tuple[LastAssignment, ...]
    # The workloads of every queue in which a holder of quota changed.
    outdated: WorkloadSet


def outcome_of(
    cluster: Cluster,
    state: State,
    entries: Sequence[EntryResult],
    classes: Sequence[WorkloadSet],
) -> Outcome:
    """`classes` are the sets of workloads within which reservation times are kept."""
    layout, holding = cluster.layout, state.holding
    granted = [each for each in entries if each.status is EntryStatus.GRANTED]
    placed = set_of(each.workload for each in entries if each.status is EntryStatus.PLACED)
    preempting = [each for each in entries if each.status in _PREEMPTING]
    preemptions = sorted(
        Preemption(victim, reason, each.workload)
        for each in preempting
        for victim, reason in each.assignment.targets
        if victim not in holding.evicting
    )
    step = _step(cluster, set_of(each.workload for each in granted), preempting, preemptions)
    victims = set_of(each.victim for each in preemptions)
    flavors = [(e.workload, e.assignment.flavors) for e in granted if any(e.assignment.flavors)]
    after = Holding(
        held=holding.held | step.granted,
        evicting=holding.evicting,
        reserved=holding.reserved | set_of(e.workload for e in granted if _is_checked(cluster, e)),
        second_pass=holding.second_pass - placed,
        reserved_at=stamped(holding.reserved_at, step.granted, classes),
        flavors=tuple(sorted((*holding.flavors, *flavors))),
    )
    inadmissible = set_of(each.workload for each in entries if _is_inadmissible(cluster, each))
    hashed = set_of(each.workload for each in entries if _records_hash(cluster, each))
    preemptors = set_of(e.workload for e in preempting if cluster.marks_preemptor(e.workload))
    return Outcome(
        step=step,
        holding=after.evicted(victims),
        inadmissible=inadmissible,
        equivalents=union(cluster.equivalents_in(state, w) for w in hashed),
        retried=hashed - inadmissible,
        preemptors=preemptors,
        former_preemptors=step.granted | union(map(layout.in_queue_of, preemptors)),
        last_assignments=tuple(last for e in entries if (last := _last_assignment(cluster, e))),
        outdated=union(map(layout.in_queue_of, step.granted | placed | victims)),
    )


def _step(
    cluster: Cluster,
    granted: WorkloadSet,
    preempting: Sequence[EntryResult],
    preemptions: Sequence[Preemption],
) -> Step:
    preemptors = [
        Preemptor(w, assignment.flavors, set_of(victim for victim, _ in assignment.targets))
        for w, _, assignment in preempting
        if any(each.by == w for each in preemptions)
    ]
    # Without this gate, the victim of a borrower queues by the time of its eviction.
    demoted = NOBODY
    if "PrioritySortingWithinCohort" not in cluster.gates:
        demoted = set_of(each.victim for each in preemptions if each.reason == WHILE_BORROWING)
    return Step(
        "cycle",
        fair=True,
        granted=granted,
        preemptions=tuple(preemptions),
        preemptors=tuple(preemptors),
        stamps=cluster.layout.times.of_eviction(demoted),
        unstamps=cluster.layout.times.of_eviction(granted),
    )


def _is_checked(cluster: Cluster, entry: EntryResult) -> bool:
    """Whether it has admission checks to wait for. Kueue: `AdmissionChecksForWorkload`."""
    layout, w, flavors = cluster.layout, entry.workload, entry.assignment.flavors
    if flavors:
        return any(option.checked for option in layout.options(w, flavors))
    return cluster.mechanics.checked_without_flavors(layout.settings(w))


def _is_inadmissible(cluster: Cluster, entry: EntryResult) -> bool:
    """Any other head that got no quota goes back to its heap. Kueue: `requeueIfNotPresent`."""
    is_out_of_flavors = entry.status is EntryStatus.BLOCKED and not entry.assignment.next_flavors
    gives_up = entry.status is EntryStatus.CONFLICTED and not cluster.mechanics.retries_preemption
    best_effort = cluster.layout.settings(entry.workload).queueing_strategy == "BestEffortFIFO"
    return best_effort and (is_out_of_flavors or gives_up)


def _records_hash(cluster: Cluster, entry: EntryResult) -> bool:
    """Whether the workloads that are equivalent to this head become inadmissible."""
    if "SchedulingEquivalenceHashing" not in cluster.gates:
        return False
    if cluster.mechanics.hashes_on_requeue:
        return _is_inadmissible(cluster, entry)
    best_effort = cluster.layout.settings(entry.workload).queueing_strategy == "BestEffortFIFO"
    return best_effort and entry.assignment.mode == Mode.NO_FIT


def _last_assignment(cluster: Cluster, entry: EntryResult) -> LastAssignment | None:
    w, assignment = entry.workload, entry.assignment
    if assignment.message is not None:
        next_flavors = assignment.next_flavors if assignment.repeats else ()
        return LastAssignment(w, next_flavors, fresh=False, message=assignment.message)
    proceeds = entry.status in (EntryStatus.GRANTED, EntryStatus.PLACED, *_PREEMPTING)
    if assignment.next_flavors and cluster.keeps_scans and not proceeds:
        return LastAssignment(w, assignment.next_flavors)
    return None


def queues_after(queues: Queues, outcome: Outcome, gone: WorkloadSet) -> Queues:
    """Equivalent workloads become inadmissible together. Kueue: `handleInadmissibleHash`."""
    following = (queues.queued & outcome.equivalents) - outcome.retried
    inadmissible = queues.inadmissible | outcome.inadmissible | following
    return queues._replace(
        queued=queues.queued - inadmissible - outcome.step.granted,
        inadmissible=inadmissible,
        preemptors=(queues.preemptors - outcome.former_preemptors) | outcome.preemptors,
        no_fit_hash=queues.no_fit_hash | (outcome.equivalents - inadmissible - gone),
    )


def last_assignments_after(
    before: Sequence[LastAssignment], heads: WorkloadSet, outcome: Outcome
) -> tuple[LastAssignment, ...]:
    untried = (last._replace(fresh=False) for last in before if last.workload not in heads)
    return queue.outdate(sorted((*untried, *outcome.last_assignments)), outcome.outdated)
