"""Changes to Kueue v0.19.2, as policies to check. docs/design-review.md compares them.

schedcheck compare --baseline v0.19.2 --policy properties.proposals:settled
"""

from typing import NamedTuple

from schedcheck.kueue import RELEASES, eventually

BASE = RELEASES["v0.19.2"]
_without_stickiness = RELEASES["v0.14.0"].queue_order


def _by(key):
    return lambda a, b: key(a) < key(b)


def _best_effort(w):
    return w.queue.queueing_strategy == "BestEffortFIFO"


def _sticky(w):
    return w.preemptor and _best_effort(w)


# Four replacements for the sticky head.

priority_first = BASE.derive(
    "priority-first", queue_order=_by(lambda w: (-w.priority, not _sticky(w), w.timestamp))
)
"""Stickiness only breaks ties between equal priorities."""


def _overrules(w):
    return any(_sticky(p) and p.priority < w.priority for p in w.peers) and w.could_proceed


yielding = BASE.derive(
    "yielding",
    queue_order=_by(lambda w: (not _overrules(w), not _sticky(w), -w.priority, w.timestamp)),
)
"""The sticky head yields only to a higher priority that could proceed."""

set_aside = BASE.derive(
    "set-aside", queue_order=_without_stickiness, wakes=lambda w: w.fits_empty_cluster
)
"""No sticky head. What can never fit is not woken, until the configuration changes."""


def _payers(payers, change):
    """Those that have preempted and have no quota yet, the earliest first."""
    if change.by and change.by not in payers:
        return (*payers, change.by)
    if change.after in ("queued", "inadmissible", "evicting"):
        return payers
    return tuple(name for name in payers if name != change.workload)


def _paid_first(waiting, head):
    payers = head.snapshot.memory
    earlier = payers[: payers.index(head.name)] if head.name in payers else payers
    return waiting.name in earlier and waiting not in head.peers


hold_quota = BASE.derive(
    "hold-quota",
    queue_order=_without_stickiness,
    memory=(),
    remember=_payers,
    reserves_for=_paid_first,
)
"""No sticky head. Other queues may not take the quota that a preemptor has paid for."""


# No inversion of any kind: `ready_first`, and `settled` on top of it.


class _Memory(NamedTuple):
    payers: tuple = ()
    # Set aside since quota was last released.
    tried: frozenset = frozenset()
    # Pairs of a preemptor and its victim, since a workload last came or went.
    ousted: frozenset = frozenset()


def _remember(memory, change):
    tried = memory.tried - {change.workload}
    if change.after == "inadmissible":
        tried |= {change.workload}
    if BASE.requests_wake_up(change.before, change.after):
        tried = frozenset()
    return memory._replace(payers=_payers(memory.payers, change), tried=tried)


def _place_in_queue(w):
    if not _best_effort(w):
        return False, -w.priority, False, w.timestamp
    return not w.could_proceed, -w.priority, w.name not in w.snapshot.memory.payers, w.timestamp


def _ready_heads_first(a, b):
    mine, theirs = a.workload.could_proceed, b.workload.could_proceed
    return BASE.head_order(a, b) if mine == theirs else mine


def _is_next(w):
    """Could proceed, and does not wait behind the head of its own StrictFIFO queue."""
    if _best_effort(w):
        # Pod sets may need several cycles to find flavors that fit together.
        return w.could_proceed or (w.status == "queued" and not w.fits_empty_cluster)
    return w.could_proceed and not any(p.pending and BASE.queue_order(p, w) for p in w.peers)


def _still_owed(waiting, head):
    """A claim lapses once no victim is leaving and its payer cannot use it.

    The queue of the earliest claim waits for nobody, so two queues never wait for each other.
    """
    cluster = head.snapshot
    if waiting.name not in cluster.memory.payers:
        return False
    leaving = any(w.status == "evicting" for w in cluster.workloads)
    earlier = cluster.memory.payers[: cluster.memory.payers.index(waiting.name) + 1]
    owed = [w for w in cluster.workloads if w.name in earlier and (leaving or _is_next(w))]
    return waiting in owed and all(w.queue.name != head.queue.name for w in owed)


ready_first = BASE.derive(
    "ready-first",
    memory=_Memory(),
    remember=_remember,
    queue_order=_by(_place_in_queue),
    offers=lambda head: not any(p.priority > head.priority and p.could_proceed for p in head.peers),
    head_order=_ready_heads_first,
    reserves_for=_still_owed,
    requests_wake_up=lambda before, after: (
        BASE.requests_wake_up(before, after) or after in ("admitted", "reserved", "inadmissible")
    ),
    wakes=lambda w: w.name not in w.snapshot.memory.tried or w.could_proceed,
)
"""Whoever could proceed is woken and goes first, and a preemptor keeps what it has paid for."""


def _remember_ousting(memory, change):
    ousted = memory.ousted
    if change.by:
        ousted |= {(change.by, change.workload)}
    if change.before == "" or change.after in ("finished", "deleted"):
        ousted = frozenset()
    return _remember(memory, change)._replace(ousted=ousted)


def _not_again(preemptor, candidate):
    again = (preemptor.name, candidate.name) in preemptor.snapshot.memory.ousted
    return BASE.may_preempt(preemptor, candidate) and (candidate.status == "evicting" or not again)


settled = ready_first.derive("settled", remember=_remember_ousting, may_preempt=_not_again)
"""The same, and until a workload comes or goes, nobody preempts the same victim twice."""


# borrowWithinCohort under fair sharing. Ignoring it is what v0.19.2 does.


def _threshold(applies):
    """Spares the workloads of other queues that are above the preemptor's threshold."""

    def may_preempt(preemptor, candidate):
        threshold = preemptor.queue.max_priority_threshold
        above = threshold is not None and candidate.priority > threshold
        spared = above and candidate not in preemptor.peers and applies(preemptor)
        return BASE.may_preempt(preemptor, candidate) and not spared

    return may_preempt


threshold_filter = BASE.derive(
    "threshold-filter", may_preempt=_threshold(lambda w: w.snapshot.fair_sharing)
)
"""Under fair sharing, the threshold filters the candidates."""

filter_while_borrowing = BASE.derive(
    "filter-while-borrowing",
    may_preempt=_threshold(lambda w: w.snapshot.fair_sharing and w.would_borrow),
)
"""The same, but only for a preemptor that would borrow."""

reclaim_threshold = BASE.derive("reclaim-threshold", may_preempt=_threshold(lambda w: True))
"""A threshold on reclaimWithinCohort. The API has no such field, so the other one stands in."""

reclaims = eventually(
    "reclaims",
    lambda w: w.would_borrow or not w.could_proceed,
    claim="A workload that could proceed within its queue's nominal quota does not wait for ever.",
)


# StrictFIFO and admission checks.


def _pausing_for(*statuses):
    return lambda head: _best_effort(head) or not any(p.status in statuses for p in head.peers)


second_pass_pause = BASE.derive("second-pass-pause", offers=_pausing_for("second-pass"))
"""A StrictFIFO queue offers no head while one of its workloads needs its second pass."""

admission_pause = BASE.derive("admission-pause", offers=_pausing_for("reserved", "second-pass"))
"""Nor while one waits for its admission checks."""


# A minimum run time before preemption: https://github.com/kubernetes-sigs/kueue/issues/9876


def _protected(w):
    return w.status == "admitted" and w.name not in w.snapshot.memory


def _matured(mature, change):
    return mature | {change.workload} if change.timer else mature - {change.workload}


minimum_run_time_alone = BASE.derive(
    "minimum-run-time-alone",
    timer=_protected,
    memory=frozenset(),
    remember=_matured,
    may_preempt=lambda w, v: BASE.may_preempt(w, v) and (v in w.peers or not _protected(v)),
)
"""No other queue preempts a workload until it has run for a while."""

minimum_run_time = minimum_run_time_alone.derive(
    "minimum-run-time",
    requests_wake_up=lambda old, new: old == new or BASE.requests_wake_up(old, new),
)
"""The same, with a wake-up when that time is over."""


# Ageing.

CEILING = 2


def _aged(boosts, change):
    """A name for each period that a workload has waited. It keeps them while it runs."""
    if change.timer:
        return tuple(sorted((*boosts, change.workload)))
    ended = change.after in ("finished", "deleted", "deactivated")
    return tuple(name for name in boosts if not (ended and name == change.workload))


ageing = BASE.derive(
    "ageing",
    timer=lambda w: w.pending and w.priority < CEILING,
    memory=(),
    remember=_aged,
    effective_priority=lambda w: w.base_priority + w.snapshot.memory.count(w.name),
)
"""A pending workload gains a point of priority for each period that it waits, up to a ceiling."""
