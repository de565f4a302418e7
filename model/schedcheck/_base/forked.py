"""A pool of forked processes."""

import io
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import suppress
from multiprocessing import connection
from multiprocessing.process import BaseProcess
from typing import Any

from schedcheck._base.pool import Lost, Work, cannot_be_sent


class ProcessPool:
    """Workers that are forked when the first unit starts, so `work` need not be picklable.

    Units and results are pickled, except for classes and the `shared` objects, which arrive as
    themselves. When a worker dies, every unfinished unit is run again, alone. One that loses that
    worker too is `Lost`, and so no unit is blamed for another's crash.
    """

    def __init__(self, work: Work, shared: Sequence[object], processes: int) -> None:
        self._work, self._shared, self._processes = work, shared, processes
        self._workers: _Workers | None = None
        self._unfinished: dict[int, Any] = {}
        self._running: dict[int, Future[bytes]] = {}
        self._second_tries: list[int] = []

    def size(self) -> int:
        return self._processes

    def start(self, number: int, unit: Any) -> None:
        self._unfinished[number] = unit
        self._submit()

    def finished(self, timeout: float) -> dict[int, Any]:
        self._submit()
        workers = self._workers
        assert workers is not None
        done = wait(self._running.values(), timeout, FIRST_COMPLETED).done
        results: dict[int, Any] = {}
        broken = workers.lost_one()
        for number, future in self._running.items():
            try:
                if future in done:
                    results[number] = workers.pickler.loads(future.result())
            except BrokenExecutor:
                broken = True
        for number in results:
            del self._running[number], self._unfinished[number]
        if self._second_tries and (results or broken):
            self.close()
            if (number := self._second_tries.pop(0)) not in results:
                del self._unfinished[number]
                results[number] = Lost(f"a worker process was lost twice{workers.ending()}")
        elif broken:
            self._second_tries = list(self._running)
            self.close()
        return results

    def close(self) -> None:
        if self._workers:
            self._workers.kill()
        self._workers, self._running = None, {}

    def _submit(self) -> None:
        for number in self._second_tries[:1] or self._unfinished:
            if number not in self._running:
                count = 1 if self._second_tries else self._processes
                self._workers = self._workers or _Workers(self._work, self._shared, count)
                self._running[number] = self._workers.submit(self._unfinished[number])


class _Workers:
    """An executor, with what it lacks: seeing that a process has died, and killing the others."""

    def __init__(self, work: Work, shared: Sequence[object], count: int) -> None:
        self.pickler = _ForkPickler(shared)
        context, arguments = multiprocessing.get_context("fork"), (work, self.pickler, os.getpid())
        self._executor = ProcessPoolExecutor(count, context, _become_worker, arguments)
        self._processes: list[BaseProcess] = []

    def submit(self, unit: Any) -> Future[bytes]:
        try:
            return self._executor.submit(_perform, self.pickler.dumps(unit))
        except BrokenExecutor as error:
            failed: Future[bytes] = Future()
            failed.set_exception(error)
            return failed
        finally:
            self._processes = list(self._executor._processes.values())

    def lost_one(self) -> bool:
        """The executor itself never notices a worker that died halfway through its answer."""
        return bool(connection.wait([each.sentinel for each in self._processes], timeout=0))

    def kill(self) -> None:
        for each in self._processes:
            each.kill()
        # While this end of the pipe is open, the executor would wait for the rest of an answer.
        self._executor._result_queue._writer.close()  # type: ignore[attr-defined]
        self._executor.shutdown()

    def ending(self) -> str:
        """How the first process ended, as a remark in brackets."""
        if not (code := self._processes[0].exitcode):
            return ""
        with suppress(ValueError):
            return f" (killed by {signal.Signals(-code).name})"
        return f" (exit status {code})"


class _ForkPickler:
    """Sends objects that exist before a fork by their address, which both sides then know.

    That covers every class, as one that a user defines in a function cannot be found by name.
    """

    def __init__(self, shared: Sequence[object]) -> None:
        self._known: dict[int, object] = {id(each): each for each in shared}
        classes: list[type] = [object]
        for each in classes:
            if id(each) not in self._known:
                self._known[id(each)] = each
                classes += type.__subclasses__(each)

    def dumps(self, value: object) -> bytes:
        known, file = self._known, io.BytesIO()

        class Pickler(pickle.Pickler):
            def persistent_id(self, part: object) -> int | None:
                return id(part) if id(part) in known else None

        try:
            Pickler(file).dump(value)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise cannot_be_sent(error) from None
        return file.getvalue()

    def loads(self, data: bytes) -> Any:
        known = self._known

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, address: int) -> object:
                return known[address]

        return Unpickler(io.BytesIO(data)).load()


# Set in workers only.
_job: tuple[Work, _ForkPickler]


def _become_worker(work: Work, pickler: _ForkPickler, parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""

    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    global _job
    _job = work, pickler
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()


def _perform(unit: bytes) -> bytes:
    work, pickler = _job
    return pickler.dumps(work(pickler.loads(unit)))
