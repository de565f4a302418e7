"""A broken promise in words: the way out that the scheduler missed, and what Kueue guarantees."""

from schedcheck.kueue._explain import kinds
from schedcheck.kueue._explain.terms import Terms
from schedcheck.kueue._explain.upstream import CONCEPTS
from schedcheck.kueue._explain.words import MarkedWords, listed
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._promises import pending
from schedcheck.kueue._scheduler.attempt import FAIR_SHARING, IN_QUEUE, RECLAMATION
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.plugin import Finding, Guarantee, Sentence, Trace

GUARANTEES = {
    "idle-quota": Guarantee(
        "A workload fits a flavor if its queue has the quota or can borrow it, and the next "
        "flavor is tried when one has no room.",
        f"{CONCEPTS}/cluster_queue/#flavors-and-borrowing-semantics",
    ),
    "unreclaimed-quota": Guarantee(
        "With reclaimWithinCohort, a workload that fits within nominal quota may preempt those "
        "that use more than their own.",
        f"{CONCEPTS}/cluster_queue/#preemption",
    ),
    "missed-preemption": Guarantee(
        "A workload may preempt lower priorities in its own queue, and under fair sharing "
        "borrowers that a preemption strategy allows.",
        f"{CONCEPTS}/preemption/#reasons-for-preemption",
    ),
    "preemption-within-quota": Guarantee(
        "A workload is preempted for another ClusterQueue only if its own is above nominal quota "
        "for a resource that both need.",
        f"{CONCEPTS}/preemption/#reasons-for-preemption",
    ),
    "excess-preemption": Guarantee(
        "The set of victims is minimised: any that the preemptor can do without is put back.",
        f"{CONCEPTS}/preemption/#targets",
    ),
}

REASONS_MISSED = {
    pending.QUEUE: RECLAMATION,
    pending.COHORT: RECLAMATION,
    pending.OWN_QUEUE: IN_QUEUE,
    pending.BY_SHARE: FAIR_SHARING,
}
"""By kind of finding, Kueue's name for the preemption that does not happen."""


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
    return _way_out(model, trace.states[-1], w, finding.property == "unreclaimed-quota")


def _way_out(model: KueueModel, state: State, w: int, reclaiming: bool) -> str | None:
    words, way = MarkedWords(model.layout), Terms(model).way_out(state, w, reclaiming=reclaiming)
    if way is None:
        return None
    asks = [ask for ask in model.layout.asks[w] if ask.options]
    chosen = [ask.options[f].flavor for ask, f in zip(asks, way.flavors, strict=True)]
    several = any(len(ask.options) > 1 for ask in asks)
    where = f" in {listed(map(Sentence.name, dict.fromkeys(chosen)))}" if several else ""
    stays = f"Workload {words.name(w)} stays pending"
    if way.kind == pending.FITS:
        return f"{stays}, although there is room for it{where}."
    room = f"evicting {words.names(way.victims)} would have made room{where}"
    if way.owner is not None:
        owner = f"{'ClusterQueue' if way.kind == pending.QUEUE else 'cohort'} "
        return (
            f"{stays}, although it fits the nominal quota of {owner}{words.node(way.owner)}: "
            f"{room}."
        )
    if way.kind == pending.OWN_QUEUE:
        return f"{stays} behind lower priorities in its own queue: {room}."
    return f"{stays}, although fair sharing lets it preempt: {room}."


def _within_quota(model: KueueModel, trace: Trace[State, Step], victims: list[int]) -> str | None:
    words = MarkedWords(model.layout)
    preemptions = trace.moves[-1].preemptions if trace.moves else ()
    if not (by := dict.fromkeys(each.by for each in preemptions if each.victim in victims)):
        return None
    queues = dict.fromkeys(map(words.queue, victims))
    noun, verb = ("Workload", "evicts") if len(by) == 1 else ("Workloads", "evict")
    act = f"{noun} {words.names(by)} {verb} {words.names(victims)}"
    if len(victims) == 1:
        return (
            f"{act}, although for what they both use, {words.names(victims)} is within the "
            "nominal quota of its queue or of one of its cohorts."
        )
    return (
        f"{act} from {listed(queues)}. In any order, one of them goes when, for what its preemptor "
        "uses, it is within the nominal quota of its queue or of one of its cohorts."
    )


def _excess(
    model: KueueModel, trace: Trace[State, Step], kind: str, w: int, victims: list[int]
) -> str | None:
    if not trace.moves:
        return None
    words, before = MarkedWords(model.layout), trace.states[-2]
    act = f"Workload {words.name(w)} evicts {words.names(victims)}"
    if kind == kinds.SPARE_VICTIM:
        return f"{act}, although it would fit without that eviction."
    leaving = before.holding.evicting & model.layout.tree_of[w]
    verb = "has" if len(leaving) == 1 else "have"
    return (
        f"{act}, although it would fit once {words.names(leaving)}, already evicted, {verb} left."
    )
