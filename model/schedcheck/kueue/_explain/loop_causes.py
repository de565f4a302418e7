"""The causes of preemption loops: the rule that chose the victim, and its way back in."""

from enum import Enum

from attrs import evolve

from schedcheck.kueue._explain import loop_mechanisms
from schedcheck.plugin import Cause, Mechanism


class Rule(Enum):
    """What allowed the preemption."""

    RECLAIM = Cause(
        "reclaim",
        "reclaim of nominal quota",
        explanation="The preemptor may take the victim because it stays within nominal quota for "
        "what is short, while the victim's queue borrows that.",
    )
    SHARES = Cause(
        "share",
        "preemption by share",
        explanation="The preemptor may take the victim because its queue or cohort would then "
        "have no higher a share than the victim's.",
    )
    BORROWING = Cause(
        "borrowing",
        "preemption while borrowing",
        explanation="borrowWithinCohort lets the preemptor take a victim of lower priority from a "
        "queue that borrows.",
    )
    THRESHOLD = Cause(
        "threshold",
        "borrowWithinCohort overruling shares",
        explanation="borrowWithinCohort lets the preemptor take a victim of lower priority "
        "without comparing shares.",
    )
    OWN_QUEUE = Cause(
        "own-queue",
        "preemption within the queue",
        explanation="The preemptor takes a victim from its own ClusterQueue.",
    )
    ANY = Cause(
        "any",
        "preemption by any rule",
    )


class Way(Enum):
    """How the victim got back in. A loop is put down to the first of these that it shows."""

    BLOCKED_HEAD = Cause(
        "blocked-head",
        "another workload heads the preemptor's queue",
        explanation="When the victim releases its quota, the wake-up puts another workload at the "
        "head of the preemptor's queue. A cycle tries only each queue's head, so the victim is "
        "admitted while the preemptor waits behind it.",
        function="Heads",
        mechanism=loop_mechanisms.BLOCKED_HEAD,
    )
    POD_SETS = Cause(
        "pod-sets-choose-apart",
        "the preemptor's pod sets choose flavors that do not fit together",
        explanation="Pod sets choose their flavors one after another, and the preemptor does not "
        "keep the flavors for which it preempted. Once the victim has left, an earlier pod set "
        "takes a flavor that a later one needs, so the preemptor does not fit and the victim is "
        "admitted. With the victim in the way, the earlier pod set goes elsewhere and preemption "
        "looks useful.",
        function="assignFlavors",
        mechanism=loop_mechanisms.POD_SETS,
    )
    OTHER_RESOURCE = Cause(
        "preemptor-borrows-other-resource",
        "the victim goes first as the preemptor borrows another resource or flavor",
        explanation="The order of heads looks at all that a workload asks for, and the preemptor "
        "borrows another resource or flavor. So it counts as a borrower too, and the victim goes "
        "first by share, priority or age.",
        function="makeIterator",
        mechanism=loop_mechanisms.OTHER_RESOURCE,
    )
    COHORT_BORROWS = Cause(
        "preemptor-cohort-borrows",
        "the victim goes first as the preemptor's cohort borrows",
        explanation="That test looks at the preemptor's ClusterQueue, but the order of heads "
        "compares the cohorts above the two queues. The preemptor's cohort borrows, so the victim "
        "goes first.",
        function="runTournament",
        mechanism=loop_mechanisms.COHORT_BORROWS,
    )
    NEARER_COHORT = Cause(
        "victim-borrows-nearer",
        "the victim goes first as it borrows from a nearer cohort",
        explanation="The order of heads asks how far up the tree of cohorts each must go for "
        "quota, before it looks at priority. The victim finds its quota in a nearer cohort than "
        "the preemptor does, so it goes first and takes the quota back.",
        function="makeClassicalIterator",
        mechanism=loop_mechanisms.NEARER_COHORT,
    )
    PUT_BACK = Cause(
        "share-omits-filled-back",
        "the victim goes first as the preemptor's share left out a workload that was put back",
        explanation="That share was worked out without a workload of the preemptor's own queue, "
        "which was chosen as a victim and then put back as not needed. The order of heads sees "
        "the true, higher share, so the victim goes first.",
        function="fillBackWorkloads",
        mechanism=loop_mechanisms.PUT_BACK,
    )
    OWN_VICTIMS = Cause(
        "own-victims-still-count",
        "the victim goes first as the preemptor's own victims have yet to leave",
        explanation="That share was worked out without the victims in the preemptor's own queue. "
        "While they are leaving they still count in the order of heads, so a victim from another "
        "queue that leaves sooner goes first.",
        function="computeDRS",
        mechanism=loop_mechanisms.OWN_VICTIMS,
    )
    OTHERS_LEFT = Cause(
        "other-victims-left",
        "the victim goes first once other victims have left",
        explanation="That was judged while the other victims still held their quota. Once they "
        "have left, this victim on its own borrows less than the preemptor would, so it goes "
        "first.",
        function="makeIterator",
        mechanism=loop_mechanisms.OTHERS_LEFT,
    )
    OTHER_FLAVOR = Cause(
        "preemptor-changes-flavor",
        "the preemptor turns to another flavor",
        explanation="The preemptor does not keep the flavor for which it preempted. Once the "
        "victim has left, its search settles on another flavor, in which it has no such claim. It "
        "does not get that one, and the victim is admitted again.",
        function="findFlavorForPodSets",
        mechanism=loop_mechanisms.OTHER_FLAVOR,
    )
    NOT_BORROWING = Cause(
        "victim-borrows-nothing",
        "the victim goes first as it borrows nothing",
        explanation="The order of heads puts first whoever borrows none of what it asks for, "
        "whatever the shares and priorities. Tried again, the victim is such a head and the "
        "preemptor is not.",
        function="makeIterator",
        mechanism=loop_mechanisms.NOT_BORROWING,
    )
    LOWER_SHARE = Cause(
        "victim-has-lower-share",
        "the victim goes first by lower share",
        explanation="The order of heads goes by share, and the victim's is the lower, so it takes "
        "the quota back.",
        function="makeIterator",
        mechanism=loop_mechanisms.LOWER_SHARE,
    )
    LEVEL = Cause(
        "victim-wins-by-priority-or-age",
        "the victim goes first by priority or age",
        explanation="In the order of heads the two are level in borrowing and share, so priority "
        "or age decides. That favours the victim, which takes the quota back.",
        function="makeIterator",
        mechanism=loop_mechanisms.LEVEL,
    )
    POLICY = Cause(
        "policy-favours-victim",
        "the policy lets the victim go first",
        explanation="The policy's own rules then give the quota to the victim, not to the "
        "preemptor.",
        mechanism=loop_mechanisms.POLICY,
    )
    IN_TURN = Cause(
        "victim-preempts-in-turn",
        "the victim preempts in turn",
        explanation="The victim, pending again, is itself entitled to preempt whoever took the "
        "quota. Each preemption is allowed on its own, and no rule looks at the whole round.",
        function="GetTargets",
        mechanism=loop_mechanisms.IN_TURN,
    )
    NO_VICTIMS = Cause(
        "too-few-victims-remain",
        "the preemptor may no longer preempt the rest",
        explanation="It needs several victims. Once one has left, the others no longer qualify, "
        "although they are already being evicted. The preemptor finds too few victims, and the "
        "one that left is admitted again.",
        function="GetTargets",
        mechanism=loop_mechanisms.NO_VICTIMS,
    )
    SET_ASIDE = Cause(
        "preemptor-set-aside",
        "the preemptor is set aside untried",
        explanation="While its victim leaves, the preemptor is set aside without being tried. The "
        "victim returns to its queue at once, and is admitted before the preemptor is woken.",
        function="handleInadmissibleHash",
        mechanism=loop_mechanisms.SET_ASIDE,
    )
    ROOM_TAKEN = Cause(
        "third-workload-takes-room",
        "a third workload takes the room",
        explanation="Quota that a victim releases is not kept for its preemptor. A third workload "
        "takes some, the preemptor no longer fits, and the victim gets the rest.",
        function="processEntry",
        mechanism=loop_mechanisms.ROOM_TAKEN,
    )
    BESIDE = Cause(
        "victim-fits-beside",
        "the victim fits again beside its preemptor",
        explanation="The victim is admitted again without displacing its preemptor, and is then "
        "chosen once more. The choice of victims and the test of what fits disagree on whether it "
        "is in the way.",
        function="GetTargets",
        mechanism=loop_mechanisms.BESIDE,
    )


# These undo a preemption whatever allowed it.
UNDO_ANY = (Way.POD_SETS, Way.OTHER_FLAVOR, Way.IN_TURN, Way.SET_ASIDE, Way.ROOM_TAKEN, Way.BESIDE)

# After its usual rule, a way gives the loop its own code. After another, the rule's is added.
_USUAL = {
    Rule.RECLAIM: (Way.BLOCKED_HEAD, Way.OTHER_RESOURCE, Way.COHORT_BORROWS, Way.POLICY),
    Rule.SHARES: (
        Way.PUT_BACK,
        Way.OWN_VICTIMS,
        Way.OTHERS_LEFT,
        Way.NOT_BORROWING,
        Way.LOWER_SHARE,
        Way.LEVEL,
        Way.NO_VICTIMS,
    ),
    Rule.BORROWING: (Way.NEARER_COHORT,),
    Rule.ANY: UNDO_ANY,
}


def _mechanism(rule: Rule, way: Way) -> Mechanism | None:
    usual, threshold = way.value.mechanism, loop_mechanisms.THRESHOLD
    if rule is Rule.THRESHOLD:
        alike = (
            evolve(each, relation="related")
            for each in (usual.reports if usual else ())
            if each.relation in ("same", "related")
        )
        return evolve(threshold, reports=(*threshold.reports, *alike))
    if way is Way.NOT_BORROWING and rule is not Rule.SHARES:
        return loop_mechanisms.WITHIN_NOMINAL
    return usual


def _combined(rule: Rule, way: Way) -> Cause:
    first, then = rule.value, way.value
    wordings = [
        f"{a}, then {b}"
        for a in (first.sentence, *first.formerly)
        for b in (then.sentence, *then.formerly)
    ]
    return Cause(
        then.code if way in _USUAL.get(rule, ()) else f"{then.code}-after-{first.code}",
        wordings[0],
        "error",
        explanation=f"{first.explanation} {then.explanation}".strip(),
        mechanism=_mechanism(rule, way),
        function=then.function,
        formerly=tuple(wordings[1:]),
    )


LOOP_CAUSES = {
    (rule, way): _combined(rule, way)
    for way in Way
    for rule in Rule
    if (rule is Rule.ANY) == (way in UNDO_ANY)
}
