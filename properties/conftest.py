"""Runs the whole folder on all cores. `--numprocesses 0` keeps it in one process."""

import gc
from pathlib import Path

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    given = [Path(config.invocation_params.dir, each).resolve() for each in config.args]
    is_worker = hasattr(config, "workerinput")
    options = config.option
    wants_one = options.usepdb or options.keyword or options.numprocesses is not None
    if given == [Path(__file__).parent.resolve()] and not (is_worker or wants_one):
        options.numprocesses, options.dist = "logical", "worksteal"
    return (yield)


def pytest_collection_finish():
    """Collecting less often saves a twentieth of the time, for some more memory."""
    gc.set_threshold(100_000)
