"""Timing a new Python process, on this checkout or on schedcheck's first release."""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from benchmarks import spin

ROOT = Path(__file__).parent.parent
FIRST_RELEASE = "497731e"


@cache
def _scratch():
    return tempfile.TemporaryDirectory()


@cache
def first_release():
    """A folder with its files. This needs git's history."""
    (folder := Path(_scratch().name, FIRST_RELEASE)).mkdir()
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def run(*arguments, folder=ROOT):
    """A module's output, with its wall and CPU seconds from start to end."""
    # As in an installed package, each module is compiled only once.
    variables = {"PYTHONPATH": str(Path(folder, "model")), "PYTHONDONTWRITEBYTECODE": ""}
    start, before = time.perf_counter(), spin.children_seconds()
    done = subprocess.run(
        # A process started directly would inherit this one's peak of memory.
        ["sh", "-c", '"$@"; exit', "sh", sys.executable, "-m", *map(str, arguments)],
        cwd=folder,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
    )
    times = {"seconds": time.perf_counter() - start, "cpu": spin.children_seconds() - before}
    return done, times


def timed(*arguments, folder=ROOT):
    """The same for output in JSON, in one dictionary."""
    done, times = run(*arguments, folder=folder)
    return json.loads(done.stdout) | times


def work(name, *arguments, folder=ROOT):
    return timed("benchmarks.work", json.dumps([name, arguments]), folder=folder)
