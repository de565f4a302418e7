import json
import re
import shutil
import subprocess

import pytest

from tests.reports.examples import LOOP

CHROMIUM = shutil.which("chromium")

# Presses keys and clicks as a reader would, and notes what is visible after each.
READER = """<script>
const visible = (selector) => [...document.querySelectorAll(selector)]
  .filter((each) => each.offsetParent).map((each) => each.textContent.replace(/\\s+/g, " ").trim());
const look = () => ({hash: location.hash, titles: visible(".step h2"),
  statuses: visible(".step .status"), gauges: visible(".step .gauge.changed")});
const seen = [look()];
for (const key of ["ArrowRight", "End", "ArrowRight", "ArrowLeft", "Home", "ArrowLeft"]) {
  document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
  seen.push(look());
}
document.querySelector('td[data-step="5"]').click();
seen.push(look());
document.title = JSON.stringify(seen);
</script>"""


def test_the_page_needs_nothing_else(run):
    page = run("export", LOOP, "--format", "html").stdout
    assert not re.search(r"src=|<link|url\(|@import", page)


@pytest.mark.parametrize(
    ("path", "other", "sentence"),
    [(LOOP, "v0.14.0", "takes the same steps"), (LOOP, "v0.19.2", "diverges at step 6")],
)
def test_a_comparison_says_where_the_two_part(run, path, other, sentence):
    assert f"{other} {sentence}" in run("export", path, "--format=html", "--against", other).stdout


@pytest.mark.skipif(CHROMIUM is None, reason="chromium is not installed")
def test_stepping_through_two_releases_in_a_browser(run, tmp_path):
    page = tmp_path / "page.html"
    page.write_text(run("export", LOOP, "--format=html", "--against=v0.14.1").stdout + READER)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"]
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = [CHROMIUM, *flags, *offline, f"--user-data-dir={tmp_path}", f"{page.as_uri()}#step-7"]
    dom = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    seen = json.loads(re.search("<title>(.*?)</title>", dom)[1])
    assert [each["hash"] for each in seen] == [f"#step-{n}" for n in (7, 8, 9, 7, 6, 0, 0, 5)]
    assert seen[0]["titles"] == ["Step 7 on v0.14.0 cycle ↻ in the loop", "Step 7 on v0.14.1 cycle"]
    assert seen[0]["statuses"] == ["admitted cpu=default", "inadmissible", "admitted cpu=default"]
    assert len(seen[0]["gauges"]) == 4
    assert seen[-1]["statuses"] == ["evicting InCohortReclamation owner"] * 2
    assert seen[-1]["gauges"] == []
