"""The mechanisms of Kueue's violations, but for loops, with their upstream reports."""

from schedcheck.kueue._explain.loop_mechanisms import PREEMPTORS_FIRST
from schedcheck.kueue._explain.upstream import CONCEPTS, REPOSITORY, issue, pull, searched
from schedcheck.plugin import Guarantee, Mechanism

# Queues and wake-ups.

STICKY_HEAD = searched(
    "A preemptor keeps the head of its queue in front of a higher priority",
    (
        issue(7301, "same", "open", "A higher priority arrives while victims are leaving."),
        pull(7157, "origin", "merged", "It adds the sticky head, to end a preemption loop."),
        pull(10082, "fix", "open", "It would put priority before stickiness."),
    ),
)
BATCHED_REQUEUE = searched(
    "A workload is passed in the second before its wake-up",
    (pull(9232, "origin", "merged", "It delays wake-ups by a second, and sends them together."),),
    by_design=Guarantee(
        "The delay keeps frequent wake-ups from starving workloads deep in a queue.",
        f"{REPOSITORY}/pull/9232",
    ),
)
STREAM = searched(
    "A stream of newer workloads passes a waiting one for ever",
    (
        issue(
            9715,
            "related",
            "closed",
            "One form is a bug: each finish wakes workloads that cannot fit, so the scheduler "
            "never reaches one behind them that can.",
        ),
    ),
    by_design=Guarantee(
        "BestEffortFIFO lets newer workloads pass one that does not fit, and a workload within "
        "its nominal quota goes before one that borrows.",
        f"{CONCEPTS}/cluster_queue/#queueing-strategy",
    ),
)
RETRIES = Mechanism("A workload whose admission check keeps retrying wins the quota every time")
STARVED_BY_LOOP = Mechanism("A preemption loop keeps a workload from ever starting")
HELD_BACK = searched(
    "A blocked StrictFIFO head keeps idle quota from the rest of its cohort",
    (
        issue(4809, "same", "open", "Its author takes the unused quota for a bug."),
        pull(4813, "partial fix", "merged", "It covers only queues with reclaimWithinCohort: Any."),
    ),
    by_design=Guarantee(
        "The quota is held so that the blocked queue gets it back as running workloads finish.",
        f"{REPOSITORY}/pull/1024",
    ),
)
WITHHELD = Mechanism("The policy keeps quota for a workload that never takes it")
NOT_HEAD = Mechanism("A workload that could run waits behind the head of its queue")
QUEUE_ORDER = Mechanism("The queue's order puts a lower priority first")
EQUIVALENT = Mechanism("A workload is set aside untried, as equivalent to one that did not fit")
SET_ASIDE = Mechanism("A workload is set aside although it could run")
ENABLED = searched("A workload is not woken when another's admission gives it a way in")
NO_REQUEUE = Mechanism("A workload is not woken when quota is released")
OVERTAKES_PENDING = Mechanism("A StrictFIFO queue lets a workload pass one that is still pending")
OVERTAKES_RESERVED = searched(
    "A StrictFIFO queue admits workloads in the order in which their checks pass",
    (issue(5787, "same", "open", "It is about the second pass of topology scheduling."),),
    by_design=Guarantee(
        "The report was turned from a bug into a request to update the API's comments.",
        f"{REPOSITORY}/issues/5787",
    ),
)

# The order of a cycle.

QUOTA_NOT_KEPT = searched(
    "A victim takes back its quota before its preemptor can use it",
    (
        issue(13662, "related", "closed", "There the victims do so again and again, for ever."),
        PREEMPTORS_FIRST,
    ),
)
PREEMPTOR_NOT_HEAD = searched(
    "A victim takes back its quota while its preemptor waits behind another head",
    (
        issue(
            6929, "related", "open", "There the other head can never fit, so it repeats for ever."
        ),
    ),
)
OVERSHOOT = searched(
    "A cohort holds more than its quota while victims leave",
    (issue(804, "related", "closed", "It is an older excess, which outlasted the evictions."),),
)
OVER_LIMIT = Mechanism("More quota is held than the limits allow")

# The choice of flavors.

NO_ROOM = searched(
    "Under PreemptionOverBorrowing, a borrowed resource hides another that needs preemption"
)
ENDLESS_SCAN = searched(
    "A head with several pod sets searches the flavors for ever, and blocks its queue",
    (issue(3710, "same", "closed", "It has two pod sets too, and was closed as stale."),),
)
SKIPPED_FLAVOR = searched(
    "A workload is set aside after a search that skipped the free flavor",
    (
        pull(
            13956,
            "origin",
            "merged",
            "It lets a search resume across cycles. A comment in its review foresees a workload "
            "that stays pending in this way.",
        ),
    ),
)
OTHER_FLAVORS_LABEL = searched(
    "A flavor is ruled out by a label that only another flavor has",
    (
        issue(12446, "same", "open", "It arose when a flavor with new labels was added."),
        pull(12449, "fix", "merged", "Each flavor is now matched on its own label keys."),
    ),
)
UNCOVERED_ZERO = searched(
    "A request of zero blocks a workload whose queue lacks the resource",
    (pull(8241, "fix", "merged", "Such a request no longer needs a flavor."),),
)
GREEDY_POD_SETS = searched(
    "One pod set takes the flavor that another needs, and the workload never runs",
    (
        pull(
            13800,
            "related",
            "open",
            "Its discussion notes that pod sets are placed in turn and take each other's room, "
            "for topologies.",
        ),
    ),
)
FLAVOR_MISSED = searched(
    "A workload waits on one flavor while another has room",
    (
        issue(
            13607,
            "same",
            "closed",
            "Under PreemptionOverBorrowing, a flavor without victims beat one that fits.",
        ),
        pull(13616, "fix", "merged", "A flavor without victims now ranks last."),
    ),
)
OTHER_FLAVOR_SEARCHED = searched(
    "A workload looks for victims in one flavor only, although another has enough",
    (
        issue(4597, "same", "closed", "It has one resource, and the victim in the second flavor."),
        pull(
            5529,
            "partial fix",
            "merged",
            "It tries a preemption in each flavor, but for one resource at a time.",
        ),
    ),
)

# The search for victims.

ABOVE_NOMINAL = searched(
    "A request above nominal quota never preempts lower priorities in its own queue",
    (issue(16049, "same", "open", "It asks that withinClusterQueue govern this case too."),),
    by_design=Guarantee(
        "Classical preemption is documented as open only to requests within nominal quota, unless "
        "borrowWithinCohort is on.",
        f"{CONCEPTS}/preemption/#classic-preemption",
    ),
)
STOPPED_BORROWER = searched("Quota that a stopped queue has borrowed cannot be reclaimed")
SHARE_BLOCKS_QUEUE = searched(
    "A queue that borrows one thing cannot reclaim another that it owns",
    (
        issue(9406, "same", "closed", "Borrowing in one flavor cost a queue its quota in another."),
        pull(9494, "fix", "merged", "A queue within its nominal quota now ignores the shares."),
    ),
)
SHARE_BLOCKS_COHORT = searched(
    "A cohort that borrows one thing cannot reclaim another that it owns",
    (
        issue(9466, "same", "", "The open pull request refers to it."),
        pull(13307, "fix", "open", "It would exempt a cohort's nominal quota from the shares too."),
    ),
)
VICTIM_ORDER = searched("A small victim, taken first, stops a queue from reclaiming its quota")
NOT_RECONSIDERED = searched(
    "Fair sharing does not weigh a borrower again after the shares have changed",
    (
        issue(
            14122,
            "same",
            "closed",
            "There, victims in the preemptor's own queue lower its share too late.",
        ),
        pull(14128, "fix", "merged", "It weighs the rest again. It came after v0.19.2."),
    ),
)
VICTIMS_MISSED = Mechanism("The search for victims misses a preemption that is allowed")
BORROWS_ELSEWHERE = searched(
    "A workload within nominal quota is evicted because something else is borrowed",
    (issue(16665, "same", "", "There a queue loses two workloads where one is borrowed."),),
)
TWO_PREEMPTORS = searched("Two preemptors in one cycle take a queue below its nominal quota")
NOT_RECHECKED = Mechanism("Victims are taken from a queue that no longer borrows")
AVOIDS_BORROWING = searched(
    "A preemptor evicts from its own queue rather than borrow idle quota",
    (
        issue(
            1974,
            "related",
            "closed",
            "It reports needless victims from the same rule, for a queue that already borrows.",
        ),
    ),
    by_design=Guarantee(
        "The third documented heuristic takes victims until the preemptor fits without borrowing.",
        f"{CONCEPTS}/preemption/#targets",
    ),
)
NOT_FILLED_BACK = Mechanism("A victim that is not needed is evicted all the same")
OTHER_VICTIMS = searched(
    "A preemptor evicts more workloads while its first victims are leaving",
    (
        issue(10131, "same", "open", "There, cohorts with equal shares each lose a workload."),
        issue(15211, "same", "open", "It asks that workloads already evicted always count first."),
    ),
)
PREEMPTS_IN_OTHER_FLAVOR = searched(
    "A preemptor evicts in one flavor while room is being made in another",
    (
        issue(
            15211,
            "related",
            "open",
            "It asks that every plan to preempt count on the workloads already evicted.",
        ),
    ),
)
