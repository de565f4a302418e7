"""Scenarios from manifests, for use in Python."""

import warnings
from pathlib import Path
from typing import Any

from schedcheck._manifests._documents import load_documents
from schedcheck._scheduler import Scenario, scheduler_named


def load(*paths: str | Path, system: str = "kueue", **options: Any) -> Scenario:
    """The scenario in these files and folders.

    `options` are those of the command line: `deletion`, `retries`, `recurring` and `assume`.
    """
    reading = scheduler_named(system).read(load_documents(paths), options)
    for warning in reading.warnings:
        warnings.warn(warning, stacklevel=2)
    return reading.scenario
