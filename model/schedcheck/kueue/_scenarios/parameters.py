"""A scenario's numbers as parameters: which there are, which are pinned, and putting others in."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from attrs import evolve

from schedcheck.kueue._api.overflow import overflows
from schedcheck.kueue._api.spec import ClusterQueue, Cohort, PodSet, Scenario, Workload
from schedcheck.kueue._api.validate import validate, validate_amounts, validate_rules
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.reductions import Reduction
from schedcheck.kueue._model.timed import model_of
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.plugin import Amount, InputError, Parameter, Pins, format_quantity, parse_quantity

ORDINALS = ("priority", "maxPriorityThreshold")
SORTING = "PrioritySortingWithinCohort"
_INT32 = 2**31


class _Number(NamedTuple):
    kind: str
    place: tuple[str, ...]
    value: Amount

    @property
    def name(self) -> str:
        return f"{self.kind}({', '.join(self.place)})"


class KueueShape:
    """A scenario whose quotas, limits, requests and priorities are free, but for the pinned ones.

    `bounds` limits the quotas, limits and requests.
    """

    def __init__(self, scenario: Scenario, bounds: tuple[int, int] | None, pins: Pins) -> None:
        validate(scenario)
        if not scenario.workloads:
            raise InputError("there are no workloads, so there is no shape to prove anything of")
        self._bounds, self._held = bounds, any(each.admission for each in scenario.workloads)
        self._aged = any(each.created is not None for each in scenario.workloads)
        workloads = [
            evolve(each, admission=None, created=None, eviction=None, namespace="default")
            for each in scenario.workloads
        ]
        self.scenario = evolve(scenario, workloads=workloads, priority_classes=())
        numbers = _numbers(self.scenario)
        self.pinned = _pinned(numbers, pins)
        lowest, highest = bounds or (0, None)
        self.parameters = [
            Parameter(each.name, -_INT32, _INT32 - 1, ordinal=True)
            if each.kind in ORDINALS
            else Parameter(each.name, lowest, highest, plainest=int(each.kind == "request"))
            for each in numbers
            if each.name not in self.pinned
        ]
        # If even the most lenient values are invalid, there is nothing to prove anything of.
        most = 2**63 if highest is None else highest
        lenient = self.filled(
            [
                0 if each.ordinal else lowest if each.name.startswith("lendingLimit") else most
                for each in self.parameters
            ]
        )
        validate_rules(lenient)
        validate_amounts(self.filled([0 if each.ordinal else lowest for each in self.parameters]))
        largest = self.filled([0 if each.ordinal else most for each in self.parameters])
        self._may_overflow = any(overflows(largest, whole_shares=bool(scenario.fair_sharing)))
        # Kueue rounds a request up, so a pinned one may have changed.
        self.pinned = {n.name: n.value for n in _numbers(lenient) if n.name in self.pinned}

    def filled(
        self, values: Sequence[Any], amount: Callable[[Amount], Any] = lambda x: x
    ) -> Scenario:
        """The scenario with these values. Pinned amounts go through `amount`."""
        free = {each.name: value for each, value in zip(self.parameters, values, strict=True)}

        def value(number: _Number) -> Any:
            if number.name in free:
                return free[number.name]
            pinned = self.pinned[number.name]
            return pinned if number.kind in ORDINALS else amount(pinned)

        return _replaced(self.scenario, value)

    def model(
        self, scenario: Scenario, policy: Policy, memo: Any, *, reduced: bool
    ) -> KueueModel | None:
        """For a scenario from `filled`. None if Kueue would reject its numbers."""
        for quota in [each for queue in scenario.queues for each in queue.quotas]:
            if quota.lending_limit is not None and quota.lending_limit > quota.nominal:
                return None
        free = any(each.name.startswith("priority(") for each in self.parameters)
        reductions = Reduction.ORDERS | Reduction.COVERING
        reductions |= Reduction.FREE_PRIORITIES if free else Reduction.PRIORITIES
        return model_of(scenario, policy, reductions if reduced else Reduction.NONE, memo)

    def ascending(self, policy: Policy) -> list[tuple[int, int]]:
        """Pairs of priorities, by their place in `parameters`, that may as well be in order.

        Two workloads that differ only in free numbers can swap them. A release then acts alike,
        unless it breaks a tie by UID: between the two, or with one whose name lies between theirs.
        """
        if not policy._is_standard() or (SORTING, False) in policy._gated(self.scenario).gates:
            return []
        blank = _replaced(self.scenario, lambda number: 0)
        pinned = {
            each.place[0]
            for each in _numbers(blank)
            if each.name in self.pinned and each.kind in ("request", "priority")
        }
        places = {each.name: place for place, each in enumerate(self.parameters)}
        return [
            (places[f"priority({a.name})"], places[f"priority({b.name})"])
            for a, b in pairwise(sorted(blank.workloads, key=lambda each: each.name))
            if evolve(a, name=b.name) == b and not {a.name, b.name} & pinned
        ]

    @property
    def values(self) -> str:
        """Which numbers are covered, as a phrase."""
        span = "non-negative whole numbers"
        if self._bounds:
            span = f"whole numbers in {self._bounds[0]}..{self._bounds[1]}"
        free = {each.ordinal for each in self.parameters}
        phrases = {False: f"all {span} as quotas, limits and requests", True: "all priorities"}
        covered = " and ".join(phrases[each] for each in sorted(free))
        pins = ", ".join(f"{name} = {format_quantity(v)}" for name, v in self.pinned.items())
        return ", but ".join(filter(None, (covered, pins)))

    @property
    def assumptions(self) -> tuple[str, ...]:
        aged = ("the pending workloads may be submitted in any order",) * self._aged
        assumed = {
            "no workload holds quota at the start": self._held,
            "no sum of amounts overflows Kueue's 64 bits": self._may_overflow,
        }
        return tuple(text for text, applies in assumed.items() if applies) + aged


def _numbers(scenario: Scenario) -> list[_Number]:
    numbers = []

    def noted(number: _Number) -> Amount:
        numbers.append(number)
        return number.value

    _replaced(scenario, noted)
    return numbers


def _replaced(scenario: Scenario, new: Callable[[_Number], Any]) -> Scenario:
    """Each number is named by as little as tells it from the others."""
    nodes: list[ClusterQueue | Cohort] = [*scenario.queues, *scenario.cohorts]
    quotas = [quota for node in nodes for quota in node.quotas]
    resources = {r for w in scenario.workloads for p in w.pod_sets for r, _ in p.requests}
    by_resource = len(resources | {quota.resource for quota in quotas}) > 1
    by_flavor = any(n > 1 for e in nodes for n in Counter(q.resource for q in e.quotas).values())

    def pod_set(owner: Workload, old: PodSet) -> PodSet:
        place = (owner.name, *[old.name] * (len(owner.pod_sets) > 1))
        requests = {
            resource: new(_Number("request", (*place, *[resource] * by_resource), amount))
            for resource, amount in old.requests
        }
        return evolve(old, requests=requests)

    def workload(old: Workload) -> Workload:
        pod_sets = [pod_set(old, each) for each in old.pod_sets]
        priority = new(_Number("priority", (old.name,), old.priority))
        return evolve(old, pod_sets=pod_sets, priority=priority)

    def node(old: Any) -> Any:
        namesake = isinstance(old, Cohort) and any(q.name == old.name for q in scenario.queues)
        changed = []
        for quota in old.quotas:
            place = ("cohort " * namesake + old.name, *[quota.resource] * by_resource)
            place += (quota.flavor,) * by_flavor
            stated = {
                "nominal": ("nominal", quota.nominal),
                "borrowing_limit": ("borrowingLimit", quota.borrowing_limit),
                "lending_limit": ("lendingLimit", quota.lending_limit),
            }
            numbers = {
                field: new(_Number(kind, place, value))
                for field, (kind, value) in stated.items()
                if value is not None
            }
            changed.append(evolve(quota, **numbers))
        return evolve(old, quotas=changed)

    def queue(old: ClusterQueue) -> ClusterQueue:
        if (threshold := old.max_priority_threshold) is not None:
            threshold = new(_Number("maxPriorityThreshold", (old.name,), threshold))
        changed: ClusterQueue = node(old)
        return evolve(changed, max_priority_threshold=threshold)

    return evolve(
        scenario,
        workloads=[workload(each) for each in scenario.workloads],
        queues=[queue(each) for each in scenario.queues],
        cohorts=[node(each) for each in scenario.cohorts],
    )


def _pinned(numbers: Sequence[_Number], pins: Pins) -> dict[str, Amount]:
    """A pin names one number or a whole kind. Without a value, it keeps the scenario's."""
    if isinstance(pins, Mapping):
        pairs = list(pins.items())
    else:
        texts = (str(text).partition("=") for text in ([pins] if isinstance(pins, str) else pins))
        pairs = [(name, value if sign else None) for name, sign, value in texts]
    pinned: dict[str, Amount] = {}
    # A pin of one number overrules that of its kind.
    for name, value in sorted(pairs, key=lambda pair: "(" in pair[0]):
        bare = name.replace(" ", "")
        meant = [each for each in numbers if bare in (each.kind, each.name.replace(" ", ""))]
        if not meant:
            known = ", ".join(each.name for each in numbers)
            raise InputError(f"pin {name}: there is no such number; there are {known}")
        try:
            amount = None if value is None else parse_quantity(value)
        except InputError as error:
            raise InputError(f"pin {name}: {error}") from None
        if amount is not None and meant[0].kind in ORDINALS and amount.denominator != 1:
            raise InputError(f"pin {name}: a priority is a whole number, not {value}")
        pinned |= {each.name: each.value if amount is None else amount for each in meant}
    return {each.name: pinned[each.name] for each in numbers if each.name in pinned}
