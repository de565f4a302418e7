"""The answer to one question: does this property hold under this policy?"""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from attrs import evolve, field, frozen

from schedcheck._findings.counterexample import Counterexample
from schedcheck.plugin import Policy

Verdict = Literal["holds", "violated", "undecided"]


@frozen(kw_only=True)
class Result:
    """`gap` says why `scope` was not wholly covered, if it was not.

    `vacuous` says why nothing relevant could ever happen. A `sampled` result comes from random
    scenarios, so it never holds. `notes` are further sentences, and `details` further JSON.
    """

    property_name: str
    policy: Policy
    scope: str
    assumptions: tuple[str, ...] = ()
    states: int = 0
    counterexamples: tuple[Counterexample, ...] = ()
    gap: str | None = None
    vacuous: str | None = None
    sampled: bool = False
    notes: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(factory=dict, hash=False)

    @property
    def verdict(self) -> Verdict:
        if self.counterexamples:
            return "violated"
        return "undecided" if self.gap or self.sampled else "holds"

    def _assuming(self, assumptions: Iterable[str]) -> "Result":
        return evolve(self, assumptions=(*assumptions, *self.assumptions))

    def __str__(self) -> str:
        remark = {"holds": self.vacuous and f"vacuously: {self.vacuous}", "undecided": self.gap}
        because = f" ({text})" if (text := remark.get(self.verdict)) else ""
        return f"{self.property_name} on {self.policy.name}: {self.verdict}{because}"

    def to_json(self) -> dict[str, Any]:
        return {
            "property": self.property_name,
            "system": self.policy.system,
            "release": self.policy.release,
            "policy": self.policy.name,
            "verdict": self.verdict,
            "states": self.states,
            "scope": self.scope,
            "assumptions": list(self.assumptions),
            "vacuous": self.verdict == "holds" and self.vacuous is not None,
            "reason": self.vacuous if self.verdict == "holds" else self.gap,
            "notes": list(self.notes),
            "findings": [each._brief for each in self.counterexamples],
            **self.details,
        }


def exit_status(results: Iterable[Result]) -> int:
    verdicts = {result.verdict for result in results}
    return 1 if "violated" in verdicts else 3 if "undecided" in verdicts else 0


def told_already(results: Iterable[Result]) -> dict[str, Counterexample]:
    """For the id of each finding that repeats the harm of another property's, that other one."""
    findings = [(r.property_name, each) for r in results for each in r.counterexamples]
    first = {(name, each.code): each for name, each in reversed(findings)}
    return {
        found.id: first[other, found.code]
        for _, found in findings
        for other in (found._property.overlaps if found._property else ())
        if (other, found.code) in first
    }
