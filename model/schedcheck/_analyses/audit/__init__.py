"""Whether a configuration is safe whatever is submitted to it, and what to change if it is not."""

from collections.abc import Sequence

from attrs import frozen

from schedcheck._analyses.audit.baseline import Baseline
from schedcheck._analyses.audit.cases import at_least
from schedcheck._analyses.audit.coverage import Coverage, Subject, Violation, cover
from schedcheck._analyses.audit.findings import Found, findings_of, result_of
from schedcheck._analyses.audit.patch import Patch, patch_for
from schedcheck._analyses.audit.remedy import Remedy, find_remedy
from schedcheck._analyses.audit.rollout import Rollout, judged
from schedcheck._analyses.audit.searcher import Searcher
from schedcheck._analyses.load import Manifests
from schedcheck._analyses.result import Result
from schedcheck._search.budget import Budget
from schedcheck._search.graph import Progress
from schedcheck.plugin import Property, Severity


@frozen(kw_only=True)
class Report:
    """`findings` are in the order of `results`. `gap` says why the depth was not covered.

    `failing` are the findings that are new, and at least as severe as was asked.
    """

    coverage: Coverage
    baseline: Baseline | None
    results: Sequence[Result]
    findings: Sequence[Found]
    failing: Sequence[Found]
    gap: str | None
    why_no_remedy: str | None
    remedy: Remedy | None
    patch: Patch | None
    rollout: Rollout | None = None

    @property
    def exit_status(self) -> int:
        # What the baseline's search did not reach may only seem new.
        if self.baseline and self.baseline.gap:
            return 3
        return 1 if self.failing else 3 if self.gap else 0


def audit(
    subject: Subject,
    properties: Sequence[Property],
    budget: Budget,
    *,
    before: Subject | None = None,
    rollout: Subject | str | None = None,
    manifests: Manifests | None = None,
    fail_on: Severity = "error",
    assumed: Sequence[str] = (),
    processes: int = 1,
    progress: Progress | None = None,
) -> Report:
    """`before` is the baseline. A remedy is sought only if there are `manifests` to patch.

    `rollout` is the baseline with the changes that lead from it, or why they cannot be judged.
    Results repeat what is `assumed`.
    """
    policies = [each.policy for each in (subject, before) if each]
    with Searcher(policies, properties, budget, processes, progress) as searcher:
        coverage = cover(subject, searcher, errors_fail=before is None)
        baseline = Baseline(cover(before, searcher)) if before else None
        if baseline:
            severe = (each for each in coverage.violations if at_least(each.severity, fail_on))
            baseline.look_again(severe, searcher)

        def is_new_error(violation: Violation) -> bool:
            is_new = baseline is None or bool(baseline.new_in(violation))
            return violation.severity == "error" and is_new

        remedy = patch = why_no_remedy = None
        if manifests and any(map(is_new_error, coverage.violations)):
            sources, edits = manifests.read(subject.policy).sources, subject.plan.edits
            remedy = find_remedy(
                coverage, searcher, is_new_error, lambda new: edits(new, sources) is not None
            )
            if remedy is None:
                why_no_remedy = budget.spent() or "none of those tried removes an error"
            elif made := edits(remedy.scenario, sources):
                patch = patch_for(manifests, subject.policy, made, remedy.scenario)
        by_property = {
            each: findings_of(coverage, each, baseline, budget, fail_on) for each in properties
        }
        way = (
            judged(rollout, coverage, baseline, searcher, fail_on) if rollout and baseline else None
        )
    for checked, own in by_property.items():
        own += way.findings(checked, budget, fail_on) if way else ()
    findings = [each for own in by_property.values() for each in own]
    return Report(
        coverage=coverage,
        baseline=baseline,
        results=[result_of(coverage, *each, assumed) for each in by_property.items()],
        findings=findings,
        failing=[f for f in findings if f.new_in and at_least(f.counterexample.severity, fail_on)],
        gap=coverage.gap()
        or (baseline.gap if baseline else None)
        or (way.stopped_by if way else None),
        why_no_remedy=why_no_remedy,
        remedy=remedy,
        patch=patch,
        rollout=way,
    )
