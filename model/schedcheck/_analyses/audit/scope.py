"""What an audit has searched, in words and in numbers."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from attrs import frozen

from schedcheck._analyses.audit.coverage import Coverage, Part
from schedcheck._base.text import counted
from schedcheck.plugin import Audit


@frozen
class _Searched:
    """The cases of a part whose search ended."""

    part: Part
    keys: list[Hashable]
    every_size: int

    @property
    def is_whole(self) -> bool:
        family = self.part.family
        return family.is_listed_whole and len(self.keys) == len(family.keys)

    def __str__(self) -> str:
        family, done = self.part.family, len(self.keys)
        total = f"{'' if family.is_listed_whole else 'over '}{len(family.keys):,}"
        cases = f"all {total} cases" if self.is_whole else f"{done:,} of {total} cases"
        if self.is_whole and done == 1:
            cases = "the only case"
        sizes = f"every size in {self.every_size:,} of them and sampled sizes in the rest"
        sizes = {0: "sampled sizes", done: "every size"}.get(self.every_size, sizes)
        return f"{cases}, {sizes}"

    def covers(self, other: "_Searched") -> bool:
        """A workload need not be submitted, so larger cases hold the smaller ones."""
        mine, theirs = self.part.family, other.part.family
        larger = mine.requests == theirs.requests and mine.workloads > theirs.workloads
        return larger and self.is_whole and self.every_size == len(self.keys)


def _searched(coverage: Coverage, name: str | None) -> Iterator[_Searched]:
    for part in coverage.parts:
        pairs = zip(part.family.keys, part.outcomes, strict=False)
        ended = [(key, outcome) for key, outcome in pairs if not outcome.gaps]
        if ended and name in (None, *part.properties):
            yield _Searched(part, [key for key, _ in ended], sum(o.every_size for _, o in ended))


def _line(plan: Audit, same: Sequence[_Searched], everything: int) -> str:
    """One family, which may have been searched further for some properties than for others."""
    family = same[0].part.family
    told = {str(each): each.part.properties for each in same}
    texts = list(told)
    if len(told) > 1 or sum(len(each.part.properties) for each in same) < everything:
        texts = [
            f"{text} for {names[0] if len(names) == 1 else 'the other properties'}"
            for text, names in told.items()
        ]
    resources = ", ".join(plan.resources([key for each in same for key in each.keys]))
    workloads = counted(family.workloads, "workload")
    return f"{workloads} {family.requests} ({resources}): {'; '.join(texts)}"


def scope_lines(coverage: Coverage, name: str | None = None) -> list[str]:
    """A heading and a line for each family, for one property or for them all."""
    searched = list(_searched(coverage, name))
    if not searched:
        return ["no case in full"]
    names = {name} if name else {each for part in coverage.parts for each in part.properties}
    families: dict[tuple[int, str], list[_Searched]] = {}
    for each in searched:
        larger = {n for other in searched if other.covers(each) for n in other.part.properties}
        if not larger >= names.intersection(each.part.properties):
            family = each.part.family
            families.setdefault((family.workloads, family.requests), []).append(each)
    plan = coverage.subject.plan
    where = plan.scope([key for each in searched for key in each.keys])
    lines = [_line(plan, same, 0 if name else len(names)) for same in families.values()]
    ended = [not each.gaps for each in coverage.given]
    given = ["some of " * (not all(ended)) + "the input's own workloads"] * any(ended)
    return [f"every order of events for workloads that run once, {where}", *lines, *given]


def scope_details(coverage: Coverage, name: str) -> dict[str, Any]:
    return {
        "depth": coverage.subject.depth,
        "covered": [
            {
                "workloads": each.part.family.workloads,
                "requests": each.part.family.requests,
                "resources": coverage.subject.plan.resources(each.keys),
                "cases": len(each.keys),
                "casesWithEverySize": each.every_size,
                "whole": each.is_whole,
            }
            for each in _searched(coverage, name)
        ],
    }
