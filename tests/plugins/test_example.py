"""The example as its user meets it: installed by pip, and reached only by its entry point."""

import json
import re
import shlex

import pytest

from tests.data import ROOT
from tests.plugins.sites import EXAMPLE, python

JOBS = EXAMPLE / "jobs.yaml"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"
    done = python(site, site, "-m", "pip", "install", *offline, "--target", site, EXAMPLE)
    assert done.returncode == 0, done.stderr
    return site


@pytest.fixture
def schedcheck(site, tmp_path):
    return lambda *arguments: python(site, tmp_path, "-m", "schedcheck", *arguments)


@pytest.mark.parametrize(
    "command", [("check", JOBS), ("hunt", "--units", 1, "--workers", 2)], ids=["check", "hunt"]
)
def test_its_starvation_is_found_and_replays(schedcheck, command):
    done = schedcheck(*command, "--system", "easy", "--release", "sjf", "--json")
    assert done.returncode == 1, done.stderr
    (result,) = json.loads(done.stdout)["results"]
    (finding,) = result["findings"]
    assert (result["verdict"], finding["code"]) == ("violated", "always-passed")
    stored = f"counterexamples/{finding['id']}.json"
    replayed = schedcheck("replay", stored)
    assert replayed.returncode == 0, replayed.stderr
    assert "From here on, for ever:" in replayed.stdout
    assert "Every step is taken as recorded." in replayed.stdout
    assert schedcheck("replay", stored, "--release", "fcfs").returncode == 1


def test_first_come_first_served_starves_no_job(schedcheck):
    done = schedcheck("check", JOBS, "--system", "easy", "--release", "fcfs")
    assert (done.returncode, done.stderr) == (0, "")
    assert "starvation on fcfs: holds" in done.stdout


def test_a_capability_that_it_lacks_is_refused_by_name(schedcheck):
    done = schedcheck("prove", JOBS, "--system", "easy")
    assert done.returncode == 2
    assert "EASY" in done.stderr
    assert "Traceback" not in done.stderr


def test_its_own_conformance_test_passes(site, tmp_path):
    (tmp_path / "test_it.py").write_text((EXAMPLE / "test_conformance.py").read_text())
    done = python(site, tmp_path, "-m", "pytest", "-q")
    assert "1 passed" in done.stdout, done.stdout


def test_the_manual_shows_what_it_prints(schedcheck, tmp_path):
    manual = (ROOT / "docs/plugins.md").read_text()
    command = re.search(r"^schedcheck (check .*?)( +#.*)?$", manual, re.MULTILINE)[1]
    (tmp_path / "examples").symlink_to(EXAMPLE.parent)
    assert re.search(r"```text\n(.*?)```", manual, re.DOTALL)[1] in (
        schedcheck(*shlex.split(command)).stdout
    )
