"""The assumptions that depend on both the manifests and the release that is checked."""

from collections.abc import Iterator

from schedcheck.kueue._api.spec import Scenario
from schedcheck.kueue._releases import changes


def about_pods(scenario: Scenario, release: str) -> Iterator[str]:
    """What Kueue does with a running workload's pods by default, and the model leaves out."""
    waits = scenario._installation.waits_for_pods_ready
    if scenario.slow_pods or scenario.wait_for_pods_ready.block_admission:
        yield "pods that have become ready stay ready, so recoveryTimeout never acts"
        if not scenario.slow_pods:
            yield "pods are ready before the timeout of waitForPodsReady (see --slow-pods)"
    elif waits or (waits is None and changes.WAITS_FOR_PODS_BY_DEFAULT.is_in(release)):
        setting = "waitForPodsReady" if waits else "waitForPodsReady, which is on by default,"
        yield f"pods are ready as soon as they are admitted, so {setting} never acts"
    # A generated workload stands for any that asks for as much, in however many pods.
    generates = all(each.admission for each in scenario.workloads)
    if generates or any(sum(p.count for p in each.pod_sets) > 1 for each in scenario.workloads):
        yield "a workload's pods end together, so reclaimablePods frees no quota early"


def about_usage(scenario: Scenario) -> Iterator[str]:
    if any(queue.local_queues for queue in scenario.queues):
        yield "usage takes longer to decay to nothing than the next cycle takes to come"


def about_reading(scenario: Scenario, release: str) -> Iterator[str]:
    """In Python, a scenario may be loaded for one release and checked on another."""
    installation = scenario._installation
    if release in installation.read_otherwise_by:
        yield (
            f"jobs are queued as by {installation.read_by}, though {release} differs "
            f"(load them with release={release!r})"
        )
