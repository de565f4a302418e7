import pytest

PREAMBLE = """
import pytest
from schedcheck import check, hunt
from schedcheck.kueue import ClusterQueue
from schedcheck.kueue import Scenario
from schedcheck.kueue import Workload

THREE = Scenario(
    [ClusterQueue("q", 1, within_cluster_queue="LowerPriority")],
    [Workload(f"w{n}", "q", priority=n) for n in range(3)],
)

def inversion(release, **budget):
    return check(THREE, release, "priority-inversion", **budget)

def test_claim(claim):
"""


@pytest.fixture
def outcome(pytester):
    def run(body, *args):
        pytester.makepyfile(f"{PREAMBLE}    {body}")
        return pytester.runpytest_subprocess("-p", "no:cacheprovider", *args)

    return run


def test_a_known_violation_passes_and_is_listed_with_its_page(outcome, pytester):
    result = outcome("claim.known(inversion('v0.14.1'), 'sticky head')")
    result.assert_outcomes(passed=1)
    (page,) = pytester.path.glob("counterexamples/priority-inversion-*.md")
    result.stdout.fnmatch_lines(
        ["*known violations*", "*::test_claim", f"  counterexamples/{page.name}  v0.14.1*"]
    )


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("claim.holds(inversion('v0.14.1'))", "*7. Cycle: *sticky head of q*"),
        ("claim.known(inversion('v0.14.1'), 'no wake-up')", "New violation, queued*"),
        ("claim.known(inversion('v0.14.0'), 'sticky')", "*'sticky' is no longer found*"),
        ("claim.known(inversion('v0.14.1'), 'stick')", "New violation, queued*"),
        ("claim.known(inversion('v0.14.1'), 'queued', 'stick')", "*'stick' is no longer found*"),
        ("claim.holds(inversion('v0.14.0', states=5))", "*undecided (the budget of 5 states*"),
    ],
)
def test_a_claim_that_is_not_borne_out_fails(outcome, body, message):
    result = outcome(body)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines([message])


def test_a_code_names_a_finding_and_a_part_of_a_word_does_not(outcome):
    body = """claim.known(inversion('v0.14.1'), 'sticky-head')

ONE_SLOT = Scenario(
    [ClusterQueue("a", 1, "root", reclaim_within_cohort="Any"), ClusterQueue("b", 0, "root")],
    [Workload("borrower", "b", 1), Workload("oversized", "a", 2), Workload("owner", "a", 1)],
)

def test_inescapable(claim):
    claim.known(check(ONE_SLOT, "v0.14.0", "preemption-loop"), "inescapable")

def test_escapable(claim):
    claim.known(check(ONE_SLOT, "v0.14.0", "preemption-loop"), "escapable")
"""
    result = outcome(body)
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["New violation, inescapable*", "FAILED *::test_escapable*"])


def test_a_sampled_claim_passes_as_none_found(outcome):
    result = outcome("claim.holds(hunt('v0.14.0', 'reservation-order', examples=10))")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["*none found in 10*"])


def test_a_known_violation_in_an_unfinished_search_says_so(outcome):
    unfinished = "evolve(inversion('v0.14.1'), gap='time ran out')"
    result = outcome(f"from attrs import evolve; claim.known({unfinished}, 'sticky head')")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["*there may be more: time ran out*"])


def test_a_sample_in_which_nothing_relevant_happened_fails(outcome):
    body = """claim.holds(hunt(MEEK, 'preemption-loop', examples=3))

from schedcheck.kueue import RELEASES
MEEK = RELEASES['v0.19.2'].derive('meek', may_preempt=lambda a, b: False)
"""
    result = outcome(body)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*this sample tests nothing*"])


@pytest.mark.parametrize("folder", [".", "lower/still"])
def test_a_projects_own_options_are_its_own(pytester, folder):
    (home := pytester.path / folder).mkdir(parents=True, exist_ok=True)
    (home / "conftest.py").write_text(
        "def pytest_addoption(parser):\n"
        "    parser.addoption('--deep', default='no')\n"
        "    parser.addoption('--hunt-seed', default='none')\n"
    )
    (home / "test_own.py").write_text(
        "def test_own(request, claim):\n"
        "    print('deep is', request.config.getoption('deep'), claim.deep, claim.seed)\n"
    )
    runs = {
        (): "deep is no False 0",
        ("--deep=very", "--hunt-seed=x", folder): "deep is very False 0",
        ("--schedcheck-deep", "--schedcheck-seed=4"): "deep is no True 4",
    }
    for args, line in runs.items():
        result = pytester.runpytest_subprocess("-s", *args)
        result.assert_outcomes(passed=1)
        result.stdout.fnmatch_lines([f"*{line}"])


def test_only_our_own_claims_are_deselected(pytester):
    deep = "import pytest\n{}\n@pytest.mark.deep\ndef test_deep(claim):\n    assert False\n"
    pytester.makepyfile(
        test_own=deep.format("@pytest.fixture\ndef claim():\n    return 1"),
        test_parameter=deep.format("@pytest.mark.parametrize('claim', [1])"),
        test_wrapped=deep.format("@pytest.fixture\ndef claim(claim):\n    return claim"),
    )
    pytester.runpytest_subprocess().assert_outcomes(failed=2, deselected=1)


def test_deep_raises_the_budget_and_adds_the_deep_claims(outcome):
    body = """assert (claim.budget(5), claim.seed) == ((100, 9) if claim.deep else (5, 0))

@pytest.mark.deep
def test_deep(claim):
    assert claim.deep
"""
    outcome(body).assert_outcomes(passed=1, deselected=1)
    outcome(body, "--deep", "--hunt-seed", "9").assert_outcomes(passed=2)
