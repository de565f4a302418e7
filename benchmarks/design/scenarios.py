"""The scenarios in which candidates are searched. They are the same on every run."""

from itertools import count, islice
from random import Random

from benchmarks.design.conflicts import two_queues
from properties import test_promises as promises
from properties import test_reported_bugs as reported
from properties.design import BASE, GOALS
from properties.test_proposals import NO_RESTING_STATE, ONE_AT_A_TIME, OVERSIZED_OUTRANKS
from schedcheck.kueue._scenarios.draw import draw

SMALL = "up to three workloads"

KNOWN = [
    promises.SKIPPED_FLAVOR,
    promises.BLOCKED_STRICT_HEAD,
    promises.VICTIM_BORROWS_ANOTHER,
    promises.COHORT_BORROWS_ANOTHER,
    promises.ABOVE_NOMINAL,
    promises.NOT_WEIGHED_AGAIN,
    NO_RESTING_STATE,
    ONE_AT_A_TIME,
    OVERSIZED_OUTRANKS,
    reported.BLOCKED_HEAD_RECLAIM,
    reported.BORROW_THRESHOLD,
    reported.PUT_BACK,
    reported.STAGGERED_EVICTIONS,
    reported.STICKY_HEAD_INVERSION,
]


def drawn(seed):
    """Endless scenarios from the hunts' generator, with flavors, resources and nested cohorts."""
    return (draw(Random(f"{seed}/{n}"), BASE, GOALS[n % len(GOALS)].name) for n in count())


def size_of(scenario):
    if any(len(each.pod_sets) > 1 for each in scenario.workloads):
        return "several pod sets"
    return SMALL if len(scenario.workloads) <= 3 else "more workloads"


def contended(how_many, seed):
    """Three workloads that do not fit together, in two queues that allow every preemption."""
    scenarios = [
        each
        for total in range(4, 13)
        for each in two_queues(3, total, fair_sharing=True)
        if each.workloads[-1].queue == "r"
        and 2 * sum(queue.quotas[0].nominal for queue in each.queues) < total
    ]
    return Random(seed).sample(scenarios, min(how_many, len(scenarios)))


def for_the_search(examples):
    """No piece chooses flavors for several pod sets together, so each workload has one."""
    small = (each for each in drawn("search") if size_of(each) == SMALL)
    mixed = [*islice(small, examples), *contended(examples // 3, "search")]
    Random(0).shuffle(mixed)
    return [*KNOWN, *mixed]
