"""The choices that `python -m benchmarks.design` combines, its goals, and its answer.

docs/design-review.md tells the story. Try the answer with:

schedcheck compare --baseline v0.19.2 --policy properties.design:answer
"""

from attrs import evolve

from schedcheck.kueue import RELEASES
from schedcheck.plugin import BadCycle, BadStep, Cycle, Fault, Plan, Property, scheduler_named

BASE = RELEASES["v0.19.2"]
_BUILT_IN = scheduler_named("kueue").properties


# The order of a queue.


def _sticky(w):
    return w.preemptor and w.queue.queueing_strategy == "BestEffortFIFO"


def priority_then_sticky(a, b):
    return (-a.priority, not _sticky(a), a.timestamp) < (-b.priority, not _sticky(b), b.timestamp)


# The order of heads.


def _ahead(test, otherwise):
    return lambda a, b: otherwise(a, b) if test(a) == test(b) else test(a)


def _is_not_blocked(entry):
    return entry.mode in ("fit", "preempt")


blocked_last = _ahead(_is_not_blocked, BASE.head_order)
preemptors_first = _ahead(_is_not_blocked, _ahead(lambda e: e.workload.preemptor, BASE.head_order))


# Keeping room for a preemptor.


def held_until_set_aside(waiting, head):
    """A StrictFIFO queue sets nobody aside, so a hold of its own would never end."""
    owed = _sticky(waiting) and waiting.status == "queued"
    return owed and not head.preemptor and waiting.queue.name != head.queue.name


# Waking workloads that are set aside.


def on_any_change_of_holders(before, after):
    gets_quota = before == "queued" and after in ("reserved", "admitted")
    return gets_quota or BASE.requests_wake_up(before, after)


# Who may lose quota, and what reclaims it.


def borrows_what_is_contested(candidate):
    return any(
        all(each.borrowed(*pair) > 0 for each in candidate.side) for pair in candidate.contested
    )


def _reclaims(candidate):
    """The preemptor leaves its queue, or a cohort without the candidate, within nominal quota."""
    return any(
        all(each.borrowed(*pair) <= 0 for pair in candidate.needs)
        for each in candidate.preemptor_side
    )


def _as_released(candidate):
    return candidate.justified


def passes_without_own_victims(candidate):
    """The release spares a borrower for good, though victims in the preemptor's queue follow."""
    if candidate.justified or candidate.reason != "InCohortFairSharing":
        return candidate.justified
    preemptor, theirs = candidate.preemptor, candidate.side[-1]
    own = [
        w for w in preemptor.peers if w not in candidate.victims and BASE.may_preempt(preemptor, w)
    ]
    mine = candidate.preemptor_side[-1].without(*own).share
    if "LessThanInitialShare" in preemptor.snapshot.preemption_strategies:
        return mine < theirs.share
    return mine <= theirs.without(candidate.workload).share


def _evicting(reclaims=_as_released, justifies=_as_released, limit=lambda candidate: True):
    """`limit` applies to every new victim that is not needed to get nominal quota back."""

    def may_evict(candidate):
        if _reclaims(candidate):
            return reclaims(candidate)
        leaving = candidate.workload.status == "evicting"
        return justifies(candidate) and (leaving or limit(candidate))

    return may_evict


# Limits on the preemptions that guarantee nothing.


def only_in_own_queue(candidate):
    return not candidate.side


def leaves_nominal_quota_used(candidate):
    return all(
        each.without(candidate.workload).usage(*pair) >= each.nominal(*pair)
        for each in candidate.side
        for pair in candidate.contested
    )


def not_by_a_victim(candidate):
    preemptor = candidate.preemptor
    return all(victim != preemptor.name for _, victim in preemptor.snapshot.memory)


def not_twice(candidate):
    preemptor = candidate.preemptor
    return (preemptor.name, candidate.workload.name) not in preemptor.snapshot.memory


def recent_preemptions(pairs, change):
    """Who has preempted whom since a workload last came or went."""
    if change.before == "" or change.after in ("finished", "deleted"):
        return frozenset()
    return pairs | {(change.by, change.workload)} if change.by else pairs


_REMEMBERS = {"memory": frozenset(), "remember": recent_preemptions}

CHOICES = {
    "queue": {"sticky": {}, "priority-first": {"queue_order": priority_then_sticky}},
    "heads": {
        "as-released": {},
        "blocked-last": {"head_order": blocked_last},
        "preemptors-first": {"head_order": preemptors_first},
    },
    "hold": {"none": {}, "until-set-aside": {"reserves_for": held_until_set_aside}},
    "wake-up": {"on-release": {}, "on-admission": {"requests_wake_up": on_any_change_of_holders}},
    "above-nominal": {"as-released": {}, "preempts": {"preempts_while_borrowing": lambda w: True}},
    "borrowing": {"as-released": {}, "contested": {"may_lose": borrows_what_is_contested}},
    "cohorts": {"by-share": {}, "reclaim": {"reclaims": lambda candidate: True}},
    "flavors": {
        "as-released": {},
        "no-progress": {"gates": {"FlavorFungibilityPreserveScanProgress": False}},
        "whole-scan": {"tries_next_flavor": lambda found: True},
    },
    "shares": {"as-released": {}, "without-own-victims": {"justifies": passes_without_own_victims}},
    "limit": {
        "none": {},
        "own-queue": {"limit": only_in_own_queue},
        "keeps-nominal": {"limit": leaves_nominal_quota_used},
        "not-by-victims": {"limit": not_by_a_victim, **_REMEMBERS},
        "not-twice": {"limit": not_twice, **_REMEMBERS},
    },
}
"""For each question, the options from the release's own to the costliest, with their pieces."""


def combined(options, name=None):
    """The policy that takes one option for each question of `CHOICES`."""
    pieces = {}
    for question, option in zip(CHOICES.values(), options, strict=True):
        pieces |= question[option]
    if parts := {k: pieces.pop(k) for k in ("reclaims", "justifies", "limit") if k in pieces}:
        pieces["may_evict"] = _evicting(**parts)
    return BASE.derive(name or "/".join(options), **pieces)


ANSWER = (
    "priority-first",
    "preemptors-first",
    "until-set-aside",
    "on-admission",
    "preempts",
    "contested",
    "reclaim",
    "no-progress",
    "without-own-victims",
    "not-twice",
)
answer = combined(ANSWER, "answer")


# The goals.


def _queued_only(model):
    plan = _BUILT_IN["priority-inversion"].plan(model)
    (goal,) = plan.goals
    queued = BadStep(lambda *step: [each for each in goal.faults(*step) if each.kind == "queued"])
    return evolve(plan, goals=[queued])


queued_inversion = Property(
    "queued-inversion",
    "No workload proceeds while one of higher priority is in its queue's heap, and could.",
    _queued_only,
    reducible=True,
)


def _endless_wake_ups(model):
    wakes = Cycle(along=lambda step: step.fair, takes=(lambda step: step.event == "requeue",))
    goals = [BadCycle(Fault("for ever"), wakes)]
    return Plan(model, goals, lambda _, step: step.event == "requeue", "nobody is ever woken")


comes_to_rest = Property(
    "comes-to-rest",
    "Wake-ups end once nothing new is submitted.",
    _endless_wake_ups,
    reducible=True,
)
"""The promises judge only states at rest, so a policy that never rests would keep them all."""

GOALS = [
    _BUILT_IN["preemption-loop"],
    comes_to_rest,
    queued_inversion,
    _BUILT_IN["idle-quota"],
    _BUILT_IN["unreclaimed-quota"],
    _BUILT_IN["preemption-within-quota"],
]
MISSED = _BUILT_IN["missed-preemption"]
