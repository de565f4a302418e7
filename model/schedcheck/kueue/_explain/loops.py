"""How a preemption is undone: the rule that chose the victim, and why it got back in."""

from collections.abc import Sequence

from schedcheck.kueue._explain import timed_causes
from schedcheck.kueue._explain.cycles import ExplainedCycle, explain_cycle
from schedcheck.kueue._explain.loop_causes import LOOP_CAUSES, UNDO_ANY, Rule, Way
from schedcheck.kueue._explain.terms import Terms
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._scheduler.flavor_assigner import Mode
from schedcheck.kueue._scheduler.notes import PutBack
from schedcheck.kueue._scheduler.scheduler import EntryStatus
from schedcheck.kueue._scheduler.state import Preemption, State, Step
from schedcheck.kueue._scheduler.workload_set import NOBODY, only, set_of
from schedcheck.plugin import Cause, Trace, Witness

_RULES = {
    "own-queue": Rule.OWN_QUEUE,
    "nominal": Rule.RECLAIM,
    "subtree": Rule.RECLAIM,
    "nominal-after-preemption": Rule.RECLAIM,
    "while-borrowing": Rule.BORROWING,
    "final-share": Rule.SHARES,
    "initial-share": Rule.SHARES,
    "threshold": Rule.THRESHOLD,
}


def loop_cause(model: KueueModel, witness: Witness[State, Step]) -> str:
    return cause_of_loop(model, witness.trace).code


def cause_of_loop(model: KueueModel, trace: Trace[State, Step]) -> Cause:
    loop = trace.steps()[trace.loop_start :]
    if any(step.verb == "timeout" for _, step, _ in loop):
        return timed_causes.TIMEOUT_LOOP
    cycles = [explain_cycle(model, *step) for step in loop if step[1].verb == "cycle"]
    found = [
        _undoing(each, cycle, cycles[index + 1 :] + cycles[: index + 1])
        for index, cycle in enumerate(cycles)
        for each in cycle.step.preemptions
    ]
    rule, way = min(found, key=lambda pair: ([*Way].index(pair[1]), [*Rule].index(pair[0])))
    preemptors = {each.by for cycle in cycles for each in cycle.step.preemptions}
    if way is Way.BLOCKED_HEAD and any(
        cycle.step.granted and timed_causes.head_by_usage(Terms(model), cycle, by)
        for cycle in cycles
        for by in preemptors
    ):
        return timed_causes.USAGE_LOOP
    return LOOP_CAUSES[rule, way]


def _undoing(
    preemption: Preemption, first: ExplainedCycle, later: Sequence[ExplainedCycle]
) -> tuple[Rule, Way]:
    rule = _RULES[first.weighed(preemption.by, preemption.victim).rule or ""]
    way = _way_back(preemption, rule, first, later)
    return Rule.ANY if way in UNDO_ANY else rule, way


def _way_back(
    preemption: Preemption, rule: Rule, first: ExplainedCycle, later: Sequence[ExplainedCycle]
) -> Way:
    victim, _, by = preemption
    tried, got_in = first, False
    for back in later:
        if any(each.by == victim for each in back.step.preemptions):
            return Way.IN_TURN
        got_in |= by in back.step.granted
        tried = back if by in back.entries else tried
        if victim in back.step.granted:
            break
    if got_in:
        return Way.BESIDE
    layout, entry = first.model.layout, tried.entries[by]
    if by not in back.entries and by in back.before.queued:
        headed = any(layout.queue_of[w] == layout.queue_of[by] for w in back.entries)
        return Way.BLOCKED_HEAD if headed else Way.POLICY
    if tried is first:
        return Way.SET_ASIDE
    if entry.status is EntryStatus.WITHHELD:
        return Way.POLICY
    freed = first.entries[by].assignment.flavors
    usage = first.model.decisions.usage(tried.before.holding)
    if entry.assignment.flavors != freed and usage.fits(
        layout.queue_of[by], layout.demand(by, freed)
    ):
        split = len(layout.workloads[by].pod_sets) > 1 and entry.assignment.mode < Mode.PREEMPT
        return Way.POD_SETS if split else Way.OTHER_FLAVOR
    if entry.assignment.mode <= Mode.NO_CANDIDATES:
        newcomers = tried.before.holding.held - first.before.holding.held
        return Way.ROOM_TAKEN if newcomers else Way.NO_VICTIMS
    if (victim, by) in back.notes.contests:
        return _why_first(preemption, rule, first, back)
    return (
        Way.BESIDE
        if entry.status in (EntryStatus.PREEMPTS, EntryStatus.DEFERRED)
        else Way.ROOM_TAKEN
    )


def _why_first(
    preemption: Preemption, rule: Rule, first: ExplainedCycle, back: ExplainedCycle
) -> Way:
    """What the order of heads saw that the choice of victims did not."""
    victim, _, by = preemption
    layout = first.model.layout
    criterion = back.deciding(victim, by)[0]
    if criterion == "policy":
        return Way.POLICY
    winner, loser = back.notes.contests[victim, by]
    own = layout.in_queue_of(by)
    notes = first.notes.reasons[by]
    if rule is Rule.SHARES:
        if any(isinstance(note, PutBack) and note.candidate in own for note in notes):
            return Way.PUT_BACK
        if back.before.holding.evicting & own:
            return Way.OWN_VICTIMS
    if not _first_if_alone(victim, by, first, back):
        return Way.OTHERS_LEFT
    if rule is Rule.RECLAIM and loser.borrowing_level and layout.scenario.fair_sharing:
        return Way.OTHER_RESOURCE
    if rule is Rule.RECLAIM and loser.borrows:
        return Way.COHORT_BORROWS
    if criterion == "borrowing":
        nearer = winner.share is None and winner.borrowing_level
        return Way.NEARER_COHORT if nearer else Way.NOT_BORROWING
    return Way.LOWER_SHARE if criterion == "share" else Way.LEVEL


def _first_if_alone(victim: int, by: int, first: ExplainedCycle, back: ExplainedCycle) -> bool:
    """Whether it would also go first if nothing but itself had left since the preemption."""
    holding = first.after.holding.released(only(victim))
    if not holding.held - back.before.holding.held:
        return True
    heads = set_of((victim, by))
    queues = back.before.queues._replace(queued=heads, inadmissible=NOBODY)
    state = back.before._replace(queues=queues, holding=holding)
    cycles = first.model.decisions.noted_cycles(state, heads)
    return any((victim, by) in notes.contests for _, notes in cycles)
