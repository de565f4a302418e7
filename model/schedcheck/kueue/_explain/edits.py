"""Edits, restarts and failed writes in words."""

from collections.abc import Iterator
from typing import Any

from schedcheck.kueue._api.edits import EDITABLE, Edit, object_of, value_of
from schedcheck.kueue._api.spec import Quota, Scenario, Taint, Toleration
from schedcheck.kueue._explain.words import MarkedWords, listed
from schedcheck.kueue._model.changing.stage_model import StageModel
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._scheduler.state import State, Step
from schedcheck.kueue._scheduler.workload_set import WorkloadSet, set_of
from schedcheck.plugin import Sentence, Table, format_quantity

_FIELDS = {"cohort": "cohortName", "parent": "parentName", "gates": "featureGates"}
_LIMITS = ("nominal", "borrowing_limit", "lending_limit")


def _field(setting: str) -> str:
    first, *rest = setting.split("_")
    camel = first + "".join(map(str.title, rest))
    return "nominalQuota" if setting == "nominal" else _FIELDS.get(setting, camel)


def _value(value: Any) -> str:
    if isinstance(value, Taint | Toleration):
        return value.key or "any"
    if isinstance(value, tuple) and value and isinstance(value[0], tuple):
        return ",".join(f"{k}={str(v).lower() if isinstance(v, bool) else v}" for k, v in value)
    if isinstance(value, tuple):
        return ",".join(map(_value, value)) or "none"
    return "none" if value is None else value if isinstance(value, str) else format_quantity(value)


def _quota_differences(old: tuple[Quota, ...], new: tuple[Quota, ...]) -> Iterator[str]:
    before, after = ({(q.flavor, q.resource): q for q in side} for side in (old, new))
    flavored = len({flavor for flavor, _ in before | after}) > 1
    for flavor, resource in before | after:
        a, b = before.get((flavor, resource)), after.get((flavor, resource))
        what = resource + f" in {flavor}" * flavored
        if not (a and b):
            yield (
                f"a new quota of {format_quantity(b.nominal, resource)} {what}"
                if b
                else f"no more {what}"
            )
            continue
        for limit in (each for each in _LIMITS if getattr(a, each) != getattr(b, each)):
            x, y = (getattr(each, limit) for each in (a, b))
            x, y = ("none" if n is None else format_quantity(n, resource) for n in (x, y))
            yield f"{_field(limit)} of {what} from {x} to {y}"
    orders = [
        dict.fromkeys(f for f, r in side if (f, r) in before.keys() & after)
        for side in (before, after)
    ]
    if list(orders[0]) != list(orders[1]):
        yield f"the flavors in the order {', '.join(orders[1])}"


def what_changes(scenario: Scenario, edit: Edit) -> str:
    """`nominalQuota of cpu from 2 to 4`, or `created` or `deleted`. `scenario` is before it."""
    if edit.verb != "update":
        return f"{edit.verb}d"
    old, said = object_of(scenario, edit), list[str]()
    for setting in filter(edit._sets, EDITABLE[edit.kind]):
        if setting == "quotas":
            said += _quota_differences(old.quotas, edit._get(setting))
        elif setting not in ("was", "by_class", "spells_preference"):
            was = edit._get("was", "None") if old is None else value_of(old, setting)
            said.append(f"{_field(setting)} from {_value(was)} to {_value(edit._get(setting))}")
    return "; ".join(said) + ", without a WorkloadPriorityClass" * edit._sets("by_class")


def subject(edit: Edit, name: Any = str) -> str:
    """`name` marks a user's name."""
    if edit.kind == "LocalQueue":
        namespace, _, queue = edit.name.partition("/")
        return f"The LocalQueue of {name(queue)}" + f" in {name(namespace)}" * (
            namespace != "default"
        )
    return f"{edit.kind} {name(edit.name)}" if edit.name else "The Configuration"


def edits_table(scenario: Scenario) -> tuple[Table, ...]:
    rows = tuple((subject(each), what_changes(scenario, each)) for each in scenario.then)
    return (Table("Changes, each made at any moment", ("Object", "Change"), rows),) * bool(rows)


def edit_of(model: KueueModel, step: Step) -> Edit:
    assert isinstance(model, StageModel)
    return next(each for each in model.rollout.edits if str(each) == step.event)


def edit_text(model: KueueModel, before: State, step: Step, after: State) -> str:
    """`model` is that of the state before."""
    assert isinstance(model, StageModel)
    edit, new = edit_of(model, step), model.at(after)
    what = what_changes(model.rollout.scenario, edit)
    text = f"{subject(edit, Sentence.name)} is {f'edited: {what}' if edit.settings else what}."
    if new.stage.terminating - model.stage.terminating:
        text += " Its finalizer keeps it for as long as it is in use."
    if edit.kind == "Configuration":
        return f"{text} {restart_text(model, before, after)}"
    holding, later = before.holding, after.holding
    left = after.pending & (new.unqueued - model.unqueued)
    effects: list[tuple[WorkloadSet, str]] = [
        (later.evicting - holding.evicting, "Kueue evicts {}."),
        (holding.held - later.held, "Kueue cancels the reservation of {}."),
        (left, "That leaves {} in no queue."),
        (before.pending & (model.unqueued - new.unqueued), "That puts {} in the queue."),
        ((before.inadmissible & after.queued) - left, "That returns {} to the queue."),
        (after.inadmissible & after.queues.requeue_due, "A wake-up for {} is due."),
        (
            (after.inadmissible & new.layout.served) - after.queues.requeue_due,
            "No wake-up follows for {}.",
        ),
    ]
    names = MarkedWords(model.layout).names
    return " ".join([text, *(said.format(names(those)) for those, said in effects if those)])


def restart_text(model: KueueModel, before: State, after: State) -> str:
    names = MarkedWords(model.layout).names
    lost = (
        (before.inadmissible, "that it set {} aside"),
        (before.queues.preemptors & before.pending, "the preemption by {}"),
        (
            set_of(each.workload for each in before.last_assignments if each.next_flavors),
            "how far it had searched the flavors for {}",
        ),
    )
    forgotten = [said.format(names(those)) for those, said in lost if those]
    return "Kueue restarts" + (f", and forgets {listed(forgotten)}." if forgotten else ".")


def failures_text(model: KueueModel, step: Step) -> str:
    """What is added to the telling of a cycle as it was intended."""
    if not step.intended:
        return ""
    names, refused = MarkedWords(model.layout).names, step.failed & step.intended.granted
    failures = (
        (refused, " But the write that admits {} fails, so that stays queued."),
        (step.failed - refused, " But the write that evicts {} fails, so that keeps running."),
    )
    return "".join(said.format(names(those)) for those, said in failures if those)


def unmade_text(model: KueueModel, state: State) -> str:
    """For a run that ends in the middle of a rollout."""
    if not isinstance(model := model.at(state), StageModel) or not model.stage.made:
        return ""
    left = [each for n, each in enumerate(model.rollout.edits) if n not in model.stage.made]
    objects = listed(subject(each, Sentence.name).replace("The ", "the ", 1) for each in left)
    return f" The rollout is then half done, and has yet to change {objects}." if left else ""


def submitted_to(model: KueueModel, w: int) -> str:
    """Its ClusterQueue, even while its LocalQueue keeps it out of that."""
    scenario = model.rollout.scenario if isinstance(model, StageModel) else model.scenario
    return scenario.workloads[w].queue
