"""Which findings count as the same."""

GRADES = ("inescapable", "escapable")

Mechanism = tuple[str, str]
"""A kind and a cause's code. Escapable and inescapable loops of one cause are one mechanism."""


def mechanism(kind: str, code: str) -> Mechanism:
    return "" if kind in GRADES else kind, code
