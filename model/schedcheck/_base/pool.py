"""Running one function on many units of work. The pool of several processes is in `forked.py`."""

from collections.abc import Callable
from typing import Any, Protocol

from attrs import frozen

from schedcheck._base.errors import PolicyError

Work = Callable[[Any], Any]

MOST_PROCESSES = 8


@frozen
class Lost:
    """Stands for the result of a unit that no worker completed. `reason` is a clause.

    A `late` unit was still running when the search had to end; no worker failed.
    """

    reason: str
    late: bool = False


class Pool(Protocol):
    """Runs one function on units. The caller tells them apart by numbers of its own choice."""

    def size(self) -> int:
        """How many units can run at once."""

    def start(self, number: int, unit: Any) -> None: ...

    def finished(self, timeout: float) -> dict[int, Any]:
        """The new results, each possibly `Lost`. An exception of the function is raised here."""

    def close(self) -> None:
        """Ends the workers, whatever they are doing."""


def cores() -> int:
    """How many cores this process may use, which in a container is not the machine's number."""
    from loky import cpu_count

    return int(cpu_count())


def default_processes() -> int:
    """For `check` and `audit`."""
    return min(cores(), MOST_PROCESSES)


class InProcess:
    """The pool of one worker, which is this process."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._waiting: dict[int, Any] = {}

    def size(self) -> int:
        return 1

    def start(self, number: int, unit: Any) -> None:
        self._waiting[number] = unit

    def finished(self, timeout: float) -> dict[int, Any]:
        number = next(iter(self._waiting))
        return {number: self._work(self._waiting.pop(number))}

    def close(self) -> None:
        self._waiting.clear()


def cannot_be_sent(error: Exception) -> PolicyError:
    return PolicyError(
        f"the policy or property cannot be sent to another process ({error}); use one worker"
    )
