"""The mechanisms of coscheduling's violations, with their upstream reports."""

from functools import partial

from schedcheck.plugin import Mechanism, UpstreamReport

_ISSUES = "https://github.com/kubernetes-sigs/scheduler-plugins/issues"
_FIX = "https://github.com/kubernetes-sigs/scheduler-plugins/pull/949"
_searched = partial(Mechanism, searched="a partial copy of the tracker of scheduler-plugins")

_STARVES = UpstreamReport(
    f"{_ISSUES}/110",
    "same",
    "closed",
    "Old pods that keep failing are back before newer ones are tried.",
)
_GROUP_TO_THE_BACK = UpstreamReport(
    _FIX, "related", "merged", "It moves a rejected group to the back, which does not help here."
)

PLAIN_AHEAD = _searched(
    "Old pods that fit nowhere starve a newer pod",
    (
        _STARVES,
        UpstreamReport(
            f"{_ISSUES}/874", "same", "open", "It follows up, and names pods without a group."
        ),
        _GROUP_TO_THE_BACK,
    ),
)
GROUP_AHEAD = _searched(
    "A group that cannot start starves a newer pod",
    (
        _STARVES,
        UpstreamReport(
            f"{_ISSUES}/658", "same", "open", "It asks to refresh a group's time in the queue."
        ),
        UpstreamReport(_FIX, "fix", "merged", "It moves a rejected group to the back."),
    ),
)
SIBLINGS_AHEAD = _searched("Pods of one group starve a sibling whose name sorts later")
SPARE_AHEAD = _searched("Spare pods of a running group starve a newer pod", (_GROUP_TO_THE_BACK,))
ACTIVATION = _searched(
    "A group that only partly fits keeps the scheduler busy for ever",
    (UpstreamReport(f"{_ISSUES}/429", "same", "closed", "It has the same steps."),),
)
STALE_KEY = _searched(
    "Changing a group's sort time breaks the order of the scheduling queue",
    (
        UpstreamReport(_FIX, "origin", "merged", "It changes a group's sort time when it fails."),
        UpstreamReport(
            f"{_ISSUES}/110",
            "related",
            "closed",
            "A comment there warns that sorting by the last failure would upset the heap.",
        ),
    ),
)
IN_TURN = _searched(
    "The pods of a group wait at Permit in turn and never together",
    (
        UpstreamReport(
            f"{_ISSUES}/397",
            "same",
            "open",
            "It describes pods that swap between Permit and the unschedulable pool.",
        ),
        UpstreamReport(
            f"{_ISSUES}/110", "related", "closed", "It is the general report of starved pods."
        ),
    ),
)
TOO_SLOW = _searched(
    "A group times out at Permit while other pods are tried",
    (
        UpstreamReport(
            f"{_ISSUES}/117", "related", "closed", "It suspects that groups interleave at Permit."
        ),
    ),
)
RESERVED = _searched(
    "A group that never starts keeps reserving the room that another needs",
    (
        UpstreamReport(
            f"{_ISSUES}/713", "same", "closed", "Nine pods of ten hold room while they wait."
        ),
    ),
)
TOO_LARGE = Mechanism("A group is too large to be tried within its wait at Permit")
MISFIT = Mechanism("One pod without room gets a group rejected that could start")
DENIED = Mechanism("A group is refused whenever enough of its pods are tried")
BAD_COMPARATOR = Mechanism("The queue's comparator contradicts itself")
