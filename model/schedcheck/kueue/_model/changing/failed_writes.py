"""A cycle in which some writes to the API server fail.

Kueue: the error paths of `admit` and `IssuePreemptions`.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

from attrs import evolve

from schedcheck.kueue._model.decisions import Decisions
from schedcheck.kueue._scheduler.outcome import Outcome
from schedcheck.kueue._scheduler.scheduler import EntryResult, EntryStatus
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, set_of, union


def failures(step: Step, most: int) -> Iterator[tuple[WorkloadSet, int]]:
    """Each set of a cycle's writes that up to `most` faults can fail, with the faults it takes.

    A failed eviction cancels the preemptor's others that have not gone through yet.
    """
    owners = {w: w for w in step.granted} | {each.victim: each.by for each in step.preemptions}
    for count in range(1, len(owners) + 1):
        for failed in combinations(sorted(owners), count):
            if (faults := len({owners[w] for w in failed})) <= most:
                yield set_of(failed), faults


def left_of(entries: Sequence[EntryResult], failed: WorkloadSet) -> list[EntryResult]:
    """The entries as they end. A head that gets nothing done goes back to its heap."""
    return [_left_of(each, failed) for each in entries]


def _left_of(entry: EntryResult, failed: WorkloadSet) -> EntryResult:
    w, status, assignment = entry
    if status is EntryStatus.GRANTED and w in failed:
        return entry._replace(status=EntryStatus.OVERTAKEN)
    if status is not EntryStatus.PREEMPTS:
        return entry
    if targets := tuple(each for each in assignment.targets if each[0] not in failed):
        return entry._replace(assignment=assignment._replace(targets=targets))
    # It does not become the sticky head, but stays so if it was.
    return EntryResult(w, EntryStatus.OVERTAKEN, assignment._replace(next_flavors=()))


def failed_outcome(
    decisions: Decisions,
    state: State,
    entries: Sequence[EntryResult],
    intended: Step,
    failed: WorkloadSet,
) -> Outcome:
    """`entries` are what is `left_of` those of the `intended` step."""
    outcome, layout = decisions.outcome(state, entries), decisions.layout
    names = " ".join(sorted(layout.workloads[w].name for w in failed))
    step = evolve(
        outcome.step,
        event=f"cycle failing {names}",
        fair=False,
        once=True,
        failed=failed,
        intended=intended,
    )
    refused = failed & intended.granted
    # The cache held each of these for a moment, and its status message is still the old one.
    messages = (last for last in state.last_assignments if last.workload in refused)
    return outcome._replace(
        step=step,
        last_assignments=(*outcome.last_assignments, *(each for each in messages if each.message)),
        outdated=outcome.outdated | union(map(layout.in_queue_of, refused)),
    )


def thwarted(step: Step) -> WorkloadSet:
    """The heads for which a write failed."""
    if not (intended := step.intended):
        return NOBODY
    preemptors = set_of(each.by for each in intended.preemptions if each.victim in step.failed)
    return preemptors | (intended.granted & step.failed)
