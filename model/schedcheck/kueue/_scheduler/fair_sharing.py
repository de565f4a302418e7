"""Fair-sharing shares. Kueue: `dominantResourceShare`."""

from fractions import Fraction
from math import ceil
from typing import NamedTuple

from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.plugin import Amount


class Share(NamedTuple):
    """A weighted dominant share, in thousandths. Shares compare with `<` and `==`.

    Whoever borrows with a weight of zero is `unbounded`, and above all who do not.
    """

    unbounded: bool
    value: float


NO_SHARE = Share(False, 0)


def precise_share(usage: Usage, node: int) -> Share:
    """In floating point, in Kueue's order of operations, so that ties break alike."""
    ratios = [borrowed * 1000 / lendable for borrowed, lendable in usage.borrowed(node)]
    if not ratios:
        return NO_SHARE
    ratio = max(float(each) if isinstance(each, Fraction) else each for each in ratios)
    weight = usage.layout.nodes[node].weight
    return Share(False, ratio / float(weight)) if weight else Share(True, ratio)


def _in_thousandths(weight: Amount) -> Amount:
    """Rounded up, as by Kubernetes' `MilliValue`."""
    return weight if isinstance(weight, int) else Fraction(ceil(weight * 1000), 1000)


def rounded_share(usage: Usage, node: int) -> Share:
    """In whole thousandths, so that a small borrower may have none.

    It is negative for a node that is above its quota where nothing can be lent.
    """
    if not borrows(usage, node):
        return NO_SHARE
    weight = _in_thousandths(usage.layout.nodes[node].weight)
    if not weight:
        return Share(True, 0)
    ratios = [borrowed * 1000 // lendable for borrowed, lendable in usage.borrowed(node)]
    return Share(False, max(ratios) // weight if ratios else -(1 // weight))


def positive_rounded_share(usage: Usage, node: int) -> Share:
    """In whole thousandths, and at least one for whoever borrows."""
    share = rounded_share(usage, node)
    return max(share, Share(False, 1)) if borrows(usage, node) else share


def flat_share(usage: Usage, node: int) -> Share:
    """In whole thousandths, and a weight of zero is unbounded even without borrowing."""
    weight = _in_thousandths(usage.layout.nodes[node].weight)
    if not weight and usage.layout.parent[node] is not None:
        return Share(True, 0)
    ratios = [borrowed * 1000 // lendable for borrowed, lendable in usage.borrowed(node)]
    return Share(False, max(ratios) // weight) if ratios else NO_SHARE


def borrows(usage: Usage, node: int) -> bool:
    """As in a share, what it holds of a quota that has been withdrawn does not count."""
    layout = usage.layout
    stated = (fr for fr, nodes in enumerate(layout.with_quota) if node in nodes)
    return layout.parent[node] is not None and usage.borrows(node, stated)


def has_rounded_share(usage: Usage, node: int) -> bool:
    return rounded_share(usage, node) != NO_SHARE


def has_precise_share(usage: Usage, node: int) -> bool:
    return any(usage.borrowed(node))
