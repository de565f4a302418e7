"""Choosing changes of settings by what they do to some examples of an audit's errors."""

from collections.abc import Callable, Collection, Iterable, Sequence

from attrs import evolve, frozen

from schedcheck._analyses.audit.coverage import Subject, Violation, violations_of
from schedcheck._analyses.audit.searcher import Search, Searcher
from schedcheck.plugin import Change, Scenario

# How many of the most helpful changes are tried with a second one.
PAIRED = 3

Changes = tuple[Change, ...]


def applied(changes: Iterable[Change], scenario: Scenario) -> Scenario:
    for each in changes:
        scenario = each.apply(each.queues, scenario)
    return scenario


@frozen
class Chooser:
    """For the violations that `matter`. `allowed` says which changed inputs may be offered."""

    subject: Subject
    searcher: Searcher
    matter: Callable[[Violation], bool]
    allowed: Callable[[Scenario], bool]

    def left(
        self, choices: Sequence[Changes], examples: Sequence[Violation]
    ) -> list[list[Violation]]:
        """For each choice, the errors that the examples still show. One left undecided stays."""
        subject = self.subject
        outcomes = iter(
            self.searcher.run(
                Search.again(each.example, applied(changes, each.example.busy), subject.policy)
                for changes in choices
                for each in examples
            )
        )
        left: list[list[Violation]] = [[] for _ in choices]
        for own in left:
            for old, outcome in zip(examples, outcomes, strict=False):
                seen = [old] if outcome.gaps else violations_of(subject, old.key, outcome)
                own += list(filter(self.matter, seen))[:1]
        return left

    def choose(
        self, examples: Sequence[Violation], known: Sequence[Violation], *, drastic: bool
    ) -> Changes:
        """The mildest changes that remove all `examples`, in the queues that any `known` needs."""
        plan = self.subject.plan
        named = {queue for each in (*known, *examples) for queue in each.queues}
        queues = {queue for group in self._groups(named) for queue in group}
        candidates = [
            each
            for each in sorted(plan.changes(queues), key=lambda each: each.rank)
            if self.allowed(applied([each], self.subject.scenario))
        ]
        mild = [each for each in candidates if not each.is_drastic]
        tiers = (mild, candidates) if drastic else (mild,)
        for choices in (each for tier in tiers for each in self._choices(tier, examples)):
            if whole := [each for each, left in choices if not left]:
                best = min(whole, key=lambda changes: sum(each.rank for each in changes))
                distinct = {(each.code, each.queues): each for each in reversed(known)}
                return self._narrowed(best, [*examples, *distinct.values()])
        return ()

    def _choices(
        self, candidates: Sequence[Change], examples: Sequence[Violation]
    ) -> Iterable[Iterable[tuple[Changes, list[Violation]]]]:
        """Single changes, and then pairs with each of the most helpful, with what they leave."""
        singles: list[Changes] = [(each,) for each in candidates]
        results = list(zip(singles, self.left(singles, examples), strict=True))
        yield results
        for (first,), left in sorted(results, key=lambda pair: len(pair[1]))[:PAIRED]:
            pairs: list[Changes] = [(first, b) for b in candidates if b.setting != first.setting]
            pairs = [p for p, rest in zip(pairs, self.left(pairs, left), strict=True) if not rest]
            yield zip(pairs, self.left(pairs, examples), strict=True)

    def _narrowed(self, changes: Changes, examples: Sequence[Violation]) -> Changes:
        """Without each queue in which no example needs a change."""
        for place in range(len(changes)):
            for group in self._groups(changes[place].queues):
                fewer = tuple(queue for queue in changes[place].queues if queue not in group)
                choice = (
                    *changes[:place],
                    evolve(changes[place], queues=fewer),
                    *changes[place + 1 :],
                )
                concerned = (each for each in examples if each.queues & group)
                if fewer and not any(self.left([choice], [each])[0] for each in concerned):
                    changes = choice
        return changes

    def _groups(self, queues: Collection[str]) -> list[frozenset[str]]:
        """The queues, each with those that have to change along with it."""
        return list(dict.fromkeys(map(self.subject.plan.similar, sorted(queues))))
