"""Workloads as `kubectl` names them."""

from collections.abc import Iterable, Mapping, Sequence

from schedcheck.kueue._api.spec import Workload
from schedcheck.kueue._explain.words import Words, full_names, listed
from schedcheck.kueue._scheduler.layout import Layout

MOST_NAMED = 4


class Names(Words):
    """Namesakes may be in different cohort trees, so `names` is made from the whole dump."""

    def __init__(self, layout: Layout, names: Mapping[str, str]) -> None:
        super().__init__(layout)
        self._names = names

    @staticmethod
    def of(workloads: Sequence[Workload]) -> dict[str, str]:
        return dict(zip((each.name for each in workloads), full_names(workloads), strict=True))

    def name(self, w: int) -> str:
        return self._names[self.layout.workloads[w].name]

    def some(self, workloads: Iterable[int]) -> str:
        """The first few names, and how many more there are."""
        names = sorted(map(self.name, workloads))
        if len(names) > MOST_NAMED:
            names[MOST_NAMED - 1 :] = [f"{len(names) - MOST_NAMED + 1:,} more"]
        return listed(names)
