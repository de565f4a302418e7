"""What goes wrong in a run of Kueue, in a sentence or two. The names in it are marked."""

from schedcheck.kueue._explain import broken_promises, kinds, timed_words
from schedcheck.kueue._explain.edits import unmade_text
from schedcheck.kueue._explain.terms import Terms
from schedcheck.kueue._explain.words import MarkedWords
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.kueue._scheduler.workload_set import set_of
from schedcheck.plugin import Finding, Sentence, Trace


def headline(model: KueueModel, trace: Trace[State, Step], finding: Finding) -> Sentence:
    harm = _harm(model, trace, finding) + unmade_text(model, trace.states[-1])
    return Sentence(harm + timed_words.slowed(trace) + _finishing_first(model, trace))


def _finishing_first(model: KueueModel, trace: Trace[State, Step]) -> str:
    """Names the workloads that run at the start, and finish on the way to the finding."""
    finished = set_of(
        s.workload for s in trace.moves if s.verb == "finish" and s.workload is not None
    )
    running = finished & trace.states[0].holding.held
    return f" First {MarkedWords(model.layout).names(running)} must finish." if running else ""


def _loop(words: MarkedWords, trace: Trace[State, Step]) -> str:
    loop = trace.moves[trace.loop_start :]
    victims: dict[int, dict[int, None]] = {}
    for each in (each for step in loop for each in step.preemptions):
        victims.setdefault(each.by, {})[each.victim] = None
    acts = ", and ".join(f"{words.name(by)} preempts {words.names(victims[by])}" for by in victims)
    waiting = set_of(victims)
    for step in loop:
        waiting -= step.granted
    if len(victims) == 1:
        return f"Workload {acts} again and again{', and never gets the quota' * bool(waiting)}."
    verb = "never gets" if len(waiting) == 1 else "never get"
    outcome = f" {words.names(waiting)} {verb} the quota." if waiting else ""
    return f"Workload {acts}, again and again.{outcome}"


def _over_limit(model: KueueModel, trace: Trace[State, Step], kind: str) -> str | None:
    words = MarkedWords(model.layout)
    excess = Terms(model).excess(*(state.holding for state in reversed(trace.states[-2:])))
    if not excess:
        return None
    usage = model.decisions.usage(trace.states[-1].holding)
    node, fr, _ = excess
    owner = "ClusterQueue" if node < len(model.layout.queues) else "Cohort"
    until = "until the victims of a preemption have left" if kind == kinds.WHILE_EVICTING else kind
    return (
        f"{owner} {words.node(node)} holds {words.amount(fr, usage.used[fr][node])}, above its "
        f"limit of {words.number(fr, usage.ceiling(node, fr) or 0)}, {until}."
    )


def _harm(model: KueueModel, trace: Trace[State, Step], finding: Finding) -> str:
    words, kind, name = MarkedWords(model.layout), finding.kind, finding.property
    number = {each.name: w for w, each in enumerate(model.scenario.workloads)}
    shown = [words.name(number[s]) if s in number else Sentence.name(s) for s in finding.subjects]
    first, second = (*shown, "one", "another")[:2]
    if name in broken_promises.GUARANTEES:
        return broken_promises.headline(model, trace, finding) or f"{name} is broken."
    if name == "preemption-loop":
        return _loop(words, trace)
    if name == "starvation":
        return f"Workload {first} stays pending for ever" + {
            kinds.AT_REST: ": it would fit or could preempt, but is never tried again.",
            kinds.STREAM: ": it fits the empty cluster, but others keep taking the quota.",
        }.get(kind, ", although time and again it would fit or could preempt.")
    if kind == kinds.ZERO_WEIGHT:
        return (
            f"Workload {first}, whose LocalQueue has the weight 0, is served before {second}, "
            "whose LocalQueue has a weight, and which would fit or could preempt."
        )
    before = trace.states[-2:][0]
    ranks = [model.decisions.priority(before, number[s]) for s in finding.subjects if s in number]
    if name == "priority-inversion" and len(ranks) == 2:
        where = {
            kinds.WAKING: "is waiting for a wake-up",
            kinds.ASLEEP: "is set aside with no wake-up due",
        }.get(kind, "is in the same queue")
        return (
            f"Workload {first} (priority {ranks[0]}) is served before {second} (priority "
            f"{ranks[1]}), which {where} and would fit or could preempt."
        )
    if name == "quota-limits" and (over := _over_limit(model, trace, kind)):
        return over
    last = "step" if kind == kinds.BROKEN_STEP else "state"
    own = f"The last {last} breaks the property {Sentence.name(name)}."
    if finding.subjects:
        own = f"The property {Sentence.name(name)} never comes true for workload {first}."
    often = "" if trace.loop_start is None else " again and again"
    return {
        "needless-preemption": f"Workload {first} is admitted and then preempted by {second}, "
        "which was already pending and could have gone first.",
        "wasted-preemption": f"Workload {first} is preempted by {second}, but gets quota again "
        f"while {second} is still pending.",
        "mutual-preemption": f"Workloads {first} and {second} preempt each other{often}, although "
        "no work arrives or ends in between.",
        "reservation-order": f"Workload {first} reserves quota before {second}, which should be "
        "ahead of it in their StrictFIFO queue.",
        "admission-order": f"Workload {first} is admitted before {second}, which should be ahead "
        "of it in their StrictFIFO queue.",
    }.get(name, own)
