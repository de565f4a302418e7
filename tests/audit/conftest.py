import pytest

from schedcheck._analyses.audit import coverage


@pytest.fixture(autouse=True)
def little_work(monkeypatch):
    """A thirtieth of an audit's work keeps these tests quick. It is enough for small inputs."""
    monkeypatch.setattr(coverage, "WORK", coverage.WORK // 30)


@pytest.fixture
def audit(run):
    return lambda *args, **more: run("audit", *args, "--workers", 1, **more)
