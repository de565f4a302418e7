"""Greedy shrinking to a local minimum."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from schedcheck.search._budget import UNLIMITED, Budget

C = TypeVar("C", bound=Hashable)
E = TypeVar("E")


def shrink(
    case: C,
    evidence: E,
    simpler: Callable[[C], Iterable[C]],
    still_fails: Callable[[C], E | None],
    budget: Budget = UNLIMITED,
) -> tuple[C, E, bool]:
    """A failing case none of whose `simpler` forms fails, its evidence, and whether it got there.

    `simpler` must make progress: no chain of simpler forms may return to where it began.
    """
    tried = {case}
    while True:
        for candidate in simpler(case):
            if candidate in tried:
                continue
            if budget.spent():
                return case, evidence, False
            tried.add(candidate)
            if (found := still_fails(candidate)) is not None:
                case, evidence = candidate, found
                break
        else:
            return case, evidence, not budget.spent()
