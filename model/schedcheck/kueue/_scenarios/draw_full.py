"""Random scenarios in which small workloads fill a cohort tree, and one more wants quota back.

The general generator seldom gives a preemptor several victims to choose from, or a queue that
borrows one thing and owns another. Here that is the usual case.
"""

from collections import Counter
from random import Random

from schedcheck.kueue._api.spec import (
    ClusterQueue,
    Cohort,
    PodSet,
    Quota,
    ResourceFlavor,
    Scenario,
    Workload,
)

FlavorResource = tuple[str, str]

_KINDS_OF_QUOTA: tuple[list[FlavorResource], ...] = (
    [("default", "cpu")],
    [("default", "cpu"), ("default", "example.com/gpu")],
    [("on-demand", "cpu"), ("spot", "cpu")],
)
_TREES: tuple[dict[str, str | None], ...] = (
    {"root": None, "q1": "root", "q2": "root"},
    {"root": None, "q1": "root", "q2": "root", "q3": "root"},
    {"root": None, "c1": "root", "q1": "c1", "q2": "root"},
    {"root": None, "c1": "root", "q1": "c1", "q2": "root", "q3": "c1"},
    {"root": None, "c1": "root", "c2": "root", "q1": "root", "q2": "c1", "q3": "c2"},
)


def draw_full(random: Random) -> Scenario:
    """The first option of every choice is the plainest."""
    kinds = random.choice(_KINDS_OF_QUOTA + _KINDS_OF_QUOTA[1:])
    flavors = list(dict.fromkeys(flavor for flavor, _ in kinds))
    parents = random.choice(_TREES)
    queues = [name for name in parents if name.startswith("q")]
    cohorts = [name for name in parents if name not in queues]
    selects = len(flavors) > 1 and random.randrange(3) > 0

    homes: list[str] = []
    needs: list[Counter[FlavorResource]] = []
    owned: Counter[tuple[str, FlavorResource]] = Counter()

    def add_holder(home: str, kind: FlavorResource, amount: int, owner: str) -> None:
        owned[owner, kind] += amount
        homes.append(home)
        needs.append(Counter({kind: amount}))

    # The last workload wants what one or two others hold: their own quota, or its side's.
    contested, *others = random.sample(kinds, len(kinds))
    claimant = random.choice(("q1", "c1", "c1")) if parents["q1"] == "c1" else "q1"
    for home in random.choice((["q2"], ["q2", "q2"], ["q2", queues[-1]], ["q2", "q1"])):
        owner = random.choice((claimant, claimant, claimant, home, home, "root"))
        add_holder(home, contested, random.choice((1, 1, 1, 2)), owner)
    wanted = random.sample(needs, random.randint(1, len(needs)))
    # One more holds something else, which counts towards a share.
    for kind in others or random.choice(([], [contested])):
        home = random.choice(("q1", "q2"))
        add_holder(home, kind, random.choice((1, 2)), random.choice(("root", "root", home)))
        if kind[0] == contested[0] and random.randrange(2):
            wanted.append(needs[-1])
    if random.randrange(5) == 4:
        owned[random.choice(list(parents)), random.choice(kinds)] += 1
    needs.append(sum(wanted, Counter()))
    homes.append("q1")

    def pod_set(needed: Counter[FlavorResource]) -> PodSet:
        selector = {"pool": next(iter(needed))[0]} if selects else {}
        return PodSet({resource: n for (_, resource), n in needed.items()}, node_selector=selector)

    def quotas(node: str) -> list[Quota]:
        stated = [Quota(owned[node, each], each[1], each[0]) for each in kinds]
        return stated if node in queues or any(each.nominal for each in stated) else []

    return Scenario(
        [_queue(random, name, quotas(name), parents[name]) for name in queues],
        [
            Workload(f"w{n}", home, pod_set(needed), priority=random.randrange(3))
            for n, (home, needed) in enumerate(zip(homes, needs, strict=True), start=1)
        ],
        cohorts=[Cohort(c, quotas(c), parents[c]) for c in cohorts if parents[c] or quotas(c)],
        flavors=[ResourceFlavor(name, node_labels={"pool": name}) for name in flavors if selects],
        fair_sharing=random.randrange(4) < 3,
    )


def _queue(random: Random, name: str, quotas: list[Quota], cohort: str | None) -> ClusterQueue:
    return ClusterQueue(
        name,
        quotas,
        cohort,
        within_cluster_queue=random.choice(("Never", "LowerPriority")),
        reclaim_within_cohort=random.choice(("Any", "Any", "Any", "LowerPriority")),
        borrow_within_cohort=random.choice(("Never", "Never", "LowerPriority")),
    )
