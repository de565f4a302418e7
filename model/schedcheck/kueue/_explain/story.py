"""A run of Kueue in words: what goes wrong, each step, and why."""

from collections.abc import Iterator, Mapping

from schedcheck.kueue._explain import broken_promises, causes, kinds, nested_cohorts, timed_words
from schedcheck.kueue._explain.edits import edits_table
from schedcheck.kueue._explain.headlines import headline
from schedcheck.kueue._explain.loops import cause_of_loop
from schedcheck.kueue._explain.memory import memory_text
from schedcheck.kueue._explain.narration import cycle_text, sentence
from schedcheck.kueue._explain.tables import holders, tables
from schedcheck.kueue._explain.words import MarkedWords, listed
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.rest import idle_cycles
from schedcheck.kueue._promises import pending
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.plugin import Finding, Scene, Sentence, Story, Trace

_EXPLANATIONS = {
    "escapable": "The loop depends on timing: another order of cycles, evictions and wake-ups "
    "would end it.",
    "inescapable": "No order of cycles, evictions and wake-ups ends the loop; only a workload "
    "that finishes, arrives or is deleted can.",
    kinds.ASLEEP: "Meanwhile a workload of lower priority passes it in its queue.",
    "could have gone first": "Had the queue tried the preemptor first, the victim would never "
    "have started, and no work would have been lost.",
    "the victim gets back in first": "Kueue does not keep the quota that a victim releases for "
    "the workload that preempted it. Both compete for it in the next cycle.",
}
_TERMS = {
    "Cycle": "A scheduling cycle tries one workload from each ClusterQueue, its head.",
    "set aside": "A workload that is set aside is on Kueue's list of inadmissible workloads, and "
    "is not tried again until it is woken.",
    "wake-up": "A wake-up follows a second after quota is released, and returns the workloads "
    "that are set aside to their queues.",
    "order of usage": "Under admission fair sharing, a ClusterQueue serves the LocalQueue with the "
    "lowest usage first. Usage is what it has lately had admitted, divided by its weight.",
}
_TERMS_OF_FAIR_SHARING = _TERMS | {
    " share ": "A share is what a queue or cohort borrows, in thousandths of what can be lent, "
    "divided by its weight.",
}
_AT_REST = (kinds.AT_REST, pending.FITS, *broken_promises.REASONS_MISSED)
_ACTIONS = {"evicted": "release", "requeue": "wake-up", "edit": "edit"}


def tell(model: KueueModel, trace: Trace[State, Step], finding: Finding | None) -> Story:
    scenes = tuple(_scenes(model, trace))
    scenario, model = model.scenario, model.at(trace.states[-1])
    told = " ".join(scene.sentence for scene in scenes)
    terms = _TERMS_OF_FAIR_SHARING if model.scenario.fair_sharing else _TERMS
    reasons = [each.reason for step in trace.moves for each in step.preemptions]
    if finding and (missed := broken_promises.REASONS_MISSED.get(finding.kind)):
        reasons = [missed]
    return Story(
        headline(model, trace, finding) if finding else "",
        " ".join(_further_explanation(model, trace, finding)) if finding else "",
        tables(scenario) + edits_table(scenario),
        scenes,
        trace.loop_start,
        guarantee=broken_promises.GUARANTEES.get(finding.property) if finding else None,
        ending=_ending(model, trace, finding) if finding else "",
        reasons=tuple(dict.fromkeys(reasons)),
        terms=tuple(meaning for word, meaning in terms.items() if word in told),
    )


def _scenes(model: KueueModel, trace: Trace[State, Step]) -> Iterator[Scene]:
    start = trace.states[0]
    statuses = {each.name: "" for each in model.scenario.workloads}
    statuses |= model.changes(State(), Step("start"), start)
    yield Scene(
        "",
        _opening(model.at(start), start),
        statuses,
        holders(model.at(start), start),
        in_words=_in_words(model, start, statuses),
        memory=memory_text(start.memory),
    )
    for before, step, after in trace.steps():
        statuses = statuses | model.changes(before, step, after)
        yield Scene(
            step.event,
            sentence(model, before, step, after),
            statuses,
            holders(model.at(after), after),
            in_words=_in_words(model, after, statuses),
            memory=memory_text(after.memory),
            action="failed write" if step.failed else _ACTIONS.get(step.verb, ""),
        )


def _opening(model: KueueModel, state: State) -> Sentence:
    words = MarkedWords(model.layout)
    groups = [
        (state.holding.held, "holds quota", "hold quota"),
        (state.pending, "is pending", "are pending"),
    ]
    facts = [f"{words.names(ws)} {one if len(ws) == 1 else more}" for ws, one, more in groups if ws]
    return Sentence(f"At the start, {', and '.join(facts) or 'the cluster is empty'}.")


def _in_words(model: KueueModel, state: State, statuses: Mapping[str, str]) -> dict[str, str]:
    layout, said = model.at(state).layout, {}
    for w, workload in enumerate(layout.workloads):
        word, _, rest = statuses[workload.name].partition(" ")
        if word == "evicting":
            by = rest.partition(" ")[2]
            said[workload.name] = f"evicted for {by}" if by else "evicted"
        elif w in state.holding.held:
            options = layout.options(w, state.holding.flavors_of(w, len(layout.asks[w])))
            flavors = listed(dict.fromkeys(each.flavor for each in options))
            choice = any(len(ask.options) > 1 for ask in layout.asks[w])
            said[workload.name] = f"{word} in {flavors}" if choice else word
    return said


def _further_explanation(
    model: KueueModel, trace: Trace[State, Step], finding: Finding
) -> Iterator[str]:
    """What the cause's own explanation leaves open."""
    looping = trace.moves[trace.loop_start :] if trace.loop_start is not None else ()
    if finding.cause == causes.LOOP and any(step.preemptions for step in looping):
        yield cause_of_loop(model, trace).explanation
    if finding.kind in _EXPLANATIONS:
        yield _EXPLANATIONS[finding.kind]
    yield from nested_cohorts.bearing_on(trace, finding)
    yield from timed_words.needs(model, trace)


def _ending(model: KueueModel, trace: Trace[State, Step], finding: Finding) -> str:
    """For a finding in a state at rest: why nothing changes it."""
    if trace.loop_start is not None or finding.kind not in _AT_REST:
        return ""
    cycles = idle_cycles(model, trace.states[-1])
    if cycles is None:
        return ""
    lasting = "Nothing changes from here until a workload arrives, finishes or is deleted"
    if (timers := trace.states[-1].timers) and timers.blocked:
        return f"{lasting.replace('arrives, finishes or ', '')}: the cycle never ends."
    if not cycles:
        return f"{lasting}: no workload is queued, and no wake-up is due."
    return Sentence(f"{lasting}. Cycles go on, like this one: {cycle_text(model, *cycles[0])}")
