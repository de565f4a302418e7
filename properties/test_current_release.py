"""What Kueue v0.19.2 does with default gates: one small scenario for each mechanism.

The loops that were reported upstream are in test_reported_bugs.py.
"""

from schedcheck import check
from schedcheck.kueue import ClusterQueue, Cohort, PodSet, Quota, Scenario, Workload

RECLAIMS = {"reclaim_within_cohort": "Any"}
OUTRANKS = {"reclaim_within_cohort": "LowerPriority"}
BORROWS = OUTRANKS | {"borrow_within_cohort": "LowerPriority"}


def flavors(**cpus):
    return [Quota(nominal, flavor=name) for name, nominal in cpus.items()]


def resources(cpu, memory):
    return [Quota(cpu), Quota(memory, "memory")]


def pod_sets(leader, workers):
    return [PodSet(leader, name="leader"), PodSet(workers, name="workers")]


def loops(scenario):
    return check(scenario, "v0.19.2", "preemption-loop")


def test_loop_of_two_workloads_with_several_resources(claim):
    scenario = Scenario(
        [
            ClusterQueue("owner", resources(1, 0), "root", **RECLAIMS),
            ClusterQueue("guest", resources(0, 1), "root"),
        ],
        [Workload("victim", "guest"), Workload("preemptor", "owner", {"cpu": 1, "memory": 1})],
        fair_sharing=True,
    )
    claim.known(loops(scenario), "the preemptor borrows another resource")


def test_loop_of_two_workloads_in_nested_cohorts(claim):
    scenario = Scenario(
        [ClusterQueue("owner", 1, "team", **BORROWS), ClusterQueue("guest", 0, "team")],
        [Workload("victim", "guest", 1), Workload("preemptor", "owner", 2, priority=1)],
        cohorts=[Cohort("root", 1), Cohort("team", parent="root")],
    )
    claim.known(loops(scenario), "borrows from a nearer cohort")


def test_loop_of_two_workloads_in_which_the_preemptor_has_two_pod_sets(claim):
    scenario = Scenario(
        [
            ClusterQueue("owner", flavors(reserved=2, spot=1), "root", **RECLAIMS),
            ClusterQueue("guest", flavors(reserved=0), "root"),
        ],
        [Workload("victim", "guest", 2), Workload("preemptor", "owner", pod_sets(1, 2))],
    )
    claim.known(loops(scenario), "pod sets choose flavors that do not fit together")


def test_loop_of_two_workloads_in_which_the_victim_has_two_pod_sets(claim):
    scenario = Scenario(
        [
            ClusterQueue("owner", flavors(reserved=0, spot=1), "root", **RECLAIMS),
            ClusterQueue("guest", flavors(reserved=1, spot=0), "root"),
        ],
        [Workload("victim", "guest", pod_sets(1, 1)), Workload("preemptor", "owner")],
    )
    claim.known(loops(scenario), "the preemptor turns to another flavor")


def test_loop_in_which_a_queue_reclaims_while_its_cohort_borrows(claim):
    scenario = Scenario(
        [
            ClusterQueue("owner", 1, "team", **OUTRANKS),
            ClusterQueue("sibling", 0, "team"),
            ClusterQueue("guest", 0, "root"),
        ],
        [
            Workload("running", "sibling", 2, priority=1),
            Workload("victim", "guest"),
            Workload("preemptor", "owner", priority=1),
        ],
        cohorts=[Cohort("root", 2), Cohort("team", parent="root")],
        fair_sharing=True,
    )
    claim.known(loops(scenario), "the preemptor's cohort borrows")


def test_loop_in_which_three_workloads_take_turns(claim):
    scenario = Scenario(
        [
            ClusterQueue("a", 1, "root", within_cluster_queue="LowerPriority", **RECLAIMS),
            ClusterQueue("b", 2, "root", **RECLAIMS),
        ],
        [Workload("small", "a"), Workload("urgent", "a", 3, priority=1), Workload("big", "b", 3)],
        fair_sharing=True,
    )
    claim.known(loops(scenario), "the victim preempts in turn")


def test_loop_in_which_the_second_victim_stops_qualifying_as_a_borrower(claim):
    scenario = Scenario(
        [ClusterQueue("a", 2, "root", **BORROWS), ClusterQueue("b", 1, "root")],
        [Workload("two", "b", 2), Workload("one", "b", 1), Workload("all", "a", 3, priority=1)],
    )
    claim.known(loops(scenario), "while borrowing, then the preemptor may no longer preempt")


def test_loop_in_which_the_second_victim_stops_qualifying_by_share(claim):
    scenario = Scenario(
        [ClusterQueue("a", 2, "root", weight=2, **RECLAIMS), ClusterQueue("b", 1, "root")],
        [Workload("one", "b", 1), Workload("two", "b", 2, priority=1), Workload("all", "a", 3)],
        fair_sharing=True,
    )
    claim.known(loops(scenario), "by share, then the preemptor may no longer preempt")


def test_loop_in_which_a_victim_is_within_quota_once_the_other_has_left(claim):
    scenario = Scenario(
        [ClusterQueue("a", 2, "root", weight=2, **RECLAIMS), ClusterQueue("b", 1, "root")],
        [Workload("one", "b", 1), Workload("two", "b", 2), Workload("whole", "a", 3)],
        fair_sharing=True,
    )
    claim.known(loops(scenario), "once other victims have left")


def test_loop_in_which_the_victim_does_not_lower_its_queues_share(claim):
    scenario = Scenario(
        [
            ClusterQueue("a", resources(0, 0), "root", **RECLAIMS),
            ClusterQueue("b", resources(0, 0), "root"),
        ],
        [Workload("other", "b", {"memory": 1}), Workload("victim", "b"), Workload("late", "a")],
        cohorts=[Cohort("root", resources(1, 1))],
        fair_sharing=True,
    )
    claim.known(loops(scenario), "the victim goes first by priority or age")


def test_loop_in_which_the_victims_share_comes_from_another_flavor(claim):
    scenario = Scenario(
        [
            ClusterQueue("a", flavors(reserved=1, spot=1), "root", **OUTRANKS),
            ClusterQueue("b", flavors(reserved=0, spot=0), "team"),
        ],
        [Workload("first", "b"), Workload("second", "b"), Workload("big", "a", 2, priority=1)],
        cohorts=[Cohort("team", flavors(spot=1), "root")],
        fair_sharing=True,
    )
    claim.known(loops(scenario), "by share, then the victim goes first as it borrows nothing")


def test_loop_in_which_a_victim_within_quota_returns_before_a_higher_priority(claim):
    settings = BORROWS | RECLAIMS | {"queueing_strategy": "StrictFIFO"}
    scenario = Scenario(
        [
            ClusterQueue("a", resources(0, 1), "root", **settings),
            ClusterQueue("b", resources(1, 0), "root", **RECLAIMS),
        ],
        [
            Workload("borrower", "b", {"memory": 1}, priority=1),
            Workload("within", "b", {"cpu": 1}),
            Workload("both", "a", {"cpu": 1, "memory": 1}, priority=2),
        ],
    )
    claim.known(
        loops(scenario), "while borrowing, then the victim goes first as it borrows nothing"
    )


def test_loop_in_which_the_preemptors_own_victim_leaves_last(claim):
    settings = {"within_cluster_queue": "LowerPriority", "when_can_preempt": "MayStopSearch"}
    scenario = Scenario(
        [
            ClusterQueue("a", flavors(reserved=2, spot=0), "root", **settings, **OUTRANKS),
            ClusterQueue("b", flavors(reserved=0), "root", weight=2),
        ],
        [Workload("guest", "b"), Workload("own", "a"), Workload("urgent", "a", 2, priority=1)],
        fair_sharing=True,
    )
    claim.known(loops(scenario), "own victims have yet to leave")


def test_a_resumed_search_of_the_flavors_leaves_a_workload_pending_in_an_empty_cluster(claim):
    scenario = Scenario(
        [
            ClusterQueue("guest", flavors(reserved=0, spot=0), "root"),
            ClusterQueue("owner", flavors(reserved=1), "root"),
        ],
        [Workload("running", "owner"), Workload("forgotten", "guest")],
    )
    claim.known(check(scenario, "v0.19.2", "starvation"), "skipped the flavor it could have had")


# https://github.com/kubernetes-sigs/kueue/issues/3710
def test_a_head_whose_pod_sets_never_finish_their_search_blocks_a_best_effort_queue(claim):
    scenario = Scenario(
        [ClusterQueue("cq", flavors(reserved=1, spot=1))],
        [
            Workload("w1", "cq"),
            Workload("w2", "cq"),
            Workload("head", "cq", pod_sets(1, 1)),
            Workload("w3", "cq"),
        ],
    )
    claim.known(check(scenario, "v0.19.2", "starvation"), "searches the flavors for ever")


def test_preemption_over_borrowing_never_preempts_for_a_workload_that_also_borrows(claim):
    prefers = {"when_can_borrow": "TryNextFlavor", "preference": "PreemptionOverBorrowing"}
    scenario = Scenario(
        [
            ClusterQueue("owner", resources(0, 1), "root", **RECLAIMS, **prefers),
            ClusterQueue("guest", resources(1, 0), "root"),
        ],
        [
            Workload("guest", "guest", {"memory": 1}),
            Workload("both", "owner", {"cpu": 1, "memory": 1}),
        ],
    )
    claim.known(check(scenario, "v0.19.2", "starvation"), "nominated to flavors that have no room")


def test_a_workload_that_comes_to_have_a_victim_is_not_woken(claim):
    scenario = Scenario(
        [
            ClusterQueue("a", resources(1, 1), "root", **OUTRANKS),
            ClusterQueue("b", resources(0, 1), "root"),
        ],
        [
            Workload("running", "b", {"memory": 2}),
            Workload("later", "b", {"cpu": 1}),
            Workload("forgotten", "a", {"memory": 2}, priority=1),
        ],
        fair_sharing=True,
    )
    claim.known(check(scenario, "v0.19.2", "starvation"), "nothing wakes it")


def test_a_strict_queue_has_no_sticky_head_to_protect_a_preemption(claim):
    scenario = Scenario(
        [
            ClusterQueue("owner", 1, "root", queueing_strategy="StrictFIFO", **RECLAIMS),
            ClusterQueue("guest", 0, "root"),
        ],
        [
            Workload("victim", "guest"),
            Workload("preemptor", "owner"),
            Workload("huge", "owner", 2, priority=1),
        ],
    )
    claim.known(check(scenario, "v0.19.2", "wasted-preemption"), "does not get its turn")
