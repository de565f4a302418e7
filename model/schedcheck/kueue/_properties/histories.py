"""The properties that need to remember something about earlier preemptions."""

from schedcheck.kueue._explain import causes, timed_causes
from schedcheck.kueue._explain.terms import Terms
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.plugin import BadStep, Fault, Monitored, Plan

Skipped = tuple[tuple[int, int, str], ...]
"""A workload that holds quota, one that could have had it instead, and the cause, if plain."""

Losses = tuple[tuple[int, int, tuple[tuple[str, str], ...]], ...]
"""A victim, its preemptor, and the flavors and resources that it held."""


def needless_preemption(model: KueueModel) -> Plan:
    terms, layout = Terms(model), model.layout
    # With priorities that change, whoever is lower now may be higher later.
    any_may_preempt = not model.policy._is_standard("may_preempt", "effective_priority")

    def threatens(state: State, other: int, w: int) -> bool:
        # Remembering only the pairs that can ever matter keeps the graph small.
        setting = layout.settings(w).within_cluster_queue
        if any_may_preempt or setting == "Never":
            return any_may_preempt
        if setting == "LowerPriority":
            return terms.outranks(state, other, w)
        return not terms.outranks(state, w, other)

    def why_not(state: State, w: int, other: int) -> str:
        # A search keeps one run for each fault, so a mild cause must not stand for a severe one.
        if other in state.queued:
            if timed := timed_causes.why_passed(state, w, other):
                return timed
            if timed_causes.went_by_usage(terms, state, w, other):
                return timed_causes.LOWER_USAGE.code
            sticky = model.policy._is_sticky and w in state.queues.preemptors
            return causes.STICKY_HEAD.code if sticky else causes.NOT_HEAD.code
        return causes.BATCHED_REQUEUE.code if other in state.queues.waking else ""

    def noted(before: State, step: Step) -> Skipped:
        if not step.granted:
            return ()
        return tuple(
            (w, other, why_not(before, w, other))
            for w in step.granted
            for other in before.pending & terms.layout.peers(w)
            if threatens(before, other, w) and terms.could_proceed(before, other)
        )

    def kept(skipped: Skipped, fresh: Skipped, after: State) -> Skipped:
        if not (skipped or fresh):
            return ()
        running, live = after.held - after.evicting, after.live
        return tuple(sorted(s for s in (*skipped, *fresh) if s[0] in running and s[1] in live))

    def faults(before: tuple[State, Skipped], step: Step, after: object) -> list[Fault]:
        return [
            Fault("could have gone first", terms.names(victim, by), cause)
            for victim, _, by in step.preemptions
            for w, other, cause in before[1]
            if (w, other) == (victim, by)
        ]

    def relevant(state: object, step: Step) -> bool:
        return any(each.victim in layout.peers(each.by) for each in step.preemptions)

    idle = "nothing is ever preempted from within its own queue"
    return Plan(Monitored._in_parts(model, (), noted, kept), [BadStep(faults)], relevant, idle)


def wasted_preemption(model: KueueModel) -> Plan:
    terms, layout = Terms(model), model.layout

    def held(state: State, w: int) -> tuple[tuple[str, str], ...]:
        options = layout.options(w, state.holding.flavors_of(w, len(layout.asks[w])))
        return tuple(layout.flavor_resources[fr] for each in options for fr, _ in each.demand)

    def noted(before: State, step: Step) -> Losses:
        if not step.preemptions:
            return ()
        return tuple((victim, by, held(before, victim)) for victim, _, by in step.preemptions)

    def kept(losses: Losses, fresh: Losses, after: State) -> Losses:
        if not (losses or fresh):
            return ()
        waiting, ousted = after.pending, after.pending | after.evicting
        return tuple(
            sorted((v, by, f) for v, by, f in (*losses, *fresh) if v in ousted and by in waiting)
        )

    def faults(old: tuple[State, Losses], step: Step, new: tuple[State, Losses]) -> list[Fault]:
        (before, losses), (after, _) = old, new
        return [
            Fault("the victim gets back in first", terms.names(victim, by))
            for victim, by, lost in losses
            if victim in step.granted
            and by in after.pending
            and not set(lost).isdisjoint(held(after, victim))
            and terms.could_proceed(before, by)
        ]

    def relevant(state: object, step: Step) -> bool:
        return bool(step.preemptions)

    idle = "nothing is ever preempted"
    return Plan(Monitored._in_parts(model, (), noted, kept), [BadStep(faults)], relevant, idle)
