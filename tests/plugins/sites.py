"""Folders in which plugins are installed, and commands run with them."""

import os
import subprocess
import sys

from tests.data import ROOT

EXAMPLE = ROOT / "examples" / "easy-backfill"


def declare(site, **targets):
    """Writes what an installer would for a package with these entry points."""
    info = site / "declared-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: declared\nVersion: 1\n")
    lines = [f"{name} = {target}\n" for name, target in targets.items()]
    (info / "entry_points.txt").write_text("".join(["[schedcheck.schedulers]\n", *lines]))


def python(site, folder, *arguments):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
