"""Which violations a configuration had already, queue by queue."""

from collections import Counter
from collections.abc import Iterable

from schedcheck._analyses.audit.coverage import Coverage, Violation, violations_of
from schedcheck._analyses.audit.searcher import Search, Searcher

# A cause that is this often missing from a second look at the baseline is new beyond doubt.
MOST_MISSES = 3


class Baseline:
    """The queues in which the baseline has each cause, by its code."""

    def __init__(self, coverage: Coverage) -> None:
        self.subject, self.gap = coverage.subject, coverage.gap() if coverage.parts else None
        self.queues: dict[str, frozenset[str]] = {}
        self.errors = {each.code for each in coverage.violations if each.severity == "error"}
        self._learn(coverage.violations)

    def _learn(self, violations: Iterable[Violation]) -> None:
        for each in violations:
            self.queues[each.code] = each.queues.union(self.queues.get(each.code, ()))

    def new_in(self, violation: Violation) -> frozenset[str]:
        return violation.queues.difference(self.queues.get(violation.code, ()))

    def look_again(self, violations: Iterable[Violation], searcher: Searcher) -> None:
        """Searches the baseline for those that seem new, since it may have had other cases.

        It gets the very same workloads, if its users could submit them, and then the same case
        with more of its causes told.
        """
        subject, plan, misses = self.subject, self.subject.plan, Counter[str]()
        for each in violations:
            if misses[each.code] == MOST_MISSES or not self.new_in(each):
                continue
            example = each.example
            if plan.could_be_submitted(example.busy):
                same = Search.again(example, plan.restored(example.busy), subject.policy)
                self._learn(violations_of(subject, each.key, *searcher.run([same])))
            if self.new_in(each) and each.key is not None and (case := plan.case(each.key)):
                names = (example.property_name,)
                (whole,) = searcher.run([Search(subject.policy.name, names, case, thorough=True)])
                self._learn(violations_of(subject, each.key, whole))
                self.gap = self.gap or next(iter(whole.gaps.values()), None)
            misses[each.code] += bool(self.new_in(each))
