"""Files that a released schedcheck wrote must open for ever. Add to these; never edit them."""

import json
from pathlib import Path

import pytest

from schedcheck import load_counterexample
from schedcheck._findings.recording import FORMAT_VERSION

HERE = Path(__file__).parent
FILES = sorted(HERE.glob("v*/*.json"))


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
