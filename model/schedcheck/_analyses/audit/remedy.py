"""One or two changes of settings that remove an audit's errors, checked by auditing again.

Changes are chosen against some of the workloads that showed the errors. If the new audit finds
others that get round them, those are added and the choice is made again. Some errors stay
whatever the settings, so the aim narrows to the first violated property if no mild change will do.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from attrs import evolve, frozen
from boltons.iterutils import chunked

from schedcheck._analyses.audit.choice import Changes, Chooser, applied
from schedcheck._analyses.audit.coverage import Coverage, Subject, Violation, cover, violations_of
from schedcheck._analyses.audit.searcher import Search, Searcher
from schedcheck.plugin import Scenario

EXAMPLES_PER_CAUSE, MOST_ATTEMPTS = 3, 8
# Shares of an audit's work. After the first, the aim narrows. After the second, the audit that is
# under way goes on to its end, whatever it finds.
WORK_FOR_ALL_ERRORS, WORK_FOR_ATTEMPTS = 0.2, 0.5
# Of the cases that had an error, so many are searched again before a new audit, a few at a time.
SUSPECTS, SUSPECTS_PER_ROUND = 16, 4


@frozen
class Remedy:
    """`after` is the audit of the input with the changes made, and `left` are its errors.

    If that audit has a gap, the remedy is not checked.
    """

    changes: Changes
    after: Coverage
    left: Sequence[Violation]

    @property
    def scenario(self) -> Scenario:
        return self.after.subject.scenario


def _some_of_each(violations: Iterable[Violation]) -> Iterator[Violation]:
    """A few for each cause, in different cases."""
    counts = Counter[str]()
    for each in {(each.code, each.key): each for each in violations}.values():
        counts[each.code] += 1
        if counts[each.code] <= EXAMPLES_PER_CAUSE:
            yield each


def _aims(
    errors: Sequence[Violation], properties: Iterable[str]
) -> list[Callable[[Violation], bool]]:
    """The errors to be rid of: all; the first violated property's and new causes; only its own."""
    violated, codes = {e.example.property_name for e in errors}, {e.code for e in errors}
    first = next(name for name in properties if name in violated)
    return [
        lambda each: True,
        lambda each: each.example.property_name == first or each.code not in codes,
        lambda each: each.example.property_name == first,
    ]


def _in_suspects(
    changed: Subject, searcher: Searcher, errors: Sequence[Violation]
) -> Iterator[list[Violation]]:
    """The violations that the cases of these errors have after the change, a few at a time."""
    suspects = dict.fromkeys((e.key, e.example.property_name) for e in errors if e.key is not None)
    cases = [(key, name, changed.plan.case(key)) for key, name in list(suspects)[:SUSPECTS]]
    for some in chunked([each for each in cases if each[2]], SUSPECTS_PER_ROUND):
        outcomes = searcher.run(
            Search(changed.policy.name, (name,), case) for _, name, case in some
        )
        pairs = zip(some, outcomes, strict=True)
        yield [
            each for (key, *_), outcome in pairs for each in violations_of(changed, key, outcome)
        ]


def find_remedy(
    coverage: Coverage,
    searcher: Searcher,
    matters: Callable[[Violation], bool],
    allowed: Callable[[Scenario], bool],
) -> Remedy | None:
    """For the violations that `matters` picks. `allowed` says which changed inputs may be offered.

    None if no change was found that removes a cause.
    """
    subject, start, attempts = coverage.subject, searcher.work, 0
    errors = list(filter(matters, coverage.violations))
    examples, aims = list(_some_of_each(errors)), _aims(errors, searcher.properties)

    def has_spent(share: float) -> bool:
        return searcher.work - start > share * subject.allowance

    def is_aimed_at(violation: Violation) -> bool:
        return matters(violation) and aims[0](violation)

    def ends_attempt(violation: Violation) -> bool:
        more = attempts < MOST_ATTEMPTS and not has_spent(WORK_FOR_ATTEMPTS)
        return more and is_aimed_at(violation)

    chooser, widest = Chooser(subject, searcher, is_aimed_at, allowed), aims[0]
    while True:
        if aims[0] is widest and has_spent(WORK_FOR_ALL_ERRORS):
            del aims[0]
        aimed, known = [*filter(is_aimed_at, examples)], [*filter(is_aimed_at, errors)]
        changes = chooser.choose(aimed, known, drastic=len(aims) == 1)
        if not changes:
            del aims[0]
            if aims:
                continue
            return None
        attempts += 1
        changed = Subject.of(applied(changes, subject.scenario), subject.policy, subject.depth)
        rounds = _in_suspects(changed, searcher, [*reversed(aimed), *known])
        found = next((each for each in rounds if any(map(is_aimed_at, each))), [])
        if not found or attempts >= MOST_ATTEMPTS:
            after = cover(changed, searcher, ends_attempt)
            found += after.violations
            if not any(map(ends_attempt, after.violations)):
                left = list(filter(matters, found))
                helps = {each.code for each in errors} - {each.code for each in left}
                return Remedy(changes, after, left) if helps else None
        # They are tried in the user's own configuration, with each choice of changes made.
        examples += [
            evolve(each, example=each.example.moved_to(subject.plan.restored(each.example.busy)))
            for each in _some_of_each(filter(matters, found))
        ]
