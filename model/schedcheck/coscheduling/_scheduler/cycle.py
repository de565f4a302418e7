"""kube-scheduler's scheduling cycle, and the timers that run beside it."""

from collections.abc import Iterator, Sequence

from schedcheck.coscheduling._scheduler.plugin import Plugin
from schedcheck.coscheduling._scheduler.policy import Stage
from schedcheck.coscheduling._scheduler.queue import Queue
from schedcheck.coscheduling._scheduler.state import (
    BACKOFF,
    UNSCHEDULABLE,
    WAITING,
    Setting,
    State,
)
from schedcheck.plugin import Unmodelled

BACKOFF_ENDS, FLUSH_DUE = -2, -1
"""The queue's two timers. A timer from 0 up is the wait at Permit of the group of that number."""


def deadlines(
    setting: Setting, state: State | Queue, except_for: Sequence[int] = ()
) -> Iterator[tuple[int, int]]:
    """Each running timer with the time that it has left, once for every pod that it concerns."""
    for pod, place in enumerate(state.places):
        if pod in except_for:
            continue
        age = state.ages[pod]
        if place == BACKOFF:
            yield BACKOFF_ENDS, setting.backoffs[state.failures[pod]] - age
        elif place == UNSCHEDULABLE:
            yield FLUSH_DUE, setting.until_flushed(age, state.since_flush)
        elif place == WAITING and (group := setting.group_of[pod]) is not None:
            yield group, setting.waits[group] - age


def due(setting: Setting, state: State | Queue, within: int = 0) -> list[int]:
    """The timers that have at most `within` milliseconds left."""
    return sorted({timer for timer, left in deadlines(setting, state) if left <= within})


def next_pod(setting: Setting, state: State) -> int | None:
    """The pod that `Pop` gives: the root of activeQ, or else, in some releases, of backoffQ."""
    return state.active_q[0] if state.active_q else next(iter(next_pods(setting, state)), None)


def next_pods(setting: Setting, state: State) -> Sequence[int]:
    """`next_pod`, and then the others that may be at the root of backoffQ.

    backoffQ is a heap by the end of the backoff and then by `Less`. Its layout is not kept, so
    among pods whose order can have changed while they were in it, any may be first.
    """
    if state.active_q or not setting.policy.pops_backoff or BACKOFF not in state.places:
        return state.active_q[:1]
    left = _backoffs_left(setting, state)
    first = [pod for pod in left if left[pod] == min(left.values())]
    less, head = setting.order.less(state.ranks), first[0]
    for pod in first:
        if less(pod, head):
            head = pod
    if not setting.order.can_go_stale(first):
        return (head,)
    return head, *(pod for pod in first if pod != head)


def next_pods_at_first(setting: Setting, state: State) -> Sequence[int]:
    """The further pods that `Pop` may give from backoffQ, as long as backoffs still grow.

    A state does not count the failures after which a backoff is as many ticks as the longest.
    A pod that has had few of them leaves backoffQ before one that has had many.
    """
    if state.active_q or not (usual := next_pods(setting, state)):
        return ()
    left, most = _backoffs_left(setting, state), len(setting.backoffs) - 1
    shorter_by = setting.backoffs[most] - setting.least_uncounted_backoff
    return [
        pod
        for pod in left
        if pod not in usual
        and shorter_by
        and state.failures[pod] == most
        and left[pod] - shorter_by <= left[usual[0]]
    ]


def _backoffs_left(setting: Setting, state: State) -> dict[int, int]:
    return {
        pod: setting.backoffs[state.failures[pod]] - state.ages[pod]
        for pod, place in enumerate(state.places)
        if place == BACKOFF
    }


class Cycle(Plugin):
    """One step of the scheduler: an attempt to schedule a pod, or a timer that ends."""

    def fire(self, timer: int, within: int = 0) -> None:
        """Does what happens when a timer ends. `within` is that of `due`."""
        if timer == BACKOFF_ENDS:
            self.flush_backoff_completed(within)
        elif timer == FLUSH_DUE:
            self.flush_unschedulable_leftover()
        else:
            self.note("timeout", timer, self.waiting_pods(timer))
            self.unreserve(timer)

    def schedule_one(self, pod: int) -> None:
        """`ScheduleOne`: pops the pod, and takes it through PreFilter, Filter and Permit.

        Nodes are not scored, so every node with room is an outcome.
        """
        self.pop(pod)
        for event in self.setting.steady:
            self.on_event(event)
        self._run_timers_during_attempt()
        self.note("decided")
        group = self.setting.group_of[pod] if self.policy.gathers else None
        if group is not None and not self.pre_filter(group):
            self._handle_failure(pod, group, "PreFilter")
        elif nodes := self.setting.room.fitting(pod, tuple(self.nodes)):
            self.nodes[pod] = self.ties.pick(nodes)
            self.permit(pod, group)
        else:
            self.note("no-room", pod, self.at(WAITING))
            self._handle_failure(pod, group, "Filter")

    def _handle_failure(self, pod: int, group: int | None, stage: Stage) -> None:
        """Runs PostFilter, and then `handleSchedulingFailure`, which puts the pod back."""
        setting = self.setting
        if setting.room.could_preempt(pod, tuple(self.nodes)):
            raise Unmodelled(
                f"{setting.pods[pod].name} could preempt a pod of lower priority, "
                "and preemption is not modelled"
            )
        rejected = group is not None and self.post_filter(group, stage)
        if rejected and group is not None and self.waiting_pods(group):
            self.unreserve(group, (pod, stage))
        else:
            self.add_unschedulable(pod, stage)

    def _run_timers_during_attempt(self) -> None:
        """A timer that ends at the same instant as the attempt may fire before it or after it."""
        setting = self.setting
        if setting.attempt:
            self._fire_all(within=0)
            self.elapse(setting.attempt)
            self._fire_all(within=-1)
        while timers := due(setting, self):
            self.note("race", timers)
            if (timer := self.ties.pick([None, *timers])) is None:
                break
            self.fire(timer)

    def _fire_all(self, within: int) -> None:
        """Fires, in any order, the timers that have at most this much time left."""
        while timers := due(self.setting, self, within):
            self.fire(self.ties.pick(timers), within)
