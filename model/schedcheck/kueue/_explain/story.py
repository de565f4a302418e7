"""A run of Kueue in words: what goes wrong, each step, and why."""

from schedcheck.kueue._explain import broken_promises, kinds
from schedcheck.kueue._explain.narration import sentence
from schedcheck.kueue._explain.tables import holders, tables
from schedcheck.kueue._explain.terms import Terms
from schedcheck.kueue._explain.words import Words, listed
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.kueue._scheduler.workload_set import set_of
from schedcheck.plugin import Finding, Scene, Story, Trace

_EXPLANATIONS = {
    "escapable": "Another timing of cycles, evictions and wake-ups would end the preemptions.",
    "inescapable": "No timing of cycles, evictions and wake-ups ends the preemptions; only a "
    "workload that finishes, arrives or is deleted can.",
    kinds.ASLEEP: "Meanwhile a workload of lower priority passes it in its queue.",
    "could have gone first": "Had the queue tried the preemptor first, the victim would never "
    "have started, and no work would have been lost.",
    "the victim gets back in first": "Kueue does not keep the quota that a victim releases for "
    "the workload that preempted it. Both compete for it in the next cycle.",
}


def tell(model: KueueModel, trace: Trace[State, Step], finding: Finding | None) -> Story:
    statuses = {each.name: "" for each in model.scenario.workloads}
    statuses |= model.changes(State(), Step("start"), trace.states[0])
    scenes = [Scene("", "The start.", statuses, holders(model, trace.states[0]))]
    for before, step, after in trace.steps():
        statuses = statuses | model.changes(before, step, after)
        text = sentence(model, before, step, after)
        scenes.append(Scene(step.event, text, statuses, holders(model, after)))
    headline = _headline(model, trace, finding) + _finishing_first(model, trace) if finding else ""
    mechanism = _EXPLANATIONS.get(finding.kind, "") if finding else ""
    guarantee = broken_promises.GUARANTEES.get(finding.property) if finding else None
    setup = tables(model.scenario)
    return Story(headline, mechanism, setup, tuple(scenes), trace.loop_start, guarantee=guarantee)


def _finishing_first(model: KueueModel, trace: Trace[State, Step]) -> str:
    """Names the workloads that run at the start, and finish on the way to the finding."""
    finished = set_of(
        s.workload for s in trace.moves if s.verb == "finish" and s.workload is not None
    )
    running = finished & trace.states[0].holding.held
    return f" First {Words(model.layout).names(running)} must finish." if running else ""


def _headline(model: KueueModel, trace: Trace[State, Step], finding: Finding) -> str:
    words, kind = Words(model.layout), finding.kind
    workloads = {words.name(w): each for w, each in enumerate(model.scenario.workloads)}
    shown = {each.name: name for name, each in workloads.items()}
    first, second = (*(shown.get(s, s) for s in finding.subjects), "a workload", "another")[:2]
    if finding.property in broken_promises.GUARANTEES:
        return broken_promises.headline(model, trace, finding) or f"{finding.property} is broken."
    if finding.property == "preemption-loop":
        loop = trace.moves[trace.loop_start :]
        pairs = dict.fromkeys((p.by, p.victim) for step in loop for p in step.preemptions)
        acts = listed(f"{words.name(by)} preempts {words.name(victim)}" for by, victim in pairs)
        winners = set_of(by for by, _ in pairs)
        for step in loop:
            winners -= step.granted
        verb = "never gets" if len(winners) == 1 else "never get"
        return (
            f"{acts} for ever"
            + f", and {words.names(winners)} {verb} the quota" * bool(winners)
            + "."
        )
    if finding.property == "starvation":
        return f"{first} stays pending for ever" + {
            kinds.AT_REST: ": it could proceed, but it is set aside and no wake-up is due.",
            kinds.STREAM: ": it fits the empty cluster, but others keep taking the quota.",
        }.get(kind, ", although it could proceed again and again.")
    if finding.property == "priority-inversion" and {first, second} <= workloads.keys():
        where = {
            kinds.WAKING: "waits for a wake-up",
            kinds.ASLEEP: "is set aside with no wake-up due",
        }.get(kind, "is queued")
        return (
            f"{first} (priority {workloads[first].priority}) proceeds while {second} "
            f"(priority {workloads[second].priority}), which could too, {where}."
        )
    if finding.property == "quota-limits" and (
        excess := Terms(model).excess(*(state.holding for state in reversed(trace.states[-2:])))
    ):
        usage = model.decisions.usage(trace.states[-1].holding)
        node, fr, _ = excess
        limit = words.number(fr, usage.ceiling(node, fr) or 0)
        used = words.amount(fr, usage.used[fr][node])
        return f"{words.node(node)} holds {used} where {limit} is allowed, {kind}."
    own = f"The last state breaks {finding.property}."
    if finding.subjects:
        own = f"{finding.property} never comes true for {first}."
    return {
        "needless-preemption": f"{first} is admitted and then preempted by {second}, "
        "which was already pending and could have gone first.",
        "wasted-preemption": f"{first} regains the quota it lost, while its preemptor {second} "
        "is still pending and could proceed.",
        "mutual-preemption": f"{first} preempts {second} and is preempted by it, "
        f"{'once' if trace.loop_start is None else 'for ever'}, though no work arrives or ends.",
        "reservation-order": f"{first} reserves quota while {second}, ahead of it, is pending.",
        "admission-order": f"{first} is admitted before {second}, which is ahead of it.",
    }.get(finding.property, own)
