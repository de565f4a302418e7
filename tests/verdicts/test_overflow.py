"""Amounts that Kueue's 64 bits cannot hold are refused, and those just short of that are not."""

import pytest

import schedcheck
from schedcheck import InputError
from schedcheck.kueue import ClusterQueue, Cohort, PodSet, Quota, Scenario, Workload
from tests.operator.configs import NEWEST, manifests

MOST = 2**63 - 1
SMALL = [Workload("w", "a", {"memory": 1})]
LIMITS = "quota-limits"


def queue(name, amount, cohort="org", flavor="default", **limit):
    return ClusterQueue(name, Quota(amount, "memory", flavor, **limit), cohort)


def asking(*pod_sets):
    return [Workload(f"w{n}", "a", each) for n, each in enumerate(pod_sets)]


AT_THE_LIMIT = {
    "a quota": lambda more: Scenario([queue("a", MOST + more)], SMALL),
    "thousandths of CPUs": lambda more: Scenario(
        [ClusterQueue("a", MOST // 1000 + more)], asking(1)
    ),
    "a cohort's queues": lambda more: Scenario([queue("a", MOST), queue("b", more)], SMALL),
    "a parent": lambda more: Scenario(
        [queue("a", MOST)],
        SMALL,
        cohorts=[Cohort("org", parent="top"), Cohort("top", Quota(more, "memory"))],
    ),
    "flavors in a share": lambda more: Scenario(
        [queue("a", MOST), queue("b", more, flavor="spot")], SMALL, fair_sharing=True
    ),
    "a borrowing limit": lambda more: Scenario(
        [queue("a", 1 + more, borrowing_limit=MOST - 1)], SMALL
    ),
    "a weight": lambda more: Scenario(
        [ClusterQueue("a", 1, weight=MOST // 1000 + more)], asking(1)
    ),
    "pods": lambda more: Scenario([queue("a", 1)], asking(PodSet({"memory": 2**62}, 1 + more))),
    "workloads": lambda more: Scenario([queue("a", 1)], asking({"memory": MOST}, {"memory": more})),
}


@pytest.mark.parametrize("name", AT_THE_LIMIT)
def test_one_more_than_fits_is_refused(name):
    assert schedcheck.check(AT_THE_LIMIT[name](0), NEWEST, LIMITS).verdict == "holds"
    with pytest.raises(InputError, match="overflows Kueue's 64 bits"):
        schedcheck.check(AT_THE_LIMIT[name](1), NEWEST, LIMITS)


def test_separate_trees_are_not_added_up():
    scenario = Scenario([queue("a", MOST, None), queue("b", MOST, None)], SMALL)
    assert schedcheck.check(scenario, NEWEST, LIMITS).verdict == "holds"


def test_whole_number_shares_overflow_sooner():
    scenario = Scenario(
        [queue("a", 0), queue("b", "20Pi")], asking({"memory": "10Pi"}), fair_sharing=True
    )
    assert schedcheck.check(scenario, NEWEST, LIMITS).verdict == "holds"
    with pytest.raises(InputError, match="overflows"):
        schedcheck.check(scenario, "v0.10.3", LIMITS)


def test_the_message_names_the_file_and_the_field(run, tmp_path):
    (tmp_path / "big.yaml").write_text(manifests(Scenario([ClusterQueue("a", "10P")])))
    done = run("check", "big.yaml")
    assert done.exit_code == 2
    assert all(part in done.stderr for part in ("big.yaml", "nominalQuota", "64 bits"))


def test_workloads_are_not_sized_by_a_quota_that_stands_for_unlimited():
    scenario = Scenario([ClusterQueue("a", [Quota(2), Quota("7Ei", "memory")])])
    result = schedcheck.check(scenario, NEWEST, LIMITS, states=2000)
    assert (result.verdict, result.scope.count("memory")) == ("holds", 0)
    with pytest.raises(InputError, match="would overflow"):
        schedcheck.check(Scenario([queue("a", "7Ei")]), NEWEST, LIMITS)


def test_a_proof_for_all_numbers_says_that_it_leaves_those_out():
    def assumes(**options):
        result = schedcheck.prove(Scenario([queue("a", 1)], SMALL), NEWEST, LIMITS, **options)
        return any("64 bits" in each for each in result.assumptions)

    assert (assumes(), assumes(range=(0, 8))) == (True, False)
    with pytest.raises(InputError, match="overflows"):
        assumes(pin={"nominal": "9Ei"})
