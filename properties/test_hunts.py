"""Violations that are found with no scenario given."""

import pytest

from schedcheck import hunt

# The loops of v0.19.2 that need only two workloads.
COMMON_LOOPS = (
    "the preemptor borrows another resource",
    "borrows from a nearer cohort",
    "pod sets choose flavors that do not fit together",
    "the preemptor turns to another flavor",
)
# These need three. Each has a scenario in test_current_release.py or test_reported_bugs.py.
RARE_LOOPS = (
    "was put back",
    "the preemptor's cohort borrows",
    "the victim preempts in turn",
    "may no longer preempt the rest",
    "once other victims have left",
    "own victims have yet to leave",
    "as it borrows nothing",
    "by priority or age",
)
LEFT_ASIDE = ("skipped the flavor", "once it is set aside, and nothing wakes it")


@pytest.fixture
def hunted(claim):
    def run(release, name, examples, **options):
        # The claims already share the cores, and workers of their own would only repeat work.
        examples, workers = claim.budget(examples), None if claim.deep else 1
        return hunt(release, name, examples=examples, seed=claim.seed, workers=workers, **options)

    return run


def test_the_state_machine_finds_the_blocked_head_loop(claim, hunted):
    result = hunted("v0.14.0", "preemption-loop", 600, method="walk")
    claim.known(result, "heads the preemptor's queue", rare=COMMON_LOOPS + RARE_LOOPS)


def test_the_state_machine_finds_the_sticky_head_inversion(claim, hunted):
    result = hunted("v0.14.1", "priority-inversion", 400, method="walk")
    claim.known(result, "the sticky head", rare=LEFT_ASIDE)


def test_the_current_release_has_at_least_five_kinds_of_loop(claim, hunted):
    result = hunted("v0.19.2", "preemption-loop", 2000)
    claim.known(result, *COMMON_LOOPS, rare=RARE_LOOPS)
    assert len(result.counterexamples) >= 5


def test_starvation(claim, hunted):
    rare = ("a preemption loop", "check is retried", "holds the quota back", "have no room")
    rare += ("searches the flavors for ever", *LEFT_ASIDE)
    claim.known(hunted("v0.19.2", "starvation", 100), "newer workloads take the quota", rare=rare)


@pytest.mark.parametrize("name", ["priority-inversion", "needless-preemption"])
def test_the_sticky_head_and_the_batched_wake_up_upset_a_queues_order(claim, hunted, name):
    claim.known(hunted("v0.19.2", name, 150), "the sticky head", "wake-up", rare=LEFT_ASIDE)


def test_preemptions_are_wasted(claim, hunted):
    rare = ("batched wake-up", "does not get its turn", "leaves the quota free", "set aside")
    result = hunted("v0.19.2", "wasted-preemption", 150)
    claim.known(result, "the victim goes first in the order of heads", rare=rare)


def test_only_a_check_lets_a_workload_pass_another_in_a_strict_queue(claim, hunted):
    claim.known(hunted("v0.19.2", "admission-order", 50), "overtakes")
    # v0.10.3 is modelled without admission checks.
    claim.holds(hunted("v0.10.3", "admission-order", 100))


@pytest.mark.deep
def test_quota_is_exceeded_only_while_victims_leave(claim, hunted):
    claim.known(hunted("v0.19.2", "quota-limits", 200), "only while victims leave")


FORGOTTEN = ("scan-skips-flavor", "no-requeue-after-cycle", "nominated-without-room")
HELD_BACK = ("blocked-head-holds-quota", "searches the flavors for ever")
FLAVORS_FIRST = ("takes the flavor that a later one needs", "only in a flavor that has too few")
BROKEN_PROMISES = {
    "idle-quota": ("scan-skips-flavor", ()),
    "unreclaimed-quota": ("share-blocks-cohort-reclaim", ("first-victim-ends-borrowing",)),
    "missed-preemption": ("above-nominal-never-preempts", ("victims-not-reconsidered",)),
}


@pytest.mark.parametrize("name", BROKEN_PROMISES)
def test_a_workload_stays_pending_although_there_is_a_way_out(claim, hunted, name):
    common, rare = BROKEN_PROMISES[name]
    rare += FORGOTTEN + HELD_BACK + FLAVORS_FIRST
    claim.known(hunted("v0.19.2", name, 100), common, rare=rare)


def test_a_workload_is_evicted_within_its_nominal_quota(claim, hunted):
    result = hunted("v0.19.2", "preemption-within-quota", 100)
    claim.known(result, "victim-borrows-something-else", rare=["two-preemptors-one-borrower"])


def test_more_are_evicted_than_needed(claim, hunted):
    rare = ("evicts-to-avoid-borrowing", "preempts-in-another-flavor")
    claim.known(hunted("v0.19.2", "excess-preemption", 100), "chooses-other-victims", rare=rare)
