"""The terms in which properties are stated. A policy defines only priorities and shares."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple

from schedcheck.kueue._model.keys import visible
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._promises.pending import Measures, WayOut, way_out
from schedcheck.kueue._promises.quota import holders_of, usage_of
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.quota_views import QuotaInfo
from schedcheck.kueue._scheduler.state import Holding, State
from schedcheck.kueue._scheduler.usage_order import rank
from schedcheck.kueue._scheduler.workload_set import WorkloadSet, set_of, union
from schedcheck.plugin import Amount


class Excess(NamedTuple):
    """A node is above a limit. It `stays` so without the evicting workloads."""

    node: int
    flavor_resource: int
    stays: bool


class Terms:
    """Like the model, these read numbers only through its `memo`."""

    def __init__(self, model: KueueModel) -> None:
        self.model, self.layout = model, model.layout
        self.could_proceed = model.decisions.could_proceed
        self._outranks: Callable[[State | None, int, int], bool] = model.decisions.memo(
            self._compare
        )
        self._own_share = model.policy._replaces("share") or not model.policy._is_standard("share")
        self._own_way_out: Callable[[State, int, bool], WayOut | None] = model.decisions.memo(
            lambda state, w, reclaiming: way_out(
                self.layout, state.holding, w, self._measures(state), reclaiming=reclaiming
            )
        )
        self.excess: Callable[..., Excess | None] = model.decisions.memo(self._excess)
        self._way_out: Callable[[Holding, int, bool], WayOut | None] = model.decisions.memo(
            lambda holding, w, reclaiming: way_out(self.layout, holding, w, reclaiming=reclaiming)
        )
        self.strict = union(
            workloads
            for queue, workloads in zip(self.layout.queues, self.layout.in_queue, strict=True)
            if queue.queueing_strategy == "StrictFIFO"
        )

    def names(self, *workloads: int) -> tuple[str, ...]:
        return tuple(self.layout.workloads[w].name for w in workloads)

    def those(self, test: Callable[[int], bool]) -> WorkloadSet:
        return set_of(filter(test, self.layout.everyone))

    def way_out(self, state: State, w: int, *, reclaiming: bool = False) -> WayOut | None:
        """How Kueue's documentation says that a pending workload gets quota, if it does."""
        if self._own_share or self.model.decisions.own_priorities:
            return self._own_way_out(visible(state), w, reclaiming)
        holding = state.holding
        return self._way_out(Holding(held=holding.held, flavors=holding.flavors), w, reclaiming)

    def _measures(self, state: State) -> Measures:
        decisions = self.model.decisions
        snapshot, measures = decisions.snapshot(state), Measures(partial(decisions.priority, state))
        if not self._own_share:
            return measures
        return measures._replace(share=lambda usage, node: QuotaInfo(snapshot, usage, node).share)

    def outranks(self, state: State, a: int, b: int) -> bool:
        """Whether `a` has the higher effective priority."""
        return self._outranks(visible(state) if self.model.decisions.own_priorities else None, a, b)

    def _compare(self, state: State | None, a: int, b: int) -> bool:
        priority = partial(self.model.decisions.priority, state or State())
        return bool(priority(a) > priority(b))

    def ahead(self, state: State, a: int, b: int) -> bool:
        """Higher priority, then older."""
        if self.outranks(state, a, b) or self.outranks(state, b, a):
            return self.outranks(state, a, b)
        created = partial(self.layout.times.creation_rank, state.timestamps)
        return created(a) < created(b)

    def behind_own_head(self, state: State, w: int) -> bool:
        """Whether the base release makes it wait behind the head of its StrictFIFO queue."""
        others = state.pending & self.layout.peers(w) & self.strict
        return any(self._queues_before(state, other, w) for other in others)

    def usage_rank(self, state: State, w: int) -> float:
        """Stands for the weighted usage of its LocalQueue, as the release works it out."""
        if state.usage_order is None or (local := self.layout.local_queue_of.get(w)) is None:
            return 0
        return rank(self.layout, self.model.policy._mechanics, state.usage_order.levels, local)

    def _queues_before(self, state: State, a: int, b: int) -> bool:
        if (mine := self.usage_rank(state, a)) != (theirs := self.usage_rank(state, b)):
            return mine < theirs
        if self.outranks(state, a, b) or self.outranks(state, b, a):
            return self.outranks(state, a, b)

        def place(w: int) -> tuple[int, tuple[str, ...]]:
            return self.layout.times.queue_rank(state.timestamps, w), self.names(w)

        return place(a) < place(b)

    def _excess(self, holding: Holding, before: Holding | None = None) -> Excess | None:
        """Where quota was cut below the usage, only a rise since `before` counts."""
        layout, start = self.layout, self.model.initial.holding

        def usage_in(holders: Holding) -> Usage:
            # Not the scheduler's own count, which could be what is wrong.
            return usage_of(layout, holders_of(layout, holders, layout.everyone))

        def inherited(node: int, fr: int, ceiling: Amount) -> bool:
            cut = self.model.reconfigured or (
                start.held and usage_in(start).used[fr][node] > ceiling
            )
            if not cut:
                return False
            return not before or usage_in(holding).used[fr][node] <= usage_in(before).used[fr][node]

        places = list(
            product(range(len(self.layout.nodes)), range(len(self.layout.flavor_resources)))
        )
        found = None
        for stays, holders in ((False, holding), (True, holding.released(holding.evicting))):
            usage = usage_in(holders)
            for node, fr in places:
                ceiling = usage.ceiling(node, fr)
                if ceiling is None or usage.used[fr][node] <= ceiling:
                    continue
                if not inherited(node, fr, ceiling):
                    found = Excess(node, fr, stays)
                    break
            if found is None:
                break
        return found
