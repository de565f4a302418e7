"""The scheduling cycle with the plugin's hooks, and the timers that run beside it."""

from collections.abc import Iterator, Sequence

from schedcheck.coscheduling._api.spec import milliseconds
from schedcheck.coscheduling._scheduler.policy import Gang, Setback, Stage
from schedcheck.coscheduling._scheduler.queue import Queue
from schedcheck.coscheduling._scheduler.state import (
    ABSENT,
    BACKOFF,
    BOUND,
    EXPIRED,
    UNSCHEDULABLE,
    WAITING,
    Setting,
    State,
)
from schedcheck.plugin import Unmodelled

BACKOFF_ENDS, FLUSH_DUE = -2, -1
"""Timers. Any other is the number of a group whose wait at Permit ends."""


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
            yield FLUSH_DUE, setting.until_flushed(age, state.phase)
        elif place == WAITING and (group := setting.group_of[pod]) is not None:
            yield group, setting.waits[group] - age


def due(setting: Setting, state: State | Queue, within: int = 0) -> list[int]:
    return sorted({timer for timer, left in deadlines(setting, state) if left <= within})


def next_pod(setting: Setting, state: State) -> int | None:
    """The root of activeQ, or else the head of backoffQ if the release takes it early."""
    if state.heap:
        return state.heap[0]
    if not setting.policy.pops_backoff or BACKOFF not in state.places:
        return None
    left = {
        pod: setting.backoffs[state.failures[pod]] - state.ages[pod]
        for pod, place in enumerate(state.places)
        if place == BACKOFF
    }
    less = setting.order.less(state.ranks)
    head = min(left, key=left.__getitem__)
    for pod in left:
        if left[pod] == left[head] and less(pod, head):
            head = pod
    return head


class Cycle(Queue):
    def fire(self, timer: int) -> None:
        if timer == BACKOFF_ENDS:
            ready = [pod for pod in self.at(BACKOFF) if self.backoff_left(pod) <= 0]
            self.note("backed-off", ready)
            self.activate(ready)
        elif timer == FLUSH_DUE:
            most = self.setting.max_unschedulable
            self.wake("flush", [pod for pod in self.at(UNSCHEDULABLE) if self.ages[pod] > most])
        else:
            self.note("timeout", timer, self._waiting(timer))
            self._release(timer)

    def attempt(self, pod: int) -> None:
        self.pop(pod)
        for event in self.setting.steady:
            self.signal(event)
        self._meanwhile()
        self.note("decided")
        group = self.setting.group_of[pod] if self.policy.gathers else None
        if group is not None and self._refuses(group):
            self._fail(pod, group, "PreFilter")
        elif nodes := self.setting.room.fitting(pod, tuple(self.nodes)):
            self.nodes[pod] = self.ties.pick(nodes)
            self._permit(pod, group)
        else:
            self.note("no-room", pod, self.at(WAITING))
            self._fail(pod, group, "Filter")

    def _meanwhile(self) -> None:
        """Fires the timers that end during the attempt. One that ends with it may fire later."""
        setting = self.setting
        if setting.attempt:
            self._fire_all(0)
            self.elapse(setting.attempt)
            self._fire_all(-1)
        while timers := due(setting, self):
            self.note("race", timers)
            if (timer := self.ties.pick([None, *timers])) is None:
                break
            self.fire(timer)

    def _fire_all(self, within: int) -> None:
        while timers := due(self.setting, self, within):
            self.fire(self.ties.pick(timers))

    def _lasts(self, timers: list[int], group: int) -> bool:
        """Whether a cache entry is live. One that expires at this very instant may be."""
        if timers[group] == 0:
            self.note("expiring", group)
            timers[group] = self.ties.pick((EXPIRED, 0))
        return timers[group] != EXPIRED

    def _waiting(self, group: int) -> list[int]:
        return [pod for pod in self.setting.members[group] if self.places[pod] == WAITING]

    def _gang(self, group: int, more: int = 0) -> Gang:
        setting = self.setting
        places, running = [self.places[p] for p in setting.members[group]], setting.running[group]
        return Gang(
            setting.scenario.groups[group].min_member,
            running + len(places) - places.count(ABSENT),
            running + places.count(WAITING) + places.count(BOUND) + more,
            setting.scenario.reject_percentage,
        )

    def _refuses(self, group: int) -> bool:
        """PreFilter."""
        gang, scenario = self._gang(group), self.setting.scenario
        if self._lasts(self.denied, group):
            self.note("refused-denied", group)
            return True
        if gang.existing < gang.min_member:
            self.note("refused-few", group, gang)
            return True
        if not scenario.groups[group].min_resources or self._lasts(self.permitted, group):
            return False
        if self.setting.room.has_min_resources(scenario.groups[group], tuple(self.nodes)):
            self.permitted[group] = milliseconds(scenario.timers.permit_wait)
            return False
        self.note("refused-resources", group)
        self._deny(group, "minResources")
        return True

    def _permit(self, pod: int, group: int | None) -> None:
        if group is None:
            self.note("bound", pod, self.nodes[pod], [])
            self.bind([pod])
            return
        gang = self._gang(group, more=1)
        if gang.assigned >= gang.min_member:
            self.note("bound", pod, self.nodes[pod], self._waiting(group))
            self.stamp(pod, "group-failed", erase=True)
            self.bind([pod, *self._waiting(group)])
            return
        self.note("waits", pod, self.nodes[pod], gang)
        if self.missed_event(pod, "Permit"):
            self.missed |= {pod}
        if self.policy.activates(gang):
            if self.policy.remembers_events:
                self.missed = self.missed.union(self._waiting(group))
            members = self.setting.members[group]
            parked = [p for p in members if self.places[p] in (BACKOFF, UNSCHEDULABLE)]
            self.note("activated", parked)
            self.activate(parked)
        self.places[pod] = WAITING

    def _fail(self, pod: int, group: int | None, stage: Stage) -> None:
        """PostFilter, and the pod's return to the queue."""
        setting = self.setting
        if setting.room.could_preempt(pod, tuple(self.nodes)):
            raise Unmodelled(
                f"{setting.pods[pod].name} could preempt a pod of lower priority, "
                "and preemption is not modelled"
            )
        hooked = group is not None and setting.scenario.post_filter
        if group is None or not hooked or not self.policy.rejects(self._gang(group), stage):
            self.requeue(pod, stage)
            return
        self.note("rejected", group, self._waiting(group))
        self._reject(group, "PostFilter")
        self.requeue(pod, stage)
        self._release(group)

    def _release(self, group: int) -> None:
        """Unreserve, for every waiting pod: the first to give up turns the others away."""
        if waiting := self._waiting(group):
            self._reject(group, "Unreserve")
            reads_order = "queued" in self.setting.order.clocks[waiting[0]]
            while waiting:
                pod = self.ties.pick(waiting) if reads_order else waiting[0]
                waiting = [each for each in waiting if each != pod]
                self.requeue(pod, "Permit")
            if self.policy.announces_release:
                self.signal("pod-deleted")

    def _reject(self, group: int, setback: Setback) -> None:
        self._deny(group, setback)
        self.permitted[group] = EXPIRED
        for pod in self.setting.members[group][:1]:
            self.stamp(pod, "group-failed")

    def _deny(self, group: int, setback: Setback) -> None:
        seconds = self.policy.denies(self._gang(group), setback, self.setting.scenario.timers)
        if seconds and not self._lasts(self.denied, group):
            self.denied[group] = milliseconds(seconds)
            self.note("denied", group, seconds)
