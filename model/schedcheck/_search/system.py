"""What the search needs of a system, and the traces it gives back."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, Protocol, TypeVar

from attrs import frozen


@frozen(cache_hash=True)
class Move:
    """The label of a transition. A system may subclass it to say what the transition did.

    A run is fair if no `fair` event stays enabled for ever without happening. An event with
    several moves from one state is a tie. A `once` move lies on no cycle.
    """

    event: str
    fair: bool = False
    once: bool = False

    def effect(self) -> Hashable:
        """What it does, without its reasons. Loops of the same effects are reported once."""
        return self


S = TypeVar("S", bound=Hashable)
M = TypeVar("M", bound=Move)


class System(Protocol[S, M]):
    """A transition system over immutable states.

    As a reduction, it may also have a method `covering(state)`. That gives another state that can
    do all that this one can and is not itself covered, or None. A search that has reached that
    state does not go on from this one.
    """

    @property
    def initial(self) -> S: ...

    def moves(self, state: S) -> list[tuple[M, S]]:
        """Every enabled event with each of its successors, always in the same order."""


def covering_of(system: System[S, M]) -> Callable[[S], S | None]:
    """The system's method `covering`, or else a function by which no state is covered."""
    return getattr(system, "covering", lambda state: None)


@frozen
class Trace(Generic[S, M]):
    """`moves[i]` leads from `states[i]` to `states[i + 1]`.

    In a loop, the last state is `states[loop_start]`.
    """

    states: tuple[S, ...]
    moves: tuple[M, ...] = ()
    loop_start: int | None = None

    def steps(self) -> Sequence[tuple[S, M, S]]:
        return list(zip(self.states, self.moves, self.states[1:], strict=False))


@frozen
class InParts(Generic[S, M]):
    """A monitor's `observe`, in two parts. A search in bulk has far fewer cases to ask of each.

    `noted(before, move)` is what matters of a move. `kept(memory, noted, after)` gives the memory.
    """

    noted: Callable[[S, M], Hashable]
    kept: Callable[[Any, Any, S], Hashable]

    def __call__(self, memory: Any, before: S, move: M, after: S) -> Hashable:
        return self.kept(memory, self.noted(before, move), after)


@frozen
class Monitored(Generic[S, M]):
    """A system with a little history beside it: its states are (state, memory) pairs."""

    system: System[S, M]
    memory: Hashable
    observe: Callable[[Any, S, M, S], Hashable]

    @classmethod
    def _in_parts(
        cls,
        system: System[S, M],
        memory: Hashable,
        noted: Callable[[S, M], Hashable],
        kept: Callable[[Any, Any, S], Hashable],
    ) -> "Monitored[S, M]":
        """For built-in monitors, so that `InParts` need not join the public interface."""
        return cls(system, memory, InParts(noted, kept))

    @property
    def initial(self) -> tuple[S, Any]:
        return self.system.initial, self.memory

    def moves(self, state: tuple[S, Any]) -> list[tuple[M, tuple[S, Any]]]:
        inner, memory = state
        return [
            (move, (after, self.observe(memory, inner, move, after)))
            for move, after in self.system.moves(inner)
        ]

    def covering(self, state: tuple[S, Any]) -> tuple[S, Any] | None:
        wider = covering_of(self.system)(state[0])
        return None if wider is None else (wider, state[1])

    def lift(self, trace: Trace[S, M]) -> Trace[tuple[S, Any], M]:
        """The same run with the memory filled in."""
        states = [self.initial]
        for before, move, after in trace.steps():
            states.append((after, self.observe(states[-1][1], before, move, after)))
        return Trace(tuple(states), trace.moves, trace.loop_start)


@frozen
class Restricted(Generic[S, M]):
    """A system with only the moves that `along` accepts."""

    system: System[S, M]
    along: Callable[[M], bool]

    @property
    def initial(self) -> S:
        return self.system.initial

    def moves(self, state: S) -> list[tuple[M, S]]:
        return [pair for pair in self.system.moves(state) if self.along(pair[0])]
