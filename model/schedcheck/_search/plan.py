"""What to search, and for what."""

from collections.abc import Callable, Sequence
from typing import Any

from attrs import frozen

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
