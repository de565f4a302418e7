"""Every outcome of a function that breaks ties arbitrarily."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


class Ties:
    """Answers a run's ties from a script, and with the first option once that ends."""

    def __init__(self, script: list[int]) -> None:
        self.script = script
        self.widths: list[int] = []

    def pick(self, options: Sequence[T]) -> T:
        """One of the options. `every_outcome` runs the caller again for each of the others."""
        if len(options) == 1:
            return options[0]
        if len(self.widths) == len(self.script):
            self.script.append(0)
        self.widths.append(len(options))
        return options[self.script[len(self.widths) - 1]]


def every_outcome(run: Callable[[Ties], T]) -> Iterator[T]:
    """What `run` returns for each way to answer its calls of `Ties.pick`."""
    script: list[int] = []
    while True:
        ties = Ties(script)
        yield run(ties)
        while script and script[-1] + 1 == ties.widths[len(script) - 1]:
            script.pop()
        if not script:
            return
        script[-1] += 1
