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


def missing_local_queues(scenario: Scenario) -> str | None:
    """A cluster without any LocalQueue looks the same as a dump that did not fetch them."""
    installation = scenario._installation
    # A loop takes two.
    existing = len(installation.unqueued) + sum(each.exists for each in scenario.workloads)
    if installation.reachable is None and installation.unqueued and existing > 1:
        return "the dump has no LocalQueues, so its pending workloads were not followed"
    return None
