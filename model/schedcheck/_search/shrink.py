"""Greedy shrinking to a local minimum."""

from collections.abc import Callable, Hashable, Iterable
from itertools import chain, islice
from typing import TypeVar

from schedcheck._search.budget import UNLIMITED, Budget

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
    tried, place = {case}, 0
    while True:
        # What has just failed to shrink it is likely to fail again, so that comes last.
        candidates = enumerate(simpler(case))
        earlier = list(islice(candidates, place))
        for index, candidate in chain(candidates, earlier):
            if candidate in tried:
                continue
            if budget.spent():
                return case, evidence, False
            tried.add(candidate)
            if (found := still_fails(candidate)) is not None:
                case, evidence, place = candidate, found, index
                break
        else:
            return case, evidence, not budget.spent()
