"""What a cycle's turns do to the state."""

from collections.abc import Sequence
from typing import NamedTuple

from schedcheck.kueue._model.decisions import Decisions
from schedcheck.kueue._scheduler.attempt import WHILE_BORROWING
from schedcheck.kueue._scheduler.layout import Flavors
from schedcheck.kueue._scheduler.scheduler import Fate, Turn
from schedcheck.kueue._scheduler.state import Holding, Preemption, Scan, Step, ranked_last


class Outcome(NamedTuple):
    """A cycle's effect, as masks that apply to any state with the same heads and holders."""

    step: Step
    holding: Holding
    set_aside: int
    # Workloads that share the scheduling hash of one that was set aside.
    barred: int
    preemptors: int
    former_preemptors: int
    scans: tuple[Scan, ...]
    # The workloads of every queue in which a holder of quota changed.
    touched: int


def _awaits_checks(decisions: Decisions, w: int, flavors: Flavors) -> bool:
    layout = decisions.layout
    if flavors or decisions.policy._mechanics.checks_need_a_flavor:
        return any(option.checked for option in layout.options(w, flavors))
    return any(not check.on_flavors for check in layout.queues[layout.queue_of[w]].admission_checks)


def outcome_of(
    decisions: Decisions, holding: Holding, turns: Sequence[Turn], classes: Sequence[int]
) -> Outcome:
    """`classes` are those within which reservation times are kept."""
    layout, gates = decisions.layout, decisions.viewpoint.gates
    mechanics = decisions.policy._mechanics
    granted = reserved = placed = set_aside = barred = preemptors = former = touched = 0
    flavors, preemptions, scans = list(holding.flavors), [], []
    for w, fate, nomination in turns:
        bit, queue = 1 << w, layout.queue_of[w]
        best_effort = layout.queues[queue].queueing_strategy == "BestEffortFIFO"
        if nomination.said is not None:
            resume = nomination.resume if nomination.repeats else ()
            scans.append(Scan(w, resume, fresh=False, said=nomination.said))
        if fate is Fate.GRANTED:
            granted |= bit
            former |= bit
            if _awaits_checks(decisions, w, nomination.flavors):
                reserved |= bit
            if any(nomination.flavors):
                flavors.append((w, nomination.flavors))
        elif fate is Fate.PLACED:
            placed |= bit
        elif fate in (Fate.PREEMPTS, Fate.DEFERRED):
            # The mark is left out of the state where nothing can read it.
            if (
                (mechanics.sticky and best_effort)
                or "PrioritizePreemptorWorkloads" in gates
                or decisions.policy is not decisions.base
            ):
                preemptors |= bit
                former |= layout.in_queue[queue]
            fresh = [pair for pair in nomination.victims if not holding.evicting >> pair[0] & 1]
            preemptions += [Preemption(victim, reason, w) for victim, reason in fresh]
        elif nomination.resume and mechanics.keeps_scans:
            scans.append(Scan(w, nomination.resume))
        elif fate is Fate.BLOCKED and best_effort and not nomination.resume:
            set_aside |= bit
            if "SchedulingEquivalenceHashing" in gates:
                barred |= decisions.equivalents(w)
    victims = sum(1 << each.victim for each in preemptions)
    for queue_mask in layout.in_queue:
        if queue_mask & (granted | placed | victims):
            touched |= queue_mask
    # Victims that queue by the time of this cycle from now on.
    demoted = 0
    if "PrioritySortingWithinCohort" not in gates:
        demoted = sum(1 << each.victim for each in preemptions if each.reason == WHILE_BORROWING)
    after = Holding(
        holding.held | granted,
        holding.evicting,
        holding.reserved | reserved,
        holding.second_pass & ~placed,
        ranked_last(holding.since, granted, classes),
        tuple(sorted(flavors)),
    ).evicted(victims)
    step = Step(
        "cycle",
        fair=True,
        granted=granted,
        preemptions=tuple(sorted(preemptions)),
        stamps=demoted << len(layout.workloads),
        unstamps=granted << len(layout.workloads),
    )
    return Outcome(step, after, set_aside, barred, preemptors, former, tuple(scans), touched)
