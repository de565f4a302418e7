"""Properties, the causes of their violations, and findings."""

import builtins
import re
from collections.abc import Callable, Iterable
from typing import Any, Literal

from attrs import field, frozen

from schedcheck._base.references import running_module
from schedcheck._base.text import hyphenated
from schedcheck._search.goals import Witness
from schedcheck._search.plan import Plan
from schedcheck.plugin._mechanism import Mechanism

Severity = Literal["error", "warning", "notice"]
"""How much a finding matters, the worst first."""


@frozen
class Cause:
    """A way in which a property is broken. Its `code` never changes; the rest may.

    `sentence` says it in a few words that mention no name or number, and `explanation` in a few
    sentences. `function` is the scheduler's function concerned. Causes with the same `mechanism`
    share a title, upstream reports and an entry of the catalogue.
    A cause with a `kind` is that of every finding of the kind for which no other is named, and
    needs no sentence. `formerly` keeps earlier sentences, which files and claims may still hold.
    """

    code: str
    sentence: str = ""
    severity: Severity = "error"
    explanation: str = field(default="", kw_only=True)
    mechanism: Mechanism | None = field(default=None, kw_only=True)
    function: str = field(default="", kw_only=True)
    kind: str | None = field(default=None, kw_only=True)
    formerly: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def links(self) -> tuple[str, ...]:
        """The addresses of its mechanism's upstream reports."""
        return tuple(each.url for each in self.mechanism.reports) if self.mechanism else ()


def _stated_cause(model: Any, witness: Witness[Any, Any]) -> str:
    return witness.fault.cause


def _no_traits(model: Any, witness: Witness[Any, Any]) -> frozenset[str]:
    return frozenset()


def _causes(causes: Iterable[Cause]) -> tuple[Cause, ...]:
    return tuple(causes)


@frozen(cache_hash=True)
class Property:
    """A claim about every run of a scheduler.

    `plan(model)` says how to look for violations. `cause(model, witness)` gives the code of one
    of `causes`; by default it is the code that the fault carries. Findings are grouped by kind and
    cause. Shrinking keeps both, the first subject, and all that `traits(model, witness)` names.
    A property may read anything, so it is checked without the scheduler's reductions unless it
    is `reducible`: known to give the same verdicts with them.
    A finding with the same code as one of a property that this `overlaps` is the same harm, and is
    told once.
    """

    name: str
    claim: str
    plan: Callable[[Any], Plan]
    cause: Callable[[Any, Witness[Any, Any]], str] = _stated_cause
    by_default: bool = True
    reducible: bool = False
    causes: tuple[Cause, ...] = field(default=(), converter=_causes, kw_only=True)
    overlaps: tuple[str, ...] = field(default=(), kw_only=True)
    traits: Callable[[Any, Witness[Any, Any]], frozenset[str]] = field(
        default=_no_traits, kw_only=True
    )
    _made_in: str = field(init=False, factory=running_module, eq=False, repr=False)


def signature_of(checked: Property, model: Any, witness: Witness[Any, Any]) -> tuple[str, str]:
    """The violation's kind, and the code of its cause."""
    kind = witness.fault.kind
    if code := checked.cause(model, witness):
        return kind, code
    of_kind = (each.code for each in checked.causes if each.kind == kind)
    return kind, next(of_kind, None) or unnamed_cause(checked.name, kind).code


def cause_coded(
    checked: Property | None, code: str, sentence: str = "", severity: Severity = "error"
) -> Cause:
    """The property's cause of this code. `sentence` and `severity` are for one it does not list."""
    listed = (each for each in (checked.causes if checked else ()) if each.code == code)
    return next(listed, None) or Cause(code, sentence, severity)


def cause_worded(checked: Property | None, name: str, kind: str, sentence: str) -> Cause:
    """The cause in a file that has no code. `name` is the property's."""
    for each in checked.causes if checked else ():
        if each.kind in (None, kind) and sentence in (each.sentence, *each.formerly):
            return each
    return Cause(hyphenated(sentence), sentence) if sentence else unnamed_cause(name, kind)


def unnamed_cause(property_name: str, kind: str) -> Cause:
    """For a property that tells its findings apart only by their kind, as users' own do."""
    return Cause(hyphenated(f"{property_name} {kind}"))


@frozen
class Finding:
    """What a run shows: the property's name, and the names of those concerned."""

    property: str
    kind: str
    cause: Cause
    subjects: tuple[str, ...]

    @builtins.property
    def label(self) -> str:
        """`kind: cause`, in words."""
        return ": ".join(filter(None, (self.kind, self.cause.sentence)))

    def is_named_by(self, phrase: str) -> bool:
        """Whether this is the cause's code, or whole words of its label, now or formerly.

        A hyphen or an apostrophe ends a word, so "preemptor" is found in "the preemptor's queue".
        """
        not_inside_a_word = r"(?:(?<!\w)|(?!\w))"
        words = re.compile(not_inside_a_word + re.escape(phrase) + not_inside_a_word)
        former = (": ".join(filter(None, (self.kind, each))) for each in self.cause.formerly)
        return phrase == self.cause.code or any(map(words.search, (self.label, *former)))
