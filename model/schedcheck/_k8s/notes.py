"""What is learnt while reading, besides the scenario: refusals, assumptions and warnings."""

from collections.abc import Sequence

from attrs import Factory, define

from schedcheck._base.errors import InputError
from schedcheck._k8s.fields import Field

_LISTED = 10


def listed(names: Sequence[str]) -> str:
    """The first few names with commas between, and how many more there are."""
    more = len(names) - _LISTED
    return ", ".join(names[:_LISTED]) + (f" and {more} more" if more > 0 else "")


@define
class Notes:
    """Assumptions name objects but never files, since counterexamples repeat them."""

    warnings: list[str] = Factory(list)
    _refusals: dict[str, list[Field]] = Factory(dict)
    _assumed: dict[str, dict[str, None]] = Factory(dict)

    def warn(self, field: Field, text: str) -> None:
        self.warnings.append(field.located(text))

    def assume(self, field: Field, text: str) -> None:
        self._assumed.setdefault(text, {})[field.owner] = None

    def refuse(self, field: Field, what: str, instead: str) -> None:
        """`instead` says what the model does if the user chooses to go on."""
        self._refusals.setdefault(what, []).append(field)
        self.assume(field, f"{what} is not modelled; {instead}")

    def raise_refusals(self) -> None:
        lines = [
            first.located(f"{what} is not modelled" + (f" ({len(rest)} more)" if rest else ""))
            for what, (first, *rest) in self._refusals.items()
        ]
        if lines:
            advice = "Pass --assume to go on; every verdict then states what was assumed."
            raise InputError("\n".join([*lines, advice]))

    def assumptions(self) -> list[str]:
        return [f"{text} ({listed(list(owners))})" for text, owners in self._assumed.items()]
