"""Typed access to an object's fields. Every error names the file, object, field and cause."""

from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from attrs import frozen

from schedcheck._base.errors import InputError
from schedcheck._base.quantity import Amount, parse_quantity
from schedcheck._k8s.documents import Document
from schedcheck._k8s.syntax import unrendered

_INT32 = 2**31
_INT64 = 2**63
_NOUNS: dict[type, str] = {dict: "a mapping", list: "a list"}


def shown(value: Any) -> str:
    """A user's value, short and free of control characters."""
    if isinstance(value, bool):
        return str(value).lower()
    text = _NOUNS.get(type(value)) or repr(value)
    return text if len(text) <= 80 else f"{text[:76]}..."


def _plain(text: str) -> str:
    return text if text.isprintable() and len(text) <= 320 else shown(text)


def closest(word: str, known: Collection[str], cutoff: float = 0.6) -> str | None:
    """The known word that is most like this one, if any is near enough."""
    lowered = {each.lower(): each for each in known}
    matches = get_close_matches(word.lower()[:320], lowered, n=1, cutoff=cutoff)
    return lowered[matches[0]] if matches else None


def hint(word: str, known: Collection[str]) -> str:
    """The end of a message about a word that is not among the known ones."""
    if match := closest(word, known):
        return f"; did you mean {match}?"
    return f"; expected one of {', '.join(known)}" if 0 < len(known) <= 12 else ""


@frozen
class Field:
    """A place in a document. A field that is absent or null has the value None.

    `Field.of(document)["spec"]["count"].integer(1)` reads one with its default; without a
    default the field is required. Iterating gives a list's items, and nothing for an absent one.
    """

    document: Document
    path: str
    value: Any

    @staticmethod
    def of(document: Document) -> "Field":
        return Field(document, "", document.content)

    @property
    def present(self) -> bool:
        return self.value is not None

    @property
    def owner(self) -> str:
        """The object, as in `LocalQueue team-a/main`."""
        metadata = self.document.content.get("metadata")
        metadata = metadata if isinstance(metadata, Mapping) else {}
        parts = metadata.get("namespace"), metadata.get("name") or metadata.get("generateName")
        name = "/".join(part for part in parts if part and isinstance(part, str))
        return _plain(f"{self.document.kind} {name}".strip())

    def located(self, cause: str) -> str:
        parts = self.document.source, self.owner, _plain(self.path), cause
        return ": ".join(part for part in parts if part)

    def error(self, cause: str) -> InputError:
        return InputError(self.located(cause))

    def _expected(self, what: str) -> InputError:
        if not self.present:
            return self.error("is required")
        cause = unrendered(self.value) if isinstance(self.value, str) else None
        return self.error(cause or f"expected {what}, found {shown(self.value)}")

    def _mapping(self) -> Mapping[str, Any]:
        if isinstance(self.value, Mapping):
            return self.value
        if self.present:
            raise self._expected("a mapping")
        return {}

    def __getitem__(self, key: str) -> "Field":
        path = f"{self.path}.{key}" if self.path else key
        return Field(self.document, path, self._mapping().get(key))

    def __iter__(self) -> Iterator["Field"]:
        if self.present and not isinstance(self.value, list):
            raise self._expected("a list")
        for index, item in enumerate(self.value or ()):
            yield Field(self.document, f"{self.path}[{index}]", item)

    def some(self) -> list["Field"]:
        """The items of a list that must not be empty."""
        if items := list(self):
            return items
        raise self.error("needs at least one item")

    def entries(self) -> list[tuple[str, "Field"]]:
        """A mapping whose keys the user chooses."""
        for key in self._mapping():
            if not self.document.literal and (cause := unrendered(key)):
                raise self.error(cause)
        return [(key, self[key]) for key in self._mapping()]

    def only(self, names: str) -> "Field":
        """This mapping, provided that it has no fields but these, given with spaces between."""
        known = names.split()
        for key in self._mapping():
            if key not in known:
                raise self[key].error(unrendered(key) or f"unknown field{hint(key, known)}")
        return self

    def text(self, default: str | None = None) -> str:
        """Empty text counts as absent, as it does for the API server."""
        if self.value is None or self.value == "":
            if default is None:
                raise self.error("is required")
            return default
        if isinstance(self.value, int | float):
            raise self.error(f"expected text, found {shown(self.value)}; put it in quotes")
        if not isinstance(self.value, str) or (
            not self.document.literal and unrendered(self.value)
        ):
            raise self._expected("text")
        return self.value

    def choice(self, allowed: Collection[str], default: str | None = None) -> str:
        value = self.text(default)
        if value != default and value not in allowed:
            raise self.error(f"unknown value {shown(value)}{hint(value, allowed)}")
        return value

    def boolean(self, default: bool | None = None) -> bool:
        value = self.value if self.present else default
        if not isinstance(value, bool):
            raise self._expected("true or false")
        return value

    def integer(self, default: int | None = None, *, minimum: int = -_INT32) -> int:
        value = self.value if self.present else default
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if isinstance(value, bool) or not isinstance(value, int):
            raise self._expected("a whole number")
        if not minimum <= value < _INT32:
            raise self.error(f"must be from {minimum} to {_INT32 - 1}, not {shown(value)}")
        return value

    def quantity(self, default: Amount | None = None) -> Amount:
        """A Kubernetes quantity that is not negative."""
        value = self.value if self.present else default
        try:
            if isinstance(value, bool) or not isinstance(value, str | int | float):
                raise InputError
            amount = parse_quantity(value)
        except InputError:
            raise self._expected("a quantity such as 2, 500m or 4Gi") from None
        if not 0 <= amount < _INT64:
            raise self.error(f"must be from 0 to 2^63 - 1, not {shown(value)}")
        return amount

    def quantities(self) -> dict[str, Amount]:
        return {name: each.quantity() for name, each in self.entries()}

    def labels(self) -> dict[str, str]:
        return {name: each.text("") for name, each in self.entries()}
