"""Where a hunt's work runs: in this process, in local ones, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import Any, Protocol

from schedcheck._analyses.hunt.units import Quarry
from schedcheck._base.errors import InputError

CONNECT_SECONDS = 10


class Lost(Exception):
    """The workers cannot go on. The message says why."""


class Pool(Protocol):
    def room(self) -> int:
        """How many more tasks it takes to keep every worker busy."""

    def start(
        self, tag: Hashable, work: Callable[..., Any], quarry: Quarry, *rest: Any
    ) -> None: ...

    def finished(self, deadline: float | None) -> tuple[Any, Any]:
        """The tag and the result of a task, once there is one."""


class _Here:
    def __init__(self) -> None:
        self._tasks: list[tuple[Hashable, Callable[[], Any]]] = []

    def room(self) -> int:
        return 1 - len(self._tasks)

    def start(self, tag: Hashable, work: Callable[..., Any], quarry: Quarry, *rest: Any) -> None:
        self._tasks.append((tag, lambda: work(quarry, *rest)))

    def finished(self, deadline: float | None) -> tuple[Any, Any]:
        tag, task = self._tasks.pop(0)
        return tag, task()


class _Elsewhere:
    """`failures` are the exceptions that mean a lost worker, not a fault in the work."""

    def __init__(
        self,
        submit: Callable[..., Any],
        workers: Callable[[], int],
        failures: tuple[type[BaseException], ...],
    ) -> None:
        from schedcheck._analyses.hunt import wire as _wire

        self._submit, self._workers, self._failures, self._wire = submit, workers, failures, _wire
        self._packed = cache(lambda quarry: _wire.pack(quarry, quarry.scheduler))
        self._running: dict[Hashable, Any] = {}
        self._done: SimpleQueue[Hashable] = SimpleQueue()

    def room(self) -> int:
        with self._losses():
            return 2 * max(self._workers(), 1) - len(self._running)

    def start(self, tag: Hashable, work: Callable[..., Any], quarry: Quarry, *rest: Any) -> None:
        arguments = self._packed(quarry), self._wire.pack(rest, quarry.scheduler)
        with self._losses():
            future = self._running[tag] = self._submit(self._wire.perform, work, *arguments)
        future.add_done_callback(lambda _: self._done.put(tag))

    def finished(self, deadline: float | None) -> tuple[Any, Any]:
        try:
            tag = self._done.get(timeout=deadline and max(deadline - time.time(), 0))
        except Empty:
            raise Lost("no worker answered in time") from None
        with self._losses():
            return tag, self._wire.unpack(self._running.pop(tag).result())

    @contextmanager
    def _losses(self) -> Iterator[None]:
        try:
            yield
        except self._failures as error:
            raise Lost(f"workers were lost ({type(error).__name__})") from None


@contextmanager
def local(workers: int | None, most: int | None = None) -> Iterator[Pool]:
    """One process for each core by default, but no more than `most`."""
    import loky

    count = workers or loky.cpu_count()
    count = min(count, most or count)
    if count == 1:
        yield _Here()
        return
    # Unlike multiprocessing, loky neither forks threads nor runs the user's script again.
    executor = loky.ProcessPoolExecutor(count, initializer=_serve, initargs=(os.getpid(),))
    try:
        yield _Elsewhere(executor.submit, lambda: count, (BrokenExecutor,))
    finally:
        executor.shutdown(kill_workers=True)


def _serve(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def cluster(address: str) -> Iterator[Pool]:
    """Dask runs a dead worker's tasks again on another."""
    try:
        import distributed
    except ImportError:
        raise InputError("--cluster needs Dask: install schedcheck[cluster]") from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--cluster {address}: {error}") from None
    with client:
        ours = version("schedcheck")
        for worker, theirs in client.run(version, "schedcheck", on_error="return").items():
            if theirs != ours and not isinstance(theirs, OSError):
                raise InputError(f"--cluster {address}: worker {worker} needs schedcheck {ours}")
        yield _Elsewhere(
            lambda *task: client.submit(*task, pure=False),
            lambda: sum(client.nthreads().values()),
            (dask.KilledWorker, CancelledError, OSError, dask.client.ClosedClientError),
        )
