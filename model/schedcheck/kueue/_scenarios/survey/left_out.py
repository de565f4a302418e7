"""What a finding in a dump assumes of the workloads that it leaves out."""

from collections.abc import Callable, Iterator, Sequence

from attrs import evolve

from schedcheck.kueue._api.spec import Scenario, Workload
from schedcheck.kueue._explain.words import listed
from schedcheck.plugin import counted

MOST_NAMED = 8


def left_out(
    dumped: Sequence[Workload],
    finding: Scenario,
    replays: Callable[[Scenario], bool | None],
    most_replayed: int,
) -> Iterator[str]:
    """Running workloads are put back as long as the run stays the same. The rest must finish."""
    kept = {each.name for each in finding.workloads}
    absent = [each for each in dumped if each.exists and each.name not in kept]
    running = [each for each in absent if each.admission]
    finishing: list[Workload] = []
    unknown: list[Workload] = []
    groups = [running] if running else []
    while groups:
        group = groups.pop()
        fuller = evolve(finding, workloads=(*finding.workloads, *group))
        same = replays(fuller) if len(running) <= most_replayed else None
        if same:
            finding = fuller
        elif same is None:
            unknown += group
        elif len(group) == 1:
            finishing += group
        else:
            groups += [group[len(group) // 2 :], group[: len(group) // 2]]
    if finishing:
        yield f"{_names(finishing)} {'finishes' if len(finishing) == 1 else 'finish'} first"
    if unknown:
        yield f"some or none of {counted(len(unknown), 'other running workload')} finish first"
    if pending := [each for each in absent if not each.admission]:
        yield f"the pending {_names(pending)} {'is' if len(pending) == 1 else 'are'} out of the way"


def _names(workloads: Sequence[Workload]) -> str:
    names = [f"{each.namespace}/{each.name}" for each in workloads[:MOST_NAMED]]
    more = len(workloads) - len(names)
    return listed([*names, *[f"{more:,} more"] * bool(more)])
