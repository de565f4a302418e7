"""The terms in which properties are stated. No policy can redefine them."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._promises.pending import WayOut, way_out
from schedcheck.kueue._promises.quota import holders_of, usage_of
from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.state import Holding, State
from schedcheck.kueue._scheduler.timestamps import rank_of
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
        self.outranks: Callable[[int, int], bool] = model.decisions.memo(self._outranks)
        self.excess: Callable[..., Excess | None] = model.decisions.memo(self._excess)
        self._way_out: Callable[[Holding, int], WayOut | None] = model.decisions.memo(
            lambda holding, w: way_out(self.layout, holding, w)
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

    def way_out(self, state: State, w: int) -> WayOut | None:
        """How Kueue's documentation says that a pending workload gets quota, if it does."""
        holding = state.holding
        return self._way_out(Holding(held=holding.held, flavors=holding.flavors), w)

    def _outranks(self, a: int, b: int) -> bool:
        return bool(self.layout.workloads[a].priority > self.layout.workloads[b].priority)

    def ahead(self, state: State, a: int, b: int) -> bool:
        """Higher priority, then older."""
        if self.outranks(a, b) or self.outranks(b, a):
            return self.outranks(a, b)
        return rank_of(state.timestamps, a) < rank_of(state.timestamps, b)

    def behind_own_head(self, state: State, w: int) -> bool:
        """Whether the base release makes it wait behind the head of its StrictFIFO queue."""
        others = state.pending & self.layout.peers(w) & self.strict
        return any(self._queues_before(state, other, w) for other in others)

    def _queues_before(self, state: State, a: int, b: int) -> bool:
        if self.outranks(a, b) or self.outranks(b, a):
            return self.outranks(a, b)

        def place(w: int) -> tuple[int, tuple[str, ...]]:
            return self.layout.times.queue_rank(state.timestamps, w), self.names(w)

        return place(a) < place(b)

    def _excess(self, holding: Holding, before: Holding | None = None) -> Excess | None:
        """Where quota was cut below the usage at the start, only a rise since `before` counts."""
        layout, start = self.layout, self.model.initial.holding

        def usage_in(holders: Holding) -> Usage:
            # Not the scheduler's own count, which could be what is wrong.
            return usage_of(layout, holders_of(layout, holders, layout.everyone))

        def inherited(node: int, fr: int, ceiling: Amount) -> bool:
            if not start.held or usage_in(start).used[fr][node] <= ceiling:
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
