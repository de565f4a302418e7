"""Kueue's transition function, applied to many states at a time.

No rule is stated here. Each part of a successor depends on only a few parts of the state, so the
model's own functions fill small tables that serve millions of states. The methods follow those of
`KueueModel` by name, and `tests/kueue/test_bulk.py` requires the very same graph of both.
"""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from operator import and_, attrgetter, itemgetter, or_
from typing import TYPE_CHECKING, Any, TypeAlias

from schedcheck.kueue._model.keys import LEFT_OUT, CycleKey, queues_with, state_with, visible_queues
from schedcheck.kueue._model.memoised import MemoisedDecisions
from schedcheck.kueue._model.status_changes import changes_between
from schedcheck.kueue._scheduler import cohort_controller, queue
from schedcheck.kueue._scheduler.outcome import Outcome, last_assignments_after, queues_after
from schedcheck.kueue._scheduler.state import Holding, Queues, Step
from schedcheck.kueue._scheduler.timestamps import among
from schedcheck.kueue._scheduler.workload_set import WorkloadSet, union

if TYPE_CHECKING:
    from schedcheck.kueue._model.model import KueueModel

PARTS = ("queues", "holding", "timestamps", "last_assignments", "gone")
"""The fields of a state that change. So may `memory`, if the policy is told of changes."""

# The search supplies these, and loads NumPy only then.
Frame: TypeAlias = Any
Column: TypeAlias = Any


class PackedModel:
    def __init__(
        self, model: "KueueModel", decisions: MemoisedDecisions, requeue: Step, packing: Any
    ) -> None:
        self.packing = packing
        self._model, self._decisions, self._requeue = model, decisions, requeue
        self._tables: dict[str, Any] = {}
        self._visible = [part for part in packing.parts if part != "gone"]
        self._fixed = {f: v for f, v in model.initial._asdict().items() if f not in packing.parts}

    def _apply(self, name: str, function: Callable[..., Hashable], *columns: Column) -> Column:
        """The function's value for each row, from the table of this name.

        If the name ends in `.part`, the values are of that part of a state, or are moves.
        """
        if name not in self._tables:
            into = self.packing.values.get(name.partition(".")[2])
            self._tables[name] = self.packing.table(function, into)
        return self._tables[name](*columns)

    def _each(self, name: str, function: Callable[..., Any], *columns: Column) -> Any:
        """The same for a function that gives several items."""
        if name not in self._tables:
            self._tables[name] = self.packing.list_table(function)
        return self._tables[name](*columns)

    def _field(self, name: str, column: Column) -> Column:
        return self._apply(name, attrgetter(name), column)

    def _state(self, **parts: Any) -> Any:
        return state_with(**self._fixed, **parts)

    def moves(self, states: Frame) -> Iterator[Frame]:
        if not self._model.cohorts.nested:
            return self._unnotified(states)
        return map(self._notified, self._unnotified(states.replace(counted=self._counted(states))))

    def _unnotified(self, states: Frame) -> Iterator[Frame]:
        if not self._model._reports_changes:
            return self._unreported(states)
        waiting, holders = self._statuses(states)
        return map(
            self._reported, self._unreported(states.replace(waiting=waiting, holders=holders))
        )

    def _counted(self, states: Frame) -> Column:
        return self._apply("counted", self._model.cohorts.counted, *self._statuses(states))

    def _scans(self, states: Frame) -> Column:
        return self._apply("scans", cohort_controller.scans_in, states["last_assignments"])

    def _notified(self, steps: Frame) -> Frame:
        cohorts, apply = self._model.cohorts, self._apply
        change = apply("status change", cohorts.change, steps["counted"], self._counted(steps))
        parts = steps["queues"], change, self._scans(steps)
        return steps.replace(queues=apply("notified.queues", cohorts.notified, *parts))

    def _statuses(self, states: Frame) -> tuple[Column, Column]:
        """As much of `queues` and of `holding` as a change of status shows."""

        def waiting(queues: Queues) -> Queues:
            return Queues(queued=queues.queued, inadmissible=queues.inadmissible)

        def holders(holding: Holding) -> Holding:
            return holding._replace(reserved_at=LEFT_OUT)

        queues, holding = states["queues"], states["holding"]
        return self._apply("waiting", waiting, queues), self._apply("unordered", holders, holding)

    def _reported(self, steps: Frame) -> Frame:
        model, apply = self._model, self._apply

        def listed(*arguments: Any) -> Hashable:
            return tuple(changes_between(model.layout, *arguments).items())

        def woken(queues: Queues, trees: Any) -> Queues:
            return model._woken(self._state(queues=queues), trees).queues

        before = steps["waiting"], steps["holders"]
        changes = apply("changes", listed, *before, steps["move"], *self._statuses(steps))
        noticed = apply("noticed", model._noticed, steps["memory"], changes)
        trees = apply("trees", itemgetter(1), noticed)
        return steps.replace(
            memory=apply("noticed.memory", itemgetter(0), noticed),
            queues=apply("woken.queues", woken, steps["queues"], trees),
        )

    def _unreported(self, states: Frame) -> Iterator[Frame]:
        model, queues, holding = self._model, states["queues"], states["holding"]
        yield self._cycles(states)

        holders = states.each("pair", self._each("holders", model._list_holder_events, holding))
        event = self._apply("holder's event", itemgetter(0), holders["pair"])
        after = self._apply("holder's event.holding", itemgetter(1), holders["pair"])
        yield self._after_event("holder", holders.replace(event=event), after)

        due = states.where(self._field("requeue_due", queues))
        yield due.replace(
            move=self._apply("requeue.move", lambda _: self._requeue, due["queues"]),
            queues=self._requeued(due),
        )

        pending = self._apply("pending", lambda each: each.queued | each.inadmissible, queues)
        live = self._apply("live", or_, pending, self._field("held", holding))
        submitted = self._apply("submitted", or_, live, states["gone"])
        arrivals = states.each("event", self._each("arrivals", model._list_arrivals, submitted))
        yield self._after_event("arrival", arrivals, arrivals["holding"])

        if model.scenario.deletion:
            doomed = states.each("event", self._each("deletions", model._list_deletions, queues))
            yield self._after_event("deletion", doomed, doomed["holding"])

        if model.cohorts.nested:
            yield self._reconciles(states)

    def _reconciles(self, states: Frame) -> Frame:
        model, apply = self._model, self._apply
        trees = apply("due trees", model.cohorts.due, states["queues"], self._scans(states))
        due = states.replace(trees=trees).where(trees)
        wakes = model.policy._is_standard("wakes")
        parts = ["queues", "last_assignments"] if wakes else self._visible

        def reconciled(trees: Any, *values: Any) -> Queues:
            state = self._state(**dict(zip(parts, values, strict=True)))
            return model._reconciled(state, trees).queues

        return due.replace(
            move=apply("reconcile.move", cohort_controller.step_of, due["queues"]),
            queues=apply("reconcile.queues", reconciled, due["trees"], *(due[p] for p in parts)),
            last_assignments=apply(
                "reconcile.last_assignments", queue.outdate, due["last_assignments"], due["trees"]
            ),
        )

    def covering(self, states: Frame) -> Frame:
        def wider(gone: Any) -> Any:
            return self._model.covering(self._state(gone=gone))

        covered = states.where(self._apply("covered", wider, states["gone"]))
        gone = self._apply("covering.gone", lambda each: wider(each).gone, covered["gone"])
        return covered.replace(gone=gone)

    def _requeued(self, states: Frame) -> Column:
        parts = ["queues"] if self._model.policy._is_standard("wakes") else self._visible

        def requeued(*values: Any) -> Queues:
            state = self._state(**dict(zip(parts, values, strict=True)))
            return self._model._requeued(state, state.queues.requeue_due).queues

        return self._apply("requeue.queues", requeued, *(states[part] for part in parts))

    def _after_event(self, kind: str, states: Frame, holding: Column) -> Frame:
        model, event, apply = self._model, states["event"], self._apply
        move = apply(f"{kind}.move", attrgetter("step"), event)
        last, held = states["last_assignments"], self._field("held", states["holding"])
        return states.replace(
            move=move,
            queues=apply(f"{kind}.queues", model._update_queues, states["queues"], event),
            holding=holding,
            timestamps=self._timestamps_after(states["timestamps"], move),
            last_assignments=apply(
                f"{kind}.last_assignments", model._last_assignments_after, last, event, held
            ),
            gone=apply(f"{kind}.gone", lambda gone, it: gone | it.ended, states["gone"], event),
        )

    def _timestamps_after(self, timestamps: Column, move: Column) -> Column:
        after, apply = self._model.timestamps_after, self._apply

        def of_those(kept: WorkloadSet, times: tuple[WorkloadSet, WorkloadSet]) -> Hashable:
            """Most moves clear only times that the order does not have."""
            return times[0] & kept, times[1]

        times = apply("times", attrgetter("unstamps", "stamps"), move)
        times = apply("times kept", of_those, apply("stamped", union, timestamps), times)
        return self._apply(".timestamps", lambda order, by: after(order, *by), timestamps, times)

    def _cycles(self, states: Frame) -> Frame:
        model, apply = self._model, self._apply
        queued = self._field("queued", states["queues"])
        second_pass = self._field("second_pass", states["holding"])
        states = states.where(apply("has work", model._has_work, queued, second_pass))
        states = states.each("heads", self._heads(states))
        states = states.each("outcome", self._outcomes(states))
        outcome, last = states["outcome"], states["last_assignments"]
        move = apply("cycle.move", attrgetter("step"), outcome)
        effect = apply("effect", _apart_from_holders, outcome)
        gone = apply("equivalents gone", and_, self._field("equivalents", effect), states["gone"])
        after = states.replace(
            move=move,
            queues=apply("cycle.queues", queues_after, states["queues"], effect, gone),
            holding=apply("cycle.holding", attrgetter("holding"), outcome),
            timestamps=self._timestamps_after(states["timestamps"], move),
            last_assignments=apply(
                "cycle.last_assignments", last_assignments_after, last, states["heads"], effect
            ),
        )
        return after.distinct(["move", *PARTS])

    def _heads(self, states: Frame) -> Any:
        if not self._decisions.has_heads_key:
            return self._by_all_visible("own heads", self._decisions.heads, states)
        first, *others = (q for q, own in enumerate(self._model.layout.in_queue) if own)
        choices = self._heads_of(first, states)
        for q in others:
            choices = self._apply(
                f"heads to {q}", queue.together, choices, self._heads_of(q, states)
            )
        return self._each("heads", tuple, choices)

    def _heads_of(self, q: int, states: Frame) -> Column:
        """By the fields of a `HeadsKey`, in which only one queue has anything."""
        apply, layout = self._apply, self._model.layout
        own = layout.in_queue[q]

        def heads(heap: Queues, timestamps: Any) -> Any:
            return self._decisions.heads(self._state(queues=heap, timestamps=timestamps))

        def heap_of(queues: Queues) -> Queues:
            queued = queues.queued & own
            return queues_with(queued=queued, preemptors=queues.preemptors & queued)

        heap = apply(f"heap of {q}", heap_of, states["queues"])
        order = apply(
            f"order in {q}", partial(among, members=layout.times.of(own)), states["timestamps"]
        )
        queued = apply(f"queued in {q}", attrgetter("queued"), heap)
        return apply(f"heads of {q}", heads, heap, self._times_of(f"queued in {q}", order, queued))

    def _outcomes(self, states: Frame) -> Any:
        """By the fields of a `CycleKey`."""
        decisions, apply, heads = self._decisions, self._apply, states["heads"]
        if not decisions.has_cycle_key:
            return self._by_all_visible("own outcomes", decisions.outcomes, states, heads)

        preemptors = self._field("preemptors", states["queues"])
        compared = apply("compared", decisions.compared_in_cycle, states["holding"], heads)
        return self._each(
            "outcomes",
            lambda *fields: decisions.outcomes_by_key(CycleKey(*fields)),
            heads,
            apply("preempting heads", and_, preemptors, heads),
            states["holding"],
            self._times_of("compared", states["timestamps"], compared),
            apply("of the heads", decisions.last_assignments_of, states["last_assignments"], heads),
        )

    def _times_of(self, whose: str, order: Column, workloads: Column) -> Column:
        times = self._apply(f"times of {whose}", self._model.layout.times.of, workloads)
        return self._apply(f"order of {whose}", among, order, times)

    def _by_all_visible(self, name: str, decide: Any, states: Frame, *more: Column) -> Any:
        def decided(*values: Any) -> Any:
            state = self._state(**dict(zip(self._visible, values, strict=False)))
            return decide(state, *values[len(self._visible) :])

        states = states.replace(queues=self._apply("visible", visible_queues, states["queues"]))
        return self._each(name, decided, *(states[part] for part in self._visible), *more)


def _apart_from_holders(outcome: Outcome) -> Outcome:
    return outcome._replace(holding=LEFT_OUT)
