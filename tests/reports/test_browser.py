import html
import json
import os
import re
import shutil
import subprocess

import pytest

from schedcheck import check
from schedcheck._reports.store import save
from schedcheck.kueue import ClusterQueue, Cohort, Quota, Scenario, Workload
from tests.data import ROOT
from tests.reports.examples import INVERSION, LOOP, OWN

CHROMIUM = shutil.which("chromium")
NEARER = ROOT / "counterexamples" / "preemption-loop-f5ae0f.json"
in_a_browser = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not installed")

# Presses keys and clicks as a reader would, and notes what is visible after each.
STEPPING = r"""
const visible = (selector) => [...page.querySelectorAll(selector)]
  .filter((each) => each.offsetParent).map((each) => each.textContent.replace(/\s+/g, " ").trim());
const look = () => ({hash: view.location.hash, titles: visible(".step h2"),
  statuses: visible(".step .status"), gauges: visible(".step .gauge.changed")});
seen.push(look());
for (const key of ["ArrowRight", "End", "ArrowRight", "ArrowLeft", "Home", "ArrowLeft"]) {
  page.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
  seen.push(look());
}
page.querySelector('td[data-step="5"]').click();
seen.push(look());
"""
# Clicks each step in the lists at the foot of the page, and measures what is then shown.
MEASURING = """
for (const link of page.querySelectorAll(".steps a")) {
  link.scrollIntoView();
  link.click();
  const side = link.closest("[data-side]").dataset.side;
  const card = page.querySelector(".step:not([hidden])").children[side];
  const edge = card.getBoundingClientRect();
  const beyond = (each) => {
    const text = page.createRange();
    text.selectNodeContents(each);
    return text.getBoundingClientRect().right > edge.right;
  };
  const timeline = page.querySelectorAll(".timeline")[side];
  const column = timeline.querySelector("th.current").getBoundingClientRect();
  const names = timeline.querySelector("th.lane").getBoundingClientRect();
  seen.push({
    inView: edge.top >= 0 && edge.top < view.innerHeight - 150,
    offCard: [...card.querySelectorAll("*")].filter(beyond).map((each) => each.textContent),
    covered: column.left < names.right - 1 || column.right > view.innerWidth,
    sideways: page.documentElement.scrollWidth > page.documentElement.clientWidth,
  });
}
"""


def read_in_a_browser(folder, page, script, width=1280, step=0):
    """The page is in a frame, because a window cannot be as narrow as a phone."""
    (folder / "page.html").write_text(page)
    (folder / "frame.html").write_text(
        f'<iframe src="page.html#step-{step}" width="{width}" height="700"></iframe><script>'
        "onload = () => { const view = frames[0], page = view.document, seen = [];"
        f"{script} document.title = JSON.stringify(seen); }}</script>"
    )
    flags = ["--headless", "--disable-gpu", "--allow-file-access-from-files", "--dump-dom"]
    flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    command = [CHROMIUM, *flags, f"--user-data-dir={folder}", (folder / "frame.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))


def with_long_names():
    """The loop of NEARER, with names of 45 characters, and amounts that are long to write."""
    a, b, c, d = (f"{each}-".ljust(45, "x") for each in ("team", "owner", "victim", "preemptor"))
    gpu, many = "accelerators.example.com/large-memory-gpu", 1_000_001
    preempts = {"reclaim_within_cohort": "Any", "borrow_within_cohort": "LowerPriority"}
    scenario = Scenario(
        [
            ClusterQueue(b, [Quota(many, gpu)], a, **preempts),
            ClusterQueue("guest", [Quota(0, gpu)], a),
        ],
        [Workload(c, "guest", {gpu: many}), Workload(d, b, {gpu: 2 * many}, priority=1)],
        cohorts=[Cohort("root", [Quota(many, gpu)]), Cohort(a, parent="root")],
    )
    (found,) = check(
        scenario, "v0.19.2", "preemption-loop", keep_configuration=True
    ).counterexamples
    return found


def text_of(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", page.partition("<body")[2])).split())


def test_the_page_needs_nothing_else(run):
    page = run("export", LOOP, "--format", "html").stdout
    assert not re.search(r"src=|<link|url\(|@import", page)


def test_the_steps_that_loop_are_named_under_the_headline(run):
    def below(path):
        return re.search("</h1>\n(.*)", run("export", path, "--format=html").stdout)[1]

    assert "Steps 4 to 6 repeat for ever." in below(LOOP)
    assert "repeat" not in below(INVERSION)


@pytest.mark.parametrize(
    ("path", "other", "sentences"),
    [
        (LOOP, "v0.14.0", ["violates preemption-loop too, for the same cause. It takes the same"]),
        (LOOP, "v0.19.2", ["On v0.19.2, preemption-loop holds here", "It diverges at step 6"]),
        (NEARER, "v0.14.0", ["v0.14.0 violates preemption-loop too", "Steps 4 to 6 repeat"]),
        (OWN, "v0.14.0", ["Whether v0.14.0 violates calm is undecided"]),
    ],
)
def test_a_comparison_gives_the_other_releases_verdict(run, path, other, sentences):
    text = text_of(run("export", path, "--format=html", "--against", other).stdout)
    assert [each for each in sentences if each not in text] == []


def test_a_release_that_holds_is_followed_until_it_comes_to_rest(run):
    page = run("export", LOOP, "--format=html", "--against=v0.19.2").stdout
    own, other = (text_of(f"<body{each}") for each in re.findall(r"(?s)<ol.*?</ol>", page))
    assert ("owner is admitted" in own, "owner is admitted" in other) == (False, True)


@in_a_browser
def test_stepping_through_two_releases_in_a_browser(run, tmp_path):
    page = run("export", LOOP, "--format=html", "--against=v0.14.1").stdout
    seen = read_in_a_browser(tmp_path, page, STEPPING, step=7)
    assert [each["hash"] for each in seen] == [f"#step-{n}" for n in (7, 8, 9, 7, 6, 0, 0, 5)]
    assert seen[0]["titles"] == ["Step 7 on v0.14.0 ↻ in the loop", "Step 7 on v0.14.1"]
    assert seen[0]["statuses"] == ["admitted", "inadmissible", "admitted"]
    assert len(seen[0]["gauges"]) == 4
    assert seen[-1]["statuses"] == ["evicted for owner"] * 2
    assert seen[-1]["gauges"] == []


@in_a_browser
@pytest.mark.parametrize("width", [1280, 390])
def test_a_clicked_step_comes_into_view_and_nothing_hides_it(run, tmp_path, width):
    path = save(with_long_names(), tmp_path)
    page = run("export", path, "--format=html", "--against=v0.14.0").stdout
    seen = read_in_a_browser(tmp_path, page, MEASURING, width)
    assert seen == [{"inView": True, "offCard": [], "covered": False, "sideways": False}] * 14
