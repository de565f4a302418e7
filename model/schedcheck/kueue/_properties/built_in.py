"""What Kueue should never do."""

from collections.abc import Iterator
from typing import Any

from schedcheck.kueue._explain import causes, change_causes, timed_causes
from schedcheck.kueue._explain.kinds import (
    ASLEEP,
    AT_REST,
    LASTING,
    PASSED_OVER,
    QUEUED,
    STREAM,
    WAKING,
    WHILE_EVICTING,
    ZERO_WEIGHT,
)
from schedcheck.kueue._explain.loop_causes import LOOP_CAUSES
from schedcheck.kueue._explain.loops import loop_cause
from schedcheck.kueue._explain.terms import Terms
from schedcheck.kueue._explain.waits import (
    inversion_cause,
    needless_cause,
    starvation_cause,
    waste_cause,
)
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._properties.changing import through_changes
from schedcheck.kueue._properties.histories import needless_preemption, wasted_preemption
from schedcheck.kueue._properties.mutual import mutual_preemption
from schedcheck.kueue._properties.promises import PROMISES
from schedcheck.kueue._scheduler.state import Holding, State, Step
from schedcheck.kueue._scheduler.workload_set import WorkloadSet, only, set_of
from schedcheck.plugin import (
    BadCycle,
    BadState,
    BadStep,
    Cycle,
    Fault,
    Goal,
    Plan,
    Property,
    Witness,
)


def _preemption_loop(model: KueueModel) -> Plan:
    loop: Cycle[State, Step] = Cycle(
        along=lambda step: step.unprompted, takes=(lambda step: bool(step.preemptions),)
    )
    goal = BadCycle(Fault("loop"), loop, graded=True)
    return Plan(model, [goal], lambda _, step: bool(step.preemptions), "nothing is ever preempted")


def _starvation(model: KueueModel) -> Plan:
    terms, layout = Terms(model), model.layout

    def deserves(state: State, w: int) -> bool:
        return not terms.behind_own_head(state, w) and terms.could_proceed(state, w)

    def forgotten(state: State) -> list[Fault]:
        return [Fault(AT_REST, terms.names(w)) for w in state.pending if deserves(state, w)]

    def endless_waits(w: int) -> Iterator[Goal[State, Step]]:
        tree = layout.tree_of[w]

        def pending(state: State) -> bool:
            return w in state.pending

        def could_ever_run(state: State) -> bool:
            empty = model.decisions.emptied(state, w)
            return not terms.behind_own_head(state, w) and terms.could_proceed(empty, w)

        def releases_quota(step: Step) -> bool:
            return step.verb == "finish" and step.workload is not None and step.workload in tree

        visits = (lambda state: deserves(state, w),)
        yield BadCycle(Fault(PASSED_OVER, terms.names(w)), Cycle(pending, visits=visits))
        if any(layout.workloads[v].recurring for v in tree - only(w)):
            stream = Cycle(pending, visits=(could_ever_run,), takes=(releases_quota,))
            yield BadCycle(Fault(STREAM, terms.names(w)), stream)

    goals: list[Goal[State, Step]] = [BadState(forgotten, at_rest=True)]
    goals += [goal for w in range(len(layout.workloads)) for goal in endless_waits(w)]
    return Plan(model, goals, lambda state, _: bool(state.pending), "nothing is ever pending")


def _starvation_traits(model: KueueModel, witness: Witness[State, Step]) -> frozenset[str]:
    """A wait beside free quota has the same cause as losing a race for it, but is another bug."""
    trace, names = witness.trace, [each.name for each in model.scenario.workloads]
    w = names.index(witness.fault.subjects[0])
    loop = () if trace.loop_start is None else trace.states[trace.loop_start :]
    turns_over = any(step.verb == "finish" for step in trace.moves[trace.loop_start or 0 :])
    always = loop and turns_over and all(model.decisions.could_proceed(s, w) for s in loop)
    return frozenset({"could always proceed"} if always else ())


def _winners(step: Step) -> WorkloadSet:
    """Those that a cycle gave quota, or started a preemption for."""
    return step.granted | set_of(each.by for each in step.preemptions)


def _priority_inversion(model: KueueModel) -> Plan:
    terms = Terms(model)
    sticky = model.policy._is_sticky

    def outranked(state: State, among: WorkloadSet) -> list[tuple[int, int]]:
        return [
            (w, higher)
            for w in among
            for higher in state.pending & terms.layout.local_peers(w)
            if terms.outranks(state, higher, w)
        ]

    layout = model.layout
    weightless = set_of(
        w for w, n in layout.local_queue_of.items() if not layout.local_queues[n].weight
    )

    def outweighed(state: State, among: WorkloadSet) -> list[tuple[int, int]]:
        """A LocalQueue of weight 0 is last whatever the usage, so that order is judged too."""
        cycle = state.timers and state.timers.blocked
        queued = state.queued & cycle.start.queued if cycle else state.queued
        pairs = ((w, queued & layout.peers(w) - weightless) for w in among & weightless)
        return [(w, other) for w, others in pairs for other in others]

    def faults(before: State, step: Step, after: State) -> list[Fault]:
        if not (step.granted or step.preemptions):
            return []
        found = [
            Fault(ZERO_WEIGHT, terms.names(w, other))
            for w, other in outweighed(before, _winners(step))
            if terms.could_proceed(before, other)
        ]
        for w, higher in outranked(before, _winners(step)):
            if not terms.could_proceed(before, higher):
                continue
            kind, cause = WAKING if higher in before.queues.waking else ASLEEP, ""
            if higher in before.queued:
                kind, cause = (
                    QUEUED,
                    causes.STICKY_HEAD.code if sticky and w in before.queues.preemptors else "",
                )
                if cause and before.course and w in before.course.marked_in_vain:
                    cause = change_causes.STICKY_AFTER_FAILURE.code
                cause = timed_causes.why_passed(before, w, higher) or cause
            found.append(Fault(kind, terms.names(w, higher), cause))
        return found

    def relevant(state: State, step: Step) -> bool:
        return bool(outranked(state, state.pending) or outweighed(state, state.pending))

    return Plan(model, [BadStep(faults)], relevant, "no queue ever has two priorities pending")


def _strict_plan(terms: Terms, faults: Any) -> Plan:
    def relevant(state: State, step: Step) -> bool:
        return any(state.live & terms.layout.local_peers(w) for w in step.granted & terms.strict)

    idle = "no StrictFIFO queue ever has two workloads to put in order"
    return Plan(terms.model, [BadStep(faults)] if terms.strict else [], relevant, idle)


def _reservation_order(model: KueueModel) -> Plan:
    terms = Terms(model)

    def faults(before: State, step: Step, after: State) -> list[Fault]:
        return [
            Fault(
                "overtakes a pending workload",
                terms.names(w, other),
                timed_causes.why_passed(before, w, other),
            )
            for w in step.granted & terms.strict
            for other in before.pending & terms.layout.local_peers(w)
            if terms.ahead(before, other, w)
        ]

    return _strict_plan(terms, faults)


def _admission_order(model: KueueModel) -> Plan:
    terms = Terms(model)

    def faults(before: State, step: Step, after: State) -> list[Fault]:
        unadmitted = after.pending | after.holding.reserved | after.holding.second_pass
        return [
            Fault(
                f"overtakes a {'pending' if other in after.pending else 'reserved'} workload",
                terms.names(w, other),
            )
            for w in after.holding.admitted - before.holding.admitted & terms.strict
            for other in unadmitted & terms.layout.local_peers(w)
            if terms.ahead(after, other, w)
        ]

    return _strict_plan(terms, faults)


def _quota_limits(model: KueueModel) -> Plan:
    terms, layout = Terms(model), model.layout

    def faults(*states: State) -> list[Fault]:
        holdings = (state.holding for state in states)
        excess = terms.excess(
            *(Holding(held=h.held, evicting=h.evicting, flavors=h.flavors) for h in holdings)
        )
        if excess is None:
            return []
        subjects = layout.nodes[excess.node].name, *layout.flavor_resources[excess.flavor_resource]
        return [Fault(LASTING if excess.stays else WHILE_EVICTING, subjects)]

    def relevant(state: State, step: Step) -> bool:
        return bool(state.holding.held)

    goals: list[Goal[State, Step]] = [BadState(faults)]
    if model.initial.holding.held or model.reconfigured:
        goals.append(BadStep(lambda old, step, new: faults(new, old) if step.granted else []))
    return Plan(model, goals, relevant, "nothing ever holds quota")


PROPERTIES = {
    each.name: through_changes(each)
    for each in (
        Property(
            "preemption-loop",
            "Preemptions end once nothing new is submitted.",
            _preemption_loop,
            loop_cause,
            reducible=True,
            causes=(*LOOP_CAUSES.values(), *timed_causes.LOOPS),
        ),
        Property(
            "starvation",
            "No workload stays pending for ever although it could proceed again and again.",
            _starvation,
            starvation_cause,
            traits=_starvation_traits,
            reducible=True,
            causes=(
                *causes.PASSED_OVER,
                *causes.LEFT_INADMISSIBLE,
                timed_causes.TIMEOUTS,
                timed_causes.DEADLOCK,
            ),
        ),
        Property(
            "priority-inversion",
            "No workload proceeds while one of higher priority in its ClusterQueue could.",
            _priority_inversion,
            inversion_cause,
            reducible=True,
            causes=(
                causes.STICKY_HEAD,
                change_causes.STICKY_AFTER_FAILURE,
                causes.QUEUE_ORDER,
                causes.REQUEUE_PENDING,
                *timed_causes.OF_PASSING,
                timed_causes.ZERO_WEIGHT_FIRST,
                *causes.LEFT_INADMISSIBLE,
            ),
        ),
        Property(
            "needless-preemption",
            "No workload is preempted by one of its own ClusterQueue that could have gone first.",
            needless_preemption,
            needless_cause,
            reducible=True,
            causes=(
                causes.STICKY_HEAD,
                causes.NOT_HEAD,
                causes.BATCHED_REQUEUE,
                *timed_causes.OF_PASSING,
                timed_causes.LOWER_USAGE,
                *causes.LEFT_INADMISSIBLE,
            ),
        ),
        Property(
            "wasted-preemption",
            "No victim regains its quota while its preemptor is pending and could proceed.",
            wasted_preemption,
            waste_cause,
            reducible=True,
            causes=(
                causes.OUTRUN,
                causes.UNCLAIMED,
                *causes.OF_PREEMPTOR.values(),
                timed_causes.LOWER_USAGE,
                change_causes.WRITE_FAILED,
            ),
        ),
        Property(
            "mutual-preemption",
            "No workload preempts one of another ClusterQueue that has just preempted it.",
            mutual_preemption,
            reducible=True,
            causes=(causes.PREEMPTS_IN_RETURN, causes.PREEMPT_EACH_OTHER),
            by_default=False,
        ),
        Property(
            "reservation-order",
            "A StrictFIFO queue reserves quota in order of priority, then age.",
            _reservation_order,
            reducible=True,
            causes=(causes.OVERTAKES_PENDING, *timed_causes.OF_PASSING),
        ),
        Property(
            "admission-order",
            "A StrictFIFO queue admits in order of priority, then age.",
            _admission_order,
            reducible=True,
            causes=(causes.OVERTAKES_PENDING, causes.OVERTAKES_RESERVED),
            by_default=False,
        ),
        Property(
            "quota-limits",
            "Usage stays within nominal quotas, borrowing limits and lending limits.",
            _quota_limits,
            reducible=True,
            causes=(causes.OVERSHOOT, causes.OVER_LIMIT),
        ),
        *PROMISES,
    )
}
