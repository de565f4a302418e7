"""A smaller model that has every run of the real one, and more. It can only show that all is well.

It states no rule. A coarse state stands for all the real ones that differ in what it forgets, and
its moves are those that the real scheduler makes from any of them. It forgets:

- the age of a pod in the pool once its backoff has ended, so a flush may take it at any time;
- which of several identical pods is which;
- the layout of activeQ's heap, and unless it is `ordered`, the order of activeQ altogether.

`tests/coscheduling/test_coarse.py` requires a coarse move for every real one.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, product
from typing import NamedTuple, Never

from attrs import astuple, evolve

from schedcheck.coscheduling._model.model import Model, Step
from schedcheck.coscheduling._scheduler.cycle import FLUSH_DUE, Cycle, deadlines, due, next_pod
from schedcheck.coscheduling._scheduler.policy import ORDERS_WITHOUT_NAMES, ByTime, Clock
from schedcheck.coscheduling._scheduler.state import ABSENT, BOUND, UNSCHEDULABLE, Setting, State
from schedcheck.plugin import Ties, every_outcome

# No move is fair: goals for this model say themselves what a loop has to do.
_EVENT, _CREATION, _WAIT = Step("event"), Step("create", once=True), Step("wait", elapsed=1)
_BY_NAME = ByTime(lambda pod: 0)
# Well within the limit on recursion.
_DEEPEST = 100


class CoarseState(NamedTuple):
    """`real` has activeQ sorted. If it is `jumbled`, the real heap may have any pod at its root."""

    real: State
    jumbled: bool


def coarse_models(model: Model) -> Iterator["CoarseModel"]:
    """Those that cover this model, the smallest first.

    Only events at any time spread the pods' ages so far that forgetting them pays.
    """
    setting = model.setting
    if setting.attempt or model.scenario.events != "any":
        return
    if setting.max_unschedulable >= max(setting.backoffs):
        yield CoarseModel(model, ordered=False)
        if model.policy.less in ORDERS_WITHOUT_NAMES:
            yield CoarseModel(model, ordered=True)


class _Timeless(Model):
    def _waits(self, state: State, spinning: Sequence[int]) -> Iterator[Never]:
        return iter(())

    def spinning(self, state: State) -> None:
        return None


class _Cycle(Cycle):
    """Also notes whether the real heap may have ceased to be one."""

    def __init__(self, model: "CoarseModel", state: CoarseState, ties: Ties) -> None:
        super().__init__(model.setting, state.real, ties)
        self._model, self.jumbled = model, state.jumbled

    def stamp(self, pod: int, clock: Clock, *, erase: bool = False) -> None:
        before = self.active_q
        super().stamp(pod, clock, erase=erase)
        self.jumbled |= self.active_q != before and not self._model.repairs_heap

    def pop(self, pod: int) -> None:
        if self.active_q:
            self.active_q = (pod, *(each for each in self.active_q if each != pod))
        super().pop(pod)
        # However pods that only names tell apart lie in the heap, others find their places.
        self.jumbled &= len({self._model.sort_keys[each] for each in self.active_q}) > 1


class CoarseModel:
    """Each of `twins` is a set of pods that it does not tell apart."""

    def __init__(self, model: Model, *, ordered: bool) -> None:
        policy, self.ordered, self.repairs_heap = model.policy, ordered, model.policy.repairs_heap
        sorting = evolve(policy, less=policy.less if ordered else _BY_NAME, repairs_heap=True)
        self._real = _Timeless(model.scenario, sorting)
        self.setting = setting = self._real.setting
        # Pods with the same key are sorted by their names alone.
        self.sort_keys: list[Hashable] = [
            (pod.priority, *clocks.values()) if ordered else ()
            for pod, clocks in zip(setting.pods, setting.order.clocks, strict=True)
        ]
        self.twins = _twins(setting, self.sort_keys)
        self._twins_of = {pod: number for number, pods in enumerate(self.twins) for pod in pods}
        self.forgetting = cache(self._forgetting)
        self._attempts = cache(self._list_attempts)
        self._endless: dict[CoarseState, bool] = {}
        self.initial = CoarseState(self.forgetting(self._real.initial), jumbled=False)

    def moves(self, state: CoarseState) -> list[tuple[Step, CoarseState]]:
        moves = [(_EVENT, after) for after in self._attempts(state)]
        for step, act in self._real._actions(state.real):
            if step.tried is None:
                label = _CREATION if step.once else _EVENT
                moves += [(label, after) for after in self._outcomes(state, act)]
        for overdue in self._with_flush_due(state):
            flushes = self._outcomes(overdue, lambda cycle: cycle.fire(FLUSH_DUE))
            moves += [(_EVENT, after) for after in (*flushes, *self._list_attempts(overdue))]
        moves += [(_WAIT, after) for after in self._waits(state)]
        return list(dict.fromkeys(moves))

    def _outcomes(self, state: CoarseState, act: Callable[[Cycle], object]) -> list[CoarseState]:
        def run(ties: Ties) -> CoarseState:
            act(cycle := _Cycle(self, state, ties))
            return CoarseState(self.forgetting(cycle.state()), cycle.jumbled)

        return list(every_outcome(run))

    def _list_attempts(self, state: CoarseState) -> list[CoarseState]:
        """Those of every pod that may be the next."""
        real, keys = state.real, self.sort_keys
        if (first := next_pod(self.setting, real)) is None:
            return []
        pods = [pod for pod, place in enumerate(real.places) if place == real.places[first]]
        if real.active_q and not state.jumbled:
            pods = [pod for pod in pods if keys[pod] == keys[first]]
        return [
            after
            for pod, *_ in self._alike(real, pods)
            for after in self._outcomes(state, partial(Cycle.schedule_one, pod=pod))
        ]

    def _with_flush_due(self, state: CoarseState) -> Iterator[CoarseState]:
        """The state with each choice of pods that have been in the pool for too long."""
        real, too_long = state.real, self.setting.max_unschedulable + 1
        for pods in self._choices(real, self._backed_off(real)):
            if pods:
                ages = (too_long if pod in pods else age for pod, age in enumerate(real.ages))
                yield state._replace(real=real._replace(ages=tuple(ages)))

    def _waits(self, state: CoarseState) -> Iterator[CoarseState]:
        """Any number of ticks up to the next timer. Pods that are tried meanwhile do not age."""
        setting, real = self.setting, state.real
        if due(setting, real):
            return
        choices: Iterable[Sequence[int]] = [()]
        if next_pod(setting, real) is not None:
            if not self._spins(state):
                return
            pending = (p for p, place in enumerate(real.places) if place not in (ABSENT, BOUND))
            choices = self._choices(real, [pod for pod in pending if not real.ages[pod]])
        for tried in choices:
            # Pods keep their numbers until the wait is over, since `tried` names them.
            later, before = real, None
            while later != before and all(left > 0 for _, left in deadlines(setting, later, tried)):
                (cycle := Cycle(setting, later, Ties([]))).elapse(setting.tick, tried)
                before, later = later, self._ageless(cycle.state())
                yield state._replace(real=self.forgetting(later))

    def _spins(self, state: CoarseState) -> bool:
        """Whether attempts alone can lead back to this state."""
        reached = [state] if self._may_be_endless(state) else []
        seen = set(reached)
        for here in reached:
            if state in (onward := self._attempts(here)):
                return True
            reached += [each for each in onward if each not in seen and self._may_be_endless(each)]
            seen.update(onward)
        return False

    def _may_be_endless(self, state: CoarseState, depth: int = 0) -> bool:
        """False only if attempts alone cannot go on for ever."""
        if state not in self._endless:
            # To meet it again before the answer is known is to have gone round a loop.
            self._endless[state] = True
            self._endless[state] = depth > _DEEPEST or any(
                self._may_be_endless(after, depth + 1) for after in self._attempts(state)
            )
        return self._endless[state]

    def _alike(self, state: State, pods: Iterable[int]) -> Iterable[list[int]]:
        """These pods in sets of twins that fare alike."""
        sets: dict[Hashable, list[int]] = {}
        lots = _lots(state)
        for pod in pods:
            sets.setdefault((self._twins_of[pod], lots[pod]), []).append(pod)
        return sets.values()

    def _choices(self, state: State, pods: Iterable[int]) -> Iterator[list[int]]:
        """Every subset of these pods, but for swapping twins."""
        starts = [[each[:n] for n in range(len(each) + 1)] for each in self._alike(state, pods)]
        return (list(chain.from_iterable(parts)) for parts in product(*starts))

    def _backed_off(self, state: State) -> list[int]:
        """The pods in the pool whose backoff has ended."""
        backoffs = self.setting.backoffs
        return [
            pod
            for pod, place in enumerate(state.places)
            if place == UNSCHEDULABLE and state.ages[pod] >= backoffs[state.failures[pod]]
        ]

    def _ageless(self, state: State) -> State:
        ages = list(state.ages)
        for pod in self._backed_off(state):
            ages[pod] = self.setting.backoffs[state.failures[pod]]
        return state._replace(ages=tuple(ages), since_flush=0)

    def _forgetting(self, state: State) -> State:
        """The one state that stands for all that differ from this only in what is forgotten."""
        lots = _lots(state := self._ageless(state))
        for pods in self.twins:
            # Pods that do not exist come last, since twins may be created only in their order.
            ranked = sorted([lots[pod] for pod in pods], reverse=True)
            for pod, lot in zip(pods, ranked, strict=True):
                lots[pod] = lot
        places, nodes, ages, failures, stages, missed, queued = zip(*lots, strict=True)
        less = self.setting.order.less(ranks := state.ranks if self.ordered else ())
        active = [pod for pod, is_queued in enumerate(queued) if is_queued]
        # Every field is named, so that a new one cannot be overlooked.
        return State(
            places=places,
            nodes=nodes,
            ages=ages,
            failures=failures,
            stages=tuple([stage or None for stage in stages]),
            missed=frozenset([pod for pod, has_missed in enumerate(missed) if has_missed]),
            active_q=tuple(sorted(active, key=lambda pod: sum([less(p, pod) for p in active]))),
            ranks=ranks,
            since_flush=0,
            denied=state.denied,
            permitted=state.permitted,
        )


def _lots(state: State) -> list[tuple[int, int, int, int, str, bool, bool]]:
    """All that a state says of each pod."""
    columns = state.places, state.nodes, state.ages, state.failures, state.stages
    return [
        (place, node, age, failures, stage or "", pod in state.missed, pod in state.active_q)
        for pod, (place, node, age, failures, stage) in enumerate(zip(*columns, strict=True))
    ]


def _twins(setting: Setting, sort_keys: Sequence[Hashable]) -> list[list[int]]:
    """The sets of pods that differ only in their names."""
    sets: dict[Hashable, list[int]] = {}
    for number, pod in enumerate(setting.pods):
        unnamed = astuple(pod, recurse=False, filter=lambda field, _: field.name != "name")
        turn = number if setting.scenario.arrivals == "listed" else None
        sets.setdefault((unnamed, sort_keys[number], turn), []).append(number)
    return list(sets.values())
