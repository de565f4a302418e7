"""Small random scenarios in which workloads compete, and what a search of one came across.

Workloads are drawn first. The cluster then gets too little quota for all of them, which is dealt
out at random. A scenario uses only a few features, so that each is often seen without the others.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import or_
from random import Random
from typing import Any, TypeVar

from attrs import evolve, frozen

from schedcheck.kueue._api.spec import (
    FINAL_SHARE,
    INITIAL_SHARE,
    AdmissionCheck,
    ClusterQueue,
    Cohort,
    PodSet,
    Quota,
    Scenario,
    Workload,
    resource_groups,
)
from schedcheck.kueue._model.model import KueueModel
from schedcheck.kueue._scenarios.draw_full import draw_full
from schedcheck.kueue._scenarios.extras import (
    with_flavor_search,
    with_pods,
    with_scaled_weights,
    with_selectors,
    with_zero,
)
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.kueue._scheduler.state import State, Step

T = TypeVar("T")

RESOURCES = ("cpu", "example.com/gpu")
FLAVORS = ("on-demand", "spot")


@frozen
class _Odds:
    """What a property needs in order to be put to the test. Odds are in tenths."""

    workloads: tuple[int, ...] = (2, 3, 3, 3, 3, 4)
    # That a workload joins the queue of an earlier one.
    sharing: int = 4
    strict: int = 2
    checks: int = 1
    recurring: int = 0
    deletion: int = 0
    # That the scenario comes from `draw_full`.
    full: int = 0
    selectors: int = 1
    pods: int = 1
    zeros: int = 0
    scaled_weights: int = 0
    flavor_search: int = 0


_ODDS_BY_PROPERTY = {
    "preemption-loop": _Odds(workloads=(2, 2, 2, 3, 3), sharing=4, strict=1, checks=0),
    "starvation": _Odds(recurring=2, deletion=1),
    "priority-inversion": _Odds(sharing=7),
    "needless-preemption": _Odds(sharing=7),
    "reservation-order": _Odds(sharing=7, strict=9, checks=3),
    "admission-order": _Odds(sharing=7, strict=9, checks=5),
    "quota-limits": _Odds(workloads=(3, 3, 4), sharing=1),
    "idle-quota": _Odds(workloads=(2, 3, 3), selectors=3, zeros=1, flavor_search=3),
    "unreclaimed-quota": _Odds(checks=0, full=8, selectors=3, scaled_weights=2, flavor_search=3),
    "missed-preemption": _Odds(checks=0, full=3, selectors=3, scaled_weights=2, flavor_search=3),
    "preemption-within-quota": _Odds(workloads=(3, 3, 4), checks=0, full=8, selectors=3),
    "excess-preemption": _Odds(workloads=(3, 3, 4), checks=0, full=8, selectors=3),
}


def draw(random: Random, policy: Policy, property_name: str) -> Scenario:
    """Feature gates keep their defaults."""
    needs = _ODDS_BY_PROPERTY.get(property_name, _Odds())
    while True:
        full = _odds(random, needs.full)
        scenario = draw_full(random) if full else _Generator(random, needs).scenario()
        if not policy._mechanics.unmodelled(scenario):
            break
    if not scenario.flavors and _odds(random, needs.selectors):
        scenario = with_selectors(random, scenario)
    for odds, extra in (
        (needs.pods, with_pods),
        (needs.zeros, with_zero),
        (needs.scaled_weights if scenario.fair_sharing else 0, with_scaled_weights),
        (needs.flavor_search, with_flavor_search),
    ):
        if _odds(random, odds):
            changed = extra(random, scenario)
            scenario = scenario if policy._mechanics.unmodelled(changed) else changed
    return scenario


def _odds(random: Random, tenths: int) -> bool:
    return tenths > 0 and random.randrange(10) >= 10 - tenths


class _Generator:
    """The first option of every choice is the plainest, and is modelled for every release."""

    def __init__(self, random: Random, needs: _Odds) -> None:
        self.random, self.needs = random, needs
        self.count = self.pick(needs.workloads)
        self.fair = not self.odds(4 + (self.count == 2))
        # One feature leads and others seldom join it. Two workloads do little without any.
        lead = self.pick(("",) * 3 * (self.count > 2) + ("nested", "flavors") * 2 + ("resources",))
        self.nested = lead == "nested" or self.odds(1)
        self.resources = RESOURCES[: 1 + (lead == "resources" or self.odds(1))]
        several = lead == "flavors" or self.odds(1)
        self.flavors: tuple[str, ...] = FLAVORS if several else ("default",)
        # Pod sets matter most where each can choose a flavor.
        self.pod_sets = self.odds(8 if several else 1)
        # The capacity then takes no account of the last workload, which may never fit.
        self.oversize = self.count > 2 and self.odds(2)
        self.limits = self.odds(2)
        self.weights = self.fair and self.odds(4)
        self.largest = self.pick((2, 2, 3, 4))

    def odds(self, tenths: int) -> bool:
        return _odds(self.random, tenths)

    def pick(self, options: Sequence[T]) -> T:
        return self.random.choice(options)

    def scenario(self) -> Scenario:
        workloads = self.workloads()
        names = list(dict.fromkeys(each.queue for each in workloads))
        parents: dict[str, str | None] = {"root": None}
        if self.nested:
            parents["c1"] = "root"
            if self.odds(4):
                parents["c2"] = self.pick(("root", "c1"))
        cohorts = list(parents)
        parents |= {name: self.pick(cohorts + cohorts[1:]) for name in names}
        quotas = self.quotas(workloads, parents, names, cohorts)
        strategies = self.pick((True, True, True, True, (FINAL_SHARE,), (INITIAL_SHARE,)))
        checked = self.odds(self.needs.checks)
        return Scenario(
            [self.queue(name, quotas[name], parents[name], checked) for name in names],
            workloads,
            cohorts=[
                Cohort(name, quotas[name], parents[name], weight=self.weight())
                for name in cohorts
                if parents[name] or quotas[name]
            ],
            fair_sharing=self.fair and strategies,  # type: ignore[arg-type]
            deletion=self.odds(self.needs.deletion),
            retries=checked and self.odds(3),
        )

    def workloads(self) -> list[Workload]:
        queues = ["q1"]
        for _ in range(self.count - 1):
            # One that never fits matters only to those that queue behind it.
            last = len(queues) == self.count - 1
            shares = (last and self.oversize) or self.odds(self.needs.sharing)
            queues.append(self.pick(queues) if shares else f"q{len(set(queues)) + 1}")
        if len(set(queues)) == 1 and not self.odds(self.needs.sharing - 4):
            queues[self.random.randrange(self.count - self.oversize)] = "q2"
        workloads = []
        for number, queue in enumerate(queues, start=1):
            # The latecomer tends to be large and urgent, so that it needs victims and gets them.
            late = number == self.count
            scale = 1 + (late and (self.oversize or self.odds(6)))
            names = ("main", "extra")[: 1 + (self.pod_sets and self.odds(5))]
            workloads.append(
                Workload(
                    f"w{number}",
                    queue,
                    [PodSet(self.requests(scale), name=name) for name in names],
                    priority=self.random.randrange(3) + 2 * (late and self.odds(6)),
                    recurring=self.odds(self.needs.recurring),
                )
            )
        return workloads

    def requests(self, scale: int) -> dict[str, int]:
        resources = self.resources
        if len(resources) > 1 and self.odds(3):
            resources = (self.pick(resources),)
        return {each: self.random.randint(scale, scale * self.largest) for each in resources}

    def capacity(self, workloads: list[Workload]) -> Counter[tuple[str, str]]:
        """Just enough for each workload, and for some together, in flavors chosen for them."""
        needs = []
        for workload in workloads:
            need: Counter[tuple[str, str]] = Counter()
            for pod_set in workload.pod_sets:
                flavor = self.pick(self.flavors)
                need.update({(flavor, name): int(amount) for name, amount in pod_set.requests})
            needs.append(need)
        if self.oversize:
            needs.pop()
        latecomer = needs.pop()
        capacity = sum(needs, Counter()) if self.odds(8) else reduce(or_, needs)
        capacity |= latecomer
        for slot, everything in sum(needs, latecomer).items():
            if everything - capacity[slot] > 1 and self.odds(3):
                capacity[slot] = self.random.randrange(capacity[slot], everything)
        return capacity

    def quotas(
        self,
        workloads: list[Workload],
        parents: dict[str, str | None],
        queues: list[str],
        cohorts: list[str],
    ) -> dict[str, list[Quota]]:
        owned: Counter[tuple[str, str, str]] = Counter()
        owners = [*queues, *queues, *cohorts, *cohorts[: 2 * self.nested]]
        for (flavor, resource), total in self.capacity(workloads).items():
            while total:
                part = self.pick((total, self.random.randint(1, total)))
                owned[self.pick(owners), flavor, resource] += part
                total -= part
        quotas = {}
        for node, parent in parents.items():
            flavors = self.flavors
            if len(flavors) > 1 and node in queues:
                flavors = self.pick(
                    (*[flavors] * 4, *[flavors[::-1]] * 2, flavors[:1], flavors[1:])
                )
            quotas[node] = [
                self.quota(owned[node, flavor, resource], resource, flavor, parent is not None)
                for flavor in flavors
                for resource in self.resources
            ]
            if node in cohorts and all(q == Quota(0, q.resource, q.flavor) for q in quotas[node]):
                quotas[node] = []
        return quotas

    def quota(self, nominal: int, resource: str, flavor: str, has_parent: bool) -> Quota:
        quota = Quota(nominal, resource, flavor)
        if self.limits and has_parent and self.odds(3):
            quota = evolve(quota, borrowing_limit=self.random.randint(0, self.largest))
        if self.limits and has_parent and nominal and self.odds(4):
            quota = evolve(quota, lending_limit=self.random.randrange(nominal))
        return quota

    def weight(self) -> str:
        return self.pick(("1", "1", "2", "3", "500m", "0")) if self.weights else "1"

    def queue(
        self, name: str, quotas: list[Quota], cohort: str | None, checked: bool
    ) -> ClusterQueue:
        settings: dict[str, Any] = {
            "within_cluster_queue": self.pick(
                ("LowerPriority", "LowerPriority", "LowerOrNewerEqualPriority", "Never")
            ),
            "reclaim_within_cohort": self.pick(("Any",) * 5 + ("LowerPriority",) * 2 + ("Never",)),
        }
        if settings["reclaim_within_cohort"] != "Never" and self.odds(8):
            settings["borrow_within_cohort"] = "LowerPriority"
            if self.odds(1):
                settings["max_priority_threshold"] = self.random.randrange(2)
        if self.odds(self.needs.strict):
            settings["queueing_strategy"] = "StrictFIFO"
        if checked and self.odds(7):
            settings["admission_checks"] = [AdmissionCheck()]
        if len(self.flavors) > 1:
            if self.odds(3):
                settings["when_can_preempt"] = "MayStopSearch"
            if self.odds(4):
                settings["when_can_borrow"] = "TryNextFlavor"
                if "when_can_preempt" not in settings and self.odds(4):
                    settings["preference"] = "PreemptionOverBorrowing"
        return ClusterQueue(name, quotas, cohort, weight=self.weight(), **settings)


def exercised(model: KueueModel, steps: Iterable[tuple[State, Step, State]]) -> Iterator[str]:
    scenario = model.scenario
    queues, quotas = scenario.queues, [q for node in model.layout.nodes for q in node.quotas]
    features = {
        "fair sharing": scenario.fair_sharing,
        "classical preemption": not scenario.fair_sharing,
        "nested cohorts": any(cohort.parent for cohort in scenario.cohorts),
        "several resources": len({quota.resource for quota in quotas}) > 1,
        "several flavors": any(
            len(flavors) > 1 for q in queues for flavors in resource_groups(q.quotas).values()
        ),
        "several pod sets": any(len(each.pod_sets) > 1 for each in scenario.workloads),
        "selectors": any(p.node_selector for each in scenario.workloads for p in each.pod_sets),
        "pods quotas": any(quota.resource == "pods" for quota in quotas),
        "feature gates": scenario.gates,
        "borrowing limits": any(quota.borrowing_limit is not None for quota in quotas),
        "lending limits": any(quota.lending_limit is not None for quota in quotas),
        "weights": any(node.weight != 1 for node in model.layout.nodes),
        "StrictFIFO": any(queue.queueing_strategy == "StrictFIFO" for queue in queues),
        "admission checks": any(queue.admission_checks for queue in queues),
        "admission fair sharing": model.layout.local_queues,
        "blockAdmission": scenario.wait_for_pods_ready.block_admission,
        "recurring workloads": any(each.recurring for each in scenario.workloads),
    }
    yield from (feature for feature, used in features.items() if used)
    for step in {step for _, step, _ in steps}:
        yield from (f"preemption {each.reason}" for each in step.preemptions)
        if step.verb in _OPTIONAL_EVENTS:
            yield _OPTIONAL_EVENTS[step.verb]


_OPTIONAL_EVENTS = {
    "delete": "deletion",
    "check-retry": "check retries",
    "timeout": "timeouts",
    "deactivate": "deactivation",
    "timer": "the policy's timers",
}
