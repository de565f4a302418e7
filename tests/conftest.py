import pytest
from click.testing import CliRunner

from schedcheck._cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def invoke(*args, stdin=None):
        return CliRunner().invoke(main, list(map(str, args)), input=stdin, catch_exceptions=False)

    return invoke
