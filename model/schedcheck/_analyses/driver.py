"""The one way in which analyses search many scenarios: units of work in, results out in order.

    with Driver(search, workers, budget) as driver:
        for scenario, result in driver.run(scenarios):
            ...  # `result` is what `search(scenario)` gave, or `Lost`

Results come in the order of their units, whichever finishes first, so what a caller makes of them
does not depend on the workers' speed.
"""

import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import count, islice, takewhile
from typing import Any, Generic, Self, TypeVar

from schedcheck._base.interrupt import INTERRUPTED, interrupted
from schedcheck._base.pool import InProcess, Lost, Pool, Work
from schedcheck._search.budget import OUT_OF_TIME, Budget

U = TypeVar("U")
R = TypeVar("R")

Workers = int | Callable[[Work, Sequence[object]], Pool]
"""A number of local processes, or what makes another kind of pool."""

# Units watch the budget themselves. These are for one that overruns it, or overruns Ctrl-C.
GRACE_SECONDS, SECONDS_AFTER_CTRL_C = 1.0, 5.0
POLL_SECONDS = 0.1
# For each worker: units that are unfinished, and with `feedback`, units that are not yet yielded.
QUEUED, QUEUED_WITH_FEEDBACK = 2, 4


def _pool_of(workers: Workers, work: Work, shared: Sequence[object]) -> Pool:
    if not isinstance(workers, int):
        return workers(work, shared)
    if workers == 1:
        return InProcess(work)
    from schedcheck._base.forked import ProcessPool

    return ProcessPool(work, shared, workers)


class Driver(Generic[U, R]):
    """Runs `work` on units. With one worker it starts no process.

    `work` may be any function, but units and results are pickled: list in `shared` the policies
    and properties that they refer to. A unit whose worker dies is run again. It is `Lost` if that
    fails too, or if it is still running `grace` seconds after the budget's deadline.
    """

    def __init__(
        self,
        work: Callable[[U], R],
        workers: Workers,
        budget: Budget,
        *,
        shared: Sequence[object] = (),
        grace: float = GRACE_SECONDS,
    ) -> None:
        self._in_process = workers == 1
        self._pool = _pool_of(workers, work, shared)
        self._deadline = budget.deadline and budget.deadline + grace
        self._numbers = count()
        # The numbered units that are not yet yielded, by series, and the series yielded last.
        self._queues: dict[Hashable, deque[tuple[int, U]]] = {}
        self._current: deque[tuple[int, U]] = deque()
        self._running: set[int] = set()
        self._results: dict[int, R | Lost] = {}
        self._given_up: Lost | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.close()

    def run(
        self,
        units: Iterable[U],
        *,
        feedback: bool = False,
        series: Callable[[U], Hashable] = lambda unit: None,
    ) -> Iterator[tuple[U, R | Lost]]:
        """Every unit with its result. Units are drawn as they are needed, and may be endless.

        Pass `feedback` if the next unit depends on the results so far: each is then drawn a fixed
        number of results ahead. Units of different `series` do not wait for each other.
        """
        source = iter(units)
        while True:
            while self._has_room(feedback) and (drawn := list(islice(source, 1))):
                self._queues.setdefault(series(drawn[0]), deque()).append(self._start(drawn[0]))
            queues = [each for each in self._queues.values() if each]
            if not queues:
                return
            if ready := [each for each in queues if each[0][0] in self._results]:
                self._current = ready[0]
                number, unit = self._current.popleft()
                yield unit, self._results.pop(number)
            else:
                self._collect()

    def begin(self, unit: U) -> None:
        """Starts a unit now. The next `run` gives its result first."""
        self._queues.setdefault(None, deque()).append(self._start(unit))

    def follow_with(self, units: Sequence[U]) -> None:
        """Adds units whose results come next in the series of the one that was just yielded."""
        self._current.extendleft(reversed([self._start(each) for each in units]))

    def _has_room(self, feedback: bool) -> bool:
        waiting = len(self._running) + len(self._results)
        if self._in_process or self._given_up:
            return not waiting
        if feedback:
            return waiting < QUEUED_WITH_FEEDBACK * self._pool.size()
        return len(self._running) < QUEUED * self._pool.size()

    def _start(self, unit: U) -> tuple[int, U]:
        number = next(self._numbers)
        if self._given_up:
            self._results[number] = self._given_up
        else:
            self._pool.start(number, unit)
            self._running.add(number)
        return number, unit

    def _collect(self) -> None:
        results: dict[int, Any] = self._pool.finished(POLL_SECONDS)
        if not results and (reason := self._why_give_up()):
            self._pool.close()
            self._given_up = Lost(reason, late=True)
            results = dict.fromkeys(self._running, self._given_up)
        self._results |= results
        self._running -= results.keys()

    def _why_give_up(self) -> str | None:
        if interrupted(SECONDS_AFTER_CTRL_C):
            return INTERRUPTED
        return OUT_OF_TIME if self._deadline and time.time() > self._deadline else None


def until_spent(budget: Budget, units: Iterable[U]) -> Iterator[U]:
    """The units, for as long as some of the budget is left."""
    return takewhile(lambda _: not budget.spent(), units)


def each_of(
    function: Callable[[int, Budget], R],
    count: int,
    processes: int,
    budget: Budget,
    shared: Sequence[object] = (),
) -> list[R]:
    """`function(n, budget)` for each n below `count`, for work that can do without any budget.

    A call that is lost is made here instead, with a budget that is spent for that reason.
    """

    def work(n: int) -> R:
        return function(n, budget)

    with Driver(work, min(processes, count or 1), budget, shared=shared) as driver:
        results = list(driver.run(range(count)))
    return [
        function(n, budget.ended(each.reason)) if isinstance(each, Lost) else each
        for n, each in results
    ]
