"""A plugin that does not load harms only those who ask for it."""

import pytest

from tests.data import ROOT
from tests.plugins.sites import EXAMPLE, declare, python

MODULES = {
    "raises": "raise RuntimeError('no licence')",
    "exits": "raise SystemExit(0)",
    "garbled": "def (",
    "empty": "",
    "other": "SCHEDULER = 3",
    "misnamed": "from schedcheck.coscheduling._plugin import SCHEDULER",
}
REASONS = {
    "absent": "No module named 'absent'",
    "raises": "no licence",
    "exits": "SystemExit",
    "garbled": "SyntaxError",
    "empty": "has no attribute 'SCHEDULER'",
    "other": "is not a Scheduler of that name",
    "misnamed": "is not a Scheduler of that name",
}
GROUP = ROOT / "tests/coscheduling/scaled-group.yaml"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    for name, source in MODULES.items():
        (site / f"{name}.py").write_text(source)
    (site / "easy_backfill.py").write_text((EXAMPLE / "easy_backfill.py").read_text())
    # The example's entry point is not in the package of its scenarios, so others are asked first.
    (site / "shim.py").write_text("from easy_backfill import SCHEDULER")
    declare(site, easy="shim:SCHEDULER", **{name: f"{name}:SCHEDULER" for name in REASONS})
    return site


@pytest.mark.parametrize("command", [(), ("check",), ("hunt",)])
def test_help_is_shown(site, tmp_path, command):
    done = python(site, tmp_path, "-m", "schedcheck", *command, "--help")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("Usage:")


@pytest.mark.parametrize(
    "arguments",
    [
        ("check", GROUP, "--system", "coscheduling", "--release", "v0.19.8"),
        ("check", EXAMPLE / "jobs.yaml", "--system", "easy"),
    ],
    ids=["coscheduling", "easy"],
)
def test_the_others_still_find_what_they_did(site, tmp_path, arguments):
    done = python(site, tmp_path, "-m", "schedcheck", *arguments)
    assert done.returncode == 1, done.stderr
    assert "violated" in done.stdout


def test_kueue_is_still_checked_from_python(site, tmp_path):
    program = """
from schedcheck import check
from schedcheck.kueue import ClusterQueue, Scenario, Workload
print(check(Scenario([ClusterQueue("q", 1)], [Workload("w", "q")]), None, "starvation").verdict)
"""
    done = python(site, tmp_path, "-c", program)
    assert (done.stdout, done.stderr) == ("holds\n", "")


@pytest.mark.parametrize("name", REASONS)
def test_asking_for_it_names_the_plugin_and_the_reason(site, tmp_path, name):
    done = python(site, tmp_path, "-m", "schedcheck", "check", GROUP, "--system", name)
    assert done.returncode == 2
    assert f"the plugin {name} ({name}:SCHEDULER)" in done.stderr
    assert REASONS[name] in done.stderr
    assert "Traceback" not in done.stderr


def test_two_plugins_of_one_name_are_refused(tmp_path):
    declare(tmp_path, coscheduling="mine:SCHEDULER")
    done = python(tmp_path, tmp_path, "-m", "schedcheck", "check", GROUP, "--system=coscheduling")
    assert done.returncode == 2
    assert "mine:SCHEDULER and schedcheck.coscheduling._plugin:SCHEDULER" in done.stderr
