"""What Kueue does with a running workload's pods by default, and the model leaves out."""

from collections.abc import Iterator

from schedcheck.kueue._api.spec import Scenario

_WAITS_BY_DEFAULT_FROM = 19


def about_pods(scenario: Scenario, release: str) -> Iterator[str]:
    """The assumptions that apply to this scenario. `release` is a tag such as `v0.19.2`."""
    waits = scenario._installation.waits_for_pods_ready
    if waits or (waits is None and int(release.split(".")[1]) >= _WAITS_BY_DEFAULT_FROM):
        setting = "waitForPodsReady" if waits else "waitForPodsReady, which is on by default,"
        yield f"pods are ready as soon as they are admitted, so {setting} never acts"
    # A generated workload stands for any that asks for as much, in however many pods.
    generates = all(each.admission for each in scenario.workloads)
    if generates or any(sum(p.count for p in each.pod_sets) > 1 for each in scenario.workloads):
        yield "a workload's pods end together, so reclaimablePods frees no quota early"
