"""Keeping the reductions of orders under a user's pieces, for as long as they read no more.

The pieces get ranks that can only be compared, and only within the sets of workloads whose order
the states keep. Any other use is noted, and the search begins again with states that keep more.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from schedcheck.kueue._api.spec import Scenario
from schedcheck.kueue._model.decisions import Decisions
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.reductions import Reduction, reservation_classes, timestamp_classes
from schedcheck.kueue._model.unread_times import SharingDecisions
from schedcheck.kueue._scheduler.layout import Layout
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.kueue._scheduler.timestamps import Order, Times, rank_of
from schedcheck.kueue._scheduler.workload_set import WorkloadSet
from schedcheck.plugin import Memo, PolicyError

OF_ORDERS = Reduction.ORDERS | Reduction.PRIORITIES
_UNKNOWN = -1


class _Kept:
    """One order of a state, as far as its `reductions` keep it. Some may prove `unsound`."""

    def __init__(self, layout: Layout, reductions: Reduction, classes: Sequence[WorkloadSet]):
        self.reductions, self.unsound = reductions, Reduction.NONE
        self._workloads = layout.workloads
        self._class_of = {w: number for number, members in enumerate(classes) for w in members}

    def rank(self, order: Order, w: int, find: Callable[[Order, int, int], int]) -> Any:
        """A plain number if the whole order is kept."""
        return _Rank(self, order, w, find) if self.reductions else find(order, w, 0)

    def require_comparable(self, v: int, w: int) -> None:
        if self._class_of.get(v, _UNKNOWN) != self._class_of.get(w):
            differ = self._workloads[v].priority != self._workloads[w].priority
            by_priority = differ and Reduction.PRIORITIES in self.reductions
            self.refuse(Reduction.PRIORITIES if by_priority else OF_ORDERS)

    def refuse(self, unsound: Reduction = OF_ORDERS) -> NoReturn:
        """It is noted too, since a piece may catch the error."""
        self.unsound |= unsound
        raise PolicyError("a piece read an order that the search leaves out")


class _Rank:
    """A workload's rank, or its negative."""

    __slots__ = ("_find", "_kept", "_order", "_sign", "_workload")

    def __init__(self, kept: _Kept, order: Order, w: int, find: Any, sign: int = 1) -> None:
        self._kept, self._order, self._workload = kept, order, w
        self._find, self._sign = find, sign

    def __neg__(self) -> "_Rank":
        return _Rank(self._kept, self._order, self._workload, self._find, -self._sign)

    def _compared(self, other: Any, relation: Callable[[int, int], bool]) -> bool:
        kept = self._kept
        if type(other) is not _Rank or (other._kept, other._sign) != (kept, self._sign):
            kept.refuse()
        if other._order != self._order:
            kept.refuse()
        if (other._workload, other._find) == (self._workload, self._find):
            return relation(0, 0)
        kept.require_comparable(self._workload, other._workload)
        mine, theirs = (each._find(each._order, each._workload, _UNKNOWN) for each in (self, other))
        if _UNKNOWN in (mine, theirs):
            kept.refuse()
        return relation(self._sign * mine, self._sign * theirs)

    def _refuse(self, *_: object) -> NoReturn:
        self._kept.refuse()

    __class__ = property(_refuse)


def _comparison(relation: Callable[[int, int], bool]) -> Callable[[_Rank, Any], bool]:
    return lambda rank, other: rank._compared(other, relation)


for _name in ("lt", "le", "eq", "ne", "ge", "gt"):
    setattr(_Rank, f"__{_name}__", _comparison(getattr(operator, _name)))
# All else that a whole number can do.
for _name in {*vars(int), "__str__"} - {*vars(_Rank), "__new__", "__getattribute__"}:
    setattr(_Rank, _name, _Rank._refuse if _name.startswith("__") else property(_Rank._refuse))


class _TrackedTimes(Times):
    stamps: _Kept
    reservations: _Kept

    def creation_rank(self, order: Order, workload: int) -> Any:
        return self.stamps.rank(order, workload, rank_of)

    def queue_rank(self, order: Order, workload: int, default: int = 0) -> Any:
        return self.stamps.rank(order, workload, super().queue_rank)

    def reservation_rank(self, order: Order, workload: int) -> Any:
        return self.reservations.rank(order, workload, rank_of)


class TrackedModel(KueueModel):
    """A model with reductions on trial. What is found in it counts only while it `is_sound`."""

    def __init__(
        self,
        scenario: Scenario,
        policy: Policy,
        of_stamps: Reduction = OF_ORDERS,
        of_reservations: Reduction = OF_ORDERS,
    ) -> None:
        self._on_trial = of_stamps, of_reservations
        super().__init__(scenario, policy)

    def _kept_orders(self, gates: frozenset[str]) -> tuple[list[WorkloadSet], list[WorkloadSet]]:
        layout, (of_stamps, of_reservations) = self.layout, self._on_trial
        stamps = timestamp_classes(layout, of_stamps, gates)
        reservations = reservation_classes(layout, of_reservations)
        layout.times = times = _TrackedTimes(layout.times.workloads)
        self._kept = _Kept(layout, of_stamps, stamps), _Kept(layout, of_reservations, reservations)
        times.stamps, times.reservations = self._kept
        return stamps, reservations

    def _make_decisions(
        self, gates: frozenset[str], reservations: list[WorkloadSet], memo: Memo | None
    ) -> Decisions:
        assert memo is not None
        return SharingDecisions(self.layout, self.policy, gates, reservations, memo)

    def packed(self) -> Callable[[Any], Any]:
        return self._pack

    @property
    def is_sound(self) -> bool:
        return not any(each.unsound for each in self._kept)

    def next_trial(self) -> "TrackedModel | None":
        """The model without the reductions that have proved unsound, if any are left."""
        left = [each.reductions & ~each.unsound for each in self._kept]
        if self.is_sound or not any(left):
            return None
        return TrackedModel(self.scenario, self.policy, *left)
