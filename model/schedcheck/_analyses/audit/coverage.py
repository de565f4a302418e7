"""Which cases an audit searches: all that it must, and a fixed amount of work on the others.

Work is counted and never timed, so the same input gets the same cases on every machine.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence

from attrs import Factory, define, frozen

from schedcheck._analyses.audit.cases import Example, Outcome
from schedcheck._analyses.audit.searcher import Search, Searcher
from schedcheck._base.errors import InputError
from schedcheck.plugin import Audit, Auditable, Family, Policy, Scenario, Severity
from schedcheck.plugin._registry import scheduler_of

DEFAULT_DEPTH, DEEPEST = 3, 4
# In the units of `Outcome.work`: for up to `SMALL` different queues, and for each further one.
WORK, SMALL, WORK_PER_QUEUE = 32_000_000, 5, 2_000_000
TIMES_WHEN_DEEPEST = 10
# Once a family has shown an error that fails the audit, it gets this part of its work.
PART_AFTER_ERROR = 4
# A round takes at most so many times the cases that a family has had, as those gave the estimate.
GROWTH = 3


@frozen
class Subject:
    """A configuration under a release, and how deep to search it."""

    scenario: Scenario
    policy: Policy
    depth: int
    plan: Audit

    @classmethod
    def of(cls, scenario: Scenario, policy: Policy, depth: int = DEFAULT_DEPTH) -> "Subject":
        scheduler = scheduler_of(scenario)
        if not isinstance(scheduler, Auditable):
            raise InputError(f"{scheduler.title} cannot be audited; use check")
        return cls(scenario, policy, depth, scheduler.audit(scenario, policy))

    @property
    def allowance(self) -> int:
        """The work for the families that need not be searched whole."""
        work = WORK + WORK_PER_QUEUE * max(self.plan.size - SMALL, 0)
        return work * (TIMES_WHEN_DEEPEST if self.depth == DEEPEST else 1)


@frozen
class Violation:
    """An example, with its case's `key` and the queues that it holds for.

    The key is None for the input's own workloads.
    """

    example: Example
    key: Hashable
    queues: frozenset[str]

    @property
    def code(self) -> str:
        return self.example.code

    @property
    def severity(self) -> Severity:
        return self.example.severity


@define
class Part:
    """A family, with the outcomes of its first so many cases for these properties."""

    family: Family
    properties: tuple[str, ...]
    outcomes: list[Outcome] = Factory(list)

    @property
    def is_searched_whole(self) -> bool:
        return self.family.is_required and self.family.is_listed_whole

    @property
    def has_error(self) -> bool:
        """In the first of its properties. Another's must not take work from the search for it."""
        examples = (each for outcome in self.outcomes for each in outcome.examples)
        return any((e.property_name, e.severity) == (self.properties[0], "error") for e in examples)

    @property
    def spent(self) -> int:
        return sum(each.work for each in self.outcomes)

    @property
    def work_per_case(self) -> int:
        return self.spent // len(self.outcomes) + 1


@define
class Coverage:
    """What has been searched of a subject. `given` has the outcomes of its own workloads."""

    subject: Subject
    parts: list[Part]
    given: list[Outcome] = Factory(list)
    violations: list[Violation] = Factory(list)
    stopped_by: str | None = None

    def outcomes(self) -> Iterator[Outcome]:
        yield from (each for part in self.parts for each in part.outcomes)
        yield from self.given

    def gap(self, name: str | None = None) -> str | None:
        """Why the depth was not covered, for one property or for any."""
        if not self.parts:
            return "no workload can be submitted to any queue"
        if any(part.family.is_required and not part.is_searched_whole for part in self.parts):
            return f"there are too many different queues to cover depth {self.subject.depth}"
        gaps = (gap for o in self.outcomes() for n, gap in o.gaps.items() if name in (None, n))
        return next(gaps, self.stopped_by)


def violations_of(subject: Subject, key: Hashable, outcome: Outcome) -> list[Violation]:
    return [Violation(each, key, subject.plan.queues(each.busy)) for each in outcome.examples]


def _next_round(parts: Sequence[Part], allowance: int, *, errors_fail: bool) -> list[int]:
    """How many more cases each part gets. The work that one does not need goes to the others."""
    if not all(part.outcomes for part in parts):
        return [1] * len(parts)
    counts = [min(len(p.family.keys) - len(p.outcomes), GROWTH * len(p.outcomes)) for p in parts]
    needs = {
        n: part.work_per_case * len(part.family.keys)
        for n, part in enumerate(parts)
        if not part.is_searched_whole
    }
    weights = sum(parts[n].family.weight for n in needs)
    for n in sorted(needs, key=lambda n: needs[n] // parts[n].family.weight):
        part = parts[n]
        share = allowance * part.family.weight // weights
        limit = share // PART_AFTER_ERROR if errors_fail and part.has_error else share
        counts[n] = max(min(counts[n], (limit - part.spent) // part.work_per_case), 0)
        allowance -= max(min(share, needs[n]), part.spent)
        weights -= part.family.weight
    return counts


def cover(
    subject: Subject,
    searcher: Searcher,
    until: Callable[[Violation], bool] = lambda _: False,
    *,
    errors_fail: bool = False,
) -> Coverage:
    """Searches all that the depth stands for, or up to the round with a violation for `until`.

    Pass `errors_fail` if any error settles the verdict. Less work then goes into further ones.
    """
    plan, policy, everything = subject.plan, subject.policy.name, tuple(searcher.properties)
    parts = [
        Part(family, names)
        for family in plan.families(subject.depth)
        if (names := tuple(n for n in everything if n in (family.properties or everything)))
    ]
    coverage = Coverage(subject, parts)
    while any(counts := _next_round(parts, subject.allowance, errors_fail=errors_fail)):
        chosen = [
            (part, key)
            for part, count in zip(parts, counts, strict=True)
            for key in part.family.keys[len(part.outcomes) : len(part.outcomes) + count]
        ]
        searches = [Search(policy, part.properties, plan.case(key)) for part, key in chosen]
        # The largest cases come last, and start first so that no worker waits long for them.
        for (part, key), outcome in zip(chosen, searcher.run(searches[::-1])[::-1], strict=True):
            part.outcomes.append(outcome)
            coverage.violations += violations_of(subject, key, outcome)
        found = any(map(until, coverage.violations))
        coverage.stopped_by = "a violation ended the search" if found else searcher.budget.spent()
        if coverage.stopped_by:
            return coverage
    coverage.given = searcher.run(Search(policy, everything, scenario=s) for s in plan.given())
    for outcome in coverage.given:
        coverage.violations += violations_of(subject, None, outcome)
    return coverage
