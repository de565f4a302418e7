"""Why the scheduler decided as it did. Notes are taken only when a trace is explained."""

from attrs import define, field, frozen

from schedcheck.kueue._scheduler.fair_sharing import Share
from schedcheck.kueue._scheduler.layout import Demand
from schedcheck.kueue._scheduler.views import Entry
from schedcheck.plugin import Amount


@frozen
class Shortage:
    """One resource of one flavor had no room. `ever` is the room in an empty cluster."""

    flavor_resource: int
    amount: Amount
    available: Amount
    ever: Amount


@frozen
class Shares:
    """The shares of two sibling nodes that a fair-sharing strategy compared."""

    preemptor_node: int
    victim_node: int
    preemptor: Share
    victim_before: Share
    victim_after: Share


@frozen
class Weighed:
    """A candidate for preemption was taken under `rule`, or spared if that is None.

    It was taken `by_policy` if the release's own rules would have spared it.
    """

    candidate: int
    rule: str | None
    shares: Shares | None = None
    by_policy: bool = False


@frozen
class PutBack:
    """A victim turned out not to be needed."""

    candidate: int


Note = Shortage | Weighed | PutBack


@define
class CycleNotes:
    """Per head: its reasons, how it compared with each later head, and what it held back."""

    reasons: dict[int, list[Note]] = field(factory=dict)
    contests: dict[tuple[int, int], tuple[Entry, Entry]] = field(factory=dict)
    held_back: dict[int, Demand] = field(factory=dict)
