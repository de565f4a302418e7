"""Kueue's documented claim that two workloads of different queues do not preempt each other."""

from itertools import combinations

from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.plugin import BadCycle, BadStep, Cycle, Fault, Goal, Monitored, Plan

IN_RETURN, FOR_EVER = "in return", "for ever"

Pairs = frozenset[tuple[int, int]]
"""Preemptors with their victims."""
Watched = tuple[State, Pairs]


def mutual_preemption(model: KueueModel) -> Plan:
    workloads, queue_of = model.scenario.workloads, model.layout.queue_of

    def across(step: Step) -> Pairs:
        return frozenset((by, w) for w, _, by in step.preemptions if queue_of[by] != queue_of[w])

    def observe(earlier: Pairs, before: State, step: Step, after: State) -> Pairs:
        # Work that arrives or ends changes the shares, and may rightly turn the tables.
        return earlier | across(step) if step.unprompted or step.failed else frozenset()

    def fault(kind: str, a: int, b: int) -> Fault:
        return Fault(kind, (workloads[a].name, workloads[b].name))

    def answered(before: Watched, step: Step, after: Watched) -> list[Fault]:
        return [fault(IN_RETURN, a, b) for a, b in sorted(across(step)) if (b, a) in before[1]]

    def for_ever(a: int, b: int) -> Goal[Watched, Step]:
        takes = (lambda step: (a, b) in across(step), lambda step: (b, a) in across(step))
        return BadCycle(
            fault(FOR_EVER, a, b), Cycle(along=lambda step: step.unprompted, takes=takes)
        )

    pairs = combinations(range(len(workloads)), 2)
    loops = [for_ever(a, b) for a, b in pairs if queue_of[a] != queue_of[b]]
    return Plan(
        Monitored(model, frozenset(), observe),
        [BadStep(answered), *loops],
        lambda state, step: bool(across(step)),
        "nothing is ever preempted from another queue",
    )
