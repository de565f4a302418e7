"""A hunt that version 0.1.0 saved goes on, whatever has changed since.

The file comes from `schedcheck hunt --release v0.19.2 --units 2`.
"""

import json
from pathlib import Path

import pytest
from attrs import evolve

from schedcheck import load, load_counterexample
from schedcheck.plugin import scheduler_named
from tests.data import ROOT, SCENARIOS

TEXT = (ROOT / "tests/stored/v1/hunt.progress").read_text()
SAVED = json.loads(TEXT)
IDS = {
    name: {each["name"] for each in entry["findings"]}
    for name, entry in zip(SAVED["arguments"]["--property"], SAVED["properties"], strict=True)
}
RESUME = "hunt", "--release", "v0.19.2", "--out", "found", "--resume", "--workers", 1, "--json"
NAMED = [word for name in IDS for word in ("--property", name)]
PROGRESS = Path("found/hunt.progress")


@pytest.fixture
def resume(run, monkeypatch):
    # Another generator, and a quick one. Remedies take time and are beside the point.
    scenario = load(SCENARIOS / "put-back-loop.yaml")
    lone = evolve(scenario, workloads=scenario.workloads[:1])
    monkeypatch.setattr(type(scheduler_named("kueue")), "draw", lambda *_: lone)
    monkeypatch.setattr(type(scheduler_named("kueue")), "adjustments", lambda *_: ())
    PROGRESS.parent.mkdir()
    PROGRESS.write_text(TEXT)

    def results(*arguments):
        done = run(*RESUME, *arguments)
        assert done.exit_code == 1, done.stderr
        return {each["property"]: each for each in json.loads(done.stdout)["results"]}

    return results


def ids(results):
    return {name: {each["id"] for each in results[name]["findings"]} for name in IDS}


def test_it_goes_on_with_its_findings_under_their_codes(resume):
    results = resume("--units", 3)
    assert ids(results) == IDS
    assert sum(map(len, IDS.values())) == 15
    assert {(each["units"], each["scenarios"]) for each in results.values()} == {(3, 150)}
    for name in IDS:
        codes = {each.code for each in scheduler_named("kueue").properties[name].causes}
        assert {each["code"] for each in results[name]["findings"]} <= codes
        assert all(load_counterexample(f"found/{each}.json").id == each for each in IDS[name])


def test_a_later_version_with_more_default_properties_hunts_those_from_the_start(
    resume, monkeypatch
):
    kueue = scheduler_named("kueue")
    added = evolve(kueue.properties["quota-limits"], name="added")
    monkeypatch.setattr(kueue, "properties", {"added": added, **kueue.properties})
    monkeypatch.setattr("schedcheck._reports.saved_hunt.version", lambda _: "9.0")
    for _ in range(2):
        results = resume("--units", 1)
        assert ids(results) == IDS
        assert (results["added"]["units"], results["starvation"]["units"]) == (1, 2)
        assert any("Begun by schedcheck 0.1.0" in note for note in results["starvation"]["notes"])


def test_of_two_causes_that_are_now_one_the_better_example_is_held_and_no_file_goes(resume):
    resume("--units", 2, *NAMED)
    saved = json.loads(PROGRESS.read_text())
    first, second = saved["properties"][3]["findings"]
    second["code"] = first["code"]
    PROGRESS.write_text(json.dumps(saved))
    assert len(resume("--units", 2, *NAMED)["needless-preemption"]["findings"]) == 1
    assert all(Path(f"found/{each}.json").exists() for each in IDS["needless-preemption"])


def test_it_is_refused_rather_than_lose_a_property(resume, run):
    done = run(*RESUME, *NAMED[2:])
    assert done.exit_code == 2
    assert "the saved hunt has --property preemption-loop, and this one does not" in done.stderr
    assert PROGRESS.read_text() == TEXT


def test_a_finding_that_the_model_has_since_ended_is_kept_but_is_no_violation(resume, run):
    text = (ROOT / "tests/stored/v1/nested-cohorts.json").read_text()
    ended, saved = json.loads(text), json.loads(TEXT)
    saved["arguments"]["--property"] = ["starvation"]
    saved["properties"] = [saved["properties"][1] | {"findings": [ended | {"provisional": False}]}]
    PROGRESS.write_text(json.dumps(saved))
    path = PROGRESS.with_name(f"{ended['name']}.json")
    path.write_text(text)
    path.with_suffix(".md").write_text("# Its page\n")
    for _ in range(2):
        done = run(*RESUME, "--units", 2, "--property", "starvation")
        [result] = json.loads(done.stdout)["results"]
        assert (result["verdict"], result["findings"]) == ("undecided", [])
        assert any(f"{ended['name']} is withdrawn" in note for note in result["notes"])
        notice, page = path.with_suffix(".md").read_text().split("\n\n")
        assert "Withdrawn" in notice
        assert page == "# Its page\n"
        assert load_counterexample(path).id == ended["name"]
