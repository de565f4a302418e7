"""The transition system: which events are enabled, and when time may pass.

Time never passes while a timer is due or the scheduler has a pod to take, so every loop in
which it passes is fair. Nothing is assumed about which pod is popped.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache

from attrs import evolve, frozen

from schedcheck.coscheduling._api.spec import Scenario, validate
from schedcheck.coscheduling._scheduler.cycle import (
    BACKOFF_ENDS,
    FLUSH_DUE,
    Cycle,
    deadlines,
    due,
    next_pods,
    next_pods_at_first,
)
from schedcheck.coscheduling._scheduler.policy import ORDERS_WITHOUT_NAMES, OUTSIDE_EVENTS, Policy
from schedcheck.coscheduling._scheduler.queue import Fact
from schedcheck.coscheduling._scheduler.state import (
    ABSENT,
    ACTIVE,
    BACKOFF,
    BOUND,
    FLUSH,
    UNSCHEDULABLE,
    WAITING,
    Setting,
    State,
)
from schedcheck.plugin import Move, Ties, every_outcome

STATUSES = {
    ABSENT: "",
    ACTIVE: "active",
    BACKOFF: "backoff",
    UNSCHEDULABLE: "unschedulable",
    WAITING: "waiting",
    BOUND: "bound",
}
_CACHED_ATTEMPTS = 4096


@frozen(cache_hash=True)
class Step(Move):
    """`tried` is the number of the pod that is popped, and `elapsed` is in milliseconds.

    A `passing` step can happen only while backoffs still grow, so no loop may rely on it. In a
    `racing` one, time passes while a group's pods are tried over and over.
    """

    tried: int | None = None
    elapsed: int = 0
    timer: bool = False
    passing: bool = False
    racing: bool = False


_Action = tuple[Step, Callable[[Cycle], object]]


class Model:
    """`reduced` merges runs that differ only in the heap's layout or by swapping equal pods.

    When `replaying`, a wait of any length, an event that changes nothing and each of several
    equal nodes are enabled too.
    """

    def __init__(
        self, scenario: Scenario, policy: Policy, *, reduced: bool = True, replaying: bool = False
    ) -> None:
        validate(scenario)
        self.scenario, self.policy, self._replaying = scenario, policy, replaying
        self.setting = setting = Setting(
            scenario, policy, sorts=reduced, merges_nodes=not replaying
        )
        self.initial = setting.start()
        names = [pod.name for pod in setting.pods]
        self._tries = [
            Step(f"try {name}", fair=True, tried=pod, elapsed=setting.attempt)
            for pod, name in enumerate(names)
        ]
        self._creations = [Step(f"create {name}", once=True) for name in names]
        self._follows = [
            self._predecessor(pod, reduced and not replaying) for pod in range(len(names))
        ]
        timers = {BACKOFF_ENDS: "backoff-ends", FLUSH_DUE: "flush"}
        timers |= {n: f"timeout {group.name}" for n, group in enumerate(scenario.groups)}
        self._timers = {n: Step(name, fair=True, timer=True) for n, name in timers.items()}
        outside = OUTSIDE_EVENTS if scenario.events == "any" else ()
        self._outside = [(Step(event), event) for event in outside]
        self._attempts = lru_cache(_CACHED_ATTEMPTS)(self._attempt)

    def _predecessor(self, index: int, symmetric: bool) -> int | None:
        """The pod that is created before this one, if the order is given or makes no difference."""
        if self.scenario.arrivals == "listed":
            return index - 1 if index else None
        pods, pod = self.setting.pods, self.setting.pods[index]
        # Names order siblings, and an unknown comparator may read any pod's name.
        if not symmetric or pod.group or self.policy.less not in ORDERS_WITHOUT_NAMES:
            return None
        kinds = [(p.requests, p.group, p.priority, p.preempts) for p in pods]
        return next((p for p in reversed(range(index)) if kinds[p] == kinds[index]), None)

    def moves(self, state: State) -> list[tuple[Step, State]]:
        return [
            (step, after)
            for step, act in self._actions(state)
            for after in (
                self._outcomes(state, act)
                if step.tried is None
                else self._attempts(state, step.tried)
            )
            if after != state
            or step.elapsed
            or step.tried is not None
            or step.fair
            or self._replaying
        ]

    def facts(self, before: State, move: Move, after: State) -> list[Fact]:
        """What a step did, in order."""
        act = next(act for step, act in self._actions(before) if step.event == move.event)

        def run(ties: Ties) -> tuple[State, list[Fact]]:
            facts: list[Fact] = []
            act(cycle := Cycle(self.setting, before, ties, facts))
            return cycle.state(), facts

        return next(facts for state, facts in every_outcome(run) if state == after)

    def statuses(self, state: State) -> dict[str, str]:
        nodes = {n: f" {node.name}" for n, node in enumerate(self.scenario.nodes)}
        return {
            pod.name: STATUSES[place] + nodes.get(node, "")
            for pod, place, node in zip(self.setting.pods, state.places, state.nodes, strict=True)
        }

    def changes(self, before: State, move: Move, after: State) -> dict[str, str]:
        old, new = self.statuses(before), self.statuses(after)
        return {name: status for name, status in new.items() if status != old[name]}

    def _outcomes(self, state: State, act: Callable[[Cycle], object]) -> Sequence[State]:
        def run(ties: Ties) -> State:
            act(cycle := Cycle(self.setting, state, ties))
            return cycle.state()

        return tuple(dict.fromkeys(every_outcome(run)))

    def _attempt(self, state: State, pod: int) -> Sequence[State]:
        return self._outcomes(state, lambda cycle: cycle.schedule_one(pod))

    def _next_attempts(self, state: State) -> list[tuple[int, State]]:
        """Each pod that may be tried in a loop, with each outcome."""
        pods = next_pods(self.setting, state)
        return [(pod, after) for pod in pods for after in self._attempts(state, pod)]

    def _actions(self, state: State) -> Iterator[_Action]:
        setting = self.setting
        timers, pods = due(setting, state), next_pods(setting, state)
        for timer in timers:
            yield self._timers[timer], _calling(Cycle.fire, timer)
        for pod in pods:
            step = self._tries[pod] if pod == pods[0] else evolve(self._tries[pod], fair=False)
            yield step, _calling(Cycle.schedule_one, pod)
        for pod in next_pods_at_first(setting, state):
            step = evolve(self._tries[pod], fair=False, passing=True)
            yield step, _calling(Cycle.schedule_one, pod)
        if ABSENT in state.places:
            yield from self._arrivals(state)
        if UNSCHEDULABLE in state.places or WAITING in state.places or self._replaying:
            for step, event in self._outside:
                yield step, _calling(Cycle.on_event, event)
        if not timers and (spinning := self.spinning(state) if pods else ()) is not None:
            yield from self._waits(state, spinning)

    def _arrivals(self, state: State) -> Iterator[_Action]:
        places = state.places
        if self.scenario.arrivals == "together":
            yield Step("create-all", once=True), _create_all
            return
        for pod, earlier in enumerate(self._follows):
            if places[pod] == ABSENT and (earlier is None or places[earlier] != ABSENT):
                yield self._creations[pod], _calling(Cycle.add, pod)

    def _waits(self, state: State, spinning: Sequence[int]) -> Iterator[_Action]:
        """Up to the next timer, and one tick if something may happen before then."""
        setting, tick = self.setting, self.setting.tick
        left = [left for _, left in deadlines(setting, state, spinning)]
        if not (left or spinning or ABSENT in state.places or self._replaying):
            return
        longest = setting.whole_ticks(min(left)) if left else FLUSH
        times = {longest} if left or spinning else set()
        if self._replaying:
            times.update(range(tick, longest + 1, tick))
        elif self._outside or ABSENT in state.places:
            times.add(tick)
        for time in sorted(times, reverse=True):
            owed = time == longest and bool(left) and not spinning
            yield _wait(time, owed, bool(spinning)), _calling(Cycle.elapse, time, spinning)

    def spinning(self, state: State) -> tuple[int, ...] | None:
        """The pods of a loop of instant attempts that leads back here, if there is one.

        Any number of such attempts takes no time, but an endless run of them must let it pass.
        Every such loop gives up a reservation, so it is only looked for at that point.
        """
        if self.setting.attempt or WAITING not in state.places:
            return None
        waiting = state.places.count(WAITING)
        if all(after.places.count(WAITING) >= waiting for _, after in self._next_attempts(state)):
            return None
        frontier: list[tuple[State, tuple[int, ...]]] = [(state, ())]
        seen = {state}
        for here, tried in frontier:
            for pod, after in self._next_attempts(here):
                if after == state:
                    return tuple(sorted({*tried, pod}))
                if after not in seen and after.places.count(BOUND) == state.places.count(BOUND):
                    seen.add(after)
                    frontier.append((after, (*tried, pod)))
        return None


def _calling(method: Callable[..., object], *arguments: object) -> Callable[[Cycle], object]:
    return lambda cycle: method(cycle, *arguments)


def _create_all(cycle: Cycle) -> None:
    for pod in range(len(cycle.places)):
        cycle.add(pod)


@cache
def _wait(time: int, fair: bool, racing: bool) -> Step:
    return Step(f"wait {time / 1000:g}s", fair=fair, elapsed=time, racing=racing)
