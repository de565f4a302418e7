import gzip
import json

import pytest

from tests.data import KUEUE_RECORDINGS, RECORDINGS, ROOT


@pytest.mark.parametrize("path", KUEUE_RECORDINGS, ids=lambda path: path.name)
def test_the_model_matches_every_recording(run, path):
    count = len(gzip.decompress(path.read_bytes()).splitlines())
    assert run("conform", path).output == f"{count} of {count} recordings match\n"


def test_the_recordings_that_pages_rely_on_match_too(run):
    result = run("conform", *ROOT.glob("model/schedcheck/kueue/*.jsonl"))
    assert (result.exit_code, result.output.endswith("recordings match\n")) == (0, True)


def test_another_release_does_not_match_the_reports(run):
    result = run("conform", RECORDINGS / "reports.jsonl.gz", "--release", "v0.19.2")
    assert result.exit_code == 1
    assert "blocked-head-reclaim-loop: step 6 (evicted borrower)" in result.output


@pytest.mark.parametrize(
    ("step", "difference"),
    [
        ({"event": "cycle", "changes": {}}, "recorded: no change; the model: a1 admitted"),
        ({"event": "cycle", "changes": {"a1": "admitted cpu=other"}}, "a1 admitted cpu=default"),
        ({"event": "finish a1", "changes": {"a1": "finished"}}, "the model: it is not enabled"),
    ],
)
def test_a_wrong_step_is_named(run, tmp_path, step, difference):
    recording = json.loads(
        gzip.decompress((RECORDINGS / "reports.jsonl.gz").read_bytes()).splitlines()[0]
    )
    recording["steps"][1] = step
    (tmp_path / "wrong.json").write_text(json.dumps(recording, indent=2))
    result = run("conform", "wrong.json")
    assert result.exit_code == 1
    assert difference in result.output
    assert result.output.endswith("0 of 1 recordings match\n")
