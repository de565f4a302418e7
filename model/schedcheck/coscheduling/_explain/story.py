"""A trace as a Story."""

from collections.abc import Iterator
from itertools import accumulate

from schedcheck.coscheduling._api.spec import FLUSH_SECONDS, Resources, milliseconds
from schedcheck.coscheduling._explain import causes
from schedcheck.coscheduling._explain.coincidence import (
    coincidence,
    misordered_backoff,
    stretched_backoff,
)
from schedcheck.coscheduling._explain.estimate import pods_to_starve
from schedcheck.coscheduling._explain.sentences import Teller, joined, seconds
from schedcheck.coscheduling._manifests.write import APIS, arguments
from schedcheck.coscheduling._model.model import Model, Step
from schedcheck.coscheduling._scheduler.state import State, permit_wait
from schedcheck.plugin import (
    Cause,
    Finding,
    Gauge,
    Holder,
    Scene,
    Sentence,
    Story,
    Table,
    Trace,
    format_quantity,
)

_EXAMPLE_ATTEMPT = 0.05
_TERMS = (
    "The scheduler pops pods from activeQ, one at a time.",
    "A pod that fails goes to backoffQ, and soon returns, if the cluster had an event while it was "
    "out of the queue.",
    "Otherwise it waits in the unschedulable pool for an event or the periodic flush.",
)
_RACE = (
    "This loop does not last for ever, and a search calls it undecided. It needs each rejected pod "
    "to free its room before the next attempt, a race that a real scheduler loses in the end."
)
_CROWDED_OUT = (causes.PLAIN_AHEAD, causes.GROUP_AHEAD, causes.SIBLINGS_AHEAD, causes.SPARE_AHEAD)


def _amounts(resources: Resources) -> str:
    return ", ".join(f"{name} {format_quantity(each, name)}" for name, each in resources) or "-"


def _scenario_tables(model: Model) -> tuple[Table, ...]:
    scenario, setting = model.scenario, model.setting
    nodes = [(node.name, _amounts(node.allocatable)) for node in scenario.nodes]
    groups = [
        (g.name, str(g.min_member), f"{permit_wait(scenario, g)} s", _amounts(g.min_resources))
        for g in scenario.groups
    ]
    pods = [
        (p.name, _amounts(p.requests), p.group or "-", str(p.priority), p.node or "-")
        for p in scenario.pods
    ]
    timers = scenario.timers
    times = [
        ("One attempt", seconds(setting.attempt) if setting.attempt else "no time"),
        ("Backoff", f"{timers.initial_backoff} s, doubling up to {timers.max_backoff} s"),
        (
            "Flush",
            f"every {FLUSH_SECONDS} s, of pods unschedulable for over "
            f"{seconds(setting.max_unschedulable)}",
        ),
        ("Events from elsewhere", scenario.events),
    ]
    if groups and model.policy.gathers:
        known = APIS[model.policy.release].arguments
        times += [(name, str(each)) for name, each in arguments(scenario).items() if name in known]
        times.append(("The plugin's PostFilter", "enabled" if scenario.post_filter else "disabled"))
    tables = (
        Table("Nodes", ("Node", "Allocatable"), tuple(nodes)),
        Table("PodGroups", ("PodGroup", "minMember", "Wait", "minResources"), tuple(groups)),
        Table("Pods", ("Pod", "Requests", "PodGroup", "Priority", "Runs on"), tuple(pods)),
        Table("Scheduler", ("Setting", "Value"), tuple(times)),
    )
    return tuple(table for table in tables if table.rows)


def _holders(model: Model, state: State) -> Iterator[Holder]:
    room = model.setting.room
    for number, node in enumerate(model.scenario.nodes):
        free = room.free(number, room.pods_on(number, state.nodes))
        gauges = []
        for name, capacity, left in zip(room.resources, room.capacity[number], free, strict=True):
            if name != "pods" or name in dict(node.allocatable):
                text = f"{format_quantity(capacity - left, name)}/{format_quantity(capacity, name)}"
                gauges.append(Gauge(name, float(capacity - left), float(capacity), text))
        yield Holder(node.name, None, tuple(gauges))


def _headline(finding: Finding) -> str:
    first, *others = map(Sentence.name, finding.subjects or ("",))
    match finding.kind:
        case causes.NEVER_TRIED:
            return f"Pod {first} could be bound, but the scheduler never gets round to trying it."
        case causes.NEVER_BOUND:
            return f"Pod {first} could be bound, but every attempt to schedule it fails."
        case causes.WRONG_POP:
            return f"Pod {first} is taken from the queue although {others[0]} sorts before it."
        case causes.NOT_AN_ORDER if len(others) == 2:
            return (
                f"The comparator is not a strict weak order: {first} sorts before {others[1]}, "
                f"yet {others[0]} sorts neither after {first} nor before {others[1]}."
            )
        case causes.NOT_AN_ORDER:
            flaw = (
                f"and {others[0]} each sort before the other" if others else "sorts before itself"
            )
            return f"The comparator is not a strict weak order: {first} {flaw}."
    own = f"property {Sentence.name(finding.property)}"
    if finding.subjects:
        return f"The {own} never comes true for pod {first}."
    return f"The last {'step' if finding.kind == causes.BROKEN_STEP else 'state'} breaks the {own}."


def _in_real_terms(model: Model, cause: Cause) -> Iterator[str]:
    scenario, policy = model.scenario, model.policy
    if not scenario.attempt:
        yield "In real terms: the pods shown are enough, since attempts take no time here."
        return
    lead = (
        f"In real terms (an estimate): attempts of {seconds(model.setting.attempt)} let a few "
        f"pods stand for many. At {milliseconds(_EXAMPLE_ATTEMPT)} ms an attempt"
    )
    if cause in (*_CROWDED_OUT, causes.BURIED):
        woken, left_alone = (
            pods_to_starve(policy, scenario.timers, _EXAMPLE_ATTEMPT, events=events)
            for events in (True, False)
        )
        luck = " The pod must also land in the wrong part of the heap." * (cause == causes.BURIED)
        yield (
            f"{lead} and {scenario.timers.max_backoff} s of backoff, it takes about "
            f"{round(woken, -1):,} pending pods that keep failing while events keep waking them, "
            f"or about {round(left_alone, -2):,} with no events.{luck}"
        )
    elif cause in (causes.TOO_SLOW, causes.TOO_LARGE):
        wait = min(model.setting.waits)
        yield (
            f"{lead}, about {wait // milliseconds(_EXAMPLE_ATTEMPT):,} pods must be tried between "
            f"a group's first and last to outlast a wait of {seconds(wait)}."
        )
    else:
        yield (
            f"Attempts take {seconds(model.setting.attempt)} here, far longer than in a cluster. "
            "No number of pods was estimated for this mechanism."
        )


def _timing(model: Model, trace: Trace[State, Step]) -> Iterator[str]:
    steps = enumerate(trace.steps(), start=1)
    found = [(number, things) for number, step in steps if (things := coincidence(model, *step))]
    if found:
        in_loop = [each for each in found if each[0] > (trace.loop_start or len(trace.moves))]
        number, things = (in_loop or found)[0]
        often = "on every round" if in_loop else "once"
        yield (
            f"This trace needs events to coincide exactly, {often}"
            f": in step {number}, {joined(things)} fall at the same instant, and in another "
            "order the run goes differently. It is possible, but fragile."
        )
    if stretched := stretched_backoff(model, trace):
        yield (
            f"In step {stretched} a pod's backoff is rounded up to a whole tick of "
            f"{seconds(model.setting.tick)}. Confirm the finding with `--set tick=1`."
        )
    elif misordered := misordered_backoff(model, trace):
        setting = "attempt" if model.scenario.attempt else "tick"
        yield (
            f"In step {misordered} a pod leaves backoffQ ahead of one whose backoff is shorter, "
            f"since both are rounded up. Confirm the finding with `--set {setting}=1`."
        )


def tell(model: Model, trace: Trace[State, Step], finding: Finding | None = None) -> Story:
    clock = accumulate((step.elapsed for step in trace.moves), initial=0)
    told = [("", "No pod is pending yet.")] + [
        (step[1].event, Sentence(f"At {seconds(now)}: {Teller(model, *step).sentence()}"))
        for now, step in zip(clock, trace.steps(), strict=False)
    ]
    scenes = tuple(
        Scene(event, sentence, model.statuses(state), tuple(_holders(model, state)))
        for (event, sentence), state in zip(told, trace.states, strict=True)
    )
    notes = [*_timing(model, trace)]
    if trace.loop_start is not None and any(s.racing for s in trace.moves[trace.loop_start :]):
        notes = [_RACE, *notes]
    elif finding and finding.property == "starvation":
        notes = [*_in_real_terms(model, finding.cause), *notes]
    return Story(
        Sentence(_headline(finding)) if finding else f"A run of {model.policy.name}.",
        "",
        _scenario_tables(model),
        scenes,
        trace.loop_start,
        tuple(notes),
        terms=_TERMS,
    )
