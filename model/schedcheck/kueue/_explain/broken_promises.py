"""A broken promise in words: the way out that the scheduler missed, and what Kueue guarantees."""

from schedcheck.kueue._explain import kinds
from schedcheck.kueue._explain.terms import Terms
from schedcheck.kueue._explain.words import Words, listed
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._promises import pending
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.plugin import Finding, Guarantee, Trace

_CONCEPTS = "https://kueue.sigs.k8s.io/docs/concepts"

GUARANTEES = {
    "idle-quota": Guarantee(
        "A workload fits a flavor if its queue has the quota or can borrow it, and the next "
        "flavor is tried when one has no room.",
        f"{_CONCEPTS}/cluster_queue/#flavors-and-borrowing-semantics",
    ),
    "unreclaimed-quota": Guarantee(
        "With reclaimWithinCohort, a workload that fits within nominal quota may preempt those "
        "that use more than their own.",
        f"{_CONCEPTS}/cluster_queue/#preemption",
    ),
    "missed-preemption": Guarantee(
        "A workload may preempt lower priorities in its own queue, and under fair sharing "
        "borrowers that a preemption strategy allows.",
        f"{_CONCEPTS}/preemption/#reasons-for-preemption",
    ),
    "preemption-within-quota": Guarantee(
        "A workload is preempted for another ClusterQueue only if its own is above nominal quota "
        "for a resource that both need.",
        f"{_CONCEPTS}/preemption/#reasons-for-preemption",
    ),
    "excess-preemption": Guarantee(
        "The set of victims is minimised: any that the preemptor can do without is put back.",
        f"{_CONCEPTS}/preemption/#targets",
    ),
}


def headline(model: KueueModel, trace: Trace[State, Step], finding: Finding) -> str | None:
    """None if the run does not end as the finding says, as when it is played on another release."""
    names = [each.name for each in model.scenario.workloads]
    if not finding.subjects or not set(finding.subjects) <= set(names):
        return None
    w, *victims = map(names.index, finding.subjects)
    if finding.property == "preemption-within-quota":
        return _within_quota(model, trace, victims)
    if finding.property == "excess-preemption":
        return _excess(model, trace, finding.kind, w, victims)
    return _way_out(model, trace.states[-1], w)


def _way_out(model: KueueModel, state: State, w: int) -> str | None:
    words, way = Words(model.layout), Terms(model).way_out(state, w)
    if way is None:
        return None
    asks = [ask for ask in model.layout.asks[w] if ask.options]
    chosen = [ask.options[f].flavor for ask, f in zip(asks, way.flavors, strict=True)]
    several = any(len(ask.options) > 1 for ask in asks)
    where = f" in {listed(dict.fromkeys(chosen))}" if several else ""
    stays = f"{words.name(w)} stays pending"
    if way.kind == pending.FITS:
        return f"{stays}, although there is room for it{where}."
    room = f"evicting {words.names(way.victims)} would have made room{where}"
    if way.owner is not None:
        owner = f"{'ClusterQueue' if way.kind == pending.QUEUE else 'cohort'} "
        return f"{stays} within the nominal quota of {owner}{words.node(way.owner)}: {room}."
    if way.kind == pending.OWN_QUEUE:
        return f"{stays} behind lower priorities in its own queue: {room}."
    return f"{stays}, although fair sharing lets it preempt: {room}."


def _within_quota(model: KueueModel, trace: Trace[State, Step], victims: list[int]) -> str | None:
    words = Words(model.layout)
    preemptions = trace.moves[-1].preemptions if trace.moves else ()
    if not (by := dict.fromkeys(each.by for each in preemptions if each.victim in victims)):
        return None
    queues = dict.fromkeys(map(words.queue, victims))
    act = f"{words.names(by)} {'evicts' if len(by) == 1 else 'evict'} {words.names(victims)}"
    if len(victims) == 1:
        return f"{act}, which borrows nothing that its preemptor needs."
    return (
        f"{act} of {listed(queues)}. Whichever of them goes last no longer borrows anything that "
        "its preemptor needs."
    )


def _excess(
    model: KueueModel, trace: Trace[State, Step], kind: str, w: int, victims: list[int]
) -> str | None:
    if not trace.moves:
        return None
    words, before = Words(model.layout), trace.states[-2]
    act = f"{words.name(w)} evicts {words.names(victims)}"
    if kind == kinds.SPARE_VICTIM:
        return f"{act}, although it would fit without that eviction."
    leaving = before.holding.evicting & model.layout.tree_of[w]
    verb = "has" if len(leaving) == 1 else "have"
    return (
        f"{act}, although it would fit once {words.names(leaving)}, already evicted, {verb} left."
    )
