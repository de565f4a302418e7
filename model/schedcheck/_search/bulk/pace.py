"""How many rows to take at a time."""

import time
from collections.abc import Callable, Iterator

# Arrays of the most rows still fit the processor's cache.
FEWEST_ROWS, MOST_ROWS = 2**8, 2**14
SECONDS_PER_BATCH = 0.1


def batches(start: int, end: Callable[[], int]) -> Iterator[tuple[int, int]]:
    """Ranges up to an `end` that may move, each quick enough for a budget to be checked between.

    No result may depend on where they are cut.
    """
    size = FEWEST_ROWS
    while start < end():
        stop, began = min(start + size, end()), time.process_time()
        yield start, stop
        if time.process_time() - began > 2 * SECONDS_PER_BATCH:
            size = max(size // 2, FEWEST_ROWS)
        elif stop - start == size and time.process_time() - began < SECONDS_PER_BATCH:
            size = min(size * 2, MOST_ROWS)
        start = stop
