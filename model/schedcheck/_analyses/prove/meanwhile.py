"""Working out the examples of violated properties while the search goes on with the others."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from schedcheck._analyses.driver import Driver
from schedcheck._analyses.prove.examples import Examples, WorkedOut
from schedcheck._base.pool import Lost, Pool, Work
from schedcheck._findings.examine import Signature
from schedcheck._search.budget import Budget
from schedcheck._symbolic.sweep import Suspects
from schedcheck._symbolic.terms import Point


class Finished(NamedTuple):
    """One property's `causes` as they follow from its `suspects`, and an example for each."""

    suspects: Suspects
    causes: dict[Signature, Point]
    examples: dict[Signature, WorkedOut]


class Meanwhile:
    """Uses all but one of the `processes`. What it loses is left for the caller to do."""

    def __init__(self, finders: Sequence[Examples], processes: int, budget: Budget) -> None:
        self._finders, self._spare, self._budget = finders, processes - 1, budget
        self._driver: Driver[tuple[int, Suspects], Finished] | None = None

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
        return {number: each for (number, _), each in results if not isinstance(each, Lost)}

    def _pool(self, work: Work, shared: Sequence[object]) -> Pool:
        from schedcheck._base.forked import ProcessPool

        return ProcessPool(work, shared, min(self._spare, len(self._finders) - 1))

    def _work(self, unit: tuple[int, Suspects]) -> Finished:
        number, suspects = unit
        finder, budget = self._finders[number], self._budget
        share = budget.portion(min(self._spare / (len(self._finders) - number), 1))
        causes = finder.causes(suspects, share)
        examples: dict[Signature, WorkedOut] = {}
        for signature, point in causes.items():
            part = share.portion(1 / (len(causes) - len(examples)))
            examples[signature] = finder.worked_out(signature, point, part)
        return Finished(suspects, causes, examples)
