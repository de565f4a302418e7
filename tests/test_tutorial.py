"""Follows docs/tutorial.md: saves its files, runs its commands and compares their output."""

import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

from tests.data import ROOT

LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def steps():
    """Each file as (None, text), and each command with the output that it shows."""
    page = (ROOT / "docs" / "tutorial.md").read_text()
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```$", page, re.DOTALL | re.MULTILINE):
        if language != "console":
            yield None, block
            continue
        for example in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            command, _, shown = example.partition("\n")
            yield shlex.split(command), shown


def test_the_tutorial(run, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    statuses = []
    for command, text in steps():
        if command is None:
            Path(re.match(r"# (\S+)\n", text)[1]).write_text(text)
            continue
        if command[0] == "schedcheck":
            done = run(*command[1:])
            sys.modules.pop("mine", None)
            output = done.output
            statuses.append(done.exit_code)
        elif command[0] == "pytest":
            done = subprocess.run([sys.executable, "-P", "-m", *command], capture_output=True)
            output = done.stdout.decode()
            statuses.append(done.returncode)
        else:
            assert command == ["echo", "$?"]
            output = f"{statuses[-1]}\n"
        assert doctest.OutputChecker().check_output(text, output, LOOSELY), (command, output)
        for page in re.findall(r"counterexamples/[\w-]+\.md", output):
            assert Path(page).is_file()
    assert statuses == [1, 1, 1, 0, 0]
