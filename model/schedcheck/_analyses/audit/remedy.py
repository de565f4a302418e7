"""A few changes of settings that remove an audit's errors, checked by auditing again.

Changes are chosen against some of the workloads that showed the errors. If the new audit finds
others that get round them, those are added and the choice is made again.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from attrs import evolve, frozen

from schedcheck._analyses.audit.coverage import Coverage, Subject, Violation, cover, violations_of
from schedcheck._analyses.audit.searcher import Search, Searcher
from schedcheck._base.errors import InputError
from schedcheck.plugin import Change, Scenario

MOST_CHANGES, MOST_ATTEMPTS, EXAMPLES_PER_CAUSE = 3, 8, 2
# No attempt begins after this share of an audit's work. The one that succeeds takes a whole share.
WORK_FOR_ATTEMPTS = 0.6
CASES_PER_ROUND, MOST_CASES_FIRST, MOST_QUEUES_TOLD_APART = 4, 24, 8

Changes = tuple[Change, ...]


@frozen
class Remedy:
    """`scenario` is the input with the changes made, and `after` its audit, if that was completed.

    Without one, `removes` holds only for the `examples` that the changes were tried on.
    """

    changes: Changes
    scenario: Scenario
    removes: frozenset[str]
    examples: int
    after: Coverage | None = None


def _applied(changes: Iterable[Change], scenario: Scenario) -> Scenario:
    for each in changes:
        scenario = each.apply(each.queues, scenario)
    return scenario


def _some_of_each(violations: Iterable[Violation]) -> Iterator[Violation]:
    """A few for each cause, in different cases."""
    counts = Counter[str]()
    seen = set()
    for each in violations:
        if counts[each.code] < EXAMPLES_PER_CAUSE and (each.code, each.key) not in seen:
            counts[each.code] += 1
            seen.add((each.code, each.key))
            yield each


class _Finder:
    def __init__(
        self,
        coverage: Coverage,
        searcher: Searcher,
        matters: Callable[[Violation], bool],
        allowed: Callable[[Scenario], bool],
    ) -> None:
        self._subject, self._searcher, self._matters = coverage.subject, searcher, matters
        self._allowed = allowed
        self._errors = [each for each in coverage.violations if matters(each)]
        self._codes = frozenset(each.code for each in self._errors)
        self._examples = list(_some_of_each(self._errors))

    def _changed(self, changes: Changes) -> Subject | None:
        """None if the scheduler would not accept it."""
        subject = self._subject
        try:
            return Subject.of(_applied(changes, subject.scenario), subject.policy, subject.depth)
        except InputError:
            return None

    def _left(
        self, choices: Sequence[Changes], examples: Sequence[Violation]
    ) -> list[list[Violation]]:
        """For each choice, the errors that the examples still show. One left undecided stays."""
        outcomes = iter(
            self._searcher.run(
                Search.again(each, _applied(changes, each.busy), self._subject.policy)
                for changes in choices
                for each in (violation.example for violation in examples)
            )
        )
        left: list[list[Violation]] = []
        for _ in choices:
            left.append([])
            for old, outcome in zip(examples, outcomes, strict=False):
                seen = [old] if outcome.gaps else violations_of(self._subject, old.key, outcome)
                left[-1] += {each.code: each for each in seen if self._matters(each)}.values()
        return left

    def _harm(self, left: Sequence[Violation]) -> tuple[int, int]:
        """First the causes that the audit did not have, since a remedy must not bring any."""
        codes = {each.code for each in left}
        return len(codes - self._codes), len(codes)

    def _greedy(self, candidates: Sequence[Change]) -> tuple[Changes, list[Violation]]:
        """Adds the change that helps the most, as long as one helps."""
        chosen: Changes = ()
        left = self._examples
        while left and len(chosen) < MOST_CHANGES:
            taken = {each.setting for each in chosen}
            choices = [(*chosen, each) for each in candidates if each.setting not in taken]
            results = zip(choices, self._left(choices, left), strict=True)
            best = min(results, key=lambda pair: len(pair[1]), default=(chosen, left))
            if len(best[1]) >= len(left):
                break
            chosen, (left,) = best[0], self._left([best[0]], self._examples)
        return chosen, left

    def _choose(self) -> tuple[Changes, frozenset[str]]:
        """The changes, and the causes that they leave. Invasive ones must do better to be taken."""
        subject = self._subject
        queues = {queue for each in (*self._errors, *self._examples) for queue in each.queues}
        # Among many queues the known errors are a sample, and do not show which are safe.
        if many := len(self._groups(sorted(queues))) > MOST_QUEUES_TOLD_APART:
            queues = {each for queue in queues for each in subject.plan.neighbours(queue)}
        candidates = [
            each
            for each in sorted(subject.plan.changes(queues), key=lambda each: each.rank)
            if self._allowed(_applied([each], subject.scenario))
        ]
        best: tuple[Changes, list[Violation]] = (), self._examples
        for rank in sorted({each.rank for each in candidates}):
            found = self._greedy([each for each in candidates if each.rank <= rank])
            codes = {each.code for each in found[1]}
            if codes < self._codes and (not best[0] or self._harm(found[1]) < self._harm(best[1])):
                best = found
            if not best[1]:
                break
        staying = frozenset(each.code for each in best[1])
        return self._narrowed(best[0], staying, by_queue=not many), staying

    def _narrowed(self, changes: Changes, staying: frozenset[str], *, by_queue: bool) -> Changes:
        """Without each change that no known error needs, and `by_queue` each such queue of one."""
        distinct = {(e.code, e.queues): e for e in reversed(self._errors) if e.code not in staying}
        examples = [*distinct.values(), *(e for e in self._examples if e.code not in staying)]

        def suffices(choice: Changes, among: Sequence[Violation]) -> bool:
            batches = (
                among[n : n + CASES_PER_ROUND] for n in range(0, len(among), CASES_PER_ROUND)
            )
            return all(e.code in staying for b in batches for e in self._left([choice], b)[0])

        for change in changes:
            if suffices(rest := tuple(each for each in changes if each is not change), examples):
                changes = rest
        # An example speaks only for the queues of its own workloads, not for identical ones.
        for place in range(len(changes) if by_queue else 0):
            for group in self._groups(changes[place].queues):
                fewer = tuple(queue for queue in changes[place].queues if queue not in group)
                narrower = evolve(changes[place], queues=fewer)
                choice = (*changes[:place], narrower, *changes[place + 1 :])
                if fewer and suffices(choice, [each for each in examples if each.queues & group]):
                    changes = choice
        return changes

    def _groups(self, queues: Sequence[str]) -> list[frozenset[str]]:
        """The queues, with identical ones together."""
        return list(dict.fromkeys(map(self._subject.plan.identical, queues)))

    def _check(
        self, changed: Subject, staying: frozenset[str]
    ) -> tuple[Coverage | None, list[Violation]]:
        """The new audit, or else errors that get round the changes. Cases that had one go first."""

        def gets_round(violation: Violation) -> bool:
            return self._matters(violation) and violation.code not in staying

        suspects = dict.fromkeys(
            (each.key, each.example.property_name)
            for each in (*reversed(self._examples), *self._errors)
            if each.key is not None and each.code not in staying
        )
        cases = [(key, name) for key, name in suspects if changed.plan.case(key)]
        for start in range(0, min(len(cases), MOST_CASES_FIRST), CASES_PER_ROUND):
            some, policy = cases[start : start + CASES_PER_ROUND], changed.policy.name
            outcomes = self._searcher.run(
                Search(policy, (name,), changed.plan.case(key)) for key, name in some
            )
            pairs = zip(some, outcomes, strict=True)
            seen = [each for (key, _), o in pairs for each in violations_of(changed, key, o)]
            if found := list(filter(gets_round, seen)):
                return None, found
        after = cover(changed, self._searcher, gets_round)
        found = list(filter(gets_round, after.violations))
        return None if found or after.gap() else after, found

    def remedy(self) -> Remedy | None:
        searcher, plan = self._searcher, self._subject.plan
        limit = searcher.work + WORK_FOR_ATTEMPTS * self._subject.allowance
        for attempt in range(MOST_ATTEMPTS + 1):
            changes, staying = self._choose()
            if not changes or (changed := self._changed(changes)) is None:
                return None
            remedy = Remedy(changes, changed.scenario, self._codes - staying, len(self._examples))
            if attempt == MOST_ATTEMPTS or (attempt and searcher.work > limit):
                break
            after, found = self._check(changed, staying)
            if not found:
                return evolve(remedy, after=after)
            # They are tried in the user's own configuration, with each choice of changes made.
            for each in _some_of_each(found):
                busy = plan.restored(each.example.busy)
                self._examples.append(evolve(each, example=each.example.moved_to(busy)))
        return remedy


def find_remedy(
    coverage: Coverage,
    searcher: Searcher,
    matters: Callable[[Violation], bool],
    allowed: Callable[[Scenario], bool],
) -> Remedy | None:
    """For the violations that `matters` picks. `allowed` says which changed inputs may be offered.

    None if no changes were found that remove a cause without bringing another.
    """
    return _Finder(coverage, searcher, matters, allowed).remedy()
