"""The coscheduling plugin's extension points. Its `Less` is in `policy`."""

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
)
from schedcheck.plugin import PolicyError


class Plugin(Queue):
    """`Coscheduling` and its `PodGroupManager`, acting on the queue."""

    def pre_filter(self, group: int) -> bool:
        """`PreFilter`: whether a pod of this group may go on to Filter.

        It may not if the group failed recently, has too few pods, or lacks its `minResources`.
        """
        gang, scenario = self._gang(group), self.setting.scenario
        if self._is_cached(self.denied, group):
            self.note("refused-denied", group)
            return False
        if gang.existing < gang.min_member:
            self.note("refused-few", group, gang)
            return False
        if not scenario.groups[group].min_resources or self._is_cached(self.permitted, group):
            return True
        if self.setting.room.has_min_resources(scenario.groups[group], tuple(self.nodes)):
            self.permitted[group] = milliseconds(scenario.timers.permit_wait)
            return True
        self.note("refused-resources", group)
        self._deny(group, "minResources")
        return False

    def post_filter(self, group: int, stage: Stage) -> bool:
        """`PostFilter`: rejects the group of a pod that failed, or spares it. True if rejected."""
        enabled = self.setting.scenario.post_filter
        if not enabled or not self.policy.rejects(self._gang(group), stage):
            return False
        self.note("rejected", group, self.waiting_pods(group))
        self._mark_failure(group, "PostFilter")
        return True

    def permit(self, pod: int, group: int | None) -> None:
        """`Permit`: binds the pod and its waiting siblings if they make a quorum. Else it waits."""
        if group is None:
            self.note("bound", pod, self.nodes[pod], [])
            self.bind([pod])
            return
        gang = self._gang(group, newly_assigned=1)
        if gang.assigned >= gang.min_member:
            self.note("bound", pod, self.nodes[pod], self.waiting_pods(group))
            self.stamp(pod, "group-failed", erase=True)  # `ClearPodGroupScheduleFailure`
            self.bind([pod, *self.waiting_pods(group)])
            return
        self.note("waits", pod, self.nodes[pod], gang)
        if self.missed_event(pod, "Permit"):
            self.missed |= {pod}
        if self.policy.activates(gang):
            self._activate_siblings(group)
        self.places[pod] = WAITING

    def unreserve(self, group: int, *failed: tuple[int, Stage]) -> None:
        """`Unreserve`: the first waiting pod to give up its room turns the others away too.

        They return to the queue side by side, with the pod that `failed` if it got them rejected.
        Each then announces its free room, so all but the first may have missed that event.
        """
        waiting = self.waiting_pods(group)
        self._mark_failure(group, "Unreserve")
        stages: dict[int, Stage] = dict(failed) | dict.fromkeys(waiting, "Permit")
        late: list[int] = []
        for pod, stage in stages.items():
            follows_another = any(each != pod and each not in late for each in waiting)
            if follows_another and self._minds_free_room(pod, stage) and self.ties.pick((0, 1)):
                late.append(pod)
        self._return({pod: stage for pod, stage in stages.items() if pod not in late})
        if late:
            self.note("late", late)
            self._return({pod: stages[pod] for pod in late})

    def _minds_free_room(self, pod: int, stage: Stage) -> bool:
        """Whether it matters to the pod if room is announced before it is back, or after."""
        policy = self.policy
        return (
            policy.announces_release
            and policy.retries("pod-deleted", stage) != policy.wakes("pod-deleted", stage)
            and not self.missed_event(pod, stage)
        )

    def _return(self, stages: dict[int, Stage]) -> None:
        """`handleBindingCycleError`: puts the pods back, and then announces the free room."""
        left = list(stages)
        # They return in any order, which matters only if `Less` reads when they did.
        order_matters = "queued" in self.setting.order.clocks[left[0]]
        while left:
            left.remove(pod := self.ties.pick(left) if order_matters else left[0])
            self.add_unschedulable(pod, stages[pod])
        if self.policy.announces_release:
            self.on_event("pod-deleted")

    def waiting_pods(self, group: int) -> list[int]:
        """The group's pods that wait at Permit."""
        return [pod for pod in self.setting.members[group] if self.places[pod] == WAITING]

    def _activate_siblings(self, group: int) -> None:
        """`ActivateSiblings`: moves the group's pods to activeQ, whatever backoff they have left.

        For a sibling that waits at Permit, this counts as an event that it missed.
        """
        if self.policy.remembers_events:
            self.missed = self.missed.union(self.waiting_pods(group))
        members = self.setting.members[group]
        siblings = [pod for pod in members if self.places[pod] in (BACKOFF, UNSCHEDULABLE)]
        self.note("activated", siblings)
        self.move_to_active(siblings)

    def _mark_failure(self, group: int, setback: Setback) -> None:
        """Denies the group, then `DeletePermittedPodGroup` and `MarkPodGroupScheduleFailure`."""
        self._deny(group, setback)
        self.permitted[group] = EXPIRED
        if members := self.setting.members[group]:
            self.stamp(members[0], "group-failed")

    def _deny(self, group: int, setback: Setback) -> None:
        """`AddDeniedPodGroup`, later `BackoffPodGroup`: has PreFilter refuse the group for a time.

        A refusal that is still running is not extended.
        """
        seconds = self.policy.denies(self._gang(group), setback, self.setting.scenario.timers)
        if not isinstance(seconds, int | float):
            raise PolicyError(
                f"policy {self.policy.name}: denies must give seconds, not {seconds!r}"
            )
        if seconds and not self._is_cached(self.denied, group):
            self.denied[group] = milliseconds(seconds)
            self.note("denied", group, seconds)

    def _is_cached(self, time_left: list[int], group: int) -> bool:
        """Whether the group's cache entry is live. One that expires at this instant may be."""
        if time_left[group] == 0:
            self.note("expiring", group)
            time_left[group] = self.ties.pick((EXPIRED, 0))
        return time_left[group] != EXPIRED

    def _gang(self, group: int, newly_assigned: int = 0) -> Gang:
        """Counts the group's pods. `assigned` is `GetAssignedPodCount`."""
        setting = self.setting
        places, running = [self.places[p] for p in setting.members[group]], setting.running[group]
        return Gang(
            min_member=setting.scenario.groups[group].min_member,
            existing=running + len(places) - places.count(ABSENT),
            assigned=running + places.count(WAITING) + places.count(BOUND) + newly_assigned,
            reject_percentage=setting.scenario.reject_percentage,
        )
