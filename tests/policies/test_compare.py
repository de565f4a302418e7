"""`schedcheck compare`, and users' own files in the other commands."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from schedcheck import check, load, load_counterexample
from schedcheck._analyses.bisect import mechanisms_of
from schedcheck._analyses.compare.comparer import Comparer
from schedcheck._cli.compare import MOST_WORKLOADS
from schedcheck._findings.real_runs import shipped_in
from schedcheck._search.budget import UNLIMITED, Budget
from schedcheck.kueue import RELEASES
from schedcheck.kueue._plugin import SCHEDULER
from schedcheck.kueue._properties.built_in import PROPERTIES
from tests.data import ROOT, SCENARIOS

RECLAIM = SCENARIOS / "blocked-head-reclaim-loop.yaml"
PUT_BACK = SCENARIOS / "put-back-loop.yaml"
LOOP = ("--property", "preemption-loop")
OWN = """
from schedcheck.kueue import RELEASES
from schedcheck.kueue import eventually
from schedcheck.kueue import invariant

base = RELEASES["v0.19.2"]
unsticky = base.derive("un|sticky <b>", queue_order=RELEASES["v0.14.0"].queue_order)
same = base.derive("same", offers=lambda head: True)
twin = base.derive("same", wakes=lambda w: True)
crooked = base.derive("crooked", queue_order=lambda a, b: True)
frugal = invariant("frugal", lambda c: all(c.usage(q) <= c.nominal(q) for q in c.queues))
leaves = eventually("leaves", lambda w: w.status != "evicting")
"""


@pytest.fixture(autouse=True)
def own(tmp_path, monkeypatch):
    (tmp_path / "own.py").write_text(OWN)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("own", None)


@pytest.fixture
def compare(run):
    def cells(*args):
        done = run("compare", *args, "--json")
        results = json.loads(done.stdout)["results"]
        return done.exit_code, [
            (each["verdict"], {name: n for name, n in each["changes"].items() if n})
            for each in results
        ]

    return cells


def test_a_fix_passes_with_a_baseline_and_fails_without(compare):
    cells = [("violated", {}), ("holds", {"fixes": 1})]
    assert compare(RECLAIM, *LOOP, "--baseline", "v0.14.0", "--release", "v0.14.1") == (0, cells)
    assert compare(RECLAIM, *LOOP, "--release", "v0.14.0", "--release", "v0.14.1") == (1, cells)


def test_only_a_regression_fails(compare):
    proposal = (*LOOP, "--baseline", "v0.19.2", "--policy", "own:unsticky")
    assert compare(RECLAIM, *proposal) == (1, [("holds", {}), ("violated", {"breaks": 1})])
    assert compare(PUT_BACK, *proposal) == (0, [("violated", {}), ("violated", {"leaves": 1})])


def test_a_policy_is_compared_with_its_release_by_default(run):
    done = run("compare", RECLAIM, *LOOP, "--policy", "own:same")
    assert done.exit_code == 0
    assert re.search(r"Kueue +│ v0.19.2 +│ same", done.stdout)


def test_a_release_that_does_not_model_the_input_fixes_nothing(compare):
    status, cells = compare(RECLAIM, *LOOP, "--baseline", "v0.14.0", "--release", "v0.10.1")
    assert (status, cells[1]) == (3, ("undecided", {"undecided": 1}))


def test_stored_scenarios_are_searched_not_replayed(run, compare, monkeypatch):
    run("check", RECLAIM, *LOOP, "--release", "v0.14.0", "--out", "kept")
    [stored] = Path("kept").glob("*.json")
    assert not load_counterexample(stored).occurs_under("v0.19.2")
    arguments = (
        "--from",
        "kept",
        "--examples",
        0,
        "--baseline",
        "v0.14.0",
        "--policy",
        "own:unsticky",
    )
    monkeypatch.setattr(SCHEDULER, "known_bugs", None)
    assert compare(*LOOP, *arguments) == (0, [("violated", {}), ("violated", {"leaves": 1})])


def test_without_a_store_the_reported_bugs_are_used(compare):
    status, cells = compare(*LOOP, "--examples", 0, "--baseline", "v0.14.0", "--release", "v0.14.1")
    assert status == 0
    assert cells[1][1].keys() == {"fixes", "leaves"}


def test_the_users_findings_do_not_displace_the_known_bugs(run):
    inversion = SCENARIOS / "strict-fifo-admission-order.yaml"
    assert run("check", inversion, "--property", "admission-order").exit_code == 1
    done = run("compare", *LOOP, "--examples", 0, "--release", "v0.19.2")
    assert done.exit_code == 1
    assert re.search(r"Stored scenarios: \d+ of known bugs, and 1 from", done.stdout)


def test_a_known_bug_that_is_too_large_to_search_has_a_smaller_form():
    loop, codes = PROPERTIES["preemption-loop"], {True: set(), False: set()}
    for each in (each for each in shipped_in(SCHEDULER.known_bugs) if each.loop_start is not None):
        scenario, run = each.scenario(), (each.steps, each.loop_start)
        shown = mechanisms_of(SCHEDULER, scenario, RELEASES[each.release], loop, run)
        codes[len(scenario.workloads) > MOST_WORKLOADS] |= shown
    assert codes[True]
    assert codes[True] <= codes[False]


def comparison(*releases):
    return Comparer([RELEASES[each] for each in releases], [PROPERTIES["preemption-loop"]])


@pytest.mark.parametrize(("path", "change"), [(PUT_BACK, "leaves"), (RECLAIM, "breaks")])
def test_what_the_hunt_finds_is_searched_under_the_baseline(monkeypatch, path, change):
    monkeypatch.setattr(SCHEDULER, "draw", lambda *args: load(path))
    baseline, proposal = comparison("v0.14.1", "v0.14.0").on_stored([], 2, 0, UNLIMITED)
    assert proposal.changes == {change: 2}
    assert baseline.result.verdict == ("violated" if change == "leaves" else "undecided")
    [shrunk] = proposal.result.counterexamples
    again = check(shrunk.scenario, "v0.14.1", "preemption-loop")
    assert again.verdict == ("violated" if change == "leaves" else "holds")


def test_a_quiet_hunt_never_holds_and_is_no_regression(compare):
    arguments = "--property", "reservation-order", "--examples", 1, "--seed", 1
    quiet = [("undecided", {})] * 2
    assert compare(*arguments, "--policy", "own:same") == (3, quiet)
    assert compare(*arguments, "--policy", "own:same", "--baseline", "v0.19.2") == (0, quiet)


def test_a_spent_budget_is_neither_a_fix_nor_a_regression():
    scenario = load(RECLAIM)
    budget = Budget(states=check(scenario, "v0.14.0", "preemption-loop").states)
    # It behaves as v0.14.1 does, but its counter makes more states than the budget has.
    slow = RELEASES["v0.14.1"].derive("slow", memory=0, remember=lambda n, change: n + 1)
    loop = [PROPERTIES["preemption-loop"]]
    for policies in ([RELEASES["v0.14.0"], slow], [slow, RELEASES["v0.14.0"]]):
        for cells in (
            Comparer(policies, loop).on_stored([scenario], 0, 0, budget),
            Comparer(policies, loop).on_manifests(scenario, budget),
        ):
            assert cells[1].changes == {"undecided": 1}
            assert cells[policies.index(slow)].doubtful


def test_a_baseline_that_cannot_rule_out_a_regression_exits_3(run):
    six = SCENARIOS / "six-workloads.yaml"
    proposal = "--baseline", "v0.19.2", "--policy", "own:same"
    assert run("compare", six, *LOOP, *proposal, "--budget", 1e-9).exit_code == 3


def test_a_comparison_of_nothing_does_not_pass(compare):
    releases = "--system", "coscheduling", "--baseline", "v0.33.5", "--release", "v0.34.7"
    status, cells = compare(*releases, "--property", "starvation", "--examples", 0)
    assert (status, cells) == (3, [("undecided", {})] * 2)


def test_markdown_is_one_comment_without_links(run):
    arguments = "--policy", "own:unsticky", "--format", "markdown", "--out", "my (out)"
    text = run("compare", RECLAIM, *LOOP, "--property", "quota-limits", *arguments).stdout
    header, _, loop, limits = text.splitlines()[:4]
    assert header == r"| Kueue | v0.19.2 | un\|sticky \<b\> |"
    assert loop == "| preemption-loop | holds (1) | violated (1), **breaks 1** |"
    assert limits == "| quota-limits | holds (1) | holds (1) |"
    assert "\n1. Searched every order of events for 3 workloads" in text
    assert "\n  From here on, for ever:\n" in text
    assert not re.search(r"\]\(|<a ", text)
    [page] = re.findall(r"\((preemption-loop-\w+)\)$", text, re.M)
    assert "owner" in Path("my (out)", f"{page}.md").read_text()


def test_markdown_that_would_be_too_long_says_what_it_leaves_out(run, monkeypatch):
    monkeypatch.setattr("schedcheck._reports.comparison.MOST_CHARACTERS", 1500)
    text = run("compare", RECLAIM, *LOOP, "--policy", "own:unsticky", "--format", "markdown").stdout
    assert len(text) <= 1500
    assert "**breaks 1**" in text
    assert "The findings of 1 more cell do not fit" in text


def test_the_counts_of_findings_add_up_to_those_of_their_cell(run):
    releases = "--release", "v0.19.2", "--release", "v0.15.5", "--release", "v0.10.3"
    arguments = "--property", "priority-inversion", "--examples", 12, "--workers", 1
    reference, *others = json.loads(run("compare", *releases, *arguments, "--json").stdout)[
        "results"
    ]
    assert any(each["also"] for each in reference["examples"])
    for cell in others:
        counts = cell["changes"]
        for change in ("breaks", "leaves", "fixes"):
            own = [each["scenarios"] for each in cell["examples"] if each["change"] == change]
            assert sum(own) == counts[change]
        violated = sum(each["scenarios"] for each in reference["examples"])
        assert counts["fixes"] + counts["leaves"] + counts["undecided"] == violated


def test_a_gate_is_set_beside_its_other_setting(run):
    gate = "PrioritizePreemptorWorkloads"
    done = run("compare", *LOOP, "--gate", f"{gate}=true", "--examples", 0, "--json")
    off, on = json.loads(done.stdout)["results"]
    assert (off["policy"], on["policy"]) == (f"v0.19.2+{gate}=false", f"v0.19.2+{gate}=true")
    assert (off["verdict"], on["changes"]["fixes"]) == ("violated", 2)
    assert run("replay", off["counterexamples"][0]).exit_code == 0


def test_with_no_release_named_those_that_fare_alike_share_a_row(run):
    text = run("compare", RECLAIM, *LOOP, "--workers", 1).stdout
    assert re.search(r"violated \[\d\] +│ v0.12.0 to v0.13.5, v0.14.0 +│", text)
    assert re.search(r"holds \[\d\] +│ v0.13.6 to v0.13.10, v0.14.1 to v0.19.2 +│", text)
    assert re.search(r"not modelled \[\d\] +│ v0.10.1, v0.10.3 +│", text)


def test_each_release_reads_the_manifests_in_its_own_way(compare):
    arguments = "--property", "priority-inversion", "--baseline", "v0.15", "--release", "v0.14"
    cells = [("holds", {}), ("violated", {"breaks": 1})]
    assert compare(ROOT / "tests/cases/selector-v014.yaml", *arguments) == (1, cells)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--policy", "own:same", "--policy", "own:twin"], "two policies are both named 'same'"),
        (["--policy", "own:crooked", RECLAIM], "not a strict weak order"),
        (["--policy", "own:crooked", "--examples", 0], "not a strict weak order"),
        (["--policy", "own:base.queue_order"], "is not a policy for Kueue"),
        (["--policy", "own:missing"], "has no attribute 'missing'"),
        (["--release", "v0.10.1", RECLAIM], "is not modelled for Kueue v0.10.1"),
        (["--baseline", "v0.19.2"], "nothing to compare with v0.19.2"),
        (["--from", "."], "holds no counterexample of Kueue"),
        (["--from", ".", RECLAIM], "without manifests"),
        (["--deletion"], "need manifests"),
        (["--gate", "Sticky=true"], "feature gate Sticky is not modelled"),
        (["--release", "v0.20.0"], "the nearest is v0.19.2"),
    ],
)
def test_bad_input(run, arguments, message):
    done = run("compare", *arguments)
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    "command",
    [
        ["check", RECLAIM, "--property"],
        ["check", RECLAIM, "--policy"],
        ["compare", RECLAIM, "--release", "v0.19.2", "--policy"],
        ["hunt", "--units", 1, "--workers", 1, "--states", 50, "--property"],
        ["prove", RECLAIM, "--property"],
    ],
    ids=lambda command: command[0] + command[-1],
)
def test_an_own_property_works_in_every_command(run, command):
    done = run(*command, "own:frugal", "--json")
    [result] = json.loads(done.stdout)["results"]
    assert (done.exit_code, result["property"], result["verdict"]) == (1, "frugal", "violated")
    assert run("replay", result["counterexamples"][0]).exit_code == 0


def test_prove_takes_an_own_policy_and_liveness_property(run):
    assert run("prove", RECLAIM, "--policy", "own:same", "--property", "own:leaves").exit_code == 0
    assert run("prove", RECLAIM, "--policy", "own:unsticky", *LOOP).exit_code == 1


def test_a_users_own_pytest_suite(tmp_path):
    (tmp_path / "test_own.py").write_text(
        f"""
import schedcheck
from own import frugal, leaves, same, unsticky

cluster = schedcheck.load({str(RECLAIM)!r})

def test_passes(claim):
    claim.holds(schedcheck.check(cluster, same, leaves))
    claim.known(schedcheck.check(cluster, same, frugal), "broken")

def test_fails(claim):
    claim.holds(schedcheck.check(cluster, unsticky, "preemption-loop"))
"""
    )
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "1 failed, 1 passed" in done.stdout
    assert "New violation, escapable" in done.stdout


def test_the_examples_of_the_reference_page():
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/policies.md").read_text(), re.S):
        exec(block, names)
    verdicts = [
        check(load(RECLAIM), names["gentle"], names[each]).verdict
        for each in ("no_borrowing", "urgent_runs")
    ]
    assert verdicts == ["violated", "violated"]
    assert check(load(RECLAIM), names["gentle"], "preemption-loop").verdict == "holds"
