"""Whether going from the baseline to a configuration can do harm that neither of them does."""

from collections.abc import Sequence

from attrs import evolve, frozen

from schedcheck._analyses.audit.baseline import Baseline
from schedcheck._analyses.audit.cases import at_least
from schedcheck._analyses.audit.coverage import Coverage, Subject, cover
from schedcheck._analyses.audit.findings import Found, findings_of
from schedcheck._analyses.audit.searcher import Searcher
from schedcheck._search.budget import Budget
from schedcheck.plugin import Property, Severity


@frozen
class Rollout:
    """`coverage` has only the violations that are its own. Without it, `gap` says why."""

    coverage: Coverage | None
    gap: str | None

    @property
    def stopped_by(self) -> str | None:
        """A gap that a faster machine might not have. It must not turn a failure into a pass."""
        if not self.coverage:
            return None
        reasons = (each.stopped_by for each in self.coverage.outcomes())
        return next(filter(None, reasons), self.coverage.stopped_by)

    def findings(self, checked: Property, budget: Budget, shrunk_from: Severity) -> Sequence[Found]:
        found = (
            findings_of(self.coverage, checked, None, budget, shrunk_from) if self.coverage else ()
        )
        return [evolve(each, in_rollout=True) for each in found]


def judged(
    subject: Subject | str, after: Coverage, before: Baseline, searcher: Searcher, fail_on: Severity
) -> Rollout:
    """`subject` is the baseline with the changes to come, or why there is none."""
    if isinstance(subject, str):
        return Rollout(None, subject)
    coverage, known = cover(subject, searcher), Baseline(after)
    unknown = [each for each in coverage.violations if known.new_in(each)]
    # A second look may find that the baseline has the violation by itself.
    before.look_again((each for each in unknown if at_least(each.severity, fail_on)), searcher)
    own = (evolve(each, queues=known.new_in(each) & before.new_in(each)) for each in unknown)
    coverage.violations = [each for each in own if each.queues]
    return Rollout(coverage, coverage.gap() if coverage.parts else None)
