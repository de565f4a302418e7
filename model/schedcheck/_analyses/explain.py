"""What a dumped cluster does by itself, over every order of the scheduler's own events."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import inf
from typing import Any

from attrs import evolve, frozen

from schedcheck._base.errors import InputError, Unmodelled
from schedcheck._search.budget import OUT_OF_TIME as OUT_OF_TIME
from schedcheck._search.budget import Budget
from schedcheck._search.cycles import Cycle, fair_components
from schedcheck._search.graph import Graph, explore
from schedcheck.plugin import DumpPart, Explainable, Loop, Moves, Outlook, Policy, Runs, Scenario
from schedcheck.plugin._registry import scheduler_of

# Parts take turns, each time with more states, so that a large one cannot starve the rest.
FIRST_STATES, GROWTH = 500, 4
# A loop decides the exit status. After that, more states only make the outlooks surer.
STATES_ONCE_LOOPING, SECONDS_ONCE_LOOPING = 8_000, 3
# However long reading took, the search of every order gets this much.
LEAST_SECONDS = 3


@frozen
class Explanation:
    """`gap` says why not every order of events was followed, if so."""

    subject: str
    outlooks: tuple[Outlook, ...]
    loops: tuple[Loop, ...]
    gap: str | None
    states: int
    assumptions: tuple[str, ...]

    @property
    def exit_status(self) -> int:
        return 1 if self.loops else 3 if self.gap else 0


@frozen
class _Limits:
    """`cpu_deadline` is on the `time.process_time` clock, so a busy machine searches as far."""

    budget: Budget
    cpu_deadline: float = inf

    def spent(self, states: int = 0) -> str | None:
        late = time.process_time() > self.cpu_deadline
        return self.budget.spent(states) or (OUT_OF_TIME if late else None)

    def stop_if_spent(self) -> None:
        """One state may take long, so the graph's own look at the budget is too rare."""
        if reason := self.spent():
            raise Unmodelled(reason)

    def within(self, cpu_seconds: float) -> "_Limits":
        return evolve(self, cpu_deadline=min(self.cpu_deadline, time.process_time() + cpu_seconds))


class _Event:
    """An event's outcomes. Ties can multiply, so each is worked out only when it is asked for."""

    def __init__(self, outcomes: Iterator[tuple[Any, Any]]) -> None:
        self._known, self._rest = [next(outcomes)], outcomes
        self._unmodelled: Unmodelled | None = None
        self.first = self._known[0]

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        yield from self._known
        if self._unmodelled:
            raise self._unmodelled
        try:
            for outcome in self._rest:
                self._known.append(outcome)
                yield outcome
        except Unmodelled as unmodelled:
            self._unmodelled = unmodelled
            raise


@frozen
class _System:
    initial: Any
    moves: Callable[[Any], Moves]


class _Search:
    """The search of one part. Its graphs share the events that have been worked out."""

    def __init__(self, part: DumpPart) -> None:
        self.part = part
        self.gap: str | None = "only single runs were followed"
        self.runs = Runs([], [], [])
        # Whether a search with more states would see more.
        self.unfinished = True
        self._events: dict[Any, list[_Event]] = {}

    @property
    def states(self) -> int:
        return len(self._events)

    def _enabled(self, state: Any, limits: _Limits) -> list[_Event]:
        if (events := self._events.get(state)) is None:
            limits.stop_if_spent()
            events = self._events[state] = list(map(_Event, self.part.events(state)))
        return events

    def follow_single_runs(self, limits: _Limits) -> None:
        """The first event and the last, each as long as it changes anything.

        These show most loops, and give outlooks even if the orders are too many to search.
        """
        for pick in (-1, 0):

            def moves(state: Any, pick: int = pick) -> Moves:
                owed = [each.first for each in self._enabled(state, limits) if each.first[0].fair]
                changing = [(move, after) for move, after in owed if after != state]
                return [changing[pick]] if changing else owed

            graph = explore(_System(self.part.initial, moves))
            self._take_in(graph, whole=False)
        self.runs = evolve(self.runs, first_run=graph.moves)

    def follow_every_order(self, limits: _Limits, most: int) -> None:
        self.unfinished = False

        def moves(state: Any) -> Moves:
            found: dict[tuple[Any, Any], None] = {}
            for event in self._enabled(state, limits):
                for count, outcome in enumerate(islice(event, most + 1)):
                    found[outcome] = None
                    if count:
                        limits.stop_if_spent()
                    if count == most:
                        self.unfinished = True
                        raise Unmodelled(f"one event has more than {most:,} outcomes")
            return list(found)

        graph = explore(_System(self.part.initial, moves), limits.budget.capped(most))
        self.unfinished |= len(graph.states) > most
        self.gap = graph.gap
        self._take_in(graph, whole=graph.gap is None)

    def _take_in(self, graph: Graph[Any, Any], *, whole: bool) -> None:
        # Fairness is judged by all that is enabled, of which the graph may hold only a part.
        graph.system = _System(self.part.initial, lambda s: [e.first for e in self._events[s]])
        states, moves = graph.states, graph.moves
        lasting = [states[node] for node in range(graph.expanded) if graph.at_rest(node)]
        looping, loops = [], []
        for component in fair_components(graph, Cycle()):
            inside = list(component.moves())
            if any(map(self.part.preempts, inside)):
                loops.append(inside)
                looping += [states[node] for node in component]
            else:
                lasting += [states[node] for node in component]
        known = Runs([], [], []) if whole else self.runs
        self.runs = Runs(
            list(dict.fromkeys([*lasting, *known.lasting, *looping])),
            [*known.loops, *loops],
            list(dict.fromkeys([*known.moves, *moves])),
            self.runs.first_run,
        )

    def outlooks(self) -> Iterator[Outlook]:
        """An outlook is true of every order if all were followed, or if no other could undo it."""
        for each in self.part.outlooks(self.runs):
            yield each if self.gap else evolve(each, certain=True)


def _search(searches: Sequence[_Search], limits: _Limits, aim: float | None) -> None:
    for each in searches:
        each.follow_single_runs(limits)
    if aim is not None:
        limits = limits.within(max(aim - time.process_time(), LEAST_SECONDS))
    most, looping = FIRST_STATES, False
    while unfinished := [each for each in searches if each.unfinished]:
        for each in unfinished:
            if not looping and any(search.runs.loops for search in searches):
                looping, limits = True, limits.within(SECONDS_ONCE_LOOPING)
            each.follow_every_order(limits, most)
        if looping and most >= STATES_ONCE_LOOPING:
            break
        if reason := limits.spent(most + 1):
            # It is this that stops them, and not the limit of their last turn.
            for each in unfinished:
                each.gap = reason if each.unfinished else each.gap
            break
        most *= GROWTH


def explain(
    scenario: Scenario, policy: Policy, budget: Budget, aim: float | None = None
) -> Explanation:
    """Each workload's outlook, and the loops that can run, if nothing arrives or finishes.

    The search of every order ends once the process has used `aim` seconds of CPU time, but it
    always gets a few.
    """
    scheduler = scheduler_of(scenario)
    if not isinstance(scheduler, Explainable):
        raise InputError(f"{scheduler.title} does not support explain")
    searches = [_Search(part) for part in scheduler.dump_parts(scenario, policy)]
    _search(searches, _Limits(budget), aim)
    loops = tuple(loop for each in searches for loop in each.part.loops(each.runs))
    outlooks = tuple(outlook for each in searches for outlook in each.outlooks())
    gap = next((each.gap for each in searches if each.gap), None)
    if lacking := scheduler.dump_gap(scenario):
        gap, outlooks = lacking, tuple(evolve(each, certain=False) for each in outlooks)
    cut_short = loops and gap and (gap == OUT_OF_TIME or any(s.unfinished for s in searches))
    return Explanation(
        f"{scheduler.title} {policy.name}",
        outlooks,
        loops,
        "the search stopped soon after it found a loop" if cut_short else gap,
        sum(each.states for each in searches),
        (*scheduler.dump_assumptions(scenario), *scheduler.assumptions(scenario, policy)),
    )
