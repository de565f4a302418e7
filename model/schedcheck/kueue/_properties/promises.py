"""The properties that judge a release by Kueue's documentation, and not by its own rules."""

from collections.abc import Callable, Collection

from attrs import evolve

from schedcheck.kueue._explain import promise_causes as causes
from schedcheck.kueue._explain import timed_causes
from schedcheck.kueue._explain.causes import LEFT_INADMISSIBLE, PASSED_OVER_AT_REST
from schedcheck.kueue._explain.kinds import ALREADY_LEAVING, NOT_BORROWING, SPARE_VICTIM
from schedcheck.kueue._explain.refusals import excess_cause, refusal_cause, victim_cause
from schedcheck.kueue._explain.terms import Terms
from schedcheck.kueue._explain.waits import rest_cause
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.rest import idle_cycles, may_be_at_rest
from schedcheck.kueue._promises import pending
from schedcheck.kueue._promises.victims import room_being_made, spare_victims, within_quota
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.kueue._scheduler.workload_set import only
from schedcheck.plugin import BadState, BadStep, Fault, Plan, Property


def _owed(
    model: KueueModel, kinds: Collection[str], applies: Callable[[int], bool], idle: str
) -> Plan:
    """At rest, a workload to which the promise `applies` has a way out of one of these kinds."""
    terms, layout = Terms(model), model.layout
    concerned = layout.served & terms.those(applies)

    def faults(state: State) -> list[Fault]:
        if not (may_be_at_rest(state) and (waiting := state.pending & concerned)):
            return []
        ways = [
            (w, way)
            for w in waiting
            if (way := terms.way_out(state, w, reclaiming=pending.QUEUE in kinds))
            and way.kind in kinds
            and not terms.behind_own_head(state, w)
        ]
        if not ways or idle_cycles(model, state) is None:
            return []
        return [
            Fault(way.kind, terms.names(w, *way.victims), refusal_cause(model, state, w, way))
            for w, way in ways
        ]

    goals = [BadState(faults)] if concerned else []
    return Plan(model, goals, lambda state, _: bool(state.pending & concerned), idle)


def _idle_quota(model: KueueModel) -> Plan:
    return _owed(
        model, [pending.FITS], lambda w: True, "nothing is ever pending in an active queue"
    )


def _unreclaimed_quota(model: KueueModel) -> Plan:
    def reclaims(w: int) -> bool:
        settings = model.layout.settings(w)
        return settings.cohort is not None and settings.reclaim_within_cohort != "Never"

    idle = "nothing is ever pending in an active queue that may reclaim"
    return _owed(model, [pending.QUEUE, pending.COHORT], reclaims, idle)


def _missed_preemption(model: KueueModel) -> Plan:
    def preempts(w: int) -> bool:
        settings = model.layout.settings(w)
        by_share = bool(model.scenario.fair_sharing) and settings.reclaim_within_cohort != "Never"
        return by_share or settings.within_cluster_queue != "Never"

    idle = "nothing is ever pending in an active queue that may preempt"
    return _owed(model, [pending.OWN_QUEUE, pending.BY_SHARE], preempts, idle)


def _preemption_within_quota(model: KueueModel) -> Plan:
    terms, queue_of = Terms(model), model.layout.queue_of
    wronged = model.decisions.memo(lambda after, step: within_quota(model.layout, after, step))

    def faults(before: State, step: Step, after: State) -> list[Fault]:
        # A cycle's choice of victims is judged where none of its writes fail.
        if step.failed or not step.preemptions or not (found := wronged(after.holding, step)):
            return []
        subjects = terms.names(found[0].by, *(each.victim for each in found))
        cause = timed_causes.if_quota_was_released(before) or victim_cause(model, found)
        return [Fault(NOT_BORROWING, subjects, cause)]

    def relevant(state: State, step: Step) -> bool:
        return any(queue_of[each.victim] != queue_of[each.by] for each in step.preemptions)

    return Plan(model, [BadStep(faults)], relevant, "nothing is ever preempted from another queue")


def _excess_preemption(model: KueueModel) -> Plan:
    terms, layout, memo = Terms(model), model.layout, model.decisions.memo
    spare = memo(lambda before, after, step: spare_victims(layout, before, after, step))
    being_made = memo(lambda holding, w: room_being_made(layout, holding, w))

    def faults(before: State, step: Step, after: State) -> list[Fault]:
        if step.failed or not step.preemptions:
            return []
        found = [
            Fault(SPARE_VICTIM, terms.names(by, victim), excess_cause(model, step, by, None))
            for victim, by in spare(before.holding, after.holding, step)
        ]
        for victim, _, by in step.preemptions:
            tree = layout.tree_of[by]
            if before.pending & tree != only(by) or not before.holding.evicting & tree:
                continue
            if (flavors := being_made(before.holding, by)) is not None:
                cause = excess_cause(model, step, by, flavors)
                found.append(Fault(ALREADY_LEAVING, terms.names(by, victim), cause))
        stale = timed_causes.if_quota_was_released(before)
        return [evolve(each, cause=stale) for each in found] if stale else found

    idle = "nothing is ever preempted"
    return Plan(model, [BadStep(faults)], lambda _, step: bool(step.preemptions), idle)


_NOT_TRIED = (*LEFT_INADMISSIBLE, *PASSED_OVER_AT_REST, timed_causes.DEADLOCK)

PROMISES = (
    Property(
        "idle-quota",
        "No workload stays pending while quota that it may use lies idle.",
        _idle_quota,
        rest_cause,
        reducible=True,
        causes=(*causes.IDLE, *_NOT_TRIED),
        overlaps=("starvation",),
    ),
    Property(
        "unreclaimed-quota",
        "A queue or cohort that may reclaim gets its nominal quota back from borrowers.",
        _unreclaimed_quota,
        rest_cause,
        reducible=True,
        causes=(*causes.UNRECLAIMED, *_NOT_TRIED),
        overlaps=("idle-quota", "starvation"),
    ),
    Property(
        "missed-preemption",
        "No workload stays pending that would fit after preemptions that its queue allows.",
        _missed_preemption,
        rest_cause,
        reducible=True,
        causes=(*causes.MISSED, *_NOT_TRIED),
        overlaps=("starvation",),
    ),
    Property(
        "preemption-within-quota",
        "Only a workload that borrows is preempted for another ClusterQueue.",
        _preemption_within_quota,
        reducible=True,
        causes=(*causes.WITHIN_QUOTA, timed_causes.STALE_CYCLE),
    ),
    Property(
        "excess-preemption",
        "No more workloads are preempted than are needed to make room.",
        _excess_preemption,
        reducible=True,
        causes=(*causes.EXCESS, timed_causes.STALE_CYCLE),
    ),
)
