"""What holds for all quotas, requests and priorities, and in exactly which shapes it does not."""

import pytest
from attrs import evolve

from schedcheck import prove
from schedcheck.kueue import ClusterQueue, Cohort, Quota, Scenario, Workload, shapes

STEPS = 1_000_000
LOOP, STARVATION, INVERSION, LIMITS = PROPERTIES = [
    "preemption-loop",
    "starvation",
    "priority-inversion",
    "quota-limits",
]
KINDS = {
    LOOP: ("inescapable", "escapable"),
    STARVATION: ("passed over", "at rest"),
    INVERSION: ("queued", "wake-up pending"),
}
# v0.10 is modelled with fair sharing only, and rounds its shares, so it needs a range.
MODES = [(r, fair) for r in ("v0.19.2", "v0.14.1", "v0.14.0") for fair in (False, True)]
MODES += [("v0.10.3", True), ("v0.10.1", True)]
MODE_IDS = [f"{release}-{'fair' if fair else 'classical'}" for release, fair in MODES]
ROUNDED = {"v0.10.3": (0, 4), "v0.10.1": (0, 4)}

RECLAIMS = {"reclaim_within_cohort": "Any"}
PREEMPTS = RECLAIMS | {"within_cluster_queue": "LowerPriority"}
STRICT = {"queueing_strategy": "StrictFIFO"}


def shape(members, q, r, *, fair=False, quota=1):
    """`members` gives each workload's queue, and `q` and `r` the queues' settings."""
    return Scenario(
        [ClusterQueue("q", quota, "root", **q), ClusterQueue("r", quota, "root", **r)],
        [Workload(name, queue) for name, queue in zip("abcd", members, strict=False)],
        fair_sharing=fair,
    )


def violated(release, scenario):
    """The properties that some numbers break, in a shape of `shapes(3)`."""
    (q, r), fair = scenario.queues, bool(scenario.fair_sharing)
    # Either q has all three workloads, or it has two and r has one.
    split = scenario.workloads[2].queue == "r"
    sticky, rounded = release in ("v0.14.1", "v0.19.2"), release in ROUNDED

    def strict(queue):
        return queue.queueing_strategy == "StrictFIFO"

    def reclaims(queue):
        return split and queue.reclaim_within_cohort != "Never"

    def holds_back(queue):
        return split and strict(queue) and (rounded or queue.reclaim_within_cohort != "Any")

    def borrows(queue):
        return split and not fair and queue.borrow_within_cohort != "Never"

    within = q.within_cluster_queue != "Never"
    q_any, r_any = (split and each.reclaim_within_cohort == "Any" for each in (q, r))
    r_ousts = reclaims(r) if fair else borrows(r)
    loops = [
        not sticky and reclaims(q) and not strict(q),
        fair and reclaims(q) and within,
        fair and not rounded and strict(r) and r_any,
        release == "v0.19.2" and r_ousts and not strict(r),
        q_any and not strict(q) and borrows(q) and within and not (borrows(r) and holds_back(r)),
    ]
    # In this loop each workload has the quota in its turn, so none starves.
    rotates = q_any and not strict(q) and r_any and borrows(r) and strict(r)
    overruled = (
        release == "v0.10.1"
        and split
        and any(each.borrow_within_cohort != "Never" for each in (q, r))
    )
    broken = {
        LOOP: any(loops) or rotates or overruled,
        STARVATION: any(loops) or holds_back(q) or holds_back(r) or (r_ousts and not strict(r)),
        INVERSION: sticky
        and not strict(q)
        and (release == "v0.19.2" or (reclaims(q) if split else within)),
    }
    if rounded and reclaims(q):
        broken[STARVATION] = True
    return {name for name, so in broken.items() if so}


def test_z3_finds_numbers_that_starve_a_workload_on_v0_14_0(claim):
    result = prove(shape("qqr", RECLAIMS, {}), "v0.14.0", STARVATION, steps=STEPS)
    claim.known(result, "passed over")
    assert not result.counterexamples[0].occurs_under("v0.14.1")


def test_z3_finds_numbers_that_invert_priorities_on_v0_14_1(claim):
    result = prove(shape("qqr", RECLAIMS, {}), "v0.14.1", INVERSION, steps=STEPS)
    claim.known(result, "sticky head")
    assert not result.counterexamples[0].occurs_under("v0.14.0")


SAMPLE = {
    "one-busy-queue": ("qqq", PREEMPTS, {}),
    "strict-owner": ("qqr", RECLAIMS | STRICT, {}),
    "both-preempt": ("qqr", PREEMPTS, RECLAIMS),
}


@pytest.mark.parametrize("name", SAMPLE)
@pytest.mark.parametrize(("release", "fair"), MODES, ids=MODE_IDS)
def test_a_sample_of_three_workload_shapes(claim, release, fair, name):
    scenario = shape(*SAMPLE[name], fair=fair)
    broken = violated(release, scenario)
    for result in prove(scenario, release, PROPERTIES, range=ROUNDED.get(release), steps=STEPS):
        if result.property_name in broken:
            found = {each.kind for each in result.counterexamples}
            assert found, result
            assert found <= set(KINDS[result.property_name])
        else:
            claim.holds(result)


@pytest.mark.deep
@pytest.mark.parametrize(("release", "fair"), MODES, ids=MODE_IDS)
def test_every_shape_of_two_queues_and_three_workloads(claim, release, fair):
    family = shapes(3, fair_sharing=fair)
    bounds = ROUNDED.get(release)
    for result in prove(family, release, PROPERTIES, range=bounds, steps=STEPS, workers=None):
        name = result.property_name
        expected = ["violated" if name in violated(release, each) else "holds" for each in family]
        assert [each["verdict"] for each in result.details["shapes"]] == expected
        if "violated" in expected:
            claim.known(result, KINDS[name][0], rare=KINDS[name])
        else:
            claim.holds(result)


@pytest.mark.deep
@pytest.mark.parametrize("members", ["qqrr", "qqqr"])
@pytest.mark.parametrize("release", ["v0.14.1", "v0.19.2"])
def test_classical_preemption_of_four_workloads(claim, release, members):
    loop, limits = prove(shape(members, PREEMPTS, PREEMPTS), release, [LOOP, LIMITS], steps=STEPS)
    claim.holds(limits)
    if members == "qqrr":
        claim.holds(loop)
    else:
        claim.known(loop, "escapable")


# Kueue's site proves that under fair sharing two workloads of different ClusterQueues do not keep
# preempting each other: site/content/en/docs/concepts/fair_sharing.md in its repository.
MUTUAL = "mutual-preemption"
RECENT = ["v0.14.0", "v0.14.1", "v0.19.2"]


@pytest.mark.parametrize("release", RECENT)
def test_two_workloads_on_their_own_never_preempt_each_other(claim, release):
    limited = Quota(1, borrowing_limit=1, lending_limit=1)
    family = [
        shape("qr", RECLAIMS | {"weight": q}, RECLAIMS | {"weight": r}, fair=True, quota=limited)
        for q, r in ((1, 1), (1, 3), (0, 1), (0, 0))
    ]
    pooled = [evolve(each, cohorts=[Cohort("root", 1)]) for each in family]
    claim.holds(prove(pooled, release, MUTUAL, steps=STEPS))


@pytest.mark.deep
@pytest.mark.parametrize("release", RECENT)
def test_nor_do_they_with_any_other_settings(claim, release):
    family = shapes(2, fair_sharing=True, limits=True)
    claim.holds(prove(family, release, MUTUAL, steps=STEPS, workers=None))


def test_beside_a_third_workload_they_do_for_ever(claim):
    three = shape("qqr", RECLAIMS, RECLAIMS, fair=True)
    claim.known(prove(three, "v0.19.2", MUTUAL, steps=STEPS), "in return", "for ever")


@pytest.mark.parametrize("release", RECENT)
def test_but_not_under_the_final_share_rule_alone(claim, release):
    three = shape("qqr", RECLAIMS, RECLAIMS, fair=["LessThanOrEqualToFinalShare"])
    claim.holds(prove(three, release, MUTUAL, steps=STEPS))


def test_on_v0_10_two_are_enough_once_shares_round_to_zero(claim):
    two = shape("qr", RECLAIMS, RECLAIMS, fair=True)
    claim.holds(prove(two, "v0.10.3", MUTUAL, range=(0, 8), steps=STEPS))
    claim.known(prove(two, "v0.10.3", MUTUAL, range=(500, 502), steps=STEPS), "in return")
