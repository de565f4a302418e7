"""Following recorded steps on a model, and recording a model's trace."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from attrs import evolve, frozen

from schedcheck._base.errors import Unmodelled
from schedcheck._findings.recording import RecordedStep, statuses_after
from schedcheck._search.goals import BadCycle, Witness, find
from schedcheck._search.graph import graph_of
from schedcheck._search.system import Monitored, Trace
from schedcheck.plugin import Model, Plan

# A reduced model closes a loop at once; the full one may need to go round again to repeat itself.
MOST_ROUNDS = 6
MOST_READINGS = 64


@frozen
class Divergence:
    """After `index` steps the model does one of `instead`, or cannot take the event at all.

    That is the recording's step `number`, in some `round` of its loop.
    """

    index: int
    number: int
    round: int
    step: RecordedStep
    instead: tuple[dict[str, str], ...] = ()
    unmodelled: str | None = None

    def __str__(self) -> str:
        def shown(changes: Any) -> str:
            return ", ".join(f"{name} {new}" for name, new in changes.items()) or "no change"

        model = " or ".join(map(shown, self.instead)) or self.unmodelled or "it is not enabled"
        place = f"step {self.number} ({self.step.event})"
        return (
            f"{place}{f' in round {self.round} of the loop' * (self.round > 1)}: "
            f"recorded: {shown(self.step.changes)}; the model: {model}"
        )


class Replay:
    """Every way for a model to take the steps, as far as it can. Ties may hide in a state.

    With `loop_start` it goes round the loop several times: a policy that ends a loop may well
    take its steps once.
    """

    def __init__(
        self, model: Model, steps: Sequence[RecordedStep], loop_start: int | None = None
    ) -> None:
        places = [(n, 1) for n in range(len(steps))]
        for again in () if loop_start is None else range(2, MOST_ROUNDS + 1):
            places += [(n, again) for n in range(loop_start or 0, len(steps))]
        self._model = model
        self.steps = [steps[n] for n, _ in places]
        self.divergence: Divergence | None = None
        self._layers: list[dict[Any, list[tuple[Any, Any]]]] = [{model.initial: []}]
        for index, step in enumerate(self.steps):
            layer: dict[Any, list[tuple[Any, Any]]] = {}
            instead, unmodelled = [], None
            for before in self._layers[-1]:
                try:
                    moves = model.moves(before)
                except Unmodelled as gap:
                    moves, unmodelled = [], str(gap)
                for move, after in moves:
                    if move.event != step.event:
                        continue
                    if (changes := model.changes(before, move, after)) == step.changes:
                        layer.setdefault(after, []).append((before, move))
                    elif changes not in instead:
                        instead.append(changes)
            if not layer:
                n, again = places[index]
                self.divergence = Divergence(index, n + 1, again, step, tuple(instead), unmodelled)
                break
            self._layers.append(layer)

    def traces(self) -> Iterator[Trace[Any, Any]]:
        paths: list[tuple[tuple[Any, ...], tuple[Any, ...]]]
        paths = [((state,), ()) for state in reversed(self._layers[-1])]
        while paths:
            states, moves = paths.pop()
            if len(states) == len(self._layers):
                yield Trace(states, moves)
            for before, move in reversed(self._layers[-len(states)][states[0]]):
                paths.append(((before, *states), (move, *moves)))

    @property
    def trace(self) -> Trace[Any, Any]:
        return next(self.traces())

    @property
    def own_way(self) -> Trace[Any, Any]:
        """The trace, and then what the model does instead of the step that it cannot take."""
        if not (self.divergence and self.divergence.instead):
            return self.trace
        instead = evolve(self.divergence.step, changes=self.divergence.instead[0])
        return Replay(self._model, (*self.steps[: self.divergence.index], instead)).trace


def record(model: Model, trace: Trace[Any, Any]) -> tuple[tuple[RecordedStep, ...], int | None]:
    """A trace's steps, and where its loop starts."""
    steps = [
        RecordedStep(
            move.event,
            model.changes(before, move, after),
            tie=sum(other.event == move.event for other, _ in model.moves(before)) > 1,
        )
        for before, move, after in trace.steps()
    ]
    start = trace.loop_start
    # A status says more than a state, such as who preempted. The loop must close on statuses too.
    while start is not None and statuses_after(steps[:start]) != statuses_after(steps):
        steps.append(steps[start])
        start += 1
    return tuple(steps), start


def unmonitored(plan: Plan, witness: Witness[Any, Any]) -> Witness[Any, Any]:
    """The witness in the model's own states."""
    if not isinstance(plan.system, Monitored):
        return witness
    states = tuple(state for state, _ in witness.trace.states)
    return evolve(witness, trace=evolve(witness.trace, states=states))


def witnesses_along(
    model: Model, plan: Plan, steps: Sequence[RecordedStep], loop_start: int | None = None
) -> Iterator[Witness[Any, Any]]:
    """The violations that this one run shows, if it is a run of the model."""
    replay = Replay(model, steps, loop_start)
    for trace in () if replay.divergence else islice(replay.traces(), MOST_READINGS):
        run = plan.system.lift(trace) if isinstance(plan.system, Monitored) else trace
        for witness in find(graph_of(plan.system, run), plan.goals):
            yield unmonitored(plan, witness)


def is_in_doubt(
    model: Model, plan: Plan, steps: Sequence[RecordedStep], loop_start: int | None
) -> bool:
    """Whether the run is a loop that leaves the verdict undecided. A stored file may hold one."""
    goals = [evolve(g, doubt=None) for g in plan.goals if isinstance(g, BadCycle) and g.doubt]
    return any(witnesses_along(model, evolve(plan, goals=goals), steps, loop_start))
