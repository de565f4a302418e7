"""The pending Workloads of a dump that reach no ClusterQueue, and so take no part in any run."""

from collections.abc import Iterator, Sequence
from typing import Any

from attrs import frozen

from schedcheck.kueue._api.spec import Scenario
from schedcheck.plugin import Loop, Outlook, Runs

# The reader's reasons speak of all such workloads at once.
_SINGULAR = {"they are ": "it is ", "their ": "its "}


@frozen
class Unqueued:
    scenario: Scenario
    initial: None = None

    def events(self, state: None) -> Sequence[Any]:
        return ()

    def preempts(self, move: Any) -> bool:
        return False

    def loops(self, runs: Runs) -> Sequence[Loop]:
        return ()

    def outlooks(self, runs: Runs) -> Iterator[Outlook]:
        for name, queue, why in self.scenario._installation.unqueued:
            for plural, singular in _SINGULAR.items():
                why = why.replace(plural, singular)
            reason = f"is not queued: {why}"
            yield Outlook(
                name=name,
                queue=queue,
                outlook="never",
                reason=reason,
                summary="not queued",
                certain=True,
            )
