"""Fair-sharing shares. Kueue: `dominantResourceShare`."""

from fractions import Fraction
from typing import NamedTuple

from schedcheck.kueue._scheduler.cache import Usage


class Share(NamedTuple):
    """A weighted dominant share, in thousandths. Shares compare with `<` and `==`.

    Whoever borrows with a weight of zero is `unbounded`, and above all who do not.
    """

    unbounded: bool
    value: float


NO_SHARE = Share(False, 0)


def precise_share(usage: Usage, node: int) -> Share:
    """From v0.14: floating point, in Kueue's order of operations, so that ties break alike."""
    ratios = [borrowed * 1000 / lendable for borrowed, lendable in usage.borrowed(node)]
    if not ratios:
        return NO_SHARE
    ratio = max(float(each) if isinstance(each, Fraction) else each for each in ratios)
    weight = usage.layout.nodes[node].weight
    return Share(False, ratio / float(weight)) if weight else Share(True, ratio)


def rounded_share(usage: Usage, node: int) -> Share:
    """v0.10: whole thousandths, and a weight of zero is unbounded even without borrowing."""
    weight = usage.layout.nodes[node].weight
    if not weight and usage.layout.parent[node] is not None:
        return Share(True, 0)
    ratios = [borrowed * 1000 // lendable for borrowed, lendable in usage.borrowed(node)]
    return Share(False, max(ratios) // weight) if ratios else NO_SHARE
