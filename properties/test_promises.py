"""Where Kueue v0.19.2 breaks a promise of its documentation: one small scenario a mechanism."""

from schedcheck import check
from schedcheck.kueue import ClusterQueue, Cohort, PodSet, Quota, Scenario, Workload

RECLAIMS = {"reclaim_within_cohort": "Any"}
OWN = {"within_cluster_queue": "LowerPriority"}


def flavors(**cpus):
    return [Quota(nominal, flavor=name) for name, nominal in cpus.items()]


def resources(cpu, memory):
    return [Quota(cpu), Quota(memory, "memory")]


def pod_sets(leader, workers):
    return [PodSet(leader, name="leader"), PodSet(workers, name="workers")]


POD_SETS_IN_TURN = Scenario(
    [
        ClusterQueue("owner", flavors(reserved=2, spot=1), "root"),
        ClusterQueue("guest", flavors(reserved=0, spot=0), "root", when_can_borrow="TryNextFlavor"),
    ],
    [Workload("job", "guest", pod_sets(1, 2))],
)


def test_quota_lies_idle_as_pod_sets_choose_their_flavors_in_turn(claim):
    claim.known(check(POD_SETS_IN_TURN, "v0.19.2", "idle-quota"), "pod-sets-choose-in-turn")


SKIPPED_FLAVOR = Scenario(
    [
        ClusterQueue("guest", flavors(reserved=0, spot=0), "root"),
        ClusterQueue("owner", flavors(reserved=1), "root"),
    ],
    [Workload("running", "owner"), Workload("forgotten", "guest")],
)


def test_quota_lies_idle_after_a_search_that_skipped_the_free_flavor(claim):
    claim.known(check(SKIPPED_FLAVOR, "v0.19.2", "idle-quota"), "scan-skips-flavor")


BLOCKED_STRICT_HEAD = Scenario(
    [
        ClusterQueue("strict", 2, "root", queueing_strategy="StrictFIFO"),
        ClusterQueue("guest", 0, "root"),
    ],
    [Workload("one", "strict"), Workload("two", "strict", 2), Workload("small", "guest")],
)


def test_a_blocked_strict_head_keeps_idle_quota_from_its_cohort(claim):
    claim.known(check(BLOCKED_STRICT_HEAD, "v0.19.2", "idle-quota"), "blocked-head-holds-quota")


# https://github.com/kubernetes-sigs/kueue/issues/9466
COHORT_BORROWS_ANOTHER = Scenario(
    [
        ClusterQueue("member", resources(0, 0), "team", reclaim_within_cohort="LowerPriority"),
        ClusterQueue("guest", resources(1, 0), "root"),
    ],
    [
        Workload("visitor", "guest", {"memory": 1}),
        Workload("borrower", "member"),
        Workload("owner", "member", {"memory": 1}, priority=1),
    ],
    cohorts=[Cohort("team", resources(0, 1), "root")],
    fair_sharing=True,
)


def test_a_cohort_that_borrows_one_resource_cannot_reclaim_another(claim):
    claim.known(
        check(COHORT_BORROWS_ANOTHER, "v0.19.2", "unreclaimed-quota"), "share-blocks-cohort-reclaim"
    )


SMALL_FIRST_VICTIM = Scenario(
    [
        ClusterQueue("owner", 2, "root", reclaim_within_cohort="LowerPriority"),
        ClusterQueue("guest", 2, "root"),
        ClusterQueue("other", 0, "root"),
    ],
    [
        Workload("small", "guest"),
        Workload("large", "guest", 2, priority=1),
        Workload("safe", "other", priority=2),
        Workload("owner", "owner", 2, priority=2),
    ],
)


def test_a_small_first_victim_protects_the_large_one(claim):
    claim.known(
        check(SMALL_FIRST_VICTIM, "v0.19.2", "unreclaimed-quota"), "first-victim-ends-borrowing"
    )


# https://github.com/kubernetes-sigs/kueue/issues/16049
ABOVE_NOMINAL = Scenario(
    [ClusterQueue("guest", 0, "root", **OWN), ClusterQueue("lender", 1, "root")],
    [Workload("low", "guest"), Workload("high", "guest", priority=1)],
)


def test_a_request_above_nominal_quota_does_not_preempt_in_its_own_queue(claim):
    claim.known(
        check(ABOVE_NOMINAL, "v0.19.2", "missed-preemption"), "above-nominal-never-preempts"
    )


# https://github.com/kubernetes-sigs/kueue/issues/14122
NOT_WEIGHED_AGAIN = Scenario(
    [
        ClusterQueue("owner", 2, "root", reclaim_within_cohort="LowerPriority", **OWN),
        ClusterQueue("guest", 0, "root"),
    ],
    [
        Workload("visitor", "guest"),
        Workload("low", "owner"),
        Workload("high", "owner", 2, priority=1),
    ],
    fair_sharing=["LessThanOrEqualToFinalShare"],
)


def test_a_borrower_is_not_weighed_again_once_own_victims_have_lowered_the_share(claim):
    claim.known(
        check(NOT_WEIGHED_AGAIN, "v0.19.2", "missed-preemption"), "victims-not-reconsidered"
    )


# https://github.com/kubernetes-sigs/kueue/issues/16665
VICTIM_BORROWS_ANOTHER = Scenario(
    [
        ClusterQueue("owner", resources(0, 1), "root", **RECLAIMS),
        ClusterQueue("member", resources(0, 0), "team"),
    ],
    [
        Workload("borrower", "member", {"memory": 1}),
        Workload("within", "member"),
        Workload("preemptor", "owner"),
    ],
    cohorts=[Cohort("team", resources(1, 0), "root")],
    fair_sharing=True,
)


def test_a_victim_is_within_quota_and_its_cohort_borrows_another_resource(claim):
    claim.known(
        check(VICTIM_BORROWS_ANOTHER, "v0.19.2", "preemption-within-quota"),
        "victim-borrows-something-else",
    )


# https://github.com/kubernetes-sigs/kueue/issues/10131
def test_a_second_victim_is_evicted_while_the_first_is_leaving(claim):
    scenario = Scenario(
        [ClusterQueue("owner", 1, "root", **RECLAIMS, **OWN), ClusterQueue("guest", 1, "root")],
        [
            Workload("low", "owner"),
            Workload("first", "guest"),
            Workload("second", "guest"),
            Workload("high", "owner", priority=1),
        ],
    )
    claim.known(check(scenario, "v0.19.2", "excess-preemption"), "chooses-other-victims")


def test_a_victim_is_evicted_only_so_that_the_preemptor_does_not_borrow(claim):
    scenario = Scenario(
        [ClusterQueue("owner", 2, "root", **RECLAIMS, **OWN), ClusterQueue("guest", 1, "root")],
        [
            Workload("visitor", "guest", 2),
            Workload("low", "owner"),
            Workload("high", "owner", 2, priority=1),
        ],
    )
    claim.known(check(scenario, "v0.19.2", "excess-preemption"), "evicts-to-avoid-borrowing")
