"""What keeps a pending workload out, and what would let it in."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from functools import cache
from typing import Any, Literal, NamedTuple

from attrs import evolve

from schedcheck.kueue._explain.words import listed
from schedcheck.kueue._model.large.decisions import IndexedDecisions
from schedcheck.kueue._model.large.model import LargeModel
from schedcheck.kueue._outlook.names import Names
from schedcheck.kueue._outlook.room import Lack, finishing, lacks, nearest_demand
from schedcheck.kueue._promises.never import why_never_admitted
from schedcheck.kueue._promises.quota import fits
from schedcheck.kueue._scheduler.flavor_assigner import Assignment
from schedcheck.kueue._scheduler.state import State
from schedcheck.plugin import Unmodelled

# A queue's setting, the values that allow less, and the one to suggest.
_PREEMPTION = (
    ("within_cluster_queue", "withinClusterQueue", ("Never",), "LowerPriority"),
    ("reclaim_within_cohort", "reclaimWithinCohort", ("Never", "LowerPriority"), "Any"),
)


class Obstacle(NamedTuple):
    """The fields are those of `Outlook`."""

    outlook: Literal["waits", "never", "undecided"]
    summary: str
    reason: str
    lets_in: tuple[str, ...] = ()
    finishes: tuple[str, ...] = ()
    overdue: bool = False
    certain: bool = False


class Obstacles:
    """Workloads that are alike share the work."""

    def __init__(self, model: LargeModel, words: Names) -> None:
        self.model, self.words = model, words
        self.layout, self.decisions = model.layout, model.decisions
        self.for_ever = cache(self._for_ever)
        self._relaxed = cache(self._with_setting)
        self._heads: dict[tuple[int, int], int | None] = {}

    def _for_ever(self, w: int) -> Obstacle | None:
        """Why it would not get in even if the cluster were empty."""
        queue = self.layout.settings(w)
        if cause := dict(self.layout.scenario._installation.inactive).get(queue.name):
            reason = f"is in {queue.name}, which is inactive because {cause}"
            return _shut_out("its queue is inactive", reason, "make the queue active")
        if queue.stop_policy != "None":
            reason = f"is in {queue.name}, which has stopPolicy: {queue.stop_policy}"
            return _shut_out("its queue is stopped", reason, "set stopPolicy: None")
        if why := why_never_admitted(self.layout, w):
            fix = f"change its request, or the quota or flavors of {queue.name}"
            return _shut_out("fits no quota", why.removeprefix("it "), fix)
        if not _way_in(self.decisions, State(), w):
            reason = "fits the empty cluster, but Kueue does not find it those flavors"
            return Obstacle("never", "is given no flavors", reason, ("select its flavors",))
        return None

    def at(self, state: State, w: int) -> Obstacle:
        """Why it stays pending in a state that lasts."""
        head = self._strict_head(state, w)
        if head is None or head == w:
            return self._own(state, w)
        name, queue = self.words.name(head), self.words.queue(w)
        ahead = self.for_ever(self.decisions.alike[head]) or self._own(state, head)
        lets_in = [f"delete {name} or lower its priority, so that the queue moves on"]
        if not self.for_ever(self.decisions.alike[w]) and _way_in(self.decisions, state, w):
            lets_in.append(f"set queueingStrategy: BestEffortFIFO in {queue}")
        how = "never fits" if ahead.outlook == "never" else "waits"
        reason = f"is behind {name} in a StrictFIFO queue, and that {how}: it {ahead.reason}"
        return Obstacle("waits", f"behind {name}", reason, tuple(lets_in), ahead.finishes)

    def _strict_head(self, state: State, w: int) -> int | None:
        if self.layout.settings(w).queueing_strategy != "StrictFIFO":
            return None
        key = id(state), self.layout.queue_of[w]
        if key not in self._heads:
            heads = self.decisions.possible_heads(state, self.layout.queue_of[w])
            self._heads[key] = next((head for each in heads for head in each), None)
        return self._heads[key]

    def _own(self, state: State, w: int) -> Obstacle:
        holders = self.decisions.holders_in(state)
        key = "obstacle", self.decisions.alike[w], holders.standing(w), state.next_flavors(w)
        if key not in holders.known:
            holders.known[key] = self._passed_over(state, w) or self._no_room(state, w)
        obstacle: Obstacle = holders.known[key]
        return obstacle

    def _passed_over(self, state: State, w: int) -> Obstacle | None:
        """It has room or victims, and yet stays pending."""
        way = _way_in(self.decisions, state, w)
        if not (way or fits(self.decisions.holders_in(state).usage, w)):
            return None
        if way is None:
            reason = "has room in some flavors, but Kueue's scan of the flavors misses them"
            return Obstacle("waits", "has room", reason, ("select those flavors",), overdue=True)
        victims = self.words.some(victim for victim, _ in way.targets)
        could = f"could preempt {victims}" if way.targets else "has room"
        reason = f"{could}, but is set aside or passed over until something else changes"
        fix = "any finish in its cohort wakes it, though others may go first"
        return Obstacle("waits", "passed over", reason, (fix,), overdue=True)

    def _no_room(self, state: State, w: int) -> Obstacle:
        words, queue = self.words, self.layout.queue_of[w]
        holders = self.decisions.holders_in(state)
        demand = nearest_demand(holders.usage, w)
        short = list(lacks(holders.usage, queue, demand))
        gone = finishing(holders, queue, demand)
        more = listed(words.amount(each.flavor_resource, each.excess) for each in short)
        lets_in = [f"{words.some(gone)} finish{'es' * (len(gone) == 1)}"] * bool(gone)
        lets_in += [f"raise the nominalQuota of {words.queue(w)} by {more}"]
        lets_in += self._settings(state, w)
        return Obstacle(
            "waits",
            f"no room for {listed(words.flavor_resource(each.flavor_resource) for each in short)}",
            self._lacks_text(short),
            tuple(lets_in),
            tuple(map(words.name, gone)),
        )

    def _lacks_text(self, short: list[Lack]) -> str:
        """Resources of which the same can be said share a clause."""
        needs: dict[str, list[str]] = {}
        for lack in short:
            amount = self.words.amount(lack.flavor_resource, lack.amount)
            needs.setdefault(self._limit_text(lack), []).append(amount)
        return "; ".join(f"needs {listed(each)}, and {limit}" for limit, each in needs.items())

    def _limit_text(self, lack: Lack) -> str:
        words, (excess, node, fr, amount) = self.words, lack
        if self.layout.parent[node] is not None:
            limit = f"the borrowingLimit of {words.node(node)}"
        else:
            limit = (
                f"the quota of {'cohort ' * (node >= len(self.layout.queues))}{words.node(node)}"
            )
        left = f"leaves {words.number(fr, amount - excess)}"
        if excess > amount:
            left = f"is exceeded by {words.number(fr, excess - amount)}"
        return f"{limit} {left}"

    def _settings(self, state: State, w: int) -> Iterator[str]:
        """The changes of its queue's preemption under which the model finds it victims."""
        queue = self.layout.settings(w)
        for field, name, stricter, value in _PREEMPTION:
            if getattr(queue, field) in stricter and (
                way := _way_in(self._relaxed(field, stricter, value), state, w)
            ):
                victims = self.words.some(victim for victim, _ in way.targets)
                yield f"set {name}: {value} in {queue.name}, so that it preempts {victims}"

    def _with_setting(self, field: str, stricter: tuple[str, ...], value: str) -> IndexedDecisions:
        """An attempt reads only its own queue's settings, so all queues are changed at once."""
        layout, decisions = copy(self.layout), self.decisions
        change: dict[str, Any] = {field: value}
        layout.queues = tuple(
            evolve(each, **change) if getattr(each, field) in stricter else each
            for each in layout.queues
        )
        return IndexedDecisions(layout, self.model.policy, decisions.gates, ())


def _shut_out(summary: str, reason: str, fix: str) -> Obstacle:
    """An obstacle that no order of events gets round."""
    return Obstacle("never", summary, reason, (fix,), certain=True)


def _way_in(decisions: IndexedDecisions, state: State, w: int) -> Assignment | None:
    """An attempt on which the release would crash is no way in."""
    with suppress(Unmodelled):
        return decisions.way_in(state, w)
    return None
