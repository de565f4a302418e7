"""Which head a cycle processes next. Kueue: `makeIterator`."""

from collections.abc import Mapping, Sequence

from attrs import frozen

from schedcheck.kueue._scheduler.cache import Usage
from schedcheck.kueue._scheduler.cluster import Cluster
from schedcheck.kueue._scheduler.flavor_assigner import MODE_NAMES, Assignment
from schedcheck.kueue._scheduler.quota_views import QuotaInfo
from schedcheck.kueue._scheduler.views import Entry, Snapshot, WorkloadInfo
from schedcheck.plugin import Ties


def holds_tournament(cluster: Cluster) -> bool:
    """Whether heads compete cohort by cohort, on the usage that earlier heads have left."""
    return bool(cluster.layout.scenario.fair_sharing) and cluster.mechanics.tournament


@frozen
class EntryOrder:
    """The heads of one cohort tree that are still `waiting`, to be compared on `usage`."""

    cluster: Cluster
    snapshot: Snapshot
    usage: Usage
    waiting: Mapping[int, Assignment]
    ties: Ties

    def pop(self) -> int:
        layout = self.cluster.layout
        if not holds_tournament(self.cluster):
            return self._first([(w, layout.queue_of[w]) for w in self.waiting])
        winner = self._run_tournament(layout.root[layout.queue_of[next(iter(self.waiting))]])
        assert winner is not None
        return winner

    def entries(self, a: int, b: int) -> tuple[Entry, Entry]:
        """Two heads as they are compared with each other."""
        layout = self.cluster.layout
        node_of_a, node_of_b = layout.almost_lcas(layout.queue_of[a], layout.queue_of[b])
        return self._entry(a, node_of_a), self._entry(b, node_of_b)

    def _run_tournament(self, node: int) -> int | None:
        """The best of the winners of a cohort's children. Kueue: `runTournament`."""
        layout = self.cluster.layout
        if node < len(layout.queues):
            return next((w for w in self.waiting if layout.queue_of[w] == node), None)
        winners = [
            (w, child)
            for child in layout.children[node]
            if (w := self._run_tournament(child)) is not None
        ]
        return self._first(winners) if winners else None

    def _first(self, heads: Sequence[tuple[int, int]]) -> int:
        """Each head comes with the queue or cohort that competes for it."""
        if len(heads) == 1:
            return heads[0][0]
        entries = [self._entry(w, node) for w, node in heads]
        return self.ties.pick(self.cluster.first("head_order", entries)).workload._index

    def _entry(self, w: int, node: int) -> Entry:
        """Under fair sharing, with the node's share once `w` is admitted. Kueue: `computeDRS`."""
        layout, assignment = self.cluster.layout, self.waiting[w]
        info, mode = WorkloadInfo(self.snapshot, w), MODE_NAMES[assignment.mode]
        if not layout.scenario.fair_sharing:
            return Entry(info, assignment.borrowing_level, mode=mode)
        demand = layout.demand(w, assignment.flavors)
        admitted = self.usage.plus(layout.queue_of[w], demand)
        borrows = admitted.borrows(node, (fr for fr, amount in demand if amount > 0))
        if self.cluster.mechanics.borrows_by_assignment:
            borrows = assignment.borrowing_level > 0
        share = QuotaInfo(self.snapshot, admitted, node).share
        return Entry(info, assignment.borrowing_level, share, borrows, mode)
