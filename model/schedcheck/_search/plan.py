"""What to search, and for what."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from attrs import field, frozen

from schedcheck._search.goals import Goal
from schedcheck._search.system import System


@frozen
class Plan:
    """How to look for a property's violations in one model.

    `system` is the model, or the model `Monitored`. The verdict is vacuous, for the reason
    `idle`, if `relevant(state, move)` is true of no transition.
    """

    system: System[Any, Any]
    goals: Sequence[Goal[Any, Any]]
    relevant: Callable[[Any, Any], bool]
    idle: str
    # Given this plan, others on smaller systems. Each has a violation if this one has.
    _coarser: Callable[["Plan"], Iterable["Plan"]] = field(default=lambda _: (), kw_only=True)
    # Whether every violation is of the same goal, kind and cause.
    _has_one_cause: bool = field(default=False, kw_only=True)
