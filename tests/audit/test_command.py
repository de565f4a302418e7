"""What `schedcheck audit` prints, and how it exits."""

import json
from pathlib import Path

import cmarkgfm
import pytest
from attrs import evolve

import schedcheck
from schedcheck.kueue import ClusterQueue, Quota, Scenario, Workload
from tests.audit.inputs import LOOP, PAIRS, calm, looping, pair, written
from tests.data import ROOT
from tests.operator.configs import team

CASES = ROOT / "tests/cases"
QUEUES_ONLY = CASES / "17022-queues-only.yaml"


@pytest.mark.parametrize("path", [QUEUES_ONLY, CASES / "fourth-resource.yaml"], ids=["17022", "4"])
def test_a_loop_is_found_from_the_queues_alone(audit, path):
    done = audit(path, "--no-remedy")
    assert done.exit_code == 1
    assert done.stdout.startswith("Failed: ")
    assert f"error: {LOOP} in " in done.stdout


def test_a_configuration_is_no_worse_than_itself(audit):
    done = audit(QUEUES_ONLY, "--baseline", QUEUES_ONLY)
    assert done.exit_code == 0
    assert done.stdout.startswith("Passed: no new errors")
    assert "Errors that the baseline has too: " in done.stdout


def test_a_healthy_queue_passes_in_a_few_lines_and_writes_nothing(audit):
    queue = ClusterQueue("main", [Quota(9, "cpu"), Quota("36Gi", "memory")])
    done = audit(written("in.yaml", Scenario([queue])))
    assert done.exit_code == 0
    assert done.stdout.startswith("Passed: no errors on Kueue v0.19.2.\nnotices: batched-requeue")
    assert len(done.stdout.splitlines()) <= 10
    assert not Path("counterexamples").exists()


def test_a_warning_takes_one_line_and_fails_only_on_request(audit):
    path = written("in.yaml", Scenario([team("a", 4, None, within_cluster_queue="LowerPriority")]))
    done = audit(path, "--property", "priority-inversion")
    assert done.exit_code == 0
    assert "\nwarning: priority-inversion in a: the sticky head goes before" in done.stdout
    assert audit(path, "--property", "priority-inversion", "--fail-on", "warning").exit_code == 1


def test_a_sample_job_does_not_hide_a_loop(audit):
    path = written("in.yaml", looping(workloads=[Workload("sample", "owner", 1)]))
    assert audit(path, *PAIRS, "--no-remedy").exit_code == 1


def test_a_spent_budget_is_undecided(audit):
    done = audit(written("in.yaml", calm()), "--budget", 0.001, "--json")
    answer = json.loads(done.stdout)
    assert done.exit_code == 3
    assert answer["summary"].startswith("Undecided, since ")
    assert {each["verdict"] for each in answer["results"]} == {"undecided"}
    assert {each["scope"] for each in answer["results"]} == {"no case in full"}


def test_queues_that_take_no_workloads_are_undecided(audit):
    done = audit(written("in.yaml", Scenario([team("a", 4, stop_policy="Hold")])))
    assert done.exit_code == 3
    assert "No workload can be admitted in a." in done.stdout


def test_json_has_the_results_of_check_and_findings_that_replay(audit):
    done = audit(written("in.yaml", looping()), *PAIRS, "--json")
    answer = json.loads(done.stdout)
    (result,) = answer["results"]
    assert (done.exit_code, result["property"], result["verdict"]) == (1, LOOP, "violated")
    for brief, path in zip(result["findings"], result["counterexamples"], strict=True):
        found = schedcheck.load_counterexample(path)
        assert (brief["code"], brief["severity"]) == (found.code, "error")
        assert brief["queues"] == ["guest", "owner"]
        assert found.scenario.queues == looping().queues
        assert found.occurs_under("v0.19.2")
    assert answer["remedy"]["checked"]
    assert Path(answer["remedy"]["patch"]["file"]).read_text() == answer["remedy"]["patch"]["text"]


def test_workers_do_not_change_the_answer(audit, run):
    path = written("in.yaml", looping())
    alone = audit(path, *PAIRS, "--json", "--no-remedy")
    assert (
        run("audit", path, *PAIRS, "--json", "--no-remedy", "--workers", 2).stdout == alone.stdout
    )


def test_the_markdown_summary_keeps_a_users_text_as_text(audit):
    text = Path(written("in.yaml", looping())).read_text()
    Path("in.yaml").write_text(text.replace("Any\n", "Any # </details> ``` <b>x</b>\n"))
    done = audit("in.yaml", *PAIRS, "--markdown", "-")
    page = cmarkgfm.github_flavored_markdown_to_html(done.stdout, cmarkgfm.Options.CMARK_OPT_UNSAFE)
    assert done.exit_code == 1
    assert "<strong>Failed: " in page
    assert "<td>guest, owner</td>" in page
    assert "&lt;/details&gt; ``` &lt;b&gt;" in page
    assert page.count("<details>") == page.count("</details>") == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--markdown", "in.yaml"], "is an input"),
        (["--markdown", "-", "--json"], "both print"),
        (["--property", "mine:calm"], "audit has no property 'mine:calm'"),
        (["--baseline", "absent.yaml"], "absent.yaml"),
        (["--baseline-release", "v9"], "v9"),
        (["--depth", 5], "--depth"),
    ],
)
def test_bad_options_are_refused(audit, options, message):
    done = audit(written("in.yaml", calm()), *options)
    assert done.exit_code == 2
    assert message in done.stderr


def test_only_the_queues_that_a_change_makes_worse_fail(audit):
    old = Scenario([*pair(), *pair("new-", reclaim_within_cohort="Never")], fair_sharing=True)
    new = evolve(old, queues=[*pair(), *pair("new-")])
    old, new = written("old.yaml", old), written("new.yaml", new)
    worse = audit(new, "--baseline", old, *PAIRS, "--no-remedy")
    assert worse.exit_code == 1
    assert f"error: {LOOP} in new-guest, new-owner [" in worse.stdout
    assert audit(old, "--baseline", new, *PAIRS).exit_code == 0


def test_other_quotas_with_the_same_loop_are_no_worse(audit):
    owner, guest = pair()
    larger = evolve(owner, quotas=[Quota(80, "cpu"), Quota(3, "memory")])
    new = written("new.yaml", evolve(looping(), queues=[larger, guest]))
    assert audit(new, "--baseline", written("old.yaml", looping()), *PAIRS).exit_code == 0


def test_a_new_priority_class_is_blamed_for_what_it_makes_possible(audit):
    old = Scenario([team("a", 4, None)], priority_classes={"usual": 0})
    new = evolve(old, priority_classes={"usual": 0, "urgent": 9})
    options = ("--property", "priority-inversion", "--fail-on", "notice")
    done = audit(written("new.yaml", new), "--baseline", written("old.yaml", old), *options)
    assert done.exit_code == 1


def test_a_fix_is_credited(audit):
    done = audit(written("new.yaml", calm()), "--baseline", written("old.yaml", looping()), *PAIRS)
    assert done.exit_code == 0
    assert "Errors of the baseline that are no longer found: " in done.stdout


def test_an_upgrade_may_set_a_gate_that_the_baseline_lacks(audit):
    gate = ("--gate", "PrioritizePreemptorWorkloads=true")
    done = audit(written("in.yaml", calm()), *gate, "--baseline-release", "v0.17", *PAIRS)
    assert done.exit_code == 0
    assert "the baseline's release lacks the gate PrioritizePreemptorWorkloads" in done.stdout


def test_an_upgrade_fails_for_what_it_brings(audit):
    path = written("in.yaml", Scenario([team("a", 4, None, within_cluster_queue="LowerPriority")]))
    options = ("--property", "priority-inversion", "--fail-on", "warning")
    done = audit(path, "--release", "v0.14.1", "--baseline-release", "v0.14.0", *options)
    assert done.exit_code == 1
    assert "1 new warning on Kueue v0.14.1, against v0.14.0." in done.stdout
    assert "[sticky-head]" in done.stdout
    assert (
        audit(path, "--release", "v0.14.2", "--baseline-release", "v0.14.1", *options).exit_code
        == 0
    )
