"""The mechanisms of preemption loops, with their upstream reports."""

from schedcheck.kueue._explain.upstream import issue, pull, searched
from schedcheck.plugin import Mechanism

PREEMPTORS_FIRST = pull(
    13797,
    "related",
    "merged",
    "It adds the alpha gate PrioritizePreemptorWorkloads, which puts a preemptor before the other "
    "heads of a cycle.",
)
_STAGGERED = issue(
    13662,
    "related",
    "closed",
    "Its victims also get back in before their preemptor, but it needs two that leave at "
    "different times.",
)

BLOCKED_HEAD = searched(
    "Preemption loops when a workload that cannot fit heads the preemptor's queue",
    (
        issue(6929, "same", "open", "It shows the loop for a queue that reclaims nominal quota."),
        issue(7101, "same", "closed", "It shows the loop under fair sharing."),
        pull(
            7157,
            "fix",
            "merged",
            "It keeps a preemptor at the head of a BestEffortFIFO queue. StrictFIFO queues are "
            "left as they were.",
        ),
    ),
)
THRESHOLD = searched(
    "Preemption loops when borrowWithinCohort overrules fair sharing",
    (
        issue(3779, "same", "closed", "Its preemptions never end with these two settings."),
        pull(4165, "fix", "merged", "Fair sharing now ignores borrowWithinCohort."),
    ),
)
OTHER_RESOURCE = searched(
    "Reclaiming one resource loops when the preemptor borrows another",
    (
        issue(17022, "same", "", "Its loop has this cause."),
        issue(
            13662,
            "same",
            "closed",
            "It blames victims that leave at different times, but our model of its scenario has "
            "this cause, and one victim is enough.",
        ),
        PREEMPTORS_FIRST,
    ),
)
COHORT_BORROWS = searched(
    "Reclaiming a queue's nominal quota loops when its cohort borrows",
    (
        pull(
            9494,
            "related",
            "merged",
            "It lets a queue within its nominal quota reclaim whatever the shares are, which is "
            "the preemption that is undone here.",
        ),
        pull(
            10149,
            "related",
            "merged",
            "It makes the order of heads look at the borrowing of cohorts, not only of queues.",
        ),
    ),
)
NEARER_COHORT = searched(
    "Preemption while borrowing loops when the victim borrows from a nearer cohort",
    (
        pull(
            4806,
            "origin",
            "merged",
            "It orders heads by how far up they borrow, and notes that a loop follows if that "
            "order disagrees with the right to preempt.",
        ),
        issue(
            2821,
            "related",
            "closed",
            "The same preemption loops there, but because PrioritySortingWithinCohort is off.",
        ),
    ),
)
PUT_BACK = searched(
    "Fair sharing loops when the preemptor's share leaves out a workload that keeps running",
    (issue(14543, "same", "open", "It traces loops in real clusters to fillBackWorkloads."),),
)
OWN_VICTIMS = searched(
    "Fair sharing loops when the preemptor's own victims are slow to leave",
    (
        issue(
            14543,
            "related",
            "open",
            "There too the share leaves out workloads of the preemptor's queue, but ones that are "
            "never evicted.",
        ),
        _STAGGERED,
    ),
)
OTHERS_LEFT = searched(
    "Preemption loops when several victims leave at different times",
    (
        issue(13662, "same", "closed", "Two victims take turns at getting back in, for ever."),
        pull(
            13797,
            "partial fix",
            "merged",
            "Its alpha gate PrioritizePreemptorWorkloads is off by default, and other loops can "
            "remain.",
        ),
    ),
)
NO_VICTIMS = searched(
    "Preemption loops when one victim's departure protects the others",
    (
        issue(
            15211,
            "related",
            "open",
            "It asks that the search for victims count on workloads that are already evicted. It "
            "describes no loop.",
        ),
    ),
)
POD_SETS = searched("Preemption loops when the preemptor's pod sets choose their flavors anew")
OTHER_FLAVOR = searched(
    "Preemption loops when the preemptor turns to another flavor",
    (
        pull(
            1332,
            "related",
            "merged",
            "It makes a preemptor try every flavor again, meaning it to take the one that it "
            "freed.",
        ),
    ),
)
NOT_BORROWING = searched(
    "Fair sharing loops when the victim's side does not borrow what the victim asks for",
    (issue(16666, "same", "", "Its loop has this cause."), PREEMPTORS_FIRST),
)
WITHIN_NOMINAL = searched(
    "Preemption loops when the victim comes back within its nominal quota", (_STAGGERED,)
)
LEVEL = searched("Preemption loops when the victim wins a tie by priority or age")
IN_TURN = searched(
    "Workloads preempt each other in turn",
    (
        issue(
            14543,
            "related",
            "open",
            "It also has two workloads that preempt each other, but through a share that "
            "leaves out a workload.",
        ),
        pull(
            6888,
            "related",
            "merged",
            "It documents a proof that two workloads cannot preempt each other by share.",
        ),
    ),
)
LOWER_SHARE = Mechanism("Preemption loops when the victim has the lower share")
SET_ASIDE = Mechanism("Preemption loops when the preemptor is set aside untried")
ROOM_TAKEN = Mechanism("Preemption loops when a third workload takes the freed quota")
BESIDE = Mechanism("Preemption loops when the victim fits again beside its preemptor")
POLICY = Mechanism("Preemption loops when the policy favours the victim")
