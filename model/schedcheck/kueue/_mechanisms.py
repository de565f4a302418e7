"""The mechanisms behind Kueue's violations in plain sentences, and their upstream reports."""

import re
from collections.abc import Iterable
from enum import Enum

from schedcheck.kueue._loops import Rule, Way


class Wait(Enum):
    """Why a workload that could proceed does not."""

    STICKY = "the sticky head goes before a higher priority"
    WAKING = "a cycle runs before the batched wake-up"
    STREAM = "newer workloads take the quota as it is released"
    RETRIES = "a workload whose check is retried takes the quota again"
    LOOP = "a preemption loop"
    HELD_BACK = "another queue's blocked head holds the quota back"
    NO_ROOM = "it is nominated to flavors that have no room"
    WITHHELD = "the policy keeps the quota for another workload"
    NO_TURN = "it does not get its turn as the head of its queue"
    ENDLESS_SEARCH = "the head of its queue searches the flavors for ever"
    OUTRUN = "the victim goes first in the order of heads"
    UNCLAIMED = "the preemptor goes first but leaves the quota free"
    EQUIVALENT = "it is set aside untried, as equivalent to one that did not fit"
    SKIPPED_FLAVOR = "it is set aside after a search that skipped the flavor it could have had"
    SET_ASIDE = "it is set aside although it could proceed"
    ENABLED = "a cycle lets it proceed once it is set aside, and nothing wakes it"
    NO_WAKE_UP = "quota is released, and nothing wakes it"

    @property
    def of_preemptor(self) -> str:
        """For a finding in which "it" would be read as the victim."""
        return re.sub(r"\bit\b", "the preemptor", self.value, count=1)


Part = Rule | Way | Wait

SENTENCES: dict[Part, str] = {
    Rule.RECLAIM: "The preemptor may take the victim because it stays within nominal quota for "
    "what is short, while the victim's queue borrows that.",
    Rule.SHARES: "The preemptor may take the victim because its share would be no higher than "
    "the victim's.",
    Rule.BORROWING: "borrowWithinCohort lets the preemptor take a victim of lower priority from a "
    "queue that borrows.",
    Rule.THRESHOLD: "borrowWithinCohort lets the preemptor take a victim of lower priority "
    "without comparing shares.",
    Rule.OWN_QUEUE: "The preemptor takes a victim from its own ClusterQueue.",
    Way.BLOCKED_HEAD: "When the victim releases its quota, the wake-up puts another workload at "
    "the head of the preemptor's queue. A cycle tries only each queue's head, so the victim is "
    "admitted while the preemptor waits behind it.",
    Way.POD_SETS: "Pod sets choose their flavors one after another, and the preemptor does not "
    "keep the flavors for which it preempted. Once the victim has left, an earlier pod set takes "
    "a flavor that a later one needs, so the preemptor does not fit and the victim is admitted. "
    "With the victim in the way, the earlier pod set goes elsewhere and preemption looks useful.",
    Way.OTHER_FLAVOR: "The preemptor does not keep the flavor for which it preempted. Once the "
    "victim has left, its search settles on another flavor, in which it has no such claim. It "
    "does not get that one, and the victim is admitted again.",
    Way.OTHER_RESOURCE: "The order of heads looks at all that a workload asks for, and the "
    "preemptor borrows another resource or flavor. So it counts as a borrower too, and the victim "
    "goes first by share, priority or age.",
    Way.COHORT_BORROWS: "That test looks at the preemptor's ClusterQueue, but the order of heads "
    "compares the cohorts above the two queues. The preemptor's cohort borrows, so the victim "
    "goes first.",
    Way.NEARER_COHORT: "The order of heads asks how far up the tree of cohorts each must go for "
    "quota, before it looks at priority. The victim finds its quota in a nearer cohort than the "
    "preemptor does, so it goes first and takes the quota back.",
    Way.PUT_BACK: "That share was worked out without a workload of the preemptor's own queue, "
    "which was chosen as a victim and then put back as not needed. The order of heads sees the "
    "true, higher share, so the victim goes first.",
    Way.OWN_VICTIMS: "That share was worked out without the victims in the preemptor's own "
    "queue. While they are leaving they still count in the order of heads, so a victim from "
    "another queue that leaves sooner goes first.",
    Way.OTHERS_LEFT: "That was judged while the other victims still held their quota. Once they "
    "have left, this victim on its own borrows less than the preemptor would, so it goes first.",
    Way.NOT_BORROWING: "The order of heads puts first whoever borrows none of what it asks for, "
    "whatever the shares and priorities. Tried again, the victim is such a head and the "
    "preemptor is not.",
    Way.LOWER_SHARE: "The order of heads goes by share, and the victim's is the lower, so it "
    "takes the quota back.",
    Way.LEVEL: "In the order of heads the two are level in borrowing and share, so priority or "
    "age decides. That favours the victim, which takes the quota back.",
    Way.POLICY: "The policy's own rules then give the quota to the victim, not to the preemptor.",
    Way.IN_TURN: "The victim, pending again, is itself entitled to preempt whoever took the "
    "quota. Each preemption is allowed on its own, and no rule looks at the whole round.",
    Way.NO_VICTIMS: "It needs several victims. Once one has left, the others no longer qualify, "
    "although they are already being evicted. The preemptor finds too few victims, and the one "
    "that left is admitted again.",
    Way.SET_ASIDE: "While its victim leaves, the preemptor is set aside without being tried. "
    "The victim returns to its queue at once, and is admitted before the preemptor is woken.",
    Way.ROOM_TAKEN: "Quota that a victim releases is not kept for its preemptor. A third workload "
    "takes some, the preemptor no longer fits, and the victim gets the rest.",
    Way.BESIDE: "The victim is admitted again without displacing its preemptor, and is then "
    "chosen once more. The choice of victims and the test of what fits disagree on whether it "
    "is in the way.",
    Wait.STICKY: "A workload that has preempted stays the head of its BestEffortFIFO queue until "
    "it gets quota. It keeps that place even when one of higher priority arrives.",
    Wait.WAKING: "Released quota wakes inadmissible workloads only after a delay. A workload that "
    "is already queued, or arrives meanwhile, is tried before them.",
    Wait.STREAM: "Quota is not saved up for a workload that waits. Each time some is released, a "
    "newer workload is placed before it or fits where it does not.",
    Wait.RETRIES: "A workload whose admission check asks for a retry releases its quota and "
    "queues again. It wins the quota back every time, for as long as the check keeps asking.",
    Wait.LOOP: "Preemptions repeat for ever. This workload could proceed in every round, but the "
    "quota goes to another.",
    Wait.HELD_BACK: "A head that neither fits nor finds victims keeps later heads of the cycle "
    "off the quota it wants, unless its queue may reclaim from anyone. If it stays a head, as "
    "under StrictFIFO, it does so in every cycle, and the free quota goes unused.",
    Wait.NO_ROOM: "The workload is nominated to flavors that have no room when its turn comes. "
    "It is queued again, and the next cycle chooses the same.",
    Wait.WITHHELD: "The policy reserves the quota for another workload. That one never takes it.",
    Wait.NO_TURN: "A cycle tries only the head of each queue. Another workload is ahead of this "
    "one in the queue's order.",
    Wait.ENDLESS_SEARCH: "A head that does not fit stays in its queue while one of its pod sets "
    "has flavors left to try. Its pod sets never reach the end of the list in the same cycle, so "
    "it is never set aside, and blocks a BestEffortFIFO queue as if it were StrictFIFO.",
    Wait.OUTRUN: "The order of heads does not know who preempted whom. It goes by borrowing, "
    "share, priority and age, and here these favour the victim.",
    Wait.UNCLAIMED: "The preemptor has its turn before the victim, but is not admitted. What it "
    "counts on in that cycle leaves room for the victim.",
    Wait.EQUIVALENT: "When a workload does not fit, those of its queue with the same priority and "
    "pod sets are set aside with it. This one could proceed, but is not tried until a wake-up.",
    Wait.SKIPPED_FLAVOR: "A workload's search of the flavors resumes where the last one stopped. "
    "When it reaches the end of the list, the workload is set aside, although a search from the "
    "start would succeed. Only a later release of quota wakes it.",
    Wait.SET_ASIDE: "Tried on its own, the workload would fit or find victims. In the cycle it "
    "loses them to an earlier head and is set aside, and only a release of quota wakes it.",
    Wait.ENABLED: "An inadmissible workload is woken only when quota is released. Here an "
    "admission or a preemption changes who borrows or which flavor it would choose, so that it "
    "could proceed, and that wakes nobody.",
    Wait.NO_WAKE_UP: "The workload could proceed once the quota was released. No wake-up returns "
    "it to its queue.",
}

# Each report, with the parts that a cause must have to be what it describes.
REPORTS: tuple[tuple[str, set[Part]], ...] = (
    ("issues/3779", {Rule.THRESHOLD}),
    ("issues/6929", {Rule.RECLAIM, Way.BLOCKED_HEAD}),
    ("issues/7101", {Rule.SHARES, Way.BLOCKED_HEAD}),
    ("issues/7301", {Wait.STICKY}),
    ("issues/13662", {Way.OTHER_RESOURCE}),
    ("issues/13662", {Way.OTHERS_LEFT}),
    ("issues/14543", {Way.PUT_BACK}),
    ("issues/3710", {Wait.ENDLESS_SEARCH}),
    ("pull/13956", {Wait.SKIPPED_FLAVOR}),
)

_NAMED: dict[str, Part] = {part.value: part for parts in (Rule, Way, Wait) for part in parts}
_NAMED |= {wait.of_preemptor: wait for wait in Wait}


def parts(names: Iterable[str]) -> list[Part]:
    return [_NAMED[name] for name in names if name in _NAMED]
