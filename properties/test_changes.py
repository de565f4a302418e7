"""What Kueue v0.19.2 does when its configuration is edited, a write fails or it restarts."""

from schedcheck import check, hunt
from schedcheck.kueue import (
    ClusterQueue,
    Edit,
    Quota,
    ResourceFlavor,
    Scenario,
    Taint,
    Workload,
)

OWN = {"within_cluster_queue": "LowerPriority"}
# Those that need neither an edit nor a fault.
IDLE_ANYWAY = ("pod-sets-choose-in-turn", "blocked-head-holds-quota", "scan-skips-flavor")
IDLE_ANYWAY += ("nominated-without-room", "endless-flavor-scan", "no-requeue-after-cycle")


def hunted(claim, name, examples, **events):
    examples = claim.budget(examples)
    workers = None if claim.deep else 1
    return hunt("v0.19.2", name, examples=examples, seed=claim.seed, workers=workers, **events)


def test_edits_leave_quota_idle(claim):
    found = hunted(claim, "idle-quota", 50, changes=True)
    stopped = "no-requeue-from-stopped-local-queue"
    claim.known(found, stopped, rare=("no-requeue-after-tree-edit", *IDLE_ANYWAY))


def test_a_failed_write_leaves_quota_idle(claim):
    found = hunted(claim, "idle-quota", 40, faults=1)
    claim.known(found, "failed-admission-skips-flavor", rare=IDLE_ANYWAY)


def lending(*edits):
    return Scenario(
        [ClusterQueue("owner", 1, "org"), ClusterQueue("guest", 0, "org")],
        [Workload("borrower", "guest"), Workload("owed", "owner")],
        then=edits,
    )


def test_the_cohort_that_a_borrower_leaves_is_not_woken(claim):
    moved = lending(Edit.update("ClusterQueue", "guest", cohort="other"))
    claim.known(check(moved, "v0.19.2", "idle-quota"), "no-requeue-after-tree-edit")


def test_draining_a_cluster_queue_wakes_its_cohort(claim):
    drained = lending(Edit.update("ClusterQueue", "guest", stop_policy="HoldAndDrain"))
    claim.holds(check(drained, "v0.19.2", "idle-quota"))


def test_a_priority_that_is_lowered_without_a_class_wakes_no_preemptor(claim):
    scenario = Scenario(
        [ClusterQueue("team", 1, **OWN)],
        [Workload("running", "team", priority=1), Workload("waiting", "team", priority=1)],
        then=[Edit.update("Workload", "running", priority=0, by_class=False)],
    )
    claim.known(check(scenario, "v0.19.2", "missed-preemption"), "no-requeue-after-priority-edit")


# https://github.com/kubernetes-sigs/kueue/pull/13670
def test_removing_a_taint_wakes_the_queue_from_v0_18_5(claim):
    scenario = Scenario(
        [ClusterQueue("team", Quota(1, flavor="main"))],
        [Workload("owed", "team")],
        flavors=[ResourceFlavor("main", node_taints=[Taint("upgrade")])],
        then=[Edit.update("ResourceFlavor", "main", node_taints=[])],
    )
    claim.known(check(scenario, "v0.18.4", "idle-quota"), "no-requeue-after-flavor-edit")
    claim.holds(check(scenario, "v0.18.5", "idle-quota"))


# https://github.com/kubernetes-sigs/kueue/pull/14863
def test_a_sticky_head_outlasts_a_failed_write(claim):
    levels = enumerate(("low", "mid", "top"))
    workloads = [Workload(name, "team", priority=level) for level, name in levels]
    scenario = Scenario([ClusterQueue("team", 1, **OWN)], workloads, faults=1)
    found = check(scenario, "v0.19.2", "priority-inversion")
    claim.known(found, "sticky-after-failed-write", "sticky-head", "batched-requeue")
