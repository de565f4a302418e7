"""Why the scheduler decided as it did. Notes are taken only when a trace is explained."""

from attrs import frozen

from schedcheck.kueue._scheduler.cache import Share
from schedcheck.plugin import Amount


@frozen
class Shortage:
    """One resource of one flavor had no room. `ever` is the room in an empty cluster."""

    slot: int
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
    """A candidate for preemption was taken under `rule`, or spared if that is None."""

    candidate: int
    rule: str | None
    shares: Shares | None = None


@frozen
class PutBack:
    """A victim turned out not to be needed."""

    candidate: int


Note = Shortage | Weighed | PutBack
