"""A finding's files follow from the finding alone."""

import sys
from types import SimpleNamespace

import pytest
from attrs import frozen

from schedcheck import check, load, load_counterexample
from schedcheck._analyses.bisect import affected
from schedcheck._analyses.describe import describe
from schedcheck._analyses.pages import completed
from schedcheck._cli.export import FORMATS
from schedcheck._findings.examine import Examiner
from schedcheck._reports.store import is_complete, save
from schedcheck._search.budget import Budget
from tests.data import SCENARIOS
from tests.reports import own
from tests.reports.examples import COSCHEDULING, DERIVED, INVERSION, LOOP, RETRIES
from tests.reports.test_causes import OLD_LOOP, RECLAIM
from tests.reports.test_store import contents


def ending_after(questions):
    """A budget whose time is up once it has been asked so often."""
    answers = iter([None] * questions)

    @frozen
    class Ending(Budget):
        def spent(self, states=0, reserved=0):
            return next(answers, "the time budget ran out")

    return Ending()


def test_every_command_stores_the_same_bytes(run, tmp_path):
    run("check", RECLAIM, *OLD_LOOP, "--out", "check")
    (stored,) = tmp_path.glob("check/*.json")
    # `compare` keeps the configuration that it is given, so it gets the shrunk one.
    shrunk = stored.with_suffix(".yaml")
    run("compare", shrunk, *OLD_LOOP, "--release", "v0.14.1", "--out", "compare")
    run("minimize", stored, "--out", "minimize")
    save(completed(load_counterexample(stored)), tmp_path / "opened")
    expected = {path.name: path.read_bytes() for path in tmp_path.glob(f"check/{stored.stem}.*")}
    assert is_complete(stored.stem, stored.parent)
    for folder in ("compare", "minimize", "opened"):
        assert contents(tmp_path / folder).items() >= expected.items(), folder
    exported = run("export", stored, "--format", "markdown").stdout
    assert exported.encode() == expected[f"{stored.stem}.md"]


def test_a_hunt_stores_the_pages_that_export_gives(run, tmp_path):
    run("hunt", *OLD_LOOP, "--units", 2, "--workers", 1, "--out", "hunt")
    stored = list(tmp_path.glob("hunt/*.json"))
    assert stored
    for path in stored:
        exported = run("export", path, "--format", "markdown").stdout
        assert exported == path.with_suffix(".md").read_text()


def test_the_order_of_saving_does_not_matter(tmp_path):
    paths = [LOOP, INVERSION, RETRIES, COSCHEDULING]
    for folder, order in (("forwards", paths), ("backwards", paths[::-1])):
        for path in order:
            save(completed(load_counterexample(path)), tmp_path / folder)
    assert contents(tmp_path / "forwards") == contents(tmp_path / "backwards")


@pytest.mark.parametrize("questions", [0, 1, 3])
def test_a_page_cut_short_says_so_and_never_replaces_a_complete_one(questions, tmp_path):
    found = load_counterexample(LOOP)
    hurried, whole = completed(found, ending_after(questions)), completed(found)
    page = save(hurried, tmp_path / "hurried-first").with_suffix(".md")
    assert "Not worked out, as there was no time left" in page.read_text()
    save(whole, tmp_path / "hurried-first")
    assert "Not worked out" not in page.read_text()
    save(whole, tmp_path / "hurried-last")
    save(hurried, tmp_path / "hurried-last")
    assert contents(tmp_path / "hurried-first") == contents(tmp_path / "hurried-last")


def test_the_search_of_releases_ends_at_once_even_if_memory_is_short_only_for_a_moment():
    looks = []

    class ShortOnce(Budget):
        def spent(self, states=0, reserved=0):
            looks.append(states)
            return "the memory cap was reached" if len(looks) == 3 else None

    assert affected(load_counterexample(LOOP), budget=ShortOnce()) is None
    assert len(looks) == 3


def test_rendering_and_saving_search_nothing(tmp_path, monkeypatch):
    found = load_counterexample(LOOP)
    monkeypatch.delattr(Examiner, "examine")
    with pytest.raises(AttributeError, match="examine"):
        completed(found)
    assert save(found, tmp_path).is_file()
    assert all(render(describe(found)) for render in FORMATS.values())


def test_other_modules_that_hold_the_users_code_change_nothing(monkeypatch):
    def pages():
        scenario = load(SCENARIOS / "blocked-head-reclaim-loop.yaml")
        findings = [
            load_counterexample(DERIVED, own.unsticky),
            *check(scenario, own.unsticky, own.calm).counterexamples,
        ]
        forms = [render for form, render in FORMATS.items() if form != "issue"]
        return [render(describe(found)) for found in findings for render in forms]

    before = pages()
    monkeypatch.setitem(sys.modules, "a", SimpleNamespace(policy=own.unsticky, calm=own.calm))
    assert pages() == before
    for reference in ("tests.reports.own:unsticky", "tests.reports.own:calm"):
        assert any(reference in page for page in before)
