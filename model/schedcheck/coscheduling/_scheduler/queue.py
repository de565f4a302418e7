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
"""Something that a step did: a word, then its particulars."""

_MOST_MOVED_IN_ANY_ORDER = 6


class Queue:
    """A working copy of a state. With `facts`, it also records what happens to it."""

    def __init__(
        self, setting: Setting, state: State, ties: Ties, facts: list[Fact] | None = None
    ) -> None:
        self.setting, self.policy, self.ties, self.facts = setting, setting.policy, ties, facts
        self.places, self.nodes = list(state.places), list(state.nodes)
        self.ages, self.failures = list(state.ages), list(state.failures)
        self.stages, self.missed = list(state.stages), state.missed
        self.heap, self.ranks, self.phase = state.heap, state.ranks, state.phase
        self.denied, self.permitted = list(state.denied), list(state.permitted)
        self.events_in_flight: list[Event] = []

    def state(self) -> State:
        return State(
            tuple(self.places),
            tuple(self.nodes),
            tuple(self.ages),
            tuple(self.failures),
            tuple(self.stages),
            self.missed,
            self.heap,
            self.ranks,
            self.phase,
            tuple(self.denied),
            tuple(self.permitted),
        )

    def note(self, *fact: Any) -> None:
        if self.facts is not None:
            self.facts.append(fact)

    def at(self, place: int) -> list[int]:
        return [pod for pod, where in enumerate(self.places) if where == place]

    def elapse(self, time: int, except_for: Collection[int] = ()) -> None:
        setting = self.setting
        if setting.flushes:
            self.phase = (self.phase + time) % FLUSH
        for pod, place in enumerate(self.places):
            if place in (BACKOFF, UNSCHEDULABLE, WAITING) and pod not in except_for:
                self.ages[pod] += time
                if place == UNSCHEDULABLE and self.backoff_left(pod) <= 0:
                    # All that still matters is which flush will take it.
                    left = setting.until_flushed(self.ages[pod], self.phase)
                    self.ages[pod] = max(self.ages[pod], setting.max_unschedulable + FLUSH - left)
        self.denied = [max(left - time, EXPIRED) for left in self.denied]
        self.permitted = [max(left - time, EXPIRED) for left in self.permitted]

    def backoff_left(self, pod: int) -> int:
        return self.setting.backoffs[self.failures[pod]] - self.ages[pod]

    def stamp(self, pod: int, clock: Clock, *, erase: bool = False) -> None:
        """Sets one of the pod's clocks, or its group's, to now."""
        if (number := self.setting.order.clocks[pod].get(clock)) is None:
            return
        others = tuple([each for each in self.ranks if each != number])
        self.ranks = others if erase else (*others, number)
        if self.policy.repairs_heap and clock.startswith("group"):
            queued, self.heap = self.heap, ()
            for each in queued:
                self._push(each)

    def _push(self, pod: int) -> None:
        heap, less = self.heap, self.setting.order.less(self.ranks)
        if self.setting.sorted:
            at = sum([less(other, pod) for other in heap])
            self.heap = (*heap[:at], pod, *heap[at:])
        else:
            self.heap = heap_push(heap, pod, less)

    def activate(self, pods: Iterable[int]) -> None:
        """Moves pods to activeQ in any order, as they come out of a Go map."""
        left = list(pods)
        if len(left) > _MOST_MOVED_IN_ANY_ORDER and not self.setting.sorted:
            raise Unmodelled(f"{len(left)} pods enter the heap at once, in too many orders to try")
        while left:
            pod = left[0] if self.setting.sorted else self.ties.pick(left)
            left.remove(pod)
            self.places[pod], self.ages[pod], self.stages[pod] = ACTIVE, 0, None
            self._push(pod)

    def create(self, pod: int) -> None:
        setting, group = self.setting, self.setting.group_of[pod]
        first = group is not None and not setting.running[group]
        if first and all(self.places[p] == ABSENT for p in setting.members[group or 0]):
            self.stamp(pod, "group-created")
            self.signal("group-changed")
        self.stamp(pod, "created")
        self.stamp(pod, "queued")
        self.activate([pod])

    def pop(self, pod: int) -> None:
        if not self.heap:
            self.note("early", pod)
        elif self.setting.sorted:
            self.heap = self.heap[1:]
        else:
            self.heap = heap_remove(self.heap, 0, self.setting.order.less(self.ranks))
        self.places[pod], self.ages[pod] = IN_FLIGHT, 0
        if not self.policy.remembers_events:
            self.missed = frozenset()
        self.stamp(pod, "tried")
        self.stamp(pod, "group-tried")

    def missed_event(self, pod: int, stage: Stage) -> bool:
        if self.places[pod] == WAITING:
            return pod in self.missed
        return any(self.policy.retries(event, stage) for event in self.events_in_flight)

    def requeue(self, pod: int, stage: Stage) -> None:
        """Puts back a pod that failed."""
        if self.missed_event(pod, stage):
            self.places[pod], self.missed = BACKOFF, self.missed - {pod}
        else:
            self.places[pod], self.stages[pod] = UNSCHEDULABLE, stage
        self.nodes[pod], self.ages[pod] = NOWHERE, 0
        self.failures[pod] = min(self.failures[pod] + 1, len(self.setting.backoffs) - 1)
        self.stamp(pod, "queued")
        self.note("requeued", pod, self.places[pod])

    def signal(self, event: Event) -> None:
        wakes = self.policy.wakes
        self.wake(event, [p for p, at in enumerate(self.stages) if at and wakes(event, at)])

    def wake(self, event: Event, pods: list[int]) -> None:
        self.events_in_flight.append(event)
        late = []
        if WAITING in self.places and self.policy.retries(event, "Permit"):
            late = [pod for pod in self.at(WAITING) if pod not in self.missed]
            self.missed = self.missed.union(late)
        ready = [pod for pod in pods if self.backoff_left(pod) <= 0]
        held = [pod for pod in pods if pod not in ready]
        for pod in held:
            self.places[pod], self.stages[pod] = BACKOFF, None
        self.activate(ready)
        self.note("woken", event, ready, held, late)

    def bind(self, pods: list[int]) -> None:
        for pod in pods:
            self.places[pod], self.ages[pod], self.failures[pod] = BOUND, 0, 0
        self.missed = self.missed.difference(pods)
        clocks = self.setting.order.clocks
        read = {n for p, at in enumerate(self.places) if at != BOUND for n in clocks[p].values()}
        self.ranks = tuple(number for number in self.ranks if number in read)
        self.signal("pod-bound")
