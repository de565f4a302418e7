"""A Hypothesis state machine that draws a case and walks it, and the exact pass around a walk."""

from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Any, TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from schedcheck._base.errors import Unmodelled
from schedcheck._search.budget import Budget
from schedcheck._search.graph import Graph, explore
from schedcheck._search.system import M, Restricted, S, System, Trace

C = TypeVar("C")

RULES_PER_WALK = 8
MOVES_TO_SETTLE = 30
# Hypothesis mixes constants of whatever modules are loaded into wider ranges, and into floats.
_BITS = 6


class _Drawn(Random):
    """Leaves every choice to Hypothesis, as small whole numbers."""

    def __init__(self, data: st.DataObject) -> None:
        super().__init__(0)
        self._data = data

    def getrandbits(self, k: int, /) -> int:
        low = min(k, _BITS)
        drawn = self._data.draw(st.integers(0, 2**low - 1))
        return drawn | self.getrandbits(k - low) << low if k > low else drawn

    def random(self) -> float:
        return self.getrandbits(_BITS) / (1 << _BITS)

    def _randbelow(self, n: int) -> int:
        if n > 2**_BITS:
            return self.getrandbits(n.bit_length() + _BITS) % n
        return self._data.draw(st.integers(0, n - 1)) if n > 1 else 0


class _Enough(BaseException):
    """Ends a run. Hypothesis would take an ordinary exception for a failure to reproduce."""


def walk(
    draw: Callable[[Random], tuple[C, System[Any, Any]]],
    arrive: Callable[[C, Trace[Any, Any]], bool],
    *,
    examples: int,
    key: int,
) -> None:
    """Hands `examples` cases with one run each to `arrive`, or stops once that returns False.

    Nothing fails, so that the machine goes on after a finding. Nor does Hypothesis shrink: it
    would shorten its own choices, not the run.
    """
    left = examples

    class Machine(RuleBasedStateMachine):
        def __init__(self) -> None:
            super().__init__()
            self.states: list[Any] = []
            self.moves: list[Any] = []

        @initialize(data=st.data())
        def configure(self, data: st.DataObject) -> None:
            self.case, self.system = draw(_Drawn(data))
            self.states.append(self.system.initial)

        # No rule has a precondition: a state without an enabled rule would be an error.
        @rule(choice=st.integers(0, 59))
        def happen(self, choice: int) -> None:
            """Any one event."""
            if enabled := self.enabled():
                self.take(*enabled[choice % len(enabled)])

        @rule()
        def settle(self) -> None:
            """The system runs by itself, fairly, until it rests or goes round."""
            taken: dict[str, int] = {}
            seen = set()
            for count in range(MOVES_TO_SETTLE):
                due = [pair for pair in self.enabled() if pair[0].fair]
                if not due:
                    return
                move, after = min(due, key=lambda pair: taken.get(pair[0].event, -1))
                if (move, after) in seen:
                    return
                seen.add((move, after))
                taken[move.event] = count
                self.take(move, after)

        def enabled(self) -> list[tuple[Any, Any]]:
            try:
                return self.system.moves(self.states[-1])
            except Unmodelled:
                return []

        def take(self, move: Any, after: Any) -> None:
            self.moves.append(move)
            self.states.append(after)

        def teardown(self) -> None:
            nonlocal left
            if self.states:
                left -= 1
                if not arrive(self.case, Trace(tuple(self.states), tuple(self.moves))) or not left:
                    raise _Enough

    # All that a profile or the variable CI could change is stated.
    chosen = settings(
        max_examples=examples,
        stateful_step_count=RULES_PER_WALK,
        phases=[Phase.generate],
        backend="hypothesis",
        database=None,
        deadline=None,
        derandomize=False,
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    with suppress(_Enough):
        run_state_machine_as_test(seed(key)(Machine), settings=chosen)


def around(system: System[S, M], trace: Trace[S, M], budget: Budget) -> Graph[S, M]:
    """The run, and every order of events from its states as far as the budget goes."""
    near = explore(Restricted(system, lambda move: True), budget, roots=trace.states)
    searched = {*trace.states, *near.states[: near.expanded]}

    class Near:
        initial = system.initial

        def moves(self, state: S) -> list[tuple[M, S]]:
            if state not in searched:
                raise Unmodelled(near.gap)
            return system.moves(state)

        def covering(self, state: S) -> S | None:
            return None

    # A second search from the start gives each state its shortest path.
    graph = explore(Near())
    graph.system = system
    return graph
