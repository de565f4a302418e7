"""Naming why a release broke a promise. This asks its scheduler, which the promises never do."""

from collections.abc import Sequence

from schedcheck.kueue._explain import promise_causes as causes
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._promises import pending
from schedcheck.kueue._promises.pending import WayOut
from schedcheck.kueue._promises.victims import Wronged
from schedcheck.kueue._scheduler.attempt import IN_QUEUE
from schedcheck.kueue._scheduler.flavor_assigner import Assignment, Mode
from schedcheck.kueue._scheduler.layout import Flavors
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.plugin import Cause


def refusal_cause(model: KueueModel, state: State, w: int, way: WayOut) -> str:
    """Why the release does not take the way out; "" if it would, were the workload tried."""
    afresh = state._replace(last_assignments=())
    if model.decisions.could_proceed(afresh, w):
        return ""
    assignment = model.decisions.by_release.assignments(afresh, w)[0]
    cause = _of_flavors(model, w, way, assignment) or _of_victims(model, way, assignment)
    if way.kind in (pending.OWN_QUEUE, pending.BY_SHARE):
        cause = causes.WITHOUT_GUARANTEE.get(cause, cause)
    return cause.code


def _of_flavors(model: KueueModel, w: int, way: WayOut, assignment: Assignment) -> Cause | None:
    layout = model.layout
    if len(way.flavors) < len(layout.asks[w]):
        return causes.UNCOVERED_ZERO
    if not all(option.eligible for option in layout.options(w, way.flavors)):
        return causes.OTHER_FLAVORS_LABEL
    strayed = assignment.flavors != way.flavors[: len(assignment.flavors)]
    if strayed and len(layout.workloads[w].pod_sets) > 1:
        return causes.GREEDY_POD_SETS
    if way.kind == pending.FITS:
        return causes.FLAVOR_MISSED
    return causes.OTHER_FLAVOR_SEARCHED if strayed else None


def _of_victims(model: KueueModel, way: WayOut, assignment: Assignment) -> Cause:
    layout = model.layout
    if not all(layout.active[layout.queue_of[victim]] for victim in way.victims):
        return causes.STOPPED_BORROWER
    if assignment.mode == Mode.NO_FIT:
        return causes.ABOVE_NOMINAL if way.kind == pending.OWN_QUEUE else causes.VICTIMS_MISSED
    if way.kind == pending.OWN_QUEUE:
        return causes.VICTIMS_MISSED
    if way.kind == pending.BY_SHARE:
        return causes.NOT_RECONSIDERED
    exempt = (
        way.kind == pending.QUEUE and "FairSharingPreemptWithinNominal" in model.decisions.gates
    )
    if not layout.scenario.fair_sharing or exempt:
        return causes.VICTIM_ORDER
    return causes.SHARE_BLOCKS_QUEUE if way.kind == pending.QUEUE else causes.SHARE_BLOCKS_COHORT


def victim_cause(model: KueueModel, wronged: Sequence[Wronged]) -> str:
    if len({each.by for each in wronged}) > 1:
        return causes.TWO_PREEMPTORS.code
    layout = model.layout
    used = {
        fr
        for w in layout.tree_of[wronged[0].by]
        for ask in layout.asks[w]
        for option in ask.options
        for fr, _ in option.demand
    }
    return (causes.BORROWS_ELSEWHERE if len(used) > 1 else causes.NOT_RECHECKED).code


def excess_cause(model: KueueModel, step: Step, by: int, being_made: Flavors | None) -> str:
    """`being_made` are the flavors that evicting workloads will free; None for a spare victim."""
    preemptor = next(each for each in step.preemptors if each.workload == by)
    if being_made is not None:
        same = being_made == preemptor.flavors
        return (causes.OTHER_VICTIMS if same else causes.OTHER_FLAVOR).code
    layout = model.layout
    reclaims = bool(preemptor.targets - layout.in_queue_of(by))
    own = any(each.by == by and each.reason == IN_QUEUE for each in step.preemptions)
    within_nominal = not layout.scenario.fair_sharing and reclaims and own
    return (causes.AVOIDS_BORROWING if within_nominal else causes.NOT_FILLED_BACK).code
