from schedcheck import check
from schedcheck.kueue import ClusterQueue, Cohort, Scenario, Workload


def test_a_step_that_depends_on_a_tie_says_so():
    scenario = Scenario(
        [
            ClusterQueue("q1", 2, "c1", reclaim_within_cohort="Any"),
            ClusterQueue("q2", 1, "c2"),
            ClusterQueue("q3", 1, "c1"),
        ],
        [Workload(f"w{n}", f"q{n}", 2) for n in (1, 2, 3)],
        cohorts=[Cohort("c1", parent="root"), Cohort("c2", parent="root")],
        fair_sharing=True,
    )
    (found,) = check(
        scenario, "v0.19.2", "preemption-loop", keep_configuration=True
    ).counterexamples
    told = [line for line in str(found).splitlines() if line.lstrip()[0].isdigit()]
    ties = ["tie" in step for step in found.to_json()["steps"]]
    assert ["in one of 2 ways that Kueue may break a tie" in line for line in told] == ties
    assert any(ties)
