"""Ctrl-C as a request to stop, which searches notice as they notice a spent budget."""

import mmap
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = "the search was interrupted"
# A wrapper such as `timeout` passes on a signal that the terminal has already delivered.
SECONDS_BETWEEN_PRESSES = 1.0

# When Ctrl-C was pressed, or 0. While that is deferred, forked workers share this memory.
_pressed = memoryview(bytes(8)).cast("d")


def interrupted(seconds_ago: float = 0) -> bool:
    """Whether a deferred Ctrl-C came at least so long ago."""
    return 0 < _pressed[0] <= time.monotonic() - seconds_ago


@contextmanager
def deferring_ctrl_c() -> Iterator[None]:
    """In this block the first Ctrl-C only sets `interrupted`. A second one raises as usual."""
    global _pressed
    ours = threading.current_thread() is threading.main_thread()
    if not ours or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    before, _pressed = _pressed, memoryview(mmap.mmap(-1, 8)).cast("d")
    signal.signal(signal.SIGINT, _note_press)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        _pressed = before


def _note_press(number: int, frame: object) -> None:
    if interrupted(SECONDS_BETWEEN_PRESSES):
        raise KeyboardInterrupt
    _pressed[0] = _pressed[0] or time.monotonic()
