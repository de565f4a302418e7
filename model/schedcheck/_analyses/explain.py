"""What a dumped cluster does by itself, over every order of the scheduler's own events."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from attrs import frozen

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
        self.gap: str | None = None
        self.runs = Runs([], [], [])
        # Whether a search with more states would see more.
        self.unfinished = True
        self._events: dict[Any, list[_Event]] = {}

    @property
    def states(self) -> int:
        return len(self._events)

    def _enabled(self, state: Any, budget: Budget) -> list[_Event]:
        if (events := self._events.get(state)) is None:
            _stop_if_spent(budget)
            events = self._events[state] = list(map(_Event, self.part.events(state)))
        return events

    def follow_single_runs(self, budget: Budget) -> None:
        """The first event and the last, each as long as it changes anything.

        These show most loops, and give outlooks even if the orders are too many to search.
        """
        for pick in (-1, 0):

            def moves(state: Any, pick: int = pick) -> Moves:
                owed = [each.first for each in self._enabled(state, budget) if each.first[0].fair]
                changing = [(move, after) for move, after in owed if after != state]
                return [changing[pick]] if changing else owed

            self._take_in(explore(_System(self.part.initial, moves)), whole=False)

    def follow_every_order(self, budget: Budget, most: int) -> None:
        self.unfinished = False

        def moves(state: Any) -> Moves:
            found: dict[tuple[Any, Any], None] = {}
            for event in self._enabled(state, budget):
                for count, outcome in enumerate(islice(event, most + 1)):
                    found[outcome] = None
                    if count:
                        self.unfinished |= count == most
                        _stop_if_spent(budget.capped(most - 1), count)
            return list(found)

        graph = explore(_System(self.part.initial, moves), budget.capped(most))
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
            inside = [moves[edge] for edges in component.values() for edge in edges]
            if any(map(self.part.preempts, inside)):
                loops.append(list(dict.fromkeys(inside)))
                looping += [states[node] for node in component]
            else:
                lasting += [states[node] for node in component]
        known = Runs([], [], []) if whole else self.runs
        self.runs = Runs(
            list(dict.fromkeys([*lasting, *known.lasting, *looping])),
            [*known.loops, *loops],
            list(dict.fromkeys([*known.moves, *moves])),
        )


def _stop_if_spent(budget: Budget, states: int = 0) -> None:
    """One state may take long, so the graph's own look at the budget is too rare."""
    if reason := budget.spent(states):
        raise Unmodelled(reason)


def _search(searches: Sequence[_Search], budget: Budget, aim: float | None) -> None:
    for each in searches:
        each.follow_single_runs(budget)
    if aim is not None:
        budget = budget.within(max(aim - time.time(), LEAST_SECONDS))
    most, looping = FIRST_STATES, False
    while unfinished := [each for each in searches if each.unfinished]:
        for each in unfinished:
            if not looping and any(search.runs.loops for search in searches):
                looping, budget = True, budget.within(SECONDS_ONCE_LOOPING)
            each.follow_every_order(budget, most)
        if budget.spent(most + 1) or (looping and most >= STATES_ONCE_LOOPING):
            break
        most *= GROWTH


def explain(
    scenario: Scenario, policy: Policy, budget: Budget, aim: float | None = None
) -> Explanation:
    """Each workload's outlook, and the loops that can run, if nothing arrives or finishes.

    The search of every order ends at the time `aim`, but it always gets a few seconds.
    """
    scheduler = scheduler_of(scenario)
    if not isinstance(scheduler, Explainable):
        raise InputError(f"{scheduler.title} does not support explain")
    searches = [_Search(part) for part in scheduler.dump_parts(scenario, policy)]
    _search(searches, budget, aim)
    loops = tuple(loop for each in searches for loop in each.part.loops(each.runs))
    gap = next((each.gap for each in searches if each.gap), None)
    cut_short = loops and gap and (gap == OUT_OF_TIME or any(s.unfinished for s in searches))
    return Explanation(
        f"{scheduler.title} {policy.name}",
        tuple(outlook for each in searches for outlook in each.part.outlooks(each.runs)),
        loops,
        "the search stopped soon after it found a loop" if cut_short else gap,
        sum(each.states for each in searches),
        (*scheduler.dump_assumptions(scenario), *scheduler.assumptions(scenario, policy)),
    )
