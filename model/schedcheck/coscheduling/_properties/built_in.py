"""`starvation` and `queue-order`, and the mechanisms that their findings are grouped by."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product

from schedcheck.coscheduling._explain.causes import (
    ACTIVATION,
    BAD_COMPARATOR,
    BURIED,
    DENIED,
    GROUP_AHEAD,
    IN_TURN,
    MISFIT,
    NEVER_BOUND,
    NEVER_TRIED,
    NOT_AN_ORDER,
    PLAIN_AHEAD,
    RESERVED,
    SIBLINGS_AHEAD,
    SPARE_AHEAD,
    STALE_KEY,
    TOO_LARGE,
    TOO_SLOW,
    WRONG_POP,
)
from schedcheck.coscheduling._model.model import Model, Step
from schedcheck.coscheduling._properties.coarse import coarse_queue_order, coarse_starvation
from schedcheck.coscheduling._scheduler.policy import ORDERS_WITHOUT_NAMES
from schedcheck.coscheduling._scheduler.state import ACTIVE, BOUND, WAITING, State
from schedcheck.plugin import (
    BadCycle,
    BadState,
    BadStep,
    Cause,
    Cycle,
    Fault,
    Plan,
    Property,
    Trace,
    Witness,
)


def passes_time(step: Step) -> bool:
    return step.elapsed > 0


def repeats(step: Step) -> bool:
    """Whether a run can take this step again and again for ever."""
    return not (step.passing or step.racing)


def racing(
    model: Model, pod: str, waits: Callable[[State], bool], *takes: Callable[[Step], bool]
) -> Iterator[BadCycle[State, Step]]:
    """A loop in which the pod `waits` only while a group that partly fits keeps winning a race.

    A real scheduler loses it in the end, after a few attempts or after very many.
    """
    if model.scenario.groups and not model.scenario.attempt:
        cycle: Cycle[State, Step] = Cycle(
            waits, along=lambda step: not step.passing, takes=(lambda step: step.racing, *takes)
        )
        doubt = (
            f"{pod} waits while the pods of a group that only partly fits activate each other. "
            "That lasts as long as each rejected pod frees its room before the next attempt, a "
            "race that is not modelled. podGroupBackoffSeconds, where the release has it, ends it"
        )
        yield BadCycle(Fault("race", (pod,)), cycle, doubt=doubt)


def _starving(model: Model, victim: int) -> Iterator[BadCycle[State, Step]]:
    setting, name = model.setting, model.setting.pods[victim].name
    priority = setting.pods[victim].priority
    peers = {p for p, pod in enumerate(setting.pods) if pod.priority <= priority}

    def could_bind(state: State) -> bool:
        return setting.could_bind(state, victim)

    yield BadCycle(
        Fault(NEVER_TRIED, (name,)),
        Cycle(
            could_bind,
            along=lambda step: step.tried != victim and repeats(step),
            takes=(passes_time, lambda step: step.tried in peers),
        ),
    )
    yield BadCycle(
        Fault(NEVER_BOUND, (name,)),
        Cycle(could_bind, along=repeats, takes=(passes_time, lambda step: step.tried == victim)),
    )
    yield from racing(model, name, could_bind, lambda step: step.tried in peers)


def _plan_starvation(model: Model) -> Plan:
    pods = range(len(model.setting.pods))
    nobody = model.initial.nodes
    hopeful = [pod for pod in pods if model.setting.room.fitting(pod, nobody)]
    return Plan(
        model,
        [goal for pod in hopeful for goal in _starving(model, pod)],
        relevant=lambda state, _: any(model.setting.could_bind(state, pod) for pod in hopeful),
        idle="no pod could ever be bound",
        coarser=partial(coarse_starvation, model),
    )


def number_of(model: Model, name: str) -> int:
    return [pod.name for pod in model.setting.pods].index(name)


def loop_of(trace: Trace[State, Step]) -> list[tuple[State, Step, State]]:
    return list(trace.steps()[trace.loop_start or 0 :])


def _why_never_tried(model: Model, trace: Trace[State, Step], victim: int) -> Cause:
    setting = model.setting
    pops = [(state, step.tried) for state, step, _ in loop_of(trace) if step.tried is not None]
    if any(setting.order.less(state.ranks)(victim, pod) for state, pod in pops):
        return BURIED
    groups = {setting.group_of[pod] for _, pod in pops}
    if setting.group_of[victim] in groups - {None}:
        return SIBLINGS_AHEAD
    if None in groups:
        return PLAIN_AHEAD
    places = trace.states[-1].places
    for number, group in enumerate(model.scenario.groups):
        bound = setting.running[number] + sum(places[p] == BOUND for p in setting.members[number])
        if number in groups and bound >= group.min_member:
            return SPARE_AHEAD
    return GROUP_AHEAD


def _why_never_bound(model: Model, trace: Trace[State, Step], victim: int) -> Cause:
    group = model.setting.group_of[victim]
    gang = [victim] if group is None else model.setting.members[group]
    causes = set()
    for before, step, after in loop_of(trace):
        for fact in model.facts(before, step, after):
            match fact:
                case "no-room", pod, waiting if pod in gang:
                    causes.add(RESERVED if set(waiting) - set(gang) else MISFIT)
                case "refused-resources", refused if refused == group:
                    causes.add(RESERVED)
                case "timeout", timed_out, _ if timed_out == group:
                    causes.add(_why_timed_out(model, trace, gang))
    ranked = RESERVED, MISFIT, TOO_SLOW, TOO_LARGE, IN_TURN
    return next((cause for cause in ranked if cause in causes), DENIED)


def _why_timed_out(model: Model, trace: Trace[State, Step], gang: list[int]) -> Cause:
    waits = [
        (places, step)
        for before, step, _ in loop_of(trace)
        if WAITING in (places := [before.places[pod] for pod in gang]) and step.elapsed
    ]
    if not model.setting.attempt or any(ACTIVE not in places for places, _ in waits):
        return IN_TURN
    return TOO_LARGE if all(step.tried in gang for _, step in waits) else TOO_SLOW


def _starvation_cause(model: Model, witness: Witness[State, Step]) -> str:
    why = _why_never_tried if witness.fault.kind == NEVER_TRIED else _why_never_bound
    return why(model, witness.trace, number_of(model, witness.fault.subjects[0])).code


def contradiction(less: Callable[[int, int], bool], pods: list[int]) -> tuple[int, ...]:
    """The fewest pods on which `less` is not a strict weak order, if there are any."""
    for a in pods:
        if less(a, a):
            return (a,)
    for a, b in product(pods, repeat=2):
        if less(a, b) and less(b, a):
            return a, b
    for a, b, c in product(pods, repeat=3):
        if less(a, c) and not less(a, b) and not less(b, c):
            return a, b, c
    return ()


def _plan_queue_order(model: Model) -> Plan:
    order, pods = model.setting.order, model.setting.pods

    @cache
    def disordered(ranks: tuple[int, ...], queued: frozenset[int]) -> list[Fault]:
        found = contradiction(order.less(ranks), sorted(queued))
        return [Fault(NOT_AN_ORDER, tuple(pods[pod].name for pod in found))] if found else []

    def wrong_pops(before: State, step: Step, after: State) -> Iterator[Fault]:
        if step.tried is not None and not disordered(before.ranks, frozenset(before.active_q)):
            less = order.less(before.ranks)
            for pod in before.active_q[1:]:
                if less(pod, step.tried):
                    yield Fault(WRONG_POP, (pods[step.tried].name, pods[pod].name))

    def faults(state: State) -> list[Fault]:
        return disordered(state.ranks, frozenset(state.active_q))

    return Plan(
        model,
        [BadState(faults), BadStep(wrong_pops)],
        relevant=lambda state, _: len(state.active_q) > 1,
        idle="activeQ never holds two pods",
        coarser=partial(coarse_queue_order, model),
        # These are total orders, so only a stale sort time can go wrong.
        has_one_cause=model.policy.less in ORDERS_WITHOUT_NAMES,
    )


def _order_cause(model: Model, witness: Witness[State, Step]) -> str:
    trace, order = witness.trace, model.setting.order
    broken = any(contradiction(order.less(s.ranks), sorted(s.active_q)) for s in trace.states)
    return (BAD_COMPARATOR if broken else STALE_KEY).code


PROPERTIES = {
    "starvation": Property(
        "starvation",
        "A pod that could be bound is bound in the end, unless only pods of higher priority "
        "keep it from being tried.",
        _plan_starvation,
        _starvation_cause,
        reducible=True,
        causes=(
            PLAIN_AHEAD,
            GROUP_AHEAD,
            SIBLINGS_AHEAD,
            SPARE_AHEAD,
            ACTIVATION,  # Only stored counterexamples have it.
            BURIED,
            IN_TURN,
            TOO_SLOW,
            TOO_LARGE,
            RESERVED,
            MISFIT,
            DENIED,
        ),
    ),
    "queue-order": Property(
        "queue-order",
        "The comparator is a strict weak order, and the pod popped is always the least.",
        _plan_queue_order,
        _order_cause,
        causes=(STALE_KEY, BAD_COMPARATOR),
    ),
}
