"""Codes, severities, and the phrases that name findings."""

import json
import re
from typing import get_args

import pytest
from attrs import evolve

from schedcheck import load_counterexample
from schedcheck._analyses.describe import describe
from schedcheck._cli.export import FORMATS
from schedcheck.plugin import Cause, Finding, Severity
from schedcheck.plugin._property import cause_worded
from tests.data import SCENARIOS
from tests.reports import causes_page
from tests.reports.causes_page import SCHEDULERS
from tests.reports.examples import LOOP

KUEUE = SCHEDULERS[0]
PROPERTIES = [each for scheduler in SCHEDULERS for each in scheduler.properties.values()]
RECLAIM = SCENARIOS / "blocked-head-reclaim-loop.yaml"
OLD_LOOP = "--release", "v0.14.0", "--property", "preemption-loop"


@pytest.mark.parametrize("checked", PROPERTIES, ids=lambda each: each.name)
def test_every_cause_has_its_own_code_a_severity_and_an_explanation(checked):
    codes = [cause.code for cause in checked.causes]
    assert len(set(codes)) == len(codes) > 0
    for cause in checked.causes:
        assert re.fullmatch("[a-z]+(-[a-z]+)*", cause.code)
        assert cause.severity in get_args(Severity)
        assert cause.explanation.endswith("."), cause.code
        for sentence in (cause.sentence, *cause.formerly):
            assert cause_worded(checked, checked.name, cause.kind or "any", sentence) == cause


def test_a_code_means_one_thing_in_all_properties():
    causes = {cause for checked in PROPERTIES for cause in checked.causes}
    assert len({cause.code for cause in causes}) == len(causes)


def test_the_manual_lists_the_causes_as_they_are():
    assert causes_page.PAGE.read_text() == causes_page.page(), f"run {causes_page.COMMAND}"


@pytest.mark.parametrize("form", ["markdown", "html"])
def test_a_page_looks_everything_up_from_the_code(form, tmp_path):
    data = json.loads(LOOP.read_text()) | {"code": "blocked-head-after-share", "cause": "reworded"}
    (path := tmp_path / "found.json").write_text(json.dumps(data))
    page = FORMATS[form](describe(load_counterexample(path)))
    for part in ("kueue/issues/7101", "blocked-head-after-share", "error", "Heads"):
        assert part in page
    assert "issues/7301" not in page
    assert "reworded" not in page


@pytest.mark.parametrize(
    ("phrase", "names"),
    [
        ("new-code", True),
        ("inescapable", True),
        ("inescapable: the preemptor", True),
        ("queue sleeps", True),
        ("older words", True),
        ("inescapable: older", True),
        ("escapable", False),
        ("escapable: the preemptor", False),
        ("preempt", False),
        ("queue sleep", False),
        ("older word", False),
        ("new", False),
        ("queue.sleeps", False),
    ],
)
def test_a_phrase_is_a_code_or_whole_words(phrase, names):
    cause = Cause("new-code", "the preemptor's queue sleeps", formerly=("older words",))
    assert Finding("loop", "inescapable", cause, ()).is_named_by(phrase) == names


def test_a_reworded_cause_is_still_known_by_its_former_sentence():
    checked = KUEUE.properties["priority-inversion"]
    (old,) = (cause for cause in checked.causes if cause.code == "sticky-head")
    new = evolve(old, sentence="other words", formerly=(old.sentence,))
    assert cause_worded(evolve(checked, causes=[new]), checked.name, "queued", old.sentence) == new


@pytest.mark.parametrize(
    "command",
    [
        ("check", RECLAIM, *OLD_LOOP),
        ("hunt", *OLD_LOOP, "--units", 2, "--workers", 1),
        ("prove", RECLAIM, *OLD_LOOP, "--range", "0..2"),
        ("compare", RECLAIM, *OLD_LOOP, "--release", "v0.14.1"),
        ("minimize", LOOP),
        ("replay", LOOP),
    ],
    ids=lambda command: command[0],
)
def test_every_command_gives_the_code_and_severity(command, run):
    data = json.loads(run(*command, "--json").stdout)
    findings = [data]
    if "results" in data:
        findings = [f for r in data["results"] for f in (*r["findings"], *r.get("examples", ()))]
    causes = {cause.code: cause for cause in KUEUE.properties["preemption-loop"].causes}
    assert findings
    text = run(*command).stdout
    for finding in findings:
        cause = causes[finding["code"]]
        assert finding["severity"] == cause.severity
        assert f"[{cause.severity}, {cause.code}, in {cause.function}]" in text
