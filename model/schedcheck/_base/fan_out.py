"""Running one function over many small tasks on this machine's cores."""

import multiprocessing
import signal
import time
from collections.abc import Callable, Iterator
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Tasks watch the deadline themselves; one that has not answered this much later is given up.
GRACE_SECONDS = 1.0

_function: Callable[[Any], Any]


def _adopt(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _call(task: Any) -> Any:
    return _function(task)


def fan_out(
    function: Callable[[T], R], tasks: Iterator[T], processes: int, deadline: float | None
) -> Iterator[R]:
    """Results as they come. A task is drawn only when needed, so it may depend on earlier results.

    The processes are forked, because a user's policy need not be picklable.
    """
    if processes == 1:
        yield from map(function, tasks)
        return
    answers: SimpleQueue[R | BaseException] = SimpleQueue()
    with multiprocessing.get_context("fork").Pool(processes, _adopt, (function,)) as pool:
        running = 0
        while True:
            for task in islice(tasks, processes + 1 - running):
                pool.apply_async(_call, (task,), callback=answers.put, error_callback=answers.put)
                running += 1
            if not running:
                return
            try:
                patience = deadline and max(deadline + GRACE_SECONDS - time.time(), 0)
                answer = answers.get(timeout=patience)
            except Empty:
                return
            if isinstance(answer, BaseException):
                raise answer
            running -= 1
            yield answer


def each_of(
    function: Callable[[int], R], count: int, processes: int, deadline: float | None
) -> list[R]:
    """`function` of 0 to `count` - 1. What no process has answered in time is done here."""
    tasks, processes = iter(range(count)), min(processes, count or 1)
    answers = dict(fan_out(lambda n: (n, function(n)), tasks, processes, deadline))
    return [answers[n] if n in answers else function(n) for n in range(count)]
