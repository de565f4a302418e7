"""For `explain`: what happens in a dumped cluster if nothing is submitted and nothing finishes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, Protocol

from attrs import frozen

from schedcheck.plugin._scheduler import Scenario


@frozen(kw_only=True)
class Outlook:
    """What becomes of one workload. The texts are phrases of which it is the subject.

    A report groups workloads that have the same `summary`. `lets_in` has the changes that would
    each let it in, and `finishes` workloads whose finish would, all together. One that is `overdue`
    should have been admitted already. A `running` one is reported only on request. It is
    `certain` if orders of events that were not followed cannot change it.
    """

    name: str
    queue: str
    outlook: Literal["proceeds", "waits", "never", "loops", "undecided"]
    reason: str
    summary: str
    lets_in: tuple[str, ...] = ()
    finishes: tuple[str, ...] = ()
    overdue: bool = False
    running: bool = False
    certain: bool = False


@frozen
class Loop:
    """Workloads among which preemptions can go on for ever, and who preempts whom."""

    workloads: tuple[str, ...]
    preemptions: tuple[str, ...]


@frozen
class Runs:
    """What a search saw of a part's fair runs.

    A run may stay for ever in, or keep returning to, each of the `lasting` states; those outside
    any loop come first. `loops` has the moves of each loop, and `moves` all that were seen.
    `first_run` has the moves of the run that always takes the first event that changes anything.
    """

    lasting: Sequence[Any]
    loops: Sequence[Sequence[Any]]
    moves: Sequence[Any]
    first_run: Sequence[Any] = ()


class DumpPart(Protocol):
    """A part of a cluster that nothing outside it affects."""

    @property
    def initial(self) -> Any: ...

    def events(self, state: Any) -> Sequence[Iterator[tuple[Any, Any]]]:
        """The scheduler's own enabled events, each with a move and a state for each outcome.

        Always taking the last must be fair. A state from which nothing can change may have none.
        """

    def preempts(self, move: Any) -> bool:
        """Whether a run that repeats this move for ever is a loop."""

    def loops(self, runs: Runs) -> Iterable[Loop]: ...

    def outlooks(self, runs: Runs) -> Iterable[Outlook]:
        """One for each of its workloads."""


class Explainable(ABC):
    """For `explain`: a scenario can say which workloads exist already."""

    @abstractmethod
    def dump_parts(self, scenario: Scenario, policy: Any) -> Iterable[DumpPart]:
        """The workloads that exist at the start, in independent parts, under a release.

        Raises `InputError` for a scenario that is invalid or not modelled for the release.
        """

    def dump_gap(self, scenario: Scenario) -> str | None:
        """What the dump seems to lack, if that could hide a loop."""
        return None

    def dump_assumptions(self, scenario: Scenario) -> tuple[str, ...]:
        """What `explain` takes for granted besides the scheduler's `assumptions`."""
        return ()
