"""The index by mechanism, what a page says of upstream, and that pages last."""

import json
import re
import shutil
from functools import cache

import pytest
import yaml
from attrs import evolve

from schedcheck import check, load_counterexample
from schedcheck._analyses.describe import describe
from schedcheck._analyses.pages import completed
from schedcheck._findings import real_runs
from schedcheck._findings.recording import Recording
from schedcheck._reports.markdown import page
from schedcheck._reports.refresh import refresh
from schedcheck._reports.store import Drafts, save
from schedcheck.kueue import ClusterQueue, PodSet, Quota, Scenario, Workload
from tests.data import ROOT
from tests.reports import own
from tests.reports.causes_page import SCHEDULERS
from tests.reports.examples import DERIVED, LOOP
from tests.reports.test_store import contents

CATALOGUE = ROOT / "counterexamples"
NEARER, STICKY, NEEDLESS, BATCHED, RETRIES = (
    "preemption-loop-f5ae0f",
    "priority-inversion-01d4a2",
    "needless-preemption-12cffc",
    "priority-inversion-92e99d",
    "starvation-b860d1",
)


def stored(name):
    return load_counterexample(CATALOGUE / f"{name}.json")


@cache
def loop():
    return completed(load_counterexample(LOOP))


def test_the_index_has_one_entry_for_each_mechanism_the_worst_first(tmp_path):
    for found in (*map(stored, (BATCHED, STICKY, NEEDLESS, NEARER)), loop()):
        save(found, tmp_path)
    proposal = save(load_counterexample(DERIVED, own.unsticky), tmp_path).stem
    releases, policies = (tmp_path / "README.md").read_text().split("## Experimental policies")
    entries = releases.split("\n### ")[1:]
    assert [set(re.findall(r"\(([\w-]+)\.md\)", each)) for each in entries] == [
        {NEARER},
        {loop().id},
        {STICKY, NEEDLESS},
        {BATCHED},
    ]
    assert proposal in policies
    for part in (
        "Preemption loops when a workload that cannot fit heads",
        "**Severity:** error",
        "v0.13.5, v0.14.0. No example shows it on v0.19.2.",
        "Reported: [Issue 6929]",
        "Fix: [PR 7157]",
        "**What removes it:** Set ",
    ):
        assert part in entries[1]
    assert "v0.19.2 (no other was tried)" in entries[0]


def test_a_page_names_the_function_the_reason_and_the_releases():
    text = page(describe(loop()))
    for part in ("`Heads`", "reason:** `InCohortReclamation`", "(open) reports this. It shows"):
        assert part in text
    assert re.search(r"Releases:\*\* .*ended in v0.13.6 and v0.14.1, with pull request 7157", text)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        (NEARER, "No upstream report was found in"),
        (RETRIES, "Nobody has looked"),
        (BATCHED, "**By design.**"),
        (STICKY, "reports this"),
    ],
)
def test_a_page_says_that_no_report_was_found_only_if_somebody_looked(name, said):
    options = "No upstream report was found in", "Nobody has looked", "By design", "reports this"
    text = page(describe(stored(name)))
    assert said in text
    assert sum(each in text for each in options) == 1


def test_every_built_in_cause_has_a_mechanism_with_a_title_of_its_own():
    causes = [c for each in SCHEDULERS for p in each.properties.values() for c in p.causes]
    assert [cause.code for cause in causes if not cause.mechanism] == []
    firsts = {}
    for mechanism in (cause.mechanism for cause in causes):
        known = mechanism.reports[:1], mechanism.searched, mechanism.by_design
        assert firsts.setdefault(mechanism.title, known) == known


@pytest.mark.parametrize(
    ("outcome", "finding", "sentence"),
    [
        ("harm", None, "Confirmed on a live server: so it went (recording live).\n"),
        ("undecided", None, "(recording stepped). A live server did not confirm it: so it went.\n"),
        ("harm", "another-000000", "(recording stepped).\n"),
    ],
)
def test_a_page_says_what_a_live_server_did(monkeypatch, outcome, finding, sentence):
    found = loop()
    live = {"name": "live", "live": True, "finding": finding or found.id, "steps": []}
    live |= {"outcome": outcome, "observed": "so it went", "loopStart": None}
    runs = [Recording.from_json(found.to_json() | each, "") for each in (live, {"name": "stepped"})]
    monkeypatch.setattr(real_runs, "shipped_in", lambda _: runs)
    monkeypatch.setattr(real_runs, "_shipped", real_runs._shipped.__wrapped__)
    assert sentence in page(describe(found))


def test_names_are_set_off_from_words_and_pod_sets_are_named():
    queues = [
        ClusterQueue("lender", [Quota(2, flavor="first"), Quota(1, flavor="second")], "root"),
        ClusterQueue("a", [Quota(0, flavor="first"), Quota(0, flavor="second")], "root"),
    ]
    queues[1] = evolve(queues[1], when_can_borrow="TryNextFlavor")
    both = Workload("both", "a", [PodSet(1, name="leader"), PodSet(2, name="workers")])
    (found,) = check(
        Scenario(queues, [both]), "v0.19.2", "idle-quota", keep_configuration=True
    ).counterexamples
    assert "Workload both stays pending" in str(found)
    text = page(describe(found))
    assert "Workload `both` stays pending" in text
    assert "1 cpu for pod set `leader`, and 2 cpu for pod set `workers`" in text


def test_a_flavor_that_one_pod_set_passed_over_is_not_told_as_lacking():
    last = stored("wasted-preemption-12431e")._story.scenes[-1].sentence
    assert "w2 is skipped, as there is no room left" in last
    assert "1 pod in spot" in last


def test_a_policys_memory_is_told_when_it_changes():
    story = loop()._story
    memories = ["", "", "{'owner'}", "{'owner'}", "", "", ""]
    scenes = [evolve(s, memory=m) for s, m in zip(story.scenes, memories, strict=True)]
    text = page(evolve(describe(loop()), story=evolve(story, scenes=tuple(scenes))))
    told = re.findall(r"(?m)^(\d)\. .*The policy now remembers (.*)\.$", text)
    assert told == [("2", "{'owner'}"), ("4", "nothing")]


def test_a_draft_of_an_issue_has_upstreams_headings_and_manifests_that_show_it(run, tmp_path):
    draft = run("export", LOOP, "--format", "issue").stdout
    headings = re.findall(r"(?m)^\*\*(\w+ ?\w*).*\*\*:$", draft)
    assert headings == ["What happened", "What you", "How to", "Anything else", "Environment"]
    assert "upstream already knows of it" in draft
    manifests = re.search(r"(?s)```yaml\n(.*?)```", draft)[1]
    assert list(yaml.safe_load_all(manifests)) == loop().to_json()["objects"]
    (tmp_path / f"{loop().id}.yaml").write_text(manifests)
    assert run(*re.search("(?m)^schedcheck (check .*)", draft)[1].split()).exit_code == 1
    refused = run("export", DERIVED, "--format=issue", "--policy", "tests.reports.own:unsticky")
    assert (refused.exit_code, "not of a release" in refused.stderr) == (2, True)


def test_another_smallest_run_of_a_finding_leaves_the_first_page(tmp_path):
    first, second = (stored(name) for name in (STICKY, "priority-inversion-bdde9e"))
    assert (first.code, first.policy) == (second.code, second.policy)
    save(first, tmp_path)
    before = contents(tmp_path)
    del before["README.md"]
    later = Drafts(tmp_path)
    for found in (first, second):
        later.save(found)
        later.keep_only([found.id])
    assert contents(tmp_path).items() >= before.items()
    later.keep_only([])
    assert contents(tmp_path).keys() == {*before, "README.md"}


def test_a_page_keeps_its_id_when_manifests_come_to_be_written_otherwise(tmp_path, monkeypatch):
    path = save(loop(), tmp_path)
    before, kueue = contents(tmp_path), type(SCHEDULERS[0])
    write = kueue.write
    monkeypatch.setattr(kueue, "write", lambda *given: write(*given)[::-1])
    assert load_counterexample(path).id != path.stem
    path.with_suffix(".md").write_text("Out of date.")
    refresh(path, [], [])
    assert contents(tmp_path) == before


def test_a_page_that_the_model_no_longer_replays_is_withdrawn_and_kept(tmp_path):
    path = save(loop(), tmp_path)
    before = contents(tmp_path)
    # To the store, a model that has changed is as a file that names a fixed release.
    path.write_text(json.dumps(json.loads(path.read_text()) | {"release": "v0.14.1"}))
    for _ in range(2):
        refresh(path, [], [])
        notice, _, rest = path.with_suffix(".md").read_bytes().partition(b"\n\n")
        assert notice.startswith(b"> **Withdrawn.**")
        assert rest == before[f"{path.stem}.md"]
    assert path.stem in (tmp_path / "README.md").read_text().split("## Withdrawn")[1]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"release": "v0.14.0"}))
    refresh(path, [], [])
    assert contents(tmp_path) == before


def test_a_page_whose_policy_has_gone_is_withdrawn(tmp_path):
    path = shutil.copy(DERIVED, tmp_path / f"{json.loads(DERIVED.read_text())['name']}.json")
    refresh(path, [], [])
    assert "The policy unsticky is no longer defined" in (tmp_path / "README.md").read_text()
