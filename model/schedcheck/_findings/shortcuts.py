"""Reaching a verdict without the whole graph, where a property's plan says how."""

from typing import Any

from attrs import evolve

from schedcheck._findings.examine import EXPLORING, Examination, Examiner, by_signature
from schedcheck._findings.replay import unmonitored
from schedcheck._search.budget import Budget
from schedcheck._search.goals import BadCycle, Scan, find
from schedcheck._search.graph import ENOUGH, Progress, explore
from schedcheck.plugin import Model, Plan, Property

# A search that ends within so many states needs no coarser plan.
COARSER_FROM = 1000
# A coarser plan may well show nothing, so it gets only so many states and so much of the time.
COARSE_STATES, COARSE_SHARE = 100_000, 0.6


def decided(
    examiner: Examiner, checked: Property, budget: Budget, progress: Progress | None = None
) -> Examination:
    """The verdict and the `witnesses` that `examine` would give if its budget sufficed.

    Other `variants` may be missing, and the graph may be that of a coarser plan.
    """
    plan = checked.plan(model := examiner.model_for(checked))
    if coarser := list(plan._coarser(plan)):
        begun = _searched(model, checked, plan, budget.capped(COARSER_FROM), progress)
        if not begun.gap:
            return begun
        for each in () if begun.witnesses else coarser:
            share = budget.portion(COARSE_SHARE).capped(COARSE_STATES)
            if cleared := _cleared(begun, each, share, progress):
                return cleared
    if plan._has_one_cause:
        return _searched(model, checked, plan, budget, progress).settled(budget)
    return examiner.examine(checked, budget)


def _searched(
    model: Model, checked: Property, plan: Plan, budget: Budget, progress: Progress | None
) -> Examination:
    """To the end, or to the first witness if there can be no other cause."""
    scans = _scans(plan) if plan._has_one_cause else []
    graph = explore(
        plan.system,
        budget.portion(EXPLORING),
        progress,
        until=lambda graph: any(scan.advance(graph) for scan in scans),
    )
    found = [unmonitored(plan, each) for each in find(graph, scans or plan.goals, budget)]
    gap = None if graph.gap == ENOUGH else graph.gap
    return Examination(model, plan, graph, gap, by_signature(checked, model, found))


def _scans(plan: Plan) -> list[Scan[Any, Any]]:
    """One for each goal, unless a goal is a loop, which only the whole graph rules out."""
    scans = [Scan(goal) for goal in plan.goals if not isinstance(goal, BadCycle)]
    return scans if len(scans) == len(plan.goals) else []


def _cleared(
    begun: Examination, coarse: Plan, budget: Budget, progress: Progress | None
) -> Examination | None:
    """The property holds if the coarser plan has no violation. One that it has may not be real."""
    scans = _scans(coarse)
    graph = explore(
        coarse.system,
        budget,
        progress,
        until=lambda graph: any(scan.advance(graph) for scan in scans),
    )
    if graph.gap or find(graph, coarse.goals, budget) or graph.gap:
        return None
    # Nor need what makes it relevant be real.
    is_relevant = begun.graph.any_step(begun.plan.relevant)
    if not is_relevant and graph.any_step(coarse.relevant):
        return None
    return evolve(begun, plan=coarse, graph=graph, gap=None, is_relevant=is_relevant)
