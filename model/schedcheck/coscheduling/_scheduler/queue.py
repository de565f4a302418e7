"""kube-scheduler's queue: activeQ, backoffQ and the unschedulable pool, during one step."""

from collections.abc import Collection, Iterable
from typing import Any

from schedcheck.coscheduling._scheduler.policy import Clock, Event, Stage
from schedcheck.coscheduling._scheduler.room import NOWHERE
from schedcheck.coscheduling._scheduler.state import (
    ABSENT,
    ACTIVE,
    BACKOFF,
    BOUND,
    EXPIRED,
    FLUSH,
    IN_FLIGHT,
    UNSCHEDULABLE,
    WAITING,
    Setting,
    State,
)
from schedcheck.plugin import Ties, Unmodelled, heap_push, heap_remove

Fact = tuple[Any, ...]
"""Something that a step did, for telling it: a name such as `no-room`, then whom it concerns."""

_MOST_MOVED_IN_ANY_ORDER = 6


class Queue:
    """`PriorityQueue`, as a working copy of a `State`. With `facts`, it records what it does."""

    def __init__(
        self, setting: Setting, state: State, ties: Ties, facts: list[Fact] | None = None
    ) -> None:
        self.setting, self.policy, self.ties, self.facts = setting, setting.policy, ties, facts
        self.places, self.nodes = list(state.places), list(state.nodes)
        self.ages, self.failures = list(state.ages), list(state.failures)
        self.stages, self.missed = list(state.stages), state.missed
        self.active_q, self.ranks, self.since_flush = state.active_q, state.ranks, state.since_flush
        self.denied, self.permitted = list(state.denied), list(state.permitted)
        self.events_in_flight: list[Event] = []

    def state(self) -> State:
        """The state that the step has led to so far."""
        return State(
            places=tuple(self.places),
            nodes=tuple(self.nodes),
            ages=tuple(self.ages),
            failures=tuple(self.failures),
            stages=tuple(self.stages),
            missed=self.missed,
            active_q=self.active_q,
            ranks=self.ranks,
            since_flush=self.since_flush,
            denied=tuple(self.denied),
            permitted=tuple(self.permitted),
        )

    def note(self, *fact: Any) -> None:
        """Records a `Fact`, if the step is being told."""
        if self.facts is not None:
            self.facts.append(fact)

    def at(self, place: int) -> list[int]:
        """The pods that are in this place."""
        return [pod for pod, where in enumerate(self.places) if where == place]

    def elapse(self, time: int, except_for: Collection[int] = ()) -> None:
        """Lets this many milliseconds pass. The pods in `except_for` do not age."""
        setting = self.setting
        if setting.flushes:
            self.since_flush = (self.since_flush + time) % FLUSH
        for pod, place in enumerate(self.places):
            if place in (BACKOFF, UNSCHEDULABLE, WAITING) and pod not in except_for:
                self.ages[pod] += time
                if place == UNSCHEDULABLE and self.backoff_left(pod) <= 0:
                    # Ages that lead to the same flush are made equal, to merge their states.
                    left = setting.until_flushed(self.ages[pod], self.since_flush)
                    self.ages[pod] = max(self.ages[pod], setting.max_unschedulable + FLUSH - left)
        self.denied = [max(left - time, EXPIRED) for left in self.denied]
        self.permitted = [max(left - time, EXPIRED) for left in self.permitted]

    def backoff_left(self, pod: int) -> int:
        """The milliseconds until the pod's backoff ends; 0 or less once it has."""
        return self.setting.backoffs[self.failures[pod]] - self.ages[pod]

    def stamp(self, pod: int, clock: Clock, *, erase: bool = False) -> None:
        """Sets a timestamp of the pod or its group to now, or unsets it, if `Less` reads it."""
        if (number := self.setting.order.clocks[pod].get(clock)) is None:
            return
        others = tuple([each for each in self.ranks if each != number])
        self.ranks = others if erase else (*others, number)
        if self.policy.repairs_heap and clock.startswith("group"):
            queued, self.active_q = self.active_q, ()
            for each in queued:
                self._push(each)

    def _push(self, pod: int) -> None:
        heap, less = self.active_q, self.setting.order.less(self.ranks)
        if self.setting.sorted:
            at = sum([less(other, pod) for other in heap])
            self.active_q = (*heap[:at], pod, *heap[at:])
        else:
            self.active_q = heap_push(heap, pod, less)

    def move_to_active(self, pods: Iterable[int]) -> None:
        """`moveToActiveQ`, for several pods in any order, since they come out of a Go map."""
        left = list(pods)
        if len(left) > _MOST_MOVED_IN_ANY_ORDER and not self.setting.sorted:
            raise Unmodelled(f"{len(left)} pods enter the heap at once, in too many orders to try")
        while left:
            pod = left[0] if self.setting.sorted else self.ties.pick(left)
            left.remove(pod)
            self.places[pod], self.ages[pod], self.stages[pod] = ACTIVE, 0, None
            self._push(pod)

    def add(self, pod: int) -> None:
        """`Add`: a new pod enters activeQ. A group's first pod creates the PodGroup first."""
        setting, group = self.setting, self.setting.group_of[pod]
        if (
            group is not None
            and not setting.running[group]
            and all(self.places[sibling] == ABSENT for sibling in setting.members[group])
        ):
            self.stamp(pod, "group-created")
            self.on_event("group-changed")
        self.stamp(pod, "created")
        self.stamp(pod, "queued")
        self.move_to_active([pod])

    def pop(self, pod: int) -> None:
        """`Pop`: takes the pod from the root of activeQ, or from backoffQ if activeQ is empty."""
        if not self.active_q:
            self.note("early", pod)
        elif self.setting.sorted:
            self.active_q = self.active_q[1:]
        else:
            self.active_q = heap_remove(self.active_q, 0, self.setting.order.less(self.ranks))
        self.places[pod], self.ages[pod] = IN_FLIGHT, 0
        if not self.policy.remembers_events:
            self.missed = frozenset()
        self.stamp(pod, "tried")
        self.stamp(pod, "group-tried")

    def missed_event(self, pod: int, stage: Stage) -> bool:
        """Whether an event since the pod was popped could mend a failure at this stage."""
        if self.places[pod] == WAITING:
            return pod in self.missed
        return any(self.policy.retries(event, stage) for event in self.events_in_flight)

    def add_unschedulable(self, pod: int, stage: Stage) -> None:
        """`AddUnschedulableIfNotPresent`: puts back a pod that failed.

        It goes to backoffQ if it missed an event, and otherwise to the unschedulable pool.
        """
        if self.missed_event(pod, stage):
            self.places[pod], self.missed = BACKOFF, self.missed - {pod}
        else:
            self.places[pod], self.stages[pod] = UNSCHEDULABLE, stage
        self.nodes[pod], self.ages[pod] = NOWHERE, 0
        self.failures[pod] = min(self.failures[pod] + 1, len(self.setting.backoffs) - 1)
        self.stamp(pod, "queued")
        self.note("requeued", pod, self.places[pod])

    def on_event(self, event: Event) -> None:
        """`MoveAllToActiveOrBackoffQueue`: moves the pods in the pool that the event may help."""
        wakes = self.policy.wakes
        woken = [pod for pod, stage in enumerate(self.stages) if stage and wakes(event, stage)]
        self.move_to_active_or_backoff(event, woken)

    def move_to_active_or_backoff(self, event: Event, pods: list[int]) -> None:
        """`movePodsToActiveOrBackoffQueue`: to backoffQ those whose backoff has not ended.

        The event is also remembered for the pod being tried, and for those that wait at Permit.
        """
        self.events_in_flight.append(event)
        late = []
        if WAITING in self.places and self.policy.retries(event, "Permit"):
            late = [pod for pod in self.at(WAITING) if pod not in self.missed]
            self.missed = self.missed.union(late)
        ready = [pod for pod in pods if self.backoff_left(pod) <= 0]
        held = [pod for pod in pods if pod not in ready]
        for pod in held:
            self.places[pod], self.stages[pod] = BACKOFF, None
        self.move_to_active(ready)
        self.note("woken", event, ready, held, late)

    def flush_backoff_completed(self, within: int = 0) -> None:
        """`flushBackoffQCompleted`: moves to activeQ the pods with at most this backoff left."""
        ready = [pod for pod in self.at(BACKOFF) if self.backoff_left(pod) <= within]
        self.note("backed-off", ready)
        self.move_to_active(ready)

    def flush_unschedulable_leftover(self) -> None:
        """`flushUnschedulablePodsLeftover`: moves the pods that were too long in the pool."""
        most = self.setting.max_unschedulable
        leftover = [pod for pod in self.at(UNSCHEDULABLE) if self.ages[pod] > most]
        self.move_to_active_or_backoff("flush", leftover)

    def bind(self, pods: list[int]) -> None:
        """Binds the pods, and forgets the timestamps that only they had."""
        for pod in pods:
            self.places[pod], self.ages[pod], self.failures[pod] = BOUND, 0, 0
        self.missed = self.missed.difference(pods)
        clocks = self.setting.order.clocks
        read = {n for p, at in enumerate(self.places) if at != BOUND for n in clocks[p].values()}
        self.ranks = tuple(number for number in self.ranks if number in read)
        self.on_event("pod-bound")
