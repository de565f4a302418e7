import re

import pytest

import schedcheck
from schedcheck._findings.recording import load_recording
from schedcheck._findings.replay import Replay
from tests.counts import counted
from tests.data import ROOT

PAGES = [ROOT / "README.md", ROOT / "counterexamples/README.md", *sorted(ROOT.glob("docs/*.md"))]
STORED = sorted(ROOT.glob("counterexamples/*.json"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_counts_are_current():
    stale = [name for name, text in counted().items() if text != (ROOT / name).read_text()]
    assert not stale, "run `python -m tests.counts`"


def test_the_readme_shows_a_stored_counterexample_as_it_is_told():
    shown = re.search(r"```text\n(.*?)\n```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    stored = ROOT / "counterexamples" / f"{shown.split()[0]}.json"
    assert str(schedcheck.load_counterexample(stored)) == shown


def test_the_claim_in_the_manual_passes(pytester):
    manual = (ROOT / "docs/properties.md").read_text()
    pytester.makepyfile(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_every_committed_counterexample_of_a_release_replays():
    recordings = [each for each in map(load_recording, STORED) if "policy" not in each.data]
    assert recordings
    for each in recordings:
        model = each.scheduler.replaying(each.scenario(), each.scheduler.releases[each.release])
        assert Replay(model, each.steps, each.loop_start).divergence is None, each.name
