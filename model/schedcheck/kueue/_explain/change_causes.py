"""The causes of violations that take an edit, a failed write or a restart."""

from collections.abc import Sequence

from schedcheck.kueue._explain.edits import edit_of
from schedcheck.kueue._explain.upstream import pull, searched
from schedcheck.kueue._model.changing.stage_model import StageModel
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.plugin import Cause, Mechanism

Steps = Sequence[tuple[State, Step, State]]

FLAVOR_EDITED = Cause(
    "no-requeue-after-flavor-edit",
    "an edit of a flavor lets it proceed, and nothing wakes it",
    explanation="A workload is set aside while a flavor's taints or labels rule it out. The edit "
    "that lets it use the flavor sends no wake-up to the queues that have the flavor.",
    function="ResourceFlavorReconciler.Update",
    mechanism=searched(
        "A workload is not woken when a flavor's taints or labels change",
        (
            pull(13670, "fix", "merged", "A change of taints now wakes the flavor's queues."),
            pull(13734, "fix", "merged", "So does a change of labels or tolerations."),
        ),
    ),
)
TREE_LEFT = Cause(
    "no-requeue-after-tree-edit",
    "a queue or cohort leaves its tree or is deleted, and nothing wakes it",
    explanation="An edit of a queue or cohort wakes only the tree that it is in afterwards. The "
    "tree that it leaves gets back what it had lent to it, but no wake-up. Deleting a Cohort "
    "wakes nothing at all.",
    function="UpdateClusterQueue",
    mechanism=searched("A cohort tree is not woken when a borrower leaves it", ()),
)
PRIORITY_EDITED = Cause(
    "no-requeue-after-priority-edit",
    "another workload's priority changes, and nothing wakes it",
    explanation="A new priority of a running workload wakes its tree only if a "
    "WorkloadPriorityClass gives it. Here the priority is edited in a Workload that has none.",
    function="PriorityChanged",
    mechanism=Mechanism("A workload is not woken when a priority is edited without a class"),
)
LOCAL_QUEUE_STOPPED = Cause(
    "no-requeue-from-stopped-local-queue",
    "quota is released in a stopped or deleted LocalQueue, and nothing wakes it",
    explanation="Kueue finds the tree to wake through the LocalQueue of the workload that "
    "releases quota. A LocalQueue that is stopped or deleted is no longer in the queue manager, so "
    "no wake-up is sent, not even when the LocalQueue is drained to make room.",
    function="QueueAssociatedInadmissibleWorkloadsAfter",
    mechanism=searched("Quota released in a stopped LocalQueue wakes nobody", ()),
)
FAILED_ADMISSION = Cause(
    "failed-admission-skips-flavor",
    "it is set aside after a failed admission made it skip the flavor that it had",
    explanation="When the write that admits a workload fails, the workload keeps its place in the "
    "search of the flavors. The next try starts after the flavor that fitted. If the rest are "
    "full it is set aside, and only a later release of quota wakes it.",
    function="admit",
    mechanism=Mechanism("One failed write leaves a workload pending beside a free flavor"),
)
LEFT_INADMISSIBLE = (
    FLAVOR_EDITED,
    TREE_LEFT,
    PRIORITY_EDITED,
    LOCAL_QUEUE_STOPPED,
    FAILED_ADMISSION,
)

STICKY_AFTER_FAILURE = Cause(
    "sticky-after-failed-write",
    "the sticky head keeps its place after its eviction or admission fails",
    "warning",
    explanation="A workload that has preempted stays the head of its BestEffortFIFO queue. A "
    "later cycle in which its writes fail does not end that, so for as long as they keep failing "
    "it stands in front of higher priorities.",
    function="requeueIfNotPresent",
    mechanism=searched(
        "A preemptor whose writes fail stays in front of a higher priority",
        (pull(14863, "fix", "merged", "It clears the mark. It came after v0.19.2."),),
    ),
)
WRITE_FAILED = Cause(
    "preemptor-admission-fails",
    "the write that admits the preemptor fails",
    "notice",
    explanation="The preemptor and its victim both fit in this cycle. Only the victim's admission "
    "is written, so the preemptor waits for the next cycle.",
    function="admit",
    mechanism=Mechanism("A victim is admitted again while its preemptor's write fails"),
)


def unwoken_by(model: KueueModel, before: State, step: Step, after: State) -> Cause | None:
    """Why a step that lets a workload proceed sends it no wake-up, if an edit explains that."""
    old, new = model.at(before), model.at(after)
    if not (isinstance(old, StageModel) and isinstance(new, StageModel)):
        return None
    if step.verb == "edit":
        return {
            "ResourceFlavor": FLAVOR_EDITED,
            "Workload": PRIORITY_EDITED,
            "LocalQueue": LOCAL_QUEUE_STOPPED,
        }.get(edit_of(old, step).kind, TREE_LEFT)
    if step.workload is not None and step.workload in old.barred:
        return LOCAL_QUEUE_STOPPED
    return TREE_LEFT if old.stage.terminating != new.stage.terminating else None


def wake_up_lost(w: int, steps: Steps) -> bool:
    """Whether an edit took the workload's queue out of a tree whose wake-up was due."""
    return any(
        step.verb == "edit" and w in before.queues.requeue_due - after.queues.requeue_due
        for before, step, after in steps
    )


def follows_failed_admission(w: int, steps: Steps) -> bool:
    """Whether the workload's search of the flavors began with an admission that failed."""
    for before, step, _ in reversed(steps):
        if step.intended and w in step.failed & step.intended.granted:
            return True
        if not before.next_flavors(w):
            break
    return False
