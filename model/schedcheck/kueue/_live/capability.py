"""Kueue, as `confirm` sees it."""

from collections.abc import Collection, Mapping, Sequence

from schedcheck.kueue._api.spec import Scenario
from schedcheck.kueue._live import needs, statuses
from schedcheck.kueue._live.stage import KueueStage
from schedcheck.kueue._manifests.inventory import GROUP
from schedcheck.kueue._scheduler.policy import Policy
from schedcheck.plugin import Confirmable, Finding, Kind, Stage

_KINDS = ("Workload", "LocalQueue", "ClusterQueue", "Cohort", "AdmissionCheck", "ResourceFlavor")
_OF_WAITING = ("starvation", "idle-quota", "unreclaimed-quota", "missed-preemption")


class LiveKueue(Confirmable):
    prompt_events = frozenset({"cycle"})
    delayed_events = frozenset({"requeue", "reconcile"})
    pending = statuses.PENDING
    live_kinds = tuple(Kind(GROUP, name) for name in _KINDS)
    tenant_kind = Kind(GROUP, "ClusterQueue")

    visible = staticmethod(statuses.visible)
    installation = staticmethod(needs.installation)
    unmet_needs = staticmethod(needs.unmet_needs)

    def is_eviction(self, status: str) -> bool:
        return status.startswith("evicting")

    def left_waiting(self, finding: Finding) -> str | None:
        return next(iter(finding.subjects), None) if finding.property in _OF_WAITING else None

    def unplayable(self, scenario: Scenario, policy: Policy, events: Sequence[str]) -> list[str]:
        return list(needs.unplayable(scenario, policy, events))

    def stage(
        self,
        scenario: Scenario,
        release: str,
        prefix: str,
        namespace: str,
        labels: Mapping[str, str],
        holds: Collection[float],
        *,
        brief: bool,
    ) -> Stage:
        return KueueStage(scenario, release, prefix, namespace, labels, holds, brief=brief)
