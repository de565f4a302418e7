"""Admission fair sharing: how the order of LocalQueues may change as time passes.

Kueue adds an entry penalty to a LocalQueue's usage when a workload gets quota. At each sample and
each admission it moves that usage some way towards what the LocalQueue has admitted. Amounts and
times are unknown, so every move in a direction that this allows is possible. No other is.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import product

from schedcheck.kueue._scheduler.cluster import Cluster
from schedcheck.kueue._scheduler.state import State, Step, Timers, UsageOrder
from schedcheck.kueue._scheduler.usage_heaps import Heaps
from schedcheck.kueue._scheduler.workload_set import NOBODY, WorkloadSet, only, set_of
from schedcheck.plugin import Unmodelled

Levels = tuple[int, ...]

# Five LocalQueues have 1,082 orders, and six have 9,366.
MOST_COMPETING = 5


def _ranked(places: Sequence[float]) -> Levels:
    distinct = sorted({0, *places})
    return tuple(map(distinct.index, places))


@cache
def _moved(levels: Levels, at: int, *, down: bool, up: bool) -> tuple[Levels, ...]:
    """The orders in which one LocalQueue has some usage and has moved so. Rises come first."""
    halves = [n / 2 for n in range(2 * max(levels) + 1, 0, -1)]
    places = [p for p in halves if (up or p <= levels[at]) and (down or p >= levels[at])]
    return tuple(dict.fromkeys(_ranked([*levels[:at], p, *levels[at + 1 :]]) for p in places))


@cache
def _every_order(count: int) -> tuple[Levels, ...]:
    orders = {_ranked(each) for each in product(range(count + 1), repeat=count)}
    return tuple(sorted(orders, key=lambda levels: (sum(levels), levels)))


class UsageHistory:
    """`weighted(w)` names the resources with a weight of which a workload takes quota."""

    def __init__(self, cluster: Cluster, weighted: Callable[[int], frozenset[str]]) -> None:
        self.layout, self.mechanics = cluster.layout, cluster.mechanics
        self._weighted = weighted
        self._rivals = {
            n: rivals for rivals in self.layout.local_queues_of.values() for n in rivals
        }
        self._heaps = Heaps(cluster)
        self.initial = UsageOrder((0,) * len(self.layout.local_queues))

    def text(self, order: UsageOrder, local: int) -> str:
        """The order in a LocalQueue's ClusterQueue, as events spell it: `0 = a < b`."""
        groups = {0: ["0"]}
        for each in sorted(self._rivals[local], key=lambda n: self.layout.local_queues[n].name):
            groups.setdefault(order.levels[each], []).append(self.layout.local_queues[each].name)
        return " < ".join(" = ".join(groups[level]) for level in sorted(groups))

    def histories(self, state: State) -> Iterator[tuple[Step, State]]:
        """Before anything else happens, earlier workloads may have left any order behind."""
        order, _ = _parts(state)
        for rivals in self.layout.local_queues_of.values():
            if len(rivals) > MOST_COMPETING:
                raise Unmodelled(f"over {MOST_COMPETING} LocalQueues of a queue have workloads")
            for levels in () if any(self._among(order, rivals)) else _every_order(len(rivals))[1:]:
                after = self._with(order, rivals, levels)
                event = f"history {self.text(after, rivals[0])}"
                yield Step(event, once=True, verb="history"), state._replace(usage_order=after)

    def samples(self, state: State) -> Iterator[tuple[Step, State]]:
        """Each LocalQueue is sampled on its own. Kueue: `reconcileConsumedUsage`."""
        order, timers = _parts(state)
        holding = state.holding
        for local, each in enumerate(self.layout.local_queues):
            rivals, mine = self._rivals[local], self.layout.in_local_queue[local]
            running = self._using(mine & holding.held - holding.reserved - holding.second_pass)
            now, at = self._among(order, rivals), rivals.index(local)
            if local in order.unsorted:
                sampled = self._heaps.sorted_again(order, local)
                step = Step(f"sample {each.name}", fair=True, verb="sample")
                yield step, state._replace(usage_order=sampled)
            for levels in _moved(now, at, down=True, up=bool(running)):
                if levels != now:
                    after = self._sampled(state, local, levels)
                    step = Step(f"sample {each.name} to {self.text(after, local)}", verb="sample")
                    yield step, state._replace(usage_order=after)
            busy = self._using(mine & holding.held)
            if now[at] and (
                self.mechanics.truncates_usage or not (busy or local in timers.just_released)
            ):
                owed = not (busy or mine & timers.unsettled)
                after = self._sampled(state, local, _ranked([*now[:at], 0, *now[at + 1 :]]))
                step = Step(f"decay {each.name}", fair=owed, verb="decay")
                yield step, state._replace(usage_order=after)

    def _sampled(self, state: State, local: int, levels: Levels) -> UsageOrder:
        order, _ = _parts(state)
        moved = self._with(order, self._rivals[local], levels)
        return self._heaps.after_sample(order, moved, local, state.queued)

    def after_step(self, before: State, step: Step, after: State) -> list[State]:
        """The state after a workload's event or a cycle, with each order that it may leave."""
        order, timers = _parts(after)
        held, counted = after.holding, set_of(self.layout.local_queue_of)
        waits = held.reserved | held.second_pass
        admitted = (held.admitted - before.holding.admitted) & counted
        ended = (before.live - after.live) | self._replaced(step)
        unsettled = timers.unsettled | self._using(step.granted & waits & counted)
        dropped = unsettled & ended
        if self.mechanics.settles_penalties:
            unsettled = unsettled - admitted - ended
        orders = [self._heaps.after_step(order, before, step, after)]
        for w in (step.granted & counted) | admitted | dropped:
            orders = [new for old in orders for new in self._updated(old, w, after, dropped)]
        released = self._using((before.holding.held - held.held) & counted)
        recent = timers.just_released | {self.layout.local_queue_of[w] for w in released}
        cycle_due = after.queued & self.layout.served or after.queues.requeue_due
        if step.verb == "cycle" or not cycle_due or self.mechanics.truncates_usage:
            recent = frozenset()
        timers = timers._replace(unsettled=unsettled, just_released=recent)
        return [after._replace(usage_order=each, timers=timers) for each in dict.fromkeys(orders)]

    def _replaced(self, step: Step) -> WorkloadSet:
        replaces = step.verb == "evicted" and step.unstamps
        return only(step.workload) if replaces and step.workload is not None else NOBODY

    def _updated(
        self, order: UsageOrder, w: int, state: State, dropped: WorkloadSet
    ) -> Iterator[UsageOrder]:
        """Once `w` has got quota, been admitted, or ended with its penalty `dropped`.

        Kueue: `updateEntryPenalty` and `updateAfsConsumedUsage`. Neither sorts the heap.
        """
        local = self.layout.local_queue_of[w]
        rivals, mine = self._rivals[local], self.layout.in_local_queue[local]
        now, at = self._among(order, rivals), rivals.index(local)
        holders = self._using(mine & state.holding.held)
        down = w in dropped or w in state.holding.admitted
        choices = [*_moved(now, at, down=down, up=w not in dropped and bool(holders))]
        # Pods count once they are admitted, but there is no entry penalty for them.
        penalised = w in holders and self._weighted(w) - {"pods"}
        if (down or not now[at]) and (self.mechanics.truncates_usage or not penalised):
            choices.append(_ranked([*now[:at], 0, *now[at + 1 :]]))
        for levels in choices:
            yield self._heaps.after_move(
                order, self._with(order, rivals, levels), local, state.queued
            )

    def _using(self, workloads: WorkloadSet) -> WorkloadSet:
        return set_of(filter(self._weighted, workloads))

    @staticmethod
    def _among(order: UsageOrder, rivals: range) -> Levels:
        return order.levels[rivals.start : rivals.stop]

    @staticmethod
    def _with(order: UsageOrder, rivals: range, levels: Levels) -> UsageOrder:
        old = order.levels
        return order._replace(levels=(*old[: rivals.start], *levels, *old[rivals.stop :]))


def _parts(state: State) -> tuple[UsageOrder, Timers]:
    assert state.usage_order is not None
    assert state.timers is not None
    return state.usage_order, state.timers
