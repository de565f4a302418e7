"""The kinds and causes of coscheduling's violations. Kinds and codes never change."""

from schedcheck.coscheduling._explain import mechanisms
from schedcheck.plugin import Cause

BROKEN, BROKEN_STEP = "broken", "broken in a step"
NEVER_TRIED, NEVER_BOUND = "never-tried", "never-bound"
WRONG_POP, NOT_AN_ORDER = "wrong-pop", "not-an-order"

_RETURN = "Each returns to activeQ before the others have all been tried, so its turn never comes."
_STALE = (
    "A group's pods share one sort time. When it changes, those still in activeQ keep their "
    "places, because the heap compares pods only as one enters or leaves."
)


PLAIN_AHEAD = Cause(
    "plain-pods-return-ahead",
    "older pods without a group fail and return ahead of it",
    "error",
    explanation="A pod without a group keeps its place in the order when it fails, so older pods "
    f"that fit nowhere stay ahead of the starved pod. {_RETURN}",
    function="Less",
    mechanism=mechanisms.PLAIN_AHEAD,
)
GROUP_AHEAD = Cause(
    "group-returns-ahead",
    "the pods of a group fail and return ahead of it",
    "error",
    explanation="The pods of a group that cannot start keep their place in the order when they "
    f"fail, ahead of the starved pod. {_RETURN}",
    function="Less",
    mechanism=mechanisms.GROUP_AHEAD,
)
SIBLINGS_AHEAD = Cause(
    "siblings-return-ahead",
    "siblings whose names sort first fail and return ahead of it",
    "error",
    explanation="The pods of a group share one sort time, so their names decide among them, and "
    f"those that fail stay ahead of the starved pod. {_RETURN}",
    function="Less",
    mechanism=mechanisms.SIBLINGS_AHEAD,
)
SPARE_AHEAD = Cause(
    "spare-pods-return-ahead",
    "spare pods of a running group fail and return ahead of it",
    "error",
    explanation="A group that has its quorum is never rejected, so its further pods, which fit "
    f"nowhere, keep their place ahead of the starved pod. {_RETURN}",
    function="PostFilter",
    mechanism=mechanisms.SPARE_AHEAD,
)
ACTIVATION = Cause(
    "endless-activation",
    "the pods of a group that only partly fits keep activating each other",
    "error",
    explanation="Part of a group fits. A pod that starts to wait activates its siblings with no "
    "backoff, one of them finds no room and gets the group rejected, and the next pod to wait "
    "starts it all again. They sort first, so the scheduler does nothing else until a rejected "
    "pod is too slow to free its room.",
    function="ActivateSiblings",
    mechanism=mechanisms.ACTIVATION,
)
BURIED = Cause(
    "buried-in-heap",
    "it lies in the heap below pods whose sort time has changed",
    "error",
    explanation=f"{_STALE} The starved pod sorts first, but lies below such pods, and the pushes "
    "and pops never lift it to the root.",
    function="Less",
    mechanism=mechanisms.STALE_KEY,
)
IN_TURN = Cause(
    "group-waits-in-turn",
    "the pods of its group wait at Permit in turn and never together",
    "error",
    explanation="The group's pods failed at different times, so they return to activeQ at "
    "different times. Each lot waits at Permit, and times out before the next is tried.",
    function="Permit",
    mechanism=mechanisms.IN_TURN,
)
TOO_SLOW = Cause(
    "permit-times-out",
    "other pods are tried between those of its group until the wait at Permit ends",
    "error",
    explanation="The queue does not keep a group's pods together once some have failed. Other pods "
    "are popped between them, and those attempts use up the time that the first may wait at "
    "Permit.",
    function="Permit",
    mechanism=mechanisms.TOO_SLOW,
)
TOO_LARGE = Cause(
    "group-too-large-for-wait",
    "trying all the pods of its group takes longer than the first may wait",
    "error",
    explanation="The scheduler tries one pod at a time, and the first pod of the group times out "
    "at Permit before the last has been tried.",
    function="Permit",
    mechanism=mechanisms.TOO_LARGE,
)
RESERVED = Cause(
    "room-reserved-by-other-group",
    "another group holds the room in reservations",
    "error",
    explanation="A pod that waits at Permit keeps its room on the node. Another group gathers in "
    "that room, falls short of its quorum and gives it up, and is back in it whenever the starved "
    "pod is tried.",
    function="Permit",
    mechanism=mechanisms.RESERVED,
)
MISFIT = Cause(
    "sibling-gets-group-rejected",
    "a sibling that finds no room gets the group rejected",
    "error",
    explanation="Enough of the group's pods fit, but one that does not is tried before they have "
    "all been, and its failure turns away those that wait.",
    function="PostFilter",
    mechanism=mechanisms.MISFIT,
)
DENIED = Cause(
    "group-denied",
    "its group is refused whenever enough of its pods are tried",
    "error",
    explanation="Each rejection makes PreFilter refuse the whole group for a while, and the pods "
    "that would complete it are tried within that time.",
    function="PreFilter",
    mechanism=mechanisms.DENIED,
)
STALE_KEY = Cause(
    "stale-sort-time",
    "a pod's sort time changed while it was in the heap",
    "warning",
    explanation=f"{_STALE} The root is then no longer the least.",
    function="Less",
    mechanism=mechanisms.STALE_KEY,
)
BAD_COMPARATOR = Cause(
    "comparator-not-an-order",
    "the comparator contradicts itself",
    "warning",
    explanation="A heap needs a strict weak order. Without one, which pod comes out depends on "
    "the order in which they went in.",
    function="Less",
    mechanism=mechanisms.BAD_COMPARATOR,
)
