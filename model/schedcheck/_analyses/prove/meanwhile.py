"""Working out the examples of violated properties while the search goes on with the others."""

import gc
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

from schedcheck._analyses.driver import Driver
from schedcheck._analyses.prove.examples import Examples, WorkedOut
from schedcheck._base.pool import Pool, Work, cores
from schedcheck._findings.examine import Signature
from schedcheck._search.budget import Budget
from schedcheck._symbolic.sweep import Suspects
from schedcheck._symbolic.terms import Point


class Finished(NamedTuple):
    """One property's `causes` as they follow from its `suspects`, and examples for some."""

    suspects: Suspects
    causes: dict[Signature, Point]
    examples: dict[Signature, WorkedOut]


class Meanwhile:
    """Uses all but one of the `workers` (None: one for each core).

    What it loses, or cannot finish in its share of the budget, is left for the caller to do. The
    caller may have far more time, and more memory once the search is over.
    """

    def __init__(self, finders: Sequence[Examples], workers: int | None, budget: Budget) -> None:
        self._finders, self._workers, self._budget = finders, workers, budget
        self._driver: Driver[tuple[int, Suspects], Finished | None] | None = None

    @cached_property
    def _spare(self) -> int:
        """Counting cores takes longer than a small search, which never asks for this."""
        return (self._workers or cores()) - 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._driver:
            self._driver.__exit__(*exception)

    def begin(self, number: int, suspects: Suspects) -> None:
        """For the property of this number, whose suspects are all known."""
        if self._spare:
            self._driver = self._driver or Driver(self._work, self._pool, self._budget)
            self._driver.begin((number, suspects))

    def finished(self) -> dict[int, Finished]:
        """Waits for all that was begun."""
        results = self._driver.run(()) if self._driver else ()
        return {number: each for (number, _), each in results if isinstance(each, Finished)}

    def _pool(self, work: Work, shared: Sequence[object]) -> Pool:
        from schedcheck._base.forked import ProcessPool

        return ProcessPool(work, shared, min(self._spare, len(self._finders) - 1))

    def _work(self, unit: tuple[int, Suspects]) -> Finished | None:
        # Forked in mid-search, with the collector off. Walking that search's graph would copy it.
        if not gc.isenabled():
            gc.freeze()
            gc.enable()
        number, suspects = unit
        finder, budget = self._finders[number], self._budget
        share = budget.portion(min(self._spare / (len(self._finders) - number), 1))
        causes = finder.causes(suspects, share)
        if share.spent():
            return None
        examples: dict[Signature, WorkedOut] = {}
        for place, signature in enumerate(causes):
            part = share.portion(1 / (len(causes) - place))
            example = finder.worked_out(signature, causes[signature], part)
            if example.cut_short:
                # The caller goes on from the numbers that are lowered so far.
                causes[signature] = example.point
            else:
                examples[signature] = example
        return Finished(suspects, causes, examples)
