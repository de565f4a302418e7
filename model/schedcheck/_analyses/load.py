"""Scenarios from manifests, for use in Python."""

import warnings
from pathlib import Path
from typing import Any

from schedcheck._k8s.documents import load_documents
from schedcheck.plugin import Scenario, scheduler_named
from schedcheck.plugin._registry import DEFAULT_SYSTEM


def load(*paths: str | Path, system: str = DEFAULT_SYSTEM, **options: Any) -> Scenario:
    """The scenario in these files and folders.

    `options` are those of the command line: `deletion`, `retries`, `recurring` and `assume`.
    """
    reading = scheduler_named(system).read(load_documents(paths), options)
    for warning in reading.warnings:
        warnings.warn(warning, stacklevel=2)
    return reading.scenario
