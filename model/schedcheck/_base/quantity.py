"""Kubernetes quantities as exact numbers."""

import math
import re
from fractions import Fraction

from schedcheck._base.errors import InputError

Amount = int | Fraction
"""An exact amount of a resource, in Kubernetes' units."""

_BINARY = {f"{prefix}i": 1024 ** (power + 1) for power, prefix in enumerate("KMGTPE")}
_DECIMAL = {
    prefix: Fraction(1000) ** (power - 3)
    for power, prefix in enumerate(["n", "u", "m", "", "k", "M", "G", "T", "P", "E"])
}
_QUANTITY = re.compile(
    r"([+-]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30}))(?:[eE]([+-]?\d{1,2})|([KMGTPE]i|[numkMGTPE]?))",
    re.ASCII,
)


def exact(value: Fraction) -> Amount:
    """Whole numbers as `int`, which is many times faster than `Fraction`."""
    return value.numerator if value.denominator == 1 else value


def parse_quantity(value: str | float | Amount) -> Amount:
    """`"500m"` is 1/2 and `"1Ki"` is 1024. An exact number is returned as it is."""
    if isinstance(value, Fraction):
        return exact(value)
    if not isinstance(value, str | float):
        return value
    match = _QUANTITY.fullmatch(str(value).strip())
    if not match:
        raise InputError(f"{value!r} is not a Kubernetes quantity, such as 2, 500m or 4Gi")
    number, exponent, suffix = match.groups()
    scale = Fraction(10) ** int(exponent) if exponent else _BINARY.get(suffix) or _DECIMAL[suffix]
    return exact(Fraction(number) * scale)


def round_up(resource: str, amount: Amount) -> Amount:
    """The amount as schedulers count it: CPU in thousandths, anything else in whole units."""
    if not isinstance(amount, Fraction):
        return amount
    parts = 1000 if resource == "cpu" else 1
    return exact(Fraction(math.ceil(amount * parts), parts))


def format_quantity(amount: Amount, resource: str = "") -> str:
    """The usual spelling: `250m`, `3`, or `4Gi` for a resource that is measured in bytes."""
    if amount.denominator != 1:
        suffix = next((s for s in "mu" if (amount / _DECIMAL[s]).denominator == 1), "n")
        return f"{math.ceil(amount / _DECIMAL[suffix])}{suffix}"
    if amount and any(word in resource for word in ("memory", "storage", "hugepages")):
        scales = sorted((_BINARY | _DECIMAL).items(), key=lambda item: -item[1])
        return next(f"{amount // scale}{s}" for s, scale in scales if amount % scale == 0)
    return str(amount)
