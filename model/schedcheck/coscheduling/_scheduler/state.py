"""The scheduler's state, and the constants of one scenario under one policy.

Pods, groups and nodes are numbered. Times are milliseconds, in whole ticks.
"""

from math import gcd
from typing import NamedTuple, get_args

from schedcheck.coscheduling._api.spec import FLUSH_SECONDS, PodGroup, Scenario, milliseconds
from schedcheck.coscheduling._scheduler.order import Order, Ranks
from schedcheck.coscheduling._scheduler.policy import (
    OUTSIDE_EVENTS,
    Policy,
    Stage,
    guarded,
)
from schedcheck.coscheduling._scheduler.room import NOWHERE, Placement, Room

ABSENT, ACTIVE, BACKOFF, UNSCHEDULABLE, IN_FLIGHT, WAITING, BOUND = range(7)
FLUSH = milliseconds(FLUSH_SECONDS)
EXPIRED = -1
_LONGEST_PERMIT_WAIT = 900


class State(NamedTuple):
    """The queue and the plugin's caches. Each tuple is by pod, unless it says otherwise."""

    places: tuple[int, ...]
    """Where each pod is, from `ABSENT` to `BOUND`."""
    nodes: Placement
    """The node that each pod is bound to, or has reserved."""
    ages: tuple[int, ...]
    """The time since each pod failed or began to wait. `Queue.elapse` may round it up."""
    failures: tuple[int, ...]
    """Each pod's failed attempts, counted only as far as they lengthen the backoff."""
    stages: tuple[Stage | None, ...]
    """Where each pod in the unschedulable pool failed."""
    missed: frozenset[int]
    """The waiting pods that will go to backoffQ if they are turned away."""
    active_q: tuple[int, ...]
    """activeQ, as the array of its heap."""
    ranks: Ranks
    """The order of the timestamps that `Less` reads."""
    since_flush: int
    """The time since the last flush."""
    denied: tuple[int, ...]
    """The time left for which PreFilter refuses each group, or `EXPIRED`."""
    permitted: tuple[int, ...]
    """The same for a passed check of `minResources`."""


class Setting:
    """What does not change during a run of one scenario under one policy.

    With `sorts`, activeQ is kept as a sorted list wherever a heap would behave like one.
    `merges_nodes` is that of `Room`.
    """

    def __init__(
        self, scenario: Scenario, policy: Policy, *, sorts: bool, merges_nodes: bool = True
    ) -> None:
        self.scenario, self.policy = scenario, guarded(policy)
        self.pods = pods = scenario.pending
        self.room = Room(scenario, merges_nodes=merges_nodes)
        self.order = Order(pods, policy)
        self.sorted = sorts and self.order.pops_least
        numbers = {group.name: number for number, group in enumerate(scenario.groups)}
        self.group_of = [None if pod.group is None else numbers[pod.group] for pod in pods]
        self.members = [[p for p, pod in enumerate(pods) if pod.group == name] for name in numbers]
        self.running = [
            sum(pod.group == name and pod.node is not None for pod in scenario.pods)
            for name in numbers
        ]
        self.waits = [milliseconds(permit_wait(scenario, group)) for group in scenario.groups]
        self.max_unschedulable = milliseconds(max_unschedulable(scenario, policy))
        self.attempt = milliseconds(scenario.attempt)
        self.tick = milliseconds(tick(scenario, self.policy))
        self.backoffs, self.least_uncounted_backoff = self._backoffs()
        self.steady = OUTSIDE_EVENTS if scenario.events == "steady" else ()
        # If every failure has missed an event, the pool stays empty and no flush matters.
        self.flushes = not all(
            any(self.policy.retries(event, stage) for event in self.steady)
            for stage in get_args(Stage)
        )

    def _backoffs(self) -> tuple[list[int], int]:
        """`calculateBackoffDuration` by number of failures, until more add no tick.

        The last then stands for several, of which the shortest is given too.
        """
        timers = self.scenario.timers
        backoff, most = milliseconds(timers.initial_backoff), milliseconds(timers.max_backoff)
        backoffs = [0]
        while self.whole_ticks(backoff) < self.whole_ticks(most):
            backoffs.append(backoff)
            backoff *= 2
        return [*backoffs, most] if backoffs[1:] else [most], min(backoff, most)

    def whole_ticks(self, time: int) -> int:
        """The time, rounded up to a multiple of the tick."""
        return -(-time // self.tick) * self.tick

    def until_flushed(self, age: int, since_flush: int) -> int:
        """The time for which a pod of this age has yet to stay in the unschedulable pool."""
        soonest = max(self.max_unschedulable + 1 - age, 0)
        return soonest + -(since_flush + soonest) % FLUSH

    def start(self) -> State:
        """The state in which no pending pod has been created."""
        count, expired = len(self.pods), (EXPIRED,) * len(self.members)
        ranks = [
            self.order.clocks[members[0]].get("group-created")
            for members, running in zip(self.members, self.running, strict=True)
            if members and running
        ]
        return State(
            places=(ABSENT,) * count,
            nodes=(NOWHERE,) * count,
            ages=(0,) * count,
            failures=(0,) * count,
            stages=(None,) * count,
            missed=frozenset(),
            active_q=(),
            ranks=tuple(clock for clock in ranks if clock is not None),
            since_flush=0,
            denied=expired,
            permitted=expired,
        )

    def could_bind(self, state: State, pod: int) -> bool:
        """Whether a pending pod could be bound if no pod held a reservation."""
        if state.places[pod] in (ABSENT, BOUND):
            return False
        places = state.places
        bound = tuple(node if places[p] == BOUND else NOWHERE for p, node in enumerate(state.nodes))
        pending = tuple(p for p, place in enumerate(places) if place not in (ABSENT, BOUND))
        return self.room.could_bind(pod, bound, pending, self.policy.gathers)


def permit_wait(scenario: Scenario, group: PodGroup) -> int:
    """`GetWaitTimeDuration`, in seconds, within the limit that kube-scheduler sets on Permit."""
    return min(group.schedule_timeout or scenario.timers.permit_wait, _LONGEST_PERMIT_WAIT)


def max_unschedulable(scenario: Scenario, policy: Policy) -> int:
    return scenario.timers.max_unschedulable or policy.max_unschedulable


def tick(scenario: Scenario, policy: Policy) -> float:
    """The seconds by which time moves. By default, the most that divides every timer."""
    waits = [permit_wait(scenario, group) for group in scenario.groups if policy.gathers]
    timers = FLUSH_SECONDS, scenario.timers.max_backoff, max_unschedulable(scenario, policy), *waits
    return scenario.attempt or scenario.tick or gcd(*timers)
