"""Files that a released schedcheck wrote must open for ever. Add to these; never edit them."""

import json
from pathlib import Path

import pytest

from schedcheck import load_counterexample
from schedcheck._findings.counterexample import stored_finding
from schedcheck._findings.recording import FORMAT_VERSION, Recording
from schedcheck.plugin import scheduler_named

HERE = Path(__file__).parent
FILES = sorted(HERE.glob("v*/*.json"))
# Version 1 had no codes at first. These are all the sentences that it stored, with the links that
# their pages had, and the code that each stands for.
CAUSES = [json.loads(line) for line in (HERE / "v1/causes.jsonl").read_text().splitlines()]


def test_every_format_version_has_files():
    versions = {json.loads(path.read_text())["formatVersion"] for path in FILES}
    assert versions == set(range(1, FORMAT_VERSION + 1))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_file_opens_whole_and_replays(path, run):
    data = json.loads(path.read_text())
    policy = f"tests.reports.own:{data['policy']}" if "policy" in data else None
    found = load_counterexample(path, policy)
    assert found.to_json() == {"code": found.code} | data
    assert found.occurs_under(found.policy)
    for command in (["replay"], ["conform"], ["export", "--format", "markdown"]):
        result = run(*command, path, *(["--policy", policy] if policy else []))
        assert result.exit_code == 0, result.output


@pytest.mark.parametrize(
    "command",
    [["replay"], *(["export", "--format", each] for each in ("html", "svg", "itf", "pytest"))],
    ids=" ".join,
)
def test_a_wait_that_the_model_has_since_ended_opens_with_a_warning(command, run):
    result = run(*command, HERE / "v1/nested-cohorts.json")
    assert result.exit_code == 0, result.output
    assert "do not break starvation in today's model" in result.stderr
    assert not run(*command, HERE / "v1/loop.json").stderr


def test_its_page_says_so_and_offers_no_remedy(run):
    page = run("export", "--format", "markdown", HERE / "v1/nested-cohorts.json").stdout
    assert "In today's model these steps do not break starvation" in page
    assert "then holds" not in page


def findings_of(row):
    """As they are read from files that have no code."""
    sample = "loop.json" if row["system"] == "kueue" else "coscheduling.json"
    data = json.loads((HERE / "v1" / sample).read_text())
    for kind in row["kinds"]:
        shown = {"property": row["property"], "kind": kind, "cause": row["cause"]}
        yield stored_finding(Recording.from_json(data | shown, sample))


@pytest.mark.parametrize("row", CAUSES, ids=lambda row: f"{row['property']}-{row['code']}")
def test_a_stored_sentence_keeps_its_code_and_its_links(row):
    listed = scheduler_named(row["system"]).properties[row["property"]].causes
    for finding in findings_of(row):
        assert finding.cause.code == row["code"]
        assert finding.cause in listed
        assert set(finding.cause.links) >= set(row["links"])


def test_a_phrase_of_a_released_claim_names_what_it_named():
    """Then, a phrase named every label that held it. "escapable" is left out: that was a fault."""
    labelled = [
        (": ".join(filter(None, (finding.kind, row["cause"]))), finding)
        for row in CAUSES
        for finding in findings_of(row)
    ]
    for phrase in (HERE / "v1/phrases.txt").read_text().splitlines():
        before = [label for label, _ in labelled if phrase in label]
        assert before, phrase
        assert [label for label, finding in labelled if finding.is_named_by(phrase)] == before


@pytest.mark.parametrize("path", sorted(HERE.glob("v*/*.itf")), ids=lambda path: path.name)
def test_an_exported_trace_opens_as_its_counterexample(path, run):
    found, original = load_counterexample(path), load_counterexample(path.with_suffix(".json"))
    assert found.to_json() == original.to_json()
    assert run("replay", path).exit_code == 0


def test_the_exported_regression_tests_pass(pytester):
    exports = {f"test_{each.stem}": each.read_text() for each in HERE.glob("v*/*.pytest")}
    assert exports
    pytester.makepyfile(**exports)
    pytester.runpytest_subprocess().assert_outcomes(passed=2 * len(exports))
