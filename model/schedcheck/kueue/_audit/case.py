"""A few workloads in a cohort tree, with their sizes and priorities left free."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from math import gcd
from random import Random
from typing import Any

from attrs import evolve, frozen

from schedcheck.kueue._api.edits import Edit, validate_orders, with_quotas
from schedcheck.kueue._api.spec import (
    ClusterQueue,
    Cohort,
    LocalQueue,
    PodSet,
    Quota,
    Scenario,
    Workload,
)
from schedcheck.kueue._model.changing.model import ChangingModel
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._model.reductions import Reduction
from schedcheck.kueue._model.timed import model_of
from schedcheck.kueue._scenarios.parameters import SORTING
from schedcheck.kueue._scenarios.simpler import quotas_of
from schedcheck.kueue._scenarios.survey.menu import Offer
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.plugin import Amount, Parameter, parse_quantity

# The more requests there are, the more of their combinations only the starts will reach.
STARTS_PER_PAIR_OF_REQUESTS, MOST_STARTS = 32, 1_200
_POD_SET_NAMES = {1: ("main",), 2: ("leader", "workers")}
MOST_EDITS = 4
_MOST_PODS = 2**31 - 1


def _per_unit(resource: str) -> int:
    """Kueue counts CPU in thousandths."""
    return 1000 if resource == "cpu" else 1


def _whole(resource: str, amount: Amount) -> int:
    return int(amount * _per_unit(resource))


@frozen
class Member:
    """A workload whose `pod_sets` are like `template`, and request each resource on offer."""

    offers: tuple[Offer, ...]
    template: PodSet
    pod_sets: int = 1
    local_queue: LocalQueue | None = None
    namespace: str = "default"

    @property
    def queue(self) -> str:
        return self.offers[0].queue


@frozen(cache_hash=True)
class KueueCase:
    """The parameters are the members' requests, and then their priorities as places in `levels`."""

    configuration: Scenario
    members: tuple[Member, ...]
    levels: tuple[int, ...]

    def _requests(self) -> list[tuple[Member, Offer]]:
        return [(m, offer) for m in self.members for _ in range(m.pod_sets) for offer in m.offers]

    @property
    def parameters(self) -> list[Parameter]:
        sizes = [
            Parameter(
                f"request {n}",
                lowest=int(len(member.offers) == 1),
                highest=_MOST_PODS if offer.resource == "pods" else None,
            )
            for n, (member, offer) in enumerate(self._requests())
        ]
        usual = min(bisect_right(self.levels, -1), len(self.levels) - 1)
        return sizes + [
            Parameter(f"priority {n}", 0, len(self.levels) - 1, ordinal=True, plainest=usual)
            for n in range(len(self.members))
        ]

    def starts(self) -> list[tuple[int, ...]]:
        random, requests = Random(0), self._requests()
        pools = [self._sizes(offer, optional=len(m.offers) > 1) for m, offer in requests]
        return [
            (*(random.choice(random.choice(each)) for each in pools), *[0] * len(self.members))
            for _ in range(min(STARTS_PER_PAIR_OF_REQUESTS * len(requests) ** 2, MOST_STARTS))
        ]

    def _sizes(self, offer: Offer, *, optional: bool) -> list[Sequence[int]]:
        """Groups of sizes to draw from. Decisions turn on quotas, and on what those leave over."""
        resource = offer.resource
        unit, reach = _whole(resource, offer.unit), _whole(resource, offer.reach)
        amounts = [q.nominal for q in quotas_of(self.configuration) if q.resource == resource]
        amounts += [each.reach for _, each in self._requests() if each.resource == resource]
        marks = {_whole(resource, each) for each in amounts}
        grain = max(gcd(*marks), unit)
        marks |= {abs(a - b) for a, b in combinations(marks, 2)}
        largest = _MOST_PODS if resource == "pods" else reach + grain
        groups = (
            sorted(each for each in marks if 0 < each <= reach),
            range(grain, min(reach + grain, largest) + 1, grain),
            range(unit, min(reach + unit, largest) + 1, unit),
        )
        return [*filter(None, groups), *[[0]] * optional] or [[1]]

    def ascending(self) -> list[tuple[int, int]]:
        """Neighbours that differ only in free numbers can swap them."""
        if (SORTING, False) in self.configuration.gates:
            return []
        first = len(self._requests())
        pairs = enumerate(pairwise(self.members), start=first)
        return [(n, n + 1) for n, (a, b) in pairs if a == b]

    def _workloads(self, sizes: Sequence[Any], priorities: Sequence[Any]) -> Iterator[Workload]:
        """A size of None leaves the resource out."""
        left = iter(sizes)
        for n, (member, priority) in enumerate(zip(self.members, priorities, strict=True), 1):
            pod_sets = []
            for name in _POD_SET_NAMES[member.pod_sets]:
                asked = {offer.resource: next(left) for offer in member.offers}
                count = asked.pop("pods", member.template.count)
                asked = {resource: size for resource, size in asked.items() if size is not None}
                pod_sets.append(evolve(member.template, name=name, count=count, requests=asked))
            workload = Workload(
                f"job-{n}", member.queue, pod_sets, priority=priority, namespace=member.namespace
            )
            if local := member.local_queue:
                workload = evolve(workload, local_queue=local.name, namespace=local._key[0])
            yield workload

    def model(
        self, values: Sequence[Any], amount: Callable[[Any], Any], policy: Policy, memo: Any
    ) -> KueueModel:
        """Counts in Kueue's whole units, and in places among the levels."""
        configuration = self.configuration

        def counted(quota: Quota) -> Quota:
            numbers: dict[str, Any] = {
                name: _whole(quota.resource, value)
                for name in ("nominal", "borrowing_limit", "lending_limit")
                if (value := getattr(quota, name)) is not None
            }
            # Only shares divide, and they must all be rounded alike.
            if configuration.fair_sharing:
                numbers = {name: amount(value) for name, value in numbers.items()}
            return evolve(quota, **numbers)

        def queue(old: ClusterQueue) -> ClusterQueue:
            if (threshold := old.max_priority_threshold) is not None:
                threshold = bisect_right(self.levels, threshold) - 1
            return evolve(old, quotas=map(counted, old.quotas), max_priority_threshold=threshold)

        def cohort(old: Cohort) -> Cohort:
            return evolve(old, quotas=map(counted, old.quotas))

        def edit(old: Edit) -> Edit:
            if (threshold := old._get("max_priority_threshold")) is None:
                return old
            return old._with(max_priority_threshold=bisect_right(self.levels, threshold) - 1)

        count = len(self.members)
        scenario = evolve(
            configuration,
            queues=map(queue, configuration.queues),
            cohorts=map(cohort, configuration.cohorts),
            workloads=self._workloads(values[:-count], values[-count:]),
            then=map(edit, with_quotas(configuration.then, counted)),
        )
        validate_orders(configuration, MOST_EDITS)
        model = ChangingModel if scenario.then else model_of
        return model(scenario, policy, Reduction.ORDERS | Reduction.COVERING, memo)

    def scenarios(self, values: Sequence[int]) -> list[Scenario]:
        """First without the requests of zero."""
        pairs = zip(values, self._requests(), strict=False)
        sizes = [parse_quantity(Fraction(n, _per_unit(offer.resource))) for n, (_, offer) in pairs]
        priorities = [self.levels[place] for place in values[len(sizes) :]]
        forms = dict.fromkeys((tuple(each or None for each in sizes), tuple(sizes)))
        return [
            evolve(self.configuration, workloads=self._workloads(each, priorities))
            for each in forms
        ]
