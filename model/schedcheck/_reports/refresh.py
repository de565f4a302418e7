"""Bringing a stored page up to date with this version, under the id that it has."""

from collections.abc import Iterable
from pathlib import Path

from attrs import evolve

from schedcheck._analyses.describe import describe
from schedcheck._analyses.pages import completed, reopened
from schedcheck._findings.folder import searched_in
from schedcheck._findings.recording import load_recording
from schedcheck._reports.store import save_facts, withdraw
from schedcheck.plugin import Policy, Property


def refresh(
    path: Path, policies: Iterable[Policy], properties: Iterable[Property], *, search: bool = False
) -> None:
    """Writes the page again, or marks it as withdrawn if its run no longer shows its finding.

    `policies` and `properties` are the user's own. The remedies and releases that the JSON holds
    are kept, unless they are to be `search`ed for again. So is a reason for its withdrawal.
    """
    stored = load_recording(path)
    found = reopened(stored, policies, properties)
    if isinstance(found, str):
        withdraw(path, stored.data, found)
        return
    if not search and (searched := searched_in(stored)):
        found = evolve(found, **searched._asdict())
    save_facts(describe(completed(found), stored.data), path.parent)
