"""Saving findings with their remedies."""

from collections.abc import Sequence
from pathlib import Path

from schedcheck._analyses.pages import completed
from schedcheck._cli.files import is_input
from schedcheck._cli.output import warn
from schedcheck._findings.counterexample import Counterexample
from schedcheck._reports.store import save
from schedcheck._search.budget import Budget


def _spared(path: Path) -> bool:
    if spared := is_input(path):
        warn(f"{path} is an input, so it was left as it is; name another folder with --out")
    return spared


def save_with_remedies(findings: Sequence[Counterexample], out: Path, budget: Budget) -> list[Path]:
    """The paths of their JSON files. All are saved, even if time or Ctrl-C ends the remedies."""
    ready = list(findings)
    try:
        for index, found in enumerate(findings):
            ready[index] = completed(found, budget)
    finally:
        paths = [save(found, out, spared=_spared) for found in ready]
    return paths
