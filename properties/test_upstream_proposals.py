"""What a priority boost (KEP 7990) and a new ranking of flavors (PR 13616) achieve."""

from properties.upstream_proposals import only_borrowers, priority_boost, viable_flavors_first
from schedcheck import check, prove
from schedcheck.kueue import RELEASES, ClusterQueue, Cohort, Quota, Scenario, Workload

TWO_PRIORITIES = Scenario(
    [ClusterQueue("q", 1, within_cluster_queue="LowerPriority")],
    [Workload("low", "q", priority=100), Workload("mid", "q", priority=200)],
)
NEARER_BUT_FULL = Scenario(
    [
        ClusterQueue(
            "q",
            [Quota(1, flavor="own"), Quota(0, flavor="lent")],
            "root",
            when_can_borrow="TryNextFlavor",
            preference="PreemptionOverBorrowing",
        ),
        ClusterQueue("guest", Quota(0, flavor="own"), "root"),
    ],
    [Workload("visitor", "guest"), Workload("job", "q")],
    cohorts=[Cohort("root", Quota(1, flavor="lent"))],
)


def test_a_boost_that_is_given_once_does_not_loop_and_keeps_the_promises(claim):
    goals = ["preemption-loop", "starvation", "missed-preemption", "idle-quota"]
    for result in prove(TWO_PRIORITIES, priority_boost, goals, pin=["nominal"]):
        claim.holds(result)


def test_only_the_sticky_head_makes_an_inversion_of_a_boost(claim):
    """The boost lifts a victim above its preemptor, which stays the head all the same."""
    (found,) = check(TWO_PRIORITIES, priority_boost, "priority-inversion").counterexamples
    assert found.code == "sticky-head"
    unstuck = priority_boost.derive("unstuck", queue_order=RELEASES["v0.14.0"].queue_order)
    claim.holds(check(TWO_PRIORITIES, unstuck, "priority-inversion"))


def test_the_new_ranking_takes_the_flavor_that_has_room(claim):
    assert check(NEARER_BUT_FULL, "v0.19.0", "idle-quota").verdict == "violated"
    claim.holds(check(NEARER_BUT_FULL, viable_flavors_first, "idle-quota"))


def test_only_borrowers_are_evicted_unless_a_queue_preempts_its_own(claim):
    queues = [ClusterQueue(name, 1, "root", reclaim_within_cohort="Any") for name in "qr"]
    reclaiming = Scenario(queues, [Workload("a", "q"), Workload("b", "r", 2)])
    claim.holds(prove(reclaiming, "v0.19.2", only_borrowers))
    assert check(TWO_PRIORITIES, "v0.19.2", only_borrowers).verdict == "violated"
