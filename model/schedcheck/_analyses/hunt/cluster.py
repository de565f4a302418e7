"""A Dask cluster as a pool of workers."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import Any

from schedcheck._analyses.driver import Workers
from schedcheck._analyses.hunt.wire import pack, perform, unpack
from schedcheck._base.errors import InputError
from schedcheck._base.pool import Lost, Work
from schedcheck.plugin import Scheduler

CONNECT_SECONDS = 10
SECONDS_BETWEEN_COUNTS = 1


@contextmanager
def connected(address: str, scheduler: Scheduler) -> Iterator[Workers]:
    """Connects to the Dask scheduler at this address, for work on the policies of `scheduler`."""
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
        failures = dask.KilledWorker, CancelledError, OSError, dask.client.ClosedClientError
        yield partial(_ClusterPool, client, failures, scheduler)


class _ClusterPool:
    """Dask itself runs a dead worker's units again. `failures` mean that it has given up."""

    def __init__(
        self,
        client: Any,
        failures: tuple[type[BaseException], ...],
        scheduler: Scheduler,
        work: Work,
        shared: Sequence[object],
    ) -> None:
        self._client, self._failures = client, failures
        self._scheduler, self._shared = scheduler, shared
        self._job = pack((work, shared), scheduler)
        self._futures: dict[int, Any] = {}
        self._lost: dict[int, Lost] = {}
        self._done: SimpleQueue[int] = SimpleQueue()
        self._threads, self._count_due = 1, 0.0

    def size(self) -> int:
        if time.monotonic() >= self._count_due:
            with suppress(*self._failures):
                self._threads = max(sum(self._client.nthreads().values()), 1)
            self._count_due = time.monotonic() + SECONDS_BETWEEN_COUNTS
        return self._threads

    def start(self, number: int, unit: Any) -> None:
        arguments = self._scheduler.name, self._job, pack(unit, self._scheduler, self._shared)
        try:
            self._futures[number] = self._client.submit(perform, *arguments, pure=False)
            self._futures[number].add_done_callback(lambda _: self._done.put(number))
        except self._failures as error:
            self._lost[number] = _lost(error)
            self._done.put(number)

    def finished(self, timeout: float) -> dict[int, Any]:
        try:
            number = self._done.get(timeout=timeout)
        except Empty:
            return {}
        if number in self._lost:
            return {number: self._lost.pop(number)}
        try:
            return {number: unpack(self._futures.pop(number).result(), self._shared)}
        except self._failures as error:
            return {number: _lost(error)}

    def close(self) -> None:
        # Dask cancels a task once nothing refers to its future.
        self._futures.clear()


def _lost(error: BaseException) -> Lost:
    return Lost(f"workers were lost ({type(error).__name__})")
